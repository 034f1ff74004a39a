"""Tool loops through the proxy, on chat completions and on `/v1/responses`."""

import json

import openai
import pytest
from autogen_agentchat.agents import AssistantAgent
from autogen_ext.models.openai import OpenAIChatCompletionClient
from mock_endpoint import Events, Say, delta
from openai.types.responses import Response, ResponseStreamEvent
from proxying import ASKED, ask, both_ways, proxy_fixture  # noqa: F401
from pydantic import TypeAdapter
from runs import PROBLEM, RIGHT, WRONG

from thinkpause.integrations.proxy import responses

FUNCTION = {"name": "look_up", "parameters": {"type": "object"}}
TOOL = {"type": "function", "function": FUNCTION}
CALL = {
    "id": "c1",
    "type": "function",
    "function": {"name": "look_up", "arguments": '{"key":"Q2"}'},
}
RESULT = '{"quarter": "Q2", "orders": 410, "price_usd": 12}'
SLIP, MENDED = (f"Q2 had 410 orders, so 410 * 12 = {total} dollars." for total in (4820, 4920))
EVENT = TypeAdapter(ResponseStreamEvent)


def agent(request):
    """Calls the tool, slips in its report, and mends that when it is told."""
    roles = [message["role"] for message in request["messages"]]
    if "tool" not in roles:
        extra = {
            "role": "assistant",
            "reasoning_content": "hm",
            "tool_calls": [CALL | {"index": 0}],
        }
        return Say(None, "tool_calls", extra=extra)
    return SLIP if roles[-1] == "tool" else MENDED


def respond(client, stream, **fields):
    """The response, once it and each event have been held against the SDK's own types."""
    create = client.responses.with_streaming_response.create
    with create(model="any", stream=stream, **fields) as raw:
        if not stream:
            return Response.model_validate(raw.json())
        data = [json.loads(line[5:]) for line in raw.iter_lines() if line.startswith("data:")]
    events = list(map(EVENT.validate_python, data))
    assert [event.sequence_number for event in events] == list(range(len(events)))
    text = "".join(event.delta for event in events if event.type == "response.output_text.delta")
    assert (events[0].type, text) == ("response.created", events[-1].response.output_text)
    return events[-1].response


@both_ways
def test_calls_pass_untouched_and_the_closing_reply_is_verified(proxy, stream):
    client, upstream = proxy(agent)
    reply = client.chat.completions.create(model="any", messages=ASKED, tools=[TOOL], stream=stream)
    message = next(iter(reply)).choices[0].delta if stream else reply.choices[0].message
    assert message.tool_calls[0].to_dict() == CALL | {"index": 0}
    assert (list(reply)[-1] if stream else reply).thinkpause["verdict"] == "unchecked"
    result = {"role": "tool", "tool_call_id": "c1", "content": RESULT}
    messages = [*ASKED, {"role": "assistant", "content": None, "tool_calls": [CALL]}, result]
    text, _, report = ask(client, stream, messages, tools=[TOOL])
    assert (text, report["verdict"], report["findings"][0]["step"]) == (MENDED, "pass", 3)
    assert [request["tools"] for request in upstream.requests] == [[TOOL]] * 3


def test_a_figure_that_no_tool_gave_is_sent_back(proxy):
    client, upstream = proxy(["Q2 had 470 orders.", "Q2 had 410 orders."])
    result = {"role": "tool", "tool_call_id": "c1", "content": RESULT}
    asked = {"role": "user", "content": "How many orders did Q2 have?"}
    messages = [asked, {"role": "assistant", "content": None, "tool_calls": [CALL]}, result]
    text, _, report = ask(client, messages=messages, tools=[TOOL])
    assert (text, report["verdict"], report["repairs"]) == ("Q2 had 410 orders.", "pass", 1)
    assert "look_up" in report["figures"][0]["source"]
    assert "410" in upstream.requests[1]["messages"][-1]["content"]


@both_ways
@pytest.mark.filterwarnings("ignore:Resolved model mismatch")
async def test_an_autogen_agent(proxy, stream):
    def look_up(key: str) -> str:
        """A quarter's sales."""
        return RESULT

    url = str(proxy(agent)[0].base_url)
    client = OpenAIChatCompletionClient(model="gpt-4o", base_url=url, api_key="k")
    analyst = AssistantAgent(
        "analyst", client, tools=[look_up], max_tool_iterations=3, model_client_stream=stream
    )
    result = await analyst.run(task="What did Q2 bring in?")
    await client.close()
    assert result.messages[-1].content == MENDED


@both_ways
@pytest.mark.parametrize("stored", [False, True], ids=["sent again", "stored"])
def test_a_tool_loop_on_responses(proxy, stream, stored):
    client, upstream = proxy(agent)
    tools = [{"type": "function"} | FUNCTION]
    first = respond(client, stream, input=PROBLEM, instructions="Be brief.", tools=tools)
    assert [item.type for item in first.output] == ["reasoning", "function_call"]
    result = {"type": "function_call_output", "call_id": first.output[1].call_id, "output": RESULT}
    earlier = [] if stored else [*ASKED, *(item.to_dict() for item in first.output)]
    link = {"previous_response_id": first.id} if stored else {}
    last = respond(client, stream, input=[*earlier, result], tools=tools, **link)
    assert (last.output_text, last.status, last.thinkpause["repairs"]) == (MENDED, "completed", 1)
    assert last.usage.total_tokens == last.usage.input_tokens + last.usage.output_tokens > 0
    assert upstream.requests[0]["messages"] == [{"role": "system", "content": "Be brief."}, *ASKED]
    assert upstream.requests[1]["messages"] == [
        *ASKED,
        {"role": "assistant", "content": None, "tool_calls": [CALL], "reasoning_content": "hm"},
        {"role": "tool", "tool_call_id": "c1", "content": RESULT},
    ]
    assert set(upstream.paths) == {"/v1/chat/completions"}


def test_the_fields_of_a_response_become_a_chats(proxy):
    client, upstream = proxy([Say('{"eggs": 7', "length")])
    image, schema = "data:image/png;base64,AAAA", {"name": "eggs", "schema": {"type": "object"}}
    parts = [{"type": "input_text", "text": "Count."}, {"type": "input_image", "image_url": image}]
    response = respond(
        client,
        False,
        input=[{"role": "developer", "content": "Hi."}, {"role": "user", "content": parts}],
        text={"format": {"type": "json_schema"} | schema},
        tools=[{"type": "function"} | FUNCTION],
        tool_choice={"type": "function", "name": "look_up"},
        reasoning={"effort": "low"},
        max_output_tokens=5,
        temperature=0.5,
        include=[],
        store=False,
    )
    content = [
        {"type": "text", "text": "Count."},
        {"type": "image_url", "image_url": {"url": image}},
    ]
    assert upstream.requests[0] == {
        "model": "m",
        "stream": False,
        "messages": [{"role": "system", "content": "Hi."}, {"role": "user", "content": content}],
        "response_format": {"type": "json_schema", "json_schema": schema},
        "tools": [TOOL],
        "tool_choice": {"type": "function", "function": {"name": "look_up"}},
        "reasoning_effort": "low",
        "max_tokens": 5,
        "temperature": 0.5,
    }
    assert (response.status, response.incomplete_details.reason) == (
        "incomplete",
        "max_output_tokens",
    )


def test_openais_own_server_gets_the_newer_name_of_the_limit():
    reader = responses.Responses("m", "https://api.openai.com/v1")
    chat, _ = reader.read({"input": PROBLEM, "max_output_tokens": 5})
    assert chat.fields == {"messages": ASKED, "max_completion_tokens": 5}


def test_what_chat_completions_cannot_do_is_refused_by_name(proxy, monkeypatch):
    monkeypatch.setattr(responses, "KEPT_CHARACTERS", 500)
    client, upstream = proxy([RIGHT])
    forgotten, _ = (client.responses.create(input=PROBLEM) for _ in range(2))
    unstored = client.responses.create(input=PROBLEM, store=False)
    for fields, words in [
        ({"tools": [{"type": "web_search"}]}, "web_search"),
        ({"background": True}, "background"),
        ({"input": [{"type": "item_reference", "id": "1"}]}, "item_reference"),
        ({"input": [{"type": "function_call_output", "output": ""}]}, "input.0.call_id"),
        ({"input": [{"role": "user", "content": [{"type": "input_image"}]}]}, "image_url"),
        ({"input": []}, "input"),
        ({"previous_response_id": forgotten.id}, "not kept"),
        ({"previous_response_id": unstored.id}, "not kept"),
    ]:
        with pytest.raises(openai.BadRequestError, match=words):
            client.responses.create(**{"input": PROBLEM} | fields)
    assert len(upstream.requests) == 3


def test_the_sdks_stream_of_a_response(proxy):
    refusal = Events([delta(refusal="I can't"), delta("stop", refusal=" help.")])
    client, _ = proxy([WRONG, refusal, Say("13 * 6", then="drop")], mode="report")
    with client.responses.stream(model="any", input=PROBLEM) as stream:
        response = stream.get_final_response()
    assert (response.output_text, response.thinkpause["verdict"]) == (WRONG, "fail")
    assert respond(client, True, input=PROBLEM).output[0].content[0].refusal == "I can't help."
    seen = []
    with pytest.raises(openai.APIError, match="connection"):
        seen.extend(event.type for event in client.responses.create(input=PROBLEM, stream=True))
    assert seen[-1] == "response.failed"
