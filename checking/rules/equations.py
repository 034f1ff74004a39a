"""Equations and congruences that must follow from those before them."""

from collections.abc import Iterator
from fractions import Fraction

from thinkpause.checking.absolute import size_of
from thinkpause.checking.interpret import facts, offers
from thinkpause.checking.interpret.chains import Link, connection, last_statement
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.facts import Premise
from thinkpause.checking.interpret.meanings import as_tree
from thinkpause.checking.maths import exact, systems
from thinkpause.checking.maths.evaluate import Point, exact_value, value_of
from thinkpause.checking.maths.evidence import difference_text, point_text
from thinkpause.checking.maths.functions import Number
from thinkpause.checking.maths.polynomials import is_combination
from thinkpause.checking.maths.roots import as_fraction, roots, vanishes
from thinkpause.checking.maths.rounding import agree
from thinkpause.checking.maths.sampling import identical, proportional
from thinkpause.checking.maths.shapes import is_algebraic, is_plain
from thinkpause.checking.maths.systems import is_linear
from thinkpause.checking.reader.claims import Claim
from thinkpause.checking.reader.tree import (
    Exact,
    Node,
    branches,
    difference,
    has_decimals,
    is_literal,
    number,
    terms,
)
from thinkpause.checking.rules import entailment
from thinkpause.checking.rules.outcomes import Confirmed, Outcome, Refuted, Suspect, reads

_LARGEST_MODULUS = 2500


@reads("definition", "equation")
def follows_from_before(context: Context) -> Iterator[Outcome]:
    """Confirms an equation that follows. Refutes one that is offered as following and does not."""
    claim, known = context.claim, context.known
    left, right = claim.sides[:2]
    if claim.partial or not known.relations.has_any(left.free | right.free):
        return
    if not is_plain(left, right) or not facts.is_algebra(known, left, right):
        return
    chosen = claim.kind == "definition" and context.supposed
    if chosen or (left.free == right.free and identical(left, right) is not False):
        return
    forms = facts.zero_forms(left, right, known)
    if not all(form.free for form in forms) or "i" in forms[0].free:
        return
    if (source := entailment.single_source(forms, known, thorough=False)) is not None:
        if source.line.faulty or (source.relation.left, source.relation.right) != (left, right):
            yield Confirmed(carried=source.line.faulty)
    elif context.derived and (claim.relations[0] == "=" or is_literal(right)):
        yield from _from_last(context, forms) or _from_several(context, forms)


def _from_last(context: Context, forms: list[Node]) -> list[Outcome]:
    """An equation in the same unknowns as the one that it is presented as coming from."""
    claim, known, names = context.claim, context.known, forms[0].free
    earlier = facts.premises(names, known)
    source = next(earlier, None)
    chained = claim.kind == "definition" and len(claim.sides) > 2 and claim.sides[1].free
    if source is None or source.zero.free != names or chained:
        return []
    how, first = offers.from_equation(context, source), known.lines[-1].claim
    listed = claim.subject and first.step is claim.step and first.subject == claim.subject
    if source.is_solved and source.line.status == "confirmed" and listed and context.listed:
        # The second half of "x = 2 or x = 3" comes from the equation before the first.
        source, how = next(earlier, source), "follows"
        if source.is_solved or source.zero.free != names or not _has_many_roots(source.zero):
            return []
    found = roots(source.zero, min(names)).values if how and names == {claim.subject} else []
    # After `n = 5`, the line `n = n * 3` is an assignment.
    assigns = (
        name := source.relation.left.key or ""
    ) in source.relation.right.free and name in known.bindings
    if assigns or (context.rounds and has_decimals(source.zero)):
        return []
    if how is None or any(_is_rounded(context, root) for root in found):
        return []
    if (other := entailment.single_source(forms, known)) is not None:
        return [Confirmed(carried=other.line.faulty)]
    system = facts.system_for(forms[0], known)
    if how == "rewrites":
        system = [source, *(premise for premise in system if premise.zero.free != names)]
    if entailment.may_follow(forms, system):
        return [Confirmed(carried=source.line.faulty)]
    if (point := entailment.counterexample(forms, source.zero)) is None:
        return list(_other_side(claim, source)) if how == "rewrites" else []
    fault = _refutation(claim, forms[0], [source], point)
    sound = source.line.status in ("given", "confirmed")
    if how == "may follow" or (how != "rewrites" and len(names) > 1):
        fault.kind = "equation, next in line"
    elif names == known.task.unknowns and len(names) == 1 and known.scope == 0 and sound:
        fault.kind = "own equation"
    bound = known.bindings[claim.subject or ""][:1]
    fixed = bound and (bound[0].line.status == "given" or not _has_many_roots(source.zero))
    if fixed and bound[0].value is not None and is_literal(claim.sides[1]):
        fault.code = "variable"
    return [fault]


def _has_many_roots(zero: Node) -> bool:
    return (
        len(zero.free) == 1 and is_algebraic(zero) and len(roots(zero, min(zero.free)).values) > 1
    )


def _from_several(context: Context, forms: list[Node]) -> list[Outcome]:
    """An equation got by substituting, combining or solving, in unknowns that are already fixed."""
    claim, known, names = context.claim, context.known, forms[0].free
    if any("(" in name for name in names) or not offers.from_system(context, names):
        return []
    system = facts.system_for(forms[0], known)
    current = [p for p in system if p.line.status == "given" or p.line.scope == known.scope]
    point = systems.fixed_point([premise.zero for premise in current], names)
    if point is None or (any(size_of(point[n]) < 1e-6 for n in names) and not is_linear(forms[0])):
        return []
    tolerance = max(1e-5, entailment.tolerance_between(forms[0], *(p.zero for p in system)))
    if any(vanishes(f, point, tolerance) for f in forms) or entailment.may_follow(forms, system):
        return [Confirmed(carried=any(premise.line.faulty for premise in current))]
    if entailment.single_source(forms, known) is not None or vanishes(forms[0], point) is None:
        return []
    if not all(is_algebraic(p.zero) and p.relation.mark == "=" for p in current):
        return []
    if context.alternative or context.among_values:
        return []
    rounded = claim.subject in point and _is_rounded(context, point[claim.subject or ""])
    fault = _refutation(claim, forms[0], current, point)
    measured = has_decimals(*claim.sides)
    fault.kind = "equation, with measurements" if measured else "equation, from several"
    return [] if rounded else [fault]


def _is_rounded(context: Context, value: Number) -> bool:
    claim = context.claim
    allowance = context.allowance(claim.relations[0])
    return not claim.sides[1].free and bool(agree(as_tree(value), claim.sides[1], allowance))


def _other_side(claim: Claim, source: Premise) -> Iterator[Outcome]:
    """Where one side stays as it was, so must the other."""
    for old, new in _changed_side(claim, source):
        if old.free == new.free and identical(old, new) is False:
            said = f"{source.line.claim.quote(old)} is not {claim.quote(new)}"
            evidence = f"one side is unchanged, but {said}{difference_text(old, new)}"
            yield Refuted("algebra", evidence, new, "equation, next in line")


def _changed_side(claim: Claim, source: Premise) -> Iterator[tuple[Node, Node]]:
    before, after = (source.relation.left, source.relation.right), claim.sides[:2]
    if not any(side.others or side.has("either") for side in (*before, *after)):
        for kept, other in ((0, 1), (1, 0)):
            if identical(before[kept], after[kept]):
                yield before[other], after[other]


def _refutation(claim: Claim, zero: Node, sources: list[Premise], point: Point) -> Refuted:
    (left, right), source = claim.sides[:2], sources[0]
    related = [premise for premise in sources if premise.zero.free & zero.free][:3]
    evidence = (
        f"{claim.quote(left)} = {claim.quote(right)} does not follow from "
        f"{' and '.join(str(premise.relation) for premise in related[::-1] or sources[:1])}: "
        f"{point_text(point, zero.free)} satisfies that, but not this"
    )

    def mends(a: Node, b: Node) -> bool:
        mended = difference(a, b)
        if len(sources) > 1:
            return vanishes(mended, point) is True
        if len(mended.free) > 1:
            return proportional(mended, source.zero) is not None
        return all(entailment.shares_solutions(each, source.zero) for each in branches(mended))

    def leads_here(a: Node, b: Node) -> bool:
        return len(sources) == 1 and proportional(difference(a, b), zero) is not None

    zeros = [premise.zero for premise in sources if vanishes(premise.zero, point)]
    fault = Refuted("algebra", evidence, claim, "equation")
    fault.proof = lambda: exact.fails_on(zero, zeros or [source.zero], point)
    fault.hint = "put_back" if claim.subject and not right.free else "follow"
    old_left, old_right = fault.worked = source.relation.left, source.relation.right
    fault.suspects = [
        Suspect(right, lambda tree: mends(left, tree)),
        Suspect(left, lambda tree: mends(tree, right)),
        Suspect(old_left, lambda tree: leads_here(tree, old_right), source.line.claim),
        Suspect(old_right, lambda tree: leads_here(old_left, tree), source.line.claim),
    ]
    if left.key and not right.free and (there := value_of(left, point)) is not None:
        fault.link = Link(as_tree(there), "=", right, claim)
    if (
        not right.free
        and len(terms(left)) == 1
        and (true := _only_value(left, sources, point)) is not None
    ):
        fault.values, fault.at = [true], right
    return fault


def _only_value(side: Node, sources: list[Premise], point: Point) -> Exact | None:
    """With one solution a side has one value, which is then the only right replacement."""
    zeros = [premise.zero for premise in sources]
    value = value_of(side, point)
    if value is None or isinstance(value, complex) or size_of(value) > 1e12:
        return None
    near = Fraction(value).limit_denominator(10**4) if isinstance(value, float) else value
    if is_combination(difference(side, number(near)), zeros):
        return near
    if len(zeros) > 1 or len(zeros[0].free) > 1 or isinstance(value, float):
        return None
    found = roots(zeros[0], min(zeros[0].free), search=False)
    return near if found.complete and len(found.values) == 1 else None


@reads("congruence", "definition")
def congruence_follows(context: Context) -> Iterator[Outcome]:
    """A congruence, or a value, that is presented as coming from the congruence before it."""
    claim, known = context.claim, context.known
    source = last_statement(known)
    if source is None or source.claim.kind != "congruence" or source.claim.modulus is None:
        return
    before, modulus = source.claim, exact_value(source.claim.modulus)
    if len(claim.free) != 1 or claim.free != before.free or not claim.readable or before.partial:
        return
    if not isinstance(modulus, int) or not 1 < modulus <= _LARGEST_MODULUS or not context.derived:
        return
    if claim.kind == "congruence" and (not claim.modulus or exact_value(claim.modulus) != modulus):
        return
    had, has = _residues(before, modulus), _residues(claim, modulus)
    if not had or not has or len(has) == modulus:
        return
    others = (line.claim for line in known.lines[-8:] if line.claim.kind == "congruence")
    if had <= has or has <= had:
        yield Confirmed(carried=source.faulty)
    elif connection(source, claim, known) and all(
        c.free != claim.free or _residues(c, modulus) != has for c in others
    ):
        example = f"{min(claim.free)} = {min(had - has)}"
        evidence = f"{example} satisfies {before.text}, but not {claim.text}"
        yield Refuted("algebra", evidence, claim, "congruence", hint="follow")


def _residues(claim: Claim, modulus: int) -> set[int] | None:
    """The remainders that satisfy a congruence between polynomials in one unknown."""
    fraction = as_fraction(
        difference(claim.sides[0], claim.sides[-1]), min(claim.free, default=""), {}
    )
    if fraction is None or fraction[1] != [1] or not set(claim.relations) <= {"≡", "="}:
        return None
    whole = [c % modulus for c in fraction[0] if isinstance(c, int)]
    if len(whole) != len(fraction[0]):
        return None
    return {x for x in range(modulus) if sum(c * x**k for k, c in enumerate(whole)) % modulus == 0}
