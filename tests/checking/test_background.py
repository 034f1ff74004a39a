"""What was said before the problem sets its conventions, and binds none of its names."""

import pytest

from thinkpause import check
from thinkpause.errors import InputError
from thinkpause.tools.checker import Checker


@pytest.mark.parametrize(
    ("background", "problem", "step"),
    [
        ("You tutor arithmetic modulo 12.", "What is 7 + 8?", "7 + 8 = 3"),
        ("Always work modulo 12.", "What is 5 * 7?", "5 * 7 = 11"),
        ("We work in binary from now on.\nUnderstood.", "Add 101 and 11.", "101 + 11 = 1000"),
        ("Round to the nearest hundred.", "What is 47 * 53?", "47 * 53 = 2500"),
    ],
)
def test_a_convention_in_the_background_counts(background, problem, step):
    assert check(problem, [step], background=background).verdict == "pass"


def test_a_slip_under_that_convention_is_still_found():
    result = check("What is 7 + 8?", ["7 + 8 = 4"], background="Work modulo 12.")
    assert result.first_error == 0
    assert result.findings[0].patch in (None, "7 + 8 = 3")


def test_earlier_values_do_not_bind_the_new_question():
    checker = Checker("Now solve 2x = 10.", background="Solve x + 1 = 4.\nx = 3")
    assert not checker.add("So x = 5.", final=True).findings
    assert [entry.text for entry in checker.entries() if "3" in entry.text] == []


def test_a_follow_up_may_use_an_earlier_figure():
    background = "A shirt costs $48. What do 3 cost?\n3 * 48 = 144, so they cost $144."
    steps = ["5 * 48 = 240", "The answer is $240."]
    result = check("And how much do 5 cost, in a shop with 84 shirts?", steps, background)
    assert result.verdict == "pass"


def test_a_long_conversation_keeps_its_system_message():
    background = "Work modulo 12.\n" + "Some talk.\n" * 20_000
    assert check("What is 7 + 8?", ["7 + 8 = 3"], background).verdict == "pass"


def test_the_background_must_be_text():
    with pytest.raises(InputError, match="background must be text"):
        check("What is 1 + 1?", ["1 + 1 = 2"], background=[{"role": "system"}])


def test_the_answer_to_a_bare_calculation_is_judged_under_the_convention():
    steps = ["7 + 8 = 3", "Final Answer: 3"]
    assert check("What is 7 + 8?", steps, "Work modulo 12.").verdict == "pass"
    assert check("What is 7 + 8?", steps[1:]).verdict == "fail"
