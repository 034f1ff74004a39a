"""Gets the next moves from the queue or the Solver, and enters steps in the transcript."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from thinkpause.agents.seeing import blind_note
from thinkpause.agents.solver.replies import Move, Remark
from thinkpause.errors import ContextLengthError, ModelError
from thinkpause.events import Action, Feedback, Intervention, Note, Retraction, Step
from thinkpause.models.base import BrokenReply
from thinkpause.models.images import CannotSee
from thinkpause.orchestration.limits import Stop
from thinkpause.orchestration.state import State

_MOST_BROKEN_REPLIES = 3


class Turns:
    def __init__(self, state: State) -> None:
        self._state = state
        self._broken = self._overflows = 0
        self._resuming = False
        """True from an interruption until the Solver writes a step that is new."""

    async def moves(self) -> AsyncGenerator[Move, None]:
        """What is queued, or else one reply of the Solver."""
        state, solver = self._state, self._state.members.solver
        if state.queue:
            while state.queue:
                yield state.queue.popleft()
            return
        self._resuming |= state.interrupted
        self._prepare()
        prompt = await state.prompter.next(state.case())
        try:
            reply = solver.turn(prompt, state.case(), state.toolbox, state.settings.stream)
            async with aclosing(reply), aclosing(self._within_limits(reply)) as moves:
                async for move in moves:
                    self._overflows = 0
                    yield move
            self._broken = 0
        except (ContextLengthError, BrokenReply) as error:
            self._recover(error)
        except CannotSee:
            if not (state.transcript.reading and state.prompter.sees):
                raise
            state.prompter.sees = False
            state.log(blind_note(solver.name, solver.responder))
            state.limits.forgive_turn()

    def _prepare(self) -> None:
        """Tell the Solver what it needs to know before it writes."""
        state, protocol = self._state, self._state.members.solver.protocol
        last = state.transcript.last
        state.limits.stop_at_cap()
        continuing = state.settings.prefill and protocol.continues and state.interrupted
        if isinstance(last, Step) and not (last.action or last.operation or continuing):
            mended = "The verifier corrected your last step. " if last.author == "patch" else ""
            state.log(Feedback(kind="continue", text=mended + protocol.go_on))
        if notice := state.limits.before_turn():
            state.log(notice)
        state.interrupted = False

    async def _within_limits(self, reply: AsyncGenerator[Move, None]) -> AsyncGenerator[Move, None]:
        """A reply's moves, without steps that it only repeats or that are past the cap."""
        state, limits = self._state, self._state.limits
        before = len(state.transcript.steps)
        # Asked to go on, a model often first repeats steps that still stand.
        repeats = [step.text for step in state.transcript.steps] if self._resuming else []
        last_thought = ""
        async for move in reply:
            if isinstance(move, Remark) and move.kind == "reasoning":
                limits.left += len(state.transcript.steps) - before
                state.log(Retraction(step=before, reason="reasoning"))
                continue
            if isinstance(move, Note) and move.kind == "cut_off":
                state.interrupted = True
            if not isinstance(move, Step):
                yield move
                continue
            plain = move.answer is None and move.action is None
            if plain and move.text in repeats:
                del repeats[: repeats.index(move.text) + 1]
                continue
            repeats, self._resuming = [], False
            if move.action and state.toolbox.lacks_input(state.toolbox.resolve(move.action)):
                yield Remark("malformed", f"The action {move.action.tool} had no input.")
                return
            if move.answer is None and limits.left <= 0:
                # The last turn is for the answer, which one thought may lead up to.
                state.interrupted = True
                if last_thought or not (plain and limits.closing):
                    return
                last_thought = move.text + "\n"
                continue
            limits.left, limits.idle = limits.left - 1, 0
            yield move.model_copy(update={"text": last_thought + move.text})

    def _recover(self, error: ModelError) -> None:
        """A reply that broke off is continued. A prompt that was too long gets one more try."""
        state = self._state
        if isinstance(error, BrokenReply):
            self._broken += 1
        else:
            self._overflows += 1
            state.prompter.overflowed()
        if self._broken > _MOST_BROKEN_REPLIES or self._overflows > bool(state.members.summarizer):
            raise error
        state.log(Note(kind="retry", text=str(error)))
        state.limits.forgive_turn()
        state.interrupted = True

    async def take(self, step: Step) -> None:
        """Run the step's action, if it has one that has not been run, and add the step."""
        state = self._state
        step = step.model_copy(update={"index": len(state.transcript.steps)})
        if step.action and step.observation is None:
            action = state.toolbox.resolve(step.action)
            step = step.model_copy(update={"action": action})
            if action.tool == "ask_user" and state.toolbox.has(action.tool):
                seen: dict[str, str | None] = {"observation": await self._ask(step, action)}
            else:
                seen = await state.toolbox.observe(action, state.transcript.steps)
            step = step.model_copy(update=seen)
        state.log(step)
        state.requested |= step.asks_pause
        if advice := state.limits.after_step(step):
            state.log(advice)

    async def _ask(self, step: Step, action: Action) -> str:
        state, person = self._state, self._state.members.person
        if person is None or (reply := await person.reply(action.text)) is None:
            state.log(step)
            raise Stop("needs_input", action.text)
        state.log(Intervention(kind="reply", step=step.index, text=reply))
        return reply
