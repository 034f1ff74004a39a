"""Regular expressions that are tried only on a text that has one of their keywords.

Looking for a word is many times quicker than a search for a pattern, and most patterns are then
never compiled at all.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from thinkpause.checking.lazy import lazy

T = TypeVar("T")
_PIECE = re.compile(
    r"""(?: (?P<text>[^][\\().^$|?*+{]+(?![?*+{])) | \\(?P<escaped>\W)
      | (?P<syntax>\\x.. | \\u.... | \\\d+ | \\. | \[\^?\]?(?:\\.|[^]\\])*\]
          | \((?:\?(?:P<\w+>|<?[=!]|:))? | .)
    ) (?P<repeated>(?:[?*+]|\{[\d,]*\})[?+]?)?""",
    re.VERBOSE | re.DOTALL,
)
_PLAIN_GROUP = re.compile(r"\((?<!\\\()([^][\\().^$|?*+{]+)\)(?![?*+{])")
_TELLING = 6
"""Letters from which a keyword is rare enough, so that fewer keywords beat longer ones."""


class Sieved:
    """A pattern with no flags. Its keywords are read from it, so they can't fall out of step."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        pieces = _PIECE.findall(_PLAIN_GROUP.sub(r"\1", pattern) + ")")
        self.keywords = tuple(dict.fromkeys(_keywords(iter(pieces))))
        self._in_ascii = tuple(filter(str.isascii, self.keywords))

    @lazy
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    def may_match(self, text: str) -> bool:
        # `any` would take twice as long.
        for keyword in self._in_ascii if text.isascii() else self.keywords:
            if keyword in text:
                return True
        return False

    def keywords_in(self, text: str) -> list[str]:
        keywords = self._in_ascii if text.isascii() else self.keywords
        return [keyword for keyword in keywords if keyword in text]

    def search(self, text: str, start: int = 0, end: int = sys.maxsize) -> re.Match[str] | None:
        return self.compiled.search(text, start, end) if self.may_match(text) else None

    def match(self, text: str) -> re.Match[str] | None:
        return self.compiled.match(text) if self.may_match(text) else None

    def finditer(self, text: str) -> Iterable[re.Match[str]]:
        return self.compiled.finditer(text) if self.may_match(text) else ()


class Catalogue(Generic[T]):
    """Things that each have a pattern."""

    def __init__(self, rows: Iterable[tuple[Sieved, T]]) -> None:
        self._items: list[T] = []
        self._places: dict[str, list[int]] = {}
        for place, (pattern, item) in enumerate(rows):
            self._items.append(item)
            for keyword in pattern.keywords:
                self._places.setdefault(keyword, []).append(place)

    def candidates(self, text: str) -> list[T]:
        """Those whose patterns may match, in order."""
        found = {at for keyword in self._places if keyword in text for at in self._places[keyword]}
        return [self._items[at] for at in sorted(found)]


def _keywords(pieces: Iterator[tuple[str, str, str, str]]) -> list[str]:
    """Texts of which every match of a group has one. The group is read to its closing bracket."""
    found: list[str] = []
    choices: list[list[str]] = []
    run = ""
    for text, escaped, syntax, repeated in pieces:
        if not (syntax or repeated):
            run += text or escaped
            continue
        choices += [[run]] if run else []
        run = ""
        if syntax in ("|", ")"):
            found += choices[0] if len(choices) == 1 else max(choices, key=_rarity, default=[""])
            choices = []
            if syntax == ")":
                return [""] if repeated else found
        elif syntax.startswith("("):
            inner = _keywords(pieces)
            # `repeated` is the question mark of a kind of group that is not known here.
            choices += [] if repeated or syntax.endswith("!") or "" in inner else [inner]
    return [""]


def _rarity(keywords: list[str]) -> tuple[int, int, int]:
    """By the shortest keyword. Counted in bytes, a Chinese character is worth three letters."""
    shortest = min([len(keyword.encode(errors="replace")) for keyword in keywords])
    return min(shortest, _TELLING), -len(keywords), shortest
