"""The numbers that a solution works out, and what each was worked out from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from thinkpause.checking.checker import Checker, Claim, Ledger, Node, value_of
from thinkpause.checking.numbers import figures

_OPERATIONS = {"add", "sub", "mul", "div", "pow"}
DIGITS = 13
_NUMBERING = re.compile(r"(?im)\bstep \d+|^[\s#*]*\d+[.)]\**(?=\s+\D)|第\s*\d+\s*步")


@dataclass(frozen=True)
class Quantity:
    """A number that a solution works out or brings in."""

    step: int
    value: float
    inputs: frozenset[float]
    """The numbers that it was worked out from."""
    calculation: Node | None = None


def size(value: Any) -> float | None:
    """Without its sign, since one writer's loss of 9 is another's gain of -9."""
    try:
        return float(f"{float(abs(value)):.{DIGITS}g}")
    except (TypeError, OverflowError):
        return None


def sizes(values: Iterable[object]) -> set[float]:
    return {one for value in values if (one := size(value)) is not None}


def _nodes(tree: Node) -> Iterator[Node]:
    yield tree
    for part in tree.args:
        yield from _nodes(part)


def _read(problem: str, steps: Sequence[str]) -> list[list[list[Node]]]:
    """For each step, the sides of each of its claims that have a value."""
    found: list[list[list[Node]]] = [[] for _ in steps]

    def note(claim: Claim, known: Ledger) -> None:
        if sides := [side for side in claim.sides if value_of(side) is not None]:
            found[claim.step.index].append(sides)

    checker = Checker(problem, checks=[note])
    for step in steps:
        checker.add(step)
    return found


def quantities(problem: str, steps: Sequence[str]) -> list[Quantity]:
    found: list[Quantity] = []
    known = sizes(figures(problem))
    for at, (text, claims) in enumerate(zip(steps, _read(problem, steps), strict=True)):
        own: list[Quantity] = []
        for sides in claims:
            sums = [side for side in sides if side.ops & _OPERATIONS]
            parts = (part for side in sums for part in _nodes(side))
            inputs = sizes(part.number for part in parts if part.op == "number")
            if inputs and (result := size(value_of(sides[-1]))) is not None:
                own.append(Quantity(at, result, frozenset(inputs), sums[0]))
        written = sizes(figures(_NUMBERING.sub("", text)))
        stated = written.difference(known, *({one.value, *one.inputs} for one in own))
        sources = frozenset(() if own else written & known)
        found += [*own, *(Quantity(at, value, sources) for value in sorted(stated))]
        known |= written
    return found


def last_result(problem: str, steps: Sequence[str]) -> float | None:
    """The size of the last value that a solution calculates."""
    claims = [sides for step in _read(problem, steps) for sides in step]
    sums = (sides for sides in reversed(claims) if any(side.ops & _OPERATIONS for side in sides))
    return next((size(value_of(sides[-1])) for sides in sums), None)


def reached_in(problem: str, lines: Sequence[str]) -> set[float]:
    """Every number in a solution, with the value of every part of each calculation."""
    sides = (side for step in _read(problem, lines) for claim in step for side in claim)
    parts = (value_of(part) for side in sides for part in _nodes(side))
    return sizes(parts) | sizes(figures(_NUMBERING.sub("", "\n".join(lines))))


def among(value: float, others: set[float]) -> bool:
    """A decimal is the same quantity as the number that it was rounded from."""
    return value in others or any(
        (value % 1 and round(other, places) == value)
        or (other % 1 and round(value, places) == other)
        for other in others
        for places in (2, 3, 4)
    )


def _with(tree: Node, changed: dict[float | None, Any]) -> Node:
    if tree.op == "number":
        return Node("number", number=changed.get(size(tree.number), tree.number))
    return Node(tree.op, tuple(_with(arg, changed) for arg in tree.args), tree.name)


def replayed(later: Sequence[Quantity], old: float, new: float, answer: float) -> float | None:
    """What `answer` would be if the `later` calculations had `new` in place of `old`."""
    changed: dict[float | None, Any] = {old: Fraction(str(new))}
    for quantity in later:
        if quantity.calculation and quantity.inputs & changed.keys():
            if (value := value_of(_with(quantity.calculation, changed))) is None:
                return None
            changed[quantity.value] = abs(value)
    return size(changed.get(answer))
