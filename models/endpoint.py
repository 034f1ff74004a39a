"""A client for any OpenAI-compatible endpoint, built to outlast servers' quirks."""

import asyncio
import json
import os
import re
from base64 import b64encode
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, nullcontext
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit
from weakref import WeakKeyDictionary

import openai

from thinkpause.errors import ContextLengthError, InputError, ModelError
from thinkpause.models import refusals
from thinkpause.models.base import BrokenReply, Chunk, ModelClient, Reply, Request
from thinkpause.models.completion import Completion
from thinkpause.models.images import CannotSee
from thinkpause.models.quirks import Quirks, keeps_own_temperature
from thinkpause.models.refusals import CacheFull, Passing, Refused, Stalled
from thinkpause.models.stream import payloads_in
from thinkpause.models.wire import images_of, to_wire
from thinkpause.redaction import redact, remember, secrets_in, without_secrets
from thinkpause.settings import ModelSettings

_OPENAI = "https://api.openai.com/v1"
_SAMPLING = {"temperature", "top_p", "seed", "max_tokens"}
_WRONG_URL = "Check the base URL, which usually ends in /v1."
_PATIENCE = 5
"""How many times the timeout a model gets once it has been found to think in silence."""

# For each event loop and address. Requests that filled a cache together go again one at a time.
_queues: WeakKeyDictionary[object, dict[str, asyncio.Lock]] = WeakKeyDictionary()


class _Adapted(Exception):
    """The endpoint refused a field, and the request has been changed to suit it."""


class EndpointClient(ModelClient):
    """Chat completions over HTTP. Nothing is sent until the first call, and nothing is probed."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.settings = settings
        self.label = settings.model or "default"
        self._quirks = Quirks()
        self._sdks: WeakKeyDictionary[object, openai.AsyncOpenAI] = WeakKeyDictionary()
        self._url = ""
        self._key = ""
        self._headers = {name: _header(name, held) for name, held in settings.headers_env.items()}
        remember(*self._headers.values(), *secrets_in(settings.extra_body))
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
        remember(key, *(value for _, value in parse_qsl(parts.query)))
        if parts.password:
            login = unquote(f"{parts.username}:{parts.password}")
            remember(parts.password, unquote(parts.password), b64encode(login.encode()).decode())

    @property
    def address(self) -> str:
        """The base URL without the parts that can hold a secret."""
        parts = urlsplit(self._url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"

    @property
    def route(self) -> tuple[str, dict[str, str]]:
        """The URL of chat completions, and the headers with the key, for one who posts there."""
        url, mark, query = self._url.partition("?")
        own = {name.lower(): value for name, value in self._headers.items()}
        headers = {"authorization": f"Bearer {self._key or 'none'}"} | own
        return f"{url.rstrip('/')}/chat/completions{mark}{query}", headers

    @property
    def identity(self) -> dict[str, Any]:
        return {"model": self.label, "endpoint": self.address, **without_secrets(self._sampling())}

    def _sampling(self) -> dict[str, Any]:
        chosen = self.settings.model_dump(include=_SAMPLING, exclude_none=True)
        return self._with_own_temperature(chosen) | self.settings.extra_body

    def _with_own_temperature(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Without a temperature that the user did not choose, where one would harm the model."""
        if (
            keeps_own_temperature(self.label)
            and "temperature" not in self.settings.model_fields_set
        ):
            fields.pop("temperature", None)
        return fields

    def _sdk(self) -> openai.AsyncOpenAI:
        # Connections belong to one event loop, and a client may outlive it.
        loop = asyncio.get_running_loop()
        if loop not in self._sdks:
            url, _, query = self._url.partition("?")
            self._sdks[loop] = openai.AsyncOpenAI(
                base_url=url,
                default_query=dict(parse_qsl(query)),
                default_headers=self._headers,
                api_key=self._key or "none",
                timeout=self.settings.timeout,
                max_retries=0,
                http_client=self._http(),
            )
        return self._sdks[loop]

    def _http(self) -> Any:
        """The SDK's HTTP client, where its default won't do."""
        return None

    async def connect(self) -> None:
        """Get ready for requests. An endpoint always is."""

    async def close(self) -> None:
        if sdk := self._sdks.pop(asyncio.get_running_loop(), None):
            await sdk.close()

    def _body(self, request: Request) -> dict[str, Any]:
        messages = to_wire(request.messages)
        # A whole reply is streamed too, or `timeout` would limit its length and not a silence.
        body: dict[str, Any] = {"model": self.label, "messages": messages, "stream": True}
        body["stream_options"] = {"include_usage": True}
        last = messages[-1] if messages else {}
        if last.get("role") == "assistant" and "tool_calls" not in last and not self.embedded:
            # Without these, vLLM and SGLang close the message and open a new one.
            body |= {"continue_final_message": True, "add_generation_prompt": False}
        body |= self._sampling()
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
        return body | self._with_own_temperature(dict(request.extra))

    async def respond(self, request: Request) -> AsyncGenerator[str | Reply, None]:
        wanted = self._body(request)
        failures: list[Passing] = []
        while True:
            body, completion = self._quirks.apply(wanted), Completion()
            sent = _recordable(body)
            crowded = any(isinstance(failure, CacheFull) for failure in failures)
            turn = self._queue() if crowded else nullcontext()
            try:
                async with turn, aclosing(self._exchange(body, completion)) as texts:
                    async for text in texts:
                        if request.stream:
                            chunk = Chunk(text)
                            chunk.sent, chunk.reasoning = sent, completion.reasoning
                            yield chunk
            except _Adapted:
                continue
            except Passing as failure:
                if request.stream and completion.text:
                    # Text that was yielded can't be taken back, so the caller has to ask again.
                    raise BrokenReply(self._explain(str(failure))) from None
                failures.append(failure)
                await asyncio.sleep(self._wait_after(failures))
                continue
            if completion.empty and "stop" in body and completion.finish != "length":
                # A stop word fired inside the reasoning, before any text.
                del wanted["stop"]
                if completion.reasoning:
                    self._quirks.refused.add("stop")
                continue
            if completion.reasoning and body.get("tools"):
                self._quirks.demanded.add("reasoning_content")
            yield completion.reply(body["messages"], sent)
            return

    def _queue(self) -> asyncio.Lock:
        locks = _queues.setdefault(asyncio.get_running_loop(), {})
        return locks.setdefault(self.address, asyncio.Lock())

    def _wait_after(self, failures: list[Passing]) -> float:
        """Seconds until the next try. Raises the last failure if there should be none."""
        last, tries = failures[-1], len(failures)
        hopeless, fix = tries > self.settings.retries, ""
        wait = 0 if hopeless else refusals.wait_before(tries - 1, last.retry_after)
        if isinstance(last, Stalled):
            # A model that is thinking would be paid for again each time, and never be heard.
            hopeless |= sum(isinstance(failure, Stalled) for failure in failures) > 1
            self._quirks.thinks_in_silence = True
            fix = "If the model thinks in silence, raise timeout."
        elif isinstance(last, CacheFull):
            fix = "The server's shared cache is full. Lower --jobs, or raise its context size."
        elif wait > refusals.LONGEST_WAIT:
            hopeless, fix = True, f"It asks for a wait of {wait:,.0f} s."
        if not hopeless:
            return wait
        cause = f"{last} (tried {tries} times)" if tries > 1 else str(last)
        raise Refused(self._explain(cause, fix), last.status, last.retry_after) from None

    async def _exchange(
        self, body: dict[str, Any], completion: Completion
    ) -> AsyncGenerator[str, None]:
        async with aclosing(self._post(body)) as payloads:
            async for payload in payloads:
                if payload == "[DONE]":
                    completion.finish = completion.finish or "stop"
                elif text := self._take(payload, completion, body):
                    yield text
        self._require_whole(completion)

    async def _post(self, body: dict[str, Any]) -> AsyncGenerator[str, None]:
        """One HTTP request. The SDK's own parsing would hide what is wrong with a bad body."""
        create = self._sdk().chat.completions.with_streaming_response.create
        timeout = self.settings.timeout * (_PATIENCE if self._quirks.thinks_in_silence else 1)
        try:
            asking = create(model=body["model"], messages=[], extra_body=body, timeout=timeout)
            async with asking as response:
                streamed = "event-stream" in response.headers.get("content-type", "")
                async with aclosing(self.payloads(response.iter_bytes(), streamed)) as payloads:
                    async for payload in payloads:
                        yield payload
        except openai.APIStatusError as error:
            wait = error.response.headers.get("retry-after")
            raise self._refusal(error.status_code, error.body, body, wait) from None
        except ModelError:
            raise
        except Exception as error:
            # Past the headers, the SDK lets its HTTP library's own exceptions through.
            cause = error.__cause__ or error
            if "ReadTimeout" in (type(error).__name__, type(cause).__name__):
                raise Stalled(f"no data for {timeout:g} s") from None
            raise Passing(f"the connection failed: {str(cause) or type(cause).__name__}") from None

    def payloads(self, pieces: AsyncIterator[bytes], streamed: bool) -> AsyncGenerator[str, None]:
        """The JSON texts of a response from this endpoint, within its limit on a reply's size."""
        return payloads_in(pieces, streamed, self.settings.max_reply_characters, self._endless)

    def _endless(self) -> ModelError:
        cause = f"the reply ran past {self.settings.max_reply_characters:,} characters"
        fix = "Set max_tokens to cut such replies short, or raise max_reply_characters."
        return ModelError(self._explain(cause, fix))

    def _require_whole(self, completion: Completion) -> None:
        if completion.finish is None:
            raise Passing("the connection closed before the reply was complete")
        if not completion.has_choices:
            raise ModelError(self._explain("the response has no choices", _WRONG_URL))
        if completion.refusal:
            raise ModelError(self._explain(f"the model refused: {completion.refusal}"))
        if completion.ending == "content_filter" and completion.empty:
            cause = f"a content filter withheld the reply (finish reason {completion.finish})"
            raise ModelError(self._explain(cause))
        if completion.ending is None:
            raise Passing(f"the server broke the reply off (finish reason {completion.finish})")

    def _take(self, payload: str, completion: Completion, request: dict[str, Any]) -> str:
        try:
            body = json.loads(payload or "{}")
            error = refusals.error_in(body)
            text = "" if error else completion.add(body)
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
            html = payload.lstrip().startswith("<")
            what = "an HTML page" if html else repr(redact(payload)[:80])
            cause = f"the response is {what}, not a chat completion"
            raise ModelError(self._explain(cause, _WRONG_URL)) from None
        if completion.size > self.settings.max_reply_characters:
            raise self._endless()
        if not error:
            return text
        # Once text has gone out, a changed request would repeat it.
        adaptable = None if completion.text else request
        raise self._refusal(refusals.status_of(error), error, adaptable, within=True)

    def _refusal(
        self,
        status: int | None,
        error: object,
        body: dict[str, Any] | None,
        retry_after: str | None = None,
        within: bool = False,
    ) -> Exception:
        """What to raise for an error that has `status`, or that came `within` a 200."""
        whole = str(error)
        label = "the response is an error" if within else f"HTTP {status}"
        cause = f"{label}: {refusals.words_of(error)}"
        if refusals.cache_full(status, whole):
            return CacheFull(cause, status)
        if body and any(map(images_of, body["messages"])) and refusals.cannot_see(whole):
            return CannotSee(self._explain(f"the model can't see images; {cause}", CannotSee.FIX))
        if status != 429 and refusals.too_long(whole):
            return ContextLengthError(self._explain(cause, "Lower --context-tokens."))
        if status in (None, 400, 403) and refusals.filtered(whole):
            return ModelError(self._explain(f"a content filter refused the prompt; {cause}"))
        if status in (400, 422) and body and self._quirks.learn(whole, body):
            return _Adapted()
        if status is None:
            return ModelError(self._explain(cause, "Check the model's name and the server's log."))
        if refusals.is_passing(status, whole):
            return Passing(cause, status, retry_after)
        fix = refusals.fix_for(status, self.settings.api_key_env)
        return Refused(self._explain(cause, fix), status, retry_after)

    def _explain(self, cause: str, fix: str = "") -> str:
        cause = re.sub(r"\s+", " ", redact(cause))[:400].rstrip(". ")
        return f"{self.label} at {self.address}: {cause}. {fix}".strip()


def _header(name: str, variable: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not value or not (value.isascii() and value.isprintable()):
        raise InputError(f"the variable for the header {name} is unset, or is not printable ASCII")
    return value


def _recordable(body: dict[str, Any]) -> dict[str, Any]:
    """A request's fields for the trace. Schemas are ours, and may have a property called `key`."""
    return {
        name: value if name in ("tools", "response_format") else without_secrets(value, name)
        for name, value in body.items()
        if name != "messages"
    }
