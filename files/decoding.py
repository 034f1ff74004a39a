"""Opens a file as text. chardet says which encoding it was saved in."""

import io
import re
from collections.abc import Callable
from typing import BinaryIO, TextIO

from thinkpause.errors import InputError

UNDECODABLE = re.compile("[\udc80-\udcff]")
"""What stands for a byte that the encoding doesn't allow, so that only its row is lost."""

# How likely users are to bring each encoding. Maths has so few letters outside ASCII that, left to
# itself, a detector takes the × of Windows-1252 for a Cyrillic letter.
_LIKELIHOOD = {
    **dict.fromkeys(("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"), 10.0),
    "cp1252": 1.2,
    "gb18030": 1.0,
    "mac-roman": 1.0,
    **dict.fromkeys(("big5hkscs", "cp932", "cp949"), 0.25),
    "cp1251": 0.02,
}


def open_text(
    stream: BinaryIO, encoding: str | None = None, on_note: Callable[[str], None] | None = None
) -> TextIO:
    """A seekable binary stream as text, with its line ends untouched."""
    if encoding is None:
        encoding = _encoding_of(_sample(stream))
        if on_note and not encoding.startswith("utf"):
            on_note(f"read as {encoding}; if that is wrong, give --encoding")
    stream.seek(0)
    codec = re.sub(r"(?i)^utf[-_]?8$", "utf-8-sig", encoding)
    try:
        return io.TextIOWrapper(stream, codec, errors="surrogateescape", newline="")
    except LookupError:
        raise InputError(f"unknown encoding '{encoding}'; try utf-8, gbk or cp1252") from None


def decode(data: bytes) -> str:
    """The text of a small file in any usual encoding, with line feeds for line ends."""
    return re.sub(r"\r\n?", "\n", UNDECODABLE.sub("\ufffd", open_text(io.BytesIO(data)).read()))


def _sample(stream: BinaryIO) -> bytes:
    """The first line that isn't ASCII, however late it comes. UTF-16 has no such lines."""
    stream.seek(0)
    head = stream.read(4096)
    stream.seek(0)
    if b"\0" in head:
        return head
    before = b""
    while (chunk := stream.read(1 << 16)) and chunk.isascii():
        before = chunk[-200:]
    first = re.search(rb"[^\0-\x7f]", chunk)
    if not first:
        return b""
    # A JSON document may be one line, far longer than chardet reads.
    start = (before + chunk[: first.start()])[-200:].rpartition(b"\n")[2]
    rest = (chunk[first.start() :] + stream.read(4096)).partition(b"\n")[0]
    return (start + rest + b"\n")[:4096]


def _encoding_of(sample: bytes) -> str:
    if not sample:
        return "utf-8"
    import chardet

    guesses = chardet.detect_all(
        sample, ignore_threshold=True, compat_names=False, include_encodings=_LIKELIHOOD
    )
    best = max(guesses, key=lambda g: g["confidence"] * _LIKELIHOOD.get(g["encoding"] or "", 1))
    if best["encoding"] is None:
        raise InputError("this is not a text file or an xlsx workbook; if it is, give --encoding")
    return best["encoding"]
