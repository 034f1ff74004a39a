"""Writing an expression in one unknown in its plainest form."""

from fractions import Fraction

from thinkpause.tools.maths.functions import divide
from thinkpause.tools.maths.roots import Polynomial, as_fraction
from thinkpause.tools.reader.tree import Exact, Node, number, symbol


def tidy(tree: Node) -> Node:
    """Multiplied out with like terms collected, if it is a polynomial. Otherwise as it is."""
    name = min(tree.free, default="x")
    fraction = as_fraction(tree, name, {}) if len(tree.free) < 2 else None
    quotient = _quotient(*fraction) if fraction else None
    exact = [c for c in quotient or () if isinstance(c, int | Fraction)]
    if quotient is None or len(exact) != len(quotient):
        return tree
    parts = [_term(c, name, degree) for degree, c in reversed(list(enumerate(exact))) if c]
    return Node("add", tuple(parts)) if len(parts) > 1 else parts[0] if parts else number(0)


def _quotient(top: Polynomial, bottom: Polynomial) -> Polynomial | None:
    """None if the division leaves a remainder."""
    rest, quotient = list(top), []
    while len(rest) >= len(bottom):
        lead = divide(rest.pop(), bottom[-1])
        quotient.append(lead)
        for offset, coefficient in enumerate(reversed(bottom[:-1]), 1):
            rest[-offset] -= lead * coefficient
    return None if any(rest) else quotient[::-1]


def _term(coefficient: Exact, name: str, degree: int) -> Node:
    if coefficient < 0:
        return Node("neg", (_term(-coefficient, name, degree),))
    term = number(coefficient.numerator)
    if degree:
        unknown = symbol(name) if degree == 1 else Node("pow", (symbol(name), number(degree)))
        term = unknown if coefficient.numerator == 1 else Node("mul", (term, unknown))
    return (
        term
        if coefficient.denominator == 1
        else Node("div", (term, number(coefficient.denominator)))
    )
