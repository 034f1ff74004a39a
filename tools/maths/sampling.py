"""Comparing expressions by their values at fixed points."""

import random
from collections.abc import Collection, Iterator
from functools import lru_cache

from thinkpause.tools.maths.evaluate import Point, same, tolerance_for, value_of
from thinkpause.tools.maths.functions import DISCRETE, Number
from thinkpause.tools.reader.tree import Node

SAMPLES = 6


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
            size = 2 + int(draw * 4 * (1 + index % 3)) if whole else low + width * draw
            negative = (
                signed and not whole and index >= 3 and (index == 3 or int(draw * 100) % 2 == 0)
            )
            point[name] = -size if negative else size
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
    if len(results) < 2 or len(set(results)) > 1:
        return None
    return results[0]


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
