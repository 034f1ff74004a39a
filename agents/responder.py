"""One way to ask a model client, an AutoGen agent or an async function, and record the call."""

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakKeyDictionary

from autogen_agentchat.agents import BaseChatAgent
from autogen_agentchat.base import ChatAgent
from autogen_agentchat.messages import BaseChatMessage, MultiModalMessage, TextMessage
from autogen_core import CancellationToken, FunctionCall
from autogen_core.models import ChatCompletionClient, CreateResult, LLMMessage, RequestUsage

from thinkpause.agents.case import Case
from thinkpause.errors import InputError, ModelError
from thinkpause.events import Call, Note, Usage
from thinkpause.models.base import Chunk, ModelClient, Reply, is_scripted, label_of
from thinkpause.models.images import Linked
from thinkpause.models.losses import CountedPrompt, dropped_settings
from thinkpause.models.preparation import working_seconds
from thinkpause.models.tokens import estimate, estimate_prompt
from thinkpause.models.wire import images_of, text_of, to_wire
from thinkpause.redaction import redact, remember, secrets_in

Speaker = ChatCompletionClient | ChatAgent | Callable[[Case], Awaitable[Any]] | Callable[[], Any]
"""What can fill a role. The last is a factory, which gives each run its own agent or function."""

_SOURCES = {"assistant": "solver", "system": "instructions"}
# An agent that several runs share answers them one at a time.
_turns: WeakKeyDictionary[ChatAgent, asyncio.Lock] = WeakKeyDictionary()


@dataclass
class _Remembered:
    agents: dict["Responder", Any] = field(default_factory=dict)
    """What each factory made for this run."""
    notices: set[str] = field(default_factory=set)
    prompts: dict[tuple[str, str], CountedPrompt] = field(default_factory=dict)
    """The latest of each role and model."""


def _is_async(function: object) -> bool:
    return any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))


def _needs_arguments(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return True
    return False


async def _state_of(agent: ChatAgent) -> Mapping[str, Any] | None:
    """None for an agent that doesn't save its state, and so has to be reset instead."""
    if type(agent).save_state is not BaseChatAgent.save_state:
        with suppress(NotImplementedError):
            return await agent.save_state()
    return None


def _chat_message(part: Mapping[str, Any]) -> BaseChatMessage:
    source = _SOURCES.get(part["role"], "user")
    if images := [Linked(image["image_url"]["url"]) for image in images_of(part)]:
        return MultiModalMessage(source=source, content=[*images, text_of(part)])
    return TextMessage(source=source, content=text_of(part))


class Responder:
    """The model client, agent or function that answers for a role."""

    def __init__(self, speaker: Speaker) -> None:
        self.speaker: Any = speaker
        self.client = speaker if isinstance(speaker, ChatCompletionClient) else None
        if self.client is not None:
            self.label = label_of(self.client)
        elif isinstance(speaker, ChatAgent):
            self.label = speaker.name
        elif callable(speaker):
            self.label = getattr(speaker, "__name__", type(speaker).__name__)
        else:
            raise InputError(
                "a role takes a model client, an AutoGen agent, a factory of one or an async "
                f"function, not a {type(speaker).__name__}"
            )
        inner = self.client or getattr(speaker, "_model_client", None)
        if callable(speaker) and not _is_async(speaker) and _needs_arguments(speaker):
            raise InputError(f"{self.label} should be an async function, or take no arguments")
        # AutoGen's own clients keep their key and headers here, and an error may quote them.
        remember(*secrets_in(getattr(getattr(inner, "inner", inner), "_raw_config", None)))
        self.scripted = inner is not None and is_scripted(inner)
        self.embedded = isinstance(speaker, ModelClient) and speaker.embedded

    def is_like(self, other: "Responder") -> bool:
        """Whether both are one model, to which the same request would be the same attempt."""
        ours, theirs = self.client, other.client
        if isinstance(ours, ModelClient) and isinstance(theirs, ModelClient) and not self.scripted:
            return ours.identity == theirs.identity
        return self.speaker is other.speaker

    async def ask(
        self, role: str, messages: Sequence[LLMMessage], case: Case, **options: Any
    ) -> Any:
        """The whole reply: text, or whatever a function returned."""
        async with aclosing(Exchange(self, role, messages, case, False, options)) as exchange:
            while not exchange.done:
                await exchange.more()
            if exchange.finish == "content_filter":
                raise ModelError(f"{self.label}: a content filter stopped the reply")
            return exchange.value

    def agent(self, case: Case) -> ChatAgent | Callable[[Case], Awaitable[Any]]:
        """The agent or function for this run. A factory is called once for each run."""
        made = self.speaker
        if not isinstance(made, ChatAgent) and not _is_async(made):
            agents = case.memo.of(_Remembered).agents
            if self not in agents:
                agents[self] = self.speaker()
            made = agents[self]
        if not isinstance(made, ChatAgent) and not _is_async(made):
            raise InputError(f"{self.label} is neither an async function nor a factory of agents")
        return made  # type: ignore[no-any-return]


class Exchange:
    """One call in progress. It is read in the background, so `text` is all that has arrived."""

    def __init__(
        self,
        responder: Responder,
        role: str,
        messages: Sequence[LLMMessage],
        case: Case,
        stream: bool,
        options: dict[str, Any],
    ) -> None:
        self._responder, self._role, self._case = responder, role, case
        self._prompt = to_wire(messages)
        self._usage: RequestUsage | None = None
        self._estimated = False
        self._sent: dict[str, Any] = {}
        self._news = asyncio.Event()
        self._seen = 0
        self._seconds: float | None = None
        self._began = time.monotonic()
        self._ended: float | None = None
        self._error: Exception | None = None
        self.text = self.reasoning = ""
        self.value: Any = None
        self.calls: list[FunctionCall] = []
        self.signatures: dict[str, dict[str, Any]] = {}
        self.finish = "cut"
        self.cut_at: int | None = None
        self.done = False
        self._task = asyncio.create_task(self._run(messages, stream, options))

    async def more(self) -> None:
        """Wait for more text or the end. Text that came before a failure is delivered first."""
        if self._ended is None:
            await self._news.wait()
        self._news.clear()
        if self._error is not None and self._seen == len(self.text):
            raise self._error
        self._seen = len(self.text)

    async def _run(
        self, messages: Sequence[LLMMessage], stream: bool, options: dict[str, Any]
    ) -> None:
        try:
            if self._responder.client is not None:
                await self._from_client(self._responder.client, messages, stream, options)
            elif isinstance(agent := self._responder.agent(self._case), ChatAgent):
                await self._from_agent(agent)
            else:
                prompt = "\n\n".join(map(text_of, self._prompt))
                self.value = await agent(replace(self._case, prompt=prompt))
                self.text, self.finish = "" if self.value is None else str(self.value), "stop"
                self._usage = RequestUsage(0, 0)
            self.done = True
        except (Exception, asyncio.CancelledError) as error:
            if self._task.cancelling():
                raise
            self.finish = "error"
            cause = f"{self._role} ({self._responder.label}) raised {type(error).__name__}: {error}"
            self._error = error if isinstance(error, ModelError) else ModelError(redact(cause))
        finally:
            self._ended = time.monotonic()
            self._news.set()

    async def _from_client(
        self,
        client: ChatCompletionClient,
        messages: Sequence[LLMMessage],
        stream: bool,
        options: dict[str, Any],
    ) -> None:
        if not isinstance(client, ModelClient):
            # Other clients raise on stop words or cut JSON, and some garble streamed text.
            tools = {"tools": options["tools"]} if options.get("tools") else {}
            self._take(await client.create(messages, **tools))
        elif not stream:
            self._take(await client.create(messages, **options))
        else:
            async with aclosing(client.create_stream(messages, **options)) as parts:
                async for part in parts:
                    if isinstance(part, CreateResult):
                        self._take(part)
                        continue
                    if isinstance(part, Chunk):
                        self._sent, self.reasoning = dict(part.sent), part.reasoning
                    self.text += part
                    self._news.set()

    def _take(self, result: CreateResult) -> None:
        if isinstance(result.content, str):
            self.text, self.reasoning = result.content, result.thought or ""
        else:
            self.text, self.calls = result.thought or "", result.content
        if isinstance(result, Reply):
            self._sent, self._estimated = result.sent, result.estimated
            self.signatures = result.signatures
            self.reasoning, self._seconds = result.reasoning or self.reasoning, result.seconds
        self.value, self.finish = self.text, result.finish_reason
        self._usage = result.usage if result.usage.prompt_tokens else None

    async def _from_agent(self, agent: ChatAgent) -> None:
        """The agent is sent the whole prompt and then rewound, so it keeps no retracted step."""
        messages = list(map(_chat_message, self._prompt))
        token = CancellationToken()
        async with _turns.setdefault(agent, asyncio.Lock()):
            state = await _state_of(agent)
            try:
                response = await agent.on_messages(messages, token)
            finally:
                token.cancel()
                if state is None:
                    await agent.on_reset(CancellationToken())
                else:
                    await agent.load_state(state)
        self.value = self.text = response.chat_message.to_text()
        self.finish = "stop"
        said = [*(response.inner_messages or ()), response.chat_message]
        if used := [message.models_usage for message in said if message.models_usage]:
            self._usage = RequestUsage(
                sum(part.prompt_tokens for part in used),
                sum(part.completion_tokens for part in used),
            )

    async def aclose(self) -> None:
        """Stop the reply if it is still coming, and record the call."""
        self._task.cancel()
        try:
            await asyncio.wait([self._task], timeout=5)
        finally:
            self._record()

    def _record(self) -> None:
        expected = estimate_prompt(self._prompt)
        failed = self.finish == "error" and not self.text
        guess = RequestUsage(0 if failed else expected, estimate(self.reasoning + self.text))
        counts = self._usage or guess
        usage = Usage(
            prompt_tokens=counts.prompt_tokens,
            completion_tokens=counts.completion_tokens,
            calls=1,
            seconds=self._seconds
            or working_seconds(self._responder.label, self._began, self._ended),
            estimated=self._estimated or self._usage is None,
        )
        calls = "".join(f"\n{call.name}({call.arguments})" for call in self.calls)
        self._case.log(
            Call(
                role=self._role,
                model=self._responder.label,
                messages=tuple(self._prompt),
                sent=self._sent,
                reply=self.text + calls,
                reasoning=self.reasoning,
                finish=self.finish,
                cut_at=self.cut_at,
                usage=usage,
            )
        )
        self._note_dropped_settings()
        if not usage.estimated and usage.prompt_tokens:
            self._note_dropped_text(CountedPrompt(self._prompt, usage.prompt_tokens), expected)

    def _note_dropped_settings(self) -> None:
        client, noted = self._responder.client, self._case.memo.of(_Remembered).notices
        if not (isinstance(client, ModelClient) and self._sent):
            return
        for name in dropped_settings(client.identity, self._sent):
            text = f"{client.label} refused {name}, so it ran without that setting."
            if text not in noted:
                noted.add(text)
                self._case.log(Note(kind="dropped_setting", text=text))

    def _note_dropped_text(self, prompt: CountedPrompt, expected: int) -> None:
        key, prompts = (self._role, self._responder.label), self._case.memo.of(_Remembered).prompts
        earlier, prompts[key] = prompts.get(key), prompt
        if not self._responder.embedded and prompt.was_cut(earlier):
            text = (
                f"{self._responder.label} counted {prompt.counted} prompt tokens of about "
                f"{expected} sent. It may be dropping text, the problem first. Raise its context "
                "size (Ollama's may be only 4,096: start it with OLLAMA_CONTEXT_LENGTH=16384, or "
                "set num_ctx in a Modelfile), or lower --context-tokens."
            )
            self._case.log(Note(kind="truncated_prompt", text=text))
