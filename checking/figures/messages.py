"""Checking a conversation: the symbolic checks and the trace of figures, on each reply."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from thinkpause.checking import limits
from thinkpause.checking.checker import Check, check, summed
from thinkpause.checking.figures.outcome import Traced
from thinkpause.checking.figures.trace import Trace
from thinkpause.checking.formulas import FormulaFile
from thinkpause.checking.reader.reply_text import masked
from thinkpause.checking.steps import step_spans
from thinkpause.errors import InputError
from thinkpause.figures import Figure
from thinkpause.findings import CheckResult, Finding, StepReport, Unjudged
from thinkpause.messages import Message, ToolCall, read_messages

_Placed = TypeVar("_Placed", Finding, Figure)
_MATHS = re.compile(r"[\d=<>≈≤≥\\]")
_TURNS, _EDGE = 16, 4000
"""Messages and characters from each end of a conversation that are the checker's background."""


def check_messages(
    messages: Iterable[Any],
    *,
    start: int = 0,
    checks: Iterable[Check] = (),
    formulas: Iterable[FormulaFile] = (),
) -> CheckResult:
    """Check the assistant's messages from index `start`, each against all that came before it.

    `messages` are OpenAI's, Anthropic's or AutoGen's. A finding's `step` is an index into them,
    and its `span` is within that message's text.
    """
    read, checks, formulas = read_messages(messages), tuple(checks), tuple(formulas)
    if not 0 <= start <= len(read):
        raise InputError(f"Can't start at message {start} of {len(read)}")
    reports = [
        _joined(_working(read, message, checks, formulas), traced)
        for message, traced in trace_messages(read)
        if message.index >= start
    ]
    return summed(reports)


def trace_messages(messages: Sequence[Message]) -> Iterator[tuple[Message, Traced | None]]:
    """Each of the assistant's messages, with the trace of its text and of its calls.

    There is none for a reply that had nothing to report from.
    """
    trace, question = Trace(), ""
    uses_tools = any(message.results for message in messages)
    calls: dict[str, ToolCall] = {}
    for message in messages:
        index, role = message.index, message.role
        if message.images or message.attachments:
            trace.table.note("pictures")
        for result in message.results:
            call = calls.get(result.call_id) or ToolCall(name=result.name)
            place = f"from {call.name or 'a tool'} in message {index}"
            trace.observe(result.text, place, call.arguments, question)
        if role != "assistant":
            question = message.text if role == "user" else question
            trace.give(
                message.text, f"from the {role} in message {index}", briefed=role == "system"
            )
        elif message.text.strip() or message.calls:
            calls |= {call.id: call for call in message.calls}
            if not (trace.table.has("tools") or trace.table.has("documents")):
                if uses_tools:
                    trace.state(index, masked(message.text))
                yield message, None
                continue
            said = trace.state(index, masked(message.text))
            asked = (trace.call(index, call.name, call.arguments) for call in message.calls)
            yield message, Traced.joined([said, *asked])


def _joined(working: StepReport, traced: Traced | None) -> StepReport:
    """The checker's result on a reply, with the trace's. A slip that both find is given once."""
    if traced is None:
        return working
    # The checker traced the reply too, but without the tools' results.
    blind = {figure.span for figure in working.figures if figure.faulty}
    findings = [finding for finding in working.findings if finding.span not in blind]
    spans = [finding.span for finding in findings if finding.severity == "error"]
    findings += [
        finding.model_copy(update={"rule": "figure, in a conversation"})
        for finding in traced.findings
        if not any(start < finding.span[1] and finding.span[0] < end for start, end in spans)
    ]
    past = f"A message has too many figures: {traced.unread:,} were left out"
    figures = tuple(traced.figures)
    left = [
        Unjudged(step=figure.step, claim=figure.text, reason="unknown_value")
        for figure in figures
        if figure.status == "open"
    ]
    return working.model_copy(
        update={
            "findings": tuple(sorted(findings, key=lambda finding: finding.span)),
            "figures": figures,
            "checked": working.checked + traced.checked,
            "unchecked": working.unchecked + len(left) + traced.unread,
            "notes": (*working.notes, *[past] * bool(traced.unread)),
            "unjudged": (*working.unjudged, *left),
        }
    )


def _setting(earlier: Sequence[Message]) -> tuple[str, str]:
    """The latest question, and what else was said: all of it, or its start and its end."""
    asked = next((m for m in reversed(earlier) if m.role == "user" and m.text), None)
    some = earlier if len(earlier) <= 2 * _TURNS else [*earlier[:_TURNS], *earlier[-_TURNS:]]
    said = "\n\n".join(message.text for message in some if message.text and message is not asked)
    if len(said) > 2 * _EDGE:
        said = f"{said[:_EDGE]}\n\n{said[-_EDGE:]}"
    return asked.text if asked else "", said


def _working(
    read: Sequence[Message],
    reply: Message,
    checks: Sequence[Check],
    formulas: Sequence[FormulaFile],
) -> StepReport:
    """The symbolic checks on one reply, placed in that message."""
    if not checks and not _MATHS.search(reply.text):
        return StepReport()
    question, background = _setting(read[: reply.index])
    text = masked(reply.text)
    spans = step_spans(text)
    result = check(
        question[-limits.STEP_CHARACTERS :],
        [text[start:end] for start, end in spans],
        background=background,
        checks=checks,
        formulas=formulas,
    )

    def placed(part: _Placed, **changes: None) -> _Placed:
        span = tuple(spans[part.step][0] + at for at in part.span)
        return part.model_copy(update={"step": reply.index, "span": span, **changes})

    return StepReport(
        findings=tuple(placed(finding, patch=None) for finding in result.findings),
        checked=result.claims_checked,
        unchecked=result.claims_unchecked,
        notes=result.notes,
        unjudged=tuple(u.model_copy(update={"step": reply.index}) for u in result.unjudged),
        figures=tuple(map(placed, result.figures)),
    )
