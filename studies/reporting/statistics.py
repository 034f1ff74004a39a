"""Intervals and tests for accuracies. The problem is the unit: repeats never add to the sample."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

LEVEL = 0.05
_NORMAL = NormalDist()
_Z = _NORMAL.inv_cdf(1 - LEVEL / 2)
_POWER = 0.8


def wilson(right: float, total: int) -> tuple[float, float]:
    """The 95% Wilson interval. `right` may be a mean over repeats, which SciPy's doesn't take."""
    if not total:
        return 0.0, 1.0
    centre = (right + _Z**2 / 2) / (total + _Z**2)
    half = _Z * math.sqrt(max(0, right * (total - right)) / total + _Z**2 / 4) / (total + _Z**2)
    return max(0.0, centre - half), min(1.0, centre + half)


@dataclass(frozen=True)
class Paired:
    """An arm against a baseline, on the problems that both finished."""

    problems: int
    wrong_to_right: int
    right_to_wrong: int
    difference: float
    low: float
    high: float
    p: float
    spread: float = 0.0
    """The mean square of the problems' differences."""

    def needed(self, comparisons: int = 1) -> int | None:
        """Problems that would show a difference of this size four times in five."""
        if abs(self.difference) < 1e-9:
            return None
        bar = _NORMAL.inv_cdf(1 - LEVEL / 2 / comparisons) * math.sqrt(self.spread)
        noise = math.sqrt(max(0.0, self.spread - self.difference**2))
        plain = ((bar + _NORMAL.inv_cdf(_POWER) * noise) / self.difference) ** 2
        return math.ceil(plain + 2 / abs(self.difference))  # the second term is for continuity


def paired(baseline: Sequence[float], arm: Sequence[float]) -> Paired:
    """Compare two arms' scores, each the share of a problem's repeats that were right.

    One score test gives both figures: the interval is every difference that it doesn't reject,
    and `p` is what it says of none. So the interval leaves out 0 just when `p` is under 0.05.
    With one run of each problem it is Tango's test, which at 0 is McNemar's, with a correction
    for continuity. With repeats a problem's difference may also lie between -1, 0 and 1.
    """
    changes = Counter(round(y - x, 12) for x, y in zip(baseline, arm, strict=True))
    n = changes.total()
    mean = sum(change * count for change, count in changes.items()) / n
    grain = min((abs(change) for change in changes if change), default=1.0)

    def z(difference: float) -> float:
        gap = max(0.0, n * abs(mean - difference) - grain)
        return gap and gap / math.sqrt(max(1e-300, n * _variance_if(difference, changes)))

    def edge(end: float) -> float:
        # Searching from one side of 0 keeps the two figures agreed, however near the edge is to it.
        inside, outside = mean, end
        if mean * end < 0:
            inside, outside = (mean, 0.0) if z(0.0) > _Z else (0.0, end)
        return _boundary(lambda difference: z(difference) <= _Z, inside, outside)

    return Paired(
        problems=n,
        wrong_to_right=sum(count for change, count in changes.items() if change > 0),
        right_to_wrong=sum(count for change, count in changes.items() if change < 0),
        difference=fmean(arm) - fmean(baseline),
        low=edge(-1.0),
        high=edge(1.0),
        p=math.erfc(z(0.0) / math.sqrt(2)),
        spread=sum(change**2 * count for change, count in changes.items()) / n,
    )


def _variance_if(mean: float, changes: Mapping[float, int]) -> float:
    """Of the likeliest distribution on [-1, 1] that has this mean.

    It tilts the observed shares, and puts whatever is then left over at one end.
    """
    if abs(mean) >= 1:
        return 0.0
    n = sum(changes.values())

    def shares(tilt: float) -> dict[float, float]:
        return {x: k / n / max(1e-300, 1 + tilt * (x - mean)) for x, k in changes.items()}

    def too_high(tilt: float) -> bool:
        return sum(share * (x - mean) for x, share in shares(tilt).items()) > 0

    tilt = _boundary(too_high, -1 / (1 - mean), 1 / (1 + mean))
    tilted = shares(tilt)
    rest = max(0.0, 1 - sum(tilted.values())) * (math.copysign(1, -tilt) - mean) ** 2
    return rest + sum(share * (x - mean) ** 2 for x, share in tilted.items())


def _boundary(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    """Where `holds` stops being true, or `outside` if it never does. Neither end is tried."""
    for _ in range(30):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return (inside + outside) / 2


def auroc(scores: Sequence[float], labels: Sequence[bool]) -> float | None:
    """The chance that a true row scores above a false one, a tie counting half.

    None without rows of both kinds.
    """
    from scipy.stats import mannwhitneyu

    true = [score for score, label in zip(scores, labels, strict=True) if label]
    false = [score for score, label in zip(scores, labels, strict=True) if not label]
    if not (true and false):
        return None
    wins = mannwhitneyu(true, false, method="asymptotic").statistic
    return float(wins) / len(true) / len(false)


def auroc_interval(area: float, true: int, false: int) -> tuple[float, float]:
    """The 95% interval, as every area whose own variance (Hanley and McNeil's) allows this one.

    A bootstrap would give a perfect score on a few rows an interval of no width.
    """

    def allows(other: float) -> bool:
        pairs = (1 - other) / (2 - other) + other / (1 + other)
        variance = other * (1 - other) * (1 + ((true + false) / 2 - 1) * pairs) / (true * false)
        return (area - other) ** 2 <= _Z**2 * variance

    return _boundary(allows, area, 0.0), _boundary(allows, area, 1.0)


def fewest_problems(comparisons: int) -> int:
    """With fewer, not even a change in every problem passes for a difference."""
    bar = _NORMAL.inv_cdf(1 - LEVEL / 2 / comparisons)
    return math.floor(((bar + math.sqrt(bar**2 + 4)) / 2) ** 2) + 1


def holm(ps: Sequence[float]) -> list[float]:
    """P-values adjusted for having made all these comparisons."""
    adjusted, floor = [1.0] * len(ps), 0.0
    for rank, at in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        adjusted[at] = floor = min(1.0, max(floor, (len(ps) - rank) * ps[at]))
    return adjusted
