"""The Orchestrator as an AutoGen `Team`. Its loop is in `run.py`."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import Any

from autogen_agentchat.base import Team
from autogen_agentchat.messages import BaseChatMessage, TextMessage
from autogen_core import CancellationToken, ComponentModel
from autogen_core.models import ChatCompletionClient

from thinkpause.agents.built_in_agent import NO_COMPONENT
from thinkpause.agents.prompting import problem_in
from thinkpause.agents.reader.agent import Reader
from thinkpause.agents.responder import Speaker
from thinkpause.agents.roles import Role
from thinkpause.agents.solver.agent import Solver
from thinkpause.agents.verifier.agent import Verifier
from thinkpause.agents.verifier.given import GivenWork, VerifierResult
from thinkpause.agents.verifier.panel import Panel
from thinkpause.errors import InputError
from thinkpause.events import Event, Found, Intervention, Note, Pause, Start
from thinkpause.files.pictures import Source
from thinkpause.models.base import ModelClient
from thinkpause.models.clients import open_model
from thinkpause.orchestration import trace as traces
from thinkpause.orchestration.corrections import check_intervention
from thinkpause.orchestration.person import Person
from thinkpause.orchestration.result import Message, RunResult, message_of, result_of
from thinkpause.orchestration.run import Run
from thinkpause.orchestration.start import start_of
from thinkpause.orchestration.team import SummarizerChoice, assemble
from thinkpause.settings import RunSettings
from thinkpause.support import Vote
from thinkpause.transcript import Transcript

Task = str | BaseChatMessage | Sequence[BaseChatMessage] | None


class Orchestrator(Team):
    """Runs a Solver, pauses it for the verifiers, and goes back to the last good step.

    `model_client` is the Solver's model; with neither it nor `solver`, the embedded one is used.
    The Verifier and the Summarizer default to the Solver's model, where it is fit for their jobs.
    A `reader` reads a task's pictures, so that the Solver's figures can be traced to them.
    Any `RunSettings` field can also be given by name, and `rule` and `policy` may be objects.
    Runs on one Orchestrator share no state.
    """

    def __init__(
        self,
        model_client: ChatCompletionClient | None = None,
        verifiers: Sequence[Verifier | Speaker] | None = None,
        *,
        solver: Solver | Speaker | None = None,
        summarizer: SummarizerChoice = "usual",
        roles: Sequence[Role | Speaker] = (),
        reader: Reader | Speaker | None = None,
        person: Person | None = None,
        settings: RunSettings | None = None,
        trace: str | Path | None = None,
        on_event: Callable[[Event], None] | None = None,
        name: str = "thinkpause",
        **changes: Any,
    ) -> None:
        if not isinstance(solver, Solver):
            solver = Solver(solver or model_client or open_model())
        self._members = assemble(
            solver, verifiers, summarizer, roles, person, settings or RunSettings(), changes, reader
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

    @property
    def clients(self) -> dict[str, ChatCompletionClient]:
        """The model client of each role that has one."""
        return {role: r.client for role, r in self._members.responders.items() if r.client}

    async def run(
        self,
        *,
        task: Task = None,
        cancellation_token: CancellationToken | None = None,
        output_task_messages: bool = True,
        opening: str | Sequence[str] | None = None,
        intervention: Intervention | None = None,
        background: str = "",
    ) -> RunResult:
        """Solve `task`, or with none go on with the latest or the loaded run.

        `opening` is taken as the start of the Solver's first reply, as text or as its steps.
        `intervention` is made first, which forks a loaded run at a step or answers its question.
        `background` is what was said before the problem.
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
        opening: str | Sequence[str] | None = None,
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
        opening: str | Sequence[str] | None = None,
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

    async def check(
        self,
        problem: str,
        steps: Sequence[str] | str,
        background: str = "",
        images: Sequence[Source] = (),
    ) -> VerifierResult:
        """What this team's verifiers make of a given solution. The Solver is not asked."""
        return await self._given().solution(problem, steps, background, images)

    async def check_messages(
        self, messages: Sequence[Any], start: int = 0, votes: Sequence[Vote] = ()
    ) -> VerifierResult:
        """What they make of the assistant's messages from the index `start` on.

        A retry that was told of an earlier check's `votes` has none, and is held against those.
        """
        return await self._given().conversation(messages, start, votes)

    def _given(self) -> GivenWork:
        members = self._members
        panel = Panel(members.seats, members.policy, members.settings)
        if members.settings.calibration:  # it holds only for work of the Solver's model
            panel.author = members.solver.responder.label
        return GivenWork(panel, members.checks, members.formulas, members.reader)

    def _transcript(self, asked: Sequence[BaseChatMessage], background: str) -> Transcript:
        transcript = Transcript(() if asked else self._latest)
        if asked:
            transcript.problem, transcript.images = problem_in(asked)
            transcript.background = background
        if not transcript.problem.strip():
            raise InputError("the problem is empty" if asked else "there is no run to go on with")
        return transcript

    async def _events(
        self,
        transcript: Transcript,
        cancellation_token: CancellationToken | None,
        opening: str | Sequence[str] | None,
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
        transcript.append(start_of(self._members, transcript))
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
        for responder in self._members.responders.values():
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
