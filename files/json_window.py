"""A JSON document read through a window, so that neither it nor one value can fill the memory.

Streaming parsers hold a whole string however long it is, and stop at the first damaged row.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from thinkpause.files import lines

_CHUNK = 1 << 16
_DECODER = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"(?:[\s,:\x1a]++|(?:#|//|```)[^\r\n]*+)*+")
_IN_STRING = re.compile(r'(?:[^"\\]++|\\.)*+', re.DOTALL)
_NO_BRACKETS = re.compile(r'(?:[^][{}"]++|"[^"\\]*+")*+')
_WORD = re.compile(r"[^\s,\]}]*+")


class TooLong(Exception):
    """The value at the window's place is past the limit. Nothing of it has been passed over."""


class Damaged(Exception):
    """The text at the window's place is not JSON."""


def not_json(error: Exception, column: int = 0) -> str:
    if isinstance(error, json.JSONDecodeError):
        column = error.colno + column * (error.lineno == 1)
        return f"not valid JSON: {error.msg.removesuffix(' at')} at column {column}"
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply"
    return "a number in the row has too many digits"


class Window:
    """A place in a document. Commas, colons and comments between values are passed over."""

    def __init__(self, source: TextIO) -> None:
        self._source, self._text, self._at = source, "", 0
        self._lines = self._column = 0

    @property
    def indent(self) -> str:
        """What stands before this place on its line."""
        return self._text[self._text.rfind("\n", 0, self._at) + 1 : self._at][:200]

    def peek(self) -> str:
        """The first character of what comes next, or nothing at the end."""
        while True:
            end = self._past(_SPACE)
            if end < len(self._text) - 2 or len(self._text) - self._at > lines.MAX_ROW_CHARACTERS:
                self._at = end
                if end < len(self._text) - 2:
                    break
            elif not self._grow():
                self._at = end
                break
        return self._text[self._at : self._at + 1]

    def step(self) -> None:
        self._at += 1

    def value(self) -> tuple[Any, str]:
        """The next value, with its text."""
        self.peek()
        while True:
            held = len(self._text) - self._at
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except (ValueError, RecursionError) as error:
                cut = isinstance(error, json.JSONDecodeError) and (
                    error.msg.startswith("Unterminated") or error.pos > len(self._text) - 20
                )
                if cut and held > lines.MAX_READ_CHARACTERS:
                    raise TooLong from None
                if cut and self._grow():
                    continue
                line = getattr(error, "lineno", None)
                where = f" of line {self._lines + line}" if line else ""
                raise Damaged(not_json(error, self._column) + where) from None
            # A number at the window's edge may go on beyond it.
            if end < len(self._text) - 3 or not self._grow():
                raw, self._at = self._text[self._at : end], end
                return value, raw

    def inside(self) -> Iterator[None]:
        """Enters a list or an object, and pauses before each item or key, which must be read."""
        self.step()
        while self.peek() not in ("]", "}"):
            if not self.peek():
                raise Damaged("not valid JSON: the file ends too soon")
            yield
        self.step()

    def skip(self) -> None:
        """Passes over the next value without keeping it."""
        if self.peek() not in '"[{':
            self._run(_WORD)
            return
        depth = 0
        while mark := self._text[self._at : self._at + 1]:
            self.step()
            if mark == '"':
                self._run(_IN_STRING)
                self.step()
            else:
                depth += 1 if mark in "[{" else -1
            if depth <= 0:
                return
            self._run(_NO_BRACKETS)

    def find(self, pattern: re.Pattern[str]) -> bool:
        """Moves past the next match of a short pattern, or else to the end."""
        while not (found := pattern.search(self._text, self._at)):
            self._at = max(self._at, len(self._text) - 256)
            if not self._grow():
                self._at = len(self._text)
                return False
        self._at = found.end()
        return True

    def _past(self, pattern: re.Pattern[str]) -> int:
        found = pattern.match(self._text, self._at)
        return found.end() if found else self._at

    def _run(self, pattern: re.Pattern[str]) -> None:
        self._at = self._past(pattern)
        while self._at >= len(self._text) - 1 and self._grow():
            self._at = self._past(pattern)

    def _grow(self) -> bool:
        held = len(self._text) - self._at
        more = self._source.read(max(min(held, lines.MAX_READ_CHARACTERS - held), 0) + _CHUNK)
        if more:
            last = self._text.rfind("\n", 0, self._at)
            self._lines += self._text.count("\n", 0, self._at)
            self._column = self._at - last - 1 + self._column * (last < 0)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)
