"""`check` on agents' conversations."""

import csv
import html
import json

import pytest

ASK, TOOL = "What do 23 pens cost?", '{"item": "pen", "price_usd": 14}'
REPLY = "A pen costs $14.\n23 * 14 = 312"
CALL = {"name": "price", "arguments": '{"item": "pen"}'}
OPENAI = [
    {"role": "user", "content": ASK},
    {"role": "assistant", "tool_calls": [{"id": "c", "type": "function", "function": CALL}]},
    {"role": "tool", "tool_call_id": "c", "name": "price", "content": TOOL},
    {"role": "assistant", "content": REPLY},
]
ANTHROPIC = [
    {"role": "user", "content": ASK},
    {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": "c", "name": "price", "input": {"item": "pen"}}],
    },
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": TOOL}]},
    {"role": "assistant", "content": [{"type": "text", "text": REPLY}]},
]


def autogen():
    from autogen_agentchat import messages
    from autogen_core import FunctionCall
    from autogen_core.models import FunctionExecutionResult

    result = FunctionExecutionResult(content=TOOL, name="price", call_id="c")
    events = [
        messages.TextMessage(source="user", content=ASK),
        messages.ToolCallRequestEvent(source="shop", content=[FunctionCall(id="c", **CALL)]),
        messages.ToolCallExecutionEvent(source="shop", content=[result]),
        messages.TextMessage(source="shop", content=REPLY),
    ]
    return [event.dump() for event in events]


def each_line(items):
    return "".join(json.dumps(item) + "\n" for item in items)


FILES = {
    "rows": (lambda messages: each_line([{"id": "a", "messages": messages}] * 2), 2),
    "one row": (lambda messages: json.dumps({"model": "m", "messages": messages}, indent=2), 1),
    "a list of rows": (lambda messages: json.dumps([{"messages": messages}] * 2), 2),
    "just the list": (json.dumps, 1),
    "the list, indented": (lambda messages: json.dumps(messages, indent=2), 1),
    "a message on each line": (each_line, 1),
    "a list on each line": (lambda messages: each_line([messages] * 2), 2),
    "a list of lists": (lambda messages: json.dumps([messages] * 2), 2),
}


@pytest.mark.parametrize("form", FILES)
@pytest.mark.parametrize("messages", [OPENAI.copy, ANTHROPIC.copy, autogen])
def test_the_first_error_is_an_index_into_the_messages(command, tmp_path, form, messages):
    write, count = FILES[form]
    (path := tmp_path / "run.json").write_text(write(messages()))
    done = command("check", path, "--json")
    assert [json.loads(line)["first_error"] for line in done.stdout.splitlines()] == [3] * count
    assert done.returncode == 1


def test_messages_in_a_tables_cell_are_graded_by_the_last_reply(command, tmp_path):
    with (path := tmp_path / "runs.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("messages", "answer"), (json.dumps(OPENAI), 322)])
    result = json.loads(command("check", path, "--json").stdout)
    assert (result["first_error"], result["correct"]) == (3, False)


def test_a_bad_message_costs_only_its_row(command, tmp_path):
    rows = [{"messages": [{"role": "wizard", "content": "Hi."}]}, {"messages": []}]
    (path := tmp_path / "runs.jsonl").write_text(each_line([*rows, {"messages": OPENAI}]))
    done = command("check", path, "--json")
    wizard, empty, good = map(json.loads, done.stdout.splitlines())
    assert "wizard" in wizard["error"] and "empty" in empty["error"]
    assert (good["first_error"], done.returncode) == (3, 2)


def test_each_figure_is_shown_with_its_source(command, tmp_path):
    reply = {"role": "assistant", "content": "A pen costs $14, so the 23 pens cost $365."}
    (path := tmp_path / "run.json").write_text(json.dumps([*OPENAI[:3], reply]))
    figures = json.loads(command("check", path, "--json").stdout)["figures"]
    sources = {figure["text"]: figure["source"] for figure in figures}
    assert "price" in sources["$14"] and sources["$365"] is None
    shown = command("check", path, "--html", tmp_path / "run.html").stdout
    page = html.unescape((tmp_path / "run.html").read_text("utf-8"))
    assert "1: fail at message 3" in shown
    for line in (f"$14: {sources['$14']}", "$365: no source"):
        assert f"message 3 figure {line}" in shown and f">{line}" in page


def test_anthropics_system_prompt_is_a_source_and_moves_no_index(command, tmp_path):
    said = [*ANTHROPIC[:3], {"role": "assistant", "content": "The fee is $35."}]
    (path := tmp_path / "a.json").write_text(
        json.dumps({"system": "The fee is $35.", "messages": said})
    )
    (figure,) = json.loads(command("check", path, "--json").stdout)["figures"]
    assert (figure["step"], figure["status"]) == (3, "given")
