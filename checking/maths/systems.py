"""Points at which several equations hold at once, and whether one equation follows from others."""

from collections.abc import Iterator, Sequence
from operator import truediv

from thinkpause.checking.absolute import size_of
from thinkpause.checking.maths.estimate import estimate
from thinkpause.checking.maths.evaluate import Point
from thinkpause.checking.maths.roots import as_fraction, roots, vanishes
from thinkpause.checking.maths.sampling import needs_integers, points
from thinkpause.checking.reader.tree import Node

Vector = dict[str, float]
_ITERATIONS = 20
_PATIENCE = 3
"""Steps that may fail to halve the residual before a start is given up."""


def solutions(equation: Node, *, search: bool = False) -> Iterator[Point]:
    """Points where an expression is zero: every root in one unknown, the others being arbitrary."""
    search = search and len(equation.free) == 1
    for at in range(min(2, len(equation.free))):
        key = ("solutions", search, at)
        if key not in equation.memo:
            start = points(equation.free, whole=needs_integers(equation))[at]
            equation.memo[key] = _solved(equation, start, search)
        yield from equation.memo[key]


def _solved(equation: Node, start: Point, search: bool) -> list[Point]:
    for name in sorted(equation.free):
        if values := roots(equation, name, start, search=search).values:
            return [{**start, name: root} for root in values]
    return []


def _residuals(equations: Sequence[Node], point: Point) -> list[float] | None:
    found = []
    for equation in equations:
        value = estimate(equation, point)
        if value is None or isinstance(value, complex) or size_of(value) > 1e100:
            return None
        found.append(float(value))
    return found


def _gradient(equation: Node, point: Vector, value: float) -> tuple[Vector, float]:
    """The direction of steepest rise as a unit vector, and the slope along it."""
    slopes = {}
    for name in sorted(equation.free):
        here = point[name]
        step = 1e-6 * max(1.0, size_of(here))
        point[name] = here + step
        moved = estimate(equation, point)
        point[name] = here
        if moved is None or isinstance(moved, complex) or size_of(moved) >= 1e100:
            moved = value
        slopes[name] = (moved - value) / step
    norm = _dot(slopes, slopes) ** 0.5 or 1.0
    return {name: slope / norm for name, slope in slopes.items()}, norm


def _dot(a: Vector, b: Vector) -> float:
    total = 0.0
    for name, value in a.items():
        if name in b:
            total += value * b[name]
    return total


def _least_step(rows: Sequence[Vector], distances: list[float]) -> Vector:
    """The shortest step that zeroes the linearised residuals, skipping rows that repeat others."""
    basis: list[Vector] = []
    step: Vector = {}
    for row, distance in zip(rows, distances, strict=True):
        rest = dict(row)
        for unit in basis:
            if share := _dot(row, unit):
                for name, value in unit.items():
                    rest[name] = rest.get(name, 0) - share * value
        length = _dot(rest, rest) ** 0.5
        if length > 1e-4:
            basis.append({name: value / length for name, value in rest.items()})
            move = (distance - _dot(row, step)) / length
            for name, value in basis[-1].items():
                step[name] = step.get(name, 0) + move * value
    return step


def solve_near(equations: Sequence[Node], start: Point) -> Point | None:
    """The real solution that Gauss and Newton's method reaches from a point, if it reaches one."""
    point = {name: float(value.real) for name, value in start.items()}
    residuals, patience = _residuals(equations, point), _PATIENCE
    for _ in range(_ITERATIONS if residuals and equations else 0):
        assert residuals is not None
        rows, norms = zip(
            *map(_gradient, equations, [point] * len(equations), residuals), strict=True
        )
        distances = list(map(truediv, residuals, norms))
        size = max(map(size_of, distances))
        if size < 1e-12 * (1 + max(map(size_of, point.values()))):
            break
        step = _least_step(rows, distances)
        for share in (1, 0.3):
            trial = {name: value - share * step.get(name, 0) for name, value in point.items()}
            after = _residuals(equations, trial)
            left = max(map(size_of, map(truediv, after, norms))) if after else size
            if left < 0.95 * size:
                break
        patience -= left > size / 2
        if left >= 0.95 * size or patience < 0:
            break
        point, residuals = trial, after
    return point if all(vanishes(equation, point, 1e-9) for equation in equations) else None


def _solve(equations: Sequence[Node], names: frozenset[str], tries: int) -> Iterator[Point]:
    tries = 1 if all(map(is_linear, equations)) else tries
    starts = points(names, signed=True)
    for start in (starts[0], starts[3], starts[2], starts[4])[:tries]:
        if (found := solve_near(equations, start)) is not None:
            yield found


def _consistent(
    premises: Sequence[Node], names: frozenset[str]
) -> Iterator[tuple[list[Node], Point]]:
    """Take in the premises one by one, leaving out any that contradicts those before it."""
    kept: list[Node] = []
    point: Point | None = None
    for premise in premises:
        found = point if point and vanishes(premise, point, 1e-9) else None
        found = found or (point and solve_near([*kept, premise], point))
        if not found and not (point and all(map(is_linear, (*kept, premise)))):
            found = next(_solve([*kept, premise], names, 3 if len(kept) < 3 else 1), None)
        if found:
            kept, point = [*kept, premise], found
            yield kept, point


def _nudged(equations: Sequence[Node], point: Point) -> Point | None:
    """A nearby solution, which is the same one only if it is isolated."""
    nudge = points(point)[0]
    return solve_near(
        equations, {n: v + (size_of(v) + 1) * nudge[n] / 200 for n, v in point.items()}
    )


def follows(equation: Node, premises: Sequence[Node], tolerance: float) -> bool:
    """Whether an equation holds on some branch of the solutions of the premises, newest first."""
    names = equation.free.union(*(premise.free for premise in premises))
    system: list[Node] = []
    for kept, point in _consistent(premises, names):
        system = kept
        trivial = len(point) > 1 and all(size_of(value) < 1e-4 for value in point.values())
        if vanishes(equation, point, tolerance) and not trivial:
            return True
    if all(map(is_linear, system)):
        return False
    for shared in _solve([*system, equation], names, 4):
        # If it still holds after a nudge along the premises, it did not hold by coincidence.
        nearby = _nudged(system, shared)
        if nearby is None or vanishes(equation, nearby, tolerance):
            return True
    return False


def fixed_point(premises: Sequence[Node], wanted: frozenset[str]) -> Point | None:
    """A solution of the premises, if they fix every wanted name.

    An older value of a name may give way to a newer one. Any other contradiction gives None.
    """
    names = frozenset[str]().union(*(premise.free for premise in premises))
    if not wanted <= names or not _may_fix(premises, wanted):
        return None
    found = list(_consistent(premises, names))
    kept, point = found[-1] if found else ([], {})
    if not kept or any(len(p.free) > 1 and all(p is not k for k in kept) for p in premises):
        return None
    nearby = _nudged(kept, point)
    still = nearby and all(
        size_of(nearby[n] - point[n]) < 1e-6 * (1 + size_of(point[n])) for n in wanted
    )
    return point if still else None


def _may_fix(premises: Sequence[Node], wanted: frozenset[str]) -> bool:
    """A quick count: an equation with an unknown that no other has can't help to fix the rest."""
    useful = list(premises)
    while True:
        names = [name for premise in useful for name in premise.free]
        alone = {name for name in names if names.count(name) == 1} - wanted
        if not alone:
            return wanted <= set(names) and len(useful) >= min(len(set(names)), len(wanted) + 1)
        useful = [premise for premise in useful if alone.isdisjoint(premise.free)]


def is_rational(equation: Node) -> bool:
    start = points(equation.free)[0]
    return all(as_fraction(equation, name, start) is not None for name in equation.free)


def is_linear(tree: Node) -> bool:
    if not tree.free or tree.key is not None:
        return True
    if "linear" not in tree.memo:
        varying = [arg for arg in tree.args if arg.free]
        scaled = len(varying) == 1 and (
            tree.op == "mul" or (tree.op == "div" and not tree.args[1].free)
        )
        summed = tree.op in ("add", "neg", "group", "unit")
        tree.memo["linear"] = (scaled or summed) and all(map(is_linear, varying))
    return bool(tree.memo["linear"])


def fixing(premises: Sequence[Node], tree: Node) -> list[Point]:
    """Real solutions of all the premises, if moving along them leaves the tree's value as it is."""
    names = frozenset[str]().union(*(premise.free for premise in premises))
    found = list(_solve(premises, names, 4)) if tree.free <= names else []
    for point in found:
        nearby = _nudged(premises, point)
        a, b = estimate(tree, point), nearby and estimate(tree, nearby)
        if a is None or not isinstance(b, int | float) or size_of(a - b) > 1e-7 * (1 + size_of(a)):
            return []
    return found
