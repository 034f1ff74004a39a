"""Points, vectors and matrices, held as tuples of values."""

from collections.abc import Callable
from fractions import Fraction

from thinkpause.checking.absolute import size_of
from thinkpause.checking.maths.functions import (
    Number,
    TooLarge,
    Undecidable,
    bounded,
    divide,
    power,
)

Value = Number | tuple["Value", ...]
_LARGEST = 8


def scalar(value: Value) -> Number:
    if isinstance(value, tuple):
        raise Undecidable("a number is needed")
    return value


def _rows(value: Value) -> list[list[Number]]:
    if not isinstance(value, tuple) or not value or len(value) > _LARGEST:
        raise Undecidable("a small matrix is needed")
    return [list(map(scalar, row)) if isinstance(row, tuple) else [row] for row in value]


def add(left: Value, right: Value) -> Value:
    if not isinstance(left, tuple) and not isinstance(right, tuple):
        return bounded(left + right)
    if isinstance(left, tuple) and isinstance(right, tuple) and len(left) == len(right):
        return tuple(map(add, left, right))
    raise Undecidable("a number is needed")


def multiply(left: Value, right: Value) -> Value:
    """Scaling, the product of matrices, or the dot product of two vectors."""
    if not isinstance(left, tuple):
        if isinstance(right, tuple):
            return tuple(multiply(left, part) for part in right)
        return bounded(left * right)
    if not isinstance(right, tuple):
        return multiply(right, left)
    first, second = _rows(left), _rows(right)
    if len(first) == len(second) and len(first[0]) == len(second[0]) == 1:
        return _dot([row[0] for row in first], [row[0] for row in second])
    columns = [list(column) for column in zip(*second, strict=True)]
    rows = tuple(tuple(_dot(row, column) for column in columns) for row in first)
    return tuple(row[0] for row in rows) if len(columns) == 1 else rows


def _dot(left: list[Number], right: list[Number]) -> Number:
    return bounded(sum(a * b for a, b in zip(left, right, strict=True)))


def cross(left: Value, right: Value) -> Value:
    ((a,), (b,), (c,)), ((x,), (y,), (z,)) = _rows(left), _rows(right)
    return (b * z - c * y, c * x - a * z, a * y - b * x)


def matrix_power(base: Value, exponent: Value) -> Value:
    rows = _rows(base)
    if len(rows) != len(rows[0]) or not isinstance(exponent, int) or exponent == 0:
        raise Undecidable("only whole powers of square matrices are covered")
    if abs(exponent) > 100:
        raise TooLarge("the exponent is too large")
    if exponent < 0:
        span = range(len(rows))
        cofactors = tuple(tuple(_cofactor(rows, j, i) for j in span) for i in span)
        base, exponent = multiply(divide(1, determinant(base)), cofactors), -exponent
    result = base
    for _ in range(exponent - 1):
        result = multiply(result, base)
    return result


def _cofactor(rows: list[list[Number]], i: int, j: int) -> Number:
    minor = tuple((*row[:j], *row[j + 1 :]) for row in (*rows[:i], *rows[i + 1 :]))
    return determinant(minor) * (-1 if (i + j) % 2 else 1)


def size(value: Value) -> Number:
    """What bars mean: a matrix's determinant, a vector's length, a number's absolute value."""
    if not isinstance(value, tuple):
        return size_of(value)
    if isinstance(value[0], tuple):
        return determinant(value)
    return power(scalar(multiply(value, value)), Fraction(1, 2))


def determinant(value: Value) -> Number:
    rows = _rows(value)
    if len(rows) != len(rows[0]):
        raise Undecidable("the matrix is not square")
    result: Number = 1
    while rows:
        best = max(range(len(rows)), key=lambda index: size_of(rows[index][0]))
        pivot = rows.pop(best)
        if pivot[0] == 0:
            return 0
        result = bounded(result * pivot[0] * (-1) ** best)
        rows = [
            [a - divide(row[0], pivot[0]) * b for a, b in zip(row[1:], pivot[1:], strict=True)]
            for row in rows
        ]
    return result


OF_ARRAYS: dict[str, Callable[..., Value]] = {
    "abs": size,
    "cross": cross,
    "det": determinant,
    "transpose": lambda value: tuple(zip(*_rows(value), strict=True)),
    "tr": lambda value: sum(row[at] for at, row in enumerate(_rows(value)) if at < len(row)),
    "part": lambda value, at: _rows(value)[at][0],
}
