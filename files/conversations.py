"""A list of messages in a row's cell, and the problem and the solution that it holds."""

import json
from collections.abc import Sequence
from typing import Any

from thinkpause.errors import InputError
from thinkpause.files.columns import as_text
from thinkpause.files.layouts import is_message
from thinkpause.messages import Message, read_messages


def is_conversation(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and is_message(value[0])


def read(value: Any, system: Any = None) -> list[Message]:
    """From a list, or from its JSON in a table's cell. `system` is Anthropic's, kept apart."""
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise InputError("the messages must be a list, or the JSON of one") from None
    messages = read_messages(map(_as_openai, value) if isinstance(value, list) else value)
    if not messages:
        raise InputError("the list of messages is empty")
    if system and messages[0].role != "assistant":
        # As a message of its own, it would move every index on by one.
        text = f"{text_of(system, 'the system prompt')}\n\n{messages[0].text}"
        messages[0] = messages[0].model_copy(update={"text": text})
    return messages


def _as_openai(message: Any) -> Any:
    """Inspect AI puts a tool's name where OpenAI puts the whole function."""
    calls = message.get("tool_calls") if isinstance(message, dict) else None
    if isinstance(calls, list):
        return message | {"tool_calls": [_named(call) for call in calls]}
    return _named(message)


def _named(item: Any) -> Any:
    if isinstance(item, dict) and isinstance(item.get("function"), str):
        return item | {"name": item["function"], "function": None}
    return item


def text_of(value: Any, what: str) -> str:
    """Text, or the text among a message's typed parts."""
    if isinstance(value, list) and all(isinstance(p, dict) and "type" in p for p in value):
        value = read_messages([{"role": "assistant", "content": value}])[0].text
    return as_text(value, what)


def question(messages: Sequence[Message]) -> tuple[str, str] | None:
    """What was said before the user's last turn, and that turn."""
    asked = next((m for m in reversed(messages) if m.role == "user" and m.text.strip()), None)
    if asked is None:
        return None
    before = "\n\n".join(message.text for message in messages[: asked.index] if message.text)
    return as_text(before, "a message"), as_text(asked.text, "a message").strip()


def last_reply(messages: Sequence[Message]) -> str | None:
    """What the assistant said last, if that was after the user's last turn."""
    spoken = (m for m in reversed(messages) if m.text.strip() and m.role in ("user", "assistant"))
    last = next(spoken, None)
    return as_text(last.text, "a message") if last and last.role == "assistant" else None
