"""A conclusion that is judged against all the standing facts together."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice, product

from thinkpause.checking.interpret import facts, offers
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.ledger import Relation
from thinkpause.checking.interpret.prose import prose_of
from thinkpause.checking.maths import systems
from thinkpause.checking.maths.evaluate import Point, in_order, same, value_of
from thinkpause.checking.maths.evidence import point_text, short
from thinkpause.checking.maths.functions import Number
from thinkpause.checking.maths.polynomials import coefficients, monomials
from thinkpause.checking.maths.roots import roots, vanishes
from thinkpause.checking.maths.rounding import agree
from thinkpause.checking.maths.sampling import identical
from thinkpause.checking.maths.shapes import is_algebraic, is_plain
from thinkpause.checking.reader.claims import Claim
from thinkpause.checking.reader.tree import (
    Node,
    difference,
    numbers_in,
    substitute,
)
from thinkpause.checking.rules import entailment
from thinkpause.checking.rules.inequalities import holds_at, places
from thinkpause.checking.rules.outcomes import Confirmed, Outcome, Refuted, Suspect, reads

_TRIED = (1, 2, 3, 4, 5, 6, 8, 10, 20, Fraction(1, 2), Fraction(1, 10))
_MOST_POINTS = 400


@reads("definition", "equation")
def equation_against_facts(context: Context) -> Iterator[Outcome]:
    """Where the facts fix the value of an expression, as `a + b` and `ab` do `a^2 + b^2`."""
    claim, known = context.claim, context.known
    left, right = (
        claim.sides[0],
        claim.sides[-1 if len(claim.sides) > 2 and not claim.sides[1].free else 1],
    )
    if not right.free <= left.free or set(claim.relations) != {"="} or not is_plain(left, right):
        return
    standing = [r for r in facts.standing(context) if r.mark == "="]
    if not standing:
        return
    zeros = [difference(r.left, r.right) for r in standing]
    forms = facts.zero_forms(left, right, known)
    if not forms[0].free or not all(map(is_algebraic, (*zeros, *forms))):
        return
    if any((r.left, r.right) == (left, right) for r in standing) or identical(left, right):
        return
    points = systems.fixing(zeros, forms[0])
    if not points and not right.free and len(left.free) > 1:
        # Those of Vieta may have complex solutions only.
        given = [r for r in standing if r.line.status == "given" and not r.right.free]
        for fact in (r for r in given if left.free == r.left.free and identical(r.left, left)):
            evidence = f"the problem gives {fact}, not {claim.line}"
            holds = agree(fact.right, right, context.allowance())
            yield Confirmed() if holds else Refuted("algebra", evidence, claim, "consequence")
    tolerance = max(1e-5, entailment.tolerance_between(forms[0], *zeros))
    if any(vanishes(form, point, tolerance) for form in forms for point in points):
        yield Confirmed(carried=any(r.line.faulty for r in standing))
    elif points and not entailment.may_follow(forms, facts.system_for(forms[0], known)):
        value = (
            ""
            if right.free
            else f": there {claim.quote(left)} is {short(value_of(left, points[0]) or 0)}"
        )
        fault = _counterexample(claim, standing, points[0], value)
        fault.suspects = [
            Suspect(right, lambda t: all(vanishes(difference(left, t), p) for p in points))
        ]
        yield fault


def _are_all_the_facts(context: Context, standing: list[Relation]) -> bool:
    """Whether the problem's relations are all that is known, and the prose draws on them."""
    task, claims = context.known.task, {id(relation.line.claim) for relation in standing}
    return (
        bool(standing) and task.is_formal and context.infers and claims == set(map(id, task.stated))
    )


def _counterexample(
    claim: Claim, standing: list[Relation], point: Point, more: str = ""
) -> Refuted:
    said = " and ".join(str(relation) for relation in standing[:4][::-1])
    evidence = f"{point_text(point, point)} satisfies {said}, but not {claim.line}{more}"
    return Refuted(
        "algebra",
        evidence,
        claim,
        "consequence",
        hint="logic",
        worked=(standing[0].left, standing[0].right),
    )


@reads("inequality")
def bound_against_facts(context: Context) -> Iterator[Outcome]:
    """A problem may bound its unknowns in words, so only distinct positive values refute."""
    claim = context.claim
    standing = facts.standing(context) if offers.is_plain_order(claim) else []
    set_down = [
        r.line.status == "given" or prose_of(r.line.claim).defines
        for r in standing
        if r.mark == "="
    ]
    if not all(set_down) or not context.known.task.is_formal:
        return
    if not set_down and not _are_all_the_facts(context, standing):
        return
    solved, zeros = _eliminated([difference(r.left, r.right) for r in standing if r.mark == "="])
    names = sorted(claim.free.union(*(r.free for r in standing)) - solved.keys())
    links = [substitute(difference(a, b), solved) for a, _, b in claim.links]
    bounds = [substitute(difference(r.left, r.right), solved) for r in standing if r.mark != "="]
    near = [n.number + Fraction(1, 10) for bound in bounds for n in numbers_in(bound)]
    edges = places([*links, *bounds], names[0]) if len(names) == 1 and not zeros else None
    failing = False
    for point in _points(names, zeros, edges or near[:4]):
        point |= {name: value_of(tree, point) or 0 for name, tree in solved.items()}
        if holds_at(claim, point) is False and all(_satisfies(r, point) for r in standing):
            failing, values = True, list(point.values())
            whole = not context.known.task.whole_numbers or all(isinstance(v, int) for v in values)
            if whole and all(v.real > 0 for v in values) and len(set(values)) == len(values):
                fault = _counterexample(claim, standing, point)
                fault.code = "inequality"
                yield fault
                return
    if edges is not None and not failing:
        yield Confirmed()


def _eliminated(zeros: list[Node]) -> tuple[dict[str, Node], list[Node]]:
    """The unknowns that linear equations give in terms of the others, and the equations left."""
    solved: dict[str, Node] = {}
    rest = []
    for zero in zeros:
        zero = substitute(zero, solved)
        name = max(zero.free, default="")
        parts = coefficients(zero, name) or []
        if len(parts) == 2 and value_of(parts[1]):
            value = {name: Node("neg", (Node("div", (parts[0], parts[1])),))}
            solved = {n: substitute(tree, value) for n, tree in solved.items()} | value
        elif monomials(zero) != {}:
            rest.append(zero)
    return solved, [substitute(zero, solved) for zero in rest]


def _points(
    names: list[str], zeros: list[Node], edges: Sequence[Number] | None
) -> Iterator[dict[str, Number]]:
    """Small values for the unknowns, of which the last is solved for if an equation is left."""
    free = names[: len(names) - bool(zeros)]
    for values in islice(product([*(edges or ()), *_TRIED], repeat=len(free)), _MOST_POINTS):
        point: dict[str, Number] = dict(zip(free, values, strict=True))
        if not zeros:
            yield point
        elif names:
            found = roots(zeros[0], names[-1], point, search=False).real
            yield from ({**point, names[-1]: root} for root in found)


def _satisfies(relation: Relation, point: Point) -> bool:
    a, b = value_of(relation.left, point), value_of(relation.right, point)
    if a is None or b is None or relation.mark in "=≠":
        return a is not None and b is not None and same(a, b) == (relation.mark == "=")
    return bool(in_order(a, relation.mark, b))
