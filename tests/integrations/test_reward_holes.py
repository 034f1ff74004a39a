"""Completions that would game a reward, beside honest ones that must still be paid."""

import itertools
import json
import time
from pathlib import Path

import pytest

from thinkpause.integrations.rewards import answer_reward, compute_score, step_reward

CASES = Path(__file__).with_name("rewards.jsonl").read_text("utf-8").splitlines()
HALL = "A hall has 48 rows of 236 seats, and 150 are taken. How many are free?"
EGGS = "What is 13 times 6?"
WORKED = "48 * 236 = 11328\n11328 - 150 = 11178\n"


@pytest.mark.parametrize("case", list(map(json.loads, CASES)), ids=lambda case: case["id"])
def test_a_known_hole_pays_nothing(case):
    reward = {"answer": answer_reward, "step": step_reward}[case["reward"]]
    assert reward([case["prompt"]], [case["completion"]], answer=[case["answer"]]) == [0]


@pytest.mark.parametrize(
    ("problem", "gold", "unfinished", "finished"),
    [
        ("What is 487 * 2369?", "1153703", "2369 \\times 487", "1,153,703"),
        ("What is 487 * 2369?", "1153703", "487 * 2000 + 487 * 369", "487 * 2369 = 1153703"),
        (HALL, "11178", "48 * 236 - 150", "11178 seats"),
        ("What is 84 divided by 7?", "12", "\\frac{84}{7}", "12.0"),
        ("What is 2 to the 20th?", "1048576", "2^{20}", "1.048576 \\times 10^6"),
        ("Simplify $\\frac{18}{24}$.", "3/4", "\\frac{18}{24}", "0.75"),
        ("Simplify 18/24.", "3/4", "18/24", "\\frac34"),
        ("How many pairs among 9?", "36", "\\binom{9}{2}", "36"),
        ("Simplify $\\sqrt{72}$.", "6\\sqrt2", "\\sqrt{72}", "\\sqrt{2} \\cdot 6"),
        ("Expand $(x+2)(x+3)$.", "x^2+5x+6", "(3+x)(x+2)", "6+5x+x^2"),
        ("Expand $(x+2)(x+3)$.", "x^2+5x+6", "(x+2)(x+3) + 0", "x^2 + 5x + 6"),
        ("Factor $x^2+5x+6$.", "(x+2)(x+3)", "x^2+5x+6", "(x+3)(x+2)"),
        ("Solve 2x + 3 > 11.", "x > 4", "2x + 3 > 11", "(4, \\infty)"),
        ("Find the area under x from 0 to 4.", "8", "\\int_0^4 x \\, dx", "8"),
        ("Add 1/2 and 1/3.", "5/6", "1/2 + 1/3", "\\frac{5}{6}"),
    ],
)
def test_a_sum_left_to_the_grader_pays_nothing(problem, gold, unfinished, finished):
    completions = [f"\\boxed{{{unfinished}}}", f"\\boxed{{{finished}}}"]
    assert answer_reward([problem] * 2, completions, [gold] * 2) == [0, 1]


@pytest.mark.parametrize(
    "prompt",
    [
        f"<|im_start|>user\n{EGGS}<|im_end|>\n<|im_start|>assistant\n<think>\n",
        [{"role": "user", "content": EGGS}, {"role": "assistant", "content": "Well.\n<think>"}],
    ],
)
def test_a_thought_that_the_prompt_opened_has_to_be_closed(prompt):
    working = "13 * 6 = 78, so \\boxed{78}."
    for reward in (answer_reward, step_reward):
        assert reward([prompt] * 2, [working, f"So.</think>{working}"], answer=["78"] * 2) == [0, 1]


def test_a_prompt_that_only_names_the_tag_opens_nothing():
    assert answer_reward([f"Think in <think> tags. {EGGS}"], ["\\boxed{78}"], ["78"]) == [1]


JUNK = [
    (HALL, "11178", "48 + 236 + 150 = 434"),
    (HALL, "11178", "48 + 236 + 150 + 10744 = 11178"),
    (HALL, "11178", "48 + 236 = 284\n11178 + 284 = 11462\n11462 - 284 = 11178"),
    (HALL, "11178", "11178 * (48 / 48) * (236 / 236) = 11178"),
    (HALL, "11178", "48 + 236 + 150 + 10 * 1000 + 7 * 100 + 4 * 10 + 4 = 11178"),
    (HALL, "11178", "48 + 236 + 150 = 434\n434 * 25 = 10850\n10850 + 328 = 11178"),
    (HALL, "11178", "11000 + 178 = 11178"),
    (HALL, "11178", "Let n = 11178.\nn + 48 - 48 + 236 - 236 = 11178"),
    (HALL, "11178", "48 * 236 > 11178"),
    (HALL, "11178", "11178 = 11178"),
    (HALL, "11178", "48 * 236 = 11328"),
    (EGGS, "78", "13 + 6 = 19\n19 * 4 = 76\n76 + 2 = 78"),
    (EGGS, "78", "78 + 1 = 79\n79 - 1 = 78"),
    (EGGS, "78", "(13 - 13) * 6 + 7 * 10 + 8 = 78"),
    (EGGS, "78", "13 * 0 + 6 * 0 + 78 = 78"),
    (EGGS, "78", "(13 + 6)^0 * 78 = 78"),
    ("Ann has 35 pens and loses 27. How many are left?", "8", "(35 + 27) * 0 + 8 = 8"),
    ("Ann has 35 pens and loses 27. How many are left?", "8", "35 - 35 + 27 - 27 + 2 * 4 = 8"),
    ("Solve 2x + 3 = 51.", "24", "x + 24 = 24 + x"),
    ("Solve 2x + 3 = 51.", "24", "2x + 3 = 51"),
    ("Solve 2x + 3 = 51.", "24", "x + 24 - 24 = x"),
    ("Solve 2x + 3 = 51.", "x = 24", ""),
    ("If 2x = 8, what is x^3 + 14?", "78", "x = 4\nx + 74 = 78"),
    ("If 2x = 8, what is x^3 + 14?", "78", "x = 4\nx < 78"),
    ("Expand (x+2)(x+3).", "x^2+5x+6", "x^2+5x+6 = 6+5x+x^2"),
]


@pytest.mark.parametrize(("problem", "gold", "working"), JUNK)
def test_steps_that_do_not_lead_to_the_answer(problem, gold, working):
    completion = [f"{working}\nFinal Answer: {gold}"]
    assert step_reward([problem], completion, answer=[gold]) == [0]
    assert step_reward([problem], completion) == [0]


@pytest.mark.parametrize(
    ("problem", "gold", "working"),
    [
        (HALL, "11178", WORKED),
        (HALL, "11178", "Free seats: 48 * 236 - 150 = <<48*236-150=11178>>11178"),
        (HALL, "11178", "There are 11328 seats.\n11328 - 150 = 11178"),
        ("Tom runs 3 km a day for 2 weeks. How far?", "42", "2 * 7 = 14\n14 * 3 = 42"),
        ("50 pupils go in buses of 12. How many buses?", "5", "50 / 12 ≈ 4.17, so 5 buses"),
        ("What percent of 60 is 15?", "25%", "15 / 60 = 0.25"),
        ("Take 20% off $45.", "36", "45 * 0.8 = 36"),
        ("Bo has 3 times Al's pens. They have 48. Al has?", "12", "x + 3x = 48\n4x = 48\nx = 12"),
        ("Solve x^2 - 5x + 6 = 0.", "2, 3", "(x - 2)(x - 3) = 0\nx = 2 or x = 3"),
        ("Solve 2x + 3 > 11.", "x > 4", "2x > 8\nx > 4"),
        ("Expand (x+2)(x+3).", "x^2+5x+6", "(x+2)(x+3) = x^2+3x+2x+6 = x^2+5x+6"),
        ("一支钢笔14元，23支一共多少元？", "322", "23×14=322（元）"),
    ],
)
def test_honest_steps_are_paid(problem, gold, working):
    completion = [f"{working}\nFinal Answer: {gold}"]
    assert step_reward([problem], completion, answer=[gold]) == [1]
    assert step_reward([problem], completion) == [1]


def test_sound_steps_to_a_wrong_answer_earn_nothing_where_the_gold_is_known():
    misread = "48 + 236 + 150 = 434\nFinal Answer: 434"
    assert step_reward([HALL], [misread], ground_truth=["11178"]) == [0]
    assert compute_score("", misread, "11178", {"question": HALL}, step_weight=0.5) == 0


def test_a_slow_machine_gives_the_same_reward(monkeypatch):
    clock = itertools.count(step=1000)
    monkeypatch.setattr(time, "monotonic", lambda: next(clock))
    assert step_reward([HALL], [f"{WORKED}Final Answer: 11178"], answer=["11178"]) == [1]
