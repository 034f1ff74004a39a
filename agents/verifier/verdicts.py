"""A Verifier's verdicts: on the checker's reports, on a whole solution, and in words."""

import re
from collections.abc import Sequence

from thinkpause.agents.case import Case
from thinkpause.agents.verifier.parting import last_result
from thinkpause.checking.grading import final_answer
from thinkpause.checking.numbers import figures
from thinkpause.events import Disagreement, Evidence, Review
from thinkpause.findings import CheckResult, Verdict

_SENTENCE = re.compile(r"(?<=[.!。])\s+|\n|(?<=\\\])")
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:,\d{3})*(?:\.\d+)?(?:/\d+)?")
_WORD, _WORDS_OF_A_SENTENCE = re.compile(r"(?<![\\\w])[^\W\d]{2,}"), 3
_MATHS = re.compile(r"[=<>≤≥^√]|\\[a-z]|\d[a-z]\b")


class VerifierResult(CheckResult):
    """What `Verifier.check` gives."""

    evidence: tuple[Evidence, ...] = ()
    """What stands behind a `pass`."""
    disagreement: Disagreement | None = None


def overall(verdicts: Sequence[Verdict]) -> Verdict:
    """A fault outweighs a failure, which outweighs a pass."""
    order: tuple[Verdict, ...] = ("fail", "error", "pass")
    return next((verdict for verdict in order if verdict in verdicts), "unchecked")


def proofs(case: Case) -> Review:
    """The checker's reports on the new steps, as a review."""
    reports = list(enumerate(case.reports[case.start :], case.start))
    findings = [found for _, report in reports for found in report.findings if not found.carried]
    checked = tuple(index for index, report in reports if report.checked)
    refuted = any(finding.severity == "error" for finding in findings)
    return Review(
        verdict="fail" if refuted else "pass" if checked else "unchecked",
        findings=tuple(findings),
        checked=checked,
        detail="; ".join(note for _, report in reports for note in report.notes),
    )


def conclusion(problem: str, steps: Sequence[str]) -> str | None:
    """The stated answer, or else the number that a closing sentence of plain words reports."""
    if answer := final_answer("\n".join(steps[-2:])):
        return answer
    return reported(problem, steps, closing_numbers(steps))


def reported(problem: str, steps: Sequence[str], written: set[str]) -> str | None:
    """Which of the numbers that are `written` in a sentence is the result of the steps.

    Of several, that is the only new one, or else the result of the last calculation.
    """
    numbers = written
    if len(numbers) > 1:
        given = figures(problem)
        numbers = {number for number in written if not figures(number) <= given}
    if written and len(numbers) != 1:
        last = last_result(problem, steps)
        numbers = {number for number in written if set(map(float, figures(number))) == {last}}
    return next(iter(numbers)) if len(numbers) == 1 else None


def closing_numbers(steps: Sequence[str]) -> set[str]:
    """Those that could be the answer of a solution that ends in plain words and marks none."""
    sentence = next((s for s in reversed(_SENTENCE.split(steps[-1][-2000:])) if s.strip()), "")
    return set() if final_answer("\n".join(steps[-2:])) else plain_numbers(sentence)


def plain_numbers(sentence: str) -> set[str]:
    """The numbers of a sentence that has no mathematics besides."""
    return set() if _MATHS.search(sentence) else set(_NUMBER.findall(sentence))


def is_sentence(answer: str) -> bool:
    return len(_WORD.findall(answer)) >= _WORDS_OF_A_SENTENCE


def in_words(result: VerifierResult) -> str:
    """For the other agents of a group chat."""
    if result.verdict == "pass":
        return f"APPROVE: no fault found; {result.steps_checked} of {result.steps} steps checked."
    if result.disagreement:
        return f"UNCHECKED: {result.disagreement}."
    if result.verdict == "unchecked":
        return "UNCHECKED: nothing here could be checked. Write out each calculation."
    if result.verdict == "error":
        return f"ERROR: {'; '.join(result.notes)}"
    return "REVISE: " + " ".join(
        f"Step {finding.step + 1} ({finding.code}): {finding.evidence}"
        for finding in result.findings
        if finding.severity == "error" and finding.step == result.first_error
    )
