"""Builds a team from a `Config`, and a `Config` from a TOML file."""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from autogen_core.models import ChatCompletionClient

from thinkpause import plugins
from thinkpause.agents.reader.agent import Reader
from thinkpause.agents.roles import Planner, Role, Router
from thinkpause.agents.solver.agent import Solver
from thinkpause.agents.solver.toolbox import usual_tools
from thinkpause.agents.summarizer.agent import Summarizer
from thinkpause.agents.verifier.agent import Verifier
from thinkpause.errors import InputError
from thinkpause.events import Event
from thinkpause.files.decoding import decode
from thinkpause.models.clients import open_model
from thinkpause.orchestration.endpoints import settings_of
from thinkpause.orchestration.orchestrator import Orchestrator
from thinkpause.orchestration.person import Person
from thinkpause.orchestration.team import usual_summarizer, usual_verifier
from thinkpause.settings import (
    Config,
    ExtraRoleConfig,
    ModelSettings,
    RoleConfig,
    VerifierConfig,
)

_SERVICES = ("wikipedia", "documents", "wolfram")
_PATHS = ("prompt_file", "examples_file", "documents", "formulas", "calibration")


def _read(path: str | Path, what: str) -> str:
    try:
        return decode(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"can't read the {what} {path}: {error.strerror}") from None


def load_config(path: str | Path) -> Config:
    """Read a TOML file. Its paths and modules are found beside it. Nothing is imported yet."""
    try:
        data = tomllib.loads(_read(path, "config file"))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    folder = Path(path).resolve().parent
    plugins.look_in(str(folder))
    return Config.parse(anchored(data, folder), str(path))


def anchored(value: Any, folder: Path, key: str = "") -> Any:
    """A file's tables, with the paths in them taken from `folder`."""
    if isinstance(value, dict) and key not in ("extra_body", "options"):
        return {name: anchored(inner, folder, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [anchored(inner, folder, key) for inner in value]
    if isinstance(value, str) and key in _PATHS:
        return str(folder / Path(value).expanduser())
    return value


def build_team(
    config: Config,
    *,
    open_client: Callable[[ModelSettings], ChatCompletionClient] = open_model,
    person: Person | None = None,
    trace: str | Path | None = None,
    on_event: Callable[[Event], None] | None = None,
    tools: Sequence[Any] = (),
    verifiers: Sequence[Verifier] = (),
    clients: Mapping[str, ChatCompletionClient] | None = None,
) -> Orchestrator:
    """The team that `config` describes. This imports the plug-ins that it names.

    `tools` and `verifiers` join those that `config` gives. `clients` gives a role its client, by
    the role's name, and `open_client` opens the others'.
    """
    build = _Builder(config, open_client, clients or {})
    solver = build.solver(tools)
    return Orchestrator(
        solver=solver,
        verifiers=[*build.verifiers(), *verifiers],
        summarizer=build.summarizer(),
        roles=[build.role(role) for role in config.roles],
        reader=build.reader(config.reader) if config.reader else None,
        person=person,
        settings=config.run,
        trace=trace,
        on_event=on_event,
    )


def build_reader(
    config: Config, open_client: Callable[[ModelSettings], ChatCompletionClient] = open_model
) -> Reader:
    """The Reader that `config` describes, with no team around it."""
    if config.reader is None:
        raise InputError(
            "a picture needs a vision model to read it: "
            "give --reader-model NAME --reader-base-url URL"
        )
    return _Builder(config, open_client, {}).reader(config.reader)


class _Builder:
    def __init__(
        self,
        config: Config,
        open_client: Callable[[ModelSettings], ChatCompletionClient],
        given: Mapping[str, ChatCompletionClient],
    ) -> None:
        self._config, self._open, self._given = config, open_client, given
        self._clients: dict[str, ChatCompletionClient] = {}

    def _client(self, role: RoleConfig, name: str) -> ChatCompletionClient:
        """Roles on one model share a client, and so what it learns about the endpoint."""
        if name in self._given:
            return self._given[name]
        settings = settings_of(self._config, role, name)
        if (key := settings.model_dump_json()) not in self._clients:
            self._clients[key] = self._open(settings)
        return self._clients[key]

    def _usual_client(self, name: str) -> ChatCompletionClient | None:
        """For a role that names no model: that of `[model]`, or else the Solver's if it has one."""
        config = self._config
        if name in self._given or config.model.model:
            return self._client(RoleConfig(), name)
        return None if config.solver.agent else self._client(config.solver, "solver")

    def _speaker(self, role: RoleConfig, name: str) -> Any:
        return plugins.load(role.agent, "agents", {}) if role.agent else self._client(role, name)

    @staticmethod
    def _text(inline: str | None, file: str | None) -> str | None:
        return _read(file, "prompt file").strip() if file else inline

    def solver(self, further: Sequence[Any]) -> Solver:
        chosen = self._config.solver
        if isinstance(speaker := self._speaker(chosen, "solver"), Solver):
            return speaker
        return Solver(
            speaker,
            protocol=chosen.protocol,
            tools=[*(tool for name in chosen.tools for tool in self._tools(name)), *further],
            prompt=self._text(chosen.prompt, chosen.prompt_file),
            examples=self._text(chosen.examples, chosen.examples_file),
            max_observation=chosen.max_observation,
        )

    def _tools(self, name: str) -> list[Any]:
        config = self._config
        formulas = [path for verifier in config.verifiers or () for path in verifier.formulas]
        if name in _SERVICES:
            return [self._service(name)]
        usual = usual_tools(config.run.tool_timeout, tuple(formulas))
        built_in: dict[str, Any] = dict.fromkeys(_SERVICES) | {tool.name: tool for tool in usual}
        built_in["maths"] = [tool for tool in usual if tool.name != "ask_user"]
        found = plugins.load(name, "tools", built_in)
        return list(found) if isinstance(found, list | tuple) else [found]

    def _service(self, name: str) -> Any:
        from thinkpause.tools.search import Documents, Wikipedia
        from thinkpause.tools.wolfram import wolfram_tool

        if name == "wolfram":
            return wolfram_tool()
        if name == "wikipedia":
            return Wikipedia()
        if not (folder := self._config.solver.documents):
            raise InputError("the tool 'documents' needs a folder: set documents under [solver]")
        return Documents(folder)

    def verifiers(self) -> list[Verifier]:
        if self._config.verifiers is None:
            given = self._given.get("verifier")
            return [Verifier(given) if given else usual_verifier(self._usual_client("verifier"))]
        made: dict[str, Verifier] = {}
        for place, chosen in enumerate(self._config.verifiers, 1):
            name = chosen.name or (chosen.agent or "verifier").replace(":", ".").rpartition(".")[2]
            name = f"{name}_{place}" if name in made else name
            made[name] = self._verifier(chosen, name)
        return list(made.values())

    def _verifier(self, chosen: VerifierConfig, name: str) -> Verifier:
        speaker = None if chosen.layers == "symbolic" else self._speaker(chosen, name)
        if isinstance(speaker, Verifier):
            return speaker
        return Verifier(
            speaker,
            checks=[plugins.load(name, "checks", {}) for name in chosen.checks],
            prompt=self._text(chosen.prompt, chosen.prompt_file),
            tools=[tool for name in chosen.tools if speaker for tool in self._tools(name)],
            **chosen.model_dump(exclude={"checks", "tools", *RoleConfig.model_fields}),
        )

    def summarizer(self) -> Summarizer | None:
        chosen = self._config.summarizer
        if chosen.kind not in (None, "model"):
            return None if chosen.kind == "none" else Summarizer(window=chosen.kind == "window")
        prompt = self._text(chosen.prompt, chosen.prompt_file)
        if not (chosen.kind or chosen.agent or chosen.model or "summarizer" in self._given):
            return usual_summarizer(self._usual_client("summarizer"), prompt)
        speaker = self._speaker(chosen, "summarizer")
        return speaker if isinstance(speaker, Summarizer) else Summarizer(speaker, prompt=prompt)

    def reader(self, chosen: RoleConfig) -> Reader:
        speaker = self._speaker(chosen, "reader")
        prompt = self._text(chosen.prompt, chosen.prompt_file)
        return speaker if isinstance(speaker, Reader) else Reader(speaker, prompt=prompt)

    def role(self, chosen: ExtraRoleConfig) -> Role:
        prompt = self._text(chosen.prompt, chosen.prompt_file)
        name = (chosen.agent or "role").rpartition(".")[2]
        built_in = {"planner": Planner, "router": Router}
        found = plugins.load(chosen.agent, "agents", built_in) if chosen.agent else None
        if isinstance(found, type) and issubclass(found, Role):
            return found(self._client(chosen, name), **({"prompt": prompt} if prompt else {}))  # type: ignore[arg-type]
        if isinstance(found, Role):
            return found
        return Role(found or self._client(chosen, name), when=chosen.when, prompt=prompt or "")
