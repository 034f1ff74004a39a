"""Builds one reply from a server's JSON, whole or in streamed pieces."""

import json
from dataclasses import dataclass, field
from typing import Any

from autogen_core import FunctionCall
from autogen_core.models import FinishReasons, RequestUsage

from thinkpause.models.base import Reply
from thinkpause.models.tokens import estimate, estimate_prompt

_SPELLINGS: dict[FinishReasons, str] = {
    "stop": "stop eos eos_token end_turn stop_sequence complete completed "
    "tool_calls tool_call tool_use function_call",
    "length": "length max_tokens max_output_tokens model_length model_context_window_exceeded",
    "content_filter": "content_filter content_filtered refusal safety recitation sensitive "
    "blocklist prohibited_content guardrail_intervened",
}
_FINISH = {word: reason for reason, words in _SPELLINGS.items() for word in words.split()}


@dataclass
class _Call:
    slot: int | None
    id: str = ""
    name: str = ""
    arguments: str = ""
    extra: dict[str, Any] | None = None

    def is_continued_by(self, piece: "_Call") -> bool:
        """Gemini streams parallel calls under one index or none, and their ids may be empty."""
        if piece.id and self.id and piece.id != self.id and piece.name:
            return False
        if piece.name and self.name and piece.name != self.name:
            return False
        return not (piece.arguments.lstrip().startswith("{") and _is_json(self.arguments))


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False


def _sendable(text: str) -> str:
    """JSON can spell half a surrogate pair, which could not be sent back."""
    return text.encode("utf-8", "replace").decode("utf-8")


@dataclass
class Completion:
    text: str = ""
    reasoning: str = ""
    refusal: str = ""
    finish: str | None = None
    """As the server spells it."""
    has_choices: bool = False
    usage: dict[str, Any] = field(default_factory=dict)
    calls: list[_Call] = field(default_factory=list)

    def add(self, body: dict[str, Any]) -> str:
        """Take in a response or a chunk, and return its new text."""
        self.usage = body.get("usage") or self.usage
        if not body.get("choices"):
            return ""
        self.has_choices = True
        choice = body["choices"][0]
        self.finish = choice.get("finish_reason") or self.finish
        message = choice.get("delta") or choice.get("message") or {}
        reasoning = message.get("reasoning_content") or message.get("reasoning") or ""
        self.refusal += message.get("refusal") or ""
        for call in message.get("tool_calls") or ():
            self._add_call(call)
        content = message.get("content") or ""
        if isinstance(content, list):
            # Mistral sends its reasoning as a part that holds a list of further parts.
            thinking = [part["thinking"] for part in content if part.get("thinking")]
            reasoning += "".join(map(_joined, thinking))
            content = _joined(content)
        text = _sendable(content)
        self.reasoning += _sendable(reasoning)
        self.text += text
        return text

    def _add_call(self, call: dict[str, Any]) -> None:
        function = call.get("function") or {}
        given = function.get("arguments") or ""
        piece = _Call(
            call.get("index"),
            call.get("id") or "",
            function.get("name") or "",
            _sendable(given) if isinstance(given, str) else json.dumps(given),
            call.get("extra_content"),
        )
        known = next((c for c in reversed(self.calls) if piece.slot in (None, c.slot)), None)
        if known is None or not known.is_continued_by(piece):
            piece.name = piece.name or (known.name if known else "")
            self.calls.append(piece)
            return
        known.id, known.name = known.id or piece.id, known.name or piece.name
        known.arguments += piece.arguments
        known.extra = known.extra or piece.extra

    @property
    def size(self) -> int:
        """Characters of every kind that the model has written."""
        calls = sum(len(call.name) + len(call.arguments) for call in self.calls)
        return len(self.text) + len(self.reasoning) + len(self.refusal) + calls

    @property
    def empty(self) -> bool:
        return not self.text.strip() and not self.calls

    @property
    def ending(self) -> FinishReasons | None:
        """Why the reply ended. None for `abort`, `error` and any other unknown reason."""
        return _FINISH.get(str(self.finish).partition(":")[0].lower())

    def reply(self, messages: list[dict[str, Any]], sent: dict[str, Any]) -> Reply:
        prompt, output = self.usage.get("prompt_tokens"), self.usage.get("completion_tokens")
        if prompt and (total := self.usage.get("total_tokens")):
            # Gemini and xAI leave reasoning out of `completion_tokens`, though it is paid for.
            output = max(int(output or 0), int(total) - int(prompt))
        ids = [call.id or f"call_{place}" for place, call in enumerate(self.calls)]
        named = list(zip(ids, self.calls, strict=True))
        calls = [FunctionCall(id_, call.arguments, call.name) for id_, call in named]
        written = self.reasoning + self.text + "".join(c.name + c.arguments for c in calls)
        finish = self.ending or "unknown"
        return Reply(
            finish_reason="function_calls" if calls and finish == "stop" else finish,
            content=calls or self.text,
            thought=(self.text if calls else self.reasoning) or None,
            reasoning=self.reasoning,
            signatures={id_: call.extra for id_, call in named if call.extra},
            usage=RequestUsage(
                int(prompt or estimate_prompt(messages)), int(output or estimate(written))
            ),
            estimated=not prompt or (not output and bool(written)),
            sent=sent,
            cached=False,
        )


def _joined(parts: str | list[dict[str, Any]]) -> str:
    return parts if isinstance(parts, str) else "".join(part.get("text", "") for part in parts)
