"""A run as AutoGen's messages and result."""

from collections.abc import Sequence

from autogen_agentchat.base import TaskResult
from autogen_agentchat.messages import BaseAgentEvent, BaseChatMessage, TextMessage, ThoughtEvent
from autogen_core.models import RequestUsage
from pydantic import Field

from thinkpause.agents.case import step_text
from thinkpause.events import (
    Coverage,
    Disagreement,
    End,
    Event,
    Feedback,
    Grounds,
    Intervention,
    Note,
    Pause,
    Retraction,
    Start,
    Status,
    Step,
    Summary,
    Usage,
)
from thinkpause.figures import Figure
from thinkpause.findings import Verdict
from thinkpause.redaction import printable
from thinkpause.support import Support
from thinkpause.transcript import Transcript

Message = BaseAgentEvent | BaseChatMessage


class RunResult(TaskResult):
    """How a run ended."""

    status: Status
    answer: str | None
    """None unless the status is `answered`."""
    verdict: Verdict
    detail: str
    """Why there is no answer, the question for the user, or what failed."""
    coverage: Coverage
    steps: list[Step]
    """The standing solution."""
    pauses: list[Pause]
    usage: dict[str, Usage]
    """By role."""
    warnings: list[str]
    """Trouble with the run itself, such as a server that dropped part of a prompt."""
    scripted: bool
    """True when any reply came from a script, not a model."""
    events: list[Event] = Field(repr=False)
    evidence: tuple[Grounds, ...] = ()
    """What stands behind a `pass`: `proof`, `agreement`, `review`."""
    disagreement: Disagreement | None = None
    """Both sides' answers, where the Verifier's doubt stayed open."""
    support: Support = Field(default_factory=Support)
    """What else reached the answer."""
    figures: tuple[Figure, ...] = ()
    """Each figure of the standing steps, with its source."""

    @property
    def exit_status(self) -> int:
        """3 if a model or a role failed, 2 if the trace is incomplete, 1 if unmended, else 0."""
        if self.status == "model_error" or self.verdict == "error":
            return 3
        if any(isinstance(event, Note) and event.kind == "trace_failed" for event in self.events):
            return 2
        return 0 if self.status == "answered" and self.verdict != "fail" else 1


def result_of(transcript: Transcript, messages: Sequence[Message]) -> RunResult:
    end = next(event for event in reversed(transcript.events) if isinstance(event, End))
    events = transcript.events
    notes = [event for event in events if isinstance(event, Note)]
    troubles = {n.kind: n.text for n in notes if n.kind in ("truncated_prompt", "trace_failed")}
    dropped = dict.fromkeys(n.text for n in notes if n.kind in ("dropped_setting", "cannot_see"))
    return RunResult(
        messages=messages,
        stop_reason=f"{end.status}: {end.detail}" if end.detail else end.status,
        status=end.status,
        answer=end.answer,
        verdict=end.verdict,
        detail=end.detail,
        coverage=end.coverage,
        usage=end.usage,
        steps=transcript.steps,
        pauses=transcript.pauses,
        warnings=[*troubles.values(), *dropped],
        scripted=any(isinstance(event, Start) and event.scripted for event in events),
        events=events,
        evidence=end.evidence,
        disagreement=end.disagreement,
        support=end.support,
        figures=end.figures,
    )


def message_of(event: Event, team: str) -> Message | None:
    """Only the end is a chat message, so a retracted step never reaches another agent."""
    source = team
    match event:
        case Start(scripted=True):
            text = "Scripted replies: this run shows no model's results."
        case Step():
            source, text = event.author, f"{event.index + 1}. {step_text(event)}"
        case Pause():
            found = [f"{f.code} in step {f.step + 1}: {f.evidence}" for f in event.findings]
            found += [review.detail for review in event.reviews if review.detail]
            source = "+".join(dict.fromkeys(review.verifier for review in event.reviews)) or team
            text = "\n".join([f"Pause ({event.trigger}): {event.verdict}", *found])
        case Retraction():
            text = f"Retracted from step {event.step + 1} ({event.reason})."
        case Feedback() | Note():
            text = event.text
        case Summary():
            source, text = "summarizer", event.text
        case Intervention():
            source, text = "user", f"{event.kind} {event.text}".strip()
        case End():
            return _last_word(event, team)
        case _:
            return None
    return ThoughtEvent(source=source, content=printable(text), metadata={"event": event.type})


def _last_word(end: End, team: str) -> TextMessage:
    outcome = (
        f"Final Answer: {end.answer}" if end.status == "answered" else f"No answer ({end.status})"
    )
    total = sum(end.usage.values(), Usage())
    lines = [outcome, end.detail, f"Verdict: {end.verdict}; {end.coverage}"]
    lines += [f"Support: {end.support}"] * (end.status == "answered")
    return TextMessage(
        source=team,
        content=printable("\n".join(filter(None, lines))),
        models_usage=RequestUsage(total.prompt_tokens, total.completion_tokens),
        metadata={
            "event": "end",
            "status": end.status,
            "verdict": end.verdict,
            "support": end.support.state,
        },
    )
