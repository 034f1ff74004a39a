"""Formulas that are misstated, and wrong ones that are applied with true arithmetic."""

import re
from collections.abc import Iterator
from itertools import permutations

from thinkpause.findings import Finding
from thinkpause.tools.checks import entailment
from thinkpause.tools.checks.contract import Confirmed, Outcome, reads, refute
from thinkpause.tools.checks.meanings import as_tree, with_values
from thinkpause.tools.checks.patches import patched
from thinkpause.tools.checks.rounding import Allowance, agree
from thinkpause.tools.checks.signs import sign_slip, with_sign_changed
from thinkpause.tools.formulas import Formula, sides_of
from thinkpause.tools.ledger import Ledger
from thinkpause.tools.maths.evaluate import Point, value_of
from thinkpause.tools.maths.readings import branches, plain_angles
from thinkpause.tools.maths.sampling import identical
from thinkpause.tools.reader import cues
from thinkpause.tools.reader.claims import Claim
from thinkpause.tools.reader.givens import described
from thinkpause.tools.reader.printing import show_value
from thinkpause.tools.reader.tree import Node, is_literal, substitute, symbol

_MOST_LETTERS = 5


@reads("definition", "equation", "calculation", "approximation", "expression")
def named_formula(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """What follows a formula's name must be that formula, in letters or with the problem's figures."""
    worked = next((side for side in claim.sides if side.key is None and not is_literal(side)), None)
    if (
        worked is None
        or claim.partial
        or not claim.readable
        or not entailment.is_scalar(*claim.sides)
    ):
        return
    named = _named(claim, known)
    if not named or claim.mood == "doubted":
        return
    yield "formula"
    verdicts = [(formula, _is_right(formula, claim, worked, known)) for formula in named]
    if any(verdict for _, verdict in verdicts):
        yield Confirmed()
    elif verdicts[0][1] is False:
        yield _misstated(claim, named[0], worked, known)


def _named(claim: Claim, known: Ledger) -> list[Formula]:
    """The formulas whose names lead straight to the claim, the longest name first."""
    near = claim.before[-len(claim.lead) :] if claim.lead else ""
    words = f"{near} {claim.subject if claim.subject and len(claim.subject) > 2 else ''}"
    found = []
    for formula in known.table.mentioned(words):
        match = formula.cue.search(words)
        if (
            match
            and cues.INTRODUCES.fullmatch(words, match.end())
            and not cues.PART_OF.search(words[: match.start()])
        ):
            found.append((len(match[0]), formula))
    if not found and claim.step.index < 12:
        found = [(0, formula) for formula in _implied(claim, words, known)]
    prose = f"{known.problem.lowered} {claim.before}"
    ranked = sorted(found, key=lambda pair: -pair[0])
    return [formula for _, formula in ranked if not any(word in prose for word in formula.unless)]


def _implied(claim: Claim, words: str, known: Ledger) -> list[Formula]:
    """ "Area = ..." or "A = ...", in a problem about one shape."""
    if "shapes" not in known.fixed:
        known.fixed["shapes"] = known.table.about(known.problem.lowered)
    found = known.fixed["shapes"]
    assert isinstance(found, list)
    return [
        formula
        for quantity, formula in found
        if (
            match := re.search(
                rf"(?<![a-z表])(?<!surface )(?<!base )(?<!lateral )(?<![底侧]){quantity}", words
            )
        )
        and cues.INTRODUCES.fullmatch(words, match.end())
        and not cues.PART_OF.search(words[: match.start()])
        or (
            not words.strip()
            and claim.subject in _letters_for(formula, quantity)
            and quantity in known.problem.lowered
        )
    ]


def _letters_for(formula: Formula, quantity: str) -> tuple[str | None, ...]:
    return (formula.sides[0].key, "S") if quantity == "面积" else (formula.sides[0].key,)


def is_form_of(tree: Node, pattern: Node) -> bool:
    """Whether the two are the same expression once letters are renamed."""
    tree, names = plain_angles(tree), sorted(pattern.free)
    if (
        len(tree.free) != len(names)
        or len(names) > _MOST_LETTERS
        or tree.has("either") != pattern.has("either")
    ):
        return False
    target = branches(tree)
    for order in permutations(sorted(tree.free)):
        renamed = substitute(
            branches(pattern)[0], {old: symbol(new) for old, new in zip(names, order, strict=True)}
        )
        if any(identical(branch, renamed) for branch in target):
            return True
    return False


def _letter_values(formula: Formula, known: Ledger) -> Point | None:
    meanings = dict(formula.letters)
    point = {}
    for letter in formula.sides[1].free:
        value = described(known.problem.lowered, meanings.get(letter, ()))
        if value is None and "radius" in meanings.get(letter, ()):
            diameter = described(known.problem.lowered, ("diameter", "直径"))
            value = (
                None if diameter is None else value_of(Node("div", (as_tree(diameter), as_tree(2))))
            )
        value = known.value(letter) if value is None else value
        if value is None:
            return None
        point[letter] = value
    return point


def _is_right(formula: Formula, claim: Claim, worked: Node, known: Ledger) -> bool | None:
    mistakes = [sides_of(text)[1] for text in formula.mistakes]
    if not worked.free:
        point = _letter_values(formula, known)
        if point is None:
            return None
        roughly = Allowance(approximate=True)
        if agree(with_values(formula.sides[1], point), worked, roughly):
            return True
        slips = [with_values(tree, point) for tree in mistakes]
        return (
            False
            if any(agree(slip, worked, roughly) for slip in slips)
            else _sign_dropped(formula, worked, point)
        )
    candidates = [
        reading
        for side in claim.sides
        if side.free and side.key is None
        for reading in (side, *side.others)
    ]
    if any(
        is_form_of(tree, side)
        for tree in candidates
        for form in formula.forms
        for side in form
        if side.key is None
    ):
        return True
    own = worked.free == formula.sides[1].free and formula.sides[0].key is not None
    if own and cues.STATES_FORMULA.search(claim.before) and not known.relations[min(worked.free)]:
        return False
    spelled_out = all(len(name) > 2 for name in worked.free)
    if (worked.free <= formula.sides[1].free or spelled_out) and any(
        is_form_of(worked, tree) for tree in mistakes
    ):
        return False
    if (
        formula.sides[0].key is None
        and len(claim.sides) > 1
        and claim.free == formula.sides[0].free | formula.sides[1].free
    ):
        whole = Node("add", (claim.sides[0], Node("neg", (claim.sides[1],))))
        right = Node("add", (formula.sides[0], Node("neg", (formula.sides[1],))))
        if is_form_of(claim.sides[0], formula.sides[0]) and not is_form_of(whole, right):
            return False
    return None


def _sign_dropped(formula: Formula, worked: Node, point: Point) -> bool | None:
    """A negative coefficient put in without its sign."""
    for letter, value in point.items():
        if not isinstance(value, complex) and value < 0:
            if agree(with_values(formula.sides[1], {**point, letter: -value}), worked, Allowance()):
                return False
    return None


def _misstated(claim: Claim, formula: Formula, worked: Node, known: Ledger) -> Finding:
    right = formula.sides[1]
    evidence = f"{formula.name}: {formula.formula}, not {claim.quote(worked)}"
    point = _letter_values(formula, known)
    if point is not None and (true := value_of(right, point)) is not None:
        values = ", ".join(
            f"{letter} = {show_value(value)}" for letter, value in sorted(point.items())
        )
        evidence += f"; with {values} it gives {show_value(true)}"

    def mends(tree: Node) -> bool:
        if tree.free:
            return (
                tree.free == right.free and identical(branches(tree)[0], branches(right)[0]) is True
            )
        return point is not None and agree(with_values(right, point), tree, Allowance()) is True

    if slip := sign_slip(worked, mends):
        term = claim.quote(slip.term)
        patch = patched(claim, *with_sign_changed(claim, slip.term), keep=worked.end)
        return refute(
            claim, "sign", evidence, at=worked, look_at=term, value=str(slip.mended), patch=patch
        )
    return refute(claim, "formula", evidence, at=worked, value=formula.formula)


@reads("definition", "equation")
def table_identity(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """A left side from the table, such as `sin(a + b)` or `P(A ∪ B)`, with another right side."""
    left, right = claim.sides[:2]
    if (
        claim.relations[0] != "="
        or not left.free
        or left.op == "symbol"
        or not claim.readable
        or right.key
    ):
        return
    for formula, renaming in known.table.starting_with(left):
        yield "formula"
        expected = substitute(formula.sides[1], renaming)
        if (
            right.free != expected.free
            or claim.mood != "asserted"
            or identical(expected, right) is not False
        ):
            continue
        if (
            len(left.free) == 1
            and left.key is None
            and not cues.STATES_FORMULA.search(claim.before)
        ):
            continue
        if any(
            premise.zero.free & left.free
            for premise in entailment.premises(left.free, known)
            if len(premise.zero.free) > 1 or left.key is None
        ):
            continue
        if cues.OF_EQUATION.search(claim.before) and not cues.STATES_FORMULA.search(claim.before):
            continue
        evidence = f"{formula.name}: {claim.quote(left)} = {expected}, not {claim.quote(right)}"
        if slip := sign_slip(
            right, lambda tree, expected=expected: identical(expected, tree) is True
        ):  # type: ignore[misc]
            term = claim.quote(slip.term)
            patch = patched(claim, *with_sign_changed(claim, slip.term), keep=right.end)
            yield refute(
                claim, "sign", evidence, at=right, look_at=term, value=str(expected), patch=patch
            )
        else:
            yield refute(claim, "formula", evidence, at=right, value=str(expected))
