"""The loader that `check`, `bench` and `study` share: a file as people save it, row by row."""

import gzip
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO, cast

from thinkpause.errors import InputError
from thinkpause.files import tables
from thinkpause.files.decoding import open_text
from thinkpause.files.inspect_logs import inspect_rows, is_inspect_log
from thinkpause.files.json_files import json_rows
from thinkpause.files.layouts import layout_of, without_repeats
from thinkpause.files.lines import Item, head_lines
from thinkpause.files.options import ReadOptions
from thinkpause.files.parquet import parquet_rows
from thinkpause.files.row import Row
from thinkpause.files.workbooks import workbook_rows
from thinkpause.files.worked_text import text_rows

__all__ = ["ReadOptions", "Row", "columns_taken", "read_rows", "row_of"]

_ZIP, _PARQUET = b"PK\x03\x04", b"PAR1"
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file; save it as xlsx or CSV",
    b"%PDF": "a PDF; save its text as a text file",
    b"{\\rt": "rich text; save it as plain text",
}
_ROLE_WORDS = {
    "name": "the name",
    "first_name": "the first name",
    "surname": "the surname",
    "pupil_id": "the pupil's number",
    "email": "the pupil's address",
    "problem": "the problem",
    "steps": "the steps",
    "solution": "the solution",
    "messages": "the conversation",
    "own_answer": "the answer given",
    "answer": "the right answer",
}


def read_rows(
    path: str | os.PathLike[str],
    options: ReadOptions | None = None,
    *,
    on_note: Callable[[str], None] | None = None,
) -> Iterator[Row]:
    """The rows of a file, or of standard input for `-`, bad ones included.

    A file that can't be read at all, or has no rows, raises `InputError` at the first `next`.
    `on_note` is told of a guess that the user may want to overrule.
    """
    options = options or ReadOptions()
    name = "standard input" if os.fspath(path) == "-" else os.fspath(path)
    note = (lambda text: on_note(f"{name}: {text}")) if on_note else None
    position = 0
    try:
        with ExitStack() as stack:
            stream = _seekable(os.fspath(path), stack)
            suffix = Path(name.lower().removesuffix(".gz")).suffix
            items, delimiter = _items(stream, suffix, options, note, stack)
            for position, (number, found) in enumerate(without_repeats(items), 1):
                yield row_of(found, number, position, options, delimiter)
    except (InputError, OSError, EOFError, UnicodeError, zlib.error) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from None
    if not position:
        raise InputError(f"{name}: there are no rows")


def row_of(
    found: Mapping[str, Any] | str,
    number: int,
    position: int,
    options: ReadOptions,
    delimiter: str | None = None,
) -> Row:
    """The row for some fields, in whatever layout they are, or for the reason that it has none."""
    if isinstance(found, str):
        return Row(number, position, {}, found, options, delimiter)
    layout = layout_of(found)
    return Row(number, position, found, layout.fault, options, delimiter, layout)


def columns_taken(row: Row) -> str | None:
    """Which column is taken for what, in words. None where the names leave nothing to tell."""
    taken = {role: names for role in _ROLE_WORDS if (names := row.columns_for(role))}
    plain = all(names == [role] for role, names in taken.items())
    if not taken or (plain and row.delimiter is None and "answer" not in taken):
        return None
    said = (
        f"{' or '.join(repr(name.strip()) for name in names)} for {_ROLE_WORDS[role]}"
        for role, names in taken.items()
    )
    tool = f"read as {row.layout.tool}: " if row.layout.tool else ""
    return f"{tool}took {', '.join(said)}"


def _seekable(path: str, stack: ExitStack) -> BinaryIO:
    """Detection reads ahead, so a pipe goes through a temporary file."""
    stream = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))  # noqa: SIM115
    if path == "-" or not stream.seekable():
        stream = _spooled(stream, stack)
    if _magic(stream).startswith(b"\x1f\x8b"):
        stream = cast(BinaryIO, stack.enter_context(gzip.GzipFile(fileobj=stream, mode="rb")))
        # These are read from the end and in any order, and gzip can only start again.
        return _spooled(stream, stack) if _magic(stream) in (_ZIP, _PARQUET) else stream
    return stream


def _spooled(source: BinaryIO, stack: ExitStack) -> BinaryIO:
    folder = stack.enter_context(tempfile.TemporaryDirectory())
    copy = stack.enter_context(open(Path(folder, "input"), "w+b"))  # noqa: SIM115
    shutil.copyfileobj(source, copy)
    copy.seek(0)
    return copy


def _magic(stream: BinaryIO) -> bytes:
    magic = stream.read(4)
    stream.seek(0)
    return magic


def _items(
    stream: BinaryIO,
    suffix: str,
    options: ReadOptions,
    note: Callable[[str], None] | None,
    stack: ExitStack,
) -> tuple[Iterator[Item], str | None]:
    """The file's rows and its delimiter. What the file holds counts for more than its name."""
    magic = _magic(stream)
    if magic == _ZIP and is_inspect_log(stream):
        return inspect_rows(os.path.abspath(stream.name)), None
    if magic == _ZIP:
        return workbook_rows(stream, options.sheet, options.known), ""
    if magic == _PARQUET:
        return parquet_rows(stream), None
    if magic in _OTHER_FORMATS:
        raise InputError(f"this is {_OTHER_FORMATS[magic]}")
    text = stack.enter_context(open_text(stream, options.encoding, note))
    head = head_lines(text, 30)
    start = "".join(line[:100] for line in head[:3])
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(\[\s*)?\{\s*"', start):
        return json_rows(text, options.known), None
    delimiter, names = tables.find_delimiter(head, options.known)
    if suffix in (".csv", ".tsv", ".tab") or (names >= 2 and suffix != ".md"):
        return tables.delimited_rows(text, delimiter, options.known), delimiter
    return text_rows(text), None
