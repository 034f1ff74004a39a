"""The embedded model: llama.cpp's server inside this process, on loopback."""

import asyncio
import os
import secrets
import threading
from collections.abc import AsyncGenerator
from concurrent.futures import Future
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from typing import Any

import openai

from thinkpause.errors import InputError, ModelError
from thinkpause.models import weights
from thinkpause.models.base import Reply, Request
from thinkpause.models.endpoint import EndpointClient
from thinkpause.settings import ModelSettings
from thinkpause.threads import in_daemon_thread

SLOTS = 8
"""Requests served at once. A slot keeps its last prompt, so roles don't evict each other's."""
CONTEXT_TOKENS = 8192
_RELEASE_SECONDS = 5
_THREADS, _SLOT_TOKENS = "THINKPAUSE_THREADS", "THINKPAUSE_SLOT_TOKENS"
_DEFAULTS = {"max_tokens": 512, "timeout": 900.0}


@dataclass
class _Engine:
    server: Any
    key: str
    requests: set[object] = field(default_factory=set)
    """Those in flight, from every client."""
    was_cut: bool = False


_engines: dict[str, Future[_Engine]] = {}
_engines_lock = threading.Lock()


def _setting(variable: str) -> int | None:
    chosen = os.environ.get(variable)
    if chosen and not (chosen.isdecimal() and int(chosen) > 0):
        raise InputError(f"{variable} should be a whole number above 0, not '{chosen}'")
    return int(chosen) if chosen else None


def _start(name: str) -> _Engine:
    path = weights.fetch(name)
    # Threads that spin for long while they wait are many times slower beside another process.
    os.environ.setdefault("GOMP_SPINCOUNT", "2000")
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = str(path)
    params.hostnames, params.port = ["127.0.0.1"], 0
    # Without a key, any web page open on this machine could use the server.
    key = secrets.token_hex(16)
    params.api_keys = [key]
    params.n_ctx, params.n_parallel, params.kv_unified = CONTEXT_TOKENS, SLOTS, True
    if own := _setting(_SLOT_TOKENS):
        params.n_ctx, params.kv_unified = own * SLOTS, False
    params.endpoint_slots = True
    params.cache_ram_mib, params.verbosity, params.ui, params.warmup = 0, -1, False, False
    if threads := _setting(_THREADS):
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    try:
        return _Engine(xllamacpp.Server(params), key)
    except RuntimeError as error:
        raise ModelError(
            f"llama.cpp can't load {path}: {error}. If it is damaged, delete it and try again."
        ) from None


def _engine(name: str) -> Future[_Engine]:
    """One engine for each model. One that failed to start is tried again."""
    with _engines_lock:
        engine = _engines.get(name)
        if engine is None or (engine.done() and engine.exception()):
            engine = _engines[name] = in_daemon_thread(lambda: _start(name))
        return engine


class EmbeddedClient(EndpointClient):
    """Downloads, converts and loads its model at the first call."""

    embedded = True

    def __init__(self, settings: ModelSettings) -> None:
        given = settings.model_dump(exclude_unset=True, exclude_none=True)
        super().__init__(settings.model_copy(update=_DEFAULTS | given))
        self._name = settings.model or weights.DEFAULT
        self.label = weights.validate(self._name)
        for variable in (_THREADS, _SLOT_TOKENS):
            _setting(variable)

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

    async def respond(self, request: Request) -> AsyncGenerator[str | Reply, None]:
        engine = await asyncio.wrap_future(_engine(self._name))
        if not self._url:
            self._aim(f"{engine.server.listening_address}/v1", engine.key)
        if engine.was_cut:
            await self._until_released(engine)
        finished, ticket = False, object()
        engine.requests.add(ticket)
        try:
            async with aclosing(super().respond(request)) as parts:
                async for part in parts:
                    finished = isinstance(part, Reply)
                    yield part
        finally:
            engine.requests.discard(ticket)
            engine.was_cut |= not finished

    async def _until_released(self, engine: _Engine) -> None:
        """Wait for the slot of a reply that was cut, which goes on for a token or two.

        A request that came sooner would get another slot, and have its whole prompt read again.
        """
        engine.was_cut = False
        with suppress(TimeoutError, openai.APIError):
            async with asyncio.timeout(_RELEASE_SECONDS):
                while True:
                    url = f"{engine.server.listening_address}/slots"
                    slots: Any = await self._sdk().get(url, cast_to=object)
                    if sum(slot["is_processing"] for slot in slots) <= len(engine.requests):
                        return
                    await asyncio.sleep(0.02)
