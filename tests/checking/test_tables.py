"""The tables: formulas against SymPy, units against Pint, and cues against their users."""

import re
from pathlib import Path

import pint
import pytest
import sympy as sp
from sympy import geometry, stats

from thinkpause import checking
from thinkpause.checking.checker import check
from thinkpause.checking.formulas import load_formulas
from thinkpause.checking.interpret import cues
from thinkpause.checking.maths import units
from thinkpause.checking.maths.to_sympy import to_sympy
from thinkpause.checking.reader import words
from thinkpause.checking.reader.tree import branches
from thinkpause.checking.sieve import Sieved
from thinkpause.errors import InputError

TABLE = {formula.name: formula for formula in load_formulas().formulas}
R, x, k = sp.Rational, sp.Symbol("x", real=True), sp.Symbol("k")
TRIANGLE = geometry.Triangle((0, 0), (7, 0), (2, 4))
SIDES = [side.length for side in TRIANGLE.sides]
ANGLES = [TRIANGLE.angles[vertex] for vertex in TRIANGLE.vertices]
BOX = geometry.Polygon((0, 0), (7, 0), (7, 3), (0, 3))
SQUARE = geometry.Polygon((0, 0), (5, 0), (5, 5), (0, 5))
CIRCLE = geometry.Circle((0, 0), 3)
ROOTS = sp.solve(2 * x**2 - 7 * x + 3)
QUADRATIC = {"a": 2, "b": -7, "c": 3}
X, Y = stats.Die("X", 4), stats.Die("Y", 3)
Z = X + Y
MOMENTS = {
    "Var(X)": stats.variance(X), "Var(Y)": stats.variance(Z), "Cov(X, Y)": stats.covariance(X, Z),
    "E(X)": stats.E(X), "E(Y)": stats.E(Z), "E(X^2)": stats.E(X**2), "a": 2, "b": -3,
}  # fmt: skip
A, B = X > 2, Z > 4
EVENTS = {
    "P(A)": stats.P(A), "P(B)": stats.P(B), "P(A ∩ B)": stats.P(sp.And(A, B)),
    "P(B | A)": stats.P(B, A),
}  # fmt: skip
U, V = sp.sin(x), x**3 + 1
CURVES = {
    "u": U.subs(x, 2),
    "v": V.subs(x, 2),
    "u'": U.diff().subs(x, 2),
    "v'": V.diff().subs(x, 2),
}


def turned(radius, start, end):
    return sp.integrate(sp.pi * radius**2, (x, start, end))


def grown(factor, times):
    return 100 * sp.prod([factor] * times)


# Values for a formula's letters, and its result as SymPy finds it in another way.
INSTANCES = {
    "discriminant": lambda: (QUADRATIC, sp.discriminant(2 * x**2 - 7 * x + 3)),
    "quadratic formula": lambda: (QUADRATIC, max(ROOTS)),
    "sum of the roots": lambda: (QUADRATIC, sum(ROOTS)),
    "product of the roots": lambda: (QUADRATIC, sp.prod(ROOTS)),
    "vertex of a parabola": lambda: (QUADRATIC, sp.solve(sp.diff(2 * x**2 - 7 * x))[0]),
    "area of a circle": lambda: ({"r": 3}, CIRCLE.area),
    "circumference of a circle": lambda: ({"r": 3}, CIRCLE.circumference),
    "area of a triangle": lambda: ({"b": 7, "h": 4}, TRIANGLE.area),
    "area of an equilateral triangle": lambda: ({"s": 5}, geometry.Triangle(sss=(5, 5, 5)).area),
    "Heron's formula": lambda: (
        {**dict(zip("abc", SIDES, strict=True)), "s": sum(SIDES) / 2},
        TRIANGLE.area,
    ),
    "area of a rectangle": lambda: ({"l": 7, "w": 3}, BOX.area),
    "perimeter of a rectangle": lambda: ({"l": 7, "w": 3}, BOX.perimeter),
    "area of a square": lambda: ({"s": 5}, SQUARE.area),
    "perimeter of a square": lambda: ({"s": 5}, SQUARE.perimeter),
    "area of a parallelogram": lambda: (
        {"b": 7, "h": 3},
        geometry.Polygon((0, 0), (7, 0), (9, 3), (2, 3)).area,
    ),
    "area of a trapezoid": lambda: (
        {"a": 7, "b": 4, "h": 3},
        geometry.Polygon((0, 0), (7, 0), (5, 3), (1, 3)).area,
    ),
    "area of a rhombus": lambda: (
        {"p": 6, "q": 4},
        geometry.Polygon((3, 0), (0, 2), (-3, 0), (0, -2)).area,
    ),
    "area of a sector": lambda: ({"r": 3, "θ": sp.pi / 3}, CIRCLE.area / 6),
    "arc length": lambda: ({"r": 3, "θ": sp.pi / 3}, CIRCLE.circumference / 6),
    "area of an ellipse": lambda: ({"a": 5, "b": 2}, geometry.Ellipse((0, 0), 5, 2).area),
    "Pythagorean theorem": lambda: ({"a": 7, "b": 3}, geometry.Point(7, 0).distance((0, 3))),
    "volume of a sphere": lambda: ({"r": 5}, turned(sp.sqrt(25 - x**2), -5, 5)),
    "surface area of a sphere": lambda: (
        {"r": 5},
        sp.integrate(2 * sp.pi * 25 * sp.sin(x), (x, 0, sp.pi)),
    ),
    "volume of a cylinder": lambda: ({"r": 3, "h": 7}, turned(3, 0, 7)),
    "surface area of a cylinder": lambda: (
        {"r": 3, "h": 7},
        2 * CIRCLE.area + 7 * CIRCLE.circumference,
    ),
    "volume of a cone": lambda: ({"r": 3, "h": 7}, turned(3 * x / 7, 0, 7)),
    "lateral area of a cone": lambda: (
        {"r": 3, "l": 5},
        sp.integrate(2 * sp.pi * 3 * x / 5, (x, 0, 5)),
    ),
    "volume of a cube": lambda: ({"s": 5}, sp.integrate(SQUARE.area, (x, 0, 5))),
    "surface area of a cube": lambda: ({"s": 5}, 6 * SQUARE.area),
    "volume of a cuboid": lambda: ({"l": 7, "w": 3, "h": 2}, sp.integrate(BOX.area, (x, 0, 2))),
    "volume of a pyramid": lambda: ({"B": 21, "h": 5}, sp.integrate(21 * (x / 5) ** 2, (x, 0, 5))),
    "sum of interior angles": lambda: (
        {"n": 7},
        7 * sp.deg(geometry.RegularPolygon((0, 0), 1, 7).interior_angle),
    ),
    "number of diagonals": lambda: ({"n": 7}, sp.binomial(7, 2) - 7),
    "distance formula": lambda: ({"x_1": 7, "y_1": 0, "x_2": 2, "y_2": 4}, SIDES[1]),
    "slope of a line": lambda: ({"x_1": 7, "y_1": 0, "x_2": 2, "y_2": 4}, TRIANGLE.sides[1].slope),
    "law of cosines": lambda: ({"a": SIDES[0], "b": SIDES[2], "C": ANGLES[0]}, SIDES[1] ** 2),
    "law of sines": lambda: ({"b": SIDES[1], "B": ANGLES[0]}, SIDES[2] / sp.sin(ANGLES[1])),
    "nth term of an arithmetic sequence": lambda: ({"a": 3, "d": 4, "n": 5}, sp.Range(3, 99, 4)[4]),
    "sum of an arithmetic series": lambda: (
        {"a": 3, "d": 4, "n": 5},
        sp.summation(3 + 4 * k, (k, 0, 4)),
    ),
    "nth term of a geometric sequence": lambda: ({"a": 100, "r": 3, "n": 5}, grown(3, 4)),
    "sum of a geometric series": lambda: (
        {"a": 5, "r": 3, "n": 4},
        sp.summation(5 * 3**k, (k, 0, 3)),
    ),
    "sum of an infinite geometric series": lambda: (
        {"a": 5, "r": R(1, 3)},
        sp.summation(5 / 3**k, (k, 0, sp.oo)),
    ),
    "sum of the first n integers": lambda: ({"n": 9}, sp.summation(k, (k, 1, 9))),
    "sum of the first n squares": lambda: ({"n": 9}, sp.summation(k**2, (k, 1, 9))),
    "sum of the first n cubes": lambda: ({"n": 9}, sp.summation(k**3, (k, 1, 9))),
    "circular permutations": lambda: (
        {"n": 5},
        len(list(sp.utilities.iterables.variations(range(5), 5))) / 5,
    ),
    "number of subsets": lambda: ({"n": 5}, len(sp.FiniteSet(*range(5)).powerset())),
    "stars and bars": lambda: (
        {"n": 5, "k": 3},
        len(list(sp.subsets(range(3), 5, repetition=True))),
    ),
    "complement rule": lambda: ({"p": stats.P(X > 1)}, stats.P(X <= 1)),
    "addition rule": lambda: (EVENTS, stats.P(sp.Or(A, B))),
    "multiplication rule": lambda: (EVENTS, stats.P(sp.And(A, B))),
    "conditional probability": lambda: (EVENTS, stats.P(A, B)),
    "Bayes' theorem": lambda: (EVENTS, stats.P(A, B)),
    "binomial probability": lambda: (
        {"n": 5, "k": 2, "p": R(1, 3)},
        stats.density(stats.Binomial("B", 5, R(1, 3)))(2),
    ),
    "mean of a binomial distribution": lambda: (
        {"n": 5, "p": R(1, 3)},
        stats.E(stats.Binomial("B", 5, R(1, 3))),
    ),
    "variance of a binomial distribution": lambda: (
        {"n": 5, "p": R(1, 3)},
        stats.variance(stats.Binomial("B", 5, R(1, 3))),
    ),
    "variance of a uniform distribution": lambda: (
        {"a": 1, "b": 6},
        sp.integrate((x - R(7, 2)) ** 2 / 5, (x, 1, 6)),
    ),
    "variance from moments": lambda: (MOMENTS, stats.variance(X)),
    "linearity of expectation": lambda: (MOMENTS, stats.E(2 * X - 3 * Z)),
    "variance of a linear function": lambda: (MOMENTS, stats.variance(2 * X - 3)),
    "variance of a linear combination": lambda: (MOMENTS, stats.variance(2 * X - 3 * Z)),
    "covariance from correlation": lambda: (
        {**MOMENTS, "ρ": stats.correlation(X, Z)},
        stats.covariance(X, Z),
    ),
    "z-score": lambda: ({"x": 9, "μ": 3, "σ": 4}, sp.solve(3 + 4 * x - 9)[0]),
    "standard error of the mean": lambda: (
        {"σ": stats.std(X), "n": 2},
        stats.std((X + stats.Die("W", 4)) / 2),
    ),
    "product rule": lambda: (CURVES, sp.diff(U * V).subs(x, 2)),
    "quotient rule": lambda: (CURVES, sp.diff(U / V).subs(x, 2)),
    "simple interest": lambda: (
        {"P": 100, "r": R(1, 20), "t": 3},
        sp.summation(R(100, 20), (k, 1, 3)),
    ),
    "compound interest": lambda: ({"P": 100, "r": R(1, 5), "n": 2, "t": 3}, grown(R(11, 10), 6)),
    "continuous compounding": lambda: (
        {"P": 100, "r": R(1, 5), "t": 3},
        sp.limit(100 * (1 + 1 / (5 * k)) ** (3 * k), k, sp.oo),
    ),
    "present value": lambda: ({"F": grown(R(11, 10), 3), "r": R(1, 10), "t": 3}, 100),
    "average speed": lambda: ({"d": sp.integrate(2 * x, (x, 0, 4)), "t": 4}, 4),
    "percent change": lambda: ({"a": 80, "b": 100}, sp.solve(80 * (1 + x) - 100)[0]),
    "combined work time": lambda: ({"a": 3, "b": 6}, sp.solve(x / 3 + x / 6 - 1)[0]),
    "density": lambda: ({"m": sp.integrate(7, (x, 0, 4)), "V": 4}, 7),
}


def at(tree, values):
    expression = to_sympy(branches(tree)[0]).doit()
    return complex(expression.subs({sp.Symbol(name): value for name, value in values.items()}))


def is_identity(left, right):
    names = sorted(left.free | right.free)
    if left.has("integral"):
        gap = (to_sympy(left).function - to_sympy(right).diff(sp.Symbol("x"))).simplify()
        return gap == 0
    points = [dict(zip(names, values, strict=False)) for values in ((3, 7, 2), (R(1, 2), 5, 4))]
    return all(at(left, point) == pytest.approx(at(right, point)) for point in points)


def test_the_table_is_large_and_bilingual():
    assert len(TABLE) >= 60 and set(INSTANCES) <= set(TABLE)
    assert all(any(not name.isascii() for name in formula.names) for formula in TABLE.values())


@pytest.mark.parametrize("name", TABLE)
def test_each_formula_is_true_and_each_listed_mistake_is_not(name):
    formula = TABLE[name]
    if name not in INSTANCES:
        assert is_identity(*formula.sides)
        assert not any(is_identity(*slip) for slip in formula.slips)
        return
    values, result = INSTANCES[name]()
    assert at(formula.sides[1], values) == pytest.approx(complex(result))
    for _, wrong in formula.slips:
        if wrong.free <= set(values):
            assert at(wrong, values) != pytest.approx(complex(result))


OWN = """
[[formula]]
name = "kinetic energy"
names = ["动能"]
formula = "K = m*v^2/2"
letters = { m = "mass", v = "speed" }
mistakes = ["K = m*v^2"]
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_users_formula_file_extends_the_checks(tmp_path, encoding):
    path = tmp_path / "physics.toml"
    path.write_text(OWN, encoding)
    problem = "A ball has mass 2 and speed 3."
    wrong = ["The kinetic energy is 2 * 3^2 = 18."]
    assert check(problem, wrong).verdict == "pass"
    assert check(problem, wrong, formulas=[path]).findings[0].code == "formula"
    assert check(problem, ["动能为 K = m*v^2/2"], formulas=[path]).verdict == "pass"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (OWN.replace("mistakes", "mistake"), "did you mean 'mistakes'"),
        (OWN.replace("/2", "/"), "can't read"),
        (OWN.replace('["动能"]', "3"), "'names' must be a list of strings"),
        ("[[formula]]\nname = 'a'", "no 'formula'"),
        ("name = 'a'", r"no \[\[formula\]\]"),
        ("= =", "not TOML"),
    ],
)
def test_a_bad_formula_file_is_refused_with_its_cause(tmp_path, text, message):
    path = tmp_path / "bad.toml"
    path.write_text(text, "utf-8")
    with pytest.raises(InputError, match=message):
        load_formulas([path])


def test_every_unit_has_the_size_that_pint_gives_it():
    registry = pint.UnitRegistry()
    own = {"dollar", "cent", "yuan", "jiao", "jin", "ten_years"}
    for name in {part for unit in words.UNITS.values() for part in unit.split("/")} - own:
        size, true = units.sizes(((name, 1),))[0], registry.Quantity(1, name).to_base_units()
        # Pint's acre is of survey feet, which are longer by two parts in a million.
        assert size.factor == pytest.approx(true.magnitude, rel=1e-5 if name == "acre" else 1e-12)
        assert {f"[{base}]": power for base, power in size.dimension} == true.dimensionality
    assert units.conversions(units.unit_of("months"), units.unit_of("days"))[1:] == [30, 31, 28]


def test_every_cue_is_defined_and_used():
    source = "".join(
        path.read_text("utf-8") for path in Path(checking.__file__).parent.rglob("*.py")
    )
    used = set(re.findall(r"cues\.([A-Z_]+)", source))
    assert all(isinstance(getattr(cues, name), re.Pattern | Sieved) for name in used)
    assert [
        name for name in cues.word_lists() if name not in used and f'"{name}"' not in source
    ] == []
