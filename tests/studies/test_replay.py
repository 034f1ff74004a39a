import json
from random import Random

import pytest

from thinkpause import (
    InputError,
    Orchestrator,
    Problem,
    ScriptedClient,
    Study,
    Verifier,
    load_problems,
)
from thinkpause.orchestration.learned import load_risk
from thinkpause.orchestration.trace import read_trace

PROBLEM = "A box holds 13 rows of 6 eggs. How many eggs are there?"
SOLUTIONS = {
    "caught": "13 * 6 = 76\nSo there are 76 eggs.\nFinal Answer: 76",
    "missed": "13 + 6 = 19\n\\boxed{19}\nThat is all.\nI hope that it helps.\nGoodbye.",
    "false alarm": "10 * 6 = 66\nFinal Answer: 78",
    "spared": "<think>13 * 6 = 70?</think>13 * 6 = 78\nSo there are 78 eggs.",
}


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        {"id": name, "model": f"m{at % 2}", "problem": PROBLEM, "solution": text, "gold": "78"}
        for at, (name, text) in enumerate(SOLUTIONS.items())
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))


def figures(tmp_path, arm):
    found = json.loads((tmp_path / "study/summary.json").read_text())["arms"][arm]
    return [found[k] for k in ("caught", "missed", "false_alarms", "spared", "mended", "spoiled")]


@pytest.mark.usefixtures("rows")
def test_with_no_model_named_none_is_called(command, tmp_path):
    done = command("study", "rows.jsonl", "--replay")
    assert done.returncode == 0
    assert figures(tmp_path, "symbolic") == [1, 1, 1, 1, None, None]
    assert figures(tmp_path, "react") == [0, 2, 0, 2, None, None]
    assert "by who made them" in done.stdout
    assert "\nAccuracy\n" not in done.stdout
    # Four solutions of one problem are one problem.
    assert "50% (5% to 95%)" in done.stdout


@pytest.mark.usefixtures("rows")
def test_a_solver_that_is_named_is_asked_only_to_mend(command, endpoint, tmp_path):
    server = endpoint(["13 * 6 = 78\nFinal Answer: 78"])
    command("study", "rows.jsonl", "--replay", "--model", "m", "--base-url", server.url)
    assert (figures(tmp_path, "symbolic"), len(server.requests)) == ([1, 1, 1, 1, 1, 0], 2)


@pytest.mark.usefixtures("rows")
def test_a_verifiers_model_needs_no_solver(command, endpoint, tmp_path):
    server = endpoint(["13 * 6 = 78\nFinal Answer: 78"])
    judge = ("--verifier-model", "judge", "--verifier-base-url", server.url)
    assert command("study", "rows.jsonl", "--replay", *judge).returncode == 0
    assert figures(tmp_path, "team")[:4] == [2, 0, 1, 1]
    assert {request["model"] for request in server.requests} == {"judge"}
    assert "13 + 6" not in str(server.requests)


@pytest.mark.usefixtures("rows")
def test_replayed_and_solved_results_never_mix(tmp_path):
    def run(problems, arms=("symbolic",), replay=True):
        client = ScriptedClient(lambda messages: "Final Answer: 78")
        Study(problems, arms, "study", replay=replay, open_client=lambda _: client).run()

    problems = load_problems("rows.jsonl")
    run(problems)
    with pytest.raises(InputError, match="replay was True"):
        run(problems, replay=False)
    with pytest.raises(InputError, match="belongs to another problem"):
        run([problems[0].model_copy(update={"solution": "Final Answer: 1"})])
    with pytest.raises(InputError, match="'vote' samples"):
        run(problems, ["vote"])
    with pytest.raises(InputError, match="no solution to replay"):
        run([Problem(id=9, text="What?", answer="1")])


def long_sums(count):
    """Solutions of eight steps, in which only a long product can be wrong."""
    random = Random(0)
    for n in range(count):
        a, b = random.randint(100, 999), random.randint(100, 999)
        steps = [f"Then {n} + {k} = {n + k}." for k in range(7)]
        steps.insert(random.randrange(6), f"{a} * {b} = {a * b + 10 * (n % 2)}")
        solution = "\n".join([*steps, f"Final Answer: {n + 6}"])
        yield {"problem": f"Add 6 to {n}, and multiply.", "solution": solution, "gold": n + 6}


def test_a_trigger_is_learned_tested_on_other_rows_and_loaded(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.json").write_text(json.dumps(list(long_sums(44))))
    study = ("study", "rows.json", "--replay", "--arms", "symbolic")
    command(*study, "--limit", "4")
    assert "too few faults" in command("study", "--learn-trigger", "pauses.json").stderr
    command(*study, "--limit", "36")
    lines = command("study", "--learn-trigger", "pauses.json").stdout.splitlines()
    rows = {line.split()[0]: line.split()[1:] for line in lines if line.strip()}
    learned, third = ([float(n) for n in rows[name]] for name in ("pauses.json", "every(3)"))
    assert learned[1] == third[1]
    assert (learned[2] > third[2], learned[3] < third[3]) == (True, True)
    assert load_risk("pauses.json").weights["products"] > 0

    fresh = (*study, "--offset", "36", "--out", "fresh", "--sweep", "verifier.trigger=pauses.json")
    results = [json.loads(line) for line in command(*fresh, "--json").stdout.splitlines()]
    assert [row["first"]["objected"] for row in results] == [False, True] * 4
    assert all("learned" in row["pauses"] for row in results)

    risk = json.loads((tmp_path / "pauses.json").read_text())
    (tmp_path / "pauses.json").write_text(json.dumps(risk | {"threshold": 0.99}))
    assert "ran with other settings" in command(*fresh).stderr


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("{", "not a learned trigger"),
        ('{"bias": 0, "threshold": 0.5, "weights": {"prodcts": 1}}', "did you mean 'products'"),
        ('{"version": 2, "bias": 0, "threshold": 0.5, "weights": {}}', "upgrade thinkpause"),
    ],
)
def test_a_bad_trigger_file_is_named(tmp_path, text, reason):
    (path := tmp_path / "bad.json").write_text(text)
    with pytest.raises(InputError, match=reason):
        Orchestrator(ScriptedClient([]), [Verifier(trigger=str(path))])


def test_given_steps_keep_their_places_and_their_scores_are_stored(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    steps = ["Two rows.\n\nEach has 3.\nSo 2 * 3 = 6.", "## Then", "Roughly 7.\nFinal Answer: 7"]
    row = {"problem": "How many?", "steps": steps, "answer": "6", "model": "Qwen2.5-7B"}
    (tmp_path / "rows.jsonl").write_text(json.dumps(row))
    scorer = "async def scorer(case): return [0.2 if s.answer else 0.9 for s in case.steps]"
    (tmp_path / "replay_scorer.py").write_text(scorer)
    (tmp_path / "team.toml").write_text('[[verifiers]]\nagent = "replay_scorer.scorer"')
    flags = "--replay", "--config", "team.toml", "--arms", "config", "--json"
    result = json.loads(command("study", "rows.jsonl", *flags).stdout)
    trace = read_trace(tmp_path / "study" / result["traces"][0])
    assert [event.text for event in trace if event.type == "step"] == steps
    assert result["first"]["scores"] == {"scorer": {"0": 0.9, "1": 0.9, "2": 0.2}}
    assert (result["first"]["objected"], result["family"]) == (True, "qwen")
