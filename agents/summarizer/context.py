"""The Summarizer as a model context for any AutoGen agent."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from autogen_core.model_context import ChatCompletionContext
from autogen_core.models import FunctionExecutionResultMessage, LLMMessage, UserMessage

from thinkpause.models.tokens import estimate_prompt
from thinkpause.models.wire import to_wire

Condense = Callable[[str, Sequence[str], int], Awaitable[str]]
"""Gives a summary from the problem, the work and the tokens that it may take."""


def _size(messages: list[LLMMessage]) -> int:
    return estimate_prompt(to_wire(messages))


class SummarizingContext(ChatCompletionContext):
    """Gives the first message, a summary and the latest messages. It stores them all."""

    def __init__(self, condense: Condense, tokens: int) -> None:
        super().__init__()
        self._condense, self._tokens = condense, tokens
        self._summary, self._folded = "", 1

    def _view(self) -> list[LLMMessage]:
        summary = UserMessage(content=f"Work so far:\n{self._summary}", source="summarizer")
        middle = [summary] if self._summary else []
        return [*self._messages[:1], *middle, *self._messages[self._folded :]]

    async def get_messages(self) -> list[LLMMessage]:
        if _size(self._view()) <= self._tokens:
            return self._view()
        room = (self._tokens - _size(self._messages[:1])) // 3
        # A tool's result is never parted from its call.
        cuts = [
            place
            for place in range(self._folded + 1, len(self._messages))
            if not isinstance(self._messages[place], FunctionExecutionResultMessage)
        ]
        if cuts:
            cut = next((at for at in cuts if _size(self._messages[at:]) <= room), cuts[-1])
            problem, *work = (
                "\n".join(part["content"] for part in to_wire([message]))
                for message in self._messages[:cut]
            )
            self._summary, self._folded = await self._condense(problem, work, room), cut
        return self._view()

    async def clear(self) -> None:
        await super().clear()
        self._summary, self._folded = "", 1

    async def load_state(self, state: Mapping[str, Any]) -> None:
        await self.clear()
        await super().load_state(state)
