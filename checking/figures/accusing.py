"""Whether a figure with no source was reported from the sources, or is the model's own knowledge.

Only a figure that is about what the sources hold is accused.
"""

import math
import re
import string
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

_UNREAD = re.compile(r"sqrt|√|∛|\b(?:log|ln|exp|sin|cos|tan)\b|\d!|[²³π^]|\\(?:pi|sum|binom)")
_NEAR = 1.5
_LETTERS = frozenset(string.ascii_lowercase)
_ANNOUNCING = WORDS["higher"].union(WORDS["lower"], *DERIVATIONS.values())


def doubt_about(amount: Amount, text: Statement) -> Doubt:
    """What to say of a figure that was neither matched nor derived."""
    table, start = text.table, amount.start
    line = text.text[max(amount.sentence, start - 200, 0) : start]
    after = text.text[amount.end : amount.end + 20].partition("\n")[0]
    if amount.supposed or table.has("pictures") or _UNREAD.search(line) or "^" in after:
        return Doubt("open")
    if amount in text.doubts:
        return text.doubts[amount]
    if amount in text.results:
        return _miscalculated(amount, text)
    fitting, latest = table.about(amount), [*table.recent[-RECENT:], *table.latest(40)]
    origins = ("field", "prose", *("count", "worked", "derived") * text.follows_tools)
    reported = (
        [s for s in some if (s.fetched or s.briefed) and s.origin in origins]
        for some in (fitting, latest)
    )
    suspect = _Suspect(amount, *reported)
    if (text.reporting and _is_reported(suspect, text)) or _breaks_column(amount, text):
        nearest = suspect.nearest
        return Doubt.against(nearest, "unsourced") if nearest else Doubt("unsourced")
    in_maths = amount in text.operands or "=" in line or "\\" in line.rstrip("\\")
    if not (in_maths or text.tool) and (same := _Suspect(amount, fitting, ()).restated()):
        return Doubt.against(same, "contradicted", "variable")
    return Doubt("open")


def _is_reported(suspect: "_Suspect", text: Statement) -> bool:
    amount = suspect.amount
    if amount in text.operands and not amount.kind and not amount.scale:
        return suspect.is_operand() and text.follows_tools
    if text.tool and not amount.kind:
        return suspect.is_argument()
    if not (text.follows_tools or suspect.named or amount.kind == "money"):
        return False
    longest_list = max((count.amount.number for count in text.table.counts[-20:]), default=0)
    return suspect.is_reported(amount in text.closest, longest_list, text.follows_tools)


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
    used = (text.found[operand] for operand in worked.operands if operand in text.found)
    if not any(source.fetched for source in used):
        return Doubt("open")
    if gap > 0.5 or (amount.digit == 1 and abs(abs(value) - amount.number) < 1):
        return Doubt("open")
    equation = f"{worked.quote(text.text)} = {value:,.6g}"
    return Doubt("contradicted", equation, "arithmetic", firm=True)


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
        self.subject = (amount.field or amount.label) - PLAIN - _LETTERS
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
        own = amount.label - LINKING - words(amount.unit)
        subject = {word for word in own - PLAIN if len(word) > 2 or not word.isascii()}
        if amount.bound or not subject or amount.is_constant:
            return None
        return next((s for s in self.fitting if self._says_again(s, own, subject)), None)

    def _says_again(self, source: Source, own: Words, subject: set[str]) -> bool:
        amount, given = self.amount, source.amount
        is_unclear = given.supposed or (given.crowded and source.origin == "prose")
        if is_unclear and not source.briefed:
            return False
        if source.briefed and amount.kind and amount.kind == given.kind:
            announced = amount.cues & PLAIN - LINKING - given.cues
            if len(amount.field & given.around) >= max(2, len(amount.field) / 2) and not announced:
                return True
        if amount.unit == "%" and direction(amount)[1] and len(source.series) == 2:
            return subject <= given.around and all(periods(s.amount.label) for s in source.series)
        if amount.cues & WORDS["comparing"] or given.kind not in ("", amount.kind):
            return False
        is_key = source.origin == "field" and given.field <= own <= given.label
        return source in self.alike and (is_key or own == given.label - LINKING - words(given.unit))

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

    def is_reported(self, nearly_derived: bool, longest_list: float, follows_tools: bool) -> bool:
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
            is_change = nearly_derived and follows_tools and direction(amount)[1]
            return not subject or is_change or any(fits)
        if amount.kind:
            keys = WORDS["amounts"] | amount.around
            is_priced = any(s.amount.kind or s.amount.field & keys for s in self.alike)
            is_bare = not subject or matching.digits(amount) > 4
            is_about = self.fitting and (self.near or amount.cues & DERIVATIONS["sum"])
            return (is_bare and follows_tools) or bool(is_about) or is_priced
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
