"""Token estimates that need no tokenizer and no network."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

# Many tokenizers split digits singly, and mathematics is full of them. So this errs high.
_PIECE = re.compile(r"[A-Za-z]{1,7}|[^ ]| (?=[0-9])")
_PER_MESSAGE = 5


@lru_cache(maxsize=2048)  # each turn's prompt repeats the last one's messages
def estimate(text: str) -> int:
    """About how many tokens `text` takes."""
    wide_bytes = len(text.encode("utf-8", "replace")) - len(text)
    return max(len(_PIECE.findall(text)) + wide_bytes // 4, -(-len(text) // 4))


def estimate_prompt(messages: Iterable[Mapping[str, Any]]) -> int:
    """The same for chat messages in OpenAI's form."""
    return sum(
        _PER_MESSAGE
        + sum(estimate(str(value)) for key, value in message.items() if key != "role" and value)
        for message in messages
    )
