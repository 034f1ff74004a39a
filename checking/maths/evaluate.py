"""The value of a tree: exact rationals where possible, else floating point, in bounded time."""

import cmath
import math
from collections.abc import Callable, Mapping

from thinkpause.checking import limits
from thinkpause.checking.absolute import size_of
from thinkpause.checking.maths import arrays, calculus
from thinkpause.checking.maths.arrays import Value, scalar
from thinkpause.checking.maths.functions import (
    FUNCTIONS,
    INEXACT,
    Number,
    TooLarge,
    Undecidable,
    Undefined,
    bounded,
    divide,
    integer,
    power,
)
from thinkpause.checking.reader.printing import show_value
from thinkpause.checking.reader.tree import ATOMS, WRAPPERS, Exact, Node, branches

Point = Mapping[str, Number]
_CONSTANTS: dict[str, Number] = {"π": math.pi, "e": math.e, "i": 1j, "∞": math.inf}
_NOWHERE: Point = {}
ANCHOR = 0.61
"""An indefinite integral is valued from here, which fixes its constant."""
CALCULUS = frozenset({"derivative", "integral", "limit", "sum", "product"})


def evaluate(node: Node, point: Point = _NOWHERE) -> Value:
    """Raises `Undecidable`, or its kinds `Undefined` and `TooLarge`."""
    try:
        result = _Evaluator(point).value(node)
    except OverflowError as error:
        raise TooLarge("the result is too large") from error
    except (ZeroDivisionError, ValueError) as error:
        raise Undefined("it is outside the domain of a function") from error
    except (TypeError, IndexError) as error:
        raise Undecidable("a function has the wrong number of arguments") from error
    if isinstance(result, INEXACT) and not cmath.isfinite(result):
        raise Undecidable("the result is not finite")
    return result


def value_of(node: Node, point: Point = _NOWHERE) -> Number | None:
    """The number that a tree stands for, if it has one."""
    if node.op == "number":
        return node.number
    if node.free:
        return _number(node, point) if point else None
    if node.value is ...:
        node.value = _number(node, _NOWHERE)
    return node.value


def _number(node: Node, point: Point) -> Number | None:
    try:
        result = evaluate(node, point)
    except Undecidable:
        return None
    return None if isinstance(result, tuple) else result


def exact_value(node: Node) -> Exact | None:
    result = value_of(node)
    return None if isinstance(result, INEXACT) else result


class _Evaluator:
    __slots__ = ("fuel", "point")

    def __init__(self, point: Point) -> None:
        self.point = point
        self.fuel = limits.TERMS // 10 if point else limits.TERMS

    def value(self, node: Node) -> Value:
        op = node.op
        if op == "number":
            return node.number
        if op in WRAPPERS:
            return self.value(node.args[0])
        if node.value is not ... and node.value is not None:
            return node.value
        rule = _RULES.get(op)
        if rule is None:
            raise Undecidable(f"{node} has no single value")
        return rule(self, node)

    def number(self, node: Node) -> Number:
        return node.number if node.op == "number" else scalar(self.value(node))

    def name(self, node: Node) -> Value:
        found = self.point.get(node.key or "")
        if found is None:
            raise Undecidable(f"{node.key} has no value")
        return found

    def constant(self, node: Node) -> Value:
        if node.name not in _CONSTANTS:
            raise Undecidable(f"{node.name} is not a number")
        return _CONSTANTS[node.name]

    def add(self, node: Node) -> Value:
        parts = [self.value(arg) for arg in node.args]
        total = parts[0]
        for part in parts[1:]:
            total = arrays.add(total, part)
        if isinstance(total, INEXACT):
            # What is left after near-total cancellation is rounding noise.
            largest = max([size_of(scalar(part)) for part in parts])
            if size_of(total) < 1e-13 * largest:
                return 0.0
        return total

    def mul(self, node: Node) -> Value:
        total = self.value(node.args[0])
        for arg in node.args[1:]:
            total = arrays.multiply(total, self.value(arg))
        return total

    def div(self, node: Node) -> Value:
        top, bottom = self.value(node.args[0]), self.number(node.args[1])
        if isinstance(top, tuple):
            return arrays.multiply(top, divide(1, bottom))
        return divide(top, bottom)

    def pow(self, node: Node) -> Value:
        base, exponent = self.value(node.args[0]), self.number(node.args[1])
        if isinstance(base, tuple):
            return arrays.matrix_power(base, exponent)
        return self._charged(power(base, exponent))

    def _charged(self, result: Number) -> Number:
        if not isinstance(result, INEXACT):
            top, bottom = result.as_integer_ratio()
            self._spend((top.bit_length() + bottom.bit_length()) // 200)
        return result

    def _spend(self, amount: int) -> None:
        self.fuel -= amount
        if self.fuel < 0:
            raise TooLarge("there are too many terms")

    def call(self, node: Node) -> Value:
        args = [self.value(arg) for arg in node.args]
        if node.name in arrays.OF_ARRAYS:
            return arrays.OF_ARRAYS[node.name](*args)
        if node.name not in FUNCTIONS:
            raise Undecidable(f"{node.name} needs algebra")
        if node.name == "mod" and node.args[0].has("div", "pow", *ATOMS):
            # `3^-1 mod 19` is an inverse, and no remainder of a third.
            args[0] = integer(scalar(args[0]))
        return self._charged(FUNCTIONS[node.name](*map(scalar, args)))

    def listed(self, node: Node) -> Value:
        if node.op == "matrix" and len(node.args[0].args) == 1:
            return tuple(self.value(row.args[0]) for row in node.args)
        return tuple(map(self.value, node.args))

    def ratio(self, node: Node) -> Value:
        *parts, last = map(self.number, node.args)
        shares = tuple(divide(part, last) for part in parts)
        return shares[0] if len(shares) == 1 else shares

    def _function(self, node: Node) -> calculus.Function:
        """The first operand as a function of the bound variable."""
        body, name, outer = node.args[0], node.name, self.point
        if any(part.op in ("apply", "index") and _mentions(part, name) for part in body.walk()):
            raise Undecidable("an unknown function depends on the variable")
        cost = 1 + sum(1 for _ in body.walk()) // 10

        def function(at: Number) -> Number:
            self._spend(cost)
            self.point = {**outer, name: at}
            try:
                return self.number(body)
            finally:
                self.point = outer

        return function

    def series(self, node: Node) -> Value:
        if node.free:
            return self._series(node)
        # Looking for a wrong sign evaluates the same sum many times.
        if "value" not in node.memo:
            try:
                node.memo["value"] = self._series(node)
            except Undecidable as error:
                node.memo["value"] = error
        value: Value | Undecidable = node.memo["value"]
        if isinstance(value, Undecidable):
            raise value
        return value

    def _series(self, node: Node) -> Value:
        term, first, last = self._function(node), *map(self.number, node.args[1:])
        if last == math.inf and node.op == "sum":
            return calculus.series(term, integer(first))
        indices = range(integer(first), integer(last) + 1)
        if indices.stop - indices.start > self.fuel:
            raise TooLarge("there are too many terms")
        total: Number = int(node.op == "product")
        for index in indices:
            total = bounded(total + term(index) if node.op == "sum" else total * term(index))
            self._charged(total)
        return total

    def _variable(self, node: Node) -> Number:
        if node.name not in self.point:
            raise Undecidable(f"{node.name} has no value")
        return self.point[node.name]

    def integral(self, node: Node) -> Value:
        ends = list(map(self.number, node.args[1:])) or [ANCHOR, self._variable(node)]
        return calculus.integral(self._function(node), *ends)

    def derivative(self, node: Node) -> Value:
        return calculus.derivative(self._function(node), self._variable(node))

    def limit(self, node: Node) -> Value:
        if any(n.number > 16 or n.name in ("abs", "floor", "ceil") for n in node.args[0].walk()):
            raise Undecidable("the function may change beyond the points that are tried")
        side = integer(self.number(node.args[2])) if len(node.args) > 2 else 0
        return calculus.limit(self._function(node), self.number(node.args[1]), side)

    def between(self, node: Node) -> Value:
        function, lower, upper = self._function(node), *map(self.number, node.args[1:])
        return bounded(function(upper) - function(lower))


def _mentions(node: Node, name: str) -> bool:
    return any(part.op == "symbol" and part.name == name for part in node.walk())


_RULES: dict[str, Callable[[_Evaluator, Node], Value]] = {
    **dict.fromkeys(("symbol", "apply", "index"), _Evaluator.name),
    **dict.fromkeys(("base", "clock"), lambda self, node: node.number),
    **dict.fromkeys(("add", "mixed"), _Evaluator.add),
    **dict.fromkeys(("tuple", "matrix", "row"), _Evaluator.listed),
    **dict.fromkeys(("sum", "product"), _Evaluator.series),
    **{op: getattr(_Evaluator, op) for op in ("constant", "mul", "div", "pow", "call", "ratio")},
    **{op: getattr(_Evaluator, op) for op in ("integral", "derivative", "limit", "between")},
    "neg": lambda self, node: arrays.multiply(-1, self.value(node.args[0])),
    "percent": lambda self, node: divide(self.number(node.args[0]), 100),
    "degree": lambda self, node: self.number(node.args[0]) * math.pi / 180,
    "scale": lambda self, node: bounded(self.number(node.args[0]) * node.number),
    "at": lambda self, node: self._function(node)(self.number(node.args[1])),
}


def same(left: Value, right: Value, tolerance: float = 1e-9) -> bool:
    """Equal: exactly for rationals, and to a relative tolerance for anything else."""
    if isinstance(left, tuple) or isinstance(right, tuple):
        if not (isinstance(left, tuple) and isinstance(right, tuple)) or len(left) != len(right):
            return False
        return all(same(a, b, tolerance) for a, b in zip(left, right, strict=True))
    if left == right:
        return True
    if not isinstance(left, INEXACT) and not isinstance(right, INEXACT):
        return False
    try:
        gap = size_of(left - right)
        return gap <= tolerance * max(size_of(left), size_of(right)) or (
            gap < 1e-12 and 0 in (left, right)
        )
    except OverflowError:
        return False


def tolerance_for(*nodes: Node) -> float:
    """Numerical calculus is good to fewer digits than the rest."""
    for node in nodes:
        if not node.ops.isdisjoint(CALCULUS):
            return 1e-5
    return 1e-9


def valued_text(node: Node) -> str:
    """The value of a tree as text, whether it is a number, a vector or two values joined by ±."""

    def text(value: Value) -> str:
        return f"({', '.join(map(text, value))})" if isinstance(value, tuple) else show_value(value)

    try:
        return " or ".join(text(evaluate(branch)) for branch in branches(node))
    except Undecidable:
        return str(node)


def in_order(left: Value, mark: str, right: Value) -> bool | None:
    """`left < right` and the like. None unless both are real."""
    if isinstance(left, tuple | complex) or isinstance(right, tuple | complex):
        return None
    return mark in "≤≥" if same(left, right) else (left < right) == (mark in "<≤")
