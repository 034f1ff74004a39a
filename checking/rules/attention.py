"""What is worth a pause but is no error: an unused given, skipped working, a circle, a surprise."""

from collections.abc import Iterator
from fractions import Fraction

from thinkpause.checking.absolute import size_of
from thinkpause.checking.interpret import sentences
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.interpret.givens import stated_meanings
from thinkpause.checking.interpret.ledger import Ledger
from thinkpause.checking.maths.evaluate import exact_value
from thinkpause.checking.numbers import figures
from thinkpause.checking.reader.claims import Claim, Step
from thinkpause.checking.reader.numerals import spelled
from thinkpause.checking.reader.printing import show_value
from thinkpause.checking.reader.tree import Exact, is_literal
from thinkpause.checking.rules.outcomes import Outcome, reads, warning

_MOST_GIVENS = 8
_LONGEST_SOLUTION = 40
_TERMS_IN_ONE_LEAP = 3
_SURPRISE = 3
"""A result this many times above or below the writer's own estimate."""


@reads("text")
def unused_given(context: Context) -> Iterator[Outcome]:
    """The one figure of a short word problem that the solution never writes, in any form."""
    claim, known = context.claim, context.known
    problem = known.problem
    if not claim.step.final or known.given_claims or "\\" in problem.text or not known.results:
        return
    amounts = known.task.amounts
    if len(amounts) > _MOST_GIVENS or len(known.steps) > _LONGEST_SOLUTION:
        return
    text = " ".join(
        f"{step.text} {step.action or ''} {step.observation or ''}" for step in known.steps
    )
    written = figures(text) | {Fraction(value) for *_, value in spelled(text)}
    candidates = (amount for amount in amounts if amount > 2 and not 1900 < amount < 2100)
    missing = [amount for amount in candidates if written.isdisjoint(_forms(amount, known))]
    if len(missing) == 1 and not _is_folded_in(missing[0], written - known.givens, known):
        given = show_value(missing[0])
        evidence = f"the problem gives {given}, which is never used"
        yield warning("unused_given", evidence, look_at=given)


def _forms(amount: Exact, known: Ledger) -> set[Exact]:
    share = Fraction(amount, 100)
    forms = {amount, share, Fraction(amount, 60), *(amount * 10**power for power in (3, 4, 6))}
    if known.task.amounts[amount].startswith(("%", "percent")):
        forms |= {1 + share, 1 - share, 100 - amount, 100 + amount, share.denominator}
    return forms


def _is_folded_in(amount: Exact, written: set[Fraction], known: Ledger) -> bool:
    """Whether an operand from nowhere could have been made from the given in the head."""
    unexplained = {
        figure
        for figure in written
        if not known.has_figure(figure, "derived") and known.is_used(figure)
    }
    others = ({1, 2, 7, 12, 60} | known.givens) - {0}
    made = {
        n
        for b in others
        for n in (
            amount + b,
            size_of(amount - b),
            amount * b,
            Fraction(amount) / b,
            Fraction(b) / amount,
        )
    }
    return not unexplained.isdisjoint(made)


@reads("text")
def bare_answer(context: Context) -> Iterator[Outcome]:
    """A figure is given as the answer, and nothing at all was worked out."""
    claim, known = context.claim, context.known
    if not claim.step.final or len(known.steps) > 3 or len(known.givens) < 2:
        return
    if known.observed or any(step.claims for step in known.steps):
        return
    stated = sentences.answer_in(claim.step)
    answer = figures(stated.text) if stated else set()
    new = {value for step in known.steps for value in step.numbers} - known.givens
    if len(answer) == 1 and new == answer and not sentences.works_in_words(known):
        evidence = f"no working leads to {show_value(answer.pop())}"
        yield warning("skipped_step", evidence)


@reads("definition")
def leap_to_root(context: Context) -> Iterator[Outcome]:
    """The root of a long equation, stated with no step in between."""
    claim, known = context.claim, context.known
    task, previous = known.task, known.previous
    if task.unknowns != {claim.subject} or previous is None or previous.status != "given":
        return
    mentions = sum(node.op == "symbol" for node in task.zero.walk())
    if (
        mentions >= _TERMS_IN_ONE_LEAP
        and is_literal(claim.sides[1])
        and claim.mood == "asserted"
        and not known.observed
        and not claim.context.verifies
    ):
        evidence = f"no step leads from {task.equations[0].text} to {claim.text}"
        yield warning("skipped_step", evidence)


@reads("definition", "equation", "inequality", "congruence")
def circular(context: Context) -> Iterator[Outcome]:
    """What is to be proved is given as a reason, or a claim is its own reason."""
    claim, known = context.claim, context.known
    if not claim.free or not claim.readable:
        return
    earlier = known.previous.claim if known.previous else None
    if earlier and earlier.step is claim.step and _says_same(earlier, claim):
        first_mention = len(known.relations[min(claim.free)]) == 1
        because = context.is_reason and claim.start - earlier.end < 20
        hence = earlier.context.is_reason and context.concludes
        if first_mention and (because or hence):
            yield warning("circular", f"{claim.text} is its own reason")
    goal = known.task.goal
    if goal and _says_same(goal, claim) and context.taken_as_known:
        lines = (relation.line for relation in known.relations[min(claim.free)][-8:])
        proved = any(line.status == "confirmed" and _says_same(line.claim, claim) for line in lines)
        if not proved and not known.has_trait("indirect proof"):
            evidence = f"{claim.text} is what is to be shown, and is used here as known"
            yield warning("circular", evidence)


def _says_same(one: Claim, other: Claim) -> bool:
    mirrored = one.relations == ("=",) and one.sides == other.sides[::-1]
    return one.relations == other.relations and (one.sides == other.sides or mirrored)


@reads("text")
def surprises(context: Context) -> Iterator[Outcome]:
    """Signals an observation at odds with its thought, and a result far from an estimate."""
    claim, known = context.claim, context.known
    step = claim.step
    observed = figures(step.observation or "")
    if observed and _conflicts(step, observed):
        yield "conflict"
    guesses = (
        sentences.estimate_in(each) for each in known.steps[-8 if step.final else -2 :][::-1]
    )
    if (step.claims or observed) and (guess := next(filter(None, guesses), None)):
        results = [
            exact_value(c.sides[-1]) for c in step.claims if c.relations and c.kind != "fact"
        ]
        result = min(observed) if len(observed) == 1 else results[-1] if results else None
        if result and not 1 / _SURPRISE < size_of(result) / guess < _SURPRISE:
            yield "far_from_estimate"


def _conflicts(step: Step, observed: set[Fraction]) -> bool:
    """The thought gives a result for the very thing that the action asks, and the tool another."""
    asked = figures(step.action or "")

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
    expected = sentences.expected_in(step)
    return bool(expected) and not any(is_seen(n) or n in asked for n in expected)


@reads("text")
def renamed(context: Context) -> Iterator[Outcome]:
    """Signals a letter that is introduced twice in words, for different things."""
    for name, meaning in stated_meanings(context.claim.step.text):
        earlier = (
            pair for step in context.known.steps[-40:] for pair in stated_meanings(step.text)
        )
        if any(letter == name and words != meaning for letter, words in earlier):
            yield "rebound"
