"""Finding the one sign whose change would mend a step."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from thinkpause.tools.reader.claims import Claim
from thinkpause.tools.reader.tree import Node, replace

_MOST_TERMS = 40


class Slip(NamedTuple):
    term: Node
    """The term with the wrong sign."""
    mended: Node
    """The whole side with that sign changed."""


def flips(side: Node) -> Iterator[Slip]:
    """The side with each term's sign changed in turn, last term first, and then its own."""
    places = [
        term
        for node in side.walk()
        for term in node.args
        if node.op == "add" or (term.op == "neg" and node.op != "pow")
    ]
    if len(places) <= _MOST_TERMS:
        for term in [*reversed(places), side]:
            yield Slip(
                term,
                replace(side, term, term.args[0] if term.op == "neg" else Node("neg", (term,))),
            )


def sign_slip(side: Node, is_right: Callable[[Node], bool]) -> Slip | None:
    return next((slip for slip in flips(side) if is_right(slip.mended)), None)


def sign_hint(before: Node) -> str:
    """The row of the hints that fits what was being worked on."""
    for node in before.walk():
        if node.op == "neg" and any(
            part.bare.op == "add" for part in (node.args[0], *node.args[0].args)
        ):
            return "bracket"
    products = (node for node in before.walk() if node.op in ("mul", "div", "pow"))
    return (
        "negatives"
        if any(arg.bare.op == "neg" for node in products for arg in node.args)
        else "sign"
    )


def with_sign_changed(claim: Claim, term: Node) -> tuple[int, int, str]:
    """The edit to the step's text that changes a term's sign: start, end and new text."""
    text = claim.step.text
    before = text[: term.start].rstrip()
    if term.op == "neg":
        follows = (
            bool(before)
            and (before[-1].isalnum() or before[-1] in ")]}|!%²³°")
            and _is_later_term(claim, term)
        )
        return term.start, term.start + 1 if follows else term.args[0].start, "+" if follows else ""
    if before.endswith(("+", "＋")):
        return len(before) - 1, len(before), "-"
    if term.op == "add":
        return term.start, term.end, f"-({text[term.start : term.end]})"
    return term.start, term.start, "-"


def _is_later_term(claim: Claim, term: Node) -> bool:
    sums = (node for side in claim.sides for node in side.walk() if node.op == "add")
    return any(arg is term for node in sums for arg in node.args[1:])
