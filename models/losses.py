"""Notices what a server left out of a request: a setting, or part of the prompt."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from thinkpause.models.tokens import estimate_prompt
from thinkpause.models.wire import text_of

_SETTINGS = ("temperature", "top_p", "seed", "max_tokens", "reasoning_effort")
# As coarse as the coarsest common tokenizer, so that a true count is hardly ever lower.
_COARSE_PIECE = re.compile(r"[^\w\s]?[A-Za-z]+|\d{1,3}|[\u3400-\u9fff]{1,3}|[^\W\d]+|[^\w\s]+")
_SMALLEST_WINDOW = 2048


def dropped_settings(chosen: Mapping[str, Any], sent: Mapping[str, Any]) -> list[str]:
    """The settings in `chosen` that the request had to go without."""
    renamed = {"max_tokens"} if "max_completion_tokens" in sent else set()
    dropped = [name for name in _SETTINGS if name in chosen and name not in {*sent, *renamed}]
    if sent.get("reasoning_effort") == "none" != chosen.get("reasoning_effort"):
        dropped.append("reasoning_effort")
    return dropped


@dataclass(frozen=True)
class CountedPrompt:
    """A prompt, and how many tokens the server says that it read."""

    messages: Sequence[Mapping[str, Any]]
    counted: int

    @property
    def text(self) -> str:
        return "\n".join(map(text_of, self.messages))

    def was_cut(self, earlier: "CountedPrompt | None") -> bool:
        """Whether the count is too low for the text.

        Ollama reports no cut. It leaves out the oldest messages until the rest fits, and shortens
        a single long message to the size of its window.
        """
        # What a picture costs differs too much between servers for it to be expected.
        most = estimate_prompt({**m, "content": text_of(m)} for m in self.messages)
        if most > 1000 and self.counted < most / 3:
            return True
        if most <= _SMALLEST_WINDOW:
            return False
        text = self.text
        fewest = _fewest_tokens(text)
        window = 1 << (self.counted + 1).bit_length() - 1
        if window >= _SMALLEST_WINDOW and self.counted <= window < most:
            return True
        if fewest > _SMALLEST_WINDOW and self.counted < 0.8 * fewest:
            return True
        if earlier is None or not text.startswith(earlier.text):
            return False
        added = fewest - _fewest_tokens(earlier.text)
        return added > 10 and self.counted - earlier.counted < added / 3


def _fewest_tokens(text: str) -> int:
    return len(_COARSE_PIECE.findall(text))
