"""Takes out of text what must not be shown: keys, and characters that drive a terminal."""

import os
import re

_SECRET_NAME = re.compile(r"API_?KEY|_KEY$|TOKEN$|SECRET|PASSWORD|APP_?ID", re.IGNORECASE)
_KEY_SHAPE = re.compile(r"\bsk-[\w-]{8,}|(?<=Bearer )[\w.-]{12,}")
# Control characters other than tab and line feed, direction overrides, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def redact(text: str) -> str:
    """`text` without the values of secret-looking variables, or anything shaped like a key."""
    for name, value in os.environ.items():
        if len(value) >= 8 and _SECRET_NAME.search(name):
            text = text.replace(value, "[hidden]")
    return _KEY_SHAPE.sub("[hidden]", text)


def printable(text: str) -> str:
    """`text` with its control characters spelled out."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
