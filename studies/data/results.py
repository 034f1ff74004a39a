"""One line of `results.jsonl`: what an arm did on a problem."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, Self

from pydantic import Field

from thinkpause.checking import grading
from thinkpause.events import Call, End, Event, Pause, Retraction, Start, Step, Usage
from thinkpause.records import Record
from thinkpause.studies.data.groups import family_of
from thinkpause.studies.data.problems import PlantKind, Problem
from thinkpause.studies.data.tasks import Task, matches, word_f1
from thinkpause.support import Support

VERSION = 2
OBJECTOR = "objection"
"""The name of the verifier that makes a planted objection."""

GRADING = grading.VERSION

Trace = Sequence[Event]
TraceName = Annotated[str, Field(pattern=r"^traces/[\w-]+/[\w-]+\.jsonl$")]


class Sample(Record):
    """One solution of a plain vote."""

    answer: str | None
    """Equal answers are spelled alike. None for one that gave none, or was refuted."""
    correct: bool = False
    tokens: int = 0
    """Of its prompts and its replies."""


@dataclass
class Attempt:
    """An arm's outcome on a problem, and every run that it took."""

    end: End
    traces: list[Trace] = field(default_factory=list)
    votes: int = 0
    """For the answer, in a vote."""
    fell_back: bool = False
    samples: tuple[Sample, ...] = ()

    @property
    def usage(self) -> dict[str, Usage]:
        total: dict[str, Usage] = {}
        for trace in self.traces:
            for role, usage in ending(trace).usage.items():
                total[role] = total.get(role, Usage()) + usage
        return total

    @property
    def tokens(self) -> int:
        return sum(u.prompt_tokens + u.completion_tokens for u in self.usage.values())


def ending(trace: Trace) -> End:
    return next(event for event in reversed(trace) if isinstance(event, End))


def standing(trace: Trace) -> list[Step]:
    """The steps that no retraction took away."""
    steps: list[Step] = []
    for event in trace:
        if isinstance(event, Step):
            steps[event.index :] = [event]
        elif isinstance(event, Retraction):
            del steps[event.step :]
    return steps


def first_attempt(trace: Trace) -> Trace:
    """A run up to its first objection, or to the verdict on its first answer."""
    answered = False
    for place, event in enumerate(trace):
        if isinstance(event, Pause) and (answered or event.verdict == "fail"):
            return trace[: place + 1]
        answered |= isinstance(event, Step) and event.answer is not None
    return trace


def answer_in(trace: Trace) -> str | None:
    answers = (event.answer for event in trace if isinstance(event, Step))
    return next((answer for answer in answers if answer is not None), None)


def interrupted(trace: Trace) -> bool:
    """Whether an objection came before the first answer, which the trace then doesn't hold."""
    first = first_attempt(trace)
    return isinstance(first[-1], Pause) and answer_in(first) is None


def charged(trace: Trace) -> Trace:
    """A run of whole replies, costed as if each had been streamed and stopped at its cut."""
    events = [_up_to_cut(event) if isinstance(event, Call) else event for event in trace[:-1]]
    usage = dict(ending(trace).usage)
    calls = [event for event in events if isinstance(event, Call)]
    for role in {call.role for call in calls if call.cut_at is not None}:
        usage[role] = sum((call.usage for call in calls if call.role == role), Usage())
    return [*events, ending(trace).model_copy(update={"usage": usage})]


def _up_to_cut(call: Call) -> Call:
    if call.cut_at is None or call.finish == "cut":
        return call
    # Some servers repeat the prefill, which they don't count as output.
    last = call.messages[-1]
    prefill = str(last.get("content")).rstrip() if last.get("role") == "assistant" else ""
    written = len(call.reasoning) + len(call.reply.removeprefix(prefill))
    share = max(0.0, 1 - (len(call.reply) - call.cut_at) / max(1, written))
    # Its seconds stay whole: what part of them went on the prompt is unknown.
    tokens = math.ceil(call.usage.completion_tokens * share)
    update = {"completion_tokens": tokens, "estimated": True}
    return call.model_copy(update={"usage": call.usage.model_copy(update=update)})


class Behaviour(Record):
    """What became of a plant."""

    kind: PlantKind
    step: int
    found_by: str | None = None
    """The verifier and layer that first objected to the planted step."""
    code: str | None = None
    delay: int | None = None
    """Steps written between the fault and the pause that found it."""
    false_alarm: bool = False
    """True when a planted step that is correct was called an error."""


class FirstAttempt(Record):
    """What the Solver would have answered if left alone, and what the verifiers made of it."""

    answer: str | None = None
    correct: bool = False
    objected: bool = False
    by: dict[str, bool] = Field(default_factory=dict)
    """Whether each verifier's layer objected. One that never ruled on it is left out."""
    trace: TraceName | None = None
    """The run with no verifier, where an objection came before the answer."""
    scores: dict[str, dict[int, float]] = Field(default_factory=dict)
    """From 0 to 1 for each step, by the verifiers that score steps."""


class Reviewing(Record):
    """What came of asking one verifier's layer."""

    asked: int = 0
    failed: int = 0
    found: int = 0
    late: int = 0
    """Steps written between those faults and the pauses that found them."""

    def __add__(self, other: "Reviewing") -> "Reviewing":
        return Reviewing(**{name: count + getattr(other, name) for name, count in self})


class Result(Record):
    version: int = VERSION
    id: str | int
    arm: str
    repeat: int = 0
    correct: bool | None
    """None when a model failed, which is never a wrong answer."""
    answer: str | None = None
    expected: str = ""
    unreadable: bool = False
    """True when the grader could not compare the two. That counts as wrong."""
    status: str = "answered"
    verdict: str = "unchecked"
    error: str | None = None
    scripted: bool = False
    steps: int = 0
    tool_calls: int = 0
    retractions: int = 0
    pauses: dict[str, int] = Field(default_factory=dict)
    findings: dict[str, int] = Field(default_factory=dict)
    usage: dict[str, Usage] = Field(default_factory=dict)
    """What the arm would have cost on its own, by role."""
    paid_tokens: int = 0
    """Tokens that no other arm had paid for yet."""
    plant: Behaviour | None = None
    release: str = "0.1.0"
    """Of the thinkpause that ran it. The first release did not record this."""
    traces: tuple[TraceName, ...] = ()
    task: Task = "maths"
    score: float | None = None
    """HotpotQA's F1, or an environment's reward."""
    first: FirstAttempt | None = None
    reviews: dict[str, Reviewing] = Field(default_factory=dict)
    fell_back: bool = False
    warnings: tuple[str, ...] = ()
    """Such as a setting that the server refused."""
    reading: int = 1
    """The version of the rules that took the answer from the reply."""
    grading: int = 1
    """The version of the rules that compared it with the gold answer."""
    support: Support | None = None
    """What else reached the answer. None where the release that ran it did not record this."""
    right_answers: tuple[str, ...] = ()
    """Those among the votes that are the gold answer."""
    samples: tuple[Sample, ...] = ()
    """In a vote, its solutions in order."""
    models: dict[str, str] = Field(default_factory=dict)
    """Each role's model. In a replay, the Solver's is the one that wrote the solution."""
    family: str = ""
    """Of the Solver's model, such as `qwen`."""
    verifier_family: str = ""
    """Of the verifiers' models, joined by `+`."""
    columns: dict[str, Any] = Field(default_factory=dict)
    """The other columns of the problem's row."""

    @property
    def key(self) -> tuple[str, str, int]:
        return str(self.id), self.arm, self.repeat

    @property
    def total(self) -> Usage:
        return sum(self.usage.values(), Usage())

    def graded(self, problem: Problem) -> Self:
        expected = problem.answer
        is_gold = partial(matches, self.task, expected, problem=problem.text)
        if self.error is not None:
            return self.model_copy(update={"expected": expected})
        right: bool | None = False
        if self.status == "checked" and self.plant:
            faulty = self.plant.kind not in ("none", "objection")
            right = not self.plant.false_alarm and faulty == (self.plant.found_by is not None)
        elif self.task == "environment":
            right = (self.score or 0) >= 1
        elif self.answer is not None:
            right = is_gold(self.answer)
        update = {"expected": expected, "correct": bool(right), "unreadable": right is None}
        if self.task == "hotpotqa":
            update["score"] = word_f1(expected, self.answer or "")
        if self.first:
            began_right = right
            if (answer := self.first.answer) != self.answer:
                began_right = answer is not None and is_gold(answer)
            update["first"] = self.first.model_copy(update={"correct": bool(began_right)})
        given = dict.fromkeys(vote.answer for vote in self.support.votes) if self.support else ()
        good = tuple(answer for answer in given if is_gold(answer))
        marked = (each.model_copy(update={"correct": each.answer in good}) for each in self.samples)
        update |= {"right_answers": good, "samples": tuple(marked)}
        return self.model_copy(update=update | {"grading": GRADING})


def lineup(starts: Sequence[Start], author: str | None) -> dict[str, Any]:
    """A result's fields on who took part. `author` wrote the solution that was replayed."""
    models = {role: model for start in starts for role, model in start.models.items()}
    models |= {"solver": author} if author else {}
    verifiers = (seat["name"] for start in starts for seat in start.settings.get("verifiers", ()))
    families = sorted({family_of(models[name]) for name in verifiers if name in models})
    return {
        "models": models,
        "family": family_of(models.get("solver", "")),
        "verifier_family": "+".join(families),
    }
