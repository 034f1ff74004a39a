"""What a plain vote gets for its tokens, at each number of samples that a study drew."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from thinkpause.studies.data.results import Sample
from thinkpause.studies.reporting.summaries import ArmSummary
from thinkpause.studies.reporting.table import Table


@dataclass(frozen=True)
class Point:
    samples: int
    tokens: float
    accuracy: float
    low: float
    high: float


def vote_curve(arm: ArmSummary) -> list[Point]:
    """The vote of each problem's first samples, as far as every problem has them."""
    points = []
    for size in range(1, min((len(result.samples) for result in arm.results), default=0) + 1):
        results = [r.model_copy(update={"correct": _wins(r.samples[:size])}) for r in arm.results]
        vote = replace(arm, results=results)
        spent = sum(sample.tokens for r in results for sample in r.samples[:size])
        points.append(Point(size, spent / len(results), vote.accuracy, *vote.interval))
    return points


def _wins(samples: Sequence[Sample]) -> bool:
    """Whether the commonest answer is right. The earliest wins a tie, as in the arm itself."""
    counts = Counter((each.answer, each.correct) for each in samples if each.answer is not None)
    return any(correct for (_, correct), _ in counts.most_common(1))


def vote_table(curves: dict[str, list[Point]]) -> Table:
    rows = [
        [
            *(name, str(point.samples), f"{point.tokens:,.0f}", f"{point.accuracy:.1%}"),
            f"{point.low:.1%} to {point.high:.1%}",
        ]
        for name, curve in curves.items()
        for point in curve
    ]
    header = ("Arm", "Samples", "Tokens a problem", "Accuracy", "95% interval")
    note = "The vote of each problem's first samples."
    return Table("A plain vote, by its size", header, rows, note, detail=True)
