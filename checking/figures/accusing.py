"""Whether a figure with no source was reported from the sources, or is the model's own knowledge.

Only a figure that is about what the sources hold is accused.
"""

import math
import re
from collections.abc import Sequence

from thinkpause.checking.figures import matching
from thinkpause.checking.figures.amounts import SMALL, Amount
from thinkpause.checking.figures.directions import direction
from thinkpause.checking.figures.statement import Doubt, Statement
from thinkpause.checking.figures.table import RECENT, Source
from thinkpause.checking.figures.vocabulary import (
    DERIVATIONS,
    LINKING,
    PLAIN,
    WORDS,
    Words,
    periods,
    words,
)
from thinkpause.checking.maths import units

_UNREAD = re.compile(r"sqrt|√|∛|\b(?:log|ln|exp|sin|cos|tan)\b|\d!|[²³π]|\\(?:pi|sum|binom)")
_NEAR = 1.5
_ANNOUNCING = WORDS["higher"].union(WORDS["lower"], *DERIVATIONS.values())


def doubt_about(amount: Amount, text: Statement) -> Doubt:
    """What to say of a figure that was neither matched nor derived."""
    table, line = text.table, text.text[max(amount.sentence, amount.start - 200, 0) : amount.start]
    if amount.supposed or table.has("pictures") or _UNREAD.search(line):
        return Doubt("open")
    if amount in text.doubts:
        return text.doubts[amount]
    if amount in text.results:
        return _miscalculated(amount, text) if text.reporting else Doubt("open")
    suspect = _Suspect(amount, table.about(amount), [*table.recent[-RECENT:], *table.latest(40)])
    if not text.reporting:
        if amount in text.operands or text.tool or "=" in line or "\\" in line.rstrip("\\"):
            return Doubt("open")
        if same := suspect.restated():
            return Doubt("contradicted", str(same), "variable")
        accused = False
    elif amount in text.operands and not amount.kind and not amount.scale:
        accused = suspect.is_operand()
    elif text.tool and not amount.kind:
        accused = suspect.is_argument()
    else:
        longest_list = max((count.amount.number for count in table.counts[-20:]), default=0)
        accused = suspect.is_reported(amount in text.closest, longest_list)
    if accused or _breaks_column(amount, text):
        return Doubt("unsourced", str(suspect.nearest) if suspect.nearest else None)
    return Doubt("open")


def looks_miscopied(amount: Amount, text: Statement) -> bool:
    """Whether its words name a source of about its size, which the text states nowhere else."""
    suspect, used = _Suspect(amount, text.table.about(amount), ()), set(text.found.values())
    announced = amount.cues & _ANNOUNCING
    return any(
        source.origin in ("field", "prose")
        and announced <= source.amount.cues | source.amount.label
        for source in suspect.named
        if source in suspect.near and source not in used
    )


def _miscalculated(amount: Amount, text: Statement) -> Doubt:
    """A slip is near the true value. Further off, it is the expression that was misread."""
    worked = text.results[amount]
    sizes = (amount.value, amount.number, amount.number / (100 if amount.unit == "%" else 1))
    gap, value = min((abs(abs(v) / size - 1), v) for v in worked.values for size in sizes)
    if gap > 0.5 or (amount.digit == 1 and abs(abs(value) - amount.number) < 1):
        return Doubt("open")
    return Doubt("contradicted", f"{worked.quote(text.text)} = {value:,.6g}", "arithmetic")


def _breaks_column(amount: Amount, text: Statement) -> bool:
    """Whether it is the one cell of its column that has no source."""
    if amount.column is None or amount.is_constant:
        return False
    above, below = text.beside(amount, 200)
    others = (*above, *(cell for cell in below if not cell.is_total))
    sources = [text.found.get(cell) for cell in others if cell.column == amount.column]
    # With no tool, a column of given figures may well go on with one that was worked out.
    origins = ["derived", "worked", *["field", "prose"] * (text.reporting or amount.is_total)]
    is_traced = all(source and source.origin in origins for source in sources)
    return is_traced and len(sources) > (amount not in text.closest)


class _Suspect:
    """A figure with no source, among the sources that fit its words and the latest ones."""

    def __init__(self, amount: Amount, fitting: Sequence[Source], latest: Sequence[Source]) -> None:
        self.amount = amount
        self.subject = (amount.field or amount.label) - PLAIN
        if len(self.subject) == len(periods(self.subject)):
            self.subject |= words(" ".join(amount.cues)) - PLAIN
        self.fitting = [source for source in fitting if source.origin != "open"]
        self.alike = [s for s in self.fitting if matching.is_comparable(amount, s)]
        self.named = [source for source in self.alike if self._is_named(source)]
        self.latest = [
            s for s in latest if s.origin != "open" and matching.is_comparable(amount, s)
        ]
        self.near = [s for s in (*self.alike, *self.latest) if self._factor(s) < _NEAR]

    @property
    def nearest(self) -> Source | None:
        both = [source for source in self.named if source in self.near]
        return next(iter(both or self.named or self.near or self.alike), None)

    def restated(self) -> Source | None:
        """With no tool: the source of the same quantity, said again in that source's own words."""
        amount = self.amount
        own = amount.label - LINKING
        subject = {word for word in own - PLAIN if len(word) > 2 or not word.isascii()}
        if amount.bound or not subject or amount.is_constant:
            return None
        return next((s for s in self.fitting if self._says_again(s, own, subject)), None)

    def _says_again(self, source: Source, own: Words, subject: set[str]) -> bool:
        amount, given = self.amount, source.amount
        if given.crowded and source.origin == "prose" and not source.briefed:
            return False
        if source.briefed and amount.kind and amount.kind == given.kind:
            announced = amount.cues & PLAIN - LINKING - given.cues
            if len(own & given.around) >= max(2, len(own) / 2) and not announced:
                return True
        if amount.unit == "%" and direction(amount)[1] and len(source.series) == 2:
            return subject <= given.around and all(periods(s.amount.label) for s in source.series)
        if amount.cues & WORDS["comparing"] or given.kind not in ("", amount.kind):
            return False
        is_key = source.origin == "field" and given.field <= own <= given.label
        return source in self.alike and (is_key or own == given.label - LINKING)

    def is_argument(self) -> bool:
        """Whether a value in a call is an amount, and not a limit or a page."""
        amount = self.amount
        if amount.field & WORDS["settings"] or amount.number <= SMALL:
            return False
        return bool(
            amount.field & WORDS["amounts"] or self.named or (self.near and amount.number > 100)
        )

    def is_operand(self) -> bool:
        """Whether a bare operand is a source miscopied, and not a constant of a formula."""
        return bool(self.near) and matching.digits(self.amount) > 2

    def is_reported(self, nearly_derived: bool, longest_list: float) -> bool:
        """With tools: whether the sentence is about what they returned."""
        amount, named = self.amount, self.named
        fields = [source.amount for source in named if source.origin == "field"]
        if "or" in amount.trail and not _ANNOUNCING.isdisjoint(amount.trail):
            return False
        if amount.bound:
            return bool(fields) and all((a.value - amount.value) * amount.bound < 0 for a in fields)
        said = amount.label - LINKING - words(amount.unit)
        if said <= PLAIN.union(periods(said)) or direction(amount)[0]:
            said |= words(" ".join(amount.cues)) - LINKING - words(amount.unit)
        subject = said - PLAIN
        about = [source for source in self.fitting if source.amount.label & said]
        if amount.unit == "%":
            is_set = WORDS["conditions"].intersection(amount.lead[:2])
            if is_set and not any(source.amount.unit == "%" for source in named):
                return False
            derived = nearly_derived or amount.cues & PLAIN - LINKING
            fits = (derived or s.amount.unit == "%" or s.amount.field & subject for s in about)
            return not subject or any(fits)
        if amount.kind:
            keys = WORDS["amounts"] | amount.around
            fits = (s.amount.kind or s.amount.field & keys for s in self.alike)
            is_slip = bool(about) and any(source.amount.kind for source in self.near)
            return not subject or is_slip or any(fits) or matching.digits(amount) > 4
        if said and (amount.is_constant or (amount.digit == 1 and amount.value <= longest_list)):
            # It may count something, which the trace can't do.
            return any(given.field <= amount.field <= given.label for given in fields)
        if units.unit_of(amount.unit) or amount.unit.startswith("°"):
            return any(
                matching.in_unit_of(amount, s) or (s.origin == "field" and s.amount.field & subject)
                for s in (about if subject else [*self.fitting, *self.latest])
                if s.origin in ("field", "prose")
            )
        # One word in common is enough only beside a figure that it may be a slip for.
        hinted = [source for source in self.alike if source.amount.label & self.subject]
        is_slip = (
            bool(hinted)
            and matching.digits(amount) > 1.8
            and (nearly_derived or any(source in self.near for source in hinted))
        )
        return bool(named or is_slip or not (subject or amount.unit))

    def _is_named(self, source: Source) -> bool:
        """Whether the figure's own clause says what this source measures."""
        amount, given = self.amount, source.amount
        shared = given.field & self.subject
        if source.origin == "prose":
            return len(shared) >= 2
        return bool(shared) or bool(given.field and given.field == amount.field)

    def _factor(self, source: Source) -> float:
        """The factor between the two, in the scale that brings them closest."""
        amount, given = self.amount, source.amount
        values = [given.value, given.number, *(given.number * scale for scale in source.scales)]
        ratios = [v / own for v in values for own in (amount.value, amount.number) if v]
        return min((max(ratio, 1 / ratio) for ratio in ratios), default=math.inf)
