"""A study: every arm on every problem, resumable, within a token budget."""

import asyncio
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path

from thinkpause.errors import InputError
from thinkpause.models.cache import ReplyCache
from thinkpause.models.weights import DEFAULT, validate
from thinkpause.settings import Config
from thinkpause.studies.data.folder import ArmRecord, Folder, Manifest
from thinkpause.studies.data.problems import Problem
from thinkpause.studies.data.results import GRADING
from thinkpause.studies.reporting.contrasts import named_contrast
from thinkpause.studies.reporting.notices import older_rules
from thinkpause.studies.reporting.report import Report
from thinkpause.studies.running.arms import Arm, StudyConfig, Sweep, resolve_arms
from thinkpause.studies.running.cluster import ray_map
from thinkpause.studies.running.replay import names_a_solver, without_solver
from thinkpause.studies.running.resuming import as_at_start, model_at_start, with_attempts_at_start
from thinkpause.studies.running.strategies import OpenClient
from thinkpause.studies.running.task_setup import tools_for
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
        answers = {problem.text: problem.answer for problem in problems}
        for key, problem in folder.problems.items():
            answer = answers.get(problem.text, problem.answer)
            folder.problems[key] = problem.model_copy(update={"answer": answer})
        folder.save_problems()
        folder.regrade(everything=True)
        return Report(folder).write()


class _Sitting:
    """One start of a study, from taking its folder to writing its report."""

    report: Report

    def __init__(self, study: Study) -> None:
        self.study, self.folder = study, Folder(study.out)
        stored = Folder(study.out).read(required=False)
        begun = {result.arm for result in stored.results.values() if result.error is None}
        known = {name: arm for name, arm in stored.manifest.arms.items() if name in begun}
        self.arms = [
            with_attempts_at_start(arm, known.get(arm.name))
            for arm in _arms_on_stored_model(study, known)
        ]
        _validate(study, self.arms)
        cache = ReplyCache(study.cache or Path(study.out, "cache"))
        source: Source = "recorded" if study.recorded else "replay" if study.replay else "model"
        self.worker = Worker(cache, study.open_client, source)
        self.records = {
            arm.name: ArmRecord(
                family=arm.family,
                swept=arm.swept,
                settings=self.worker.describe(arm),
                methods=arm.name not in known or known[arm.name].methods,
            )
            for arm in self.arms
        }
        self.arms = [
            arm if self.records[arm.name].methods else as_at_start(arm, known[arm.name])
            for arm in self.arms
        ]
        named = StudyConfig.parse(study.config.study, "[study]").contrasts
        self.contrasts = tuple(dict.fromkeys([*named, *study.contrasts]))
        for contrast in self.contrasts:
            named_contrast(contrast, known | self.records)
        self.total = len(study.problems) * study.repeats * len(self.arms)
        self.done = self.paid = self.failures = 0
        self.warned = False
        self.stopped: str | None = None

    @contextmanager
    def open(self) -> Iterator["_Sitting"]:
        study, folder = self.study, self.folder
        with folder.locked():
            self.paid = sum(r.paid_tokens for r in folder.read(required=False).results.values())
            manifest = Manifest(
                data=study.data, repeats=study.repeats, arms=self.records, contrasts=self.contrasts
            )
            folder.admit(manifest, study.problems)
            if any(min(r.reading, r.grading) < GRADING for r in folder.results.values()):
                study.on_note(older_rules(list(folder.results.values())))
            self.done = self.total - sum(len(arms) for *_, arms in self._missing())
            study.on_progress(self.done, self.total)
            try:
                yield self
            finally:
                folder.close(self.stopped)
                self.report = Report(folder, self.stopped).write()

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


def _arms_on_stored_model(study: Study, stored: Mapping[str, ArmRecord]) -> list[Arm]:
    arms = _arms(study, study.config)
    named = study.config.model.model or study.open_client or study.replay
    if named or not (model := model_at_start(stored, arms)):
        return arms
    if model != validate(DEFAULT):
        study.on_note(f"going on with {model}, the model that this study began with")
    return _arms(study, study.config.merged({"model": {"model": model}}))


def _arms(study: Study, config: Config) -> list[Arm]:
    tasks = list(dict.fromkeys(problem.task for problem in study.problems)) or ["maths"]
    if len(tasks) > 1:
        raise InputError(f"a study has one task, and these problems are {' and '.join(tasks)}")
    arms = resolve_arms(study.arms, config, study.sweep, tasks[0])
    if not study.replay or study.open_client:
        return arms
    return [
        arm
        if names_a_solver(arm.config)
        else arm.model_copy(update={"config": without_solver(arm.config)})
        for arm in arms
    ]


def _validate(study: Study, arms: Sequence[Arm]) -> None:
    if min(study.repeats, study.concurrency) < 1:
        raise InputError("repeats and concurrency must be at least 1")
    if not study.problems:
        raise InputError("a study needs at least one problem")
    if len({str(problem.id) for problem in study.problems}) < len(study.problems):
        raise InputError("two problems have the same id")
    for arm in arms:
        strategy = arm.search.strategy
        if strategy == "checker" and not all(problem.plant for problem in study.problems):
            raise InputError(f"the arm '{arm.name}' only checks planted steps; give --plant")
        if study.recorded and (strategy not in ("vote", "verified-vote") or arm.matched):
            raise InputError(f"--recorded is for vote and verified-vote, not '{arm.name}'")
        if study.replay and (strategy not in ("single", "self-check") or arm.second):
            raise InputError(f"--replay gives one solution to a verifier, and '{arm.name}' samples")
        if study.problems[0].environment and (strategy != "single" or not arm.config.solver.tools):
            raise InputError(f"the arm '{arm.name}' can't act in an environment; try act or react")
    tools_for(study.problems[0])
    for problem in study.problems if study.replay else ():
        if problem.plant or problem.task != "maths":
            raise InputError("--replay is for solutions of mathematics, with no --plant")
        if not (problem.solution or "").strip():
            raise InputError(
                f"problem {problem.id} has no solution to replay; if its column has another "
                "name, give --column solution=NAME"
            )
    for problem in study.problems if study.recorded else ():
        if not problem.recorded:
            raise InputError(f"problem {problem.id} has no recorded solutions to vote over")
