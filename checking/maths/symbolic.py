"""The questions that the checker puts to SymPy. This runs in the worker process."""

import json
import sys
from collections.abc import Callable
from itertools import combinations
from types import FrameType
from typing import Any

import sympy
from sympy.core.cache import clear_cache

from thinkpause.checking import limits
from thinkpause.checking.maths.exact import packed, unpacked
from thinkpause.checking.maths.functions import Undecidable
from thinkpause.checking.maths.to_sympy import from_sympy, to_sympy
from thinkpause.checking.reader.tree import Node


class _OutOfSteps(BaseException):
    """No `Exception`, because SymPy catches those and tries another way."""


def perform(question: str, arguments: list[str]) -> list[str]:
    """The work is limited by a count of calls and not by time, so that answers are repeatable."""
    left = limits.SYMPY_CALLS // (5 if question in ("sign", "fails_on") else 1)

    importing: list[FrameType] = []

    def count(frame: FrameType, *_: object) -> Any:
        nonlocal left
        if importing:
            return None
        if frame.f_code.co_name == "<module>":
            # SymPy imports parts of itself on need, which only the first question would pay for.
            importing.append(frame)
            return imported
        left -= 1
        if left < 0:
            raise _OutOfSteps
        return None

    def imported(_: FrameType, event: str, __: object) -> Any:
        if event == "return":
            importing.clear()
        return imported

    clear_cache()
    try:
        sys.settrace(count)
        answer = QUESTIONS[question](*map(unpacked, json.loads(arguments[0])))
        return [json.dumps(packed(from_sympy(answer)))]
    except MemoryError:
        return ["out_of_memory", "SymPy ran out of memory", ""]
    except (_OutOfSteps, Exception):  # SymPy signals "can't do this" with many types.
        return [""]
    finally:
        sys.settrace(None)


def _value(tree: Node) -> Any:
    return to_sympy(tree, real=True).doit()


def _sign_of(value: Any) -> int:
    if value.is_Matrix:
        return 2 * any(map(_sign_of, value))
    if (
        value.has(sympy.Integral, sympy.Sum, sympy.Limit, sympy.nan, sympy.zoo)
        or value.free_symbols
    ):
        raise Undecidable
    try:
        # In strict mode SymPy raises unless it can vouch for every digit.
        real, imaginary = value.evalf(15, strict=True, maxn=400).as_real_imag()
    except sympy.PrecisionExhausted:
        if value.equals(0):
            return 0
        raise
    return 2 if abs(imaginary) > abs(real) / 10**12 else int(sympy.sign(real))


def _fails_on(zero: Node, premises: Node, start: Node) -> Any:
    """Solves for as few unknowns as it can, and leaves the others at their starting values."""
    values = {_value(part.args[0]): -_value(part.args[1]) for part in start.args}
    plain = {name: sympy.Symbol(name.name) for name in values}
    system = [_value(premise).xreplace(plain) for premise in premises.args]
    names = sorted(set().union(*(each.free_symbols for each in system)), key=str)
    for count in range(1, min(len(names), len(system)) + 1):
        for unknowns in combinations(names, count):
            held = {new: values[old] for old, new in plain.items() if new not in unknowns}
            rest = [each.subs(held) for each in system]
            if any(each.is_number and each != 0 for each in rest):
                continue
            for solution in sympy.solve(rest, unknowns, dict=True):
                value = _value(zero).xreplace(plain).subs(solution).subs(held)
                if value.is_number and _sign_of(value):
                    return sympy.Integer(1)
    raise Undecidable


def _range(function: Node, domain: Node | None = None) -> Any:
    """The least and the greatest value of a function of one unknown, or the bounds it tends to."""
    body = _value(function)
    (unknown,) = body.free_symbols
    where = sympy.Reals
    if domain is not None:
        marks = domain.name or "()"
        where = sympy.Interval(*map(_value, domain.args), marks[0] == "(", marks[1] == ")")
    values = sympy.calculus.util.function_range(body, unknown, where)
    return [values.inf, values.sup]


def _leading(rest: Node, scale: Node) -> Any:
    """The limit of `rest / scale` as the scale goes to zero, from above."""
    small = _value(scale)
    (unknown,) = small.free_symbols
    (place,) = sympy.solve(small, unknown) or [sympy.oo]
    return sympy.limit(_value(rest) / small, unknown, place)


QUESTIONS: dict[str, Callable[..., Any]] = {
    "value": _value,
    "sign": lambda tree: sympy.Integer(_sign_of(_value(tree))),
    "fails_on": _fails_on,
    "eigenvalues": lambda matrix: _value(matrix).eigenvals(multiple=True),
    "range": _range,
    "leading": _leading,
}
