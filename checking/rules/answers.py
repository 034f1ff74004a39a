"""The final answer: it must match the working."""

from collections.abc import Iterator
from fractions import Fraction

from thinkpause.checking.absolute import size_of
from thinkpause.checking.interpret.answers import gap_before, stated_values
from thinkpause.checking.interpret.chains import Link
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.conventions import readings_of
from thinkpause.checking.interpret.ledger import Ledger, Line
from thinkpause.checking.maths.evaluate import exact_value, value_of
from thinkpause.checking.maths.readings import plain_angles, readings
from thinkpause.checking.maths.rounding import Allowance, agree
from thinkpause.checking.reader.claims import Claim
from thinkpause.checking.reader.printing import show_value
from thinkpause.checking.reader.tree import Exact, Node, is_figure, is_literal, number, numbers_in
from thinkpause.checking.rules.outcomes import Confirmed, Outcome, Refuted, reads
from thinkpause.checking.rules.values import holds

_RESCALINGS = (100, 60, 1000, 12, 24, 10**4, 10**6)
"""A result may be restated as a percentage, or in a larger or smaller unit."""
_ROUNDED = Allowance(rounding=True)
_MOST_OPERANDS = 40


@reads("text")
def final_answer(context: Context) -> Iterator[Outcome]:
    """An answer of one figure is compared with the last result. With tools, the trace judges."""
    if context.claim.step.final and context.known.observed:
        return
    values, labelled = stated_values(context)
    if len(values) == 1 and is_literal(values[0]):
        yield from _matches_working(context, values[0], labelled=labelled)
        yield from _is_asked_value(context, values[0]) if labelled else ()


def _fits(result: Exact | float, answer: Node) -> bool:
    """Whether an answer is a result, allowing for its sign, rounding and a change of scale."""
    size, answer = Fraction(size_of(result)), plain_angles(answer)
    while answer.op in ("neg", "group", "unit"):
        answer = answer.args[0]
    if agree(number(size), answer, _ROUNDED):
        return True
    stated = exact_value(answer)
    if not stated or not size:
        return False
    if size < 10 and agree(number(size * 100), answer, _ROUNDED):
        return True
    if answer.op == "scale" and agree(number(size / answer.number), answer.args[0], _ROUNDED):
        return True
    return max(stated / size, size / stated) in _RESCALINGS


def _last_result(known: Ledger) -> tuple[Line, Exact | float] | None:
    for line in reversed(known.lines[-6:]):
        earlier = line.claim
        if earlier.relations and earlier.kind != "fact":
            value = value_of(plain_angles(earlier.sides[-1]))
            if line.status == "given" or earlier.kind in ("inequality", "congruence"):
                return None
            return None if value is None or isinstance(value, complex) else (line, value)
    return None


def _matches_working(context: Context, answer: Node, *, labelled: bool) -> Iterator[Outcome]:
    claim, known = context.claim, context.known
    found, stated = _last_result(known), exact_value(plain_angles(answer))
    if found is None or stated is None:
        return
    line, result = found
    working = line.claim
    if working.step is claim.step and working.end > answer.start:
        return
    if stated == -result != 0 and labelled:
        signed = known.task.asks_signed(named=bool(working.subject))
        signed = signed and bool(working.subject or not answer.has("unit"))
        if signed and not gap_before(answer, working, context).transforms:
            yield _mismatch(claim, working, answer, result)
    elif _fits(result, answer):
        yield from [Confirmed(carried=line.faulty)] if line.status != "open" else ()
    elif line.status == "confirmed" and _is_new(known, answer, working, result):
        gap = gap_before(answer, working, context)
        mistakable = _is_slip(stated, result) or (labelled and gap.restates)
        if mistakable and not (gap.explains or gap.transforms):
            yield _mismatch(claim, working, answer, result)


def _is_new(known: Ledger, answer: Node, working: Claim, result: Exact | float) -> bool:
    """The answer has not come up before, and is not one plain step on from the result."""
    stated = exact_value(answer) or 0
    written = {stated, *(n.number for n in numbers_in(answer) if is_figure(answer))}
    if any(
        known.has_figure(n, "derived", "refuted", "given") or known.is_written(n) for n in written
    ):
        return False
    near = len(known.steps) - working.step.index <= 3
    settled = working.mood == "asserted" and is_literal(working.sides[-1])
    return near and settled and not _is_one_step_away(known, result, stated)


def _is_slip(written: Exact, source: Exact | float) -> bool:
    """Two digits swapped, or a number of the same length that keeps most of its digits."""
    a, b = show_value(written), show_value(source)
    if len(a) != len(b) or "/" in a + b:
        return False
    changed = sum(x != y for x, y in zip(a, b, strict=True))
    return sorted(a) == sorted(b) or 2 * changed <= len(b.replace(".", "").strip("0")) > 2


def _is_one_step_away(known: Ledger, result: Exact | float, stated: Exact) -> bool:
    """Whether one more operation, with a figure that is still unused, gives the answer."""
    last = Fraction(result)
    waiting = (*sorted(known.givens)[:_MOST_OPERANDS], *known.results[-_MOST_OPERANDS:-1])
    operands = set(waiting) - known.operands() - {last}
    needed = {size_of(stated - last), stated + last}
    if last and stated:
        needed |= {stated / last, last / stated, stated * last}
    return (
        not operands.isdisjoint(needed)
        or stated**2 == last
        or 2 in (needed - {size_of(stated - last)})
    )


def _mismatch(claim: Claim, working: Claim, answer: Node, result: Exact | float) -> Refuted:
    line = working.line
    ending = line if len(line) <= 120 else "… " + line[-120:].split(" ", 1)[-1]
    evidence = f"the working ends with {ending}, but the answer given is {claim.quote(answer)}"
    return Refuted("answer_mismatch", evidence, answer, "answer", values=[result])


def _is_asked_value(context: Context, answer: Node) -> Iterator[Outcome]:
    """Where the problem is one calculation, the answer is judged against that."""
    claim, asked = context.claim, context.known.task.asked_value
    true = exact_value(asked) if asked and len(list(readings(asked))) == 1 else None
    if not asked or true is None or answer.has("unit", "percent") or agree(asked, answer, _ROUNDED):
        return
    link = Link(asked, "=", answer, claim)
    if any(holds(reading, _ROUNDED) for reading in readings_of(context, link)):
        return
    if not any(line.faulty for line in context.known.lines):
        evidence = f"{asked} is {show_value(true)}, but the answer given is {claim.quote(answer)}"
        yield Refuted("answer_mismatch", evidence, answer, "answer", values=[true], link=link)
