"""Pictures in a message: how they are sent, told apart and counted."""

import hashlib
from base64 import b64decode
from collections.abc import Mapping, Sequence
from functools import cached_property
from io import BytesIO
from typing import Any
from weakref import WeakKeyDictionary

from autogen_core import Image
from autogen_core.models import LLMMessage, UserMessage
from PIL import Image as Pillow

from thinkpause.errors import ModelError
from thinkpause.files.pictures import pixels

# Services differ, but most charge by area and shrink a picture that would cost more than this.
_PIXELS_A_TOKEN, _FEWEST_TOKENS, _MOST_TOKENS = 750, 85, 1600
_HEADER_CHARACTERS = 16_384

# Encoding a photograph takes seconds, and every turn's prompt holds it again.
_uris: WeakKeyDictionary[Image, str] = WeakKeyDictionary()


class CannotSee(ModelError):
    """A picture was sent to a model that takes only text."""

    FIX = "Use a vision model, or give the problem as text."


class Linked(Image):
    """A picture that is sent by the URL that it has: a data URL, or an address.

    AutoGen's own would be encoded again as a PNG, which for a photo is ten times the size.
    """

    def __init__(self, url: str) -> None:
        self._url = url

    @cached_property
    def image(self) -> Pillow.Image:  # type: ignore[override]
        return pixels(self._url).convert("RGB")

    @property
    def data_uri(self) -> str:
        return self._url


def has_image(messages: Sequence[LLMMessage]) -> bool:
    return any(
        isinstance(part, Image)
        for message in messages
        if isinstance(message, UserMessage) and not isinstance(message.content, str)
        for part in message.content
    )


def image_part(image: Image) -> dict[str, Any]:
    """`image` as a part of a message in OpenAI's form."""
    if image not in _uris:
        _uris[image] = image.data_uri
    return {"type": "image_url", "image_url": {"url": _uris[image]}}


def fingerprint(image: Image) -> str:
    """The same for the same pixels, whichever library version would encode them."""
    if isinstance(image, Linked) and not image.data_uri.startswith("data:"):
        return image.data_uri
    shown = image.image
    return hashlib.sha256(f"{shown.mode}{shown.size}".encode() + shown.tobytes()).hexdigest()


def image_tokens(part: Mapping[str, Any]) -> int:
    """About what an `image_url` part costs. One whose size is not known counts as a large one."""
    url: str = part["image_url"]["url"]
    start = url.find(",") + 1
    try:
        with Pillow.open(BytesIO(b64decode(url[start : start + _HEADER_CHARACTERS]))) as picture:
            tokens = picture.width * picture.height // _PIXELS_A_TOKEN
    except (OSError, ValueError, Pillow.DecompressionBombError):
        return _MOST_TOKENS
    return min(max(tokens, _FEWEST_TOKENS), _MOST_TOKENS)
