"""What the four stages promise, whatever rules they come to hold."""

import ast
import json
import multiprocessing
import random
import re
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from graphlib import TopologicalSorter
from pathlib import Path
from typing import get_args

import pytest
import sympy as sp

from thinkpause import check, checking, grade
from thinkpause.checking.maths import exact, worker
from thinkpause.checking.maths.estimate import estimate
from thinkpause.checking.maths.evaluate import value_of
from thinkpause.checking.maths.roots import roots
from thinkpause.checking.maths.to_sympy import to_sympy
from thinkpause.checking.reader.statements import read_expression
from thinkpause.checking.reasons import Reason
from thinkpause.checking.rules import decide
from thinkpause.errors import ToolError

CASES = Path(__file__).parent / "cases"
CHECKING = Path(checking.__file__).parent
PROSE = {"text", "lowered", "setting", "lead", "before", "near", "after"}
SOLUTIONS = [
    (case["problem"], case["steps"])
    for name in ("steps", "soundness", "reach")
    for case in map(json.loads, (CASES / f"{name}.jsonl").read_text("utf-8").splitlines())
    if not case.get("any_verdict")
]
REMARKS = [
    "Great work so far.",
    "No mistake there.",
    "This is easy to do by hand.",
    "Let me be careful.",
    "Good, that is clear.",
    "It never hurts to go slowly.",
]
x = sp.Symbol("x")


def errors(result):
    return [(f.step, f.code) for f in result.findings if f.severity == "error"][:1]


@pytest.mark.parametrize("letters", ["xyXY:uvAB", "xyXY:pqST", "abAB:rsPQ"])
def test_renaming_the_letters_changes_no_verdict(letters):
    old, new = letters.split(":")
    names = dict(zip(old + new, new + old, strict=True))
    letter = re.compile(
        r"(?<![A-Za-z\\])(?!a [a-z\d]|(?<![a-z] )A [a-z]{3}|x \$?\d)[A-Za-z](?![A-Za-z]|\(1)"
    )
    for problem, steps in SOLUTIONS:
        if re.search(r"\b(?:[xy]{2}|ab|\dac|AB|[ab][XY]|d[xy]|P\()", " ".join([problem, *steps])):
            continue
        first, *rest = (letter.sub(lambda m: names.get(m[0], m[0]), t) for t in (problem, *steps))
        assert errors(check(first, rest)) == errors(check(problem, steps)), (first, rest)


def test_a_neutral_remark_changes_no_verdict():
    generator = random.Random(1)
    for problem, steps in SOLUTIONS:
        padded = [
            step
            if "Answer" in step or step.startswith(("Step", "=", "-"))
            else generator.choice([f"{remark} {step}", f"{step.rstrip('.')}. {remark}"])
            for step, remark in zip(steps, generator.choices(REMARKS, k=len(steps)), strict=True)
        ]
        assert errors(check(problem, padded)) == errors(check(problem, steps)), padded


def test_the_order_of_the_rules_changes_nothing(monkeypatch):
    before = [check(*solution) for solution in SOLUTIONS]
    generator = random.Random(2)
    shuffled = {kind: generator.sample(rules, len(rules)) for kind, rules in decide.RULES.items()}
    for order in (shuffled, {kind: rules[::-1] for kind, rules in decide.RULES.items()}):
        monkeypatch.setattr(decide, "RULES", order)
        assert [check(*solution) for solution in SOLUTIONS] == before


def reads_prose(source):
    """Whether code could look at the words of a step. Quoting them in evidence is no reading."""
    tree = ast.parse(source)
    quoted = {
        id(part)
        for node in ast.walk(tree)
        if isinstance(node, ast.JoinedStr)
        for part in ast.walk(node)
    }
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = {alias.name for alias in node.names}
            if names & {"re", "cues", "layout", "figures", "spelled", "tokenize", "read_answer"}:
                return True
        if isinstance(node, ast.Attribute) and id(node) not in quoted and node.attr in PROSE:
            return True
    return False


def test_the_rules_read_no_prose():
    assert reads_prose("import re") and reads_prose("'C' in claim.step.text")
    assert not reads_prose("f'{claim.text} is false'")
    sources = list((CHECKING / "rules").glob("*.py"))
    assert sources
    assert [path.name for path in sources if reads_prose(path.read_text("utf-8"))] == []


def test_no_import_of_the_second_stage_goes_in_a_circle():
    """Imports that only a type checker follows count too."""
    imports = {}
    for path in CHECKING.glob("*/*.py"):
        nodes = [
            n for n in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(n, ast.ImportFrom)
        ]
        names = {f"{n.module}{end}" for n in nodes for a in n.names for end in ("", f".{a.name}")}
        imports[f"thinkpause.checking.{path.parent.name}.{path.stem}"] = names
    earlier = {name: used for name, used in imports.items() if re.search("reader|maths", name)}
    assert earlier
    assert not [name for used in earlier.values() for name in used if ".interpret" in name]
    TopologicalSorter({n: used for n, used in imports.items() if ".interpret." in n}).prepare()


def test_only_an_exact_finding_patches_and_every_open_claim_has_a_reason():
    results = [check(*solution) for solution in SOLUTIONS]
    findings = [finding for result in results for finding in result.findings]
    assert {finding.basis for finding in findings if finding.patch} == {"exact"}
    assert "inferred" in {finding.basis for finding in findings}
    assert all(len(result.unjudged) == result.claims_unchecked for result in results)
    manual = (Path(__file__).parents[2] / "docs" / "checks.md").read_text("utf-8")
    assert [reason for reason in get_args(Reason) if f"`{reason}`" not in manual] == []


def written(expression):
    return sp.sstr(expression).replace("**", "^").replace("log(", "ln(")


def polynomial(generator, degree=2):
    sizes = [generator.choice([-7, -3, -2, -1, 1, 2, 4, 5, 9]) for _ in range(degree + 1)]
    return sum(size * x**power for power, size in enumerate(sizes))


def true_steps(generator):
    """A problem, a step that SymPy worked out, and the same with its result left open."""
    p, q, n = polynomial(generator), polynomial(generator, 1), generator.randint(2, 9)
    a, b = sp.Rational(generator.randint(1, 40), n), sp.Rational(generator.randint(1, 40), n + 2)
    matrix = sp.Matrix(2, 2, lambda i, j: generator.randint(1, 9))
    f = p * generator.choice([sp.sin(n * x), sp.exp(n * x), q])
    yield "", f"({a}) * ({b}) - {n} = ", a * b - n
    yield "Expand it.", f"({written(p)})({written(q)}) = ", sp.expand(p * q)
    yield f"Let f(x) = {written(f)}.", "f'(x) = ", sp.diff(f, x)
    yield "", rf"\int_0^{n} ({written(p)}) dx = ", sp.integrate(p, (x, 0, n))
    yield f"Let A = {matrix.tolist()}.", "det(A) = ", matrix.det()
    yield f"Solve {written(q)} = {n}.", "x = ", sp.solve(q - n)[0]
    yield f"Let f(x) = {written(p)}.", f"f({n}) = ", p.subs(x, n)
    yield "", f"sqrt({2 * n * n}) + sqrt(8) = ", sp.sqrt(2) * (n + 2)
    yield f"X ~ B({n + 3}, 1/{n}).", "Var(X) = ", sp.Rational((n + 3) * (n - 1), n * n)


@pytest.mark.parametrize("seed", range(12))
def test_a_true_claim_is_confirmed_and_a_patch_is_true(seed):
    generator, patches = random.Random(seed), 0
    for problem, start, result in true_steps(generator):
        assert check(problem, [start + written(result)]).verdict == "pass", (problem, start, result)
        change = generator.choice([3, 10, -20]) if result.free_symbols else result / 16 or 3
        slip = start + written(result + change)
        (finding,) = check(problem, [slip]).findings[:1] or pytest.fail(f"missed: {problem} {slip}")
        assert finding.severity == "error", (problem, slip)
        if finding.patch:
            patches += 1
            mended = to_sympy(read_expression(finding.patch.rpartition("=")[2]))
            assert sp.expand(mended - result) == 0, (slip, finding.patch)
    assert patches


@pytest.mark.parametrize("seed", range(10))
def test_the_fast_numerics_agree_with_sympy(seed):
    generator = random.Random(seed)
    p, q = polynomial(generator), polynomial(generator, 3)
    f = generator.choice([sp.sin(p), sp.exp(x / 3) * p, sp.sqrt(p**2 + 1), q / (x**2 + 1)])
    at = Fraction(generator.randint(1, 20), 10)
    for text, true in ((written(f), f), (f"d/dx ({written(f)})", sp.diff(f, x))):
        assert estimate(read_expression(text), {"x": float(at)}) == pytest.approx(
            float(true.subs(x, at)), rel=1e-6, abs=1e-8
        )
    area = value_of(read_expression(f"∫_0^1 ({written(f)}) dx"))
    assert area == pytest.approx(float(sp.Integral(f, (x, 0, 1)).evalf()), rel=1e-7)
    repeated = sp.expand(p**2 * q)
    found = roots(read_expression(written(repeated)), "x").real
    assert found == pytest.approx([float(r) for r in sorted(set(sp.real_roots(repeated)))])


def test_a_runaway_call_costs_one_claim_its_confirmation():
    steps = [r"$\int_0^1 \sqrt{1 + x^5 + e^{x^3}} \, dx = 1.65$", "sqrt(8) + 1 = 3.95"]
    first = check("", steps)
    assert [(f.step, f.basis, f.patch) for f in first.findings] == [
        (0, "numeric", None),
        (1, "exact", None),
    ]
    exact._answer.cache_clear()
    assert check("", steps) == first


def test_a_worker_that_dies_leaves_the_verdict_as_it_was(monkeypatch):
    def crash(*arguments):
        raise ToolError("crashed", "the algebra process ended", "")

    monkeypatch.setattr(worker, "run", crash)
    (finding,) = check("", ["sqrt(18) + 1 = 5.5"]).findings
    assert finding.basis == "numeric"


def needs_sympy(n):
    finding = check("", [f"sqrt({n}) + 100 = 105.5"]).findings[0]
    return finding.basis, grade(f"sqrt({n * n * 2})", f"{n} sqrt(2)")


@pytest.mark.parametrize("method", ["spawn", "fork"])
def test_sympy_is_reached_from_threads_and_daemon_processes(method):
    if method not in multiprocessing.get_all_start_methods():
        pytest.skip(f"this system has no {method}")
    with ThreadPoolExecutor(3) as threads:
        assert set(threads.map(needs_sympy, [6, 7, 8])) == {("exact", True)}
    # A pool's workers are daemons, which multiprocessing does not allow children.
    with multiprocessing.get_context(method).Pool(1) as pool:
        result = pool.apply(check, ("", ["sqrt(11) + 1 = 4.6"]))
    assert result.findings[0].basis == "exact"


def test_sympy_is_not_asked_for_an_endless_sum_of_sums(monkeypatch):
    monkeypatch.setattr(exact, "ask", lambda *question: pytest.fail(f"asked {question}"))
    result = check("", [r"\sum_{a=1}^{\infty} \sum_{b=1}^{\infty} \frac{1}{(a+b)^4} = 2"])
    assert [claim.reason for claim in result.unjudged] == ["unconfirmed"]


def test_a_workers_first_question_does_not_pay_for_sympys_imports():
    worker.stop_workers()
    zero, premise = map(read_expression, ("3x - 5", "log(3x - 3, 3) - 2"))
    assert exact.fails_on(zero, [premise], {"x": 4.0}) is True
