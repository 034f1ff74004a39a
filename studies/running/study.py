"""A study: every arm on every problem, resumable, within a token budget."""

import asyncio
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path

from thinkpause.models.cache import ReplyCache
from thinkpause.redaction import redact
from thinkpause.settings import Config
from thinkpause.studies.data.folder import Folder
from thinkpause.studies.data.manifest import ArmRecord, Manifest
from thinkpause.studies.data.problems import Problem
from thinkpause.studies.data.results import GRADING
from thinkpause.studies.reporting.contrasts import named_contrast
from thinkpause.studies.reporting.groups import require_known
from thinkpause.studies.reporting.notices import older_rules
from thinkpause.studies.reporting.report import Report
from thinkpause.studies.running.arms import Arm, StudyConfig, Sweep
from thinkpause.studies.running.cluster import ray_map
from thinkpause.studies.running.planning import planned_arms
from thinkpause.studies.running.strategies import OpenClient
from thinkpause.studies.running.terminating import orderly_sigterm
from thinkpause.studies.running.worker import (
    Outcome,
    Parcel,
    Source,
    Worker,
    read_replies,
    run_parcel,
    scope_of,
    write_replies,
)

_WARN_AT = 0.8
_FAILURES_IN_A_ROW = 16
_REPORT_EVERY = 30.0
"""Seconds, or more where writing it would take over a twentieth of the time."""


@dataclass
class Study:
    """Running it again with the same `out` does only what is missing or ended in an error."""

    problems: Sequence[Problem]
    arms: Sequence[str]
    out: str | os.PathLike[str]
    _: KW_ONLY
    config: Config = field(default_factory=Config)
    sweep: Sweep = field(default_factory=dict)
    repeats: int = 1
    open_client: OpenClient | None = None
    """Gives the client for some `ModelSettings`. None opens the models that `config` names."""
    cache: str | os.PathLike[str] | None = None
    """A folder of replies, which studies may share. None is `out/cache`."""
    concurrency: int = 4
    budget: int | None = None
    """Tokens to pay for, over all sittings. Runs in progress when it is reached still finish."""
    recorded: bool = False
    """Vote over the solutions that come with the problems, and call no model."""
    data: str = ""
    """Where the problems came from, for the report."""
    on_progress: Callable[[int, int], None] = lambda done, total: None
    on_note: Callable[[str], None] = lambda text: None
    replay: bool = False
    """Take each problem's `solution` as the first attempt. A Solver mends it if one is named."""
    contrasts: Sequence[str] = ()
    """The comparisons to report, each as `A vs B`. A side is an arm, or a swept `KEY=VALUE`."""
    group_by: Sequence[str] = ()
    """Columns of the input, `family` or `verifier_family`, by which the report gives accuracy."""
    objection: str | None = None
    """What a planted objection says, in the arms that have no sentence of their own."""

    def run(self, ray: str | None = None) -> Report:
        """Run here, or on the Ray cluster at the address `ray`."""
        if ray is None:
            return asyncio.run(self.run_async())
        with _Sitting(self).open() as sitting:
            sitting.on_ray(ray)
        return sitting.report

    async def run_async(self) -> Report:
        """`run`, for code that is already in an event loop."""
        with _Sitting(self).open() as sitting:
            await sitting.locally()
        return sitting.report


def regrade(out: str | os.PathLike[str], problems: Sequence[Problem] = ()) -> Report:
    """Grade the stored answers again, by the gold answers of `problems` where they have them."""
    folder = Folder(out).read()
    with folder.locked():
        folder.read()
        answers = {(problem.text, problem.images): problem.answer for problem in problems}
        for key, problem in folder.problems.items():
            answer = answers.get((problem.text, problem.images), problem.answer)
            folder.problems[key] = problem.model_copy(update={"answer": answer})
        folder.save_problems()
        folder.regrade(everything=True)
        return Report(folder).write()


def _cause(error: BaseException) -> str:
    if isinstance(error, Exception):
        return f"it failed ({redact(str(error) or type(error).__name__)})"
    return "it was interrupted"


class _Sitting:
    """One start of a study, from taking its folder to writing its report."""

    report: Report

    def __init__(self, study: Study) -> None:
        self.study, self.folder = study, Folder(study.out)
        stored = Folder(study.out).read(required=False)
        begun = {result.arm for result in stored.results.values() if result.error is None}
        known = {name: arm for name, arm in stored.manifest.arms.items() if name in begun}
        self.arms = planned_arms(study, known)
        cache = ReplyCache(study.cache or Path(study.out, "cache"))
        source: Source = "recorded" if study.recorded else "replay" if study.replay else "model"
        self.worker = Worker(cache, study.open_client, source)
        self.records = {
            arm.name: ArmRecord(
                family=arm.family,
                swept=arm.swept,
                settings=self.worker.describe(arm),
                kept=known.get(arm.name, ArmRecord()).kept,
            )
            for arm in self.arms
        }
        named = StudyConfig.parse(study.config.study, "[study]").contrasts
        self.contrasts = tuple(dict.fromkeys([*named, *study.contrasts]))
        for contrast in self.contrasts:
            named_contrast(contrast, known | self.records)
        require_known(study.group_by, study.problems)
        self.total = len(study.problems) * study.repeats * len(self.arms)
        self.done = self.paid = self.failures = 0
        self.warned = False
        self.stopped: str | None = None
        self.report_due = 0.0

    @contextmanager
    def open(self) -> Iterator["_Sitting"]:
        study, folder = self.study, self.folder
        with folder.locked(), orderly_sigterm(self._terminated):
            self.paid = sum(r.paid_tokens for r in folder.read(required=False).results.values())
            manifest = Manifest(
                data=study.data,
                repeats=study.repeats,
                arms=self.records,
                contrasts=self.contrasts,
                group_by=tuple(study.group_by),
            )
            folder.admit(manifest, study.problems)
            try:
                if any(min(r.reading, r.grading) < GRADING for r in folder.results.values()):
                    study.on_note(older_rules(list(folder.results.values())))
                self.done = self.total - sum(len(arms) for *_, arms in self._missing())
                study.on_progress(self.done, self.total)
                self._refresh_report()
                yield self
            except BaseException as error:
                self.stopped = self.stopped or _cause(error)
                raise
            finally:
                folder.close(self.stopped if self.done < self.total else None)
                self.report = Report(folder).write()

    def _terminated(self) -> None:
        self.stopped = "it was sent SIGTERM"

    def _refresh_report(self) -> None:
        """So that a kill leaves a recent report, which says that the study had not ended."""
        if self.done < self.total and (began := time.monotonic()) >= self.report_due:
            Report(self.folder).write()
            self.report_due = began + max(_REPORT_EVERY, 20 * (time.monotonic() - began))

    def _missing(self) -> Iterator[tuple[Problem, int, list[Arm]]]:
        """Problem by problem, so that a study that stops early is still paired."""
        for problem in self.study.problems:
            for repeat in range(self.study.repeats):
                keys = ((arm, (str(problem.id), arm.name, repeat)) for arm in self.arms)
                if arms := [arm for arm, key in keys if key not in self.folder.results]:
                    yield problem, repeat, arms

    def _may_go_on(self) -> bool:
        budget = self.study.budget
        if budget is not None and self.paid >= budget:
            self.stopped = f"the budget of {budget:,} tokens is spent ({self.paid:,} paid)"
        elif self.failures >= _FAILURES_IN_A_ROW:
            self.stopped = f"{self.failures} runs in a row ended in an error"
        return self.stopped is None

    def _record(self, outcome: Outcome) -> None:
        result, budget = outcome[0], self.study.budget
        self.folder.add(*outcome)
        self.done += 1
        self.paid += result.paid_tokens
        self.failures = 0 if result.error is None else self.failures + 1
        if budget is not None and self.paid >= _WARN_AT * budget and not self.warned:
            self.warned = True
            self.study.on_note(f"{self.paid:,} of the budget of {budget:,} tokens are spent")
        self.study.on_progress(self.done, self.total)
        self._refresh_report()

    async def locally(self) -> None:
        trials = ((p, arm, repeat) for p, repeat, arms in self._missing() for arm in arms)

        async def work() -> None:
            for trial in trials:
                if not self._may_go_on():
                    return
                self._record(await self.worker.run(*trial))

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(min(self.study.concurrency, self.total)):
                    group.create_task(work())
        except ExceptionGroup as failed:
            raise failed.exceptions[0] from None
        finally:
            await self.worker.close()

    def on_ray(self, address: str) -> None:
        study, cache = self.study, self.worker.cache.folder
        base_url = os.environ.get("OPENAI_BASE_URL", "")

        settings = {arm.name: self.worker.describe(arm) for arm in self.arms}

        def parcels() -> Iterator[Parcel]:
            for problem, repeat, arms in self._missing():
                if not self._may_go_on():
                    return
                described = [settings[arm.name] for arm in arms]
                replies = read_replies(cache / scope_of(problem))
                how = (study.open_client, self.worker.source, base_url)
                yield Parcel(problem, repeat, arms, described, replies, *how)

        for outcomes, replies in ray_map(run_parcel, parcels(), address, at_once=study.concurrency):
            write_replies(cache / scope_of(self.folder.problems[str(outcomes[0][0].id)]), replies)
            for outcome in outcomes:
                self._record(outcome)
