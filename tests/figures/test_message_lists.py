"""Every format of message list gives the same conversation."""

import json

import pytest
from autogen_agentchat import messages as chat
from autogen_core import FunctionCall, Image, models
from openai.types.chat import ChatCompletionMessage
from PIL import Image as Pillow

from thinkpause.errors import InputError
from thinkpause.messages import read_messages

ASK, ARGUMENTS, RESULT, REPLY = "Stock?", '{"item": "bolt"}', '{"count": 40}', "There are 40."
CALL = FunctionCall(id="c1", name="stock", arguments=ARGUMENTS)
DONE = models.FunctionExecutionResult(call_id="c1", name="stock", content=RESULT)
CALLED = {"id": "c1", "type": "function", "function": {"name": "stock", "arguments": ARGUMENTS}}
USE = {"type": "tool_use", "id": "c1", "name": "stock", "input": {"item": "bolt"}}
RESULT_BLOCK = {
    "type": "tool_result",
    "tool_use_id": "c1",
    "content": [{"type": "text", "text": RESULT}],
}
LISTS = {
    "openai": [
        {"role": "user", "content": [{"type": "text", "text": ASK}]},
        ChatCompletionMessage(role="assistant", tool_calls=[CALLED]),
        {"role": "tool", "tool_call_id": "c1", "content": RESULT},
        ChatCompletionMessage(role="assistant", content=REPLY),
    ],
    "responses": [
        {"role": "user", "content": [{"type": "input_text", "text": ASK}]},
        {"type": "function_call", "call_id": "c1", "name": "stock", "arguments": ARGUMENTS},
        {"type": "function_call_output", "call_id": "c1", "output": RESULT},
        {"role": "assistant", "content": [{"type": "output_text", "text": REPLY}]},
    ],
    "anthropic": [
        {"role": "user", "content": ASK},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "9?"}, USE]},
        {"role": "user", "content": [RESULT_BLOCK]},
        {"role": "assistant", "content": [{"type": "text", "text": REPLY}]},
    ],
    "agentchat": [
        chat.TextMessage(source="user", content=ASK),
        chat.ToolCallRequestEvent(source="clerk", content=[CALL]),
        chat.ToolCallExecutionEvent(source="clerk", content=[DONE]),
        chat.TextMessage(source="clerk", content=REPLY),
    ],
    "autogen-core": [
        models.UserMessage(source="ann", content=ASK),
        models.AssistantMessage(source="clerk", content=[CALL], thought="9?"),
        models.FunctionExecutionResultMessage(content=[DONE]),
        models.AssistantMessage(source="clerk", content=REPLY),
    ],
}


def dumped(messages):
    return [m if isinstance(m, dict) else json.loads(m.model_dump_json()) for m in messages]


@pytest.mark.parametrize("form", [list, dumped])
@pytest.mark.parametrize("name", LISTS)
def test_formats_agree(name, form):
    ask, call, result, reply = read = read_messages(form(LISTS[name]))
    assert [m.role for m in read] == ["user", "assistant", "tool", "assistant"]
    assert [m.text for m in read] == [ASK, "", "", REPLY]
    assert [(c.id, c.name, c.arguments) for c in call.calls] == [("c1", "stock", ARGUMENTS)]
    assert [(r.call_id, r.text) for r in result.results] == [("c1", RESULT)]
    assert (ask.index, reply.index) == (0, 3)
    assert read_messages(read) == read


@pytest.mark.parametrize("form", [list, dumped])
def test_images_are_data_urls(form):
    image = Image(Pillow.new("RGB", (2, 2)))
    source = {"type": "base64", "media_type": "image/png", "data": image.to_base64()}
    messages = [
        chat.MultiModalMessage(source="user", content=[ASK, image]),
        {"role": "user", "content": [ASK, image.to_openai_format()]},
        {"role": "user", "content": [ASK, {"type": "image", "source": source}]},
    ]
    assert {(m.text, m.images) for m in read_messages(form(messages))} == {(ASK, (image.data_uri,))}


def test_thoughts_and_summaries_are_not_the_assistants_words():
    thought, summary = read_messages(
        [
            chat.ThoughtEvent(source="clerk", content="Perhaps 9."),
            chat.ToolCallSummaryMessage(
                source="clerk", content=RESULT, tool_calls=[CALL], results=[DONE]
            ),
        ]
    )
    assert (thought.text, summary.role, summary.results[0].text) == ("", "tool", RESULT)


@pytest.mark.parametrize(
    ("messages", "cause"),
    [("hi", "must be a list"), ([3], "Message 0 has no role"), ([{"role": "king"}], "'king'")],
)
def test_bad_lists_name_the_cause(messages, cause):
    with pytest.raises(InputError, match=cause):
        read_messages(messages)
