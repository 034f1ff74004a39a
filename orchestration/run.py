"""One run: take a step, pause, repair, and go on. `_loop` and `_pause` are the whole of it."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace

from thinkpause.agents.case import Case
from thinkpause.agents.prompting import briefing, built_in
from thinkpause.agents.seeing import ask_seeing
from thinkpause.agents.solver.replies import Remark, split_reasoning
from thinkpause.agents.verifier.panel import self_contained
from thinkpause.agents.verifier.views import render
from thinkpause.checking.grading import final_answer
from thinkpause.errors import ModelError
from thinkpause.events import End, Feedback, Intervention, Note, Pause, Status, Step
from thinkpause.orchestration.answers import Answers
from thinkpause.orchestration.corrections import Corrections
from thinkpause.orchestration.ending import ending
from thinkpause.orchestration.limits import Refusal, Stop
from thinkpause.orchestration.panel import RunPanel
from thinkpause.orchestration.state import State
from thinkpause.orchestration.team import Members
from thinkpause.orchestration.turns import Turns
from thinkpause.settings import When
from thinkpause.transcript import Transcript

_LONGEST_DEFENCE = 1000


class Run:
    def __init__(self, members: Members, transcript: Transcript) -> None:
        self.state = State(members, transcript)
        self.turns, self.corrections = Turns(self.state), Corrections(self.state)
        self.panel = RunPanel(self.state, self._defend)
        self.answers = Answers(self.state, self.panel)
        self.running = asyncio.Event()
        """Cleared to hold the run between steps."""
        self.running.set()
        self._failure = ""

    async def _loop(self) -> None:
        """Ends only by raising `Stop`. Leaving a reply's moves stops that reply."""
        while True:
            await self.running.wait()
            answered = False
            async with aclosing(self.turns.moves()) as moves:
                async for move in moves:
                    await self.running.wait()
                    if isinstance(move, Step):
                        await self.turns.take(move)
                        # The reply is closed first, so that the policy knows its length.
                        if answered := move.answer is not None:
                            break
                    elif not self._asks_pause(move):
                        continue
                    if not await self._pause():
                        self.state.interrupted = True
                        break
            if answered and not await self._pause():
                self.state.interrupted = True

    async def _pause(self) -> bool:
        """Verify, if a trigger fires. False when the rest of the reply must be dropped."""
        state = self.state
        await state.checker.follow(state.transcript.steps)
        case, state.requested = state.case(), False
        if pause := await self.panel.pause(case):
            state.log(pause)
            if pause.verdict == "fail" or not state.queue:
                state.dispute = ""  # it is heard for as long as the restored steps keep coming
            if state.members.person and (case.requested or case.final or pause.verdict == "fail"):
                change = await state.members.person.decide(pause, case)
                if change and not self.corrections.intervene(change, pause):
                    return False
            if pause.verdict == "fail":
                if not self.answers.doubted(pause):
                    self.corrections.repair(pause)
                return False
            if pause.verdict == "error":
                self._on_error(pause, case.final)
            if not self.answers.adopted and self.corrections.warn(pause):
                return False
        if case.final:
            await self._hear("end")
            raise Stop("answered")
        return not (pause and await self._hear("pause"))

    def _asks_pause(self, move: Remark | Note) -> bool:
        """Deal with a move that is not a step."""
        state = self.state
        if isinstance(move, Note):
            state.log(move)
        elif move.kind == "dispute":
            self.corrections.dispute(move.text)
        elif move.kind == "malformed":
            text = f"{move.text} {state.members.solver.protocol.reminder}"
            state.log(Feedback(kind="format", text=text))
        else:
            state.requested |= move.kind == "pause"
            return bool(state.transcript.steps)
        return False

    async def _defend(self, case: Case) -> str:
        """The Solver's answer to the objections in a debate. One that fails gives none."""
        solver = self.state.members.solver
        prompt = briefing(built_in("defence"), render(replace(case, dispute=""), case.budget))
        try:
            async with asyncio.timeout(self.state.settings.role_timeout):
                reply = await ask_seeing(solver.responder, solver.name, prompt, case)
        except (ModelError, TimeoutError) as error:
            cause = str(error) or "no answer in time"
            self.state.log(Note(kind="role_failed", text=f"{solver.name} failed: {cause}"))
            return ""
        return split_reasoning(str(reply or ""))[1].strip()[:_LONGEST_DEFENCE]

    def _on_error(self, pause: Pause, final: bool) -> None:
        cause = "; ".join(review.detail for review in pause.reviews if review.verdict == "error")
        if self.state.settings.on_error == "stop":
            raise Refusal("model_error", cause)
        if self.state.settings.on_error == "reject" and final:
            raise Refusal("rejected", cause)

    def _role_failed(self, name: str, error: Exception) -> None:
        self._failure = f"{name} failed: {str(error) or 'no answer in time'}"
        self.state.log(Note(kind="role_failed", text=self._failure))
        if (policy := self.state.settings.on_error) != "accept":
            raise Refusal("model_error" if policy == "stop" else "rejected", self._failure)

    async def _hear(self, when: When) -> bool:
        """Let the further roles speak. True if the Solver has something new to read."""
        state, spoke = self.state, False
        for role in (role for role in state.members.roles if role.when == when):
            try:
                async with asyncio.timeout(state.settings.role_timeout):
                    text = await role.speak(state.case())
            except (ModelError, TimeoutError) as error:
                self._role_failed(role.name, error)
                continue
            if role.answers and when == "start" and final_answer(text):
                self.corrections.write(text, role.name)
                break
            if text and (role.answers or when == "end"):
                state.log(Note(kind="role", text=f"{role.name}: {text}"))
            elif text:
                state.log(Feedback(kind="advice", text=text, source=role.name))
                spoke = True
        return spoke

    async def _read_pictures(self) -> None:
        """A Reader that fails leaves the pictures unread, unless `on_error` stops the run."""
        state, reader = self.state, self.state.members.reader
        if reader is None or not state.transcript.images or state.transcript.reading:
            return
        try:
            async with asyncio.timeout(state.settings.role_timeout):
                state.take_reading(await reader.figures(state.case()))
        except (ModelError, TimeoutError) as error:
            self._role_failed(reader.name, error)

    async def _begin(
        self, opening: str | Sequence[str] | None, change: Intervention | None
    ) -> None:
        state, steps = self.state, self.state.transcript.steps
        await self._read_pictures()
        await state.checker.follow(steps)
        state.interrupted = any(isinstance(e, End | Step) for e in state.transcript.events)
        if not state.interrupted:
            if background := state.transcript.background:
                text = f"{background}\n\nNow: {state.transcript.problem}"
                state.log(Feedback(kind="advice", text=text, source="conversation"))
            await self._hear("start")
        if opening and isinstance(opening, str):
            self.corrections.write(opening, "solver")
        elif opening:
            self.corrections.place(opening)
        self.panel.recall(state.transcript.pauses)
        objection = state.transcript.objection
        if change and not self.corrections.intervene(change, objection):
            return
        if objection:
            self.corrections.replay(objection.findings[0].step, steps[objection.findings[0].step :])
        elif steps and steps[-1].action and steps[-1].observation is None:
            self.corrections.replay(len(steps) - 1, steps[-1:])
        elif steps and steps[-1].answer is not None:
            state.queue.append(Remark("verify"))

    async def finish(
        self, opening: str | Sequence[str] | None, change: Intervention | None
    ) -> None:
        """Run to the end, and record how it ended."""
        state = self.state
        status: Status = "cancelled"
        detail = "the run was cancelled"
        try:
            stop = await self._until_stopped(opening, change)
            await self.panel.ballot.close()
            if not isinstance(stop, Refusal) and await self.answers.save(stop):
                stop = Stop("answered", self.answers.doubt)
            status, detail = stop.status, stop.detail
        except Exception as error:
            detail = f"stopped by {type(error).__name__}: {error}"
            raise
        finally:
            try:
                await self.panel.ballot.close()
            finally:
                state.log(ending(state, self.panel, status, detail, self._failure))

    async def _until_stopped(
        self, opening: str | Sequence[str] | None, change: Intervention | None
    ) -> Stop:
        state = self.state
        clock = asyncio.timeout(state.settings.max_seconds)
        try:
            async with clock:
                await self._begin(opening, change)
                tools = {schema["name"] for schema in state.toolbox.schemas} - {"ask_user"}
                if all(map(self_contained, tools)):
                    self.panel.begin(state.case())
                await self._loop()
        except Stop as stop:
            return stop
        except ModelError as error:
            return Stop("model_error", str(error))
        except Exception:
            if not clock.expired():
                raise
        return Stop("budget", f"the run used its {state.settings.max_seconds:g} s")
