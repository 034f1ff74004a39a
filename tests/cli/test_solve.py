import json
import os
import signal
import subprocess
import sys
import threading

import pytest
from mock_endpoint import Raw, refuse
from runs import PROBLEM, RIGHT, WRONG

from thinkpause import read_trace

COMMAND = [sys.executable, "-c", "from thinkpause.cli.main import main; main()"]


def on(server):
    return "--model", "m", "--base-url", server.url, "--verifier", "symbolic"


def test_json_has_the_documented_fields(command, endpoint):
    done = command("solve", PROBLEM, *on(endpoint([WRONG, RIGHT])), "--json")
    result = json.loads(done.stdout)
    assert done.returncode == 0
    assert (result["status"], result["answer"], result["verdict"]) == ("answered", "78", "pass")
    assert [step["text"] for step in result["steps"]] == RIGHT.splitlines()
    assert result["usage"]["solver"]["calls"] == 2
    pause = result["pauses"][0]
    assert (pause["trigger"], pause["verdict"]) == ("interval", "fail")
    assert {"step", "code", "severity", "span", "evidence", "hint"} <= pause["findings"][0].keys()
    assert "retracted 1" in done.stderr


def test_show_replays_what_solve_printed(command, endpoint, tmp_path):
    trace = tmp_path / "run.jsonl"
    live = command("solve", PROBLEM, *on(endpoint([WRONG, RIGHT])), "--trace", trace).stdout
    assert "2 of 2 steps checked" in live
    assert command("show", trace).stdout == live
    assert "to solver [system]" in command("show", trace, "--prompts").stdout
    assert command("show", trace, "--html", tmp_path / "run.html").returncode == 0
    assert "13 rows" in (tmp_path / "run.html").read_text()
    assert command("show", trace, "--html", trace).returncode == 2


def test_an_endpoint_gets_both_layers_by_default(command, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint([RIGHT, "APPROVE"]).url)
    result = json.loads(command("solve", PROBLEM, "--model", "m", "--json").stdout)
    assert (result["verdict"], set(result["usage"])) == ("pass", {"solver", "verifier"})


@pytest.mark.parametrize(
    ("script", "status", "code"),
    [
        ([WRONG], "rejected", 1),
        (["ask_user[Which?]"], "needs_input", 1),
        ([refuse(401, "no")], "model_error", 3),
    ],
)
def test_exit_statuses(command, endpoint, script, status, code):
    done = command("solve", PROBLEM, *on(endpoint(script)), "--json")
    assert (json.loads(done.stdout)["status"], done.returncode) == (status, code)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "give either a problem"),
        ([" "], "the problem is empty"),
        (["p", "--ladder", "hint,pach"], "ladder"),
        (["p", "--max-steps", "0"], "--max-steps"),
        (["p", "--fork", "2"], "need --resume"),
        (["p", "--config", "absent.toml"], "absent.toml"),
        (["p", "--trace", "."], "can't write the trace"),
        (["--resume", "absent.jsonl"], "absent.jsonl"),
    ],
)
def test_bad_calls(command, endpoint, arguments, words):
    server = endpoint([RIGHT])
    done = command("solve", *arguments, *on(server), "--json")
    assert (done.returncode, done.stdout, server.requests) == (2, "", [])
    assert words in done.stderr


def test_a_models_text_stays_text(command, endpoint):
    reply = "[bold red]Look[/] \x1b]0;title\x07 \ud83d\nFinal Answer: [/x]"
    output = command("solve", "Say [b]so[/b].", *on(endpoint([reply]))).stdout
    assert "[bold red]Look[/] \\x1b]0;title\\x07" in output
    assert "Say [b]so[/b]." in output


def test_fork_with_an_edit(command, endpoint, tmp_path):
    first, second = tmp_path / "a.jsonl", tmp_path / "b.jsonl"
    server = endpoint(["13 + 6 = 19\nFinal Answer: 19", "Final Answer: 78"])
    command("solve", PROBLEM, *on(server), "--trace", first)
    fork = ("--resume", first, "--fork", 1, "--edit", "13 * 6 = 78", "--trace", second)
    assert json.loads(command("solve", *fork, *on(server), "--json").stdout)["answer"] == "78"
    before, after = read_trace(first), read_trace(second)
    assert after[: len(before)] == before
    assert [event.kind for event in after if event.type == "intervention"] == ["edit"]


def test_interactive_on_a_console_that_cannot_print_chinese(endpoint):
    server = endpoint([f"算一算 √\n{WRONG}", "Final Answer: 78"])
    done = subprocess.run(
        [*COMMAND, "solve", PROBLEM, *on(server), "--interactive"],
        input="what\ne 9 x\ne 2 13 * 6 = 78\n",
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="cp1252",
        timeout=100,
    )
    assert (done.returncode, done.stderr) == (0, "")
    for words in ("'what' is not a command", "no such step", "[user]", "Answer: 78"):
        assert words in done.stdout


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_leaves_a_readable_trace(endpoint, tmp_path):
    stalled, trace = threading.Event(), tmp_path / "run.jsonl"
    replies = iter(["Action: calculate[13*6]"])
    server = endpoint(lambda _: next(replies, None) or stalled.set() or Raw(-1))
    arguments = [*COMMAND, "solve", PROBLEM, *on(server), "--json", "--trace", trace]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert stalled.wait(100)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=100)
    assert (json.loads(output)["status"], process.returncode) == ("cancelled", 1)
    assert b"Traceback" not in errors
    events = read_trace(trace)
    assert (events[-1].status, events[-1].coverage.steps) == ("cancelled", 1)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a full disk")
def test_a_full_disk_loses_the_trace_and_not_the_answer(command, endpoint):
    done = command("solve", PROBLEM, *on(endpoint([RIGHT])), "--trace", "/dev/full", "--json")
    assert (json.loads(done.stdout)["answer"], done.returncode) == ("78", 2)
    assert "No space left" in done.stderr
