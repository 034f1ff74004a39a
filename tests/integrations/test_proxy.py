"""What the proxy does to a request and its reply, seen through the real `openai` SDK."""

import json
import threading
from pathlib import Path

import openai
import pytest
from mock_endpoint import Events, Raw, Say, delta, refuse
from proxying import ASKED, ask, both_ways, proxy_fixture, the_command  # noqa: F401
from runs import RIGHT, WRONG

CHATS = (Path(__file__).parent / "cases" / "chats.jsonl").read_text("utf-8").splitlines()
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA", "detail": "low"}}
VERDICT = "x-thinkpause-verdict"


@both_ways
def test_a_reply_that_the_model_stands_by_comes_back_byte_for_byte(proxy, stream):
    cases = list(map(json.loads, CHATS))
    client, upstream = proxy(lambda _: case["reply"])
    for case in cases:
        upstream.requests.clear()
        text, finish, report = ask(client, stream, case["messages"])
        assert (text, finish, report["repairs"]) == (case["reply"], "stop", 0), case["id"]
        assert len(upstream.requests) == (2 if report["verdict"] == "fail" else 1)


@both_ways
def test_the_request_goes_upstream_as_it_was_sent(proxy, stream):
    client, upstream = proxy([RIGHT])
    messages = [
        {"role": "developer", "content": " Be brief. "},
        {"role": "user", "content": "Hi.", "name": "Ann"},
        {"role": "assistant", "content": "1 + 1 = 3", "reasoning_content": "hm"},
        {"role": "user", "content": [{"type": "text", "text": "13 rows of 6?"}, IMAGE]},
    ]
    deep = json.loads("[" * 400 + "]" * 400)
    fields = {"top_p": 0.5, "stop": ["\n\n"], "max_completion_tokens": 50}
    report = ask(client, stream, messages, extra_body={"deep": deep}, **fields)[2]
    sent = {"model": "m", "messages": messages, "stream": stream, "deep": deep} | fields
    assert (upstream.requests, report["verdict"]) == ([sent], "pass")
    assert (report["support"]["state"], report["coverage"]["claims_checked"] > 0) == (
        "unconfirmed",
        True,
    )
    assert "client-key" not in str(upstream.headers[0])


def test_the_configs_sampling_is_for_what_the_client_leaves_out(proxy):
    model = {"temperature": 0.3, "seed": 1, "max_tokens": 9, "extra_body": {"top_k": 5}}
    client, upstream = proxy([RIGHT], {"model": model})
    ask(client, seed=2, max_completion_tokens=20)
    (sent,) = upstream.requests
    assert [sent.get(name) for name in ("temperature", "seed", "max_tokens", "top_k")] == [
        0.3,
        2,
        None,
        5,
    ]


def test_the_whole_response_is_relayed(proxy):
    message = {"role": "assistant", "content": f"  {RIGHT}\u2028\n", "reasoning_content": "1+1=3"}
    body = {
        "id": "theirs",
        "model": "m-2024",
        "system_fingerprint": "fp",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"total_tokens": 9, "completion_tokens_details": {"reasoning_tokens": 4}},
    }
    client, _ = proxy([Raw(200, body, {"x-request-id": "r1", "set-cookie": "theirs=1"})])
    response = client.chat.completions.with_raw_response.create(model="any", messages=ASKED)
    relayed = json.loads(response.text)
    assert (relayed.pop("thinkpause")["verdict"], relayed) == ("pass", body)
    headers = [response.headers.get(name) for name in (VERDICT, "x-request-id", "set-cookie")]
    assert headers == ["pass", "r1", None]


@both_ways
def test_at_a_slip_the_model_is_shown_the_evidence_and_writes_again(proxy, stream):
    second = f"There are 13 rows.\n\n{RIGHT}"
    client, upstream = proxy([WRONG, second])
    messages = [{"role": "user", "content": [{"type": "text", "text": "13 rows of 6?"}, IMAGE]}]
    text, finish, report = ask(client, stream, messages, seed=7)
    assert (text, finish) == (second, "stop")
    assert (report["verdict"], report["answer"], report["repairs"]) == ("pass", "78", 1)
    assert [finding["code"] for finding in report["findings"]] == ["arithmetic"]
    first, again = upstream.requests
    *before, told = again["messages"]
    assert before == [*messages, {"role": "assistant", "content": WRONG}]
    assert again | {"messages": messages} == first
    assert all(words in told["content"] for words in ("13 * 6 = 76", "78", "keep it"))


@both_ways
def test_a_second_reply_that_cannot_stand_in_leaves_the_first(proxy, stream):
    call = {"id": "1", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    seconds = [
        (WRONG, "kept its reply"),
        ("13 * 6 = 77", "has a fault too"),
        (f"Sorry about that!\n{RIGHT}", "speaks of"),
        (f"You're absolutely right.\n{RIGHT}", "speaks of"),
        (f"{RIGHT}\nThe check was right.", "speaks of"),
        (f"抱歉，{RIGHT}", "speaks of"),
        ("I will leave it as it is.", "does not answer"),
        ("There are 76 eggs.", "keeps the figure"),
        ("13 * 6 = 78, non 76.", "keeps the figure"),
        ("12 * 6 = 72, and with one more row there are 76.", "keeps the figure|has a fault"),
        ("", "no text"),
        (Say("13 * 6 = 78\nSo", "length"), "limit on tokens"),
        (Say(RIGHT, "tool_calls", extra={"tool_calls": [call]}), "calls a tool"),
        (refuse(429, "slow down"), "slow down"),
        (Raw(0), "connection"),
    ]
    client, _ = proxy(lambda request: WRONG if len(request["messages"]) == 1 else second)
    for second, why in seconds:
        text, finish, report = ask(client, stream)
        assert (text, finish, report["verdict"], report["repairs"]) == (WRONG, "stop", "fail", 0)
        assert "78" in report["findings"][0]["evidence"]
        assert any(words in report["detail"] for words in why.split("|")), second


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (WRONG, "There are 78 eggs."),
        (r"\ln(1+x) = x + \frac{x^2}{2} + o(x^2)", r"\ln(1+x) = x - \frac{x^2}{2} + o(x^2)"),
        ("1. 12 / 6 = 3\n2. Check.\n3. Pack.", "1. 12 / 6 = 2\n2. Check.\n3. Pack."),
        (f"Sorry for the wait.\n{WRONG}", f"Sorry for the wait.\n{RIGHT}"),
        (WRONG, f"<think>The check is right, my mistake.</think>{RIGHT}"),
        ("Row 76 holds 13 * 6 = 76 eggs.", "Row 76 holds 13 * 6 = 78 eggs."),
    ],
)
def test_a_second_reply_that_reads_as_a_first_is_returned(proxy, first, second):
    text, _, report = ask(proxy([first, second])[0])
    assert (text, report["repairs"]) == (second, 1)


@pytest.mark.parametrize("second", [RIGHT, WRONG], ids=["mended", "kept"])
def test_usage_covers_both_calls_in_every_detail(proxy, second):
    def usage(n):
        details = {"completion_tokens_details": {"reasoning_tokens": 3 * n}}
        return {
            "prompt_tokens": 50 * n,
            "completion_tokens": 7 * n,
            "total_tokens": 57 * n,
        } | details

    client, _ = proxy([Say(WRONG, usage=usage(1)), Say(second, usage=usage(1))] * 2)
    whole = client.chat.completions.create(model="any", messages=ASKED)
    *_, last = client.chat.completions.create(
        model="any", messages=ASKED, stream=True, stream_options={"include_usage": True}
    )
    assert whole.usage.to_dict() == last.usage.to_dict() == usage(2)


@both_ways
def test_what_cannot_be_verified_passes_through(proxy, stream):
    client, upstream = proxy(lambda _: reply)
    for fields, reply, why in [
        ({"response_format": {"type": "json_object"}}, Say(WRONG), "response format"),
        ({"n": 2}, Say(WRONG), "several choices"),
        ({"messages": [*ASKED, {"role": "assistant", "content": "So"}]}, Say(WRONG), "continue"),
        ({}, Say("There are 13 rows.\n13 * 6 = 7", "length"), "limit on tokens"),
        ({}, Say("", "content_filter"), "content_filter"),
        ({}, Say(""), "no text"),
    ]:
        upstream.requests.clear()
        text, finish, report = ask(client, stream, **fields)
        assert (text, finish, report["verdict"]) == (reply.content, reply.finish, "unchecked")
        assert why in report["detail"]
        assert upstream.requests == [{"model": "m", "messages": ASKED, "stream": stream} | fields]


@pytest.mark.parametrize(
    ("options", "fields"),
    [
        ({"mode": "report"}, {}),
        ({}, {"extra_headers": {"X-Thinkpause-Mode": "report"}}),
        ({}, {"extra_body": {"thinkpause": {"mode": "report"}}}),
    ],
    ids=["flag", "header", "field"],
)
def test_reporting_streams_the_text_as_it_arrives(proxy, options, fields):
    seen = threading.Event()

    def chunks():
        yield delta(role="assistant", content="13 * 6")
        assert seen.wait(60)
        yield delta("stop", content=" = 76")

    client, upstream = proxy(lambda _: Events(chunks()), **options)
    stream = client.chat.completions.create(model="any", messages=ASKED, stream=True, **fields)
    assert next(stream).choices[0].delta.content == "13 * 6"
    seen.set()
    words, last = stream
    assert (words.choices[0].delta.content, last.choices[0].finish_reason) == (" = 76", "stop")
    assert (last.thinkpause["verdict"], stream.response.headers.get(VERDICT)) == ("fail", None)
    assert upstream.requests == [{"model": "m", "messages": ASKED, "stream": True}]


def test_one_request_can_ask_a_reporting_proxy_for_a_repair(proxy):
    client, _ = proxy([WRONG, WRONG, RIGHT], mode="report")
    assert ask(client)[0] == WRONG
    assert ask(client, extra_headers={"X-Thinkpause-Mode": "repair"})[0] == RIGHT
    with pytest.raises(openai.BadRequestError, match="'repair' or 'report'"):
        ask(client, extra_headers={"X-Thinkpause-Mode": "mend"})


def test_the_sdks_stream_helper_gets_the_verdict(proxy):
    chunks = [delta(role="assistant", content=WRONG), delta("stop")]
    client, _ = proxy([Events([{"object": "chat.completion.chunk"} | one for one in chunks])])
    with client.chat.completions.stream(model="any", messages=ASKED) as stream:
        seen = [event.chunk for event in stream if event.type == "chunk"]
        assert stream.get_final_completion().choices[0].message.content == WRONG
    assert seen[-1].thinkpause["verdict"] == "fail"
    stream = client.chat.completions.create(model="any", messages=ASKED, stream=True)
    with stream:
        assert stream.response.headers[VERDICT] == "fail"


@pytest.mark.parametrize("mode", ["repair", "report"])
@pytest.mark.parametrize("finish", ["stop", None])
def test_a_stream_keeps_its_chunks_and_has_the_verdict_once(proxy, mode, finish):
    chunks = [delta(reasoning_content="hm"), delta(content=RIGHT), delta(), delta(finish)]
    client, _ = proxy([Events(chunks)], mode=mode)
    stream = client.chat.completions.create(model="any", messages=ASKED, stream=True)
    seen = [chunk.to_dict() for chunk in stream]
    assert seen[-1].pop("thinkpause")["verdict"] == "pass"
    assert seen[:4] == chunks


def test_a_server_that_answers_in_the_other_form(proxy):
    choice = {"index": 0, "message": {"content": RIGHT}, "finish_reason": "stop"}
    events = Events([delta(content=RIGHT[:4]), delta("stop", content=RIGHT[4:])])
    client, _ = proxy([Raw(200, {"choices": [choice]}), events])
    assert ask(client, True)[:2] == ask(client, False)[:2] == (RIGHT, "stop")


def test_the_command(endpoint):
    upstream = endpoint([WRONG, WRONG, RIGHT])
    options = ["--mode", "report", "--allow-origin", "https://chat.example.org"]
    with the_command("--model", "m", "--base-url", upstream.url, *options) as client:
        assert ask(client, extra_headers={"Origin": "https://chat.example.org"})[0] == WRONG
        assert ask(client, extra_body={"thinkpause": {"mode": "repair"}})[0] == RIGHT


@pytest.mark.engine
def test_the_command_on_a_real_model():
    capital = [{"role": "user", "content": "What is the capital of France?"}]
    with the_command("--model", "smollm2-135m") as client:
        assert "Paris" in ask(client, True, capital, max_tokens=30)[0]
        shaped = ask(client, False, capital, max_tokens=9, response_format={"type": "json_object"})
        assert (bool(shaped[0]), shaped[2]["verdict"]) == (True, "unchecked")
        response = client.responses.create(model="any", input=capital, max_output_tokens=30)
        assert ("Paris" in response.output_text, response.usage.output_tokens <= 30) == (True, True)
