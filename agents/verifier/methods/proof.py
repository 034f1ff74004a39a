"""The checker's findings, as evidence."""

from thinkpause.agents.case import Case
from thinkpause.events import Review


class Proof:
    """Reports what the checker made of the new steps. It needs no model."""

    async def examine(self, case: Case) -> Review:
        reports = list(enumerate(case.reports[case.start :], case.start))
        findings = [f for _, report in reports for f in report.findings if not f.carried]
        checked = tuple(index for index, report in reports if report.checked)
        refuted = any(finding.severity == "error" for finding in findings)
        return Review(
            verdict="fail" if refuted else "pass" if checked else "unchecked",
            findings=tuple(findings),
            checked=checked,
            detail="; ".join(note for _, report in reports for note in report.notes),
            evidence="proof" if checked and not refuted else None,
        )
