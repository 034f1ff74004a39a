"""What a claim with unknowns is offered as: an identity, a consequence, or something new."""

from typing import Literal

from thinkpause.checking.interpret import cues, facts
from thinkpause.checking.interpret.chains import (
    Link,
    bridge,
    connection,
    in_system,
    is_adjacent,
    last_statement,
    only_rewrites,
)
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.facts import Premise
from thinkpause.checking.interpret.ledger import Binding, Line
from thinkpause.checking.interpret.meanings import definition_of
from thinkpause.checking.interpret.prose import prose_of
from thinkpause.checking.maths import systems
from thinkpause.checking.maths.evaluate import value_of
from thinkpause.checking.maths.polynomials import is_one_slip, monomials
from thinkpause.checking.maths.shapes import is_scalar
from thinkpause.checking.maths.statistics import is_moment
from thinkpause.checking.reader.claims import ORDERS, Claim
from thinkpause.checking.reader.tree import Node, is_literal, numbers_in, terms

Offer = Literal["rewrites", "combines", "follows", "may follow"]


def rewriting(context: Context) -> Link | None:
    """The link from the expression before, if this one is what that "simplifies to"."""
    claim, known = context.claim, context.known
    earlier = known.previous.claim if known.previous else None
    if earlier is None or claim.partial or earlier.partial:
        return None
    left, right = earlier.sides[-1], claim.sides[0]
    if earlier.kind not in ("expression", "definition") or left.free != right.free:
        return None
    between = bridge(earlier, claim) or ""
    if is_literal(left) or not _stands_alone(claim):
        return None
    if not (cues.AS.fullmatch(between) and cues.RECASTS.search(prose_of(earlier).lead)):
        said = prose_of(earlier).near
        if not cues.BECOMES.search(between) or cues.PART.search(between):
            return None
        # "The expression" is the whole, and not the name or the part that was just spoken of.
        whole = "expression" in between and (earlier.relations or cues.PART.search(said))
        if whole or said.rstrip(" $\\(").endswith(" as") or cues.length(between) > 13:
            return None
        if not only_rewrites(earlier, claim) or not (earlier.relations or _stands_alone(earlier)):
            return None
    return Link(left, "=", right, earlier)


def _stands_alone(claim: Claim) -> bool:
    return bool(cues.ENDS_CLAUSE.match(claim.step.lowered, claim.end))


def for_all_reals(context: Context) -> bool:
    """Whether the unknowns are said to be any real numbers, with no bound on them so far."""
    known, free = context.known, context.claim.free
    said = known.task.all_reals or cues.ALL_REALS.search(f"{context.before} {context.after}")
    bounded = any(relation.mark in ORDERS for relation in facts.relations(free, known))
    return bool(said) and not bounded and not context.restricted and known.scope == 0


def as_identity(context: Context, link: Link, left: Node, right: Node) -> bool:
    """Whether a link is offered as true for all values, and not as an equation to solve.

    `left` and `right` are its sides with the solution's definitions applied.
    """
    claim, known, defined = context.claim, context.known, left is not link.left
    if left.has("derivative"):
        # Another unknown may itself depend on the variable, unless the derivative is partial.
        partial = any(node.op == "derivative" and node.number for node in left.walk())
        varying = any(
            "'" in n or n == "y" or (n in known.bindings and n.isupper()) for n in left.free
        )
        critical = not right.free and (defined or value_of(right) == 0) and not context.derived
        critical |= value_of(right) == 0 or (not right.free and not partial and defined)
        plain = right.free <= left.free and (partial or not varying)
        return plain and not critical and context.mood == "asserted"
    if defined and is_moment(link.left.bare):
        return right.free <= left.free and bool(right.free)
    if not right.free and len(claim.sides) == 2 and link.source is claim:
        simplified = known.task.asks_rewriting and for_all_reals(context)
        return bool(simplified or cues.IDENTITY.search(context.near)) and context.mood == "asserted"
    chained = len(claim.sides) > 2 and claim.kind == "equation" and link.left is not claim.sides[0]
    if not defined and _is_expansion(left, right):
        return context.mood == "asserted" or chained
    if right.free != left.free or (defined and link.right.has("apply")):
        return False
    equated = cues.SETS_EQUAL.search(context.before)
    if equated and (context.supposed or context.assumed):
        return False
    if link.source is not claim:
        return True
    if len(claim.sides) > 2:
        return _chain_rewrites(context, link, left, right)
    if defined and link.left.bare.op == "apply":
        applies = link.left.bare
        definition = definition_of(applies.name, known)
        # Writers reuse a function's letter after a change of variable.
        renamed = (
            definition and applies.args[0].op == "symbol" and applies.args != definition.left.args
        )
        # Where the definition has constants of its own, another form of it is a condition on them.
        constants = left.free - frozenset[str]().union(*(arg.free for arg in applies.args)) - {"e"}
        return not (renamed or equated or right.key or constants)
    lead = context.lead
    if context.mood == "doubted" or cues.OF_EQUATION.search(context.near):
        return False
    if cues.NEW_PREMISE.search(context.near[-40:]) or (defined and not left.has("matrix")):
        return False
    if any(premise.zero.free == claim.free for premise in facts.premises(claim.free, known)):
        return False
    general = cues.FOR_ALL.match(context.after) and not claim.sides[0].has("apply", "index")
    return bool(
        known.task.asks_rewriting
        or left.has("sum", "integral", "matrix")
        or right.has("sum")
        or cues.IDENTITY.search(context.before)
        or (general and not known.given_claims)
        or (cues.REWRITES_EXPRESSION.search(lead) and not cues.OF_EQUATION.search(lead))
    )


def _is_expansion(left: Node, right: Node) -> bool:
    """Whether one side is a product, and the other is that multiplied out but for one term."""
    product, expanded = sorted((left, right), key=lambda side: len(terms(side)))
    many = (
        len(terms(product)) == 1 and len(terms(expanded)) > 3 and len(monomials(product) or ()) > 3
    )
    return many and is_one_slip(product, expanded)


def _chain_rewrites(context: Context, link: Link, left: Node, right: Node) -> bool:
    claim = context.claim
    if cues.EQUATES.search(context.before if claim.kind == "definition" else context.lead[-60:]):
        return False
    # A last side that was spoken of before is what the rest is set equal to.
    spoken = f"({claim.quote(link.right)}\\)" in claim.step.text[: claim.start]
    if link.right is claim.sides[-1] and (spoken or (claim.subject and link.right.key)):
        return False
    if link.left is not claim.sides[0] or claim.sides[-1].free or left is not link.left:
        return True
    # "a = b = 0" may be two equations, unless the second side keeps terms of the first.
    shared = {term for term in terms(left) if term.free} & set(terms(right))
    shortened = bool(shared) and len(terms(left)) > len(terms(right)) + 1
    return context.known.task.asks_rewriting or len(shared) > 1 or shortened


def from_equation(context: Context, source: Premise) -> Offer | None:
    """How an equation is offered as coming from an earlier one in the same unknowns."""
    claim, known, line, names = context.claim, context.known, source.line, source.zero.free
    earlier = line.claim
    rewritten = line.status == "refuted" and source.relation.left.free == source.relation.right.free
    if source.is_solved or rewritten or (len(names) > 1 and context.opens_alternatives):
        return None
    sound = line.status != "open" or prose_of(earlier).derived
    if names <= known.task.unknowns and line.scope == known.scope and sound:
        return "combines"
    if last_statement(known) is not line or source.relation.mark != "=":
        return None
    if (
        len(earlier.sides) > 2
        and earlier.sides[-1].free
        and (len(names) > 1 or earlier.sides[0].free)
    ):
        return None
    how = connection(line, claim, known)
    if len(names) > 1 and prose_of(earlier).listed and line.status != "confirmed":
        # It is one of several equations, and what comes next may rest on any of them.
        return None
    if how == "combines" and (len(names) > 1 or any("(" in name for name in names)):
        return None
    if how is None and len(names) == 1:
        # "3x = 15, x = 5"
        solved = context.lead.strip(" $\\()") in (",", "，") and systems.is_linear(source.zero)
        if claim.subject and earlier.step is claim.step and solved:
            return "follows"
        return "may follow" if _goes_on(context, source) else None
    if len(names) > 1 and earlier.kind == "definition" and prose_of(earlier).supposed:
        # After "let y = 2^x", what "becomes" something is another equation.
        return None
    if how == "follows" and len(names) > 1:
        # Two equations in a row may be a system, unless the first was derived or they share a side.
        shared = {source.relation.left, source.relation.right} & set(claim.sides[:2])
        if line.status != "confirmed" and not any(s.free and s.key is None for s in shared):
            return None
        if cues.NUMBERED.search(bridge(earlier, claim) or ""):
            return None
    return how


def _goes_on(context: Context, source: Premise) -> bool:
    """Whether a line is more likely the next in the working than another case or equation."""
    claim, line, left = context.claim, source.line, source.relation.left
    between = bridge(line.claim, claim)
    if (
        between is None
        or line.scope != context.known.scope
        or line.status == "given"
        or len(line.claim.sides) > 2
    ):
        return False
    if (
        cues.NEW_PREMISE.search(between)
        or cues.NUMBERED.search(between)
        or line.claim.mood != "asserted"
    ):
        return False
    if in_system(line.claim) and line.status != "confirmed":
        return False
    # Lines that differ only in their constants list cases.
    parallel = (
        claim.sides[0] == left and is_literal(source.relation.right) and is_literal(claim.sides[1])
    )
    if (
        parallel
        or context.alternative
        or prose_of(line.claim).alternative
        or prose_of(line.claim).listed
    ):
        return False
    return cues.length(between) <= 2


def from_system(context: Context, names: frozenset[str]) -> bool:
    """Whether an equation is offered as got by substituting, combining or solving."""
    known = context.known
    if names <= known.task.unknowns and len(known.task.unknowns) > 1 and known.scope == 0:
        return True
    referred = cues.NAMES_EQUATION.search(context.lead)
    return bool(cues.COMBINES.search(context.before)) and not (referred or context.tried)


def from_inequality(context: Context, source: Line, *, near: bool = True) -> Offer | None:
    """How an inequality is offered as coming from an earlier one in the same unknowns."""
    claim, known, before = context.claim, context.known, source.claim
    stated, name = known.task.stated, min(claim.free)
    if source.status == "given" or (known.scope == 0 and source.status == "confirmed"):
        alone = len(stated) == 1 and stated[0].free == claim.free and is_plain_order(stated[0])
        if alone and known.task.asks_solving and not cues.NEW_PREMISE.search(context.before):
            linear = all(map(systems.is_linear, stated[0].sides))
            return "follows" if source.status == "given" or linear else None
    pairs = (before.sides, before.sides[::-1]) if len(before.sides) == 2 else ()
    if any(a.key and not b.free for a, b in pairs):
        return None
    how = connection(source, claim, known) if near and last_statement(known) is source else None
    if how == "follows" and is_adjacent(before, claim) and source.status != "confirmed":
        # Two inequalities in a row may be two conditions, unless there is only one to solve.
        few = len(known.relations[name]) <= 2 * len(before.links) + 2
        return how if few and not cues.SYSTEM.search(prose_of(before).before) else None
    # Two inequalities are often worked side by side: "divide the first by 4 and the second by 3".
    between = bridge(before, claim) or ""
    solved = any(side.key for side in claim.sides) and before.mood == "asserted"
    divided = cues.DIVIDES.search(between) and not cues.SUPPOSED_FIRMLY.search(between)
    return how or ("combines" if solved and divided and source.scope == known.scope else None)


def is_plain_order(claim: Claim) -> bool:
    if claim.kind != "inequality" or claim.partial or not set(claim.relations) <= ORDERS:
        return False
    ambiguous = any(side.others or side.has("either") for side in claim.sides)
    return bool(claim.free) and is_scalar(*claim.sides) and not ambiguous


def takes_values(context: Context, link: Link, used: list[Binding]) -> bool:
    """A plain `x + y = 10` may be a new equation, so something must show that values went in."""
    claim = context.claim
    written = {part.number for part in numbers_in(link.right)}

    def shows(binding: Binding) -> bool:
        source = binding.line.claim
        if source.step is claim.step and source.mood == "supposed":
            return claim.start - source.end <= len(context.before)
        fresh = claim.step.index - source.step.index <= 1 and link.right is not claim.sides[-1]
        if binding.line.status == "given" or (len(used) > 1 and fresh):
            return True
        return (
            not is_literal(link.right) and {n.number for n in numbers_in(binding.tree)} <= written
        )

    if context.opens_alternatives or context.alternative:
        return False
    return all(map(shows, used)) and not cues.SETS_EQUAL.search(context.near[-30:])
