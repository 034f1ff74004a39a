"""The trace of a solution's steps: restated results, table rows, and what follows a tool's result.

The symbolic checks judge a step's mathematics, so most steps need no trace, and nothing is read
until one does.
"""

import re
from functools import cached_property
from itertools import islice, takewhile
from typing import TYPE_CHECKING, NamedTuple

from thinkpause.checking.figures.outcome import Traced
from thinkpause.checking.figures.pictured import split_pictured
from thinkpause.checking.journal import Journal

if TYPE_CHECKING:
    from thinkpause.checking.figures.trace import Trace

_ROW = re.compile(r"^ *\|(?=.*\d)(?=.*\|.*\|)(?!.*=).*\| *$", re.MULTILINE)
_SAID = re.compile(
    r"(?<![a-z])([a-z]{3,20}(?= (?:is|are|was|were|of) |[:*])|[\u4e00-\u9fff](?=[是为]))"
    r"(?: [a-z]{2,4}|[:*]{1,3}|[是为]) ?\\?[$€£¥]?(\d[\d,.]*\d)",
    re.IGNORECASE,
)
_MATHS = re.compile(r"[=^\\{]|;$|\d ?[-+*/×÷] ?[$(]?\d")
_NO_MATHS = re.compile(r"\b\w{1,40}=|\d{4}-\d\d(?:-\d\d)?")
"""A keyword argument or a date."""
_LONGEST_BACKGROUND = 50_000
_LONGEST_TABLE = 30


class _Step(NamedTuple):
    text: str
    action: str | None
    observation: str | None
    traced: bool


class SolutionTrace:
    """It keeps all that it knows in the ledger's journal, and is wound back with it."""

    def __init__(self, problem: str, background: str, journal: Journal) -> None:
        self.problem, self.journal = problem, journal
        self.background, self._reading = split_pictured(background)
        self._steps: list[_Step] = []
        self._read: list[None] = []
        self._observed: list[None] = []
        self._looked_up: list[None] = []
        """Results of tools that fetch something, as a calculator does not."""

    @cached_property
    def trace(self) -> "Trace":
        from thinkpause.checking.figures.trace import Trace

        return Trace(self.journal)

    def add(
        self, text: str, action: str | None = None, observation: str | None = None, *, final: bool
    ) -> Traced:
        """Trace one more step."""
        index, traced = len(self._steps), []
        reporting = bool(self._reading or self._looked_up or (final and self._observed))
        is_table = "|" in text and bool(_ROW.search(text))
        if reporting or is_table or self._restates(text):
            self._catch_up()
            above = self._rows_above() if is_table else ""
            traced = [self.trace.state(index, text, above=above, reporting=reporting)]
            if action and reporting:
                traced.append(self.trace.call(index, *_parts(action)))
        step = _Step(text, action, observation, traced=reporting or is_table)
        self.journal.append(self._steps, step)
        if observation:
            self.journal.append(self._observed, None)
            if not _MATHS.search(_NO_MATHS.sub("", action or "")):
                self.journal.append(self._looked_up, None)
        return Traced.joined(traced)

    def _restates(self, text: str) -> bool:
        """Whether it says in words the value of something named before, or a figure that is new."""
        said = [
            found
            for line in text.splitlines()
            if not _MATHS.search(line.replace("\\$", ""))
            for found in _SAID.findall(line)
        ]
        steps = "\n".join(step.text for step in self._steps[-50:]).lower() if said else ""
        return any(
            f"{name.lower()} =" in steps or (number not in steps and number not in self.problem)
            for name, number in said
        )

    def _rows_above(self) -> str:
        """The table so far, where each of its rows is a step."""
        rows = takewhile(lambda step: step.text.rstrip().endswith("|"), reversed(self._steps))
        texts = [f"{step.text}\n" for step in islice(rows, _LONGEST_TABLE)]
        return "".join(reversed(texts)) if len(texts) < _LONGEST_TABLE else ""

    def _catch_up(self) -> None:
        trace = self.trace
        if not self._read:
            trace.give(self.background[-_LONGEST_BACKGROUND:], "from the conversation")
            trace.give(self.problem, "from the problem")
            if self._reading:
                trace.observe(self._reading, "from the picture", "", self.problem)
            elif self._reading is not None:
                trace.table.note("pictures")
            self.journal.append(self._read, None)
        for index in range(len(self._read) - 1, len(self._steps)):
            text, action, observation, traced = self._steps[index]
            trace.record("" if traced else text, f"from step {index + 1}")
            if observation:
                tool, arguments = _parts(action or "")
                place = f"from {tool or 'a tool'} in step {index + 1}"
                trace.observe(observation, place, arguments, self.problem)
            self.journal.append(self._read, None)


def _parts(action: str) -> tuple[str, str]:
    """The tool and its arguments."""
    tool, bracket, arguments = action.partition("[")
    return (tool.strip(), arguments.removesuffix("]")) if bracket else ("", action)
