import pytest

from thinkpause.tools.operations import check_complete, check_operation, starting_equation, sub_goal


@pytest.mark.parametrize(
    "move",
    [
        ("(3x+5)/2 = 7", "multiply", "2", "3x + 5 = 14"),
        ("3x + 5 = 14", "subtract", "5", "3x = 14 - 5"),
        ("x - 2 = 2x", "add", "2", "2x + 2 = x"),
        ("-3x = 9", "divide", "-3", "x = -3"),
        ("x^3 + x = 0", "divide", "x^2 + 1", "x = 0"),
        ("6/x = 2", "multiply", "x", "6 = 2x"),
        ("2x + x = 4 + 5", "simplify", "", "3x = 9"),
        ("2(x + 3) = 8", "expand", "", "2x + 6 = 8"),
        ("x^2 - 5x + 6 = 0", "factor", "", "(x - 2)(x - 3) = 0"),
        ("x + y = 3", "substitute", "y = 2x", "3x = 3"),
        ("x^4 - 4x^2 = 0", "substitute", "u = x^2", "u^2 - 4u = 0"),
        ("x^2 = 9", "roots", "", "x = ±3"),
        ("(x - 2)(x - 3) = 0", "roots", "", "x - 2 = 0 or x - 3 = 0"),
        ("x - 1 = 4 or x - 1 = -4", "add", "1", "x = 5 or x = -3"),
    ],
)
def test_a_right_operation_has_no_findings(move):
    assert check_operation(*move) == []


@pytest.mark.parametrize(
    ("move", "code", "patch"),
    [
        (("x = 1", "guess", "", "x = 1"), "syntax", None),
        (("x + 1 = 2", "subtract", "one thing", "x = 1"), "syntax", None),
        (("x + 1 = 2", "subtract", "1", "x"), "syntax", None),
        (("(3x+5)/2 = 7", "multiply", "2", "3x + 5 = 7"), "algebra", "3*x + 5 = 14"),
        (("x/2 + 1 = 4", "multiply", "2", "x + 1 = 8"), "algebra", "x + 2 = 8"),
        (("3x + 5 = 14", "subtract", "5", "3x = 14 + 5"), "sign", "3*x = 9"),
        (("3x = 9", "multiply", "0", "0 = 0"), "algebra", None),
        (("3x = 9", "divide", "0", "x = 3"), "algebra", None),
        (("x^2 = 5x", "divide", "x", "x = 5"), "lost_root", None),
        (("5 - (x - 2) = 1", "expand", "", "5 - x - 2 = 1"), "sign", "-x + 7 = 1"),
        (("x^2 - 1 = 0", "factor", "", "x^2 - 1 = 0"), "algebra", None),
        (("x + y = 3", "substitute", "y = 2x", "x + y = 3"), "algebra", "3*x = 3"),
        (("x^2 = 9", "roots", "", "x = 3"), "lost_root", "x = -3 or x = 3"),
        (("x^2 = 9", "roots", "", "x = 3 or x = -3 or x = 9"), "extra_root", "x = -3 or x = 3"),
    ],
)
def test_a_wrong_operation(move, code, patch):
    (finding,) = check_operation(*move)
    assert (finding.code, finding.patch) == (code, patch)
    if patch:
        assert check_operation(*move[:3], patch) == []


@pytest.mark.parametrize(
    ("start", "state", "codes"),
    [
        ("3x = 9", "x = 3", []),
        ("x^2 = 2", "x = ±√2", []),
        ("3x = 9", "3x = 9", ["skipped_step"]),
        ("x^2 = 9", "x = 3", ["lost_root"]),
        ("sqrt(x + 6) = x", "x = 3 or x = -2", ["extra_root"]),
    ],
)
def test_completeness(start, state, codes):
    assert [finding.code for finding in check_complete(start, state)] == codes


@pytest.mark.parametrize(
    ("state", "goal"),
    [
        ("(3x+5)/2 = 7", "clear the fraction"),
        ("2(x + 1) = 4", "expand the brackets"),
        ("2x = x + 1", "collect the terms in x on one side"),
        ("3x + 5 = 14", "move the constant to the other side"),
        ("3x = 9", "divide by the coefficient of x"),
        ("x^2 = 5x", "bring every term to one side"),
        ("x^2 - 5x + 6 = 0", "factor"),
        ("x^2 = 9", "take roots"),
        ("x = 3", "state the answer"),
    ],
)
def test_sub_goal(state, goal):
    assert sub_goal(state) == goal


def test_the_starting_equation_is_found_in_prose():
    assert starting_equation("Given a = 2, solve (3x+5)/a = 7.") == "(3x+5)/a = 7"
    assert starting_equation("解方程 $\\frac{x}{2}+1=4$") == "x/2 + 1 = 4"
    assert starting_equation("How old is Ann?") is None
