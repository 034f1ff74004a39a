"""Whether an equation follows from what the solution already has."""

from collections.abc import Iterator
from typing import NamedTuple

from thinkpause.tools.checks.meanings import applied
from thinkpause.tools.ledger import Ledger, Relation
from thinkpause.tools.maths.evaluate import CALCULUS, Point
from thinkpause.tools.maths.functions import DISCRETE, TRIGONOMETRIC
from thinkpause.tools.maths.readings import branches, plain_angles, readings
from thinkpause.tools.maths.roots import vanishes
from thinkpause.tools.maths.sampling import identical, proportional
from thinkpause.tools.maths.systems import follows, solutions
from thinkpause.tools.reader.printing import show_value
from thinkpause.tools.reader.tree import Node, difference, numbers_in

_RECENT = 8
_MOST_PREMISES = 12
_NOT_SCALAR = (
    "tuple",
    "set",
    "matrix",
    "interval",
    "relation",
    "union",
    "clock",
    "compound",
    "remainder",
)


class Premise(NamedTuple):
    relation: Relation
    zero: Node
    """Left side minus right side."""


def is_algebra(known: Ledger, *sides: Node) -> bool:
    """Whether the rules of ordinary algebra apply. They don't to capitals that may be matrices."""
    capitals = known.has_trait("matrices") and any(
        n[0].isupper() for side in sides for n in side.free
    )
    return not capitals and is_scalar(*sides)


def is_scalar(*sides: Node) -> bool:
    if any(name.startswith(("vec ", "△", "bar ", "?")) for side in sides for name in side.free):
        return False
    return not any(side.has(*_NOT_SCALAR) for side in sides)


def zero_forms(left: Node, right: Node, known: Ledger) -> list[Node]:
    """`left - right` under each reading and each choice of ±, the usual one first."""
    lefts, rights = (list(readings(side)) for side in (left, right))
    pairs = [
        (plain_angles(left), plain_angles(right)),
        *((a, b) for a in lefts[:4] for b in rights[:4]),
    ]
    forms = (applied(difference(a, b), known) for a, b in pairs)
    return list(dict.fromkeys(branch for form in forms for branch in branches(form)))[:8]


def premises(names: frozenset[str], known: Ledger, *, linked: bool = False) -> list[Premise]:
    """Recent equations in any of the names, newest first; if `linked`, also those tied to them."""
    found: dict[int, Relation] = {}
    seen: set[str] = set()
    for _ in range(2 if linked else 1):
        for name in sorted(names - seen):
            history = known.relations[name]
            given = (relation for relation in history[:4] if relation.line.status == "given")
            found |= {id(r): r for r in (*history[-_RECENT:], *given) if r.mark in "=≈"}
        seen |= names
        names = names.union(*(relation.free for relation in found.values()))
    ordered = sorted(
        found.values(),
        key=lambda r: (r.line.claim.step.index, r.line.claim.start, r.right.start),
        reverse=True,
    )
    return [premise for relation in ordered for premise in _as_premises(relation, known)]


def _as_premises(relation: Relation, known: Ledger) -> list[Premise]:
    if relation.zeros is None:
        left, right = relation.left, relation.right
        empty = not is_scalar(left, right) or (left.free == right.free and identical(left, right))
        whole = difference(plain_angles(left), plain_angles(right))
        forms = (
            []
            if empty
            else branches(
                applied(whole, known)
                if left.op != "apply" or right.free != left.free and not right.free
                else whole
            )
        )
        relation.zeros = [form for form in forms if form.free]
    return [Premise(relation, zero) for zero in relation.zeros]


def tolerance_between(zero: Node, *sources: Node) -> float:
    """Decimals that were not there before may have been rounded."""
    old = {part.number for source in sources for part in numbers_in(source)}
    places = [
        len(part.name.partition(".")[2])
        for part in numbers_in(zero)
        if "." in part.name and part.number not in old
    ]
    return 1e-6 if not places else 5e-3 if max(places) > 1 else 2e-3


def shares_solution(zero: Node, premise: Node, tolerance: float = 1e-6) -> bool:
    """Whether the equation holds on the premise's solutions, or on one branch of them."""
    if zero.free == premise.free and len(zero.free) > 1 and proportional(zero, premise) is not None:
        return True
    if any(vanishes(zero, point, tolerance) for point in solutions(premise, zero.free)):
        return True
    if zero.free != premise.free:
        return False
    if any(vanishes(premise, point, tolerance) for point in solutions(zero)):
        return True
    return len(zero.free) == 1 and proportional(zero, premise) is not None


def single_source(forms: list[Node], known: Ledger) -> Premise | None:
    """An earlier equation from which this one follows by itself."""
    for premise in premises(forms[0].free, known)[:_MOST_PREMISES]:
        if premise.zero.free >= forms[0].free:
            if any(
                shares_solution(form, premise.zero, tolerance_between(form, premise.zero))
                for form in forms
            ):
                return premise
    return None


def _system(form: Node, known: Ledger, source: Premise | None) -> list[Node]:
    others = [premise.zero for premise in premises(form.free, known, linked=True)]
    return list(_distinct([*([source.zero] if source else []), *others]))[:_MOST_PREMISES]


def may_follow(forms: list[Node], known: Ledger, source: Premise | None = None) -> bool:
    """Whether the equation holds on some branch of what is known, taken together."""
    system = _system(forms[0], known, source)
    return any(
        follows(form, subset, max(1e-5, tolerance_between(form, *system)))[0]
        for subset in _subsets(system, forms[0])
        if len(subset) > 1 or subset[0].free != forms[0].free or len(forms[0].free) > 1
        for form in forms[:3]
    )


def counterexample(zero: Node, known: Ledger, source: Premise) -> Point | None:
    """A point that satisfies the source, and what else is known if that matters, but not the equation."""
    if source.zero.free == zero.free:
        if len(zero.free) == 1 and not is_algebraic(source.zero):
            return None
        found = (p for p in solutions(source.zero, search=True) if vanishes(zero, p) is False)
        return min(
            found, key=lambda p: any(isinstance(v, complex) for v in p.values()), default=None
        )
    return follows(zero, _system(zero, known, source), 1e-5)[1]


def _distinct(zeros: list[Node]) -> Iterator[Node]:
    kept: list[Node] = []
    for zero in zeros[: 2 * _MOST_PREMISES]:
        if not any(
            other.free == zero.free and proportional(zero, other) is not None for other in kept
        ):
            kept.append(zero)
            yield zero


def _subsets(ordered: list[Node], form: Node) -> Iterator[list[Node]]:
    """Newest first; and without the values of its own unknowns, which may be another case's."""
    if ordered:
        yield ordered
    general = [zero for zero in ordered if len(zero.free) > 1 or not zero.free <= form.free]
    if 1 < len(general) < len(ordered):
        yield general


def is_algebraic(tree: Node) -> bool:
    """False where an unknown is inside something periodic or stepped, whose roots no search finds."""
    stepped = TRIGONOMETRIC | DISCRETE | {"floor", "ceil", "round"}
    return not any(
        node.free and (node.op in CALCULUS or (node.op == "call" and node.name in stepped))
        for node in tree.walk()
    )


def point_text(point: Point, names: frozenset[str]) -> str:
    def short(value: complex) -> str:
        return f"{round(value, 9) + 0:.5g}" if isinstance(value, float) else show_value(value)

    return ", ".join(f"{name} = {short(point[name])}" for name in sorted(names) if name in point)  # type: ignore[arg-type]
