"""Equations that must follow from those before them."""

from collections.abc import Iterator
from fractions import Fraction

from thinkpause.findings import Finding
from thinkpause.tools.checks import entailment
from thinkpause.tools.checks.arithmetic import allowance_for
from thinkpause.tools.checks.chains import bridge, is_adjacent
from thinkpause.tools.checks.contract import Confirmed, Outcome, reads, refute
from thinkpause.tools.checks.entailment import Premise
from thinkpause.tools.checks.meanings import as_tree
from thinkpause.tools.checks.patches import patched, with_value
from thinkpause.tools.checks.rounding import agree
from thinkpause.tools.checks.signs import sign_hint, sign_slip, with_sign_changed
from thinkpause.tools.checks.tasks import task_of
from thinkpause.tools.ledger import Ledger
from thinkpause.tools.maths.evaluate import Point, value_of
from thinkpause.tools.maths.roots import roots, vanishes
from thinkpause.tools.maths.sampling import identical, proportional
from thinkpause.tools.maths.systems import solutions
from thinkpause.tools.reader import cues
from thinkpause.tools.reader.claims import Claim
from thinkpause.tools.reader.tree import Node, difference, is_literal


@reads("definition", "equation")
def follows_from_before(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """Confirms an equation that follows. Refutes one that is offered as following and does not."""
    left, right = claim.sides[:2]
    if (
        claim.partial
        or not claim.free
        or not entailment.is_algebra(known, left, right)
        or not left.free | right.free
    ):
        return
    if left.has("derivative", "integral") or not any(
        name in known.relations for name in left.free | right.free
    ):
        return
    if left.free == right.free and identical(left, right) is not False:
        return
    forms = entailment.zero_forms(left, right, known)
    if not forms[0].free or any(not form.free for form in forms):
        return
    if (basis := entailment.single_source(forms, known)) is not None:
        if (basis.relation.left, basis.relation.right) != (
            left,
            right,
        ) or basis.relation.line.faulty:
            if claim.mood != "supposed" or claim.kind != "definition":
                yield Confirmed(carried=basis.relation.line.faulty)
        return
    if claim.mood != "asserted":
        return
    source = _source(claim, known, forms[0])
    if source is None or _is_rounded_root(claim, known, source):
        return
    if entailment.may_follow(forms, known, source):
        yield Confirmed(carried=source.relation.line.faulty)
    elif (point := entailment.counterexample(forms[0], known, source)) is not None:
        yield _refutation(claim, known, source, forms[0], point)


def _source(claim: Claim, known: Ledger, zero: Node) -> Premise | None:
    """The equation that this one is presented as coming from."""
    earlier = entailment.premises(zero.free, known)
    if not earlier:
        return None
    source = earlier[0]
    line, names = source.relation.line, source.zero.free
    last = next(
        (seen for seen in reversed(known.lines[-4:]) if seen.claim.free and seen.claim.relations),
        None,
    )
    task = task_of(known)
    if task.equations and zero.free <= task.unknowns:
        if line.scope == known.scope and line.status != "open" and not _is_solved(source):
            return source
    between = bridge(line.claim, claim)
    if last is not line or between is None or line.status == "given" or len(line.claim.sides) > 2:
        return None
    if (
        line.claim.mood == "doubted"
        or cues.NEW_PREMISE.search(between)
        or line.scope != known.scope
    ):
        return None
    if (
        _is_solved(source)
        or source.relation.mark != "="
        or claim.relations[0] != "="
        and not is_literal(claim.sides[1])
    ):
        return None
    if any("(" in name for name in names) and cues.SUBSTITUTES.search(between):
        return None
    worked = bool(cues.MANIPULATES.search(between))
    if names != zero.free:
        return None
    if worked and not (cues.SUBSTITUTES.search(between) and len(names) > 1):
        return source
    adjacent = is_adjacent(line.claim, claim)
    if cues.LISTS.fullmatch(between) or (line.claim.mood == "supposed" and ":" in between):
        return None
    if len(names) == 1:
        return source if adjacent or cues.CONCLUDES.fullmatch(between) else None
    same_side = {source.relation.left, source.relation.right} & set(claim.sides[:2])
    continues = line.status == "confirmed" or any(
        side.free and side.key is None for side in same_side
    )
    return source if (adjacent or cues.CONCLUDES.fullmatch(between)) and continues else None


def _is_solved(premise: Premise) -> bool:
    left, right = premise.relation.left, premise.relation.right
    return bool((left.key and not right.free) or (right.key and not left.free))


def _is_rounded_root(claim: Claim, known: Ledger, source: Premise) -> bool:
    if claim.subject is None or claim.sides[1].free or source.zero.free != {claim.subject}:
        return False
    allowance = allowance_for(claim, known, claim.relations[0])
    found = roots(source.zero, claim.subject).values
    return any(agree(as_tree(root), claim.sides[1], allowance) for root in found)


def _refutation(claim: Claim, known: Ledger, source: Premise, zero: Node, point: Point) -> Finding:
    left, right = claim.sides[:2]
    where = entailment.point_text(point, zero.free | source.zero.free)
    stated = f"{claim.quote(left)} = {claim.quote(right)}"
    evidence = (
        f"{stated} does not follow from {source.relation}: {where} satisfies that, but not this"
    )

    def mends(a: Node, b: Node) -> bool:
        mended = difference(a, b)
        if mended.free != source.zero.free:
            return vanishes(mended, point) is True
        if proportional(mended, source.zero) is not None:
            return True
        return len(mended.free) == 1 and any(
            vanishes(mended, root) for root in solutions(source.zero)
        )

    slip = sign_slip(right, lambda tree: mends(left, tree)) or sign_slip(
        left, lambda tree: mends(tree, right)
    )
    if slip is not None:
        term = claim.quote(slip.term)
        hint = sign_hint(difference(source.relation.left, source.relation.right).args[0])
        hint = (
            "bracket"
            if "bracket" in (hint, sign_hint(source.relation.right))
            else "moved"
            if _moved(slip.term, source, left)
            else hint
        )
        patch = patched(claim, *with_sign_changed(claim, slip.term), keep=right.end)
        mended = (
            f"{left} = {slip.mended}"
            if slip.term.start >= right.start
            else f"{slip.mended} = {right}"
        )
        return refute(
            claim,
            "sign",
            f"{evidence}; the sign of {term} is wrong",
            at=slip.term,
            hint=hint,
            look_at=term,
            value=mended,
            patch=patch,
        )
    value = patch = None
    if not right.free and len(source.zero.free) == 1 and source.zero.free == zero.free:
        # With one root, the left side has one value, which is then the only right replacement.
        found = roots(source.zero, min(zero.free))
        true = (
            value_of(left, {min(zero.free): found.values[0]})
            if found.complete and len(found.values) == 1
            else None
        )
        if isinstance(true, int | Fraction):
            whole = true.denominator == 1 or "." in claim.quote(right)
            value, patch = with_value(claim, right if whole else _as_fraction(right), true) or (
                None,
                None,
            )
    hint = "put_back" if claim.subject and not right.free else "follow"
    return refute(claim, "algebra", evidence, hint=hint, value=value, patch=patch)


def _as_fraction(side: Node) -> Node:
    return Node("add", (side,), "", side.start, side.end)


def _moved(term: Node, source: Premise, left: Node) -> bool:
    """Whether the term stood on the other side of the equation before."""
    before = source.relation.right if term.start < left.end else source.relation.left
    size = term.args[0] if term.op == "neg" else term
    return any(part == size for part in before.walk())
