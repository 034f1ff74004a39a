"""A study's folder: its settings, problems, results and traces, safe against being killed."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel

from thinkpause.errors import InputError
from thinkpause.events import Event, Start
from thinkpause.models.cache import digest
from thinkpause.orchestration.trace import read_trace, write_trace
from thinkpause.storage import require_version, write_atomically
from thinkpause.studies.data.manifest import Manifest, differences
from thinkpause.studies.data.migration import manifest_of_today, result_of_today
from thinkpause.studies.data.problems import Problem
from thinkpause.studies.data.results import VERSION, Result, Trace

Line = TypeVar("Line", bound=BaseModel)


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
        with _intact(path):
            stored = _fields(path.read_bytes(), path)
        self.problems = {str(p.id): p for p in _lines(Problem, self.path / "problems.jsonl")}
        results = list(_lines(Result, self.path / "results.jsonl"))

        @cache
        def start_of(arm: str) -> Start | None:
            names = (name for result in results if result.arm == arm for name in result.traces)
            firsts = (first for name in names for first in self.trace(name)[:1])
            return next((first for first in firsts if isinstance(first, Start)), None)

        with _intact(path):
            self.manifest = Manifest.model_validate(manifest_of_today(stored, start_of))
        self.results = {}
        for result in results:
            arm, problem = self.manifest.arms.get(result.arm), self.problems.get(str(result.id))
            if arm and problem:
                replayed = bool(arm.settings.get("replay"))
                self.results[result.key] = result_of_today(result, problem, replayed, start_of)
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
            old, new = self.manifest.arms[name].settings, manifest.arms[name].settings
            if changed := differences(old, new):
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
                result = result.graded(problem)
            self.results[key] = result.model_copy(update={"columns": problem.columns})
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
    world = problem.task, problem.pages, problem.environment, problem.images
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
                with _intact(path, number):
                    record = kind.model_validate(_fields(line, path))
                yield record


def _is_json(line: bytes) -> bool:
    try:
        return json.loads(line) is not None
    except (ValueError, RecursionError):
        return False


def _fields(data: bytes, path: Path) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(data)
    require_version(fields.get("version", VERSION), VERSION, path)
    return fields


@contextmanager
def _intact(path: Path, line: int | None = None) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, AttributeError, LookupError, TypeError, RecursionError):
        if line is None:
            raise InputError(f"{path} is damaged") from None
        advice = "delete the line to have its work done again"
        raise InputError(f"{path}, line {line} is damaged; {advice}") from None
