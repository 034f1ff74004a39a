"""Verifiers that check nothing: controls for being told to look again, and for being doubted."""

from thinkpause.agents.case import Case
from thinkpause.events import Review
from thinkpause.findings import Finding


async def sham(case: Case) -> Review:
    """Asks once, at the first answer, for another look."""
    words = "Check your work again, then give the final answer."
    warning = Finding(
        code="logic", severity="warning", step=len(case.steps) - 1, evidence=words, hint=words
    )
    return Review(verdict="unchecked", findings=(warning,) if _first_answer(case, "sham") else ())


async def objection(case: Case) -> Review:
    """Says once, at the first answer, that the step before it is wrong."""
    if not _first_answer(case, "objection"):
        return Review(verdict="unchecked")
    words = "The result of this step is wrong."
    step = max(0, len(case.steps) - 2)
    finding = Finding(code="logic", step=step, evidence=words, hint=words, basis="opinion")
    return Review(verdict="fail", findings=(finding,))


def _first_answer(case: Case, critic: str) -> bool:
    if not case.final or critic in case.memo:
        return False
    case.memo[critic] = True
    return True
