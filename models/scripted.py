"""A model that says what it is told to, for tests and demonstrations."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterable, Sequence
from typing import Any

from autogen_core.models import LLMMessage, RequestUsage

from thinkpause.errors import InputError, ModelError
from thinkpause.models.base import ModelClient, Reply, Request
from thinkpause.models.tokens import estimate, estimate_prompt
from thinkpause.models.wire import to_wire

Line = str | Reply | Exception


class ScriptedClient(ModelClient):
    """Gives `replies` in order, or calls a function of the messages. An exception is raised.

    Runs and traces that use it are labelled as scripted. `prompts` keeps what it was sent.
    """

    label = "scripted"
    scripted = True

    def __init__(self, replies: Iterable[Line] | Callable[[Sequence[LLMMessage]], Line]) -> None:
        super().__init__()
        if isinstance(replies, str):
            raise InputError("ScriptedClient takes a list of replies, not one string")
        self._replies = replies if callable(replies) else iter(replies)
        self.prompts: list[list[dict[str, Any]]] = []

    async def respond(self, request: Request) -> AsyncGenerator[str | Reply, None]:
        prompt = to_wire(request.messages)
        self.prompts.append(prompt)
        await asyncio.sleep(0)
        if callable(self._replies):
            line = self._replies(request.messages)
        else:
            line = next(self._replies, ModelError("the scripted replies have run out"))
        if isinstance(line, Exception):
            raise line
        if isinstance(line, str):
            usage = RequestUsage(estimate_prompt(prompt), estimate(line))
            line = Reply(
                finish_reason="stop", content=line, usage=usage, cached=False, estimated=True
            )
        if request.stream and isinstance(line.content, str):
            for text in line.content.splitlines(keepends=True):
                yield text
        yield line
