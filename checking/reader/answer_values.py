"""The values that a passage states, each with what the words around it make of it."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from thinkpause.checking.numbers import figures
from thinkpause.checking.reader import answer_words
from thinkpause.checking.reader.answer_forms import in_prose, maths_in
from thinkpause.checking.reader.statements import Statement
from thinkpause.checking.reader.tree import Node, is_literal

_SENTENCE_END = re.compile(r"\n(?![ \t]*[=≈])|[.!?](?=\s)|[。！]")
_LINE = re.compile(r"(?:\\begin\{[\s\S]{1,2000}?\\end\{|[^\n]|\n(?=[ \t]*[=≈]))+")
_TRAILING_WORDS = re.compile(r"(?:\s*\(?(?:[A-Za-z]{2,}|[\u4e00-\u9fff]+)\)?)*$")
_NEAR = 60


@dataclass(frozen=True, eq=False)
class Value:
    """A figure, an expression or a chain of relations in a passage."""

    passage: str
    read: Statement
    sentence: int
    """Where its sentence starts."""

    @property
    def start(self) -> int:
        return self.read.start

    @property
    def end(self) -> int:
        """Before its unit, since words that qualify it may have been read as one."""
        tail = max(self.start + 1, self.read.end - _NEAR)
        words = _TRAILING_WORDS.search(self.passage, tail, self.read.end)
        command = words and self.passage[words.start() - 1] == "\\"
        return words.start() if words and not command else self.read.end

    @property
    def text(self) -> str:
        return self.passage[self.start : self.read.end]

    @property
    def before(self) -> str:
        return answer_words.plain(self.passage[max(self.sentence, self.start - _NEAR) : self.start])

    @property
    def after(self) -> str:
        return answer_words.plain(self.passage[self.end : self.end + _NEAR])

    @property
    def result(self) -> Node:
        return self.read.sides[-1].bare

    @property
    def bare(self) -> bool:
        return not self.read.relations

    @property
    def equated(self) -> bool:
        return bool(self.read.relations) and set(self.read.relations) <= {"=", "≈"}

    @property
    def name(self) -> str | None:
        """The unknown that it solves for."""
        return self.read.sides[0].key if self.equated and not self.result.free else None

    @property
    def is_working(self) -> bool:
        """A calculation, or an equation that is not yet solved."""
        return self.equated and self.name is None

    @property
    def comes_to(self) -> set[Fraction]:
        last = self.read.sides[-1]
        return figures(self.passage[last.start : last.end]) if is_literal(last) else set()

    @property
    def starts_from(self) -> set[Fraction]:
        return figures(self.passage[self.start : self.read.sides[-1].start])

    @property
    def denied(self) -> bool:
        return bool(
            answer_words.DENIED_BEFORE.search(self.before)
            or answer_words.DENIED_AFTER.match(self.after)
        )

    def is_bound(self, problem: str) -> bool:
        if not self.bare:
            return False
        if answer_words.INCLUSIVE_BEFORE.search(self.before):
            around = answer_words.INCLUSIVE_BEFORE.sub("", self.before) + self.after
            return not answer_words.ASKS_FOR_AN_EXTREME.search(f"{problem.lower()} {around}")
        return bool(
            answer_words.STRICT_BEFORE.search(self.before)
            or answer_words.BOUND_AFTER.match(self.after)
        )


def values_in(passage: str) -> list[Value]:
    """In order. In prose, a letter with no figure beside it is a word and not a value."""
    starts = [0, *(end.end() for end in _SENTENCE_END.finditer(passage))]
    values = []
    for line in _LINE.finditer(passage):
        # The spaces keep every position as it is in the passage.
        text = " " * line.start() + line[0].replace("\n", " ")
        alone = line[0] == passage or re.search(r"[=\d]", line[0])
        found = maths_in(text) if alone and not answer_words.CONSEQUENCE.search(line[0]) else None
        if found is None:
            # Read as it stands, "5 out" would be the start of a phrase that has no value.
            found = in_prose(text.replace("out of", "from  "))
        for one in found:
            values.append(Value(passage, one, starts[bisect_right(starts, one.start) - 1]))
    return values


def last_sentence(passage: str) -> int:
    """Where it starts."""
    return max((end.end() for end in _SENTENCE_END.finditer(passage.rstrip()[:-1])), default=0)


def between(first: Value, second: Value) -> str:
    return answer_words.plain(first.passage[first.end : second.start])


def without_checks(values: list[Value], given: set[Fraction], key: set[Fraction]) -> list[Value]:
    """Without the sums that only test a result, by working back to a figure that was known."""
    kept: list[Value] = []
    known, checking = set(given), -1
    for place, value in enumerate(values):
        if kept and answer_words.CHECK.search(
            between(values[place - 1], value) + value.text[:4].lower()
        ):
            checking = _end_of_check(values[place:], known)
        sides = value.read.sides
        trivial = value.equated and len(sides) == 2 and sides[0] == sides[1]
        if kept and (value.start <= checking or trivial or _undoes(value, kept[-1], known, key)):
            continue
        kept.append(value)
        known |= figures(value.text) if value.read.sides[0].free else value.starts_from
    return kept


def _end_of_check(values: list[Value], known: set[Fraction]) -> int:
    """A check is its sentence, and the bare sums after it if they lead to a known figure."""
    end = values[0].start
    for last, value in pairwise(values):
        if value.sentence == values[0].sentence:
            end = value.start
        elif (last.is_working and last.comes_to & known) or _has_words(last, value):
            break
        elif value.is_working and value.comes_to & known:
            end = value.start
    return end


def _has_words(first: Value, second: Value) -> bool:
    gap = answer_words.plain(first.passage[first.read.end : second.start])
    return bool(re.search(r"[a-z]{3}|[\u4e00-\u9fff]{2}", gap))


def _undoes(value: Value, last: Value, known: set[Fraction], key: set[Fraction]) -> bool:
    """Whether it is the last sum in reverse, or puts a root back in its equation.

    With words before it, such a sum may as well be a further step, and so the key decides.
    """
    if not (value.is_working and last.comes_to and last.comes_to <= value.starts_from):
        return False
    if value.read.sides[0].free or not value.comes_to or value.comes_to == last.comes_to:
        return False
    if _has_words(last, value) and last.comes_to != key:
        return False
    if last.name or re.match(r".{0,12}[✓✔√]", value.after):
        return figures(value.text) - last.comes_to <= known
    return figures(value.text) == figures(last.text) and len(figures(last.text)) > 2
