"""What an endpoint's errors mean, and whether to try again."""

import math
import re
import time
from email.utils import parsedate_to_datetime
from typing import Any

from thinkpause.errors import ModelError

LONGEST_WAIT = 60.0
"""A server that asks for a longer wait is not asked again."""

_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|maximum context|prompt is too long|too many (input )?tokens",
    re.IGNORECASE,
)
# llama.cpp's words when the requests in flight have filled the cache that they share.
_CACHE_FULL = re.compile(
    r"context size has been exceeded|failed to find free space in the KV", re.I
)
_PICTURES = r"(?:image(?:s|_url)?(?: inputs?| content)?|multi-?modal(?: \w+)?|vision)"
_BLIND = re.compile(
    rf"(?:not|n't|no endpoints found that) (?:support|accept|a|an)\W+{_PICTURES}\b"
    r"(?! (?:format|type))"
    rf"|{_PICTURES}\W+(?:(?:is|are) )?(?:not|only) supported|(?:variant|part type)\b[^.]*image_url"
    r"|content\W+must be a string|required for image input",
    re.IGNORECASE,
)
_FILTERED = re.compile(r"content[_ ](filter|policy|management)|moderation", re.IGNORECASE)
# The names that services give in place of a status, when an error comes inside a 200.
_STATUS_OF = {
    **dict.fromkeys(("server_error", "internal_error", "internal_server_error", "internal"), 500),
    **dict.fromkeys(("api_error", "provider_unavailable", "bad_gateway"), 502),
    **dict.fromkeys(("unavailable", "unavailable_error", "service_unavailable"), 503),
    **dict.fromkeys(("overloaded", "overloaded_error", "provider_overloaded"), 503),
    **dict.fromkeys(("rate_limit_exceeded", "rate_limit_error", "resource_exhausted"), 429),
    **dict.fromkeys(("timeout", "timeout_error", "deadline_exceeded"), 408),
}
_FIXES = {
    401: "Set {key} to a key that this endpoint accepts.",
    402: "Check the account's credit.",
    403: "Check that the key in {key} may use this model.",
    404: "Check the model's name, and the base URL, which usually ends in /v1.",
}


class Refused(ModelError):
    """An endpoint's error, with its HTTP status and its `Retry-After`, where it gave them."""

    def __init__(
        self, message: str, status: int | None = None, retry_after: str | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


class Passing(Refused):
    """A failure that a retry may mend."""


class Stalled(Passing):
    """The server took the request and then sent nothing for too long."""


class CacheFull(Passing):
    """The request may fit when fewer others are in flight."""


def cache_full(status: int | None, message: str) -> bool:
    return (status is None or status >= 500) and bool(_CACHE_FULL.search(message))


def cannot_see(message: str) -> bool:
    return bool(_BLIND.search(message))


def too_long(message: str) -> bool:
    return bool(_TOO_LONG.search(message))


def filtered(message: str) -> bool:
    return bool(_FILTERED.search(message))


def error_in(body: dict[str, Any]) -> Any:
    """The error in a response that came with status 200, if it holds one."""
    if body.get("object") == "error":
        return body
    return body.get("error") or (body.get("choices") or [{}])[0].get("error")


def status_of(error: Any) -> int | None:
    """The HTTP status that such an error stands for, if it says."""
    for key in ("code", "status", "type") if isinstance(error, dict) else ():
        given = str(error.get(key)).lower()
        if re.fullmatch(r"[45]\d\d", given):
            return int(given)
        if given in _STATUS_OF:
            return _STATUS_OF[given]
    return None


def words_of(body: Any) -> str:
    """The words in an error body, however the server nests them."""
    body = body[0] if isinstance(body, list) and body else body
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return str(body)


def fix_for(status: int, key_variable: str) -> str:
    return _FIXES.get(status, "").format(key=key_variable)


def is_passing(status: int, message: str) -> bool:
    """Whether the same request may work later. An empty account answers 429 too."""
    return (status in (408, 409, 429) or status >= 500) and "insufficient_quota" not in message


def wait_before(attempt: int, retry_after: str | None) -> float:
    """Seconds before retry number `attempt`, from 0."""
    back_off = 0.5 * 2.0 ** min(attempt, 5)
    try:
        asked = float(retry_after or back_off)
    except ValueError:
        try:
            asked = parsedate_to_datetime(retry_after or "").timestamp() - time.time()
        except ValueError:
            asked = back_off
    return max(asked, 0.0) if math.isfinite(asked) else back_off
