"""Inequalities that must follow from the one before them."""

import math
import operator
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

from thinkpause.findings import Finding
from thinkpause.tools.checks import entailment
from thinkpause.tools.checks.chains import bridge, is_adjacent
from thinkpause.tools.checks.contract import Confirmed, Outcome, reads, refute
from thinkpause.tools.checks.patches import patched
from thinkpause.tools.checks.signs import sign_slip, with_sign_changed
from thinkpause.tools.ledger import Ledger, Line
from thinkpause.tools.maths.evaluate import Point, same, value_of
from thinkpause.tools.maths.roots import as_fraction, roots
from thinkpause.tools.maths.sampling import proportional
from thinkpause.tools.reader import cues
from thinkpause.tools.reader.claims import ORDERS, Claim
from thinkpause.tools.reader.printing import show_value
from thinkpause.tools.reader.tree import Node, difference, numbers_in

_ORDER = {"<": operator.lt, ">": operator.gt, "≤": operator.le, "≥": operator.ge}
_REVERSED = str.maketrans("<>≤≥", "><≥≤")
Place = int | Fraction | float


def _is_plain(claim: Claim) -> bool:
    plain = claim.kind == "inequality" and set(claim.relations) <= ORDERS and not claim.partial
    return (
        plain
        and bool(claim.free)
        and entailment.is_scalar(*claim.sides)
        and not any(s.others or s.has("either") for s in claim.sides)
    )


def holds_at(claim: Claim, point: Point) -> bool | None:
    for left, mark, right in claim.links:
        a, b = value_of(left, point), value_of(right, point)
        if a is None or b is None or isinstance(a, complex) or isinstance(b, complex):
            return None
        if not (mark in "≤≥" if same(a, b) else _ORDER[mark](a, b)):
            return False
    return True


@reads("inequality")
def inequality_follows(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """A counterexample satisfies every earlier inequality in the unknown, but not this one."""
    if not _is_plain(claim) or claim.mood != "asserted":
        return
    recent = [relation.line for relation in known.relations[min(claim.free)][-8:]]
    earlier = [
        line for line in reversed(recent) if _is_plain(line.claim) and line.claim.free == claim.free
    ]
    for line in earlier:
        if _direction(line.claim, claim) == 1:
            if line.claim.sides != claim.sides:
                yield Confirmed(carried=line.faulty)
            return
    if not earlier or earlier[0] is not recent[-1] or not _is_offered(earlier[0], claim, known):
        return
    source = earlier[0]
    if _direction(source.claim, claim) == -1:
        yield _unflipped(claim, source.claim)
    elif len(claim.free) == 1:
        yield from _compare_regions(claim, source, known)


def _is_offered(source: Line, claim: Claim, known: Ledger) -> bool:
    if source.status == "given":
        stated = [given for given in known.given_claims if given.relations]
        return (
            len(stated) == 1
            and bool(cues.ASKS_SOLVE.search(known.problem.lowered))
            and not cues.NEW_PREMISE.search(claim.before)
        )
    between = bridge(source.claim, claim)
    if (
        between is None
        or source.scope != known.scope
        or cues.NEW_PREMISE.search(between)
        or cues.LISTS.fullmatch(between)
    ):
        return False
    if source.claim.mood == "doubted" or (
        source.claim.sides[0].key
        and not source.claim.sides[-1].free
        and len(source.claim.sides) == 2
    ):
        return False
    return bool(
        cues.MANIPULATES.search(between) or cues.CONCLUDES.fullmatch(between)
    ) or is_adjacent(source.claim, claim)


def _direction(before: Claim, after: Claim) -> int:
    """1 if two single inequalities say the same, -1 if the opposite, and 0 if neither."""
    if len(before.sides) != 2 or len(after.sides) != 2:
        return 0
    factor = proportional(difference(*before.sides), difference(*after.sides))
    if factor is None or isinstance(factor, complex):
        return 0
    return (
        1 if ((before.relations[0] in "<≤") == (after.relations[0] in "<≤")) == (factor > 0) else -1
    )


def _unflipped(claim: Claim, before: Claim) -> Finding:
    left, right = claim.sides
    mark = claim.relations[0].translate(_REVERSED)
    latex = {"≤": r"\leq", "≥": r"\geq"}.get(mark, mark) if claim.typeset else mark
    evidence = f"{before.text} gives {left} {mark} {right}, not {claim.text}"
    if len(claim.free) == 1:
        name = min(claim.free)
        points = [
            x
            for x in _places([claim, before], name) or ()
            if holds_at(before, {name: x}) and not holds_at(claim, {name: x})
        ]
        evidence += f": try {name} = {show_value(min(points, key=abs))}" if points else ""
    patch = patched(claim, left.end, right.start, f" {latex} ", keep=right.end)
    return refute(claim, "sign", evidence, hint="flip", value=f"{left} {mark} {right}", patch=patch)


def _places(claims: list[Claim], name: str) -> list[Place] | None:
    """Whole numbers beside every boundary, and a point between each two. None if these aren't all known."""
    edges: set[Place] = set()
    for zero in (difference(a, b) for claim in claims for a, _, b in claim.links):
        found = roots(zero, name) if zero.free else None
        if (
            found is not None
            and not found.complete
            and not (entailment.is_algebraic(zero) and found.values)
        ):
            return None
        edges.update(found.real if found else ())
    if any(abs(edge) > 1e12 for edge in edges):
        return None
    whole = {
        near + step
        for edge in edges
        for near in (math.floor(edge), math.ceil(edge))
        for step in (-1, 0, 1)
    }
    return [*sorted(whole), *((Fraction(a) + Fraction(b)) / 2 for a, b in pairwise(sorted(edges)))]


def _is_linear(claim: Claim, name: str) -> bool:
    fractions = (as_fraction(side, name, {}) for side in claim.sides)
    return all(f is not None and len(f[0]) <= 2 and len(f[1]) == 1 for f in fractions)


def _compare_regions(claim: Claim, source: Line, known: Ledger) -> Iterator[Outcome]:
    name, before = min(claim.free), source.claim
    rest = [
        c
        for c in claim.step.claims
        if c.start > claim.start and _is_plain(c) and c.free == claim.free
    ]
    alternatives = [claim, *rest[:1]] if rest and cues.ALTERNATIVE.search(rest[0].lead) else [claim]
    places = _places([before, *alternatives], name)
    if not places:
        return
    others = [
        r.line.claim
        for r in known.relations[name][-8:]
        if _is_plain(r.line.claim) and r.free == claim.free
    ]
    inside = [x for x in places if holds_at(before, {name: x})]
    failing = [x for x in inside if all(holds_at(c, {name: x}) is False for c in alternatives)]
    if inside and not failing:
        yield Confirmed(carried=source.faulty)
        return
    if any("." in part.name for side in claim.sides for part in numbers_in(side)):
        failing = [
            x
            for x in failing
            if all(holds_at(claim, {name: x * share}) is False for share in (0.99, 1.01))
        ]
    # The unknown may be a whole number or positive without anyone having written it down.
    disjoint = len(failing) == len(inside)
    free = bool(cues.ASKS_SOLVE.search(known.problem.lowered)) and not cues.RESTRICTS_ROOTS.search(
        known.problem.lowered
    )
    linear = _is_linear(before, name) and _is_linear(claim, name)
    failing = [
        x for x in failing if disjoint or (isinstance(x, int) and (free or (x > 0 and linear)))
    ]
    failing = [
        x for x in failing if disjoint or all(holds_at(other, {name: x}) for other in others)
    ]
    if not failing:
        return
    evidence = f"{name} = {show_value(min(failing, key=abs))} satisfies {before.text}, but not {claim.text}"
    for at, side in enumerate(claim.sides if len(claim.sides) == 2 else ()):

        def mends(tree: Node, at: int = at) -> bool:
            sides = (tree, claim.sides[1]) if at == 0 else (claim.sides[0], tree)
            return (
                _direction(before, Claim(claim.step, "inequality", 0, 0, sides, claim.relations))
                == 1
            )

        if slip := sign_slip(side, mends):
            term = claim.quote(slip.term)
            patch = patched(claim, *with_sign_changed(claim, slip.term), keep=claim.end)
            yield refute(
                claim,
                "sign",
                f"{evidence}; the sign of {term} is wrong",
                at=slip.term,
                look_at=term,
                patch=patch,
            )
            return
    yield refute(claim, "inequality", evidence)
