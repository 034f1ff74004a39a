"""Writing files that are never seen half done, and refusing those of a later release."""

import os
import secrets
from pathlib import Path

from thinkpause.errors import InputError


def write_atomically(path: Path, text: str, encoding: str = "utf-8") -> None:
    """After a crash or on a full disk, `path` has either its old content or all of the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("wb") as file:
            file.write(text.encode(encoding, "backslashreplace"))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def require_version(found: int, known: int, path: Path) -> None:
    if found > known:
        raise InputError(
            f"{path} has format version {found}, and this release reads up to {known}; "
            "upgrade thinkpause"
        )
