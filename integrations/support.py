"""Whether the checked claims of a solution lead from the problem to its answer, or only pad it.

Each figure is traced to the problem's. A figure rests on a given one only if it would change with
it, so a given that is multiplied by 0 or cancelled supports nothing.
"""

import math
import operator
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import permutations

from thinkpause.checking.maths.evaluate import value_of
from thinkpause.checking.numbers import figures
from thinkpause.checking.reader.answer_forms import read_answer, spellings
from thinkpause.checking.reader.claims import Claim, Step
from thinkpause.checking.reader.numerals import spelled
from thinkpause.checking.reader.reading import read_step
from thinkpause.checking.reader.statements import notation_of
from thinkpause.checking.reader.tree import Node, is_figure, is_literal, number, numbers_in, rewrite

# The figures that a problem's words stand for.
_IMPLIED = {
    r"%|％|percent|cent|¢|折|率": "100 0.01 1",
    r"hal[fv]|twice|doubl|both|pair|couple|round.trip|\band\b|半|倍|双|往返": "2 0.5",
    r"tripl|thrice|third": "3",
    r"quarter|quadrupl|fourth": "4 0.25 25",
    r"dozen|year|annual|inch|f[eo][eo]t|年": "12",
    r"year|annual|年": "52 365",
    r"month|月": "4 30 31",
    r"week|周|星期": "7 5 2",
    r"hour|minute|second|时|分|秒": "60 3600 24",
    r"\bk[gm]\b|kilo|milli|gram|lit[er]|met[er]|thousand|米|克|吨|升": "10 100 1000",
    r"angle|degree|circle|area|perimeter|角|圆|面积|周长": "2 0.5 4 90 180 360 3.14",
    r"dime|nickel|penn": "0.1 10 0.05 5",
}
_OPERATIONS = (operator.add, operator.sub, operator.mul, operator.truediv)
_MOST_GIVENS, _MOST_IN_MIND = 16, 24
_LARGEST_COUNT = 12

Place = tuple[int, int]
"""A claim's number, and a position in its step."""


@dataclass(frozen=True)
class _Origin:
    """How a figure or an unknown was reached."""

    moves: dict[Fraction, object] = field(default_factory=dict)
    """What it would be if each given that it rests on were larger by 1. None if that is unknown."""
    operands: frozenset[Place] = frozenset()
    liberties: frozenset[Place] = frozenset()
    """The operands that neither the problem nor a written claim gave."""
    passed: frozenset[Fraction] = frozenset()
    """The values of the operands."""


def _combined(origins: Iterable[_Origin]) -> _Origin:
    parts = list(origins)
    return _Origin(
        {given: None for part in parts for given in part.moves},
        frozenset().union(*(part.operands for part in parts)),
        frozenset().union(*(part.liberties for part in parts)),
        frozenset().union(*(part.passed for part in parts)),
    )


def _claims_of(text: str, index: int = 0) -> list[Claim]:
    return [claim for claim in read_step(Step(index, text), notation_of(text)) if claim.sides]


class Derivation:
    """Follows the claims of one solution, towards the figures of its `answer`."""

    def __init__(self, problem: str, answer: str) -> None:
        problem = spellings(problem)[0]
        self._unposed = not problem.strip()
        self._answer = [part.bare for one in read_answer(answer)[:1] for part in one.parts]
        self._wanted = figures(answer)
        self._written = figures(problem) - {0, 1}
        given = figures(problem) | {Fraction(value) for _, _, value in spelled(problem)}
        self._given = sorted(given, reverse=True)[:_MOST_GIVENS]
        self._known = dict(_starting_points(problem, given))
        self._reached: dict[Fraction | Node, _Origin] = {}
        self._count = 0
        posed = _claims_of(problem, -1)
        start = _Origin(dict.fromkeys(self._given))
        self._unknowns = {_letter(name): start for claim in posed for name in claim.free}
        self._posed = {side.bare: start for claim in posed for side in claim.sides if side.free}

    def add(self, step: str, settled: Collection[str], states_answer: bool) -> None:
        for claim in _claims_of(step):
            self._count += 1
            equated = bool(claim.relations) and set(claim.relations) <= {"=", "≈", "≡"}
            if claim.text not in settled:
                if equated:
                    self._suppose(claim)
            elif states_answer and self._count == 1 and claim.subject and len(claim.sides) == 2:
                continue  # `x = 4` alone is an answer, and no working
            elif equated or (claim.free and not all(map(is_literal, self._answer))):
                self._derive(claim)

    def supports_answer(self, share: float) -> bool:
        """Whether the answer rests on two of the given figures, and on this `share` of them."""
        written = min(len(self._written), _MOST_GIVENS)
        needed = max(min(written, 2), math.ceil(share * written))

        def holds(origin: _Origin | None) -> bool:
            return (
                origin is not None
                and len(origin.moves) >= max(needed, bool(self._given))
                and len(origin.liberties) <= min(max(len(self._given) - 1, 1), 4)
                and len(origin.operands) <= 4 * len(self._given) + 6
            )

        def is_reached(part: Node) -> bool:
            if holds(self._reached.get(part)):
                return True
            values = [abs(Fraction(node.number)) for node in numbers_in(part)]
            values = [value for value in values if value not in self._given] or values
            return bool(values) and all(any(map(holds, self._origins_of(v))) for v in values)

        return bool(self._answer) and all(map(is_reached, self._answer))

    def explains(self, working: str) -> bool:
        """Whether every figure of the working, other than a small count, has an origin."""
        strays = (figure for figure in figures(working) if figure not in self._known)
        return self._unposed or all(figure <= _LARGEST_COUNT for figure in strays)

    def _origins_of(self, figure: Fraction) -> Iterator[_Origin]:
        """An answer may be a result that was rounded, or put as a percentage or in cents."""
        for value, origin in self._reached.items():
            if isinstance(value, Fraction):
                rounded = (math.floor(value), math.ceil(value), round(value, 1), round(value, 2))
                if figure in (value, value * 100, value / 100, *rounded):
                    yield origin

    def _suppose(self, claim: Claim) -> None:
        """An equation that can't be checked gives its unknowns a meaning, if it invents nothing."""
        origins = [self._origin(node) for side in claim.sides for node in numbers_in(side)]
        names = set(map(_letter, claim.free))
        if None not in origins:
            earlier = (self._unknowns[name] for name in names if name in self._unknowns)
            joint = _combined([*filter(None, origins), *earlier])
            self._unknowns |= dict.fromkeys(names, joint)
        elif claim.subject:
            self._unknowns.pop(_letter(claim.subject), None)

    def _derive(self, claim: Claim) -> None:
        last = claim.sides[-1].bare
        sources = [side for side in claim.sides if not is_figure(side) and side.op != "unread"]
        if last.free and not claim.sides[0].key:
            start = next(filter(None, (self._posed.get(side.bare) for side in sources)), None)
            if start is not None and claim.sides[0].bare != last:
                self._posed[last] = self._reached[last] = start
            return
        # A calculation is preferred to its name, since it shows what really counts.
        sources.sort(key=lambda side: bool(side.free))
        origins = (self._traced(side) for side in sources if side.bare is not last)
        if (origin := next(filter(None, origins), None)) is None:
            return
        if claim.subject:
            self._unknowns[_letter(claim.subject)] = origin
        self._reached[last] = origin
        numbers = numbers_in(last)
        exact = origin if len(numbers) == 1 else _combined([origin])
        for value in {Fraction(node.number) for node in numbers}:
            # Adding 1 and taking it away again derives nothing.
            if value not in origin.passed or value in self._given:
                # A result may happen to equal a given figure, and then stands for either.
                twin = [self._known[value]] if value in self._given else []
                self._known[value] = _combined([exact, *twin]) if twin else exact
                if value not in self._reached or len(exact.moves) > len(self._reached[value].moves):
                    self._reached[value] = exact
            elif value not in self._reached:
                self._reached.pop(last, None)

    def _traced(self, side: Node) -> _Origin | None:
        """Where the value of `side` comes from. None if one of its figures comes from nowhere."""
        operands = {id(node): self._origin(node) for node in numbers_in(side)}
        unknowns = [self._unknowns.get(_letter(name)) for name in side.free]
        if None in operands.values() or None in unknowns:
            return None
        joint = _combined(filter(None, [*operands.values(), *unknowns]))
        if side.free:
            return joint
        value, moves = value_of(side), dict[Fraction, object]()
        for given in joint.moves:
            shifted = {key: o.moves[given] for key, o in operands.items() if o and given in o.moves}
            moved = _value_with(side, shifted)
            if moved is None or moved != value:
                moves[given] = moved
        return replace(joint, moves=moves)

    def _origin(self, node: Node) -> _Origin | None:
        value, place = Fraction(node.number), frozenset([(self._count, node.start)])
        origin = self._known.get(value)
        if origin is None:
            if value in self._wanted and value > 2:
                return None
            if self._unposed:
                return _Origin(passed=frozenset([value]))
            is_count = value <= _LARGEST_COUNT and value.denominator == 1
            origin = self._in_mind(value) or (_Origin() if is_count or value == 100 else None)
            if origin is None:
                return None
            origin = replace(origin, liberties=origin.liberties | place)
        return replace(origin, operands=origin.operands | place, passed=origin.passed | {value})

    def _in_mind(self, value: Fraction) -> _Origin | None:
        """A figure that is one unwritten operation away from two that are known."""
        recent = list(self._known.items())[-_MOST_IN_MIND:]
        for (a, first), (b, second) in permutations(recent, 2) if value > 2 or value % 1 else ():
            if b and first.moves and any(operation(a, b) == value for operation in _OPERATIONS):
                return _combined([first, second])
        return None


def _starting_points(problem: str, given: set[Fraction]) -> Iterator[tuple[Fraction, _Origin]]:
    """The given figures in each of their forms, and those that the problem's words imply."""
    lowered = problem.lower()
    for cue, implied in _IMPLIED.items():
        if re.search(cue, lowered):
            yield from ((Fraction(figure), _Origin()) for figure in implied.split())
    forms: list[Callable[[Fraction], Fraction]] = [lambda figure: figure]
    if re.search(r"%|％|percent|cent|¢", lowered):
        forms[:0] = [lambda f: 1 + f / 100, lambda f: 1 - f / 100, lambda f: f / 100]
    for form in forms:
        for figure in sorted(given):
            yield form(figure), _Origin({figure: form(figure + 1)})


def _value_with(side: Node, shifted: dict[int, object]) -> object:
    exact = {key: value for key, value in shifted.items() if isinstance(value, int | Fraction)}
    if len(exact) < len(shifted):
        return None
    return value_of(rewrite(side, lambda n: number(exact[id(n)]) if id(n) in exact else n))


def _letter(name: str) -> str:
    """The same for `f(2)` and `f(x)`, and for `a_1` and `a_n`."""
    return re.split(r"[(_]", name)[0]
