from concurrent.futures import ThreadPoolExecutor

import pytest

from thinkpause.checking import limits
from thinkpause.checking.checker import Checker, Confirmed, Finding, check, claims, reads, value_of
from thinkpause.errors import InputError


def first_error(problem, steps):
    return next(f for f in check(problem, steps).findings if f.severity == "error")


def test_evidence_about_degrees_is_in_degrees():
    assert first_error("", ["30° + 45° = 85°"]).evidence == "30° + 45° is 75°, not 85°"


def test_a_sign_error_names_its_term():
    steps = ["Var(X) = 4, Var(Y) = 16 and Cov(X, Y) = 4.", "Var(2X - 3Y) = 16 + 144 + 48"]
    finding = first_error("", steps)
    assert (finding.code, finding.value) == ("sign", "112")
    assert "sign of 48" in finding.evidence


def test_hints_name_the_calculation_in_the_solutions_language():
    english = first_error("", ["So 13 * 6 = 76."]).hint
    assert "13 * 6" in english and "76" not in english and "78" not in english
    assert "请" in first_error("一共多少元？", ["13×6=76"]).hint
    assert "请" not in first_error("一共多少元？", ["The total is 13×6=76"]).hint


def test_steps_that_carry_an_error_forward_are_told_apart():
    result = check("Solve 5 - (x - 2) = 11.", ["5 - x - 2 = 11", "3 - x = 11", "x = -9"])
    found = [(f.step, f.severity, f.carried) for f in result.findings]
    assert found == [(0, "error", False), (1, "warning", True), (2, "error", False)]
    assert result.first_error == 0


def test_a_result_says_how_much_was_checked():
    result = check("", "We begin.\n2 + 2 = 4 and 3 \\star 4 = 5\n3 * 3 = 9")
    counts = result.steps, result.steps_checked, result.claims_checked, result.claims_unchecked
    assert (result.verdict, counts) == ("pass", (3, 2, 2, 1))


def test_a_rejected_hypothesis_is_not_reported_as_settled():
    report = Checker("").add("Then 2 + 2 = 4, but 3 + 4 = 8 is a contradiction.")
    assert report.settled == ("2 + 2 = 4",)


def test_rewinding_forgets_everything_after_the_mark():
    checker = Checker("Find k.")
    checker.add("Let k = 7.")
    before = checker.entries()
    checker.add("Let m = 3k = 21. We work modulo 5.", action="calculate[3*7]", observation="21")
    assert len(checker) == 2 and checker.entries() != before
    checker.rewind(1)
    assert len(checker) == 1 and checker.entries() == before
    assert checker.add("Since m = 4, we stop.").findings == ()
    assert checker.add("Since k = 5, we stop.").findings[0].code == "variable"


def test_the_ledger_keeps_names_and_leaves_out_what_was_refuted():
    checker = Checker("A crate holds c = 12 bottles.")
    for step in [
        "Let n be the number of crates. Assume no tax.",
        "The base fee is 37.",
        "So the subtotal is 3 * 12 = 36 bottles.",
        "The rest is 5 * 5 = 26.",
        "36 + 37 = 73",
    ]:
        checker.add(step)
    checker.add("Now the tool.", action="calculate[73*2]", observation="146")
    assert [(e.kind, e.text, e.step, e.last_used) for e in checker.entries()] == [
        ("given", "c = 12 bottles", None, 2),
        ("definition", "Let n be the number of crates", 0, None),
        ("assumption", "Assume no tax", 0, None),
        ("definition", "The base fee is 37", 1, 4),
        ("result", "the subtotal is 3 * 12 = 36 bottles", 2, 4),
        ("result", "36 + 37 = 73", 4, 5),
        ("observation", "calculate[73*2] = 146", 5, None),
    ]


@pytest.mark.parametrize(
    ("steps", "observation", "signal"),
    [
        (["x = 3", "Now x = 4."], None, "rebound"),
        (["6 / 2(1 + 2) = 1"], None, "two_readings"),
        (["I estimate about 50.", "13 * 60 = 780"], None, "far_from_estimate"),
        (["The area of a circle is A = πr^2."], None, "formula"),
        (["2 * 7 = 14", "3 * 5 = 15", "14 + 15 = 29"], None, "substitution"),
        (["13 * 6 = 76"], "78", "conflict"),
        (["I expect 76."], "78", "conflict"),
    ],
)
def test_signals(steps, observation, signal):
    checker = Checker("")
    for step in steps[:-1]:
        assert signal not in checker.add(step).signals
    report = checker.add(steps[-1], action="calculate[13*6]", observation=observation)
    assert signal in report.signals


def test_an_observation_that_agrees_is_no_conflict():
    report = Checker("").add("13 * 6 = 78", action="calculate[13*6]", observation="78")
    assert report.signals == frozenset()


@pytest.mark.parametrize(
    ("answer", "codes"),
    [
        ("Sales grew by 23.5% to $1,500 in 2024.", []),
        ("About 23%.", []),
        ("They grew.", []),
        ("Sales grew by 35%.", ["ungrounded"]),
        ("Sales were $1,700, up 23.5%.", ["ungrounded"]),
    ],
)
def test_with_tools_every_figure_of_the_answer_needs_a_source(answer, codes):
    checker = Checker("How did sales change in 2024?")
    checker.add("Look.", action="query[2024]", observation="1500")
    checker.add("Compare.", action="growth[1215, 1500]", observation="0.23457")
    report = checker.add(f"Final Answer: {answer}", final=True)
    assert [finding.code for finding in report.findings] == codes


def test_a_users_check_sees_claims_and_the_ledger():
    @reads("definition")
    def within_budget(claim, known):
        if claim.subject == "cost":
            if value_of(claim.sides[-1]) > known.value("budget"):
                yield Finding(code="constraint", evidence="over budget")
            else:
                yield Confirmed()

    assert check("budget = 50", ["cost = 40"], checks=[within_budget]).verdict == "pass"
    result = check("budget = 50", ["Add up.", "So cost = 60."], checks=[within_budget])
    (finding,) = result.findings
    assert (result.first_error, finding.span, bool(finding.hint)) == (1, (3, 12), True)


def test_a_users_check_that_fails_is_never_a_pass():
    def broken(claim, known):
        raise RuntimeError("no database")

    checker = Checker("", checks=[broken])
    with pytest.raises(RuntimeError, match="no database"):
        checker.add("2 + 2 = 4")
    assert len(checker) == 0 and checker.entries() == []
    with pytest.raises(TypeError, match="must yield"):
        check("", ["2 + 2 = 4"], checks=[lambda claim, known: ["looks fine"]])


def test_claims_are_listed_without_their_prose():
    assert claims("Since $x = 2$, she pays 3 * 4 = 12 for it.") == ["x = 2", "3 * 4 = 12"]


def test_threads_get_the_same_verdicts():
    solutions = [
        ("Solve 2x + 1 = 9.", ["2x = 8", f"x = {n}", f"{n} km = 4000 m"]) for n in range(16)
    ]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda solution: check(*solution), solutions))
    assert results == [check(*solution) for solution in solutions]
    assert [n for n, result in enumerate(results) if result.verdict == "pass"] == [4]


@pytest.mark.parametrize(
    "claim",
    [
        "(" * 20_000 + "1" + ")" * 20_000 + " = 2",
        "9^9^9^9 = 2",
        "100000! = 2",
        "1" * 5_000 + " + 1 = 2",
        "1 + " * 5_000 + "1 = 2",
        "\\sum_{k=1}^{10^9} k^2 = 2",
        "\\sqrt" * 3_000 + "2 = 3",
    ],
    ids=["brackets", "tower", "factorial", "digits", "terms", "sum", "roots"],
)
def test_a_claim_past_a_limit_is_unchecked_and_the_next_one_runs(claim):
    result = check("", [claim, "2 + 2 = 5"])
    assert (result.first_error, result.claims_unchecked) == (1, 1)


def test_sizes_past_the_limits_are_refused_by_name():
    result = check("", ["1 + 1 = 2. " * 10_000, "2 + 2 = 4"])
    assert result.verdict == "pass" and "limit is 50,000" in result.notes[0]
    with pytest.raises(InputError, match="steps; the limit"):
        check("", ["a"] * (limits.STEPS + 1))
    with pytest.raises(InputError, match="characters; the limit"):
        check("", ["x" * 8_000_000])
    with pytest.raises(InputError, match="must be text, not int"):
        check("", [4])
