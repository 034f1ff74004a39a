"""The ways in which a Solver can write its steps: text, prose, calls, JSON or operations."""

import json
from collections.abc import Sequence
from typing import Any, Literal

from autogen_core import FunctionCall
from autogen_core.models import (
    AssistantMessage,
    FunctionExecutionResult,
    FunctionExecutionResultMessage,
    LLMMessage,
    UserMessage,
)
from autogen_core.tools import ToolSchema
from pydantic import BaseModel, create_model

from thinkpause.agents.case import Case
from thinkpause.agents.loose_json import find_object
from thinkpause.agents.solver import replies
from thinkpause.agents.solver.replies import Move, Parsed, Remark
from thinkpause.checking.grading import final_answer
from thinkpause.checking.steps import split_steps, step_spans
from thinkpause.errors import InputError
from thinkpause.events import Operation, Step
from thinkpause.models.wire import Reasoned, SignedCall


def said(text: str) -> AssistantMessage:
    return AssistantMessage(content=text, source="solver")


def told(text: str) -> UserMessage:
    return UserMessage(content=text, source="user")


class Text:
    """ReAct labels, or plain worked prose."""

    name = "text"
    continues = True
    """Whether a reply can be read while it arrives, and continued after a cut."""
    reminder = (
        "Write an action as `Action: tool[input]`, or end with `Final Answer:` and the answer."
    )
    go_on = "Continue. When you know the answer, write `Final Answer:` and the answer."

    def options(self, tools: Sequence[ToolSchema]) -> dict[str, Any]:
        """Further arguments for the model call."""
        return {"extra_create_args": {"stop": ["\nObservation:", "\n观察："]}} if tools else {}

    def opening(self, problem: str) -> str:
        return problem

    def read(self, text: str, case: Case, done: bool, cut_off: bool) -> Parsed | None:
        return replies.read_text(text, done, cut_off)

    def write(self, step: Step) -> list[LLMMessage]:
        """A step as the Solver sees it again."""
        if step.action is None:
            return [said(step.lead + step.text)]
        call = f"Action: {step.action}"
        if not isinstance(given := step.action.arguments, str) and len(given) > 1:
            call = f"Action: {step.action.tool}[{json.dumps(given, ensure_ascii=False)}]"
        text = "\n".join(filter(None, [step.text, call]))
        return [said((step.lead or "\n") + text), told(f"Observation: {step.observation}")]

    def patched(self, step: Step, patch: str, problem: str) -> Step:
        answer = final_answer(patch) if step.answer is not None else None
        return Step(text=patch, lead=step.lead, answer=answer, author="patch")


class Prose(Text):
    """The model's own way of writing. No label means anything, and a reply ends where it ends."""

    name = "prose"
    reminder = "Reply to the question."
    go_on = "Go on from there to the end of your reply. Don't repeat it, or mention a correction."

    def options(self, tools: Sequence[ToolSchema]) -> dict[str, Any]:
        return {}

    def read(self, text: str, case: Case, done: bool, cut_off: bool) -> Parsed | None:
        spans = step_spans(text)
        start, end = spans[0] if spans else (0, 0)
        step = Step(text=text[start:end], lead=text[:start])
        if len(spans) > 1:
            return Parsed((step,), end)
        # After a patch of the last step, an empty reply says that there is no more.
        if not done or cut_off or not (spans or case.steps):
            return None
        last = step.text or case.steps[-1].text
        if case.steps and case.steps[-1].author == "patch" and last == case.steps[-1].text:
            step = Step(text="", lead="")
        ending = step.model_copy(update={"answer": final_answer(last) or last})
        return Parsed((ending,), len(text), last=True)

    def patched(self, step: Step, patch: str, problem: str) -> Step:
        return Step(text=patch, lead=step.lead, author="patch")


class Tools(Text):
    """The endpoint's own function calling. Thoughts and the answer are still text."""

    name = "tools"
    reminder = "Call a tool, or end with `Final Answer:` and the answer."

    def options(self, tools: Sequence[ToolSchema]) -> dict[str, Any]:
        return {"tools": tools}

    def write(self, step: Step) -> list[LLMMessage]:
        if step.action is None and step.reasoning:
            text = step.lead + step.text
            return [Reasoned(content=text, reasoning=step.reasoning, source="solver")]
        if step.action is None:
            return super().write(step)
        name, call_id = step.action.tool, step.action.id or f"call_{step.index}"
        given = step.action.arguments
        written = json.dumps({"input": given} if isinstance(given, str) else given)
        result = FunctionExecutionResult(
            call_id=call_id, name=name, content=step.observation or "", is_error=bool(step.failure)
        )
        call = Reasoned(
            content=[FunctionCall(call_id, written, name)],
            thought=step.text or None,
            reasoning=step.reasoning,
            source="solver",
        )
        if step.action.signature:
            call = SignedCall(**dict(call), signature=step.action.signature)
        return [call, FunctionExecutionResultMessage(content=[result])]


class JsonStep(BaseModel):
    thought: str
    action: str | None = None
    arguments: dict[str, Any] | None = None
    answer: str | None = None


class Json(Text):
    """One JSON object for each reply."""

    name = "json"
    continues = False
    reminder = 'Reply with one JSON object: "thought", then "action" and "arguments", or "answer".'
    go_on = 'Continue. When you know the answer, give it as "answer".'

    def options(self, tools: Sequence[ToolSchema]) -> dict[str, Any]:
        return {"json_output": JsonStep}

    def read(self, text: str, case: Case, done: bool, cut_off: bool) -> Parsed | None:
        if not done or not text.strip():
            return None
        fields = find_object(text)
        if fields and fields.get("dispute"):
            moves: Sequence[Move] = [Remark("dispute", str(fields["dispute"]))]
        else:
            moves = self._moves(fields, case) if fields else []
        nothing = Remark("malformed", "That was not a whole step in JSON.")
        return Parsed(tuple(moves) or (nothing,), len(text), last=True)

    def _moves(self, fields: dict[str, Any], case: Case) -> Sequence[Move]:
        thoughts = [Step(text=text) for text in split_steps(_text(fields, "thought"))]
        action = replies.action_from(fields)
        if action and action.tool.lower() == "pause":
            return [*thoughts, Remark("pause")]
        if action and action.tool.lower() not in ("none", "null"):
            return [*thoughts[:-1], *replies.acting((thoughts or [Step(text="")])[-1], action)]
        answer = _text(fields, "answer") or _text(fields, "final_answer") or _text(fields, "result")
        return [*thoughts, replies.answering(answer)] if answer else thoughts

    def write(self, step: Step) -> list[LLMMessage]:
        fields: dict[str, Any] = {"thought": step.text}
        if step.answer is not None:
            fields = {"answer": step.answer}
        if step.action is None:
            return [said("\n" + json.dumps(fields, ensure_ascii=False))]
        fields |= {"action": step.action.tool, "arguments": step.action.arguments}
        written = json.dumps(fields, ensure_ascii=False)
        return [said("\n" + written), told(f"Observation: {step.observation}")]


def _text(fields: dict[str, Any], key: str) -> str:
    return "" if fields.get(key) is None else str(fields[key]).strip()


class Operations(Json):
    """One named operation on an equation for each reply."""

    name = "operations"
    reminder = 'Reply with one JSON object: "operation", "argument", "result" and "reason".'
    go_on = "Give the next operation."

    def __init__(self) -> None:
        from thinkpause.tools import operations

        self._rules = operations
        names: Any = Literal[(*operations.OPERATIONS, "finish")]
        self._shape = create_model(
            "Operation", operation=names, argument=str, result=str, reason=str
        )

    def options(self, tools: Sequence[ToolSchema]) -> dict[str, Any]:
        return {"json_output": self._shape}

    def _start(self, problem: str) -> str:
        if not (equation := self._rules.starting_equation(problem)):
            raise InputError("operations mode needs a problem that states one equation")
        return equation

    def _aim(self, state: str) -> str:
        return f"Equation: {state}\nAim: {self._rules.sub_goal(state)}"

    def opening(self, problem: str) -> str:
        return f"{problem}\n{self._aim(self._start(problem))}"

    def _moves(self, fields: dict[str, Any], case: Case) -> Sequence[Move]:
        written = {key: _text(fields, key) for key in ("operation", "argument", "result", "reason")}
        if not written["operation"] or not written["result"]:
            return []
        before = case.steps[-1].text if case.steps else self._start(case.problem)
        return [self._step(Operation(**written, before=before), case.problem)]

    def _step(self, move: Operation, problem: str) -> Step:
        solved = move.operation == "finish" or not self._rules.check_complete(
            self._start(problem), move.result
        )
        return Step(text=move.result, operation=move, answer=move.result if solved else None)

    def write(self, step: Step) -> list[LLMMessage]:
        if step.operation is None:
            return super().write(step)
        written = step.operation.model_dump_json(exclude={"before"})
        return [said(written), told(self._aim(step.operation.result))]

    def patched(self, step: Step, patch: str, problem: str) -> Step:
        if step.operation is None:
            return super().patched(step, patch, problem)
        mended = self._step(step.operation.model_copy(update={"result": patch}), problem)
        return mended.model_copy(update={"author": "patch"})


PROTOCOLS: dict[str, type[Text]] = {
    kind.name: kind for kind in (Text, Prose, Tools, Json, Operations)
}
