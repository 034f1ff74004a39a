"""Configured verifiers behind the proxy, and the processes that they run in."""

import asyncio
import os
import sys

import openai
import pytest
from mock_endpoint import Say, refuse
from proxying import ASKED, ask, eventually, proxy_fixture, the_command  # noqa: F401
from runs import RIGHT

from thinkpause.agents.verifier.calibration import Calibration, Lineup
from thinkpause.integrations.proxy import workers

MISREAD = "13 + 6 = 19\nFinal Answer: 19"
CHECKS = """
import os, pathlib, subprocess, sys

def costly(claim, known):
    if "999" in claim.text:
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
        pathlib.Path(__file__).with_name(f"{os.getpid()} {child.pid}.pids").touch()
        child.wait()
    if "666" in claim.text:
        os._exit(1)
"""


def judged_by(judge):
    return {"verifiers": [{"model": {"model": "judge", "base_url": judge.url}}]}


@pytest.fixture
def costly(proxy, tmp_path, monkeypatch):
    """Starts a proxy whose model repeats the question, and whose check stalls on 999."""
    (tmp_path / "costly_checks.py").write_text(CHECKS)
    monkeypatch.syspath_prepend(tmp_path)
    verifiers = [{"layers": "symbolic", "checks": ["costly_checks.costly"]}]

    def start(**run):
        return proxy(lambda r: r["messages"][0]["content"], {"verifiers": verifiers, "run": run})[0]

    yield start
    sys.modules.pop("costly_checks", None)


def saying(text):
    return [{"role": "user", "content": text}]


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_a_verifiers_model_confirms_without_the_other_servers_secrets(proxy, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret-key")
    monkeypatch.setenv("TENANT", "secret-tenant")
    usage = {"prompt_tokens": 50, "completion_tokens": 7, "total_tokens": 57}
    judge = endpoint([Say(RIGHT, usage=usage)])
    model = {"extra_body": {"auth": "secret-field"}, "headers_env": {"X-Tenant": "TENANT"}}
    client, upstream = proxy([Say(RIGHT, usage=usage)], judged_by(judge) | {"model": model})
    messages = [{"role": "system", "content": "Count in dozens if asked."}, *ASKED]
    reply = client.chat.completions.create(model="any", messages=messages, user="secret-user")
    support = reply.thinkpause["support"]
    assert (support["state"], list(support["tally"])) == ("confirmed", ["78"])
    assert reply.usage.total_tokens == 57 * len([*upstream.requests, *judge.requests])
    assert "Count in dozens" in str(judge.requests[0])
    assert f"{upstream.requests} {upstream.headers[0]}".count("secret-") == 4
    assert "secret-" not in f"{judge.requests} {list(map(str, judge.headers))}"


def test_a_reply_that_others_outvote_is_asked_for_again(proxy, endpoint):
    judge = endpoint([RIGHT])
    client, _ = proxy(lambda r: MISREAD if r["messages"] == ASKED else RIGHT, judged_by(judge))
    disputed = ask(client, extra_headers={"X-Thinkpause-Mode": "report"})[2]
    assert (disputed["verdict"], disputed["support"]["state"]) == ("fail", "disputed")
    text, _, report = ask(client)
    assert (text, report["repairs"], report["support"]["state"]) == (RIGHT, 1, "confirmed")
    assert report["support"]["votes"] == disputed["support"]["votes"]


def test_a_verifier_that_fails_does_not_cost_the_reply(proxy, endpoint):
    client, _ = proxy([RIGHT], judged_by(endpoint([refuse(402, "no credit")])))
    text, _, report = ask(client)
    assert (text, report["verdict"], "no credit" in report["detail"]) == (RIGHT, "error", True)


def test_a_calibration_gives_a_confidence_within_the_risk(endpoint, command, tmp_path):
    team, path = Lineup(solver="m", verifiers=("m",)), tmp_path / "calibration.json"
    Calibration(teams=(team,), usual_tokens={}, weights={"votes": 2.5}).save(path)
    upstream = endpoint([RIGHT])
    options = ["--base-url", upstream.url, "--calibration", path]
    with the_command("--model", "m", *options, "--risk", "0.05") as client:
        support = ask(client)[2]["support"]
    # The odds of n votes are n ** 2.5, which is first above 19 at 4.
    assert (len(support["votes"]), support["confidence"]) == (4, pytest.approx(32 / 33))
    done = command("serve", "--model", "other", *options)
    assert (done.returncode, "fitted for" in done.stderr) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
async def test_costly_checks_hold_up_no_one_and_end_with_their_clients(costly, tmp_path):
    client, count = costly(), min((os.cpu_count() or 1) + 5, workers.MOST_WORKERS - 1)
    async with openai.AsyncOpenAI(base_url=client.base_url, api_key="k") as others:
        create = others.chat.completions.create
        waiting = [
            asyncio.create_task(create(model="any", messages=saying("998 + 1 = 999")))
            for _ in range(count)
        ]
        await asyncio.to_thread(eventually, lambda: len(list(tmp_path.glob("*.pids"))) == count)
        assert ask(client, messages=saying("2 + 2 = 4"))[2]["verdict"] == "pass"
        pids = [pid for path in tmp_path.glob("*.pids") for pid in path.stem.split()]
        assert all(map(is_running, pids))
        for task in waiting:
            task.cancel()
        await asyncio.wait(waiting)
    eventually(lambda: not any(map(is_running, pids)))


def test_a_check_that_runs_out_of_time_or_dies_does_not_cost_the_reply(costly):
    for client, text, why in [
        (costly(max_seconds=0.3), "998 + 1 = 999", "0.3 s"),
        (costly(), "665 + 1 = 666", "ended"),
    ]:
        reply, _, report = ask(client, messages=saying(text))
        assert (reply, report["verdict"], why in report["detail"]) == (text, "error", True)
    assert ask(client, messages=saying("2 + 2 = 4"))[2]["verdict"] == "pass"


@pytest.mark.engine
def test_a_verifier_on_the_embedded_model_shares_the_proxys_engine(endpoint):
    options = ["--base-url", endpoint([RIGHT]).url, "--verifier-model", "smollm2-135m"]
    with the_command("--model", "m", *options, "--method", "review") as client:
        reply = client.chat.completions.create(model="any", messages=ASKED)
    assert reply.usage.prompt_tokens > 100
