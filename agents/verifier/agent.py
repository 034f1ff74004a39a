"""The Verifier: symbolic checks that give proof, then a model for what they can't read."""

import asyncio
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

from autogen_agentchat.base import Response
from autogen_agentchat.messages import BaseChatMessage, TextMessage
from autogen_core import CancellationToken

from thinkpause.agents.built_in_agent import BuiltInAgent
from thinkpause.agents.case import Case
from thinkpause.agents.prompting import briefing, built_in
from thinkpause.agents.responder import Responder, Speaker
from thinkpause.agents.solver.replies import split_reasoning
from thinkpause.agents.verifier import suspicion, views
from thinkpause.agents.verifier.independent import MOST_ATTEMPTS, OTHER_READINGS, Independent, same
from thinkpause.agents.verifier.opinions import Unusable, read_opinion, under_review
from thinkpause.agents.verifier.scoresheet import scoresheet
from thinkpause.agents.verifier.verdicts import (
    VerifierResult,
    closing_numbers,
    conclusion,
    in_words,
    overall,
    proofs,
)
from thinkpause.checking.checker import Checker, check
from thinkpause.checking.grading import final_answer
from thinkpause.checking.steps import solution_steps
from thinkpause.errors import InputError, ModelError
from thinkpause.events import Review, Step
from thinkpause.findings import CheckResult, Finding
from thinkpause.models.tokens import estimate
from thinkpause.settings import Layers, MethodName, View, unknown
from thinkpause.tools.solver_tools import maths_tools

Layer = Literal["symbolic", "model"]
Subject = Callable[[Case], object] | Sequence[str] | str
_THRESHOLD = 8


@cache
def self_contained(tool: str) -> bool:
    """Whether a tool only calculates, and so brings in nothing that the problem doesn't hold."""
    return any(tool == maths.__name__ for maths in maths_tools())


def _rests_on_observations(case: Case) -> bool:
    calls = (step.action for step in case.steps if step.action and not step.failure)
    return any(not self_contained(call.tool) for call in calls)


class Verifier(BuiltInAgent):
    """Reviews the Solver's steps at a pause.

    With no `model` it is symbolic. With a model client it has both layers. With an agent or an
    async function it gives that one's opinion alone. `trigger` says when it is asked, `view` what
    its model sees, and `cost` where it comes in the order of asking.

    `method` is how its model looks for a fault: `work` and `formalise` solve the problem anew, in
    at most `attempts` attempts; `suspicion` tests a step with the maths tools and `tools`; and
    `review` scores the steps. With a `subject`, which is words or a function of the case, its model
    is asked only about the problems that match.
    """

    def __init__(
        self,
        model: Speaker | None = None,
        *,
        layers: Layers | None = None,
        trigger: Callable[[Case], object] | str | None = None,
        view: View = "all",
        threshold: float = _THRESHOLD,
        cost: float = 1,
        checks: Sequence[Any] = (),
        formulas: Sequence[str | Path] = (),
        prompt: str | None = None,
        name: str | None = None,
        method: MethodName | None = None,
        attempts: int = MOST_ATTEMPTS,
        subject: Subject | None = None,
        tools: Sequence[Any] = (),
    ) -> None:
        own = str(getattr(model, "name", None) or getattr(model, "__name__", ""))
        name = name or (own if own.isidentifier() else "verifier")
        super().__init__(name, "Checks signs, variables, formulas and arithmetic.", model)
        responder = self.responder
        self.asks_a_model = bool(responder and responder.client and not responder.scripted)
        """False for an agent, a function or a script, whose replies are taken for reviews."""
        if layers is None:
            layers = "symbolic" if not responder else "both" if responder.client else "model"
        if method is None:
            scores = trigger or prompt is not None or view != "all" or threshold != _THRESHOLD
            works = self.asks_a_model and not scores
            method = "suspicion" if tools else "work" if works else "review"
        choices = ("layers", layers, Layers), ("view", view, View), ("method", method, MethodName)
        for what, given, kinds in choices:
            if given not in get_args(kinds):
                raise InputError(unknown(what, given, list(get_args(kinds))))
        if not responder and (layers != "symbolic" or method != "review"):
            wanting = f"layers='{layers}'" if layers != "symbolic" else f"method='{method}'"
            raise InputError(f"{wanting} needs a model")
        if tools and method != "suspicion":
            raise InputError(f"method='{method}' uses no tools; choose 'suspicion'")
        if attempts not in range(1, MOST_ATTEMPTS + 1):
            raise InputError(f"attempts should be from 1 to {MOST_ATTEMPTS}, not {attempts}")
        self.layers: tuple[Layer, ...] = ("symbolic", "model") if layers == "both" else (layers,)
        self.trigger, self.view, self.threshold, self.cost = trigger, view, threshold, cost
        self.checks, self.formulas, self._prompt = checks, formulas, prompt
        self.method, self.attempts, self.subject, self.tools = method, attempts, subject, tools
        self._chat: tuple[int, dict[str, Any]] = -1, {}
        """In a group chat, the place of the question in hand, and the attempts made at it."""

    @property
    def solves(self) -> bool:
        """Whether its model works the problem itself, and so has a use only for the answer."""
        return self.method in ("work", "formalise") or self.view == "blind"

    def takes(self, case: Case) -> bool:
        """Whether the problem is within its model's subject."""
        if callable(self.subject):
            return bool(self.subject(case))
        if not self.subject:
            return True
        words = [self.subject] if isinstance(self.subject, str) else self.subject
        pattern = "|".join(rf"(?<![a-z]){re.escape(word)}" for word in words)
        return re.search(pattern, case.problem, re.IGNORECASE) is not None

    def begin(self, case: Case) -> asyncio.Task[Any] | None:
        """Start the first independent attempt, so that it is made while the Solver writes."""
        solves = self.method in ("work", "formalise") and "model" in self.layers
        # A function of the case may want the steps, and a script's order would be upset.
        if not (self.responder and solves and self.asks_a_model) or callable(self.subject):
            return None
        return self._independent(self.responder).attempt(case) if self.takes(case) else None

    def _independent(self, responder: Responder) -> Independent:
        return Independent(self.name, responder, self.method, self.attempts, self._prompt)

    async def review(self, case: Case, layer: Layer) -> Review:
        """One layer's review of the new steps. A failure is the verdict `error`."""
        try:
            if layer == "symbolic" or self.responder is None:
                review = proofs(case)
            else:
                review = await self._ask(self.responder, case)
        except (ModelError, Unusable) as error:
            review = Review(verdict="error", detail=f"{self.name} failed: {error}")
        named: dict[str, Any] = {"verifier": self.name, "layer": layer}
        if review.verdict == "pass" and not review.evidence:
            named["evidence"] = "proof" if layer == "symbolic" else "review"
        return review.model_copy(update=named)

    async def _ask(self, responder: Responder, case: Case) -> Review:
        if self.method in ("work", "formalise"):
            # Solving alone, it would see neither a debate's objections nor what a search found.
            alone = case.problem.strip() and not case.round and not _rests_on_observations(case)
            if case.answer is not None and alone:
                review = await self._independent(responder).review(case, case.answer)
                if review is not None:
                    return review
            return await self._scores(responder, case, None)
        if self.view == "blind":
            return await self._second_solution(responder, case)
        if self.method == "review":
            return await self._scores(responder, case, self._prompt)
        seen = await asyncio.to_thread(views.narrow, case, self.view)
        if not under_review(seen):
            return Review(verdict="unchecked")
        return await suspicion.examine(self.name, responder, seen, self.tools, self._prompt)

    async def _scores(self, responder: Responder, case: Case, prompt: str | None) -> Review:
        seen = await asyncio.to_thread(views.narrow, case, self.view)
        numbers = tuple(index + 1 for index in under_review(seen))
        if not numbers and responder.client:
            return Review(verdict="unchecked")
        instructions = built_in("verifier") if prompt is None else prompt
        room = None if case.budget is None else case.budget - estimate(instructions) - 10
        messages = briefing(instructions, views.render(seen, room))
        shape = scoresheet(numbers, self.threshold)
        reply = await responder.ask(self.name, messages, seen, json_output=shape)
        return read_opinion(reply, seen, self.threshold, must_quote=responder.client is not None)

    async def _second_solution(self, responder: Responder, case: Case) -> Review:
        """The `blind` view: one solution, neither checked nor confirmed, compared by its answer."""
        if case.answer is None:
            return Review(verdict="unchecked")
        key = f"blind {self.name}"
        if key not in case.memo:
            prompt = briefing(self._prompt or built_in("solver_plain"), case.question)
            reply = str(await responder.ask(self.name, prompt, views.narrow(case, "blind")))
            text = split_reasoning(reply)[1].strip()
            case.memo[key] = final_answer(text) or (text if len(text.split()) == 1 else None)
        if (own := case.memo[key]) is None:
            raise Unusable("its own solution gave no answer")
        agrees = await asyncio.to_thread(same, own, case.answer)
        if agrees is None:
            return Review(verdict="unchecked", detail="the two answers can't be compared")
        if agrees:
            return Review(verdict="pass", checked=(len(case.steps) - 1,), evidence="agreement")
        # Nothing says where the two solutions part, so the whole of this one is in doubt.
        doubt = Finding(
            step=0,
            code="logic",
            evidence=f"An independent solution reached {own}, not {case.answer}.",
            hint="An independent solution reached another answer. Read the problem again.",
            basis="opinion",
        )
        return Review(verdict="fail", findings=(doubt,))

    async def check(self, problem: str, steps: Sequence[str] | str) -> VerifierResult:
        """Like `thinkpause.check`, with this verifier's layers."""
        return await self._check(problem, steps, {})

    async def _check(
        self, problem: str, steps: Sequence[str] | str, memo: dict[str, Any]
    ) -> VerifierResult:
        texts = solution_steps(steps)
        own: dict[str, Any] = {"checks": self.checks, "formulas": self.formulas}
        proved = CheckResult(verdict="unchecked", steps=len(texts))
        if "symbolic" in self.layers:
            proved = await asyncio.to_thread(check, problem, texts, **own)
        result = VerifierResult(**dict(proved), evidence=("proof",) * (proved.verdict == "pass"))
        if "model" not in self.layers or result.verdict == "fail" or not texts:
            return result
        written = [Step(index=index, text=text) for index, text in enumerate(texts)]
        answer = await asyncio.to_thread(conclusion, problem, texts)
        written[-1] = written[-1].model_copy(update={"answer": answer})
        memo[OTHER_READINGS] = closing_numbers(texts) - {answer}
        case = Case(problem, written, memo=memo)
        if not self.takes(case):
            return result
        if "symbolic" in self.layers:
            add = Checker(problem, **own).add
            case = replace(case, reports=await asyncio.to_thread(lambda: list(map(add, texts))))
        review = await self.review(case, "model")
        errors = [finding.step for finding in review.findings if finding.severity == "error"]
        checked = {index for index, report in enumerate(case.reports) if report.checked}
        verdict = "unchecked" if review.disagreement else overall([result.verdict, review.verdict])
        evidence = (*result.evidence, *filter(None, [review.evidence]))
        return result.model_copy(
            update={
                "verdict": verdict,
                "first_error": min(errors, default=None),
                "findings": result.findings + review.findings,
                "steps_checked": len(checked.union(review.checked)),
                "notes": result.notes + ((review.detail,) if review.detail else ()),
                "evidence": evidence if verdict == "pass" else (),
                "disagreement": review.disagreement,
            }
        )

    async def on_reset(self, cancellation_token: CancellationToken) -> None:
        await super().on_reset(cancellation_token)
        self._chat = -1, {}

    async def load_state(self, state: Mapping[str, Any]) -> None:
        await super().load_state(state)
        self._chat = -1, {}

    async def on_messages(
        self, messages: Sequence[BaseChatMessage], cancellation_token: CancellationToken
    ) -> Response:
        """In a group chat, the latest message is a solution to the latest question.

        Only a pass says APPROVE, so `TextMentionTermination("APPROVE")` works.
        """
        self.heard.extend((message.source, message.to_model_text()) for message in messages)
        if not self.heard:
            raise InputError("the Verifier was sent no message to check")
        asked = self.latest_question()
        problem = self.heard[asked][1] if len(self.heard) > 1 else ""
        if self._chat[0] != asked:
            self._chat = asked, {}
        solution = split_reasoning(self.heard[-1][1])[1]
        checking = asyncio.ensure_future(self._check(problem, solution, self._chat[1]))
        result = await cancellation_token.link_future(checking)
        content = in_words(result)
        metadata: dict[str, str] = {"verdict": result.verdict}
        if result.verdict != "pass":
            content = content.replace("APPROVE", "approve")
        return Response(
            chat_message=TextMessage(source=self.name, content=content, metadata=metadata)
        )
