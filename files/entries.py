"""One piece of work to check, and whose it is."""

from dataclasses import dataclass, field

from thinkpause.files.columns import PUPIL_ROLES, as_text, is_blank, normal
from thinkpause.files.layouts import at_path
from thinkpause.files.row import Row


@dataclass(frozen=True)
class Pupil:
    """Whose work it is. Two pupils may share a name, so it takes all of this to tell them apart."""

    name: str = ""
    number: str = ""
    email: str = ""
    row: int | None = None
    """Set where only the row shows that this is not another pupil."""

    @property
    def label(self) -> str:
        return self.name or self.number or self.email

    @property
    def key(self) -> tuple[str, str, str, int | None]:
        return normal(self.name) or self.name, self.number, self.email.casefold(), self.row


@dataclass(frozen=True)
class Entry:
    """A row, one response in a tool's row, or one cell of a form's table."""

    row: Row
    id: str | int
    pupil: Pupil
    question: str = ""
    """What a form calls the question, such as `Q3`."""
    skipped: bool = False
    """The pupil left this question of a form blank, which is no fault of the file's."""
    doubt: str | None = None
    """Why the column that looks like the right answer can't be trusted."""
    in_class: bool = False
    """The file is a class's work, and small enough to be summed up."""
    picture: str = field(default="", repr=False)
    """The page that the row was read from, as a data URL."""


def has_pupils(row: Row) -> bool:
    return any(map(row.columns_for, PUPIL_ROLES))


def labels_of(row: Row) -> set[str]:
    """What a row is called, in the pupil's place or in its first cell."""
    pupil, cells = pupil_of(row), list(row.fields.values())[:1]
    return {normal(str(label)[:40]) for label in (pupil.name, pupil.number, pupil.email, *cells)}


def pupil_of(row: Row) -> Pupil:
    name, first, surname, number, email = (_cells(row, role) for role in PUPIL_ROLES)
    if first and surname:
        name = ""
    parts = [name or first, "" if surname.casefold() in name.casefold().split() else surname]
    chinese = all("\u4e00" <= letter <= "\u9fff" for letter in "".join(parts))
    whole = "".join(reversed(parts)) if chinese else " ".join(filter(None, parts))
    # Microsoft Forms writes this where it doesn't record who answered.
    email = "" if email.casefold() == "anonymous" else email
    return Pupil(whole, number, email, None if whole or number or email else row.number)


def _cells(row: Row, role: str) -> str:
    """A form may hold a name twice: from the account, and as the pupil typed it."""
    values = (at_path(row.fields, name) for name in row.columns_for(role))
    texts = [
        " ".join(as_text(value if isinstance(value, float) else str(value), role).split())
        for value in values
        if not is_blank(value)
    ]
    kept: list[str] = []
    for text in texts:
        kept += [] if any(text.casefold() in one.casefold() for one in kept) else [text]
    return " ".join(kept)
