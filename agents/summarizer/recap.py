"""The earlier turns of a conversation, in a bounded number of tokens."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from thinkpause.findings import Verdict
from thinkpause.models.tokens import estimate

_HEADING = "Earlier in this conversation:"
_WORD = re.compile(r"[a-z]{3,}|\d+|[\u4e00-\u9fff]")
_NAMED = re.compile(r"(?:question|problem|turn|answer|q) ?#?(\d{1,6})|第 ?(\d{1,6}) ?[题问]")
_LATEST, _SHORT = 2, 120


@dataclass(frozen=True)
class Turn:
    """One answered question."""

    question: str
    answer: str
    verdict: Verdict
    results: tuple[str, ...] = ()
    """Its definitions, and the results that the checker confirmed."""

    def told(self, number: int, whole: bool) -> str:
        question = " ".join(self.question.split())
        if not whole and len(question) > _SHORT:
            question = f"{question[: _SHORT // 2]} ... {question[-_SHORT // 2 :]}"
        lines = [f"Question {number}: {question}"]
        if whole and self.results:
            lines.append(f"Checked: {'; '.join(self.results)}")
        doubt = "" if self.verdict == "pass" else " (not verified)"
        return "\n".join([*lines, f"Answer{doubt}: {self.answer}"])


def recap(turns: Sequence[Turn], question: str, room: int) -> str:
    """Whole, the latest turns and those that `question` is most about; then others, in short."""
    words = [set(_WORD.findall(turn.question.lower())) for turn in turns]
    asked, spread = set(_WORD.findall(question.lower())), Counter(w for ws in words for w in ws)
    named = {int(one or other) - 1 for one, other in _NAMED.findall(question.lower())}

    def bearing(at: int) -> tuple[bool, bool, float, int]:
        rare = sum(1 / spread[word] for word in words[at] & asked)
        return at in named, at >= len(turns) - _LATEST, round(rare), at

    order = sorted(range(len(turns)), key=bearing, reverse=True)
    kept: dict[int, str] = {}
    room -= estimate(_HEADING)
    for place, at in enumerate(order):
        for whole in (True, False) if place < 2 * _LATEST else (False,):
            if (cost := estimate(text := turns[at].told(at + 1, whole)) + 2) <= room:
                kept[at], room = text, room - cost
                break
    return "\n".join([_HEADING, *(kept[at] for at in sorted(kept))]) if kept else ""
