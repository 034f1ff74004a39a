"""The report's plots, as places in percent that a template draws at any width."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from thinkpause.studies.reporting.signals import Signal
from thinkpause.studies.reporting.summaries import ArmSummary, label
from thinkpause.studies.reporting.votes import Point

_MOST_LINES = 6
"""In one plot, which has as many colours."""
_MOST_DOTS = 40
_BARS = "Bars are 95% intervals."


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    title: str
    span: tuple[float, float] | None = None
    radius: float = 2.5


@dataclass(frozen=True)
class Series:
    name: str
    dots: Sequence[Dot]
    reference: bool = False
    """Drawn plainly, as what the others are held against."""


@dataclass(frozen=True)
class Axis:
    """It starts at 0, so that no difference looks larger than it is."""

    title: str
    top: float = 1.0
    share: bool = True

    @property
    def ticks(self) -> list[tuple[int, str]]:
        return [(at, self._spelled(self.top * at / 100)) for at in (0, 25, 50, 75, 100)]

    def _spelled(self, value: float) -> str:
        if self.share:
            return f"{100 * value:g}%"
        return f"{value / 1000:g}k" if self.top >= 10_000 and value else f"{value:,g}"

    def place(self, value: float) -> float:
        return round(100 * value / self.top, 2)


@dataclass(frozen=True)
class Plot:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    note: str
    diagonal: bool = False


def plots(
    arms: Sequence[ArmSummary], signals: Sequence[Signal], curves: Mapping[str, Sequence[Point]]
) -> list[Plot]:
    """Those that have something to show."""
    solving = [arm for arm in arms if arm.results and arm.solves and arm.tokens]
    return [
        *([_against_tokens(solving, curves)] if len(solving) > 1 or (solving and curves) else []),
        *map(_risk, _batches(signals)),
        *map(_reliability, _batches([signal for signal in signals if signal.bins])),
    ]


def _batches(signals: Sequence[Signal]) -> Iterator[Sequence[Signal]]:
    return (signals[at : at + _MOST_LINES] for at in range(0, len(signals), _MOST_LINES))


def _against_tokens(arms: Sequence[ArmSummary], curves: Mapping[str, Sequence[Point]]) -> Plot:
    def dot(what: str, tokens: float, right: float, span: tuple[float, float] | None) -> Dot:
        title = f"{what}: {right:.1%} right for {tokens:,.0f} tokens"
        return Dot(tokens, right, title, span, 4 if span else 2.5)

    series = [
        Series(label(arm), [dot(label(arm), arm.tokens, arm.accuracy, arm.interval)])
        for arm in arms
    ]
    series += [
        Series(
            f"A plain vote of 1 to {len(curve)} samples, from {label(arm)}",
            [dot(f"A vote of {at.samples}", at.tokens, at.accuracy, None) for at in curve],
            reference=True,
        )
        for arm in arms
        if (curve := curves.get(arm.name))
    ]
    note = "An arm above the vote's line got more right than a vote does for the same tokens."
    if not curves:
        note = "Add the arm vote to draw what a plain vote gets for the same tokens."
    x = Axis("Tokens a problem", _round_top(max(arm.tokens for arm in arms)), share=False)
    return Plot("Accuracy against tokens", x, Axis("Right"), series, f"{note} {_BARS}")


def _risk(signals: Sequence[Signal]) -> Plot:
    def dots(signal: Signal) -> list[Dot]:
        step = math.ceil(len(signal.curve) / _MOST_DOTS)
        return [
            Dot(cut.coverage, cut.risk, f"{cut.risk:.1%} wrong among the {cut.kept:,} most trusted")
            for cut in signal.curve[::-step][::-1]
        ]

    series = _lines(signals, dots)
    worst = max(dot.y for each in series for dot in each.dots)
    y = Axis("Wrong among those kept", min(1.0, _round_top(max(worst, 0.04))))
    note = "Keep only the most trusted answers. A useful signal stays low as far right as it can."
    return Plot("Risk against coverage", Axis("Share of runs kept"), y, series, note)


def _reliability(signals: Sequence[Signal]) -> Plot:
    def dots(signal: Signal) -> list[Dot]:
        return [
            Dot(
                at.claimed,
                at.right,
                f"{at.right:.0%} of {at.answers:,} right",
                (at.low, at.high),
                round(1.5 + 7 * math.sqrt(at.answers / len(signal.rated)), 1),
            )
            for at in signal.bins
        ]

    note = "A dot under the diagonal claimed too much. A larger one holds more answers. "
    note += _BARS
    x = Axis("Chance or score claimed")
    return Plot("Reliability", x, Axis("Right"), _lines(signals, dots), note, diagonal=True)


def _lines(signals: Sequence[Signal], dots: Callable[[Signal], list[Dot]]) -> list[Series]:
    return [Series(f"{label(each.arm)}, by {each.name}", dots(each)) for each in signals]


def _round_top(most: float) -> float:
    """The least number at or above `most` whose quarters are round."""
    scale = 10.0 ** math.floor(math.log10(most))
    return next(step * scale for step in (1, 1.2, 1.6, 2, 4, 6, 8, 10) if step * scale >= most)
