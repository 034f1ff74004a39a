"""Links that rewrite an expression, so that both sides must be equal whatever the unknowns are."""

from collections.abc import Iterator

from thinkpause.findings import Code, Finding
from thinkpause.tools.checks import entailment
from thinkpause.tools.checks.chains import Link, bridge, links, only_rewrites
from thinkpause.tools.checks.contract import Confirmed, Outcome, reads, refute
from thinkpause.tools.checks.meanings import applied
from thinkpause.tools.checks.patches import patched
from thinkpause.tools.checks.signs import sign_hint, sign_slip, with_sign_changed
from thinkpause.tools.ledger import Ledger
from thinkpause.tools.maths.evaluate import Point, same, tolerance_for, value_of
from thinkpause.tools.maths.roots import vanishes
from thinkpause.tools.maths.sampling import compared, identical, points
from thinkpause.tools.reader import cues
from thinkpause.tools.reader.claims import Claim
from thinkpause.tools.reader.printing import show_value
from thinkpause.tools.reader.tree import Node, difference, is_literal, number, substitute


@reads("definition", "equation", "inequality")
def identity(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """Confirms any link that always holds. Refutes one only where it is offered as a rewriting."""
    for link in links(claim, known):
        if (
            link.relation == "="
            and link.left.free
            and entailment.is_algebra(known, link.left, link.right)
        ):
            yield from _judge(claim, known, link)


@reads("expression")
def rewriting(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """An expression that the one before it "simplifies to"."""
    previous = known.previous
    if previous is None or claim.partial or previous.claim.partial:
        return
    earlier = previous.claim
    if earlier.kind not in ("expression", "definition") or not only_rewrites(earlier, claim):
        return
    left, right, between = earlier.sides[-1], claim.sides[0], bridge(earlier, claim) or ""
    whole = (
        cues.BECOMES.search(between)
        and not cues.PART.search(between)
        and _stands_alone(claim)
        and len(between.split()) < 14
    )
    if (
        whole
        and left.free == right.free
        and entailment.is_algebra(known, left, right)
        and not is_literal(left)
    ):
        if earlier.kind == "definition" or _stands_alone(earlier):
            yield from _judge(claim, known, Link(left, "=", right, earlier))


def _stands_alone(claim: Claim) -> bool:
    return bool(cues.ENDS_CLAUSE.match(claim.step.lowered, claim.end))


def _judge(claim: Claim, known: Ledger, link: Link) -> Iterator[Outcome]:
    left, right = applied(link.left, known), applied(link.right, known)
    if (
        left.key is not None
        or (right.key is not None and right.free != left.free)
        or left.has("either")
        or right.has("either")
    ):
        return
    if _is_indefinite(left) or _is_indefinite(right):
        yield from _antiderivative(claim, link, left, right)
        return
    calculus = left.has("derivative")
    moments = left is not link.left and link.left.bare.name in ("Var", "D", "Cov", "E")
    if not (left.free & right.free or calculus or claim.kind == "expression"):
        return
    verdict = identical(left, right)
    if verdict:
        if link.left != link.right:
            yield Confirmed(
                link.source is not claim and known.previous is not None and known.previous.faulty
            )
        return
    if moments:
        left = substitute(
            left, {name: number(0) for name in left.free - right.free if name.startswith("Cov")}
        )
        verdict = identical(left, right)
    if verdict is None or verdict or claim.mood == "doubted":
        return
    if not (right.free == left.free or (calculus and right.free <= left.free)):
        return
    if (
        calculus
        and not right.free
        and (is_literal(right) and value_of(right) == 0 or left is not link.left)
    ):
        return
    if not (
        calculus or moments or _is_offered_as_identity(claim, known, link, left is not link.left)
    ):
        return
    forms = entailment.zero_forms(link.left, link.right, known)
    if any(_always_zero(form, entailment.tolerance_between(right, left)) for form in forms):
        yield "two_readings"
        return
    if entailment.premises(left.free, known) and left.free and (len(left.free) > 1 or not calculus):
        if entailment.single_source(forms, known) or entailment.may_follow(forms, known):
            return
    yield _refutation(claim, link, left, right, "formula" if moments else "algebra")


def _always_zero(form: Node, tolerance: float) -> bool:
    results = [
        vanishes(form, point, max(tolerance, tolerance_for(form)))
        for point in points(form.free, signed=True)
    ]
    return sum(result is True for result in results) > 1 or (not form.free and results[0] is True)


def _is_offered_as_identity(claim: Claim, known: Ledger, link: Link, defined: bool) -> bool:
    if claim.mood == "supposed" and cues.SETS_EQUAL.search(claim.before):
        return False
    if link.source is not claim:
        return True
    if defined and link.right.has("apply"):
        return False
    if len(claim.sides) > 2:
        if (
            cues.EQUATES.search(claim.before)
            and claim.kind == "definition"
            or cues.EQUATES.search(claim.lead[-60:])
        ):
            return False
        closed_end = not claim.sides[-1].free
        return link.left is not claim.sides[0] or not closed_end or defined
    if defined:
        return link.left.bare.op == "apply" and not cues.SETS_EQUAL.search(claim.before)
    if cues.OF_EQUATION.search(claim.lead) or cues.NEW_PREMISE.search(claim.lead[-40:]):
        return False
    in_play = any(p.zero.free == claim.free for p in entailment.premises(claim.free, known))
    if cues.IDENTITY.search(claim.before):
        return not in_play
    asked = cues.ASKS_REWRITE.search(known.problem.lowered) and not any(
        c.relations for c in known.given_claims
    )
    return not in_play and bool(asked or cues.REWRITES_EXPRESSION.search(claim.lead))


def witness(left: Node, right: Node) -> tuple[Point, str, str] | None:
    """A point, of small whole numbers if possible, with the two values there."""
    names = sorted(left.free | right.free)
    small: list[Point] = [
        {name: start + at for at, name in enumerate(names)} for start in (1, 2, 3)
    ]
    for point in (*small, *(point for point, _, _ in compared(left, right))):
        a, b = value_of(left, point), value_of(right, point)
        if a is not None and b is not None and not same(a, b, 1e-4):
            return point, _short(a), _short(b)
    return None


def _short(value: complex) -> str:
    return f"{value:.6g}" if isinstance(value, float) else show_value(value)


def _refutation(claim: Claim, link: Link, left: Node, right: Node, code: Code) -> Finding:
    evidence = f"{link.source.quote(link.left)} is not {claim.quote(link.right)}"
    if found := witness(left, right):
        where = entailment.point_text(found[0], left.free | right.free)
        evidence += f": {f'at {where} ' if where else ''}they are {found[1]} and {found[2]}"
    slip = sign_slip(link.right, lambda tree: identical(left, tree) is True)
    if slip is None:
        hint = "calculus" if left.has("derivative") else code
        return refute(
            claim, code, evidence, at=link.right, hint=hint, look_at=link.source.quote(link.left)
        )
    term = claim.quote(slip.term)
    patch = patched(claim, *with_sign_changed(claim, slip.term), keep=link.right.end)
    evidence += f"; the sign of {term} is wrong"
    return refute(
        claim,
        "sign",
        evidence,
        at=link.right,
        hint=sign_hint(link.left),
        look_at=term,
        value=str(slip.mended),
        patch=patch,
    )


def _is_indefinite(tree: Node) -> bool:
    return any(node.op == "integral" and len(node.args) == 1 for node in tree.walk())


def _antiderivative(claim: Claim, link: Link, left: Node, right: Node) -> Iterator[Outcome]:
    """The sides may differ by a constant, so their derivatives are compared."""
    variables = {
        node.name for side in (left, right) for node in side.walk() if node.op == "integral"
    }
    constants = {name: number(0) for name in left.free ^ right.free if name[0] in "Cc"}
    left, right = substitute(left, constants), substitute(right, constants)
    if len(variables) != 1 or left.free != right.free:
        return
    (name,) = variables
    slopes = _slope(left, name), _slope(right, name)
    verdict = identical(*slopes)
    if verdict:
        yield Confirmed()
    elif (
        verdict is False and claim.mood != "doubted" and not (link.left.others or link.right.others)
    ):
        found = witness(*slopes)
        evidence = f"the derivative of {claim.quote(link.right)} is not that of {link.source.quote(link.left)}"
        evidence += (
            f": at {entailment.point_text(found[0], left.free)} they are {found[2]} and {found[1]}"
            if found
            else ""
        )
        slip = sign_slip(
            link.right,
            lambda tree: identical(slopes[0], _slope(substitute(tree, constants), name)) is True,
        )
        yield refute(claim, "sign" if slip else "algebra", evidence, at=link.right, hint="calculus")


def _slope(tree: Node, name: str) -> Node:
    tree = tree.bare
    if tree.op == "integral" and len(tree.args) == 1:
        return tree.args[0]
    integrals = [arg for arg in tree.args if _is_indefinite(arg)]
    scaled = len(integrals) == 1 and all(
        arg is integrals[0] or name not in arg.free for arg in tree.args
    )
    if integrals and (tree.op in ("add", "neg") or (tree.op == "mul" and scaled)):
        return tree.with_args(
            *(
                _slope(arg, name) if tree.op != "mul" or arg is integrals[0] else arg
                for arg in tree.args
            )
        )
    return Node("derivative", (tree,), name)
