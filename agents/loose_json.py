"""Reads JSON as models write it: fenced, among prose, and with unescaped LaTeX."""

import json
import re
from typing import Any

# A real escape, unless it begins a LaTeX command: \frac, \beta, \times, \right, \neq.
_ESCAPE = re.compile(
    r'(\\["\\/]|\\u[0-9a-fA-F]{4}|\\[bfrt](?![a-z])'
    r"|\\n(?!(?:eq?|abla|u|ot|otin|eg|i|mid|leq?|geq?|ewline)(?![a-zA-Z])))|\\"
)
_DECODER = json.JSONDecoder(strict=False)


def find_json(text: str) -> Any:
    """The first object, or list of objects, in `text`. None when there is none."""
    text = _ESCAPE.sub(lambda found: found[1] or "\\\\", text)
    # Only the first is tried: what lies inside a broken object must not pass for the whole.
    opening = re.search(r'(\[\s*)?\{\s*"', text) or re.search(r"(?<![\w}])\{\s*\}", text)
    try:
        return _DECODER.raw_decode(text, opening.start())[0] if opening else None
    except (ValueError, RecursionError):
        return None


def find_object(text: str) -> dict[str, Any] | None:
    """The first object in `text`, if it has one."""
    found = find_json(text)
    found = found[0] if isinstance(found, list) else found
    return found if isinstance(found, dict) else None
