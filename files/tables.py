"""The rows of a table: CSV and its relatives, and the header above any table's cells."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TextIO

from thinkpause.errors import InputError
from thinkpause.files.columns import is_blank
from thinkpause.files.lines import (
    MAX_READ_CHARACTERS,
    MAX_ROW_CHARACTERS,
    TOO_LONG,
    Item,
    Known,
    flaw_in,
    lines,
)

HEADER_WITHIN = 30
Cells = tuple[int, Sequence[Any] | str]


def find_delimiter(head: Sequence[str], known: Known) -> tuple[str, int]:
    """The delimiter under which a line has the most usual column names, and how many it has."""
    if head and (declared := re.fullmatch(r'"?sep=(.)"?[\r\n]*', head[0])):
        return declared[1], 2

    def score(delimiter: str) -> tuple[int, int]:
        rows = [line[:10_000].split(delimiter) for line in head]
        return max(((sum(map(known, row)), len(row)) for row in rows), default=(0, 0))

    best = max(",\t;|", key=score)
    return best, score(best)[0]


def delimited_rows(text: TextIO, delimiter: str, known: Known) -> Iterator[Item]:
    return under_header(_records(text, delimiter), known)


def _records(text: TextIO, delimiter: str) -> Iterator[Cells]:
    """After a quote that never closes, reading starts again on the row's second line."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_READ_CHARACTERS))
    source, again, taken = lines(text), deque[str](), list[str]()

    def feed() -> Iterator[str]:
        size = 0
        while line := again.popleft() if again else next(source, ""):
            taken.append(line)
            # Each line that is held costs some memory of its own, however short it is.
            if (size := size + len(line) + 50) > MAX_READ_CHARACTERS:
                raise csv.Error("past the limit")
            yield line

    number = 0
    while True:
        number += 1
        taken.clear()
        try:
            cells = next(
                csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=True)
            )
        except StopIteration:
            return
        except csv.Error as error:
            if len(taken) == 1 and "expected after" in str(error) and taken[0].count('"') % 2 == 0:
                lenient = csv.reader(taken, delimiter=delimiter, skipinitialspace=True)
                yield number, flaw_in(taken[0]) or next(lenient)
                continue
            again.extendleft(reversed(taken[1:]))
            long = len(taken[0]) > MAX_ROW_CHARACTERS
            yield number, TOO_LONG if long else "a quotation mark is not closed"
        else:
            yield number, flaw_in("".join(taken)) or [cell.strip("\ufeff\x1a") for cell in cells]


def _find_header(head: Sequence[Cells], known: Known) -> int | None:
    """The first row with the most usual names; failing that, the first of the widest rows."""

    def score(at: int) -> tuple[int, int]:
        cells = head[at][1]
        filled = [] if isinstance(cells, str) else [c for c in cells if not is_blank(c)]
        names = sum(isinstance(c, str) and len(c) < 200 and known(c) for c in filled)
        return names, 0 if names else len(filled)

    return max(range(len(head)), key=score, default=None)


def under_header(records: Iterable[Cells], known: Known) -> Iterator[Item]:
    rows = (r for r in records if isinstance(r[1], str) or not all(map(is_blank, r[1])))
    head = list(islice(rows, HEADER_WITHIN))
    at = _find_header(head, known)
    if at is None:
        return
    if isinstance(head[at][1], str):
        raise InputError(f"row {head[at][0]}: {head[at][1]}")
    header = ["" if is_blank(cell) else str(cell).strip() for cell in head[at][1]]
    # A trailing space keeps a doubled name apart, and still reads as the same name.
    names, seen = [], Counter[str]()
    for name in header:
        names.append(name and name + " " * min(seen[name], 9))
        seen[name] += 1
    for number, cells in chain(head[at + 1 :], rows):
        if isinstance(cells, str):
            yield number, cells
        elif not all(map(is_blank, cells[len(names) :])):
            yield number, f"{len(cells)} cells under {len(names)} headers; is a quote missing?"
        elif list(cells) not in (list(head[at][1]), ["```"]):
            yield number, {name: cell for name, cell in zip(names, cells, strict=False) if name}
