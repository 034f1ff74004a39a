"""Points at which several equations hold at once, and whether one equation follows from others."""

from collections.abc import Iterator, Sequence
from itertools import islice

from thinkpause.tools.maths.evaluate import Point, value_of
from thinkpause.tools.maths.functions import Number
from thinkpause.tools.maths.roots import as_fraction, roots, vanishes
from thinkpause.tools.maths.sampling import needs_integers, points
from thinkpause.tools.reader.tree import Node

_ITERATIONS = 30


def solutions(
    equation: Node, others: frozenset[str] = frozenset(), *, search: bool = False
) -> Iterator[Point]:
    """Points where one expression is zero: every root in one unknown, the rest being arbitrary."""
    names = equation.free | others
    whole = needs_integers(equation)
    for start in islice(points(names, whole=whole), 1 if len(names) == 1 else 2):
        for name in sorted(equation.free):
            found = roots(equation, name, start, search=search and len(equation.free) == 1)
            if found.values:
                yield from ({**start, name: root} for root in found.values)
                break


def solve_near(equations: Sequence[Node], start: Point) -> Point | None:
    """The real solution that Gauss and Newton's method reaches from a point, if it reaches one."""
    point = {name: float(value.real) for name, value in start.items()}
    residuals = _residuals(equations, point)
    for _ in range(_ITERATIONS):
        if residuals is None:
            return None
        if all(vanishes(equation, point, 1e-11) for equation in equations):
            return point
        rows = [
            _gradient(equation, point, r) for equation, r in zip(equations, residuals, strict=True)
        ]
        norms = [sum(slope * slope for slope in row.values()) ** 0.5 or 1 for row in rows]
        rows = [
            {name: slope / norm for name, slope in row.items()}
            for row, norm in zip(rows, norms, strict=True)
        ]
        scaled = [r / norm for r, norm in zip(residuals, norms, strict=True)]
        step, size = _least_step(rows, scaled), sum(r * r for r in scaled)
        for share in (1, 0.5, 0.1):
            trial = {name: value - share * step.get(name, 0) for name, value in point.items()}
            after = _residuals(equations, trial)
            if (
                after
                and sum((r / norm) ** 2 for r, norm in zip(after, norms, strict=True)) < 0.98 * size
            ):
                point, residuals = trial, after
                break
        else:
            break
    return point if all(vanishes(equation, point, 1e-9) for equation in equations) else None


def _residuals(equations: Sequence[Node], point: Point) -> list[float] | None:
    values = [_real(value_of(equation, point)) for equation in equations]
    return None if None in values else [value for value in values if value is not None]


def _real(value: Number | None) -> float | None:
    return (
        None if value is None or isinstance(value, complex) or abs(value) > 1e100 else float(value)
    )


def _gradient(equation: Node, point: dict[str, float], value: float) -> dict[str, float]:
    slopes = {}
    for name in sorted(equation.free):
        step = 1e-6 * max(1.0, abs(point[name]))
        moved = _real(value_of(equation, {**point, name: point[name] + step}))
        slopes[name] = 0.0 if moved is None else (moved - value) / step
    return slopes


def _least_step(rows: list[dict[str, float]], residuals: list[float]) -> dict[str, float]:
    """The shortest step that zeroes the linearised residuals, skipping rows that repeat others."""
    basis: list[dict[str, float]] = []
    step: dict[str, float] = {}

    def dot(a: dict[str, float], b: dict[str, float]) -> float:
        return sum(value * b.get(name, 0) for name, value in a.items())

    for row, residual in zip(rows, residuals, strict=True):
        rest = dict(row)
        for unit in basis:
            share = dot(rest, unit)
            for name, value in unit.items():
                rest[name] = rest.get(name, 0) - share * value
        length = dot(rest, rest) ** 0.5
        if length > 1e-4:
            basis.append({name: value / length for name, value in rest.items()})
            move = (residual - dot(row, step)) / length
            for name, value in basis[-1].items():
                step[name] = step.get(name, 0) + move * value
    return step


def solve_system(
    equations: Sequence[Node], names: frozenset[str], tries: int = 4
) -> Iterator[Point]:
    for start in islice(points(names, signed=True), tries):
        if (found := solve_near(equations, start)) is not None:
            yield found


def _consistent(premises: Sequence[Node], names: frozenset[str]) -> Iterator[tuple[list[Node], Point]]:
    """Take in the premises one by one, leaving out any that contradicts those before it."""
    kept: list[Node] = []
    point: Point | None = None
    for premise in premises:
        found = solve_near([*kept, premise], point) if point else None
        if found is None:
            found = next(solve_system([*kept, premise], names, 4 if len(kept) < 3 else 2), None)
        if found is not None:
            kept, point = [*kept, premise], found
            yield kept, point


def _nudged(equations: Sequence[Node], point: Point) -> Point | None:
    """A nearby solution, which is the same one only if it is isolated."""
    nudge = next(points(point))
    return solve_near(equations, {n: v + (v + 1) * nudge[n] / 200 for n, v in point.items()})


def follows(equation: Node, premises: Sequence[Node], tolerance: float) -> bool:
    """Whether an equation holds on some branch of the solutions of the premises, newest first."""
    names = equation.free.union(*(premise.free for premise in premises))
    kept: list[Node] = []
    for kept, point in _consistent(premises, names):  # noqa: B007
        if vanishes(equation, point, tolerance) and not _is_degenerate(point):
            return True
    if all(is_linear(premise) for premise in kept):
        return False
    for shared in solve_system([*kept, equation], names, 6):
        # If it still holds after a nudge along the premises, it did not hold by coincidence.
        nearby = _nudged(kept, shared)
        if nearby is None or vanishes(equation, nearby, tolerance):
            return True
    return False


def _is_degenerate(point: Point) -> bool:
    return len(point) > 1 and all(abs(value) < 1e-4 for value in point.values())


def fixed_point(premises: Sequence[Node], wanted: frozenset[str]) -> Point | None:
    """A solution of the premises, if they fix every wanted name.

    An older value of a name may give way to a newer one. Any other contradiction gives None.
    """
    names = frozenset[str]().union(*(premise.free for premise in premises))
    if not wanted <= names or len(premises) < len(wanted):
        return None
    *_, (kept, point) = ([], {}), *_consistent(premises, names)
    if not kept or any(len(p.free) > 1 and all(p is not k for k in kept) for p in premises):
        return None
    nearby = _nudged(kept, point)
    return point if nearby and all(abs(nearby[n] - point[n]) < 1e-6 * (1 + abs(point[n])) for n in wanted) else None


def is_rational(equation: Node) -> bool:
    start = next(points(equation.free))
    return all(as_fraction(equation, name, start) is not None for name in equation.free)


def is_linear(equation: Node) -> bool:
    for node in equation.walk():
        varying = [arg for arg in node.args if arg.free]
        if varying and node.key is None and node.op not in ("add", "neg", "group", "unit"):
            if node.op not in ("mul", "div") or len(varying) > 1 or (node.op == "div" and node.args[1].free):
                return False
    return True
