"""Checking a conversation: the symbolic checks and the trace of figures, on each reply."""

from collections.abc import Iterable, Sequence
from typing import Any

from thinkpause.checking import limits
from thinkpause.checking.checker import Check, check
from thinkpause.checking.formulas import FormulaFile
from thinkpause.checking.reader.reply_text import masked
from thinkpause.checking.steps import step_spans
from thinkpause.errors import InputError
from thinkpause.findings import CheckResult
from thinkpause.messages import Message, read_messages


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
    results = [
        _working(read, message, checks, formulas)
        for message in read[start:]
        if message.role == "assistant" and message.text.strip()
    ]
    findings = tuple(finding for result in results for finding in result.findings)
    first_error = next((f.step for f in findings if f.severity == "error"), None)
    checked = sum(result.claims_checked for result in results)
    return CheckResult(
        verdict="fail" if first_error is not None else "pass" if checked else "unchecked",
        first_error=first_error,
        findings=findings,
        steps=len(results),
        steps_checked=sum(result.claims_checked > 0 for result in results),
        claims_checked=checked,
        claims_unchecked=sum(result.claims_unchecked for result in results),
        notes=tuple(note for result in results for note in result.notes),
        unjudged=tuple(claim for result in results for claim in result.unjudged),
    )


def _working(
    read: Sequence[Message],
    reply: Message,
    checks: Sequence[Check],
    formulas: Sequence[FormulaFile],
) -> CheckResult:
    """The symbolic checks on one reply, placed in that message."""
    earlier = [message for message in read[: reply.index] if message.text]
    question = next((m for m in reversed(earlier) if m.role == "user"), None)
    background = "\n\n".join(m.text for m in earlier if m is not question)
    text = masked(reply.text)
    spans = step_spans(text)
    result = check(
        question.text[-limits.STEP_CHARACTERS :] if question else "",
        [text[start:end] for start, end in spans],
        background=background,
        checks=checks,
        formulas=formulas,
    )
    findings = [
        finding.model_copy(
            update={
                "step": reply.index,
                "span": tuple(spans[finding.step][0] + at for at in finding.span),
                "patch": None,
            }
        )
        for finding in result.findings
    ]
    unjudged = [claim.model_copy(update={"step": reply.index}) for claim in result.unjudged]
    return result.model_copy(update={"findings": tuple(findings), "unjudged": tuple(unjudged)})
