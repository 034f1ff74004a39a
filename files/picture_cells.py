"""The pictures that belong to a row's problem."""

from collections.abc import Iterator, Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

from thinkpause.errors import InputError
from thinkpause.files.columns import normal
from thinkpause.files.pictures import Source, is_picture
from thinkpause.files.row import Row

_NAMES = {
    f"{word}{ending}"
    for word in ("image", "img", "picture", "figure", "diagram", "decodedimage", "图片")
    for ending in ("", "s", "path", "file", "url")
}


def picture_columns(row: Row) -> list[str]:
    return [name for name in row.fields if normal(name).rstrip("0123456789") in _NAMES]


def pictures_of(row: Row, folder: Path) -> list[Source]:
    """Paths are taken from `folder`. A cell that names no picture, such as `n/a`, gives none."""
    return [one for name in picture_columns(row) for one in _sources(row.fields[name], folder)]


def _sources(cell: Any, folder: Path) -> Iterator[Source]:
    if isinstance(cell, list | tuple):
        for inner in cell:
            yield from _sources(inner, folder)
    elif isinstance(cell, Mapping):  # Hugging Face's Parquet files, and OpenAI's `image_url`
        yield from _sources(cell.get("bytes") or cell.get("path") or cell.get("url"), folder)
    elif isinstance(cell, bytes):
        yield cell
    elif hasattr(cell, "getexif"):  # the `datasets` library decodes pictures itself
        cell.convert("RGBA").save(encoded := BytesIO(), "png", exif=cell.getexif())
        yield encoded.getvalue()
    elif isinstance(cell, str) and (text := cell.strip()):
        if text.startswith(("http://", "https://")):
            raise InputError("its picture is a web address; download it, and give the file's path")
        if text.startswith("data:"):
            yield text
        elif is_picture(text):
            yield folder / text.replace("\\", "/")
