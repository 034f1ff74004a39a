"""What a role or a trigger is shown."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from autogen_core.models import LLMMessage

from thinkpause.agents.memo import Memo
from thinkpause.errors import InputError
from thinkpause.events import Event, Review, Step, Summary
from thinkpause.findings import LedgerEntry, StepReport

_HEADING = re.compile(
    r"#{1,6} .*|(\*\*|__)[^*\n\d]*(?:\d+[:.][^*\n\d]*)?\1:?|\W*(?:step \d+|solution|解答?)?\W*",
    re.IGNORECASE,
)


class Model(Protocol):
    """A verifier's model. A reply that was cut off at its token limit raises an error."""

    @property
    def is_client(self) -> bool:
        """False for an agent or a function."""

    @property
    def greedy(self) -> bool:
        """Whether it runs at temperature 0."""

    async def send(self, messages: Sequence[LLMMessage], case: "Case", **options: Any) -> Any:
        """The reply as it came: text, or whatever a function returned."""

    async def ask(self, instructions: str, text: str, case: "Case", **options: Any) -> str:
        """The reply's text, without its reasoning."""


@dataclass(frozen=True)
class Case:
    """The standing solution at one moment. Retracted steps are never in it."""

    problem: str
    steps: Sequence[Step] = ()
    start: int = 0
    """The first step that this verifier has not reviewed."""
    reports: Sequence[StepReport] = ()
    """What the symbolic checks made of each step."""
    summary: Summary | None = None
    requested: bool = False
    """Whether the user or the Solver asked for this pause."""
    dispute: str = ""
    """The Solver's reason for standing by a step that was objected to."""
    prompt: str = ""
    """For a function in a role: the text that a model in that role would be sent."""
    budget: int | None = None
    """The most tokens that a prompt may take."""
    ledger: Callable[[], list[LedgerEntry]] = field(default=list, repr=False)
    """Gives the givens, definitions, assumptions, checked results and observations."""
    log: Callable[[Event], None] = field(default=lambda event: None, repr=False)
    memo: Memo = field(default_factory=Memo, repr=False)
    reviews: Sequence[Review] = ()
    """In a debate, everyone's last review. In an escalation, those of the cheaper verifiers."""
    round: int = 0
    """Of a debate, from 1. It is 0 for a verifier's first look."""
    background: str = ""
    """What was said before the problem: a system message, or earlier questions and results."""
    model: Model | None = field(default=None, repr=False)
    """For a method: its verifier's model."""
    attempt: int = 0
    """For a method that solves: how many attempts this model has made before."""
    other_readings: Sequence[str] = ()
    """The further numbers of a closing sentence that the answer was picked from."""
    images: Sequence[str] = field(default=(), repr=False)
    """The problem's pictures, as URLs. A verifier's model is shown them with every request."""
    reading: str = ""
    """What the Reader made of them."""

    @property
    def needed_model(self) -> Model:
        if self.model is None:
            raise InputError("this method needs a model, and its Verifier was given none")
        return self.model

    async def ask(self, instructions: str, text: str, **options: Any) -> str:
        """For a method: one reply of its verifier's model, which is recorded and counted."""
        return await self.needed_model.ask(instructions, text, self, **options)

    @property
    def question(self) -> str:
        """The problem, with all that is needed to understand it."""
        return f"{self.background}\n\nNow: {self.problem}" if self.background else self.problem

    @property
    def new_steps(self) -> Sequence[Step]:
        return self.steps[self.start :]

    @property
    def answer(self) -> str | None:
        """The final answer, if the latest step gives one."""
        return self.steps[-1].answer if self.steps else None

    @property
    def final(self) -> bool:
        return self.answer is not None


def is_heading(text: str) -> bool:
    """Whether a step only titles or separates others, and so leaves nothing to review."""
    return "=" not in text and _HEADING.fullmatch(text.strip()) is not None


def step_text(step: Step, whole: bool = False) -> str:
    """A step with its action and observation, as another role reads it, `whole` or clipped."""
    lines = [step.text]
    if operation := step.operation:
        lines = [f"{operation.operation} {operation.argument}".strip() + f": {operation.result}"]
    if step.action:
        seen = (whole and step.full_observation) or step.observation
        lines += [f"Action: {step.action}", f"Observation: {seen}"]
    return "\n".join(filter(None, lines))
