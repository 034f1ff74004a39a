"""Whether a figure with no source was reported from the sources, or is the model's own knowledge.

Only a figure that is about what the sources hold is accused.
"""

import math
from collections.abc import Sequence

from thinkpause.checking.figures import matching
from thinkpause.checking.figures.amounts import Amount
from thinkpause.checking.figures.directions import direction
from thinkpause.checking.figures.table import Source
from thinkpause.checking.figures.vocabulary import DERIVATIONS, WORDS, periods, words
from thinkpause.checking.maths import units

_CONSTANTS = frozenset({24, 30, 32, 52, 60, 100, 360, 365, 1000, 1024, 3600, 1e4, 1e6, 1e9})
_SMALL = 12
_NEAR = 1.5
_LINKING = WORDS["linking"] | WORDS["hedges"]
_PLAIN = _LINKING.union(*DERIVATIONS.values(), WORDS["up"], WORDS["down"]) - WORDS["measures"]
"""Words that say nothing of what a figure measures."""


def is_constant(amount: Amount) -> bool:
    """A number that arithmetic uses with no need of a source."""
    if amount.unit == "%":
        return amount.number == 100
    plain = not amount.kind and not amount.scale and amount.digit == 1
    return plain and (amount.number <= _SMALL or amount.number in _CONSTANTS)


class Suspect:
    """A figure with no source, among the sources that fit its words and the latest ones."""

    def __init__(self, amount: Amount, fitting: Sequence[Source], latest: Sequence[Source]) -> None:
        self.amount = amount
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
        own = amount.label - _LINKING
        subject = {word for word in own - _PLAIN if len(word) > 2 or not word.isascii()}
        if amount.bound or not subject or is_constant(amount):
            return None
        for source in self.fitting:
            given = source.amount
            if source.briefed and amount.kind and amount.kind == given.kind:
                shared = own & given.around
                announced = amount.cues & _PLAIN - _LINKING - given.cues
                if len(shared) >= max(2, len(own) / 2) and not announced:
                    return source
            is_pair = len(source.series) == 2 and all(
                periods(s.amount.label) for s in source.series
            )
            if is_pair and amount.unit == "%" and direction(amount)[1] and subject <= given.around:
                return source
            same = own == given.label - _LINKING or (
                source.origin == "field" and given.field <= own <= given.label
            )
            if (
                same
                and source in self.alike
                and given.kind in ("", amount.kind)
                and not amount.cues & WORDS["comparing"]
            ):
                return source
        return None

    def is_argument(self) -> bool:
        """Whether a value in a call is an amount, and not a limit or a page."""
        amount = self.amount
        if amount.field & WORDS["settings"] or amount.number <= _SMALL:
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
        if amount.bound:
            return bool(fields) and all((a.value - amount.value) * amount.bound < 0 for a in fields)
        said = amount.label - _LINKING - words(amount.unit)
        if said <= _PLAIN or direction(amount)[0]:
            said |= words(" ".join(amount.cues)) - _LINKING - words(amount.unit)
        subject = said - _PLAIN
        about = [source for source in self.fitting if source.amount.label & said]
        if amount.unit == "%":
            is_set = WORDS["conditions"].intersection(amount.lead[:2])
            if is_set and not any(source.amount.unit == "%" for source in named):
                return False
            derived = nearly_derived or amount.cues & _PLAIN - _LINKING
            fits = (derived or s.amount.unit == "%" or s.amount.field & subject for s in about)
            return not subject or any(fits)
        if amount.kind:
            return (
                not subject
                or matching.digits(amount) > 4
                or any(
                    s.amount.kind or s.amount.field & (WORDS["amounts"] | amount.around)
                    for s in self.alike
                )
            )
        if said and (is_constant(amount) or (amount.digit == 1 and amount.value <= longest_list)):
            # It may count something, which the trace can't do.
            return any(given.field <= amount.field <= given.label for given in fields)
        if units.unit_of(amount.unit) or amount.unit.startswith("°"):
            return any(
                matching.in_unit_of(amount, s) or (s.origin == "field" and s.amount.field & subject)
                for s in (about if subject else [*self.fitting, *self.latest])
                if s.origin in ("field", "prose")
            )
        # One word in common is enough only beside a figure that it may be a slip for.
        own = (amount.field or amount.label) - _PLAIN
        hinted = [source for source in self.alike if source.amount.label & own]
        is_slip = hinted and (nearly_derived or any(source in self.near for source in hinted))
        return bool(named or is_slip or not (subject or amount.unit))

    def _is_named(self, source: Source) -> bool:
        """Whether the figure's own clause says what this source measures."""
        amount, given = self.amount, source.amount
        shared = (given.field & (amount.field or amount.label)) - _PLAIN
        if source.origin == "prose":
            return len(shared) >= 2
        return bool(shared) or bool(given.field and given.field == amount.field)

    def _factor(self, source: Source) -> float:
        """The factor between the two, in the scale that brings them closest."""
        amount, given = self.amount, source.amount
        values = [given.value, given.number, *(given.number * scale for scale in source.scales)]
        ratios = [v / own for v in values for own in (amount.value, amount.number) if v]
        return min((max(ratio, 1 / ratio) for ratio in ratios), default=math.inf)
