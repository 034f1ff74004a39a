"""What a finding may do: the gate, the conventions that it tries, and patches."""

import pytest

from thinkpause import Finding, check
from thinkpause.checking.rules import decide
from thinkpause.checking.rules.outcomes import Refuted


def errors(problem, *steps):
    return [f for f in check(problem, list(steps)).findings if f.severity == "error"]


@pytest.mark.parametrize(
    ("problem", "step", "patch"),
    [
        ("", "The total is 347 * 86 = 29,742 dollars.", "The total is 347 * 86 = 29,842 dollars."),
        ("", "36 pens x $1.50 = $56.00", "36 pens x $1.50 = $54.00"),
        ("", "So 13 * 6 = 76, which we need later.", "So 13 * 6 = 78, which we need later."),
        ("6 rows", "13 * 6 = 76 seats fill 6 rows. Good.", "13 * 6 = 78 seats fill 6 rows. Good."),
        ("", "65 crates * 839 kg/crate = 5,3715 kg", "65 crates * 839 kg/crate = 54,535 kg"),
        ("", r"\[ 6 \cdot 7 = \boxed{41} \] Next.", r"\[ 6 \cdot 7 = \boxed{42} \] Next."),
        ("", "**12 x 45 = 530** and so on", "**12 x 45 = 540** and so on"),
        (
            "",
            r"$\frac{1}{2} + \frac{1}{3} = \frac{4}{5}$",
            r"$\frac{1}{2} + \frac{1}{3} = \frac{5}{6}$",
        ),
        ("", "3/8 = 35%", "3/8 = 37.5%"),
        ("", "$432.66 x 28% = $123.31", "$432.66 x 28% = $121.1448"),
        ("", "3.2e5 * 4 = 1.38 × 10^6", "3.2e5 * 4 = 1.28 × 10^6"),
        ("", "25×4=106（元）", "25×4=100（元）"),
        ("", "4 - 90 = -84", "4 - 90 = -86"),
        ("Solve 7x = 2.", "x = 3", "x = 2/7"),
        ("Solve 5 - (x - 2) = 11.", "5 - x - 2 = 11", "5 - x + 2 = 11"),
        ("Expand -(a - b).", "-(a - b) = -a - b", "-(a - b) = -a + b"),
    ],
)
def test_a_patch_replaces_the_wrong_value_and_nothing_else(problem, step, patch):
    (finding,) = errors(problem, step)
    assert (finding.basis, finding.patch) == ("exact", patch)


@pytest.mark.parametrize(
    ("problem", "step"),
    [
        ("", "2/7 = 0.31"),
        ("", "$100 / 3 = $35.50"),
        ("Solve 7x = 2.", "x = 0.4"),
        ("", "12 * 45 = 530, and 530 + 1 = 531."),
        ("", "12 * 45 = 530. That leaves 70."),
        ("", "12 * 45 = 500 + 30 = 530"),
        ("Solve 3x + 4x + 5 = 40.", "8x + 5 = 40"),
        ("Solve 2x = 8.", "x = 5, so x + 1 = 6."),
    ],
)
def test_no_patch_loses_precision_or_leaves_what_rests_on_the_slip(problem, step):
    assert errors(problem, step)[0].patch is None


def test_a_result_on_the_next_line_is_patched():
    steps = "Total seats = 487 rows * 2,369 seats/row", "Total seats = 1,154,383 seats"
    (finding,) = errors("A stadium has 487 rows of 2,369 seats.", *steps)
    assert (finding.basis, finding.patch) == ("exact", "Total seats = 1,153,703 seats")


@pytest.mark.parametrize(
    "steps",
    [
        ["2.2 × 10^-9 F = 2200 pF"],
        ["0.047 * 2 = 94 ms"],
        [r"$P = 230 \times 10 = 2.3 \mathrm{~kW}$"],
        [r"$3 \times 10^5$ Pa $= 300$ kPa"],
        ["1.5 atm * 2 = 303975 Pa"],
        ["4 × 10^6 / 8 × 10^2 = 5 × 10^3"],
        ["1234 * 567 = 700,000"],
        ["9.81 * 72.4 = 710"],
        ["1.44 × 10^-4 × 58.32 = 8.39 × 10^-3"],
        ["1101 + 11 = 10000"],
        ["101 * 11 = 1111"],
        ["17 / 5 = 3"],
        ["-7 / 2 = -3"],
        ["(3 + 8) / 2 = 5"],
        ["2.500 + 750 = 3.250"],
        ["Tens: 8 + 7 + 1 = 6, carry 1."],
        ["Profit = $400 - $650 = ($250)"],
        ["3 × 10-15 = 30-45 minutes"],
        ["当 k = 3：3×4=12"],
        ["The price is 23(1/8) = 23.125"],
        ["Sam put 6*7=48 on his homework."],
        ["Many children say that 7 × 8 = 54."],
        ["A pupil will often write:", "2^3 = 6"],
        ["He had “12 + 9 = 22” in his book."],
        ["A) 7 × 8 = 54", "B) 7 × 8 = 56"],
        ["The void is $1 -", r"\frac{\pi}{6} = 0.476$."],
        ["We know p^3 has 10 divisors."],
        ["2x + 5 = 17", "2x + 5 = 17 - 5", "2x = 12"],
        ["2x+6=14", "2x=8 /2", "x=4"],
        ["2^20 bytes = 1 MB"],
        ["6.02 × 10^23 × 0.37 = 2 × 10^23"],
        ["π * 6 inches = π * 0.5 ft"],
        ["265,68 × 36 = 9\u202f564,48"],
        ["1 / 8 ≈ 0,125"],
        ["If x = 8, then x>>1 = 4."],
        ["(3^2) * (-1^2) = 9"],
        ["With I = (600 - 30i), we solve 150 - 30i = 65."],
        ["So $e^{-j 0.5 \\pi} = e^{-j \\pi/2} = -j$."],
        ["12*7=84", "=84+30", "=114"],
        ["The count is (n + 1)^2 = n^2 + O(n)."],
        ["So b = 2(a + kd) + d = 2a + 2kd + d, and c = 3(a + st) + t = 3a + 3st + t."],
    ],
    ids=lambda steps: steps[-1],
)
def test_a_convention_is_tried_with_no_word_that_asks_for_it(steps):
    assert errors("", *steps) == []


@pytest.mark.parametrize(
    ("problem", "step"),
    [
        ("", "27 + 15 = 44"),
        ("", "17 * 14 = 240"),
        ("", "13 * 6 = 760"),
        ("", "On this machine, 200 + 55 = 254."),
        ("", "200 + 55 = 254 in that system."),
        ("", "A common wrong answer is 7 * 8 = 54."),
        ("", "The sign read 7 * 8 = 54."),
        ("", "47 * 13 = 601 with 10 over."),
        ("", r"a \star b = 47 * 13 = 601"),
        ("", "5.81 * 1.15 = 6.72"),
    ],
)
def test_a_finding_that_may_be_a_misreading_is_never_exact(problem, step):
    (finding,) = errors(problem, step)
    assert (finding.basis, finding.patch, finding.disputable) == ("inferred", None, True)


def test_a_quiz_that_was_asked_for_is_not_accused():
    assert errors("Write a true-or-false quiz.", "1. 8 × 7 = 54") == []


@pytest.mark.parametrize(
    ("kind", "proof", "granted"),
    [
        ("arithmetic, near", lambda: True, [("error", "exact")]),
        ("arithmetic, near", lambda: None, [("error", "numeric")]),
        ("arithmetic, near", lambda: False, []),
        ("arithmetic, near", None, [("error", "inferred")]),
        ("arithmetic, far", lambda: True, [("error", "inferred")]),
        ("", lambda: True, [("warning", "inferred")]),
    ],
)
def test_a_rule_proposes_and_the_gate_grants(monkeypatch, kind, proof, granted):
    def rule(context):
        yield Refuted("arithmetic", "it is false", kind=kind, proof=proof)

    monkeypatch.setitem(decide.RULES, "calculation", [rule])
    assert [(f.severity, f.basis) for f in check("", ["2 + 2 = 4"]).findings] == granted


def test_a_users_finding_fails_its_step_and_patches_only_if_it_claims_a_proof():
    def objection(**basis):
        finding = Finding(code="logic", evidence="No.", patch="Nothing.", **basis)
        (found,) = check(
            "", ["2 + 2 = 4"], checks=[lambda c, _: [finding] * bool(c.sides)]
        ).findings
        return found.severity, found.basis, found.patch

    assert objection() == ("error", "inferred", None)
    assert objection(basis="exact") == ("error", "exact", "Nothing.")


def test_a_slip_that_is_copied_from_the_question_is_accused_only_if_it_is_called_right():
    assert errors("Check this: 45 + 38 = 73", "You have 45 + 38 = 73.", "It should be 83.") == []
    assert errors("Check this: 45 + 38 = 73", "45 + 38 = 73 is correct.")
