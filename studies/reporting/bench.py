"""Scoring a checker on solutions whose first error is known, as ProcessBench does."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

from thinkpause.findings import CheckResult
from thinkpause.studies.data.bench_sets import Labelled
from thinkpause.studies.reporting.statistics import wilson
from thinkpause.studies.reporting.step_scores import StepScores, f1_of

Outcome = Literal["located", "missed", "misplaced", "left alone", "false alarm"]


def outcome_of(solution: Labelled, result: CheckResult) -> Outcome:
    if solution.first_error is None:
        return "left alone" if result.first_error is None else "false alarm"
    if result.first_error is None:
        return "missed"
    return "located" if result.first_error == solution.first_error else "misplaced"


@dataclass
class Score:
    wrong: int = 0
    located: int = 0
    clean: int = 0
    left_alone: int = 0
    unscored: int = 0
    """Solutions with no verdict: past a limit, or with a review that failed or can't be read."""
    steps: int = 0
    steps_checked: int = 0
    seconds: float = 0.0
    unjudged: dict[str, int] = field(default_factory=dict)
    """Claims that were neither confirmed nor refuted, by reason, the commonest first."""
    step_scores: StepScores = field(default_factory=StepScores)

    def add(self, solution: Labelled, result: CheckResult) -> Outcome:
        outcome = outcome_of(solution, result)
        self.wrong += solution.first_error is not None
        self.clean += solution.first_error is None
        self.located += outcome == "located"
        self.left_alone += outcome == "left alone"
        self.steps += result.steps
        self.steps_checked += result.steps_checked
        reasons = Counter(self.unjudged) + Counter(claim.reason for claim in result.unjudged)
        self.unjudged = dict(reasons.most_common())
        self.step_scores.add(solution, result)
        return outcome

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """The 95% Wilson interval of each share, from 0 to 1."""
        return {
            "located_interval": wilson(self.located, self.wrong),
            "left_alone_interval": wilson(self.left_alone, self.clean),
        }

    @property
    def f1(self) -> float | None:
        return f1_of(self.located, self.wrong, self.left_alone, self.clean)

    def figures(self) -> dict[str, Any]:
        counts = {name: value for name, value in vars(self).items() if name != "step_scores"}
        swept = self.step_scores.figures() if self.step_scores else {}
        return counts | {"f1": self.f1} | self.intervals | swept
