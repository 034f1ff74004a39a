"""The labelled sets that `bench` reads, each in its own row format."""

import hashlib
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from thinkpause.checking.grading import grade
from thinkpause.checking.steps import solution_steps, split_steps
from thinkpause.errors import InputError
from thinkpause.files.columns import as_list
from thinkpause.files.rows import Row

_LABELS = ("label", "first_error", "mistake_index")
_NOTED_RESULT = re.compile(r"<<[^<>=]*\d[-+*/][^<>=]*=(\d+)>>(\d+)(?![\d,]*[.,/]?\d)")


@dataclass(frozen=True)
class Labelled:
    id: str
    problem: str
    steps: list[str]
    first_error: int | None
    """None for a clean solution."""

    @property
    def set_aside(self) -> bool:
        """True for about a third of all problems, by a hash of their text."""
        return hashlib.blake2b(self.problem.encode(errors="replace")).digest()[0] % 3 == 0


def some_of_each(solutions: Iterator[Labelled], limit: int | None) -> Iterator[Labelled]:
    """The first wrong and the first clean ones in turn, since a set may be sorted by its label."""
    if limit is None:
        yield from solutions
        return
    wrong: list[Labelled] = []
    clean: list[Labelled] = []
    for one in solutions:
        kind = clean if one.first_error is None else wrong
        if len(kind) < limit:
            kind.append(one)
        if 2 * min(len(wrong), len(clean)) >= limit:
            break
    yield from [one for pair in zip_longest(wrong, clean) for one in pair if one][:limit]


def labelled(row: Row, *, plant: bool = False) -> Iterator[Labelled]:
    """The solutions in a row: none if it is known to be wrong but does not say where."""
    name = str(row.get("uid") or row.id)
    if row.error:
        raise InputError(row.error)
    if (marks := as_list(row.get("gold_step_score"))) is not None:
        steps = as_list(row.get("gold_step"))
        if not isinstance(steps, list) or not isinstance(marks, list):
            raise InputError("gold_step and gold_step_score must be lists")
        wrong = (index for index, mark in enumerate(marks) if str(mark).strip() != "1")
        yield Labelled(name, row.problem(), list(map(str, steps)), next(wrong, None))
    elif key := _label_column(row):
        steps = row.steps() or split_steps(row.solution() or "")
        if not steps:
            raise row.missing("steps")
        label = _label(row.get(key), len(steps))
        unmarked = key == "mistake_index" and str(row.get("answer")) != str(row.get("target"))
        if label is not None or not unmarked:
            yield Labelled(name, row.problem(required=not row.layout.tool), steps, label)
    elif recorded := {
        k: v for k, v in row.fields.items() if isinstance(v, dict) and "is_correct" in v
    }:
        for model, one in recorded.items():
            if one["is_correct"]:
                yield Labelled(
                    f"{name}/{model}", row.problem(), split_steps(str(one.get("solution"))), None
                )
    elif row.layout.responses and (answer := row.answer()):
        # A log has no step labels, so only a response with the right answer is of use, as clean.
        for number, attempt in enumerate(row.attempts(), 1):
            if grade(answer, text := attempt.solution() or ""):
                yield Labelled(f"{name}/{number}", row.problem(), solution_steps(text), None)
    else:
        yield _reference(row, name, plant)


def _label_column(row: Row) -> str | None:
    if (named := row.options.columns.get("label")) and row.get(named, ...) is ...:
        raise row.missing("label")
    return named or next((key for key in _LABELS if row.get(key, ...) is not ...), None)


def _label(value: Any, steps: int) -> int | None:
    text = "" if value is None else str(value).strip().removesuffix(".0")
    if text.lower() in ("", "-1", "null", "none"):
        return None
    if not text.isdecimal() or len(text) > 6 or int(text) >= steps:
        raise InputError(f"the label {text[:20]!r} is not -1 or a step from 0 to {steps - 1}")
    return int(text)


def _reference(row: Row, name: str, plant: bool) -> Labelled:
    """A set's own worked solution, which counts as clean."""
    answer = row.get("answer")
    worked = isinstance(answer, str) and ("####" in answer or row.get("subject") is not None)
    if not worked:
        raise InputError(
            "the row has no label (label, first_error, mistake_index or gold_step_score)"
        )
    steps = split_steps(row.solution() or answer)
    generator = random.Random(row.problem())
    slips = [(at, match) for at, step in enumerate(steps) for match in _NOTED_RESULT.finditer(step)]
    if not plant or not slips or generator.random() < 0.5:
        return Labelled(name, row.problem(), steps, None)
    at, match = generator.choice(slips)
    wrong = str(int(match[1]) + generator.choice([1, 2, 3, 10, 100]))
    step = steps[at]
    steps[at] = f"{step[: match.start(1)]}{wrong}>>{wrong}{step[match.end() :]}"
    # Without the notes, the slip has to be found in the prose.
    return Labelled(name, row.problem(), [re.sub("<<[^<>]*>>", "", step) for step in steps], at)
