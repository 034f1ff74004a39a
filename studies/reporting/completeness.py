"""What a study lacks and why, and the runs on which its arms can fairly be compared."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from thinkpause.studies.data.folder import Folder
from thinkpause.studies.data.results import Result

Run = tuple[str, int]
"""A problem's id, and a repeat."""

_MOST_CAUSES = 3
_LONGEST_CAUSE = 160


@dataclass(frozen=True)
class Progress:
    """One arm's share of the work."""

    finished: int
    errors: int
    not_run: int


class Completeness:
    """Problems differ in hardness, so a figure is taken only on the runs that all arms finished."""

    def __init__(self, folder: Folder, results: Sequence[Result]) -> None:
        self._problems, self._repeats = len(folder.problems), folder.manifest.repeats
        done: dict[str, set[Run]] = {name: set() for name in folder.manifest.arms}
        for result in results:
            if result.error is None:
                done[result.arm].add(_run_of(result))
        self._causes = Counter(result.error for result in results if result.error is not None)
        errors = Counter(result.arm for result in results if result.error is not None)
        each = self._problems * self._repeats
        self.arms = {
            name: Progress(len(runs), errors[name], max(0, each - len(runs) - errors[name]))
            for name, runs in done.items()
        }
        # An arm with no result at all would leave nothing to compare the others on.
        begun = [runs for runs in done.values() if runs]
        self._shared: set[Run] = set.intersection(*begun) if begun else set()
        self.planned = each * len(done)
        self.finished = sum(arm.finished for arm in self.arms.values())

    @property
    def whole(self) -> bool:
        return self.finished >= self.planned

    @property
    def compared(self) -> int:
        """The problems on which the arms are compared."""
        return len({problem for problem, _ in self._shared})

    def compares(self, result: Result) -> bool:
        return result.error is None and _run_of(result) in self._shared

    def notice(self, stopped: str | None, running: bool) -> str | None:
        """How many results are missing, and why."""
        if self.whole:
            return None
        words = [f"Incomplete: {self.finished:,} of {self.planned:,} results."]
        if errors := self._causes.total():
            words.append(f"{errors:,} ended in an error: {self._commonest_causes()}.")
        if waiting := sum(arm.not_run for arm in self.arms.values()):
            state = f"{waiting:,} {'was' if waiting == 1 else 'were'} not run"
            if running:
                words.append(f"{waiting:,} {'is' if waiting == 1 else 'are'} still to run.")
            else:
                words.append(f"{state}, since {stopped}." if stopped else f"{state}.")
        return " ".join(words + ["The same command does what is missing."] * (not running))

    def _commonest_causes(self) -> str:
        common = self._causes.most_common(_MOST_CAUSES)
        if len(common) == 1:
            return _short(common[0][0])
        causes = [f"{_short(cause)} ({count:,})" for cause, count in common]
        if others := self._causes.total() - sum(count for _, count in common):
            causes.append(f"others ({others:,})")
        return "; ".join(causes)

    def scope(self) -> str | None:
        """What the figures are taken on, where that is not the whole study."""
        if self.whole:
            return None
        if not self.finished:
            return "No run has finished, so there are no figures."
        idle = [name for name, arm in self.arms.items() if not arm.finished]
        who = "every other arm" if idle else "every arm"
        left_out = f"Nothing was finished by {', '.join(idle)}. " * bool(idle)
        if not self._shared:
            return f"{left_out}No problem was finished by {who}, so the arms can't be compared."
        part = f"{self.compared:,} of {self._problems:,} problems"
        if self._repeats > 1:
            part = f"{len(self._shared):,} of {self._problems * self._repeats:,} runs ({part})"
        by = f"that {who} finished" if len(self.arms) > 1 else "that finished"
        return f"{left_out}The figures are for the {part} {by}."


def _run_of(result: Result) -> Run:
    return str(result.id), result.repeat


def _short(cause: str) -> str:
    line = " ".join(cause.split()).rstrip(".")
    return line if len(line) <= _LONGEST_CAUSE else line[:_LONGEST_CAUSE] + "…"
