"""Finds the first quantity on which two solutions part."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from thinkpause.checking.numbers import figures
from thinkpause.tools.checker import Checker, Claim, Ledger, Node, value_of

_OPERATIONS = {"add", "sub", "mul", "div", "pow"}
_DIGITS = 13
_MOST_REPLAYED = 20_000
"""Calculations that a search for the decisive quantity may do again."""
_NUMBERING = re.compile(r"(?im)\bstep \d+|^[\s#*]*\d+[.)]\**(?=\s+\D)|第\s*\d+\s*步")
_PERCENT = re.compile("%|％|percent|百分")


@dataclass(frozen=True)
class Quantity:
    """A number that a solution works out or brings in."""

    step: int
    value: float
    inputs: frozenset[float]
    """The numbers that it was worked out from."""
    calculation: Node | None = None


@dataclass(frozen=True)
class Parting:
    step: int
    value: str | None
    """What the step has and the other solution never reaches."""
    instead: str | None
    """The other solution's first line with a quantity that the steps before never reach."""


def _size(value: Any) -> float | None:
    """Without its sign, since one writer's loss of 9 is another's gain of -9."""
    try:
        return float(f"{float(abs(value)):.{_DIGITS}g}")
    except (TypeError, OverflowError):
        return None


def _sizes(values: Iterable[object]) -> set[float]:
    return {size for value in values if (size := _size(value)) is not None}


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
    known = _sizes(figures(problem))
    for at, (text, claims) in enumerate(zip(steps, _read(problem, steps), strict=True)):
        own: list[Quantity] = []
        for sides in claims:
            sums = [side for side in sides if side.ops & _OPERATIONS]
            parts = (part for side in sums for part in _nodes(side))
            inputs = _sizes(part.number for part in parts if part.op == "number")
            if inputs and (result := _size(value_of(sides[-1]))) is not None:
                own.append(Quantity(at, result, frozenset(inputs), sums[0]))
        written = _sizes(figures(_NUMBERING.sub("", text)))
        stated = written.difference(known, *({one.value, *one.inputs} for one in own))
        sources = frozenset(() if own else written & known)
        found += [*own, *(Quantity(at, value, sources) for value in sorted(stated))]
        known |= written
    return found


def last_result(problem: str, steps: Sequence[str]) -> float | None:
    """The size of the last value that a solution calculates."""
    claims = [sides for step in _read(problem, steps) for sides in step]
    sums = (sides for sides in reversed(claims) if any(side.ops & _OPERATIONS for side in sides))
    return next((_size(value_of(sides[-1])) for sides in sums), None)


def _reached(problem: str, lines: Sequence[str]) -> set[float]:
    """Every number in a solution, with the value of every part of each calculation."""
    sides = (side for step in _read(problem, lines) for claim in step for side in claim)
    parts = (value_of(part) for side in sides for part in _nodes(side))
    return _sizes(parts) | _sizes(figures(_NUMBERING.sub("", "\n".join(lines))))


def _among(value: float, others: set[float]) -> bool:
    """A decimal is the same quantity as the number that it was rounded from."""
    return value in others or any(
        (value % 1 and round(other, places) == value)
        or (other % 1 and round(value, places) == other)
        for other in others
        for places in (2, 3, 4)
    )


def _with(tree: Node, changed: dict[float | None, Any]) -> Node:
    if tree.op == "number":
        return Node("number", number=changed.get(_size(tree.number), tree.number))
    return Node(tree.op, tuple(_with(arg, changed) for arg in tree.args), tree.name)


def _replayed(later: Sequence[Quantity], old: float, new: float, answer: float) -> float | None:
    """What `answer` would be if the `later` calculations had `new` in place of `old`."""
    changed: dict[float | None, Any] = {old: Fraction(str(new))}
    for quantity in later:
        if quantity.calculation and quantity.inputs & changed.keys():
            if (value := value_of(_with(quantity.calculation, changed))) is None:
                return None
            changed[quantity.value] = abs(value)
    return _size(changed.get(answer))


def _decisive(
    own: Sequence[Quantity], reached: set[float], given: set[float], answers: Sequence[str]
) -> Quantity | None:
    """The first result that the others don't reach, and that alone keeps the answers apart.

    With one of their numbers in its place, the steps' own calculations lead to their answer.
    """
    sums, rivals = [quantity for quantity in own if quantity.calculation], reached | given
    ends = [_sizes(figures(answer)) for answer in answers]
    if list(map(len, ends)) != [1, 1] or len(sums) ** 2 * len(rivals) > _MOST_REPLAYED:
        return None
    (mine,), (theirs,) = ends
    for at, one in enumerate(sums, 1):
        outcomes = (_replayed(sums[at:], one.value, rival, mine) for rival in rivals)
        if one.value != mine and not _among(one.value, reached) and theirs in outcomes:
            return one
    return None


def part(
    problem: str, steps: Sequence[str], others: Sequence[Sequence[str]], answers: Sequence[str] = ()
) -> Parting:
    """The first step with a quantity that none of the `others` has, and that leads to none.

    Two sound solutions may take different routes, so a quantity is no fault if a later one that
    was worked out from it is shared again. Given the `answers` of the steps and of the others, an
    earlier result that accounts for the whole difference between them is taken instead.
    """
    given = _sizes(figures(problem))
    shares = {share for x in given for share in (x / 100, 1 + x / 100, 1 - x / 100, 100 - x)}
    reached = set().union(*(_reached(problem, lines) for lines in others))
    results = reached - given
    shared = results | given | (_sizes(shares) if _PERCENT.search(problem) else set())
    own = quantities(problem, steps)
    rejoined: set[float] = set()
    for quantity in reversed(own):
        if quantity.value in results or quantity.value in rejoined:
            rejoined |= quantity.inputs
    stray = next((q for q in own if not _among(q.value, shared | rejoined)), None)
    step = (stray or own[-1]).step if own else len(steps) - 1
    if (decisive := _decisive(own, reached, given, answers)) and decisive.step < step:
        step, stray = decisive.step, decisive
    before = given | {quantity.value for quantity in own if quantity.step < step}
    before |= {q.value for q in own if q.value in results}
    missed = (q for q in quantities(problem, others[0]) if not _among(q.value, before))
    instead = next((others[0][quantity.step] for quantity in missed), None)
    return Parting(step, f"{stray.value:.{_DIGITS}g}" if stray else None, instead)
