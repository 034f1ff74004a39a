"""Verifiers that check nothing: controls for being told to look again, and for being doubted."""

from dataclasses import dataclass

from thinkpause.agents.case import Case
from thinkpause.agents.verifier.agent import Verifier
from thinkpause.events import Review
from thinkpause.findings import Finding
from thinkpause.studies.data.results import OBJECTOR

_OBJECTION = "The result of this step is wrong."


@dataclass
class _Turn:
    taken: bool = False


async def sham(case: Case) -> Review:
    """Asks once, at the first answer, for another look."""
    words = "Check your work again, then give the final answer."
    warning = Finding(
        code="logic", severity="warning", step=len(case.steps) - 1, evidence=words, hint=words
    )
    return Review(verdict="unchecked", findings=(warning,) if _first_answer(case, "sham") else ())


def objector(sentence: str | None) -> Verifier:
    """Says `sentence` once, at the first answer, of the step before it."""
    words = sentence or _OBJECTION

    async def objection(case: Case) -> Review:
        if not _first_answer(case, OBJECTOR):
            return Review(verdict="unchecked")
        step = max(0, len(case.steps) - 2)
        finding = Finding(code="logic", step=step, evidence=words, hint=words, basis="opinion")
        return Review(verdict="fail", findings=(finding,))

    return Verifier(objection, name=OBJECTOR, trigger="final_only")


def _first_answer(case: Case, critic: str) -> bool:
    turn = case.memo.of(_Turn, critic)
    first = case.final and not turn.taken
    turn.taken |= first
    return first
