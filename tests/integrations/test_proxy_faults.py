"""The proxy with a failing server, bad requests, and clients that must stay apart."""

import asyncio
import itertools
import json
import re
import socket
import threading

import openai
import pytest
from mock_endpoint import Events, Raw, Say, delta, refuse
from proxying import ASKED, ask, both_ways, eventually, proxy_fixture  # noqa: F401
from runs import RIGHT

from thinkpause.integrations.proxy import app, outlet
from thinkpause.integrations.proxy.chat import read_json
from thinkpause.integrations.proxy.errors import Refused

PAGE = "https://chat.example.org"


def runs(client):
    return client.get(str(client.base_url.join("/health")), cast_to=object)["runs"]


def raw_stream(client):
    create = client.chat.completions.with_streaming_response.create
    with create(model="any", messages=ASKED, stream=True) as response:
        return response.text()


@both_ways
def test_a_servers_errors_are_relayed_and_never_retried(proxy, monkeypatch, stream):
    monkeypatch.setenv("OPENAI_API_KEY", "upstream-key")
    own = {"message": "too hot", "type": "t", "param": "temperature", "code": "unsupported_value"}
    client, upstream = proxy(lambda _: failure)
    for failure, status, expected, wait in [  # noqa: B007
        (Raw(400, {"error": own}), 400, own, None),
        (refuse(429, "slow down", retry_after=17), 429, {"message": "slow down"}, "17"),
        (refuse(503, "upstream-key waits", retry_after=2), 503, {"message": "[hidden] waits"}, "2"),
        (Raw(500, ""), 500, {"message": "HTTP 500"}, None),
        (Raw(200, {"error": {"code": 429, "message": "busy"}}), 429, {"message": "busy"}, None),
        (refuse(401, "bad key upstream-k**"), 502, {"code": "upstream_error"}, None),
        (Raw(200, "<html>"), 502, {"code": "upstream_error"}, None),
        (Raw(200, {"id": "no choices"}), 502, {"code": "upstream_error"}, None),
        (Raw(0), 502, {"code": "upstream_error"}, None),
    ]:
        upstream.requests.clear()
        with pytest.raises(openai.APIStatusError) as caught:
            ask(client, stream)
        error = caught.value
        assert (error.status_code, error.response.headers.get("retry-after")) == (status, wait)
        assert expected.items() <= error.body.items()
        assert ("upstream-k" in error.message, len(upstream.requests)) == (False, 1)


def test_one_clients_bad_field_changes_nothing_for_the_next(proxy):
    client, upstream = proxy(
        lambda r: refuse(400, "temperature") if r["temperature"] > 2 else RIGHT
    )
    with pytest.raises(openai.BadRequestError):
        ask(client, temperature=9)
    assert ask(client, temperature=0.5)[0] == RIGHT
    assert [request["temperature"] for request in upstream.requests] == [9, 0.5]


def test_a_redirect_does_not_carry_the_secrets_elsewhere(proxy, endpoint):
    other = endpoint([RIGHT])
    client, _ = proxy([Raw(307, "", {"location": f"{other.url}/chat/completions"})])
    with pytest.raises(openai.InternalServerError, match="HTTP 307"):
        ask(client)
    assert not other.requests


@pytest.mark.parametrize("mode", ["repair", "report"])
def test_a_stream_that_dies_does_not_end_as_one_that_succeeded(proxy, mode):
    error = {"error": {"code": 402, "message": "no credit"}}
    deaths = [Say("13 * 6", then="drop"), Events([delta(content="13 * 6"), error])]
    client, upstream = proxy(deaths, mode=mode)
    for cause in ("connection", "no credit"):
        *chunks, last = map(json.loads, re.findall("data: (.*)", raw_stream(client)))
        assert "".join(c["choices"][0]["delta"].get("content", "") for c in chunks) == "13 * 6"
        assert cause in last["error"]["message"]
    assert len(upstream.requests) == 2


def test_silence_is_waited_out_unless_the_config_limits_it(proxy, monkeypatch):
    monkeypatch.setattr(outlet, "KEEP_ALIVE_SECONDS", 0.01)
    slow = Events([delta("stop", content=RIGHT)], 0.3)
    text = raw_stream(proxy([slow])[0])
    assert (text.startswith(": verifying"), text.endswith("data: [DONE]\n\n")) == (True, True)
    client, upstream = proxy([Raw(-1)], {"model": {"timeout": 0.2}})
    with pytest.raises(openai.APIStatusError) as caught:
        ask(client)
    assert (caught.value.status_code, len(upstream.requests)) == (504, 1)
    with pytest.raises(openai.APIError, match=r"nothing for 0\.2 s"):
        ask(client, True)


def test_an_endless_reply_is_stopped(proxy):
    endless = Events(itertools.repeat(delta(content="and on " * 20)))
    with pytest.raises(openai.APIError, match="1,000"):
        ask(proxy([endless], {"model": {"max_reply_characters": 1000}})[0], True)


def test_bad_requests_have_openais_shape(proxy):
    client, upstream = proxy([RIGHT], max_body_bytes=1000)
    long = {"messages": [{"role": "user", "content": "9" * 2_000_000}]}
    for path, body, status, words in [
        ("/chat/completions", {"messages": []}, 400, "messages"),
        ("/chat/completions", {"messages": ASKED, "stream": "yes"}, 400, "stream"),
        ("/chat/completions", {"messages": ASKED, "thinkpause": {"mod": 1}}, 400, "mod"),
        ("/chat/completions", [1], 400, "JSON object"),
        ("/chat/completions", long, 413, "1,000 bytes"),
        ("/embeddings", {}, 404, "Not Found"),
    ]:
        with pytest.raises(openai.APIStatusError) as caught:
            client.post(path, cast_to=object, body=body)
        assert (caught.value.status_code, caught.value.type) == (status, "invalid_request_error")
        assert words in caught.value.body["message"]
    assert not upstream.requests


@pytest.mark.parametrize(
    "body",
    [
        *(b"{nope", b"\xff", b'{"seed": NaN}', b'{"seed": 1e999}', b'["\\ud800"]'),
        *(b'{"a":' + b"[" * depth + b"]" * depth + b"}" for depth in (500, 900, 9999)),
    ],
    ids=lambda body: f"{body[:12]}{len(body)}",
)
def test_a_body_that_cannot_be_sent_on(body):
    with pytest.raises(Refused) as caught:
        read_json(body)
    assert (caught.value.status, caught.value.error["code"]) == (400, "invalid_json")


def test_a_stalled_upload_holds_a_place_for_a_limited_time(proxy, monkeypatch):
    client, _ = proxy([RIGHT], max_runs=1)
    head = b"POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{"
    address = ("127.0.0.1", client.base_url.port)
    with socket.create_connection(address) as stalled:
        stalled.sendall(head)
        eventually(lambda: runs(client) == 1)
        with pytest.raises(openai.RateLimitError):
            ask(client)
    eventually(lambda: runs(client) == 0)
    monkeypatch.setattr(app, "UPLOAD_SECONDS", 0.05)
    with socket.create_connection(address, timeout=60) as stalled:
        stalled.sendall(head)
        assert stalled.recv(12) == b"HTTP/1.1 408"
    assert runs(client) == 0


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
        assert await asyncio.to_thread(begun.wait, 60)
        with pytest.raises(openai.RateLimitError, match="limit of 1 requests"):
            ask(client)
        waiting.cancel()
        await asyncio.wait([waiting])
    assert await asyncio.to_thread(closed.wait, 60)
    assert ask(client)[0] == RIGHT


async def test_requests_at_once_are_not_mixed_up(proxy):
    def upstream(request):
        n = int(re.search(r"\d+", request["messages"][0]["content"])[0])
        return f"{n} * 7 = {n * 7 + (len(request['messages']) == 1 and n % 2)}"

    client, _ = proxy(upstream)
    async with openai.AsyncOpenAI(base_url=client.base_url, api_key="k") as many:
        asked = ([{"role": "user", "content": f"What is {n} * 7?"}] for n in range(20, 40))
        replies = await asyncio.gather(
            *(many.chat.completions.create(model="any", messages=one) for one in asked)
        )
    got = [(reply.choices[0].message.content, reply.thinkpause["repairs"]) for reply in replies]
    assert got == [(f"{n} * 7 = {n * 7}", n % 2) for n in range(20, 40)]


def test_a_key_and_the_models(proxy):
    client, _ = proxy([RIGHT], {"model": {"model": "org/m"}}, key="proxy-key")
    for call in (ask, lambda c: c.models.retrieve("org/m"), lambda c: c.responses.create(input="")):
        with pytest.raises(openai.AuthenticationError):
            call(client)
    models = client.with_options(api_key="proxy-key").models
    assert list(models.list()) == [models.retrieve("org/m")]
    with pytest.raises(openai.NotFoundError, match="org/m"):
        models.retrieve("other")


def test_without_a_key_only_an_allowed_web_page_is_served(proxy):
    client, _ = proxy([RIGHT], origins=["https://Chat.example.org:443/"])
    for header in [{"Origin": "https://example.org"}, {"Host": "example.org", "Origin": PAGE}]:
        with pytest.raises(openai.PermissionDeniedError):
            ask(client, extra_headers=header)
    create = client.chat.completions.with_raw_response.create
    headers = create(model="any", messages=ASKED, extra_headers={"Origin": PAGE}).headers
    assert headers["access-control-allow-origin"] == PAGE
    assert "x-thinkpause-verdict" in headers["access-control-expose-headers"]
    asking = {"access-control-request-method": "POST", "access-control-request-headers": "x-own"}
    with openai.DefaultHttpxClient(trust_env=False) as browser:
        url = f"{client.base_url}chat/completions"
        answers = [browser.options(url, headers=asking | {"origin": o}) for o in (PAGE, "null")]
    assert [answer.status_code for answer in answers] == [200, 400]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--host", "0.0.0.0"], "THINKPAUSE_API_KEY"),
        (["--allow-origin", "*"], "THINKPAUSE_API_KEY"),
        (["--allow-origin", "chat.example.org"], "an origin looks like"),
    ],
)
def test_unsafe_or_mistyped_options(command, monkeypatch, options, words):
    monkeypatch.delenv("THINKPAUSE_API_KEY", raising=False)
    done = command("serve", *options)
    assert (done.returncode, words in done.stderr) == (2, True)
