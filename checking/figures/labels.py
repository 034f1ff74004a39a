"""Giving each amount of a text the words that say what it is: its clause, list item or cell."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from thinkpause.checking.figures.amounts import Amount, find_amounts
from thinkpause.checking.figures.vocabulary import CURRENCIES, SCALES, WORDS, Words, tokens, words

_LINE = re.compile(r"[^\n]+")
_ITEM = re.compile(r"( *)(?:[-*•+]|\d{1,2}[.)]) ")
_SENTENCE_END = re.compile(r"(?<!\bvs)(?<!\be\.g)(?<![ .][A-Z])[.!?]\**\s+(?=[^a-z\d\s])|[。！？]")
_CLAUSE_END = re.compile(
    r"[,;，；、]|\b(?=(?:and|but|while|whereas|versus|vs|compared|from|to|than|against|with)\b)"
)
_LONGEST_SENTENCE = 600
_LONGEST_CAPTION = 60
_NEARBY = 4
_LETTERS = ("k", "m", "mm", "b")


def read_amounts(text: str) -> list[Amount]:
    """The labelled amounts of prose, lists and tables."""
    reader = _Reader(text)
    if reader.amounts:
        for line in _LINE.finditer(text):
            reader.read(*line.span())
    return reader.amounts


def declare(amount: Amount, heading: str) -> None:
    """Apply the scale and the unit that a key or a column states, as in `cost_usd_thousands`."""
    scale, unit = _declared(heading[-_LONGEST_SENTENCE:])
    if amount.scale is None and amount.unit != "%":
        amount.scale = scale
    if unit and not amount.kind:
        amount.unit = unit


@lru_cache(maxsize=1024)
def _declared(heading: str) -> tuple[float | None, str]:
    parts = tokens(heading)
    currency = next((CURRENCIES[w] for w in (*parts, *heading) if w in CURRENCIES), "")
    # Alone, a letter is as likely a length or a name as a scale.
    scales = (SCALES[w] for w in parts if w in SCALES and (currency or w not in _LETTERS))
    return next(scales, None), "%" if "%" in heading or "percent" in words(heading) else currency


def caption(text: str) -> str:
    plain = " ".join(re.sub(r"\*\*|[#|`]", " ", text).split()).strip(" -*:=,.()")
    return plain if len(plain) <= _LONGEST_CAPTION else f"{plain[: _LONGEST_CAPTION - 1]}…"


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.amounts = find_amounts(text)
        self.starts = [amount.start for amount in self.amounts]
        pieces, at = [], 0
        for amount in self.amounts:
            if not amount.is_name:
                pieces += [text[at : amount.start], " " * (amount.end - amount.start)]
                at = amount.end
        self.prose = "".join(pieces) + text[at:]
        """The text with blanks for its amounts."""
        self.parents: list[tuple[int, Words]] = []
        self.previous: list[Words] = []
        self.worded = ""
        self.header: tuple[int, list[str]] | None = None

    def within(self, start: int, end: int) -> list[Amount]:
        return self.amounts[bisect_left(self.starts, start) : bisect_left(self.starts, end)]

    def read(self, start: int, end: int) -> None:
        line = self.prose[start:end]
        if "|" not in self.text[start:end].strip(" |"):
            self.header = None
        elif self._read_row(start, end):
            return
        own, item = words(line[:_LONGEST_SENTENCE]), _ITEM.match(line)
        if not own and not item:
            # Text taken from a PDF has each cell on a line of its own, below the row's name.
            for amount in self.within(start, end):
                amount.field = amount.label = amount.around = words(self.worded)
                amount.caption, amount.sentence = caption(self.worded), start
            return
        depth = len(item[1]) if item else -2 if line.startswith("#") else -1
        while self.parents and self.parents[-1][0] >= depth:
            self.parents.pop()
        if self.text[max(0, start - 2) : start] == "\n\n":
            self.previous = []
        above = frozenset().union(*(parent for _, parent in self.parents))
        inherited = self.parents[-1][1] if item and self.parents else frozenset()
        for first, last in self._pieces(_SENTENCE_END, start, end):
            self._read_sentence(first, last, inherited, above.union(*self.previous[-2:]))
        self.parents.append((depth, own))
        self.previous.append(own)
        self.worded = line[-_LONGEST_CAPTION * 2 :]

    def _pieces(self, mark: re.Pattern[str], start: int, end: int) -> Iterator[tuple[int, int]]:
        cuts = (match.end() for match in mark.finditer(self.prose, start, end))
        return pairwise([start, *cuts, end])

    def _read_sentence(self, start: int, end: int, inherited: Words, above: Words) -> None:
        amounts = self.within(start, end)
        if not amounts:
            return
        whole = self.prose[start:end] if end - start < _LONGEST_SENTENCE else ""
        cues, every = frozenset(tokens(whole)), words(whole)
        alone = sum(not amount.is_name for amount in amounts) == 1
        alone = alone and cues.isdisjoint(WORDS["comparing"])
        around = every | above
        clauses = {
            span: sum(not amount.is_name for amount in self.within(*span))
            for span in self._pieces(_CLAUSE_END, start, end)
        }
        free = " ".join(self.prose[a:b] for (a, b), held in clauses.items() if whole and not held)
        taken = every - words(free)
        for first, last in clauses:
            for amount in self.within(first, last):
                clause = self.prose[max(first, amount.start - 120) : min(last, amount.end + 120)]
                amount.field = frozenset() if "respectively" in cues else words(clause)
                amount.label = every | inherited if alone else amount.field
                amount.around, amount.cues, amount.sentence = around | amount.field, cues, start
                amount.taken, amount.crowded = taken - amount.field, clauses[first, last] > 1
                amount.supposed = bool(cues & WORDS["general"]) or (
                    first == start and tokens(clause)[:1] == ["if"]
                )
                amount.caption = caption(
                    self.text[max(first, amount.start - 50) : min(last, amount.end + 30)]
                )
                before = self.text[max(start, amount.start - 40) : amount.start]
                amount.lead = tuple(tokens(before)[: -_NEARBY - 1 : -1])
                after = self.text[amount.end : min(last, amount.end + 40)]
                amount.trail = tuple(tokens(after)[:_NEARBY])

    def _read_row(self, start: int, end: int) -> bool:
        """Label the cells of a table's row by its header and by its own cells of text."""
        cuts = [at for at in range(start, end) if self.text[at] == "|"]
        cells = [(first + 1, last) for first, last in pairwise([start - 1, *cuts, end])]
        if not self.text[start:end].strip(" |:+-\r"):
            return True
        if self.header is None or len(cells) != len(self.header[1]):
            self.header = (start, [self.text[first:last] for first, last in cells])
            return False
        top, headings = self.header
        for (first, last), heading in zip(cells, headings, strict=True):
            for amount in self.within(first, last):
                is_id = tokens(heading)[-1:] and tokens(heading)[-1] in WORDS["identifiers"]
                amount.is_name = bool(is_id) and amount.text.isdigit()
        names = " ".join(
            self.text[first:last].strip()
            for first, last in cells
            if all(amount.is_name for amount in self.within(first, last))
        )[:_LONGEST_SENTENCE]
        row, cues = words(names), frozenset(tokens(names))
        above = frozenset().union(*(parent for _, parent in self.parents))
        for position, ((first, last), heading) in enumerate(zip(cells, headings, strict=True)):
            for amount in self.within(first, last):
                declare(amount, heading)
                declare(amount, " ".join(re.findall(r"\(([^()]*)\)", names)))
                amount.field = words(f"{heading} {self.prose[first:last]}")
                amount.label = amount.field | row
                amount.around, amount.cues = amount.label | above, cues.union(tokens(heading))
                amount.caption = caption(f"{heading.strip()} of {names}" if names else heading)
                amount.sentence, amount.column = start, (top, position)
        return True
