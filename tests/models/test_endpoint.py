"""Servers' quirks and failures, through the whole loop over HTTP."""

import json

import pytest
from checked_team import checked
from mock_endpoint import Raw, Say, refuse
from runs import PROBLEM, RIGHT, WRONG, events

from thinkpause import InputError, Planner, Verifier, open_model
from thinkpause.models import refusals

both_ways = pytest.mark.parametrize("stream", [True, False])


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The waits that were asked for, without waiting."""
    asked, real = [], refusals.wait_before
    monkeypatch.setattr(refusals, "wait_before", lambda *given: asked.append(real(*given)) or 0)
    return asked


async def solve(server, model=None, **options):
    client = open_model("m", base_url=server.url, **model or {})
    team = checked(client, **options)
    try:
        return await team.run(task=PROBLEM)
    finally:
        await team.close()


@both_ways
async def test_a_repair_over_http(endpoint, stream):
    server = endpoint([WRONG, RIGHT])
    result = await solve(server, stream=stream)
    assert (result.answer, len(server.requests), result.scripted) == ("78", 2, False)
    assert [call.messages for call in events(result, "call")] == [
        tuple(request["messages"]) for request in server.requests
    ]


async def test_the_stream_stops_at_a_fault(endpoint):
    server = endpoint(
        [Say("13 * 6 = 76\nNow that we have the total we go on", then="stall"), RIGHT]
    )
    result = await solve(server)
    cut = events(result, "call")[0]
    assert (result.answer, cut.finish, cut.usage.estimated) == ("78", "cut", True)
    assert (cut.reply[: cut.cut_at], cut.sent["stream"]) == ("13 * 6 = 76", True)


@pytest.mark.parametrize("field", ["stop", "temperature", "max_tokens", "stream_options", "stream"])
async def test_a_refused_field_is_dropped_once_and_remembered(endpoint, field):
    replies = iter(["Action: calculate[13*6]\nObservation: 76", "Final Answer: 78"])
    server = endpoint(
        lambda request: (
            refuse(400, f"Unsupported parameter: '{field}'.") if field in request else next(replies)
        )
    )
    result = await solve(server, {"max_tokens": 99})
    assert (result.answer, result.steps[0].observation, len(server.requests)) == ("78", "78", 3)
    sent = events(result, "call")[0].sent
    assert field not in sent
    assert sent.get("max_completion_tokens") == (99 if field == "max_tokens" else None)


async def test_a_refused_schema_falls_back_to_plain_json_then_to_none(endpoint):
    judge = endpoint(
        lambda request: (
            refuse(400, "response_format is unavailable")
            if "response_format" in request
            else "APPROVE"
        )
    )
    verifier = Verifier(open_model("judge", base_url=judge.url), method="review")
    assert (await solve(endpoint([RIGHT]), verifiers=[verifier])).verdict == "pass"
    formats = [request.get("response_format", {}).get("type") for request in judge.requests]
    assert formats == ["json_schema", "json_object", None]


async def test_one_system_message_first_and_roles_alternate(endpoint):
    server = endpoint(["Plan.", WRONG, "Action: nope[1]", "Action: nope[2]", "Hmm.", WRONG, RIGHT])
    planner = Planner(open_model("m", base_url=server.url))
    assert (await solve(server, roles=[planner], max_steps=7, summarize_every=2)).answer == "78"
    for request in server.requests:
        system, *rest = (message["role"] for message in request["messages"])
        assert (system, rest) == ("system", ["user", "assistant"] * (len(rest) // 2) + ["user"])


@both_ways
async def test_a_stop_word_inside_reasoning(endpoint, stream):
    silent = Say(None, extra={"reasoning_content": "then comes"})
    server = endpoint(lambda request: silent if "stop" in request else RIGHT)
    assert (await solve(server, stream=stream)).answer == "78"
    assert len(server.requests) == 2


@both_ways
@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
async def test_reasoning_is_kept_and_never_parsed(endpoint, field, stream):
    result = await solve(endpoint([Say(RIGHT, extra={field: WRONG})]), stream=stream)
    assert (result.answer, events(result, "call")[0].reasoning) == ("78", WRONG)


@both_ways
async def test_missing_usage_is_a_labelled_estimate(endpoint, stream):
    usage = (await solve(endpoint([Say(RIGHT, usage=None)]), stream=stream)).usage["solver"]
    assert (usage.estimated, usage.prompt_tokens > 0, usage.completion_tokens > 0) == (True,) * 3
    assert not (await solve(endpoint([RIGHT]), stream=stream)).usage["solver"].estimated


@pytest.mark.parametrize(("usage", "warned"), [({"prompt_tokens": 300}, True), ({}, False)])
async def test_silent_truncation_marks_the_run(endpoint, usage, warned):
    client = open_model("m", base_url=endpoint([Say(RIGHT, usage=usage)]).url)
    result = await checked(client).run(task="Eggs are sold in boxes. " * 300 + PROBLEM)
    assert any("dropping text" in warning for warning in result.warnings) == warned


TOO_LONG = refuse(400, "This model's maximum context length is 512 tokens; lower max_tokens.")


async def test_a_context_error_is_summarised_and_retried_once(endpoint):
    thoughts = "\n".join(f"A long and wandering thought about topic {name}." for name in "ABCDEFGH")
    server = endpoint([thoughts, TOO_LONG, RIGHT])
    result = await solve(server, {"max_tokens": 99})
    assert (result.answer, len(events(result, "summary"))) == ("78", 1)
    assert len(json.dumps(server.requests[2])) < len(json.dumps(server.requests[1]))

    server = endpoint([thoughts, TOO_LONG])
    assert (await solve(server)).status == "model_error"
    assert len(server.requests) == 3


PASSING = [refuse(429, "slow down"), refuse(503, "busy"), Raw(502, "<html>"), Raw(0)]


@pytest.mark.parametrize("failure", PASSING)
async def test_passing_failures_are_retried_a_bounded_number_of_times(endpoint, failure, waits):
    model = {"retries": 2}
    server = endpoint([failure])
    result = await solve(server, model)
    assert (result.status, len(server.requests), waits) == ("model_error", 3, [0.5, 1.0])
    assert (await solve(endpoint([failure, RIGHT]), model)).answer == "78"


async def test_retry_after_is_honoured(endpoint, waits):
    past = refuse(429, "wait", retry_after="Wed, 21 Oct 2015 07:28:00 GMT")
    await solve(endpoint([refuse(429, "wait", retry_after=7), past, RIGHT]))
    assert waits == [7, 0]


@pytest.mark.parametrize("then", ["drop", "stall"])
async def test_a_reply_that_breaks_off_keeps_its_steps_and_is_never_an_answer(endpoint, then):
    broken = Say(
        "There are 13 rows.\n13 * 6 = 78\nAnd so we come to the Final Answer: 7", then=then
    )
    result = await solve(endpoint([broken, f"There are 13 rows.\n{RIGHT}"]), {"timeout": 0.5})
    assert [step.text for step in result.steps] == ["There are 13 rows.", *RIGHT.splitlines()]


async def test_replies_that_always_break_off_end_as_a_model_error(endpoint):
    server = endpoint([Say("Final Answer: 7", then="drop")])
    assert ((await solve(server)).status, len(server.requests)) == ("model_error", 4)


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        (refuse(401, "bad key"), "Set OPENAI_API_KEY"),
        (refuse(404, "no such model"), "Check the model's name"),
        (refuse(400, "nonsense"), "HTTP 400: nonsense"),
        (refuse(429, "insufficient_quota"), "insufficient_quota"),
        (Raw(200, "<!doctype html><p>Hi", {"content-type": "text/html"}), "an HTML page"),
        (refuse(200, "model is loading"), "model is loading"),
        (Raw(200, {"choices": []}), "no choices"),
        (Raw(200, [1, 2]), "not a chat completion"),
        (Raw(200, 'data: {"error": "oom"}\n\n', {"content-type": "text/event-stream"}), "oom"),
    ],
)
async def test_lasting_failures_end_at_once_with_the_cause(endpoint, failure, words):
    server = endpoint([failure])
    result = await solve(server)
    assert (result.status, len(server.requests)) == ("model_error", 1)
    assert words in result.detail


async def test_keys_reach_the_server_and_nothing_else(endpoint, monkeypatch, tmp_path):
    monkeypatch.setenv("MY_KEY", "open-sesame")
    server = endpoint([refuse(401, "Incorrect key open-sesame for code-word")])
    client = open_model("m", base_url=f"{server.url}?token=code-word", api_key_env="MY_KEY")
    result = await checked(client, trace=tmp_path / "t").run(task=PROBLEM)
    assert server.headers[0]["authorization"] == "Bearer open-sesame"
    assert server.paths == ["/v1/chat/completions?token=code-word"]
    written = (tmp_path / "t").read_text() + result.detail
    assert "open-sesame" not in written
    assert "code-word" not in written


def test_a_key_alone_spends_nothing(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-abcdefghijkl")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")
    assert open_model().embedded
    assert open_model("m").identity["endpoint"] == "http://127.0.0.1:1/v1"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"model": "gpt"}, "needs an endpoint"),
        ({"base_url": "http://127.0.0.1:1"}, "needs --model"),
        ({"model": "m", "base_url": "localhost:80"}, "should look like"),
        ({"model": "absent.gguf"}, "no such model file"),
        ({"model": "hf:owner/repo"}, "should name a file"),
        ({"temprature": 1}, "did you mean 'temperature'"),
    ],
)
def test_bad_models(arguments, words):
    with pytest.raises(InputError, match=words):
        open_model(**arguments)
