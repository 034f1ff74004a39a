"""Sums up a run: its verdict, and how much that verdict covers."""

from thinkpause.events import Coverage, End, Grounds, Status
from thinkpause.findings import Verdict
from thinkpause.orchestration.panel import RunPanel
from thinkpause.orchestration.state import State
from thinkpause.support import Support


def ending(state: State, panel: RunPanel, status: Status, detail: str, failure: str) -> End:
    """An answer comes with a `detail` if it is in doubt. `failure` is that of a further role."""
    transcript, steps = state.transcript, state.transcript.steps
    reports = state.checker.reports if panel.proves else []
    last = transcript.pauses[-1] if transcript.pauses else None
    coverage = Coverage(
        steps=len(steps),
        steps_checked=len(transcript.checked["symbolic"]),
        steps_reviewed=len(transcript.approved),
        claims_checked=sum(report.checked for report in reports[: len(steps)]),
        claims_unchecked=sum(report.unchecked for report in reports[: len(steps)]),
    )
    if last and last.verdict == "error":
        failure = "; ".join(review.detail for review in last.reviews if review.verdict == "error")
    reviews = last.reviews if last and status == "answered" else ()
    disagreement = next((review.disagreement for review in reviews if review.disagreement), None)
    found: dict[Grounds, object] = {
        "proof": coverage.steps_checked,
        "agreement": any(review.evidence == "agreement" for review in reviews),
        "review": coverage.steps_reviewed,
    }
    evidence = tuple(kind for kind, present in found.items() if present)
    verdict: Verdict = "unchecked"
    if last and last.verdict == "fail" and not (status == "answered" and transcript.overruled):
        verdict = "fail"
    elif failure:
        verdict, detail = "error", detail or failure
    elif status == "answered" and transcript.overruled:
        detail = f"the user overruled an objection to step {min(transcript.overruled) + 1}"
    elif disagreement and last and last.verdict != "pass":
        detail = detail or str(disagreement)
    elif status == "answered" and evidence and not detail:
        verdict = "pass"
    return End(
        status=status,
        answer=steps[-1].answer if status == "answered" else None,
        verdict=verdict,
        detail=detail,
        coverage=coverage,
        usage=dict(transcript.usage),
        evidence=evidence if verdict == "pass" else (),
        disagreement=disagreement,
        support=panel.support if status == "answered" else Support(votes=tuple(panel.ballot.votes)),
        figures=state.checker.figures if panel.proves else (),
    )
