"""A variable keeps its value and its kind."""

from collections.abc import Iterator
from itertools import islice, product

from thinkpause.checking.interpret import facts, offers, sentences
from thinkpause.checking.interpret.chains import Link
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.givens import OPPOSITE_KINDS
from thinkpause.checking.interpret.ledger import Binding, Ledger
from thinkpause.checking.interpret.meanings import applied, as_tree, values_of
from thinkpause.checking.interpret.prose import prose_of
from thinkpause.checking.maths.evaluate import same, value_of
from thinkpause.checking.maths.rounding import Allowance, agree
from thinkpause.checking.maths.statistics import is_moment
from thinkpause.checking.maths.systems import is_linear
from thinkpause.checking.reader.claims import Claim
from thinkpause.checking.reader.printing import show_value
from thinkpause.checking.reader.tree import (
    UNKNOWN,
    Node,
    difference,
    has_decimals,
    is_literal,
    numbers_in,
    substitute,
)
from thinkpause.checking.rules.outcomes import Confirmed, Outcome, Refuted, reads
from thinkpause.checking.rules.values import equal_values
from thinkpause.findings import Code

_MOST_SETTINGS = 24


@reads("definition")
def keeps_value(context: Context) -> Iterator[Outcome]:
    """A name that is restated with no working must have the value that it had."""
    claim, known = context.claim, context.known
    name, stated = claim.subject or "", claim.sides[1]
    history = [] if stated.free or claim.partial or stated.has("either") else values_of(name, known)
    if not history:
        return
    restated = len(claim.sides) == 2 and is_literal(stated)
    allowance = Allowance(approximate=claim.relations[0] == "≈", rounding=True)
    for earlier in history:
        if agree(as_tree(earlier.value or 0), stated, allowance):
            yield from [Confirmed()] * (restated and earlier.line.status in ("given", "confirmed"))
            return
    binding, source = history[0], history[0].line
    if source.claim.step is not claim.step and prose_of(source.claim).lasting and context.lasting:
        yield "rebound"
    if (
        source.scope == known.scope
        and restated
        and len(history) == 1
        and _must_keep(binding, context)
    ):
        was = source.claim.quote(binding.tree)
        was += " in the problem" if source.status == "given" else " before"
        code: Code = "sign" if value_of(stated) == -(binding.value or 0) else "variable"
        evidence = f"{name} was {was}, but here it is {claim.quote(stated)}"
        fault = Refuted(code, evidence, stated, "changed value", hint="variable", look_at=name)
        fault.values, fault.link = (
            [binding.value or 0],
            Link(binding.tree, "=", stated, source.claim),
        )
        yield fault


def _must_keep(binding: Binding, context: Context) -> bool:
    claim, known, source = context.claim, context.known, binding.line.claim
    if context.mood == "doubted" or binding.line.faulty:
        return False
    if not context.recalls and (context.supposed or context.updates):
        return False
    if binding.tree.op == claim.sides[1].op == "unit" and binding.tree.name != claim.sides[1].name:
        return False
    if binding.line.status == "given":
        return facts.is_fixed(binding, known)
    if (
        prose_of(source).recalls
        and binding.line.status == "open"
        and value_of(claim.sides[1]) in known.givens
    ):
        # "Using r = 2" and then "using r = 3" each take one of the problem's figures.
        return False
    chosen = prose_of(source).introduces and is_literal(binding.tree)
    equations = [r for r in known.relations[binding.name][-8:] if r.free == {binding.name}]
    if not chosen and any(
        r.right.has("either") or not is_linear(difference(r.left, r.right)) for r in equations
    ):
        return False
    listed = source.step is claim.step and context.listed
    return (
        context.recalls
        and prose_of(source).lasting
        and not (listed or prose_of(source).one_of_several)
    )


@reads("text")
def keeps_kind(context: Context) -> Iterator[Outcome]:
    """Continuous or discrete, even or odd, positive or negative, as it was first stated."""
    for sentence, name, kind, before in sentences.kinds(context):
        if (opposite := OPPOSITE_KINDS.get(kind)) in before and kind not in before:
            evidence = f"{name} was stated to be {opposite}, but here it is {kind}"
            yield Refuted(
                "variable", evidence, sentence.claim, "changed value", hint="kind", look_at=name
            )


@reads("definition", "equation")
def substitution(context: Context) -> Iterator[Outcome]:
    """Where every name on the left has a value, the right side must be what they give."""
    known = context.known
    for link in context.links:
        free = link.left.free
        if link.relation in "=≈" and free and UNKNOWN not in free and not link.right.free:
            given = any(b.line.status == "given" for b in known.bindings[link.left.key or ""][:1])
            left = link.left if given else applied(link.left, known)
            # In "f'(x) = 0 for x < 0" the letter stands for any value, and not for its latest.
            general = link.left.op == "apply" and all(
                a.op == "symbol" and a.name.islower() for a in link.left.args
            )
            if left.key is None and not left.has("either") and not general:
                yield from _substituted(context, link, left)


def _substituted(context: Context, link: Link, left: Node) -> Iterator[Outcome]:
    claim, known, right, names = context.claim, context.known, link.right, sorted(left.free)
    histories = [values_of(name, known) for name in names]
    if not all(histories):
        return
    used, allowance = [history[0] for history in histories], context.allowance(link.relation)
    if sum(binding.line.status != "given" for binding in used) > 1:
        yield "substitution"
    settings = (
        substitute(left, {binding.name: binding.tree for binding in setting})
        for setting in islice(product(*histories), _MOST_SETTINGS)
    )
    latest = next(settings)
    if agree(latest, right, allowance):
        yield Confirmed(carried=any(binding.line.faulty for binding in used))
        return
    changed = _changed(known, link) if left is link.left else []
    if any(agree(older, right, allowance) for older in settings):
        yield Confirmed()
        return
    if (
        link.left.others
        or context.mood == "doubted"
        or (value_of(right) is None and left is link.left)
    ):
        return
    if not all(facts.is_current(binding, context) for binding in used):
        return
    alone = len(claim.sides) == 2 and link.source is claim and is_literal(right) and len(used) == 1
    if len(changed) == 1 and not alone:
        yield _wrong_value(claim, *changed[0])
        return
    shown = not changed and (left is not link.left or offers.takes_values(context, link, used))
    if shown and not (context.supposed and not used and is_literal(right)):
        for outcome in equal_values(context, link, latest):
            yield (
                _explained(outcome, link, used, known) if isinstance(outcome, Refuted) else outcome
            )


def _explained(fault: Refuted, link: Link, used: list[Binding], known: Ledger) -> Refuted:
    """Says which values went in, and whether a definition, a formula or a value is at fault."""
    if used:
        values = ", ".join(f"{b.name} = {show_value(b.value or 0)}" for b in used)
        fault.evidence = f"with {values}, {fault.evidence}"
    written = () if is_literal(link.right) else numbers_in(link.right)
    if is_moment(link.left.bare):
        fault.code = "formula"
    elif link.left.free != {binding.name for binding in used}:
        fault.code, fault.hint = "variable", "function"
    elif not all(
        known.has_figure(n.number, "given", "derived") or known.is_written(n.number)
        for n in written
    ):
        fault.code = "variable"
    if fault.kind.startswith("arithmetic"):
        fault.kind = _kind(link.source, used if link.left.free == {b.name for b in used} else [])
    return fault


def _kind(claim: Claim, used: list[Binding]) -> str:
    """A measurement is often used again in another unit, direction or case."""
    worked = (b for b in used if b.line.status != "given" and not prose_of(b.line.claim).defines)
    measured = any(b.tree.has("unit") or has_decimals(*b.line.claim.sides) for b in worked)
    indexed = claim.sides[0].op == "index" and has_decimals(*claim.sides)
    angled = any(side.has("degree") for side in claim.sides)
    return "substitution, of a measurement" if measured or indexed or angled else "substitution"


def _paired(pattern: Node, tree: Node) -> list[tuple[str, Node]] | None:
    """The number that stands in each name's place, if the two trees have the same shape."""
    pattern, tree = pattern.bare, tree.bare
    if pattern.key is not None:
        return [(pattern.key, tree)]
    if not pattern.free:
        a, b = value_of(pattern), value_of(tree)
        return [] if a is not None and b is not None and same(a, b, 2e-3) else None
    named = pattern.op != "call" or pattern.name == tree.name
    if (pattern.op, len(pattern.args)) != (tree.op, len(tree.args)) or not named:
        return None
    parts = [_paired(a, b) for a, b in zip(pattern.args, tree.args, strict=True)]
    return None if None in parts else [pair for part in parts for pair in part or ()]


def _changed(known: Ledger, link: Link) -> list[tuple[Binding, Node]]:
    """The names in whose place stands something other than their latest value."""
    pairs = [
        (values_of(name, known), figure) for name, figure in _paired(link.left, link.right) or ()
    ]
    return [
        (h[0], f) for h, f in pairs if h and not agree(as_tree(h[0].value or 0), f, Allowance())
    ]


def _wrong_value(claim: Claim, binding: Binding, figure: Node) -> Refuted:
    value = show_value(binding.value or 0)
    where = "in the problem" if binding.line.status == "given" else "as established before"
    evidence = f"{binding.name} is {value} {where}, but {claim.quote(figure)} was put in for it"
    code: Code = "sign" if value_of(figure) == -(binding.value or 0) else "variable"
    link = Link(binding.tree, "=", figure, binding.line.claim)
    return Refuted(
        code,
        evidence,
        figure,
        _kind(claim, [binding]),
        look_at=binding.name,
        value=value,
        link=link,
    )
