"""What an endpoint's refusals mean, and how a request is changed to get past them."""

import re
import time
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any

LONGEST_WAIT = 60.0

_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|maximum context|prompt is too long|too many (input )?tokens",
    re.IGNORECASE,
)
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
}
_FIXES = {
    401: "Set {key} to a key that this endpoint accepts.",
    402: "Check the account's credit.",
    403: "Check that the key in {key} may use this model.",
    404: "Check the model's name, and the base URL, which usually ends in /v1.",
}


def too_long(message: str) -> bool:
    return bool(_TOO_LONG.search(message))


def fix_for(status: int, key_variable: str) -> str:
    return _FIXES.get(status, "").format(key=key_variable)


def is_passing(status: int, message: str) -> bool:
    """Whether the same request may work later. An empty account answers 429 too."""
    return (status in (408, 409, 429) or status >= 500) and "insufficient_quota" not in message


def wait_before(attempt: int, retry_after: str | None) -> float:
    """Seconds before retry number `attempt`, from 0."""
    back_off = 0.5 * 2.0 ** min(attempt, 5)
    try:
        asked = float(retry_after or back_off)
    except ValueError:
        try:
            asked = parsedate_to_datetime(retry_after or "").timestamp() - time.time()
        except ValueError:
            asked = back_off
    return min(asked, LONGEST_WAIT) if asked > 0 else 0.0


@dataclass
class Quirks:
    """What one endpoint has refused, remembered for its later requests."""

    refused: set[str] = field(default_factory=set)

    def learn(self, message: str, body: dict[str, Any]) -> bool:
        """Note the field of `body` that the error names first. False when it names none."""
        present = {name: words for name, words in _OPTIONAL.items() if body.get(name) is not None}
        if any("reasoning_content" in part for part in body["messages"]):
            present["reasoning_content"] = "reasoning_content"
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
        """`wanted`, without what the endpoint refuses, or with that under another name."""
        body = dict(wanted)
        if "max_tokens" in self.refused and "max_tokens" in body:
            body["max_completion_tokens"] = body["max_tokens"]
        if "json_schema" in self.refused and "response_format" in body:
            body["response_format"] = {"type": "json_object"}
        if "stream" in self.refused:
            body.pop("stream_options", None)
        if "reasoning_content" in self.refused:
            body["messages"] = [
                {key: value for key, value in message.items() if key != "reasoning_content"}
                for message in body["messages"]
            ]
        return {name: value for name, value in body.items() if name not in self.refused}
