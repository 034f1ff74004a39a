"""Conventions under which a false link is true. They are tried with no word that asks for them."""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Literal

from thinkpause.checking.absolute import size_of
from thinkpause.checking.interpret.chains import Link
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.quantities import is_strict
from thinkpause.checking.maths.evaluate import exact_value, value_of
from thinkpause.checking.maths.readings import in_base_units, measures, readings
from thinkpause.checking.maths.rounding import Allowance, agree, spread
from thinkpause.checking.numbers import figures
from thinkpause.checking.reader import words
from thinkpause.checking.reader.tree import (
    Node,
    has_decimals,
    is_figure,
    mantissa,
    number,
    numbers_in,
    rewrite,
    terms,
)

Excuse = Literal["ordinary", "possible"]
"""An ordinary convention ends the objection. A possible one is more often met by chance."""

_LETTERS = re.compile(r"(?<![\\A-Za-z])[A-Za-zµμΩÅ]+|\\(?:mu|Omega|AA)")
_TRAILING = re.compile(r"(?:[\s$~{}]|\\[,;!) ]|\\text|\\mathrm)*(\\?[A-Za-zµμΩÅ]+)")
_PREFIXED = re.compile(
    r"[fpnuµμmcdhkKMGT]i?(?:[mgsAVWJNFHCTLlMBSKΩ]|Pa|Hz|mol|eV|[Oo]hms?|Wh|[bB]ps|bits?|cal|bar|VA)"
    r"|(?:pico|nano|micro|milli|centi|kilo|mega|giga|tera)[a-z]*|Å|\\mu|\\AA|[aA]ngstroms?|pp[mb]"
)
_UNEVEN = re.compile(r"[cdhÅaA]|\\AA")
"""Prefixes that are no power of a thousand."""
_GROUPED = re.compile(r"[1-9]\d{0,2}\.\d{3}|\d{1,3},\d{3}")
_RANGE = re.compile(r"[$€£]?([\d.,]+)[-–][$€£]?([\d.,]+)")
_ROUGH = 0.02
_RECENT = 8


def rescue(context: Context, link: Link) -> Excuse | None:
    if value_of(link.left) == value_of(link.right):
        # The figures agree, so the fault is in their units.
        return None
    try:
        found = {convention(context, link) for convention in _CONVENTIONS}
    except ArithmeticError:
        return "possible"
    return "ordinary" if "ordinary" in found else "possible" if "possible" in found else None


def _ratios(link: Link) -> list[Fraction]:
    """How many times the right side goes into the left, under each reading."""
    # A share that is written with a percent sign has been turned into a percentage.
    share = link.right.has("percent") and size_of(value_of(link.left) or 1) < 1
    rights = [link.right] if share else list(readings(link.right))
    pairs = ((value_of(a), value_of(b)) for a in readings(link.left) for b in rights)
    real = [(a, b) for a, b in pairs if a and b and not (a.imag or b.imag)]
    return [Fraction(a.real) / Fraction(b.real) for a, b in real]


def _symbols(text: str, side: Node) -> set[str]:
    """The units of a side as they are written, without the nouns that only count things."""
    written = (text[node.args[0].end : node.end] for node in side.walk() if node.op == "unit")
    return set(filter(_is_symbol, _LETTERS.findall(" ".join(written))))


def _is_symbol(word: str) -> bool:
    short = len(word) < 4 and word.lower() not in words.SHORT_WORDS
    return short or not word.islower() or word in words.UNITS or bool(_PREFIXED.fullmatch(word))


def _is_in_table(word: str) -> bool:
    """The table is in lower case, and the case of a symbol tells mega from milli."""
    return word.replace("L", "l") in words.UNITS or (len(word) > 2 and word.lower() in words.UNITS)


def _other_units(context: Context, link: Link) -> Excuse | None:
    """An SI prefix moves the point, and a unit that the table lacks may change any figure."""
    left, _, right, source = link
    text = context.claim.step.text
    before, after = _symbols(source.step.text, left), _symbols(text, right)
    if (trailing := _TRAILING.match(text, right.end)) and _is_symbol(trailing[1]):
        after.add(trailing[1])
    both = measures(left) and measures(right)
    if both and agree(in_base_units(left), in_base_units(right), Allowance()):
        return "ordinary"
    if before == after or (is_strict(left, right) and all(map(_is_in_table, before | after))):
        return None
    prefixed = [word for word in before | after if _PREFIXED.fullmatch(word)]
    unknown = after - before and not all(map(_is_in_table, before))
    for ratio in (ratio for ratio in _ratios(link) if ratio > 0):
        power = math.log10(ratio.numerator) - math.log10(ratio.denominator)
        # In bytes, each prefix is 1,024 times the one before.
        moved = round(power) if abs(power - round(power)) < _ROUGH + abs(power) / 300 else 0
        if moved % 3 and (before or abs(moved) > 1) and any(map(_UNEVEN.match, prefixed)):
            return "ordinary"
        if moved and moved % 3 == 0 and (prefixed or (after and _speaks_of_prefixes(context))):
            return "ordinary"
        if unknown and abs(power) > _ROUGH:
            return "ordinary"
    return "possible" if unknown else None


def _speaks_of_prefixes(context: Context) -> bool:
    """Bare figures may have been given in a prefixed unit."""
    steps = (context.known.problem, *context.known.steps[-_RECENT:])
    return any(_PREFIXED.fullmatch(word) for step in steps for word in _LETTERS.findall(step.text))


def _significant_figures(context: Context, link: Link) -> Excuse | None:
    """The result is rounded to two or more figures. A decimal may also be cut short."""
    digits = mantissa(link.right)
    if digits is None or not digits.name or not digits.number:
        return None
    written = re.sub(r"[eE].*|\D", "", digits.name).lstrip("0")
    fewest = 1 if link.right.has("pow") else 2
    count = max(fewest, len(written if "." in digits.name else written.rstrip("0")))
    size = int(written) * Fraction(10) ** (count - len(written))
    errors = [size * (ratio - 1) for ratio in _ratios(link) if ratio != 1]
    if not any(-0.5 <= error <= (0.999 if "." in digits.name else 0.5) for error in errors):
        return None
    # Few people round a small whole number, and one slip in ten ends in a zero.
    true = value_of(link.left)
    return "possible" if isinstance(true, int) and abs(true) < 1000 else "ordinary"


def _rounded_operands(context: Context, link: Link) -> Excuse | None:
    """The writer's calculator had more digits than the page has."""
    a, b = value_of(link.left), value_of(link.right)
    if a is None or b is None:
        return None
    reach = 2 * spread(link.left, a, lambda figure: len(figure.name.lstrip("0.")) > 3)
    if isinstance(a, float) or (link.left.has("pow") and has_decimals(link.left)):
        reach += size_of(a) / 500
    return "possible" if size_of(a - b) <= reach else None


def _whole_division(context: Context, link: Link) -> Excuse | None:
    """Each quotient is cut to a whole number, as a program does it."""
    whole = is_figure(link.right) and link.right.name not in words.MONEY
    if not whole or not link.left.has("div") or has_decimals(link.left, link.right):
        return None

    def cut(way: Callable[[Fraction], int]) -> Node:
        def change(node: Node) -> Node:
            value = exact_value(node) if node.op == "div" and node.name != "frac" else None
            return node if value is None else number(way(Fraction(value)))

        return rewrite(link.left, change)

    stated = exact_value(link.right)
    found = any(exact_value(cut(way)) == stated for way in (math.trunc, math.floor))
    return "ordinary" if found and stated is not None else None


def in_base(side: Node, base: int) -> Node:
    """The side with its digits read in another base, wherever they can be."""

    def change(node: Node) -> Node:
        whole, _, places = node.name.partition(".")
        if node.op != "number" or not (whole + places).isdigit() or int(max(node.name)) >= base:
            return node
        return number(Fraction(int(whole + places, base), base ** len(places)))

    return rewrite(side, change)


def _other_base(context: Context, link: Link) -> Excuse | None:
    """In binary either side may be in figures of ten. Any slip in a carry is true in some base."""
    left, right = link.left, link.right
    digits = "".join(part.name for side in (left, right) for part in numbers_in(side))
    a, b = in_base(left, 2), in_base(right, 2)
    if _equal(a, b) and set(digits) <= set("01."):
        return "ordinary"
    usable = (base for base in (8, 16) if digits.isdigit() and int(max(digits)) < base)
    pairs = [(a, right), (left, b), *((in_base(left, n), in_base(right, n)) for n in usable)]
    return "possible" if any(_equal(*pair) for pair in pairs) else None


def _equal(left: Node, right: Node) -> bool:
    return (value := exact_value(left)) is not None and value == exact_value(right)


def _other_marks(context: Context, link: Link) -> Excuse | None:
    """A point groups the thousands, and a comma starts the decimals."""

    def change(node: Node) -> Node:
        if node.op != "number" or not _GROUPED.fullmatch(node.name):
            return node
        name = node.name.replace(".", "").replace(",", ".")
        return Node("number", (), name, node.start, node.end, Fraction(name))

    left, right = rewrite(link.left, change), rewrite(link.right, change)
    changed = left is not link.left or right is not link.right
    return "ordinary" if changed and agree(left, right, Allowance()) else None


def _other_punctuation(context: Context, link: Link) -> Excuse | None:
    """Brackets for a loss, a mixed number or `(-1^2)`; a dash for a range; a colon for a pause."""
    left, right = link.left, link.right
    core = right.args[0] if right.op == "unit" else right
    span = _RANGE.match(context.text, right.start)
    ends = [min(figures(end), default=0) for end in span.groups()] if span else (0, 0)

    def regrouped(node: Node) -> Node:
        bracketed = node.name == "juxtaposed" and [a.bare.op for a in node.args] == [
            "number",
            "div",
        ]
        if node.op == "group" and node.args[0].op == "neg" and node.args[0].args[0].op == "pow":
            base, exponent = node.args[0].args[0].args
            return Node("pow", (Node("neg", (base,)), exponent))
        return Node("add", node.args) if bracketed else node

    other = [
        *[(Node("neg", (left,)), right)]
        * (core.op == "group" and core.name == "(" and is_figure(core)),
        *[(part, right) for part in left.args[-1:] if left.op == "ratio"],
        *[(tree, right) for tree in [rewrite(left, regrouped)] if tree is not left],
    ]
    ranged = ends[0] < ends[1] and len(terms(right)) == 2 and right.end == context.claim.end
    return "ordinary" if ranged or any(agree(*pair, Allowance()) for pair in other) else None


def _noted_beside(context: Context, link: Link) -> Excuse | None:
    """The result is followed by a note, or by the rest of itself: "6 + 9 = 5, carry 1"."""
    true, stated = exact_value(link.left), exact_value(link.right)
    head, *rest = terms(link.right)
    if rest and link.right.end == context.claim.end and is_figure(head) and _equal(link.left, head):
        return "ordinary"
    if not isinstance(true, int) or true < 10 or stated != true % 10:
        return None
    return "ordinary" if true // 10 in figures(context.after) else "possible"


def _other_letter(context: Context, link: Link) -> Excuse | None:
    """An `i` that is written once, with nothing to cancel it, is an unknown such as a rate."""
    nodes = (node for side in (link.left, link.right) for node in side.walk())
    once = sum(node.name == "i" for node in nodes) == 1
    return "ordinary" if once and not (link.left.has("pow") or link.right.has("pow")) else None


_CONVENTIONS = (
    _other_letter,
    _other_units,
    _significant_figures,
    _rounded_operands,
    _whole_division,
    _other_base,
    _other_marks,
    _other_punctuation,
    _noted_beside,
)
