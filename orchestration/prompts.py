"""Builds the Solver's prompt, and calls the Summarizer to keep it within the budget."""

import asyncio
from dataclasses import replace

from autogen_core.models import LLMMessage

from thinkpause.agents.case import Case
from thinkpause.agents.run_checker import RunChecker
from thinkpause.agents.solver.agent import Solver
from thinkpause.agents.solver.toolbox import Toolbox
from thinkpause.agents.summarizer.agent import Summarizer
from thinkpause.events import Call, Event, Summary
from thinkpause.models.tokens import estimate, estimate_prompt
from thinkpause.models.wire import to_wire
from thinkpause.orchestration.limits import Stop
from thinkpause.settings import RunSettings
from thinkpause.transcript import Transcript

# Token counts are estimates, so summarising starts well before the budget.
_NEAR = 0.75
_LATEST_STEPS = 3


class Prompter:
    def __init__(
        self,
        solver: Solver,
        summarizer: Summarizer | None,
        toolbox: Toolbox,
        transcript: Transcript,
        checker: RunChecker,
        settings: RunSettings,
    ) -> None:
        self._solver, self._summarizer, self._settings = solver, summarizer, settings
        self._transcript, self.checker = transcript, checker
        self.sees = True
        """False once the Solver has refused the pictures, and gets their reading."""
        self._instructions = solver.instructions(toolbox)
        tools = solver.protocol.options(toolbox.schemas).get("tools")
        self._overhead = estimate(str(tools)) // 2 if tools else 0
        self._scale = 1.0
        self._turns = self._last_size = self._summarized_size = 0
        self._overflowed = False
        self._budget = settings.context_tokens
        transcript.listeners.append(self._calibrate)

    @property
    def budget(self) -> int | None:
        """In our own estimate's tokens. None when there is no Summarizer to hold it."""
        return int(self._budget / self._scale) if self._summarizer else None

    def _calibrate(self, event: Event) -> None:
        """Learn from the endpoint's counts when its tokenizer is finer than our estimate."""
        counted = isinstance(event, Call) and event.role == self._solver.name
        if isinstance(event, Call) and counted and not event.usage.estimated and self._last_size:
            self._scale = min(max(event.usage.prompt_tokens / self._last_size, 1.0), 2.0)

    def overflowed(self) -> None:
        """The model refused the last prompt as too long, so the next one is summarised."""
        self._overflowed = True

    def _build(self, summary: Summary | None) -> tuple[list[LLMMessage], int]:
        messages = self._solver.messages(self._transcript, self._instructions, summary, self.sees)
        return messages, estimate_prompt(to_wire(messages)) + self._overhead

    async def next(self, case: Case) -> list[LLMMessage]:
        messages, size = self._build(self._transcript.summary)
        if self._summarizer and (budget := self.budget):
            every = self._settings.summarize_every
            # When definitions fill much of the budget, summarising every turn would gain little.
            near = max(budget * _NEAR, (min(self._summarized_size, budget) + budget) / 2)
            pressed = size > near or self._overflowed
            if pressed or (every is not None and self._turns >= every):
                aim = min(budget, size) if self._overflowed else budget
                await self._summarize(self._summarizer, case, aim, size)
                messages, size = self._build(self._transcript.summary)
                self._summarized_size = size
            if size > budget:
                raise Stop(
                    "budget",
                    f"the instructions, the problem and its definitions take about {size} tokens, "
                    f"and the context holds {self._budget}; raise --context-tokens",
                )
        self._turns, self._last_size, self._overflowed = self._turns + 1, size, False
        return messages

    async def _summarize(self, summarizer: Summarizer, case: Case, budget: int, size: int) -> None:
        """Keep as many of the latest steps as leave the Solver room to go on."""
        steps, folded = len(case.steps), self._transcript.folded
        if not steps:
            return
        await self.checker.follow(case.steps)
        entries = self.checker.entries()
        free = budget - self._build(Summary(upto=steps, text="", source="ledger"))[1]
        plans = [(keep, free // 6, budget - free * 2 // 3) for keep in range(_LATEST_STEPS, 0, -1)]
        if self._overflowed:
            plans = [(1, max(free // 2, 60), size)]
        plans += [(1, free // 6, budget), (1, 0, budget), (0, free // 6, budget), (0, 0, 10**9)]
        for keep, room, most in plans:
            plain = summarizer.from_ledger(entries, max(steps - keep, folded), room)
            if (new_size := self._build(plain)[1]) <= most:
                break
        if plain.upto == folded and (new_size >= size or not folded):
            return
        summary = plain
        if plain.upto > folded:
            spare = estimate(plain.text) + int(budget * _NEAR) - new_size
            try:
                async with asyncio.timeout(self._settings.role_timeout):
                    seen = replace(case, steps=case.steps[: plain.upto])
                    summary = await summarizer.improve(plain, seen, min(spare, free // 2))
            except TimeoutError:
                summary = plain.model_copy(update={"fallback": "the Summarizer gave no answer"})
        self._turns = 0
        self._transcript.append(summary)
