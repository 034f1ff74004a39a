"""Verifies by testing a suspicion: a short ReAct loop, whose objection must survive a sum."""

import asyncio
import re
from collections.abc import Sequence
from typing import Any

from autogen_core.models import LLMMessage

from thinkpause.agents.case import Case, step_text
from thinkpause.agents.prompting import briefing, built_in
from thinkpause.agents.solver.protocols import Text, said, told
from thinkpause.agents.solver.replies import split_reasoning
from thinkpause.agents.solver.toolbox import Toolbox
from thinkpause.agents.verifier import views
from thinkpause.agents.verifier.answers import same
from thinkpause.agents.verifier.opinions import read_opinion, under_review
from thinkpause.agents.verifier.quantities import quantities
from thinkpause.agents.verifier.voice import Unusable
from thinkpause.errors import ToolError
from thinkpause.events import Note, Review, Step
from thinkpause.findings import Finding
from thinkpause.models.tokens import estimate
from thinkpause.tools.solver_tools import maths_tools

_MOST_TOOL_CALLS = 3
_VERDICT = re.compile(r"verdict\W{0,6}[:：](.*)", re.IGNORECASE | re.DOTALL)
_OBJECTION = re.compile(r"step\W{0,3}(\d{1,6})\W{1,6}is (?:wrong|incorrect)", re.IGNORECASE)
_CLEARANCE = re.compile(r"step\W{0,3}(\d{1,6})\W{1,6}is (?:correct|right)", re.IGNORECASE)
_RESERVATION = re.compile(r"\b(?:but|however|not|wrong|incorrect)\b", re.IGNORECASE)
_SHOULD = re.compile(r"should (?:give|be):? ([^\n=]*\d[^\n=]*)", re.IGNORECASE)
_MATHS = ("calculate", "solve", "simplify")


class Suspicion:
    """`tools` are the user's own, which are listed first, where a small model looks."""

    def __init__(self, prompt: str | None = None, tools: Sequence[Any] = ()) -> None:
        self._prompt, self._tools = prompt, tools

    async def examine(self, case: Case) -> Review:
        if not under_review(case):
            return Review(verdict="unchecked")
        maths, own = [t for t in maths_tools() if t.__name__ in _MATHS], Toolbox(self._tools)
        toolbox = Toolbox([*self._tools, *(tool for tool in maths if not own.has(tool.__name__))])
        instructions = built_in("suspicion") if self._prompt is None else self._prompt
        instructions = instructions.replace("{tools}", toolbox.listing())
        room = None if case.budget is None else case.budget - estimate(instructions) - 600
        messages: list[LLMMessage] = briefing(instructions, views.render(case, room))
        options = Text().options(toolbox.schemas)
        tests: list[Step] = []
        while True:
            reply = await case.needed_model.send(messages, case, **options)
            text = split_reasoning(str(reply or ""))[1].strip()
            step = _action_in(text, case)
            if not step or not step.action or len(tests) == _MOST_TOOL_CALLS:
                break
            action = toolbox.resolve(step.action)
            seen = await toolbox.observe(action, tests)
            tests.append(step.model_copy(update={"action": action, **seen}))
            case.log(Note(kind="suspicion", text=f"It tests {action}: {seen['observation']}"))
            last = "\nNow give your verdict." * (len(tests) == _MOST_TOOL_CALLS)
            thought = f"{step.text}\nAction: {action}".strip()
            messages += [said(thought), told(f"Observation: {seen['observation']}{last}")]
        results = [str(test.observation) for test in tests if not test.failure]
        return await asyncio.to_thread(_ruling, text, results, case)


def _action_in(text: str, case: Case) -> Step | None:
    while parsed := Text().read(text, case, True, False):
        for move in parsed.moves:
            if isinstance(move, Step) and move.action:
                return move
        text = "" if parsed.last else text[parsed.length :]
    return None


def _ruling(text: str, results: list[str], case: Case) -> Review:
    verdict = stated[1].strip() if (stated := _VERDICT.search(text)) else text
    if not (objection := _OBJECTION.search(verdict)):
        if stated and (cleared := _cleared(verdict, case)):
            return Review(verdict="pass", checked=cleared, evidence="review")
        opening = verdict.partition("\n")[0] if stated else verdict
        review = read_opinion(opening, case, 0)
        return _untested(verdict) if review.verdict == "fail" and not results else review
    if not 0 <= (at := int(objection[1]) - 1) < len(case.steps):
        raise Unusable(f"it objects to step {at + 1}, which doesn't exist")
    reason = " ".join(verdict.split())[:600]
    if (value := _expected(verdict) or (results[-1] if results else None)) is None:
        return _untested(reason)
    steps = [step_text(step) for step in case.steps[: at + 1]]
    given = [f"{q.value:.13g}" for q in quantities(case.problem, steps) if q.step == at][-1:]
    if any(same(one, value) for one in [*given, *filter(None, [case.steps[at].answer])]):
        detail = f"an objection to step {at + 1} was dropped: it does give {value}"
        return Review(verdict="pass", checked=under_review(case), detail=detail, evidence="review")
    evidence = f"{reason.rstrip('.')}. Its test gives {value[:200]}."
    finding = Finding(step=at, code="logic", evidence=evidence, hint=reason, basis="opinion")
    return Review(verdict="fail", findings=(finding,))


def _cleared(verdict: str, case: Case) -> tuple[int, ...]:
    """The steps that a verdict such as "step 2 is correct" vouches for."""
    named = [] if _RESERVATION.search(verdict) else _CLEARANCE.findall(verdict)
    return tuple(index for index in under_review(case) if str(index + 1) in named)


def _expected(verdict: str) -> str | None:
    """The value of the calculation that the step should have made. A bare number is no test."""
    should = _SHOULD.search(verdict)
    if not should or not re.search(r"\d.*(?:[-+*/×÷^%]|times|frac|cdot|div).*\d", should[1]):
        return None
    try:
        return maths_tools()[0](should[1].strip(" .$<>"))
    except ToolError:
        return None


def _untested(objection: str) -> Review:
    detail = f"an objection stays open, since no calculation backs it: {objection[:300]}"
    return Review(verdict="unchecked", detail=detail)
