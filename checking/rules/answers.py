"""The final answer: it must match the working, and its figures must come from somewhere."""

from collections.abc import Iterator
from fractions import Fraction

from thinkpause.checking.absolute import size_of
from thinkpause.checking.interpret import sentences
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.ledger import Ledger, Line
from thinkpause.checking.interpret.sentences import Gap
from thinkpause.checking.maths.evaluate import exact_value, value_of
from thinkpause.checking.maths.readings import plain_angles, readings
from thinkpause.checking.maths.rounding import Allowance, agree
from thinkpause.checking.numbers import figures
from thinkpause.checking.reader.answers import Stated
from thinkpause.checking.reader.claims import Claim
from thinkpause.checking.reader.numerals import spelled
from thinkpause.checking.reader.printing import show_value
from thinkpause.checking.reader.spans import find_spans
from thinkpause.checking.reader.statements import statement
from thinkpause.checking.reader.tokens import tokenize
from thinkpause.checking.reader.tree import Exact, Node, is_figure, is_literal, number, numbers_in
from thinkpause.checking.rules.outcomes import Confirmed, Outcome, Refuted, reads, warning
from thinkpause.checking.rules.word_problems import is_slip

_RESCALINGS = (100, 60, 1000, 12, 24, 10**4, 10**6)
"""A result may be restated as a percentage, or in a larger or smaller unit."""
_ROUNDED = Allowance(rounding=True)
_MOST_OPERANDS = 40
_LONGEST_RESTATEMENT = 200


@reads("text")
def final_answer(context: Context) -> Iterator[Outcome]:
    """An answer of one figure is compared with the last result. With tools, all are traced."""
    claim, known = context.claim, context.known
    step = claim.step
    stated = sentences.answer_in(step)
    whole = Stated(step.text, 0, len(step.text))
    if step.final and known.observed:
        yield from _grounded(claim, known, _values(claim, known, stated or whole))
    elif stated or (step.final and not step.claims and len(step.text) < _LONGEST_RESTATEMENT):
        values = _values(claim, known, stated or whole)
        if stated and len(values) > 1:
            # "Answer: 5 boxes hold 120 bottles" repeats a given beside the answer.
            values = [v for v in values if not (is_figure(v) and exact_value(v) in known.givens)]
        if len(values) == 1 and is_literal(values[0]):
            yield from _matches_working(claim, known, values[0], labelled=stated is not None)
            yield from _is_asked_value(claim, known.task.asked_value, values[0]) if stated else ()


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


def _grounded(claim: Claim, known: Ledger, values: list[Node]) -> Iterator[Outcome]:
    def is_result(tree: Node) -> bool:
        value = exact_value(tree)
        if value is None:
            return False
        return known.has_figure(value, "observed", "derived") or any(
            _fits(r, tree) for r in known.results
        )

    # A sentence may repeat what was asked of a tool, such as a year, beside its real answer.
    asked = figures(" ".join(step.action or "" for step in known.steps)) if len(values) > 1 else ()
    for value in values:
        for figure in [value] if is_figure(value) or is_result(value) else numbers_in(value):
            written = {part.number for part in numbers_in(figure)}
            if is_result(figure) or any(known.has_figure(n, "observed") for n in written):
                yield Confirmed()
            elif not all(n in known.givens or n in asked for n in written):
                evidence = f"{claim.quote(figure)} was not given, returned by a tool or worked out"
                yield Refuted("ungrounded", evidence, figure, "inferred")


def _last_result(known: Ledger) -> tuple[Line, Exact | float] | None:
    for line in reversed(known.lines[-6:]):
        earlier = line.claim
        if earlier.relations and earlier.kind != "fact":
            value = value_of(plain_angles(earlier.sides[-1]))
            if line.status == "given" or earlier.kind in ("inequality", "congruence"):
                return None
            return None if value is None or isinstance(value, complex) else (line, value)
    return None


def _matches_working(
    claim: Claim, known: Ledger, answer: Node, *, labelled: bool
) -> Iterator[Outcome]:
    found, stated = _last_result(known), exact_value(plain_angles(answer))
    if labelled and (last := known.previous) and last.claim.kind == "expression":
        yield from _is_last_expression(claim, last.claim, answer)
    if found is None or stated is None:
        return
    line, result = found
    working = line.claim
    if working.step is claim.step and working.end > answer.start:
        return
    between = sentences.gap_before(answer, working, claim.context)
    if stated == -result != 0 and labelled:
        signed = known.task.asks_signed(named=bool(working.subject))
        if signed and not between.transforms and (working.subject or not answer.has("unit")):
            yield _mismatch(claim, working, answer, result)
    elif _fits(result, answer):
        yield from [Confirmed(carried=line.faulty)] if line.status != "open" else ()
    elif line.status == "confirmed" and labelled and _stops_early(known, working, stated, between):
        yield _mismatch(claim, working, answer, result)
    elif line.status == "confirmed" and _is_unexplained(claim, known, answer, working, between):
        if _is_one_step_away(known, result, stated):
            evidence = f"no step leads from {show_value(result)} to {claim.quote(answer)}"
            yield warning("skipped_step", evidence, at=answer)
        elif is_slip(stated, result) or (labelled and _only_restates(between, known)):
            yield _mismatch(claim, working, answer, result)


def _is_last_expression(claim: Claim, working: Claim, answer: Node) -> Iterator[Outcome]:
    """ "So there are 7 * 7 * 4 ways. Final answer: 186"."""
    (side,), gap = working.sides, sentences.gap_before(answer, working, claim.context)
    result, stated = exact_value(side), exact_value(answer)
    if not isinstance(result, int) or working.partial or is_literal(side) or gap.words > 3:
        return
    if _fits(result, answer):
        yield Confirmed()
    elif isinstance(stated, int) and not side.others and working.context.named:
        known = claim.context.known.has_figure(stated, "written", "derived")
        yield from () if known else [_mismatch(claim, working, answer, result)]


def _is_unexplained(
    claim: Claim, known: Ledger, answer: Node, working: Claim, between: Gap
) -> bool:
    """Nothing since the last result accounts for the answer, and it has not come up before."""
    written = {
        exact_value(answer) or 0,
        *(n.number for n in numbers_in(answer) if is_figure(answer)),
    }
    if any(known.has_figure(n, "derived", "refuted", "written", "given") for n in written):
        return False
    if working.mood != "asserted" or not is_literal(working.sides[-1]):
        return False
    others = between.figures - figures(working.text) - known.givens
    in_words = {value for step in known.steps[-3:] for *_, value in spelled(step.text)}
    near = claim.step.index - working.step.index <= 2
    return near and not others and not written & in_words and not between.transforms


def _stops_early(known: Ledger, working: Claim, stated: Exact, between: Gap) -> bool:
    """The answer is an operand of the last calculation, whose result is new and then dropped."""
    result = exact_value(working.sides[-1]) or 0
    if working.kind != "calculation" or known.given_claims or working.mood != "asserted":
        return False
    earlier = known.origins["written", size_of(result)]
    if result in known.givens or any(step < working.step.index for step in earlier):
        return False
    operand = any(part.number == stated for part in numbers_in(working.sides[0]))
    bare = between.words <= 6 and not between.figures
    # "Ann is 7 * 4 = 28" gives another thing's value beside the answer.
    return operand and bare and not (working.context.verifies or working.context.named)


def _only_restates(between: Gap, known: Ledger) -> bool:
    """In competition problems the answer is often a further function of the last result."""
    asks_more = known.task.transforms and "\\" in known.problem.text
    return between.words < _LONGEST_RESTATEMENT // 5 and not (asks_more or between.checks)


def _is_one_step_away(known: Ledger, result: Exact | float, stated: Exact) -> bool:
    """Whether one more operation, with a figure that is still unused, gives the answer."""
    last = Fraction(result)
    waiting = (*sorted(known.givens)[:_MOST_OPERANDS], *known.results[-_MOST_OPERANDS:-1])
    operands = {figure for figure in waiting if not known.is_used(figure) and figure != last}
    needed = {size_of(stated - last), stated + last}
    if last and stated:
        needed |= {stated / last, last / stated, stated * last}
    return (
        not operands.isdisjoint(needed)
        or stated**2 == last
        or 2 in (needed - {size_of(stated - last)})
    )


def _mismatch(claim: Claim, working: Claim, answer: Node, result: Exact | float) -> Refuted:
    ending = " ".join(working.text.split())[-120:]
    evidence = f"the working ends with {ending}, but the answer given is {claim.quote(answer)}"
    return Refuted("answer_mismatch", evidence, answer, "inferred", values=[result])


def _is_asked_value(claim: Claim, asked: Node | None, answer: Node) -> Iterator[Outcome]:
    """Where the problem is one calculation, the answer is judged against that."""
    true = exact_value(asked) if asked and len(list(readings(asked))) == 1 else None
    if not asked or true is None or answer.has("unit", "percent") or agree(asked, answer, _ROUNDED):
        return
    if not any(line.faulty for line in claim.context.known.lines):
        evidence = f"{asked} is {show_value(true)}, but the answer given is {claim.quote(answer)}"
        yield Refuted("answer_mismatch", evidence, answer, values=[true])
