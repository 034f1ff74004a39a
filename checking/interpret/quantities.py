"""The readings of a link between quantities: conversions, mixed units and clock times."""

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from thinkpause.checking.interpret import cues
from thinkpause.checking.interpret.chains import Link
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.maths import units
from thinkpause.checking.maths.evaluate import exact_value, valued_text
from thinkpause.checking.maths.readings import in_base_units, measures, readings
from thinkpause.checking.maths.rounding import Allowance, agree
from thinkpause.checking.reader import layout, words
from thinkpause.checking.reader.printing import show_value
from thinkpause.checking.reader.tree import Node, call, is_literal, number, numbers_in, terms

_HALF_DAY = 12 * 3600
_CALENDAR = frozenset({"day", "week", "month", "year"})
_WORD = re.compile(
    r"[a-z]{3,}|(?:(?<=\d)|(?<=\d ))[a-z]{1,2}\b|[$¢]|"
    + "|".join(w for w in words.UNITS if not w.isascii())
)


class Reading(NamedTuple):
    left: Node
    right: Node
    mends: bool = True
    """Whether, if the link is wrong, this reading is likely enough to offer its value."""
    converted: bool = False
    loose: bool = False
    """A conversion between systems, which is quoted loosely: a mile as 1.6 km."""


def _unit(side: Node) -> units.Unit:
    """The measure of a side that is one quantity."""
    while side.op in ("group", "neg"):
        side = side.args[0]
    if side.op == "div" and is_literal(side) and side.args[0].op != "unit":
        side = side.args[1]
    if side.op == "unit" and side.args[0].op == "unit":
        return _unit(side.args[0]) + units.unit_of(side.name)
    return units.unit_of(side.name) if side.op == "unit" else ()


def _net_unit(side: Node) -> units.Unit | None:
    """The measure of a product or quotient in which every factor has one."""
    if unit := _unit(side):
        return unit
    side = side.bare
    parts = [_net_unit(arg) for arg in side.args] if side.op in ("mul", "div") else [None]
    if side.op == "div" and parts[1]:
        parts[1] = tuple((name, -power) for name, power in parts[1])
    return None if None in parts else units.cancelled(u for part in parts for u in part or ())


def _term_units(left: Node) -> list[units.Unit]:
    return [_net_unit(term) or () for term in (terms(left) if left.op != "unit" else [left])]


def mixes_units(left: Node, right: Node) -> bool:
    """Whether every quantity in a link has a measure, and they do not simply match."""
    if not left.has("unit") or not (wanted := _unit(right)) or not is_literal(right):
        return False
    found = set(_term_units(left))
    return all(found) and found != {units.cancelled(wanted)}


def is_conversion(left: Node, right: Node) -> bool:
    return is_literal(left) and bool(_unit(left)) and mixes_units(left, right)


def is_strict(left: Node, right: Node) -> bool:
    return mixes_units(left, right) and units.are_plain(measures(left) | measures(right))


def scaled(left: Node, right: Node, factors: Iterable[Fraction]) -> list[Reading]:
    return [
        Reading(
            Node("mul", (left, number(f))), right, True, True, f.numerator != 1 != f.denominator
        )
        for f in factors
    ]


def in_units(context: Context, left: Node, right: Node, plain: list[Reading]) -> list[Reading]:
    """The readings once units count. Where every quantity has one, they can't be ignored."""
    if left.has("clock") or right.has("clock"):
        return plain * (left.op == "ratio") or _times(left, right)
    wanted, written = _unit(right), measures(left) | measures(right)
    if is_conversion(left, right):
        return scaled(left, right, units.conversions(_unit(left), wanted))
    total = in_base_units(left) if written else left
    if right.has("compound"):
        each = [
            Node("mul", (left, number(units.sizes(unit)[0].factor))) for unit in sorted(written)
        ]
        whole = all(measures(term) for term in terms(left)) and not left.has("mul", "div")
        found = [Reading(tree, in_base_units(right), False, True) for tree in (total, *each)]
        return found if whole or any(agree(r.left, r.right, Allowance()) for r in found) else []
    strict = is_strict(left, right) or (left.op == "compound" and wanted)
    if strict and all(units.conversions(u or min(written), wanted) for u in _term_units(left)):
        return scaled(total, right, (1 / size.factor for size in units.sizes(wanted)))
    a, b = exact_value(left), exact_value(right)
    matched = bool(wanted) and set(_term_units(left)) == {units.cancelled(wanted)}
    if left.has("compound") or (len(written) > 1 and a != b and not matched):
        sizes = (size for unit in sorted(written) for size in units.sizes(unit))
        plain = [
            *plain,
            *(
                r._replace(loose=False, mends=bool(wanted))
                for r in scaled(total, right, (1 / s.factor for s in sizes))
            ),
        ]
        factors = [f for u in measures(left) - {wanted} for f in units.conversions(u, wanted)]
        shown = {part.number for part in numbers_in(left)}
        if factors and len(measures(left)) == 1 and shown.isdisjoint({factors[0], 1 / factors[0]}):
            # "3 × 1.5 hours = 5 minutes" is not mended by 4.5.
            right_one = scaled(left, right, factors[:1])
            return [*right_one, *(reading._replace(mends=False) for reading in plain)]
    if a and b and not Fraction(1, 2) < Fraction(a) / b < 2:
        # A conversion may go unsaid between units that the text speaks of: "8 × 25 = $2".
        prose = _WORD.findall(f"{context.known.setting} {context.text}")
        spoken = {units.unit_of(word) for word in prose} - {()}
        pairs = (
            (unit, other) for unit in sorted(written or spoken) for other in sorted(spoken - {unit})
        )
        rates = [f for pair in pairs for f in units.conversions(*pair) if 1 in f.as_integer_ratio()]
        near = (g for f in rates for g in (f, 1 / f) if Fraction(2, 3) < a * g / b < Fraction(3, 2))
        plain = [*plain, *scaled(left, right, near)]
    return plain


def _times(left: Node, right: Node) -> list[Reading]:
    """Clock times agree modulo twelve hours. A bare number may be hours, minutes or seconds."""

    def seconds(side: Node, size: int) -> Node:
        parts = [side] if side.op == "unit" else terms(side)
        timed = (
            p if p.has("clock") or measures(p) else Node("mul", (p, number(size))) for p in parts
        )
        return call("mod", in_base_units(Node("add", tuple(timed))), number(_HALF_DAY))

    found = [Reading(seconds(left, size), seconds(right, size), False) for size in (60, 3600, 1)]
    found += [Reading(a, b, False) for a in readings(left) for b in readings(right)]
    added = left.bare.op == "add" and not left.has("mul", "div")
    whole = added and all(part.has("clock") or measures(part) for part in (*terms(left), right))
    return found if whole or any(agree(r.left, r.right, Allowance()) for r in found) else []


def is_nominal(context: Context, link: Link) -> bool:
    """A day may be a working day, and a centimetre may be one on a map."""
    if not is_conversion(link.left, link.right):
        return False
    used = _unit(link.left) + _unit(link.right)
    # "Over 3 days = 24 hours" may total what was done on them, unless it stands alone.
    opens = context.claim.typeset or layout.OPENS_CLAUSE.search(context.before)
    alone = link.left is link.source.sides[0] and opens
    totals = not alone and any(name in _CALENDAR for name, _ in used)
    return bool(totals or cues.RATE_OF.search(context.before) or may_be_nominal(context, used))


def has_own_rate(context: Context, link: Link) -> bool:
    """The problem says in words how many of the result's unit make one of another in the link."""
    if link.right.op != "unit":
        return False
    small = re.escape(link.right.name.removesuffix("s"))
    others = {n.name.removesuffix("s") for n in link.left.walk() if n.op == "unit"}
    large = "|".join(map(re.escape, others - {link.right.name.removesuffix("s")}))
    rate = rf"\b(?:{large})s? (?:has|is|lasts|equals|contains|is worth) ([\d.]+) {small}"
    stated = re.search(rate, context.known.setting) if large else None
    return bool(stated) and not link.left.has("mul", "div")


def may_be_nominal(context: Context, used: units.Unit) -> bool:
    prose = f"{context.known.setting} {context.before} {context.after}"
    timed = any(name in _CALENDAR for name, _ in used)
    return bool((cues.WORKING_TIME if timed else cues.SCALE_DRAWING).search(prose))


def value_text(side: Node) -> str:
    """The value of a side that is no plain number, for evidence."""
    total = exact_value(in_base_units(side)) if side.has("clock", "compound") else None
    if total is None:
        return valued_text(side)
    if side.has("clock"):
        return "{}:{:02}".format(*divmod(int(total) // 60 % (24 * 60), 60))
    unit = min(measures(side), key=lambda unit: units.sizes(unit)[0].factor)
    return f"{show_value(total / units.sizes(unit)[0].factor)} {unit[0][0]}s"
