"""A study's folder: its settings, problems, results and traces, safe against being killed."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, ValidationError, field_validator

from thinkpause.errors import InputError
from thinkpause.events import Event, Start
from thinkpause.models.cache import digest
from thinkpause.orchestration.trace import read_trace, write_trace
from thinkpause.records import Record
from thinkpause.redaction import without_secrets
from thinkpause.settings import RunSettings, SolverConfig, SummarizerConfig, VerifierConfig
from thinkpause.storage import require_version, write_atomically
from thinkpause.studies.data.problems import Problem
from thinkpause.studies.data.results import VERSION, Result, Trace

Line = TypeVar("Line", bound=BaseModel)
IN_EFFECT = "run_in_effect"
"""Where an arm's settings hold `[run]` with the model's own defaults filled in."""


class ArmRecord(Record):
    family: str = ""
    swept: dict[str, str] = Field(default_factory=dict)
    settings: dict[str, Any] = Field(default_factory=dict)
    """Everything that decides the arm's results, and no secret."""
    methods: bool = False
    """False for an arm that began before the Verifier had methods."""

    @field_validator("settings")
    @classmethod
    def _hidden(cls, settings: dict[str, Any]) -> Any:
        """Also on reading, since earlier releases stored `extra_body` as it was."""
        return without_secrets(settings)


class Manifest(Record):
    format: str = "thinkpause-study"
    version: int = VERSION
    data: str = ""
    repeats: int = 1
    arms: dict[str, ArmRecord] = Field(default_factory=dict)
    contrasts: tuple[str, ...] = ()
    group_by: tuple[str, ...] = ()
    open: bool = False
    """True from the start of a sitting until it closes, which a killed one never does."""
    stopped: str | None = None


class Folder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.manifest = Manifest()
        self.problems: dict[str, Problem] = {}
        self.results: dict[tuple[str, str, int], Result] = {}
        self.running = False
        """Whether a sitting is open, in this process or in another."""
        self._mine = False

    @property
    def stopped(self) -> str | None:
        """Why the last sitting ended before its last problem, if it did."""
        return "it was killed" if self.manifest.open and not self.running else self.manifest.stopped

    def read(self, required: bool = True) -> "Folder":
        """Take in what is on disk. It is safe to do so while a study runs."""
        if not (self.path / "study.json").exists():
            if required:
                raise InputError(f"{self.path} holds no study")
            if (self.path / "results.jsonl").exists():
                raise InputError(
                    f"{self.path} has a results.jsonl of no study; choose another --out"
                )
            return self
        path = self.path / "study.json"
        self.manifest = _parsed(Manifest, path.read_bytes(), path, "")
        self.problems = {str(p.id): p for p in _lines(Problem, self.path / "problems.jsonl")}
        self.results = {
            result.key: result
            for result in _lines(Result, self.path / "results.jsonl")
            if result.arm in self.manifest.arms and str(result.id) in self.problems
        }
        self.running = self.manifest.open and not self._mine and self._is_locked()
        return self

    def _is_locked(self) -> bool:
        try:
            with FileLock(self.path / ".lock", timeout=0):
                return False
        except OSError as error:  # a folder that can't be written to has no study running in it
            return isinstance(error, Timeout)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock when its holder dies, so none is ever stale."""
        if self.path.is_file():
            raise InputError(f"{self.path} is a file; --out takes a folder")
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            # A reader holds it for a moment, to learn whether a study is running.
            lock = FileLock(self.path / ".lock").acquire(timeout=0.2)
        except Timeout:
            raise InputError(f"another study is running in {self.path}") from None
        with lock:
            self._mine = True
            try:
                yield
            finally:
                self._mine = False

    def admit(self, manifest: Manifest, problems: Sequence[Problem]) -> None:
        """Add arms and problems, unless one would share its name with finished, different work."""
        finished = [result for result in self.results.values() if result.error is None]
        arms, ids = {r.arm for r in finished}, {str(r.id) for r in finished}
        for name in arms & set(manifest.arms):
            old, new = self._settings_of(name), manifest.arms[name].settings
            if changed := _differences(_chosen(old), _chosen(new)):
                raise self._mixing(f"the arm '{name}' ran with other settings ({changed[0]})")
        replayed = any(self.manifest.arms[name].settings.get("replay") for name in arms)
        for problem in problems:
            old_problem = self.problems[str(problem.id)] if str(problem.id) in ids else problem
            if _question(old_problem, replayed) != _question(problem, replayed):
                raise self._mixing(f"the id '{problem.id}' belongs to another problem")
        kept = {name: arm for name, arm in self.manifest.arms.items() if name in arms}
        repeats = max([manifest.repeats, *(result.repeat + 1 for result in finished)])
        self.manifest = manifest.model_copy(
            update={"arms": kept | manifest.arms, "repeats": repeats}
        )
        if set(kept) <= set(manifest.arms):
            self.manifest = self.manifest.model_copy(update={"arms": manifest.arms})
        given = {str(problem.id): problem for problem in problems}
        self.problems = {k: p for k, p in self.problems.items() if k in ids or k in given} | given
        self.results = {result.key: result for result in finished}
        self._save_manifest(open=True)
        self.save_problems()
        self.regrade(everything=False)

    def close(self, stopped: str | None) -> None:
        """End the sitting that `admit` began."""
        self.save_results()
        self._save_manifest(open=False, stopped=stopped)

    def _save_manifest(self, **changes: Any) -> None:
        self.manifest = self.manifest.model_copy(update=changes)
        self.running = self.manifest.open
        text = json.dumps(self.manifest.model_dump(), indent=2) + "\n"
        write_atomically(self.path / "study.json", text)

    def _settings_of(self, arm: str) -> dict[str, Any]:
        """Release 0.1.0 kept the run settings in effect only in the traces."""
        settings = self.manifest.arms[arm].settings
        if IN_EFFECT in settings or "run" not in settings:
            return settings
        names = (name for r in self.results.values() if r.arm == arm for name in r.traces)
        for start in (first for name in names for first in self.trace(name)[:1]):
            if isinstance(start, Start) and start.settings.keys() >= settings["run"].keys():
                return settings | {IN_EFFECT: {key: start.settings[key] for key in settings["run"]}}
        return settings

    def _mixing(self, reason: str) -> InputError:
        return InputError(
            f"in {self.path} {reason}. Results never mix: choose another --out, and add "
            f"--cache {self.path / 'cache'} to reuse the replies"
        )

    def regrade(self, everything: bool) -> None:
        """Grade again the results whose gold answer has changed, or all of them."""
        for key, result in self.results.items():
            problem = self.problems[key[0]]
            if everything or problem.answer != result.expected:
                result = result.graded(problem.answer)
            self.results[key] = result.model_copy(
                update={"columns": getattr(problem, "columns", {})}
            )
        self.save_results()

    def add(self, result: Result, traces: Sequence[Trace], unverified: Trace | None = None) -> None:
        """Traces come first, so that a result never names one that isn't there."""
        stem = f"traces/{_file_name(result.id)}/{_file_name(result.arm)}-{result.repeat}"
        names = tuple(f"{stem}-{number}.jsonl" for number in range(len(traces)))
        (self.path / stem).parent.mkdir(parents=True, exist_ok=True)
        for name, trace in zip(names, traces, strict=True):
            write_trace(self.path / name, trace)
        first = result.first
        if first and unverified:
            first = first.model_copy(update={"trace": f"{stem}-unverified.jsonl"})
            write_trace(self.path / str(first.trace), unverified)
        result = result.model_copy(update={"traces": names, "first": first})
        with (self.path / "results.jsonl").open("ab") as file:
            file.write(_jsonl([result]).encode())
            file.flush()
            os.fsync(file.fileno())
        self.results[result.key] = result

    def trace(self, name: str) -> Sequence[Event]:
        """Empty if it is lost or damaged, which must not cost the report or the study."""
        try:
            return read_trace(self.path / name)
        except (InputError, OSError):
            return []

    def ordered(self) -> list[Result]:
        """By problem, repeat and arm, whatever the order they finished in."""
        problems = {name: place for place, name in enumerate(self.problems)}
        arms = {name: place for place, name in enumerate(self.manifest.arms)}
        return sorted(
            self.results.values(), key=lambda r: (problems[str(r.id)], r.repeat, arms[r.arm])
        )

    def save_problems(self) -> None:
        write_atomically(self.path / "problems.jsonl", _jsonl(self.problems.values()))

    def save_results(self) -> None:
        write_atomically(self.path / "results.jsonl", _jsonl(self.ordered()))


def _question(problem: Problem, replayed: bool) -> tuple[Any, ...]:
    """What a run depends on. An environment's setup is left out, since its files may move."""
    world = problem.task, problem.pages, problem.environment
    return problem.text, problem.plant, problem.recorded, replayed and problem.solution, *world


def _file_name(name: str | int) -> str:
    """Safe on every file system, and different for names that differ only in case or marks."""
    return f"{re.sub('[^A-Za-z0-9]+', '-', str(name))[:40].strip('-')}_{digest(str(name))[:8]}"


def _jsonl(records: Iterable[BaseModel]) -> str:
    return "".join(json.dumps(record.model_dump()) + "\n" for record in records)


def _lines(kind: type[Line], path: Path) -> Iterator[Line]:
    """A last line with no line end was cut off by a crash; its work is done again."""
    if not path.exists():
        return
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.strip() and (line.endswith(b"\n") or _is_json(line)):
                yield _parsed(kind, line, path, f", line {number}")


def _is_json(line: bytes) -> bool:
    try:
        return json.loads(line) is not None
    except (ValueError, RecursionError):
        return False


def _parsed(kind: type[Line], data: bytes, path: Path, where: str) -> Line:
    try:
        fields = json.loads(data)
        require_version(fields.get("version", VERSION), VERSION, path)
        return kind.model_validate(fields)
    except InputError:
        raise
    except (ValidationError, ValueError, AttributeError, TypeError, RecursionError):
        advice = "; delete the line to have its work done again" if where else ""
        raise InputError(f"{path}{where} is damaged{advice}") from None


def _chosen(settings: Any) -> Any:
    """Without the prompt of `self-check`, which belongs to the release as built-in prompts do."""
    if not isinstance(settings, dict):
        return settings
    chosen = {key: _chosen(value) for key, value in settings.items()}
    if settings.get("strategy") == "self-check" and "verifiers" in settings:
        chosen["verifiers"] = [entry | {"prompt": None} for entry in settings["verifiers"]]
    return chosen


def _as_before(table: str, key: str, value: Any) -> bool:
    """Whether a setting that the stored study never knew is one that changes nothing."""
    if IN_EFFECT in (key, table.rpartition(".")[2]) or (key, value) == ("method", "review"):
        return True
    kinds = (RunSettings, SolverConfig, VerifierConfig, SummarizerConfig)
    return any(
        kind().model_dump(mode="json").get(key) == value
        for kind in kinds
        if key in kind.model_fields
    )


def _differences(old: Any, new: Any, name: str = "") -> list[str]:
    """Not the release: a study goes on after an upgrade, and its report says that it did."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        return [
            difference
            for key in {**old, **new}
            if key != "release" and (key in old or not _as_before(name, key, new[key]))
            for difference in _differences(old.get(key), new.get(key), f"{name}.{key}")
        ]
    if old == new:
        return []
    alike = sum(takewhile(bool, map(str.__eq__, str(old), str(new))))
    was, now = (
        "..." + str(v)[alike - 20 :][:60] if alike > 40 else str(v)[:60] for v in (old, new)
    )
    return [f"{name[1:]} was {was}, and is now {now}"]
