"""The client for a model on the embedded engine."""

import asyncio
import os
import threading
from collections.abc import AsyncGenerator, Mapping
from concurrent.futures import Future
from contextlib import AsyncExitStack, aclosing
from dataclasses import replace
from typing import Any

import openai
from autogen_core.models import AssistantMessage

from thinkpause.errors import InputError
from thinkpause.models import catalogue, weights
from thinkpause.models.base import Reply, Request
from thinkpause.models.endpoint import EndpointClient
from thinkpause.models.engine import Engine, check_variables
from thinkpause.models.engine import start as _start
from thinkpause.models.preparation import preparing
from thinkpause.settings import ModelSettings
from thinkpause.threads import in_daemon_thread

THINKING_BUDGET = 2048
_TIMEOUT = 900.0

_engines: dict[str, Future[Engine]] = {}
_engines_lock = threading.Lock()


def _engine(name: str, label: str, drafts: bool = True) -> Future[Engine]:
    """One engine for each model. One that failed to start is tried again."""

    def prepare() -> Engine:
        with preparing(label):
            return _start(name, drafts)

    with _engines_lock:
        engine = _engines.get(name)
        if engine is None or (engine.done() and engine.exception()):
            engine = _engines[name] = in_daemon_thread(prepare)
        return engine


def running() -> dict[str, tuple[str, str]]:
    """The address and key of each engine that has been loaded, for another process to `adopt`."""
    with _engines_lock:
        ready = {n: e.result() for n, e in _engines.items() if e.done() and not e.exception()}
    return {name: engine.share() for name, engine in ready.items()}


def adopt(engines: Mapping[str, tuple[str, str]]) -> None:
    """Use the engines that another process has `running`, and load none for those models."""
    with _engines_lock:
        for name, (address, key) in engines.items():
            _engines[name] = Future()
            _engines[name].set_result(Engine(address, key))


def _completed(settings: ModelSettings, known: catalogue.Checkpoint | None) -> ModelSettings:
    """`settings` with the model's defaults. Thought has its own tokens, so a reply still fits."""
    thinking, budget = settings.thinking, settings.thinking_budget
    if thinking is None and budget:
        thinking = True
    if known and not known.thinks:
        if thinking:
            other = catalogue.DEFAULT.name
            raise InputError(f"{known.name} has no thinking mode here; {other} has one")
        thinking = None
    elif known:
        thinking = bool(thinking)
    if thinking or (thinking is None and not known):
        share = settings.max_tokens * 2 // 3 if settings.max_tokens else THINKING_BUDGET
        budget = budget or max(min(THINKING_BUDGET, share), 1)
    else:
        budget = None
    reply = known.reply_tokens if known else catalogue.REPLY_TOKENS
    update = {
        "thinking": thinking,
        "thinking_budget": budget,
        "max_tokens": settings.max_tokens or reply + (budget or 0),
        "timeout": settings.timeout if "timeout" in settings.model_fields_set else _TIMEOUT,
    }
    return settings.model_copy(update=update).with_thinking_fields()


def _with_prefill(reply: Reply, request: Request) -> Reply:
    """`create` returns the whole message that it continued, though the engine streams the rest."""
    last = request.messages[-1] if request.messages and not request.stream else None
    start = last.content if isinstance(last, AssistantMessage) else None
    if not isinstance(start, str) or not isinstance(reply.content, str):
        return reply
    whole = reply.content if reply.content.startswith(start.rstrip()) else start + reply.content
    return reply.model_copy(update={"content": whole})


class EmbeddedClient(EndpointClient):
    """Downloads, converts and loads its model at the first call."""

    embedded = True

    def __init__(self, settings: ModelSettings) -> None:
        name = settings.model or catalogue.DEFAULT.name
        label = weights.validate(name)
        known = catalogue.find(name)
        super().__init__(_completed(settings, known[0] if known else None))
        # Every spelling of one model's name shares one engine.
        self._name, self.label = label if known else name, label
        check_variables()

    @property
    def address(self) -> str:
        return "the embedded engine"

    @property
    def identity(self) -> dict[str, Any]:
        file = {"file": os.path.abspath(self._name)} if os.path.isfile(self._name) else {}
        return super().identity | file

    def _http(self) -> Any:
        # A proxy named in the environment can't reach this process's loopback.
        return openai.DefaultAsyncHttpxClient(trust_env=False)

    async def connect(self, *, drafts: bool = True) -> None:
        """Download and load the model, unless that has been done. See `engine.start`."""
        engine = await asyncio.wrap_future(_engine(self._name, self.label, drafts))
        if not self._url:
            self._aim(f"{engine.address}/v1", engine.key)

    @property
    def route(self) -> tuple[str, dict[str, str]]:
        if self._url:
            _engine(self._name, self.label).result().share()
        return super().route

    async def respond(self, request: Request) -> AsyncGenerator[str | Reply, None]:
        await self.connect()
        async with AsyncExitStack() as stack:
            if slots := _engine(self._name, self.label).result().slots:
                slot = await stack.enter_async_context(slots.hold(self._body(request), self._ask))
                request = replace(request, extra={"id_slot": slot, **request.extra})
            async for part in await stack.enter_async_context(aclosing(super().respond(request))):
                if isinstance(part, Reply):
                    break
                yield part
        assert isinstance(part, Reply)
        yield _with_prefill(part, request)

    async def _ask(self, path: str, body: dict[str, Any] | None) -> Any:
        url = self._url.removesuffix("/v1") + path
        if body is None:
            return await self._sdk().get(url, cast_to=object)
        return await self._sdk().post(url, cast_to=object, body=body)
