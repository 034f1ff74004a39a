"""The model behind the proxy. Each request is sent once, and nothing is learned from it."""

import json
import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import Any

import openai

from thinkpause.errors import ModelError
from thinkpause.integrations.proxy.chat import Json
from thinkpause.integrations.proxy.errors import Refused, broken, relayed
from thinkpause.integrations.proxy.reply import Reply, as_chunk, as_completion
from thinkpause.models import refusals
from thinkpause.models.clients import open_model
from thinkpause.models.endpoint import EndpointClient
from thinkpause.settings import ModelSettings

_CONNECT_SECONDS = 30.0
_SAMPLING = {"temperature", "top_p", "seed", "max_tokens"}
_RELAYED_HEADERS = ("retry-after", "x-should-retry", "x-request-id", "x-ratelimit-")
_NOT_A_COMPLETION = "the response is not a chat completion; check the proxy's base URL"


class Upstream:
    def __init__(self, settings: ModelSettings) -> None:
        client = open_model(settings)
        assert isinstance(client, EndpointClient)
        self.client = client
        # An endpoint has defaults of its own. The embedded engine's are its settings.
        unset = not client.embedded
        chosen = client.settings.model_dump(
            include=_SAMPLING, exclude_none=True, exclude_unset=unset
        )
        self._defaults = chosen | client.settings.extra_body
        # A model may think in silence for as long as its client cares to wait.
        self._silence = settings.timeout if "timeout" in settings.model_fields_set else None
        self._http = openai.DefaultAsyncHttpxClient(
            timeout=openai.Timeout(self._silence, connect=_CONNECT_SECONDS),
            follow_redirects=False,  # the headers and `extra_body` may hold secrets
            trust_env=not client.embedded,
        )

    async def close(self) -> None:
        await self._http.aclose()

    async def ask(self, fields: Json, reply: Reply) -> AsyncGenerator[None, None]:
        """Send a request, and fill `reply` in the form that it asked for. Yields at each chunk."""
        async with self._post(fields) as response:
            reply.headers = {
                name: value
                for name, value in response.headers.items()
                if name.startswith(_RELAYED_HEADERS) and value.isascii()
            }
            streamed = "event-stream" in response.headers.get("content-type", "")
            ok = response.status_code == 200
            payloads = self.client.payloads(response.aiter_bytes(), streamed and ok)
            done = False
            async with aclosing(payloads):
                async for payload in payloads:
                    if not ok:
                        raise self._refusal(response.status_code, payload, reply.headers)
                    if done := payload == "[DONE]":
                        continue
                    self._take(payload, reply, convert=reply.streamed and not streamed)
                    yield
        if not (done or reply.written.finish):
            raise broken("the model's server closed the stream before the reply was complete")
        if not reply.written.has_choices:
            raise broken(_NOT_A_COMPLETION)
        if streamed and not reply.streamed:
            head = {"id": "", "created": int(time.time()), "model": self.client.label}
            reply.parts = [as_completion(head | reply.parts[0], reply.written)]

    @asynccontextmanager
    async def _post(self, fields: Json) -> AsyncIterator[Any]:
        overruled = {"max_tokens"} if "max_completion_tokens" in fields else set()
        defaults = {name: v for name, v in self._defaults.items() if name not in overruled}
        body = json.dumps(defaults | fields | {"model": self.client.label}, ensure_ascii=False)
        url, headers = self.client.route
        headers = {"content-type": "application/json"} | headers
        try:
            async with self._http.stream("POST", url, content=body, headers=headers) as response:
                yield response
        except Refused:
            raise
        except ModelError as error:
            raise broken(str(error)) from None
        except Exception as error:
            # The SDK's HTTP library differs from version to version, and so do its exceptions.
            if type(error).__name__ == "ReadTimeout":
                message = f"the model's server sent nothing for {self._silence:g} s"
                raise Refused(504, "upstream_timeout", message) from None
            cause = str(error) or type(error).__name__
            raise broken(f"the connection to the model's server failed: {cause}") from None

    def _take(self, payload: str, reply: Reply, convert: bool) -> None:
        try:
            part = json.loads(payload)
            if error := refusals.error_in(part):
                status = refusals.status_of(error) or 502
                raise self._refusal(status, json.dumps({"error": error}), reply.headers)
            reply.add(as_chunk(part) if convert else part)
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
            raise broken(_NOT_A_COMPLETION) from None
        if reply.written.size > (most := self.client.settings.max_reply_characters):
            raise broken(f"the reply ran past max_reply_characters, which is {most:,}")

    def _refusal(self, status: int, text: str, headers: dict[str, str]) -> Refused:
        """A fault of the proxy's own key or address is not the client's, and may quote the key."""
        if status in (400, 402) or status > 404 or (status == 403 and refusals.filtered(text)):
            return relayed(status, text, headers)
        fix = refusals.fix_for(status, self.client.settings.api_key_env) or "Check the base URL."
        return broken(f"the model's server answered the proxy with HTTP {status}. {fix}")
