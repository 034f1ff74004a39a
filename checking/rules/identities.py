"""Links that rewrite an expression, so that both sides must be equal whatever the unknowns are."""

from collections.abc import Callable, Iterator

from thinkpause.checking.interpret import facts, offers
from thinkpause.checking.interpret.chains import Link
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.ledger import Ledger
from thinkpause.checking.interpret.meanings import applied, remainder_term
from thinkpause.checking.maths import exact
from thinkpause.checking.maths.evaluate import CALCULUS, tolerance_for
from thinkpause.checking.maths.evidence import difference_text, witness
from thinkpause.checking.maths.roots import vanishes
from thinkpause.checking.maths.rounding import Allowance, agree
from thinkpause.checking.maths.sampling import identical, parting, points
from thinkpause.checking.maths.shapes import is_algebraic
from thinkpause.checking.maths.statistics import is_moment
from thinkpause.checking.reader.tree import Node, branches, has_decimals, number, substitute
from thinkpause.checking.rules import entailment
from thinkpause.checking.rules.outcomes import (
    Confirmed,
    Outcome,
    Refuted,
    Suspect,
    Undecided,
    reads,
)
from thinkpause.findings import Code


@reads("definition", "equation", "inequality")
def identity(context: Context) -> Iterator[Outcome]:
    """Confirms any link that always holds. Refutes one only where it is offered as a rewriting."""
    for link in context.links:
        if link.relation == "=" and link.left.free and not remainder_term(link.right):
            yield from _judge(context, link)


@reads("expression")
def rewriting(context: Context) -> Iterator[Outcome]:
    """An expression that the one before it, or the one that the problem asks for, comes to."""
    asked, (stated,) = context.known.task.asked_value, context.claim.sides
    if link := offers.rewriting(context):
        if link.source.step.index < 0 and stated in link.left.walk():
            # It only names the part that is worked on next.
            return
        # "It becomes" may mean the problem's whole expression, and not the part just spoken of.
        whole = [c.sides[0] for c in context.known.given_claims if c.kind == "expression"]
        whole = [tree for tree in whole if tree != link.left and tree.free == stated.free]
        same = any(identical(tree, stated) for tree in whole)
        yield from [Confirmed()] if same else _judge(context, link)
    elif asked and asked != stated and not stated.free and agree(asked, stated, Allowance()):
        yield Confirmed()


def _judge(context: Context, link: Link) -> Iterator[Outcome]:
    claim, known = context.claim, context.known
    if (left := applied(link.left, known)).key is not None:
        return
    if (right := applied(link.right, known)).key is not None and right.free != left.free:
        return
    if not facts.is_algebra(known, left.bare, right.bare):
        return
    if _is_indefinite(left) or _is_indefinite(right):
        yield from _antiderivative(context, link, left, right)
        return
    related = left.free & right.free or (left.free and left.has("derivative", "call"))
    if not related and claim.kind != "expression":
        return
    moments = left is not link.left and is_moment(link.left.bare)
    if moments:
        # With nothing said about a covariance, leaving it out assumes independence.
        unsaid = (name for name in left.free - right.free if name.startswith("Cov"))
        left = substitute(left, {name: number(0) for name in unsaid if not known.value(name)})
    table = [identical(a, b) for a in branches(left) for b in branches(right)]
    if any(table) and None not in table:
        continues = link.source is not claim and known.lines[-1].faulty
        yield from [Confirmed(carried=continues)] if link.left != link.right else ()
        return
    if None in table:
        cornered = len(table) == 1 and parting(left, right) is not None
        if not (cornered and offers.for_all_reals(context)):
            yield from [Undecided("depends_on_domain")] if cornered else ()
            return
    if context.tested or not offers.as_identity(context, link, left, right):
        return
    forms = facts.zero_forms(link.left, link.right, known)
    tolerance = entailment.tolerance_between(right, left)
    reread = any(identical(a, b) for a in link.left.others for b in link.right.others)
    if reread or any(_always_zero(form, tolerance) for form in forms[None in table :]):
        yield "two_readings"
    elif not _is_conditional(forms, known, left):
        yield _refutation(context, link, left, right, "formula" if moments else "algebra")


def _always_zero(form: Node, tolerance: float) -> bool:
    tolerance = max(tolerance, tolerance_for(form))
    found = [vanishes(form, point, tolerance) for point in points(form.free, signed=True)]
    turns = points(form.free, whole=True) if form.has("constant") and not is_algebraic(form) else ()
    whole = [vanishes(form, point, tolerance) for point in turns]
    # It may hold for positive values only, for negative ones only, or for whole multiples of π.
    return any(False not in part and part.count(True) > 1 for part in (found[:3], found[3:], whole))


def _is_conditional(forms: list[Node], known: Ledger, left: Node) -> bool:
    """Whether the link may hold by virtue of an equation that the unknowns satisfy."""
    if not left.free or (left.has(*CALCULUS) and len(left.free) == 1):
        return False
    source = entailment.single_source(forms, known)
    return bool(source) or entailment.may_follow(forms, facts.system_for(forms[0], known))


def differ(left: Node, right: Node) -> Callable[[], bool | None]:
    """The proof that two trees are not the same function: an exact value at one point."""
    return lambda: (
        None if (at := witness(left, right)) is None else exact.differs_at(left, right, at)
    )


def _refutation(context: Context, link: Link, left: Node, right: Node, code: Code) -> Refuted:
    a, b = branches(left)[0], branches(right)[0]
    evidence = f"{link.worked} is not {context.claim.quote(link.right)}{difference_text(a, b)}"
    # Beside measurements, letters are as often units or `j` as they are unknowns.
    measured = has_decimals(link.left, link.right) or a.has("degree") or "j" in a.free
    kind = "identity, with measurements" if measured and code == "algebra" else "identity"
    fault = Refuted(code, evidence, link.right, kind, differ(a, b), look_at=link.worked)
    fault.link = None if a.free or b.free else link
    fault.hint, fault.worked = "calculus" if left.has("derivative") else code, (link.left,)
    fault.suspects = [Suspect(link.right, lambda tree: identical(left, tree) is True)]
    if not right.free:
        fault.suspects.append(
            Suspect(link.left, lambda t: identical(t, right) is True, link.source)
        )
    return fault


def _is_indefinite(tree: Node) -> bool:
    return "integral" in tree.ops and any(
        n.op == "integral" and len(n.args) == 1 for n in tree.walk()
    )


def _antiderivative(context: Context, link: Link, left: Node, right: Node) -> Iterator[Outcome]:
    """The sides may differ by a constant, so their derivatives are compared."""
    variables = {n.name for side in (left, right) for n in side.walk() if n.op == "integral"}
    constants = {name: number(0) for name in left.free ^ right.free if name[0] in "Cc"}
    left, right = substitute(left, constants), substitute(right, constants)
    if len(variables) != 1 or left.free != right.free or link.left.others:
        return
    (name,), stated = variables, link.right
    true = _slope(left, name)

    def slope(tree: Node) -> Node:
        return _slope(substitute(tree, constants), name)

    verdicts = [identical(slope(tree), true) for tree in (stated, *stated.others)]
    if any(verdicts):
        yield Confirmed()
    elif verdicts[0] is False and context.mood != "doubted":
        said = f"the derivative of {context.claim.quote(stated)} is not that of {link.worked}"
        evidence, proof = said + difference_text(slope(stated), true), differ(slope(stated), true)
        fault = Refuted("algebra", evidence, stated, "identity", proof, hint="calculus")
        fault.suspects = [Suspect(stated, lambda tree: identical(slope(tree), true) is True)]
        yield fault


def _slope(tree: Node, name: str) -> Node:
    """The derivative, with each indefinite integral undone exactly."""
    tree = tree.bare
    if tree.op == "integral" and len(tree.args) == 1:
        return tree.args[0]
    varying = [arg for arg in tree.args if name in arg.free]
    if _is_indefinite(tree) and tree.op in ("add", "neg"):
        return tree.with_args(*(_slope(arg, name) for arg in tree.args))
    if _is_indefinite(tree) and tree.op == "mul" and len(varying) == 1:
        return tree.with_args(*(_slope(a, name) if a is varying[0] else a for a in tree.args))
    return Node("derivative", (tree,), name)
