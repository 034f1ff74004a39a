"""Where other tools keep the problem, the response and the right answer in their rows."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from thinkpause.files.columns import is_blank, normal, role_of

MISSING: Any = object()
_OF_A_ROW = ("problem", "steps", "solution", "answer")


@dataclass(frozen=True)
class Layout:
    """What a tool's row holds. Places are dotted paths, as `--column` takes them."""

    tool: str = ""
    places: Mapping[str, str] = field(default_factory=dict)
    """The place of a role. An empty one means that no column has it, whatever its name."""
    responses: tuple[str, ...] = ()
    """The place of each solution, since a model may be sampled several times."""
    epoch: int = 1
    """Above 1 where the row is a further attempt at an earlier row's problem."""
    fault: str | None = None


def at_path(value: Any, path: str) -> Any:
    """The value at `doc.question` or `resps.0.0`, or `MISSING`. A key may itself hold dots."""
    if isinstance(value, Mapping):
        if path in value:
            return value[path]
        keys = [k for k in value if isinstance(k, str)]
        if "." not in path:
            return next((value[k] for k in keys if normal(k) == normal(path) != ""), MISSING)
        heads = (k for k in keys if path.casefold().startswith(f"{k.casefold()}."))
        inner = (at_path(value[k], path[len(k) + 1 :]) for k in heads)
        return next((found for found in inner if found is not MISSING), MISSING)
    head, dot, rest = path.partition(".")
    if not (isinstance(value, list) and re.fullmatch(r"-?\d{1,9}", head)):
        return MISSING
    item = value[int(head)] if -len(value) <= int(head) < len(value) else MISSING
    return at_path(item, rest) if dot else item


def is_message(value: Any) -> bool:
    """Whether `value` is a message of OpenAI's, Anthropic's or AutoGen's, and not a row."""
    if not isinstance(value, dict) or any(role_of(key) in _OF_A_ROW for key in value):
        return False
    spoken = "content" in value or "tool_calls" in value
    kind = str(value.get("type", ""))
    return spoken and ("role" in value or "source" in value or kind.endswith("Message"))


def has_conversation(row: Any) -> bool:
    """Whether one of a row's columns is a list of messages."""
    cells = row.values() if isinstance(row, dict) else ()
    return any(isinstance(cell, list) and cell and is_message(cell[0]) for cell in cells)


def without_repeats(rows: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    """lm-evaluation-harness writes every sample again for each filter of its task."""
    first = None
    for number, row in rows:
        if isinstance(row, dict) and "filtered_resps" in row and "filter" in row:
            first = first or row["filter"]
            if row["filter"] != first:
                continue
        yield number, row


def layout_of(row: Mapping[str, Any]) -> Layout:
    """The layout that a row's columns show. Most rows have none, and go by their usual names."""
    if "resps" in row and "doc" in row:
        return _harness(row)
    if "custom_id" in row and ("error" in row or isinstance(row.get("response"), dict)):
        return _batch(row)
    if {"epoch", "input", "target", "messages"} <= row.keys():
        return _inspect(row)
    if at_path(row, "reward_model.ground_truth") is not MISSING:
        places = {"answer": "reward_model.ground_truth"}
        places |= {"problem": "prompt"} if "prompt" in row else {}
        single = ("responses",) * isinstance(row.get("responses"), str)
        return Layout("verl", places, single or _each(row, "responses"))
    if {"input", "output", "gts"} <= row.keys():
        return Layout("verl", {"answer": "gts"}, ("output",))
    return Layout()


def _each(row: Mapping[str, Any], path: str, inside: str = "") -> tuple[str, ...]:
    items = at_path(row, path)
    return tuple(f"{path}.{n}{inside}" for n in range(len(items) if type(items) is list else 0))


def _harness(row: Mapping[str, Any]) -> Layout:
    """The prompt holds the few-shot examples too, so the document's own question is better."""
    doc = row["doc"] if isinstance(row["doc"], dict) else {}
    asked = [f"doc.{key}" for key in doc if role_of(key) == "problem" and not is_blank(doc[key])]
    asked.sort(key=lambda path: normal(path) not in ("docproblem", "docquestion"))
    prompt = "arguments.0.0" if type(row.get("arguments")) is list else "arguments.gen_args_0.arg_0"
    places = {"id": "doc_id", "problem": [*asked, prompt][0], "answer": "target"}
    scored = isinstance(at_path(row, "resps.0.0"), list)
    fault = "the task scored given choices, so the sample holds no generated text"
    return Layout("lm-evaluation-harness", places, _each(row, "resps.0"), 1, fault * scored or None)


def _batch(row: Mapping[str, Any]) -> Layout:
    chat = at_path(row, "response.body.choices.0.message") is not MISSING
    responses = _each(row, "response.body.choices", ".message.content" if chat else ".text")
    # The Responses API lists reasoning and tool calls beside the message.
    outputs = _each(row, "response.body.output")
    spoken = [f"{at}.content" for at in outputs if at_path(row, f"{at}.type") == "message"]
    errors = (at_path(row, at) for at in ("error.message", "response.body.error.message", "error"))
    error = next((error for error in errors if error is not MISSING and error), None)
    places = {"id": "custom_id", "solution": ""}
    fault = f"the request failed: {str(error)[:300]}" if error else None
    return Layout("OpenAI's batch output", places, responses or tuple(spoken[-1:]), 1, fault)


def _inspect(row: Mapping[str, Any]) -> Layout:
    messages = _each(row, "messages")
    roles = [at_path(row, f"{at}.role") for at in messages]
    places = {"problem": "input", "messages": "messages" if "tool" in roles else ""}
    if row.get("choices") and "user" in roles:
        places["problem"] = f"messages.{roles.index('user')}.content"
    if isinstance(row["target"], list):
        places |= {"answer": "target.0", "other_answers": "target"}
    responses = () if "tool" in roles else _each(row, "output.choices", ".message.content")
    failed = at_path(row, "error.message")
    fault = None if failed is MISSING else f"the sample failed: {str(failed)[:300]}"
    epoch = row["epoch"] if isinstance(row["epoch"], int) else 1
    return Layout("Inspect AI", places, responses, epoch, fault)
