"""The Orchestrator as an AutoGen `Team`. Its loop is in `run.py`."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from contextlib import aclosing
from copy import copy
from pathlib import Path
from typing import Any, Literal

from autogen_agentchat.base import Team
from autogen_agentchat.messages import BaseChatMessage, TextMessage
from autogen_core import CancellationToken, ComponentModel
from autogen_core.models import ChatCompletionClient

from thinkpause.agents.built_in_agent import NO_COMPONENT
from thinkpause.agents.prompting import joined
from thinkpause.agents.responder import Responder, Speaker
from thinkpause.agents.roles import Role
from thinkpause.agents.solver.agent import Solver
from thinkpause.agents.summarizer.agent import Summarizer
from thinkpause.agents.verifier.agent import Verifier
from thinkpause.errors import InputError
from thinkpause.events import Event, Found, Intervention, Note, Pause, Start
from thinkpause.models.base import ModelClient
from thinkpause.models.clients import open_model
from thinkpause.orchestration import rules
from thinkpause.orchestration import trace as traces
from thinkpause.orchestration.corrections import check_intervention
from thinkpause.orchestration.panel import layers_of
from thinkpause.orchestration.person import Person
from thinkpause.orchestration.result import Message, RunResult, message_of, result_of
from thinkpause.orchestration.run import Run
from thinkpause.orchestration.state import Members
from thinkpause.settings import RunSettings
from thinkpause.transcript import Transcript

Task = str | BaseChatMessage | Sequence[BaseChatMessage] | None

# Measured on the embedded model; see docs/results.md.
_EMBEDDED = {"prefill": True, "ladder": ("patch",), "warnings": False, "max_steps": 40}
_SLOW_VERIFIER_SECONDS = 3600


class Orchestrator(Team):
    """Runs a Solver, pauses it for the verifiers, and goes back to the last good step.

    `model_client` is the Solver's model; with neither it nor `solver`, the embedded one is used.
    `verifiers` defaults to the symbolic Verifier, and `summarizer` to the ledger's summary.
    Any `RunSettings` field can also be given by name, and `rule` may be a function of the reviews.
    Runs on one Orchestrator share no state.
    """

    def __init__(
        self,
        model_client: ChatCompletionClient | None = None,
        verifiers: Sequence[Verifier | Speaker] | None = None,
        *,
        solver: Solver | Speaker | None = None,
        summarizer: Summarizer | Speaker | Literal["ledger"] | None = "ledger",
        roles: Sequence[Role | Speaker] = (),
        person: Person | None = None,
        settings: RunSettings | None = None,
        trace: str | Path | None = None,
        on_event: Callable[[Event], None] | None = None,
        name: str = "thinkpause",
        **changes: Any,
    ) -> None:
        if not isinstance(solver, Solver):
            solver = Solver(solver or model_client or open_model())
        if callable(rule := changes.get("rule")):
            own = getattr(rule, "__qualname__", type(rule).__name__)
            changes["rule"] = f"{getattr(rule, '__module__', '')}.{own}"
        settings = (settings or RunSettings()).merged(changes)
        if solver.responder.embedded:
            settings = RunSettings.parse(_EMBEDDED).merged(settings.model_dump(exclude_unset=True))
        if isinstance(summarizer, str):
            if summarizer != "ledger":
                raise InputError("summarizer should be a Summarizer, an agent, 'ledger' or None")
            summarizer = Summarizer()
        elif summarizer is not None and not isinstance(summarizer, Summarizer):
            summarizer = Summarizer(summarizer)
        self._verifiers = _named([Verifier()] if verifiers is None else verifiers)
        if any(map(_solves_on_the_cpu, self._verifiers)):
            patient = RunSettings(role_timeout=_SLOW_VERIFIER_SECONDS)
            settings = patient.merged(settings.model_dump(exclude_unset=True))
        self._members = Members(
            solver=solver,
            layers=layers_of(self._verifiers),
            summarizer=summarizer,
            roles=[role if isinstance(role, Role) else Role(role) for role in roles],
            person=person,
            settings=settings,
            rule=rule if callable(rule) else rules.named(settings.rule),
        )
        self._name, self._trace, self._on_event = name, trace, on_event
        self._runs: set[Run] = set()
        self._held = False
        self._latest: list[Event] = []

    @property
    def name(self) -> str:
        return self._name

    @property
    def description(self) -> str:
        return "Solves a mathematics problem, verifying each step."

    @property
    def settings(self) -> RunSettings:
        return self._members.settings

    async def run(
        self,
        *,
        task: Task = None,
        cancellation_token: CancellationToken | None = None,
        output_task_messages: bool = True,
        opening: str | None = None,
        intervention: Intervention | None = None,
        background: str = "",
    ) -> RunResult:
        """Solve `task`, or with none go on with the latest or the loaded run.

        `opening` is taken as the start of the Solver's first reply. `intervention` is made
        first, which forks a loaded run at a step or answers its question. `background` is shown to
        the models beside the problem, and the checker doesn't read it.
        """
        stream = self.run_stream(
            task=task,
            cancellation_token=cancellation_token,
            output_task_messages=output_task_messages,
            opening=opening,
            intervention=intervention,
            background=background,
        )
        async with aclosing(stream):
            return [item async for item in stream if isinstance(item, RunResult)][-1]

    async def run_stream(
        self,
        *,
        task: Task = None,
        cancellation_token: CancellationToken | None = None,
        output_task_messages: bool = True,
        opening: str | None = None,
        intervention: Intervention | None = None,
        background: str = "",
    ) -> AsyncGenerator[Message | RunResult, None]:
        """Like `run`, yielding each step and pause as it happens, and last the result."""
        asked = _task_messages(task)
        transcript = self._transcript(asked, background)
        messages: list[Message] = list(asked) if output_task_messages else []
        events = self._events(transcript, cancellation_token, opening, intervention)
        async with aclosing(events):
            async for event in events:
                if isinstance(event, Start):
                    for message in list(messages):
                        yield message
                if said := message_of(event, self.name):
                    messages.append(said)
                    yield said
        yield result_of(transcript, messages)

    async def stream_events(
        self,
        *,
        task: Task = None,
        cancellation_token: CancellationToken | None = None,
        opening: str | None = None,
        intervention: Intervention | None = None,
        background: str = "",
    ) -> AsyncGenerator[Event | Found, None]:
        """Like `run`, yielding the records of `thinkpause.events`, from `Start` to `End`.

        Each finding follows its `Pause` as a `Found`. Closing the stream cancels the run.
        """
        transcript = self._transcript(_task_messages(task), background)
        events = self._events(transcript, cancellation_token, opening, intervention)
        async with aclosing(events):
            async for event in events:
                yield event
                for finding in event.findings if isinstance(event, Pause) else ():
                    yield Found(finding=finding)

    def _transcript(self, asked: Sequence[BaseChatMessage], background: str) -> Transcript:
        transcript = Transcript(() if asked else self._latest)
        if asked:
            transcript.problem, transcript.background = joined(asked), background
        if not transcript.problem.strip():
            raise InputError("the problem is empty" if asked else "there is no run to go on with")
        return transcript

    async def _events(
        self,
        transcript: Transcript,
        cancellation_token: CancellationToken | None,
        opening: str | None,
        intervention: Intervention | None,
    ) -> AsyncGenerator[Event, None]:
        if intervention:
            last = len(transcript.steps) - 1
            at = last if intervention.step is None else intervention.step
            check_intervention(intervention, at, transcript.steps)
        self._members.solver.protocol.opening(transcript.problem)
        run = Run(self._members, transcript)
        news: asyncio.Queue[Event | None] = asyncio.Queue()
        writer = self._listen(transcript, news)
        transcript.append(self._start(transcript))
        self._latest = transcript.events
        self._runs.add(run)
        if self._held:
            run.running.clear()
        working = asyncio.create_task(run.finish(opening, intervention))
        working.add_done_callback(lambda _: news.put_nowait(None))
        try:
            # The run must have begun before it can be cancelled, or it would record no end.
            await asyncio.sleep(0)
            if cancellation_token:
                cancellation_token.link_future(working)
            while event := await news.get():
                yield event
        finally:
            working.cancel()
            await asyncio.wait([working])
            self._runs.discard(run)
            if writer:
                writer.close()
        if not working.cancelled():
            working.result()
        if writer and writer.failure:
            transcript.append(Note(kind="trace_failed", text=writer.failure))

    def _listen(
        self, transcript: Transcript, news: asyncio.Queue[Event | None]
    ) -> traces.TraceWriter | None:
        if self._trace and self._runs:
            raise InputError("runs at the same time can't share a trace file; use write_trace")
        writer = traces.TraceWriter(self._trace) if self._trace else None
        if writer:
            for event in transcript.events:
                writer.write(event)
            transcript.listeners.append(writer.write)
        transcript.listeners.append(news.put_nowait)
        if self._on_event:
            transcript.listeners.append(self._on_event)
        return writer

    def _responders(self) -> dict[str, Responder]:
        members = self._members
        roles: list[Any] = [members.solver, *self._verifiers, members.summarizer, *members.roles]
        return {role.name: role.responder for role in roles if role and role.responder}

    def _start(self, transcript: Transcript) -> Start:
        responders, layers = self._responders(), self._members.layers
        settings = self.settings.model_dump(mode="json") | {
            "protocol": self._members.solver.protocol.name,
            "summarizer": self._members.summarizer is not None,
            "verifiers": [
                {
                    "name": layer.verifier.name,
                    "layer": layer.kind,
                    "trigger": layer.trigger.name,
                    "view": layer.verifier.view,
                    "threshold": layer.verifier.threshold,
                    "method": layer.verifier.method if layer.kind == "model" else None,
                }
                for layer in layers
            ],
            "models": {
                role: responder.client.identity
                for role, responder in responders.items()
                if isinstance(responder.client, ModelClient)
            },
        }
        return Start(
            problem=transcript.problem,
            background=transcript.background,
            settings=settings,
            models={role: responder.label for role, responder in responders.items()},
            scripted=any(responder.scripted for responder in responders.values()),
        )

    def request_pause(self) -> None:
        """Pause for the verifiers and the person after the step in progress."""
        for run in self._runs:
            run.state.requested = True

    async def pause(self) -> None:
        """Hold every run between steps until `resume`."""
        self._held = True
        for run in self._runs:
            run.running.clear()

    async def resume(self) -> None:
        self._held = False
        for run in self._runs:
            run.running.set()

    async def reset(self) -> None:
        self._latest = []

    async def close(self) -> None:
        """Close the connections of our own model clients. They reopen if they are used again."""
        for responder in self._responders().values():
            if isinstance(responder.client, ModelClient):
                await responder.client.close()

    def dump_component(self) -> ComponentModel:
        raise NotImplementedError(NO_COMPONENT.format(type(self).__name__))

    def load_trace(self, path: str | Path) -> None:
        """Make a saved run the one that `run()` goes on with."""
        self._latest = traces.read_trace(path)

    async def save_state(self) -> Mapping[str, Any]:
        events = [event.model_dump(mode="json") for event in self._latest]
        return {"format": traces.FORMAT, "version": traces.VERSION, "events": events}

    async def load_state(self, state: Mapping[str, Any]) -> None:
        if state.get("format") != traces.FORMAT:
            raise InputError("this is not the saved state of an Orchestrator")
        traces.check_version(state.get("version"), "the state")
        saved = state.get("events")
        self._latest = (
            traces.read_events(enumerate(saved, 1), "the state", state["version"]) if saved else []
        )


def _task_messages(task: Task) -> Sequence[BaseChatMessage]:
    if isinstance(task, str):
        return [TextMessage(source="user", content=task)]
    return [task] if isinstance(task, BaseChatMessage) else task or []


def _solves_on_the_cpu(verifier: Verifier) -> bool:
    """Three solutions, on an engine that a study's other runs share, can take half an hour."""
    embedded = verifier.responder is not None and verifier.responder.embedded
    return embedded and verifier.method in ("work", "formalise")


def _named(given: Sequence[Verifier | Speaker]) -> list[Verifier]:
    """Verifiers with names that differ, since reviews and usage are filed by name."""
    named: dict[str, Verifier] = {}
    for entry in given:
        verifier = entry if isinstance(entry, Verifier) else Verifier(entry)
        if verifier.name in named:
            verifier = copy(verifier)
            verifier._name = f"{verifier.name}_{len(named) + 1}"
        named[verifier.name] = verifier
    return list(named.values())
