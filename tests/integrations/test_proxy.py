"""The proxy over HTTP, with the real `openai` SDK and AutoGen's client, on a mock upstream."""

import asyncio
import itertools
import re
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager

import openai
import pytest
import uvicorn
from autogen_core.models import UserMessage
from autogen_ext.models.openai import OpenAIChatCompletionClient
from mock_endpoint import Events, Say, delta, refuse
from runs import PROBLEM, RIGHT, WRONG

from thinkpause import Config
from thinkpause.integrations.proxy import app, create_app
from thinkpause.integrations.proxy.chat import Chat, Refused
from thinkpause.models import refusals

ASKED = [{"role": "user", "content": PROBLEM}]
both_ways = pytest.mark.parametrize("stream", [False, True])


@contextmanager
def serving(application):
    with socket.create_server(("127.0.0.1", 0), backlog=512) as listener:
        server = uvicorn.Server(uvicorn.Config(application, log_level="error", log_config=None))
        thread = threading.Thread(target=server.run, args=([listener],))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def proxy(endpoint, monkeypatch):
    """Gives an SDK client of a proxy, and the upstream behind it."""
    monkeypatch.setattr(refusals, "wait_before", lambda *_: 0)
    with ExitStack() as stack:

        def start(script, config=None, **options):
            upstream = endpoint(script)
            chosen = Config.parse({"model": {"model": "m", "base_url": upstream.url}})
            url = stack.enter_context(serving(create_app(chosen.merged(config or {}), **options)))
            client = openai.OpenAI(base_url=url, api_key="client-key", max_retries=0)
            return stack.enter_context(client), upstream

        yield start


def ask(client, stream=False, messages=ASKED, **fields):
    """The content, the finish reason and the `thinkpause` object."""
    reply = client.chat.completions.create(model="any", messages=messages, stream=stream, **fields)
    if not stream:
        return reply.choices[0].message.content, reply.choices[0].finish_reason, reply.thinkpause
    chunks = [chunk for chunk in reply if chunk.choices]
    text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    return text, chunks[-1].choices[0].finish_reason, chunks[-1].thinkpause


@both_ways
def test_the_client_gets_the_mended_reply(proxy, stream):
    client, upstream = proxy([f"There are 13 rows.\n\n{WRONG}", "Final Answer: 78"])
    text, finish, report = ask(client, stream)
    assert (text, finish) == (f"There are 13 rows.\n\n{RIGHT}", "stop")
    assert (report["verdict"], report["answer"], report["repairs"]) == ("pass", "78", 1)
    assert [finding["code"] for finding in report["findings"]] == ["arithmetic"]
    assert "client-key" not in upstream.headers[0]["authorization"]


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("Hello! How can I help?", "unchecked"),
        (
            f"{RIGHT}\n\nObservation: fine.\nPause\n```\nx\n```\n  Question: more?\nAction: no",
            "pass",
        ),
    ],
)
def test_a_sound_reply_comes_back_as_it_was_written(proxy, reply, verdict):
    client, upstream = proxy([reply])
    text, _, report = ask(client)
    assert (text, report["verdict"], len(upstream.requests)) == (reply, verdict, 1)


@pytest.mark.parametrize("sequel", ["", "13 * 6 = 78"])
def test_a_slip_in_the_last_line_is_mended_though_the_model_adds_nothing(proxy, sequel):
    text, _, report = ask(proxy(["13 * 6 = 76", sequel])[0])
    assert (text, report["verdict"]) == ("13 * 6 = 78", "pass")


def test_the_conversation_and_the_sampling_go_upstream(proxy):
    client, upstream = proxy([RIGHT])
    earlier = [{"role": "user", "content": "Hi."}, {"role": "assistant", "content": "1 + 1 = 3"}]
    last = {"role": "user", "content": [{"type": "text", "text": PROBLEM}]}
    messages = [{"role": "system", "content": "Be brief."}, *earlier, last]
    assert ask(client, messages=messages, top_p=0.5, seed=7)[2]["verdict"] == "pass"
    (sent,) = upstream.requests
    assert sent["messages"][0]["content"].startswith("Be brief.")
    assert sent["messages"][1:] == [*earlier, *ASKED]
    assert (sent["model"], sent["top_p"], sent["seed"], "temperature" in sent) == (
        "m",
        0.5,
        7,
        False,
    )


def test_usage_covers_every_call(proxy):
    counted = {"prompt_tokens": 50, "completion_tokens": 7}
    client, _ = proxy([Say("13 * 6 = 76", usage=counted), Say("So 78.", usage=counted)] * 2)
    whole = client.chat.completions.create(model="any", messages=ASKED)
    *_, last = client.chat.completions.create(
        model="any", messages=ASKED, stream=True, stream_options={"include_usage": True}
    )
    assert (whole.usage.total_tokens, last.usage.total_tokens, last.choices) == (114, 114, [])


def test_the_clients_limit_on_tokens_ends_the_reply(proxy):
    cut = "There are 13 rows.\n13 * 6 = 7"
    client, _ = proxy([Say(cut, "length")])
    text, finish, report = ask(client, max_tokens=9)
    assert (text, finish, report["verdict"]) == (cut, "length", "unchecked")


def test_a_slip_before_the_limit_is_still_mended(proxy):
    client, _ = proxy([Say("13 * 6 = 76\nSo there are", "length"), "So there are 78."])
    assert ask(client, max_tokens=9)[:2] == ("13 * 6 = 78\nSo there are 78.", "stop")


def test_a_model_that_never_improves_costs_a_bounded_number_of_calls(proxy):
    client, upstream = proxy([WRONG])
    text, _, report = ask(client)
    assert (report["verdict"], report["answer"]) == ("fail", None)
    assert "Final Answer" not in text and "No answer" in text
    assert len(upstream.requests) <= 10


def test_a_second_model_verifies_without_the_clients_sampling(proxy):
    client, upstream = proxy([RIGHT], {"verifiers": [{"layers": "both"}]})
    assert ask(client, seed=7)[2]["verdict"] == "pass"
    # The two are sent at once, so either may arrive first.
    seeds = {"one short line" in str(r["messages"]): r.get("seed") for r in upstream.requests}
    assert seeds == {False: 7, True: None}


TOOL = {"type": "function", "function": {"name": "f", "parameters": {"type": "object"}}}
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


@both_ways
@pytest.mark.parametrize(
    "fields",
    [
        {"tools": [TOOL]},
        {"response_format": {"type": "json_object"}},
        {"messages": [{"role": "user", "content": [IMAGE]}]},
        {"messages": [{"role": "user", "content": "Read this. " * 5000}]},
    ],
    ids=["tools", "format", "image", "long"],
)
def test_what_cannot_be_verified_passes_through(proxy, fields, stream):
    client, upstream = proxy([WRONG])
    text, _, report = ask(client, stream, **fields)
    assert (text, report["verdict"]) == (WRONG, "unchecked")
    assert upstream.requests == [{"model": "m", "messages": ASKED, "stream": stream} | fields]


@both_ways
@pytest.mark.parametrize("fields", [{}, {"tools": [TOOL]}], ids=["verified", "passed"])
def test_upstream_errors(proxy, monkeypatch, fields, stream):
    monkeypatch.setenv("OPENAI_API_KEY", "upstream-key")
    failure = []
    client, _ = proxy(lambda _: failure[-1])
    for upstream, status, code in [
        (refuse(401, "bad key upstream-key"), 502, "upstream_error"),
        (refuse(429, "slow down"), 429, "upstream_error"),
        (refuse(400, "over the maximum context length"), 400, "context_length_exceeded"),
    ]:
        failure.append(upstream)
        with pytest.raises(openai.APIStatusError) as caught:
            ask(client, stream, **fields)
        assert (caught.value.status_code, caught.value.code) == (status, code)
        assert "upstream-key" not in caught.value.message


def test_a_slow_stream_is_kept_alive_and_can_still_fail(proxy, monkeypatch):
    monkeypatch.setattr(app, "KEEP_ALIVE_SECONDS", 0.01)
    slow = Events([delta(content="13 * 6"), delta("stop", content=" = 78")], 0.05)
    client, _ = proxy([slow, Events([{"error": {"code": 402, "message": "no credit"}}], 0.1)])
    assert ask(client, True)[0] == "13 * 6 = 78"
    with pytest.raises(openai.APIError, match="no credit"):
        ask(client, True)


def test_bad_requests_have_openais_shape(proxy):
    client, upstream = proxy([RIGHT], max_body_bytes=1000)
    long = {"messages": [{"role": "user", "content": "9" * 2_000_000}]}
    for path, options, status, words in [
        ("/chat/completions", {"body": {"messages": []}}, 400, "messages"),
        ("/chat/completions", {"body": {"messages": ASKED, "max_tokens": "9"}}, 400, "max_tokens"),
        ("/chat/completions", {"body": [1]}, 400, "dictionary"),
        ("/chat/completions", {"body": long}, 413, "1,000 bytes"),
        ("/embeddings", {"body": {}}, 404, "Not Found"),
    ]:
        with pytest.raises(openai.APIStatusError) as caught:
            client.post(path, cast_to=object, **options)
        assert (caught.value.status_code, caught.value.type) == (status, "invalid_request_error")
        assert words in caught.value.body["message"]
    assert not upstream.requests


@pytest.mark.parametrize("body", [b"{nope", b"\xff", b'{"seed": NaN}', b'["\\ud800"]', b"[" * 9999])
def test_a_body_that_is_not_json(body):
    with pytest.raises(Refused) as caught:
        Chat.read(body)
    assert (caught.value.status, caught.value.code) == (400, "invalid_json")


def test_a_key(proxy):
    client, _ = proxy([RIGHT], key="proxy-key")
    with pytest.raises(openai.AuthenticationError):
        ask(client)
    assert [model.id for model in client.with_options(api_key="proxy-key").models.list()] == ["m"]


@pytest.mark.parametrize("header", [{"Origin": "https://example.org"}, {"Host": "example.org"}])
def test_without_a_key_a_web_page_is_refused(proxy, header):
    with pytest.raises(openai.PermissionDeniedError):
        ask(proxy([RIGHT])[0], extra_headers=header)


@both_ways
async def test_a_full_proxy_refuses_and_a_hang_up_frees_its_place(proxy, stream):
    begun, closed = threading.Event(), threading.Event()

    def endless():
        begun.set()
        try:
            yield from itertools.repeat(delta(reasoning_content="hm"))
        finally:
            closed.set()

    replies = iter([lambda: Events(endless(), 0.01), lambda: RIGHT])
    client, _ = proxy(lambda _: next(replies)(), max_runs=1)
    async with openai.AsyncOpenAI(base_url=client.base_url, api_key="k") as other:
        waiting = asyncio.create_task(
            other.chat.completions.create(model="any", messages=ASKED, stream=stream)
        )
        assert await asyncio.to_thread(begun.wait, 20)
        with pytest.raises(openai.RateLimitError, match="limit of 1 requests"):
            ask(client)
        waiting.cancel()
        await asyncio.wait([waiting])
    assert await asyncio.to_thread(closed.wait, 20)
    assert ask(client)[0] == RIGHT


async def test_requests_at_once_are_not_mixed_up(proxy):
    def upstream(request):
        n = int(re.search(r"\d+", request["messages"][1]["content"])[0])
        return f"{n} * 7 = {n * 7 + 1}" if len(request["messages"]) == 2 else f"So {n * 7}."

    client, _ = proxy(upstream)
    async with openai.AsyncOpenAI(base_url=client.base_url, api_key="k") as many:
        asked = ([{"role": "user", "content": f"What is {n} * 7?"}] for n in range(20, 40))
        replies = await asyncio.gather(
            *(many.chat.completions.create(model="any", messages=one) for one in asked)
        )
    texts = [reply.choices[0].message.content for reply in replies]
    assert texts == [f"{n} * 7 = {n * 7}\nSo {n * 7}." for n in range(20, 40)]


@pytest.mark.filterwarnings("ignore:Resolved model mismatch")
async def test_autogens_client(proxy):
    url = str(proxy([WRONG, "Final Answer: 78"] * 2)[0].base_url)
    client = OpenAIChatCompletionClient(model="gpt-4o", base_url=url, api_key="k")
    asked = [UserMessage(content=PROBLEM, source="user")]
    whole = await client.create(asked)
    *_, streamed = [part async for part in client.create_stream(asked)]
    await client.close()
    assert (whole.content, streamed.content, whole.usage.prompt_tokens > 0) == (RIGHT, RIGHT, True)


def test_another_host_needs_a_key(command, monkeypatch):
    monkeypatch.delenv("THINKPAUSE_API_KEY", raising=False)
    done = command("serve", "--host", "0.0.0.0")
    assert (done.returncode, "THINKPAUSE_API_KEY" in done.stderr) == (2, True)


@contextmanager
def the_command(*options):
    script = "from thinkpause.cli.main import main; main()"
    command = [sys.executable, "-c", script, "serve", "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stderr if "Serving" in line).split()[-1]
            with openai.OpenAI(base_url=url, api_key="k") as client:
                yield client
        finally:
            process.terminate()


def test_the_command(endpoint):
    upstream = endpoint([WRONG, "Final Answer: 78"])
    with the_command("--model", "m", "--base-url", upstream.url) as client:
        assert ask(client)[0] == RIGHT


@pytest.mark.engine
def test_the_command_on_a_real_model():
    capital = [{"role": "user", "content": "What is the capital of France?"}]
    with the_command("--model", "smollm2-135m") as client:
        assert "Paris" in ask(client, True, capital, max_tokens=30)[0]
        shaped = ask(client, False, capital, max_tokens=9, response_format={"type": "json_object"})
        assert (bool(shaped[0]), shaped[2]["verdict"]) == (True, "unchecked")
