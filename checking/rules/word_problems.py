"""Quantities in word problems: figures that are miscopied, made up or left out."""

import string
from collections.abc import Iterator
from fractions import Fraction

from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.ledger import Ledger
from thinkpause.checking.maths.evaluate import exact_value
from thinkpause.checking.numbers import figures
from thinkpause.checking.reader.claims import Claim
from thinkpause.checking.reader.numerals import spelled
from thinkpause.checking.reader.printing import show_value
from thinkpause.checking.reader.tree import Exact, is_literal, numbers_in, terms
from thinkpause.checking.rules.outcomes import Outcome, Refuted, reads

_WELL_KNOWN = frozenset(
    {24, 31, 52, 60, 180, 360, 365, 366, 1024, 1440, 3600, 5280, Fraction("3.14")}
)
_SMALLEST = 13
"""Smaller numbers come from everywhere."""
_MOST_GIVENS = 8
_AT_HAND = 30


@reads("calculation", "definition", "approximation")
def copied_figures(context: Context) -> Iterator[Outcome]:
    """An operand from nowhere that is one slip of the pen away from a figure that is never used."""
    claim, known = context.claim, context.known
    worked = next((side for side in claim.sides if not side.free and not is_literal(side)), None)
    if worked is None or claim.partial or worked.end == worked.start:
        return
    operands = {part.number: part for part in numbers_in(worked)}
    if sum(known.has_figure(value, "derived", "observed") for value in operands) > 1:
        yield "substitution"
    for value, figure in operands.items():
        if value < _SMALLEST or not _is_new(value, claim, known):
            continue
        sources = [s for s in _awaited(claim, known) if s not in operands and is_slip(value, s)]
        if len(sources) == 1 and claim.mood == "asserted" and not _is_derivable(value, known):
            right = show_value(sources[0])
            where = "the problem has" if sources[0] in known.givens else "the earlier result is"
            evidence = f"{figure.name} comes from nowhere, and {where} {right}"
            yield Refuted("variable", evidence, figure, "inferred", hint="copied", value=right)


def _is_new(value: Exact, claim: Claim, known: Ledger) -> bool:
    if known.has_figure(value, "given", "derived", "observed", "refuted", "written", "rounded"):
        return False
    if any(value == said for step in known.steps[-3:] for *_, said in spelled(step.text)):
        return False
    return claim.step.numbers.count(value) <= 1 + ("<<" in claim.text)


def _awaited(claim: Claim, known: Ledger) -> set[Exact]:
    """Figures that should be used about now: the latest results, and a short problem's givens."""
    found = {*known.results[-1:], *(result for result in known.results[-3:] if result > 99)}
    if len(known.givens) <= _MOST_GIVENS:
        unwritten = (given for given in known.givens if not known.has_figure(given, "written"))
        found |= {given for given in unwritten if given not in claim.step.numbers}
    return {figure for figure in found if not known.is_used(figure)}


def is_slip(written: Exact | float, source: Exact | float) -> bool:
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
    at_hand = {
        1,
        2,
        10,
        12,
        60,
        100,
        *sorted(known.givens)[:_AT_HAND],
        *known.results[-_AT_HAND:],
    } - {0}
    needed = {
        n for a in at_hand for n in (abs(value - a), value + a, Fraction(value) / a, value * a)
    }
    return not needed.isdisjoint(at_hand) or value in _WELL_KNOWN


@reads("calculation", "definition")
def negative_amount(context: Context) -> Iterator[Outcome]:
    """More is taken away than there is, in a story in which nothing can be below zero."""
    claim, last = context.claim, context.claim.sides[-1]
    value = exact_value(last) if is_literal(last) and len(claim.sides) > 1 else None
    if (
        not value
        or value > 0
        or claim.free & set(string.ascii_letters)
        or context.mood != "asserted"
    ):
        return
    worked = claim.sides[-2]
    if context.known.task.is_word_problem and len(terms(worked)) > 1 and not context.signed:
        evidence = f"{claim.quote(worked)} is below zero, which no amount in this problem can be"
        yield Refuted("constraint", evidence, last, "inferred")


@reads("text")
def left_out_of_total(context: Context) -> Iterator[Outcome]:
    """The last sum lacks the result that was worked out just before it, and that nothing uses."""
    known, step = context.known, context.claim.step
    if not step.final or not known.task.is_word_problem or known.refuted_steps:
        return
    lines = [n for n in known.lines[-30:] if n.status == "confirmed" and n.claim.kind != "fact"]
    worked = [
        (n.claim, s) for n in lines for s in n.claim.sides[:-1] if not s.free and not is_literal(s)
    ]
    if len(worked) < 2 or len(terms(worked[-1][1])) < 2 or worked[-1][1].has("neg"):
        return
    (part, _), (total, added) = worked[-2:]
    value, operands = exact_value(part.sides[-1]), {n.number for n in numbers_in(added)}
    if not value or part is total or total.step is not step or not is_literal(part.sides[-1]):
        return
    used = known.is_used(value) or figures(step.text[total.end :]) - {exact_value(total.sides[-1])}
    if not used and all(known.has_figure(n, "given", "derived") for n in operands):
        evidence = f"{show_value(value)} is worked out, and then left out of {total.quote(added)}"
        yield Refuted("logic", evidence, added, "inferred", hint="left_out")
