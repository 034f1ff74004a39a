"""Claims about something that can be computed. Each kind is one row of `FACTS`."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product

from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.meanings import applied, only_binding
from thinkpause.checking.maths import exact
from thinkpause.checking.maths.rounding import Allowance, agree
from thinkpause.checking.reader.tree import Node, branches, substitute, symbol
from thinkpause.checking.rules import analysis, whole_numbers
from thinkpause.checking.rules.outcomes import (
    Confirmed,
    Outcome,
    Refuted,
    Undecided,
    Verdict,
    reads,
)


@reads("fact")
def computed_fact(context: Context) -> Iterator[Outcome]:
    claim = context.claim
    if judge := FACTS.get(claim.relations[0]):
        if (verdict := judge(context, *claim.sides)) is None:
            yield Undecided("no_value")
        elif verdict[0]:
            yield Confirmed()
        elif context.tested or context.conditional:
            yield Undecided("supposition")
        else:
            evidence = f"“{claim.line}” is false: {verdict[1]}"
            yield Refuted("arithmetic", evidence, claim, "fact", hint="fact")


def _matrix(context: Context, named: Sequence[Node]) -> Node | None:
    """The matrix may go unnamed where there is just one."""
    known = context.known
    if not named and known.task.derives_matrix:
        return None
    sides = (side for line in known.lines for side in line.claim.sides)
    matrices = [only_binding(s.key, known) if s.key else applied(s, known) for s in named] or list(
        {side for side in sides if side.op == "matrix" and not side.free}
    )
    return matrices[0] if len(matrices) == 1 and matrices[0] and not matrices[0].free else None


def _eigenvalues(context: Context, *sides: Node) -> Verdict:
    named = [side for side in sides[:1] if side.free or side.op == "matrix"]
    if (matrix := _matrix(context, named)) is None:
        return None
    found, stated = exact.ask("eigenvalues", matrix), sides[len(named) :]
    if found is None or any(side.free for side in stated):
        return None
    table = [[agree(a, c, Allowance()) for b in stated for c in branches(b)] for a in found.args]
    holds = all(map(any, table)) and all(map(any, zip(*table, strict=True)))
    return holds, f"the eigenvalues are {', '.join(map(str, found.args))}"


def _point(context: Context, side: Node) -> dict[str, Node] | None:
    point = only_binding(side.key, context.known) if side.key else side.bare
    if point is None or point.op != "tuple" or point.free or len(point.args) != 2:
        return None
    return dict(zip("xy", point.args, strict=True))


def _through(context: Context, *sides: Node) -> Verdict:
    """Every one of the curves must pass through every one of the points."""
    curves = [side for side in sides if side.op == "relation"]
    named = [side for side in sides if side.op != "relation"]
    if named[0].op == "symbol" and len(named[0].name) > 1:
        named = list(map(symbol, named[0].name[-2:]))
    for side, curve in product(named, curves):
        if (point := _point(context, side)) is None:
            return None
        a, b = (substitute(each, point) for each in curve.args)
        if not (verdict := agree(a, b, Allowance())):
            place = Node("tuple", tuple(point.values()))
            return None if verdict is None else (False, f"{place} is not on {curve}")
    return True, ""


FACTS: dict[str, Callable[..., Verdict]] = {
    "eigenvalues": _eigenvalues,
    "through": _through,
    "minimum": partial(analysis.extreme, 0),
    "maximum": partial(analysis.extreme, 1),
    **whole_numbers.FACTS,
}
