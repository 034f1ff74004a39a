"""One text of the assistant's, and what is known so far of each of its figures."""

from dataclasses import replace
from typing import NamedTuple

from thinkpause.checking.figures.amounts import Amount
from thinkpause.checking.figures.table import Source, Table
from thinkpause.checking.figures.written import Worked, results_of, written_arithmetic
from thinkpause.figures import Status
from thinkpause.findings import Code

_MOST_FIGURES = 2000


class Doubt(NamedTuple):
    status: Status
    nearest: str | None = None
    code: Code = "ungrounded"
    firm: bool = False
    """Whether `nearest` is a calculation or a field of data, and no mere statement."""

    @classmethod
    def against(cls, source: Source, status: Status, code: Code = "ungrounded") -> "Doubt":
        return cls(status, str(source), code, source.is_firm)


class Statement:
    """`tool` is set for a call's arguments. A text that is `reporting` rests on tools' results."""

    def __init__(
        self, table: Table, text: str, amounts: list[Amount], tool: str | None, reporting: bool
    ) -> None:
        self.table, self.text, self.tool = table, text, tool
        self.reporting = reporting and table.has("tools")
        self.sourced = self.reporting or table.has("documents")
        self.unread, amounts = len(amounts[_MOST_FIGURES:]), amounts[:_MOST_FIGURES]
        self.written = list(written_arithmetic(text, amounts))
        self.operands = {operand for worked in self.written for operand in worked.operands}
        figures = (a for a in amounts if a.number and not a.is_name)
        self.amounts = [a for a in figures if not (a in self.operands and a.is_constant)]
        self.at = {amount: at for at, amount in enumerate(self.amounts)}
        self.results = results_of(text, self.written, self.amounts)
        self.found: dict[Amount, Source] = {}
        self.doubts: dict[Amount, Doubt] = {}
        self.closest: dict[Amount, str] = {}
        """For a figure with no derivation, one that its words announce and that comes near."""

    def is_ready(self, worked: Worked) -> bool:
        return all(operand in self.found or operand not in self.at for operand in worked.operands)

    def beside(self, amount: Amount, most: int) -> tuple[list[Amount], list[Amount]]:
        """The figures before it and after it, the nearest first."""
        at = self.at[amount]
        return self.amounts[max(0, at - most) : at][::-1], self.amounts[at + 1 : at + most]

    def as_operand(self, amount: Amount) -> Source:
        """A figure as it is stated here, in the scale of its source if it gives none."""
        source = self.found[amount]
        if amount.scale is None and amount.number == source.amount.number:
            return replace(source, amount=replace(amount, scale=source.amount.scale))
        return Source(
            amount,
            "open" if source.origin == "open" else "derived",
            str(source),
            fetched=source.fetched,
            equated=source.is_firm,
        )

    @property
    def follows_tools(self) -> bool:
        """Whether it answers a tool's result, or states a figure that one gave, by its name."""
        return any(self.table.turn[-1:]) or any(
            source.fetched
            and source.origin in ("field", "prose")
            and not source.amount.label.isdisjoint(amount.around)
            for amount, source in self.found.items()
        )
