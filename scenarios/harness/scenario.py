"""A scenario, as a TOML file spells it and as Python builds it."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, field_validator, model_validator

from thinkpause.errors import InputError
from thinkpause.events import Status
from thinkpause.findings import Code, Verdict
from thinkpause.settings import Config, Settings, explain
from thinkpause.support import State


def _listed(value: Any) -> Any:
    return (value,) if isinstance(value, str) else value


def _text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


def _lines(value: Any) -> Any:
    whole = isinstance(value, list | tuple) and all(isinstance(line, str) for line in value)
    return "\n".join(value) if whole else value


class Expect(Settings):
    """What must hold of a run. A list names what must occur, and an empty one that nothing does."""

    answer: Annotated[str | None, BeforeValidator(_text)] = None
    status: Status = "answered"
    verdict: Verdict | None = None
    """None takes any but `error`."""
    support: State | None = None
    codes: Annotated[tuple[Code, ...] | None, BeforeValidator(_listed)] = None
    triggers: Annotated[tuple[str, ...] | None, BeforeValidator(_listed)] = None
    max_tokens: int | None = Field(None, gt=0)
    """Prompt and reply tokens over all roles."""
    shows: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()
    """Texts that the run's steps, observations, findings or summaries must have."""
    scripted: "Expect | None" = None
    """Laid over the rest with `--scripted`, for what a real model need not repeat."""

    def in_mode(self, scripted: bool) -> Self:
        if not (scripted and self.scripted):
            return self
        return self.merged(self.scripted.model_dump(exclude_unset=True))


class Line(Settings):
    """A scripted reply. Plain text stands for one that ended in the usual way."""

    text: str = ""
    finish: Literal["stop", "length", "content_filter"] = "stop"
    error: str | None = None
    """The call fails with this message."""


def _by_role(value: Any) -> Any:
    def lines(replies: Any) -> Any:
        if not isinstance(replies := _listed(replies), list | tuple):
            return replies
        return [{"text": reply} if isinstance(reply, str) else reply for reply in replies]

    roles = value if isinstance(value, Mapping) else {"solver": value}
    return {role: lines(replies) for role, replies in roles.items()}


class Turn(Settings):
    """One question."""

    problem: str = ""
    plant: Annotated[str | None, BeforeValidator(_lines)] = None
    """Steps, usually ending in a fault, that are taken as the start of the Solver's reply."""
    replies: Annotated[dict[str, tuple[Line, ...]], BeforeValidator(_by_role)] = {}
    """By role. A plain list is the Solver's."""
    expect: Expect = Field(default_factory=Expect)


class Scenario(Turn):
    """A problem or several `turns`, the team that meets it, and what is expected.

    `team` is a `Config`, its tables, or a function that makes an `Orchestrator`. That function's
    first parameter gets the Solver's client, and each further one the client of the role that it
    is named after. A `story` takes clients in the same way, runs its teams itself, and returns
    their results.
    """

    name: str = ""
    about: str = ""
    turns: tuple[Turn, ...] = ()
    team: Any = None
    story: Callable[..., Any] | None = None
    tools: dict[str, dict[str, Annotated[str, BeforeValidator(_text)]]] = {}
    """Stand-ins for the Solver's tools: each one's result, by input."""
    always_scripted: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()
    """Roles that keep their scripted replies when the others are live."""
    pass_rate: float = Field(1, gt=0, le=1)
    """The share of repeats that must hold."""

    def __init__(self, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise InputError(explain(error)) from None

    @field_validator("team")
    @classmethod
    def _as_config(cls, team: Any) -> Any:
        if isinstance(team, Mapping):
            return Config.model_validate(team)
        if team is None or isinstance(team, Config) or callable(team):
            return team
        raise ValueError("it should be a table like a config file, or a function of the client")

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.turns and self.model_fields_set & {"problem", "plant", "expect", "story"}:
            raise ValueError("with turns, give each turn its own problem, plant and expect")
        if not self.story and not all(turn.problem.strip() for turn in self.questions):
            raise ValueError("each turn needs a problem" if self.turns else "it needs a problem")
        if self.story and (self.team or self.plant):
            raise ValueError("a story makes its own teams, so leave out team and plant")
        if self.tools and (self.story or callable(self.team)):
            raise ValueError("a team that is made in Python takes its tools there")
        for name in self.tools:
            if not name.isidentifier():
                raise ValueError(f"a tool's name should be like a Python name, and '{name}' is not")
        for role in self.always_scripted:
            if role not in self.script:
                raise ValueError(f"always_scripted names '{role}', which has no replies")
        return self

    @property
    def questions(self) -> tuple[Turn, ...]:
        return self.turns or (self,)

    @property
    def script(self) -> dict[str, list[Line]]:
        """Each role's replies, over all turns."""
        script: dict[str, list[Line]] = {}
        for turn in (self, *self.turns):
            for role, lines in turn.replies.items():
                script.setdefault(role, []).extend(lines)
        return script
