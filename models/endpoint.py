"""A client for any OpenAI-compatible endpoint, built to outlast servers' quirks."""

import asyncio
import json
import os
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any
from urllib.parse import parse_qsl, urlsplit
from weakref import WeakKeyDictionary

import openai

from thinkpause.errors import ContextLengthError, InputError, ModelError
from thinkpause.models import refusals
from thinkpause.models.base import BrokenReply, Chunk, ModelClient, Reply, Request
from thinkpause.models.completion import Completion
from thinkpause.models.wire import to_wire
from thinkpause.settings import ModelSettings

_OPENAI = "https://api.openai.com/v1"
_SAMPLING = {"temperature", "top_p", "seed", "max_tokens"}
_WRONG_URL = "Check the base URL, which usually ends in /v1."


class _Passing(Exception):
    """A failure that a retry may mend."""

    def __init__(self, cause: str, retry_after: str | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class _Adapted(Exception):
    """The endpoint refused a field, and the request has been changed to suit it."""


class EndpointClient(ModelClient):
    """Chat completions over HTTP. Nothing is sent until the first call, and nothing is probed."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.settings = settings
        self.label = settings.model or "default"
        self._quirks = refusals.Quirks()
        self._sdks: WeakKeyDictionary[object, openai.AsyncOpenAI] = WeakKeyDictionary()
        self._url = ""
        self._key = ""
        self._secrets: list[str] = []
        if not self.embedded:
            url = settings.base_url or os.environ.get("OPENAI_BASE_URL") or _OPENAI
            self._aim(url, os.environ.get(settings.api_key_env, "").strip())

    def _aim(self, url: str, key: str) -> None:
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise InputError("the base URL should look like http://localhost:8080/v1")
        if url == _OPENAI and not key:
            raise InputError(
                f"model '{self.label}' needs an endpoint: pass --base-url, "
                f"or set {self.settings.api_key_env} to use OpenAI's"
            )
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{self.settings.api_key_env} holds characters that no key has")
        self._url, self._key = url, key
        hidden = [key, parts.password, *(value for _, value in parse_qsl(parts.query))]
        self._secrets = [secret for secret in hidden if secret and len(secret) > 3]

    @property
    def address(self) -> str:
        """The base URL without the parts that can hold a secret."""
        parts = urlsplit(self._url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"

    @property
    def identity(self) -> dict[str, Any]:
        return {"model": self.label, "endpoint": self.address, **self._sampling()}

    def _sampling(self) -> dict[str, Any]:
        chosen = self.settings.model_dump(include=_SAMPLING, exclude_none=True)
        return chosen | self.settings.extra_body

    def _sdk(self) -> openai.AsyncOpenAI:
        # Connections belong to one event loop, and a client may outlive it.
        loop = asyncio.get_running_loop()
        if loop not in self._sdks:
            url, _, query = self._url.partition("?")
            self._sdks[loop] = openai.AsyncOpenAI(
                base_url=url,
                default_query=dict(parse_qsl(query)),
                api_key=self._key or "none",
                timeout=self.settings.timeout,
                max_retries=0,
                http_client=self._http(),
            )
        return self._sdks[loop]

    def _http(self) -> Any:
        """The SDK's HTTP client, where its default won't do."""
        return None

    async def close(self) -> None:
        if sdk := self._sdks.pop(asyncio.get_running_loop(), None):
            await sdk.close()

    def _body(self, request: Request) -> dict[str, Any]:
        body = {"model": self.label, "messages": to_wire(request.messages), **self._sampling()}
        if request.stream:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        if request.tools:
            schemas = [tool if isinstance(tool, dict) else tool.schema for tool in request.tools]
            body["tools"] = [{"type": "function", "function": schema} for schema in schemas]
            if not isinstance(request.tool_choice, str):
                function = {"name": request.tool_choice.name}
                body["tool_choice"] = {"type": "function", "function": function}
            elif request.tool_choice != "auto":
                body["tool_choice"] = request.tool_choice
        if isinstance(shape := request.json_output, type):
            schema = {"name": shape.__name__, "schema": shape.model_json_schema()}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif shape:
            body["response_format"] = {"type": "json_object"}
        return body | dict(request.extra)

    async def respond(self, request: Request) -> AsyncGenerator[str | Reply, None]:
        wanted, failures = self._body(request), 0
        while True:
            body, completion = self._quirks.apply(wanted), Completion()
            sent = {key: value for key, value in body.items() if key != "messages"}
            try:
                async with aclosing(self._exchange(body, completion)) as texts:
                    async for text in texts:
                        if request.stream:
                            chunk = Chunk(text)
                            chunk.sent, chunk.reasoning = sent, completion.reasoning
                            yield chunk
            except _Adapted:
                continue
            except _Passing as failure:
                if request.stream and completion.text:
                    # Text that was yielded can't be taken back, so the caller has to ask again.
                    raise BrokenReply(self._explain(str(failure))) from None
                if failures >= self.settings.retries:
                    cause = f"{failure} (tried {failures + 1} times)"
                    raise ModelError(self._explain(cause)) from None
                await asyncio.sleep(refusals.wait_before(failures, failure.retry_after))
                failures += 1
                continue
            if completion.empty and "stop" in body and completion.finish != "length":
                # A stop word fired inside the reasoning, before any text.
                del wanted["stop"]
                if completion.reasoning:
                    self._quirks.refused.add("stop")
                continue
            yield completion.reply(body["messages"], sent)
            return

    async def _exchange(
        self, body: dict[str, Any], completion: Completion
    ) -> AsyncGenerator[str, None]:
        """One HTTP request. The SDK's own parsing would hide what is wrong with a bad body."""
        create = self._sdk().chat.completions.with_streaming_response.create
        try:
            async with create(model=body["model"], messages=[], extra_body=body) as response:
                if "event-stream" not in response.headers.get("content-type", ""):
                    yield self._take(await response.text(), completion)
                    completion.finish = completion.finish or "stop"
                else:
                    async for line in response.iter_lines():
                        data = line.removeprefix("data:").strip()
                        if data == "[DONE]":
                            completion.finish = completion.finish or "stop"
                        elif line.startswith("data:") and (text := self._take(data, completion)):
                            yield text
        except openai.APIStatusError as error:
            raise self._refusal(error, body) from None
        except (ModelError, _Passing):
            raise
        except Exception as error:
            # Past the headers, the SDK lets its HTTP library's own exceptions through.
            stalled = "timeout" in type(error).__name__.lower()
            cause = error.__cause__ or error
            raise _Passing(
                f"no data for {self.settings.timeout:g} s"
                if stalled
                else f"the connection failed: {str(cause) or type(cause).__name__}"
            ) from None
        if completion.finish is None:
            raise _Passing("the connection closed before the reply was complete")
        if not completion.has_choices:
            raise ModelError(self._explain("the response has no choices", _WRONG_URL))

    def _take(self, text: str, completion: Completion) -> str:
        try:
            body = json.loads(text or "{}")
            if not body.get("error"):
                return completion.add(body)
        except (ValueError, TypeError, AttributeError, LookupError):
            what = "an HTML page" if text.lstrip().startswith("<") else repr(self._hide(text)[:80])
            cause = f"the response is {what}, not a chat completion"
            raise ModelError(self._explain(cause, _WRONG_URL)) from None
        cause = f"the response is an error: {_message(body)}"
        if refusals.too_long(text):
            raise ContextLengthError(self._explain(cause))
        raise ModelError(self._explain(cause, "Check the model's name and the server's log."))

    def _refusal(self, error: openai.APIStatusError, body: dict[str, Any]) -> Exception:
        status, whole = error.status_code, str(error.body)
        cause = f"HTTP {status}: {_message(error.body)}"
        if status != 429 and refusals.too_long(whole):
            return ContextLengthError(self._explain(cause, "Lower --context-tokens."))
        if status in (400, 422) and self._quirks.learn(whole, body):
            return _Adapted()
        if refusals.is_passing(status, whole):
            return _Passing(cause, error.response.headers.get("retry-after"))
        return ModelError(self._explain(cause, refusals.fix_for(status, self.settings.api_key_env)))

    def _hide(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[hidden]")
        return text

    def _explain(self, cause: str, fix: str = "") -> str:
        cause = re.sub(r"\s+", " ", self._hide(cause))[:400].rstrip(". ")
        return f"{self.label} at {self.address}: {cause}. {fix}".strip()


def _message(body: Any) -> str:
    """The words in an error body, however the server nests them."""
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return str(body)
