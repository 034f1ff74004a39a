"""The final answer: it must match the working, and its figures must come from somewhere."""

from collections.abc import Iterator
from fractions import Fraction

from thinkpause.findings import Finding
from thinkpause.tools.checks.contract import Confirmed, Outcome, reads, refute
from thinkpause.tools.checks.patches import with_value
from thinkpause.tools.checks.rounding import Allowance, agree
from thinkpause.tools.figures import figures
from thinkpause.tools.ledger import Ledger, Line
from thinkpause.tools.maths.evaluate import exact_value, value_of
from thinkpause.tools.reader import cues
from thinkpause.tools.reader.answers import Stated, stated_answer
from thinkpause.tools.reader.claims import Claim
from thinkpause.tools.reader.numerals import spelled
from thinkpause.tools.reader.printing import show_value
from thinkpause.tools.reader.spans import find_spans
from thinkpause.tools.reader.statements import statement
from thinkpause.tools.reader.tokens import tokenize
from thinkpause.tools.reader.tree import Exact, Node, is_figure, is_literal, number, numbers_in

_RESCALINGS = (100, 60, 1000, 12, 24, 10**4, 10**6)
"""A result may be restated as a percentage, or in a larger or smaller unit."""
_MOST_OPERANDS = 40


@reads("text")
def final_answer(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """An answer of one figure is compared with the last result; in a run with tools, all are traced."""
    stated = stated_answer(claim.step.text) if cues.ANSWER.search(claim.step.lowered) else None
    if stated is None and not claim.step.final:
        return
    values = _values(claim, known, stated or Stated(claim.step.text, 0, len(claim.step.text)))
    if claim.step.final and known.has_trait("observation"):
        yield from _grounded(claim, known, values)
    elif stated is not None and len(values) == 1 and is_literal(values[0]):
        yield from _matches_working(claim, known, values[0])


def _values(claim: Claim, known: Ledger, stated: Stated) -> list[Node]:
    """What the answer states: the last side of each piece of mathematics in it."""
    tokens = tokenize(claim.step.text[stated.start : stated.end], whole=stated.start > 0)
    for token in tokens:
        token.start += stated.start
        token.end += stated.start
    spans = [span for span in find_spans(tokens) if any(t.kind == "number" for t in span.tokens)]
    return [statement(span, known.notation).sides[-1] for span in spans]


def _fits(result: Exact | float, answer: Node) -> bool:
    """Whether an answer is a result, allowing for its sign, rounding and a change of scale."""
    size = Fraction(abs(result))
    while answer.op in ("neg", "group", "unit"):
        answer = answer.args[0]
    if agree(number(size), answer, Allowance(rounding=True)):
        return True
    stated = exact_value(answer)
    if not stated or not size:
        return False
    if size < 10 and agree(number(size * 100), answer, Allowance(rounding=True)):
        return True
    if answer.op == "scale" and agree(
        number(size / answer.number), answer.args[0], Allowance(rounding=True)
    ):
        return True
    return max(stated / size, size / stated) in _RESCALINGS


def _grounded(claim: Claim, known: Ledger, values: list[Node]) -> Iterator[Outcome]:
    for value in values:
        whole = exact_value(value)
        if whole is not None and known.has_figure(whole, "observed", "derived"):
            yield Confirmed()
            continue
        for figure in [value] if is_figure(value) else numbers_in(value):
            written = numbers_in(figure)[0].number if numbers_in(figure) else 0
            if known.has_figure(written, "given") or _in_actions(known, written, len(values)):
                continue
            if known.has_figure(written, "observed", "derived") or any(
                _fits(r, figure) for r in known.results
            ):
                yield Confirmed()
            elif whole is None or not any(_fits(result, value) for result in known.results):
                evidence = f"{claim.quote(figure)} was not given, returned by a tool or worked out"
                yield refute(claim, "ungrounded", evidence, at=figure)


def _in_actions(known: Ledger, figure: Exact, count: int) -> bool:
    """A sentence may repeat what was asked of a tool, such as a year, beside its real answer."""
    return count > 1 and any(figure in figures(step.action or "") for step in known.steps)


def _last_result(known: Ledger) -> tuple[Line, Exact | float] | None:
    for line in reversed(known.lines[-6:]):
        earlier = line.claim
        if earlier.step.index < 0:
            break
        if earlier.relations and earlier.kind != "fact":
            value = value_of(earlier.sides[-1])
            worked = earlier.kind in ("calculation", "approximation", "definition", "equation")
            if not worked or value is None or isinstance(value, complex):
                break
            return line, value
    return None


def _matches_working(claim: Claim, known: Ledger, answer: Node) -> Iterator[Outcome]:
    found, stated = _last_result(known), exact_value(answer)
    if found is None or stated is None:
        return
    line, result = found
    if line.claim.step is claim.step and line.claim.end > answer.start:
        return
    between = _prose_since(line.claim, claim, known, answer)
    if _fits(result, answer):
        if (
            stated == -result != 0
            and line.claim.subject
            and not cues.TRANSFORMS.search(between + known.problem.lowered)
        ):
            yield _mismatch(claim, line, answer, result)
        elif line.status != "open":
            yield Confirmed(carried=line.faulty)
        return
    written = numbers_in(answer)[0].number if is_figure(answer) and numbers_in(answer) else stated
    if known.has_figure(stated, "derived", "refuted") or line.faulty:
        return
    if _is_stated_elsewhere(known, claim, answer, written) or cues.TRANSFORMS.search(between):
        return
    if _one_step_away(known, result, stated):
        evidence = f"the working ends at {show_value(result)}, and no step leads from there to {claim.quote(answer)}"
        yield refute(claim, "skipped_step", evidence, at=answer, severity="warning")
    elif (
        is_literal(line.claim.sides[-1])
        and line.claim.mood == "asserted"
        and claim.step.index - line.claim.step.index <= 2
    ):
        if line.claim.kind != "definition" or line.status == "confirmed":
            yield _mismatch(claim, line, answer, result)


def _prose_since(earlier: Claim, claim: Claim, known: Ledger, answer: Node) -> str:
    steps = known.steps[max(earlier.step.index, claim.step.index - 3) :]
    parts = [
        step.lowered[
            earlier.end if step is earlier.step else 0 : answer.start
            if step is claim.step
            else None
        ]
        for step in steps
    ]
    return " ".join(parts)


def _is_stated_elsewhere(known: Ledger, claim: Claim, answer: Node, written: Exact) -> bool:
    """A figure that the prose reached without a written calculation is not contradicted by one."""
    if known.has_figure(written, "written", "given"):
        return True
    return any(value == written for step in known.steps[-3:] for *_, value in spelled(step.text))


def _one_step_away(known: Ledger, result: Exact | float, stated: Exact) -> bool:
    last = Fraction(result)
    operands = {1, 2, last, *list(known.givens)[:_MOST_OPERANDS], *known.results[-_MOST_OPERANDS:]}
    needed = {abs(stated - last), stated + last}
    if last and stated:
        needed |= {stated / last, last / stated, stated * last}
    return not operands.isdisjoint(needed) or stated**2 == last


def _mismatch(claim: Claim, line: Line, answer: Node, result: Exact | float) -> Finding:
    value, patch = with_value(claim, answer, result) or (show_value(result), None)
    working = " ".join(line.claim.text.split())[-120:]
    evidence = f"the working ends with {working}, but the answer given is {claim.quote(answer)}"
    return refute(claim, "answer_mismatch", evidence, at=answer, value=value, patch=patch)
