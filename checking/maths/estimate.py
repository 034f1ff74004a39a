"""Floating-point values, fast: a tree becomes closures once, to be tried at many points."""

import cmath
import operator
from collections.abc import Callable
from fractions import Fraction

from thinkpause.checking.absolute import size_of
from thinkpause.checking.maths.evaluate import Point, value_of
from thinkpause.checking.maths.functions import FUNCTIONS, Number, Undecidable, power
from thinkpause.checking.reader.tree import ATOMS, Node

Function = Callable[[Point], Number]
_SMALL_POWER = 64


def estimate(node: Node, point: Point) -> Number | None:
    """As `value_of`, but never exact beyond what a float holds."""
    try:
        value: Number = (node.function or compiled(node))(point)
        return value if cmath.isfinite(value) else None
    except (ArithmeticError, ValueError, TypeError, KeyError):
        return None


def compiled(node: Node) -> Function:
    if node.function is None:
        node.function = _compile(node)
    return node.function


def _compile(node: Node) -> Function:
    op = node.op
    if op in ATOMS:
        return operator.itemgetter(node.key or "")
    if not node.free:
        return _constant(value_of(node))
    if op in ("group", "unit"):
        return compiled(node.args[0])
    if op not in ("add", "mul", "div", "neg", "pow", "call") or node.has("tuple", "matrix"):
        return lambda point: _defined(value_of(node, point))
    first, *rest = map(compiled, node.args)
    if op == "neg":
        return lambda point: -first(point)
    if op == "call":
        if (function := FUNCTIONS.get(node.name)) is None:
            return _constant(None)
        if not rest:
            return lambda point: function(first(point))
        return lambda point: function(first(point), *[each(point) for each in rest])
    if op == "pow":
        return _power(first, rest[0], node.args[1])
    if len(rest) != 1:
        return _folded(op == "add", first, rest)
    second = rest[0]
    if op == "div":
        return lambda point: first(point) / second(point)
    if op == "add":
        return lambda point: first(point) + second(point)
    return lambda point: first(point) * second(point)


def _defined(value: Number | None) -> Number:
    if value is None:
        raise Undecidable
    return value


def _constant(value: Number | None) -> Function:
    if value is None:
        return lambda point: _defined(None)
    number = value * 1.0 if type(value) is Fraction or size_of(value) > 2**53 else value
    return lambda point: number


def _power(base: Function, exponent: Function, tree: Node) -> Function:
    fixed = value_of(tree)
    if isinstance(fixed, int) and abs(fixed) <= _SMALL_POWER:
        return lambda point: (1.0 * base(point)) ** fixed
    if fixed is not None:
        return lambda point: power(1.0 * base(point), fixed)
    return lambda point: power(1.0 * base(point), exponent(point))


def _folded(adds: bool, first: Function, rest: list[Function]) -> Function:
    def total(point: Point) -> Number:
        value = first(point)
        for term in rest:
            value += term(point)
        return value

    def product(point: Point) -> Number:
        value = 1.0 * first(point)
        for factor in rest:
            value *= factor(point)
        return value

    return total if adds else product
