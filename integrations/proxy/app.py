"""The proxy's HTTP side: its routes, its limits, and a client that hangs up."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from thinkpause.integrations.proxy.access import Access
from thinkpause.integrations.proxy.chat import Chat, Json, Mode, Options, read_json
from thinkpause.integrations.proxy.errors import Refused
from thinkpause.integrations.proxy.outlet import VERDICT_HEADER, Outlet, Wire, json_response
from thinkpause.integrations.proxy.relay import Relay
from thinkpause.integrations.proxy.responses import Responses
from thinkpause.settings import Config

MAX_BODY_BYTES = 4_000_000
MAX_RUNS = 256
UPLOAD_SECONDS = 60.0
MODE_HEADER = "x-thinkpause-mode"

Reader = Callable[[Json], tuple[Chat, Wire]]
"""Turns a route's request into a chat request, and gives the form of its reply."""


def create_app(
    config: Config,
    *,
    key: str | None = None,
    mode: Mode = "repair",
    origins: Iterable[str] = (),
    max_body_bytes: int = MAX_BODY_BYTES,
    max_runs: int = MAX_RUNS,
) -> Starlette:
    """The proxy as an ASGI application. Without a `key` it answers only to a loopback name."""
    access = Access(key, origins)
    relay = Relay(config)
    proxy = _Proxy(relay, access, mode, max_body_bytes, max_runs)
    label = relay.upstream.client.label
    served = {"id": label, "object": "model", "created": int(time.time()), "owned_by": "thinkpause"}

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        await relay.start()
        try:
            yield
        finally:
            await relay.close()

    async def health(request: Request) -> Response:
        return json_response({"status": "ok", "runs": proxy.runs})

    async def models(request: Request) -> Response:
        access.admit(request)
        if not (name := request.path_params.get("name")):
            return json_response({"object": "list", "data": [served]})
        if name != label:
            raise Refused(404, "model_not_found", f"the proxy serves only the model '{label}'")
        return json_response(served)

    responses = Responses(label, relay.upstream.client.address)
    chats = _Endpoint(proxy, lambda fields: (Chat.read(fields), Wire()))
    routes = [
        Route("/health", health),
        Route("/v1/models", models),
        Route("/v1/models/{name:path}", models),
        Route("/v1/chat/completions", chats, methods=["POST"]),
        Route("/v1/responses", _Endpoint(proxy, responses.read), methods=["POST"]),
    ]
    browsers = Middleware(
        CORSMiddleware,
        allow_origins=access.origins,
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        expose_headers=[VERDICT_HEADER, "retry-after", "x-request-id"],
    )
    handlers: dict[Any, Any] = dict.fromkeys((Refused, HTTPException, Exception), _error_response)
    app = Starlette(
        routes=routes,
        middleware=[browsers] if access.origins else [],
        exception_handlers=handlers,
        lifespan=lifespan,
    )
    app.state.relay = relay
    return app


def _refusal(error: Exception) -> Refused:
    if isinstance(error, Refused):
        return error
    if isinstance(error, HTTPException):
        return Refused(error.status_code, "unknown_route", error.detail)
    return Refused(500, "internal_error", f"the proxy failed with {type(error).__name__}")


def _error_response(request: Request, error: Exception) -> Response:
    refused = _refusal(error)
    return json_response({"error": refused.error}, refused.status, refused.headers)


@dataclass
class _Proxy:
    relay: Relay
    access: Access
    mode: Mode
    max_body: int
    max_runs: int
    runs: int = 0

    async def serve(self, request: Request, read: Reader, send: Send) -> None:
        """A request holds its place from its first byte until it is answered or its client goes."""
        self.access.admit(request)
        if self.runs >= self.max_runs:
            message = f"the limit of {self.max_runs} requests at once is reached; try again"
            raise Refused(429, "too_many_runs", message, {"retry-after": "1"})
        self.runs += 1
        try:
            with suppress(ClientDisconnect):
                fields = read_json(await self._body(request))
                mode = self._mode(request, fields.pop("thinkpause", None))
                chat, wire = read(fields)
                await self._answer(request, chat, mode, Outlet(send, wire, bool(chat.stream)))
        finally:
            self.runs -= 1

    async def _body(self, request: Request) -> bytes:
        body = bytearray()
        declared = int(request.headers.get("content-length", 0))
        try:
            async with asyncio.timeout(UPLOAD_SECONDS):
                async for piece in request.stream():
                    body += piece
                    if max(declared, len(body)) > self.max_body:
                        message = f"the body is larger than the limit of {self.max_body:,} bytes"
                        raise Refused(413, "request_too_large", message)
        except TimeoutError:
            message = f"the body did not arrive within {UPLOAD_SECONDS:g} s"
            raise Refused(408, "request_timeout", message, {"connection": "close"}) from None
        return bytes(body)

    def _mode(self, request: Request, field: Any) -> Mode:
        header = {"mode": request.headers.get(MODE_HEADER)}
        in_body = Options.read({} if field is None else field, "thinkpause: ")
        return in_body.mode or Options.read(header, f"{MODE_HEADER}: ").mode or self.mode

    async def _answer(self, request: Request, chat: Chat, mode: Mode, outlet: Outlet) -> None:
        answering = asyncio.create_task(self.relay.answer(chat, mode, outlet))
        hang_up = asyncio.ensure_future(request.receive())
        tasks = [answering, hang_up, asyncio.create_task(outlet.keep_alive())]
        try:
            await asyncio.wait([answering, hang_up], return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        error = None if answering.cancelled() else answering.exception()
        if isinstance(error, Exception) and outlet.begun:
            await outlet.fail(_refusal(error))
        if error and not (outlet.begun and isinstance(error, Refused)):
            raise error


@dataclass
class _Endpoint:
    proxy: _Proxy
    read: Reader

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.proxy.serve(Request(scope, receive), self.read, send)
