"""A variable keeps its value, its definition, its domain and its kind."""

import re
from collections.abc import Iterator
from fractions import Fraction

from thinkpause.tools.checks.contract import Confirmed, Outcome, reads, refute
from thinkpause.tools.checks.inequalities import holds_at
from thinkpause.tools.checks.meanings import applied, as_tree, definition_of, values_of
from thinkpause.tools.checks.patches import patched, with_value
from thinkpause.tools.checks.rounding import Allowance, agree
from thinkpause.tools.checks.substitution import is_fixed
from thinkpause.tools.ledger import Binding, Ledger
from thinkpause.tools.maths.evaluate import value_of
from thinkpause.tools.maths.sampling import identical
from thinkpause.tools.reader import cues
from thinkpause.tools.reader.claims import ORDERS, Claim, Step
from thinkpause.tools.reader.printing import show_value
from thinkpause.tools.reader.tree import Exact, Node, is_literal, numbers_in

_KINDS = {
    "continuous": "discrete", "even": "odd", "positive": "negative", "rational": "irrational",
    "连续": "离散", "偶": "奇", "正": "负", "有理": "无理",
}  # fmt: skip
_OPPOSITES = _KINDS | {second: first for first, second in _KINDS.items()}
_ENGLISH = dict(
    zip(
        [*list(_KINDS)[4:], *list(_KINDS.values())[4:]],
        [*list(_KINDS)[:4], *list(_KINDS.values())[:4]],
        strict=True,
    )
)
_KIND = "|".join(_OPPOSITES)
_IS_OF_KIND = re.compile(
    rf"(?<![\w\\^'+*/-])(?<![-+*/=] )([A-Za-z])[$\\) ]*(?:(?:is|be) (?:an? )?|[是为](?:一个)?)({_KIND})(?![a-z]| or|整?数或)"
    rf"|({_KIND})(?:型?随机变量| random variable)[$\\( ]*([A-Z])(?![A-Za-z])",
    re.ASCII,
)


@reads("definition")
def keeps_value(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """A name that is restated with no working must have the value that it had."""
    name, stated = claim.subject or "", claim.sides[1]
    history = values_of(name, known)
    if stated.free or not history or claim.partial or stated.has("either"):
        return
    matches = [
        b
        for b in history
        if agree(
            as_tree(b.value or 0),
            stated,
            Allowance(approximate=claim.relations[0] == "≈", rounding=True),
        )
    ]
    if matches:
        if (
            matches[0].line.status in ("given", "confirmed")
            and is_literal(stated)
            and len(claim.sides) == 2
        ):
            yield Confirmed()
        return
    binding = history[0]
    if binding.line.claim.step is not claim.step and binding.line.scope == known.scope:
        yield from ["rebound"] * (claim.mood == "asserted")
    if (
        len(history) > 1
        or len(claim.sides) > 2
        or not is_literal(stated)
        or not _must_keep(binding, claim, known)
    ):
        return
    where = "in the problem" if binding.line.status == "given" else "before"
    evidence = f"{name} was {binding.line.claim.quote(binding.tree)} {where}, but here it is {claim.quote(stated)}"
    value, patch = with_value(claim, stated, binding.value or 0) or (
        show_value(binding.value or 0),
        None,
    )
    code = "sign" if value_of(stated) == -(binding.value or 0) else "variable"
    yield refute(
        claim, code, evidence, at=stated, hint="variable", look_at=name, value=value, patch=patch
    )


def _must_keep(binding: Binding, claim: Claim, known: Ledger) -> bool:
    source = binding.line.claim
    recalled = bool(cues.RECALLS.search(claim.before))
    if (
        claim.mood == "doubted"
        or (claim.mood == "supposed" and not recalled)
        or binding.line.scope != known.scope
    ):
        return False
    if (
        cues.UPDATES.search(claim.before[:-4] if recalled else claim.before)
        and not recalled
        or binding.line.faulty
    ):
        return False
    if (
        source.sides[-1].op == "unit"
        and claim.sides[1].op == "unit"
        and source.sides[-1].name != claim.sides[1].name
    ):
        return False
    if any(
        relation.line.claim.kind == "equation"
        and len(relation.free) == 1
        and _has_several_roots(relation.left, relation.right)
        for relation in known.relations[binding.name][-8:]
    ):
        return False
    if binding.line.status == "given":
        return is_fixed(binding, known)
    if source.step is claim.step and cues.LISTS.fullmatch(claim.lead):
        return False
    defined = source.mood == "asserted" or bool(cues.DEFINES.search(source.before))
    return defined and recalled and not cues.BRANCHES_OPEN.search(source.before + source.after[:12])


def _has_several_roots(left: Node, right: Node) -> bool:
    return any(
        node.free and node.op in ("pow", "call", "either")
        for side in (left, right)
        for node in side.walk()
    )


@reads("definition")
def keeps_definition(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """A function or expression from the problem that is recalled as something else."""
    first, stated = claim.sides[:2]
    if (
        not stated.free
        or not cues.RECALLS.search(claim.before)
        or claim.partial
        or claim.mood == "doubted"
    ):
        return
    earlier = [b for b in known.bindings[claim.subject or ""][:6] if b.tree.free]
    if not earlier or any(
        b.tree.free != stated.free or identical(b.tree, stated) is not False for b in earlier
    ):
        return
    source = earlier[0].line
    if source.scope != known.scope or source.faulty or cues.RESTRICTS.match(source.claim.after):
        return
    if len({id(b.line) for b in earlier}) > 1 or any(
        known.relations[name][-1].line is not source for name in stated.free
    ):
        return
    if first.op == "apply" and (
        definition_of(first.name, known) is None or applied(first, known).free != stated.free
    ):
        return
    before = source.claim.quote(earlier[0].tree)
    evidence = f"{claim.subject} was defined as {before}, but here it is {claim.quote(stated)}"
    yield refute(
        claim,
        "variable",
        evidence,
        at=stated,
        value=before,
        patch=patched(claim, stated.start, stated.end, before),
    )


def _kinds_in(step: Step) -> Iterator[tuple[re.Match[str], str, str]]:
    if cues.KINDS.search(step.lowered):
        for match in _IS_OF_KIND.finditer(step.text):
            kind = match[2] or match[3]
            yield match, match[1] or match[4], _ENGLISH.get(kind, kind)


def _given_kinds(known: Ledger) -> set[tuple[str, str]]:
    return {(name, kind) for _, name, kind in _kinds_in(known.problem)}


@reads("text")
def keeps_kind(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """Continuous or discrete, even or odd, positive or negative, as the problem stated it."""
    for match, name, kind in _kinds_in(claim.step):
        sentence = Claim(claim.step, "text", *match.span())
        if (
            sentence.mood != "asserted"
            or cues.CONDITION.search(sentence.before)
            or "not" in sentence.before
        ):
            continue
        stated = _given_kinds(known)
        if kind in ("continuous", "discrete"):
            stated |= {(name, str(earlier)) for earlier in known.notes[f"kind of {name}"][:1]}
            known.notes.add(f"kind of {name}", kind)
        if (name, _OPPOSITES[kind]) in stated and (name, kind) not in stated:
            yield refute(
                sentence,
                "variable",
                f"{name} was stated to be {_OPPOSITES[kind]}, but here it is {kind}",
                hint="kind",
            )


@reads("definition")
def keeps_domain(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """The value that a solution ends with must meet the conditions that the problem put on it."""
    name, value = claim.subject or "", value_of(claim.sides[-1])
    if (
        not claim.step.final
        or value is None
        or isinstance(value, complex)
        or claim.mood != "asserted"
    ):
        return
    if any(
        later.subject == name and later.start > claim.start and not cues.LISTS.fullmatch(later.lead)
        for later in claim.step.claims
    ):
        return
    if cues.RESTRICTS_ROOTS.search(claim.after):
        return
    conditions = [
        c
        for c in known.given_claims
        if c.free == {name} and c.relations and set(c.relations) <= ORDERS
    ]
    if (
        len(conditions) == 1
        and holds_at(conditions[0], {name: value}) is False
        and not cues.OCCASION.search(conditions[0].before)
    ):
        yield refute(
            claim,
            "variable",
            f"the problem has {conditions[0].text}, but here {name} is {show_value(value)}",
            hint="domain",
        )
    kinds = {kind for each, kind in _given_kinds(known) if each == name}
    whole = re.search(
        rf"(?<![a-z]){re.escape(name.lower())}[$\\) ]*(?:(?:is|be) an? (?:\w+ )?integer|[是为]正?整数)",
        known.problem.lowered,
    )
    broken = {
        "positive": value <= 0 and "negative" not in kinds,
        "negative": value >= 0 and "positive" not in kinds,
        "an integer": isinstance(value, Fraction),
    }
    for kind, fails in broken.items():
        if fails and (kind in kinds or (kind == "an integer" and whole)):
            yield refute(
                claim,
                "variable",
                f"{name} was stated to be {kind}, but here it is {show_value(value)}",
                hint="domain",
            )


@reads("calculation", "definition", "approximation")
def copied_figures(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """An operand from nowhere that is one slip of the pen away from a figure that is never used."""
    worked = next((side for side in claim.sides if not side.free and not is_literal(side)), None)
    if worked is None or claim.partial or worked.end == worked.start:
        return
    operands = {part.number: part for part in numbers_in(worked)}
    if sum(known.has_figure(value, "derived", "observed") for value in operands) > 1:
        yield "substitution"
    for value, figure in operands.items():
        if value < 13 or known.has_figure(
            value, "given", "derived", "observed", "refuted", "written", "rounded"
        ):
            continue
        if (
            claim.step.numbers.count(value) > 1 + (claim.echo is not None or "<<" in claim.text)
            or claim.mood != "asserted"
        ):
            continue
        unused = [
            s
            for s in (*known.results[-3:], *known.givens)
            if s not in operands and not known.is_used(s)
        ]
        sources = [source for source in set(unused) if _is_slip(value, source)]
        if (
            len(sources) == 1
            and not _is_derivable(value, known)
            and _is_awaited(sources[0], claim, known)
        ):
            right = show_value(sources[0])
            where = "the problem has" if sources[0] in known.givens else "the earlier result is"
            evidence = f"{figure.name} comes from nowhere, and {where} {right}"
            patch = (
                patched(claim, figure.start, figure.end, right, keep=worked.end)
                if claim.echo is None
                else None
            )
            yield refute(
                claim,
                "variable",
                evidence,
                at=figure,
                hint="copied",
                look_at=figure.name,
                value=right,
                patch=patch,
            )
            return


def _is_awaited(source: Exact, claim: Claim, known: Ledger) -> bool:
    """The figure should be used about now: it is the latest result, or a given of a short problem."""
    if source in known.givens:
        return (
            len(known.givens) <= 8
            and source not in claim.step.numbers
            and not known.has_figure(source, "written")
        )
    return source == known.results[-1] or len(str(source)) > 2


def _is_slip(written: Exact, source: Exact) -> bool:
    """Two neighbouring digits swapped, or one of three or more significant digits changed."""
    a, b = show_value(written), show_value(source)
    places = [at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y]
    if len(a) != len(b) or not places or "/" in a + b:
        return False
    if len(places) == 2:
        first, second = places
        return second == first + 1 and (a[first], a[second]) == (b[second], b[first])
    return len(places) == 1 and min(len(text.replace(".", "").strip("0")) for text in (a, b)) >= 3


def _is_derivable(value: Exact, known: Ledger) -> bool:
    """Whether one operation on figures at hand, done in the head, gives the value."""
    at_hand = {1, 2, 10, 12, 60, 100, *list(known.givens)[:30], *known.results[-30:]}
    needed = {
        n for a in at_hand if a for n in (abs(value - a), value + a, Fraction(value) / a, value * a)
    }
    return (
        not needed.isdisjoint(at_hand)
        or value in _WELL_KNOWN
        or any(a * a == value for a in at_hand)
    )


_WELL_KNOWN = frozenset(
    {24, 52, 60, 180, 360, 365, 366, 1024, 1440, 3600, 5280, Fraction(314, 100)}
)
