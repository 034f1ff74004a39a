"""Writing the right value into a step. A patch changes that value and nothing else."""

import re
from fractions import Fraction
from typing import NamedTuple

from thinkpause.checking.absolute import size_of
from thinkpause.checking.maths.evaluate import value_of
from thinkpause.checking.maths.functions import Number
from thinkpause.checking.numbers import figures
from thinkpause.checking.reader.claims import Claim
from thinkpause.checking.reader.printing import show_rounded, show_value
from thinkpause.checking.reader.tokens import narrow
from thinkpause.checking.reader.tree import Exact, Node, mantissa, number, numbers_in, replace

_MOST_PLACES = 10
_LARGEST = 10**200
_SHORT_FRACTION = 1000
_SEPARATOR = re.compile(r"[^\d.eE+-]+")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def patched(claim: Claim, edit: Edit, given: set[Exact]) -> str | None:
    """The whole step with the edit made, unless what follows the claim may rest on the slip."""
    text = claim.step.text
    rest = text[max(claim.end, edit.end) :]
    wrong = figures(text[edit.start : edit.end])
    if not figures(rest) <= (figures(text[: edit.start]) | given) - wrong:
        return None
    if any(later.free & claim.free for later in claim.step.claims if later.start >= claim.end):
        return None
    return text[: edit.start] + edit.text + text[edit.end :]


def value_edit(claim: Claim, wrong: Node, value: Number) -> Edit | None:
    """The right value in the form of the side `wrong`, if that form can hold it exactly."""
    if isinstance(value, complex) or size_of(value) > _LARGEST:
        return None
    digits = mantissa(wrong)
    if digits and (edit := _in_digits(claim, wrong, digits, value)):
        return edit
    core = wrong.bare
    unsigned = core.args[0] if core.op == "neg" else core
    # A decimal, an amount or a share can't become a fraction.
    bare = wrong is core and unsigned.op == "number" and unsigned.name.isdigit() and claim.free
    if isinstance(value, float) or not (bare or unsigned.op == "div"):
        return None
    top, bottom = value.as_integer_ratio()
    if bare and bottom > _SHORT_FRACTION:
        return None
    typeset = rf"{'-' * (top < 0)}\frac{{{abs(top)}}}{{{bottom}}}"
    stacked = unsigned.name == "frac" or (bare and claim.typeset)
    text = str(top) if bottom == 1 else typeset if stacked else f"{top}/{bottom}"
    plain = len(numbers_in(core)) <= 2 and not core.has("unit", "call", "pow", "constant")
    return Edit(core.start, core.end, text) if plain else None


def figure_for(wrong: Node, value: Number) -> str:
    """A value as a figure in the scale of the side `wrong`: 37.5 for a share written with `%`."""
    digits = mantissa(wrong)
    scaled = _scaled(wrong, digits, value) if digits and wrong.bare.op != "mul" else None
    if digits is None or scaled is None:
        return show_value(value)
    return _decimal(digits, scaled) or show_value(
        scaled if digits.name.isdigit() else float(scaled) or scaled
    )


def _scaled(wrong: Node, digits: Node, value: Number) -> Fraction | None:
    scale = value_of(replace(wrong, digits, number(1)))
    if not scale or isinstance(value, complex) or isinstance(scale, complex):
        return None
    share = value / (size_of(scale) if isinstance(scale, float) else Fraction(size_of(scale)))
    # A float is taken for a short decimal only if the digits after that are all zero.
    if isinstance(share, float):
        return Fraction(f"{share:.13g}") if f"{share:.13g}" == f"{share:.8g}" else None
    return share


def _decimal(digits: Node, value: Fraction) -> str | None:
    """With no fewer places than the figure that it replaces, and as many as it takes."""
    places = range(len(digits.name.partition(".")[2]), _MOST_PLACES + 1)
    needed = next((n for n in places if (value * 10**n).denominator == 1), None)
    return None if needed is None or "e" in digits.name.lower() else show_rounded(value, needed)


def _in_digits(claim: Claim, wrong: Node, digits: Node, value: Number) -> Edit | None:
    scaled = _scaled(wrong, digits, value)
    if scaled is None or (text := _decimal(digits, scaled)) is None:
        return None
    if separator := _SEPARATOR.search(digits.name):
        grouped = show_rounded(scaled, len(text.partition(".")[2]), commas=True)
        text = grouped.replace(",", separator[0])
    if "." in digits.name and "." not in narrow(claim.quote(digits)):
        text = text.replace(".", ",")
    signs = [part.start for part in wrong.walk() if part.op == "neg" and part.start < digits.start]
    start = min([digits.start, *signs])
    between = narrow(claim.step.text[start : digits.start]).replace("-", "")
    written = f"-{between}{text[1:]}" if text[0] == "-" and signs else between + text
    return Edit(start, digits.end, written)


def sign_edit(claim: Claim, term: Node) -> Edit:
    """The edit that changes a term's sign."""
    text = claim.step.text
    before = text[: term.start].rstrip()
    if term.op == "neg":
        sums = (node for side in claim.sides for node in side.walk() if node.op == "add")
        later = any(arg is term for node in sums for arg in node.args[1:])
        if later and not before.endswith(("+", "＋")):
            return Edit(term.start, term.start + 1, "+")
        return Edit(term.start, term.args[0].start, "")
    if before.endswith(("+", "＋")):
        return Edit(len(before) - 1, len(before), "-")
    if term.op == "add":
        return Edit(term.start, term.end, f"-({text[term.start : term.end]})")
    return Edit(term.start, term.start, "-")
