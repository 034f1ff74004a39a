import json
from pathlib import Path

import pytest

from thinkpause.checking.grading import final_answer, grade

CASES = Path(__file__).parent / "cases"
FOUNDING = [
    line
    for name in ("answers.jsonl", "answer-forms.jsonl")
    for line in (CASES / name).read_text("utf-8").splitlines()
]


@pytest.mark.parametrize(
    "line", (CASES.parent / "answer-pairs.txt").read_text("utf-8").splitlines()
)
def test_pair(line):
    verdict, expected, given = line.replace("⏎", "\n").split(" ¦ ")
    assert grade(expected, given) is (verdict == "same")


@pytest.mark.parametrize(
    "given",
    ["9" * 200_000, "Final Answer: " + "9" * 2000, "1 + " * 2000 + "1", "12 " * 10**6, 10**5000],
    ids=["digits", "number", "answer", "text", "int"],
)
def test_what_is_past_a_limit_is_not_read(given):
    assert grade("12", given) is None


def test_a_long_solution_is_graded_by_its_end():
    assert grade("12", "We think about it.\n" * 50_000 + "The answer is 12.") is True


@pytest.mark.parametrize("case", list(map(json.loads, FOUNDING)), ids=lambda case: case["given"])
def test_founding_case(case):
    assert grade(case["expected"], case["given"]) is case["same"]


@pytest.mark.parametrize(
    ("expected", "given"),
    [
        (18, "She pays $18 for 3 pens."),
        (120, "2 years of the service cost Bill $120"),
        (0.1, "1/10"),
        (14047707.333333334, "14047707.33"),
        (3244047.0999999996, "3,244,047.1"),
        (1e21, "10^21"),
        ("17000", "\\boxed{\\$17{,}000}"),
        ("1/3", "0.333333"),
        ("25", "25%"),
        ("0.25", "25\\%"),
        ("90^\\circ", "90"),
        ("90°", "\\frac{\\pi}{2}"),
        ("21", "twenty-one"),
        ("125", "一百二十五"),
        ("-3/4", "负四分之三"),
        ("3.5", "三点五"),
        ("160", "答：打八折后是160元。"),
        ("120000000", "1.2亿"),
        ("2 hours 30 minutes", "150 minutes"),
        ("1.5 kg", "1500克"),
        ("5 miles per hour", "5 mph"),
        ("\\frac{\\sqrt{2}}{2}", "1/√2"),
        ("3 + 4i", "4i + 3"),
        ("2 \\pm \\sqrt{3}", "2 - √3, 2 + √3"),
        ("x = ±3", "-3 and 3"),
        ("x = 1, y = 2", "y = 2, x = 1"),
        ("(1, 2)", "x = 1, y = 2"),
        ("y = 2x + 1", "2x - y + 1 = 0"),
        ("2x + 1", "y = 2x + 1"),
        ("f(x) = x^2", "x^2"),
        ("x^2 + C", "C + x²"),
        ("[1, 3)", "1 \\le x < 3"),
        ("x > 2", "(2, \\infty)"),
        ("x > 2", "2 < x"),
        ("x \\in [0, 1]", "[0, 1]"),
        ("(-\\infty, 1) \\cup (2, \\infty)", "x > 2 or x < 1"),
        ("\\{1, 2, 3\\}", "3, 1, 2"),
        ("(100, 200)", "(100,200)"),
        ("\\begin{pmatrix} 1/2 \\\\ 2 \\end{pmatrix}", "(0.5, 2)"),
        ("3:4", "3/4"),
        ("101_2", "101"),
        ("4:30 pm", "4:30 p.m."),
        ("\\text{Evelyn}", "The answer is Evelyn."),
        ("\\text{(C)}", "C"),
        ("C", "选C"),
        ("no solution", "No solution."),
        ("42", "maybe Final Answer: 40</think>Final Answer: 42"),
    ],
)
def test_same(expected, given):
    assert grade(expected, given) is True


@pytest.mark.parametrize(
    ("expected", "given"),
    [
        (3, "She pays $18 for 3 pens."),
        ("1/3", "0.33"),
        ("3.5", "3.5万"),
        ("2^64", "18446744073709551617"),
        ("123456789012345678", "123456789012345679"),
        ("5", "-5"),
        ("5", "5 or 6"),
        ("5", "x > 5"),
        ("5 kg", "5 m"),
        ("5 m^2", "5 m"),
        ("x", "|x|"),
        ("x", "X"),
        ("x = 1, y = 2", "x = 2, y = 1"),
        ("x = 2", "y = 2"),
        ("x > 2", "x ≥ 2"),
        ("x + y > 2", "x + y < 2"),
        ("\\{1, 2\\}", "(1, 2)"),
        ("1, 2", "1, 2, 3"),
        ("12", "1, 2"),
        ("101_2", "101_3"),
        ("4:30 am", "4:30 pm"),
        ("B", "(C)"),
        ("\\text{even}", "not even"),
        ("east", "west"),
    ],
)
def test_different(expected, given):
    assert grade(expected, given) is False


@pytest.mark.parametrize("given", ["", None, "I give up.", "\\frac{1}{", "我不会做。"])
def test_unreadable(given):
    assert grade("12", given) is None


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Final Answer: **58**.", "58"),
        ("**Final Answer:** 5 m", "5 m"),
        ("Final Answer: Mr. Li has $130 now.", "Mr. Li has $130 now"),
        ("The final answer is $0.5$. I hope it is correct.", "0.5"),
        ("The answer is: 15", "15"),
        ("最终答案：【27】", "27"),
        ("3 * 5 = 15\n#### 15", "15"),
        ("so on\nA: 70", "70"),
        ("So \\(\\boxed{\\frac{1}{2}}\\).", "\\frac{1}{2}"),
        ("\\boxed{\\$17000}", "$17000"),
        ("The answer is\n\\[ x + 1 \\]", "x + 1"),
        ("#### 2. Find the area", None),
        ("解答：先算一算", None),
        ("No label here: 4", None),
    ],
)
def test_final_answer(text, answer):
    assert final_answer(text) == answer


def rows(name):
    return list(map(json.loads, (CASES / name).read_text("utf-8").splitlines()))


@pytest.mark.parametrize("case", rows("non-answers.jsonl"), ids=lambda case: case["id"])
def test_what_is_no_answer(case):
    assert bool(grade(case["expected"], case["given"])) is case["same"]


@pytest.mark.parametrize("case", rows("pupils.jsonl"), ids=lambda case: case["id"])
def test_a_pupils_answer(case):
    for problem in (case["problem"], ""):
        assert grade(case["answer"], case["solution"], problem) is case["correct"]


@pytest.mark.parametrize(
    "line", (CASES.parent / "solution-marks.txt").read_text("utf-8").splitlines()[1:]
)
def test_what_a_solution_comes_to(line):
    verdict, *arguments = line.replace("⏎", "\n").split(" ¦ ")
    allowed = {"right": [True], "wrong": [False], "none": [False, None]}
    assert grade(*arguments) in allowed[verdict]
