"""Builds one reply from a server's JSON, whole or in streamed pieces."""

import json
from dataclasses import dataclass, field
from typing import Any

from autogen_core import FunctionCall
from autogen_core.models import FinishReasons, RequestUsage

from thinkpause.models.base import Reply
from thinkpause.models.tokens import estimate, estimate_prompt

_FINISH: dict[str, FinishReasons] = {
    "stop": "stop",
    "length": "length",
    "content_filter": "content_filter",
}


@dataclass
class Completion:
    text: str = ""
    reasoning: str = ""
    finish: str | None = None
    has_choices: bool = False
    usage: dict[str, Any] = field(default_factory=dict)
    calls: dict[int, dict[str, str]] = field(default_factory=dict)

    def add(self, body: dict[str, Any]) -> str:
        """Take in a response or a chunk, and return its new text."""
        self.usage = body.get("usage") or self.usage
        if not body.get("choices"):
            return ""
        self.has_choices = True
        choice = body["choices"][0]
        self.finish = choice.get("finish_reason") or self.finish
        message = choice.get("delta") or choice.get("message") or {}
        self.reasoning += message.get("reasoning_content") or message.get("reasoning") or ""
        for position, call in enumerate(message.get("tool_calls") or ()):
            self._add_call(call.get("index", position), call)
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
        # JSON can spell half a surrogate pair, which could not be sent back.
        text: str = content.encode("utf-8", "replace").decode("utf-8")
        self.text += text
        return text

    def _add_call(self, index: int, call: dict[str, Any]) -> None:
        known = self.calls.setdefault(index, {"id": f"call_{index}", "name": "", "arguments": ""})
        function = call.get("function") or {}
        arguments = function.get("arguments") or ""
        known["id"] = call.get("id") or known["id"]
        known["name"] = function.get("name") or known["name"]
        known["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)

    @property
    def empty(self) -> bool:
        return not self.text.strip() and not self.calls

    def reply(self, messages: list[dict[str, Any]], sent: dict[str, Any]) -> Reply:
        prompt, output = self.usage.get("prompt_tokens"), self.usage.get("completion_tokens")
        calls = [FunctionCall(**call) for call in self.calls.values()]
        written = self.reasoning + self.text + "".join(c.name + c.arguments for c in calls)
        finish = _FINISH.get(self.finish or "stop", "unknown")
        return Reply(
            finish_reason="function_calls" if calls and finish != "length" else finish,
            content=calls or self.text,
            thought=(self.text if calls else self.reasoning) or None,
            reasoning=self.reasoning,
            usage=RequestUsage(
                int(prompt or estimate_prompt(messages)), int(output or estimate(written))
            ),
            estimated=not prompt or (not output and bool(written)),
            sent=sent,
            cached=False,
        )
