"""Whether two answers that have been read are the same in value."""

import re
from collections.abc import Callable, Sequence
from fractions import Fraction

from thinkpause.checking.absolute import size_of
from thinkpause.checking.maths import units
from thinkpause.checking.maths.evaluate import evaluate, exact_value, same, value_of
from thinkpause.checking.maths.exact import equal
from thinkpause.checking.maths.readings import in_base_units, measures
from thinkpause.checking.maths.sampling import identical, proportional
from thinkpause.checking.reader.answer_forms import Answer
from thinkpause.checking.reader.tree import Node, difference, is_figure, numbers_in

_ORDERED = ("tuple", "interval", "matrix", "row", "ratio", "remainder")


def same_answer(want: Answer, got: Answer) -> bool:
    if len(want.parts) == 1 and len(got.parts) == 2 and all(map(measures, got.parts)):
        # "1 hour, or 60 minutes" is one answer.
        return _same(*got.parts) and any(_same(want.parts[0], part) for part in got.parts)
    if len(want.parts) == len(got.parts) == 1:
        (a,), (b,) = want.parts, got.parts
        if not a.free and _names_a_quantity(b, loosely=True):
            return _same(a, b.args[1])
        if not b.free and _names_a_quantity(a, loosely=False):
            return _same(a.args[1], b)
    if all(re.fullmatch(r"[xzλ]_\d", name) for name in (*want.names, *got.names)) and (
        len(want.parts) == len(got.parts) == 2 and want.names and got.names
    ):
        return _in_any_order(want.parts, got.parts, _same)  # roots, numbered in either order
    if want.names and got.names and len(set(want.names)) > 1 and set(want.names) == set(got.names):
        if len(want.parts) != len(got.parts):
            return False
        named = dict(zip(got.names, got.parts, strict=True))
        return all(
            _same(part, named[name]) for name, part in zip(want.names, want.parts, strict=True)
        )
    for one, other in ((want, got), (got, want)):
        if len(set(one.names)) > 1 and len(other.parts) == 1 and other.parts[0].op == "tuple":
            return _in_order(one.parts, other.parts[0].args)
    if len(set(want.names)) == len(set(got.names)) == 1 and set(want.names) ^ set(got.names) == {
        "x",
        "y",
    }:
        return False
    return _in_any_order(want.parts, got.parts, _same)


def _names_a_quantity(part: Node, loosely: bool) -> bool:
    """`|PQ| = 5` gives a value, whereas `2x = 8` and the line `x + y = 7` are equations.

    `loosely` is for an answer that is held against a plain value, which shows what was asked.
    """
    if part.op != "relation" or part.name != "=" or part.args[1].free:
        return False
    name = part.args[0].bare
    if len(name.free) == 1 and re.fullmatch("[a-z]", min(name.free)):
        return name.op == "call" and name.name != "abs"
    if loosely:
        return name.op != "add" or all(term.free for term in name.args)
    return name.free.isdisjoint("xyz") or name.op in ("ratio", "div")


def _in_order(left: Sequence[Node], right: Sequence[Node]) -> bool:
    return len(left) == len(right) and all(map(_same, left, right))


def _in_any_order(
    left: Sequence[Node], right: Sequence[Node], equal: Callable[[Node, Node], bool]
) -> bool:
    if max(len(left), len(right)) > 100:
        return _in_order(left, right)
    return all(any(equal(a, b) for b in right) for a in left) and all(
        any(equal(a, b) for a in left) for b in right
    )


def _same(left: Node, right: Node) -> bool:
    return any(
        _same_tree(a, b)
        for a in (left, *left.others[:1])
        for b in (right, *right.others[:1])
        if _usual(a, left) and _usual(b, right)
    )


def _usual(reading: Node, side: Node) -> bool:
    """Only a time that is also a ratio has two readings as an answer."""
    return reading is side or side.op == "clock"


def _same_tree(left: Node, right: Node) -> bool:
    if measures(left) and measures(right) and measures(left) != measures(right):
        return _same_quantity(left, right)
    if left.op == right.op == "unit" and {left.name, right.name} == {"am", "pm"}:
        return False
    a, b = _column(left.bare), _column(right.bare)
    if (a.op == "relation") != (b.op == "relation"):
        # `y = 2x + 1` for `2x + 1`.
        equation, plain = (a, b) if a.op == "relation" else (b, a)
        return (
            equation.name == "=" and bool(equation.args[0].key) and _same(equation.args[1], plain)
        )
    if a.op == "relation":
        return _same_relation(a, b)
    if (a.has("matrix") or b.has("matrix")) and a.op != b.op and not (a.free or b.free):
        return same(evaluate(left), evaluate(right), 1e-12)
    if a.op in ("set", "union") or b.op in ("set", "union"):
        return a.op == b.op and a.name == b.name and _in_any_order(a.args, b.args, _same)
    if {a.op, b.op} == {"tuple", "interval"}:
        return "()" in (a.name, b.name) and _in_order(a.args, b.args)
    if a.op == b.op and a.op in _ORDERED:
        return a.name == b.name and _in_order(a.args, b.args)
    if a.op == "base" or b.op == "base":
        return _digits(a) == _digits(b) and (a.op != b.op or a.name == b.name)
    if a.op == "clock" or b.op == "clock":
        return a.op == b.op and a.number == b.number
    if a.free or b.free:
        alike = a.free == b.free and identical(a, b, signed=True) is True
        return a == b or (alike and not _differ_exactly(a, b))
    if "compound" in (a.op, b.op) and not (measures(left) and measures(right)):
        both, plain = (a, b) if a.op == "compound" else (b, a)
        return any(_same_quantity(both, Node("unit", (plain,), part.name)) for part in both.args)
    if a.has("compound") or b.has("compound"):
        return exact_value(in_base_units(left)) == exact_value(in_base_units(right))
    labelled = a.op != b.op and {a.op, b.op} & {"percent", "degree"}
    unmarked = [side.args[0] if side.op in ("percent", "degree") else side for side in (a, b)]
    return a == b or _same_number(a, b) or bool(labelled and _same_number(*unmarked))


def _differ_exactly(left: Node, right: Node) -> bool:
    """By less than sampling can see, as `x + 10^-13` does from `x`."""
    point = {name: 3 + place for place, name in enumerate(sorted(left.free))}
    a, b = value_of(left, point), value_of(right, point)
    rounded = any("." in n.name for side in (left, right) for n in numbers_in(side))
    return (
        isinstance(a, int | Fraction) and isinstance(b, int | Fraction) and a != b and not rounded
    )


def _column(node: Node) -> Node:
    """A vector as a tuple, whether it is written as a row, a column or a transposed row."""
    if node.op == "pow" and node.args[0].op in ("tuple", "matrix") and node.args[1].name == "T":
        vector = _column(node.args[0])
        return vector if vector.op == "tuple" else node
    if node.op == "matrix" and len(node.args) == 1:
        return Node("tuple", node.args[0].args)
    if node.op == "matrix" and all(len(row.args) == 1 for row in node.args):
        return Node("tuple", tuple(row.args[0] for row in node.args))
    return node


def _digits(node: Node) -> str:
    return node.name.partition("_")[0]


def _same_number(left: Node, right: Node) -> bool:
    a, b = value_of(left), value_of(right)
    if a is None or b is None:
        return False
    if _is_rounded_from(left, right) or _is_rounded_from(right, left):
        return True
    # Floating point can tell that two values differ, but not that they are equal.
    return same(a, b, 1e-12) and equal(left, right) is not False


def _is_rounded_from(decimal: Node, other: Node) -> bool:
    """A long decimal stands for the number that it was rounded from.

    Two places are enough against a float that was printed in full, as in some answer keys.
    """
    (places, digits), (other_places, other_digits) = _precision(decimal), _precision(other)
    a, b = value_of(decimal) or 0, value_of(other) or 0
    if other_places and other_digits >= 15 and size_of(a - b) <= size_of(b) / 10**12:
        return True
    if isinstance(b, int | Fraction) and 10**places % b.denominator == 0:
        return False
    printed_float = other_places >= 5 and other_digits >= 12 and places >= 2 and digits >= 3
    return (printed_float or (places >= 6 and digits >= 5)) and size_of(a - b) <= Fraction(
        1, 2 * 10**places
    )


def _precision(node: Node) -> tuple[int, int]:
    """The decimal places and significant digits of a plain decimal."""
    written = numbers_in(node)[0].name if is_figure(node) and numbers_in(node) else ""
    if "e" in written.lower() or node.has("percent", "scale"):
        return 0, 0
    return len(written.partition(".")[2]), len(re.sub(r"\D", "", written).lstrip("0"))


def _same_quantity(left: Node, right: Node) -> bool:
    a, b = value_of(in_base_units(left)), value_of(in_base_units(right))
    kinds = {units.sizes(unit)[0].dimension for unit in measures(left) | measures(right)}
    if len(kinds) > 1 and all(side.op == "unit" for side in (left, right)):
        # "5 miles per hour" is often cut short to "5 miles".
        first, second = sorted((units.unit_of(side.name) for side in (left, right)), key=len)
        return second[: len(first)] == first and _same_number(left.bare, right.bare)
    return a is not None and b is not None and len(kinds) == 1 and same(a, b)


def _same_relation(left: Node, right: Node) -> bool:
    if len(left.args) > 2 or len(right.args) > 2:
        return left.name == right.name and _in_order(left.args, right.args)
    factor = proportional(difference(*left.args), difference(*right.args))
    if factor is None or isinstance(factor, complex):
        return False
    flipped = right.name.translate(str.maketrans("<>≤≥", "><≥≤"))
    return left.name == (right.name if factor > 0 else flipped)
