"""Equals signs that assert no equality: labels, trials, suppositions and running sums."""

import re
from itertools import product

from thinkpause.checking.absolute import size_of
from thinkpause.checking.interpret import cues
from thinkpause.checking.interpret.chains import Link
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.meanings import values_of
from thinkpause.checking.interpret.prose import prose_of
from thinkpause.checking.interpret.quantities import (
    has_own_rate,
    is_conversion,
    is_nominal,
)
from thinkpause.checking.maths.evaluate import exact_value, same, value_of
from thinkpause.checking.maths.readings import measures
from thinkpause.checking.maths.rounding import Allowance, agree
from thinkpause.checking.reader import layout
from thinkpause.checking.reader.tree import (
    Node,
    is_figure,
    is_literal,
    numbers_in,
    terms,
)
from thinkpause.checking.reader.words import MONEY
from thinkpause.checking.reasons import Reason

_COMMA = re.compile(r"(?<![\d,.])\d+,\d\d?(?![\d,])")
_DATE = re.compile(r"(?<![\d/])\d\d?/\d\d?/(?:19|20)\d\d\b|\d BCE?\b")
_RANGE = re.compile(r"\d+[-–]\d+")
_MOST_PIECES = 5


def why_not_asserted(context: Context, link: Link) -> Reason | None:
    """Why an equals sign between unequal values may be no slip."""
    claim, known = context.claim, context.known
    if _is_label(context, link) or _is_tally(link):
        return "label"
    if is_nominal(context, link) or has_own_rate(context, link):
        return "label"
    if context.mood == "doubted" or context.conditional or _is_absurdity(context, link):
        return "supposition"
    if _is_trial(context, link):
        return "trial"
    previous = known.previous.claim if known.previous else None
    # "2 * $5 for adults and 3 * $2 for children = $16"
    split = previous and previous.kind == "expression" and previous.step is claim.step
    opens = link.left is claim.sides[0]
    if split and opens and len(context.lead) < 40 and cues.JOINS_NUMBER.search(context.before):
        return "incomplete"
    commas = (
        _COMMA.search(f"{link.worked} {claim.quote(link.right)}")
        and not claim.typeset
        and not claim.free
    )
    if known.has_trait("decimal comma"):
        commas = bool(re.search(r"\d,\d{3}", claim.text))
    written = {n.number for side in claim.sides for n in numbers_in(side)}
    bits = written <= {0, 1} or "^" in link.worked
    ranges = _RANGE.fullmatch(link.worked) and cues.RANGE_OF.search(context.near)
    own = (bits and known.has_trait("bits")) or (link.left.has("mul") and known.task.own_operator)
    if commas or ranges or own or _DATE.search(claim.text):
        return "two_readings"
    return None


def _is_label(context: Context, link: Link) -> bool:
    """The left side only names the thing on the right: "Day 2 = 3 * 4", "3 pens = $6"."""
    left, _, right, source = link
    core = left.bare
    if left.end == left.start:
        return False
    if left is not source.sides[0]:
        # The noun after a result may start the next line: "= 5000 interest = 5000 * 0.9".
        counted = left.op == "unit" and is_figure(left) and not measures(left)
        # In "2^x where x = 3 is equal to 8" the last side belongs to the words before.
        named = (
            left is source.sides[1]
            and bool(source.subject)
            and (is_figure(left) or "equal" in source.text)
        )
        restated = is_figure(left) and is_figure(right) and "unit" in (left.op, right.op)
        return counted or restated or (named and bool(cues.QUALIFIES.search(prose_of(source).near)))
    if core.op in ("tuple", "ratio") and not left.has("add", "mul"):
        # A colon with a space on both sides, or between fractions, divides.
        divides = core.op == "ratio" and (" : " in link.worked or core.has("div"))
        return right.bare.op != "ratio" and not divides
    if core.op == "div" and is_literal(left):
        # "2/5 = 12.8 hectares" says what a share of something comes to.
        share = size_of(value_of(left) or 0) <= 1 < size_of(value_of(right) or 0)
        return share and not measures(left) and " /" not in link.worked and not source.typeset
    if (is_literal(left) or any(o.op == "number" for o in left.others)) and core.op not in (
        "base",
        "clock",
        "compound",
    ):
        if is_conversion(left, right) or _shifts_point(left, right):
            return False
        opens = cues.AFTER_DELIMITER.search(context.before) or layout.OPENS_CLAUSE.search(
            context.before
        )
        return left.has("unit", "percent") or (is_figure(right) and is_literal(left)) or not opens
    things = [term for term in terms(left) if term.op == "unit" and term.name not in MONEY]
    paid = any(n.name in MONEY or n.name.startswith(("dollar", "cent", "¢")) for n in left.walk())
    priced = right.op == "unit" and right.name in MONEY and not paid
    return left.op == "add" and len(things) > 1 and (priced or not is_literal(right))


def _shifts_point(left: Node, right: Node) -> bool:
    """ "0.35 = 3.5%" has the same digits on both sides, so it converts and does not label."""
    if {left.op, right.op} != {"number", "percent"}:
        return False
    plain = left if left.op == "number" else right
    digits = {n.name.replace(".", "").strip("0") for n in numbers_in(left) + numbers_in(right)}
    return "." in plain.name and len(digits) == 1


def _is_tally(link: Link) -> bool:
    """ "25 + 5*1 = 6 coins" counts the pieces of a sum, and does not add it up."""
    pieces = terms(link.left)
    if link.right.op != "unit" or link.right.name in MONEY or measures(link.right):
        return False
    if not 1 < len(pieces) <= _MOST_PIECES or link.left.has("unit", "neg", "div"):
        return False
    counts = [{1, *map(exact_value, p.args if p.op == "mul" else (p,))} - {None} for p in pieces]
    total = exact_value(link.right)
    if not link.left.has("mul"):
        return total == len(pieces) > 2
    return any(sum(filter(None, c)) == total for c in product(*counts))


def _is_absurdity(context: Context, link: Link) -> bool:
    """ "Suppose so. Then 2 = 9/4" is drawn from a supposition, and is no calculation."""
    claim = context.claim
    bare = len(claim.sides) == 2 and is_literal(link.left) and is_literal(link.right)
    return bare and bool(cues.ASSUMES.search(context.text, 0, claim.start))


def _is_trial(context: Context, link: Link) -> bool:
    """A candidate is put into a condition, which it may fail. Saying that it holds is a claim."""
    claim, known = context.claim, context.known
    if len(claim.sides) > 2 and not is_figure(claim.sides[0]):
        return False
    denied = claim.following is not None and "≠" in claim.following.relations
    if context.affirmed and not denied:
        return False
    tries = cues.CHECKS.search(context.near) or cues.TRIES.search(context.text, 0, claim.start)
    if link.left is claim.sides[0] and is_figure(link.left) and (denied or tries):
        return True
    if _is_question(context, link):
        return True
    # A chain of bare equations may end in one that is called false: "2 + 8 = 4, so 10 = 4".
    last = claim
    while last.following and not last.following.free and prose_of(last.following).concludes:
        last = last.following
        if all(map(is_literal, last.sides)) and prose_of(last).rejected:
            return True
    earlier = known.previous.claim if known.previous else None
    repeats = (
        earlier
        and earlier.kind == "equation"
        and earlier.step is claim.step
        and earlier.sides[-1] == link.right
    )
    if repeats and cues.SUBSTITUTES.search(context.lead):
        return True
    values = [value_of(side) for side in (link.left, link.right)]
    for condition in known.task.equations if len(known.task.unknowns) == 1 else ():
        (name,) = condition.free
        for tried in (b.value for b in known.bindings[name][-4:] if b.value is not None):
            sides = [value_of(side, {name: tried}) for side in condition.sides]
            if all(
                a is not None and b is not None and same(a, b)
                for a, b in zip(sides, values, strict=True)
            ):
                return len(values_of(name, known)) > 1
    return False


def _is_question(context: Context, link: Link) -> bool:
    """In a problem that asks yes or no, its own figures are put into the condition to be tested."""
    known = context.known
    if not known.task.asks_whether or len(context.claim.sides) > 2:
        return False
    values = [value_of(side) for side in (link.left, link.right)]
    last = known.previous
    if last and last.status == "open" and [value_of(side) for side in last.claim.sides] == values:
        return True
    exponents = {
        n.args[1].number for side in (link.left, link.right) for n in side.walk() if n.op == "pow"
    }
    written = {n.number for side in (link.left, link.right) for n in numbers_in(side)}
    return written - exponents <= known.givens


def runs_on(link: Link, allowance: Allowance) -> bool:
    """`12 ÷ 2 = 6 + 5 = 11`: the right side starts with the left side's value and goes on."""
    left, head = link.left, link.right
    next_line = left is link.source.sides[-1]
    if head is link.source.sides[-1] or (is_figure(left) and not next_line):
        return False
    # In `(9 + 27 - 2) = (34 - 2)` nothing new is brought in: a term is used twice.
    if terms(left)[-1] == terms(head)[-1] and (len(terms(left)) > 2 or left.has("group")):
        return False
    if len(terms(head)) > 1 and terms(head) == terms(left)[: len(terms(head))]:
        return True
    while head.op in ("add", "mul", "div", "group", "unit"):
        head = head.args[0]
        if agree(left, head, allowance):
            return True
    return False
