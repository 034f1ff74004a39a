"""Asks the model which step the agreed solution contradicts, and tests its choice."""

import asyncio
import re
from collections.abc import Sequence

from thinkpause.agents.case import Case, step_text
from thinkpause.agents.prompting import built_in
from thinkpause.agents.verifier.contracts import Parting
from thinkpause.agents.verifier.locating.numbers import Numbers
from thinkpause.agents.verifier.quantities import DIGITS, last_result, quantities, replayed, sizes
from thinkpause.agents.verifier.voice import Unusable
from thinkpause.agents.verifier.working import Working
from thinkpause.checking.numbers import figures
from thinkpause.errors import ModelError

_REPLY = re.compile(r"step\W{0,5}(\d{1,6})\b.*?should be\W{0,3}?:[\s*]*([^\n]+)", re.I | re.DOTALL)


class Contradiction:
    """The choice counts if the corrected line, carried through, leads to the agreed answer.

    Otherwise the numbers decide.
    """

    async def locate(self, case: Case, workings: Sequence[Working]) -> Parting:
        steps = "\n".join(f"[{step.index + 1}] {step_text(step)}" for step in case.steps)
        agreed = "\n".join(workings[0].lines)
        text = f"Problem: {case.question}\n\nCorrect solution:\n{agreed}\n\nStudent:\n{steps}"
        try:
            found = _REPLY.search(await case.ask(built_in("contradiction"), text))
        except (ModelError, Unusable):
            found = None
        if found:
            choice = int(found[1]) - 1, found[2], str(workings[0].answer)
            if parting := await asyncio.to_thread(_carried_through, case, *choice):
                return parting
        return await Numbers().locate(case, workings)


def _carried_through(case: Case, step: int, line: str, agreed: str) -> Parting | None:
    ends = [sizes(figures(str(answer))) for answer in (case.answer, agreed)]
    stated = sizes(figures(line))
    right = stated.pop() if len(stated) == 1 else last_result(case.problem, [line])
    if list(map(len, ends)) != [1, 1] or right is None:
        return None
    (mine,), (theirs,) = ends
    own = quantities(case.problem, list(map(step_text, case.steps)))
    for at, one in enumerate(own, 1):
        # Writing the agreed answer over the Solver's would carry through from any step.
        chosen = one.step == step and one.value != mine
        if chosen and replayed(own[at:], one.value, right, mine) == theirs:
            return Parting(step, f"{one.value:.{DIGITS}g}", line)
    return None
