"""The rows of an xlsx workbook, through openpyxl."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO

from thinkpause.errors import InputError
from thinkpause.files.columns import Merged, is_blank
from thinkpause.files.lines import MAX_READ_CHARACTERS, MAX_ROW_CHARACTERS, TOO_LONG, Item, Known
from thinkpause.files.tables import HEADER_WITHIN, Cells, under_header
from thinkpause.settings import unknown

_CHUNK = 1 << 18
_READ_PARTS = re.compile(r"worksheets/|sharedStrings|workbook\.xml", re.IGNORECASE)
_ROW = re.compile(rb"<(?:\w+:)?(?:row|si)\b")
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})["']""")


def workbook_rows(stream: BinaryIO, sheet: str | None, known: Known) -> Iterator[Item]:
    """The rows of the named sheet, or of the only visible sheet that has the usual columns."""
    from openpyxl import load_workbook

    try:
        _require_short_rows(stream)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        chosen = _choose_sheet(book, sheet, known)
        yield from under_header(_filled(_sheet_cells(chosen), _merged(chosen)), known)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets zip, XML and key errors through
        raise InputError(f"not a readable xlsx workbook ({error})") from None


def _require_short_rows(stream: BinaryIO) -> None:
    """openpyxl holds a row or a text whole, and a small workbook can unpack to a huge one."""
    with zipfile.ZipFile(stream) as archive:
        for part in archive.infolist():
            if part.file_size <= MAX_READ_CHARACTERS or not _READ_PARTS.search(part.filename):
                continue
            with archive.open(part) as xml:
                since_row = 0
                while chunk := xml.read(_CHUNK):
                    since_row = 0 if _ROW.search(chunk) else since_row + len(chunk)
                    if since_row > MAX_READ_CHARACTERS:
                        raise InputError(f"in {part.filename}, {TOO_LONG}")


def _merged(sheet: Any) -> dict[tuple[int, int], int]:
    """The last row of each merged range, by its first cell. Streaming openpyxl gives no ranges."""
    from openpyxl.utils import range_boundaries

    ranges, tail = {}, b""
    with sheet._get_source() as xml:
        while chunk := xml.read(_CHUNK):
            for name in _MERGED.findall(tail + chunk):
                column, top, _, bottom = range_boundaries(name.decode())
                ranges[top, column - 1] = bottom
            tail = chunk[-100:]
    return ranges


def _filled(rows: Iterator[Cells], merged: dict[tuple[int, int], int]) -> Iterator[Cells]:
    """A cell that is merged down over several rows belongs to each of them."""
    above: dict[int, tuple[int, Any]] = {}
    for number, cells in rows:
        if not isinstance(cells, str) and not all(map(is_blank, cells)):
            own = dict(enumerate(cells))
            above |= {at: (merged[number, at], own[at]) for at in own if (number, at) in merged}
            for at, (bottom, value) in above.items():
                if number <= bottom and (number, at) not in merged:
                    own[at] = Merged(value) if isinstance(value, str) else value
            cells = [own.get(at) for at in range(max(own) + 1)]
        yield number, cells


def _choose_sheet(book: Any, name: str | None, known: Known) -> Any:
    if name is not None:
        if name not in book.sheetnames:
            raise InputError(unknown("sheet", name, book.sheetnames))
        return book[name]

    def usual_names(sheet: Any) -> int:
        rows = (cells for _, cells in islice(_sheet_cells(sheet), HEADER_WITHIN))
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
