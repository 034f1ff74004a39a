"""What a teacher writes once for several rows: a name, a problem or a key."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from thinkpause.files.columns import GOLD_NAMES, PUPIL_ROLES, Merged, is_blank, normal
from thinkpause.files.entries import has_pupils, pupil_of
from thinkpause.files.row import Row

_WORK = ("steps", "solution", "own_answer")


def cells_of(row: Row, *roles: str) -> dict[str, Any]:
    """The filled cells of these roles."""
    names = (name for role in roles for name in row.columns_for(role))
    return {name: row.fields[name] for name in names if not is_blank(row.fields.get(name))}


def _keys(row: Row) -> dict[str, Any]:
    """The filled cells that can only be the key."""
    return {
        name: cell for name, cell in cells_of(row, "answer").items() if normal(name) in GOLD_NAMES
    }


def words_of(row: Row, role: str) -> str:
    return " ".join(" ".join(map(str, cells_of(row, role).values())).split())


def _worked(row: Row) -> bool:
    numbered = (cell for name, cell in row.fields.items() if re.match("step|步骤", normal(name)))
    return bool(cells_of(row, *_WORK)) or not all(map(is_blank, numbered))


def filled_down(rows: Sequence[Row], on_note: Callable[[str], None]) -> list[Row]:
    """Teachers write a name or a problem once, and saving as CSV empties merged cells."""
    good = [row for row in rows if not row.error]
    if not good or good[0].delimiter is None or not any(map(has_pupils, good)):
        return list(rows)
    by_problem = any(
        cells_of(row, *PUPIL_ROLES) and _worked(row) and not cells_of(row, "problem")
        for row in good
    )
    filled = _joined(_without_headings(rows), by_problem)
    for at in range(1, len(filled)):
        above, row = filled[at - 1], filled[at]
        if row.error or above.error or cells_of(row, "problem") or not cells_of(above, "problem"):
            continue
        own_key = _keys(row) and _keys(row) != _keys(above)
        if (by_problem or not cells_of(row, *PUPIL_ROLES)) and not own_key:
            filled[at] = _with(row, cells_of(above, "problem", "answer"))
    done = {(pupil_of(row).key, words_of(row, "problem")) for row in filled}
    kept = filled[:1]
    for row in filled[1:]:
        above = kept[-1]
        # Where the pupil above has done this problem already, the row is somebody else's.
        pair = pupil_of(above).key, words_of(row, "problem")
        if not (row.error or cells_of(row, *PUPIL_ROLES) or pair in done):
            done.add(pair)
            row = _with(row, cells_of(above, *PUPIL_ROLES))
        kept.append(row)
    kept = _with_shared_keys(kept)
    before = {row.number: row.fields for row in rows}
    if changed := [str(row.number) for row in kept if row.fields != before[row.number]]:
        listed = ", ".join(changed[:8]) + ", ..." * (len(changed) > 8)
        on_note(f"cells that are written once for several rows were filled in (rows {listed})")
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
        heads = [roles for roles in (PUPIL_ROLES, ("problem",)) if cells_of(above, *roles)]
        lone = len(heads) == 1 and not _worked(above) and not cells_of(row, *heads[0])
        # Under a problem, a name with no working is a pupil who left it blank.
        if lone and not row.error and (heads[0] == ("problem",) or cells_of(row, "problem")):
            kept[-1] = _with(row, cells_of(above, *heads[0], "answer"))
        else:
            kept.append(row)
    return kept


def _joined(rows: Sequence[Row], by_problem: bool) -> list[Row]:
    """A row with no pupil and no problem of its own holds further lines of the working above."""
    kept = list(rows[:1])
    for row in rows[1:]:
        above = kept[-1]
        if cells_of(row, *PUPIL_ROLES):
            same_pupil = pupil_of(row).key == pupil_of(above).key
            shared = any(isinstance(cell, Merged) for cell in cells_of(row, *PUPIL_ROLES).values())
        else:
            same_pupil = shared = not by_problem
        same_problem = all(isinstance(cell, Merged) for cell in cells_of(row, "problem").values())
        lines = cells_of(above, "solution"), cells_of(row, "solution")
        if not (same_pupil and shared and same_problem and all(lines)):
            kept.append(row)
            continue
        working = "\n".join(str(cell) for cells in lines for cell in cells.values())
        answers = cells_of(row, "answer", "own_answer")
        kept[-1] = replace(above, fields={**above.fields, **answers, next(iter(lines[0])): working})
    return kept


def _with_shared_keys(rows: Sequence[Row]) -> list[Row]:
    """A column that can only be the key needs filling in just once for each problem."""
    keys: dict[str, dict[str, Any]] = {}
    shared = []
    for row in rows:
        cells, problem = _keys(row), words_of(row, "problem")
        if cells and re.search(r"\d", problem):
            keys[problem] = cells
        shared.append(_with(row, keys.get(problem, {})))
    return shared
