"""Inequalities that must follow from the one before them."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

from thinkpause.checking.absolute import size_of
from thinkpause.checking.interpret import offers
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.ledger import Ledger, Line
from thinkpause.checking.interpret.prose import prose_of
from thinkpause.checking.maths.evaluate import Point, exact_value, in_order, value_of
from thinkpause.checking.maths.evidence import difference_text
from thinkpause.checking.maths.polynomials import is_one_slip
from thinkpause.checking.maths.roots import roots
from thinkpause.checking.maths.sampling import proportional
from thinkpause.checking.maths.shapes import is_algebraic
from thinkpause.checking.maths.systems import is_linear
from thinkpause.checking.reader.claims import Claim
from thinkpause.checking.reader.printing import show_value
from thinkpause.checking.reader.tree import (
    Node,
    difference,
    has_decimals,
    is_literal,
    terms,
)
from thinkpause.checking.rules.outcomes import Confirmed, Outcome, Refuted, Suspect, reads

_REVERSED = str.maketrans("<>≤≥", "><≥≤")
Place = int | Fraction | float


def holds_at(claim: Claim, point: Point) -> bool | None:
    for left, mark, right in claim.links:
        a, b = value_of(left, point), value_of(right, point)
        if not (verdict := None if a is None or b is None else in_order(a, mark, b)):
            return verdict
    return True


@reads("inequality")
def inequality_follows(context: Context) -> Iterator[Outcome]:
    """A counterexample satisfies every earlier inequality in the unknown, but not this one."""
    claim, known = context.claim, context.known
    if not offers.is_plain_order(claim):
        return
    recent = [relation.line for relation in known.relations[min(claim.free)][-8:]]
    lines = {id(line): line for line in reversed(recent) if line.claim.free == claim.free}
    earlier = [line for line in lines.values() if offers.is_plain_order(line.claim)]
    if not earlier or not context.derived:
        return
    directions = [_direction(line.claim, claim.sides, claim.relations[0]) for line in earlier]
    if 1 in directions:
        source = earlier[directions.index(1)]
        if source.claim.sides != claim.sides:
            yield Confirmed(carried=source.faulty)
    elif -1 in directions and offers.from_inequality(
        context, flipped := earlier[directions.index(-1)], near=directions[0] == -1
    ):
        yield _unflipped(claim, flipped.claim)
    elif earlier[0] is recent[-1] and offers.from_inequality(context, earlier[0]):
        if len(claim.free) == 1:
            yield from _compare_regions(claim, earlier[0], earlier, known)
        yield from _same_bound(claim, earlier[0].claim)


def _direction(before: Claim, sides: tuple[Node, ...], mark: str) -> int:
    """1 if two single inequalities say the same, -1 if the opposite, and 0 if neither."""
    if len(before.sides) != 2 or len(sides) != 2:
        return 0
    factor = proportional(difference(*before.sides), difference(*sides))
    if factor is None or isinstance(factor, complex):
        return 0
    return 1 if ((before.relations[0] in "<≤") == (mark in "<≤")) == (factor > 0) else -1


def _unflipped(claim: Claim, before: Claim) -> Refuted:
    left, right = claim.sides
    mark = claim.relations[0].translate(_REVERSED)
    value = f"{left} {mark} {right}"
    evidence = f"{before.text} gives {value}, not {claim.text}"
    name = min(claim.free)
    tried = sorted(_places([claim, before], name) or (), key=size_of)
    failing = [x for x in tried if holds_at(before, {name: x}) and not holds_at(claim, {name: x})]
    evidence += "".join(f": try {name} = {show_value(x)}" for x in failing[:1])
    fault = Refuted("sign", evidence, claim, "reversed inequality", hint="flip", value=value)
    fault.worked = before.sides
    return fault


def _same_bound(claim: Claim, before: Claim) -> Iterator[Outcome]:
    """Where one side stays and the figures of the other are only worked out, it keeps its value."""
    if claim.relations != before.relations or len(claim.sides) != 2:
        return
    for kept in (0, 1):
        old, new = before.sides[1 - kept], claim.sides[1 - kept]
        worked = any(not part.free and not is_literal(part) for part in terms(old))
        a, b = exact_value(old), exact_value(new)
        slipped = (
            abs(a - b) > 1 if isinstance(a, int) and isinstance(b, int) else is_one_slip(old, new)
        )
        if (
            claim.sides[kept] == before.sides[kept]
            and worked
            and slipped
            and not has_decimals(*claim.sides)
        ):
            evidence = f"{before.quote(old)} is not {claim.quote(new)}{difference_text(old, new)}"
            yield Refuted("arithmetic", evidence, new, "inequality", look_at=before.quote(old))


def _places(claims: list[Claim], name: str) -> list[Place] | None:
    return places([difference(a, b) for claim in claims for a, _, b in claim.links], name)


def places(zeros: list[Node], name: str) -> list[Place] | None:
    """Whole numbers beside every boundary, and a point between each two, if all are known."""
    edges: set[Place] = set()
    for zero in zeros:
        if zero.free - {name}:
            return None
        if zero.free:
            found = roots(zero, name)
            if not found.complete and not (found.values and is_algebraic(zero)):
                return None
            edges.update(found.real)
    if any(size_of(edge) > 1e12 for edge in edges):
        return None
    whole = {x for edge in edges for x in range(math.floor(edge) - 1, math.ceil(edge) + 2)}
    return [*sorted(whole), *((Fraction(a) + Fraction(b)) / 2 for a, b in pairwise(sorted(edges)))]


def _compare_regions(
    claim: Claim, source: Line, earlier: list[Line], known: Ledger
) -> Iterator[Outcome]:
    name, before = min(claim.free), source.claim
    after = claim.following
    joined = (
        after
        and offers.is_plain_order(after)
        and after.free == claim.free
        and prose_of(after).alternative
    )
    alternatives = [claim, after] if after and joined else [claim]
    inside = [
        x for x in _places([before, *alternatives], name) or () if holds_at(before, {name: x})
    ]
    failing = [x for x in inside if all(holds_at(c, {name: x}) is False for c in alternatives)]
    if inside and not failing:
        yield Confirmed(carried=source.faulty)
    if len(failing) < len(inside):
        # The unknown may be a whole number, or positive, without anyone having written that down.
        free = known.task.asks_solving and not known.task.restricts_kind
        linear = all(map(is_linear, (*before.sides, *claim.sides)))
        failing = [x for x in failing if isinstance(x, int) and (free or (x > 0 and linear))]
        failing = [x for x in failing if all(holds_at(line.claim, {name: x}) for line in earlier)]
    if has_decimals(*claim.sides):
        failing = [
            x for x in failing if not any(holds_at(claim, {name: x * k}) for k in (0.99, 1.01))
        ]
    if failing:
        example = f"{name} = {show_value(min(failing, key=size_of))}"
        yield _refutation(claim, before, f"{example} satisfies {before.text}, but not {claim.text}")


def _refutation(claim: Claim, before: Claim, evidence: str) -> Refuted:
    left, right, mark = claim.sides[0], claim.sides[-1], claim.relations[0]
    suspects = [
        Suspect(right, lambda tree: _direction(before, (left, tree), mark) == 1),
        Suspect(left, lambda tree: _direction(before, (tree, right), mark) == 1),
    ]
    suspects *= len(claim.sides) == 2
    return Refuted("inequality", evidence, claim, "inequality", suspects=suspects)
