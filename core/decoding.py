"""Find out which encoding a file was saved in, and open it as text."""

import codecs
import io
import re
from collections.abc import Callable
from typing import BinaryIO, TextIO

from thinkpause.errors import InputError

UNDECODABLE = "\udcff"
"""Stands for bytes that the encoding doesn't allow, so that only their row is lost."""

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_SAMPLE_BYTES = 1 << 16


def open_text(
    stream: BinaryIO, encoding: str | None = None, on_note: Callable[[str], None] | None = None
) -> TextIO:
    """A seekable binary stream as text, with its line ends untouched."""
    if encoding is None:
        encoding = detect_encoding(stream)
        if on_note and not encoding.startswith("utf"):
            on_note(f"read as {encoding}; if that is wrong, give --encoding")
    codecs.register_error("thinkpause-mark", _mark)
    stream.seek(0)
    try:
        if codecs.lookup(encoding).name == "utf-8":
            encoding = "utf-8-sig"
        return io.TextIOWrapper(stream, encoding, errors="thinkpause-mark", newline="")
    except LookupError:
        raise InputError(f"unknown encoding '{encoding}'; try utf-8, gbk or cp1252") from None


def decode(data: bytes) -> str:
    """The text of a small file in any usual encoding, with line feeds for line ends."""
    text = open_text(io.BytesIO(data)).read().replace(UNDECODABLE, "\ufffd")
    return re.sub(r"\r\n?", "\n", text)


def _mark(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return UNDECODABLE, error.end


def detect_encoding(stream: BinaryIO) -> str:
    """The encoding of a seekable stream. All of it counts: the first accent may come late."""
    stream.seek(0)
    head = stream.read(4096)
    for mark, name in _MARKS:
        if head.startswith(mark):
            return name
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(len(head) // 16, 4 * min(even, odd)):
        return "utf-16-be" if even > odd else "utf-16-le"
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", head)) > max(3, len(head) // 50):
        raise InputError("this is not a text file or an xlsx workbook")
    stream.seek(0)
    good, bad, sample = 0, 0, bytearray()
    while len(sample) < _SAMPLE_BYTES and (line := stream.readline(1 << 24)):
        if line.isascii():
            continue
        text = line.decode("utf-8", "surrogateescape")
        stray = len(re.findall("[\udc80-\udcff]", text))
        good += len(text) - len(text.encode("ascii", "ignore")) - stray
        bad += stray
        if stray:
            sample += line[:_SAMPLE_BYTES]
    return "utf-8" if good >= bad else _legacy(bytes(sample))


def _legacy(sample: bytes) -> str:
    """Statistical detection is unreliable on a few words, so the two usual cases come first."""
    chinese = [c for c in sample.decode("gb18030", "replace") if not c.isascii()]
    common = sum(1 for c in chinese if c.encode("gb2312", "ignore"))
    if common >= 0.9 * len(chinese):
        return "gb18030"
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    if sum(runs) < 1.5 * len(runs) and sum(runs) < len(sample) / 4:
        return _western(sample)
    from charset_normalizer import from_bytes

    best = from_bytes(sample).best()
    return best.encoding if best else "cp1252"


def _western(sample: bytes) -> str:
    """Windows-1252, unless it puts stray marks where Mac Roman or DOS has letters and quotes."""

    def oddities(encoding: str) -> int:
        text = sample.decode(encoding, "replace")
        rare = len(re.findall("[\ufffd\u2500-\u25ff‚ƒ„†‡ˆ‹›˜¤¦¨¯¸]", text))
        inside = re.findall(r"(?<=[a-z])[^\x00-\x7f](?=[a-z])", text)
        return rare + sum(not (c.islower() or c in "’–—×·÷…\xa0") for c in inside)

    return min(("cp1252", "mac_roman", "cp850"), key=oddities)
