"""AutoGen's messages in the form that strict OpenAI-compatible servers accept."""

from collections.abc import Mapping, Sequence
from typing import Any

from autogen_core.models import AssistantMessage, LLMMessage, SystemMessage, UserMessage

from thinkpause.models.images import image_part

Content = str | list[dict[str, Any]]
"""Text, or a list of `text` and `image_url` parts where there is a picture."""


def to_wire(messages: Sequence[LLMMessage]) -> list[dict[str, Any]]:
    """One system message, first; then roles that alternate."""
    system = [message.content for message in messages if isinstance(message, SystemMessage)]
    wire: list[dict[str, Any]] = []
    if system:
        wire.append({"role": "system", "content": "\n\n".join(system)})
    for message in messages:
        for part in _parts(message):
            last = wire[-1] if wire else {}
            if part["role"] == last.get("role") != "tool" and "tool_calls" not in last:
                last.update(part, content=_joined([last["content"], part["content"]], "\n\n"))
            else:
                wire.append(part)
    return wire


def text_of(message: Mapping[str, Any]) -> str:
    """The text of a message in OpenAI's form, without its pictures."""
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if "text" in part)


def images_of(message: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The `image_url` parts of a message in OpenAI's form."""
    content = message.get("content")
    return [part for part in content if "image_url" in part] if isinstance(content, list) else []


def _joined(contents: Sequence[Content], gap: str) -> Content:
    """One text if there is no picture, since some servers take no list of parts."""
    parts: list[dict[str, Any]] = []
    for content in filter(None, contents):
        for part in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if parts and "text" in parts[-1] and "text" in part:
                parts[-1] = part | {"text": parts[-1]["text"] + gap + part["text"]}
            else:
                parts.append(part)
    message = {"content": parts}
    return parts if images_of(message) else text_of(message)


def _parts(message: LLMMessage) -> list[dict[str, Any]]:
    if isinstance(message, SystemMessage):
        return []
    if isinstance(message, UserMessage):
        pieces = [message.content] if isinstance(message.content, str) else message.content
        contents = [piece if isinstance(piece, str) else [image_part(piece)] for piece in pieces]
        return [{"role": "user", "content": _joined(contents, "\n")}]
    if not isinstance(message, AssistantMessage):
        return [
            {"role": "tool", "tool_call_id": result.call_id, "content": result.content}
            for result in message.content
        ]
    part: dict[str, Any] = {"role": "assistant", "content": message.content}
    if not isinstance(message.content, str):
        signed = {"extra_content": message.signature} if isinstance(message, SignedCall) else {}
        calls = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in message.content
        ]
        part |= {"content": message.thought or "", "tool_calls": [c | signed for c in calls]}
    if isinstance(message, Reasoned) and message.reasoning:
        part["reasoning_content"] = message.reasoning
    return [part]


class Reasoned(AssistantMessage):
    """A turn with the reasoning that led to it, which DeepSeek wants back when there are tools."""

    reasoning: str = ""


class SignedCall(Reasoned):
    """A tool call with the thought signature that Gemini wants back."""

    signature: dict[str, Any]
