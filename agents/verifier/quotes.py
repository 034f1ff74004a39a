"""Tells what a reviewer quotes from the work from what it says itself."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from thinkpause.agents.loose_json import find_json

_SPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"\\(?:text\w*|math\w+|boxed|operatorname|left|right|displaystyle|q?quad)|\\[,;! ]", ""),
        (r"\\[dt]?frac\s*\{([^{}]*)\}\s*\{([^{}]*)\}", r"\1/\2"),
        (r"(?<=\d) ?\*\* ?(?=\d)", "^"),
        (r"\\times|\\cdot|[×·⋅∗]|(?<=\d) ?x ?(?=\d)", "*"),
        (r"\\div|÷", "/"),
        (r"[−–]", "-"),
        (r"\\leq?|≤", "<="),
        (r"\\geq?|≥", ">="),
        (r"\\approx", "≈"),
        (r"√", "sqrt"),
        (r"π", "pi"),
        (r"²", "^2"),
        (r"³", "^3"),
        (r"\*\*|[\s\\$`(){}\[\]\"'“”‘’,，]|[.。…]+$", ""),
    )
]
_OPENING = re.compile(r'(\[\s*)?\{\s*"')
_MOST_OBJECTS = 100


def meaning(text: str) -> str:
    """`text` in one spelling, so that `\\(3 \\times 4\\)` is found by the quote `3*4`."""
    for pattern, plain in _SPELLINGS:
        text = pattern.sub(plain, text)
    return text.casefold()


def _objects(text: str) -> Iterator[Any]:
    for opening in islice(_OPENING.finditer(text), _MOST_OBJECTS):
        yield find_json(text[opening.start() :])


def own_json(reply: str, work: str) -> Any:
    """The first JSON in `reply` that is not also in `work`. None when there is none."""
    quoted = [value for value in _objects(work) if value is not None]
    if not quoted:
        return find_json(reply)
    quoted += [part for value in quoted if isinstance(value, list) for part in value]
    quoted += [[value] for value in quoted]
    return next((value for value in _objects(reply) if value not in quoted), None)
