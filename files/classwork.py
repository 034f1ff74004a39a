"""A file as the pieces of work that `check` marks, with a class's table read as it is meant."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from thinkpause.files import forms
from thinkpause.files.columns import GOLD_NAMES, is_blank, is_no_key, normal
from thinkpause.files.entries import Entry, Pupil, has_pupils, labels_of, pupil_of
from thinkpause.files.filling import cells_of, filled_down, words_of
from thinkpause.files.lines import MAX_READ_CHARACTERS
from thinkpause.files.rows import ReadOptions, Row, columns_taken, read_rows

CLASS_ROWS = 5_000
"""A table of more rows is no class's, and is read without looking ahead."""
Note = Callable[[str], None]

_LIKE_A_KEY = re.compile(
    r".*(answers?|ans|key|scheme|答案)|(correct|right|expected|official|teacher|正确|标准|参考).*"
)
_A_MARK = re.compile(r"yes|no|y|n|true|false|right|wrong|(in)?correct|[✓✔✗✘对错是否]", re.I)
_TOTALS = {
    "total",
    "totals",
    "average",
    "mean",
    "outof",
    "maxmarks",
    "合计",
    "总计",
    "平均",
    "平均分",
}


def read_entries(
    path: str | os.PathLike[str], options: ReadOptions, on_note: Note
) -> Iterator[Entry]:
    """Each piece of work in a file. `on_note` is told which column was taken for what."""
    rows = read_rows(path, options, on_note=on_note)
    head, whole = _look_ahead(rows)
    if whole and any(map(has_pupils, head)):
        head = _without_totals(head, on_note)
    if form := forms.form_of(head):
        on_note(form.described())
        yield from (replace(cell, in_class=whole) for cell in form.entries(chain(head, rows)))
        return
    doubt, in_class = None, whole and any(map(has_pupils, head))
    if whole:
        head = filled_down(head, on_note)
        doubt = _doubt_about_key(head)
    told, namesakes = False, _namesakes(head) if in_class else {}
    for row in chain(head, rows):
        if not (told or row.error):
            told = True
            for text in filter(None, [columns_taken(row)]):
                on_note(text)
        attempts = list(row.attempts())
        for number, attempt in enumerate(attempts, 1):
            marks = [row.layout.epoch] * (row.layout.epoch > 1) + [number] * (len(attempts) > 1)
            name = "#".join(map(str, [row.id, *marks])) if marks else row.id
            pupil = namesakes.get(row.position) or pupil_of(row)
            yield Entry(attempt, name, pupil, doubt=doubt, in_class=in_class)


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


def _without_totals(rows: Sequence[Row], on_note: Note) -> list[Row]:
    totals = [row for row in rows if labels_of(row) & _TOTALS and not cells_of(row, "problem")]
    for row in totals:
        on_note(f"row {row.number} holds totals, and is left out")
    return [row for row in rows if row not in totals]


def _namesakes(rows: Sequence[Row]) -> dict[int, Pupil]:
    """By position. Where only a name tells pupils apart, a problem done twice means two of them."""
    done = Counter[tuple[object, str]]()
    first_rows: dict[tuple[object, int], int] = {}
    found = {}
    for row in rows:
        pupil, problem = pupil_of(row), words_of(row, "problem")
        if not (pupil.number or pupil.email) and re.search(r"\d", problem):
            done[pupil.key, problem] += 1
            if (times := done[pupil.key, problem]) > 1:
                first = first_rows.setdefault((pupil.key, times), row.number)
                found[row.position] = replace(pupil, row=first)
    return found


def _doubt_about_key(rows: Iterable[Row]) -> str | None:
    """Why a plain `Answer` may be the pupil's own, if there is a sign of that."""
    choose = "name the key with --column answer=NAME, or give --column answer=none"
    answers = defaultdict(set)
    for row in rows:
        plain = [
            name for name in cells_of(row, "answer") if normal(name) not in {*GOLD_NAMES, "key"}
        ]
        if "answer" in row.options.columns or row.columns_for("own_answer") or not plain:
            continue
        for name, cell in row.fields.items():
            unread = not row.options.known(name) and _LIKE_A_KEY.fullmatch(normal(name))
            if unread and not (is_blank(cell) or _A_MARK.fullmatch(str(cell).strip())):
                return f"'{plain[0]}' and '{name}' could each be the right answer; {choose}"
        problem = words_of(row, "problem")
        if re.search(r"\d", problem) and not is_no_key(answer := words_of(row, "answer")):
            answers[problem].add(answer)
            if len(answers[problem]) > 1:
                differs = f"differs between rows with the same problem (see row {row.number})"
                return f"'{plain[0]}' {differs}, so it may hold the pupils' answers; {choose}"
    return None
