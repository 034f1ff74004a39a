"""What our model clients have in common."""

import asyncio
from abc import abstractmethod
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any, Literal

from autogen_core import CancellationToken
from autogen_core.models import (
    ChatCompletionClient,
    CreateResult,
    LLMMessage,
    ModelCapabilities,
    ModelInfo,
    RequestUsage,
)
from autogen_core.tools import Tool, ToolSchema
from pydantic import BaseModel

from thinkpause.errors import ModelError
from thinkpause.models.images import CannotSee, has_image
from thinkpause.models.tokens import estimate_prompt
from thinkpause.models.wire import to_wire

ToolChoice = Tool | Literal["auto", "required", "none"]


class BrokenReply(ModelError):
    """A stream dropped or stalled after some of its text had been yielded."""


class Reply(CreateResult):
    """A `CreateResult` with what a trace needs. With tool calls, `thought` is the text."""

    reasoning: str = ""
    signatures: dict[str, dict[str, Any]] = {}
    """By a tool call's id, what the server attached to that call and wants back with it."""
    sent: dict[str, Any] = {}
    """The request's fields other than its messages, without secrets."""
    estimated: bool = False
    """True when the endpoint gave no usage."""
    seconds: float | None = None
    """How long it first took, where it is being replayed."""


class Chunk(str):
    """Streamed text that knows its request, so that a reply that is cut is still recorded whole."""

    sent: Mapping[str, Any] = {}
    reasoning: str = ""


@dataclass(frozen=True)
class Request:
    """The arguments of one `create` or `create_stream`."""

    messages: Sequence[LLMMessage]
    tools: Sequence[Tool | ToolSchema]
    tool_choice: ToolChoice
    json_output: bool | type[BaseModel] | None
    extra: Mapping[str, Any]
    stream: bool


class ModelClient(ChatCompletionClient):
    """A `ChatCompletionClient` that needs only `respond`."""

    label = "model"
    scripted = False
    embedded = False

    def __init__(self) -> None:
        self._usage = RequestUsage(prompt_tokens=0, completion_tokens=0)

    @property
    def sees(self) -> bool:
        """Whether a picture may be sent. Only an endpoint's refusal tells that it can't see."""
        return not self.embedded

    @property
    def identity(self) -> dict[str, Any]:
        """Everything but the request that decides a reply. It holds no secret."""
        return {"model": self.label}

    @abstractmethod
    def respond(self, request: Request) -> AsyncGenerator[str | Reply, None]:
        """Yield text as it comes, if the request streams, and last the whole `Reply`."""

    async def create(
        self,
        messages: Sequence[LLMMessage],
        *,
        tools: Sequence[Tool | ToolSchema] = (),
        tool_choice: ToolChoice = "auto",
        json_output: bool | type[BaseModel] | None = None,
        extra_create_args: Mapping[str, Any] = {},
        cancellation_token: CancellationToken | None = None,
    ) -> Reply:
        request = Request(messages, tools, tool_choice, json_output, extra_create_args, False)
        async with aclosing(self._counted(request, cancellation_token)) as parts:
            async for part in parts:
                if isinstance(part, Reply):
                    return part
        raise ModelError(f"{self.label} ended without a reply")

    def create_stream(
        self,
        messages: Sequence[LLMMessage],
        *,
        tools: Sequence[Tool | ToolSchema] = (),
        tool_choice: ToolChoice = "auto",
        json_output: bool | type[BaseModel] | None = None,
        extra_create_args: Mapping[str, Any] = {},
        cancellation_token: CancellationToken | None = None,
    ) -> AsyncGenerator[str | CreateResult, None]:
        request = Request(messages, tools, tool_choice, json_output, extra_create_args, True)
        return self._counted(request, cancellation_token)

    async def _counted(
        self, request: Request, token: CancellationToken | None
    ) -> AsyncGenerator[str | Reply, None]:
        if has_image(request.messages) and not self.sees:
            raise CannotSee(f"{self.label} can't see images. {CannotSee.FIX}")
        async with aclosing(self.respond(request)) as parts:
            while True:
                coming: Any = anext(parts, None)
                if token is not None:
                    coming = token.link_future(asyncio.ensure_future(coming))
                if (part := await coming) is None:
                    return
                if isinstance(part, Reply):
                    self._usage = RequestUsage(
                        self._usage.prompt_tokens + part.usage.prompt_tokens,
                        self._usage.completion_tokens + part.usage.completion_tokens,
                    )
                yield part

    async def close(self) -> None:
        """Release connections. The client opens them again if it is used again."""

    def actual_usage(self) -> RequestUsage:
        return self._usage

    def total_usage(self) -> RequestUsage:
        return self._usage

    def count_tokens(
        self, messages: Sequence[LLMMessage], *, tools: Sequence[Tool | ToolSchema] = ()
    ) -> int:
        return estimate_prompt(to_wire(messages))

    def remaining_tokens(
        self, messages: Sequence[LLMMessage], *, tools: Sequence[Tool | ToolSchema] = ()
    ) -> int:
        """Against 8,192 tokens, since endpoints don't say how many they take."""
        return 8192 - self.count_tokens(messages)

    @property
    def capabilities(self) -> ModelCapabilities:
        return ModelCapabilities(vision=self.sees, function_calling=True, json_output=True)

    @property
    def model_info(self) -> ModelInfo:
        return ModelInfo(
            vision=self.sees,
            function_calling=True,
            json_output=True,
            structured_output=True,
            family="unknown",
        )


def label_of(client: ChatCompletionClient) -> str:
    """A name for any client, ours or not."""
    return client.label if isinstance(client, ModelClient) else type(client).__name__


def is_scripted(client: ChatCompletionClient) -> bool:
    """Whether its replies are replayed. AutoGen's own replay client counts."""
    if isinstance(client, ModelClient):
        return client.scripted
    return type(client).__name__ == "ReplayChatCompletionClient"
