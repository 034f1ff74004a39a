"""Whole solutions with known verdicts, from the files in cases/."""

import json
from pathlib import Path

import pytest

from thinkpause.checking.checker import check
from thinkpause.checking.numbers import figures

CASES = Path(__file__).parent / "cases"


def written_cases():
    for path in sorted(CASES.glob("*.txt")):
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
            if line and not line.startswith("#"):
                expected, problem, solution = (part.strip() for part in line.split("::"))
                steps = [step.replace("⏎", "\n") for step in solution.split(" ;; ")]
                yield pytest.param(expected, problem, steps, id=f"{path.stem}:{number}")


def summary(result):
    errors = [finding for finding in result.findings if finding.severity == "error"]
    return f"{errors[0].code}@{errors[0].step}" if errors else result.verdict


@pytest.mark.parametrize(("expected", "problem", "steps"), list(written_cases()))
def test_written_case(expected, problem, steps):
    result = check(problem, steps)
    if expected.startswith("warns:"):
        assert result.first_error is None
        assert expected.removeprefix("warns:") in [finding.code for finding in result.findings]
    elif expected.startswith("wrong@"):
        assert f"wrong@{result.first_error}" == expected
    elif expected == "quiet":
        assert summary(result) in ("pass", "unchecked")
    else:
        assert summary(result) == expected
    for finding in result.findings:
        start, end = finding.span
        assert 0 <= start < end <= len(steps[finding.step])
        assert finding.evidence and finding.hint
        if finding.value and len(figures(finding.value)) == 1:
            assert not figures(finding.value) <= figures(finding.hint)
        if finding.patch is not None:
            mended = check(problem, [*steps[: finding.step], finding.patch, "So on."])
            assert all(f.severity == "warning" for f in mended.findings if f.step == finding.step)


def listed_cases():
    for name in ("steps", "soundness", "reach"):
        for line in (CASES / f"{name}.jsonl").read_text("utf-8").splitlines():
            case = json.loads(line)
            yield pytest.param(case, id=case["id"])


@pytest.mark.parametrize("case", list(listed_cases()))
def test_listed_case(case):
    result = check(case["problem"], case["steps"])
    if case.get("any_verdict"):
        assert result.steps == len(case["steps"])
    elif case["first_error"] is None:
        assert summary(result) == case.get("verdict", "pass")
    else:
        code, _, step = summary(result).partition("@")
        assert (code, step) == (case.get("code") or code, str(case["first_error"]))
    for finding in result.findings if "patch" in case else ():
        written = (finding.patch or case["patch"]).split("=")[-1]
        assert figures(written) == figures(case["patch"])


def misreadings():
    lines = (CASES / "misreadings.jsonl").read_text("utf-8").splitlines()
    return [pytest.param(case, id=case["id"]) for case in map(json.loads, lines)]


@pytest.mark.parametrize("case", misreadings())
def test_text_that_invites_a_misreading(case):
    result = check(case["problem"], case["steps"])
    assert result.first_error == case["first_error"]
