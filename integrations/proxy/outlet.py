"""The way back to a client: one JSON body, or a stream that is kept alive while it waits."""

import asyncio
import json

from starlette.responses import Response
from starlette.types import Send

from thinkpause.integrations.proxy.chat import Json
from thinkpause.integrations.proxy.errors import Refused

VERDICT_HEADER = "x-thinkpause-verdict"
KEEP_ALIVE_SECONDS = 10.0


def json_response(body: Json, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """In ASCII, since a server's JSON can spell half a surrogate pair and UTF-8 can't."""
    return Response(json.dumps(body), status, headers, "application/json")


class Wire:
    """How a reply is written for the client. This is the form of chat completions."""

    def whole(self, completion: Json) -> Json:
        return completion

    def chunks(self, chunks: list[Json]) -> str:
        return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)

    def end(self) -> str:
        return "data: [DONE]\n\n"

    def failure(self, refused: Refused) -> str:
        return f"data: {json.dumps({'error': refused.error})}\n\n"


class Outlet:
    """The headers wait for the first thing to be sent, so that they can hold the verdict."""

    def __init__(self, send: Send, wire: Wire, streamed: bool) -> None:
        self._send, self._wire, self._streamed = send, wire, streamed
        self._turn = asyncio.Lock()
        self._ended = False
        self.headers: dict[str, str] = {}
        self.begun = False

    async def send(self, chunks: list[Json]) -> None:
        if chunks:
            await self._write(self._wire.chunks(chunks))

    async def finish(self, parts: list[Json]) -> None:
        if self._streamed:
            await self._write(self._wire.chunks(parts) + self._wire.end(), last=True)
            return
        body = json.dumps(self._wire.whole(parts[0]))
        self.headers |= {"content-type": "application/json", "content-length": str(len(body))}
        await self._write(body, last=True)

    async def fail(self, refused: Refused) -> None:
        """End a stream that has begun, and not as one that succeeded."""
        await self._write(self._wire.failure(refused), last=True)

    async def keep_alive(self) -> None:
        while self._streamed:
            await asyncio.sleep(KEEP_ALIVE_SECONDS)
            await self._write(": verifying\n\n")

    async def _write(self, text: str, last: bool = False) -> None:
        async with self._turn:
            if self._ended:
                return
            if not self.begun:
                self.begun = True
                usual = {"content-type": "text/event-stream", "cache-control": "no-cache"}
                headers = [(k.encode(), v.encode()) for k, v in (usual | self.headers).items()]
                await self._send({"type": "http.response.start", "status": 200, "headers": headers})
            self._ended = last
            body = {"body": text.encode(), "more_body": not last}
            await self._send({"type": "http.response.body", **body})
