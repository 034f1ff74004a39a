"""Comparing expressions by their values at fixed points."""

import random
from collections.abc import Collection, Iterator
from functools import lru_cache

from thinkpause.tools.maths.evaluate import Point, same, tolerance_for, value_of
from thinkpause.tools.maths.functions import DISCRETE, Number
from thinkpause.tools.reader.tree import Node

SAMPLES = 6
_WHOLE = ((2, 4), (2, 8), (2, 12), (2, 6), (18, 8), (24, 12))
"""The least value and the width of each sample of whole numbers."""


@lru_cache(maxsize=4096)
def _draws(name: str) -> tuple[float, ...]:
    generator = random.Random(name)
    return tuple(generator.random() for _ in range(SAMPLES))


def needs_integers(*trees: Node) -> bool:
    for node in (part for tree in trees for part in tree.walk()):
        if node.free and (
            node.op in ("sum", "product") or (node.op == "call" and node.name in DISCRETE)
        ):
            return True
        if node.op == "pow" and node.args[1].free and node.args[0].bare.op == "neg":
            return True
    return False


def points(names: Collection[str], *, whole: bool = False, signed: bool = False) -> Iterator[Point]:
    """The same points for the same names, always: some below 1, some above, negative if `signed`."""
    for index in range(SAMPLES):
        low, width = ((1.2, 2.0), (0.15, 0.7), (3.5, 4.0))[index % 3]
        point: dict[str, Number] = {}
        for name in names:
            draw = _draws(name)[index]
            size = _WHOLE[index][0] + int(draw * _WHOLE[index][1]) if whole else low + width * draw
            negative = (
                signed and not whole and index >= 3 and (index == 3 or int(draw * 100) % 2 == 0)
            )
            point[name] = -size if negative else size
        if whole and index:
            # Counting formulas need one name above another, so both orders come up.
            sizes = sorted((abs(size) for size in point.values()), reverse=index % 2 == 0)
            point = dict(zip(sorted(names), sizes, strict=True))
        yield point


def compared(
    left: Node, right: Node, *, signed: bool = False
) -> Iterator[tuple[Point, Number, Number]]:
    """Both values at each point where both exist."""
    for point in points(left.free | right.free, whole=needs_integers(left, right), signed=signed):
        a = value_of(left, point)
        if a is not None and (b := value_of(right, point)) is not None:
            yield point, a, b


def identical(left: Node, right: Node, *, signed: bool = False) -> bool | None:
    """True if equal at every point, False if at none, and None if at some or if it can't be told."""
    tolerance = tolerance_for(left, right)
    results = [
        same(a, b, tolerance) for _, a, b in compared(left, right, signed=signed) if _real(a, b)
    ]
    if len(results) < 2:
        results = [same(a, b, tolerance) for _, a, b in compared(left, right, signed=signed)]
    if results.count(False) > max(1, results.count(True)) and _only_counts(left) and _only_counts(right):
        # Different counting formulas often agree for small numbers.
        return False
    if len(results) < 2 or len(set(results)) > 1:
        return None
    return results[0]


def _only_counts(tree: Node) -> bool:
    calls = {node.name for node in tree.walk() if node.op == "call" and node.free}
    return bool(calls) and calls <= {"factorial", "binomial", "perm"} and not tree.has("pow", "sum")


def _real(a: Number, b: Number) -> bool:
    return not isinstance(a, complex) and not isinstance(b, complex)


def proportional(left: Node, right: Node) -> Number | None:
    """The constant, other than zero, by which `right` must be multiplied to give `left`."""
    factor: Number | None = None
    count = 0
    for _, a, b in compared(left, right):
        try:
            if a == 0 or b == 0:
                if a != b:
                    return None
                continue
            ratio = a / b
        except OverflowError:
            return None
        if factor is not None and not same(ratio, factor, 1e-8):
            return None
        factor, count = ratio, count + 1
    return factor if count > 1 else None
