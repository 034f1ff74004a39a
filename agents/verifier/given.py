"""Puts work that is already written before the verifiers: a solution, or an agent's messages."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from thinkpause.agents.case import Case
from thinkpause.agents.reader.agent import Reader
from thinkpause.agents.verifier.answers import closing_numbers, conclusion
from thinkpause.agents.verifier.panel import Panel
from thinkpause.checking.checker import Checker, check
from thinkpause.checking.figures.messages import check_messages
from thinkpause.checking.figures.pictured import pictured
from thinkpause.checking.reader.reply_text import split_reasoning
from thinkpause.checking.steps import solution_steps
from thinkpause.errors import InputError, ModelError
from thinkpause.events import Action, Call, Disagreement, Event, Grounds, Step, Usage
from thinkpause.files.pictures import MAX_IN_A_PROBLEM, Source, all_pages
from thinkpause.findings import CheckResult, StepReport
from thinkpause.messages import Message, read_messages
from thinkpause.support import Vote


class VerifierResult(CheckResult):
    """What `check` and `check_messages` of a Verifier or a team give."""

    evidence: tuple[Grounds, ...] = ()
    """What stands behind a `pass`."""
    disagreement: Disagreement | None = None
    scores: dict[int, float] = {}
    """From 0 to 1, by step. Of several verifiers' scores it is the lowest."""
    usage: dict[str, Usage] = {}
    """By role."""

    def in_words(self) -> str:
        """For the other agents of a group chat."""
        if self.verdict == "pass":
            return (
                f"APPROVE: no fault found; {self.steps_checked} of {self.steps} steps checked. "
                f"The answer is {self.support}."
            )
        if self.verdict == "error":
            return f"ERROR: {'; '.join(self.notes)}"
        if self.verdict == "unchecked":
            nothing = "nothing here could be checked. Write out each calculation"
            return f"UNCHECKED: {self.disagreement or nothing}."
        errors = [finding for finding in self.findings if finding.severity == "error"]
        return "REVISE: " + " ".join(
            f"Step {finding.step + 1} ({finding.code}): {finding.evidence}"
            for finding in errors
            if finding.step == self.first_error
        )


class GivenWork:
    """`panel` is asked once the checker, if it has a seat there, has refuted nothing."""

    def __init__(
        self,
        panel: Panel,
        checks: Sequence[Any],
        formulas: Sequence[str | Path],
        reader: Reader | None = None,
    ) -> None:
        self._panel, self._reader = panel, reader
        self._own: dict[str, Any] = {"checks": checks, "formulas": formulas}
        self._proves = any(seat.layer == "symbolic" for seat in panel.seats)
        self._asks = any(seat.layer == "model" for seat in panel.seats)

    async def solution(
        self,
        problem: str,
        steps: Sequence[str] | str,
        background: str = "",
        images: Sequence[Source] = (),
    ) -> VerifierResult:
        texts = solution_steps(steps)
        case = Case(problem, background=background)
        if images:
            case = replace(case, images=await asyncio.to_thread(all_pages, images))
            try:
                case = replace(
                    case, reading=await self._reader.figures(case) if self._reader else ""
                )
            except ModelError as error:
                failure = f"the Reader failed: {error}"
                return VerifierResult(verdict="error", steps=len(texts), notes=(failure,))
            background = pictured(background, case.reading)
        own: dict[str, Any] = {**self._own, "background": background}
        proved = CheckResult(verdict="unchecked", steps=len(texts))
        if self._proves:
            proved = await asyncio.to_thread(check, problem, texts, **own)
        if proved.verdict == "fail" or not texts:
            return VerifierResult(**dict(proved))
        written = [Step(index=index, text=text) for index, text in enumerate(texts)]
        case = await asyncio.to_thread(_concluded, replace(case, steps=written))
        if self._proves and self._asks:
            add = Checker(problem, **own).add
            reports = await asyncio.to_thread(lambda: list(map(add, texts)))
            case = replace(case, reports=[r.model_copy(update={"findings": ()}) for r in reports])
        return await self._heard(proved, case, lambda step: step)

    async def conversation(
        self, items: Sequence[Any], start: int = 0, votes: Sequence[Vote] = ()
    ) -> VerifierResult:
        """The checker reads every message from `start` on, and a model the last exchange."""
        self._panel.ballot.votes += votes
        messages = read_messages(items)
        proved = CheckResult(verdict="unchecked", steps=len(messages))
        if self._proves:
            proved = await asyncio.to_thread(check_messages, messages, start=start, **self._own)
        case, places = await asyncio.to_thread(_last_exchange, messages, proved)
        if proved.verdict == "fail" or not case.steps:
            return VerifierResult(**dict(proved))
        asking = len(votes) < 2
        try:
            if self._asks:
                case = replace(case, images=await asyncio.to_thread(_pictures, messages))
        except InputError as error:
            # A model that lacks part of the question would dispute a right answer.
            note = f"No model was asked, since it could not be shown the whole question: {error}"
            return VerifierResult(**dict(proved) | {"notes": (*proved.notes, note)})
        result = await self._heard(proved, case, lambda step: max(places[step], start), asking)
        # A model's span lies within one of the steps that a message was split into.
        unplaced = (
            f.model_copy(update={"span": (0, 0)}) for f in result.findings[len(proved.findings) :]
        )
        return result.model_copy(update={"findings": (*proved.findings, *unplaced)})

    async def _heard(
        self, proved: CheckResult, case: Case, place: Callable[[int], int], asking: bool = True
    ) -> VerifierResult:
        usage: dict[str, Usage] = {}

        def log(event: Event) -> None:
            if isinstance(event, Call):
                usage[event.role] = usage.get(event.role, Usage()) + event.usage

        if proved.verdict == "pass" and not any(report.checked for report in case.reports):
            first, *rest = case.reports or [StepReport()]
            case = replace(case, reports=[first.model_copy(update={"checked": 1}), *rest])
        try:
            pause = await self._panel.pause(replace(case, log=log), asking)
        finally:
            await self._panel.ballot.close()
        result = VerifierResult(**dict(proved) | {"support": self._panel.support}, usage=usage)
        if pause is None:
            return result
        opinions = [review for review in pause.reviews if review.layer == "model"]
        found = [f.model_copy(update={"step": place(f.step)}) for f in pause.findings]
        scored = [(place(step), score) for r in opinions for step, score in r.scores.items()]
        checked = {place(step) for review in pause.reviews for step in review.checked}
        grounds = dict.fromkeys(review.evidence for review in pause.reviews if review.evidence)
        return result.model_copy(
            update={
                "verdict": pause.verdict,
                "first_error": min((f.step for f in found if f.severity == "error"), default=None),
                "findings": (*proved.findings, *found),
                "steps_checked": max(len(checked), proved.steps_checked),
                "notes": (*proved.notes, *(review.detail for review in opinions if review.detail)),
                "evidence": tuple(grounds) if pause.verdict == "pass" else (),
                "disagreement": next((r.disagreement for r in opinions if r.disagreement), None),
                "scores": dict(sorted(scored, key=lambda pair: (pair[0], -pair[1]))),
            }
        )


def _pictures(messages: Sequence[Message]) -> tuple[str, ...]:
    """Any of them may matter to the latest question. An address is passed on, and never fetched."""
    if any(message.attachments for message in messages):
        raise InputError("it came with a file or a recording")
    urls = dict.fromkeys(url for message in messages for url in message.images)
    if len(urls) > MAX_IN_A_PROBLEM:
        raise InputError(f"it has more than {MAX_IN_A_PROBLEM} pictures")
    return tuple(
        page for url in urls for page in (all_pages(url) if url.startswith("data:") else [url])
    )


def _concluded(case: Case) -> Case:
    """`case` with the answer that its steps state or report."""
    texts, (*steps, last) = [step.text for step in case.steps], case.steps
    answer = None if last.action else conclusion(case.problem, texts)
    steps.append(last.model_copy(update={"answer": answer}))
    return replace(case, steps=steps, other_readings=tuple(closing_numbers(texts) - {answer}))


def _last_exchange(messages: Sequence[Message], proved: CheckResult) -> tuple[Case, list[int]]:
    """The latest question with what followed it, and the index of each step's message."""
    asked = next((m for m in reversed(messages) if m.role == "user" and m.text.strip()), None)
    first = asked.index + 1 if asked else 0
    results = [result for message in messages[first:] for result in message.results]
    steps: list[Step] = []
    places: list[int] = []
    for message in (message for message in messages[first:] if message.role == "assistant"):
        said = [Step(text=text) for text in solution_steps(split_reasoning(message.text)[1])]
        for call in message.calls:
            result = next((result for result in results if result.call_id == call.id), None)
            results = [other for other in results if other is not result]
            action = Action(tool=call.name, arguments=call.arguments, id=call.id)
            said.append(Step(text="", action=action, observation=result.text if result else ""))
        steps += [step.model_copy(update={"index": len(steps) + n}) for n, step in enumerate(said)]
        places += [message.index] * len(said)
    earlier = (m for m in messages if m.index < first - 1 or m.role == "system")
    background = "\n\n".join(filter(None, map(_told, earlier)))
    case = Case(asked.text if asked else "", steps, background=background)
    if not steps:
        return case, places
    left = list(proved.figures)
    reports = []
    for step, place in zip(steps, places, strict=True):
        within = step.action.text if step.action else step.text
        own = [f for f in left if f.step == place and f.text in within]
        left = [figure for figure in left if figure not in own]
        reports.append(StepReport(figures=tuple(own)))
    return replace(_concluded(case), reports=reports), places


def _told(message: Message) -> str:
    lines = [f"{message.role}: {message.text}"] * bool(message.text)
    lines += (f"{message.role} calls {call.name}: {call.arguments}" for call in message.calls)
    return "\n".join([*lines, *(f"tool result: {result.text}" for result in message.results)])
