"""What the readers of all formats share: a row as they yield it, and the limits on its size."""

from collections.abc import Callable, Iterator
from typing import Any, TextIO

from thinkpause.files.decoding import UNDECODABLE

MAX_ROW_CHARACTERS = 1_000_000
MAX_READ_CHARACTERS = 10_000_000
"""The limit for a row that holds a conversation. No reader holds more of one row than this."""
TOO_LONG = (
    f"the row is longer than the limit of {MAX_ROW_CHARACTERS:,} characters "
    f"({MAX_READ_CHARACTERS:,} for a conversation)"
)
_BAD_BYTES = "the row has bytes that the file's encoding doesn't allow; try --encoding"

Item = tuple[int, dict[str, Any] | str]
"""A row's number, with its fields or its fault."""
Known = Callable[[str], bool]
"""Whether a name is that of a column we read."""


def head_lines(text: TextIO, count: int) -> list[str]:
    """The first lines that aren't blank, up to a row's limit. The stream is left at its start."""
    found: list[str] = []
    room = MAX_ROW_CHARACTERS
    while len(found) < count and room > 0 and (line := text.readline(room)):
        room -= len(line)
        found += [line] if line.strip() else []
    text.seek(0)
    return found


def lines(text: TextIO) -> Iterator[str]:
    """Lines, each cut just past the limit so that no line can fill the memory."""
    while line := text.readline(MAX_READ_CHARACTERS + 3):
        rest = line
        while rest and not rest.endswith(("\n", "\r")):
            rest = text.readline(MAX_ROW_CHARACTERS)
        yield line


def flaw_in(raw: str, limit: int = MAX_ROW_CHARACTERS) -> str | None:
    if len(raw) > limit + 2 or len(raw.rstrip("\r\n")) > limit:
        return TOO_LONG
    return _BAD_BYTES if not raw.isascii() and UNDECODABLE.search(raw) else None
