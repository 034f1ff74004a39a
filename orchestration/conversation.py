"""Questions that build on one another."""

import asyncio
from collections.abc import Sequence

from autogen_core import CancellationToken

from thinkpause.agents.run_checker import RunChecker
from thinkpause.agents.summarizer.agent import Summarizer
from thinkpause.agents.summarizer.recap import Turn
from thinkpause.errors import InputError
from thinkpause.orchestration.orchestrator import Orchestrator
from thinkpause.orchestration.result import RunResult


class Conversation:
    """Runs each question on `team`, with the checked results of the earlier ones in view.

    They take at most `tokens` of a prompt, which defaults to a third of the team's context.
    """

    def __init__(self, team: Orchestrator, tokens: int | None = None) -> None:
        if tokens is not None and tokens < 1:
            raise InputError(f"tokens should be above 0, not {tokens}")
        self.team, self._tokens = team, tokens or team.settings.context_tokens // 3
        self._turns: list[Turn] = []
        self._one_at_a_time = asyncio.Lock()

    @property
    def turns(self) -> Sequence[Turn]:
        """The questions that were answered, each with its answer, verdict and checked results."""
        return tuple(self._turns)

    async def ask(
        self,
        problem: str,
        *,
        opening: str | None = None,
        cancellation_token: CancellationToken | None = None,
    ) -> RunResult:
        """A run that ends without an answer leaves the conversation as it was."""
        async with self._one_at_a_time:
            result = await self.team.run(
                task=problem,
                opening=opening,
                cancellation_token=cancellation_token,
                background=Summarizer.recap(self._turns, problem, self._tokens),
            )
            if result.answer is not None:
                checker = RunChecker(problem)
                await checker.follow(result.steps)
                facts = [entry.text for entry in checker.entries() if entry.step is not None]
                self._turns.append(Turn(problem, result.answer, result.verdict, tuple(facts)))
            return result

    def reset(self) -> None:
        """Forget the earlier questions."""
        self._turns.clear()
