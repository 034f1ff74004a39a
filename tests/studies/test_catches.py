"""What verifiers made of first attempts, and what the report concludes from it."""

import csv
import json

import pytest
from misreading import additions, opened
from slipping import PATCHING, solver, sums

from thinkpause import Config, InputError, Problem, ScriptedClient, Study, load_report, regrade

MATRIX = dict.fromkeys(("solver.model.model", "verifier.model.model"), ("ash", "birch"))
COUNTS = ("caught", "missed", "false_alarms", "spared", "mended", "spoiled")


def summary(out):
    return json.loads((out / "summary.json").read_text())


def counts(out, arm):
    return tuple(summary(out)["arms"][arm][name] for name in COUNTS)


def table(report, title):
    found = next(table for table in report.tables if table.title == title)
    return [dict(zip(found.header, row, strict=True)) for row in found.rows]


def test_an_error_that_is_stopped_before_its_answer_counts_as_caught_at_no_cost(tmp_path):
    client = solver()
    options = {"config": PATCHING, "open_client": lambda _: client}
    report = Study(sums(4), ["symbolic"], tmp_path, **options).run()
    assert counts(tmp_path, "symbolic") == (2, 0, 0, 2, 2, 0)
    assert len(client.prompts) == 4 + 2
    assert (report.results[1].first.answer, report.results[1].answer) == ("422", "412")
    assert "caught 2 of 2 wrong first attempts" in " ".join(report.found)


def test_an_attempt_that_needs_more_turns_is_finished_with_no_verifier(tmp_path):
    def reply(messages):
        prompt = str([message.content for message in messages[1:]])
        if "375" in prompt or "10 * 37 = 370" in prompt:
            return "Final Answer: 375"
        return "10 * 37 = 380\nI had better use the tool.\nAction: calculate[10 * 37 + 5]"

    options = {"config": PATCHING, "open_client": lambda _: ScriptedClient(reply)}
    (result,) = Study(sums(1), ["symbolic"], tmp_path, **options).run().results
    assert counts(tmp_path, "symbolic") == (0, 0, 1, 0, 0, 0)
    assert result.tool_calls == 0
    assert result.paid_tokens > result.total.prompt_tokens + result.total.completion_tokens
    assert (tmp_path / result.first.trace).exists()


def test_each_verifier_of_a_team_has_its_own_counts_and_their_misses_are_compared(tmp_path):
    judges = [
        {"agent": f"misreading.{judge}", "trigger": "final_only"} for judge in ("fives", "twos")
    ]
    config = Config.parse({"verifiers": judges, "run": {"retries": 0, "backtracks": 0}})
    answers = iter(["15", "25", "12", "13", "45", "44"])
    client = ScriptedClient(lambda messages: f"Final Answer: {next(answers)}")
    problems = [Problem(id=n, text=f"Say {n}.", answer=str(n)) for n in (1, 2, 3, 4, 45, 44)]
    options = {"config": config, "open_client": lambda _: client, "concurrency": 1}
    Study(problems, ["config"], tmp_path, **options).run()
    assert counts(tmp_path, "config") == (3, 1, 1, 1, 0, 0)
    each = summary(tmp_path)["arms"]["config"]["verifiers"]
    assert {name: (v["caught"], v["missed"], v["false_alarms"]) for name, v in each.items()} == {
        "fives: model": (2, 2, 1),
        "twos: model": (1, 3, 0),
    }
    (overlap,) = summary(tmp_path)["overlaps"]
    assert (overlap["errors"], overlap["both_missed"], overlap["overlap"]) == (4, 1, 0.25)


def test_regrading_moves_first_attempts_too(tmp_path):
    Study(sums(2), ["symbolic"], tmp_path, config=PATCHING, open_client=lambda _: solver()).run()
    regrade(tmp_path, [sums(2)[1].model_copy(update={"answer": "422"})])
    assert counts(tmp_path, "symbolic") == (0, 0, 1, 1, 0, 1)


@pytest.fixture(scope="module")
def crossed(tmp_path_factory):
    out = tmp_path_factory.mktemp("crossed")
    return Study(additions(24), ["blind"], out, sweep=MATRIX, open_client=opened).run()


def test_the_report_opens_with_whether_another_model_catches_more(crossed):
    # ash misreads 12 of the problems and birch 8, and 4 of those are the same.
    assert crossed.found[0].startswith(
        "Another model catches more of the Solver's errors than its own model does. As Verifier, "
        "another model caught 12 of 20 (60%) and its own caught 0 of 20 (0%): +75 points with each "
        "problem counted once"
    )
    assert "objected to 12 of 28 right answers, against 0 of 28" in crossed.found[1]
    page = crossed.path.read_text("utf-8")
    assert page.index("Another model catches more") < page.index("<table")
    grid = table(crossed, "Caught by blind: Solver by Verifier")
    assert [[cell.split()[0] for cell in row.values()] for row in grid] == [
        ["ash", "0/12", "8/12"],
        ["birch", "4/8", "0/8"],
    ]
    assert [row["Both missed"] for row in table(crossed, "Overlap of misses")] == ["4", "4"]


def test_swept_settings_are_columns(crossed):
    row = table(crossed, "Errors caught")[1]
    assert (row["Arm"], row["Solver"], row["Verifier"], row["Caught"]) == (
        "blind",
        "ash",
        "birch",
        "8",
    )
    for name in ("summary.csv", "results.csv"):
        with (crossed.path.parent / name).open(encoding="utf-8-sig") as file:
            assert list(csv.DictReader(file))[1]["verifier.model.model"] == "birch"


def test_named_contrasts_pool_arms_and_are_corrected_for_their_number(crossed):
    named = [
        "Verifier=birch vs Verifier=ash",
        "Solver=ash, Verifier=birch vs Solver=ash, Verifier=ash",
    ]
    report = load_report(crossed.path.parent, named)
    rows = table(report, "Differences in errors caught")
    assert [(row["Missed to caught"], row["Caught to missed"]) for row in rows] == [
        ("8", "4"),
        ("8", "0"),
    ]
    assert float(rows[1]["Holm p"]) == pytest.approx(2 * float(rows[1]["p"]), abs=0.002)
    assert "after allowing for 2 comparisons" in str(report)


@pytest.mark.parametrize(
    ("contrast", "reason"),
    [
        ("symbolik vs react", "did you mean 'symbolic'"),
        ("symbolic - react", "like 'symbolic vs react'"),
        ("react vs react", "on both sides"),
    ],
)
def test_a_bad_contrast_is_refused_before_any_call(tmp_path, contrast, reason):
    client = solver()
    options = {"contrasts": [contrast], "open_client": lambda _: client}
    with pytest.raises(InputError, match=reason):
        Study(sums(1), ["react", "symbolic"], tmp_path, **options).run()
    assert client.prompts == []


def test_in_a_large_sweep_every_pair_of_values_is_compared(tmp_path):
    sweep = {"run.retries": [1, 2, 3], "run.backtracks": [0, 1, 2]}
    options = {"config": PATCHING, "sweep": sweep, "open_client": lambda _: solver()}
    rows = table(Study(sums(1), ["cot"], tmp_path, **options).run(), "Paired differences")
    assert len(rows) == 6
    assert ("run.retries=3", "run.retries=2") in [(row["Arm"], row["Against"]) for row in rows]


@pytest.mark.parametrize(
    ("problems", "words"),
    [
        (4, "too small to show any difference: that takes at least 6 problems, and it has 4"),
        (8, "too small to show a difference of that size, which would take about 18 problems"),
        (14, "symbolic was more accurate than react (100% against 50%)"),
    ],
)
def test_a_study_says_when_it_is_too_small(tmp_path, problems, words):
    options = {"config": PATCHING, "open_client": lambda _: solver()}
    found = Study(sums(problems), ["react", "symbolic"], tmp_path, **options).run().found
    assert words in " ".join(found)
