"""Errors in OpenAI's shape: the proxy's own, and those of the model's server."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from thinkpause.models import refusals
from thinkpause.redaction import redact

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_LONGEST_MESSAGE = 2000


class Refused(Exception):
    """Ends a request with an HTTP status."""

    def __init__(
        self, status: int, code: str, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.headers = status, dict(headers or {})
        kind = _TYPES.get(status, "server_error" if status >= 500 else "invalid_request_error")
        self.error: dict[str, Any] = {"message": message, "type": kind, "param": None, "code": code}


def broken(cause: str) -> Refused:
    """The model's server gave no usable reply."""
    return Refused(502, "upstream_error", redact(cause))


def relayed(status: int, text: str, headers: Mapping[str, str]) -> Refused:
    """The server's own error, without any secret that it quotes."""
    body: Any = redact(text)
    with suppress(ValueError, RecursionError):
        body = json.loads(body)
    words = refusals.words_of(body)[:_LONGEST_MESSAGE] or f"HTTP {status}"
    refused = Refused(status, "upstream_error", words, headers)
    given = body.get("error", body) if isinstance(body, dict) else None
    if isinstance(given, dict) and isinstance(given.get("message"), str):
        refused.error |= given
    return refused
