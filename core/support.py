"""How far an answer can be trusted: who else reached it, and who reached another."""

from typing import Literal

from thinkpause.records import Record

State = Literal["confirmed", "disputed", "unconfirmed"]


class Vote(Record):
    """One solution's answer, reached without sight of any other solution."""

    answer: str
    """Answers that are equal are spelled alike here, as they are in the tally."""
    role: str
    """`solver`, or a verifier's name."""
    model: str = ""
    tokens: int = 0
    """The length of the reply, with its reasoning."""
    faults: int = 0
    """Errors that the checker found in its working."""

    @property
    def who(self) -> str:
        return f"{self.role} ({self.model})" if self.model else self.role


class Support(Record):
    """What else reached the answer. The verdict is about the steps, and says nothing of this."""

    state: State = "unconfirmed"
    tally: dict[str, tuple[str, ...]] = {}
    """Each answer with who reached it, the best supported first."""
    confidence: float | None = None
    """The chance that the answer is right. Only a calibration gives one."""
    votes: tuple[Vote, ...] = ()
    """The tally in the order in which it was gathered, with what a calibration is fitted on."""

    def __str__(self) -> str:
        counts = [f"{len(who)} for {answer}" for answer, who in self.tally.items()]
        agreeing = len(next(iter(self.tally.values()), ()))
        if len(counts) > 1:
            words = f"independent solutions: {', '.join(counts)}"
        elif agreeing > 1:
            words = f"{agreeing} independent solutions agree"
        else:
            words = "nothing else reached this answer"
        chance = "" if self.confidence is None else f"; {self.confidence:.0%} likely to be right"
        return f"{self.state} ({words}{chance})"
