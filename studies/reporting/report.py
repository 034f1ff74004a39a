"""A study's report: as objects, and as HTML, Markdown and CSV files."""

import json
import os
import shlex
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from thinkpause.errors import InputError
from thinkpause.storage import write_atomically
from thinkpause.studies.data.folder import Folder
from thinkpause.studies.data.results import Result
from thinkpause.studies.reporting import exports
from thinkpause.studies.reporting.analysis import Analysis
from thinkpause.studies.reporting.chart import chart
from thinkpause.studies.reporting.conclusions import conclusions
from thinkpause.studies.reporting.notices import notices
from thinkpause.studies.reporting.plots import plots
from thinkpause.studies.reporting.summaries import label
from thinkpause.studies.reporting.tables import tables
from thinkpause.studies.reporting.trace_page import render

if TYPE_CHECKING:
    from pandas import DataFrame

_MOST_TRACES = 3000
"""On one page, which a browser must still open."""


class Report:
    """The figures of a study, finished or not. `str(report)` is its tables in Markdown."""

    def __init__(self, folder: Folder) -> None:
        self._folder, self._analysis = folder, (found := Analysis(folder))
        self.stopped = folder.stopped
        """Why the study ended before its last problem, if it did."""
        self.results = found.results
        self.arms = {arm.name: arm for arm in found.arms}
        """Each arm's figures, on the runs that every arm finished."""
        self.heading = [self._about(), *self._notices()]
        """What was studied, and then what a reader must know before trusting the figures."""
        scope = found.completeness.scope()
        self.found = [scope] if scope else []
        """What the study found, in sentences."""
        self.found += conclusions(found.arms, found.comparisons, bool(folder.manifest.contrasts))
        self.tables = tables(found)

    @property
    def path(self) -> Path:
        return self._folder.path / "report.html"

    @property
    def scripted(self) -> bool:
        return any(result.scripted for result in self.results)

    def to_pandas(self) -> "DataFrame":
        """A row for each result, with the input's other columns. It needs the extra `pandas`."""
        try:
            from pandas import DataFrame
        except ImportError:
            raise InputError("this needs pandas: pip install 'thinkpause[pandas]'") from None
        frame = DataFrame(exports.result_rows(self._analysis))
        # An error is neither right nor wrong, and would turn these columns into objects.
        kinds = dict.fromkeys(("correct", "first_correct", "first_objected"), "boolean")
        kinds |= dict.fromkeys(("confidence", "score"), "float64")
        return frame.astype({name: kind for name, kind in kinds.items() if name in frame})

    def __str__(self) -> str:
        return exports.as_markdown([*self.heading, *self.found], self.tables)

    def write(self) -> "Report":
        folder, found = self._folder.path, self._analysis
        summary = exports.summary(found, self.found, self.heading[1:])
        write_atomically(self.path, self._html())
        write_atomically(folder / "report.md", str(self))
        write_atomically(folder / "summary.json", json.dumps(summary, indent=2) + "\n")
        for name, rows in (("results", exports.result_rows), ("summary", exports.arm_rows)):
            write_atomically(folder / f"{name}.csv", exports.as_csv(rows(found)), "utf-8-sig")
        return self

    def _about(self) -> str:
        manifest = self._folder.manifest
        settings = [arm.settings for arm in manifest.arms.values()]
        models = dict.fromkeys(str(m.get("model")) for s in settings for m in s.get("models", ()))
        return (
            f"Data: {manifest.data or 'given in Python'}. Problems: {len(self._folder.problems)}. "
            f"Repeats: {manifest.repeats}. "
            f"Total cost: {sum(result.paid_tokens for result in self.results):,} tokens paid for. "
            f"Models: {', '.join(models) or 'none'}."
        )

    def _notices(self) -> list[str]:
        folder = self._folder
        # A file can't know that its study was killed, so it says how to find out.
        unfinished = (
            f"Not final: written at {datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC, while the study was "
            "running. If it no longer is, it was killed, and this report may be stale. "
            f"thinkpause study --out {shlex.quote(str(folder.path))} --report brings it up to date."
        )
        missing = self._analysis.completeness.notice(folder.stopped, folder.running)
        return [*[unfinished] * folder.running, *filter(None, [missing]), *notices(self.results)]

    def _html(self) -> str:
        found, rows = self._analysis, defaultdict[tuple[str, int], dict[str, Result]](dict)
        for result in self.results:
            rows[str(result.id), result.repeat][result.arm] = result
        return render(
            "report.html",
            report=self,
            folder=self._folder,
            rows=rows,
            # A running study writes its page again and again, and reading traces is the slow part.
            traced=set() if self._folder.running else _with_traces(rows),
            compares=found.completeness.compares,
            chart=chart(found.arms),
            plots=plots(found.arms, found.signals, found.votes),
            label=label,
        )


def _with_traces(rows: dict[tuple[str, int], dict[str, Result]]) -> set[tuple[str, int]]:
    """The rows whose traces the page holds. Those in which something happened come first."""

    def dull(key: tuple[str, int]) -> tuple[bool, bool]:
        results = rows[key].values()
        return len({r.correct for r in results}) < 2, all(r.correct for r in results)

    chosen, room = set(), _MOST_TRACES
    for key in sorted(rows, key=dull):
        room -= sum(len(result.traces) for result in rows[key].values())
        if room < 0:
            break
        chosen.add(key)
    return chosen


def load_report(
    out: str | os.PathLike[str], contrasts: Sequence[str] = (), group_by: Sequence[str] = ()
) -> Report:
    """The report of the study in `out`, which may still be running. No model is called.

    `contrasts` and `group_by` take the place of those that the study was run with.
    """
    folder = Folder(out).read()
    given = {"contrasts": contrasts, "group_by": group_by}
    chosen = {key: (v,) if isinstance(v, str) else tuple(v) for key, v in given.items() if v}
    folder.manifest = folder.manifest.model_copy(update=chosen)
    return Report(folder)
