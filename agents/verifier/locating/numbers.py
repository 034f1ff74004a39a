"""Finds the first quantity on which two solutions part."""

import asyncio
import re
from collections.abc import Sequence

from thinkpause.agents.case import Case, step_text
from thinkpause.agents.verifier.contracts import Parting
from thinkpause.agents.verifier.quantities import (
    DIGITS,
    Quantity,
    among,
    quantities,
    reached_in,
    replayed,
    sizes,
)
from thinkpause.agents.verifier.working import Working
from thinkpause.checking.numbers import figures

_MOST_REPLAYED = 20_000
"""Calculations that a search for the decisive quantity may do again."""
_PERCENT = re.compile("%|％|percent|百分")


class Numbers:
    """Compares the numbers of the solutions, and asks no model."""

    async def locate(self, case: Case, workings: Sequence[Working]) -> Parting:
        steps, others = list(map(step_text, case.steps)), [w.lines for w in workings]
        answers = str(case.answer), str(workings[0].answer)
        return await asyncio.to_thread(part, case.problem, steps, others, answers)


def _decisive(
    own: Sequence[Quantity], reached: set[float], given: set[float], answers: Sequence[str]
) -> Quantity | None:
    """The first result that the others don't reach, and that alone keeps the answers apart.

    With one of their numbers in its place, the steps' own calculations lead to their answer.
    """
    sums, rivals = [quantity for quantity in own if quantity.calculation], reached | given
    ends = [sizes(figures(answer)) for answer in answers]
    if list(map(len, ends)) != [1, 1] or len(sums) ** 2 * len(rivals) > _MOST_REPLAYED:
        return None
    (mine,), (theirs,) = ends
    for at, one in enumerate(sums, 1):
        outcomes = (replayed(sums[at:], one.value, rival, mine) for rival in rivals)
        if one.value != mine and not among(one.value, reached) and theirs in outcomes:
            return one
    return None


def part(
    problem: str, steps: Sequence[str], others: Sequence[Sequence[str]], answers: Sequence[str] = ()
) -> Parting:
    """The first step with a quantity that none of the `others` has, and that leads to none.

    Two sound solutions may take different routes, so a quantity is no fault if a later one that
    was worked out from it is shared again. Given the `answers` of the steps and of the others, an
    earlier result that accounts for the whole difference between them is taken instead.
    """
    given = sizes(figures(problem))
    shares = {share for x in given for share in (x / 100, 1 + x / 100, 1 - x / 100, 100 - x)}
    reached = set().union(*(reached_in(problem, lines) for lines in others))
    results = reached - given
    shared = results | given | (sizes(shares) if _PERCENT.search(problem) else set())
    own = quantities(problem, steps)
    rejoined: set[float] = set()
    for quantity in reversed(own):
        if quantity.value in results or quantity.value in rejoined:
            rejoined |= quantity.inputs
    stray = next((q for q in own if not among(q.value, shared | rejoined)), None)
    step = (stray or own[-1]).step if own else len(steps) - 1
    if (decisive := _decisive(own, reached, given, answers)) and decisive.step < step:
        step, stray = decisive.step, decisive
    before = given | {quantity.value for quantity in own if quantity.step < step}
    before |= {q.value for q in own if q.value in results}
    missed = (q for q in quantities(problem, others[0]) if not among(q.value, before))
    instead = next((others[0][quantity.step] for quantity in missed), None)
    return Parting(step, f"{stray.value:.{DIGITS}g}" if stray else None, instead)
