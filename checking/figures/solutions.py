"""The trace of a solution's steps: restated results, table rows, and what follows a tool's result.

The symbolic checks judge a step's mathematics, so most steps need no trace, and nothing is read
until one does.
"""

import re
from typing import NamedTuple

from thinkpause.checking.figures.reply import Traced
from thinkpause.checking.figures.sources import asked_for
from thinkpause.checking.figures.trace import Trace
from thinkpause.checking.journal import Journal

_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
_ROW = re.compile(r"^ *\|.*\d.*\| *$", re.MULTILINE)
_SAID = re.compile(
    rf"(?:[a-z] (?:is|are|was|were|of)|[a-z][:*]{{1,3}}|[是为]) ?\\?[$€£¥]?({_NUMBER})"
)
_MATHS = re.compile(r"[=^\\]|\d ?[-+*/×÷] ?[$(]?\d")
_CALL = re.compile(r"\s*([\w.-]*)\s*[\[(]?(.*?)[\])]?\s*", re.DOTALL)
_LONGEST_BACKGROUND = 50_000


class _Step(NamedTuple):
    text: str
    action: str | None
    observation: str | None


class SolutionTrace:
    """It keeps all that it knows in the ledger's journal, and is wound back with it."""

    def __init__(self, problem: str, background: str, journal: Journal) -> None:
        self.problem, self.background, self.journal = problem, background, journal
        self.trace = Trace(journal)
        self._steps: list[_Step] = []
        self._read: list[None] = []
        self._observed: list[None] = []
        self._looked_up: list[None] = []
        """Results of tools that fetch something, as a calculator does not."""

    def add(
        self, text: str, action: str | None = None, observation: str | None = None, *, final: bool
    ) -> Traced:
        """Trace one more step."""
        index, traced = len(self._steps), []
        reporting = bool(self._looked_up or (final and self._observed))
        if reporting or self._restates(text):
            self._catch_up()
            traced = [self.trace.state(index, text, reporting=reporting)]
            if action and reporting:
                traced.append(self.trace.call(index, *_parts(action)))
        self.journal.append(self._steps, _Step("" if reporting else text, action, observation))
        if observation:
            self.journal.append(self._observed, None)
            if not _MATHS.search(re.sub(r"\w+=|\d{4}-\d\d(?:-\d\d)?", "", action or "")):
                self.journal.append(self._looked_up, None)
        return Traced.joined(traced)

    def _restates(self, text: str) -> bool:
        """Whether it has a table, or says in words a figure that has not been written before."""
        if _ROW.search(text):
            return True
        said = [
            number
            for line in text.splitlines()
            if not _MATHS.search(line.replace("\\$", ""))
            for number in _SAID.findall(line)
            if len(number) > 1
        ]
        earlier = (self.problem, *(step.text for step in self._steps[-50:]))
        return any(all(number not in each for each in earlier) for number in said)

    def _catch_up(self) -> None:
        trace = self.trace
        if not self._read:
            trace.give(self.background[-_LONGEST_BACKGROUND:], "from the conversation")
            trace.give(self.problem, "from the problem")
            self.journal.append(self._read, None)
        for index in range(len(self._read) - 1, len(self._steps)):
            text, action, observation = self._steps[index]
            trace.give(text, f"from step {index}")
            if observation:
                tool, arguments = _parts(action or "")
                place = f"from {tool or 'a tool'} in step {index}"
                trace.observe(observation, place, asked_for(arguments), self.problem)
            self.journal.append(self._read, None)


def _parts(action: str) -> tuple[str, str]:
    """The tool and its arguments."""
    call = _CALL.fullmatch(action)
    return (call[1], call[2]) if call else ("", action)
