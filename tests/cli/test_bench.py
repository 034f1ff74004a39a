import json
import re
import threading

import pytest
from mock_endpoint import refuse
from typer.testing import CliRunner

from thinkpause.cli.main import app
from thinkpause.models import clients
from thinkpause.models.progress import Tally
from thinkpause.models.scripted import ScriptedClient

ROWS = [
    {"id": "located", "problem": "a", "steps": ["1 + 1 = 2", "2 + 2 = 5"], "label": 1},
    {"id": "missed", "problem": "b", "steps": ["Half of it is all of it."], "label": 0},
    {"id": "clean", "problem": "c", "steps": ["3 * 3 = 9"], "label": -1},
    {"id": "accused", "problem": "d", "steps": ["3 * 3 = 8"], "label": -1},
]


@pytest.fixture
def run(tmp_path):
    def invoke(*flags, rows=ROWS):
        path = tmp_path / "set.json"
        path.write_text(json.dumps(rows))
        return CliRunner().invoke(app, ["bench", str(path), *flags])

    return invoke


def test_the_table(run):
    result = run()
    assert result.exit_code == 0
    assert result.stdout.splitlines()[1].split()[:8] == [
        "set.json",
        "symbolic",
        "1/2",
        "50.0%",
        "1/2",
        "50.0%",
        "50.0",
        "80.0%",
    ]


def test_misses_and_false_alarms_are_listed_on_request(run):
    misses, alarms = run("--misses").stdout, run("--false-alarms").stdout
    assert "labelled step 0: Half of it" in misses and "accused" not in misses
    assert "accused step 0 [arithmetic]: 3 * 3 is 9, not 8" in alarms and "Half" not in alarms


def test_json_gives_each_share_its_interval(run):
    score = json.loads(run("--json", rows=ROWS[:3]).stdout)
    assert score["located_interval"] == pytest.approx([0.0945, 0.9055], abs=1e-4)
    assert score["left_alone_interval"] == pytest.approx([0.2065, 1], abs=1e-4)


def test_the_two_parts_make_the_whole(run):
    parts = [json.loads(run("--json", "--part", part).stdout) for part in ("tuning", "aside")]
    assert sum(part["wrong"] + part["clean"] for part in parts) == 4


def test_a_bad_row_is_reported_and_the_rest_are_scored(run):
    result = run("--json", rows=[{**ROWS[0], "label": 9}, *ROWS[1:]])
    assert result.exit_code == 2 and "row 1: the label '9'" in result.stderr
    assert json.loads(result.stdout)["clean"] == 2


def test_a_file_without_labels_gets_one_message(run):
    result = run(rows=[{"question": "q", "answer": "4"}] * 50)
    assert result.exit_code == 2 and len(result.stderr.splitlines()) == 1


def test_a_named_model_is_scored_alone_and_with_the_checks(run, monkeypatch):
    approval = json.dumps({"steps": [{"step": n, "score": 10} for n in (1, 2)]})
    monkeypatch.setattr(clients, "open_model", lambda settings: ScriptedClient([approval] * 9))
    result = run("--json", "--model", "judge", "--limit", "1")
    scores = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(s["layers"], s["located"], s["wrong"]) for s in scores] == [
        ("symbolic", 1, 1),
        ("model", 0, 1),
        ("both", 1, 1),
    ]


def test_reviews_run_at_once_and_unreadable_ones_are_counted(run, endpoint):
    together = threading.Barrier(2, timeout=30)

    def review(request):
        together.wait()
        return "Hmm." if "Half of it" in request["messages"][-1]["content"] else "APPROVE"

    server = endpoint(review)
    result = run("--model", "m", "--base-url", server.url, "--layers", "model", "--jobs", "2")
    assert (result.exit_code, len(server.requests)) == (3, 4)
    assert result.stdout.splitlines()[1].split()[1:5] == ["model", "0/1", "0.0%", "2/2"]
    assert "1 more had no verdict" in result.stdout


SCORER = """
async def scorer(case):
    return [float(step.text.split()[-1]) for step in case.steps]
"""
SCORED = [
    {"problem": "a", "steps": ["One.\nStill one. 0.9", "Two. 0.2"], "label": 1},
    {"problem": "b", "steps": ["One. 0.62", "Two. 0.1"], "label": 0},
    {"problem": "c", "steps": ["One. 0.9", "Two. 0.67"], "label": -1},
    {"problem": "d", "steps": ["One. 0.8"], "label": -1},
]


@pytest.fixture
def team(tmp_path):
    (tmp_path / "bench_scorer.py").write_text(SCORER)
    (tmp_path / "team.toml").write_text('[[verifiers]]\nagent = "bench_scorer.scorer"')
    return "--config", str(tmp_path / "team.toml")


def test_a_users_scorer_is_scored_on_the_steps_as_given(run, team, tmp_path):
    result = run(*team, "--json", "--scores", str(tmp_path / "scores.jsonl"), rows=SCORED)
    score = json.loads(result.stdout)
    assert (result.exit_code, score["located"], score["f1"]) == (0, 1, pytest.approx(200 / 3))
    sweep = {cut["threshold"]: (cut["located"], cut["left_alone"]) for cut in score["sweep"]}
    assert [sweep[at] for at in (0.2, 0.5, 0.7, 0.95)] == [(0, 2), (1, 2), (2, 1), (1, 0)]
    assert (score["best"]["threshold"], score["best"]["f1"]) == (0.67, 100)
    assert (score["auroc"], score["step_auroc"]) == (1, 1)
    lines = map(json.loads, (tmp_path / "scores.jsonl").read_text().splitlines())
    assert [(line["scores"], line["outcome"]) for line in lines][:2] == [
        ([0.9, 0.2], "located"),
        ([0.62, 0.1], "misplaced"),
    ]
    table = run(*team, rows=SCORED).stdout
    assert "AUROC 1.000 for solutions" in table
    assert re.search(r"0.67 .* 100.0  best on these rows", table)


def test_a_scorer_that_fails_on_a_row_leaves_it_unscored(run, team):
    result = run(*team, "--json", rows=[*SCORED, ROWS[1]])
    score = json.loads(result.stdout)
    assert (result.exit_code, score["unscored"], score["wrong"]) == (3, 1, 2)
    assert "missed is not scored" in result.stderr


def test_a_bench_with_a_model_resumes_and_pays_only_for_what_failed(run, endpoint):
    def work(request):
        broken = server.down and "Second" in request["messages"][-1]["content"]
        return refuse(401, "No.") if broken else "Final Answer: 9"

    server = endpoint(work)
    clean = {"steps": ["3 * 3 = 9", "Final Answer: 9"], "label": -1}
    rows = [{**clean, "problem": problem} for problem in ("First", "Second", "Third")]
    flags = "--model", "m", "--base-url", server.url, "--layers", "model", "--json"
    server.down = True
    result = run(*flags, rows=rows)
    assert json.loads(result.stdout)["unscored"] == 1, result.stderr
    server.down, server.requests[:] = False, []
    assert json.loads(run(*flags, rows=rows).stdout)["left_alone"] == 3
    assert {request["messages"][-1]["content"] for request in server.requests} == {"Second"}


def test_progress_does_not_wait_for_a_slow_row(run, endpoint, monkeypatch):
    counted = threading.Semaphore(0)
    monkeypatch.setattr(Tally, "advance", lambda *_: counted.release())

    def work(request):
        if "Slow" in request["messages"][-1]["content"]:
            others.extend(counted.acquire(timeout=10) for _ in range(19))
        return "Final Answer: 9"

    others, names = [], ["Slow", *(f"Row {number}" for number in range(19))]
    rows = [{"id": n, "problem": n, "steps": ["Final Answer: 9"], "label": 0} for n in names]
    flags = "--model", "m", "--base-url", endpoint(work).url, "--layers", "model", "--jobs", "4"
    lines = run(*flags, "--misses", "--json", rows=rows).stdout.splitlines()
    assert (others, [json.loads(line)["id"] for line in lines[:-1]]) == ([True] * 19, names)


def test_the_odd_review_among_attempts_makes_no_sweep(run, endpoint):
    def reply(request):
        return (
            '{"steps": [{"step": 1, "score": 9}]}' if "response_format" in request else "Answer: 9"
        )

    solved = {"problem": "c", "steps": ["3 * 3 = 9", "Answer: 9"], "label": -1}
    flags = "--model", "m", "--base-url", endpoint(reply).url, "--layers", "both", "--json"
    score = json.loads(run(*flags, rows=[solved, solved, ROWS[1]]).stdout)
    assert (score["left_alone"], score["unscored"], "sweep" in score) == (2, 0, False)
