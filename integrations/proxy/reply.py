"""A model's reply as it came: one chat completion, or the chunks of a stream."""

from functools import reduce
from typing import Any

from thinkpause.integrations.proxy.chat import Json
from thinkpause.models.completion import Completion


class Reply:
    def __init__(self, streamed: bool) -> None:
        self.streamed = streamed
        self.headers: dict[str, str] = {}
        self.parts: list[Json] = []
        """Those that the client has not been sent."""
        self.written = Completion()
        self.calls_a_tool = False
        self._head: Json = {}

    def add(self, part: Json) -> None:
        self.written.add(part)
        self.parts.append(part)
        self._head = {name: part[name] for name in ("id", "created", "model") if name in part}
        for choice in part.get("choices") or ():
            message = choice.get("delta") or choice.get("message") or {}
            self.calls_a_tool |= bool(message.get("tool_calls") or message.get("function_call"))

    @property
    def obstacle(self) -> str | None:
        """Why this can't be verified, if it can't."""
        written = self.written
        if self.calls_a_tool:
            return "the reply calls a tool"
        if written.ending == "length":
            return "the reply reached its limit on tokens"
        if written.finish and written.ending != "stop":
            return f"the reply ended with the finish reason {written.finish}"
        return None if written.text.strip() else "the reply has no text"

    def release(self) -> list[Json]:
        """The chunks that can go ahead of the verdict, which are all but those that close it."""
        end = len(self.parts)
        while end and self.written.finish and _closes(self.parts[end - 1]):
            end -= 1
        ready, self.parts = self.parts[:end], self.parts[end:]
        for at, part in enumerate(self.parts):
            choices = part.get("choices") or ()
            if any((choice.get("delta") or {}).get("content") for choice in choices):
                # Some servers put the last words on the chunk with the finish reason.
                words = [choice | {"finish_reason": None} for choice in choices]
                ends = [_choice(c.get("index", 0), c.get("finish_reason")) for c in choices]
                ready.append({k: v for k, v in part.items() if k != "usage"} | {"choices": words})
                self.parts[at] = part | {"choices": ends}
        return ready

    def closed(self, report: Json, other_usage: list[Json]) -> list[Json]:
        """The parts not yet sent, with the report, and with what the other calls cost."""
        parts = self.parts
        if self.streamed and not (self.written.finish and parts and _closes(parts[-1])):
            parts.append(self._head | {"object": "chat.completion.chunk", "choices": [_choice()]})
        for part in reversed(parts):
            part["thinkpause"] = report
            choices = part.get("choices") or ()
            if not self.written.finish or any(choice.get("finish_reason") for choice in choices):
                break
        if counted := next((part for part in reversed(parts) if part.get("usage")), None):
            counted["usage"] = reduce(_sum, other_usage, counted["usage"])
        return parts


def _closes(chunk: Json) -> bool:
    """True of the chunk with the finish reason, and of one with only the usage."""
    choices = chunk.get("choices") or ()
    return all(
        choice.get("finish_reason") or not any((choice.get("delta") or {}).values())
        for choice in choices
    )


def _choice(index: int = 0, finish_reason: str | None = None) -> Json:
    return {"index": index, "delta": {}, "finish_reason": finish_reason}


def _sum(one: Any, other: Any) -> Any:
    """Counts are added at every depth, so that the details of the usage stay true."""
    if isinstance(one, dict) and isinstance(other, dict):
        return {name: _sum(one.get(name), other.get(name)) for name in one | other}
    if all(type(value) in (int, float) for value in (one, other)):
        return one + other
    return other if one is None else one


def as_chunk(completion: Json) -> Json:
    """For a server that answers whole when it is asked for a stream."""
    choices = []
    for choice in completion["choices"]:
        delta = dict(choice["message"])
        if calls := delta.get("tool_calls"):
            delta["tool_calls"] = [{"index": at} | call for at, call in enumerate(calls)]
        choices.append({k: v for k, v in choice.items() if k != "message"} | {"delta": delta})
    return completion | {"object": "chat.completion.chunk", "choices": choices}


def as_completion(head: Json, written: Completion) -> Json:
    """For a server that streams when it was not asked to."""
    message: Json = {"role": "assistant", "content": written.text}
    further = {"reasoning_content": written.reasoning, "refusal": written.refusal}
    message |= {name: text for name, text in further.items() if text}
    if written.calls:
        message["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in written.calls
        ]
    choice = {"index": 0, "message": message, "finish_reason": written.finish or "stop"}
    return head | {"object": "chat.completion", "choices": [choice], "usage": written.usage or None}
