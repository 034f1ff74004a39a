"""The endpoint client against a real `llama-server`, with the 135M model."""

import json
import shutil
import socket
import subprocess
import time
import urllib.request
from contextlib import suppress

import pytest
from autogen_core.models import AssistantMessage, UserMessage
from pydantic import BaseModel
from runs import events

from thinkpause import ModelError, Orchestrator, Solver, Verifier, open_model
from thinkpause.errors import ContextLengthError
from thinkpause.models import weights

pytestmark = pytest.mark.llama_server
KEY = "key-of-this-test"
FRANCE = [UserMessage(content="What is the capital of France?", source="user")]


@pytest.fixture(scope="module")
def url():
    if not (program := shutil.which("llama-server")):
        pytest.fail("these tests need llama.cpp's llama-server on PATH")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = ["--port", port, "--ctx-size", 2048, "--parallel", 1, "--threads", 1, "--jinja"]
    command = [program, "--model", weights.fetch("smollm2-135m"), "--api-key", KEY, *options]
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


@pytest.fixture
async def client(url, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    opened = open_model("any", base_url=url, max_tokens=24)
    yield opened
    await opened.close()


async def test_a_reply_whole_and_streamed(client):
    whole = await client.create(FRANCE, extra_create_args={"stream": False})
    *pieces, streamed = [part async for part in client.create_stream(FRANCE)]
    assert ("Paris" in whole.content, "Paris" in "".join(pieces)) == (True, True)
    assert (streamed.content, streamed.estimated) == ("".join(pieces), False)
    assert whole.usage.prompt_tokens == streamed.usage.prompt_tokens


async def test_endings(client):
    assert (
        await client.create(FRANCE, extra_create_args={"max_tokens": 2})
    ).finish_reason == "length"
    stopped = await client.create(FRANCE, extra_create_args={"stop": ["Paris"]})
    assert (stopped.finish_reason, "Paris" in stopped.content) == ("stop", False)


async def test_a_prefill_is_continued(client):
    start = AssistantMessage(content="The capital of France is the city of", source="solver")
    reply = await client.create([*FRANCE, start])
    assert reply.content.removeprefix(start.content).strip().startswith("Paris")


async def test_a_schema_is_enforced(client):
    class City(BaseModel):
        is_capital: bool

    assert "is_capital" in json.loads((await client.create(FRANCE, json_output=City)).content)


async def test_a_line_separator_survives(client):
    grammar = {"grammar": 'root ::= "a\u2028b"'}
    assert (await client.create(FRANCE, extra_create_args=grammar)).content == "a\u2028b"


async def test_a_long_prompt_is_named(client):
    with pytest.raises(ContextLengthError):
        await client.create([UserMessage(content="one two " * 3000, source="user")])


async def test_a_wrong_key_is_named(url, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-that-key")
    with pytest.raises(ModelError, match=r"HTTP 401.*Set OPENAI_API_KEY"):
        await open_model("any", base_url=url).create(FRANCE)


async def test_a_reply_without_end_is_stopped(url, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    client = open_model("any", base_url=url, max_reply_characters=60)
    with pytest.raises(ModelError, match="past 60 characters"):
        await client.create(FRANCE, extra_create_args={"ignore_eos": True})


@pytest.mark.parametrize("protocol", ["text", "tools", "json"])
async def test_a_run_goes_on_from_a_patch(client, protocol):
    solver = Solver(client, protocol=protocol, tools=None if protocol == "tools" else ())
    team = Orchestrator(
        solver=solver, verifiers=[Verifier()], prefill=True, ladder=("patch",), max_steps=2
    )
    slip = '{"thought": "13 * 6 = 76"}' if protocol == "json" else "13 * 6 = 76"
    result = await team.run(task="What is 13 * 6?", opening=slip)
    assert (result.steps[0].text, result.warnings) == ("13 * 6 = 78", [])
    assert result.status != "model_error"
    assert events(result, "call")[0].reply
