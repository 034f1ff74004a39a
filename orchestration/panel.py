"""The verifiers within a run: when each is due, and which of their objections stand."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from thinkpause.agents.case import Case
from thinkpause.agents.verifier.panel import Panel
from thinkpause.agents.verifier.seats import Seat
from thinkpause.events import Pause, Review, Step
from thinkpause.findings import Finding
from thinkpause.orchestration import triggers
from thinkpause.orchestration.state import State
from thinkpause.support import Vote


def objection_key(finding: Finding, step: Step) -> tuple[str, str]:
    """The same for the same objection to the same words, wherever they now stand."""
    return finding.code, step.text


class RunPanel(Panel):
    """`defend` gives the Solver's answer to the objections in a debate."""

    def __init__(self, state: State, defend: Callable[[Case], Awaitable[str]]) -> None:
        members = state.members
        super().__init__(members.seats, members.policy, members.settings, members.solver.responder)
        self._state, self._transcript, self._defence = state, state.transcript, defend
        self._objectors: set[tuple[str, str]] = set()
        self.author = members.solver.responder.label

    @property
    def proves(self) -> bool:
        return any(seat.layer == "symbolic" for seat in self.seats)

    def begin(self, case: Case) -> None:
        """Set to work those who need no steps, if they are sure to be asked."""
        asked = [seat for seat in self.seats if seat.layer == "model"]
        solving = [seat for seat in asked if seat.solves]
        # A function of the case may want the steps, and a script's order would be upset.
        ready = all(triggers.is_live(seat) and not callable(seat.subject) for seat in solving)
        if self._settings.concurrent and solving and ready and solving[0].cost == asked[0].cost:
            self.ballot.open(case)

    def recall(self, pauses: Sequence[Pause]) -> None:
        """In a resumed run, the Solver's vote is the one from before it was told of the others."""
        told = (r.disagreement for p in pauses for r in p.reviews if r.verdict == "fail")
        if first := next(filter(None, told), None):
            self.ballot.enter(self._own_vote(self._state.case(), first.solver), ())

    async def pause(self, case: Case, asking: bool = True) -> Pause | None:
        if pause := await super().pause(case, asking):
            objecting = [r for r in pause.reviews if r.verdict == pause.verdict == "fail"]
            self._objectors = {(review.verifier, review.layer) for review in objecting}
        return pause

    def _reason_to_ask(self, seat: Seat, case: Case) -> str | None:
        if case.final and (case.new_steps or seat.solves):
            return "final"
        if not case.new_steps or seat.solves:
            return None
        if any(review.verdict == "fail" for review in case.reviews):
            return "escalation"
        trigger = triggers.as_trigger(seat.trigger or triggers.final_only)
        # One that reviews at the answer alone sees the mended step then.
        waits = seat.layer == "model" and trigger in (triggers.final_only, triggers.on_request)
        again = (seat.name, seat.layer) in self._objectors and not waits
        return trigger(case) or ("repair" if again else None)

    def _seen_by(self, seat: Seat, case: Case) -> Case:
        return replace(case, start=self._transcript.reviewed.get((seat.name, seat.layer), 0))

    async def _review(self, seat: Seat, case: Case) -> Review:
        review, broken = await super()._review(seat, case), self._state.checker.failures
        if seat.layer == "symbolic" and broken and review.verdict != "fail":
            return seat.failed(next(iter(broken.values())))
        return review

    def _stands(self, finding: Finding, case: Case) -> bool:
        """False once a person has overruled it, or the Solver has disputed a mere inference."""
        key = objection_key(finding, case.steps[finding.step])
        waived = finding.basis == "inferred" and key in self._state.waived
        return not waived and finding.step not in self._transcript.overruled

    def _own_vote(self, case: Case, answer: str) -> Vote:
        used = self._transcript.usage.get(self._state.members.solver.name)
        pauses = self._transcript.pauses
        faults = sum(
            r.layer == "symbolic" and r.verdict == "fail" for p in pauses for r in p.reviews
        )
        tokens = used.completion_tokens if used else 0
        return Vote(answer=answer, role="solver", model=self.author, tokens=tokens, faults=faults)

    def _can_pay(self) -> bool:
        return not self._state.limits.out_of_tokens

    async def _defend(self, case: Case) -> str:
        return await self._defence(case)
