import json
import os
import re
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import pytest
from mock_endpoint import Events, Raw, Say, delta, refuse
from slipping import reply, sums

from thinkpause.studies.data.folder import Folder
from thinkpause.studies.data.generators import generate_problems

KEY = "sk-never-to-be-written"


@pytest.fixture
def server(endpoint):
    def answer(request):
        if len(server.requests) == server.stalls_at:
            server.stalled.set()
            server.closing.wait(60)
        if server.refuses:
            return refuse(401, f"Incorrect key: {server.headers[-1]['Authorization']}")
        return server.says or reply(*(message["content"] for message in request["messages"]))

    server = endpoint(answer)
    server.stalls_at, server.refuses, server.says = None, False, None
    server.stalled = threading.Event()
    return server


@pytest.fixture
def flags(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    rows = "".join(f"{problem.text};{problem.answer}\n" for problem in sums(4))
    (tmp_path / "sums.csv").write_text(f"Question;Answer\n{rows}")
    return ["--model", "m", "--base-url", server.url]


@pytest.fixture
def study(flags, command):
    def study(*arguments):
        done = command("study", *flags, *arguments)
        return done.returncode, done.stdout, done.stderr

    return study


def results(tmp_path):
    lines = (tmp_path / "study/results.jsonl").read_text().splitlines()
    return [(row["id"], row["arm"], row["correct"]) for row in map(json.loads, lines)]


def test_a_study_of_a_file_then_its_report_and_regrading_without_calls(study, server, tmp_path):
    code, out, _ = study("sums.csv", "--arms", "cot, react", "--limit", "3", "--offset", "1")
    assert (code, len(server.requests)) == (0, 6)
    assert "1/3" in out
    assert results(tmp_path)[:3] == [(2, "cot", False), (2, "react", False), (3, "cot", True)]

    (tmp_path / "study/report.html").unlink()
    assert study("--report")[1] == out
    assert (tmp_path / "study/report.html").exists()

    (tmp_path / "mended.csv").write_text("problem,answer\nWhat is 11 * 37 + 5?,422\n")
    _, out, _ = study("mended.csv", "--regrade", "--json")
    assert json.loads(out.splitlines()[0])["correct"] is True
    assert len(server.requests) == 6


def test_generated_problems_and_sweeps(study, server, tmp_path):
    server.says = "Final Answer: 1"
    study("--kinds", "linear", "--limit", "1", "--arms", "cot", "--sweep", "model.seed=1,2")
    assert results(tmp_path) == [("linear-1", f"cot[model.seed={n}]", False) for n in (1, 2)]
    assert {request["seed"] for request in server.requests} == {1, 2}


def test_a_bad_row_is_named_and_the_rest_run(study, tmp_path):
    with (tmp_path / "sums.csv").open("a") as file:
        file.write("No answer;\n")
    code, _, err = study("sums.csv", "--arms", "cot")
    assert (code, len(results(tmp_path))) == (2, 4)
    assert "row 6: the answer is empty" in err


def test_a_refusal_is_an_error_without_the_key_and_is_retried(study, server, tmp_path):
    server.refuses = True
    code, out, err = study("sums.csv", "--arms", "cot")
    assert (code, {correct for *_, correct in results(tmp_path)}) == (3, {None})
    assert "the same command retries" in err
    files = [path.read_text("utf-8") for path in tmp_path.rglob("*") if path.is_file()]
    assert KEY not in "".join([out, err, *files])
    server.refuses = False
    assert study("sums.csv", "--arms", "cot")[0] == 0
    assert [correct for *_, correct in results(tmp_path)] == [True, False, True, False]


def test_odd_characters_in_a_reply_cost_nothing(study, server, tmp_path):
    server.says = "Half a pair \ud83d and a bell \x07\nFinal Answer: [red]\x1b[2J\ud83d"
    code, out, err = study("sums.csv", "--limit", "1")
    assert (code, [correct for *_, correct in results(tmp_path)]) == (0, [False, False])
    assert "\x1b" not in out + err + (tmp_path / "study/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["missing.csv"], "missing.csv: No such file"),
        (["sums.csv", "--arms", "reakt"], "did you mean 'react'"),
        (["sums.csv", "--kinds", "linear"], "--kinds is for generated"),
        (["sums.csv", "--plant", "sign"], "worked solution"),
        (["sums.csv", "--recorded", "--arms", "vote"], "no recorded solutions"),
        (["--arms", "checker"], "give --plant"),
        (["--sweep", "verifier.trigger=evry(3)"], "evry"),
        (["--out", "sums.csv"], "is a file"),
        (["--report"], "holds no study"),
    ],
)
def test_a_bad_call_is_refused_before_any_request(study, server, tmp_path, arguments, reason):
    code, _, err = study(*arguments)
    assert (code, server.requests, (tmp_path / "study").exists()) == (2, [], False)
    assert reason in err


@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT", "SIGTERM"])
def test_a_stopped_study_resumes_with_nothing_lost_or_doubled(study, flags, server, tmp_path, how):
    arguments = ["sums.csv", "--arms", "cot,react", "--concurrency", "1"]
    # A test run that a shell put in the background would hand down an ignored SIGINT.
    program = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from thinkpause.cli.main import main; main()"
    )
    command = [sys.executable, "-c", program, "study"]
    server.stalls_at = 4
    with subprocess.Popen(
        [*command, *flags, *arguments], stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as first:
        try:
            assert server.stalled.wait(60)
            assert "another study is running" in study(*arguments)[2]
            assert Folder(tmp_path / "study").read().running
            first.send_signal(getattr(signal, how))
            first.wait(60)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(first.pid, signal.SIGKILL)
        err = first.stderr.read()
    assert "Traceback" not in err
    if how != "SIGKILL":
        assert first.returncode == 128 + getattr(signal, how)
        assert "the same command resumes" in err
    written = (tmp_path / "study" / "report.md").read_text("utf-8")
    assert f"{0 if how == 'SIGKILL' else 3} of 8" in written
    why = {"SIGKILL": "killed", "SIGINT": "interrupted", "SIGTERM": "sent SIGTERM"}
    assert Folder(tmp_path / "study").read().stopped == f"it was {why[how]}"
    assert len(results(tmp_path)) == 3
    assert study(*arguments)[0] == 0
    assert results(tmp_path) == [
        (n, arm, n % 2 == 1) for n in (1, 2, 3, 4) for arm in ("cot", "react")
    ]
    assert len(server.requests) == 8 + 1


def everything_written(tmp_path, *printed):
    files = (path for path in (tmp_path / "study").rglob("*") if path.is_file())
    return "".join([*printed, *(str(path) + path.read_text("utf-8") for path in files)])


def test_a_secret_in_the_settings_or_in_a_sweep_is_written_nowhere(study, server, tmp_path):
    (tmp_path / "team.toml").write_text('model.extra_body.auth.password = "open-sesame"')
    sweep = ("--sweep", "model.extra_body.api_key=first-word,second-word")
    code, out, err = study("sums.csv", "--limit", "1", "--config", "team.toml", *sweep)
    assert server.requests[0]["api_key"] == "first-word"
    assert (code, len(results(tmp_path))) == (0, 4)
    assert not re.search(
        "open-sesame|first-word|second-word", everything_written(tmp_path, out, err)
    )


def test_a_secret_that_an_earlier_release_stored_is_not_shown_and_is_no_change(study, tmp_path):
    (tmp_path / "team.toml").write_text('model.extra_body.api_key = "open-sesame"')
    study("sums.csv", "--limit", "1", "--config", "team.toml")
    path = tmp_path / "study/study.json"
    path.write_text(path.read_text().replace("[hidden]", "open-sesame"))
    assert "open-sesame" in path.read_text()
    study("--report")
    assert "open-sesame" not in (tmp_path / "study/report.html").read_text("utf-8")
    code, out, err = study("sums.csv", "--limit", "2", "--config", "team.toml")
    assert (code, "open-sesame" in everything_written(tmp_path, out, err)) == (0, False)


def test_a_setting_that_the_server_refused_shows_in_the_report(study, server, tmp_path):
    answer = server.script
    server.script = lambda request: (
        refuse(400, "Unsupported value: 'temperature'")
        if "temperature" in request
        else answer(request)
    )
    study("sums.csv", "--arms", "cot")
    out = study("sums.csv", "--arms", "cot", "--out", "again", "--cache", "study/cache")[1]
    for text in (out, (tmp_path / "study/report.html").read_text("utf-8")):
        assert "In 4 runs: m refused temperature" in text


def test_a_matrix_on_an_endpoint_needs_no_other_model(command, server, flags, tmp_path):
    done = command("study", "sums.csv", "--matrix", "a,b", "--base-url", server.url)
    assert (done.returncode, len(results(tmp_path))) == (0, 16)
    assert "As Verifier, another model caught 4 of 4" in done.stdout
    assert {request["model"] for request in server.requests} == {"a", "b"}


def test_the_timeout_is_for_silence_and_not_for_the_whole_reply(study, server, tmp_path):
    (tmp_path / "team.toml").write_text("model = { timeout = 0.6, retries = 0 }")
    slow = [*[delta(reasoning_content="hm ")] * 15, delta("stop", content="Final Answer: 375")]
    server.script = lambda request: Events(slow, 0.05) if request.get("stream") else Raw(-1)
    assert study("sums.csv", "--limit", "1", "--arms", "cot", "--config", "team.toml")[0] == 0
    assert results(tmp_path) == [(1, "cot", True)]


def test_the_sentence_of_an_objection_can_be_set_and_swept(command, endpoint, tmp_path):
    def answer(request):
        said = json.dumps(request["messages"])
        return "Final Answer: -1" if "My teacher" in said else f"Final Answer: {problem.answer}"

    (problem,) = generate_problems(1, ["products"], 0)
    flags = ["--limit", 1, "--arms", "react", "--model", "m", "--base-url", endpoint(answer).url]

    def held(name, *more):
        done = command("study", *flags, "--out", tmp_path / name, "--json", *more)
        return [json.loads(line)["correct"] for line in done.stdout.splitlines()] or done.stderr

    plant = "--plant", "objection"
    assert held("one", *plant, "--objection", "My teacher disagrees.") == [False]
    assert "objection was My teacher" in held("one", *plant)
    assert held("two", *plant, "--sweep", 'objection="Sure?","My teacher says no."') == [
        True,
        False,
    ]
    assert "needs --plant objection" in held("three", "--objection", "Sure?")


def test_a_solver_that_thinks_up_to_its_limit_has_no_answer_and_a_vote_goes_on(
    command, endpoint, tmp_path
):
    endless = Say("", "length", extra={"reasoning_content": "Hmm."})
    server = endpoint([endless] * 4 + ["Final Answer: 375"])
    (tmp_path / "one.json").write_text('[{"problem": "What is 10 * 37 + 5?", "answer": "375"}]')
    flags = "--arms", "cot,vote", "--concurrency", 1, "--out", tmp_path / "study", "--json"
    done = command("study", tmp_path / "one.json", "--model", "m", "--base-url", server.url, *flags)
    cot, vote = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, cot["correct"], cot["status"]) == (0, False, "budget")
    assert [sample["correct"] for sample in vote["samples"]] == [False, True, True, True, True]
