"""The trace of one conversation: what it was given, and what the assistant then stated."""

import re
from collections.abc import Sequence

from thinkpause.checking.figures.labels import read_amounts
from thinkpause.checking.figures.outcome import Traced
from thinkpause.checking.figures.reply import traced
from thinkpause.checking.figures.sources import asked_for, fields, read_sources, scales_in
from thinkpause.checking.figures.statement import Statement
from thinkpause.checking.figures.table import RECENT, Source, Table
from thinkpause.checking.figures.vocabulary import periods, words
from thinkpause.checking.figures.written import written_arithmetic
from thinkpause.checking.journal import Journal

_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)


def _without_code(text: str) -> str:
    return _CODE.sub(lambda code: " " * len(code[0]), text)


class Trace:
    def __init__(self, journal: Journal | None = None) -> None:
        self.table = Table(journal or Journal())

    def give(self, text: str, place: str, *, briefed: bool = False) -> None:
        """Take in what a user wrote, or the system, which has `briefed` the assistant."""
        table, sources = self.table, read_sources(text, place)
        for source in sources:
            source.briefed = briefed
            table.add(source)
        self._recall([s for s in sources if not s.amount.is_name] if len(sources) <= RECENT else ())
        if text.strip():
            table.journal.append(table.turn, False)
        for scale in scales_in(text):
            if scale not in table.scales:
                table.journal.append(table.scales, scale)
        dated = {periods(s.amount.label) for s in sources if s.amount.kind or s.amount.scale} - {()}
        if len(dated) > 1 or any(
            s.origin == "field" or (briefed and s.amount.kind) for s in sources
        ):
            table.note("documents")

    def observe(self, text: str, place: str, arguments: str = "", question: str = "") -> None:
        """Take in a tool's result. A bare number is labelled by the question that it serves."""
        asked = asked_for(arguments)
        sources = read_sources(text, place, asked)
        values = [source for source in sources if not source.amount.is_name]
        if len(values) == 1 and not values[0].amount.field:
            amount = values[0].amount
            amount.field = words(asked)
            amount.label |= words(question[:400])
            self._recall(values)
        for source in sources:
            source.fetched = True
            self.table.add(source)
        if text.strip():
            self.table.journal.append(self.table.turn, True)
            self.table.note("tools")

    def record(self, text: str, place: str) -> None:
        """Take in a step whose working others have judged. Its results keep their names."""
        text = _without_code(text)
        amounts = read_amounts(text)
        operands = {
            each for worked in written_arithmetic(text, amounts) for each in worked.operands
        }
        for amount in amounts:
            if amount in operands:
                if any(s.amount.number == amount.number for s in self.table.with_digits(amount)):
                    continue
                amount.field = amount.label = frozenset()
            is_result = text[max(0, amount.start - 4) : amount.start].rstrip(" *\\").endswith("=")
            source = Source(amount, "prose", place)
            if is_result and amount not in operands:
                source = Source(amount, "derived", f'"{amount.caption}", {place}', equated=True)
            self.table.add(source)
            self._recall([source])

    def state(self, step: int, text: str, *, above: str = "", reporting: bool = True) -> Traced:
        """Trace what the assistant wrote, which may go on with a table `above`. Code is not read.

        Where it is not `reporting` what tools returned, only a restated figure is accused.
        """
        text = _without_code(above + text)
        statement = Statement(self.table, text, read_amounts(text), None, reporting)
        return traced(statement, step, len(above))

    def call(self, step: int, tool: str, arguments: str) -> Traced:
        """Trace the amounts and the arithmetic in a call's arguments."""
        keyed = {amount.number: amount for amount in fields(arguments)}
        arguments = arguments.replace("\\n", " \n")
        amounts = read_amounts(arguments)
        for amount in amounts:
            if field := keyed.get(amount.number):
                amount.field, amount.label, amount.is_name = field.field, field.field, field.is_name
                amount.scale, amount.unit = field.scale, field.unit
                amount.around, amount.cues = field.label | words(tool), frozenset(["total"])
        return traced(Statement(self.table, arguments, amounts, tool, reporting=True), step)

    def _recall(self, sources: Sequence[Source]) -> None:
        for source in sources:
            self.table.journal.append(self.table.recent, source)
