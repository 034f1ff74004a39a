"""Whether a stated figure restates a source, and whether it keeps that source's meaning."""

import math
from collections.abc import Iterator, Sequence

from thinkpause.checking.figures.amounts import Amount
from thinkpause.checking.figures.table import Source
from thinkpause.checking.figures.vocabulary import LINKING, PLAIN, periods
from thinkpause.checking.maths import units

POWERS = (1e3, 1e6, 1e9)
_DEGREES = {"°f": (1.8, 32.0), "°c": (1 / 1.8, -32 / 1.8), "fahrenheit": (1.8, 32.0)}
_SLACK_OF_A_BOUND = 0.15


def digits(amount: Amount) -> float:
    """How many digits of it a match confirms."""
    return math.log10(max(amount.value / (2 * amount.tolerance), 1)) + 0.5


def is_close(stated: Amount, value: float, *, worked: bool = False) -> bool:
    """Whether a value is stated, as rounded or as a bound. Working may carry its roundings on."""
    gap, room = value - stated.value, stated.tolerance
    if worked and stated.digit < 1:
        room = max(room, min(3 * room, stated.value * 0.01))
    if abs(gap) <= room:
        return True
    return abs(gap) <= stated.value * _SLACK_OF_A_BOUND and gap * stated.bound > 0


def is_comparable(stated: Amount, source: Source) -> bool:
    """Whether the two can be the same kind of thing."""
    given = source.amount
    if stated.kind and given.kind:
        return stated.kind == given.kind
    if stated.kind and (source.origin == "count" or (given.is_name and source.origin == "field")):
        return False
    return not (stated.kind and units.unit_of(given.unit))


def restates(stated: Amount, source: Source, scales: Sequence[float], *, bare: bool) -> bool:
    """`scales` are those that the conversation declares. A `bare` figure may drop its scale."""
    given = source.amount
    # Every restatement keeps the leading digits, so most sources need no closer look.
    shift = math.log10(stated.number / given.number) if given.number else 0.5
    if abs(shift - round(shift)) > (0.08 if stated.number >= 3 * stated.digit else 0.31):
        return False
    is_other_currency = stated.kind == given.kind != "" and stated.unit != given.unit
    if is_other_currency or not is_comparable(stated, source):
        return False
    worked = source.origin in ("worked", "derived", "open")
    # A rounding to few digits fits too much, so it needs a word in common.
    is_rough = abs(shift - round(shift)) > 1e-9 and digits(stated) < 2.5
    if is_rough and not worked and stated.around - PLAIN and not given.label & stated.around:
        return False
    if given.number == stated.other or given.other == stated.number:
        return True
    factors = [given.scale or 1, *_open_scales(stated, source, scales)]
    if bare and stated.scale is None:
        factors.append(1)
    return any(is_close(stated, given.number * factor, worked=worked) for factor in factors)


def _open_scales(stated: Amount, source: Source, declared: Sequence[float]) -> Iterator[float]:
    """The scales that a source may be in where it doesn't say, a share and cents among them."""
    given = source.amount
    if given.unit == "%":
        yield from [0.01] * (not stated.kind)
    elif stated.unit == "%":
        is_share = given.digit < 1 and given.number < (1 if source.origin == "prose" else 10)
        yield from [100] * (is_share or source.origin == "worked")
    elif given.scale is None:
        yield from (*source.scales, *declared)
        if source.origin == "prose" and not source.scales and digits(stated) > 2:
            yield from POWERS
        if source.origin == "field" and stated.kind and (stated.digit, given.digit) == (0.01, 1):
            yield 0.01


def in_unit_of(stated: Amount, source: Source) -> list[float]:
    """The source in the stated figure's unit of measure. Empty if it measures another thing."""
    given = source.amount
    spelled = [given.unit, *(sorted(given.field) if source.origin == "field" else ())]
    if stated.unit in _DEGREES:
        factor, offset = _DEGREES[stated.unit]
        is_heat = not {"c", "f", "temperature", *_DEGREES}.isdisjoint(spelled)
        return [abs((-given.value if given.negative else given.value) * factor + offset)] * is_heat
    target = units.unit_of(stated.unit)
    return [
        given.value * float(factor)
        for unit in (map(units.unit_of, spelled) if target else ())
        if unit
        for factor in ([1] if unit == target else units.conversions(unit, target))
    ]


def converts(stated: Amount, source: Source) -> bool:
    return any(is_close(stated, value, worked=True) for value in in_unit_of(stated, source))


def rival(stated: Amount, match: Source, fitting: Sequence[Source]) -> Source | None:
    """The source that the words name, where they name nothing that sets the match apart."""
    if stated.crowded or match.origin not in ("field", "prose", "derived"):
        return None
    peers = (source for source in fitting if source.origin == match.origin)
    return next((source for source in peers if _is_meant(stated, source, match)), None)


def _is_meant(stated: Amount, source: Source, match: Source) -> bool:
    own, other = match.amount, source.amount
    named, unnamed = (other.label - own.label) & stated.label, own.label - other.label
    is_dated = source.series is match.series and periods(own.field)
    is_peer = other.field == own.field or match.origin != "field" or is_dated
    if not named or unnamed & (stated.around - stated.taken if is_peer else stated.around):
        return False
    if other.supposed or other.number == own.number or not is_comparable(stated, source):
        return False
    if match.origin == "derived":
        return other.label == stated.field - LINKING and any(
            len(word) > 2 for word in unnamed & stated.taken
        )
    if match.origin == "field":
        # A key such as `price` is in many records. A name, or a place beside the match, is not.
        is_named = bool(named - other.around) if other.column is None else True
        if is_peer:
            return bool(unnamed) and (is_named or source.series is match.series)
        is_beside = other.label - other.field == own.label - own.field
        is_key = other.field and other.field <= stated.label and (other.kind or not own.kind)
        is_said = stated.field & (other.field - own.field)
        return bool(is_key and (is_said if is_beside else is_named and named - other.field))
    # In prose only a time tells two figures apart, or a full account beside a bare small number.
    is_chance = digits(stated) < 2.5 and len(named) >= 3 and stated.kind and not own.kind
    if is_chance and (other.unit, other.scale) == (stated.unit, stated.scale):
        return True
    return source.series is match.series and bool(periods(named) and periods(unnamed))


def is_misscaled(stated: Amount, source: Source) -> bool:
    """Whether it has the digits of a source that its words name, in another scale or currency."""
    given = source.amount
    if not (given.label & stated.around and is_comparable(stated, source) and given.number):
        return False
    firm = given.scale or source.scales or (given.kind and source.origin == "field")
    if not (firm and (stated.kind or stated.scale)) or digits(stated) < 1.3:
        return False
    power = 3 * round(math.log10(stated.value / given.number) / 3)
    return is_close(stated, given.number * 10.0**power)
