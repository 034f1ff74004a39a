"""What is worth a pause but is no error: an unused given, skipped working, a circle, a surprise."""

import re
from collections.abc import Iterator
from fractions import Fraction

from thinkpause.tools.checks.contract import Outcome, reads, refute
from thinkpause.tools.figures import figures
from thinkpause.tools.ledger import Ledger
from thinkpause.tools.maths.evaluate import exact_value, value_of
from thinkpause.tools.reader import cues
from thinkpause.tools.reader.answers import stated_answer
from thinkpause.tools.reader.claims import Claim
from thinkpause.tools.reader.numerals import spelled
from thinkpause.tools.reader.printing import show_value
from thinkpause.tools.reader.tokens import NUMBER, number_of
from thinkpause.tools.reader.tree import Exact, is_literal

_AMOUNT = re.compile(
    rf"(?<![\w:/^{{.,-])(?<!第)(?<!\d )({NUMBER})(?![\d:/]|st|nd|rd|th|-|\.\d| ?[ap]\.?m\b| \d+/)",
    re.ASCII,
)
_MOST_GIVENS = 8
_LONGEST_SOLUTION = 40
_SURPRISE = 3
"""A result this many times above or below the writer's own estimate."""


@reads("text")
def unused_given(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """A figure of a short word problem that the solution never writes, in any form."""
    problem = known.problem
    if not claim.step.final or known.given_claims or "\\" in problem.text or not known.results:
        return
    amounts = {
        number_of(literal) for literal in _AMOUNT.findall(problem.lowered) if len(literal) < 30
    }
    missing = [
        a
        for a in sorted(amounts)
        if a > 2 and not 1900 < a < 2100 and not _is_written(a, claim, known)
    ]
    if len(missing) != 1 or len(amounts) > _MOST_GIVENS or len(known.steps) > _LONGEST_SOLUTION:
        return
    text = " ".join(f"{step.text} {step.action or ''}" for step in known.steps)
    if missing[0] not in figures(text) | {value for *_, value in spelled(text)}:
        given = show_value(missing[0])
        yield refute(
            claim,
            "unused_given",
            f"the problem gives {given}, which is never used",
            look_at=given,
            severity="warning",
        )


def _is_written(amount: Exact, claim: Claim, known: Ledger) -> bool:
    share = Fraction(amount, 100)
    forms = {
        amount,
        share,
        1 + share,
        1 - share,
        amount * 1000,
        amount * 10**4,
        amount * 10**6,
        Fraction(amount, 60),
    }
    if (
        f"{show_value(amount)}%" in known.problem.lowered
        or f"{show_value(amount)} percent" in known.problem.lowered
    ):
        forms |= {100 - amount, 100 + amount, share.denominator}
    return any(
        known.has_figure(form, "written", "observed") or form in claim.step.numbers
        for form in forms
    )


@reads("text")
def bare_answer(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """A figure is given as the answer, and nothing at all was worked out."""
    if (
        not claim.step.final
        or len(known.steps) > 3
        or len(known.givens) < 2
        or known.has_trait("observation")
    ):
        return
    if any(line.status != "given" for line in known.lines[-1:]):
        return
    stated = stated_answer(claim.step.text)
    answer = figures(stated.text) if stated else set()
    written = {value for step in known.steps for value in step.numbers}
    if len(answer) == 1 and not answer & known.givens and written - known.givens == answer:
        if not any(cues.WORKS_IN_WORDS.search(step.lowered) for step in known.steps):
            evidence = f"no working leads to {show_value(answer.pop())}"
            yield refute(claim, "skipped_step", evidence, severity="warning")


@reads("definition", "equation", "inequality", "congruence")
def circular(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """What is to be proved is given as a reason, or a claim is its own reason."""
    if not claim.free or not claim.readable:
        return
    previous = known.previous
    repeats = (
        previous is not None
        and previous.claim.step is claim.step
        and _says_same(previous.claim, claim)
    )
    if (
        repeats
        and previous is not None
        and not is_literal(claim.sides[-1]) | bool(known.relations[min(claim.free)][:-1])
        or (repeats and len(known.relations[min(claim.free)]) == 1)
    ):
        if cues.BECAUSE.search(claim.lead) or (
            previous is not None
            and cues.BECAUSE.search(previous.claim.lead)
            and cues.CONCLUDES.fullmatch(claim.lead)
        ):
            yield refute(
                claim, "circular", f"{claim.text} is given as its own reason", severity="warning"
            )
            return
    goals = [given for given in known.given_claims if cues.GOAL.search(given.before)]
    if any(_says_same(goal, claim) for goal in goals[-1:]) and cues.TAKES_AS_TRUE.search(
        claim.before
    ):
        proved = any(
            _says_same(r.line.claim, claim) and r.line.status == "confirmed"
            for r in known.relations[min(claim.free)][-8:]
        )
        if not proved and not cues.INDUCTION.search(
            f"{known.problem.lowered} {' '.join(s.lowered for s in known.steps[-6:])}"
        ):
            yield refute(
                claim,
                "circular",
                f"{claim.text} is what is to be shown, and is used here as known",
                severity="warning",
            )


def _says_same(one: Claim, other: Claim) -> bool:
    mirrored = one.relations == ("=",) and one.sides == other.sides[::-1]
    return one.relations == other.relations and (one.sides == other.sides or mirrored)


@reads("text")
def surprises(claim: Claim, known: Ledger) -> Iterator[Outcome]:
    """Signals a result far from the writer's estimate, and an observation at odds with the thought."""
    step = claim.step
    results = [
        v
        for c in step.claims
        if c.relations and (v := value_of(c.sides[-1])) and not isinstance(v, complex)
    ]
    observed = figures(step.observation) if step.observation else set()
    if step.observation is not None and observed and _conflicts(claim, observed):
        yield "conflict"
    if match := cues.ESTIMATE.search(step.lowered):
        known.notes.add("estimate", (step.index, number_of(match[1].rstrip(",")[:30].rstrip(".,"))))
    latest = known.notes.latest("estimate")
    outcome = max(observed) if len(observed) == 1 else results[-1] if results else None
    if (
        isinstance(latest, tuple)
        and outcome
        and latest[1]
        and (step.index - latest[0] <= 1 or step.final)
    ):
        if not 1 / _SURPRISE < abs(outcome) / latest[1] < _SURPRISE:
            yield "far_from_estimate"


def _conflicts(claim: Claim, observed: set[Fraction]) -> bool:
    """The thought gives a result for the very thing that the action asks, and the tool another."""
    asked = figures(claim.step.action or "")

    def seen(value: Exact) -> bool:
        return any(
            abs(abs(value) - each) <= each / 100 * (each.denominator > 1) for each in observed
        )

    for thought in claim.step.claims:
        result = exact_value(thought.sides[-1]) if thought.relations else None
        if result is None or not is_literal(thought.sides[-1]) or thought.relations[-1] != "=":
            continue
        operands = [figures(thought.quote(side)) for side in thought.sides[:-1]]
        solved = thought.subject is not None and f"{thought.subject} =" in (
            claim.step.observation or ""
        )
        if (solved or (asked and asked in operands)) and not seen(result):
            return True
    expected = cues.EXPECTS.search(claim.step.lowered)
    return (
        expected is not None
        and len(expected[1]) < 30
        and not seen(number_of(expected[1]))
        and number_of(expected[1]) not in asked
    )
