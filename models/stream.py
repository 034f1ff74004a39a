"""Cuts a response's bytes into its JSON payloads."""

import re
from collections.abc import AsyncGenerator, AsyncIterator, Callable

# JSON may spell one character in 12 bytes, and a response holds more than its text.
_BYTES_A_CHARACTER, _SPARE_BYTES = 12, 1_000_000


async def payloads_in(
    pieces: AsyncIterator[bytes],
    streamed: bool,
    most_characters: int,
    endless: Callable[[], Exception],
) -> AsyncGenerator[str, None]:
    """The body, or the data of each event. The SDK's `iter_lines` also splits at U+2028."""
    most_bytes = _BYTES_A_CHARACTER * most_characters + _SPARE_BYTES
    pending, events = bytearray(), 0
    async for piece in pieces:
        pending += piece
        if streamed and (b"\n" in piece or b"\r" in piece):
            *lines, rest = re.split(rb"[\r\n]", pending)
            pending = bytearray(rest)
            for line in filter(None, lines):
                events += 1
                if payload := _data(line):
                    yield payload
        if len(pending) > most_bytes or events > most_characters + 1000:
            raise endless()
    if not streamed:
        yield pending.decode("utf-8-sig", "replace")
        yield "[DONE]"
    elif (payload := _data(pending)) == "[DONE]" or payload.endswith("}"):
        yield payload


def _data(line: bytes | bytearray) -> str:
    """What one line of an event stream carries. Older llama.cpp has a field `error`."""
    name, _, value = line.decode("utf-8-sig", "replace").partition(":")
    if name == "error":
        return f'{{"error": {value}}}'
    return value.strip() if name == "data" else ""
