"""Links between quantities: conversions, mixed units, clock times and other bases."""

from collections.abc import Iterator
from fractions import Fraction

from thinkpause.findings import Finding
from thinkpause.tools.checks.chains import Link
from thinkpause.tools.checks.contract import Confirmed, Outcome, refute
from thinkpause.tools.checks.patches import with_value
from thinkpause.tools.checks.rounding import Allowance, agree
from thinkpause.tools.ledger import Ledger
from thinkpause.tools.maths import units
from thinkpause.tools.maths.evaluate import exact_value, same, valued_text, value_of
from thinkpause.tools.maths.readings import in_base_units, measures
from thinkpause.tools.reader import cues, words
from thinkpause.tools.reader.claims import Claim
from thinkpause.tools.reader.printing import show_value
from thinkpause.tools.reader.tree import Node, is_literal, number, numbers_in, rewrite, terms

_HALF_DAY = 12 * 3600
_CUSTOMARY = Fraction(3, 100)
"""Conversions between systems are quoted loosely: a mile as 1.6 km, a kilogram as 2.2 pounds."""


def _unit(side: Node) -> units.Unit:
    while side.op in ("group", "neg"):
        side = side.args[0]
    if side.op == "div" and is_literal(side) and side.args[0].op != "unit":
        side = side.args[1]
    return units.unit_of(side.name) if side.op == "unit" else ()


def mixes_units(left: Node, right: Node) -> bool:
    """Whether a sum, or a plain conversion, involves more than one unit of measure."""
    if not left.has("unit"):
        return False
    parts = [*terms(left if left.op != "unit" else Node("add", (left,))), right]
    found = {_unit(part) for part in parts}
    return len(found) > 1 and () not in found and all(map(is_literal, parts))


def is_conversion(left: Node, right: Node) -> bool:
    return is_literal(left) and mixes_units(left, right)


def conversion(claim: Claim, known: Ledger, link: Link, allowance: Allowance) -> Iterator[Outcome]:
    """`2.5 m = 250 cm`. Silent between kinds of quantity, as in `2 hours = 120 miles`."""
    left, _, right, _ = link
    factors = units.conversions(_unit(left), _unit(right))
    amount, stated = exact_value(left), exact_value(right)
    if not factors or amount is None or stated is None:
        return
    for factor in factors:
        whole = factor.numerator == 1 or factor.denominator == 1
        near = not whole and abs(amount * factor - stated) <= _CUSTOMARY * abs(stated)
        if near or agree(number(amount * factor), right, allowance):
            yield Confirmed()
            return
    prose = f"{known.problem.lowered} {claim.before}"
    worked = left is link.source.sides[0] and (
        claim.typeset or cues.OPENS_CLAUSE.search(claim.before)
    )
    timed = any(name in ("day", "week", "month", "year") for name, _ in _unit(left) + _unit(right))
    # "3 days = 24 hours" may be three working days, so such a link needs to stand alone.
    if timed and (
        cues.WORKING_TIME.search(f"{prose} {claim.after}") or (amount != 1 and not worked)
    ):
        return
    if (
        claim.mood != "doubted"
        and not cues.SCALE_DRAWING.search(prose)
        and not claim.before.rstrip().endswith((" in", " for", " per", " every"))
    ):
        value, patch = with_value(claim, right, amount * factors[0]) or (None, None)
        evidence = f"{link.source.quote(left)} is {show_value(amount * factors[0])} {_name(right)}, not {claim.quote(right)}"
        yield refute(claim, "unit", evidence, at=right, value=value, patch=patch)


def _name(side: Node) -> str:
    return next(node.name for node in side.walk() if node.op == "unit")


def unconverted(claim: Claim, link: Link) -> Finding | None:
    """`2 m + 30 cm = 32 m`: the numbers add up only because the units were ignored."""
    left, _, right, _ = link
    if not mixes_units(left, right) or any(
        not units.conversions(_unit(t), _unit(right)) for t in terms(left)
    ):
        return None
    total = value_of(in_base_units(left))
    if total is None:
        return None
    total /= units.sizes(_unit(right))[0].factor
    if agree(number(total) if isinstance(total, int | Fraction) else left, right, Allowance()):
        return None
    value, patch = with_value(claim, right, total) or (None, None)
    evidence = (
        f"{link.source.quote(left)} is {show_value(total)} {_name(right)}, not {claim.quote(right)}"
    )
    return refute(claim, "unit", evidence, at=right, value=value, patch=patch)


def agree_in_units(claim: Claim, known: Ledger, link: Link, allowance: Allowance) -> bool:
    """Whether the sides agree once units are converted, including a unit left unsaid."""
    left, _, right, _ = link
    if left.has("clock") or right.has("clock"):
        return _times_agree(left, right)
    written = measures(left) | measures(right)
    if not written:
        return False
    a, b = exact_value(in_base_units(left)) if len(written) > 1 else None, exact_value(right)
    for unit in written if a is not None else ():
        if right.has("compound") and a == exact_value(in_base_units(right)):
            return True
        if any(agree(number(a / size.factor), right, allowance) for size in units.sizes(unit)):
            return True
    a = exact_value(left)
    if right.has("compound"):
        total = exact_value(in_base_units(right))
        return a is not None and any(a * units.sizes(unit)[0].factor == total for unit in written)
    if not a or not b or _plain_ratio(a, b) not in _FACTORS:
        return False
    prose = f"{known.problem.lowered} {claim.step.lowered}"
    spoken = {
        units.unit_of(word)
        for word in words.UNITS
        if len(word) > 2 or not word.isalpha() or not word.isascii()
        if word in prose
    }
    return any(
        a * factor == b
        for unit in written
        for other in spoken
        if other != unit
        for factor in units.conversions(other, unit) + units.conversions(unit, other)
    )


_FACTORS = frozenset({3, 4, 7, 10, 12, 16, 24, 30, 52, 60, 100, 365, 1000, 3600})


def _plain_ratio(a: Fraction | int, b: Fraction | int) -> Fraction:
    return max(Fraction(a) / b, Fraction(b) / a)


def _times_agree(left: Node, right: Node) -> bool:
    """Clock times agree modulo twelve hours. A bare number may be hours, minutes or seconds."""

    def seconds(side: Node, size: int) -> Fraction | int | None:
        parts = [
            t if t.has("clock") or measures(t) else Node("mul", (t, number(size)))
            for t in terms(side)
        ]
        return exact_value(
            in_base_units(side if len(parts) == 1 and measures(side) else Node("add", tuple(parts)))
        )

    for size in (60, 3600, 1):
        a, b = seconds(left, size), seconds(right, size)
        if a is not None and b is not None and (a - b) % _HALF_DAY == 0:
            return True
    return False


def judged_in_units(left: Node, right: Node) -> bool | None:
    """False if a link with times or compound quantities is plain enough to be called wrong."""
    if is_literal(left) or left.bare.op != "add":
        return None
    parts = [*terms(left), right]
    if all(part.has("clock") or measures(part) for part in parts) and not left.has("mul", "div"):
        return False
    return None


def described(side: Node) -> str:
    """The value of a side with times or compound quantities in it, for evidence."""
    total = exact_value(in_base_units(side)) if side.has("clock", "compound") else None
    if total is None:
        return valued_text(side)
    if side.has("clock"):
        return "{}:{:02}".format(*divmod(int(total) // 60 % (24 * 60), 60))
    unit = min(measures(side), key=lambda unit: units.sizes(unit)[0].factor)
    return f"{show_value(total / units.sizes(unit)[0].factor)} {unit[0][0]}s"


def agree_in_some_base(left: Node, right: Node) -> bool:
    """Whether the link holds with the digits of one or both sides read in another base."""

    def read(side: Node, base: int) -> Node:
        def change(node: Node) -> Node:
            whole, _, places = node.name.partition(".")
            if node.op != "number" or not (whole + places).isdigit() or int(max(node.name)) >= base:
                return node
            return number(Fraction(int(whole + places, base), base ** len(places)))

        return rewrite(side, change)

    for base in range(2, 17):
        pairs = [
            (left, read(right, base)),
            (read(left, base), right),
            (read(left, base), read(right, base)),
        ]
        if any(same(value_of(a) or 0, value_of(b) or 0) for a, b in pairs):
            return True
    return False
