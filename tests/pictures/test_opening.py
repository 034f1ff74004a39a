import struct
import zlib
from base64 import b64decode
from io import BytesIO

import pillow_heif
import pytest
from PIL import Image

from thinkpause import InputError
from thinkpause.files import pictures
from thinkpause.files.pictures import all_pages, pixels


def sideways():
    """Stored on its side, as a phone does, with a black top left corner once it is upright."""
    upright = Image.new("RGB", (64, 128), "white")
    upright.paste("black", (0, 0, 32, 32))
    exif = Image.Exif()
    exif[0x0112] = 6
    exif[0x010E] = "Home Street"
    exif.get_ifd(0x8825).update({1: "N", 2: (51.0, 30.0, 0.0)})
    return upright.transpose(Image.Transpose.ROTATE_90), exif


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.heic", "a.webp"])
def test_a_photo_is_sent_upright_and_without_its_place(tmp_path, name):
    pillow_heif.register_heif_opener()
    stored, exif = sideways()
    stored.save(tmp_path / name, exif=exif.tobytes(), comment="Home Street")
    (url,) = all_pages(tmp_path / name)
    sent = pixels(url)
    assert sent.size == (64, 128)
    assert sent.getpixel((8, 8))[0] < 50 < 200 < sent.getpixel((56, 8))[0]
    assert not sent.getexif()
    assert b"Home" not in b64decode(url.partition(",")[2])


@pytest.mark.parametrize(
    ("picture", "colour"),
    [
        (Image.new("RGBA", (9, 9), (0, 0, 0, 0)), (255, 255, 255)),
        (Image.new("LA", (9, 9), (0, 0)), (255, 255, 255)),
        (Image.new("I;16", (9, 9), 64 * 256), (64, 64, 64)),
        (Image.new("1", (9, 9), 0), (0, 0, 0)),
    ],
)
def test_clear_paper_is_white_and_a_deep_scan_keeps_its_ink(picture, colour):
    picture.save(saved := BytesIO(), "png")
    assert pixels(all_pages(saved.getvalue())[0]).getpixel((4, 4)) == colour


def test_a_large_photo_is_scaled_down(tmp_path):
    Image.new("RGB", (4096, 1024)).save(tmp_path / "a.jpg")
    assert pixels(all_pages(tmp_path / "a.jpg")[0]).size == (2048, 512)


def header_of(side):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    size = struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + size) + chunk(b"IDAT")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (header_of(9_000), "too large"),
        (header_of(12_000), "too large"),
        (header_of(60_000), "too large"),
        (header_of(100), "truncated"),
        (b"", "no PNG"),
        (b"%!PS-Adobe-3.0 EPSF-3.0", "no PNG"),
        (b"%PDF-1.4 broken", "Failed to load"),
        (b"\0\0\0\x18ftypheic" + b"\0" * 20, "no PNG"),
    ],
)
def test_a_bad_picture_is_refused_by_name(tmp_path, data, cause):
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(InputError, match=f"a.png: .*{cause}"):
        all_pages(tmp_path / "a.png")


def test_the_limits_on_bytes_and_pages(tmp_path, monkeypatch):
    page = Image.new("RGB", (2, 90), "white")
    page.save(tmp_path / "a.pdf", save_all=True, append_images=[page] * 20)
    with pytest.raises(InputError, match="at most 20"):
        all_pages(tmp_path / "a.pdf")
    monkeypatch.setattr(pictures, "MAX_PAGES", 5)
    with pytest.raises(InputError, match="21 pages"):
        all_pages(tmp_path / "a.pdf")
    monkeypatch.setattr(pictures, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="too large; the limit"):
        all_pages(tmp_path / "a.pdf")
