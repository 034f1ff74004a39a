"""Rewards for reinforcement learning, in the forms that TRL and verl call."""

import numbers
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from thinkpause.checking.checker import Checker
from thinkpause.checking.grading import answer_in, grade, keys_in, mark
from thinkpause.checking.reader.answers import announces_answer
from thinkpause.checking.reader.reply_text import open_thought
from thinkpause.checking.steps import solution_steps
from thinkpause.integrations.finished import is_finished
from thinkpause.integrations.support import Derivation

MOST_CHARACTERS = 200_000
MOST_CLAIMS = 500
"""For the steps of one completion. Past either limit, its reward is 0. Both are counts, so that a
reward does not depend on the machine or its load."""

_SHARE_WITHOUT_GOLD = 0.7
"""Of the problem's figures, for an answer that can't be compared with a gold one."""
_GOLD_COLUMNS = ("answer", "solution", "ground_truth")
# A usual format for training puts the working itself in these tags.
_WORKING_TAGS = re.compile(r"</?reasoning>")


def answer_reward(
    prompts: Sequence[Any] | None = None,
    completions: Sequence[Any] = (),
    answer: Sequence[Any] | None = None,
    **kwargs: Any,
) -> list[float | None]:
    """1 for a right final answer, else 0. None where the gold answer is missing or unreadable.

    The gold answers are the data set's column `answer`, or else `solution` or `ground_truth`.
    """
    golds = _golds({"answer": answer, **kwargs})
    if golds is None:
        raise TypeError("answer_reward needs a column 'answer', 'solution' or 'ground_truth'")
    return [_answer(*row) for row in _rows(prompts, completions, golds)]


def step_reward(
    prompts: Sequence[Any] | None = None, completions: Sequence[Any] = (), **kwargs: Any
) -> list[float | None]:
    """1 where no step is wrong and checked steps lead from the problem to the answer, else 0.

    Where the data set has gold answers, the answer has to be right as well.
    """
    rows = _rows(prompts, completions, _golds(kwargs))
    return [_steps(problem, text, _answer(problem, text, gold)) for problem, text, gold in rows]


def compute_score(
    data_source: Any,
    solution_str: str,
    ground_truth: Any,
    extra_info: Mapping[str, Any] | None = None,
    step_weight: float = 0.0,
    **kwargs: Any,
) -> float:
    """The reward for the answer, with `step_weight` of it given to the steps instead.

    verl passes no prompt, so the problem is `question` or `problem` in `extra_info`.
    """
    known = extra_info or {}
    prompt = known.get("question") or known.get("problem")
    ((problem, text, gold),) = _rows([prompt], [solution_str], [ground_truth])
    right = _answer(problem, text, gold)
    steps = _steps(problem, text, right) if step_weight else 0.0
    return (1 - step_weight) * (right or 0.0) + step_weight * steps


def _golds(columns: Mapping[str, Any]) -> Sequence[Any] | None:
    return next((columns[name] for name in _GOLD_COLUMNS if columns.get(name) is not None), None)


def _rows(
    prompts: Sequence[Any] | None, completions: Sequence[Any], golds: Sequence[Any] | None
) -> Iterator[tuple[str, str, Any]]:
    """Each problem, completion and gold answer. A completion gets any tag that was left open."""
    missing = [None] * len(completions)
    asked, keys = (missing if column is None else column for column in (prompts, golds))
    for prompt, said, gold in zip(asked, completions, keys, strict=True):
        problem = _text(prompt, "user")
        opened = open_thought(_text(prompt)) or open_thought(problem)
        yield problem, opened + _text(said), gold


def _text(given: Any, role: str = "assistant") -> str:
    """Plain text, or of a conversation the user's last message or all of the assistant's."""
    if isinstance(given, str):
        return given
    items = [given] if isinstance(given, Mapping) else given if hasattr(given, "__iter__") else ()
    turns = [
        _text(item.get("content", item.get("text")))
        for item in items
        if isinstance(item, Mapping) and item.get("role", role) == role
    ]
    is_conversation = any(isinstance(item, Mapping) and "role" in item for item in items)
    return "\n".join(turns[-1:] if role == "user" and is_conversation else turns)


def _answer(problem: str, text: str, gold: Any) -> float | None:
    if not isinstance(gold, str) and hasattr(gold, "__iter__"):
        rewards = (_answer(problem, text, one) for one in gold)
        return max((reward for reward in rewards if reward is not None), default=None)
    if isinstance(gold, numbers.Real):
        gold = int(gold) if isinstance(gold, numbers.Integral) else float(gold)
    if not isinstance(gold, str | int | float) or grade(gold, gold) is None:
        return None
    try:
        answer, correct = mark(gold, text, problem)
        finished = (is_finished(answer or "", key, problem) for key in keys_in(gold))
        return float(bool(correct) and any(finished))
    except Exception:  # One completion must not end a training run.
        return 0.0


def _steps(problem: str, text: str, right: float | None) -> float:
    if right == 0 or len(text) > MOST_CHARACTERS:
        return 0.0
    try:
        steps = solution_steps(_WORKING_TAGS.sub("\n", text))
        working = "\n".join(steps)
        if (answer := answer_in(working, problem)) is None:
            return 0.0
        checker, derivation, claims = Checker(problem), Derivation(problem, answer), 0
        for place, step in enumerate(steps, 1):
            report = checker.add(step, final=place == len(steps))
            claims += max(report.checked + report.unchecked, 1)
            if claims > MOST_CLAIMS or any(f.severity == "error" for f in report.findings):
                return 0.0
            derivation.add(step, report.settled, announces_answer(step))
        if not (right or announces_answer(working) or derivation.explains(working)):
            return 0.0
        return float(derivation.supports_answer(0 if right else _SHARE_WITHOUT_GOLD))
    except Exception:  # One completion must not end a training run.
        return 0.0
