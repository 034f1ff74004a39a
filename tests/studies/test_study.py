import asyncio
import csv
import errno
import json
import os
import shutil
from importlib.metadata import version
from pathlib import Path

import pytest
from slipping import PATCHING, reply, solver, sums

from thinkpause.checking.checker import check as real_check
from thinkpause.errors import InputError, ModelError
from thinkpause.models.scripted import ScriptedClient
from thinkpause.studies.data.folder import Folder
from thinkpause.studies.data.problems import Problem
from thinkpause.studies.reporting.report import load_report
from thinkpause.studies.running.study import Study, regrade

PAIR = ["react", "symbolic"]


def study(out, client=None, problems=None, arms=PAIR, config=PATCHING, **options):
    client = client or solver()
    return Study(
        problems or sums(4), arms, out, config=config, open_client=lambda _: client, **options
    )


def lines(out):
    return [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]


def table(report, title):
    found = next(table for table in report.tables if table.title.startswith(title))
    return [dict(zip(found.header, row, strict=True)) for row in found.rows]


def test_arms_are_paired_and_a_shared_call_is_paid_once_but_charged_to_both(tmp_path):
    client = solver()
    report = study(tmp_path, client).run()
    assert [(row["id"], row["arm"], row["correct"]) for row in lines(tmp_path)[:4]] == [
        ("p10", "react", True),
        ("p10", "symbolic", True),
        ("p11", "react", False),
        ("p11", "symbolic", True),
    ]
    assert len(client.prompts) == 4 + 2
    clean_react, clean_symbolic, react, symbolic = report.results[:4]
    assert clean_react.total.completion_tokens == clean_symbolic.total.completion_tokens > 0
    assert sorted([clean_react.paid_tokens, clean_symbolic.paid_tokens])[0] == 0
    # One line before the cut, and the other lines after it: no more than the uncut reply.
    assert symbolic.total.calls == 2
    assert abs(symbolic.total.completion_tokens - react.total.completion_tokens) < 8
    (row,) = table(report, "Paired")
    assert (row["Wrong to right"], row["Right to wrong"], row["Points"]) == ("2", "0", "+50.0")
    for text in (str(report), report.path.read_text("utf-8")):
        assert "Scripted replies" in text


def test_the_gold_answer_reaches_no_agent(tmp_path):
    client = solver()
    problems = [Problem(id=1, text="What is 11 * 37 + 5?", answer="987654321")]
    arms = ["direct", "act", "both", "blind", "self-check", "sham", "vote@react", "tree"]
    study(tmp_path, client, problems, arms).run()
    assert len(client.prompts) > len(arms)
    assert "987654321" not in str(client.prompts)


def test_a_rerun_does_only_what_is_missing(tmp_path):
    study(tmp_path).run()
    before, client = lines(tmp_path), solver()
    study(tmp_path, client).run()
    assert (lines(tmp_path), client.prompts) == (before, [])
    study(tmp_path, client, sums(5), [*PAIR, "cot"]).run()
    assert len(lines(tmp_path)) == 15
    assert len(client.prompts) == 1 + 5


def test_half_a_line_is_done_again_and_a_damaged_one_is_named(tmp_path):
    study(tmp_path).run()
    path = tmp_path / "results.jsonl"
    path.write_bytes(path.read_bytes()[:-50])
    assert "Incomplete: 7 of 8" in str(load_report(tmp_path))
    assert len(study(tmp_path, ScriptedClient([])).run().results) == len(lines(tmp_path)) == 8
    path.write_bytes(b"{oops\n" + path.read_bytes())
    with pytest.raises(InputError, match="line 1 is damaged"):
        study(tmp_path).run()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"config": PATCHING.merged({"run": {"max_steps": 9}})}, "run.max_steps was 100"),
        ({"problems": [Problem(id="p10", text="Other", answer="1")]}, "another problem"),
    ],
)
def test_changed_settings_never_mix_with_old_results(tmp_path, change, reason):
    study(tmp_path).run()
    before = lines(tmp_path)
    with pytest.raises(InputError, match=f"{reason}.*--out"):
        study(tmp_path, **change).run()
    assert lines(tmp_path) == before


def test_an_edited_prompt_file_is_a_changed_setting(tmp_path):
    prompt = tmp_path / "prompt.txt"
    config = PATCHING.merged({"solver": {"prompt_file": str(prompt)}})
    prompt.write_text("Be brief.")
    study(tmp_path / "out", config=config).run()
    prompt.write_text("Be thorough.")
    with pytest.raises(InputError, match="prompt_file"):
        study(tmp_path / "out", config=config).run()


@pytest.mark.parametrize(("arm", "trips"), [("react", "What is 11"), ("model", "Score each")])
def test_a_failure_in_any_role_is_an_error_and_is_retried(tmp_path, arm, trips):
    def flaky(messages):
        texts = [str(message.content) for message in messages]
        down = trips in str(texts) and "What is 11" in str(texts)
        return ModelError("the endpoint is down") if down else reply(*texts)

    report = study(tmp_path, ScriptedClient(flaky), sums(2), [arm]).run()
    assert [(r.correct, r.error) for r in report.results] == [
        (True, None),
        (None, "the endpoint is down"),
    ]
    assert (report.arms[arm].accuracy, report.arms[arm].errors) == (1, 1)
    study(tmp_path, solver(), sums(2), [arm]).run()
    assert [(row["correct"], row["error"]) for row in lines(tmp_path)] == [
        (True, None),
        (False, None),
    ]


def test_a_crash_on_one_problem_is_that_problems_error(tmp_path, monkeypatch):
    def check(problem, steps):
        return real_check(problem, steps if "What is 10" not in problem else 1 / 0)

    monkeypatch.setattr("thinkpause.studies.running.strategies.check", check)
    crashed, fine = study(tmp_path, problems=sums(2), arms=["verified-vote"]).run().results
    assert (crashed.correct, crashed.error) == (None, "ZeroDivisionError: division by zero")
    assert (fine.status, fine.error) == ("rejected", None)


def test_a_dead_endpoint_stops_the_study(tmp_path):
    report = study(tmp_path, ScriptedClient([]), sums(50), concurrency=1).run()
    assert (len(report.results), report.stopped) == (16, "16 runs in a row ended in an error")


def test_the_budget_warns_then_stops_and_counts_earlier_sittings(tmp_path):
    cost = study(tmp_path / "one", problems=sums(1), arms=["cot"]).run().results[0].paid_tokens
    events = []
    options = {"problems": sums(20), "arms": ["cot"], "concurrency": 1, "budget": int(9.5 * cost)}
    options |= {"on_note": events.append, "on_progress": lambda done, total: events.append(done)}
    for _ in range(2):
        report = study(tmp_path / "out", **options).run()
        assert (len(report.results), "budget" in report.stopped) == (10, True)
    assert "of the budget" in events[8]
    assert events[9:12] == [8, 9, 10]
    assert study(tmp_path / "out", **options | {"budget": None}).run().stopped is None


def test_no_more_runs_than_the_limit_are_in_flight(tmp_path):
    class Slow(ScriptedClient):
        now = most = 0

        async def respond(self, request):
            self.now += 1
            self.most = max(self.most, self.now)
            while self.most < 3:
                await asyncio.sleep(0.001)
            await asyncio.sleep(0.01)
            self.now -= 1
            async for part in super().respond(request):
                yield part

    client = Slow(lambda messages: "Final Answer: 1")
    study(tmp_path, client, sums(9), ["cot"], concurrency=3).run()
    assert client.most == 3


def test_regrading_makes_no_calls(tmp_path):
    study(tmp_path).run()
    shutil.rmtree(tmp_path / "cache")
    mended = [sums(2)[1].model_copy(update={"answer": "422"})]
    assert [r.correct for r in regrade(tmp_path, mended).results[2:4]] == [True, False]
    report = study(tmp_path, ScriptedClient([])).run()
    assert [r.correct for r in report.results[2:4]] == [False, True]


def test_repeats_draw_anew_with_their_own_seeds(tmp_path):
    seeds, client = set(), ScriptedClient(f"Final Answer: {n}" for n in (375, 0, 375, 412, 412, 0))

    def opened(settings):
        seeds.add(settings.seed)
        return client

    config = PATCHING.merged({"model": {"seed": 7}})
    options = {"config": config, "open_client": opened, "repeats": 3, "concurrency": 1}
    report = Study(sums(2), ["cot"], tmp_path, **options).run()
    (row,) = table(report, "Accuracy over repeats")
    assert (row["Best"], row["Mean"], row["Worst"]) == ("100.0%", "66.7%", "50.0%")
    assert table(report, "Accuracy")[0]["Right"] == "1.3/2"
    assert seeds == {7, 1007, 2007}


def test_a_solver_by_verifier_matrix(tmp_path):
    def opened(settings):
        client = (
            solver() if settings.model == "able" else ScriptedClient(lambda _: "Final Answer: 0")
        )
        client.label = settings.model
        return client

    sweep = dict.fromkeys(("solver.model.model", "verifier.model.model"), ("able", "weak"))
    config = PATCHING.merged({"summarizer": {"kind": "none"}})
    report = Study(
        sums(1), ["model"], tmp_path, config=config, sweep=sweep, open_client=opened
    ).run()
    grid = table(report, "Accuracy of model")
    assert [[cell.split()[0] for cell in row.values()] for row in grid] == [
        ["able", "100.0%", "100.0%"],
        ["weak", "0.0%", "0.0%"],
    ]
    assert [result.verdict for result in report.results[:2]] == ["pass", "error"]


def test_two_studies_cannot_share_a_folder(tmp_path):
    with Folder(tmp_path).locked(), pytest.raises(InputError, match="another study is running"):
        study(tmp_path).run()


def test_a_folder_with_someone_elses_results_is_left_alone(tmp_path):
    (tmp_path / "results.jsonl").write_text("mine")
    with pytest.raises(InputError, match="another --out"):
        study(tmp_path).run()
    assert (tmp_path / "results.jsonl").read_text() == "mine"


@pytest.mark.parametrize("room", [4, 7, 10])
def test_a_full_disk_stops_the_study_and_loses_nothing(tmp_path, monkeypatch, room):
    writes, done = iter(range(room)), []

    def fsync(descriptor):
        if next(writes, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space left"):
        patch.setattr(os, "fsync", fsync)
        study(tmp_path, concurrency=1, on_progress=lambda n, total: done.append(n)).run()
    assert len(lines(tmp_path)) >= done[-1]
    assert not list(tmp_path.rglob("*.part"))
    report = study(tmp_path).run()
    assert [result.correct for result in report.results] == [True, True, False, True] * 2


def test_text_stays_text_in_csv_and_markdown(tmp_path):
    answers = ['=HYPERLINK("x")', "-5", "1/2", "@SUM(1)"]
    problems = [Problem(id=f"+{n}", text=f"Say {n}.", answer=a) for n, a in enumerate(answers)]
    client = ScriptedClient(lambda messages: "Final Answer: -5")
    report = study(tmp_path, client, problems, ["cot"], data="<b>a|b</b>").run()
    with (tmp_path / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["expected"] for row in rows] == ['\'=HYPERLINK("x")', "-5", "'1/2", "'@SUM(1)"]
    assert (rows[1]["id"], rows[1]["correct"]) == ("'+1", "True")
    assert r"\<b\>a\|b\</b\>" in str(report)


@pytest.fixture
def first_format(tmp_path):
    return shutil.copytree(Path(__file__).with_name("samples") / "format-1", tmp_path / "old")


def test_a_study_of_the_first_format_is_read(first_format):
    report = load_report(first_format).write()
    assert {name: arm.accuracy for name, arm in report.arms.items()} == {"symbolic": 1}
    assert report.results[0].findings == {"arithmetic": 1}
    assert "step retracted" in report.path.read_text("utf-8")


def test_a_study_that_the_first_release_left_unfinished_goes_on_from_its_cache(tmp_path):
    out = shutil.copytree(Path(__file__).with_name("samples") / "format-1-killed", tmp_path / "old")
    client = solver()
    report = study(out, client, sums(2), ["symbolic"]).run()
    assert client.prompts == []
    now = version("thinkpause")
    assert [(r.id, r.correct, r.release) for r in report.results] == [
        ("p10", True, "0.1.0"),
        ("p11", True, now),
    ]
    assert f"Run with thinkpause 0.1.0 and {now}" in str(report)


def test_overruling_a_default_of_the_embedded_model_is_a_change(tmp_path):
    client = solver()
    client.embedded = True
    study(tmp_path, client, sums(1)).run()
    endpoints_default = PATCHING.merged({"run": {"max_steps": 100}})
    with pytest.raises(InputError, match="max_steps was 40, and is now 100"):
        study(tmp_path, client, sums(2), config=endpoints_default).run()
    assert len(study(tmp_path, client, sums(2)).run().results) == 4


@pytest.mark.parametrize("name", ["study.json", "results.jsonl"])
def test_a_newer_format_is_refused(first_format, name):
    path = first_format / name
    path.write_text(path.read_text().replace('"version": 1', '"version": 3'))
    with pytest.raises(InputError, match=r"version 3.*upgrade"):
        load_report(first_format)


def test_a_result_cannot_name_a_file_outside_the_folder(first_format):
    path = first_format / "results.jsonl"
    path.write_text(path.read_text().replace("traces/", "traces/../../"))
    with pytest.raises(InputError, match="damaged"):
        load_report(first_format)
