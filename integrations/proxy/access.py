"""Who may use the proxy: those with its key, or without one, this machine and named web pages."""

import ipaddress
import secrets
from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.requests import Request

from thinkpause.errors import InputError
from thinkpause.integrations.proxy.errors import Refused

_USUAL_PORTS = {"http": 80, "https": 443}


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class Access:
    def __init__(self, key: str | None, origins: Iterable[str]) -> None:
        self._key, self.origins = key, [_origin(origin) for origin in origins]
        if "*" in self.origins and not key:
            raise InputError("--allow-origin '*' lets every web page in, so set THINKPAUSE_API_KEY")

    def admit(self, request: Request) -> None:
        if self._key:
            given = request.headers.get("authorization", "").partition(" ")[2].strip()
            if not secrets.compare_digest(given.encode(), self._key.encode()):
                raise Refused(401, "invalid_api_key", "the key is missing or wrong")
            return
        # Any web page open on this machine can send to loopback, under its own name if it likes.
        if not _is_local(f"//{request.headers.get('host', '')}"):
            raise Refused(403, "not_local", "without a key, only this machine is served")
        origin = request.headers.get("origin")
        if not (origin is None or origin in self.origins or _is_local(origin)):
            raise Refused(403, "not_local", "without a key, a web page needs --allow-origin")


def _is_local(url: str) -> bool:
    try:
        return is_loopback(urlsplit(url).hostname)
    except ValueError:
        return False


def _origin(given: str) -> str:
    """As a browser spells it in the header `Origin`."""
    if given == "*":
        return given
    try:
        parts = urlsplit(given.strip().lower())
        usual = parts.port is not None and parts.port == _USUAL_PORTS.get(parts.scheme)
        bare = not (parts.path.strip("/") or parts.query or parts.username or "*" in given)
        if parts.scheme and parts.hostname and bare:
            return f"{parts.scheme}://{parts.netloc.rpartition(':')[0] if usual else parts.netloc}"
    except ValueError:
        pass
    raise InputError(f"an origin looks like https://chat.example.org, not '{given}'")
