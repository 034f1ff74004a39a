"""Every setting, as the Python API takes it and as a TOML file spells it."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from thinkpause.errors import InputError

Rung = Literal["hint", "value", "patch"]
Layers = Literal["symbolic", "model", "both"]
View = Literal["all", "claims", "summary", "blind"]
ProtocolName = Literal["text", "tools", "json", "operations", "prose"]
When = Literal["start", "pause", "end"]


class Settings(BaseModel):
    """Immutable settings in which a mistyped key is an error that suggests the right one."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        defer_build=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(unknown("key", str(key), list(cls.model_fields)))
        return data

    @classmethod
    def parse(cls, data: Mapping[str, Any], source: str = "settings") -> Self:
        """Validate `data`, raising an `InputError` that names each bad key."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InputError(f"{source}: {explain(error)}") from None

    def merged(self, changes: Mapping[str, Any], source: str = "settings") -> Self:
        """A copy with `changes` laid over it. Tables merge key by key; lists are replaced."""
        return self.parse(_merge(self.model_dump(exclude_unset=True), changes), source)


def _merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merge(base[key], value) if nested else value
    return merged


def unknown(what: str, name: str, known: list[str]) -> str:
    """The message for a name that isn't one of `known`."""
    close = get_close_matches(name.lower(), known, n=1)
    advice = f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(known)}"
    return f"unknown {what} '{name}'; {advice}"


def explain(error: ValidationError) -> str:
    """A validation error on one line, without the offending values, which may be secret."""
    return "; ".join(
        ": ".join(
            filter(None, [".".join(map(str, e["loc"])), e["msg"].removeprefix("Value error, ")])
        )
        for e in error.errors()
    )


class ModelSettings(Settings):
    """Which model answers, where, and how it samples."""

    model: str | None = None
    """An endpoint's model, a GGUF file, or `hf:OWNER/REPO/FILE.gguf`. None is the embedded one."""
    base_url: str | None = None
    api_key_env: str = "OPENAI_API_KEY"
    """The variable that holds the key. Settings never hold the key itself."""
    temperature: float | None = Field(0.0, ge=0)
    top_p: float | None = Field(None, gt=0, le=1)
    seed: int | None = None
    max_tokens: int | None = Field(None, gt=0)
    """For one reply. None leaves it to the endpoint; an embedded model takes 1,024, and its
    thinking budget on top."""
    timeout: float = Field(120.0, gt=0)
    """Seconds of silence that count as a stall."""
    retries: int = Field(3, ge=0)
    extra_body: dict[str, Any] = Field({}, repr=False)
    """Further fields for every request."""
    thinking: bool | None = None
    """Whether it thinks before it replies. None is off for SmolLM3, and else the model's choice."""
    thinking_budget: int | None = Field(None, gt=0)
    """Tokens of thought, after which it has to reply. An embedded model takes 2,048."""
    headers_env: dict[str, str] = {}
    """Further HTTP headers, each with the variable that holds its value."""
    max_reply_characters: int = Field(500_000, gt=0)
    """Text, reasoning and calls together. A reply that runs past it is stopped, as an error."""

    def with_thinking_fields(self) -> Self:
        """A copy whose `extra_body` spells out the thinking settings, as llama.cpp takes them."""
        fields: dict[str, Any] = {}
        if self.thinking is not None:
            fields["chat_template_kwargs"] = {"enable_thinking": self.thinking}
        if self.thinking_budget and self.thinking is not False:
            fields["thinking_budget_tokens"] = self.thinking_budget
        return self.model_copy(update={"extra_body": _merge(fields, self.extra_body)})


class RunSettings(Settings):
    """Limits and policies of one run."""

    max_steps: int = Field(100, gt=0)
    """Steps that the Solver may write, retracted ones included."""
    max_tokens: int | None = Field(None, gt=0)
    """Prompt and reply tokens over all roles."""
    max_seconds: float | None = Field(None, gt=0)
    context_tokens: int = Field(6000, gt=0)
    """The longest prompt, held by the Summarizer."""
    summarize_every: int | None = Field(None, gt=0)
    """Also summarise after this many Solver turns."""
    ladder: tuple[Rung, ...] = Field(("hint", "value", "patch"), min_length=1)
    retries: int = Field(3, ge=0)
    """Repairs of one step before the run backtracks."""
    backtracks: int = Field(5, ge=0)
    warnings: bool = True
    """Whether warnings are put to the Solver. They are recorded either way."""
    prefill: bool = False
    """Continue the Solver's own message after a cut, rather than ask in a new one."""
    stream: bool = True
    """Read replies as they come, and stop them at a fault."""
    rule: str = "veto"
    """How opinions are combined: `veto`, `majority`, `cost`, `escalate`, or a function's dotted
    path. A symbolic refutation stands under every rule."""
    on_error: Literal["accept", "reject", "stop"] = "accept"
    """What follows when a verifier or a further role fails."""
    role_timeout: float = Field(600.0, gt=0)
    tool_timeout: float = Field(10.0, gt=0)
    concurrent: bool = True
    """Whether a Verifier makes its first independent attempt while the Solver writes."""
    debate_rounds: int = Field(0, ge=0, le=10)
    """How often, at a pause with an objection, the Solver answers and the verifiers rule again."""
    policy: str = "lead"
    """What the evidence amounts to, and when to gather more: a short name or a dotted path."""
    calibration: str | None = None
    """A file that `study --calibrate` wrote. It gives each answer a confidence."""
    risk: float | None = Field(None, gt=0, lt=1)
    """With a calibration, the chance of a wrong answer at which attempts stop. None is 0.1."""


class RoleConfig(Settings):
    agent: str | None = None
    """Dotted path or entry point of an agent, a factory or an async function."""
    model: ModelSettings | None = None
    """Laid over the file's `[model]` table."""
    prompt: str | None = None
    """The role's instructions, in place of the built-in ones."""
    prompt_file: str | None = None


class SolverConfig(RoleConfig):
    protocol: ProtocolName = "text"
    tools: tuple[str, ...] = ("maths", "ask_user")
    """Built-in names, dotted paths or entry points."""
    documents: str | None = None
    """A folder for `search` and `lookup`."""
    examples: str | None = None
    examples_file: str | None = None
    max_observation: int = Field(1000, gt=0)
    """Characters of a tool's output that the Solver sees. The verifiers get the whole."""


class VerifierConfig(RoleConfig):
    name: str | None = None
    layers: Layers | None = None
    """None is `model` with an `agent`, and otherwise `both`."""
    trigger: str | None = None
    """Such as `every(3) | key_step & ambiguity`."""
    view: View = "all"
    threshold: float | None = Field(None, ge=0, le=10)
    """A step that scores under it is objected to. None is 8 out of 10, or 0.5 out of 1."""
    cost: float = 1
    checks: tuple[str, ...] = ()
    formulas: tuple[str, ...] = ()
    method: str | None = None
    """How it gathers evidence: a short name or a dotted path. None is `work`."""
    options: dict[str, Any] = {}
    """Further arguments for the method's class."""
    attempts: int | None = Field(None, ge=1)
    """The most independent attempts, for a method that solves. None is 7."""
    locator: str = "numbers"
    """How the step is found at which the Solver left those attempts."""
    subject: tuple[str, ...] = ()
    """Its model is asked only about problems that have one of these words."""
    tools: tuple[str, ...] = ()
    """For `suspicion`, beside the maths tools. They are named as the Solver's are."""


class SummarizerConfig(RoleConfig):
    kind: Literal["model", "ledger", "window", "none"] | None = None
    """None is `model` on an endpoint, and otherwise `ledger`."""


class ExtraRoleConfig(RoleConfig):
    when: When = "start"


class Config(Settings):
    """A whole team, as a `--config` file describes it."""

    model: ModelSettings = Field(default_factory=ModelSettings)
    run: RunSettings = Field(default_factory=RunSettings)
    solver: SolverConfig = Field(default_factory=SolverConfig)
    verifiers: tuple[VerifierConfig, ...] | None = None
    """None is the usual Verifier: both layers, on a model that can solve."""
    summarizer: SummarizerConfig = Field(default_factory=SummarizerConfig)
    roles: tuple[ExtraRoleConfig, ...] = ()
    reader: RoleConfig | None = Field(None, exclude_if=lambda reader: reader is None)
    """Reads pictures. Studies that were stored without one must still match their settings."""
    study: dict[str, Any] = {}
    """Read by `study` alone."""

    def with_reader(self, model: str | None, base_url: str | None = None) -> Self:
        """A copy with the Reader that `--reader-model` and `--reader-base-url` name."""
        if base_url and not (model or self.reader):
            raise InputError("--reader-base-url needs --reader-model: the endpoint's name for it")
        named = {k: v for k, v in {"model": model, "base_url": base_url}.items() if v}
        return self.merged({"reader": {"model": named}}, "options") if named else self

    def with_verifier(
        self,
        kind: str | None = None,
        model: str | None = None,
        base_url: str | None = None,
        method: str | None = None,
    ) -> Self:
        """A copy with the built-in Verifier changed, as the `--verifier` options change it.

        `kind` is its layers, or `none`. Verifiers that are the user's own agents stay as they are.
        """
        if kind is not None and kind not in (kinds := [*get_args(Layers), "none"]):
            raise InputError(unknown("verifier", kind, kinds))
        if kind in ("symbolic", "none") and (model or base_url or method):
            raise InputError(f"--verifier {kind} asks no model; leave out the other --verifier-*")
        if base_url and not (model or self.model.model):
            raise InputError(
                "--verifier-base-url needs --verifier-model: the endpoint's name for it"
            )
        if kind == "none":
            return self.merged({"verifiers": []}, "options")
        named = {
            key: value for key, value in {"model": model, "base_url": base_url}.items() if value
        }
        changes: dict[str, Any] = {"model": named} if named else {}
        changes |= {k: str(v) for k, v in {"layers": kind, "method": method}.items() if v}
        if not changes:
            return self
        listed = [entry.model_dump(exclude_unset=True) for entry in self.verifiers or ()]
        if all(entry.get("agent") for entry in listed):
            listed.insert(0, {})
        for at, entry in enumerate(listed):
            if not entry.get("agent"):
                asked = {"layers": "both"} if entry.get("layers") == "symbolic" else {}
                listed[at] = _merge(entry | asked, changes)
        return self.merged({"verifiers": listed}, "options")
