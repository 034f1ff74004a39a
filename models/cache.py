"""Whole replies kept on disk, so that arms are paired and nothing is paid for twice."""

import asyncio
import hashlib
import json
import os
import re
import time
from collections import Counter
from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from autogen_core.models import ChatCompletionClient, LLMMessage, ModelInfo, UserMessage
from autogen_core.tools import Tool

from thinkpause.errors import ContextLengthError, InputError
from thinkpause.models.base import ModelClient, Reply, Request, is_scripted, label_of
from thinkpause.models.images import fingerprint
from thinkpause.models.preparation import working_seconds
from thinkpause.storage import require_version, write_atomically

FORMAT, VERSION = "thinkpause-reply", 1
_SECRET_OR_INERT = re.compile("key|header|secret|_token$|provider|timeout|retries")


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def identity_of(client: ChatCompletionClient) -> dict[str, Any]:
    """What decides a client's replies. Of a foreign client's settings only a hash is kept."""
    if isinstance(client, ModelClient):
        return client.identity
    try:
        config = client.dump_component().config
    except (AttributeError, NotImplementedError, TypeError):
        config = {}
    settings = {key: value for key, value in config.items() if not _SECRET_OR_INERT.search(key)}
    return {"model": config.get("model", label_of(client)), "settings": digest(settings)}


class ReplyCache:
    """A folder with one file for each reply. Any number of processes may share it."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self._asking: dict[str, asyncio.Event] = {}

    async def fetch(self, name: str, ask: Callable[[], Awaitable[Reply]]) -> tuple[Reply, bool]:
        """The reply called `name`, and whether this call had to ask for it.

        Identical requests wait for the one in flight; if that fails, the next one asks.
        """
        while name in self._asking:
            await self._asking[name].wait()
        path = self.folder / f"{name}.json"
        if kept := _read(path):
            return kept, False
        done = self._asking[name] = asyncio.Event()
        try:
            reply = await ask()
            entry = {"format": FORMAT, "version": VERSION, "reply": reply.model_dump()}
            write_atomically(path, json.dumps(entry, default=str))
            return reply, True
        finally:
            del self._asking[name]
            done.set()


def _read(path: Path) -> Reply | None:
    """None for a missing or damaged entry, which is then asked for again."""
    try:
        entry = json.loads(path.read_bytes())
        require_version(entry["version"], VERSION, path)
        return Reply.model_validate(entry["reply"])
    except InputError:
        raise
    except (FileNotFoundError, ValueError, KeyError, TypeError, RecursionError):
        return None


@dataclass
class Account:
    """What one run's clients share: where their replies are filed, and what happened."""

    scope: str = "replies"
    """The subfolder of the cache."""
    draw: tuple[int, ...] = ()
    """The repeat and sample numbers. Runs with different draws share no replies."""
    paid_tokens: int = 0
    """Tokens of the replies that were not in the cache."""
    failures: list[Exception] = field(default_factory=list)
    asked: Counter[str] = field(default_factory=Counter)


class CachedClient(ModelClient):
    """Any client, asked for whole replies through a `ReplyCache`."""

    def __init__(
        self, inner: ChatCompletionClient, cache: ReplyCache, account: Account | None = None
    ) -> None:
        super().__init__()
        self.inner, self.cache, self.account = inner, cache, account or Account()
        self.label, self.scripted = label_of(inner), is_scripted(inner)
        self.embedded = isinstance(inner, ModelClient) and inner.embedded

    @property
    def identity(self) -> dict[str, Any]:
        return identity_of(self.inner)

    @property
    def sees(self) -> bool:
        return self.inner.model_info["vision"]

    @property
    def model_info(self) -> ModelInfo:
        return self.inner.model_info

    async def respond(self, request: Request) -> AsyncGenerator[str | Reply, None]:
        account = self.account
        key = digest([self.identity, _described(request), account.draw])
        # A run that asks the same again wants another sample, as it would get without a cache.
        account.asked[key] += 1
        name = f"{account.scope}/{key[:40]}-{account.asked[key]}"
        try:
            reply, paid = await self.cache.fetch(name, lambda: self._ask(request))
        except ContextLengthError:
            raise  # a run can mend this one by summarising
        except Exception as error:
            account.failures.append(error)
            raise
        if paid:
            account.paid_tokens += reply.usage.prompt_tokens + reply.usage.completion_tokens
        if request.stream and isinstance(reply.content, str):
            yield reply.content
        yield reply.model_copy(update={"cached": not paid})

    async def _ask(self, request: Request) -> Reply:
        started = time.monotonic()
        result = await self.inner.create(
            request.messages,
            tools=request.tools,
            tool_choice=request.tool_choice,
            json_output=request.json_output,
            extra_create_args=request.extra,
        )
        return Reply(**{**dict(result), "seconds": working_seconds(self.label, started)})


def _described_message(message: LLMMessage) -> dict[str, Any]:
    if not isinstance(message, UserMessage) or isinstance(message.content, str):
        return message.model_dump()
    parts = [p if isinstance(p, str) else {"image": fingerprint(p)} for p in message.content]
    return message.model_dump(exclude={"content"}) | {"content": parts}


def _described(request: Request) -> list[Any]:
    output, choice = request.json_output, request.tool_choice
    return [
        list(map(_described_message, request.messages)),
        [tool.schema if isinstance(tool, Tool) else tool for tool in request.tools],
        choice if isinstance(choice, str) else choice.name,
        output.model_json_schema() if isinstance(output, type) else output,
        dict(request.extra),
    ]
