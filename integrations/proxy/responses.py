"""Requests to `/v1/responses`, turned into chat requests."""

import json
from collections import OrderedDict
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field

from thinkpause.integrations.proxy.chat import Chat, Json, Open
from thinkpause.integrations.proxy.errors import Refused
from thinkpause.integrations.proxy.outlet import Wire
from thinkpause.integrations.proxy.response_wire import ResponseWire

KEPT_CHARACTERS = 64_000_000
"""Of conversations that `previous_response_id` can go on with. The oldest are forgotten first."""

_NOT_SERVED = ("background", "conversation", "prompt")
_NOT_FOR_CHAT = {
    "input", "instructions", "previous_response_id", "store", "metadata", "include", "truncation",
    "max_output_tokens", "max_tool_calls", "text", "reasoning", "stream_options", "top_logprobs",
    "tools", "tool_choice", "parallel_tool_calls", "context_management", *_NOT_SERVED,
}  # fmt: skip


class _Text(Open):
    format: Json | None = None
    verbosity: str | None = None


class _Request(Open):
    input: str | list[Json] = Field(default_factory=list)
    instructions: str | None = None
    previous_response_id: str | None = None
    store: bool | None = None
    stream: bool | None = None
    max_output_tokens: int | None = None
    text: _Text | None = None
    reasoning: Json | None = None
    tools: list[Json] | None = None
    tool_choice: str | Json | None = None
    parallel_tool_calls: bool | None = None


class _Message(Open):
    role: str
    content: str | list[Json]


class _Call(Open):
    call_id: str
    name: str
    arguments: str
    extra_content: Json | None = None


class _Output(Open):
    call_id: str
    output: str | list[Json]


class _Words(Open):
    text: str


class _Reasoning(Open):
    content: list[_Words] | None = None


class Responses:
    """Reads requests, and keeps in memory the conversations that they may go on with."""

    def __init__(self, model: str, address: str) -> None:
        self._model = model
        # OpenAI's reasoning models refuse the older name, and Ollama ignores the newer one.
        newer = (urlsplit(address).hostname or "").endswith((".openai.com", ".azure.com"))
        self._limit = "max_completion_tokens" if newer else "max_tokens"
        self._kept: OrderedDict[str, str] = OrderedDict()
        self._size = 0

    def read(self, fields: Json) -> tuple[Chat, Wire]:
        asked = _Request.read(fields)
        for name in filter(fields.get, _NOT_SERVED):
            raise _unsupported(f"the field '{name}'")
        given = asked.input
        items = [{"role": "user", "content": given}] if isinstance(given, str) else given
        items = [*self._recall(asked.previous_response_id), *items]
        if not items:
            raise Refused(400, "invalid_request", "input: give a text or at least one item")
        system = [{"role": "system", "content": asked.instructions}] if asked.instructions else []
        chat = {name: value for name, value in fields.items() if name not in _NOT_FOR_CHAT}
        chat |= {"messages": [*system, *_messages(items)]} | _settings(asked, self._limit)

        def keep(response: Json) -> None:
            if asked.store is not False:
                self._keep(response["id"], json.dumps([*items, *response["output"]]))

        return Chat.read(chat), ResponseWire(fields, self._model, keep)

    def _keep(self, name: str, conversation: str) -> None:
        self._kept[name] = conversation
        self._size += len(conversation)
        while self._size > KEPT_CHARACTERS:
            self._size -= len(self._kept.popitem(last=False)[1])

    def _recall(self, name: str | None) -> list[Json]:
        if name and name not in self._kept:
            message = "the previous response is not kept here; send the whole conversation as input"
            raise Refused(400, "previous_response_not_found", message)
        return list(json.loads(self._kept[name])) if name else []


def _unsupported(what: str) -> Refused:
    return Refused(400, "unsupported_parameter", f"{what} has no equivalent in chat completions")


def _settings(asked: _Request, limit: str) -> Json:
    text = asked.text or _Text()
    shape = text.format or {"type": "text"}
    if shape.get("type") == "json_schema":
        shape = {"type": "json_schema", "json_schema": _untyped(shape)}
    settings = {
        limit: asked.max_output_tokens,
        "reasoning_effort": (asked.reasoning or {}).get("effort"),
        "verbosity": text.verbosity,
        "response_format": None if shape.get("type") == "text" else shape,
        "stream_options": {"include_usage": True} if asked.stream else None,
    }
    if asked.tools:
        choice = asked.tool_choice
        settings |= {
            "tools": [_function(tool) for tool in asked.tools],
            "tool_choice": _function(choice) if isinstance(choice, dict) else choice,
            "parallel_tool_calls": asked.parallel_tool_calls,
        }
    return {name: value for name, value in settings.items() if value is not None}


def _untyped(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if name != "type" and value is not None}


def _function(tool: Json) -> Json:
    if tool.get("type") != "function":
        raise _unsupported(f"a tool of type '{tool.get('type')}'")
    named = ("name", "description", "parameters", "strict")
    return {"type": "function", "function": _untyped({name: tool.get(name) for name in named})}


def _messages(items: list[Json]) -> list[Json]:
    """Calls join the assistant's message before them, as chat completions has them."""
    messages: list[Json] = []
    reasoning = ""
    for at, item in enumerate(items):
        kind, place = item.get("type") or "message", f"input.{at}."
        if kind == "message":
            said = _Message.read(item, place)
            # Many servers know no `developer`, and OpenAI's takes `system` for it.
            role = "system" if said.role == "developer" else said.role
            messages.append({"role": role, "content": _content(said.content, place)})
            reasoning = reasoning if role == "assistant" else ""
        elif kind == "function_call":
            call = _Call.read(item, place)
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": None})
            function = {"name": call.name, "arguments": call.arguments}
            signed = {"extra_content": call.extra_content} if call.extra_content else {}
            calls = messages[-1].setdefault("tool_calls", [])
            calls.append({"id": call.call_id, "type": "function", "function": function} | signed)
            messages[-1] |= {"reasoning_content": reasoning} if reasoning else {}
            reasoning = ""
        elif kind == "function_call_output":
            result = _Output.read(item, place)
            content = _content(result.output, place)
            messages.append({"role": "tool", "tool_call_id": result.call_id, "content": content})
        elif kind == "reasoning":
            reasoning = "".join(part.text for part in _Reasoning.read(item, place).content or ())
        else:
            raise _unsupported(f"an input item of type '{kind}'")
    return messages


def _content(content: str | list[Json], place: str) -> Any:
    if isinstance(content, str):
        return content
    parts = [_part(part, place) for part in content]
    return parts[0]["text"] if [part["type"] for part in parts] == ["text"] else parts or ""


def _part(part: Json, place: str) -> Json:
    kind = part.get("type")
    if kind in ("input_text", "output_text", "refusal"):
        words = {"text": part.get("refusal")} if kind == "refusal" else part
        return {"type": "text", "text": _Words.read(words, f"{place}content.").text}
    if kind == "input_image" and part.get("image_url"):
        image = {"url": part["image_url"], "detail": part.get("detail")}
        return {"type": "image_url", "image_url": _untyped(image)}
    if kind == "input_file" and not part.get("file_url"):
        named = ("file_data", "file_id", "filename")
        return {"type": "file", "file": _untyped({name: part.get(name) for name in named})}
    if kind == "input_audio":
        return part
    given = {"input_image": " with no image_url", "input_file": " with a file_url"}.get(
        str(kind), ""
    )
    raise _unsupported(f"content of type '{kind}'{given}")
