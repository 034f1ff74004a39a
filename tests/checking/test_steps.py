from fractions import Fraction

import pytest

from thinkpause.checking.numbers import figures
from thinkpause.checking.steps import solution_steps, split_steps


@pytest.mark.parametrize(
    "steps",
    [
        ["First line.", "Second line."],
        [
            "Thought: a\nmore of it\nAction: calculate[1+1]\nObservation: 2",
            "Thought: b",
            "Final Answer: 2",
        ],
        ["思考：先算\n再算", "最终答案：2"],
        ["We have\n\\[\nx = 1\n\n\\]", "So it is."],
        ["We have\n$$\nx = 1\n$$", "So it is."],
        ["Run\n```\nThought: no\nx = 1\n```", "Done."],
        ["See\n[asy]\nP = (0,0);\n\ndraw(P--Q);\n[/asy]", "So it is."],
        ["Total = 3 * 4\n= 12", "1. Next"],
        ["**Thought:** a", "Pause", "Thought: b"],
    ],
)
@pytest.mark.parametrize("between", ["\n", "\n\n", "\r\n"])
def test_steps(steps, between):
    assert split_steps(between.join(steps) + "\n") == steps


def test_a_short_last_line_is_a_step_of_its_own():
    assert split_steps("2 + 2 = 4\n4") == ["2 + 2 = 4", "4"]


def test_figures():
    text = "Of $1,200.50, ３ went on 2^10 and -0.5; see 12{,}000."
    assert figures(text) == {Fraction("1200.5"), 3, 2, 10, Fraction(1, 2), 12000}


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("<think>\n7 * 8 = 54\n</think>\n7 * 8 = 56", ["7 * 8 = 56"]),
        ("7 * 8 = 54, no\n</think>\n7 * 8 = 56<|im_end|>", ["7 * 8 = 56"]),
        ("1 + 1 = 2\n[THINK]7 * 8 = 54[/THINK]\n7 * 8 = 56", ["1 + 1 = 2", "7 * 8 = 56"]),
        ("<think>7 * 8 = 54, and", []),
        ("a = 1\n\n---\n\nb = 2\n* * *\n====\nc = 3", ["a = 1", "b = 2", "c = 3"]),
        ("# Work\n**Step 1: Add**\n1 + 1 = 2", ["# Work\n**Step 1: Add**\n1 + 1 = 2"]),
        ("### 13 * 6 = 76\nDone.\n#### 76", ["### 13 * 6 = 76", "Done.", "#### 76"]),
        ("a = 1\n$$\nb = 2\nc = 3", ["a = 1", "b = 2", "c = 3"]),
        ("So\n$$\nb = 2\n$$\n**Final Answer: 2**", ["So\n$$\nb = 2\n$$", "**Final Answer: 2**"]),
        (["<think>7 * 8 = 54", "no</think>7 * 8 = 56", " x "], ["", "7 * 8 = 56", " x "]),
    ],
)
def test_the_steps_of_a_finished_solution(text, steps):
    assert solution_steps(text) == steps
