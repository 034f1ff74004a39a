"""Links between sides that have values, and congruences between them."""

import math
from collections.abc import Iterator
from fractions import Fraction

from thinkpause.checking.absolute import size_of
from thinkpause.checking.interpret.assertions import runs_on, why_not_asserted
from thinkpause.checking.interpret.chains import Link
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.conventions import readings_of
from thinkpause.checking.interpret.quantities import Reading, mixes_units, value_text
from thinkpause.checking.maths import exact
from thinkpause.checking.maths.evaluate import CALCULUS, exact_value, in_order, same, value_of
from thinkpause.checking.maths.functions import Number, bounded, divide
from thinkpause.checking.maths.readings import readings
from thinkpause.checking.maths.rounding import Allowance, close, is_loosely_rounded
from thinkpause.checking.reader.claims import ORDERS
from thinkpause.checking.reader.printing import show_value
from thinkpause.checking.reader.tree import (
    Node,
    branches,
    difference,
    has_decimals,
    is_figure,
    is_literal,
    mantissa,
    numbers_in,
    terms,
)
from thinkpause.checking.rules.outcomes import (
    Confirmed,
    Outcome,
    Refuted,
    Suspect,
    Undecided,
    reads,
)

_CUSTOMARY = Fraction(3, 100)
_NEAR = 1.1
_SCHOOL = frozenset({"number", "add", "neg", "mul", "div", "group"})
"""Whole numbers and these operations leave so little to misread that twice the value is near."""
_LIKELY, _UNLIKELY = 1.5, 5
"""Beside a reading within the first factor of what was written, one past the second is unlikely."""


@reads("calculation", "approximation", "definition", "equation", "inequality")
def closed_links(context: Context) -> Iterator[Outcome]:
    """Neighbouring sides without unknowns must have the relation written between them."""
    for link in context.links:
        left, relation, right, _ = link
        if left.free or right.free:
            continue
        if relation in ORDERS:
            yield from _order(context, link)
        elif relation == "≠":
            yield from _unequal(context, link)
        elif relation in "=≈":
            value = exact_value(left)
            if value is None or value != value_of(right) or mixes_units(left, right):
                yield from equal_values(context, link, left)
            elif not (is_figure(left) and left == right):
                yield from _ambiguity(link)
                yield Confirmed(carried=any(map(context.known.is_tainted, numbers_in(left))))


def _unequal(context: Context, link: Link) -> Iterator[Outcome]:
    left, _, right, _ = link
    a, b = exact_value(left), exact_value(right)
    if a is None or b is None or left.others or right.others or left.has("unit"):
        return
    if a != b:
        yield Confirmed()
    elif context.mood == "asserted" and not is_figure(left):
        said = f"{link.worked} and {context.claim.quote(right)} are both {show_value(a)}"
        yield Refuted("arithmetic", said, context.claim, "comparison")


def _ambiguity(link: Link) -> Iterator[Outcome]:
    """Signals a division that can be read in two ways, such as `8 / 2(2 + 2)`."""
    for side in (link.left, link.right):
        slashed = side.others and any(n.op == "div" and n.name != "frac" for n in side.walk())
        if slashed and side.has("mul") and " of " not in link.worked:
            yield "two_readings"


def _settled(side: Node) -> Node | None:
    """A side that the numerics can't vouch for, as SymPy works it out. Any other as it is."""
    # The numerics of a sum or a finite integral bound their own error. Those of a limit don't.
    endless = any(node.name in ("rank", "∞") for node in side.walk())
    trusted = not (side.has("limit") or (side.has("integral") and endless))
    solvable = side.has("integral") or (endless and side.has("call", *CALCULUS))
    if trusted and (value_of(side) is not None or not solvable):
        return side
    if _has_double_series(side) or (found := exact.ask("value", side)) is None:
        return None
    whole = Node("group", (found,), "", side.start, side.end)
    whole.others = tuple(filter(None, map(_settled, side.others)))
    return whole if len(whole.others) == len(side.others) else None


def _has_double_series(side: Node) -> bool:
    """An endless sum of sums, on which SymPy spends all its limit."""
    sums = (node for node in side.walk() if node.op == "sum")
    return any(node.args[0].has("sum") and node.args[2].bare.name == "∞" for node in sums)


def holds(reading: Reading, allowance: Allowance) -> bool | None:
    a, b = exact_value(reading.left) if reading.loose else None, exact_value(reading.right)
    return bool(a and b and size_of(a - b) <= _CUSTOMARY * a) or close(*reading[:2], allowance)


def equal_values(context: Context, link: Link, left: Node) -> Iterator[Outcome]:
    """`left` is the link's left side with values in the place of any names."""
    claim, right, allowance = context.claim, link.right, context.allowance(link.relation)
    if right.op == "remainder":
        yield from _division(context, link)
        return
    if not mixes_units(left, right) and close(left, right, allowance):
        yield from (*_ambiguity(link), Confirmed())
        return
    a, b = _settled(left), _settled(right)
    found = readings_of(context, link._replace(left=a, right=b)) if a and b else []
    verdicts = [holds(reading, allowance) for reading in found]
    if a and b and "∞" in str(a).lstrip("-")[:2] + str(b).lstrip("-")[:2] and left.has(*CALCULUS):
        verdicts = [a.bare == b.bare or (str(b) == "∞" and str(a) == "-∞")]
    if any(verdicts):
        yield from (*_ambiguity(link), Confirmed())
    elif not verdicts or verdicts[0] is None:
        yield Undecided("unconfirmed" if not (a and b) else "no_value" if found else "label")
    elif reason := why_not_asserted(context, link):
        yield Confirmed() if context.rejected else Undecided(reason)
    elif runs_on(link, allowance):
        evidence = f"{link.worked} is not equal to {claim.quote(right)}, which goes on from it"
        yield Refuted("notation", evidence, right, "running equals")
    elif not _repeats_note(context, right):
        false = [reading for reading, v in zip(found, verdicts, strict=True) if v is False]
        fault = _refutation(context, link, false)
        fault.link = link._replace(left=left)
        yield fault


def _repeats_note(context: Context, right: Node) -> bool:
    """A `<<...>>` note has already been refuted for this figure."""
    lines = (line for line in context.known.lines[-3:] if line.claim.step is context.claim.step)
    return any(
        n.faulty and n.claim.echo and right.start <= n.claim.echo.start < right.end for n in lines
    )


def _replacements(found: list[Reading], right: Node) -> list[Number]:
    """What the right side should be, under each reading that the writer may have meant."""
    stated = value_of(right)
    values: list[Number] = []
    for reading in found:
        value, read = value_of(reading.left), value_of(reading.right)
        if value is None or stated is None or not reading.mends:
            continue
        if read != stated and read and is_figure(right):
            value = bounded(value * divide(stated, read))
        if not any(same(value, other) for other in values):
            values.append(value)

    def distance(value: Number) -> float:
        ratio = divide(value, stated).real if stated else 0
        return math.inf if ratio <= 0 else float(max(ratio, 1 / ratio))

    if min(map(distance, values), default=math.inf) < _LIKELY:
        return [value for value in values if distance(value) < _UNLIKELY]
    return values


def _shown(value: Number, *, decimal: bool) -> str:
    text = show_value(value)
    return show_value(value * 1.0) if decimal and "/" in text else text


def _distance(left: Node, link: Link, values: list[Number]) -> str:
    """The class of a wrong result. A slip is usually near the true value, and a misreading far."""
    stated = value_of(link.right)
    reach = 2 if not has_decimals(left, link.right) and left.ops <= _SCHOOL else _NEAR
    ratios = (divide(value, stated) for value in values if stated)
    if not any(not ratio.imag and 1 / reach <= ratio.real <= reach for ratio in ratios):
        return "arithmetic, far"
    result = link.relation == "=" and (is_literal(link.right) or mantissa(link.right))
    cut_short = math.trunc(values[0].real) == stated
    plain = result and len(values) == 1 and not (is_figure(left) or cut_short)
    return "arithmetic, near" if plain else "arithmetic, other"


def _refutation(context: Context, link: Link, found: list[Reading]) -> Refuted:
    claim, (_, _, right, source) = context.claim, link
    first = next((reading for reading in found if reading.mends), Reading(link.left, right))
    worked, stated, b = link.worked, claim.quote(right), value_of(right)
    values = _replacements(found, right)

    def proof() -> bool | None:
        pairs = ((branches(r.left)[0], branches(r.right)[0]) for r in found[:6])
        verdicts = [exact.equal(a, b) for a, b in pairs]
        return None if verdicts[0] is None else not any(verdicts)

    loose = any(is_loosely_rounded(reading.left, right) for reading in (first, *found))
    kind = "arithmetic, last digits" if loose else _distance(first.left, link, values)
    fault = Refuted("arithmetic", "", right, kind, proof, look_at=worked, worked=(link.left,))
    if not values or b is None:
        fault.evidence = f"{worked} is {value_text(first.left)}, not {stated}"
        return fault
    if is_figure(link.left) and not first.converted:
        own = "" if is_figure(right) else f" {show_value(b)},"
        evidence = f"{stated} is{own} not {worked}"
        return Refuted("arithmetic", evidence, claim, kind, proof, look_at=stated)
    decimal = has_decimals(link.left, right) or not right.has("div")
    texts = [_shown(v, decimal=decimal or show_value(v) == worked) for v in values[:3]]
    other = _shown(b, decimal=decimal)
    if right.op == "percent":
        texts = [f"{show_value(value * 100)}%" for value in values[:3]]
    elif all(term.has("degree") and not term.has("call") for term in terms(right)):
        *texts, other = (f"{math.degrees(value.real):.10g}°" for value in (*values[:3], b))
    wrong = f"not {stated}" if is_literal(right) else f"but {stated} is {other}"
    fault.evidence, fault.values = f"{worked} is {' or '.join(texts)}, {wrong}", values
    if context.known.has_trait("other base"):
        fault.evidence, fault.values = f"{worked} is not {stated} in any base that may be meant", ()
    fault.code = "unit" if first.converted else "arithmetic"
    fault.suspects = [
        Suspect(right, lambda tree: same(value_of(tree) or 0, values[0])),
        Suspect(link.left, lambda tree: same(value_of(tree) or 0, b) and not tree.free, source),
    ]
    return fault


def _division(context: Context, link: Link) -> Iterator[Outcome]:
    """`17 ÷ 5 = 3 remainder 2`."""
    left, _, right, _ = link
    parts = [*left.bare.args, *right.args] if left.bare.op == "div" else [left] * 4
    top, bottom, quotient, rest = map(exact_value, parts)
    if left.bare.op != "div" or top is None or not bottom or quotient is None or rest is None:
        return
    if top == bottom * quotient + rest and rest < size_of(bottom):
        yield Confirmed()
    elif context.mood != "doubted":
        value = f"{show_value(top // bottom)} remainder {show_value(top % bottom)}"
        evidence = f"{link.worked} is {value}, not {context.claim.quote(right)}"
        yield Refuted("arithmetic", evidence, right, "congruence", look_at=link.worked, value=value)


def _order(context: Context, link: Link) -> Iterator[Outcome]:
    left, relation, right, _ = link
    pairs = [(a, b) for a in readings(left) for b in readings(right)]
    values = [(value_of(a), value_of(b)) for a, b in pairs]
    real = [(a, b) for a, b in values if a is not None and b is not None and not (a.imag or b.imag)]
    if not real or real[0] != values[0] or left.has("unit") or right.has("unit"):
        return

    verdict: bool | None = any(in_order(a, relation, b) for a, b in real)
    if same(*real[0]) and not has_decimals(left, right) and not left.has(*CALCULUS):
        sign = exact.sign(difference(left, right))
        verdict = None if sign is None else in_order(sign, relation, 0)
    if verdict:
        yield Confirmed()
    elif verdict is None or context.mood != "asserted":
        yield Undecided("unconfirmed" if verdict is None else "supposition")
    else:
        a, b = map(show_value, real[0])
        stated = f"{link.worked} {relation} {context.claim.quote(right)}"
        evidence = f"{stated} is false: the sides are {a} and {b}"
        yield Refuted("inequality", evidence, context.claim, "comparison")


def residue(node: Node, modulus: int) -> int | None:
    """Works through powers that would be too large to write out."""
    node = node.bare
    if node.op == "pow":
        base, exponent = residue(node.args[0], modulus), exact_value(node.args[1])
        if base is None or not isinstance(exponent, int) or exponent.bit_length() > 10**4:
            return None
        return (
            pow(base, exponent, modulus) if exponent >= 0 or math.gcd(base, modulus) == 1 else None
        )
    if node.op in ("add", "mul", "neg"):
        parts = [part for arg in node.args if (part := residue(arg, modulus)) is not None]
        if len(parts) == len(node.args):
            return {"add": sum(parts), "mul": math.prod(parts), "neg": -parts[0]}[node.op] % modulus
    value = exact_value(node)
    return value % modulus if isinstance(value, int) else None


@reads("congruence")
def congruence(context: Context) -> Iterator[Outcome]:
    """Sides without unknowns must leave the same remainder."""
    claim = context.claim
    modulus = exact_value(claim.modulus) if claim.modulus else None
    if not isinstance(modulus, int) or not 1 < modulus < 10**100:
        return
    for left, relation, right in claim.links[claim.partial :]:
        a, b = residue(left, modulus), residue(right, modulus)
        if relation not in "≡=" or a is None or b is None:
            continue
        if a == b or any(residue(other, modulus) == b for other in left.others):
            yield Confirmed()
        elif context.mood != "doubted" and not context.conditional:
            worked = claim.quote(left)
            evidence = f"modulo {modulus}, {worked} leaves {a}, but {claim.quote(right)} leaves {b}"
            yield Refuted("arithmetic", evidence, right, "congruence", look_at=worked, value=str(a))
