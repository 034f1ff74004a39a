"""Seeded property tests of the reader and the checks."""

from fractions import Fraction
from math import prod

from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from thinkpause.checking.checker import check
from thinkpause.checking.grading import final_answer, grade
from thinkpause.checking.maths.evaluate import same, value_of
from thinkpause.checking.maths.polynomials import monomials
from thinkpause.checking.reader import symbols
from thinkpause.checking.reader.statements import read_expression
from thinkpause.checking.reader.tree import Node, number, symbol
from thinkpause.checking.steps import step_spans
from thinkpause.errors import ToolError
from thinkpause.tools.operations import OPERATIONS, check_complete, check_operation, sub_goal
from thinkpause.tools.solver_tools import maths_tools

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=120)

leaves = st.one_of(
    st.integers(0, 999).map(number),
    st.integers(1, 999).map(lambda n: number(Fraction(n, 100))),
    st.sampled_from("xyz").map(symbol),
)
trees = st.recursive(
    leaves,
    lambda inner: st.one_of(
        st.tuples(st.sampled_from(["add", "mul", "div"]), inner, inner).map(
            lambda t: Node(t[0], t[1:])
        ),
        st.tuples(inner, st.integers(0, 3).map(number)).map(lambda args: Node("pow", args)),
        inner.map(lambda tree: Node("neg", (tree,))),
        inner.map(lambda tree: Node("call", (tree,), "abs")),
    ),
    max_leaves=8,
)


@seeded
@given(trees)
def test_a_printed_expression_reads_back_equal(tree):
    back = read_expression(str(tree))
    point = {"x": Fraction(7, 3), "y": -2, "z": Fraction(1, 5)}
    assert value_of(back, point) == value_of(tree, point)
    assert read_expression(str(back)) == back


@st.composite
def word_solutions(draw):
    """Steps that each take the last result on, as (left side, result)."""
    value, steps = draw(st.integers(2, 999)), []
    for _ in range(draw(st.integers(1, 5))):
        other = draw(st.integers(2, 999))
        mark = draw(st.sampled_from(["+", "*", "×", "x", "times", "plus", "\\times"]))
        result = value + other if mark in ("+", "plus") else value * other
        steps.append((f"{value:,} {mark} {other}", result))
        value = result
    return steps


@st.composite
def equation_solutions(draw):
    """a(x + b) = cx + d, solved line by line, as (left side, right side's value)."""
    a, c = draw(st.lists(st.integers(2, 12), min_size=2, max_size=2, unique=True))
    b, root = draw(st.integers(1, 30)), draw(st.integers(-30, 30))
    d = a * (root + b) - c * root
    lines = [(f"{a}x + {a * b} - {c}x", d), (f"{a - c}x", d - a * b), ("x", root)]
    return f"Solve {a}(x + {b}) - {c}x = {d}.", lines


solutions = st.one_of(word_solutions().map(lambda lines: ("", lines)), equation_solutions())
styles = st.sampled_from(
    ["{} = {}", "So ${} = {}$.", "Then we get \\[ {} = {} \\]", "所以 {}={}。"]
)


def written(style, left, right):
    typeset = "$" in style or "\\[" in style
    return (
        style if not typeset or not left.count("times ") + left.count("plus") else "{} = {}"
    ).format(left, right)


@seeded
@given(solutions, styles)
def test_a_true_derivation_is_never_refuted(solution, style):
    problem, lines = solution
    assert check(problem, [written(style, *line) for line in lines]).verdict == "pass"


@seeded
@given(solutions, styles, st.data())
def test_a_planted_slip_is_found_at_its_step(solution, style, data):
    problem, lines = solution
    at = data.draw(st.integers(0, len(lines) - 1))
    slip = data.draw(st.sampled_from([-100, -10, -1, 1, 2, 10]))
    steps = [
        written(style, left, right + slip * (i == at)) for i, (left, right) in enumerate(lines)
    ]
    assert check(problem, steps).first_error == at


@settings(seeded, suppress_health_check=[HealthCheck.filter_too_much])
@given(trees)
def test_a_polynomial_multiplied_out_keeps_its_value(tree):
    point = {"x": Fraction(7, 3), "y": -2, "z": Fraction(1, 5)}
    found = monomials(tree)
    assume(found is not None)
    total = sum(size * prod(point[name] for name in key) for key, size in found.items())
    assert total == value_of(tree, point)


@seeded
@given(st.integers(2, 40), st.integers(1, 99), st.integers(1, 99), st.sampled_from("+-"), styles)
def test_a_slip_in_multiplying_out_is_found(a, b, slip, sign, style):
    problem, other = f"Solve {a}(x {sign} {b}) = x + 10007.", "x + 10007"
    finding = check(problem, [style.format(f"{a}x {sign} {a * b + slip}", other)]).findings[0]
    assert (finding.step, finding.severity) == (0, "error")


OPERANDS = "0 1 2 10 3.5 1,000 1e308 x y f(x) a_1 P(A) Var(X) e i sin log km hours 万 个 8:30 ² ½"
MARKUP = r"** << >> $$ \( \) \[ \] \text{a} \begin{pmatrix} \end{pmatrix}"
PROSE = ["\n", " is ", " of ", " or ", "Solve ", "so ", "The answer is ", "\ud800"]
PIECES = [*symbols.MARKS, *OPERANDS.split(), *MARKUP.split(), *PROSE, *"=(){} " * 12]
noise = st.one_of(st.text(max_size=40), st.lists(st.sampled_from(PIECES), max_size=25).map("".join))


@settings(seeded, max_examples=300)
@given(noise, noise, st.sampled_from(OPERATIONS))
def test_no_text_makes_the_reader_raise(first, second, operation):
    result = check(first, [second, first])
    assert all(0 <= f.span[0] <= f.span[1] for f in result.findings)
    assert grade(first, second) in (True, False, None)
    assert final_answer(first) != ""
    assert isinstance(check_operation(first, operation, second, second), list)
    assert isinstance(check_complete(first, second), list) and sub_goal(first)


@seeded
@given(trees)
def test_the_calculator_agrees_with_the_tree_or_says_why_not(tree):
    calculate = maths_tools()[0]
    value = value_of(tree)
    try:
        shown = calculate(str(tree))
    except ToolError as error:
        assert value is None and error.code in ("unknown_name", "undefined")
    else:
        assert same(value_of(read_expression(shown.split(" ≈ ")[0])) * 1.0, value, 1e-9)


LINES = [
    "Thought: a",
    "2 + 2 = 4",
    "= 4",
    "\\[",
    "\\]",
    "$$",
    "```",
    "",
    "Action: f[1]",
    "- b",
    "Final Answer: 4",
    "1. c",
]


@seeded
@given(st.lists(st.sampled_from(LINES), max_size=8).map("\n".join))
def test_only_the_last_step_of_a_growing_reply_can_change(text):
    whole = step_spans(text)
    for cut in range(len(text)):
        settled = step_spans(text[:cut])[:-1]
        assert settled == whole[: len(settled)]
