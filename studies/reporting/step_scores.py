"""What verifiers' step scores are worth on labelled solutions, at any threshold."""

from dataclasses import dataclass, field
from typing import Any

from thinkpause.findings import CheckResult
from thinkpause.studies.data.bench_sets import Labelled
from thinkpause.studies.reporting.statistics import auroc

_GRID = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_CANDIDATES = 200


def f1_of(located: int, wrong: int, left_alone: int, clean: int) -> float | None:
    """The harmonic mean of the two shares, in percent. None without both kinds of solution."""
    if not wrong or not clean:
        return None
    found, spared = located / wrong, left_alone / clean
    return 200 * found * spared / (found + spared) if found and spared else 0.0


def scores_of(result: CheckResult) -> dict[int, float]:
    """A team's result has scores, and the checker's own has none."""
    return dict(getattr(result, "scores", {}))


@dataclass(frozen=True)
class Cut:
    """The score of a team that objects to the first step under `threshold`."""

    threshold: float
    located: int
    left_alone: int
    f1: float | None


@dataclass(frozen=True)
class _Scored:
    label: int | None
    scores: dict[int, float]
    refuted: tuple[int, ...]
    """The steps that the checker found wrong, which stay wrong at every threshold."""

    def first_error(self, threshold: float) -> int | None:
        low = (step for step, score in self.scores.items() if score < threshold)
        return min([*low, *self.refuted], default=None)


@dataclass
class StepScores:
    """Every solution of a set. It is false unless most of those that a verifier heard have scores.

    A method that solves gives scores only for the odd solution that it has to review instead.
    """

    _solutions: list[_Scored] = field(default_factory=list)

    def add(self, solution: Labelled, result: CheckResult) -> None:
        errors = (f for f in result.findings if f.severity == "error" and f.basis != "opinion")
        refuted = tuple(finding.step for finding in errors)
        self._solutions.append(_Scored(solution.first_error, scores_of(result), refuted))

    def __bool__(self) -> bool:
        heard = [bool(each.scores) for each in self._solutions if each.scores or not each.refuted]
        return 2 * sum(heard) > len(heard)

    def at(self, threshold: float) -> Cut:
        hits = [each.label for each in self._solutions if each.first_error(threshold) == each.label]
        clean, left_alone = sum(each.label is None for each in self._solutions), hits.count(None)
        located, wrong = len(hits) - left_alone, len(self._solutions) - clean
        return Cut(threshold, located, left_alone, f1_of(located, wrong, left_alone, clean))

    @property
    def sweep(self) -> list[Cut]:
        return [self.at(threshold) for threshold in _GRID]

    @property
    def best(self) -> Cut:
        """Among the scores themselves too, since some scorers keep all of theirs close to 1."""
        given = sorted({score for each in self._solutions for score in each.scores.values()})
        tried = {*_GRID, *given[:: len(given) // _CANDIDATES + 1]}
        cuts = map(self.at, sorted(tried, key=lambda threshold: abs(threshold - 0.5)))
        return max(cuts, key=lambda cut: cut.f1 or 0)

    @property
    def auroc(self) -> float | None:
        """Of a solution's lowest score, for telling clean solutions from wrong ones."""
        scored = [each for each in self._solutions if each.scores]
        lowest = [min(each.scores.values()) for each in scored]
        return auroc(lowest, [each.label is None for each in scored])

    @property
    def step_auroc(self) -> float | None:
        """For telling sound steps from first errors. The steps after one have no label."""
        steps = [
            (score, step != each.label)
            for each in self._solutions
            for step, score in each.scores.items()
            if each.label is None or step <= each.label
        ]
        return auroc([score for score, _ in steps], [sound for _, sound in steps])

    def figures(self) -> dict[str, Any]:
        return {
            "auroc": self.auroc,
            "step_auroc": self.step_auroc,
            "sweep": [vars(cut) for cut in self.sweep],
            "best": vars(self.best),
        }
