"""Which parts of a text are typeset mathematics, and which dollar signs are money."""

import re
from collections.abc import Iterator
from typing import Literal

_OPENER = re.compile(
    r"\\\\|\\\$|\\\(|\\\[|\$\$|\$|```|\\begin\{(?!\w*matrix)([A-Za-z]+\*?)\}|\[asy\]"
)
_CLOSERS = {r"\(": r"\)", r"\[": r"\]", "$$": "$$", "```": "```", "[asy]": "[/asy]"}
_DOLLAR = re.compile(r"(?<!\\)\$")
_AMOUNT = re.compile(r"\.?\d|<<")
_PROSE = re.compile(r"[A-Za-z]{2,}[,.]? +[A-Za-z]{2,}|\d,? [a-z]{4,}|[\u4e00-\u9fff]|\n\n|<<")
_LATEX = re.compile(r"\\[A-Za-z]|[_^]")


Region = tuple[Literal["prose", "inline", "display", "code"], int, int]
"""A mode, a start and an end."""


def regions(text: str) -> Iterator[Region]:
    """Cover the text, leaving out the delimiters. An unclosed delimiter runs to the end."""
    done = position = 0
    while match := _OPENER.search(text, position):
        mark, position = match[0], match.end()
        if mark in ("\\\\", r"\$"):
            continue
        region: Region
        if mark == "$":
            close = _closing_dollar(text, match.start())
            if close is None:
                continue
            region, after = ("inline", position, close), close + 1
        else:
            closer = rf"\end{{{match[1]}}}" if match[1] else _CLOSERS[mark]
            close = text.find(closer, position)
            close, after = (close, close + len(closer)) if close >= 0 else (len(text), len(text))
            if match[1]:
                region = ("display", match.start(), after)
            elif mark in ("```", "[asy]"):
                region = ("code", position, close)
            else:
                region = ("inline" if mark == r"\(" else "display", position, close)
        yield ("prose", done, match.start())
        yield region
        done = position = after
    yield ("prose", done, len(text))


def _closing_dollar(text: str, start: int) -> int | None:
    match = _DOLLAR.search(text, start + 1)
    if match is None or text[start - 1 : start].isdigit():
        return None
    inside = text[start + 1 : match.start()]
    priced = _AMOUNT.match(inside.lstrip())
    if _LATEX.search(inside):
        return (
            None
            if priced and inside[-1] == " " and _AMOUNT.match(text, match.end())
            else match.start()
        )
    if _PROSE.search(inside) or not inside.strip():
        return None
    if priced and (_AMOUNT.match(text, match.end()) or inside.rstrip()[-1] in "=+-*/×x("):
        return None
    return match.start()
