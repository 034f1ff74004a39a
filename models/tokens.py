"""Token estimates that need no tokenizer and no network."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from thinkpause.models.images import image_tokens
from thinkpause.models.wire import images_of, text_of

# Many tokenizers split digits singly, and mathematics is full of them. So this errs high.
_PIECE = re.compile(r"[A-Za-z]{1,7}|[^ ]| (?=[0-9])")
_PER_MESSAGE = 5
_NOT_EXTRA = ("role", "content")


@lru_cache(maxsize=2048)  # each turn's prompt repeats the last one's messages
def estimate(text: str) -> int:
    """About how many tokens `text` takes."""
    wide_bytes = len(text.encode("utf-8", "replace")) - len(text)
    return max(len(_PIECE.findall(text)) + wide_bytes // 4, -(-len(text) // 4))


def estimate_prompt(messages: Iterable[Mapping[str, Any]]) -> int:
    """The same for chat messages in OpenAI's form."""
    return sum(map(_estimate_message, messages))


def _estimate_message(message: Mapping[str, Any]) -> int:
    others = (str(value) for key, value in message.items() if key not in _NOT_EXTRA and value)
    texts = sum(map(estimate, (text_of(message), *others)))
    return _PER_MESSAGE + texts + sum(map(image_tokens, images_of(message)))
