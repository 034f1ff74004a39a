"""The table of figures that have a source, found by value or by the words of their labels."""

import math
from dataclasses import dataclass, field
from typing import Literal

from thinkpause.checking.figures.amounts import Amount
from thinkpause.checking.figures.vocabulary import WORDS, Words
from thinkpause.checking.journal import History, Journal

Origin = Literal["field", "prose", "count", "worked", "derived", "open"]
"""A `field` has a key or a column. `worked` is the value of written arithmetic. An `open` figure
has no source of its own, and neither has what is derived from it.
"""
Holding = Literal["tools", "documents", "pictures"]
"""What a conversation has had: a tool's result, data or prices to report from, or something that
the trace can't read, from which any figure may have come.
"""

RECENT = 10
_FITTING = 24
_BUCKETS = 200
"""For each power of ten."""
_LATEST = 48
"""Sources that are looked at under one word or one value, which keeps the time linear."""


@dataclass(slots=True, eq=False)
class Source:
    amount: Amount
    origin: Origin
    place: str
    """Where it was given, or how it was worked out."""
    scales: tuple[float, ...] = ()
    """Other scales that it may be in, as under a heading that says "in millions"."""
    series: list["Source"] = field(default_factory=list)
    """The same field of the other records, or the rest of its column."""
    briefed: bool = False
    """Whether it is from the system message."""
    fetched: bool = False
    """Whether a tool gave it, or one of the figures that it is made from."""
    equated: bool = False
    """Whether it was written as the result of a calculation."""
    serial: int = 0

    @property
    def is_firm(self) -> bool:
        """A calculation's result or a field of data, as opposed to a figure in a sentence."""
        return self.equated or self.origin in ("field", "count")

    def __str__(self) -> str:
        amount = self.amount
        if self.origin in ("worked", "derived", "open"):
            return self.place
        if self.origin == "prose":
            return f'"{amount.caption or amount.text}", {self.place}'
        return f"{amount.caption} = {amount.text}, {self.place}".removeprefix(" = ")


class Table:
    """It grows through a journal, so a step that is taken back takes its figures with it."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.sources: list[Source] = []
        self.recent: list[Source] = []
        """What people and the assistant said, which later figures are most often made from."""
        self.counts: list[Source] = []
        """The lengths of lists."""
        self.prices: list[Source] = []
        """The first of each list of amounts of money, whose sum is often used unsaid."""
        self.scales: list[float] = []
        """Those that the system or a user declared."""
        self.turn: list[bool] = []
        """False for each of the user's messages, and True for each of a tool's."""
        self._held: list[Holding] = []
        self._by_size: History[int, Source] = History(journal)
        self._by_digits: History[str, Source] = History(journal)
        self._by_word: History[str, Source] = History(journal)
        self._fitting: dict[Words, tuple[tuple[Source | None, ...], list[Source]]] = {}

    def note(self, holding: Holding) -> None:
        if not self.has(holding):
            self.journal.append(self._held, holding)

    def has(self, holding: Holding) -> bool:
        return holding in self._held

    def add(self, source: Source) -> None:
        amount = source.amount
        source.serial = len(self.sources)
        self.journal.append(self.sources, source)
        if source.origin == "count" and amount.number > 1:
            self.journal.append(self.counts, source)
        if source.series[:1] == [source] and amount.field & WORDS["amounts"]:
            self.journal.append(self.prices, source)
        for number in {amount.number, amount.other or amount.number}:
            self._by_size.add(_bucket(number) % _BUCKETS, source)
            self._by_digits.add(_digits(number), source)
        for word in () if amount.is_name else amount.label:
            self._by_word.add(word, source)

    def latest(self, most: int) -> list[Source]:
        found = self.sources[: -most - 1 : -1]
        return [s for s in found if not s.amount.is_name and s.origin not in ("open", "worked")]

    def with_digits(self, amount: Amount) -> dict[Source, None]:
        """The sources that it may be a rounding of, times some power of ten, the exact first."""
        number = amount.number
        room = min(amount.tolerance / (amount.scale or 1), number / 10)
        found = list(self._by_digits[_digits(number)][: -_LATEST * 4 : -1])
        for bucket in range(_bucket(number - room), _bucket(number + room) + 1):
            found += self._by_size[bucket % _BUCKETS][:-_LATEST:-1]
        return dict.fromkeys(found)

    def about(self, amount: Amount) -> list[Source]:
        """The sources that fit a figure's own words, and those that fit its surroundings."""
        own, wider = self.fitting(amount.label), self.fitting(amount.around)
        return list(dict.fromkeys([*own[:2], *wider[:2], *own[2:], *wider[2:]]))

    def fitting(self, label: Words) -> list[Source]:
        """The sources whose labels share most with this one. A rare word counts for more."""
        state = tuple(map(self._by_word.latest, label))
        if label not in self._fitting or self._fitting[label][0] != state:
            weights = {w: 1 + 1 / len(self._by_word[w]) for w in label if w in self._by_word}

            def fit(source: Source) -> tuple[float, int]:
                field = source.amount.field
                shared = math.fsum(weights.get(word, 0) for word in source.amount.label & label)
                return shared + len(field & label) / (len(field) or 1), source.serial

            found = {source for word in weights for source in self._by_word[word][-_LATEST:]}
            self._fitting[label] = state, sorted(found, key=fit, reverse=True)[:_FITTING]
        return self._fitting[label][1]


def _bucket(number: float) -> int:
    return round(math.log10(number) * _BUCKETS) if number else 0


def _digits(number: float) -> str:
    return f"{number:.11e}"[:13]
