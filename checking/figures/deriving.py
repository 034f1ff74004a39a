"""Short derivations of a figure that no source gives.

With enough operands some combination gives any value. So the likeliest are tried first, and the
search counts the chance that those tried so far would have met a random figure of that size and
precision. It stops when that chance is spent: a precise figure gets a deep search, and a round
one a shallow search.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, permutations

from thinkpause.checking.figures.amounts import Amount
from thinkpause.checking.figures.directions import direction
from thinkpause.checking.figures.matching import POWERS, is_close
from thinkpause.checking.figures.terms import Term, Totals
from thinkpause.checking.figures.vocabulary import DERIVATIONS, periods

_WINDOW = 0.35
"""A random figure lies this far either side of the stated one."""
_ANNOUNCED, _UNANNOUNCED, _TWO_STEPS = 0.12, 0.02, 0.04
"""The chance that each part of the search may spend."""
_SURE, _SURE_IF_FAR_FETCHED = 0.06, 0.02
"""Past this chance, a derivation excuses the figure and is not given as its source."""
_MOST_TRIED = 2500


def _sums(a: Term, b: Term, stated: Amount) -> Iterator[Term]:
    if a.is_like(b, stated):
        yield Term(a.value + b.value, a.kind or b.kind, "{} + {}", (a, b))


def _differences(a: Term, b: Term, stated: Amount) -> Iterator[Term]:
    if a.is_like(b, stated):
        high, low = (a, b) if a.value > b.value else (b, a)
        yield Term(high.value - low.value, a.kind or b.kind, "{} − {}", (high, low))


def _products(a: Term, b: Term, stated: Amount) -> Iterator[Term]:
    for base, rate in ((a, b), (b, a)):
        if base.kind == "%":
            continue
        kind = base.kind
        if rate.kind == "%" or (not rate.kind and rate.value < 1):
            share = rate.value / (100 if rate.kind else 1)
            yield Term(base.value * share, kind, "{} × {}", (base, rate))
            yield Term(base.value * (1 + share), kind, "{} × (1 + {})", (base, rate))
            yield Term(base.value * (1 - share), kind, "{} × (1 − {})", (base, rate))
        elif rate.kind != "money" and (rate.value <= min(base.value, 1000) or base.kind == "money"):
            kind = "" if base.kind == "count" != rate.kind else kind
            yield Term(base.value * rate.value, kind, "{} × {}", (base, rate))


def _quotients(a: Term, b: Term, stated: Amount) -> Iterator[Term]:
    for top, bottom in ((a, b), (b, a)):
        if not bottom.value:
            continue
        ratio, parts = top.value / bottom.value, (top, bottom)
        if top.kind == "%":
            yield from [Term(ratio, "%", "{} / {}", parts)] * (bottom.kind == "count")
        elif stated.unit == "%":
            yield from [Term(100 * ratio, "%", "{} / {}", parts)] * top.is_like(bottom, stated)
        elif bottom.kind == "%":
            yield Term(100 * ratio, top.kind, "{} / {}", parts)
        elif bottom.kind != "money":
            yield Term(ratio, "" if top.kind == "count" else top.kind, "{} / {}", parts)
        elif stated.kind != "money" or stated.value < 100:
            yield Term(ratio, "", "{} / {}", parts)


def _changes(a: Term, b: Term, stated: Amount) -> Iterator[Term]:
    """A rise is a share of the lower figure, and a fall is a share of the higher."""
    high, low = (a, b) if a.value > b.value else (b, a)
    if not a.is_like(b, stated) or not low.value:
        return
    gap, (sign, _) = 100 * (high.value - low.value), direction(stated)
    if stated.cues & DERIVATIONS["compound"]:
        years = {int(when[:4]) for when in periods(stated.around) if when[0].isdigit()}
        for n in [max(years) - min(years)] if len(years) > 1 else range(2, 6):
            rate = 100 * ((high.value / low.value) ** (1 / n) - 1)
            yield Term(rate, "%", f"({{}} / {{}}) ^ (1/{n}) − 1", (high, low))
    if sign >= 0:
        yield Term(gap / low.value, "%", "({0} − {1}) / {1}", (high, low))
    if sign <= 0:
        yield Term(gap / high.value, "%", "({0} − {1}) / {0}", (high, low))


_Way = Callable[[Term, Term, Amount], Iterator[Term]]
_WAYS: dict[str, _Way] = {
    "difference": _differences,
    "sum": _sums,
    "product": _products,
    "quotient": _quotients,
}


class Search:
    """The search for one figure among `terms`, which come likeliest first."""

    def __init__(self, stated: Amount, terms: Sequence[Term], totals: Totals) -> None:
        self.stated, self.totals = stated, totals
        distinct: dict[float, Term] = {}
        for term in (*terms[:4], *totals.sums[:4], *terms[4:]):
            if term.value not in distinct or term.at_hand > distinct[term.value].at_hand:
                distinct[term.value] = term
        self.terms = list(distinct.values())
        self.factors = self._factors()
        self.chance, self.sure = 0.0, False
        self.each = stated.tolerance / (_WINDOW * stated.value)
        """The chance that one try meets a random figure."""
        self.closest: Term | None = None
        """The first derivation that the words announce and that comes near."""
        self._seen: set[int] = set()

    def find(self, *, wary: bool, far: bool) -> Term | None:
        """A `wary` search is for a figure that already looks wrong, and tries only the obvious.
        One that goes `far` ends with what the words don't announce, and with two steps.
        """
        stated, totals = self.stated, self.totals
        said, changes = stated.cues | stated.label, direction(stated)[0]
        ways = [way for name, way in _WAYS.items() if said & DERIVATIONS[name]]
        is_announced = bool(ways)
        ready = totals.sums if _sums in ways else []
        if stated.around & DERIVATIONS["middle"]:
            ready = [*totals.middles, *ready]
        if stated.unit == "%":
            ways = [_changes, _differences, *ways] if changes else [_quotients, _changes, *ways]
            shares = (term for term in self.terms[:3] if term.kind == "%")
            ready = [*ready, *(Term(100 - t.value, "%", "100% − {}", (t,)) for t in shares)]
        elif changes:
            ways = [_differences, *ways]
        rest = [way for way in _WAYS.values() if way not in ways]
        allowed = _UNANNOUNCED if wary else _ANNOUNCED
        found = self._run(ready, _ANNOUNCED)
        found = found or self._run(self._pairs(self.terms, ways, kin=range(2, 9)), allowed)
        if not found and far:
            found = self._run(self._pairs(self.terms, ways, kin=range(2)), allowed / 2)
        closest = self.closest
        if not found and not wary:
            lately = [t for t in self.terms if t.at_hand and t.kind == stated.kind == "money"]
            found = self._run(self._pairs(lately, [_differences]), _TWO_STEPS)
            found = found or self._run(totals.sums[:8], _ANNOUNCED)
        self.sure = self.chance <= _SURE and (is_announced or not stated.is_constant)
        if not found and not wary and far:
            found = self._run(self._pairs(self.terms[:14], rest, related=True), _UNANNOUNCED)
            found = found or self._run(self._counted(), _TWO_STEPS)
            found = found or self._run(self._two_steps() if is_announced else (), _TWO_STEPS)
            self.sure = self.chance + self.each <= _SURE_IF_FAR_FETCHED
        self.closest = closest
        return found

    def _pairs(
        self,
        terms: Sequence[Term],
        ways: Iterable[_Way],
        *,
        related: bool = False,
        kin: range = range(9),
    ) -> Iterator[Term]:
        ways = list(dict.fromkeys(ways))
        pairs = [
            (a.kinship(b, self.stated), a, b)
            for at, b in enumerate(terms if ways else ())
            for a in terms[:at]
        ]
        for kinship, earlier, later in sorted(pairs, key=lambda pair: -pair[0]):
            if kinship in kin and (not related or earlier.is_related(later)):
                for way in ways:
                    yield from way(earlier, later, self.stated)

    def _counted(self) -> Iterator[Term]:
        """A part of a ready total, a gap for each of several, or an amount in proportion."""
        if self.stated.unit == "%":
            for whole in self.totals.sums[:8]:
                for part in whole.parts:
                    yield from _quotients(part, whole, self.stated)
            return
        counts = [term for term in self.terms if term.kind == "count"][:5]
        others = [term for term in self.terms if term.source and term.kind != "count"][:8]
        for inner in self._pairs(others, (_differences, _sums), related=True):
            for count in counts[:2]:
                yield from _products(inner, count, self.stated)
        for top, bottom in permutations([term for term in counts if term.source], 2):
            for term in others[:4]:
                value = term.value * top.value / bottom.value
                yield Term(value, term.kind, "{} × {} / {}", (term, top, bottom))

    def _two_steps(self) -> Iterator[Term]:
        inner_ways = (_sums, _differences, *[_products] * (self.stated.unit != "%"))
        pairs = self._pairs(self.terms[:7], inner_ways)
        first = [term for term in pairs if term.parts[0].is_apart(term.parts[1])]
        ways: Sequence[_Way] = (_products, _sums, _differences, _quotients)
        if self.stated.unit == "%":
            ways = [_changes if direction(self.stated)[0] else _quotients]
        for way in ways:
            for inner in first:
                for term in self.terms[:14]:
                    if way is _quotients or inner.is_apart(term):
                        yield from way(inner, term, self.stated)

    def _factors(self) -> list[float]:
        """The scales that the operands may be in, where their source leaves that open."""
        stated, factors = self.stated, [1.0]
        sources = [term.source for term in self.terms if term.source and term.kind != "%"]
        if stated.unit != "%":
            loose = any(s.origin == "prose" and not s.amount.scale for s in sources)
            factors += POWERS * (loose and stated.value >= 1e5)
            factors += [1 / (s.amount.scale or 1) for s in sources[:4] if not stated.kind]
            factors += [scale for s in sources if s.origin == "field" for scale in s.scales]
            factors += [0.01] * (stated.kind == "money" and stated.digit == 0.01)
        return list(dict.fromkeys(factors))

    def _run(self, candidates: Iterable[Term], allowed: float) -> Term | None:
        stated, target, room = self.stated, self.stated.value, self.stated.tolerance
        # A figure as round as 5% can't be told from chance, and gets the benefit of the doubt.
        tries = 2.5 * (stated.hedged or allowed == _ANNOUNCED)
        limit = self.chance + max(allowed, tries * self.each)
        for term in islice(candidates, _MOST_TRIED):
            if (term.kind == "%") != (stated.unit == "%") or (stated.kind and term.kind == "count"):
                continue
            for factor in self.factors:
                value = term.value * factor
                if abs(value - target) > _WINDOW * target:
                    continue
                if is_close(stated, value, worked=True):
                    return term
                self.closest = self.closest or term
                if (cell := round(value / room / 2)) not in self._seen:
                    self._seen.add(cell)
                    self.chance += self.each
                if self.chance > limit:
                    return None
        return None
