"""Whether a final answer is the expected one."""

import math
import re
from decimal import Decimal
from typing import NamedTuple

from thinkpause.checking import limits
from thinkpause.checking.asked_units import as_asked
from thinkpause.checking.conclusion import Asked, conclusion
from thinkpause.checking.passages import is_taken_back
from thinkpause.checking.reader.answer_choices import choice_of, choices_in, same_words
from thinkpause.checking.reader.answer_forms import (
    Answer,
    maths_in,
    read_answer,
    spellings,
    wording,
)
from thinkpause.checking.reader.answers import reply_only, statement_in, unwrapped
from thinkpause.checking.reader.tree import Unreadable
from thinkpause.checking.real_sets import same_set
from thinkpause.checking.sameness import same_answer

VERSION = 3
"""Raised whenever a reply could get another grade, so that a study never mixes two kinds."""

ANSWER_CHARACTERS = 5_000
"""A longer answer is not read. Neither is a text past `limits.SOLUTION_CHARACTERS`."""

Given = str | int | float | None

_WORKING_CHARACTERS = 600
_TOO_MANY_DIGITS = re.compile(rf"(?<!\d)\d{{{limits.DIGITS + 1}}}")
_OFFERS_ANOTHER = re.compile(r"(?:\bor(?: else| maybe)?(?: the)?|或者?|</answer>)[\s,]*$", re.I)
_QUOTED = r"""(?:'([^']+)'|"([^"]+)")"""
_PRINTED_LIST = re.compile(rf"\[\s*(?:(?:{_QUOTED})\s*,?\s*)+\]")


class Mark(NamedTuple):
    answer: str | None
    """What was taken as the answer. None if the text commits to none."""
    correct: bool | None


class _Said(NamedTuple):
    """The passage that holds an answer, with the text before and after it."""

    passage: str
    working: str = ""
    rest: str = ""


def final_answer(text: str) -> str | None:
    """The answer that a reply or a line states, without its label or markup."""
    said = _stated(_reply(text))
    return said.passage if said else None


def answer_in(text: str, problem: str = "") -> str | None:
    """What a text comes to, whether or not it labels an answer. None if it commits to none."""
    said = _said(text)
    if not 0 < len(said.passage) <= ANSWER_CHARACTERS or _is_in_doubt(said):
        return None
    return conclusion(said.passage, Asked(problem), said.working, bool(said.rest))


def grade(expected: str | int | float, given: Given, problem: str = "") -> bool | None:
    """Whether two answers are the same. None if `given` commits to none, or one can't be read.

    Either may be a bare answer, a sentence, or a whole solution. The `problem` helps to tell the
    answer from figures that a sentence only repeats, and shows which unit was asked for.
    """
    return mark(expected, given, problem).correct


def mark(expected: str | int | float, given: Given, problem: str = "") -> Mark:
    """As `grade`, together with what was taken as the given answer."""
    said, problem = _said(given), problem[-limits.STEP_CHARACTERS :]
    marks = [_mark(key, said, problem) for key in keys_in(expected)]
    return max(marks, key=lambda one: (one.correct is True, one.correct is False))


def keys_in(expected: str | int | float) -> list[str]:
    """The answers that a key accepts. A CSV file keeps a list of them in its printed form."""
    if isinstance(expected, str) and _PRINTED_LIST.fullmatch(expected.strip()):
        listed = ((a or b).replace("\\\\", "\\") for a, b in re.findall(_QUOTED, expected))
        return [_said(key).passage for key in listed]
    return [_said(expected).passage]


def _reply(text: str) -> str:
    return reply_only(text) if len(text) <= limits.SOLUTION_CHARACTERS else ""


def _stated(reply: str) -> _Said | None:
    reply = reply[-limits.STEP_CHARACTERS :]
    if not (found := statement_in(reply)):
        return None
    working = _last_lines(reply[: found.start], _WORKING_CHARACTERS)[-ANSWER_CHARACTERS:]
    return _Said(found.answer.text.replace(r"\$", "$"), working, reply[found.end :])


def _last_lines(text: str, most: int) -> str:
    return text if len(text) <= most else text[text.find("\n", -most) + 1 :]


def _said(answer: Given) -> _Said:
    if isinstance(answer, str):
        reply = _reply(answer).strip()
        # Of a long text that states no answer, only the last lines can hold one.
        lines = _last_lines(reply, ANSWER_CHARACTERS)
        return _stated(reply) or _Said(unwrapped(lines), rest="." * lines.endswith((".", "。")))
    if isinstance(answer, int) and answer.bit_length() > 4 * limits.DIGITS:
        return _Said("")
    if answer is None or (isinstance(answer, float) and not math.isfinite(answer)):
        return _Said("")
    return _Said(format(Decimal(repr(answer)), "f") if isinstance(answer, float) else str(answer))


def _is_in_doubt(said: _Said) -> bool:
    """Whether a stated answer is taken back, or is only the last of several that are offered."""
    if _OFFERS_ANOTHER.search(said.working[-40:]) and (other := _stated(said.working)):
        return wording(other.passage) != wording(said.passage)
    return is_taken_back(said.rest)


def _mark(want: str, said: _Said, problem: str) -> Mark:
    got = said.passage
    if not want or not got or max(len(want), len(got)) > ANSWER_CHARACTERS:
        return Mark(None, None)
    if _is_in_doubt(said):
        return Mark(None, None)
    if wording(want) == wording(got):
        return Mark(got, True)
    if _TOO_MANY_DIGITS.search(f"{want} {got}"):
        return Mark(None, None)
    last_line = got.rpartition("\n")[2].strip()
    if (choice := choice_of(want)) and (picked := choices_in(last_line)) is not None:
        return Mark(last_line, picked == {choice} if picked else None)
    try:
        if maths_in(want) is None:
            want = conclusion(want, Asked()) or want
        wanted = read_answer(want)
        if not wanted and re.search(r"[^\W\d]", want):
            return Mark(last_line, _same_set(want, last_line) or same_words(want, last_line))
        parts = min(map(_parts, wanted), default=1)
        answer = conclusion(got, Asked(problem, parts, want), said.working, bool(said.rest))
        return Mark(answer, _same(want, wanted, answer, problem) if answer else None)
    except (Unreadable, ArithmeticError):
        return Mark(None, None)


def _parts(answer: Answer) -> int:
    first = answer.parts[0].bare
    return len(first.args if len(answer.parts) == 1 and first.op == "tuple" else answer.parts)


def _same_set(want: str, got: str) -> bool | None:
    sets = [same_set(a, b) for a in spellings(want) for b in spellings(got)]
    return any(sets) or (False if False in sets else None)


def _same(want: str, wanted: list[Answer], got: str, problem: str) -> bool | None:
    as_sets = wording(want) == wording(got) or _same_set(want, got)
    # A long decimal may stand for the bound that it was rounded from, which is decided below.
    if as_sets or (as_sets is False and not re.search(r"\.\d\d", want + got)):
        return as_sets
    stated = read_answer(got)
    if not wanted or not stated:
        return None
    return any(
        same_answer(key, b) for a in wanted for b in stated for key in as_asked(a, b, problem)
    )
