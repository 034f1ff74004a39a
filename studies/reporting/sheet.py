"""A teacher's sheet: a class's solutions, marked, as a page, a table, or a page for each pupil."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

from thinkpause.redaction import printable
from thinkpause.studies.data.marks import Marked
from thinkpause.studies.reporting.classroom import Classroom
from thinkpause.studies.reporting.trace_page import render

_COLUMNS = (
    "id", "name", "problem", "working", "first_wrong_step", "step", "fault", "reason", "basis",
    "answer", "right_answer", "answer_is_right", "steps_checked", "steps",
    "solutions_with_this_fault", "outcome", "support", "question", "pupil_id",
)  # fmt: skip
_RESERVED_BY_WINDOWS = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


def sheet_page(marks: Sequence[Marked], title: str, notes: Sequence[str] = ()) -> str:
    """A page that needs no other file and no network. `notes` say how the file was read."""
    counts = Counter(mark.outcome for mark in marks).most_common()
    return render(
        "sheet.html",
        room=Classroom(marks),
        title=title,
        notes=notes,
        counts=counts,
        delimited=_delimited,
    )


def handouts(marks: Sequence[Marked]) -> Iterator[tuple[str, str]]:
    """A file's name and a page for each pupil. The page is given nothing of any other pupil."""
    taken = set[str]()
    for pupil in Classroom(marks).pupils:
        words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", pupil.title))
        stem = name = "-".join(words)[:60] or "pupil"
        copy = 1
        # Some file systems ignore case.
        while name.casefold() in taken or _RESERVED_BY_WINDOWS.fullmatch(name):
            copy += 1
            name = f"{stem}-{copy}"
        taken.add(name.casefold())
        yield f"{name}.html", render("handout.html", pupil=pupil, delimited=_delimited)


def _delimited(text: str) -> str:
    """Evidence quotes LaTeX without its dollars, so they are put back between the words."""
    if re.search(r"(?<!\\)\$|\\[(\[]", text):
        return text
    parts = re.split(r"([,:;]?(?:(?:^| )[A-Za-z]{2,}[,:;]?(?= |$))+ ?)", text)
    return "".join(rf"\({part}\)" if re.search(r"\\|[_^]\{", part) else part for part in parts)


def sheet_table(marks: Sequence[Marked]) -> str:
    """CSV with a line for each mark. Steps are numbered as on the page."""
    counts = Counter(mark.kind for mark in marks if mark.fault)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_COLUMNS)
    for piece in Classroom(marks).pieces:
        mark = piece.mark
        fault, result = mark.fault, mark.result
        found: list[object] = [None, None, None, mark.error or mark.ungraded, None]
        if fault:
            found = [
                mark.number_of(fault.step),
                mark.steps[fault.step],
                mark.kind,
                fault.evidence,
                fault.basis,
            ]
        right = {True: "yes", False: "no", None: None}[mark.correct]
        sizes = (result.steps_checked, result.steps) if result else (None, None)
        cells = (
            *(mark.id, mark.pupil.label, mark.problem, mark.working, *found),
            *(mark.answer, mark.gold, right, *sizes, counts.get(mark.kind), mark.outcome),
            *(result and result.support.state, piece.question, mark.pupil.number),
        )
        writer.writerow(map(_inert, cells))
    return text.getvalue()


def _inert(cell: object) -> str:
    """A spreadsheet runs a cell that opens like a formula, and reads 3/4 as a date.

    In a CSV file an apostrophe stays in sight, so a mere number gets a space before it instead.
    """
    text = "" if cell is None else printable(str(cell))
    if re.fullmatch(r"-?\d{1,4}([-/:]\d{1,4}){1,2}|-\d+/\d+", text):
        return f" {text}"
    runs = re.match(r"\s*[-+=@＝＋－＠]|\t", text) and not re.fullmatch(r"-\d+(\.\d+)?", text)
    return f"'{text}" if runs else text
