"""Comparing expressions by their values at fixed points."""

import math
import random
from collections.abc import Collection, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import chain, product

from thinkpause.checking.absolute import size_of
from thinkpause.checking.maths.estimate import estimate
from thinkpause.checking.maths.evaluate import CALCULUS, Point, same, tolerance_for, value_of
from thinkpause.checking.maths.functions import DISCRETE, Number
from thinkpause.checking.reader.tree import Exact, Node, numbers_in

_RANGES = ((1.2, 2.0), (0.15, 0.7), (3.5, 4.0)) * 2
_WHOLE_RANGES = ((2, 4), (2, 8), (2, 12), (2, 6), (18, 8), (24, 12))
"""The least value and the width of each sample."""
_CORNERED = frozenset(
    {"abs", "sqrt", "root", "min", "max", "floor", "ceil", "arcsin", "arccos", "arctan"}
)
_MAY_BE_IRREGULAR = frozenset({"sum", "product", "call", "pow"})
_COUNTING = frozenset({"factorial", "binomial", "perm"})


@lru_cache(maxsize=4096)
def _draws(name: str) -> tuple[float, ...]:
    generator = random.Random(name.encode(errors="replace"))
    return tuple(generator.random() for _ in _RANGES)


@lru_cache(maxsize=1024)
def _points(names: frozenset[str], whole: bool, signed: bool) -> tuple[Point, ...]:
    found: list[Point] = []
    ordered = sorted(names)
    for index, (low, width) in enumerate(_WHOLE_RANGES if whole else _RANGES):
        draws = [_draws(name)[index] for name in ordered]
        sizes: list[float] = [low + width * draw for draw in draws]
        if whole:
            # Counting formulas need one name above another, so both orders come up.
            spread = (int(size) + 2 * at for at, size in enumerate(sorted(sizes)))
            sizes = sorted(spread, reverse=index % 2 == 0)
        elif signed and index >= 3:
            negative = (index == 3 or int(draw * 100) % 2 == 0 for draw in draws)
            sizes = [-size if flip else size for size, flip in zip(sizes, negative, strict=True)]
        found.append(dict(zip(ordered, sizes, strict=True)))
    return tuple(found)


def points(
    names: Collection[str], *, whole: bool = False, signed: bool = False
) -> tuple[Point, ...]:
    """Always the same points for the same names: some below 1, some above, negative if `signed`."""
    return _points(frozenset(names), whole, signed)


def needs_integers(tree: Node) -> bool:
    parts = _irregular(tree)
    return bool(parts) and any(_is_discrete(part) for part in parts if part.free & tree.free)


def _irregular(tree: Node) -> list[Node]:
    """The parts with unknowns that have a corner, or are defined for whole numbers only."""
    if tree.ops.isdisjoint(_MAY_BE_IRREGULAR):
        return []
    found: list[Node] | None = tree.memo.get("irregular")
    if found is None:
        own = tree.op in _MAY_BE_IRREGULAR and (_has_corner(tree) or _is_discrete(tree))
        found = [tree] if own and tree.free else []
        for arg in tree.args:
            found += _irregular(arg) if arg.args else ()
        tree.memo["irregular"] = found
    return found


def _is_discrete(node: Node) -> bool:
    if node.op == "pow":
        return bool(node.args[1].free) and node.args[0].bare.op == "neg"
    if node.op in ("sum", "product"):
        return any(bound.free for bound in node.args[1:])
    return node.op == "call" and bool(node.free) and node.name in DISCRETE


def compared(
    left: Node, right: Node, *, signed: bool = False
) -> Iterator[tuple[Point, Number, Number]]:
    """Both values at each point where both exist."""
    if _is_series(left) or _is_series(right):
        # A power series may converge near zero only.
        for start in _points(left.free | right.free, False, False)[:3]:
            point: Point = {name: value / 16 for name, value in start.items()}
            if (a := estimate(left, point)) is not None and (
                b := estimate(right, point)
            ) is not None:
                yield point, a, b
        return
    names, whole = left.free | right.free, needs_integers(left) or needs_integers(right)
    # Each tree keeps its values. Most comparisons end at the second point, so none is made early.
    key = (names if whole else None, signed)
    lefts, rights = left.memo.setdefault(key, {}), right.memo.setdefault(key, {})
    for at, point in enumerate(_points(names, whole, signed)):
        if at not in lefts:
            lefts[at] = estimate(left, point)
        if at not in rights:
            rights[at] = estimate(right, point)
        if (a := lefts[at]) is not None and (b := rights[at]) is not None:
            yield point, a, b


def _is_series(tree: Node) -> bool:
    return "sum" in tree.ops and "∞" in str(tree)


def identical(left: Node, right: Node, *, signed: bool = False) -> bool | None:
    """True if equal at every point, False if at none, and None if at some or if unknown."""
    tolerance, smooth = tolerance_for(left, right), not (_irregular(left) or _irregular(right))
    every, real = [], []
    for _, a, b in compared(left, right, signed=signed):
        every.append(agrees := same(a * 1.0, b, tolerance))
        if not isinstance(a, complex) and not isinstance(b, complex):
            real.append(agrees)
            if smooth and not agrees and real.count(False) > 1:
                return False
    results = real if len(real) > 1 else every
    if len(results) < 2:
        return None
    if all(results):
        return True if parting(left, right) is None else None
    if not any(results):
        return False
    # Smooth functions that differ at some points agree at others only where a term is too small.
    if smooth and results.count(False) > 1:
        return False
    # Different counting formulas often agree for small numbers.
    mostly_differ = results.count(False) > results.count(True)
    return False if mostly_differ and _only_counts(left) and _only_counts(right) else None


def parting(left: Node, right: Node) -> Point | None:
    """A point where two trees differ, on either side of every corner that they may have."""
    corners = list(filter(_has_corner, _irregular(left) + _irregular(right)))
    if not corners or left.has(*CALCULUS) or right.has(*CALCULUS):
        return None
    sizes = sorted({part.number for corner in corners for part in numbers_in(corner)})
    places: list[Exact] = [Fraction(1, 64), 2, *(size + Fraction(1, 2) for size in sizes[-4:])]
    places.append(10 + 10 * math.prod(1 + int(size) for size in sizes[-4:]))
    names = sorted(left.free | right.free)
    for place, sign, first in product(places, (-1, 1), range(min(len(names), 3))):
        point = {name: sign * place if at == first else at + 1 for at, name in enumerate(names)}
        rough = {name: float(value) for name, value in point.items()} if place < 1e9 else {}
        a, b = estimate(left, rough), estimate(right, rough)
        if a is not None and b is not None and same(a * 1.0, b):
            continue
        a, b = value_of(left, point), value_of(right, point)
        real = not isinstance(a, complex) and not isinstance(b, complex)
        if a is not None and b is not None and real and not same(a, b, 1e-6):
            return point
    return None


def _has_corner(node: Node) -> bool:
    if node.op == "pow":
        return node.args[1].has("div") and not node.args[1].free
    return node.op == "call" and node.name in _CORNERED


def _only_counts(tree: Node) -> bool:
    calls = {node.name for node in tree.walk() if node.op == "call" and node.free}
    return bool(calls) and calls <= _COUNTING and not tree.has("pow", "sum")


def proportional(left: Node, right: Node) -> Number | None:
    """The constant, other than zero, by which `right` must be multiplied to give `left`."""
    pairs, early = compared(left, right), []
    for point, first, divisor in pairs:
        if divisor != 0:
            break
        early.append((point, first, divisor))
    else:
        return None
    if first == 0:
        return None
    factor, found = first / divisor, None
    for _, a, b in chain(early, pairs):
        # Measured against how much the values vary, or a large constant would hide a small slip.
        allowed = 1e-9 * min(size_of(a - first), size_of(a)) + 1e-14 * (size_of(a) + 1)
        if not size_of(a - factor * b) <= allowed:
            return None
        found = factor
    return found
