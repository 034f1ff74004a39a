"""Gathers the verifiers' evidence for as long as the policy asks, and records its decision."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from thinkpause.agents.case import Case, step_text
from thinkpause.agents.responder import Responder
from thinkpause.agents.verifier.ballot import Ballot
from thinkpause.agents.verifier.contracts import Decision, Evidence, More, Policy
from thinkpause.agents.verifier.doubts import tally_review
from thinkpause.agents.verifier.seats import Seat, cause_of
from thinkpause.events import Note, Pause, Review
from thinkpause.findings import Finding
from thinkpause.models.tokens import estimate
from thinkpause.redaction import redact
from thinkpause.settings import RunSettings
from thinkpause.support import Support, Vote
from thinkpause.tools.solver_tools import maths_tools


@cache
def self_contained(tool: str) -> bool:
    """Whether a tool only calculates, and so brings in nothing that the problem doesn't hold."""
    return any(tool == maths.__name__ for maths in maths_tools())


def _can_be_solved_alone(case: Case) -> bool:
    """An attempt would see neither what a search found nor the objections that it is to rule on."""
    calls = (step.action for step in case.steps if step.action and not step.failure)
    observed = any(not self_contained(call.tool) for call in calls)
    appealed = any(review.verdict == "fail" for review in case.reviews)
    return case.final and bool(case.problem.strip()) and not (observed or appealed)


@dataclass
class _Hearing:
    """One pause in progress."""

    case: Case
    waiting: list[Seat]
    answer: str | None = None
    heard: dict[Seat, Review] = field(default_factory=dict)
    voting: list[Seat] = field(default_factory=list)
    """The verifiers whose attempts are being counted."""
    reasons: list[str] = field(default_factory=list)


class Panel:
    """The verifiers of one run, or of one given solution. Here every one of them is due."""

    def __init__(
        self,
        seats: Sequence[Seat],
        policy: Policy,
        settings: RunSettings,
        author: Responder | None = None,
    ) -> None:
        self.seats = sorted(seats, key=lambda seat: (seat.layer == "model", seat.cost))
        self._policy, self._settings = policy, settings
        self.ballot = Ballot([s for s in self.seats if s.solves], author, settings.role_timeout)
        self.support = Support()
        """Of the latest answer that was heard."""
        self.best: str | None = None
        """The best-supported answer, where that is another one."""
        self.sent_back = False
        self.author = ""
        """The model that wrote the steps."""

    async def pause(self, case: Case, asking: bool = True) -> Pause | None:
        """None if no verifier is due. Without `asking`, no model is called."""
        hearing = _Hearing(case, [seat for seat in self.seats if asking and seat.layer == "model"])
        hearing.reasons += ["request"] * (case.requested and not case.final)
        for seat in self.seats:
            if seat.layer == "symbolic" and self._is_due(seat, hearing, ()):
                review = hearing.heard[seat] = await self._review(seat, case)
                if review.verdict == "fail":  # no policy can overrule the checker
                    return _pause(hearing, Decision("fail"), list(hearing.heard.values()))
        if case.answer is not None:
            self.ballot.enter(self._own_vote(case, case.answer), case.steps)
            hearing.answer = await asyncio.to_thread(self.ballot.spelling, case.answer)
        if not asking and len(self.ballot.votes) > 1:
            hearing.voting = [seat for seat in self.seats if seat.solves][:1]
        await self._hear_next(hearing, showing=False)
        if not (hearing.reasons or case.final):
            return None
        decision, reviews = await self._decide(hearing, asking)
        for number in range(1, self._settings.debate_rounds * asking + 1):
            if not await self._debate(hearing, reviews, number):
                break
            decision, reviews = await self._decide(hearing, asking)
        if hearing.answer is not None:
            self._record(hearing.answer, decision)
        return _pause(hearing, decision, reviews) if hearing.reasons else None

    async def _decide(self, hearing: _Hearing, asking: bool) -> tuple[Decision, list[Review]]:
        while True:
            evidence = self._evidence(hearing, asking)
            try:
                ruling: Any = self._policy.decide(evidence)
                _require_possible(ruling, evidence)
            except Exception as error:
                detail = f"the policy failed: {redact(cause_of(error))}"
                failure = Review(verdict="error", verifier="policy", detail=detail)
                return Decision("error"), [*evidence.reviews, failure]
            if isinstance(ruling, Decision):
                break
            if ruling.what == "attempt":
                await self.ballot.draw(hearing.case, max(ruling.count, 1))
            else:
                await self._hear_next(hearing, ruling.showing)
        reviews = dict(hearing.heard)
        if hearing.voting:
            seat = hearing.voting[0]
            review = await tally_review(seat, hearing.case, self.ballot, evidence, ruling, asking)
            reviews[seat] = self._screened(review, hearing.case)
            if reviews[seat].verdict != review.verdict:
                hearing.heard[seat], hearing.voting = reviews[seat], []
                return await self._decide(hearing, asking)
        return ruling, [reviews[seat] for seat in self.seats if seat in reviews]

    def _evidence(self, hearing: _Hearing, asking: bool) -> Evidence:
        counted, left = (None, self.ballot.left) if hearing.voting else (1, 0)
        affordable = left if asking and self._can_pay() else 0
        return Evidence(
            reviews=tuple(hearing.heard.values()),
            votes=tuple(self.ballot.votes[:counted] if hearing.answer is not None else ()),
            answer=hearing.answer,
            unheard=len(hearing.waiting),
            attempts_left=affordable,
            attempts_lost=self.ballot.lost + left - affordable,
            sent_back=self.sent_back,
        )

    async def _hear_next(self, hearing: _Hearing, showing: bool) -> None:
        """Those that solve are heard together, since their attempts make one tally."""
        shown = tuple(r for r in hearing.heard.values() if showing and r.layer == "model")
        case, ballot = replace(hearing.case, reviews=shown), self.ballot
        while hearing.waiting:
            if not self._is_due(seat := hearing.waiting.pop(0), hearing, shown):
                continue
            if seat.solves and _can_be_solved_alone(case):
                ballot.open(case)
                await ballot.draw(case, 0)
                while len(ballot.votes) < 2 and ballot.left and self._can_pay():
                    await ballot.draw(case)
                if len(ballot.votes) > 1:
                    hearing.voting = [seat, *(other for other in hearing.waiting if other.solves)]
                    hearing.waiting = [other for other in hearing.waiting if not other.solves]
                    return
                if ballot.failure:
                    hearing.heard[seat] = seat.failed(ballot.failure)
                    return
            hearing.heard[seat] = await self._review(seat, case)
            return

    def _is_due(self, seat: Seat, hearing: _Hearing, shown: Sequence[Review]) -> bool:
        case = self._seen_by(seat, replace(hearing.case, reviews=shown))
        try:
            reason = self._reason_to_ask(seat, case) if seat.takes(case) else None
        except Exception as error:
            reason, hearing.heard[seat] = None, seat.failed(cause_of(error))
            hearing.reasons.append(getattr(seat.trigger, "name", "custom"))
        hearing.reasons += [reason] if reason else []
        return reason is not None

    async def _review(self, seat: Seat, case: Case) -> Review:
        seen = self._seen_by(seat, case)
        if all(other.layer == "model" for other in self.seats):
            # With no symbolic layer, nothing has been settled that a model should be told of.
            seen = replace(seen, reports=())
        return self._screened(await seat.review(seen, self._settings.role_timeout), case)

    def _screened(self, review: Review, case: Case) -> Review:
        findings = tuple(finding for finding in review.findings if self._stands(finding, case))
        if findings == review.findings:
            return review
        stands = any(finding.severity == "error" for finding in findings)
        verdict = "fail" if stands else "unchecked"
        return review.model_copy(update={"findings": findings, "verdict": verdict})

    async def _debate(self, hearing: _Hearing, reviews: Sequence[Review], number: int) -> bool:
        """While one objects, the Solver answers, and each rules again on what all have said."""
        opinions = [review for review in reviews if review.layer == "model"]
        objecting = [review.verdict == "fail" for review in opinions]
        if not any(objecting) or (number > 1 and all(objecting)):
            return False
        for review in opinions:
            hearing.case.log(Note(kind="debate", text=f"round {number}, {review}"))
        debated = replace(hearing.case, reviews=opinions, round=number)
        if answer := await self._defend(debated):
            hearing.case.log(Note(kind="debate", text=f"round {number}, the Solver: {answer}"))
            debated = replace(debated, dispute=answer)
        for seat in self.seats:
            if seat.layer == "model" and (seat in hearing.heard or seat in hearing.voting):
                hearing.heard[seat] = await self._review(seat, debated)
        hearing.voting = []
        return True

    def _record(self, answer: str, decision: Decision) -> None:
        votes, leads = self.ballot.votes, decision.answer in (None, answer)
        self.best = None if leads else decision.answer
        tally: dict[str, tuple[str, ...]] = {}
        for vote in votes if len(votes) > 1 or votes[0].answer == answer else ():
            tally[vote.answer] = (*tally.get(vote.answer, ()), vote.who)
        order = sorted(tally, key=lambda one: (one != (self.best or answer), -len(tally[one])))
        differ = not leads or (len(tally) > 1 and decision.state == "unconfirmed")
        self.support = Support(
            state="disputed" if differ else decision.state,
            tally={one: tally[one] for one in order} or {answer: (votes[0].who,)},
            confidence=decision.confidence if leads else None,
            votes=tuple(votes),
        )

    def _own_vote(self, case: Case, answer: str) -> Vote:
        tokens = estimate("\n".join(map(step_text, case.steps)))
        return Vote(answer=answer, role="solver", model=self.author, tokens=tokens)

    def _reason_to_ask(self, seat: Seat, case: Case) -> str | None:
        return "final"

    def _seen_by(self, seat: Seat, case: Case) -> Case:
        return case

    def _stands(self, finding: Finding, case: Case) -> bool:
        return True

    def _can_pay(self) -> bool:
        return True

    async def _defend(self, case: Case) -> str:
        return ""


def _require_possible(ruling: object, evidence: Evidence) -> None:
    if isinstance(ruling, More):
        if not (evidence.attempts_left if ruling.what == "attempt" else evidence.unheard):
            raise ValueError(f"it asked for another {ruling.what}, and there is none to be had")
    elif not isinstance(ruling, Decision):
        raise ValueError(f"it returned {ruling!r:.40}, not a Decision or More")
    elif ruling.answer not in (None, evidence.answer, *evidence.tally):
        raise ValueError(f"it chose the answer {ruling.answer!r:.40}, which nobody gave")
    else:
        Review(verdict=ruling.verdict), Support(state=ruling.state, confidence=ruling.confidence)


def _pause(hearing: _Hearing, decision: Decision, reviews: list[Review]) -> Pause:
    """A decision that faults what no one objects to adds a review of its own."""
    last, faulted = len(hearing.case.steps) - 1, decision.verdict == "fail"
    upheld = [review for review in reviews if review not in decision.dismissed]
    if faulted and all(review.verdict != "fail" for review in upheld):
        words = "The verifiers did not accept this step."
        found = Finding(code="logic", step=last, evidence=words, basis="opinion")
        reviews.append(Review(verdict="fail", verifier="policy", findings=(found,)))
        upheld.append(reviews[-1])
    findings = [
        finding
        for review in reviews
        for finding in review.findings
        if finding.severity == "warning" or (faulted and review in upheld)
    ]
    return Pause(
        step=last,
        trigger=next((reason for reason in hearing.reasons if reason != "interval"), "interval"),
        verdict=decision.verdict,
        findings=tuple(sorted(findings, key=lambda f: (f.severity != "error", f.step))),
        reviews=tuple(reviews),
    )
