"""The functions that the reader knows, exact where the result is rational."""

import cmath
import math
from collections.abc import Callable
from fractions import Fraction
from typing import Final

from thinkpause.checking import limits
from thinkpause.checking.absolute import size_of
from thinkpause.checking.reader.tree import Exact

Number = int | Fraction | float | complex
INEXACT: Final = (float, complex)
"""For `isinstance`, which is many times slower at finding that something is no `Fraction`."""
_HALF = Fraction(1, 2)


class Undecidable(ArithmeticError):
    """No value can be given: a name is unknown, or the work would be past a limit."""


class Undefined(Undecidable):
    """The expression has no value, as with a division by zero."""


class TooLarge(Undecidable):
    """An exact result would be past the limit on digits or terms."""


def bounded(value: Number) -> Number:
    if isinstance(value, int):
        size = value.bit_length()
    elif isinstance(value, INEXACT):
        return value
    else:
        top, bottom = value.as_integer_ratio()
        if bottom == 1:
            return bounded(top)
        size = top.bit_length() + bottom.bit_length()
    if size > limits.BITS:
        raise TooLarge("the result has too many digits")
    return value


def real(value: Number) -> Exact | float:
    if isinstance(value, complex):
        if size_of(value.imag) > 1e-10 * size_of(value):
            raise Undefined("the value is not real")
        return value.real
    return value


def integer(value: Number) -> int:
    plain = real(value)
    if isinstance(plain, float) and size_of(plain) > 1e14:
        raise Undecidable("the value is not known to the last digit")
    nearest = round(plain)
    if size_of(plain - nearest) > (1e-9 if isinstance(plain, float) else 0):
        raise Undefined("a whole number is needed")
    return nearest


def divide(top: Number, bottom: Number) -> Number:
    if not bottom:
        raise Undefined("division by zero")
    if isinstance(top, int) and isinstance(bottom, int):
        return top // bottom if top % bottom == 0 else Fraction(top, bottom)
    return bounded(top / bottom)


def power(base: Number, exponent: Number) -> Number:
    if not base and (isinstance(exponent, complex) or exponent < 0):
        raise Undefined("division by zero")
    if isinstance(exponent, int):
        if isinstance(base, INEXACT):
            result: Number = base**exponent
            if result == 0 and base != 0:
                raise TooLarge("the result is too close to zero")
            return result
        size = max(base.numerator.bit_length(), base.denominator.bit_length()) - 1
        if size * size_of(exponent) > limits.BITS:
            raise TooLarge("the exponent is too large")
        return bounded((Fraction(base) if exponent < 0 else base) ** exponent)
    if not isinstance(exponent, INEXACT) and not isinstance(base, complex):
        if base < 0 and exponent.denominator % 2:
            return power(-power(-base, Fraction(1, exponent.denominator)), exponent.numerator)
        if not isinstance(base, float) and base >= 0 and exponent.denominator <= 64:
            top, bottom = (_whole_root(n, exponent.denominator) for n in base.as_integer_ratio())
            if top is not None and bottom is not None:
                return power(divide(top, bottom), exponent.numerator)
    if isinstance(base, complex) or isinstance(exponent, complex) or base < 0:
        return complex(base) ** complex(exponent)
    return math.pow(base, exponent)


def _whole_root(value: int, degree: int) -> int | None:
    guess = math.isqrt(value) if degree == 2 else round(value ** (1 / degree))
    return guess if guess**degree == value else None


def _counted(value: Number) -> int:
    count = integer(value)
    if count < 0:
        raise Undefined("a count can't be negative")
    return count


def _small(value: Number) -> int:
    count = _counted(value)
    if count * count.bit_length() > limits.BITS:
        raise TooLarge("the factorial is too large")
    return count


def _choices(count: Callable[[int, int], int]) -> Callable[[Number, Number], Number]:
    def choose(n: Number, k: Number) -> Number:
        total, taken = _counted(n), _counted(k)
        work = min(taken, size_of(total - taken)) if count is math.comb else taken
        if work * total.bit_length() > limits.BITS:
            raise TooLarge("the count is too large")
        return count(total, taken)

    return choose


def _rounder(exact: Callable[[Exact | float], int]) -> Callable[[Number], Number]:
    def rounded(value: Number) -> Number:
        plain = real(value)
        if isinstance(plain, float) and size_of(plain - round(plain)) < 1e-12 * max(
            1, size_of(plain)
        ):
            return integer(plain)
        return exact(plain)

    return rounded


def _analytic(name: str) -> Callable[[Number], Number]:
    on_reals, on_complex = getattr(math, name), getattr(cmath, name)
    periodic = name in ("sin", "cos", "tan")

    def function(value: Number) -> Number:
        result: Number = on_complex(value) if isinstance(value, complex) else on_reals(value)
        if periodic and size_of(value) > 1e7:
            raise Undecidable("the angle is too large")
        if periodic and size_of(result) > 1e13:
            raise Undefined("the tangent has no value there")
        return 0.0 if periodic and size_of(result) < 1e-14 * size_of(value) else result

    return function


_sin, _cos, _tan, _ln = map(_analytic, ("sin", "cos", "tan", "log"))


def _log(value: Number, base: Number | None = None) -> Number:
    return _ln(value) if base is None else divide(_ln(value), _ln(base))


def _modulo(value: Number, modulus: Number) -> Number:
    if modulus == 0:
        raise Undefined("division by zero")
    if isinstance(value, int | Fraction) and isinstance(modulus, int | Fraction):
        return bounded(value % modulus)
    # Next to a multiple of the modulus, a rounding error would change the whole result.
    return integer(value) % integer(modulus)


def _round(value: Number, places: Number = 0) -> Number:
    scale = power(10, integer(places))
    size = math.floor(size_of(Fraction(real(value * scale))) + Fraction(1, 2))
    return divide(size if real(value) >= 0 else -size, scale)


def _several(pick: Callable[[list[Number]], Number]) -> Callable[..., Number]:
    return lambda first, second, *rest: bounded(pick([first, second, *rest]))


FUNCTIONS: dict[str, Callable[..., Number]] = {
    "sin": _sin,
    "cos": _cos,
    "tan": _tan,
    "cot": lambda x: divide(_cos(x), _sin(x)),
    "sec": lambda x: divide(1, _cos(x)),
    "csc": lambda x: divide(1, _sin(x)),
    **{f"arc{name}": _analytic(f"a{name}") for name in ("sin", "cos", "tan")},
    **{name: _analytic(name) for name in ("sinh", "cosh", "tanh", "exp")},
    "ln": _ln,
    "log": _log,
    "lg": lambda x: _log(x, 10),
    "sqrt": lambda x: power(x, _HALF),
    "cbrt": lambda x: power(x, Fraction(1, 3)),
    "root": lambda x, n: power(x, divide(1, n)),
    "pow": power,
    "abs": abs,
    "floor": _rounder(math.floor),
    "ceil": _rounder(math.ceil),
    "round": _round,
    "mod": _modulo,
    "gcd": _several(lambda values: math.gcd(*map(integer, values))),
    "lcm": _several(lambda values: math.lcm(*map(integer, values))),
    "min": _several(lambda values: min(map(real, values))),
    "max": _several(lambda values: max(map(real, values))),
    "digitsum": lambda n: sum(map(int, str(_counted(n)))),
    "factorial": lambda n: math.factorial(_small(n)),
    "factorial2": lambda n: math.prod(range(_small(n), 0, -2)),
    "binomial": _choices(math.comb),
    "perm": _choices(math.perm),
}
TRIGONOMETRIC = frozenset({"sin", "cos", "tan", "cot", "sec", "csc"})
DISCRETE = frozenset({"factorial", "factorial2", "binomial", "perm", "gcd", "lcm", "mod"})
