"""Services' waits, caches and accounts of reasoning, on mocks that answer as they do."""

import asyncio
import threading
import time

import pytest
from autogen_core.models import UserMessage
from checked_team import checked
from mock_endpoint import Events, Raw, Say, delta, refuse
from runs import PROBLEM, RIGHT, events

from thinkpause import ModelError, Solver, open_model, solve
from thinkpause.errors import ContextLengthError
from thinkpause.models import refusals
from thinkpause.models.cache import CachedClient, ReplyCache

ASKED = [UserMessage(content=PROBLEM, source="user")]
FULL = {
    "error": {"code": 500, "message": "Context size has been exceeded.", "type": "server_error"}
}


@pytest.fixture
def no_waits(monkeypatch):
    monkeypatch.setattr(refusals, "wait_before", lambda *_: 0)


async def test_a_silent_model_is_called_twice_at_most(endpoint, no_waits):
    server = endpoint([Raw(-1)])
    result = await checked(open_model("m", base_url=server.url, timeout=0.1)).run(task=PROBLEM)
    assert (result.status, len(server.requests)) == ("model_error", 2)
    assert "raise timeout" in result.detail


async def test_a_silent_thinker_gets_longer_from_then_on(endpoint, no_waits):
    server = endpoint(lambda _: Events([delta(content="78"), delta("stop")], pause=0.5))
    client = open_model("m", base_url=server.url, timeout=0.4)
    assert [(await client.create(ASKED)).content for _ in range(2)] == ["78", "78"]
    assert len(server.requests) == 3


async def test_a_server_is_never_asked_sooner_than_it_said(endpoint):
    server = endpoint([refuse(429, "slow down", retry_after=600)])
    with pytest.raises(refusals.Refused, match="a wait of 600 s") as raised:
        await open_model("m", base_url=server.url).create(ASKED)
    assert (raised.value.status, raised.value.retry_after, len(server.requests)) == (429, "600", 1)


@pytest.mark.parametrize("failure", [Raw(500, FULL), Events([FULL])])
async def test_requests_that_fill_a_shared_cache_go_again_in_turn(endpoint, no_waits, failure):
    together, slot = threading.Barrier(3), threading.Lock()

    def llama_cpp(request):
        if len(server.requests) <= 3:
            together.wait(10)
            return failure
        if not slot.acquire(blocking=False):
            return failure
        time.sleep(0.05)
        slot.release()
        return "78"

    server = endpoint(llama_cpp)
    clients = [open_model("m", base_url=server.url, retries=1) for _ in range(3)]
    replies = await asyncio.gather(*(client.create(ASKED) for client in clients))
    assert [reply.content for reply in replies] == ["78"] * 3


async def test_a_full_cache_is_not_a_long_prompt(endpoint, no_waits):
    with pytest.raises(ModelError, match="shared cache is full") as raised:
        await open_model("m", base_url=endpoint([Raw(500, FULL)]).url).create(ASKED)
    assert not isinstance(raised.value, ContextLengthError)
    too_long = refuse(400, "request (2358 tokens) exceeds the available context size (2048 tokens)")
    with pytest.raises(ContextLengthError):
        await open_model("m", base_url=endpoint([too_long]).url).create(ASKED)


@pytest.mark.parametrize("extra", [{}, {"reasoning_effort": "low"}])
async def test_gpt_5_6_takes_tools_only_without_reasoning(endpoint, extra):
    def gpt(request):
        if request.get("tools") and request.get("reasoning_effort") != "none":
            return refuse(
                400,
                "Function tools with reasoning_effort are not supported for gpt-5.6 in "
                "/v1/chat/completions. To use function tools, use /v1/responses or set "
                "reasoning_effort to 'none'.",
            )
        return RIGHT

    server = endpoint(gpt)
    client = open_model("gpt-5.6", base_url=server.url, extra_body=extra)
    result = await checked(solver=Solver(client, protocol="tools")).run(task=PROBLEM)
    assert (result.answer, events(result, "call")[0].sent["reasoning_effort"]) == ("78", "none")
    assert any("reasoning_effort" in warning for warning in result.warnings)
    await client.create(ASKED)
    assert server.requests[-1].get("reasoning_effort") == extra.get("reasoning_effort")


@pytest.mark.parametrize(
    ("model", "settings", "sent"),
    [
        ("gemini-3-flash-preview", {}, [None, None]),
        ("google/gemini-3.1-pro", {}, [None, None]),
        ("gemini-3-flash-preview", {"temperature": 0}, [0, 0.7]),
        ("gemini-2.5-flash", {}, [0, 0.7]),
    ],
)
async def test_gemini_3_keeps_its_temperature_unless_one_is_set(endpoint, model, settings, sent):
    server = endpoint([RIGHT])
    client = open_model(model, base_url=server.url, **settings)
    assert not (await checked(client).run(task=PROBLEM)).warnings
    await client.create(ASKED, extra_create_args={"temperature": 0.7})
    assert [request.get("temperature") for request in server.requests] == sent


@pytest.mark.parametrize(("written", "total", "paid"), [(9, 135, 103), (103, 135, 103), (9, 0, 9)])
async def test_reasoning_that_only_the_total_holds_is_counted(endpoint, written, total, paid):
    usage = {"prompt_tokens": 32, "completion_tokens": written, "total_tokens": total}
    reply = await open_model("m", base_url=endpoint([Say("78", usage=usage)]).url).create(ASKED)
    assert (reply.usage.completion_tokens, reply.estimated) == (paid, False)


@pytest.mark.parametrize(
    ("extra", "word"),
    [
        ({"api_base": "https://me:url-word@gateway.test/v1"}, "url-word"),
        ({"callback": "https://gateway.test/?v=2&api_key=query-word"}, "query-word"),
        ({"password": "it's\\\"odd-word"}, "odd-word"),
        ({"auth": {"pin": 90817263}}, "90817263"),
        ({"secret_env": "named-like-a-variable"}, "named-like-a-variable"),
    ],
)
async def test_other_forms_of_secret(endpoint, tmp_path, extra, word):
    server = endpoint(
        lambda request: (
            Raw(422, {"detail": [{"input": {name: request[name] for name in extra}}]})
            if len(server.requests) > 1
            else "13 * 6 = 78"
        )
    )
    inner = open_model("m", base_url=server.url, extra_body=extra)
    team = checked(CachedClient(inner, ReplyCache(tmp_path)), trace=tmp_path / "trace")
    result = await team.run(task=PROBLEM)
    stored = [path.read_text() for path in tmp_path.rglob("*") if path.is_file()]
    assert (len(stored), "[hidden]" in result.detail) == (2, True)
    assert word not in "".join(stored) + result.detail


def test_the_default_team_sends_gemini_3_no_temperature(endpoint):
    server = endpoint([RIGHT])
    assert solve(PROBLEM, model="gemini-3-flash-preview", base_url=server.url).answer == "78"
    assert [request.get("temperature") for request in server.requests] == [None, None]


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(
    "thinking",
    [
        Say(None, "length", extra={"reasoning_content": "First I"}),
        Say("<think>First I", "length"),
        Say("", "length"),
    ],
    ids=["field", "tag", "hidden"],
)
async def test_a_token_limit_inside_thinking_is_named(endpoint, thinking, stream):
    server = endpoint([thinking])
    client = open_model("m", base_url=server.url, max_tokens=50)
    result = await checked(client, stream=stream).run(task=PROBLEM)
    assert (result.status, len(server.requests)) == ("model_error", 2)
    assert "still thinking. Raise max_tokens" in result.detail
