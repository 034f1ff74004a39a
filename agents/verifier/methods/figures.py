"""Verifies by ruling on the figures that the trace left open, with the tools' results in view."""

from thinkpause import events
from thinkpause.agents.case import Case
from thinkpause.agents.prompting import built_in
from thinkpause.agents.verifier.methods.review import Review


class Figures:
    """Asks the model only where a figure is open, and hears it only about the steps with one."""

    def __init__(self, prompt: str | None = None, threshold: float | None = None) -> None:
        self._review = Review(built_in("figures") if prompt is None else prompt, threshold)

    async def examine(self, case: Case) -> events.Review:
        open_at = {
            step
            for step, report in enumerate(case.reports[case.start :], case.start)
            if any(figure.source is None for figure in report.figures)
        }
        if not open_at:
            return events.Review(verdict="unchecked")
        review = await self._review.examine(case)
        findings = tuple(
            finding.model_copy(update={"code": "ungrounded"})
            for finding in review.findings
            if finding.step in open_at
        )
        ruled = tuple(sorted(open_at.intersection((*review.checked, *review.scores))))
        return review.model_copy(
            update={
                "verdict": "fail" if findings else "pass" if ruled else "unchecked",
                "findings": findings,
                "checked": ruled,
                "scores": {step: review.scores[step] for step in ruled if step in review.scores},
            }
        )
