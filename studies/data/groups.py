"""What results can be grouped by: the input's other columns, and a model's family."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from thinkpause.files.columns import is_blank, normal, role_of
from thinkpause.files.rows import ReadOptions, Row

# Families whose names often come after a maker's, a host's or a tuner's.
_FAMILIES = re.compile(
    "deepseek|nemotron|qwen|qwq|llama|claude|gemini|gemma|mistral|mixtral|granite|smollm|gpt|^o\\d"
)
_ALSO_CALLED = {"qwq": "qwen", "mixtral": "mistral", "o": "gpt"}
_ROLES = {"id", "problem", "answer", "solution", "steps"}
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
    return dict(_flat({k: v for k, v in row.fields.items() if not _is_read(k, row.options)}))


def _is_read(name: str, options: ReadOptions) -> bool:
    """A column `task` is only a label where `--column` chose another for the problem."""
    if name in _HELD_ELSEWHERE or normal(name) in map(normal, options.columns.values()):
        return True
    return role_of(name) in _ROLES - options.columns.keys()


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
