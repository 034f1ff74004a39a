"""How far each arm's answers can be trusted, as tables and sentences."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import get_args

from thinkpause.findings import Verdict
from thinkpause.studies.data.results import Result
from thinkpause.studies.reporting.signals import BINS, Signal, answer_is_right
from thinkpause.studies.reporting.summaries import ArmSummary, Rate, grouped, label
from thinkpause.studies.reporting.table import Table
from thinkpause.support import State

_MOST_SENTENCES = 3
_COVERAGES = (0.25, 0.5, 0.75, 0.9, 1.0)


def by_verdict(arm: ArmSummary) -> dict[str, Rate]:
    """Of the answers with each verdict, those that were right."""
    return _split(arm, lambda result: result.verdict)


def by_support(arm: ArmSummary) -> dict[str, Rate]:
    """Of the answers in each state of support, those that were right."""
    return _split(arm, lambda result: result.support.state if result.support else None)


def _split(arm: ArmSummary, key: Callable[[Result], str | None]) -> dict[str, Rate]:
    answered = (r for r in arm.results if key(r) and answer_is_right(arm, r) is not None)
    return {
        name: replace(arm, results=results).rate(lambda result: answer_is_right(arm, result))
        for name, results in grouped(answered, key).items()
    }


def trust_tables(arms: Sequence[ArmSummary], signals: Sequence[Signal]) -> Iterator[Table]:
    note = (
        "Right answers among those in each state. Confirmed: independent solutions reached it. "
        "Disputed: another answer or an objection stands. Unconfirmed: nothing else reached it."
    )
    yield _split_table("Accuracy by support", arms, by_support, get_args(State), note)
    note = (
        "Right answers among those with each verdict. A pass says that no fault was found in the "
        "steps, and true steps can answer the wrong question."
    )
    checked = [arm for arm in arms if any(result.pauses for result in arm.results)]
    yield _split_table("Accuracy by verdict", checked, by_verdict, get_args(Verdict), note)
    yield _auroc(signals)
    yield _risk(signals)
    yield _reliability(signals)


def _split_table(
    title: str,
    arms: Sequence[ArmSummary],
    split: Callable[[ArmSummary], dict[str, Rate]],
    order: Sequence[str],
    note: str,
) -> Table:
    found = [(arm, rates) for arm in arms if (rates := split(arm))]
    names = [name for name in order if any(name in rates for _, rates in found)]
    rows = [
        [
            arm.name,
            *(rates[name].in_full if name in rates else "-" for name in names),
            str(sum(answer_is_right(arm, result) is None for result in arm.results)),
        ]
        for arm, rates in found
    ]
    return Table(title, ("Arm", *map(str.capitalize, names), "No answer"), rows, note)


def _auroc(signals: Sequence[Signal]) -> Table:
    rows = [
        [
            each.arm.name,
            each.name,
            str(len(each.rated)),
            str(sum(not rated.right for rated in each.rated)),
            "-" if each.auroc is None else f"{each.auroc:.2f}",
            "{:.2f} to {:.2f}".format(*interval) if (interval := each.interval) else "-",
            "-" if each.calibration_error is None else f"{each.calibration_error:.3f}",
        ]
        for each in signals
    ]
    header = ("Arm", "By", "Answers", "Wrong", "AUROC", "95% interval", "Calibration error")
    note = (
        "AUROC: the chance that a right answer is trusted more than a wrong one, so 0.5 tells "
        "nothing. Step scores rate the first attempt, by its lowest step."
    )
    return Table("Telling right from wrong", header, rows, note, 2)


def _risk(signals: Sequence[Signal]) -> Table:
    rows = [
        [each.arm.name, each.name, f"{cut.coverage:.0%}", str(cut.kept), f"{cut.risk:.1%}"]
        for each in signals
        for cut in dict.fromkeys(
            next((cut for cut in each.curve if cut.coverage >= wanted), each.curve[-1])
            for wanted in _COVERAGES
        )
    ]
    header = ("Arm", "By", "Coverage", "Answers kept", "Wrong among them")
    note = "Keeping only the most trusted answers. Coverage is their share of all runs."
    return Table("Risk and coverage", header, rows, note, 2, detail=True)


def _reliability(signals: Sequence[Signal]) -> Table:
    rows = [
        [
            *(each.arm.name, each.name, f"{band.claimed:.0%}", str(band.answers)),
            f"{band.right:.0%} ({band.low:.0%} to {band.high:.0%})",
        ]
        for each in signals
        for band in each.bins
    ]
    note = f"Answers in {BINS} bands of equal width, each with the mean of what was claimed."
    header = ("Arm", "By", "Claimed", "Answers", "Right")
    return Table("Reliability", header, rows, note, 2, detail=True)


def trust_sentences(arms: Sequence[ArmSummary]) -> list[str]:
    """Of the arms that confirmed any answer, the least reliable first."""
    found = [(arm, rates) for arm in arms if "confirmed" in (rates := by_support(arm))]
    found.sort(key=lambda each: each[1]["confirmed"].share)
    lines = []
    for arm, rates in found if len(found) <= _MOST_SENTENCES else (found[0], found[-1]):
        sure, others = rates["confirmed"], [r for name, r in rates.items() if name != "confirmed"]
        rest, right = sum(rate.total for rate in others), sum(rate.count for rate in others)
        wrong, against = (
            sure.total - sure.count,
            f", against {rest - right:g} of the other {rest:,}",
        )
        lines.append(
            f"The arm {label(arm)} confirmed {sure.total:,} of its {sure.total + rest:,} answers, "
            f"and {wrong:g} of those {'was' if wrong == 1 else 'were'} wrong{against * bool(rest)}."
        )
    if len(found) > _MOST_SENTENCES:
        lead = f"Of {len(found)} arms, these had the least and the most reliable confirmations."
        return [" ".join([lead, *lines])]
    return lines
