"""A file as the pieces of work that `check` marks, with a class's table read as it is meant."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from thinkpause.files import forms
from thinkpause.files.columns import GOLD_NAMES, PUPIL_ROLES, is_blank, is_no_key, normal
from thinkpause.files.entries import Entry, has_pupils, pupil_of
from thinkpause.files.lines import MAX_READ_CHARACTERS
from thinkpause.files.rows import ReadOptions, Row, columns_taken, read_rows

CLASS_ROWS = 5_000
"""A table of more rows is no class's, and is read without looking ahead."""
Note = Callable[[str], None]

_LIKE_A_KEY = re.compile(
    r".*(answers?|ans|key|scheme|答案)|(correct|right|expected|official|teacher|正确|标准|参考).*"
)
_A_MARK = re.compile(r"yes|no|y|n|true|false|right|wrong|(in)?correct|[✓✔✗✘对错是否]", re.I)
_WORK = ("steps", "solution", "own_answer")


def read_entries(
    path: str | os.PathLike[str], options: ReadOptions, on_note: Note
) -> Iterator[Entry]:
    """Each piece of work in a file. `on_note` is told which column was taken for what."""
    rows = read_rows(path, options, on_note=on_note)
    head, whole = _look_ahead(rows)
    if form := forms.form_of(head):
        on_note(form.described())
        yield from (replace(cell, in_class=whole) for cell in form.entries(chain(head, rows)))
        return
    doubt, in_class = None, whole and any(map(has_pupils, head))
    if whole:
        head = _filled_down(head, on_note)
        doubt = _doubt_about_key(head)
    told = False
    for row in chain(head, rows):
        if not (told or row.error):
            told = True
            for text in filter(None, [columns_taken(row)]):
                on_note(text)
        attempts = list(row.attempts())
        for number, attempt in enumerate(attempts, 1):
            marks = [row.layout.epoch] * (row.layout.epoch > 1) + [number] * (len(attempts) > 1)
            name = "#".join(map(str, [row.id, *marks])) if marks else row.id
            yield Entry(attempt, name, pupil_of(row), doubt=doubt, in_class=in_class)


def _look_ahead(rows: Iterator[Row]) -> tuple[list[Row], bool]:
    """The first rows of a table or of named work, and whether they are all of them."""
    head, size = [], 0
    for row in rows:
        head.append(row)
        size += sum(len(str(cell)) for cell in row.fields.values())
        data_set = row.delimiter is None and (row.layout.tool or not has_pupils(row))
        if data_set or len(head) > CLASS_ROWS or size > MAX_READ_CHARACTERS:
            return head, False
    return head, True


def _cells(row: Row, *roles: str) -> dict[str, Any]:
    """The filled cells of these roles."""
    names = (name for role in roles for name in row.columns_for(role))
    return {name: row.fields[name] for name in names if not is_blank(row.fields.get(name))}


def _text(row: Row, role: str) -> str:
    return " ".join(" ".join(map(str, _cells(row, role).values())).split())


def _worked(row: Row) -> bool:
    numbered = (cell for name, cell in row.fields.items() if re.match("step|步骤", normal(name)))
    return bool(_cells(row, *_WORK)) or not all(map(is_blank, numbered))


def _filled_down(rows: Sequence[Row], on_note: Note) -> list[Row]:
    """Teachers write a name or a problem once, and saving as CSV empties merged cells."""
    good = [row for row in rows if not row.error]
    if not good or good[0].delimiter is None or not any(map(has_pupils, good)):
        return list(rows)
    by_problem = any(
        _cells(row, *PUPIL_ROLES) and _worked(row) and not _cells(row, "problem") for row in good
    )
    filled = _without_headings(rows)
    for at in range(1, len(filled)):
        above, row = filled[at - 1], filled[at]
        if row.error or above.error or _cells(row, "problem") or not _cells(above, "problem"):
            continue
        if by_problem or not _cells(row, *PUPIL_ROLES):
            filled[at] = _with(row, _cells(above, "problem", "answer"))
    done = {(pupil_of(row).key, _text(row, "problem")) for row in filled}
    kept = filled[:1]
    for row in filled[1:]:
        above = kept[-1]
        # Where the pupil above has done this problem already, the row is somebody else's.
        pair = pupil_of(above).key, _text(row, "problem")
        if not (row.error or _cells(row, *PUPIL_ROLES) or pair in done):
            done.add(pair)
            row = _with(row, _cells(above, *PUPIL_ROLES))
        kept.append(row)
    kept = _with_shared_keys(kept)
    before = {row.number: row.fields for row in rows}
    if changed := [str(row.number) for row in kept if row.fields != before[row.number]]:
        listed = ", ".join(changed[:8]) + ", ..." * (len(changed) > 8)
        on_note(f"a blank name, problem or key is filled in from the rows above (rows {listed})")
    return kept


def _with(row: Row, cells: dict[str, Any]) -> Row:
    """`row` with `cells` in its blank places."""
    added = {name: cell for name, cell in cells.items() if is_blank(row.fields.get(name))}
    return replace(row, fields={**row.fields, **added})


def _without_headings(rows: Sequence[Row]) -> list[Row]:
    """A name or a problem on a row of its own belongs to the row below, if that lacks it."""
    kept = list(rows[:1])
    for row in rows[1:]:
        above = kept[-1]
        heads = [roles for roles in (PUPIL_ROLES, ("problem",)) if _cells(above, *roles)]
        lone = len(heads) == 1 and not _worked(above) and not _cells(row, *heads[0])
        # Under a problem, a name with no working is a pupil who left it blank.
        if lone and not row.error and (heads[0] == ("problem",) or _cells(row, "problem")):
            kept[-1] = _with(row, _cells(above, *heads[0], "answer"))
        else:
            kept.append(row)
    return kept


def _with_shared_keys(rows: Sequence[Row]) -> list[Row]:
    """A column that can only be the key needs filling in just once for each problem."""
    keys: dict[str, dict[str, Any]] = {}
    shared = []
    for row in rows:
        cells = {n: c for n, c in _cells(row, "answer").items() if normal(n) in GOLD_NAMES}
        problem = _text(row, "problem")
        if cells and re.search(r"\d", problem):
            keys[problem] = cells
        shared.append(_with(row, keys.get(problem, {})))
    return shared


def _doubt_about_key(rows: Iterable[Row]) -> str | None:
    """Why a plain `Answer` may be the pupil's own, if there is a sign of that."""
    choose = "name the key with --column answer=NAME, or give --column answer=none"
    answers = defaultdict(set)
    for row in rows:
        plain = [name for name in _cells(row, "answer") if normal(name) not in {*GOLD_NAMES, "key"}]
        if "answer" in row.options.columns or row.columns_for("own_answer") or not plain:
            continue
        for name, cell in row.fields.items():
            unread = not row.options.known(name) and _LIKE_A_KEY.fullmatch(normal(name))
            if unread and not (is_blank(cell) or _A_MARK.fullmatch(str(cell).strip())):
                return f"'{plain[0]}' and '{name}' could each be the right answer; {choose}"
        problem = _text(row, "problem")
        if re.search(r"\d", problem) and not is_no_key(answer := _text(row, "answer")):
            answers[problem].add(answer)
            if len(answers[problem]) > 1:
                differs = f"differs between rows with the same problem (see row {row.number})"
                return f"'{plain[0]}' {differs}, so it may hold the pupils' answers; {choose}"
    return None
