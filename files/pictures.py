"""A photo, a scan or a PDF's pages as data URLs: upright, of a sendable size, with no metadata."""

import binascii
import os
import re
import warnings
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from io import BytesIO
from itertools import islice
from pathlib import Path

from PIL import Image, ImageMath, ImageOps, UnidentifiedImageError

from thinkpause.errors import InputError

MAX_BYTES = 50_000_000
MAX_PIXELS = 65_000_000
MAX_PAGES = 200
MAX_IN_A_PROBLEM = 20
LONGEST_SIDE = 2048
"""What a larger picture is scaled down to. Services scale it down further."""

Source = str | os.PathLike[str] | bytes
"""A file's path, a data URL, or a file's bytes."""

_SUFFIXES = {".png", ".jpg", ".jpeg", ".heic", ".heif", ".webp", ".gif", ".bmp", ".pdf"}
# Pillow would otherwise try every format that it knows, and run Ghostscript on one of them.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP")
_HEIF_BRANDS = (b"heic", b"heix", b"hevc", b"heim", b"heis", b"mif1", b"msf1")
_EXTRA = "needs an extra: pip install '.[pictures]' in thinkpause's folder"
_LARGEST_PNG = 500_000


def is_picture(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in _SUFFIXES


def pictures_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """A folder's pictures, with `2.png` before `10.png`, and its other visible contents."""

    def order(path: Path) -> str:
        return re.sub(r"\d+", lambda number: number[0].zfill(20), path.name.casefold())

    paths = sorted((path for path in folder.iterdir() if not path.name.startswith(".")), key=order)
    pictures = [path for path in paths if is_picture(path) and path.is_file()]
    return pictures, [path for path in paths if path not in pictures]


def pages(source: Source) -> Iterator[str]:
    """A picture as one data URL, or a PDF as one for each page."""
    with _explained(source):
        data = _bytes_of(source)
        if data.startswith(b"%PDF"):
            yield from map(data_url, _pdf_pages(data))
        else:
            yield data_url(_opened(data))


def all_pages(sources: Sequence[Source] | Source) -> tuple[str, ...]:
    """The pictures of one problem."""
    listed = [sources] if isinstance(sources, str | bytes | os.PathLike) else sources
    urls = tuple(islice((url for one in listed for url in pages(one)), MAX_IN_A_PROBLEM + 1))
    if len(urls) > MAX_IN_A_PROBLEM:
        raise InputError(f"a problem can have at most {MAX_IN_A_PROBLEM} pictures or pages")
    return urls


def data_url(picture: Image.Image) -> str:
    """The pixels alone, as a viewer shows them."""
    _require_size(picture)
    picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I"):  # converting 16 bits would clip them, and whiten the page
        picture = ImageMath.lambda_eval(lambda a: a["grey"] / 256, grey=picture.convert("I"))
    picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    bare = Image.new("RGB", picture.size, "white")
    bare.paste(picture, mask=picture if picture.mode == "RGBA" else None)
    kind, encoded = "png", BytesIO()
    bare.save(encoded, kind, compress_level=3)
    if encoded.tell() > _LARGEST_PNG:
        kind, encoded = "jpeg", BytesIO()
        bare.save(encoded, kind, quality=88)
    return f"data:image/{kind};base64,{b64encode(encoded.getvalue()).decode()}"


def pixels(url: str) -> Image.Image:
    """The picture in a data URL."""
    with _explained(url):
        return _opened(_bytes_of(url))


def _is_url(source: Source) -> bool:
    return isinstance(source, str) and source.startswith("data:")


@contextmanager
def _explained(source: Source) -> Iterator[None]:
    name = "the picture" if isinstance(source, bytes) or _is_url(source) else os.fspath(source)
    try:
        yield
    except UnidentifiedImageError:
        raise InputError(f"{name}: this is no PNG, JPEG, HEIC, WebP, GIF, BMP or PDF") from None
    except Image.DecompressionBombError:
        raise InputError(f"{name}: too large; the limit is {MAX_PIXELS:,} pixels") from None
    except (OSError, ValueError, EOFError, SyntaxError, RuntimeError) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from None


def _bytes_of(source: Source) -> bytes:
    if isinstance(source, bytes):
        data = source
    elif _is_url(source):
        try:
            data = b64decode(str(source).partition(";base64,")[2])
        except binascii.Error:
            raise InputError("its data URL is not valid base64") from None
    else:
        with open(source, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"too large; the limit is {MAX_BYTES // 1_000_000} MB")
    return data


def _opened(data: bytes) -> Image.Image:
    """Only the header is read until the size has been accepted."""
    formats = list(_FORMATS)
    if data[4:8] == b"ftyp" and data[8:12] in _HEIF_BRANDS:
        try:
            from pillow_heif import register_heif_opener
        except ImportError:
            raise InputError(f"HEIC {_EXTRA}") from None
        register_heif_opener()
        formats = ["HEIF"]
    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        picture = Image.open(BytesIO(data), formats=formats)
    _require_size(picture)
    return picture


def _require_size(picture: Image.Image) -> None:
    if picture.width * picture.height > MAX_PIXELS:
        raise InputError(
            f"too large, at {picture.width:,} by {picture.height:,}; "
            f"the limit is {MAX_PIXELS:,} pixels"
        )


def _pdf_pages(data: bytes) -> Iterator[Image.Image]:
    try:
        import pypdfium2
    except ImportError:
        raise InputError(f"a PDF {_EXTRA}") from None
    with closing(pypdfium2.PdfDocument(data)) as document:
        if len(document) > MAX_PAGES:
            raise InputError(f"too large, at {len(document):,} pages; the limit is {MAX_PAGES}")
        document.init_forms()
        for page in document:
            yield page.render(scale=(LONGEST_SIDE - 1) / max(page.get_size())).to_pil()
