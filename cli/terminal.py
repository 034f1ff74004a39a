"""Printing that keeps users' and models' text as text."""

import json
import sys
from typing import TYPE_CHECKING, Any

from thinkpause.redaction import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text


def plain(text: object, style: str = "") -> "Text":
    """`text` with no markup, and with control characters spelled out."""
    from rich.text import Text

    return Text(printable(str(text)), style=style)


def console(stderr: bool = False) -> "Console":
    """A console that reads no markup in strings."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_json(value: Any) -> None:
    """One object on one line of standard output, in ASCII so that every console can take it."""
    sys.stdout.write(json.dumps(value) + "\n")
    sys.stdout.flush()
