"""The figures of one arm, or of several taken together."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean

from thinkpause.events import Start
from thinkpause.studies.data.folder import Folder
from thinkpause.studies.data.manifest import ArmRecord
from thinkpause.studies.data.results import Result
from thinkpause.studies.reporting.completeness import Completeness
from thinkpause.studies.reporting.statistics import Paired, paired, wilson

SHORT_KEYS = {"solver.model.model": "Solver", "verifier.model.model": "Verifier"}
Measure = Callable[[Result], float | None]
"""A result's score from 0 to 1, or None where the result says nothing about it."""


def right(result: Result) -> float:
    return bool(result.correct)


def caught(result: Result) -> float | None:
    return result.first.objected if result.first and not result.first.correct else None


def false_alarm(result: Result) -> float | None:
    return result.first.objected if result.first and result.first.correct else None


@dataclass(frozen=True)
class Rate:
    """`count` of `total` runs, which were runs of `problems` different problems."""

    count: float
    total: int
    problems: int

    @property
    def share(self) -> float:
        return self.count / self.total if self.total else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        return wilson(self.share * self.problems, self.problems)

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.count:g}/{self.total} ({low:.0%} to {high:.0%})" if self.total else "-"

    @property
    def in_full(self) -> str:
        low, high = self.interval
        words = f"{self.share:.0%} of {self.total:,} ({low:.0%} to {high:.0%})"
        return words if self.total else "-"


@dataclass(frozen=True)
class Catches:
    """First attempts, by whether they were right and whether a verifier objected."""

    caught: int
    missed: int
    false_alarms: int
    spared: int
    mended: int | None
    """Caught, and right in the end. None when there was no Solver to try again."""
    spoiled: int | None
    """False alarms after which the answer was wrong, or there was none."""


@dataclass(frozen=True)
class ArmSummary:
    """One arm's results on the runs that every arm finished. Its errors are only counted."""

    name: str
    results: Sequence[Result]
    errors: int
    record: ArmRecord = field(default_factory=ArmRecord, repr=False)
    texts: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Each id's problem. Plants in one problem, or solutions of one, are a single unit."""
    solver: str = ""
    """The Solver's model."""
    judges: tuple[str, ...] = ()
    """The verifiers' models."""

    @cached_property
    def scores(self) -> dict[str, float]:
        """For each problem, the share of its repeats that were right."""
        groups = grouped(self.results, lambda result: result.id)
        return {key: fmean(map(right, group)) for key, group in groups.items()}

    @property
    def accuracy(self) -> float:
        return fmean(self.scores.values()) if self.results else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        problems = self.rate(right).problems
        return wilson(self.accuracy * problems, problems)

    @property
    def tokens(self) -> float:
        return self.mean(lambda r: r.total.prompt_tokens + r.total.completion_tokens)

    @property
    def verifies(self) -> bool:
        """Whether a verifier was shown any natural first attempt."""
        return any(result.first and result.reviews for result in self.results)

    @property
    def solves(self) -> bool:
        """False for recorded solutions with no Solver to mend them."""
        solver = self.record.settings.get("solver") or {}
        return not str(solver.get("agent")).endswith(".replay.silent")

    @property
    def catches(self) -> Catches:
        errors, sound = self.rate(caught), self.rate(false_alarm)
        return Catches(
            caught=int(errors.count),
            missed=errors.total - int(errors.count),
            false_alarms=int(sound.count),
            spared=sound.total - int(sound.count),
            mended=self._count(lambda r: caught(r) and r.correct),
            spoiled=self._count(lambda r: false_alarm(r) and not r.correct),
        )

    def _count(self, happened: Callable[[Result], object]) -> int | None:
        return sum(bool(happened(result)) for result in self.results) if self.solves else None

    def mean(self, measure: Callable[[Result], float]) -> float:
        return fmean(map(measure, self.results)) if self.results else 0.0

    def by_problem(self, measure: Measure) -> dict[str, list[float]]:
        found = defaultdict(list)
        for result in self.results:
            if (value := measure(result)) is not None:
                found[self.texts.get(str(result.id), str(result.id))].append(value)
        return found

    def rate(self, measure: Measure) -> Rate:
        groups = self.by_problem(measure).values()
        return Rate(sum(map(sum, groups)), sum(map(len, groups)), len(groups))

    def against(self, baseline: "ArmSummary", measure: Measure = right) -> Paired | None:
        ours, theirs = self.by_problem(measure), baseline.by_problem(measure)
        if not (shared := [key for key in ours if key in theirs]):
            return None
        return paired([fmean(theirs[k]) for k in shared], [fmean(ours[k]) for k in shared])

    def by_verifier(self) -> dict[str, "ArmSummary"]:
        """The first attempts on which each verifier's layer ruled, with its ruling alone."""
        rulings = defaultdict(list)
        for result in self.results:
            for name, objected in result.first.by.items() if result.first else ():
                first = result.first and result.first.model_copy(update={"objected": objected})
                rulings[name].append(result.model_copy(update={"first": first}))
        return {name: replace(self, results=results) for name, results in rulings.items()}


def label(arm: ArmSummary) -> str:
    """An arm's name, with the usual keys of a sweep made short."""
    name = arm.name
    for key, short in SHORT_KEYS.items():
        name = name.replace(f"{key}=", f"{short}=")
    return name


def pooled(name: str, arms: Sequence[ArmSummary]) -> ArmSummary:
    """Several arms as one, in which a problem's score is its mean over them."""
    results = [result for arm in arms for result in arm.results]
    return replace(arms[0], name=name, results=results, errors=sum(arm.errors for arm in arms))


def summarize(folder: Folder, results: Iterable[Result], done: Completeness) -> list[ArmSummary]:
    by_arm = grouped(results, lambda result: result.arm)
    texts = {key: problem.text for key, problem in folder.problems.items()}
    summaries = []
    for name, record in folder.manifest.arms.items():
        finished = [result for result in by_arm[name] if result.error is None]
        errors, models = len(by_arm[name]) - len(finished), _models(folder, finished)
        compared = list(filter(done.compares, finished))
        summaries.append(ArmSummary(name, compared, errors, record, texts, *models))
    return summaries


def _models(folder: Folder, results: Sequence[Result]) -> tuple[str, tuple[str, ...]]:
    """The Solver's model and the verifiers', as a run recorded them."""
    for start in (e for r in results for name in r.traces[:1] for e in folder.trace(name)[:1]):
        if isinstance(start, Start):
            seats = start.settings.get("verifiers", ())
            names = [seat.get("name") for seat in seats if seat.get("layer") == "model"]
            judges = (start.models[name] for name in names if name in start.models)
            return next(iter(start.models.values()), ""), tuple(dict.fromkeys(judges))
    return "", ()


def grouped(results: Iterable[Result], key: Callable[[Result], object]) -> dict[str, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[str(key(result))].append(result)
    return groups
