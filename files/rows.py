"""The loader that `check`, `bench` and `study` share: a file as people save it, row by row."""

import gzip
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Self, cast

from thinkpause.errors import InputError
from thinkpause.files import columns, formats
from thinkpause.files.columns import DecimalMark, as_list, as_text, is_blank, normal
from thinkpause.files.decoding import open_text
from thinkpause.files.worked_text import text_rows
from thinkpause.settings import unknown


@dataclass(frozen=True)
class ReadOptions:
    """What settles a file that can be read in two ways."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The column for `id`, `name`, `problem`, `steps`, `solution` or `answer`."""
    encoding: str | None = None
    sheet: str | None = None
    decimal: DecimalMark | None = None

    @classmethod
    def from_flags(
        cls,
        column: Iterable[str] | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        decimal: str | None = None,
    ) -> Self:
        """From `--column problem=Text`, `--encoding`, `--sheet` and `--decimal`."""
        named = {}
        for flag in column or ():
            role, equals, name = flag.partition("=")
            if not (equals and name):
                raise InputError(f"--column takes ROLE=NAME, such as problem=Text, not '{flag}'")
            if role not in columns.NAMES:
                raise InputError(unknown("column role", role, list(columns.NAMES)))
            named[role] = name
        if decimal not in (None, "point", "comma"):
            raise InputError(f"--decimal takes point or comma, not '{decimal}'")
        return cls(named, encoding, sheet, cast(DecimalMark | None, decimal))

    def known(self, name: str) -> bool:
        return bool(columns.role_of(name)) or normal(name) in map(normal, self.columns.values())


@dataclass(frozen=True)
class Row:
    """One row. Its methods raise `InputError` with the reason when the row can't supply a value."""

    number: int
    """Where to find it: the line of JSON Lines, the row of a table, the item of a JSON list."""
    position: int
    """Its place among the rows, from 1; the same in every format."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    error: str | None = None
    """Why the row could not be read at all."""
    options: ReadOptions = field(default_factory=ReadOptions)
    delimiter: str | None = None
    """Set for a table, whose cells have no types; empty for a workbook."""

    @property
    def id(self) -> str | int:
        """The row's own id, or else its position."""
        found = self._candidates("id")
        order = {name: rank for rank, name in enumerate(columns.NAMES["id"])}
        value = found[min(found, key=lambda name: order.get(normal(name), 0))] if found else None
        if isinstance(value, float) or (isinstance(value, str) and self.delimiter is not None):
            whole = re.fullmatch(r"(0|[1-9]\d{0,14})(\.0+)?", str(value).strip())
            return int(whole[1]) if whole else str(value).strip()
        if isinstance(value, str):
            return as_text(value, "the id")
        return self.position if value is None else value if type(value) is int else str(value)

    def get(self, name: str, default: Any = None) -> Any:
        """The raw value of any column, whatever the case and spacing of its header."""
        wanted = normal(name)
        return next((v for key, v in self.fields.items() if normal(key) == wanted), default)

    def problem(self, required: bool = True) -> str:
        value = self._value("problem")
        if value is None and required:
            raise self.missing("problem")
        return "" if value is None else as_text(value, "the problem").strip()

    def name(self) -> str:
        """Whose solution it is, if the row says."""
        return " ".join(str(value).strip() for value in self._candidates("name").values())

    def lacks(self, role: str) -> bool:
        """Whether no column is found for `role`, unless the user said that there is none."""
        return not self._columns(role) and self.options.columns.get(role) != "none"

    def has_other_text(self) -> bool:
        """Whether a column that nothing reads holds words or a calculation."""
        return any(
            isinstance(value, str) and re.search(r"\S\s+\S|\d[-+*/×÷=^x]|[\u4e00-\u9fff]{4}", value)
            for name, value in self.fields.items()
            if not self.options.known(name)
        )

    def steps(self) -> list[str] | None:
        """From a list, a cell with a list or with a step on each line, or numbered columns."""
        value = as_list(self._value("steps"))
        if value is None:
            numbered = {columns.step_number(key): cell for key, cell in self.fields.items()}
            ordered = (numbered[n] for n in sorted(n for n in numbered if n is not None))
            value = [cell for cell in ordered if not is_blank(cell)] or None
        if value is None:
            return None
        if not isinstance(value, list):
            return [line for line in as_text(value, "the steps").split("\n") if line.strip()]
        return [as_text(step, f"step {index}") for index, step in enumerate(value)]

    def solution(self) -> str | None:
        value = self._value("solution")
        return None if value is None else as_text(value, "the solution")

    def own_answer(self) -> str | None:
        """The solution's own answer, where the row has that beside the right one."""
        found = self._candidates("answer")
        own = [value for name, value in found.items() if normal(name) not in columns.GOLD_NAMES]
        return as_text(own[0], "the answer") if own and len(own) < len(found) else None

    def answer(self) -> str | None:
        """The right answer as the file gives it, which may be a whole worked solution."""
        value = self._value("answer")
        if isinstance(value, list):
            return ", ".join(as_text(part, "the answer") for part in value) or None
        if isinstance(value, str) and self.delimiter is not None:
            if value.strip().lower() in ("nan", "n/a"):
                return None
            value = columns.retyped_number(value, self.options.decimal, self.delimiter == ";")
        return None if value is None else as_text(value, "the answer").strip()

    def missing(self, role: str) -> InputError:
        """The error for a row that has no `role`."""
        if self.error:
            return InputError(self.error)
        if self._columns(role):
            return InputError(f"the {role} is empty")
        names = ", ".join(name[:40] for name in list(self.fields)[:12]) or "nothing"
        wanted = self.options.columns.get(role, role)
        return InputError(
            f"no '{wanted}' column (the row has {names}); name it with --column {role}=NAME"
        )

    def _columns(self, role: str) -> list[str]:
        if (chosen := self.options.columns.get(role)) is not None:
            alike = [name for name in self.fields if normal(name) == normal(chosen)]
            return [chosen] if chosen in alike else alike
        taken = set(map(normal, self.options.columns.values()))
        return [name for name in self.fields if normal(name) in {*columns.NAMES[role]} - taken]

    def _candidates(self, role: str) -> dict[str, Any]:
        return {n: self.fields[n] for n in self._columns(role) if not is_blank(self.fields[n])}

    def _value(self, role: str) -> Any:
        if self.error:
            raise InputError(self.error)
        found = self._candidates(role)
        if role == "answer" and (self._candidates("steps") or self._candidates("solution")):
            found = {n: v for n, v in found.items() if normal(n) in columns.GOLD_NAMES} or found
        values = list(found.values())
        if any(str(value).strip() != str(values[0]).strip() for value in values[1:]):
            names = " and ".join(f"'{name.strip()}'" for name in found)
            raise columns.Ambiguous(
                f"the columns {names} could each be the {role}; choose with --column {role}=NAME"
            )
        return values[0] if values else None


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
            for position, (number, found) in enumerate(items, 1):
                fields, error = ({}, found) if isinstance(found, str) else (found, None)
                yield Row(number, position, fields, error, options, delimiter)
    except (InputError, OSError, EOFError, UnicodeError, zlib.error) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from None
    if not position:
        raise InputError(f"{name}: there are no rows")


def _seekable(path: str, stack: ExitStack) -> BinaryIO:
    """Pipes and gzip files go through a temporary file, since detection reads ahead."""

    def spooled(source: Any) -> BinaryIO:
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(source, copy)
        copy.seek(0)
        return copy

    stream = (
        spooled(sys.stdin.buffer) if path == "-" else stack.enter_context(open(path, "rb"))  # noqa: SIM115
    )
    if not stream.seekable():
        stream = spooled(stream)
    zipped = stream.read(2) == b"\x1f\x8b"
    stream.seek(0)
    return spooled(gzip.GzipFile(fileobj=stream)) if zipped else stream


_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file; save it as xlsx or CSV",
    b"PAR1": "a Parquet file; save it as JSON Lines or CSV",
    b"%PDF": "a PDF; save its text as a text file",
    b"{\\rt": "rich text; save it as plain text",
}


def _items(
    stream: BinaryIO,
    suffix: str,
    options: ReadOptions,
    note: Callable[[str], None] | None,
    stack: ExitStack,
) -> tuple[Iterator[formats.Item], str | None]:
    """The file's rows and its delimiter. What the file holds counts for more than its name."""
    magic = stream.read(4)
    if magic == b"PK\x03\x04":
        return formats.workbook_rows(stream, options.sheet, options.known), ""
    if magic in _OTHER_FORMATS:
        raise InputError(f"this is {_OTHER_FORMATS[magic]}")
    text = stack.enter_context(open_text(stream, options.encoding, note))
    head = formats.head_lines(text, 30)
    start = "".join(line[:100] for line in head[:3])
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(\[\s*)?\{\s*"', start):
        return formats.json_rows(text, options.known), None
    delimiter, names = formats.find_delimiter(head, options.known)
    if suffix in (".csv", ".tsv", ".tab") or (names >= 2 and suffix != ".md"):
        return formats.delimited_rows(text, delimiter, options.known), delimiter
    return text_rows(text), None
