"""What a solution or a sentence comes to, where it commits to anything."""

import re
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from thinkpause.checking.absolute import size_of
from thinkpause.checking.maths.evaluate import value_of
from thinkpause.checking.numbers import figures
from thinkpause.checking.passages import breaks_off, readable
from thinkpause.checking.reader import answer_words, words
from thinkpause.checking.reader.answer_forms import read_answer, spellings
from thinkpause.checking.reader.answer_values import (
    Value,
    between,
    values_in,
    without_checks,
)
from thinkpause.checking.reader.tree import is_literal

Run = list[Value]
"""Values that are listed together."""

_PLAIN_FIGURE = re.compile(r"-?\d{1,30}(?:\.\d{1,30})?")
_LIST_GAP = re.compile(r"(?:[^\W\d]{0,12}\)? ?(?=[,、和]|and))?[\s,、&]*(?:and|和|且|\\\\)?\s*")
_PARALLEL = re.compile(r"[^\W\d][^\d,=]*\d[\d.,/]*[^\d,=]*")
_OUT_OF = re.compile(r" out of \d+")
_LEADS_TO_AN_ASIDE = words.PREPOSITIONS | {"of", "to", "her", "his", "their", "those", "these"}


class Asked(NamedTuple):
    """What is known of the question."""

    problem: str = ""
    parts: int = 1
    """How many values the answer has."""
    key: str = ""
    """It decides only between two forms of one result, or whether a reversed sum is a check."""


def conclusion(passage: str, asked: Asked, working: str = "", ended: bool = True) -> str | None:
    """The stretch of `passage` that is its answer. None for a denial, a bound, a hedge or working
    that breaks off.

    The problem, and the `working` before the passage, show which figures were given and which were
    worked out. `ended` says that a full stop or more text followed the passage.
    """
    if _PLAIN_FIGURE.fullmatch(passage):
        return passage
    text = readable(passage)
    found = values_in(text)
    if not found:
        return passage
    if breaks_off(text, found[-1], ended):
        return None
    given, key, parts = figures(asked.problem), figures(asked.key), asked.parts
    values = _standing(without_checks(found, given, key), asked.problem)
    if not values:
        return None
    earlier = values_in(readable(working)) if working and len(values) > 1 else []
    chosen = _chosen(values, parts, given, [*without_checks(earlier, given, key), *values])
    if _is_hedged(text, chosen, parts):
        return None
    if len(chosen) == 1 and (exact := _before_rounding(chosen[0], key)):
        return exact
    whole = len(chosen) == len(found) and "\n" not in text and text == spellings(passage)[0]
    as_written = whole and not _is_worked_out(chosen[0]) and read_answer(passage)
    return passage if as_written else _written(chosen)


def _standing(values: list[Value], problem: str) -> list[Value]:
    """Without what is denied or is only a bound. Empty if the passage ends with no more."""
    standing: list[Value] = []
    for place, value in enumerate(values):
        follows = place and values[place - 1] not in standing[-1:]
        in_range = follows and re.fullmatch(
            r"\W*(?:and|or|和)\W*", between(values[place - 1], value)
        )
        if value.denied:
            roots = [one for one in standing if one.name and one.name == standing[-1].name]
            if roots and len(roots) > 1 and value.result in [one.result for one in roots]:
                standing = [one for one in standing if one.result != value.result]
                continue
        elif not value.is_bound(problem) and not (in_range and value.bare):
            standing.append(value)
            continue
        elsewhere = not standing or standing[-1].sentence != value.sentence
        retracts = standing and standing[-1].result == value.result
        if place == len(values) - 1 and (retracts or (elsewhere and not value.name)):
            return []
    return standing


def _chosen(values: list[Value], parts: int, given: set[Fraction], history: list[Value]) -> Run:
    worked = [one for one in history if one.equated]
    latest = worked[-1].comes_to if worked else set()
    inputs = given.union(*(one.starts_from for one in worked)) - latest
    runs = _runs(values, parts, inputs)

    def is_input(run: Run) -> bool:
        return all(one.bare and one.comes_to and one.comes_to <= inputs for one in run)

    def is_aside(run: Run) -> bool:
        return not _LEADS_TO_AN_ASIDE.isdisjoint(run[0].before.split()[-1:])

    while len(runs) > 1 and is_input(runs[-1]) and is_aside(runs[-1]):
        runs.pop()
    sentence = _without_reasons([r for r in runs if r[-1].sentence == runs[-1][-1].sentence])
    if parts == 1 and not all(map(is_aside, closing := _last_clause(sentence))):
        sentence = closing
    new = [run for run in sentence if not is_input(run)] or sentence
    if parts > 1:
        return _several(new, values, parts)
    if _are_parallel(new):
        return [one for run in new for one in run]
    new = _last_clause(new)
    for prefer in (
        lambda run: not run[-1].bare,
        lambda run: not re.search(r"out of (?:\w+ )?$", run[0].before),
        lambda run: bool(latest) and run[-1].comes_to == latest,
        # In "she pays $18 for 3 pens", a figure after a preposition only describes the answer.
        lambda run: not is_aside(run),
        lambda run: bool(re.search("[$€£¥元]", run[-1].text)),
    ):
        new = list(filter(prefer, new)) or new
    return [one for run in new for one in run] if _are_rivals(new) else new[-1]


def _are_rivals(runs: list[Run]) -> bool:
    """Whether bare figures of one kind are left, with no word that makes the last a result."""
    if len(runs) < 2 or not _are_alike(runs[-2][-1], runs[-1][0]):
        return False
    return not answer_words.RESULT.search("".join(runs[-1][0].before.split()[-1:]))


def _are_alike(first: Value, second: Value) -> bool:
    units = {one.text[one.end - one.start :].strip() for one in (first, second)}
    return first.bare and second.bare and (len(units) == 1 or units <= {"", "also", "if"})


def _runs(values: list[Value], parts: int, inputs: set[Fraction]) -> list[Run]:
    runs = [values[:1]]
    for first, second in pairwise(values):
        if _are_listed(first, second, parts, inputs):
            runs[-1].append(second)
        else:
            runs.append([second])
    return runs


def _are_listed(first: Value, second: Value, parts: int, inputs: set[Fraction]) -> bool:
    gap = between(first, second)
    if answer_words.CONSEQUENCE.search(gap):
        return False
    if answer_words.ALTERNATIVE.search(gap) and len(gap) < 30:
        return True
    if gap.strip() == "to":
        return not first.comes_to <= inputs
    if not _LIST_GAP.fullmatch(gap) or (first.is_working and not second.is_working):
        return False
    if second.is_working:
        return parts > 1 and first.is_working and "\n" not in gap and not _feeds(first, second)
    if "\n" not in gap:
        return True
    figure = all(len(one.read.sides) <= 2 and is_literal(one.result) for one in (first, second))
    if first.bare or second.bare:
        # A sum that is written in a column has an operator before a line.
        column = any(re.match(r"[-+×x]", one.text) for one in (first, second))
        return _are_alike(first, second) and figure and not column
    return figure and first.name is not None and _letter(first) == _letter(second)


def _feeds(first: Value, second: Value) -> bool:
    return bool(first.comes_to & second.starts_from)


def _letter(value: Value) -> str:
    """The same for `x`, `x_1` and `x_2`."""
    return (value.name or "").partition("_")[0]


def _without_reasons(runs: list[Run]) -> list[Run]:
    """In "86, because 200 - 114 = 86" the answer comes first."""
    for place, (first, second) in enumerate(pairwise(runs), 1):
        reason = answer_words.REASON.search(between(first[-1], second[0]) + second[0].text[:1])
        if reason and _last_clause(runs[place:]) == runs[place:]:
            return runs[:place]
    return runs


def _last_clause(runs: list[Run]) -> list[Run]:
    for place in range(len(runs) - 1, 0, -1):
        if answer_words.CONSEQUENCE.search(between(runs[place - 1][-1], runs[place][0])):
            return runs[place:]
    return runs


def _are_parallel(runs: list[Run]) -> bool:
    """Whether they are the parts of one answer, as in "Ann has 4 pens, Bob has 3 pens"."""
    first, last = runs[0][0], runs[-1][-1]
    clauses = first.passage[first.sentence : last.read.end].strip().split(", ")
    if len(runs) < 2 or len(clauses) != len(runs) or not all(map(_PARALLEL.fullmatch, clauses)):
        return False
    leads = {re.split(r"[$\d]", clause)[0].strip().rpartition(" ")[2] for clause in clauses}
    return len(leads) == 1 or all(":" in clause for clause in clauses)


def _several(sentence: list[Run], values: list[Value], parts: int) -> Run:
    """An answer with several parts, which working may reach one at a time."""
    last = sentence[-1]
    if len(last) > 1 or not (last[0].equated or last[0].bare) or not last[0].comes_to:
        return last
    if last[0].name:
        solved = {one.name: one for one in values if one.name}
        roots = {one.result: one for one in values if _letter(one) == _letter(last[0])}
        return list(roots.values()) if len(solved) < parts else list(solved.values())[-parts:]
    together = [one for run in _last_clause(sentence) for one in run]
    if len(together) > 1 and all(one.bare for one in together):
        return together
    return list({one.result: one for one in values}.values())[-parts:]


def _is_hedged(text: str, chosen: Run, parts: int) -> bool:
    if parts == 1 and answer_words.ONE_OF_SEVERAL.search(chosen[0].before):
        return True
    return bool(answer_words.UNSURE.search(answer_words.plain(text[chosen[0].sentence :])))


def _written(chosen: Run) -> str:
    """The chosen values as they were written."""
    first, last = chosen[0], chosen[-1]
    text = first.passage
    if len(chosen) == 1 and (share := _OUT_OF.match(text, first.read.end)):
        return first.text + share[0]
    if len(chosen) == 2 and text[first.read.end : last.start] == ",":
        return text[first.start : last.read.end]  # a decimal comma, it may be
    joiner = " or " if len(chosen) > 1 and "or" in between(first, chosen[1]).split() else ", "
    return joiner.join(map(_result, chosen))


def _before_rounding(value: Value, key: set[Fraction]) -> str | None:
    """The fraction in `1/2 + 1/3 = 5/6 = 0.83`, if the key is one."""
    if not value.equated or len(value.read.sides) < 2 or value.comes_to == key:
        return None
    exact, rounded = value.read.sides[-2:]
    a, b, written = value_of(exact), value_of(rounded), value.passage[exact.start : exact.end]
    close = a is not None and b is not None and 20 * size_of(a - b) <= size_of(a)
    return written if close and is_literal(exact) and figures(written) == key else None


def _is_worked_out(value: Value) -> bool:
    """Whether it is a chain such as `4x = 4(43) = 172`, of which only the end counts."""
    sides = value.read.sides
    if not value.equated or sides[0].key:
        return False
    if len(sides) > 2:
        return not sides[-2].free or "\n" in value.text
    return sides[0].op == "unread"


def _result(value: Value) -> str:
    last = value.read.sides[-1]
    written = value.passage[last.start : last.end] if _is_worked_out(value) else value.text
    return " ".join(written.split())
