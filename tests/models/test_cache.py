import asyncio
import json

import pytest
from autogen_core.models import UserMessage

from thinkpause.errors import InputError, ModelError
from thinkpause.models.cache import Account, CachedClient, ReplyCache
from thinkpause.models.clients import open_model
from thinkpause.models.scripted import ScriptedClient

QUESTION = [UserMessage(content="2 + 2?", source="user")]
FIRST_FORMAT = {
    "format": "thinkpause-reply",
    "version": 1,
    "reply": {
        "finish_reason": "stop",
        "content": "four",
        "usage": {"prompt_tokens": 7, "completion_tokens": 2},
        "cached": False,
        "seconds": 1.5,
    },
}


async def ask(inner, folder, messages=QUESTION, **account):
    return await CachedClient(inner, ReplyCache(folder), Account(**account)).create(messages)


async def test_a_hit_keeps_the_cost_and_time_of_the_first_call(tmp_path):
    inner = ScriptedClient(["four"])
    first, second = await ask(inner, tmp_path), await ask(inner, tmp_path)
    assert (second.content, second.usage, second.seconds) == ("four", first.usage, first.seconds)
    assert (first.cached, second.cached) == (False, True)


async def test_messages_draws_and_models_are_kept_apart(tmp_path):
    inner, other = ScriptedClient(["a", "b", "c"]), ScriptedClient(["d"])
    other.label = "other"
    replies = [
        await ask(inner, tmp_path),
        await ask(inner, tmp_path, draw=(1,)),
        await ask(inner, tmp_path, [UserMessage(content="3?", source="user")]),
        await ask(other, tmp_path),
    ]
    assert [reply.content for reply in replies] == list("abcd")


def test_endpoint_and_sampling_are_in_the_identity_and_the_key_is_not(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    usual = {"base_url": "http://127.0.0.1:1/v1"}
    changes = [{}, {"base_url": "http://127.0.0.1:2/v1"}, {"temperature": 1}, {"max_tokens": 9}]
    clients = [CachedClient(open_model("m", **usual | c), ReplyCache(tmp_path)) for c in changes]
    identities = {json.dumps(client.identity) for client in clients}
    assert len(identities) == 4
    assert "sk-very-secret" not in str(identities)


async def test_a_run_that_asks_again_gets_a_new_sample(tmp_path):
    for inner in (ScriptedClient(["a", "b"]), ScriptedClient([])):
        client = CachedClient(inner, ReplyCache(tmp_path))
        assert [(await client.create(QUESTION)).content for _ in range(2)] == ["a", "b"]


async def test_identical_requests_in_flight_are_merged_and_paid_once(tmp_path):
    inner, cache = ScriptedClient(["four", "five"]), ReplyCache(tmp_path)
    clients = [CachedClient(inner, cache) for _ in range(5)]
    replies = await asyncio.gather(*(client.create(QUESTION) for client in clients))
    assert {reply.content for reply in replies} == {"four"}
    assert sum(client.account.paid_tokens > 0 for client in clients) == 1


async def test_a_failure_is_neither_kept_nor_shared(tmp_path):
    inner, cache = ScriptedClient([ModelError("down"), "four"]), ReplyCache(tmp_path)
    asking = (CachedClient(inner, cache).create(QUESTION) for _ in range(2))
    failed, reply = await asyncio.gather(*asking, return_exceptions=True)
    assert (str(failed), reply.content) == ("down", "four")


async def test_a_stream_that_is_cut_leaves_the_whole_reply(tmp_path):
    inner = ScriptedClient(["one\ntwo\nthree"])
    stream = CachedClient(inner, ReplyCache(tmp_path)).create_stream(QUESTION)
    await anext(stream)
    await stream.aclose()
    assert (await ask(inner, tmp_path)).content == "one\ntwo\nthree"


async def test_stored_entries(tmp_path):
    inner = ScriptedClient(["first", "asked again"])
    await ask(inner, tmp_path)
    (entry,) = tmp_path.rglob("*.json")

    entry.write_text(json.dumps(FIRST_FORMAT))
    reply = await ask(inner, tmp_path)
    assert (reply.content, reply.seconds, reply.usage.prompt_tokens) == ("four", 1.5, 7)

    entry.write_text(json.dumps(FIRST_FORMAT)[:40])
    assert (await ask(inner, tmp_path)).content == "asked again"

    entry.write_text(json.dumps(FIRST_FORMAT | {"version": 2}))
    with pytest.raises(InputError, match=r"version 2.*upgrade"):
        await ask(inner, tmp_path)
