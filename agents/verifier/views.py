"""What a verifier sees of the transcript."""

from dataclasses import replace

from thinkpause.agents.case import Case, is_heading, step_text
from thinkpause.checking.checker import claims
from thinkpause.events import Step, Summary
from thinkpause.models.tokens import estimate
from thinkpause.settings import View


def narrow(case: Case, view: View) -> Case:
    """`case` with what the view hides left blank. Steps keep their places."""
    if view == "blind":
        return replace(
            case, steps=(), reports=(), start=0, summary=None, dispute="", ledger=list, reviews=()
        )
    if view == "claims":
        return replace(case, steps=[_claims(step) for step in case.steps], summary=None)
    if view == "summary":
        hidden = [Step(index=step.index, text="") for step in case.steps[:-1]]
        folded = case.summary.upto if case.summary else 0
        lines = [case.summary.text] if case.summary else []
        lines += (
            e.text for e in case.ledger() if e.step is not None and folded <= e.step < len(hidden)
        )
        summary = Summary(upto=len(hidden), text="\n".join(lines), source="ledger")
        return replace(case, steps=[*hidden, *case.steps[-1:]], start=len(hidden), summary=summary)
    return case


def _claims(step: Step) -> Step:
    if step.answer is not None or step.operation:
        return step
    return step.model_copy(update={"text": "; ".join(claims(step.text))})


def worth_review(step: Step) -> bool:
    text = step_text(step)
    return bool(text) and (step.answer is not None or not is_heading(text))


def render(case: Case, room: int | None) -> str:
    """The text for a model to review. Old steps are left out if it would pass `room` tokens."""
    summary = case.summary if case.summary and case.summary.upto <= case.start else None
    new = [step for step in case.new_steps if worth_review(step)]
    # Tool results are given whole, unless they alone would overrun the context.
    whole = room is None or sum(estimate(step.full_observation or "") for step in case.steps) < room
    proved = [claim for report in case.reports[case.start :] for claim in report.settled]
    head = [f"Problem: {case.question}"]
    if summary and summary.text:
        head.append(f"Summary of earlier work:\n{summary.text}")
    tail = [_numbered(step, whole) for step in new]
    if proved:
        tail.append(f"\nProved: {'; '.join(proved)}")
    reports = case.reports[case.start :]
    if untraced := [f.text for report in reports for f in report.figures if f.source is None]:
        tail.append(f"\nFigures for which no source was found: {'; '.join(untraced)}")
    if case.reviews:
        tail += ["\nThe reviewers so far, who may be wrong:", *map(str, case.reviews)]
    if case.dispute:
        lead = "The author answers" if case.round else "The author disputes your objection"
        tail.append(f"\n{lead}: {case.dispute}")
    tail.append(f"\nSteps under review: {', '.join(str(step.index + 1) for step in new)}")
    left = None if room is None else room - estimate("\n".join([*head, *tail]))
    earlier: list[str] = []
    for step in reversed(case.steps[summary.upto if summary else 0 : case.start]):
        if not worth_review(step):
            continue
        if left is not None and (left := left - estimate(_numbered(step, whole)) - 1) < 0:
            break
        earlier.append(_numbered(step, whole))
    return "\n\n".join([*head, "\n".join([*reversed(earlier), *tail])])


def _numbered(step: Step, whole: bool) -> str:
    return f"[{step.index + 1}] {step_text(step, whole)}"
