"""What one endpoint has refused or demanded, and how later requests are changed to suit it."""

import re
from dataclasses import dataclass, field
from typing import Any

# A field that a server may refuse, and the words by which its error names that field.
_OPTIONAL = {
    "max_tokens": r"max_tokens",
    "max_completion_tokens": r"max_completion_tokens",
    "response_format": r"response_format|json_schema|json_object|structured output",
    "stream_options": r"stream_options|include_usage",
    "temperature": r"temperature",
    "top_p": r"top_p",
    "seed": r"seed",
    "stop": r"stop|stop_sequences|stopSequences",
    "parallel_tool_calls": r"parallel_tool_calls",
    "tool_choice": r"tool_choice",
    "stream": r"stream|streaming",
    "continue_final_message": r"continue_final_message|add_generation_prompt",
}
# What a server may demand, and the words by which its error does.
_DEMANDS = {
    "reasoning_content": r"reasoning_content\W[^.]*(?:passed back|is missing|required)"
    r"|missing \W?reasoning_content",
    "signature": r"missing a \W?thought_signature",
    "no_reasoning": r"tools with \W?reasoning_effort\W? are not supported",
    "strict": r"json_schema\W+strict",
}
# Gemini's documented stand-in, for a call that it did not make itself.
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
_BOUNDS = ("minItems", "maxItems", "minLength", "maxLength", "minimum", "maximum")


def keeps_own_temperature(model: str) -> bool:
    """Google warns that from Gemini 3 on, a temperature below 1 can make a model loop."""
    return bool(re.search(r"gemini-(?:[3-9]|[1-9]\d|(?:flash|pro)[a-z-]*-latest)", model.lower()))


@dataclass
class Quirks:
    refused: set[str] = field(default_factory=set)
    demanded: set[str] = field(default_factory=set)
    thinks_in_silence: bool = False
    """Whether it has kept silent past the timeout before any text, so that it gets longer."""

    def learn(self, message: str, body: dict[str, Any]) -> bool:
        """Note what an error says about `body`. False when no change would answer it."""
        for name, words in _DEMANDS.items():
            if re.search(words, message, re.IGNORECASE):
                self.demanded.add(name)
                if self._met(body) != body:
                    return True
                if name != "strict":
                    return False
        present = {name: words for name, words in _OPTIONAL.items() if body.get(name) is not None}
        if any("reasoning_content" in part for part in body["messages"]):
            present["reasoning_content"] = "reasoning_content"
        if any("extra_content" in c for m in body["messages"] for c in m.get("tool_calls", ())):
            present["extra_content"] = "extra_content"
        if not body.get("stream"):
            present.pop("stream", None)
        named = [
            (found.start(), name)
            for name, words in present.items()
            if (found := re.search(rf"\b({words})\b", message, re.IGNORECASE))
        ]
        if not named:
            return False
        name = min(named)[1]
        schema = name == "response_format" and body[name].get("type") == "json_schema"
        self.refused.add("json_schema" if schema else name)
        return True

    def apply(self, wanted: dict[str, Any]) -> dict[str, Any]:
        """`wanted`, with what the endpoint demands and without what it refuses."""
        body = dict(wanted)
        if "max_tokens" in self.refused and "max_tokens" in body:
            body["max_completion_tokens"] = body["max_tokens"]
        if "json_schema" in self.refused and "response_format" in body:
            body["response_format"] = {"type": "json_object"}
        if "stream" in self.refused or not body.get("stream"):
            body.pop("stream_options", None)
        if "continue_final_message" in self.refused:
            body.pop("add_generation_prompt", None)
        body["messages"] = [self._trimmed(message) for message in body["messages"]]
        return self._met({name: value for name, value in body.items() if name not in self.refused})

    def _trimmed(self, message: dict[str, Any]) -> dict[str, Any]:
        unwanted = self.refused & {"reasoning_content", "extra_content"}
        kept = {key: value for key, value in message.items() if key not in unwanted}
        if "tool_calls" in kept:
            kept["tool_calls"] = [self._trimmed(call) for call in kept["tool_calls"]]
        return kept

    def _met(self, body: dict[str, Any]) -> dict[str, Any]:
        demanded = self.demanded - self.refused
        messages = body["messages"]
        if "reasoning_content" in demanded and body.get("tools"):
            # A patch or a person's edit had no reasoning, and DeepSeek wants the field even so.
            messages = [
                {"reasoning_content": ""} | message if message["role"] == "assistant" else message
                for message in messages
            ]
        if "signature" in demanded and "extra_content" not in self.refused:
            messages = list(map(_signed, messages))
        body = body | {"messages": messages}
        if "no_reasoning" in demanded and body.get("tools"):
            # GPT-5.6 reasons by default, so leaving the field out is refused as well.
            body["reasoning_effort"] = "none"
        if "strict" in demanded and (shape := body.get("response_format", {}).get("json_schema")):
            strict = shape | {"strict": True, "schema": _closed(shape["schema"])}
            body["response_format"] = {"type": "json_schema", "json_schema": strict}
        return body


def _signed(message: dict[str, Any]) -> dict[str, Any]:
    if not message.get("tool_calls"):
        return message
    first, *others = message["tool_calls"]
    return message | {"tool_calls": [{"extra_content": _NO_SIGNATURE} | first, *others]}


def _closed(schema: Any) -> Any:
    """A schema as strict mode takes it: no further properties, and no bounds."""
    if isinstance(schema, list):
        return list(map(_closed, schema))
    if not isinstance(schema, dict):
        return schema
    closed = {
        key: _closed(value)
        for key, value in schema.items()
        if key not in _BOUNDS or isinstance(value, dict)
    }
    if closed.get("type") == "object" and "properties" in closed:
        closed |= {"additionalProperties": False, "required": list(closed["properties"])}
    return closed
