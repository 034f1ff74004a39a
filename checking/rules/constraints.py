"""What goes without saying: possible ranges, units, and constants of integration."""

from collections.abc import Iterator
from fractions import Fraction

from thinkpause.checking.interpret import sentences
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.ledger import Ledger
from thinkpause.checking.interpret.quantities import scaled
from thinkpause.checking.maths.evaluate import value_of
from thinkpause.checking.maths.rounding import Allowance
from thinkpause.checking.reader.printing import show_value
from thinkpause.checking.reader.tree import Node, has_decimals, number, numbers_in, terms
from thinkpause.checking.rules.outcomes import Confirmed, Outcome, Refuted, reads
from thinkpause.checking.rules.values import holds

_CONSTANTS = ({"C"}, {"c"})


@reads("definition", "equation")
def definite_integral(context: Context) -> Iterator[Outcome]:
    """The value of a definite integral is a number, with no `+ C`."""
    claim, known, last = context.claim, context.known, context.claim.sides[-1]
    if last.free not in _CONSTANTS:
        return
    *rest, constant = terms(last)
    if not rest or constant.key is None:
        return
    if any(constant.key in given.free for given in known.given_claims):
        return
    integrals = [
        n for link in context.links for n in link.left.walk() if n.op in ("integral", "between")
    ]
    definite = bool(integrals) and all(len(node.args) == 3 for node in integrals)
    if definite or (claim.sides[0].op == "symbol" and known.task.asks_definite_integral):
        evidence = f"a definite integral is a number, but {claim.quote(last)} has a constant"
        yield Refuted("constraint", evidence, constant, "constraint", hint="constant")


@reads("text")
def answer_with_constant(context: Context) -> Iterator[Outcome]:
    """ "The answer is 8 + C", to a problem that asks for a definite integral."""
    step, known = context.claim.step, context.known
    if not known.task.asks_definite_integral:
        return
    if not any(line.faulty and line.claim.step is step for line in known.lines[-6:]):
        for sentence in sentences.results_with_constant(context):
            evidence = "a definite integral is a number, with no constant of integration"
            yield Refuted("constraint", evidence, sentence.claim, "constraint", hint="constant")


def _named_quantity(first: Node, known: Ledger) -> str | None:
    if first.op != "apply" or first.name not in ("Var", "P") or len(first.args) != 1:
        return None
    event = first.args[0]
    chance = event.op in ("relation", "union") or len(event.name) > 2
    chance = chance or bool(event.key and known.has_trait("probability"))
    return (
        "variance"
        if first.name == "Var"
        else "probability"
        if chance and not known.functions["P"]
        else None
    )


@reads("definition", "calculation", "approximation", "fact")
def possible_value(context: Context) -> Iterator[Outcome]:
    """No probability outside [0, 1], and no negative variance, length or area."""
    claim, last = context.claim, context.claim.sides[-1]
    value = value_of(last) if claim.kind != "fact" or claim.relations == ("value",) else None
    if value is None or isinstance(value, complex) or 0 <= value <= 1:
        return
    if value > 1 and claim.sides[0].op != "apply" and not context.known.has_trait("probability"):
        return
    quantity = _named_quantity(claim.sides[0].bare, context.known) or context.quantity
    if quantity is None or context.mood != "asserted" or (value > 1 and quantity != "probability"):
        return
    later = (c for c in claim.step.claims if c.start > claim.start)
    if claim.subject and any(c.subject == claim.subject for c in later):
        return
    if value > 1:
        # It may be a percentage without its sign, or a count that a probability is then made of.
        hundred = any(part.number == 100 for side in claim.sides for part in numbers_in(side))
        fractional = any(side.has("div", "percent") for side in claim.sides) or has_decimals(
            *claim.sides
        )
        if hundred or not (fractional or claim.subject):
            return
    rule = "lies between 0 and 1" if quantity == "probability" else "can't be negative"
    evidence = f"a {quantity} {rule}, but this one is {show_value(value)}"
    yield Refuted("constraint", evidence, last, "constraint", hint="probability" * (value > 0))


def _converts(count: Node, factors: list[Fraction], allowance: Allowance) -> bool:
    return any(holds(reading, allowance) for reading in scaled(number(1), count, factors))


@reads("text")
def stated_conversion(context: Context) -> Iterator[Outcome]:
    """ "There are 100 minutes in an hour", "there are 30 days in March"."""
    for count, large, small, factors, literal in sentences.conversions(context):
        if _converts(count, factors, Allowance(rounding=True)):
            yield Confirmed()
        elif literal:
            evidence = f"one {large} is {show_value(factors[0])} {small}, not {count.name}"
            yield Refuted("unit", evidence, count, "fact", values=list(dict.fromkeys(factors)))
