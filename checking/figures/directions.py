"""Changes that are stated with the wrong direction, or as a share of the wrong base."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, permutations

from thinkpause.checking.figures.amounts import Amount
from thinkpause.checking.figures.matching import is_close
from thinkpause.checking.figures.statement import Doubt, Statement
from thinkpause.checking.figures.table import Source
from thinkpause.checking.figures.vocabulary import WORDS, periods

_Pair = tuple[Amount, Amount]
"""One quantity before and after."""


def direction(amount: Amount) -> tuple[int, bool]:
    """1 for a rise by this amount and -1 for a fall, and whether it is a change over time."""
    lead = [word for word in amount.lead if word not in WORDS["hedges"]]
    said = lead[1:] if lead[:1] == ["by"] else lead[1:2] if lead[:1] == ["of"] else lead[:1]
    if lead[:1] in (["a"], ["an"]):
        said = [word for word in amount.trail[:2] if word not in ("up", "down")]
    if sign := _sign(said):
        return sign, True
    return _sign(amount.trail[:1], "higher", "lower"), False


def _sign(said: Sequence[str], up: str = "up", down: str = "down") -> int:
    return next(filter(None, ((w in WORDS[up]) - (w in WORDS[down]) for w in said)), 0)


def misdirected(text: Statement) -> Iterator[tuple[Amount, Doubt]]:
    """Each such figure of a text, with what it contradicts."""
    amounts, found = [a for a in text.amounts if not a.negative and not a.supposed], text.found
    journeys: dict[int, list[_Pair]] = {}
    for before, after in pairwise(amounts):
        spoken = before.lead[:1] == ("from",) and after.lead[:1] == ("to",)
        if spoken and (before.sentence, before.kind) == (after.sentence, after.kind):
            journeys.setdefault(before.sentence, []).append((before, after))
            sources = (found[before], found[after])
            # A rank rises as its number falls, and so does a loss that is written unsigned.
            plain = all(s.origin != "open" and not s.amount.negative for s in sources)
            measured = before.kind or before.scale or before.value > 100
            if plain and measured and _sign(before.lead[1:2]) * (after.value - before.value) < 0:
                change = f'"{before.lead[1]}": {_change(before, after)}'
                yield after, Doubt("contradicted", change, "sign")
    for amount in amounts:
        (sign, is_change), source = direction(amount), found[amount]
        if not is_change:
            continue
        fitting = text.table.about(amount)
        if source.origin in ("field", "prose"):
            told = [source] * bool(source.amount.around & amount.around - WORDS["linking"])
            same = [s for s in (*fitting, *told) if s.amount.number == source.amount.number]
            if same and all(_given_sign(each) == -sign for each in same):
                yield amount, Doubt.against(same[0], "contradicted", "sign")
            if source.amount.kind == amount.kind or source.amount.field & WORDS["changes"]:
                continue
        pairs = [*journeys.get(amount.sentence, ()), *_over_time(amount, fitting)]
        if wrong := _wrong_way(amount, sign, pairs):
            yield amount, Doubt("contradicted", _change(*wrong), "sign")


def _given_sign(source: Source) -> int:
    amount = source.amount
    if source.origin == "field" and amount.field & WORDS["changes"]:
        return -1 if amount.negative else 1
    sign, is_change = direction(amount)
    return sign * (is_change and not amount.negative)


def _over_time(stated: Amount, sources: Sequence[Source]) -> Iterator[_Pair]:
    """Pairs whose labels differ only in the time that they name."""
    sources = [*sources, *(s for each in sources[:2] if len(each.series) == 2 for s in each.series)]
    dated = [
        (source, when)
        for source in sources
        if source.origin in ("field", "prose") and not source.amount.negative
        if (source.amount.label | source.amount.around) & stated.around
        and (when := periods(source.amount.label))
    ]
    for (before, then), (after, now) in permutations(dated, 2):
        differing = before.amount.label ^ after.amount.label
        in_words = before.origin == "prose" and before.series is after.series
        in_fields = before.origin == "field" and len(periods(differing)) == len(differing)
        if then < now and (in_fields or (in_words and len(before.series) == 2)):
            yield before.amount, after.amount


def _wrong_way(stated: Amount, sign: int, pairs: Sequence[_Pair]) -> _Pair | None:
    """The pair whose change this is, if no pair has it in this direction and from this base."""
    wrong = None
    for before, after in pairs:
        if not (before.value and after.value):
            continue
        gap = after.value - before.value
        sizes = [gap] * ((stated.unit == "%") == (before.unit == "%"))
        sizes += [100 * gap / before.value] * (stated.unit == "%")
        fits = any(is_close(stated, abs(size), worked=True) for size in sizes)
        if fits and gap * sign > 0:
            return None
        if fits or (stated.unit == "%" and is_close(stated, abs(100 * gap / after.value))):
            wrong = wrong or (before, after)
    return wrong


def _change(before: Amount, after: Amount) -> str:
    share = after.value / before.value - 1
    way = "rise" if share > 0 else "fall"
    return f"the change from {before.text} to {after.text}, a {way} of {100 * abs(share):,.4g}%"
