"""Verifies by solving: attempts made without sight of the steps, compared with the Solver's."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from thinkpause.agents.case import Case, step_text
from thinkpause.agents.prompting import briefing, built_in
from thinkpause.agents.responder import Responder
from thinkpause.agents.solver.replies import split_reasoning
from thinkpause.agents.verifier import views
from thinkpause.agents.verifier.parting import part
from thinkpause.agents.verifier.verdicts import is_sentence
from thinkpause.agents.verifier.working import Working, formalised, worked
from thinkpause.checking.grading import grade
from thinkpause.checking.numbers import figures
from thinkpause.events import Disagreement, Note, Review, Step
from thinkpause.findings import Finding

_READERS: dict[str, Callable[[str, str], Working]] = {
    "work": worked,
    "work_again": worked,
    "formalise": formalised,
    "work_listed": worked,
    "solver_plain": worked,
}
# Each attempt is asked for in another way, so they differ even where sampling is off.
_ORDERS = {
    "work": ("work", "work_again", "formalise", "work_listed", "solver_plain"),
    "formalise": ("formalise", "work", "work_again", "work_listed", "solver_plain"),
}
MOST_ATTEMPTS = 5
OTHER_READINGS = "other readings"
"""In a case's memo, the further numbers of a closing sentence that the answer was picked from."""
_MOST_OBJECTIONS = 2


@dataclass
class _Memory:
    """What one verifier has done in one run."""

    attempts: list[asyncio.Task[Working]] = field(default_factory=list)
    shown: int = 0
    objected_to: list[Step] = field(default_factory=list)


def same(one: str, other: str) -> bool | None:
    """Either may be the rounded one."""
    verdicts = grade(one, other), grade(other, one)
    return None if verdicts == (None, None) else any(verdicts)


@dataclass(frozen=True)
class Independent:
    """One attempt that agrees passes the answer. Only two that agree with each other fault it."""

    name: str
    responder: Responder
    method: str
    attempts: int
    prompt: str | None
    """In place of the first attempt's instructions."""

    def _memory(self, case: Case) -> _Memory:
        memory: _Memory = case.memo.setdefault(f"attempts {self.name}", _Memory())
        return memory

    def attempt(self, case: Case, number: int = 0) -> asyncio.Task[Working]:
        """Each is made once in a run, however often the Solver answers, unless its call failed."""
        made = self._memory(case).attempts
        if number == len(made) or (made[number].done() and _failed(made[number])):
            made[number : number + 1] = [asyncio.create_task(self._solve(case, number))]
        return made[number]

    async def _solve(self, case: Case, number: int) -> Working:
        way = _ORDERS[self.method][number]
        instructions = self.prompt if self.prompt is not None and not number else built_in(way)
        prompt = briefing(instructions, case.question)
        reply = await self.responder.ask(self.name, prompt, views.narrow(case, "blind"))
        text = split_reasoning(str(reply or ""))[1].strip()
        return await asyncio.to_thread(_READERS[way], case.problem, text)

    async def review(self, case: Case, answer: str) -> Review | None:
        """None when no attempt gave an answer that can be compared with `answer`."""
        memory = self._memory(case)
        differing: list[Working] = []
        for number in range(self.attempts):
            working = await self.attempt(case, number)
            if number == memory.shown:
                memory.shown += 1
                case.log(Note(kind="working", text=self._told(working, number)))
            if working.answer is None:
                continue
            if working.number and len(figures(answer)) == 1:
                # The words may hold a unit that makes two different numbers the same answer.
                whole = await asyncio.to_thread(same, working.answer, answer)
                working = replace(working, answer=working.answer if whole else working.number)
            theirs = str(working.answer)
            if agrees := await asyncio.to_thread(same, theirs, answer):
                return Review(verdict="pass", checked=(len(case.steps) - 1,), evidence="agreement")
            if agrees is None or _could_be_meant(theirs, answer, case):
                break
            for other in differing:
                if await asyncio.to_thread(same, str(other.answer), theirs):
                    return await self._settled(case, answer, [other, working])
            differing.append(working)
        return _open(answer, differing) if differing else None

    def _told(self, working: Working, number: int) -> str:
        remark = f" ({working.remark})" if working.remark else ""
        return "\n".join([f"{self.name}, attempt {number + 1}{remark}", *working.lines])

    async def _settled(self, case: Case, answer: str, agreeing: Sequence[Working]) -> Review:
        """The Solver is told first where they part, then the whole working, and then left be."""
        objected = self._memory(case).objected_to
        if not objected or objected[-1] is not case.steps[-1]:
            objected.append(case.steps[-1])
        if case.dispute or len(objected) > _MOST_OBJECTIONS:
            return _open(answer, agreeing[:1])
        texts = [step_text(step) for step in case.steps]
        others, answers = [w.lines for w in agreeing], (answer, str(agreeing[0].answer))
        parting = await asyncio.to_thread(part, case.problem, texts, others, answers)
        where = f" They part here: neither reaches {parting.value}." if parting.value else ""
        hint = ["Two independent solutions reach another answer."]
        hint += [f"Your step gave {parting.value}, which neither has."] * bool(parting.value)
        if len(objected) > 1:
            hint.append("One of them is:\n" + "\n".join(agreeing[0].lines) + "\n")
        elif parting.instead:
            hint.append(f'At this point one of them has: "{parting.instead[:400]}"')
        doubt = Finding(
            step=parting.step,
            code="logic",
            evidence=f"Two independent attempts reach {agreeing[0].answer}, not {answer}.{where}",
            hint=" ".join([*hint, "Read the problem again."]),
            basis="opinion",
        )
        return Review(verdict="fail", findings=(doubt,))


def _could_be_meant(theirs: str, answer: str, case: Case) -> bool:
    """The wrong number may have been picked, or a sentence may hold the parts of an answer."""
    for sentence, other in ((theirs, answer), (answer, theirs)):
        if is_sentence(sentence) and set() < figures(other) <= figures(sentence):
            return True
    return any(figures(other) <= figures(theirs) for other in case.memo.get(OTHER_READINGS, ()))


def _failed(task: asyncio.Task[Working]) -> bool:
    return task.cancelled() or task.exception() is not None


def _open(answer: str, differing: Sequence[Working]) -> Review:
    theirs = tuple(str(working.answer) for working in differing)
    disagreement = Disagreement(solver=answer, verifier=theirs)
    return Review(verdict="unchecked", disagreement=disagreement, detail=str(disagreement))
