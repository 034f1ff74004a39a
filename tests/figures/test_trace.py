"""The trace of figures through conversations."""

import json
from pathlib import Path

import pytest

from thinkpause.checking.figures.messages import check_messages

HERE = Path(__file__).parent


def called(name, arguments, result=None, key="c"):
    call = {"id": key, "type": "function", "function": {"name": name, "arguments": arguments}}
    asking = {"role": "assistant", "content": None, "tool_calls": [call]}
    return [asking, {"role": "tool", "tool_call_id": key, "content": result}][
        : 1 + (result is not None)
    ]


def replies():
    messages = []
    for line in (HERE / "replies.txt").read_text("utf-8").splitlines():
        kind, _, text = line.replace("\\n", "\n").partition(" ")
        if kind in ("+", "-"):
            reply = {"role": "assistant", "content": text}
            yield pytest.param([*messages, reply], kind == "+", id=line[:70])
        elif kind == "tool":
            call, _, result = text.partition(" => ")
            messages += called(*call.split(" ", 1), result, f"c{len(messages)}")
        elif kind in ("user", "system"):
            messages.append({"role": kind, "content": text})
        else:
            messages = []


def rows():
    for line in (HERE / "figures.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        yield pytest.param(row["messages"], row["right"], id=row["id"])


@pytest.mark.parametrize(("messages", "right"), [*rows(), *replies()])
def test_a_reply_is_objected_to_exactly_where_it_is_wrong(messages, right):
    result = check_messages(messages)
    assert result.first_error == (None if right else len(messages) - 1), result.figures
