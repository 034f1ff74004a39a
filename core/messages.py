"""OpenAI's, Anthropic's and AutoGen's message lists in one form, from objects or their dumps."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from pydantic_core import to_jsonable_python

from thinkpause.errors import InputError
from thinkpause.records import Record

Role = Literal["system", "user", "assistant", "tool"]

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
_TYPES: dict[str, Role] = {
    "SystemMessage": "system",
    "UserMessage": "user",
    "AssistantMessage": "assistant",
    "FunctionExecutionResultMessage": "tool",
    "ToolCallRequestEvent": "assistant",
    "ToolCallExecutionEvent": "tool",
    "ToolCallSummaryMessage": "tool",
    "CodeExecutionEvent": "tool",
    "MemoryQueryEvent": "tool",
    "function_call": "assistant",
    "function_call_output": "tool",
    "custom_tool_call": "assistant",
    "custom_tool_call_output": "tool",
    "reasoning": "assistant",
}
_UNSPOKEN = {
    "ThoughtEvent",
    "ModelClientStreamingChunkEvent",
    "SelectSpeakerEvent",
    "SelectorEvent",
    "reasoning",
    "thinking",
    "redacted_thinking",
}
_PEOPLE = {"user", "user_proxy", "userproxy", "human"}


class ToolCall(Record):
    """One call that an assistant made."""

    id: str = ""
    name: str = ""
    arguments: str = ""
    """JSON text, as the model wrote it."""


class ToolResult(Record):
    """What one call returned, or a document that came with a message."""

    call_id: str = ""
    name: str = ""
    text: str = ""
    failed: bool = False


class Message(Record):
    """One message of a conversation. Reasoning is left out."""

    index: int
    """Its position in the list that was given."""
    role: Role
    text: str = ""
    """Text parts are joined by line breaks. A tool's output is in `results`, not here."""
    name: str = ""
    """The agent or person who wrote it, where the format says."""
    calls: tuple[ToolCall, ...] = ()
    results: tuple[ToolResult, ...] = ()
    images: tuple[str, ...] = ()
    """Data URLs, or the address of an image that was given by address."""
    attachments: int = 0
    """How many files and recordings came with it that are neither text nor an image."""


def read_messages(messages: Iterable[Any]) -> list[Message]:
    """One `Message` for each item. Raises `InputError` on an item of no known format."""
    if isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Iterable):
        raise InputError(f"The messages must be a list, not {type(messages).__name__}")
    people = set(_PEOPLE)
    read = []
    for index, item in enumerate(messages):
        if isinstance(item, Message):
            read.append(item if item.index == index else item.model_copy(update={"index": index}))
            continue
        if _text(item, "type") == "UserInputRequestedEvent":
            people.add(_text(item, "source").lower())
        try:
            read.append(_message(index, item, people))
        except RecursionError:
            raise InputError(f"Message {index} is nested too deeply") from None
    return read


def _get(item: Any, *names: str) -> Any:
    """The first of these keys or attributes that has a value."""
    for name in names:
        value = item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)
        if value is not None:
            return value
    return None


def _text(item: Any, *names: str) -> str:
    value = _get(item, *names)
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(
        value, ensure_ascii=False, default=lambda one: to_jsonable_python(one, fallback=str)
    )


def _items(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def _role(index: int, item: Any, people: set[str]) -> Role:
    role, source = _text(item, "role"), _text(item, "source")
    if known := _ROLES.get(role.lower()) or _TYPES.get(_text(item, "type")):
        return known
    if role:
        raise InputError(
            f"Message {index} has the role {role[:40]!r}; the roles are {', '.join(_ROLES)}"
        )
    if source:
        return "user" if source.lower() in people else "assistant"
    if _text(item, "type").endswith("_call"):
        return "assistant"
    raise InputError(
        f"Message {index} has no role or source, as OpenAI's, Anthropic's and AutoGen's have"
    )


def _message(index: int, item: Any, people: set[str]) -> Message:
    role, kind, parts = _role(index, item, people), _text(item, "type"), _Parts()
    if kind == "ToolCallSummaryMessage" and _get(item, "results"):
        parts.read(_get(item, "results"))
    elif kind == "CodeExecutionEvent":
        parts.add_result(_get(item, "result"))
    elif role == "tool" and kind not in (
        "FunctionExecutionResultMessage",
        "ToolCallExecutionEvent",
    ):
        parts.add_result(item)
    elif kind in ("function_call", "custom_tool_call"):
        parts.add_call(item)
    elif kind not in _UNSPOKEN:
        parts.read(_get(item, "content"))
        for call in (*_items(_get(item, "tool_calls")), *_items(_get(item, "function_call"))):
            parts.add_call(call)
    # Anthropic's format sends a tool's results in the user's turn.
    only_results = role == "user" and parts.results and not parts.texts
    return Message(
        index=index,
        role="tool" if only_results else role,
        text="\n".join(parts.texts),
        name=_text(item, "source", "name"),
        calls=tuple(parts.calls),
        results=tuple(parts.results),
        images=tuple(parts.images),
        attachments=parts.attachments,
    )


class _Parts:
    """The content of one message, sorted by kind."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.calls: list[ToolCall] = []
        self.results: list[ToolResult] = []
        self.images: list[str] = []
        self.attachments = 0

    def read(self, content: Any) -> None:
        for part in _items(content):
            kind = "" if isinstance(part, str) else _text(part, "type")
            if isinstance(part, str):
                self.texts.append(part)
            elif kind in ("text", "input_text", "output_text"):
                self.texts.append(_text(part, "text"))
            elif kind.endswith("tool_use") or (_get(part, "id") and _get(part, "arguments")):
                self.add_call(part)
            elif kind.endswith(("tool_result", "search_result")) or _get(part, "call_id"):
                self.add_result(part)
            elif kind == "document":
                self._add_document(_text(part, "title"), _get(part, "source"))
            elif image := _image(part, kind):
                self.images.append(image)
            elif kind in ("input_audio", "file", "input_file", "input_image", "image"):
                self.attachments += 1
            elif kind not in (*_UNSPOKEN, "refusal"):
                self.texts.append(_text({"data": part}, "data"))

    def add_call(self, call: Any) -> None:
        inner = _get(call, "function", "custom") or call
        self.calls.append(
            ToolCall(
                id=_text(call, "call_id", "id"),
                name=_text(inner, "name"),
                arguments=_text(inner, "arguments", "input"),
            )
        )

    def add_result(self, result: Any) -> None:
        inner = _Parts()
        inner.read(_get(result, "content", "output"))
        self.images += inner.images
        self.attachments += inner.attachments
        self.results.append(
            ToolResult(
                call_id=_text(result, "tool_call_id", "tool_use_id", "call_id"),
                name=_text(result, "name", "title"),
                text="\n".join([*inner.texts, *(found.text for found in inner.results)]),
                failed=bool(_get(result, "is_error", "exit_code")),
            )
        )

    def _add_document(self, title: str, source: Any) -> None:
        if _text(source, "type") in ("text", "content"):
            self.add_result({"name": title, "content": _get(source, "content", "data")})
        else:
            self.attachments += 1


def _image(part: Any, kind: str) -> str:
    if kind in ("image_url", "input_image"):
        address = _get(part, "image_url")
        return address if isinstance(address, str) else _text(address, "url")
    if kind == "image":
        source = _get(part, "source") or part
        media, data = _text(source, "media_type", "mimeType"), _text(source, "data")
        return f"data:{media};base64,{data}" if data else _text(source, "url")
    # AutoGen dumps an image as {"data": ...}, always a PNG.
    if isinstance(part, Mapping) and len(part) == 1 and _text(part, "data").startswith("iVBOR"):
        return f"data:image/png;base64,{part['data']}"
    return _text(part, "data_uri")
