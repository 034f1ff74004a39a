"""What is worth a pause, and is no fault."""

from collections.abc import Iterator

from thinkpause.checking.absolute import size_of
from thinkpause.checking.interpret import sentences
from thinkpause.checking.interpret.context import Context
from thinkpause.checking.reader.tree import is_literal, numbers_in
from thinkpause.checking.rules.outcomes import Outcome, reads

_SURPRISE = 3
"""A result this many times above or below the writer's own estimate."""


@reads("text")
def surprises(context: Context) -> Iterator[Outcome]:
    """Signals an observation at odds with its thought, and a result far from an estimate."""
    step = context.claim.step
    if step.observation and sentences.conflicts(step):
        yield "conflict"
    result = sentences.result_of(step)
    guess = result and sentences.estimate_in(context.known.steps[-8 if step.final else -2 :])
    if result and guess and not 1 / _SURPRISE < size_of(result) / guess < _SURPRISE:
        yield "far_from_estimate"


@reads("calculation", "definition", "approximation")
def joins_results(context: Context) -> Iterator[Outcome]:
    """Signals a calculation that brings several earlier results together."""
    worked = [side for side in context.claim.sides if not side.free and not is_literal(side)]
    if not worked:
        return
    operands = {part.number for part in numbers_in(worked[0])}
    if sum(context.known.has_figure(value, "derived", "observed") for value in operands) > 1:
        yield "substitution"
