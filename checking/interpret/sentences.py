"""Statements that stand in a step's words alone, and what the words say about a whole step."""

import calendar
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from thinkpause.checking.absolute import size_of
from thinkpause.checking.interpret import cues
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.givens import stated_kinds
from thinkpause.checking.interpret.ledger import Ledger
from thinkpause.checking.interpret.quantities import may_be_nominal
from thinkpause.checking.maths import units
from thinkpause.checking.maths.evaluate import exact_value, value_of
from thinkpause.checking.numbers import figures
from thinkpause.checking.reader import layout, words
from thinkpause.checking.reader.claims import Claim, Step
from thinkpause.checking.reader.tokens import number_of
from thinkpause.checking.reader.tree import Exact, Node, is_literal

_MONTHS = "january february march april may june july august september october november december"
_COUNT = r"(?P<count>\d{1,7}(?:,\d{3})?(?:\.\d{1,6})?)"
_HAN = "|".join(sorted((w for w in words.UNITS if not w.isascii()), key=len, reverse=True))
_STOP = r"(?= ?[.,;:)]|$| and| so)"
_CONVERSIONS = [
    rf"there are {_COUNT} (?P<small>[a-z]+) in (?:an?|one|1|each|every) (?P<large>[a-z]+){_STOP}",
    rf"there are {_COUNT} (?P<small>days) in (?:the month of )?(?P<large>[a-z]+){_STOP}",
    rf"\b(?:an?|one|1) (?P<large>[a-z]+) (?:has|is|contains) {_COUNT} (?P<small>[a-z]+){_STOP}",
    rf"[一1](?P<large>{_HAN})[有是]{_COUNT}(?P<small>{_HAN})(?=[，。；,]|$)",
]
_COUNTS = re.compile(r" (?:are|has|is|contains) \d[\d,.]* [a-z]|有\d|是\d")
"""A part of each of those wordings, which is quicker to look for."""
_PLUS_C = re.compile(r"(?<=[\d})])\s*\+\s*C(?![A-Za-z(_])")
_RECENT = 12


class Conversion(NamedTuple):
    """ "There are 60 minutes in an hour"."""

    figure: Node
    large: str
    small: str
    factors: list[Fraction]
    literal: bool
    """False where it may be about a working day, a map or a figure of the problem."""


def conversions(context: Context) -> Iterator[Conversion]:
    step = context.claim.step
    if not step.numbers or not _COUNTS.search(context.text):
        return
    for wording in _CONVERSIONS if step.chinese else _CONVERSIONS[:-1]:
        for match in re.finditer(wording, context.text):
            large, small = units.unit_of(match["large"]), units.unit_of(match["small"])
            factors = units.conversions(large, small) if large and small and large != small else []
            if match["large"] in _MONTHS.split() and match["small"] == "days":
                month = _MONTHS.split().index(match["large"]) + 1
                factors = [Fraction(calendar.monthrange(year, month)[1]) for year in (2023, 2024)]
            if factors and factors[0] > 1:
                said, figure = context.within(*match.span()), number_of(match["count"])
                count = Node("number", (), match["count"], *match.span("count"), figure)
                opens = match[0].startswith("there") or layout.OPENS_CLAUSE.search(said.before)
                firm = opens and said.mood == "asserted" and figure not in context.known.givens
                literal = bool(firm) and not may_be_nominal(said, large + small)
                yield Conversion(count, match["large"], match["small"], factors, literal)


def results_with_constant(context: Context) -> Iterator[Context]:
    """The `+ C` of each "the answer is 8 + C"."""
    for match in _PLUS_C.finditer(context.claim.step.text):
        sentence = context.within(*match.span())
        if cues.RESULT_IS.search(sentence.before) and sentence.mood != "doubted":
            yield sentence


def kinds(context: Context) -> Iterator[tuple[Context, str, str, set[str]]]:
    """Each firm "n is even": the sentence, the name, the kind, and the kinds stated before."""
    known, step = context.known, context.claim.step
    distributed = cues.DISTRIBUTION.search(step.lowered)
    for start, end, name, kind in (
        stated_kinds(step.text) if known.task.kinds or distributed else ()
    ):
        sentence = context.within(start, end)
        if sentence.mood == "asserted" and not sentence.hedged:
            before = {each for subject, each in known.task.kinds if subject == name}
            if kind in ("continuous", "discrete"):
                said = (found for s in known.steps[-_RECENT:-1] for found in stated_kinds(s.text))
                before.update(islice((k for *_, n, k in said if n == name and k[0] in "cd"), 1))
            yield sentence, name, kind, before


def has_reason_to_discard(known: Ledger) -> bool:
    return any(cues.DISCARDS.search(step.lowered) for step in known.steps[-_RECENT:])


def estimate_in(steps: Sequence[Step]) -> Exact | None:
    """The writer's latest rough figure for a result."""
    for step in reversed(steps):
        if step.numbers and (match := cues.ESTIMATE.search(step.lowered)):
            return min(figures(match[1]), default=None)
    return None


def result_of(step: Step) -> Exact | None:
    """The one figure that a tool returned, or else the value of the step's last claim."""
    if len(observed := figures(step.observation or "")) == 1:
        return min(observed)
    worked = [claim for claim in step.claims if claim.relations and claim.kind != "fact"]
    return exact_value(worked[-1].sides[-1]) if worked else None


def is_taken_back(slip: Claim, known: Ledger) -> bool:
    """Whether the writer disowns a refuted claim at once, or works it again and says so."""
    values = [value_of(side) for side in slip.sides]
    for line in known.lines[-_RECENT:] if None not in values else ():
        # "9 + 16 = 36" and "25 = 36" say the same, and it is enough to disown the last.
        if line.claim.step.index == slip.step.index + 1:
            slip = line.claim if list(map(value_of, line.claim.sides)) == values else slip
    step = slip.step
    later = [step.lowered[slip.end :], *(s.lowered for s in known.steps[step.index + 1 :][:2])]
    disowns = (cues.TAKEN_BACK, cues.FAILS) if len(slip.sides) == 2 else (cues.TAKEN_BACK,)
    if any(cue.match(" ".join(later), 0, 400) for cue in disowns):
        return True
    for line in known.lines:
        claim = line.claim
        if (claim.step.index, claim.start) > (step.index, slip.start) and not line.faulty:
            worked = claim.relations and claim.sides[0] in slip.sides[:-1]
            if (
                worked
                and line.status == "confirmed"
                and not (is_literal(claim.sides[0]) or claim.subject)
            ):
                steps = known.steps[step.index + 1 : claim.step.index + 1]
                said = (later[0], *(each.lowered for each in steps))
                return any(cues.SECOND_THOUGHT.search(text) for text in said)
    return False


def conflicts(step: Step) -> bool:
    """The thought gives a result for the very thing that the action asks, and the tool another."""
    asked, observed = figures(step.action or ""), figures(step.observation or "")
    if not observed:
        return False

    def is_seen(value: Exact) -> bool:
        return any(
            size_of(size_of(value) - n) <= (n / 100 if n.denominator > 1 else 0) for n in observed
        )

    for thought in step.claims:
        result = exact_value(thought.sides[-1]) if thought.relations[-1:] == ("=",) else None
        if result is not None and is_literal(thought.sides[-1]) and not is_seen(result):
            solved = thought.subject and f"{thought.subject} =" in (step.observation or "")
            if solved or (
                asked and asked in (figures(thought.quote(s)) for s in thought.sides[:-1])
            ):
                return True
    expected = figures(match[1]) if (match := cues.EXPECTS.search(step.lowered)) else set()
    return bool(expected) and not any(is_seen(n) or n in asked for n in expected)
