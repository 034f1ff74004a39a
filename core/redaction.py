"""Takes out of text what must not be shown: keys, and characters that drive a terminal."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote, quote_plus

HIDDEN = "[hidden]"

_SECRET_NAME = re.compile(r"API_?KEY|_KEY$|TOKEN$|SECRET|PASSWORD|APP_?ID", re.IGNORECASE)
_SECRET_FIELD = re.compile(
    r"keys?$|(?<![eb]os_)(?<!pad_)(?<!stop_)token$|secret|passw|passphrase|credential|cookie"
    r"|(?<![a-z])(?:auth|jwt|sig|pwd)(?![a-z])|authoriz|authentic|bearer|signature|headers$",
    re.IGNORECASE,
)
_PUBLIC_FIELD = re.compile(r"models?$|_file$|^(?:file|agent|name|out)$", re.IGNORECASE)
_KEY_SHAPE = re.compile(r"\bsk-[\w-]{8,}|(?<=Bearer )[\w.-]{12,}")
_TOKEN_SHAPE = re.compile(r"(?:(?:Bearer|Basic) \S+|sk-\S{8,}|(?=\D*\d)[A-Za-z0-9_+=.-]{20,})")
_IN_URL = re.compile(r"://[^/\s:@]*:([^/\s@]+)@|[?&]([\w-]+)=([^&#\s]+)")
# Control characters other than tab and line feed, direction overrides, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

_remembered: set[str] = set()


def remember(*secrets: str | None) -> None:
    """Have `redact` hide these from now on, also as a server would quote them."""
    for secret in filter(None, secrets):
        for part in (secret, re.sub(r"^(?:Bearer|Basic|Token) +", "", secret)):
            if len(part) > 3:
                quoted = json.dumps(part)[1:-1], repr(part)[1:-1], repr(f'"{part}')[2:-1]
                _remembered.update((part, *quoted, quote(part, safe=""), quote_plus(part)))


def redact(text: str) -> str:
    """`text` without known secrets, secret-looking variables, or anything shaped like a key."""
    variables = (
        value for name, value in os.environ.items() if len(value) >= 8 and _SECRET_NAME.search(name)
    )
    for secret in sorted({*_remembered, *variables}, key=len, reverse=True):
        text = text.replace(secret, HIDDEN)
    return _KEY_SHAPE.sub(HIDDEN, text)


def secrets_in(settings: Any, field: str = "", inside: bool = False) -> Iterator[str]:
    """The values in nested settings that `without_secrets` hides."""
    inside = inside or bool(_SECRET_FIELD.search(field))
    if isinstance(settings, Mapping):
        for name, value in settings.items():
            yield from secrets_in(value, str(name), inside)
    elif isinstance(settings, list | tuple):
        for value in settings:
            yield from secrets_in(value, field, inside)
    elif _is_hidden(settings, inside) or _looks_like_token(settings, field):
        yield str(settings)
    elif isinstance(settings, str):
        yield from _secrets_in_urls(settings)


def without_secrets(settings: Any, field: str = "", inside: bool = False) -> Any:
    """A copy of nested settings that is safe to store."""
    inside = inside or bool(_SECRET_FIELD.search(field))
    if field in ("api_key_env", "headers_env"):
        return settings
    if isinstance(settings, Mapping):
        return {name: without_secrets(v, str(name), inside) for name, v in settings.items()}
    if isinstance(settings, list | tuple):
        return [without_secrets(value, field, inside) for value in settings]
    if _is_hidden(settings, inside):
        return HIDDEN
    if _looks_like_token(settings, field):
        # It may be no secret but a choice, such as an adapter's id, so two must not look alike.
        return f"[hidden {hashlib.sha256(ascii(settings).encode()).hexdigest()[:8]}]"
    for secret in _secrets_in_urls(settings) if isinstance(settings, str) else ():
        settings = settings.replace(secret, HIDDEN)
    return settings


def _is_hidden(value: Any, inside: bool) -> bool:
    """A long number may be a PIN, whereas a short one is a count or a token's id."""
    return inside and (isinstance(value, str) or (isinstance(value, int) and value >= 10**6))


def _looks_like_token(value: Any, field: str) -> bool:
    shaped = isinstance(value, str) and _TOKEN_SHAPE.fullmatch(value)
    return bool(shaped) and not _PUBLIC_FIELD.search(field)


def _secrets_in_urls(text: str) -> Iterator[str]:
    for password, name, value in _IN_URL.findall(text) if "://" in text else ():
        if password or _SECRET_FIELD.search(name):
            yield password or value


def printable(text: str) -> str:
    """`text` with its control characters spelled out."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
