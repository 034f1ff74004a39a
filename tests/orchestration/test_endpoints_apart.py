"""Nothing that may hold one endpoint's secret goes to another."""

import pytest
from runs import PROBLEM, RIGHT

from thinkpause import Config, build_team

SECRETS = {"extra_body": {"tenant": "s3cret-body"}, "headers_env": {"X-Team": "TEAM"}}


@pytest.mark.parametrize("key", [{}, {"api_key_env": "GATEWAY_KEY"}])
@pytest.mark.parametrize("place", ["model", "solver", "split"])
async def test_a_role_on_another_server_inherits_no_secret(endpoint, monkeypatch, key, place):
    for name in key.get("api_key_env", "OPENAI_API_KEY"), "TEAM":
        monkeypatch.setenv(name, f"s3cret-{name}")
    ours, theirs = endpoint([RIGHT]), endpoint([RIGHT])
    named = {"model": "a", "base_url": ours.url}
    tables = {
        "model": {"model": named | SECRETS | key | {"temperature": 0.3}},
        "solver": {"model": {"temperature": 0.3}, "solver": {"model": named | SECRETS | key}},
        "split": {"model": SECRETS | key | {"temperature": 0.3}, "solver": {"model": named}},
    }[place]
    other = [{"model": {"model": "b", "base_url": theirs.url}}]
    await build_team(Config.parse(tables | {"verifiers": other})).run(task=PROBLEM)
    assert str([ours.requests, *map(dict, ours.headers)]).count("s3cret") == 3
    assert "s3cret" not in str([theirs.requests, *map(dict, theirs.headers)])
    assert theirs.requests[0]["temperature"] == 0.3


async def test_the_other_server_has_a_variable_of_its_own(endpoint, monkeypatch):
    monkeypatch.setenv("THINKPAUSE_VERIFIER_API_KEY", "its-own-key")
    ours, theirs = endpoint([RIGHT]), endpoint([RIGHT])
    config = Config.parse({"model": {"model": "a", "base_url": ours.url}})
    await build_team(config.with_verifier(model="b", base_url=theirs.url)).run(task=PROBLEM)
    assert theirs.headers[0]["authorization"] == "Bearer its-own-key"
