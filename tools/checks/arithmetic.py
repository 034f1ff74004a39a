"""Links between sides that have values: every link of every chain."""

import operator
from collections.abc import Iterator

from thinkpause.findings import Finding
from thinkpause.tools.checks import quantities
from thinkpause.tools.checks.chains import Link, links
from thinkpause.tools.checks.contract import Confirmed, Outcome, reads, refute
from thinkpause.tools.checks.patches import patched, with_value
from thinkpause.tools.checks.rounding import Allowance, agree, valued
from thinkpause.tools.checks.signs import sign_hint, sign_slip
from thinkpause.tools.ledger import Ledger
from thinkpause.tools.maths.evaluate import evaluate, exact_value, same, value_of
from thinkpause.tools.maths.readings import branches
from thinkpause.tools.reader import cues
from thinkpause.tools.reader.claims import ORDERS, Claim
from thinkpause.tools.reader.printing import show_value
from thinkpause.tools.reader.tree import Node, is_figure, is_literal, numbers_in

_ORDER = {"<": operator.lt, ">": operator.gt, "≤": operator.le, "≥": operator.ge}


def allowance_for(claim: Claim, known: Ledger, relation: str = "=") -> Allowance:
    return Allowance(
        approximate=relation == "≈",
        rounding=bool(cues.ROUNDED.search(claim.before) or cues.ROUNDED.search(claim.after)),
        was_rounded=lambda value: known.has_figure(value, "rounded"),
    )


@reads("calculation", "approximation", "definition", "equation", "inequality")
def arithmetic(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """Neighbouring sides without unknowns must have the relation written between them."""
    for link in links(claim, known):
        left, relation, right, _ = link
        if left.free or right.free:
            continue
        if relation in ORDERS:
            yield from _order(claim, link)
        elif relation in "=≈":
            a = value_of(left)
            if a is not None and a == value_of(right) and not quantities.mixes_units(left, right):
                if not (is_figure(left) and left == right):
                    yield Confirmed(
                        any(
                            known.has_figure(p.number, "refuted") and _only_refuted(known, p)
                            for p in numbers_in(left)
                        )
                    )
            else:
                yield from _unequal(claim, known, link)


def _only_refuted(known: Ledger, figure: Node) -> bool:
    return not known.has_figure(figure.number, "given", "derived", "observed")


def _unequal(claim: Claim, known: Ledger, link: Link) -> Iterator[Outcome]:
    left, relation, right, _ = link
    allowance = allowance_for(claim, known, relation)
    if quantities.is_conversion(left, right):
        yield from quantities.conversion(claim, known, link, allowance)
        return
    verdict = _verdict(left, right, allowance)
    if verdict:
        if left.others or right.others:
            yield "two_readings"
        yield quantities.unconverted(claim, link) or Confirmed()
    elif quantities.agree_in_units(claim, known, link, allowance):
        yield Confirmed()
    elif verdict is None or _is_label(claim, link) or _has_other_meaning(known, link):
        return
    elif claim.mood == "doubted" or cues.CONDITION.search(claim.before):
        if cues.REJECTED.search(claim.after):
            yield Confirmed()
    elif _runs_on(link, allowance):
        evidence = (
            f"{link.source.quote(left)} is not equal to {claim.quote(right)}, which goes on from it"
        )
        yield refute(claim, "notation", evidence, at=right, severity="warning")
    elif not _repeats_note(claim, known, right):
        yield _refutation(claim, link)


def _verdict(left: Node, right: Node, allowance: Allowance) -> bool | None:
    if right.op == "remainder":
        return _division_holds(left, right)
    if left.has("clock", "compound") or right.has("clock", "compound"):
        return agree(left, right, allowance) or quantities.judged_in_units(left, right)
    if (left.bare.op == "ratio") != (right.bare.op == "ratio") and not is_literal(right):
        return agree(left, right, allowance) or None
    lefts, rights = branches(left), branches(right)
    table = [[agree(a, b, allowance) for b in rights] for a in lefts]
    if any(verdict is None for row in table for verdict in row):
        return None
    return all(map(any, table)) if len(lefts) == len(rights) else any(map(any, table))


def _division_holds(left: Node, right: Node) -> bool | None:
    if left.bare.op != "div":
        return None
    top, bottom, quotient, rest = map(exact_value, (*left.bare.args, *right.args))
    if top is None or bottom is None or quotient is None or rest is None:
        return None
    return top == bottom * quotient + rest and rest < abs(bottom)


def _is_label(claim: Claim, link: Link) -> bool:
    """Whether the left side only names the thing on the right: "Day 2 = 3 * 4"."""
    left, _, right, source = link
    if left.end == left.start:
        return False
    if left.bare.op == "div" and is_literal(left) and right.op == "unit" and not left.has("unit"):
        # "2/5 = 12.8 hectares" says what a share of something comes to.
        return (
            left is source.sides[0]
            and abs(value_of(left) or 0) < 1 < abs(value_of(right) or 0)
            and "/" in claim.text
            and " / " not in claim.text
        )
    if left is not source.sides[0]:
        return is_figure(left) and is_figure(right) and (left.op == "unit" or right.op == "unit")
    if (
        left.bare.op in ("tuple", "ratio")
        and not left.has("add", "mul")
        and right.bare.op != "ratio"
    ):
        return True
    if is_literal(left) and left.bare.op != "div":
        opens = claim.typeset or cues.OPENS_CLAUSE.search(claim.before)
        return left.has("unit", "percent") or is_figure(right) or not opens
    nouns = {node.name for node in left.walk() if node.op == "unit"}
    priced = right.op == "unit" and right.name in "$€£¥" and right.name not in nouns
    return left.op == "add" and bool(nouns) and (priced or not is_literal(right))


def _has_other_meaning(known: Ledger, link: Link) -> bool:
    """Whether the solution works modulo a number, in another base or with its own operators."""
    left, _, right, _ = link
    a, b = exact_value(left), exact_value(right)
    if known.has_trait("own operator") and left.has("mul"):
        return True
    if a is None or b is None:
        return False
    if known.has_trait("other base") and quantities.agree_in_some_base(left, right):
        return True
    for side in (left.bare, right.bare):
        if side.op == "call" and side.name == "mod" and (modulus := exact_value(side.args[1])):
            return side is right.bare and (a - b) % modulus == 0
    if known.has_trait("modular") and is_figure(right) and abs(b) < abs(a):
        moduli = (value for value in (10, 100, *known.givens) if value > max(1, abs(b)))
        return any((a - b) % modulus == 0 for modulus in moduli)
    return False


def _runs_on(link: Link, allowance: Allowance) -> bool:
    """`12 ÷ 2 = 6 + 5 = 11`: the right side starts with the left side's value and goes on."""
    head = link.right
    if head is link.source.sides[-1] or is_figure(link.left):
        return False
    while head.op in ("add", "mul", "div", "group", "unit") and head.args:
        head = head.args[0]
        if agree(link.left, head, allowance):
            return True
    return False


def _repeats_note(claim: Claim, known: Ledger, right: Node) -> bool:
    """Whether a `<<...>>` note has already answered for this figure."""
    for line in known.lines[-3:]:
        echo = line.claim.echo
        if (
            line.claim.step is claim.step
            and echo is not None
            and right.start <= echo.start < right.end
        ):
            return line.faulty
    return False


def _refutation(claim: Claim, link: Link) -> Finding:
    left, _, right, source = link
    if right.op == "remainder":
        top, bottom = (exact_value(part) or 0 for part in left.bare.args)
        quotient, rest = map(show_value, divmod(top, bottom or 1))
        between = claim.step.text[numbers_in(right)[0].end : right.args[1].start]
        patch = patched(claim, right.start, right.args[1].bare.end, quotient + between + rest)
        value = f"{quotient} remainder {rest}"
        evidence = f"{source.quote(left)} is {value}, not {claim.quote(right)}"
        return refute(
            claim,
            "arithmetic",
            evidence,
            at=right,
            look_at=source.quote(left),
            value=value,
            patch=patch,
        )
    a, b = value_of(left), value_of(right)
    if a is None or b is None or left.has("clock", "compound") or right.has("clock", "compound"):
        evidence = f"{source.quote(left)} is {quantities.described(left)}, not {claim.quote(right)}"
        return refute(claim, "arithmetic", evidence, at=right, look_at=source.quote(left))
    worked, stated = source.quote(left), claim.quote(right)
    if is_figure(left):
        return refute(
            claim, "arithmetic", f"{stated} is {show_value(b)}, not {worked}", look_at=stated
        )
    value, patch = (
        None if quantities.mixes_units(left, right) else with_value(claim, right, a)
    ) or (show_value(a), None)
    shown = show_value(float(a) if show_value(a) == str(left) else a)  # type: ignore[arg-type]
    evidence = f"{worked} is {shown}, not {stated}"
    if not is_literal(right):
        evidence = f"{worked} is {show_value(a)}, but {stated} is {show_value(b)}"
    for side, target, where in ((right, a, claim), (left, b, source)):
        if slip := sign_slip(side, lambda tree, target=target: same(value_of(tree) or 0, target)):  # type: ignore[misc]
            term = where.quote(slip.term)
            evidence += f": the sign of {term} was taken wrongly"
            return refute(
                claim,
                "sign",
                evidence,
                at=right,
                hint=sign_hint(left),
                look_at=term,
                value=value,
                patch=patch,
            )
    return refute(claim, "arithmetic", evidence, at=right, look_at=worked, value=value, patch=patch)


def _order(claim: Claim, link: Link) -> Iterator[Outcome]:
    left, relation, right, _ = link
    pairs = [(a, b) for _, a in valued(left) for _, b in valued(right)]
    reals = [
        (a, b)
        for a, b in pairs
        if not isinstance(a, tuple | complex) and not isinstance(b, tuple | complex)
    ]
    if not reals or left.has("unit") or right.has("unit"):
        return
    if any(_ORDER[relation](a, b) or (relation in "≤≥" and same(a, b)) for a, b in reals):
        yield Confirmed()
    elif claim.mood == "asserted":
        a, b = map(show_value, reals[0])
        evidence = f"{claim.quote(left)} {relation} {claim.quote(right)} is false: the sides are {a} and {b}"
        yield refute(claim, "inequality", evidence)


@reads("calculation")
def note_echo(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """The figure after a `<<3*4=12>>` note must be the note's result."""
    echo, result = claim.echo, value_of(claim.sides[-1])
    if (
        echo is None
        or result is None
        or isinstance(result, complex)
        or same(abs(result), echo.number)
    ):
        return
    size = Node("call", (claim.sides[-1],), "abs")
    if agree(size, echo, Allowance(rounding=True)) or not result or not echo.number:
        return
    if any(same(abs(result) * 10**power, echo.number * 10**9) for power in (0, 3, 6, 7, 11)):
        return
    if claim.step.text[echo.end : echo.end + 1] in ("/", ":", ",") or evaluate(size) == int(
        echo.number
    ):
        return
    value, patch = with_value(Claim(claim.step, "calculation", 0, 0), echo, abs(result)) or (
        None,
        None,
    )
    evidence = f"the note gives {show_value(result)}, but {echo.name} is written after it"
    yield refute(claim, "arithmetic", evidence, at=echo, hint="copied", value=value, patch=patch)
