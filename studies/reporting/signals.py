"""How well a signal tells right answers from wrong: AUROC, risk against coverage, calibration."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from statistics import fmean
from typing import Any, Literal

from thinkpause.studies.data.results import Result
from thinkpause.studies.reporting.statistics import auroc, auroc_interval, wilson
from thinkpause.studies.reporting.summaries import ArmSummary

Kind = Literal["confidence", "support", "scores"]
BINS = 10
_STATES = ("disputed", "unconfirmed", "confirmed")
_VERDICTS = {"fail": 0, "pass": 2}


@dataclass(frozen=True)
class Rated:
    """One answer, and how far a signal trusted it."""

    trust: float
    right: bool
    problem: str


@dataclass(frozen=True)
class Cut:
    """What is kept by taking only the answers that are trusted at least so far."""

    coverage: float
    risk: float
    kept: int


@dataclass(frozen=True)
class Bin:
    """Answers that were given about the same chance, and the share that was right."""

    answers: int
    claimed: float
    right: float
    low: float
    high: float


@dataclass(frozen=True)
class Signal:
    arm: ArmSummary
    kind: Kind
    name: str
    rated: Sequence[Rated]

    @cached_property
    def auroc(self) -> float | None:
        return auroc([each.trust for each in self.rated], [each.right for each in self.rated])

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.auroc is None:
            return None
        right = [each for each in self.rated if each.right]
        wrong = [each for each in self.rated if not each.right]
        return auroc_interval(self.auroc, _problems(right), _problems(wrong))

    @cached_property
    def curve(self) -> list[Cut]:
        """The most trusted first. Answers that are trusted alike are kept or dropped together."""
        cuts, kept, wrong = [], 0, 0
        ranked = sorted(self.rated, key=lambda each: -each.trust)
        for _, alike in groupby(ranked, key=lambda each: each.trust):
            for each in alike:
                kept, wrong = kept + 1, wrong + (not each.right)
            cuts.append(Cut(kept / len(self.arm.results), wrong / kept, kept))
        return cuts

    @cached_property
    def bins(self) -> list[Bin]:
        """Empty for support, which only puts answers in order."""
        groups = defaultdict(list)
        for each in self.rated if self.kind != "support" else ():
            groups[min(int(each.trust * BINS), BINS - 1)].append(each)
        return [_bin(groups[place]) for place in sorted(groups)]

    @property
    def calibration_error(self) -> float | None:
        gaps = [each.answers * abs(each.claimed - each.right) for each in self.bins]
        return sum(gaps) / len(self.rated) if gaps else None


def _problems(rated: Sequence[Rated]) -> int:
    return len({each.problem for each in rated})


def _bin(rated: Sequence[Rated]) -> Bin:
    right, problems = fmean(each.right for each in rated), _problems(rated)
    claimed = fmean(each.trust for each in rated)
    return Bin(len(rated), claimed, right, *wilson(right * problems, problems))


def answer_is_right(arm: ArmSummary, result: Result) -> bool | None:
    """Of the answer that the verdict and the support are about. None where there was none."""
    if result.answer is not None or result.task == "environment":
        return bool(result.correct)
    # With no Solver to try again, the recorded solution that was rejected is the one judged.
    first = None if arm.solves else result.first
    return first.correct if first and first.answer is not None else None


def signals(arms: Sequence[ArmSummary]) -> list[Signal]:
    """Each arm's confidence, support and step scores, where it has them."""
    return [signal for arm in arms for signal in _signals(arm) if signal.rated]


def _signals(arm: ArmSummary) -> Iterator[Signal]:
    def rated(
        trust: Callable[[Result], float | None], right: Callable[[Result], bool | None]
    ) -> list[Rated]:
        every = ((trust(r), right(r), arm.texts.get(str(r.id), str(r.id))) for r in arm.results)
        return [Rated(t, ok, text) for t, ok, text in every if t is not None and ok is not None]

    def final(result: Result) -> bool | None:
        return answer_is_right(arm, result)

    confidences = rated(lambda result: result.support.confidence if result.support else None, final)
    yield Signal(arm, "confidence", "confidence", confidences)

    ranks = {key: rank for rank, key in enumerate(sorted(set(map(_standing, arm.results))))}
    by_support = rated(lambda result: ranks[_standing(result)], final)
    if len({each.trust for each in by_support}) > 1:
        yield Signal(arm, "support", "support and verdict", by_support)

    for name in dict.fromkeys(name for r in arm.results if r.first for name in r.first.scores):

        def lowest(result: Result, name: str = name) -> float | None:
            scores = result.first.scores.get(name, {}) if result.first else {}
            return min(scores.values(), default=None)

        scored = rated(lowest, lambda result: result.first.correct if result.first else None)
        yield Signal(arm, "scores", f"step scores of {name}", scored)


def _standing(result: Result) -> tuple[Any, ...]:
    """Orders answers where no chance was fitted: by state, share of the tally, and verdict."""
    support, verdict = result.support, _VERDICTS.get(result.verdict, 1)
    counts = [len(who) for who in support.tally.values()] if support else []
    share = counts[0] / sum(counts) if sum(counts) else 1.0
    return _STATES.index(support.state if support else "unconfirmed"), share, verdict
