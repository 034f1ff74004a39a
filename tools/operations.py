"""Equations solved by named operations, checked in layers: syntax, mathematics, completeness."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from thinkpause.checking import limits
from thinkpause.checking.maths.evaluate import same, value_of
from thinkpause.checking.maths.evidence import difference_text
from thinkpause.checking.maths.polynomials import tidy
from thinkpause.checking.maths.roots import as_fraction, roots
from thinkpause.checking.maths.sampling import identical
from thinkpause.checking.maths.signs import sign_slip
from thinkpause.checking.mend.hints import hint_for
from thinkpause.checking.reader.claims import Step
from thinkpause.checking.reader.printing import show_value
from thinkpause.checking.reader.reading import read_step
from thinkpause.checking.reader.statements import notation_of, read_expression
from thinkpause.checking.reader.tree import Node, Unreadable, difference, is_literal, substitute
from thinkpause.findings import Code, Finding
from thinkpause.tools.equations import Equation, read_equations


@dataclass(frozen=True)
class _Move:
    before: list[Equation]
    """Alternatives, joined by "or"."""
    argument: str
    after: list[Equation]


def starting_equation(problem: str) -> str | None:
    """The one equation that a problem states, or else its first that does not just set a value."""
    claims = read_step(Step(0, problem[: limits.STEP_CHARACTERS]), notation_of(problem))
    found = [c for c in claims if c.relations == ("=",) and c.free and c.readable and not c.partial]
    chosen = next(
        (c for c in found if not (c.subject and is_literal(c.sides[1]))), next(iter(found), None)
    )
    if chosen is None:
        return None
    return str(Equation(*chosen.sides)) if "\\" in chosen.text else chosen.text


def check_operation(before: str, operation: str, argument: str, result: str) -> list[Finding]:
    """What is wrong with one step. `before` and `result` may be alternatives joined by "or"."""
    validator = _VALIDATORS.get(operation.strip().lower())
    if validator is None:
        return [_finding("syntax", f"{operation!r} is not one of {', '.join(OPERATIONS)}")]
    try:
        move = _Move(read_equations(before), argument, read_equations(result))
        found = list(validator(move))
    except Unreadable as error:
        return [_finding("syntax", str(error))]
    except ArithmeticError:
        return [_finding("syntax", "the numbers are too large or too small to check")]
    return [finding.model_copy(update={"span": (0, len(result))}) for finding in found[:1]]


def check_complete(start: str, state: str) -> list[Finding]:
    """Empty when the state has the unknown alone on one side, with every root and no other."""
    try:
        original, reached = read_equations(start), read_equations(state)
    except Unreadable as error:
        return [_finding("syntax", str(error))]
    for equation in reached:
        if not equation.is_solved:
            return [_finding("skipped_step", f"{equation} is not solved yet", hint="unsolved")]
    return list(_same_roots(original, reached)) if len(_unknowns(original)) == 1 else []


def sub_goal(state: str) -> str:
    """A short next aim."""
    try:
        equation = next((each for each in read_equations(state) if not each.is_solved), None)
    except Unreadable:
        return "write an equation"
    if equation is None:
        return "state the answer"
    name = "x" if "x" in equation.free else min(equation.free, default="")
    parts = [node for node in equation.zero.walk() if name in node.free]
    fraction = as_fraction(equation.zero, name, dict.fromkeys(equation.free, 2))
    if not name:
        return "decide whether the equation is always or never true"
    if fraction is None or len(fraction[0]) > 2:
        ready = equation.left.bare.op in ("pow", "call", "mul") and not equation.right.free
        if ready or fraction is None:
            return "take roots"
        return "factor" if value_of(equation.right) == 0 else "bring every term to one side"
    if any(node.op == "div" for node in parts):
        return "clear the fraction"
    products = (node for side in equation for node in side.walk() if node.op in ("mul", "neg"))
    if any(factor.bare.op == "add" for product in products for factor in product.args):
        return "expand the brackets"
    if name in equation.left.free and name in equation.right.free:
        return f"collect the terms in {name} on one side"
    side = (equation.left if name in equation.left.free else equation.right).bare
    if side.op == "add":
        alike = sum(name in term.free for term in side.args) > 1
        return "combine like terms" if alike else "move the constant to the other side"
    return "simplify" if side.key else f"divide by the coefficient of {name}"


def _finding(code: Code, evidence: str, right: str | None = None, hint: str = "") -> Finding:
    """The operation is named and its equations are read strictly, so nothing rests on a guess."""
    hint = hint_for(hint or code, False)
    return Finding(code=code, evidence=evidence, hint=hint, value=right, patch=right, basis="exact")


def _unknowns(equations: list[Equation]) -> frozenset[str]:
    return frozenset[str]().union(*(equation.free for equation in equations))


def _operand(move: _Move) -> Node:
    try:
        return read_expression(move.argument.strip().removeprefix("by "))
    except Unreadable as error:
        raise Unreadable(f"the argument {move.argument!r} can't be read: {error}") from error


def _equal(left: Node, right: Node) -> bool:
    if left.free or right.free:
        return identical(left, right, signed=True) is True
    a, b = value_of(left), value_of(right)
    return a is not None and b is not None and same(a, b)


def _matches(want: Equation, got: Equation) -> bool:
    return any(
        _equal(want.left, a) and _equal(want.right, b)
        for a, b in ((got.left, got.right), (got.right, got.left))
    )


def _side_by_side(
    move: _Move, change: Callable[[Node], Node], *, patch: bool = True
) -> Iterator[Finding]:
    """Each side of the result must be the old side with the change made to it."""
    wanted = [Equation(change(each.left), change(each.right)) for each in move.before]
    tidied = (Equation(tidy(each.left), tidy(each.right)) for each in wanted)
    right = " or ".join(map(str, tidied)) if patch else None
    if len(wanted) != len(move.after):
        evidence = f"there were {len(wanted)} equations, and now there are {len(move.after)}"
        yield _finding("algebra", evidence, right)
    for before, want, got in zip(move.before, wanted, move.after, strict=False):
        # With several alternatives, an operation may be applied to only some.
        left_alone = len(wanted) > 1 and move.before != move.after and _matches(before, got)
        if not (left_alone or _matches(want, got)):
            for side, old, new, stated in zip(("left", "right"), before, want, got, strict=True):
                if not _equal(new, stated):
                    yield _wrong_side(side, old, new, stated, right)


def _wrong_side(side: str, old: Node, new: Node, stated: Node, right: str | None) -> Finding:
    if _equal(old, stated):
        evidence = f"the operation was not applied to the {side} side, {old}"
        return _finding("algebra", evidence, right, "follow")
    if slip := sign_slip(stated, lambda tree: _equal(new, tree)):
        return _finding("sign", f"on the {side} side, the sign of {slip.term} is wrong", right)
    evidence = f"the {side} side should be {new}, not {stated}{difference_text(new, stated)}"
    distributes = old.bare.op == "add" and new.op in ("mul", "div")
    return _finding("algebra", evidence, right, "distribute" if distributes else "algebra")


def _add(move: _Move) -> Iterator[Finding]:
    term = _operand(move)
    return _side_by_side(move, lambda side: Node("add", (side, term)))


def _subtract(move: _Move) -> Iterator[Finding]:
    term = _operand(move)
    return _side_by_side(move, lambda side: difference(side, term))


def _multiply(move: _Move) -> Iterator[Finding]:
    factor = _operand(move)
    if _equal(factor, Node("number")):
        yield _finding("algebra", "multiplying by zero makes every equation true", hint="zero")
    yield from _side_by_side(move, lambda side: Node("mul", (side, factor)))


def _divide(move: _Move) -> Iterator[Finding]:
    divisor = _operand(move)
    if _equal(divisor, Node("number")):
        yield _finding("algebra", "division by zero is undefined", hint="zero")
        return
    if len(divisor.free) == 1 and divisor.free == _unknowns(move.before):
        (name,) = divisor.free
        for root in roots(divisor, name).real:
            if any(each.holds(name, root) for each in move.before) and not any(
                each.holds(name, root) for each in move.after
            ):
                evidence = (
                    f"{divisor} is zero at {name} = {show_value(root)}, which solves the equation"
                )
                yield _finding("lost_root", evidence, hint="divided")
    yield from _side_by_side(move, lambda side: Node("div", (side, divisor)))


def _simplify(move: _Move) -> Iterator[Finding]:
    return _side_by_side(move, lambda side: side)


def _expand(move: _Move) -> Iterator[Finding]:
    yield from _simplify(move)
    if move.before == move.after:
        yield _finding("algebra", "nothing was expanded", hint="unchanged")


def _factor(move: _Move) -> Iterator[Finding]:
    yield from _side_by_side(move, lambda side: side, patch=False)
    sides = [
        side.bare.args[0].bare if side.bare.op == "neg" else side.bare
        for each in move.after
        for side in (each.left, each.right)
    ]
    if not any(side.op in ("mul", "pow", "div") and side.has("add") for side in sides):
        yield _finding("algebra", "neither side of the result is a product", hint="unchanged")


def _substitute(move: _Move) -> Iterator[Finding]:
    """The argument is `y = 2x` to replace y, or `u = x^2` to bring in u."""
    try:
        (rule,) = read_equations(move.argument)
    except ValueError as error:
        raise Unreadable(
            f"the argument of substitute must be one equation, such as y = 2x: {error}"
        ) from error
    name, tree = (rule.left.key, rule.right) if rule.left.key else (rule.right.key, rule.left)
    if name is None:
        raise Unreadable(
            "the argument of substitute needs a name alone on one side, such as y = 2x"
        )
    values = {name: tree}
    if name in _unknowns(move.before):
        yield from _side_by_side(move, lambda side: substitute(side, values))
        if name in _unknowns(move.after) - tree.free:
            yield _finding("variable", f"{name} is still in the result")
    else:
        undone = [
            Equation(substitute(each.left, values), substitute(each.right, values))
            for each in move.after
        ]
        yield from _side_by_side(_Move(move.before, "", undone), lambda side: side, patch=False)


def _roots(move: _Move) -> Iterator[Finding]:
    if len(_unknowns(move.before) | _unknowns(move.after)) != 1:
        raise Unreadable("roots needs an equation in one unknown, and a result in the same unknown")
    return _same_roots(move.before, move.after)


def _same_roots(before: list[Equation], after: list[Equation]) -> Iterator[Finding]:
    (name,) = _unknowns(before)
    had = sorted({root for each in before for root in roots(each.zero, name).real})
    exact = had and not any(isinstance(root, float) for root in had)
    right = " or ".join(f"{name} = {show_value(root)}" for root in had) if exact else None
    if _unknowns(after) != {name}:
        yield _finding("variable", f"the result is not about {name}", right)
        return
    for root in (root for each in after for root in roots(each.zero, name).values):
        if not any(each.holds(name, root) for each in before):
            flipped = any(each.holds(name, -root) for each in before) and not any(
                each.holds(name, -root) for each in after
            )
            evidence = f"{name} = {show_value(root)} does not solve {' or '.join(map(str, before))}"
            yield _finding("sign" if flipped else "extra_root", evidence, right)
    for root in had:
        if not any(each.holds(name, root) for each in after):
            yield _finding(
                "lost_root",
                f"{name} = {show_value(root)} also solves {' or '.join(map(str, before))}",
                right,
            )


_VALIDATORS: dict[str, Callable[[_Move], Iterator[Finding]]] = {
    "add": _add,
    "subtract": _subtract,
    "multiply": _multiply,
    "divide": _divide,
    "simplify": _simplify,
    "expand": _expand,
    "factor": _factor,
    "substitute": _substitute,
    "roots": _roots,
}
OPERATIONS = tuple(_VALIDATORS)
