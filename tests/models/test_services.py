"""Particular services, as mocks that enforce what their documentation says, and the guards."""

import itertools
import json

import pytest
from autogen_agentchat.agents import BaseChatAgent
from autogen_agentchat.base import Response
from autogen_agentchat.messages import TextMessage
from autogen_core.models import UserMessage
from autogen_ext.models.openai import OpenAIChatCompletionClient
from checked_team import checked
from mock_endpoint import Events, Raw, Say, delta, refuse
from runs import PROBLEM, RIGHT, WRONG, events

from thinkpause import InputError, ModelError, Solver, open_model
from thinkpause.agents.solver.protocols import JsonStep
from thinkpause.models import refusals
from thinkpause.models.cache import CachedClient, ReplyCache
from thinkpause.redaction import without_secrets

both_ways = pytest.mark.parametrize("stream", [True, False])
ASKED = [UserMessage(content=PROBLEM, source="user")]


@pytest.fixture(autouse=True)
def no_waits(monkeypatch):
    monkeypatch.setattr(refusals, "wait_before", lambda *_: 0)


async def solve(server, model=None, protocol="text", problem=PROBLEM, **options):
    client = open_model("m", base_url=server.url, **model or {})
    team = checked(solver=Solver(client, protocol=protocol), **options)
    try:
        return await team.run(task=problem)
    finally:
        await team.close()


def call(expression, **fields):
    function = {"name": "calculate", "arguments": json.dumps({"expression": expression})}
    return {"type": "function", "function": function} | fields


@both_ways
@pytest.mark.parametrize("reason", ["abort", "error", "insufficient_system_resource", "novel"])
async def test_only_a_known_ending_is_whole(endpoint, reason, stream):
    broken = Say("Final Answer: 7", reason)
    assert (await solve(endpoint([broken, RIGHT]), stream=stream)).answer == "78"
    result = await solve(endpoint([broken]), stream=stream)
    assert (result.status, reason in result.detail) == ("model_error", True)


@pytest.mark.parametrize("reason", ["eos", "eos_token", "end_turn", "STOP", "stop_sequence"])
async def test_other_words_for_stop(endpoint, reason):
    server = endpoint([Say(RIGHT, reason)])
    assert ((await solve(server)).answer, len(server.requests)) == ("78", 1)


@both_ways
@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Say(None, extra={"refusal": "I can't help."}), "the model refused: I can't help"),
        (Say(None, "content_filter"), "content filter"),
        (Say("Let us count the", "content_filter"), "content filter"),
        (Raw(400, {"error": {"code": "content_filter", "message": "No."}}), "content filter"),
    ],
)
async def test_a_refusal_is_named(endpoint, reply, words, stream):
    result = await solve(endpoint([reply]), stream=stream)
    assert (result.status, words in result.detail) == ("model_error", True)


@pytest.mark.parametrize(
    "failure",
    [
        Raw(200, {"error": {"code": "429", "message": "slow down"}}),
        Raw(200, {"error": {"type": "overloaded_error", "message": "Overloaded"}}),
        Raw(200, {"object": "error", "code": 500, "message": "engine died"}),
        Raw(200, {"choices": [{"error": {"code": 502}, "message": {"content": ""}}]}),
        Events([delta(content="Final Answer: 7"), {"error": {"code": "server_error"}}]),
    ],
)
async def test_a_passing_error_inside_a_200_is_retried(endpoint, failure):
    assert (await solve(endpoint([failure, RIGHT]))).answer == "78"


async def test_a_lasting_error_inside_a_200_is_not(endpoint):
    server = endpoint([Raw(200, {"error": {"code": 402, "message": "no credit"}})])
    assert ("account's credit" in (await solve(server)).detail, len(server.requests)) == (True, 1)


async def test_a_dropped_setting_is_a_warning_also_from_the_cache(endpoint, tmp_path):
    unsupported = refuse(400, "Unsupported value: 'temperature' does not support 0.")
    server = endpoint(lambda request: unsupported if "temperature" in request else RIGHT)
    for _ in range(2):
        client = CachedClient(open_model("m", base_url=server.url), ReplyCache(tmp_path))
        result = await checked(client).run(task=PROBLEM)
        assert result.warnings == ["m refused temperature, so it ran without that setting."]
    assert len(server.requests) == 2


async def test_the_timeout_of_a_whole_reply_is_for_silence(endpoint):
    slow = Events([*[delta(reasoning_content="hm ")] * 15, delta("stop", content=RIGHT)], 0.05)
    server = endpoint(lambda request: slow if request["stream"] else Raw(-1))
    client = open_model("m", base_url=server.url, timeout=0.6, retries=0)
    assert (await client.create(ASKED)).content == RIGHT


async def test_a_run_that_does_not_stream_asks_for_no_stream(endpoint):
    server = endpoint([RIGHT])
    await solve(server, stream=False)
    assert (server.requests[0]["stream"], "stream_options" in server.requests[0]) == (False, False)


def ollama(replies, window=4096):
    """Keeps the system message and the latest messages that fit, and clips a lone long one."""
    replies = iter(replies)

    def answer(request):
        system, *sizes = (len(message["content"]) // 4 for message in request["messages"])
        while len(sizes) > 1 and system + sum(sizes) > window:
            del sizes[0]
        return Say(next(replies), usage={"prompt_tokens": min(system + sum(sizes), window)})

    return answer


@pytest.mark.parametrize(("sentences", "warned"), [(500, False), (640, True), (700, True)])
async def test_ollama_dropping_the_problem_is_noticed(endpoint, sentences, warned):
    thought = "We look at how the eggs lie in the box, one row after the other. " * 16
    server = endpoint(ollama([thought, RIGHT]))
    problem = "Eggs are sold in boxes. " * sentences + PROBLEM
    result = await solve(server, problem=problem, context_tokens=20_000, stream=False)
    assert any("OLLAMA_CONTEXT_LENGTH" in warning for warning in result.warnings) == warned


@pytest.mark.parametrize("ids", [("a", "b"), ("", "")])
@pytest.mark.parametrize("index", [{"index": 0}, {}])
async def test_geminis_parallel_calls_stay_apart(endpoint, index, ids):
    calls = [call(sum_, id=id_, **index) for sum_, id_ in zip(("1+1", "2+2"), ids, strict=True)]
    server = endpoint([Events([*(delta(tool_calls=[one]) for one in calls), delta("stop")])])
    made = (await open_model("m", base_url=server.url).create(ASKED)).content
    assert [json.loads(one.arguments)["expression"] for one in made] == ["1+1", "2+2"]
    assert made[0].id != made[1].id


async def test_calls_streamed_in_turns_are_put_together(endpoint):
    def piece(index, arguments, **function):
        return delta(tool_calls=[{"index": index, "function": {"arguments": arguments} | function}])

    chunks = [piece(0, '{"a":', name="f"), piece(1, "{", name="g"), piece(0, '{"b": 1}}')]
    server = endpoint([Events([*chunks, piece(1, "}"), delta("tool_calls")])])
    made = (await open_model("m", base_url=server.url).create(ASKED)).content
    assert [(one.name, one.arguments) for one in made] == [("f", '{"a":{"b": 1}}'), ("g", "{}")]


@both_ways
async def test_gemini_gets_its_signatures_back(endpoint, stream):
    signature = {"google": {"thought_signature": "c2ln"}}
    signed = Say(None, extra={"tool_calls": [call("13*6", id="a", extra_content=signature)]})
    replies = iter([signed, "Action: calculate[6*13]", "Final Answer: 78"])

    def signatures(request):
        turns = (m["tool_calls"] for m in request["messages"] if "tool_calls" in m)
        return [calls[0].get("extra_content") for calls in turns]

    missing = Raw(400, [{"error": {"message": "Function call is missing a thought_signature."}}])
    server = endpoint(lambda request: next(replies) if all(signatures(request)) else missing)
    assert (await solve(server, protocol="tools", stream=stream)).answer == "78"
    stand_in = {"google": {"thought_signature": "skip_thought_signature_validator"}}
    assert signatures(server.requests[-1]) == [signature, stand_in]


@both_ways
async def test_deepseek_gets_the_reasoning_of_every_turn_back(endpoint, stream):
    asked = {"reasoning_content": "second", "tool_calls": [call("6*13", id="a")]}
    replies = iter(
        [
            Say("There are 13 rows.\nEach has 6.", extra={"reasoning_content": "first"}),
            Say("We multiply.\nA tool will do.", "tool_calls", extra=asked),
            Say(WRONG, extra={"reasoning_content": "third"}),
            "Final Answer: 78",
        ]
    )

    def reasons(request):
        return [m.get("reasoning_content") for m in request["messages"] if m["role"] == "assistant"]

    demand = "The `reasoning_content` in the thinking mode must be passed back to the API."
    server = endpoint(lambda r: refuse(400, demand) if None in reasons(r) else next(replies))
    result = await solve(server, protocol="tools", stream=stream, ladder=("patch",))
    assert (result.answer, len(server.requests)) == ("78", 4)
    assert reasons(server.requests[-1]) == ["first", "second", ""]


async def test_vllm_is_told_to_continue_a_prefill(endpoint):
    server = endpoint([WRONG, "Final Answer: 78"])
    await solve(server, prefill=True, ladder=("patch",))
    first, second = server.requests
    assert "continue_final_message" not in first
    assert (second["continue_final_message"], second["add_generation_prompt"]) == (True, False)


async def test_a_prefill_goes_on_where_those_fields_are_refused(endpoint):
    replies = iter([WRONG, "Final Answer: 78"])
    unknown = refuse(400, "Unrecognized request argument supplied: add_generation_prompt")
    server = endpoint(lambda r: unknown if "add_generation_prompt" in r else next(replies))
    assert (await solve(server, prefill=True, ladder=("patch",))).answer == "78"


async def test_anthropic_gets_a_strict_schema(endpoint):
    def anthropic(request):
        shape = request["response_format"]["json_schema"]
        if not shape.get("strict"):
            return refuse(400, "response_format.json_schema.strict: Field required")
        assert shape["schema"]["additionalProperties"] is False
        return '{"thought": "13 * 6 = 78"}'

    server = endpoint(anthropic)
    client = open_model("m", base_url=server.url, retries=0)
    for _ in range(2):
        assert "78" in (await client.create(ASKED, json_output=JsonStep)).content
    assert len(server.requests) == 3


SECRETS = {"api_key": "body-secret", "litellm": {"extra_headers": {"X-Team": "Bearer deep-word"}}}


async def test_secrets_in_a_body_or_a_header_reach_only_the_server(endpoint, monkeypatch, tmp_path):
    monkeypatch.setenv("GATEWAY", "header-word")
    extra = SECRETS | {"pat": "ghp0123456789abcdefghij", "reasoning_effort": "low"}
    words = ["body-secret", "deep-word", "header-word", extra["pat"]]
    server = endpoint([WRONG, refuse(401, f"Unknown: {' '.join(words)}")])
    inner = open_model("m", base_url=server.url, extra_body=extra, headers_env={"X-G": "GATEWAY"})
    client = CachedClient(inner, ReplyCache(tmp_path))
    result = await checked(client, trace=tmp_path / "trace").run(task=PROBLEM)
    assert (server.requests[0]["api_key"], server.headers[0]["x-g"]) == (words[0], words[2])
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    written = "".join(path.read_text() for path in files) + result.model_dump_json()
    assert (len(files), [word for word in words if word in written]) == (2, [])
    assert events(result, "call")[0].sent["reasoning_effort"] == "low"


async def test_the_header_of_an_autogen_client_is_hidden_too(endpoint):
    server = endpoint([refuse(401, "no such team: their-word")])
    client = OpenAIChatCompletionClient(
        model="gpt-4o", base_url=server.url, api_key="k", default_headers={"X-Team": "their-word"}
    )
    result = await checked(client).run(task=PROBLEM)
    await client.close()
    assert "no such team: [hidden]" in result.detail


def test_settings_that_are_no_secrets_stay_readable():
    plain = {
        "model": "gpt-4.1-mini-2025-04-14",
        "api_key_env": "MY_KEY",
        "headers_env": {"Authorization": "GATEWAY"},
        "extra_body": {"max_tokens": 9, "eos_token": "<e>", "chat_template_kwargs": {"a": "b"}},
    }
    assert without_secrets(plain) == plain
    one, other = ({"adapter": f"{digit}" * 24} for digit in "12")
    assert without_secrets(one) != without_secrets(other)


def test_a_header_needs_its_variable():
    with pytest.raises(InputError, match="X-G"):
        open_model("m", base_url="http://127.0.0.1:1/v1", headers_env={"X-G": "NO_SUCH_VARIABLE"})


@pytest.mark.parametrize(
    "chunk",
    [
        delta(content="and on " * 700),
        delta(content="<think>" + "and on\n" * 700),
        delta(reasoning_content="and on " * 700),
        delta(tool_calls=[{"index": 0, "function": {"arguments": "9" * 5000}}]),
    ],
    ids=["text", "tags", "field", "call"],
)
async def test_a_reply_that_never_ends_is_stopped(endpoint, chunk):
    server = endpoint([Events(itertools.repeat(chunk))])
    result = await solve(server)
    assert ("past 500,000 characters" in result.detail, len(server.requests)) == (True, 1)


async def test_so_is_a_stream_of_nothing(endpoint):
    server = endpoint([Events(itertools.repeat(delta()))])
    with pytest.raises(ModelError, match="max_reply_characters"):
        await open_model("m", base_url=server.url, max_reply_characters=100).create(ASKED)


@pytest.mark.parametrize("saving", ["inherited", "refused"])
async def test_an_agent_that_saves_no_state_keeps_no_retracted_step(saving):
    class Agent(BaseChatAgent):
        produced_message_types = (TextMessage,)

        def __init__(self):
            super().__init__("agent", "Remembers what it heard.")
            self.memory, self.remembered, self.replies = [], [], iter([WRONG, RIGHT])

        async def on_messages(self, messages, cancellation_token):
            self.remembered.append(len(self.memory))
            self.memory += messages
            return Response(chat_message=TextMessage(source="agent", content=next(self.replies)))

        async def on_reset(self, cancellation_token):
            self.memory = []

    class Refusing(Agent):
        async def save_state(self):
            raise NotImplementedError

    agent = Agent() if saving == "inherited" else Refusing()
    result = await checked(solver=agent).run(task=PROBLEM)
    assert (result.answer, agent.remembered) == ("78", [0, 0])
