"""Every reading that the text allows for a link between values. It is wrong only if all are."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import product

from thinkpause.checking.absolute import size_of
from thinkpause.checking.interpret import cues
from thinkpause.checking.interpret.chains import Link
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.ledger import Ledger
from thinkpause.checking.interpret.quantities import (
    Reading,
    in_units,
)
from thinkpause.checking.interpret.rescues import in_base
from thinkpause.checking.maths.evaluate import exact_value, value_of
from thinkpause.checking.maths.readings import measures, plain_angles, readings
from thinkpause.checking.numbers import figures
from thinkpause.checking.reader import words
from thinkpause.checking.reader.tree import (
    Node,
    call,
    is_figure,
    number,
    numbers_in,
    rewrite,
    terms,
)
from thinkpause.checking.reader.words import MONEY

_SPACED_FIGURE = re.compile(r" \(([0-9]{1,2})\)")
_REPEATING = re.compile(r"(\d{1,9})\.(\d{0,9})\((\d{1,9})\)")
_BASES = {2: "binary", 3: "ternary", 8: "octal", 16: "hexadec"}
_PLACES = {"ten": 10, "hundred": 100, "thousand": 1000, "million": 10**6, "十": 10, "百": 100}


def readings_of(context: Context, link: Link) -> list[Reading]:
    """The usual reading first. There is none if the sides are different kinds of quantity."""
    left, _, right, _ = link
    if left.op == "clock" and left.others and right.op == "ratio":
        left = left.others[0]
    lefts, rights = list(readings(left)), list(readings(right))
    if " of " in link.worked.lower():
        # Only a result may say what it is a share of: "3/24 = 1/8 of 2 feet".
        lefts = [tree for tree in lefts if len(numbers_in(tree)) >= len(numbers_in(left))]
    if left.bare.op == "div" and not left.has("percent") and size_of(value_of(left) or 1) < 1:
        # A share that is written with a percent sign has been turned into a percentage.
        rights = [tree for tree in rights if tree.has("percent") or not right.has("percent")]
    # Where a problem measures angles in degrees, `cos(60)` is mended in those.
    angled = any(a.has("degree") for a in lefts[1:]) and context.known.has_trait("degrees")
    found = [Reading(a, b, a.has("degree") or not angled) for a in lefts for b in rights]
    if all(side.has("degree") and not side.has("call") for side in (left, right)):
        found = [r._replace(mends=r.left.has("degree") == r.right.has("degree")) for r in found]
    elif left.has("scale") and right.has("scale"):
        found = [r._replace(mends=r.left.has("scale") == r.right.has("scale")) for r in found]
    elif right.has("degree") and not left.has("degree"):
        # `arccos(1/2)` is turned into degrees by one side's reading, and not by both.
        found = [
            r._replace(mends=r.mends and not (r.left.has("degree") and r.right.has("degree")))
            for r in found
        ]
    found = in_units(context, left, right, found)
    for convention in _CONVENTIONS:
        found += convention(context, link) if found else ()
    if context.known.has_trait("working modulo") and len(moduli(context.known)) == 1:
        reduced = list(_modular(context, link))
        found = [r._replace(mends=r.mends and (r in reduced or not reduced)) for r in found]
    if right.op == "unit" and cues.SHORTFALL.match(right.name):
        found += [Reading(Node("neg", (left,)), right)]
    spaced = _SPACED_FIGURE.match(context.text, right.end)
    if spaced and found:
        # The `(4)` of `6 + 6 = 3 (4)` was taken for the number of an equation.
        found.append(Reading(left, Node("mul", (right, number(int(spaced[1])))), mends=False))
    return found


def moduli(known: Ledger) -> set[int]:
    """The numbers that the problem or the latest steps take remainders by."""
    text = " ".join([known.setting, *(step.lowered for step in known.steps[-30:])])
    found = {int(match[1]) for match in cues.MODULUS.finditer(text)}
    return found | ({10, 100, 1000} if cues.LAST_DIGITS.search(text) else set())


def _modular(context: Context, link: Link) -> Iterator[Reading]:
    known, right = context.known, link.right.bare
    a, b = exact_value(link.left), exact_value(right)
    if not isinstance(a, int) or not isinstance(b, int) or not known.has_trait("modular"):
        return
    written = [s.args[1] for s in context.claim.sides if s.op == "call" and s.name == "mod"]
    if link.left.bare.name in ("mod", "gcd", "lcm") and right.name != "mod":
        return
    stated = {m for m in map(exact_value, written) if isinstance(m, int)}
    if known.has_trait("working modulo") and abs(b) < max(moduli(known), default=0) ** 2:
        stated |= moduli(known)
    reduced = is_figure(right) and abs(b) < abs(a)
    for modulus in sorted(stated | (moduli(known) | known.givens if reduced else set())):
        if modulus > 1 and (modulus in stated or modulus > abs(b)):
            holds = (a - b) % modulus == 0
            yield Reading(number(b if holds else a % modulus), link.right)


def _in_other_base(context: Context, link: Link) -> Iterator[Reading]:
    """The digits of one side or of both are in another base."""

    bases = range(2, 17) if context.known.has_trait("other base") else ()
    known = context.known
    prose = " ".join([known.setting, *(step.lowered for step in known.steps)]) if bases else ""
    for base in bases if cues.ANY_BASE.search(prose) else [b for b in _BASES if _BASES[b] in prose]:
        a, b = in_base(link.left, base), in_base(link.right, base)
        yield from (
            Reading(*pair, mends=False) for pair in ((a, b), (a, link.right), (link.left, b))
        )


def _in_own_units(context: Context, link: Link) -> Iterator[Reading]:
    """The problem sets its own rate between two nouns: "3 zibs equal 4 zobs"."""
    nouns = [{n.name for n in side.walk() if n.op == "unit"} for side in (link.left, link.right)]
    for a, _, b in (each for claim in context.known.given_claims for each in claim.links):
        for source, target in ((a, b), (b, a)):
            if nouns == [{source.name}, {target.name}]:
                yield Reading(Node("div", (Node("mul", (link.left, target)), source)), link.right)


def _rounded(context: Context, link: Link) -> Iterator[Reading]:
    """Rounding that is asked for, or that whole things call for."""
    value, right = value_of(link.left), link.right
    if value is None or isinstance(value, complex) or not isinstance(exact_value(right), int):
        return
    prose = f"{context.known.setting} {context.before} {context.after}"
    for match in cues.NEAREST.finditer(prose):
        place = _PLACES.get(match[1]) or int(match[1].replace(",", ""))
        yield Reading(number(math.floor(Fraction(value) / place + Fraction(1, 2)) * place), right)
    for match in cues.SIGNIFICANT.finditer(prose):
        digits = words.ENGLISH_NUMBERS.get(match[1]) or int(match[1])
        yield Reading(number(Fraction(f"{float(value):.{digits}g}")), right)
    quotient = link.left.bare.op == "div"
    counts = right.op == "unit" and right.name not in MONEY and not measures(right)
    if (echo := context.claim.echo) and context.text[echo.start - 1] not in MONEY:
        # A calculator note leaves its noun to the figure after it.
        counts = bool(cues.NOUN.match(context.text, echo.end))
    if value % 1 and is_figure(right) and (context.rounds or (quotient and counts)):
        yield from (Reading(number(way(value)), right) for way in (math.floor, math.ceil))


def _with_words_before(context: Context, link: Link) -> Iterator[Reading]:
    """A number in the words just before belongs to the calculation: "3 boxes of 12 + 2 = 38"."""
    opens = any(link.left is side for side in context.claim.sides[:1])
    if opens and (joined := cues.JOINS_NUMBER.search(context.before)):
        first, *rest = terms(link.left)
        for lead, op in product(map(number, sorted(figures(joined[0]))), ("add", "mul")):
            yield Reading(Node("add", (Node(op, (lead, first)), *rest)), link.right)


def _with_stated_pi(context: Context, link: Link) -> Iterator[Reading]:
    """The problem or the step says which value to use for π."""
    prose = f"{context.known.setting} {context.text}" if link.left.has("constant") else ""
    if match := cues.VALUE_OF_PI.search(prose):
        value = number(Fraction(match[1]))
        yield Reading(rewrite(link.left, lambda n: value if n.name == "π" else n), link.right)


def _in_full_turns(context: Context, link: Link) -> Iterator[Reading]:
    """Directions that are whole turns apart are the same."""
    if link.right.op == "degree" and all(term.op in ("degree", "neg") for term in terms(link.left)):
        turned = (call("mod", plain_angles(side), number(360)) for side in (link.left, link.right))
        yield Reading(next(turned), next(turned), mends=False)


def _repeating(context: Context, link: Link) -> Iterator[Reading]:
    """`0.1(6)` may have its repeating digits in brackets."""
    sides = []
    for side, text in ((link.left, link.worked), (link.right, context.claim.quote(link.right))):
        if match := _REPEATING.fullmatch(text):
            head, places, period = match.groups()
            tail = Fraction(int(period), 10 ** len(places) * (10 ** len(period) - 1))
            side = number(Fraction(f"{head}.{places}0") + tail)
        sides.append(side)
    if sides != [link.left, link.right]:
        yield Reading(sides[0], sides[1])


_CONVENTIONS = (
    _repeating,
    _modular,
    _in_other_base,
    _in_own_units,
    _rounded,
    _with_words_before,
    _with_stated_pi,
    _in_full_turns,
)
