"""A chat completion, or its chunks, written as a response or as the events of one."""

import json
import secrets
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from thinkpause.integrations.proxy.chat import Json
from thinkpause.integrations.proxy.errors import Refused
from thinkpause.integrations.proxy.outlet import Wire
from thinkpause.models.completion import Completion

_ECHOED: Json = {
    "instructions": None,
    "max_output_tokens": None,
    "metadata": {},
    "parallel_tool_calls": True,
    "previous_response_id": None,
    "reasoning": None,
    "store": True,
    "temperature": None,
    "text": {"format": {"type": "text"}},
    "tool_choice": "auto",
    "tools": [],
    "top_p": None,
    "truncation": "disabled",
}
_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}


class _Kind(NamedTuple):
    """One sort of text that a model writes."""

    source: str
    """Its name in a `Completion`."""
    part: str
    field: str = "text"
    in_part: Json = {}
    in_event: Json = {}


_REASONING = _Kind("reasoning", "reasoning_text")
_KINDS = (
    _REASONING,
    _Kind("text", "output_text", in_part={"annotations": []}, in_event={"logprobs": []}),
    _Kind("refusal", "refusal", "refusal"),
)


class ResponseWire(Wire):
    """Text goes out as it comes. A call goes out whole, since servers split calls in many ways."""

    def __init__(self, request: Json, model: str, keep: Callable[[Json], None]) -> None:
        echoed = {
            k: usual if request.get(k) is None else request[k] for k, usual in _ECHOED.items()
        }
        self._output: list[Json] = []
        self._response: Json = echoed | {
            "id": _new_id("resp"),
            "object": "response",
            "created_at": int(time.time()),
            "model": model,
            "status": "in_progress",
            "output": self._output,
            "error": None,
            "incomplete_details": None,
            "usage": None,
        }
        self._keep, self._written = keep, Completion()
        self._events: list[str] = []
        self._count = 0
        self._sent = dict.fromkeys((kind.source for kind in _KINDS), 0)
        self._open: tuple[_Kind, int] | None = None
        """What the last item holds and where in that text it starts, while it may still grow."""
        self._emit("response.created", response=self._response)
        self._emit("response.in_progress", response=self._response)

    def whole(self, completion: Json) -> Json:
        self.chunks([completion])
        self.end()
        return self._response

    def chunks(self, chunks: list[Json]) -> str:
        for chunk in chunks:
            self._written.add(chunk)
            if "thinkpause" in chunk:
                self._response["thinkpause"] = chunk["thinkpause"]
            for kind in _KINDS:
                if new := getattr(self._written, kind.source)[self._sent[kind.source] :]:
                    self._write(kind, new)
        return self._flush()

    def end(self) -> str:
        written = self._written
        reason = _INCOMPLETE.get(written.ending or "")
        if written.finish and not written.ending:
            message = f"the model's server broke the reply off (finish reason {written.finish})"
            return self.failure(Refused(502, "upstream_error", message))
        status = "incomplete" if reason else "completed"
        self._close(status)
        for call in written.calls:
            signed = {"extra_content": call.extra} if call.extra else {}
            named = {"call_id": call.id or _new_id("call"), "name": call.name, "arguments": ""}
            item = self._add("fc", {"type": "function_call"} | named | signed)
            item["arguments"] = call.arguments
            self._about("function_call_arguments.delta", delta=call.arguments)
            self._about("function_call_arguments.done", name=call.name, arguments=call.arguments)
            self._done(status)
        self._response |= {"status": status, "usage": _usage(written.usage)}
        self._response["incomplete_details"] = {"reason": reason} if reason else None
        self._keep(self._response)
        self._emit(f"response.{status}", response=self._response)
        return self._flush()

    def failure(self, refused: Refused) -> str:
        self._close("incomplete")
        code = "rate_limit_exceeded" if refused.status == 429 else "server_error"
        error = {"code": code, "message": refused.error["message"]}
        self._response |= {"status": "failed", "error": error}
        self._emit("response.failed", response=self._response)
        # The SDK raises only at an event that has the field `error`.
        self._emit("error", **error, param=None, error=refused.error)
        return self._flush()

    def _write(self, kind: _Kind, text: str) -> None:
        if self._open is None or self._open[0] is not kind:
            self._close("completed")
            if kind is _REASONING:
                self._add("rs", {"type": "reasoning", "summary": [], "content": []})
            else:
                self._add("msg", {"type": "message", "role": "assistant", "content": []})
            self._about("content_part.added", content_index=0, part=_part(kind, ""))
            self._open = kind, self._sent[kind.source]
        self._sent[kind.source] += len(text)
        self._about(f"{kind.part}.delta", content_index=0, delta=text, **kind.in_event)

    def _close(self, status: str) -> None:
        if self._open is None:
            return
        (kind, start), self._open = self._open, None
        text = getattr(self._written, kind.source)[start : self._sent[kind.source]]
        self._output[-1]["content"].append(part := _part(kind, text))
        self._about(f"{kind.part}.done", content_index=0, **{kind.field: text}, **kind.in_event)
        self._about("content_part.done", content_index=0, part=part)
        self._done(status)

    def _add(self, prefix: str, fields: Json) -> Json:
        item = {"id": _new_id(prefix), "status": "in_progress"} | fields
        self._emit("response.output_item.added", output_index=len(self._output), item=item)
        self._output.append(item)
        return item

    def _done(self, status: str) -> None:
        item = self._output[-1]
        item["status"] = status
        self._emit("response.output_item.done", output_index=len(self._output) - 1, item=item)

    def _about(self, event: str, **fields: Any) -> None:
        """An event about the last item."""
        place = {"item_id": self._output[-1]["id"], "output_index": len(self._output) - 1}
        self._emit(f"response.{event}", **place, **fields)

    def _emit(self, event: str, **fields: Any) -> None:
        data = json.dumps({"type": event, "sequence_number": self._count, **fields})
        self._events.append(f"event: {event}\ndata: {data}\n\n")
        self._count += 1

    def _flush(self) -> str:
        events, self._events = self._events, []
        return "".join(events)


def _new_id(prefix: str) -> str:
    """Whoever knows a response's id can go on with its conversation, so it can't be guessed."""
    return f"{prefix}_{secrets.token_hex(16)}"


def _part(kind: _Kind, text: str) -> Json:
    return {"type": kind.part, kind.field: text} | kind.in_part


def _usage(chat: Json) -> Json | None:
    if not chat:
        return None
    read, written = chat.get("prompt_tokens") or 0, chat.get("completion_tokens") or 0
    cache = chat.get("prompt_tokens_details") or {}
    thought = (chat.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0
    return {
        "input_tokens": read,
        "input_tokens_details": {
            n: cache.get(n) or 0 for n in ("cached_tokens", "cache_write_tokens")
        },
        "output_tokens": written,
        "output_tokens_details": {"reasoning_tokens": thought},
        "total_tokens": chat.get("total_tokens") or read + written,
    }
