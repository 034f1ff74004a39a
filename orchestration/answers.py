"""Sees to it that a run ends with the best-supported answer, and that no opinion costs it one."""

from collections.abc import Sequence

from thinkpause.events import Note, Pause, Retraction, Step
from thinkpause.orchestration.limits import Stop
from thinkpause.orchestration.panel import RunPanel
from thinkpause.orchestration.state import State


class Answers:
    def __init__(self, state: State, panel: RunPanel) -> None:
        self._state, self._panel = state, panel
        self._withdrawn: tuple[Sequence[Step], Pause] | None = None
        """The first solution that an opinion withdrew, with the pause that did."""
        self.adopted = False
        """Whether another solution has been put in the place of the Solver's."""
        self.doubt = ""
        """Why an answer that was saved is in doubt."""

    def doubted(self, pause: Pause) -> bool:
        """Note a failed pause. True if it is dealt with, and the Solver is not to be sent back.

        Outvoted, the Solver gets one retry. After that the best-supported solution is taken.
        """
        state, panel = self._state, self._panel
        steps, errors = state.transcript.steps, [f for f in pause.findings if f.severity == "error"]
        if steps[-1].answer is None or any(finding.basis != "opinion" for finding in errors):
            return False
        self._withdrawn = self._withdrawn or (tuple(steps), pause)
        if not any(review.disagreement and review.verdict == "fail" for review in pause.reviews):
            return False
        if not panel.sent_back:
            panel.sent_back = True
            return False
        if self.adopted or not (better := self._better()):
            raise Stop("rejected", errors[0].evidence)
        self.adopted = True
        state.queue.extend(better[self._go_back_to(better) :])
        return True

    def _better(self) -> Sequence[Step]:
        """The best-supported solution, unless it would replace what a person wrote."""
        best, steps = self._panel.best, self._state.transcript.steps
        if best is None or any(step.author == "user" for step in steps):
            return ()
        return self._panel.ballot.steps_to(best)

    def _go_back_to(self, steps: Sequence[Step]) -> int:
        """Retract what `steps` don't begin with. Gives how many of them stand."""
        standing = self._state.transcript.steps
        pairs = enumerate(zip(standing, steps, strict=False))
        kept = next((at for at, (a, b) in pairs if a != b), min(len(standing), len(steps)))
        if kept < len(standing):
            self._state.retract(Retraction(step=kept))
        return kept

    async def save(self, stop: Stop) -> bool:
        """Decide on what there is, when a run can't go on. True if an answer then stands."""
        transcript = self._state.transcript
        if stop.status in ("answered", "cancelled", "needs_input"):
            return False
        if self._withdrawn:
            steps, objection = self._withdrawn
        elif stop.status == "budget" and self._state.case().final and not transcript.objection:
            steps, objection = tuple(transcript.steps), None
        else:
            return False
        pause = await self._restored(steps)
        if objection is None and pause and pause.verdict == "fail" and not self._panel.best:
            self._state.log(pause)
            return False
        self._state.log(Note(kind="stopped", text=f"{stop.status}: {stop.detail}"))
        if better := self._better():
            heard = await self._restored(better)
            if heard and heard.verdict != "fail":
                self._state.log(heard)
                return True
            pause = await self._restored(steps)
        self._keep(pause, objection, stop)
        return True

    async def _restored(self, steps: Sequence[Step]) -> Pause | None:
        """Make `steps` the standing ones, and judge them with no further call."""
        state = self._state
        for step in steps[self._go_back_to(steps) :]:
            state.log(step)
        await state.checker.follow(state.transcript.steps)
        return await self._panel.pause(state.case(), asking=False)

    def _keep(self, pause: Pause | None, objection: Pause | None, stop: Stop) -> None:
        """The answer stands with its doubt, which is a fault only if the retries were spent."""
        state, reviews = self._state, list(pause.reviews if pause else ())
        raised = [r for r in (objection.reviews if objection else ()) if r.verdict == "fail"]
        opinions = [review for review in raised if not review.disagreement]
        upheld = stop.status == "rejected" and bool(opinions)
        if objection and self._panel.support.state != "confirmed":
            self._panel.support = self._panel.support.model_copy(update={"state": "disputed"})
        self.doubt = f"the verifiers did not finish: {stop.detail}"
        if objection:
            self.doubt = f"a doubt is left open: {objection.findings[0].evidence}"
            self.doubt += "" if stop.status == "rejected" else f" The retry ended: {stop.detail}"
        if upheld and state.transcript.objection is objection:
            return
        reviews += opinions
        if not upheld:
            opened = {"verdict": "unchecked"}
            reviews = [r.model_copy(update=opened) if r.verdict == "fail" else r for r in reviews]
        state.log(
            Pause(
                step=len(state.transcript.steps) - 1,
                trigger="final",
                verdict="fail" if upheld else "unchecked",
                findings=tuple(f for review in opinions if upheld for f in review.findings),
                reviews=tuple(reviews),
            )
        )
