"""A calibration: its fit on a study, its file, and the chances that it gives."""

import json
import re
from random import Random

import pytest
from mock_endpoint import Say

from thinkpause.agents.verifier.calibration import Calibration, Lineup
from thinkpause.errors import InputError
from thinkpause.studies.calibrating import Tally, calibration_error, fit
from thinkpause.support import Vote

SKILL = {"weak": 0.0, "strong": 0.25}


def attempt(random, model, ease):
    """An answer and its length. Wrong answers are longer, and half of them are the same one."""
    if random.random() < ease + SKILL[model]:
        return "1", random.randint(50, 150)
    return random.choice(["2", "2", "3", "4"]), random.randint(100, 300)


def tallies(count, seed):
    random = Random(seed)
    for number in range(count):
        ease, votes = random.choice([0.1, 0.6, 0.9]), []
        for turn in range(random.randint(1, 5)):
            model = ("weak", "strong")[turn % 2]
            answer, tokens = attempt(random, model, ease)
            role = "verifier" if turn else "solver"
            votes.append(Vote(answer=answer, role=role, model=model, tokens=tokens))
        yield Tally(str(number), 0, "team", tuple(votes), ("1",))


@pytest.fixture(scope="module")
def fitted():
    return fit(list(tallies(500, seed=1)))


def votes(*cast):
    return [Vote(answer=a, role="verifier", model=m, tokens=tokens) for a, m, tokens in cast]


def test_the_chances_hold_on_other_problems(fitted):
    best = [(t, *next(iter(fitted.weigh(t.votes).items()))) for t in tallies(1500, seed=2)]
    assert calibration_error([(chance, answer == "1") for _, answer, chance in best]) < 0.05
    flat = sum(answer == "1" for _, answer, _ in best) / len(best)
    errors = [((c - (a == "1")) ** 2, (flat - (a == "1")) ** 2) for _, a, c in best]
    assert sum(own for own, _ in errors) < 0.6 * sum(other for _, other in errors)


def test_more_votes_the_better_model_and_shorter_work_count(fitted):
    one, two = votes(("7", "weak", 120)), votes(("7", "weak", 120), ("7", "strong", 120))
    assert fitted.weigh(votes(("7", "weak", 290)))["7"] < fitted.weigh(one)["7"]
    assert fitted.weigh(one)["7"] < fitted.weigh(two)["7"] < 1
    split = fitted.weigh(votes(("7", "weak", 120), ("8", "strong", 120)))
    assert (list(split), sum(split.values()) < 1) == (["8", "7"], True)
    assert fitted.weigh([]) == {}


def test_the_error_is_the_mean_gap_within_bins():
    claims = [(0.95, True), (0.95, False), (0.25, True), (0.25, False)]
    assert calibration_error(claims) == pytest.approx((0.45 + 0.25) / 2)


def test_other_models_are_refused(fitted):
    assert fitted.teams == (Lineup(solver="weak", verifiers=("strong",)),)
    for verifiers in (["strong"], ["strong", "weak"], []):
        fitted.require("weak", verifiers)
    for solver, verifiers in ("strong", ["weak"]), ("weak", ["weak"]), ("weak", ["strong", "new"]):
        with pytest.raises(InputError, match="fitted for the Solver weak with strong, but this"):
            fitted.require(solver, verifiers)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_comes_back_whole(fitted, tmp_path, encoding):
    fitted.save(path := tmp_path / "team.json")
    path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert Calibration.load(path) == fitted


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"format": "thinkpause-study"}, "is not a calibration"),
        ({"version": 2}, "version 2.*upgrade"),
        ({"weights": {"none": float("nan")}}, "damaged: weights.none"),
        ({"usual_tokens": {"weak": 0}}, "damaged: usual_tokens.weak"),
        ({"teams": []}, "damaged: teams"),
    ],
)
def test_a_bad_file_is_refused(fitted, tmp_path, change, reason):
    path = tmp_path / "team.json"
    with pytest.raises(InputError, match="can't read the calibration"):
        Calibration.load(path)
    path.write_text(json.dumps(fitted.model_dump() | change))
    with pytest.raises(InputError, match=reason):
        Calibration.load(path)


@pytest.fixture
def study(endpoint, command, tmp_path, monkeypatch):
    random = Random(3)

    def respond(request):
        ease = float(re.findall(r"of ease ([\d.]+\d)", json.dumps(request["messages"]))[-1])
        answer, tokens = attempt(random, request["model"], ease)
        return Say(f"Final Answer: {answer}", usage={"completion_tokens": tokens})

    def run(eases, *flags, verifier="strong"):
        rows = [{"problem": f"Solve {n}, of ease {e}", "answer": "1"} for n, e in enumerate(eases)]
        (tmp_path / "rows.json").write_text(json.dumps(rows))
        models = ["--model", "weak", "--verifier-model", verifier, "--base-url", run.server.url]
        flags = ["--arms", "team", "--concurrency", 1, "--json", *flags]
        return command("study", "rows.json", *models, *flags)

    monkeypatch.chdir(tmp_path)
    run.server = endpoint(respond)
    return run


def results(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_study_gives_a_calibration_that_another_study_uses(study, command):
    plain = results(study([0.1, 0.6, 0.9] * 8))
    assert {result["support"]["confidence"] for result in plain} == {None}
    calls = len(study.server.requests)
    done = command("study", "--out", "study", "--calibrate", "team.json")
    assert "24 runs of 24 problems, for the Solver weak with strong" in done.stdout
    assert (done.returncode, len(study.server.requests)) == (0, calls)
    votes = {}
    for risk in (0.45, 0.001):
        found = results(
            study([0.9] * 3, "--calibration", "team.json", "--risk", risk, "--out", risk)
        )
        assert all(0 < result["support"]["confidence"] < 1 for result in found)
        votes[risk] = sum(len(result["support"]["votes"]) for result in found)
    assert votes[0.45] < votes[0.001]
    calls = len(study.server.requests)
    done = study([0.9], "--calibration", "team.json", "--out", "other", verifier="new")
    assert (done.returncode, len(study.server.requests)) == (2, calls)
    assert "this team is the Solver weak with new" in done.stderr


@pytest.mark.parametrize(
    ("eases", "reason"),
    [([0.5] * 4, "too few results to calibrate on: 4 runs"), ([1.0] * 20, "0 of 20 .* a wrong")],
)
def test_results_that_can_teach_nothing_are_refused(study, command, tmp_path, eases, reason):
    study(eases)
    done = command("study", "--calibrate", "team.json")
    assert (done.returncode, (tmp_path / "team.json").exists()) == (2, False)
    assert re.search(reason, done.stderr)
