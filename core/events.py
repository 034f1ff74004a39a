"""The typed events of a transcript. A trace file is these, one to a line."""

from typing import Annotated, Any, Literal

from pydantic import Field

from thinkpause.figures import Figure
from thinkpause.findings import Finding, Verdict
from thinkpause.records import Record
from thinkpause.support import Support

Status = Literal[
    "answered",
    "rejected",
    "step_limit",
    "budget",
    "loop",
    "needs_input",
    "model_error",
    "cancelled",
]


class Usage(Record):
    """What one call, or all calls of one role, cost."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    calls: int = 0
    seconds: float = 0.0
    estimated: bool = False
    """True when a count is our estimate, because the endpoint gave none or the reply was cut."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            prompt_tokens=self.prompt_tokens + other.prompt_tokens,
            completion_tokens=self.completion_tokens + other.completion_tokens,
            calls=self.calls + other.calls,
            seconds=self.seconds + other.seconds,
            estimated=self.estimated or other.estimated,
        )


class Action(Record):
    """A tool call."""

    tool: str
    arguments: str | dict[str, Any] = ""
    """Text for the tool's first parameter, or values by name."""
    id: str | None = None
    signature: dict[str, Any] | None = None
    """What the server attached to a native call and wants back, as Gemini does."""

    @property
    def text(self) -> str:
        """The arguments on one line."""
        given = self.arguments
        return given if isinstance(given, str) else ", ".join(map(str, given.values()))

    def __str__(self) -> str:
        return f"{self.tool}[{self.text}]"


class Operation(Record):
    """A step in operations mode: an edge from the state `before` to the state `result`."""

    operation: str
    argument: str = ""
    result: str
    reason: str = ""
    before: str = ""


Grounds = Literal["proof", "agreement", "review"]
"""What stands behind a pass: claims proved, an independent solution, or an opinion of the steps."""


class Disagreement(Record):
    """Independent attempts reached other answers than the Solver's."""

    solver: str
    verifier: tuple[str, ...]
    """The other answers, the best supported first."""

    def __str__(self) -> str:
        theirs = " and ".join(self.verifier)
        return f"the agents disagreed: the Solver has {self.solver}, and the Verifier {theirs}"


class Review(Record):
    """One verifier's answer at one pause."""

    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    verifier: str = ""
    layer: Literal["symbolic", "model"] = "model"
    checked: tuple[int, ...] = ()
    """The steps in which it checked something."""
    scores: dict[int, float] = {}
    """From 0 to 1, by step."""
    detail: str = ""
    """Why it failed, or a limit that it hit."""
    evidence: Grounds | None = None
    """For a pass."""
    disagreement: Disagreement | None = None

    def __str__(self) -> str:
        objections = (f"Step {found.step + 1}: {found.evidence}" for found in self.findings)
        return " ".join([f"{self.verifier}: {self.verdict}.", *objections, self.detail]).strip()


class Coverage(Record):
    """How much of the standing solution was checked."""

    steps: int = 0
    steps_checked: int = 0
    """Steps with a claim that the symbolic layer settled."""
    steps_reviewed: int = 0
    """Steps that a model, a user's agent or a person approved."""
    claims_checked: int = 0
    claims_unchecked: int = 0

    def __str__(self) -> str:
        text = (
            f"{self.steps_checked} of {self.steps} steps checked symbolically "
            f"(claims: {self.claims_checked} settled, {self.claims_unchecked} not)"
        )
        return f"{text}; {self.steps_reviewed} reviewed by opinion" if self.steps_reviewed else text


class Start(Record):
    type: Literal["start"] = "start"
    problem: str
    settings: dict[str, Any] = {}
    models: dict[str, str] = {}
    """Each role's model."""
    scripted: bool = False
    """True when any role's replies come from a script, not a model."""
    background: str = ""
    """In a conversation, what the run was told of the earlier questions."""
    images: tuple[str, ...] = ()
    """The problem's pictures, as data URLs."""


class Call(Record):
    """One request to a model, exactly as it was made."""

    type: Literal["call"] = "call"
    role: str
    model: str
    messages: tuple[dict[str, Any], ...]
    sent: dict[str, Any] = {}
    """The request's other fields."""
    reply: str = ""
    reasoning: str = ""
    finish: str = "stop"
    """The endpoint's reason, `cut` when the run stopped the stream, or `error`."""
    cut_at: int | None = None
    """Characters of `reply` that were read before the run dropped the rest."""
    usage: Usage = Field(default_factory=Usage)


class Step(Record):
    """One thought, with its action and observation if it has them."""

    type: Literal["step"] = "step"
    index: int = 0
    """Its place in the standing solution, from 0. A retraction frees the place again."""
    text: str
    lead: str = "\n"
    """The white space before it, kept so that a continued prompt repeats the reply exactly."""
    action: Action | None = None
    observation: str | None = None
    """As the Solver sees it."""
    full_observation: str | None = None
    """The whole result, where `observation` is clipped."""
    failure: str | None = None
    """The code of a failed tool call."""
    operation: Operation | None = None
    answer: str | None = None
    """Set on a step that gives a final answer."""
    asks_pause: bool = False
    author: str = "solver"
    """`solver`, `patch`, `user`, or the name of a further role."""
    reasoning: str = ""
    """Under native function calling, the reasoning before it, which some servers want back."""


class Pause(Record):
    type: Literal["pause"] = "pause"
    step: int
    """The latest step at the time."""
    trigger: str
    """`final`, `request`, `conflict`, `ambiguity`, `key_step`, `interval`, or a user's own."""
    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    reviews: tuple[Review, ...] = ()


class Found(Record):
    """One finding of the pause before it. Only `stream_events` yields it; no trace holds it."""

    type: Literal["finding"] = "finding"
    finding: Finding


class Retraction(Record):
    """Steps from `step` onward no longer stand."""

    type: Literal["retraction"] = "retraction"
    step: int
    reason: Literal["fault", "backtrack", "user", "reasoning"] = "fault"


class Feedback(Record):
    """Something that the Solver is told."""

    type: Literal["feedback"] = "feedback"
    kind: Literal[
        "hint", "value", "warning", "backtrack", "format", "course", "limit", "advice", "continue"
    ]
    text: str
    source: str = "orchestrator"
    code: str | None = None
    """The code of the finding that it reports."""


class Summary(Record):
    """Stands in the prompt for every step before `upto`."""

    type: Literal["summary"] = "summary"
    upto: int
    text: str
    source: Literal["model", "ledger", "window"]
    fallback: str = ""
    """Why a model's summary was not used."""


class Intervention(Record):
    """What a person did. `edit`, `delete` and `redo` name a step; `choose` says what to do next."""

    type: Literal["intervention"] = "intervention"
    kind: Literal["accept", "overrule", "edit", "delete", "redo", "choose", "reply", "stop"]
    step: int | None = None
    text: str = ""


class Note(Record):
    """For the record only; no prompt shows it."""

    type: Literal["note"] = "note"
    kind: str
    """Such as `invented_observation`, `extra_action`, `dispute`, `truncated_prompt`, `role`."""
    text: str = ""


class End(Record):
    type: Literal["end"] = "end"
    status: Status
    answer: str | None = None
    verdict: Verdict = "unchecked"
    detail: str = ""
    """Why the run ended without an answer, the question for the user, or what failed."""
    coverage: Coverage = Field(default_factory=Coverage)
    usage: dict[str, Usage] = {}
    """By role."""
    evidence: tuple[Grounds, ...] = ()
    """What stands behind a `pass`."""
    disagreement: Disagreement | None = None
    support: Support = Field(default_factory=Support)
    figures: tuple[Figure, ...] = ()
    """Each figure of the standing steps, with its source."""


Event = Annotated[
    Start | Call | Step | Pause | Retraction | Feedback | Summary | Intervention | Note | End,
    Field(discriminator="type"),
]
