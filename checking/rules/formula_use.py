"""Formulas that are misstated, and wrong ones that are applied with true arithmetic."""

from collections.abc import Iterator
from functools import partial
from itertools import permutations

from thinkpause.checking.formulas import Formula
from thinkpause.checking.interpret import facts
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.formula_names import (
    has_new_letters,
    in_letters,
    letter_values,
    named_formulas,
)
from thinkpause.checking.interpret.ledger import Ledger
from thinkpause.checking.interpret.meanings import with_values
from thinkpause.checking.interpret.prose import prose_of
from thinkpause.checking.maths.evaluate import Point, value_of
from thinkpause.checking.maths.readings import plain_angles
from thinkpause.checking.maths.rounding import Allowance, agree
from thinkpause.checking.maths.sampling import identical
from thinkpause.checking.maths.shapes import is_scalar
from thinkpause.checking.reader.claims import Claim
from thinkpause.checking.reader.printing import show_value
from thinkpause.checking.reader.tree import Node, branches, is_literal, substitute, symbol
from thinkpause.checking.rules.outcomes import Confirmed, Outcome, Refuted, Suspect, reads

_MOST_LETTERS = 4
_SQUARES = ("a^2", "b^2", "c^2")


@reads("definition", "equation", "calculation", "approximation", "expression")
def named_formula(context: Context) -> Iterator[Outcome]:
    """What follows a formula's name must be that formula, in letters or in figures."""
    claim, known = context.claim, context.known
    worked = next((side for side in claim.sides if _is_working(side)), None)
    if worked is None or claim.partial or not (named := named_formulas(claim, known)):
        return
    if not is_scalar(*claim.sides) or claim.mood == "doubted":
        return
    if claim.kind == "expression" and worked.op == "group":
        # "The sum of the roots (a + b)" only names the quantity.
        return
    yield "formula"
    judge = _in_letters if worked.free else _in_figures
    verdicts = [judge(formula, claim, worked, known) for formula in named]
    if any(verdicts):
        yield Confirmed()
    elif verdicts[0] is False:
        yield _misstated(claim, named[0], worked, known)


def _is_working(side: Node) -> bool:
    """Not a name, the square of one, or a result."""
    return (
        side.key is None
        and not is_literal(side)
        and not (side.op == "pow" and str(side) in _SQUARES)
    )


def _is_same(tree: Node, pattern: Node) -> bool:
    """The same expression in the same letters."""
    if tree.free != pattern.free or tree.has("either") != pattern.has("either"):
        return False
    return any(identical(branch, branches(pattern)[0]) for branch in branches(plain_angles(tree)))


def _is_form_of(tree: Node, pattern: Node) -> bool:
    """The same expression once letters are renamed."""
    names = sorted(pattern.free)
    if len(tree.free) != len(names) or len(names) > _MOST_LETTERS:
        return False
    orders = permutations(map(symbol, sorted(tree.free)))
    return any(
        _is_same(tree, substitute(pattern, dict(zip(names, o, strict=True)))) for o in orders
    )


def _in_letters(formula: Formula, claim: Claim, worked: Node, known: Ledger) -> bool | None:
    meant = [in_letters(reading, formula) for reading in (worked, *worked.others)]
    right = [side for form in formula.forms for side in form if side.key is None]
    if any(_is_same(tree, side) for tree in meant for side in right):
        return True
    if any(_is_same(meant[0], wrong) for _, wrong in formula.slips):
        # "The area is 4πr^2" may be right for a circle of radius 2r, so only listed slips count.
        return False
    if any(_is_form_of(tree, side) for tree in meant for side in right):
        return True
    own = any(meant[0].free == side.free for side in right)
    values = {name: value for name in worked.free if (value := known.value(name)) is not None}
    if not own and len(values) == len(worked.free):
        return _in_figures(formula, claim, with_values(worked, values), known)
    if not own or (claim.sides[0] is worked and claim.relations):
        return None
    if any(name in known.relations for name in worked.free):
        return None
    return (
        False if prose_of(claim).quotes_formula or has_new_letters(claim, worked, known) else None
    )


def _in_figures(formula: Formula, claim: Claim, worked: Node, known: Ledger) -> bool | None:
    def gives(tree: Node, point: Point) -> bool:
        return bool(agree(with_values(tree, point), worked, Allowance()))

    right = formula.sides[1]
    if (point := letter_values(formula, known)) is not None:
        if gives(right, point):
            return True
        unsigned = ({**point, name: -v} for name, v in point.items() if v.real < 0)
        if "r" in point:
            point = {"d": 2 * point["r"], **point}
        slipped = any(gives(wrong, point) for _, wrong in formula.slips)
        return False if slipped or any(map(partial(gives, right), unsigned)) else None
    return None


def _misstated(claim: Claim, formula: Formula, worked: Node, known: Ledger) -> Refuted:
    right, point = formula.sides[1], letter_values(formula, known)
    evidence = f"{formula.name}: {formula.formula}, not {claim.quote(worked)}"
    if point is not None and (true := value_of(right, point)) is not None:
        values = ", ".join(f"{name} = {show_value(value)}" for name, value in sorted(point.items()))
        evidence += f"; with {values} it gives {show_value(true)}"

    def mends(tree: Node) -> bool:
        if tree.free:
            return _is_same(tree, right)
        return point is not None and agree(with_values(right, point), tree, Allowance()) is True

    suspects = [Suspect(worked, mends)]
    return Refuted("formula", evidence, worked, "formula", value=formula.formula, suspects=suspects)


@reads("definition", "equation")
def table_identity(context: Context) -> Iterator[Outcome]:
    """A left side from the table, such as `sin(a + b)` or `P(A ∪ B)`, with a wrong right side."""
    claim, known = context.claim, context.known
    left, right = claim.sides[:2]
    if left.op == "symbol" or not left.free or claim.relations[0] != "=" or right.key:
        return
    for formula, expected, is_slip in known.table.starting_with(left):
        yield "formula"
        if right.free != expected.free or identical(expected, right) is not is_slip:
            continue
        unrelated = left.op == "apply" and expected.has("call") and not right.has("call")
        if unrelated or not _is_stated_in_general(claim, known):
            continue
        if is_slip:
            evidence = (
                f"{formula.name}: {formula.formula}, but {claim.text} does not hold in general"
            )
            yield Refuted("formula", evidence, right, "formula")
            continue
        evidence = f"{formula.name}: {claim.quote(left)} = {expected}, not {claim.quote(right)}"
        suspects = [Suspect(right, partial(_is_same, pattern=expected))]
        yield Refuted("formula", evidence, right, "formula", value=str(expected), suspects=suspects)


def _is_stated_in_general(claim: Claim, known: Ledger) -> bool:
    """As opposed to an equation that these particular unknowns satisfy."""
    left = claim.sides[0]
    if claim.mood != "asserted":
        return False
    related = facts.premises(left.free, known)
    if any(left.key is None or len(premise.zero.free) > 1 for premise in related):
        return False
    if prose_of(claim).quotes_formula:
        return True
    return (len(left.free) > 1 or left.key is not None) and not prose_of(claim).about_equation
