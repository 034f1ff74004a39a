"""Scorers for Inspect AI: one for the final answer, and one for the steps."""

import anyio.to_thread
from inspect_ai.scorer import (
    CORRECT,
    INCORRECT,
    NOANSWER,
    Score,
    Scorer,
    Target,
    accuracy,
    scorer,
    stderr,
)
from inspect_ai.solver import TaskState

from thinkpause import InputError, check, grade
from thinkpause.checking.grading import final_answer


@scorer(metrics=[accuracy(), stderr()])
def math_answer() -> Scorer:
    """Correct when the completion's answer is mathematically the same as one of the targets."""

    async def score(state: TaskState, target: Target) -> Score:
        text, problem = state.output.completion, state.input_text
        grades = [await anyio.to_thread.run_sync(grade, gold, text, problem) for gold in target]
        value = CORRECT if any(grades) else INCORRECT if False in grades else NOANSWER
        return Score(value=value, answer=final_answer(text))

    return score


@scorer(metrics=[accuracy(), stderr()])
def math_steps() -> Scorer:
    """Correct when something was checked and no step is wrong. It needs no target."""

    async def score(state: TaskState, target: Target) -> Score:
        try:
            text = state.output.completion
            result = await anyio.to_thread.run_sync(check, state.input_text, text)
        except InputError as error:
            return Score(value=NOANSWER, explanation=str(error))
        faults = [f for f in result.findings if f.severity == "error"]
        return Score(
            value={"pass": CORRECT, "fail": INCORRECT}.get(result.verdict, NOANSWER),
            explanation="\n".join(f"Step {f.step + 1} ({f.code}): {f.evidence}" for f in faults)
            or f"{result.steps_checked} of {result.steps} steps were checked.",
            metadata=result.model_dump(mode="json"),
        )

    return score
