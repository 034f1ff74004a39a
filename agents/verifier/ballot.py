"""One run's independent attempts: drawn in turn from every model, and counted by their answers."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from thinkpause.agents.case import Case
from thinkpause.agents.responder import Responder
from thinkpause.agents.verifier import views
from thinkpause.agents.verifier.answers import (
    could_be_meant,
    is_sentence,
    plain_numbers,
    reported,
    same,
)
from thinkpause.agents.verifier.seats import Seat, cause_of
from thinkpause.agents.verifier.voice import Unusable
from thinkpause.agents.verifier.working import Working, worked
from thinkpause.checking.numbers import figures
from thinkpause.events import Call, Event, Note, Step
from thinkpause.support import Vote

_MOST_LOST_IN_A_ROW = 3


@dataclass(eq=False)
class _Source:
    """One model that makes attempts, by the method of `seat`."""

    seat: Seat
    responder: Responder | None
    asked: int = 0
    latest: int = 0
    """The number of the last attempt that it made, among all of them."""
    lost: int = 0
    """Attempts in a row that gave no vote."""
    failure: str = ""


_Attempt = tuple[_Source, asyncio.Task[tuple[Working, int]]]


class Ballot:
    """`author` is the Solver's model. Each attempt is made once in a run."""

    def __init__(self, seats: Sequence[Seat], author: Responder | None, seconds: float) -> None:
        self._seats, self._author, self._seconds = seats, author, seconds
        self._sources: list[_Source] = []
        self._pending: list[_Attempt] = []
        self._workings: list[tuple[Vote, Working]] = []
        self._first_steps: Sequence[Step] = ()
        self._made: Counter[Seat] = Counter()
        self._incomparable = False
        self.votes: list[Vote] = []
        self.lost = 0

    def enter(self, vote: Vote, steps: Sequence[Step]) -> None:
        """Only the Solver's first answer counts, since a later one has been told of the others."""
        if not self.votes:
            self.votes, self._first_steps = [vote], steps

    def open(self, case: Case) -> None:
        """Start the first attempt of each verifier that takes the case and has made none."""
        for seat in self._seats:
            if not self._made[seat] and seat.takes(case):
                self._sources.append(source := _Source(seat, seat.responder))
                self._start(source, case)

    @property
    def left(self) -> int:
        seats = {source.seat for source in self._able()}
        return len(self._pending) + sum(seat.attempts - self._made[seat] for seat in seats)

    @property
    def failure(self) -> str:
        return next((source.failure for source in self._sources if source.failure), "")

    def _able(self) -> list[_Source]:
        author, sources = self._author, self._sources
        # A script holds the Solver's own turns, and is no model to draw from.
        live = sources and author and author.client and not author.scripted
        if live and not any(_same_model(source.responder, author) for source in sources):
            sources.append(_Source(sources[0].seat, author))
        return [
            source
            for source in ([] if self._incomparable else sources)
            if self._made[source.seat] < source.seat.attempts
            and not source.failure
            and source.lost < _MOST_LOST_IN_A_ROW
            # The Solver's model adds to a disagreement, and can't stand in for the Verifier's.
            and (source.responder is source.seat.responder or len(self.votes) > 1)
        ]

    def _start(self, source: _Source, case: Case) -> None:
        # Two verifiers on one model must not send it the same request.
        number = sum(s.asked for s in self._sources if _same_model(s.responder, source.responder))
        blind = replace(views.narrow(case, "blind"), attempt=number)
        source.asked += 1
        self._made[source.seat] += 1
        source.latest = self._made.total()
        self._pending.append((source, asyncio.create_task(self._attempt(source, blind))))

    async def _attempt(self, source: _Source, case: Case) -> tuple[Working, int]:
        calls: list[Call] = []

        def log(event: Event) -> None:
            if isinstance(event, Call):
                calls.append(event)
            case.log(event)

        seen = source.seat.voiced(replace(case, log=log), source.responder)
        try:
            async with asyncio.timeout(self._seconds):
                found = await source.seat.method.examine(seen)
        except Unusable as reason:
            found = Working((), None, str(reason))
        if not isinstance(found, Working):
            found = await asyncio.to_thread(worked, case.problem, str(found), case.background)
        return found, sum(call.usage.completion_tokens for call in calls)

    async def draw(self, case: Case, count: int = 1) -> None:
        """Count the attempts that are under way, starting enough to make them `count`."""
        while len(self._pending) < count and (able := self._able()):
            self._start(min(able, key=lambda source: source.latest), case)
        while self._pending:
            source, task = self._pending[0]
            await asyncio.wait([task])
            del self._pending[0]
            if error := task.exception():
                source.failure, self.lost = cause_of(error, self._seconds), self.lost + 1
                case.log(
                    Note(kind="attempt_failed", text=source.seat.failed(source.failure).detail)
                )
            else:
                await self._count(source, *task.result(), case)

    async def _count(self, source: _Source, working: Working, tokens: int, case: Case) -> None:
        model = source.responder.label if source.responder else ""
        about = "; ".join(filter(None, [model, working.remark]))
        title = f"{source.seat.name}, attempt {len(self.votes) + self.lost} ({about})"
        case.log(Note(kind="working", text="\n".join([title, *working.lines])))
        answer = await asyncio.to_thread(self._answer_of, working, case)
        source.lost = 0 if answer else source.lost + 1
        if answer is None:
            self.lost += 1
            return
        role, faults = source.seat.name, working.faults
        self.votes.append(Vote(answer=answer, role=role, model=model, tokens=tokens, faults=faults))
        self._workings.append((self.votes[-1], replace(working, answer=answer)))

    def _answer_of(self, working: Working, case: Case) -> str | None:
        """None, and no further attempt, if it can't be told whether it is the Solver's answer."""
        own, theirs = self.votes[0].answer, working.answer
        if theirs is None:
            return None
        # The words may hold a unit that makes two different numbers the same answer.
        if working.number and len(figures(own)) == 1 and not same(theirs, own):
            theirs = working.number
        agrees = same(theirs, own)
        if is_sentence(own) and self._first_steps and not is_sentence(theirs):
            # A sentence repeats the problem's numbers too, and only its result is the answer.
            texts = [step.text for step in self._first_steps]
            if number := reported(case.problem, texts, plain_numbers(own)):
                if same(theirs, number):
                    return own
                agrees = agrees and len(figures(own)) == 1
        if agrees is None or (not agrees and could_be_meant(theirs, own, case.other_readings)):
            self._incomparable = len(self.votes) == 1
            return None
        return self.spelling(theirs)

    def spelling(self, answer: str) -> str:
        """`answer` as the first vote for it has it."""
        known = dict.fromkeys(vote.answer for vote in self.votes)
        return answer if answer in known else next((k for k in known if same(k, answer)), answer)

    def workings(self, answer: str) -> list[Working]:
        """The attempts that reach `answer`, with one in words first."""
        found = [working for vote, working in self._workings if vote.answer == answer]
        return sorted(found, key=lambda working: working.formal)

    def steps_to(self, answer: str) -> Sequence[Step]:
        """A whole solution that leads to `answer`."""
        if answer == self.votes[0].answer and (self._first_steps or not self.workings(answer)):
            return self._first_steps  # none, in a run that was resumed after it
        working = self.workings(answer)[0]
        author = next(vote.role for vote, its in self._workings if its is working)
        *lines, last = working.ending_in_its_answer()
        steps = [*(Step(text=line) for line in lines), Step(text=last, answer=answer)]
        return [s.model_copy(update={"index": at, "author": author}) for at, s in enumerate(steps)]

    async def close(self) -> None:
        """Stop what the run ended without, so that its calls are on record."""
        tasks, self._pending = [task for _, task in self._pending], []
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _same_model(one: Responder | None, other: Responder | None) -> bool:
    return one is not None and other is not None and one.is_like(other)
