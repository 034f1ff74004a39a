"""What results can be grouped by: the input's other columns, and a model's family."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from thinkpause.files.columns import is_blank, step_number
from thinkpause.files.picture_cells import picture_columns
from thinkpause.files.rows import Row

# Families whose names often come after a maker's, a host's or a tuner's.
_FAMILIES = re.compile(
    "deepseek|nemotron|qwen|qwq|llama|claude|gemini|gemma|mistral|mixtral|granite|smollm|gpt|^o\\d"
)
_ALSO_CALLED = {"qwq": "qwen", "mixtral": "mistral", "o": "gpt"}
_ROLES = ("id", "problem", "answer", "solution", "steps", "messages")
_LABELLING = ("metadata", "extra_info", "doc")
_HELD_ELSEWHERE = ("context", "solutions", "setup", "claim")
"""A problem keeps these as its pages, its recorded solutions, its setup and its text."""


def family_of(model: str) -> str:
    """`qwen` for `Qwen/Qwen3-14B`: a well-known family in the name, or else its first word."""
    name = re.split(r"[/\\]", model.casefold())[-1]
    found = _FAMILIES.search(name) or re.search(r"[^\W\d_]+", name)
    word = found[0].rstrip("0123456789") if found else name
    return _ALSO_CALLED.get(word, word)


def other_columns(row: Row) -> dict[str, Any]:
    """The cells besides the problem, its answer and a solution. Nested ones get dotted names."""
    read = {name for role in _ROLES for name in row.columns_for(role)} | {*_HELD_ELSEWHERE}
    read |= {name for name in row.fields if step_number(name) is not None}
    read |= set(picture_columns(row))
    # A tool's log also holds whole prompts, replies and events, which are no labels.
    cells = {
        name: value
        for name, value in row.fields.items()
        if name not in read
        and not (row.layout.tool and isinstance(value, list | Mapping) and name not in _LABELLING)
    }
    return {name: value for name, value in _flat(cells) if name not in read}


def _flat(table: Mapping[Any, Any], prefix: str = "", depth: int = 4) -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, Mapping) and depth:
            yield from _flat(value, f"{prefix}{name}.", depth - 1)
        elif not is_blank(value):
            yield f"{prefix}{name}", _stored(value, depth)


def _stored(value: Any, depth: int) -> Any:
    """As JSON can hold it. A date or a decimal becomes its text."""
    if isinstance(value, list | tuple) and depth:
        return [_stored(item, depth - 1) for item in value]
    if isinstance(value, Mapping) and depth:
        return {str(name): _stored(item, depth - 1) for name, item in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, list | tuple | Mapping | bytes):
        return "..."
    return value if value is None or isinstance(value, str | int | float) else str(value)
