"""Gives each request the slot that has read most of its prompt already.

Left alone, llama.cpp hands a paused run's slot to any run with the same instructions, and reads
those instructions anew in every slot and every process. It still compares the tokens itself, so
a wrong guess here costs time and changes no reply.
"""

import asyncio
import hashlib
import json
import os
import secrets
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import openai

Ask = Callable[[str, dict[str, Any] | None], Awaitable[Any]]
"""Posts a body to a path of the engine, or gets the path if there is none."""
_IN_THE_TEMPLATE = {"tools", "chat_template_kwargs"}
_KEPT_OPENINGS = 8
_OPENING_CHARACTERS = range(200, 4000)
_SAME_RUN = 40
"""Characters past the instructions that two prompts share if they are about one problem."""
_PATIENCE = 30


@dataclass
class _Slot:
    number: int
    prompt: str = ""
    used: float = 0


class Slots:
    """The slots of one engine, for any thread. `stamp` names all that decides a saved opening."""

    def __init__(self, count: int, folder: Path | None = None, stamp: str = "") -> None:
        self._free = [_Slot(number) for number in range(count)]
        self._waiting: deque[Future[_Slot]] = deque()
        self._reading: dict[Path, Future[None]] = {}
        self._lock = threading.Lock()
        self._folder, self._stamp = folder, stamp

    @asynccontextmanager
    async def hold(self, body: dict[str, Any], ask: Ask) -> AsyncIterator[int]:
        """The number of a slot for the request `body`, which is its own until the end."""
        template = {key: value for key, value in body.items() if key in _IN_THE_TEMPLATE}
        first = body["messages"][:1]
        prompt, opening = (_text(template, part) for part in (body["messages"], first))
        instructions = first[0]["content"] if first and first[0]["role"] == "system" else ""
        if not self._folder or len(instructions) not in _OPENING_CHARACTERS:
            opening = ""
        slot = await self._take(prompt, len(opening) + _SAME_RUN)
        try:
            if self._folder and not slot.prompt.startswith(opening):
                name = hashlib.sha256(f"{self._stamp}{opening}".encode()).hexdigest()[:32]
                short = template | {"messages": [*first, {"role": "user", "content": ""}]}
                slot.prompt = ""
                with suppress(OSError, openai.APIError):
                    await self._open(slot.number, self._folder / f"{name}.slot", short, ask)
            slot.prompt = prompt
            yield slot.number
        finally:
            self._release(slot)

    async def _take(self, prompt: str, worth_keeping: int) -> _Slot:
        def merit(slot: _Slot) -> tuple[int, float]:
            shared = os.path.commonprefix([slot.prompt, prompt])  # noqa: RUF071
            return max(len(shared), worth_keeping), -slot.used

        with self._lock:
            if self._free:
                self._free.remove(slot := max(self._free, key=merit))
                return slot
            self._waiting.append(turn := Future[_Slot]())
        try:
            return await asyncio.wrap_future(turn)
        except asyncio.CancelledError:
            if not turn.cancel():
                self._release(turn.result())
            raise

    def _release(self, slot: _Slot) -> None:
        slot.used = time.monotonic()
        with self._lock:
            while self._waiting:
                if (turn := self._waiting.popleft()).set_running_or_notify_cancel():
                    turn.set_result(slot)
                    return
            self._free.append(slot)

    async def _open(self, slot: int, file: Path, short: dict[str, Any], ask: Ask) -> None:
        """Put the instructions in `slot`. One request reads them, and the others get a copy."""
        mine = Future[None]()
        mine.set_running_or_notify_cancel()
        if (reading := self._reading.setdefault(file, mine)) is not mine:
            await asyncio.wrap_future(reading)
        else:
            try:
                if not file.exists():
                    await ask("/v1/chat/completions", short | {"max_tokens": 1, "id_slot": slot})
                    return await _save(slot, file, ask)
            finally:
                del self._reading[file]
                mine.set_result(None)
        os.utime(file)
        try:
            await _act(slot, "restore", file, ask)
        except openai.BadRequestError:
            file.unlink()  # it may be damaged, and the next request makes another


def _text(template: dict[str, Any], messages: list[dict[str, Any]]) -> str:
    return "".join(json.dumps(part, default=str) for part in (template, *messages))


async def _act(slot: int, action: str, file: Path, ask: Ask) -> None:
    # A reply that was cut goes on for a token or two, and llama.cpp may forget an action that
    # finds its slot busy.
    async with asyncio.timeout(_PATIENCE):
        while (await ask("/slots", None))[slot]["is_processing"]:
            await asyncio.sleep(0.02)
    await ask(f"/slots/{slot}?action={action}", {"filename": file.name})


async def _save(slot: int, file: Path, ask: Ask) -> None:
    partial = file.with_suffix(f".{secrets.token_hex(4)}")
    await _act(slot, "save", partial, ask)
    partial.replace(file)
    for old in sorted(file.parent.iterdir(), key=os.path.getmtime)[:-_KEPT_OPENINGS]:
        old.unlink()
