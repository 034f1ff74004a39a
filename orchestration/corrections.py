"""Acts on a verdict: repairs a fault, passes on a warning, hears a dispute or a person."""

from collections.abc import Sequence

from thinkpause.agents.solver.replies import Remark
from thinkpause.errors import InputError
from thinkpause.events import Feedback, Intervention, Note, Pause, Retraction, Step
from thinkpause.findings import Finding
from thinkpause.orchestration.limits import Stop
from thinkpause.orchestration.panel import objection_key
from thinkpause.orchestration.repair import Ladder
from thinkpause.orchestration.state import State


class Corrections:
    def __init__(self, state: State) -> None:
        self._state = state
        self._ladder = Ladder(state.settings)
        self._disputable: list[Step] = []
        self._objection: Finding | None = None
        self._disputed: set[int] = set()
        self._warned: set[str] = set()

    def repair(self, pause: Pause) -> None:
        """Retract from the first fault, and tell the Solver why or write the mended step."""
        state, steps, fault = self._state, self._state.transcript.steps, pause.findings[0]
        faulty = steps[fault.step]
        outvoted = any(r.disagreement and fault in r.findings for r in pause.reviews)
        may_dispute = (
            fault.disputable
            and not outvoted
            and (fault.basis != "opinion" or fault.step not in self._disputed)
        )
        remedy = self._ladder.remedy(fault, faulty, may_dispute)
        if remedy is None or (state.limits.closing and not remedy.patch):
            raise Stop("rejected", f"step {fault.step + 1} was not mended: {fault.evidence}")
        disputable = may_dispute and remedy.retraction.reason == "fault"
        self._disputable = steps[fault.step :] if disputable else []
        self._objection = fault
        state.retract(remedy.retraction)
        if remedy.patch:
            protocol = state.members.solver.protocol
            state.queue.append(protocol.patched(faulty, remedy.patch, state.transcript.problem))
        if remedy.feedback:
            state.log(remedy.feedback)

    def warn(self, pause: Pause) -> bool:
        """Put each kind of warning to the Solver once. True if there was a new one."""
        state = self._state
        new = {
            found.code: found
            for found in pause.findings
            if found.severity == "warning" and found.code not in self._warned
        }
        if not new or not state.settings.warnings or state.limits.left <= 0:
            return False
        self._warned.update(new)
        doubts = " ".join(found.hint or found.evidence for found in new.values())
        text = f"{doubts} Nothing was withdrawn. Mend it if it matters, then give the final answer."
        state.log(Feedback(kind="warning", text=text, code=next(iter(new))))
        return True

    def dispute(self, reason: str) -> None:
        """Restore what a doubt withdrew.

        A model or an agent rules again, with the reason. The checker can't read a reason, so what
        it only inferred yields to it.
        """
        state, steps, self._disputable = self._state, self._disputable, []
        if not steps or steps[0].index != len(state.transcript.steps):
            text = "That can't be disputed, or has been already. Redo the step, then go on."
            state.log(Feedback(kind="format", text=text))
            return
        if self._objection and self._objection.basis == "inferred":
            state.waived.add(objection_key(self._objection, steps[0]))
        else:
            self._disputed.add(steps[0].index)
            state.dispute = reason or "no reason given"
        state.log(Note(kind="dispute", text=reason))
        state.queue.extend(steps)

    def intervene(self, change: Intervention, pause: Pause | None) -> bool:
        """Do as a person says. True if the transcript stands as it was, and the verdict with it."""
        state, steps = self._state, self._state.transcript.steps
        faulted = pause is not None and pause.verdict == "fail"
        at = change.step
        if at is None:
            at = pause.findings[0].step if pause and faulted else len(steps) - 1
        check_intervention(change, at, steps)
        state.log(change.model_copy(update={"step": at if at >= 0 else None}))
        match change.kind:
            case "accept":
                return True
            case "stop":
                raise Stop("cancelled", "stopped by the user")
            case "overrule" if faulted:
                # Another fault may lie behind this one, so the later steps are heard again.
                self.replay(at + 1, steps[at + 1 :])
                if not state.queue and steps[-1].answer is not None:
                    state.queue.append(Remark("verify"))
            case "overrule":
                state.retract(Retraction(step=at, reason="user"))
                text = f"The user withdrew your next step. {change.text} Redo it, then go on."
                state.log(Feedback(kind="hint", text=text, source="user"))
            case "edit":
                state.retract(Retraction(step=at, reason="user"))
                self.write(change.text, "user")
            case "redo":
                state.retract(Retraction(step=at, reason="user"))
            case "delete":
                self.replay(at, steps[at + 1 :])
            case "reply":
                self.replay(at, [steps[at].model_copy(update={"observation": change.text})])
            case "choose":
                if faulted or (steps and steps[-1].answer is not None) or change.step is not None:
                    state.retract(Retraction(step=at, reason="user"))
                state.log(
                    Feedback(kind="advice", text=f"Do this next: {change.text}", source="user")
                )
        return False

    def replay(self, start: int, steps: list[Step]) -> None:
        """Take `steps` anew, in place of those from `start` on."""
        if start < len(self._state.transcript.steps):
            self._state.retract(Retraction(step=start, reason="user"))
        self._state.queue.extend(steps)

    def place(self, texts: Sequence[str]) -> None:
        """Queue the Solver's opening steps as they are given. Only the last can be an answer."""
        state, steps = self._state, []
        for text in texts:
            moves = [
                m for m in state.members.solver.parse(text, state.case()) if isinstance(m, Step)
            ]
            acts = len(moves) == 1 and (moves[0].action or moves[0].operation)
            steps.append(moves[0].model_copy(update={"lead": "\n"}) if acts else Step(text=text))
            answer = moves[-1].answer if moves else None
        if steps and answer is not None:
            steps[-1] = steps[-1].model_copy(update={"answer": answer})
        state.queue.extend(steps)
        state.interrupted = True

    def write(self, text: str, author: str) -> None:
        """Queue steps that someone wrote in the Solver's place."""
        state = self._state
        moves = list(state.members.solver.parse(text, state.case()))
        steps = [move for move in moves if isinstance(move, Step)] or [Step(text=text)]
        steps[0] = steps[0].model_copy(update={"lead": "\n"})
        state.queue.extend(step.model_copy(update={"author": author}) for step in steps)
        state.interrupted = True


def check_intervention(change: Intervention, at: int, steps: list[Step]) -> None:
    """Raise an `InputError` if `change` can't be made at step `at`."""
    about_a_step = change.kind in ("edit", "delete", "overrule", "reply") or change.step is not None
    if about_a_step and not 0 <= at < len(steps):
        raise InputError(f"there is no such step: the solution has {len(steps)}")
    if change.kind in ("edit", "choose", "reply") and not change.text.strip():
        raise InputError(f"'{change.kind}' needs some text")
    if change.kind == "reply" and not ((call := steps[at].action) and call.tool == "ask_user"):
        raise InputError("the run is not waiting for a reply")
