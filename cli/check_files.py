"""The files that `check` writes: the sheet as a page or a table, and the handouts."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from thinkpause.errors import InputError
from thinkpause.storage import write_atomically
from thinkpause.studies.data.marks import Marked


@dataclass(frozen=True)
class Outputs:
    """Where the results go. A place that can't take them is refused before anything is checked."""

    source: str
    as_json: bool
    html: str | None
    csv: str | None
    handouts: str | None

    def __post_init__(self) -> None:
        if self.as_json + [self.html, self.csv].count("-") > 1:
            raise InputError("only one output fits on standard output; give --html or --csv a file")
        for flag, name in (("html", self.html), ("csv", self.csv)):
            if name is not None and (Path(name).is_dir() or name.endswith(("/", "\\"))):
                example = Path(name, f"marked.{flag}")
                raise InputError(f"--{flag} takes a file such as {example}, not a folder")
        if self.handouts is not None and (
            self.handouts in ("", "-") or Path(self.handouts).is_file()
        ):
            raise InputError(f"--handouts takes a folder, which '{self.handouts}' is not")
        paths = self._paths
        if len(set(paths)) < len(paths):
            raise InputError("each output needs a place of its own, other than the input")
        # `check --csv class.csv` most likely means to read that file.
        if self.source == "-" and (existing := next(filter(Path.is_file, paths), None)):
            raise InputError(f"{existing.name} exists, and no input is named; put the input first")

    @property
    def _paths(self) -> list[Path]:
        names = (self.source, self.html, self.csv, self.handouts)
        return [Path(name).resolve() for name in names if name and name != "-"]

    @property
    def shows(self) -> bool:
        """Whether standard output is free for the terminal's lines."""
        return not self.as_json and "-" not in (self.html, self.csv)

    @property
    def keeps_marks(self) -> bool:
        return bool(self.html or self.csv or self.handouts)

    def write(
        self, marks: Sequence[Marked], title: str, notes: Sequence[str], say: Callable[[str], None]
    ) -> None:
        if not self.keeps_marks:
            return
        from thinkpause.studies.reporting.sheet import sheet_page, sheet_table

        # Excel needs the byte-order mark to read a table as UTF-8.
        sheets = [(self.html, sheet_page(marks, title, notes), "utf-8")] if self.html else []
        sheets += [(self.csv, sheet_table(marks), "utf-8-sig")] if self.csv else []
        for name, text, encoding in sheets:
            if name == "-":
                sys.stdout.buffer.write(text.encode("utf-8", "backslashreplace"))
            else:
                write_atomically(Path(name), text, encoding)
        if self.handouts:
            self._write_handouts(marks, Path(self.handouts), say)

    def _write_handouts(
        self, marks: Sequence[Marked], folder: Path, say: Callable[[str], None]
    ) -> None:
        from thinkpause.studies.reporting.sheet import handouts

        if not any(mark.pupil.label or mark.question for mark in marks):
            raise InputError("--handouts needs the pupils' names; give --column name=NAME")
        # A row that can't be read is nobody's.
        pages = dict(handouts([m for m in marks if m.pupil.label or m.result or m.question]))
        if clash := next((n for n in pages if (folder / n).resolve() in self._paths), None):
            raise InputError(f"the handout {clash} would replace another file of this command")
        for name, page in pages.items():
            write_atomically(folder / name, page)
        say(f"wrote {len(pages)} handout{'s' * (len(pages) != 1)} in {folder}")
