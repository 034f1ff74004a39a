"""One piece of work with what was found in it, in the words of a teacher's sheet."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from thinkpause.files.entries import Pupil
from thinkpause.findings import CheckResult, Finding

Standing = Literal["right", "wrong", "doubtful", "open", "blank", "unread"]

_FAULTS = {
    "arithmetic": "A slip in arithmetic",
    "sign": "A wrong sign",
    "variable": "A letter or value mixed up",
    "formula": "A wrong formula",
    "algebra": "A slip in algebra",
    "lost_root": "A solution was lost",
    "extra_root": "A false solution was kept",
    "inequality": "An inequality handled wrongly",
    "constraint": "A condition was broken",
    "unit": "Wrong units",
    "ungrounded": "A number from nowhere",
    "answer_mismatch": "The answer differs from the working",
    "logic": "A fault in the reasoning",
}


@dataclass(frozen=True)
class Marked:
    """One row of a file, or one cell of a form's table."""

    id: str | int
    pupil: Pupil
    question: str = ""
    """What a form calls the question."""
    problem: str = ""
    steps: Sequence[str] = ()
    """For a conversation, each message as text."""
    speakers: Sequence[str] = ()
    """For a conversation, who wrote each message."""
    result: CheckResult | None = None
    """None for a row that could not be checked."""
    error: str = ""
    skipped: bool = False
    answer: str | None = None
    gold: str | None = None
    correct: bool | None = None
    ungraded: str = ""
    """Why the file's right answer could not be used."""
    picture: str = field(default="", repr=False)
    """The page that the problem and the steps were read from, as a data URL."""

    @property
    def fault(self) -> Finding | None:
        """The first error."""
        first = self.result.first_error if self.result else None
        findings = self.result.findings if self.result else ()
        return next((f for f in findings if f.step == first and f.severity == "error"), None)

    @property
    def kind(self) -> str:
        code = self.fault.code if self.fault else ""
        return _FAULTS.get(code, code.replace("_", " ").capitalize())

    @property
    def unit(self) -> str:
        """What a finding's `step` counts."""
        return "message" if self.speakers else "step"

    def number_of(self, index: int) -> int:
        """Steps count from 1 on a sheet. Messages keep their index, which figures' sources cite."""
        return index if self.speakers else index + 1

    @property
    def working(self) -> str:
        """The verdict on the steps."""
        if self.skipped:
            return "not answered"
        if self.result is None or self.result.verdict == "error":
            return "could not be checked"
        if self.fault and self.fault.disputable:
            return "doubtful"
        words = {"pass": "no fault found", "fail": "wrong", "unchecked": "nothing to check"}
        return words[self.result.verdict]

    @property
    def standing(self) -> Standing:
        """The steps and the answer together. Steps that hold never make work right on their own."""
        if self.skipped:
            return "blank"
        if self.correct is False or self.working == "wrong":
            return "wrong"
        if self.result is None or self.result.verdict == "error":
            return "unread"
        state = None if self.correct else self.result.support.state
        if self.fault or self.is_unclear or state == "disputed":
            return "doubtful"
        return "open" if state == "unconfirmed" else "right"

    @property
    def is_missed(self) -> bool:
        """No fault in a reading is ever exact, so there one that two readings bear out counts."""
        return self.standing in ("wrong", "blank") or bool(self.picture and self.fault)

    @property
    def is_unclear(self) -> bool:
        """Whether one reading of the picture had a fault that another did not."""
        if not self.picture or self.result is None or self.result.verdict != "unchecked":
            return False
        return bool(self.result.findings and self.result.notes)

    @property
    def outcome(self) -> str:
        """`standing` in a few words."""
        if self.correct is False:
            return "wrong answer"
        if self.correct:
            slips = {"wrong": ", wrong step", "doubtful": ", doubtful step"}
            return "right answer" + slips.get(self.working, "")
        if self.fault:
            return f"{self.working} {self.unit}"
        if self.is_unclear:
            return "unclear reading"
        if self.standing in ("blank", "unread") or self.result is None:
            return self.working
        return f"answer {self.result.support.state}"
