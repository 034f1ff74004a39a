"""Verifies by solving the problem without sight of the steps."""

import asyncio
from collections.abc import Sequence
from typing import Any

from thinkpause.agents.case import Case
from thinkpause.agents.prompting import built_in
from thinkpause.agents.verifier.methods.review import Review
from thinkpause.agents.verifier.methods.suspicion import Suspicion
from thinkpause.agents.verifier.working import Working, formalised, worked

_SAMPLED = {"temperature": 0.7}


class Work:
    """Asks for each of a model's attempts in another way, so they differ with sampling off too.

    `prompt` replaces the first way. Where solving alone can't help, the model reads the steps
    instead, and tests its suspicions if it has `tools`.
    """

    solves = True
    ways = ("work", "work_again", "formalise", "work_listed")

    def __init__(
        self, prompt: str | None = None, tools: Sequence[Any] = (), threshold: float | None = None
    ) -> None:
        self._prompt = prompt
        self.instead = Suspicion(tools=tools) if tools else Review(threshold=threshold)

    async def examine(self, case: Case) -> Working:
        again, turn = divmod(case.attempt, len(self.ways))
        way, options = self.ways[turn], {}
        instructions = built_in(way) if case.attempt or self._prompt is None else self._prompt
        if again:
            # The same request would be the same attempt, to a cache and at temperature 0.
            instructions += f"\n\nThis is attempt {case.attempt + 1}. Work it out afresh."
            options = {"extra_create_args": _SAMPLED} if case.model and case.model.greedy else {}
        reply = await case.ask(instructions, case.question, **options)
        read = formalised if way == "formalise" else worked
        return await asyncio.to_thread(read, case.problem, reply, case.background)
