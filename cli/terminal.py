"""Printing that keeps users' and models' text as text."""

import json
import re
import sys
from typing import Any

from rich.console import Console
from rich.text import Text

# Control characters other than tab and line feed, direction overrides, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: object, style: str = "") -> Text:
    """`text` with no markup, and with control characters spelled out."""
    lines = str(text).replace("\r\n", "\n")
    return Text(_UNSAFE.sub(lambda found: ascii(found[0])[1:-1], lines), style=style)


def console(stderr: bool = False) -> Console:
    """A console that reads no markup in strings."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_json(value: Any) -> None:
    """One object on one line of standard output, in ASCII so that every console can take it."""
    sys.stdout.write(json.dumps(value) + "\n")
    sys.stdout.flush()
