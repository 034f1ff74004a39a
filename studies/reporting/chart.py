"""The chart: a row for each arm, so that it reads the same with 2 arms as with 24."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from thinkpause.studies.reporting.summaries import (
    SHORT_KEYS,
    ArmSummary,
    Measure,
    caught,
    false_alarm,
)


@dataclass(frozen=True)
class Mark:
    """A dot with its interval, or else a bar. Places are percentages of the panel's width."""

    text: str
    title: str
    at: float
    span: tuple[float, float] | None = None
    hollow: bool = False


@dataclass(frozen=True)
class Row:
    family: str
    settings: Sequence[str]
    marks: Sequence[Mark | None]


@dataclass(frozen=True)
class Chart:
    titles: Sequence[str]
    rows: Sequence[Row]
    note: str


def chart(arms: Sequence[ArmSummary]) -> Chart | None:
    """Best first. None when there is nothing to draw."""
    costs = {arm.name: arm.tokens for arm in arms}
    arms = [arm for arm in arms if arm.results]
    solves, most = any(arm.solves for arm in arms), max(costs.values(), default=0)

    def merit(arm: ArmSummary) -> float:
        return round(arm.accuracy if solves else arm.rate(caught).share, 9)

    def accuracy(arm: ArmSummary) -> Mark | None:
        beaten = any(
            merit(other) >= merit(arm) and costs[other.name] < costs[arm.name] for other in arms
        )
        return _dot(arm.accuracy, arm.interval, beaten) if arm.solves else None

    def tokens(arm: ArmSummary) -> Mark:
        cost = costs[arm.name]
        return Mark(f"{cost:,.0f}", f"{cost:,.0f} tokens, in and out", round(100 * cost / most, 1))

    panels: dict[str, Callable[[ArmSummary], Mark | None]] = {"Right": accuracy} if solves else {}
    if any(arm.verifies for arm in arms):
        panels["Errors caught"] = lambda arm: _rate(arm, caught)
        panels["False alarms"] = lambda arm: _rate(arm, false_alarm)
    if most:
        panels["Tokens a problem"] = tokens
    rows = [
        Row(arm.record.family or arm.name, _settings(arm), [draw(arm) for draw in panels.values()])
        for arm in sorted(arms, key=lambda arm: (-merit(arm), costs[arm.name]))
    ]
    note = "Each scale of dots runs from 0% to 100%, and lines are 95% intervals."
    note += " A hollow dot means that a cheaper arm got as many right." * bool(solves and most)
    return Chart(list(panels), rows, note) if rows and panels else None


def _settings(arm: ArmSummary) -> list[str]:
    swept = arm.record.swept
    endings = [key.rpartition(".")[2] for key in swept]
    return [
        f"{SHORT_KEYS.get(key, end if endings.count(end) == 1 else key)}={value}"
        for (key, value), end in zip(swept.items(), endings, strict=True)
    ]


def _rate(arm: ArmSummary, measure: Measure) -> Mark | None:
    rate = arm.rate(measure)
    return _dot(rate.share, rate.interval) if arm.verifies and rate.total else None


def _dot(share: float, interval: tuple[float, float], hollow: bool = False) -> Mark:
    low, high = interval
    title = f"{share:.1%}, with a 95% interval of {low:.1%} to {high:.1%}"
    span = round(100 * low, 1), round(100 * high, 1)
    return Mark(f"{share:.0%}", title, round(100 * share, 1), span, hollow)
