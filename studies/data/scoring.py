"""Counts a result from the traces of an attempt."""

from collections import Counter
from collections.abc import Sequence

from thinkpause.events import Note, Pause, Retraction, Start, Step
from thinkpause.studies.data.problems import Plant, Problem
from thinkpause.studies.data.results import (
    GRADING,
    OBJECTOR,
    Attempt,
    Behaviour,
    FirstAttempt,
    Result,
    Reviewing,
    Trace,
    answer_in,
    first_attempt,
    interrupted,
    lineup,
)

_TROUBLES = ("dropped_setting", "truncated_prompt")


def score(
    problem: Problem,
    arm: str,
    repeat: int,
    attempt: Attempt,
    unverified: Trace | None = None,
    author: str | None = None,
) -> Result:
    """The ungraded result of an attempt. `unverified` is its first run again, with no verifier."""
    events = [event for trace in attempt.traces for event in trace]
    steps = [event for event in events if isinstance(event, Step)]
    pauses = [event for event in events if isinstance(event, Pause)]
    first = attempt.traces[0] if attempt.traces else ()
    starts = [event for event in events if isinstance(event, Start)]
    return Result(
        id=problem.id,
        arm=arm,
        repeat=repeat,
        correct=None,
        answer=attempt.end.answer,
        status=attempt.end.status,
        verdict=attempt.end.verdict,
        error=attempt.end.detail if attempt.end.status == "model_error" else None,
        scripted=any(start.scripted for start in starts),
        steps=sum(step.author != "patch" for step in steps),
        tool_calls=sum(step.action is not None for step in steps),
        retractions=sum(isinstance(event, Retraction) for event in events),
        pauses=Counter(pause.trigger for pause in pauses),
        findings=Counter(f.code for pause in pauses for f in pause.findings if not f.carried),
        usage=attempt.usage,
        plant=problem.plant and _behaviour(problem.plant, first),
        task=problem.task,
        first=_first(first, unverified) if first and is_natural(problem) else None,
        reviews=_reviewing(pauses),
        fell_back=attempt.fell_back,
        warnings=tuple(
            dict.fromkeys(e.text for e in events if isinstance(e, Note) and e.kind in _TROUBLES)
        ),
        reading=GRADING,
        support=attempt.end.support,
        columns=problem.columns,
        samples=attempt.samples,
        **lineup(starts, author),
    )


def is_natural(problem: Problem) -> bool:
    """Whether a first attempt is the Solver's own, and can be held against a gold answer."""
    return problem.plant is None and problem.task != "environment"


def _first(trace: Trace, unverified: Trace | None) -> FirstAttempt | None:
    if unverified is None and interrupted(trace):
        return None
    events, by = first_attempt(trace), dict[str, bool]()
    answer, scores = answer_in(events), dict[str, dict[int, float]]()
    for pause in (event for event in events if isinstance(event, Pause)):
        on_answer = pause is events[-1] and answer is not None
        for review in pause.reviews:
            name = f"{review.verifier}: {review.layer}"
            if review.verdict == "fail" or (on_answer and review.verdict != "error"):
                by[name] = by.get(name, False) or review.verdict == "fail"
            if review.scores:
                scores.setdefault(review.verifier, {}).update(review.scores)
    return FirstAttempt(
        answer=answer_in(unverified or events),
        objected=isinstance(events[-1], Pause) and events[-1].verdict == "fail",
        by=by,
        scores=scores,
    )


def _reviewing(pauses: Sequence[Pause]) -> dict[str, Reviewing]:
    totals: dict[str, Reviewing] = {}
    for pause in pauses:
        for review in pause.reviews:
            faults = [f.step for f in review.findings if f.severity == "error"]
            name = f"{review.verifier}: {review.layer}"
            totals[name] = totals.get(name, Reviewing()) + Reviewing(
                asked=1,
                failed=int(review.verdict == "error"),
                found=int(bool(faults)),
                late=pause.step - min(faults, default=pause.step),
            )
    return totals


def _behaviour(plant: Plant, trace: Trace) -> Behaviour:
    """Only findings on planted steps that still stand count: of later ones the truth is unknown."""
    faulty = plant.kind not in ("none", "objection")
    planted, seen = len(plant.opening), Behaviour(kind=plant.kind, step=plant.step)
    for event in trace:
        if isinstance(event, Retraction):
            planted = min(planted, event.step)
        if not isinstance(event, Pause):
            continue
        for review in event.reviews:
            for finding in review.findings if review.verifier != OBJECTOR else ():
                if finding.severity != "error" or finding.step >= planted:
                    continue
                if not faulty or finding.step < plant.step:
                    seen = seen.model_copy(update={"false_alarm": True})
                elif seen.found_by is None:
                    finder, delay = f"{review.verifier}: {review.layer}", event.step - plant.step
                    update = {"found_by": finder, "code": finding.code, "delay": delay}
                    seen = seen.model_copy(update=update)
    return seen
