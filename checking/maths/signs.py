"""Finding the one sign whose change would mend a side."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from thinkpause.checking.maths.evaluate import CALCULUS
from thinkpause.checking.reader.tree import Node, replace

_MOST_TERMS = 40


class Slip(NamedTuple):
    term: Node
    """The term with the wrong sign."""
    mended: Node
    """The whole side with that sign changed."""


def _flips(side: Node) -> Iterator[Slip]:
    """The side with each term's sign changed in turn, last term first, and then its own."""
    places = [
        term
        for node in side.walk()
        for term in node.args
        if node.op == "add" or (term.op == "neg" and node.op != "pow")
    ]
    if side.has(*CALCULUS):
        # Working out a sum or an integral again for each of its terms costs too much.
        places = list(side.args) if side.op == "add" else []
    if len(places) <= _MOST_TERMS:
        for term in [*reversed(places), side]:
            opposite = term.args[0] if term.op == "neg" else Node("neg", (term,))
            yield Slip(term, replace(side, term, opposite))


def sign_slip(side: Node, is_right: Callable[[Node], bool]) -> Slip | None:
    return next((slip for slip in _flips(side) if is_right(slip.mended)), None)
