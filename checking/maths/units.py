"""Units of measure, with their exact sizes. The tests hold the table against Pint."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple

from thinkpause.checking.reader import words

_HAN_UNIT = re.compile("(平方|立方)?(.+)")

_TABLE = {
    "mass": """kilogram 1, gram 0.001, milligram 0.000001, metric_ton 1000, jin 0.5,
        ounce 0.028349523125, pound 0.45359237, ton 907.18474, ton 1000, ton 1016.0469088""",
    "length": """meter 1, millimeter 0.001, centimeter 0.01, decimeter 0.1, kilometer 1000,
        inch 0.0254, foot 0.3048, yard 0.9144, mile 1609.344""",
    "length^2": "hectare 10000, acre 4046.8564224",
    "length^3": """liter 0.001, milliliter 0.000001, teaspoon 0.00000492892159375,
        tablespoon 0.00001478676478125, cup 0.0002365882365, pint 0.000473176473,
        quart 0.000946352946, gallon 0.003785411784, ounce 0.0000295735295625""",
    "time": """second 1, millisecond 0.001, minute 60, hour 3600, day 86400, week 604800,
        month 2629800, month 2592000, month 2678400, month 2419200, year 31557600, year 31536000,
        year 31622400, year 31104000, year 31449600, ten_years 315576000, century 3155760000""",
    "length mass time^-2": "newton 1",
    "length^2 mass time^-2": "joule 1, kilojoule 1000",
    "length^2 mass time^-3": "watt 1, kilowatt 1000",
    "money": "dollar 1, cent 0.01",
    "renminbi": "yuan 1, jiao 0.1, minute 0.01",
}
"""Sizes in base units, by dimension. A name comes again for each other size that people mean by
it: a month of 30 days, a fluid ounce, and 分, which is both a minute and a hundredth of a yuan."""

_UNCERTAIN = frozenset({"ton", "ounce", "month", "year", "week", "day", "cup", "pound"})

Unit = tuple[tuple[str, int], ...]
"""Names from the table, each with its power."""


class Size(NamedTuple):
    factor: Fraction
    dimension: Unit


@lru_cache(maxsize=4096)
def unit_of(text: str) -> Unit:
    """The measures in a phrase such as "square feet per hour". Empty for a plain count noun."""
    parts: list[tuple[str, int]] = []
    sign = power = 1
    expected = True
    for word in text.replace("每", " per ").split():
        name, _, exponent = word.partition("^")
        if not name.isascii() and (match := _HAN_UNIT.fullmatch(name)):
            power, name = words.UNIT_POWERS.get(match[1], 1), match[2]
        if name == "per":
            sign, expected = -1, True
        elif name in words.UNIT_POWERS:
            power = words.UNIT_POWERS[name]
        elif expected and name in words.UNITS:
            power = int(exponent) if exponent in ("2", "3", "-1", "-2") else power
            top, _, bottom = words.UNITS[name].partition("/")
            parts += [(top, sign * power), *([(bottom, -sign * power)] if bottom else [])]
            power, expected = 1, False
        else:
            expected = False
    return tuple(parts)


@cache
def _meanings(name: str) -> list[Size]:
    found = []
    for dimension, row in _TABLE.items():
        parts = (part.partition("^") for part in dimension.split())
        powers = tuple((base, int(power or 1)) for base, _, power in parts)
        entries = map(str.split, row.split(","))
        found += [Size(Fraction(size), powers) for each, size in entries if each == name]
    return found


@lru_cache(maxsize=1024)
def sizes(unit: Unit) -> tuple[Size, ...]:
    """The unit's size in base units, followed by its other customary sizes."""
    usual = [_meanings(name)[0] for name, _ in unit]
    choices = [usual] + [
        [*usual[:at], other, *usual[at + 1 :]]
        for at, (name, _) in enumerate(unit)
        for other in _meanings(name)[1:]
    ]
    found = []
    for choice in choices:
        pairs = [(size, power) for size, (_, power) in zip(choice, unit, strict=True)]
        factor = math.prod((size.factor**power for size, power in pairs), start=Fraction(1))
        powers = ((base, n * power) for size, power in pairs for base, n in size.dimension)
        found.append(Size(factor, cancelled(powers)))
    return tuple(found)


def conversions(source: Unit, target: Unit) -> list[Fraction]:
    """How many of `target` make one `source`, the standard answer first. Empty if none do."""
    return [
        a.factor / b.factor
        for a in sizes(source)
        for b in sizes(target)
        if a.dimension == b.dimension
    ]


def cancelled(parts: Iterable[tuple[str, int]]) -> Unit:
    """Like units multiplied together, leaving out those that cancel."""
    powers: Counter[str] = Counter()
    for name, power in parts:
        powers[name] += power
    return tuple(sorted((name, power) for name, power in powers.items() if power))


def are_plain(measures: Iterable[Unit]) -> bool:
    """Whether each unit has only one meaning, and measures rather than counts."""
    return all(name not in _UNCERTAIN for unit in measures for name, _ in unit)
