"""Readers of each file format. Each yields a row's number with its fields or its fault."""

import csv
import json
import re
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, BinaryIO, TextIO

from thinkpause.errors import InputError
from thinkpause.files.columns import is_blank, role_of
from thinkpause.files.decoding import UNDECODABLE
from thinkpause.settings import unknown

MAX_ROW_CHARACTERS = 1_000_000
TOO_LONG = f"the row is longer than the limit of {MAX_ROW_CHARACTERS:,} characters"
_BAD_BYTES = "the row has bytes that the file's encoding doesn't allow; try --encoding"
_HEADER_WITHIN = 30
_ASIDES = ("#", "//", "```")
"""Comments, and the fence that comes with text copied from a chat."""
_ASIDE = r"(?:#|//|```)[^\r\n]*"

Item = tuple[int, dict[str, Any] | str]
Cells = tuple[int, Sequence[Any] | str]
Known = Callable[[str], bool]
"""Whether a name is that of a column we read."""


def head_lines(text: TextIO, count: int) -> list[str]:
    """The first lines that aren't blank. The stream is left at its start."""
    lines = list(islice((line for line in _lines(text) if line.strip()), count))
    text.seek(0)
    return lines


def _lines(text: TextIO) -> Iterator[str]:
    """Lines, each cut just past the limit so that no line can fill the memory."""
    while line := text.readline(MAX_ROW_CHARACTERS + 3):
        rest = line
        while rest and not rest.endswith(("\n", "\r")):
            rest = text.readline(MAX_ROW_CHARACTERS)
        yield line


def flaw_in(raw: str) -> str | None:
    if len(raw.rstrip("\r\n")) > MAX_ROW_CHARACTERS:
        return TOO_LONG
    return _BAD_BYTES if UNDECODABLE.search(raw) else None


def _not_json(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply"
    return "a number in the row has too many digits"


def _object(value: Any) -> dict[str, Any] | str:
    return value if isinstance(value, dict) else "a row must be a JSON object, {...}"


def _json_line(line: str) -> dict[str, Any] | str:
    try:
        line = line.lstrip("\ufeff\x1e")
        return flaw_in(line) or _object(json.loads(line.rstrip().removesuffix(","), strict=False))
    except (ValueError, RecursionError) as error:
        return _not_json(error)


def json_rows(text: TextIO, known: Known) -> Iterator[Item]:
    """JSON Lines, or one JSON document, whichever the file holds."""
    head = [line for line in head_lines(text, 20) if not line.startswith(_ASIDES)]
    opens = not head or re.match(r"\s*(\[\s*(\{|$)|\{\s*$)", head[0])
    whole = any(line[0] == "{" and isinstance(_json_line(line), dict) for line in head)
    goes_on = len(head) == 1 or (len(head) > 1 and head[1][0] != "{")
    lone = len(head) == 1 and head[0].lstrip()[0] in "[{"
    if opens or lone or (goes_on and not whole and re.match(r'\s*\{\s*"', head[0])):
        yield from _json_document(text.read(), known)
    else:
        for number, line in enumerate(_lines(text), 1):
            if line.strip(" \t\r\n\ufeff\x1a") and not line.lstrip().startswith(_ASIDES):
                yield number, _json_line(line)


def _json_document(text: str, known: Known) -> Iterator[Item]:
    """Rows are decoded one by one, so that those around a damaged one are kept."""
    decoder, gap = json.JSONDecoder(strict=False), re.compile(rf"(?:[\s,\]\x1a]|{_ASIDE})*+")
    opening = re.match(rf"(?:\s|{_ASIDE})*+(\[?)\s*", text)
    assert opening
    at, in_list, number = opening.end(), bool(opening[1]), 0
    indent = text[text.rfind("\n", 0, at) + 1 : at]
    next_row = re.compile(rf"[\r\n]{re.escape(indent)}(?=\{{)")
    while (skipped := gap.match(text, at)) and (at := skipped.end()) < len(text):
        try:
            value, end = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            number += 1
            following = next_row.search(text, at)
            line = f" of line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
            yield number, _not_json(error) + line + ("" if following else "; no row follows it")
            at = following.end() if following else len(text)
            continue
        inner = None if in_list else _unwrapped(value, known)
        for row in [value] if inner is None else inner:
            number += 1
            raw = text[at:end] if inner is None else json.dumps(row, ensure_ascii=False)
            yield number, flaw_in(raw) or _object(row)
        at = end


def _unwrapped(value: Any, known: Known) -> list[Any] | None:
    """The rows of `{"data": [...]}`, of rows by id, or of pandas' columns; None for one row."""
    if not isinstance(value, dict) or not value:
        return None
    tables = [
        rows
        for rows in value.values()
        if isinstance(rows, list) and rows and isinstance(rows[0], dict)
        if any(map(known, rows[0]))
    ]
    if len(tables) == 1 and not any(role_of(key) in ("problem", "steps") for key in value):
        return tables[0]
    if not all(isinstance(inner, dict) for inner in value.values()):
        return None
    if any(map(known, value)):
        first = next(iter(value.values()))
        return [{name: column.get(key) for name, column in value.items()} for key in first]
    return [{"id": key, **row} for key, row in value.items()]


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
    return _under_header(_records(text, delimiter), known)


def _records(text: TextIO, delimiter: str) -> Iterator[Cells]:
    """After a quote that never closes, reading starts again on the row's second line."""
    csv.field_size_limit(max(csv.field_size_limit(), 16 * MAX_ROW_CHARACTERS))
    source, again, taken = iter(text), deque[str](), list[str]()

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(source, ""):
            taken.append(line)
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
            yield number, TOO_LONG if "limit" in str(error) else "a quotation mark is not closed"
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


def _under_header(records: Iterable[Cells], known: Known) -> Iterator[Item]:
    rows = (r for r in records if isinstance(r[1], str) or not all(map(is_blank, r[1])))
    head = list(islice(rows, _HEADER_WITHIN))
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


def workbook_rows(stream: BinaryIO, sheet: str | None, known: Known) -> Iterator[Item]:
    """The rows of the named sheet, or of the only visible sheet that has the usual columns."""
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        yield from _under_header(_sheet_cells(_choose_sheet(book, sheet, known)), known)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets zip, XML and key errors through
        raise InputError(f"not a readable xlsx workbook ({error})") from None


def _choose_sheet(book: Any, name: str | None, known: Known) -> Any:
    if name is not None:
        if name not in book.sheetnames:
            raise InputError(unknown("sheet", name, book.sheetnames))
        return book[name]

    def usual_names(sheet: Any) -> int:
        rows = (cells for _, cells in islice(_sheet_cells(sheet), _HEADER_WITHIN))
        return max((sum(known(str(c)[:200]) for c in cells) for cells in rows), default=0)

    scores = {s.title: usual_names(s) for s in book.worksheets if s.sheet_state == "visible"}
    likely = [title for title, score in scores.items() if score >= min(2, max(scores.values()))]
    if len(likely) > 1 and scores[likely[0]]:
        raise InputError(f"the sheets {', '.join(likely)} all hold rows; choose one with --sheet")
    return book[likely[0]]


def _sheet_cells(sheet: Any) -> Iterator[Cells]:
    sheet.reset_dimensions()  # some writers declare a wrong size
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = [_cell_value(cell) for cell in row]
        long = sum(len(c) for c in cells if isinstance(c, str)) > MAX_ROW_CHARACTERS
        yield number, TOO_LONG if long else cells


def _cell_value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return value.replace("_x000D_", "\r")
    if isinstance(value, int | float) and "%" in (cell.number_format or ""):
        return f"{value * 100:.15g}%"
    return float(f"{value:.15g}") if isinstance(value, float) else value
