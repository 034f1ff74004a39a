"""Whether two sides with known values agree, with a fair allowance for rounding."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from thinkpause.checking.absolute import size_of
from thinkpause.checking.maths import arrays
from thinkpause.checking.maths.evaluate import evaluate, same, tolerance_for, value_of
from thinkpause.checking.maths.functions import Number, Undecidable
from thinkpause.checking.maths.readings import readings
from thinkpause.checking.reader.tree import (
    Exact,
    Node,
    branches,
    is_figure,
    number,
    numbers_in,
    replace,
)

_LOOKS_ROUNDED = re.compile(r"\.\d*(?:33|66|67)$|^3\.14|^1\.41|^1\.73|^2\.7[12]|\.\d{3}")
_MOST_FIGURES = 12
_APPROXIMATELY = Fraction(7, 1000)
"""The relative error that `≈` excuses, beyond rounding."""
_LAST_DIGITS = Fraction(15, 10_000)


@dataclass(frozen=True, slots=True)
class Allowance:
    approximate: bool = False
    """The link is `≈`."""
    rounding: bool = False
    """The prose speaks of rounding or of whole things."""
    was_rounded: Callable[[Exact], bool] = lambda value: False


def agree(left: Node, right: Node, allowance: Allowance) -> bool | None:
    """True if any two readings agree. None if no two can be compared."""
    if (a := value_of(left)) is not None and a == value_of(right):
        return True
    verdicts = [close(a, b, allowance) for a in readings(left) for b in readings(right)]
    return any(verdicts) or verdicts[0]


def close(left: Node, right: Node, allowance: Allowance) -> bool | None:
    """Whether two trees agree as they stand. Either may have two values, joined by ±."""
    if left.has("either") or right.has("either"):
        table = [[close(a, b, allowance) for b in branches(right)] for a in branches(left)]
        if any(None in row for row in table):
            return None
        return all(map(any, table)) if len(table) == len(table[0]) else any(map(any, table))
    try:
        x, y = evaluate(left), evaluate(right)
    except Undecidable:
        return None
    if not isinstance(x, tuple) and not isinstance(y, tuple):
        return _close(left, x, right, y, allowance)
    if not isinstance(x, tuple) or not isinstance(y, tuple) or len(x) != len(y):
        return None
    decimals = any("." in part.name for part in numbers_in(left) + numbers_in(right))
    return same(arrays.multiply(1.0, x), y, 2e-2) if decimals else same(x, y)


def is_loosely_rounded(left: Node, right: Node) -> bool:
    """Whether only the last digits of a long decimal are off, where no decimal could be exact."""
    old = {figure.number for figure in numbers_in(left)}
    new = [figure.name for figure in numbers_in(right) if figure.number not in old]
    if len(new) != 1 or "." not in new[0] or len(new[0].replace(".", "").lstrip("0")) < 4:
        return False
    a, b = value_of(branches(left)[0]), value_of(branches(right)[0])
    if a is None or b is None:
        return False
    inexact = isinstance(a, float) or any(
        len(f.name.partition(".")[2]) > 3 for f in numbers_in(left)
    )
    return inexact and size_of(a - b) <= size_of(a) * _LAST_DIGITS


def _close(left: Node, a: Number, right: Node, b: Number, allowance: Allowance) -> bool:
    if same(a, b, tolerance_for(left, right)):
        return True
    written = is_figure(left) and any(part.name for part in numbers_in(left))
    if written and not is_figure(right):
        left, a, right, b = right, b, left, a
    try:
        return _within_rounding(left, a, right, b, allowance)
    except OverflowError:
        return False


def _within_rounding(left: Node, a: Number, right: Node, b: Number, allowance: Allowance) -> bool:
    def may_be_rounded(figure: Node) -> bool:
        if allowance.approximate and len(figure.name.partition(".")[2]) > 1:
            return True
        return allowance.was_rounded(figure.number) or bool(_LOOKS_ROUNDED.search(figure.name))

    gap, slack = size_of(a - b), spread(left, a, may_be_rounded)
    written = numbers_in(right)
    decimal = any("." in figure.name for figure in written)
    if allowance.approximate or (allowance.rounding and decimal and _has_decimals(left)):
        slack += size_of(a) * _APPROXIMATELY
    elif decimal and any(len(figure.name) > 15 for figure in written):
        # A float that was printed in full is wrong in its last digits.
        slack += size_of(a) / 10**14
    if not is_figure(right) or not written:
        old = {figure.number for figure in numbers_in(left)}
        slack += spread(right, b, lambda figure: figure.number not in old)
        return gap < slack or (allowance.approximate and gap < size_of(a) / 20)
    figure = written[0]
    nudged = value_of(replace(right, figure, number(figure.number + _last_place(figure))))
    step = size_of((nudged or 0) - b)
    if decimal or "e" in figure.name.lower() or right.has("percent", "scale", "degree"):
        cut_short = size_of(b) <= size_of(a) or allowance.approximate or allowance.rounding
        return gap <= step / 2 + slack or (cut_short and gap < step + slack)
    return gap <= slack or _is_whole_part(left, a, right, b, allowance)


def _is_whole_part(left: Node, a: Number, right: Node, b: Number, allowance: Allowance) -> bool:
    """Whether a whole number is a fair rounding: it needs a reason, or an endless decimal."""
    gap, loose = size_of(a - b), allowance.approximate or allowance.rounding
    digits = numbers_in(right)[0].name
    if loose and b != 0 and (zeros := len(digits) - len(digits.rstrip("0"))):
        reach = min(Fraction(10**zeros, 2), size_of(a) / (5 if allowance.approximate else 20))
        if gap <= reach and (allowance.approximate or not isinstance(a, int)):
            return True
    quotient = left.bare.op == "div"
    counted = quotient and right.op == "unit" and right.name not in "$€£¥"
    endless = not isinstance(a, int | Fraction) or 10**6 % a.denominator != 0
    cut_short = quotient and size_of(a) > size_of(b) >= 1
    # A quotient or a decimal is often rounded in passing, and a small exact result is not.
    nearest = gap <= 0.5 and (quotient or gap < size_of(a) / 50 or _has_decimals(left, 0))
    return gap < 1 and (loose or counted or (endless and (nearest or cut_short)))


def _has_decimals(tree: Node, places: int = 2) -> bool:
    return any(len(figure.name.partition(".")[2]) > places for figure in numbers_in(tree))


def _last_place(figure: Node) -> Exact:
    digits, _, exponent = figure.name.lower().partition("e")
    return Fraction(10) ** (int(exponent or 0) - len(digits.partition(".")[2]))


def spread(tree: Node, value: Number, rounded: Callable[[Node], bool]) -> Exact | float:
    """How far the value could move if the decimals that may be rounded were."""
    total: Exact | float = 0
    decimals = [part for part in numbers_in(tree) if "." in part.name and rounded(part)]
    for figure in decimals[:_MOST_FIGURES]:
        reach = _last_place(figure) * Fraction(9 if _LOOKS_ROUNDED.search(figure.name) else 5, 10)
        moved = value_of(replace(tree, figure, number(figure.number + reach)))
        total += size_of(moved - value) if moved is not None else 0
    return total
