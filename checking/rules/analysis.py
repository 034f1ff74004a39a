"""Series, extremes, differential equations and recurrences."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial

from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.meanings import (
    applied,
    definition_of,
    derivative_order,
    only_binding,
    remainder_term,
    terms_of,
)
from thinkpause.checking.maths import exact
from thinkpause.checking.maths.evaluate import same, value_of
from thinkpause.checking.maths.polynomials import monomials
from thinkpause.checking.maths.rounding import agree
from thinkpause.checking.reader.printing import show_value
from thinkpause.checking.reader.tree import (
    Node,
    difference,
    number,
    rewrite,
    substitute,
    terms,
)
from thinkpause.checking.rules.outcomes import (
    Confirmed,
    Outcome,
    Refuted,
    Undecided,
    Verdict,
    reads,
)


def _range(context: Context, named: Sequence[Node], end: int) -> tuple[Node, str] | None:
    """The function and the interval may go unsaid where the problem asks for nothing else."""
    known = context.known
    domain = next((side for side in named if side.op in ("interval", "tuple")), None)
    function = next((side for side in named if side.free), None)
    if domain is None or function is None:
        if (asked := known.task.extreme[end]) is None or known.scope:
            return None
        function, domain = function or asked[0], domain or asked[1]
    if function.key is not None:
        definition = definition_of(function.name, known)
        if definition is None and len(given := known.functions[function.name]) == 1:
            # The problem may define it on just this interval.
            definition = given[0] if domain == known.task.domain else None
        function = definition.right if definition else only_binding(function.key, known)
    if function is None or len(function.free) != 1 or function.has("apply", "index") or domain.free:
        return None
    if (found := exact.ask("range", function, domain)) is None:
        return None
    return found, f"on {domain}, {function} goes from {found.args[0]} to {found.args[1]}"


def extreme(end: int, context: Context, *sides: Node) -> Verdict:
    """The minimum, which is end 0 of the range, or the maximum."""
    found = _range(context, sides[:-1], end)
    return found and (bool(agree(found[0].args[end], sides[-1], context.allowance())), found[1])


@reads("definition", "equation")
def expansion(context: Context) -> Iterator[Outcome]:
    """A Taylor expansion that ends with `o(x^n)`, `O(x^n)` or dots."""
    for link in context.links:
        rest = remainder_term(link.right) if link.relation in "=≈" else None
        if rest is None:
            continue
        left = applied(link.left, context.known)
        if len(left.free) != 1 or left.key or left.has("apply", "index", "dots"):
            continue
        kind, scale = rest
        if kind == "O" and (monomials(left) or len(terms(link.right)) == 1 or "n" in left.free):
            # This bounds the growth at infinity, and is no expansion about a point.
            continue
        error = difference(left, Node("add", terms(link.right)[:-1] or (number(0),)))
        found = exact.ask("leading", error, scale) if error.free == scale.free else None
        if found is None:
            yield Undecided("unconfirmed")
        elif value_of(found) == 0 or (kind == "O" and value_of(found) is not None):
            yield Confirmed()
        elif context.mood != "doubted":
            evidence = f"the difference of the two sides, divided by {scale}, tends to {found}"
            yield Refuted("algebra", evidence, link.right, "series", hint="series")


@reads("definition")
def solves_differential_equation(context: Context) -> Iterator[Outcome]:
    """A function that is given as the solution is put into the equation and its conditions."""
    claim, task = context.claim, context.known.task
    if task.differential is None or context.mood != "asserted":
        return
    equation, name = task.differential
    body, constants = claim.sides[-1], {n for n in claim.sides[-1].free if n[0] in "ABCKc"}
    particular = str(claim.sides[0]) == f"{name}_p" and not constants
    # In "y = Ax + B" the letters may be coefficients that are still to be found.
    undetermined = not constants.isdisjoint("AB") and not context.names_general
    variables = body.free - constants - {"e"}
    if (
        claim.sides[0].name != name
        or (claim.sides[0].op == "index" and not particular)
        or len(variables) != 1
        or undetermined
    ):
        return
    (variable,) = variables

    def put_in(node: Node) -> Node:
        order = derivative_order(node, name)
        if order is None:
            return node
        tree = rewrite(body, lambda part: Node("constant", name="e") if part.key == "e" else part)
        for _ in range(order):
            tree = Node("derivative", (tree,), variable)
        return (
            substitute(tree, {variable: node.args[0]})
            if node.args and not node.args[0].free
            else tree
        )

    conditions = [
        c for c in task.stated if not (constants or particular) and c.subject and c.sides[0].args
    ]
    for given in (equation, *(c for c in conditions if not c.sides[-1].free and c is not equation)):
        zero = rewrite(difference(given.sides[0], given.sides[-1]), put_in)
        if not zero.free <= {variable, *constants}:
            return
        point = {each: Fraction(5 + 2 * at, 7) for at, each in enumerate(sorted(zero.free))}
        fails = exact.differs_at(zero, number(0), point)
        if fails and (context.names_solution or claim.step.final) and not context.names_auxiliary:
            evidence = f"{claim.text} does not satisfy {given.text}"
            proof = partial(exact.differs_at, zero, number(0), point)
            yield Refuted("algebra", evidence, body, "own equation", proof, hint="put_back")
        if fails is not False:
            return
    yield Confirmed()


@reads("definition")
def general_term(context: Context) -> Iterator[Outcome]:
    """A closed form for a sequence must give the terms that its recurrence gives."""
    claim, known = context.claim, context.known
    term, form = claim.sides[0], claim.sides[-1]
    if term.op != "index" or term.name not in known.task.recurrences or term.args[0].op != "symbol":
        return
    if (
        "≈" in claim.relations
        or form.free != term.args[0].free
        or context.mood != "asserted"
        or context.restricted
    ):
        return
    true = terms_of(term.name, known, 7)
    for place in range(3, 8):
        value = value_of(form, dict.fromkeys(form.free, place))
        if place not in true or value is None:
            return
        if not same(value, true[place]):
            said = f"{term.name}_{place} is {show_value(true[place])}"
            evidence = f"{said}, but this gives {show_value(value)}"
            yield Refuted("formula", evidence, form, "series")
            return
    yield Confirmed()
