"""The operands of a derivation: single figures, and the totals of those that belong together."""

import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from thinkpause.checking.figures.amounts import Amount
from thinkpause.checking.figures.statement import Statement
from thinkpause.checking.figures.table import RECENT, Source
from thinkpause.checking.figures.vocabulary import CONSTANTS, WORDS

_LARGEST_COUNT = 31
_MOST_SERIES = 8
_FEW = 5
_LONGEST_SUM_SHOWN = 6
_LONGEST_SERIES = 5000


@dataclass(slots=True, eq=False)
class Term:
    value: float
    kind: str
    """`money`, `%`, `count`, or empty where it is not known."""
    form: str
    """Its text, with `{}` for each part."""
    parts: tuple["Term", ...] = ()
    source: Source | None = None
    at_hand: int = 0
    """2 if the same text states it, and 1 if it was said lately."""

    @classmethod
    def of(cls, source: Source) -> "Term":
        amount, kind = source.amount, source.amount.kind
        if not kind and source.origin == "field" and amount.field & WORDS["amounts"] - {"quantity"}:
            kind = "money" if "total" not in amount.field and amount.number >= 1 else ""
        elif not kind and amount.digit == 1 and amount.value <= _LARGEST_COUNT:
            # Under a key, a small whole number may as well be a price.
            is_key = source.origin == "field" and not amount.end
            kind = "" if is_key and not amount.field & WORDS["multipliers"] else "count"
        declared = source.scales[0] if source.scales and source.origin == "prose" else 1
        scale = amount.scale or (1 if kind in ("%", "count") else declared)
        return cls(amount.number * scale, kind, " ".join(amount.text.split()), source=source)

    def __str__(self) -> str:
        inner = (f"({part})" if part.parts else str(part) for part in self.parts)
        return self.form.format(*inner) if self.parts else self.form

    @property
    def equation(self) -> str:
        return (
            f"{self} = {self.value:,.4g}%"
            if self.kind == "%"
            else f"{self} = {round(self.value, 4):,.14g}"
        )

    @property
    def sources(self) -> Iterator[Source]:
        yield from filter(None, [self.source])
        for part in self.parts:
            yield from part.sources

    def is_like(self, other: "Term", stated: Amount) -> bool:
        """Whether the two can be added."""
        kinds = {self.kind, other.kind}
        return not ("count" in kinds and stated.kind == "money") and (
            len(kinds) == 1 or kinds in ({"", "money"}, {"", "count"})
        )

    def is_apart(self, other: "Term") -> bool:
        """Whether neither is a part of the other, as in a + b − b."""
        return set(self.sources).isdisjoint(other.sources)

    def kinship(self, other: "Term", stated: Amount) -> int:
        """How well the two go together: in the figure's own sentence, or under one of its names."""
        if self.source is None or other.source is None:
            return int(stated.unit == "%")
        a, b = self.source.amount, other.source.amount
        if self.at_hand and other.at_hand:
            together = a.sentence == b.sentence == stated.sentence
            return self.at_hand + other.at_hand + together
        names = (a.label - a.field) & (b.label - b.field)
        each_named = a.field == b.field and all(
            (x.label - y.label) & stated.label for x, y in ((a, b), (b, a))
        )
        if each_named or names & stated.label:
            return 3
        return int(bool(names & stated.around) or self.source.origin != "field")

    def is_related(self, other: "Term") -> bool:
        """Two fields of unlike kinds are not combined unless the words say so."""
        given = [t.source.amount for t in (self, other) if t.source and t.source.origin == "field"]
        if len(given) < 2 or {"money", "%"} & {self.kind, other.kind}:
            return True
        return given[0].field == given[1].field or bool(given[0].label & given[1].label)


@dataclass
class Totals:
    """The sums, means and medians that lie ready, likeliest first."""

    sums: list[Term] = field(default_factory=list)
    middles: list[Term] = field(default_factory=list)

    def add(self, sources: Sequence[Source]) -> None:
        if len(sources) < 2:
            return
        terms = [Term.of(source) for source in sources]
        values = [
            -t.value if s.amount.negative else t.value for s, t in zip(sources, terms, strict=True)
        ]
        kind = terms[0].kind
        name = f"{len(terms)} values of {' '.join(sorted(sources[0].amount.field)) or 'the list'}"
        whole = Term(abs(sum(values)), kind, f"the sum of {name}", (), sources[0])
        if len(terms) <= _LONGEST_SUM_SHOWN:
            whole = Term(whole.value, kind, " + ".join(["{}"] * len(terms)), tuple(terms))
        self.sums.append(whole)
        self.middles.append(Term(whole.value / len(terms), kind, f"{{}} / {len(terms)}", (whole,)))
        if len(terms) > 2:
            self.middles.append(Term(abs(statistics.median(values)), kind, f"the median of {name}"))

    def add_runs(self, stated: Amount, beside: Sequence[Source]) -> None:
        """The figures next to it in the same text, nearest first: its column, or a list."""
        self.add([s for s in beside if stated.column and s.amount.column == stated.column])
        alike = [s for s in beside if s.amount.kind == stated.kind][:12]
        same = [s for s in alike if s.amount.field == alike[0].amount.field]
        for run in (alike, same) if same != alike else (alike,):
            for size in range(2, len(run) + 1):
                self.add(sorted(run[:size], key=lambda source: source.amount.start))

    def add_series(self, stated: Amount, fitting: Iterable[Source]) -> None:
        """Of each series that fits: the members that the sentence names, all, and the others."""
        found = {id(s.series): s.series for s in fitting if 1 < len(s.series) <= _LONGEST_SERIES}

        def named_in(series: Sequence[Source]) -> int:
            return len({word for s in series[:_FEW] for word in s.amount.label & stated.label})

        for series in sorted(found.values(), key=named_in, reverse=True)[:_MOST_SERIES]:
            holders = {
                word: members
                for word in sorted(stated.around)[:40]
                if 0 < len(members := [s for s in series if word in s.amount.label]) < len(series)
            }
            named = stated.label.intersection(holders)
            every = [s for s in series if named <= s.amount.label]
            some = [s for s in series if named & s.amount.label]
            others = [s for s in series if not named & s.amount.label]
            starts = [series[:size] for size in range(2, len(series)) if len(series) <= _FEW]
            groups = (every, some, series, *holders.values(), others, *starts)
            for group in dict.fromkeys(map(tuple, groups)):
                self.add(group)


def operands_for(amount: Amount, text: Statement) -> tuple[list[Term], Totals]:
    """What a figure may be made from, likeliest first: what stands by it, then what fits it."""
    table, at = text.table, text.at
    before, after = ([a for a in side if a in text.found] for side in text.beside(amount, 30))
    close = [*before[:8], *after[:8]]
    close.sort(key=lambda a: (a.sentence != amount.sentence, abs(at[a] - at[amount] + 0.4)))
    stated, theirs = [*map(text.as_operand, close)], [text.found[each] for each in close]
    fitting = [source for source in table.about(amount) if source.origin != "open"]
    siblings = [
        s for source in fitting[:2] if len(source.series) <= _FEW + 1 for s in source.series
    ]
    recent, latest = table.recent[: -RECENT - 1 : -1], table.latest(12)
    recent.sort(key=lambda source: source.amount.kind != amount.kind)
    sources = [*stated, *recent[:4], *fitting[:4], *table.counts[:-5:-1]]
    sources += [*recent[4:], *siblings, *theirs, *fitting[4:14], *latest]
    terms = [
        replace(Term.of(source), at_hand=2 if source in stated else int(source in recent))
        for source in sources
        if source.amount.number not in (0, 1, amount.number)
        if not (source.amount.is_name and source.amount.number >= 1900)
    ]
    terms[6:6] = (Term(n, "count", str(n)) for n, cues in CONSTANTS.items() if cues & amount.cues)
    totals = Totals()
    for side in (before, after):
        totals.add_runs(amount, [text.as_operand(a) for a in side if a not in text.operands])
    totals.add_series(amount, [*fitting, *theirs, *latest])
    for first in table.prices[:-5:-1] if amount.kind != "%" else ():
        totals.add(first.series[:_LONGEST_SERIES])
    return terms, totals
