"""Gives each role of a scenario its client, scripted or live, and builds the team."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from autogen_core.models import ChatCompletionClient, RequestUsage

from thinkpause.errors import InputError, ModelError, ToolError
from thinkpause.models.base import Reply
from thinkpause.models.clients import open_model
from thinkpause.models.scripted import ScriptedClient
from thinkpause.orchestration.config import build_team
from thinkpause.orchestration.endpoints import settings_of
from thinkpause.orchestration.orchestrator import Orchestrator
from thinkpause.scenarios.harness.scenario import Line, Scenario
from thinkpause.settings import Config, ModelSettings, RoleConfig, VerifierConfig, unknown


@dataclass
class Models:
    """What the command line says of the models, and the live clients that were opened for it."""

    scripted: bool = False
    model: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `ModelSettings`, laid over the scenario's."""
    verifier_model: str | None = None
    verifier_base_url: str | None = None
    config: Config = field(default_factory=Config)
    """Lies under a scenario's own team."""
    _opened: dict[str, ChatCompletionClient] = field(default_factory=dict)

    def live(self, settings: ModelSettings) -> ChatCompletionClient:
        if (key := settings.model_dump_json()) not in self._opened:
            self._opened[key] = open_model(settings)
        return self._opened[key]

    async def close(self) -> None:
        for client in self._opened.values():
            await client.close()


class Roles:
    """One run's clients. Scripts start from their first line for each repeat."""

    def __init__(self, scenario: Scenario, models: Models, repeat: int = 0) -> None:
        self._scenario, self._models, self._repeat = scenario, models, repeat
        self._scripts = {
            role: ScriptedClient([_reply(line) for line in lines])
            for role, lines in scenario.script.items()
            if models.scripted or role in scenario.always_scripted
        }

    def team(self) -> Orchestrator:
        team = self._scenario.team
        if callable(team):
            made = team(*self.clients_for(team))
            if not isinstance(made, Orchestrator):
                raise InputError(f"team should return an Orchestrator, not {type(made).__name__}")
            return made
        tools = [_stand_in(name, results) for name, results in self._scenario.tools.items()]
        config = self._config(team or Config())
        roles = _asks_a_model(config)
        self._require(list(roles), [role for role, asks in roles.items() if asks])
        return build_team(config, open_client=self._open, tools=tools, clients=self._scripts)

    def clients_for(self, function: Callable[..., Any]) -> list[ChatCompletionClient]:
        """The Solver's, and then those of the roles that its other parameters name."""
        roles = ["solver", *list(inspect.signature(function).parameters)[1:]]
        self._require(roles, roles)
        models = self._models
        config = Config(model=models.config.model.merged(models.model))
        judging = {"model": models.verifier_model, "base_url": models.verifier_base_url}
        judge = RoleConfig.parse({"model": {key: value for key, value in judging.items() if value}})
        others = settings_of(config, judge, "verifier")
        return [
            self._scripts.get(role) or self._open(config.model if role == "solver" else others)
            for role in roles
        ]

    def _require(self, roles: Sequence[str], speaking: Sequence[str]) -> None:
        for role in self._scenario.script:
            if role not in roles:
                raise InputError(f"replies: {unknown('role', role, list(roles))}")
        for role in speaking if self._models.scripted else ():
            if role not in self._scripts:
                raise InputError(f"--scripted needs replies for the role '{role}'")

    def _open(self, settings: ModelSettings) -> ChatCompletionClient:
        if self._models.scripted:
            raise InputError("--scripted needs replies for every role that asks a model")
        if settings.seed is not None:
            settings = settings.merged({"seed": settings.seed + self._repeat})
        return self._models.live(settings)

    def _config(self, own: Config) -> Config:
        models = self._models
        config = models.config.merged(own.model_dump(exclude_unset=True))
        config = config.merged({"model": models.model}, "options")
        if not models.scripted:
            return config.with_verifier(None, models.verifier_model, models.verifier_base_url)
        # What has no script and was not asked for is left to the parts that need no model.
        verifiers = []
        for name, entry in _verifiers(config).items():
            spoken_for = name in self._scripts or entry.agent or entry.layers
            verifiers.append(entry if spoken_for else entry.merged({"layers": "symbolic"}))
        summarizer = config.summarizer
        if not ("summarizer" in self._scripts or summarizer.agent or summarizer.kind):
            summarizer = summarizer.merged({"kind": "ledger"})
        return config.model_copy(update={"verifiers": tuple(verifiers), "summarizer": summarizer})


def _verifiers(config: Config) -> dict[str, VerifierConfig]:
    """By the names that `build_team` gives them."""
    named: dict[str, VerifierConfig] = {}
    entries = [VerifierConfig()] if config.verifiers is None else config.verifiers
    for place, entry in enumerate(entries, 1):
        name = entry.name or (entry.agent or "verifier").replace(":", ".").rpartition(".")[2]
        named[f"{name}_{place}" if name in named else name] = entry
    return named


def _asks_a_model(config: Config) -> dict[str, bool]:
    """For each role of the team."""
    summarizer = config.summarizer
    roles = {"solver": not config.solver.agent}
    roles["summarizer"] = summarizer.kind == "model" and not summarizer.agent
    for name, entry in _verifiers(config).items():
        roles[name] = not entry.agent and entry.layers != "symbolic"
    for role in config.roles:
        roles[(role.agent or "role").rpartition(".")[2]] = role.agent in (None, "planner", "router")
    return roles


def _reply(line: Line) -> str | Reply | Exception:
    if line.error is not None:
        return ModelError(line.error)
    if line.finish == "stop":
        return line.text
    return Reply(
        finish_reason=line.finish, content=line.text, usage=RequestUsage(0, 0), cached=False
    )


def _stand_in(name: str, results: Mapping[str, str]) -> Callable[..., str]:
    def key(text: str) -> str:
        return "".join(text.casefold().split())

    known = {key(given): result for given, result in results.items()}

    def tool(input: str) -> str:
        if key(input) not in known:
            raise ToolError("not_found", f"there is nothing for {input}", "try another input")
        return known[key(input)]

    tool.__name__, tool.__doc__ = name, f"Gives the {name.replace('_', ' ')} for an input."
    return tool
