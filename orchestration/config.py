"""Builds a team from a `Config`, and a `Config` from a TOML file."""

import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from autogen_core.models import ChatCompletionClient

from thinkpause import plugins
from thinkpause.agents.roles import Planner, Role, Router
from thinkpause.agents.solver.agent import Solver
from thinkpause.agents.solver.toolbox import usual_tools
from thinkpause.agents.summarizer.agent import Summarizer
from thinkpause.agents.verifier.agent import Verifier
from thinkpause.errors import InputError
from thinkpause.events import Event
from thinkpause.files.decoding import decode
from thinkpause.models import catalogue, weights
from thinkpause.models.clients import open_model
from thinkpause.orchestration.orchestrator import Orchestrator
from thinkpause.orchestration.person import Person
from thinkpause.settings import (
    Config,
    ExtraRoleConfig,
    ModelSettings,
    RoleConfig,
    VerifierConfig,
)

_SERVICES = ("wikipedia", "documents", "wolfram")
_SAMPLING = {"temperature", "top_p", "seed"}
_PATHS = ("prompt_file", "examples_file", "documents", "formulas")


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
    if isinstance(value, dict) and key != "extra_body":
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
) -> Orchestrator:
    """The team that `config` describes. This imports the plug-ins that it names.

    `tools` are given to the Solver beside those that `config` names.
    """
    build = _Builder(config, open_client)
    solver = build.solver(tools)
    # A Solver that is no model brings none for the other jobs, and a small one can't do them.
    no_model = solver.responder.client is None and config.model.model is None
    known = catalogue.find(solver.responder.label) if solver.responder.embedded else None
    weak = no_model or (known is not None and not known[0].verifies)
    verifiers = config.verifiers
    if verifiers is None:
        verifiers = (VerifierConfig(layers="symbolic" if weak else "both"),)
    return Orchestrator(
        solver=solver,
        verifiers=[build.verifier(verifier) for verifier in verifiers],
        summarizer=build.summarizer(no_model or solver.responder.embedded),
        roles=[build.role(role) for role in config.roles],
        person=person,
        settings=config.run,
        trace=trace,
        on_event=on_event,
    )


def _embedded_instead(own: str | None, shared: str | None) -> bool:
    """A role that names an embedded model is not sent to the endpoint of a team that doesn't."""
    return bool(own and shared and catalogue.find(own) and not weights.is_embedded(shared))


class _Builder:
    def __init__(
        self, config: Config, open_client: Callable[[ModelSettings], ChatCompletionClient]
    ) -> None:
        self._config, self._open = config, open_client
        self._clients: dict[str, ChatCompletionClient] = {}

    def _client(self, role: RoleConfig) -> ChatCompletionClient:
        """Roles on one model share a client, and so what it learns about the endpoint."""
        own = role.model.model_dump(exclude_unset=True) if role.model else {}
        shared = self._config.model
        if "base_url" not in own and _embedded_instead(own.get("model"), shared.model):
            shared = ModelSettings(**shared.model_dump(include=_SAMPLING, exclude_unset=True))
        settings = shared.merged(own)
        if (key := settings.model_dump_json()) not in self._clients:
            self._clients[key] = self._open(settings)
        return self._clients[key]

    def _speaker(self, role: RoleConfig) -> Any:
        return plugins.load(role.agent, "agents", {}) if role.agent else self._client(role)

    @staticmethod
    def _text(inline: str | None, file: str | None) -> str | None:
        return _read(file, "prompt file").strip() if file else inline

    def solver(self, further: Sequence[Any]) -> Solver:
        chosen = self._config.solver
        if isinstance(speaker := self._speaker(chosen), Solver):
            return speaker
        return Solver(
            speaker,
            protocol=chosen.protocol,
            tools=[*(tool for name in chosen.tools for tool in self._tools(name)), *further],
            prompt=self._text(chosen.prompt, chosen.prompt_file),
            examples=self._text(chosen.examples, chosen.examples_file),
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

    def verifier(self, chosen: VerifierConfig) -> Verifier:
        speaker = None if chosen.layers == "symbolic" else self._speaker(chosen)
        if isinstance(speaker, Verifier):
            return speaker
        return Verifier(
            speaker,
            layers=chosen.layers,
            trigger=chosen.trigger,
            view=chosen.view,
            threshold=chosen.threshold,
            cost=chosen.cost,
            checks=[plugins.load(name, "checks", {}) for name in chosen.checks],
            formulas=chosen.formulas,
            prompt=self._text(chosen.prompt, chosen.prompt_file),
            name=chosen.name,
            method=None if speaker is None else chosen.method,
            attempts=chosen.attempts,
            subject=chosen.subject,
            tools=[tool for name in chosen.tools if speaker for tool in self._tools(name)],
        )

    def summarizer(self, modest: bool) -> Summarizer | None:
        chosen = self._config.summarizer
        kind = chosen.kind or ("model" if chosen.agent or chosen.model or not modest else "ledger")
        if kind != "model":
            return None if kind == "none" else Summarizer(window=kind == "window")
        if isinstance(speaker := self._speaker(chosen), Summarizer):
            return speaker
        return Summarizer(speaker, prompt=self._text(chosen.prompt, chosen.prompt_file))

    def role(self, chosen: ExtraRoleConfig) -> Role:
        prompt = self._text(chosen.prompt, chosen.prompt_file)
        built_in = {"planner": Planner, "router": Router}
        found = plugins.load(chosen.agent, "agents", built_in) if chosen.agent else None
        if isinstance(found, type) and issubclass(found, Role):
            return found(self._client(chosen), **({"prompt": prompt} if prompt else {}))  # type: ignore[arg-type]
        if isinstance(found, Role):
            return found
        return Role(found or self._client(chosen), when=chosen.when, prompt=prompt or "")
