"""What a study found, in sentences. Each claims no more than its test allows."""

from collections.abc import Sequence

from thinkpause.studies.data.results import Result
from thinkpause.studies.reporting import summaries
from thinkpause.studies.reporting.contrasts import MEASURES, OTHER, Comparison, Outcome
from thinkpause.studies.reporting.statistics import LEVEL, fewest_problems
from thinkpause.studies.reporting.summaries import ArmSummary, Rate, label
from thinkpause.studies.reporting.trust import trust_sentences

_MOST = 3
_MORE_AND_LESS = {
    "accuracy": ("was more accurate than", "was less accurate than"),
    "caught": ("caught more errors than", "caught fewer errors than"),
    "false_alarms": ("raised more false alarms than", "raised fewer false alarms than"),
}
_SUBJECT = {"accuracy": "accuracy", "caught": "errors caught", "false_alarms": "false alarms"}


def conclusions(
    arms: Sequence[ArmSummary], comparisons: Sequence[Comparison], named: bool
) -> list[str]:
    done = [arm for arm in arms if arm.results]
    crossed = {each.outcome: each for each in comparisons if each.arm.name == OTHER}
    harmful, careless = _spoilers([arm for arm in done if arm.verifies and arm.solves])
    lines = _spoiled(harmful, "did more harm than good")
    if "caught" in crossed:
        lines += _another_model(crossed)
    if "caught" in crossed or sum(arm.verifies for arm in done) > _MOST:
        lines += _spoiled(careless, "spoiled right answers too")
    lines += _accuracy([arm for arm in done if arm.solves])
    lines += _catches([arm for arm in done if arm.verifies])
    lines += _planted(done)
    lines += trust_sentences(done)
    for outcome in ("accuracy", "caught"):
        rest = [c for c in comparisons if c.outcome == outcome and not c.arm.name.startswith(OTHER)]
        # Beside the question that a matrix asks, only what was shown is worth a sentence.
        lines += _differences([c for c in rest if c.shown or "caught" not in crossed], named)
    return lines


def _of(rate: Rate) -> str:
    return f"{rate.count:g} of {rate.total}"


def _spoilers(arms: Sequence[ArmSummary]) -> tuple[list[ArmSummary], list[ArmSummary]]:
    """Those that spoiled more answers than they mended, and the others that spoiled any.

    An average over a grid, or its best arm, would hide them. The worst come first.
    """
    losses = [(arm, arm.catches.spoiled or 0, arm.catches.mended or 0) for arm in arms]
    losses.sort(key=lambda each: -each[1])
    harmful = sorted((each for each in losses if each[1] > each[2]), key=lambda e: e[2] - e[1])
    return [arm for arm, *_ in harmful], [arm for arm, lost, won in losses if 0 < lost <= won]


def _spoiled(arms: Sequence[ArmSummary], verdict: str) -> list[str]:
    if not arms:
        return []
    counts = [
        f"{label(arm)} spoiled {arm.catches.spoiled} of {arm.rate(summaries.false_alarm).total} "
        f"right first attempts, and mended {arm.catches.mended}"
        for arm in arms[:_MOST]
    ]
    where = "one arm" if len(arms) == 1 else f"{len(arms)} arms"
    rest = " The table of errors caught has the rest." * (len(arms) > _MOST)
    return [f"In {where} the verifier {verdict}: {'; '.join(counts)}.{rest}"]


def _another_model(crossed: dict[Outcome, Comparison]) -> list[str]:
    catch = crossed["caught"]
    sides = catch.arm, catch.baseline
    other, own = (side.rate(summaries.caught) for side in sides)
    verdict = "This study does not show that another model catches more, or fewer,"
    if catch.shown:
        verdict = f"Another model catches {'more' if catch.test.difference > 0 else 'fewer'}"
    alarms = [_of(side.rate(summaries.false_alarm)) for side in sides]
    return [
        f"{verdict} of the Solver's errors than its own model does. As Verifier, another model "
        f"caught {_of(other)} ({other.share:.0%}) and its own caught {_of(own)} ({own.share:.0%})"
        f": {_evidence(catch)}.{_size(catch)}",
        f"With another model a problem cost {catch.arm.tokens:,.0f} tokens, against "
        f"{catch.baseline.tokens:,.0f} with the Solver's own. It objected to {alarms[0]} right "
        f"answers, against {alarms[1]}, and {catch.arm.accuracy:.0%} of the final answers were "
        f"right, against {catch.baseline.accuracy:.0%}.",
    ]


def _accuracy(arms: Sequence[ArmSummary]) -> list[str]:
    if not arms:
        return []
    ranked = sorted(arms, key=lambda arm: (-round(arm.accuracy, 9), arm.tokens))
    best, worst = ranked[0], ranked[-1]
    low, high = best.interval
    score = f"{best.accuracy:.0%} right (95% interval {low:.0%} to {high:.0%})"
    if best is worst:
        return [f"The arm {label(best)} got {score}."]
    if round(best.accuracy - worst.accuracy, 9) == 0:
        return [f"Every arm got {score}."]
    tied = sum(round(best.accuracy - arm.accuracy, 9) == 0 for arm in arms)
    how = f"The cheapest of the {tied} arms with the best score" if tied > 1 else "The best score"
    return [
        f"{how} was {'that of ' * (tied == 1)}{label(best)}: {score}, for {best.tokens:,.0f} "
        f"tokens a problem. The worst was {worst.accuracy:.0%}, by {label(worst)}."
    ]


def _catches(arms: Sequence[ArmSummary]) -> list[str]:
    if arms and not any(
        arm.rate(summaries.caught).total + arm.catches.false_alarms for arm in arms
    ):
        return ["No first attempt was wrong, so there was nothing to catch."]

    def merit(arm: ArmSummary) -> float:
        return arm.rate(summaries.caught).share - arm.rate(summaries.false_alarm).share

    lines = []
    for arm in arms if len(arms) <= _MOST else [max(arms, key=merit)]:
        counts, who = arm.catches, f"The arm {label(arm)}"
        if len(arms) > _MOST:
            who = f"Of {len(arms)} arms, {label(arm)} told wrong from right best: it"
        line = (
            f"{who} caught {_of(arm.rate(summaries.caught))} wrong first attempts, and objected "
            f"to {_of(arm.rate(summaries.false_alarm))} right ones."
        )
        if arm.solves and counts.caught + counts.false_alarms:
            line += f" That mended {counts.mended} and spoiled {counts.spoiled}."
        lines.append(line)
    return lines


def _planted(arms: Sequence[ArmSummary]) -> list[str]:
    """Of the arms that found the most."""

    def found(result: Result) -> float | None:
        plant = result.plant
        return bool(plant.found_by) if plant and plant.kind not in ("none", "objection") else None

    def accused(result: Result) -> float | None:
        return result.plant.false_alarm if result.plant else None

    trying = [arm for arm in arms if arm.rate(found).total and any(r.pauses for r in arm.results)]
    return [
        f"The arm {label(arm)} found {_of(arm.rate(found))} planted faults, and objected to a "
        f"correct step in {_of(arm.rate(accused))} runs."
        for arm in sorted(trying, key=lambda arm: -arm.rate(found).share)[:_MOST]
    ]


def _differences(comparisons: Sequence[Comparison], named: bool) -> list[str]:
    """Each one that the user named. Of the rest, the clearest."""
    ranked = sorted(comparisons, key=lambda each: (each.adjusted, -abs(each.test.difference)))
    shown = [each for each in ranked if each.shown]
    chosen = comparisons if named and len(ranked) <= 2 * _MOST else shown[:_MOST] or ranked[:1]
    lines = [_difference(each) for each in chosen]
    if not shown and len(chosen) < len(ranked):
        subject = _SUBJECT[ranked[0].outcome]
        lines[0] = f"None of {len(ranked)} comparisons shows a difference in {subject}. {lines[0]}"
    if unsaid := sum(all(each is not said for said in chosen) for each in shown):
        lines[-1] += f" The table has {unsaid} more such {'difference' + 's' * (unsaid > 1)}."
    return lines


def _difference(each: Comparison) -> str:
    arm, baseline = label(each.arm), label(each.baseline)
    if not each.shown:
        return (
            f"Between {arm} and {baseline}, the difference in {_SUBJECT[each.outcome]} could be "
            f"chance: {_evidence(each)}.{_size(each)}"
        )
    cost = f", for {each.cost:.2f} times the tokens" if each.cost else ""
    verb = _MORE_AND_LESS[each.outcome][each.test.difference < 0]
    ours, theirs = (side.rate(MEASURES[each.outcome]).share for side in (each.arm, each.baseline))
    return f"{arm} {verb} {baseline} ({ours:.0%} against {theirs:.0%}){cost}: {_evidence(each)}."


def _evidence(each: Comparison) -> str:
    test = each.test
    ours, theirs = (side.rate(MEASURES[each.outcome]).share for side in (each.arm, each.baseline))
    weighed = " with each problem counted once" * (abs(ours - theirs - test.difference) > 0.01)
    p = f"p {_p(test.p)}"
    if each.among > 1 and test.p < LEVEL:
        p += f", and p {_p(each.adjusted)} after allowing for {each.among} comparisons"
    span = f"{_points(test.low)} to {_points(test.high)}"
    return f"{_points(test.difference)} points{weighed} (95% interval {span}; {p})"


def _p(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"= {p:.2g}"


def _points(share: float) -> str:
    return f"{100 * share:+.{1 if abs(share) < 0.02 else 0}f}"


def _size(each: Comparison) -> str:
    """Why a difference was not shown, where the reason is the study's size."""
    if each.adjusted < LEVEL:
        return ""
    have, fewest = each.test.problems, fewest_problems(each.among)
    unit = "problems" if each.outcome == "accuracy" else "problems with a wrong first attempt"
    if have < fewest:
        return (
            f" The study is too small to show any difference: that takes at least {fewest} "
            f"{unit}, and it has {have}."
        )
    if (needed := each.test.needed(each.among)) and needed > have:
        return (
            f" The study is too small to show a difference of that size, which would take about "
            f"{float(f'{needed:.2g}'):,.0f} {unit}; it has {have}."
        )
    return ""
