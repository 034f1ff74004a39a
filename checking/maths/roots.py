"""Roots of an expression in one unknown, with the other names held at given values."""

from fractions import Fraction
from itertools import pairwise, product, zip_longest
from typing import NamedTuple

from thinkpause.checking import limits
from thinkpause.checking.absolute import size_of
from thinkpause.checking.maths.estimate import estimate
from thinkpause.checking.maths.evaluate import CALCULUS, Point, value_of
from thinkpause.checking.maths.functions import INEXACT, Number, Undecidable, bounded, divide, power
from thinkpause.checking.reader.tree import Node, terms

Polynomial = list[Number]
"""Coefficients, constant first."""
_GRID = sorted(
    {sign * size for sign in (1, -1) for size in (0, 0.01, 0.1, *(n / 2 for n in range(1, 25)))}
    | {sign * 1.5**power for sign in (1, -1) for power in range(7, 34)}
)


class Roots(NamedTuple):
    values: list[Number]
    complete: bool
    """Whether there are certainly no others."""

    @property
    def real(self) -> list[int | Fraction | float]:
        return sorted(value for value in self.values if not isinstance(value, complex))


def vanishes(tree: Node, point: Point, tolerance: float = 1e-7) -> bool | None:
    """Whether a sum is zero at a point: exactly if all is rational, else relative to its terms."""
    if "terms" not in tree.memo:
        sides = [(side.args[0], -1) if side.op == "neg" else (side, 1) for side in terms(tree)]
        tree.memo["terms"] = [(term, sign) for side, sign in sides for term in terms(side)]
    total: Number = 0
    scale = 0.0
    for term, sign in tree.memo["terms"]:
        value = estimate(term, point)
        if value is None:
            return None
        total, scale = total + sign * value, scale + size_of(value)
    if size_of(total) > tolerance * scale + 1e-9:
        return False
    if total and tolerance <= 1e-6 and not any(isinstance(point[n], INEXACT) for n in tree.free):
        exact = value_of(tree, point)
        return exact == 0 or isinstance(exact, INEXACT)
    return True


def roots(tree: Node, name: str, point: Point | None = None, *, search: bool = True) -> Roots:
    """All roots of a rational function. For anything else, the real ones that a search finds."""
    point = point or {}
    if not tree.ops.isdisjoint(CALCULUS):
        return Roots([], False)
    fraction = as_fraction(tree, name, point)
    if fraction is None:
        return Roots(_search(tree, name, point) if search else [], False)
    try:
        found = polynomial_roots(fraction[0])
    except ArithmeticError:
        return Roots([], False)
    if len(fraction[1]) > 1:
        found = [root for root in found if value_of(tree, {**point, name: root}) is not None]
    return Roots(found, any(fraction[0]))


def as_fraction(tree: Node, name: str, point: Point) -> tuple[Polynomial, Polynomial] | None:
    """The tree as one polynomial over another."""
    try:
        top, bottom = _fraction(tree, name, point)
    except ArithmeticError:
        return None
    return top, bottom


def _fraction(node: Node, name: str, point: Point) -> tuple[Polynomial, Polynomial]:
    if node.op == "number":
        return [node.number], [1]
    if name not in node.free:
        value = (
            estimate(node, point)
            if node.free and _is_inexact(node, point)
            else value_of(node, point)
        )
        if value is None:
            raise Undecidable
        return [value], [1]
    if node.key is not None:
        return [0, 1], [1]
    if node.op not in ("add", "mul", "div", "neg", "pow", "group", "unit", "percent"):
        raise Undecidable
    top, bottom = _fraction(node.args[0], name, point)
    if node.op in ("neg", "percent"):
        return [-c if node.op == "neg" else divide(c, 100) for c in top], bottom
    if node.op == "pow":
        exponent = None if name in node.args[1].free else value_of(node.args[1], point)
        if not isinstance(exponent, int) or size_of(exponent) > limits.DEGREE:
            raise Undecidable
        over: Polynomial = [1]
        under: Polynomial = [1]
        for _ in range(abs(exponent)):
            over, under = _times(over, top), _times(under, bottom)
        return (over, under) if exponent >= 0 else (under, over)
    for arg in node.args[1:]:
        over, under = _fraction(arg, name, point)
        if node.op == "mul":
            top, bottom = _times(top, over), _times(bottom, under)
        elif node.op == "div":
            top, bottom = _times(top, under), _times(bottom, over)
        elif bottom == under:
            top = _plus(top, over)
        else:
            top, bottom = _plus(_times(top, under), _times(over, bottom)), _times(bottom, under)
    if not any(bottom):
        raise Undecidable
    return top, bottom


def _is_inexact(node: Node, point: Point) -> bool:
    return type(point.get(next(iter(node.free)))) is float


def _plus(left: Polynomial, right: Polynomial) -> Polynomial:
    total: Polynomial = []
    for a, b in zip_longest(left, right, fillvalue=0):
        both = a + b
        total.append(
            0 if isinstance(both, INEXACT) and size_of(both) < 1e-12 * size_of(a) else both
        )
    return _trimmed(total)


def _times(left: Polynomial, right: Polynomial) -> Polynomial:
    if right == [1]:
        return left
    if len(left) == 1 or len(right) == 1:
        (factor,), other = (left, right) if len(left) == 1 else (right, left)
        return _trimmed([bounded(factor * coefficient) for coefficient in other])
    if len(left) + len(right) - 2 > limits.DEGREE:
        raise Undecidable
    product: Polynomial = [0] * (len(left) + len(right) - 1)
    for i, a in enumerate(left):
        for j, b in enumerate(right):
            product[i + j] = bounded(product[i + j] + a * b)
    return _trimmed(product)


def _trimmed(polynomial: Polynomial) -> Polynomial:
    while len(polynomial) > 1 and polynomial[-1] == 0:
        polynomial.pop()
    return polynomial


def polynomial_roots(polynomial: Polynomial) -> list[Number]:
    """Distinct roots, exact where they are rational."""
    if len(polynomial) < 2:
        return []
    if polynomial[0] == 0:
        found = [0, *polynomial_roots(polynomial[1:])]
    elif len(polynomial) == 2:
        found = [divide(-polynomial[0], polynomial[1])]
    elif len(polynomial) == 3:
        c, b, a = polynomial
        root = power(b * b - 4 * a * c, Fraction(1, 2))
        far = -b - root if size_of(-b - root) >= size_of(-b + root) else -b + root
        found = [divide(far, 2 * a), divide(2 * c, far)]
    else:
        found = _higher_roots(polynomial)
    distinct: list[Number] = []
    for value in found:
        if isinstance(value, complex) and size_of(value.imag) < 1e-9 * size_of(value):
            value = value.real
        if not any(
            value == other or size_of(value - other) < 1e-9 * size_of(value) for other in distinct
        ):
            distinct.append(value)
    return distinct


def divided(top: Polynomial, bottom: Polynomial) -> tuple[Polynomial, Polynomial]:
    """The quotient and the remainder."""
    rest, quotient = list(top), []
    while len(rest) >= len(bottom):
        lead = divide(rest.pop(), bottom[-1])
        quotient.append(lead)
        for offset, coefficient in enumerate(reversed(bottom[:-1]), 1):
            rest[-offset] -= lead * coefficient
    return quotient[::-1], _trimmed(rest)


def common_factor(first: Polynomial, second: Polynomial) -> Polynomial:
    while any(second):
        first, second = second, divided(first, second)[1]
    return first


def _higher_roots(polynomial: Polynomial) -> list[Number]:
    """With exact coefficients, repeats and rational roots are divided out exactly."""
    rational = all(isinstance(c, int | Fraction) for c in polynomial)
    slope: Polynomial = [k * c for k, c in enumerate(polynomial) if k]
    if rational and len(common := common_factor(polynomial, slope)) > 1:
        return polynomial_roots(divided(polynomial, common)[0])
    import numpy  # Few solutions have an equation of this degree, and the import takes 0.1 s.

    monic = numpy.array([complex(divide(c, polynomial[-1])) for c in reversed(polynomial)])
    if not numpy.isfinite(monic).all():
        raise Undecidable("the coefficients are too large")
    guesses = [complex(root) for root in numpy.roots(monic)]
    for guess, denominator in product(guesses if rational else (), (1, 1000)):
        root = bounded(Fraction(guess.real).limit_denominator(denominator))
        quotient, rest = divided(polynomial, [-root, 1])
        if not any(rest):
            return [root, *polynomial_roots(quotient)]
    return list(guesses)


def _search(tree: Node, name: str, point: Point) -> list[Number]:
    def at(x: float) -> float | None:
        value = estimate(tree, {**point, name: float(x)})
        return (
            None
            if value is None or isinstance(value, complex) or size_of(value) > 1e300
            else float(value)
        )

    samples = [(x, at(x)) for x in _GRID]
    found = [x for x, y in samples if y == 0]
    for (low, a), (high, b) in sorted(
        pairwise(samples), key=lambda pair: size_of(pair[0][0] - 0.2)
    ):
        if a and b and (a < 0) != (b < 0) and len(found) < 8:
            for _ in range(45):
                middle = (low + high) / 2
                low, high = (middle, high) if ((at(middle) or 0) < 0) == (a < 0) else (low, middle)
            found += [high] if vanishes(tree, {**point, name: high}) else []
    return [_tidied(x) for x in found[:8]]


def _tidied(value: float) -> Number:
    near = Fraction(value).limit_denominator(100)
    return bounded(near) if size_of(near - value) <= 1e-10 * max(1, size_of(value)) else value


def is_root(zero: Node, name: str, value: Number) -> bool:
    """For a real value, every root and logarithm in the expression must be real too."""
    inside = (
        value_of(node, {name: value}) for node in zero.walk() if node.op == "call" and node.free
    )
    unreal = not isinstance(value, complex) and any(isinstance(part, complex) for part in inside)
    return not unreal and vanishes(zero, {name: value}) is True
