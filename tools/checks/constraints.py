"""What goes without saying: the ranges of probabilities, variances, lengths and counts, and more."""

import re
from collections.abc import Iterator
from fractions import Fraction

from thinkpause.tools.checks.chains import links
from thinkpause.tools.checks.contract import Confirmed, Outcome, reads, refute
from thinkpause.tools.checks.patches import patched
from thinkpause.tools.ledger import Ledger
from thinkpause.tools.maths.evaluate import exact_value, value_of
from thinkpause.tools.reader import cues
from thinkpause.tools.reader.answers import stated_answer
from thinkpause.tools.reader.claims import Claim
from thinkpause.tools.reader.printing import show_value
from thinkpause.tools.reader.tree import Node, numbers_in, terms

_CONSTANTS = ("C", "c")
_VALUED = ("definition", "equation", "calculation", "approximation")
_OUTCOME = re.compile(r"P\((\w) = -?[\d./]+\)")
_COMPLEMENTS = ("P({}')", "P({}^c)", "P({}^C)", "P(bar {})", "P(not {})")
_SLACK = Fraction(2, 100)
_TRAILING_CONSTANT = re.compile(r"\d\s*(\+\s*C)(?![A-Za-z(_])")


def _is_definite(tree: Node) -> bool:
    integrals = [node for node in tree.walk() if node.op in ("integral", "between")]
    return bool(integrals) and all(len(node.args) == 3 for node in integrals)


@reads("definition", "equation")
def definite_integral(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """The value of a definite integral is a number, with no `+ C`."""
    last = claim.sides[-1]
    constant = terms(last)[-1]
    if constant.key not in _CONSTANTS or last.free != {constant.key} or last.bare.op != "add":
        return
    earlier = [link.left for link in links(claim, known)]
    asked = cues.DEFINITE.search(known.problem.lowered) and not any(
        side.free - last.free for side in earlier if side.key is None
    )
    if any(map(_is_definite, earlier)) or (
        asked
        and not any(side.bare.op == "apply" for side in earlier)
        and claim.kind == "definition"
    ):
        if constant.key not in known.relations or not any(
            constant.key in given.free for given in known.given_claims
        ):
            before = terms(last)[-2]
            evidence = f"a definite integral is a number, but {claim.quote(last)} has a constant of integration"
            patch = patched(claim, before.end, constant.end, "")
            yield refute(
                claim,
                "constraint",
                evidence,
                at=constant,
                hint="constant",
                value=claim.step.text[last.start : before.end],
                patch=patch,
            )


@reads("text")
def answer_with_constant(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """ "The answer is 8 + C", to a problem that asks for a definite integral."""
    text = claim.step.text
    if (
        "C" not in text
        or not cues.DEFINITE.search(known.problem.lowered)
        or "C" in known.problem.text.replace("Compute", "").replace("Calculate", "")
    ):
        return
    stated = stated_answer(text)
    for match in _TRAILING_CONSTANT.finditer(text):
        sentence = Claim(claim.step, "text", *match.span(1))
        value = re.search(r"(?:is|equals|[:：=是为])[\s$*\\(]*(-?[\d./]+)\s*$", sentence.before)
        inside = (
            stated is not None
            and stated.start <= match.start() < stated.end
            and not re.search("[a-z]", stated.text.replace("frac", ""))
        )
        fresh = not any(line.faulty and line.claim.step is claim.step for line in known.lines[-6:])
        if (
            fresh
            and (inside or (value and cues.INTEGRAL_IS.search(sentence.before)))
            and sentence.mood != "doubted"
        ):
            patch = patched(claim, match.start() + 1, match.end(), "")
            yield refute(
                sentence,
                "constraint",
                "a definite integral is a number, with no constant of integration",
                hint="constant",
                patch=patch,
            )


def _quantity(claim: Claim, known: Ledger) -> str | None:
    """What kind of quantity the claim gives the value of, by its name or the words just before it."""
    first = claim.sides[0].bare
    if first.op == "apply" and first.name == "P" and not known.functions["P"]:
        event = first.args[0]
        if len(first.args) == 1 and (
            event.op != "number"
            and known.has_trait("probability")
            or event.op in ("relation", "union")
        ):
            return "probability"
    if first.op == "apply" and first.name == "Var":
        return "variance"
    near = claim.before[-len(claim.lead) :] if claim.lead else ""
    words = f"{near} {claim.subject} is" if claim.subject and len(claim.subject) > 3 else near
    if cues.SIGNED.search(f"{claim.before} {words} {claim.after}"):
        return None
    return next((name for name, cue in cues.QUANTITIES.items() if cue.search(words)), None)


@reads(*_VALUED)
def possible_value(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """No probability outside [0, 1], and no negative variance, length, area or count."""
    last = claim.sides[-1]
    value = value_of(last)
    if (
        value is None
        or isinstance(value, complex)
        or 0 <= value <= 1
        or (value > 1 and not known.has_trait("probability"))
    ):
        return
    quantity = _quantity(claim, known)
    if quantity is None or claim.mood != "asserted" or (value > 1 and quantity != "probability"):
        return
    if claim.kind == "equation" or any(
        later.start > claim.start and later.subject == claim.subject
        for later in claim.step.claims
        if claim.subject
    ):
        return
    if quantity == "probability" and any(
        part.number == 100 for side in claim.sides for part in numbers_in(side)
    ):
        return
    if (
        quantity == "probability"
        and claim.subject is None
        and not any(side.has("div") or "." in claim.text for side in claim.sides)
    ):
        return
    rule = "lies between 0 and 1" if quantity == "probability" else "can't be negative"
    evidence = f"a {quantity} {rule}, but this one is {show_value(value)}"
    yield refute(
        claim,
        "constraint",
        evidence,
        at=last,
        hint="probability" if quantity == "probability" else "constraint",
    )


@reads("definition")
def probabilities_add_up(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """Outcomes of one variable can't pass 1 together, and an event and its complement make 1."""
    name, value = claim.subject or "", exact_value(claim.sides[-1])
    if not name.startswith("P(") or value is None or claim.mood != "asserted":
        return
    if outcome := _OUTCOME.fullmatch(name):
        key = f"outcomes of {outcome[1]} in {known.scope}"
        known.notes.add(key, name)
        names = {str(each) for each in known.notes[key][-40:]} | {
            c.subject or ""
            for c in known.given_claims
            if (m := _OUTCOME.fullmatch(c.subject or "")) and m[1] == outcome[1]
        }
        parts = {each: known.value(each) for each in sorted(names - {name})} | {name: value}
        total = sum(part.real for part in parts.values() if part is not None)
        if total > 1 + _SLACK / 2:
            listed = ", ".join(
                f"{each} = {show_value(part)}" for each, part in parts.items() if part is not None
            )
            yield refute(
                claim,
                "constraint",
                f"{listed} add up to {show_value(total)}, more than 1",
                hint="probability",
            )
        return
    for form in _COMPLEMENTS:
        opening, closing = form.split("{}")
        if name.lower().startswith(opening.lower()) and name.endswith(closing):
            event = name[len(opening) : -len(closing)]
            other = known.value(f"P({event})") or known.value(f"P({event.upper()})")
            if other is None or isinstance(other, complex):
                continue
            if abs(other + value - 1) <= _SLACK / 2:
                yield Confirmed()
            else:
                evidence = f"P({event}) = {show_value(other)} and {name} = {show_value(value)} must add up to 1"
                yield refute(
                    claim, "constraint", evidence, hint="probability", value=show_value(1 - other)
                )


@reads("fact")
def parts_of_total(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """ "Of the 30 pupils, 18 are boys and the other 14 are girls"; "the probabilities are ..."."""
    values = [exact_value(side) for side in claim.sides]
    found = [value for value in values if value is not None]
    if (
        claim.relations[0] not in ("parts", "distribution")
        or len(found) != len(values)
        or claim.mood == "doubted"
    ):
        return
    total, *parts = found if claim.relations[0] == "parts" else (1, *found)
    shares = [
        side.has("percent", "div") or 0 < value < 1
        for side, value in zip(claim.sides, found, strict=True)
    ]
    if claim.relations[0] == "parts" and any(shares[1:]):
        if not all(shares[1:]):
            return
        total = 1 if not shares[0] else total
    rounded = any(isinstance(part, Fraction) and "." in claim.text for part in parts)
    if abs(sum(parts) - total) <= (_SLACK * 3 / 4 if rounded else 0):
        yield Confirmed()
    else:
        evidence = f"{' + '.join(map(show_value, parts))} is {show_value(sum(parts))}, not {show_value(total)}"
        yield refute(
            claim,
            "constraint",
            evidence,
            hint="parts" if claim.relations[0] == "parts" else "probability",
        )
