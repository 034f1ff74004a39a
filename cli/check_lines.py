"""What `check` prints: a mark as lines for the terminal or as JSON, and the closing summary."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from thinkpause.findings import CheckResult, Finding
from thinkpause.studies.data.marks import Marked

Line = tuple[str, str]
"""Text and its style."""
_STYLES = {"right": "green", "wrong": "red", "unread": "red", "doubtful": "yellow"}
_SHOWN_CHARACTERS = 400
_SHOWN_SLIPS = 10


def as_object(mark: Marked, row: int) -> dict[str, Any]:
    found: dict[str, Any] = {"id": mark.id}
    named = {"name": mark.pupil.label, "pupil_id": mark.pupil.number, "question": mark.question}
    found |= {key: value for key, value in named.items() if value}
    found |= (mark.result or CheckResult(verdict="error")).model_dump(mode="json")
    if mark.picture and mark.steps:
        found["reading"] = {"problem": mark.problem, "steps": list(mark.steps)}
    if mark.result is None:
        return found | {"row": row, "error": mark.error}
    return found if mark.gold is None else found | {"correct": mark.correct}


def lines(mark: Marked, unjudged: bool) -> Iterator[Line]:
    if (result := mark.result) is None:
        return
    who = f" ({mark.pupil.label})" if mark.pupil.label else ""
    yield f"{mark.id}{who}: {_verdict(mark, result)}", _STYLES.get(mark.standing, "")
    shown = set()
    if mark.picture:
        shown = set(range(len(mark.steps)))
        read = [("problem", mark.problem)] * bool(mark.problem) + list(enumerate(mark.steps))
        yield from ((f"  read {place} | {' '.join(text.split())}", "dim") for place, text in read)
    for finding in result.findings:
        kind = "opinion" if finding.basis == "opinion" else finding.severity
        what = f"{'carried' if finding.carried else kind} [{finding.code}] {finding.evidence}"
        style = "" if finding.severity == "error" else "dim"
        yield f"  {mark.unit} {finding.step} {what} ({finding.basis})", style
        if finding.step not in shown and finding.step < len(mark.steps):
            shown.add(finding.step)
            yield from ((f"    | {line}", "dim") for line in _excerpt(mark, finding).split("\n"))
    for figure in result.figures:
        yield f"  {mark.unit} {figure.step} figure {figure}", "red" if figure.faulty else "dim"
    for claim in result.unjudged if unjudged else ():
        words = " ".join(claim.claim.split())
        yield f"  {mark.unit} {claim.step} unjudged [{claim.reason}] {words}", "dim"
    for note in result.notes:
        yield f"  note: {note}", "yellow"


def _verdict(mark: Marked, result: CheckResult) -> str:
    if mark.skipped:
        return "not answered"
    where = "" if result.first_error is None else f" at {mark.unit} {result.first_error}"
    share = f"{result.steps_checked} of {result.steps} {mark.unit}s checked"
    parts = [f"{result.verdict}{where} ({share}, {result.claims_unchecked} claims unchecked)"]
    if mark.gold is not None:
        graded = {True: "right", False: f"wrong, not {mark.gold}", None: "unreadable"}
        parts.append(f"the answer is {graded[mark.correct]}")
    # Beside the key's verdict, a lack of other solutions is no news.
    if mark.correct is None or result.support.state != "unconfirmed":
        parts.append(f"support: {result.support}")
    return "; ".join(parts)


def _excerpt(mark: Marked, finding: Finding) -> str:
    """The step, or of a long one the part around the fault."""
    step = mark.steps[finding.step]
    start = max(min(finding.span[0] - 80, len(step) - _SHOWN_CHARACTERS), 0)
    end = start + _SHOWN_CHARACTERS
    return "…" * (start > 0) + step[start:end] + "…" * (end < len(step))


def summary(verdicts: Counter[str], marks: Sequence[Marked]) -> Iterator[Line]:
    if verdicts.total() < 2:
        return
    from thinkpause.studies.reporting.classroom import Classroom

    counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    unit = "answers" if any(mark.question for mark in marks) else "rows"
    yield f"{verdicts.total()} {unit}: {counts}", "bold"
    room = Classroom(marks)
    if not (room.named and room.needing_help):
        return
    yield "Who needs help:", "bold"
    for pupil in room.needing_help:
        missed = (
            f"{piece.question or piece.mark.id}{' (blank)' * piece.mark.skipped}"
            for piece in pupil.missed
        )
        yield f"  {pupil.title}: {', '.join(missed)}", ""
    if slips := room.shared_slips[:_SHOWN_SLIPS]:
        yield "Shared slips:", "bold"
    for slip in slips:
        yield f"  {slip.pieces[0].question}, {len(slip.pieces)} pupils: {slip.title}", ""
