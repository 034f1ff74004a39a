"""A stored study across an upgrade: its model, its team and its grades."""

import json
import shutil
from pathlib import Path

import pytest
from slipping import PATCHING, reply, solver, sums

from thinkpause import InputError, ScriptedClient, Study, load_report, regrade
from thinkpause.models.embedded import EmbeddedClient
from thinkpause.models.endpoint import EndpointClient
from thinkpause.orchestration.config import load_config
from thinkpause.orchestration.trace import read_trace

FORMER = "SmolLM2-1.7B-Instruct:Q8_0"
SAMPLES = Path(__file__).with_name("samples")


@pytest.fixture
def stored(tmp_path, endpoint, monkeypatch):
    """A copy of a study that a release made on `sums(2)[1:]`, and a way to go on with it."""
    server = endpoint(lambda request: reply(*(m["content"] for m in request["messages"])))
    identity = EndpointClient.identity.fget

    def copy(release):
        out = shutil.copytree(SAMPLES / f"release-{release}", tmp_path / release)
        arms = json.loads((out / "study.json").read_text())["arms"]
        address = arms["cot"]["settings"]["models"][0]["endpoint"]
        model = {"model": "m", "base_url": server.url}
        config = load_config(out / "arms.toml").merged({"model": model})

        # The sample's mock had another port, and an endpoint's address is part of its identity.
        moved = property(lambda client: identity(client) | {"endpoint": address})
        monkeypatch.setattr(EndpointClient, "identity", moved)

        def go_on(count, names=tuple(arms), changes={}, folder=out):  # noqa: B006
            options = {"config": config.merged(changes), "cache": out / "cache"}
            return Study(sums(count + 1)[1:], names, folder, **options).run()

        return out, go_on

    copy.requests = server.requests
    return copy


def seats(out, result):
    start = read_trace(out / result.traces[0])[0]
    return [seat for seat in start.settings["verifiers"] if seat["layer"] == "model"]


def test_a_study_keeps_the_model_that_it_began_with(tmp_path, monkeypatch):
    monkeypatch.setattr(EmbeddedClient, "respond", lambda _, request: solver().respond(request))
    Study(sums(1), ["cot"], tmp_path, config=PATCHING.merged({"model": {"model": FORMER}})).run()
    notes = []
    report = Study(sums(2), ["cot", "react"], tmp_path, config=PATCHING, on_note=notes.append).run()
    assert (len(report.results), report.heading[0].endswith(f"Models: {FORMER}.")) == (4, True)
    assert notes == [f"going on with {FORMER}, the model that this study began with"]
    with pytest.raises(InputError, match=f"was {FORMER}, and is now SmolLM3"):
        Study(
            sums(2), ["cot"], tmp_path, config=PATCHING.merged({"model": {"model": "smollm3-3b"}})
        ).run()


@pytest.mark.parametrize(("release", "count"), [("0.1.0", 11), ("0.3.0", 15)])
def test_a_stored_study_opens_reports_and_resumes_with_every_arm(stored, release, count):
    out, go_on = stored(release)
    lines = [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]
    old = load_report(out).write().results
    assert [(r.arm, r.answer, r.correct) for r in old] == [
        (line["arm"], line["answer"], line["correct"]) for line in lines
    ]
    assert {(r.support, r.family, r.version) for r in old} == {(None, "m", 2)}
    assert (len(go_on(1).results), len(old), stored.requests) == (count, count, [])
    # The second sitting reads what the first one wrote in today's format.
    for problems in (2, 3):
        results = go_on(problems).results
        assert [r.error for r in results] == [None] * problems * count
    assert results[:count] == old
    assert all(result.support is not None for result in results[count:])


def test_an_arm_that_left_its_method_to_other_options_keeps_it(stored):
    out, go_on = stored("0.3.0")
    new = {result.arm: result for result in go_on(2).results}
    names = ("both", "strict", "paced", "tester", "team")
    assert [seats(out, new[name])[0]["method"] for name in names] == [
        *("review", "review", "review", "suspicion", "work")
    ]
    named = {"study": {"arms": {"strict": {"verifiers": [{"threshold": 9, "method": "review"}]}}}}
    assert len(go_on(2, ["strict"], named).results) == 30
    with pytest.raises(InputError, match="method was review, and is now work"):
        go_on(2, ["both"], {"verifiers": [{"method": "work"}]})
    with pytest.raises(InputError, match="attempts was 5, and is now 2"):
        go_on(2, ["team"], {"verifiers": [{"attempts": 2}]})


def test_both_is_the_checker_and_the_default_method_in_a_new_study(stored, tmp_path):
    _, go_on = stored("0.3.0")
    result = go_on(1, ["both"], folder=tmp_path / "new").results[0]
    assert seats(tmp_path / "new", result)[0]["method"] == "work"


@pytest.mark.parametrize("arm", ["both", "config", "self-check"])
def test_an_arm_of_the_first_release_goes_on_reviewing_every_few_steps(stored, arm):
    out, go_on = stored("0.1.0")
    last = go_on(2, [arm]).results[-1]
    assert [(seat["method"], "every(3)" in seat["trigger"]) for seat in seats(out, last)] == [
        ("review", True)
    ]


def test_the_replies_that_the_last_release_cached_are_not_paid_for_again(stored, tmp_path):
    _, go_on = stored("0.3.0")
    results = go_on(1, ["cot", "react", "pair"], folder=tmp_path / "new").results
    assert ([result.answer for result in results], stored.requests) == (["422"] * 3, [])


def test_a_built_in_prompt_may_change_with_a_release_and_a_users_may_not(tmp_path, monkeypatch):
    def run(count, ending):
        config = PATCHING.merged({"solver": {"prompt": "Take great care. " * 9 + ending}})
        options = {"config": config, "open_client": lambda _: solver()}
        return Study(sums(count), ["self-check"], tmp_path, **options).run()

    run(1, "Be brief.")
    monkeypatch.setattr("thinkpause.studies.running.strategies.built_in", lambda _: "A.\n\nB.")
    assert len(run(2, "Be brief.").results) == 2
    with pytest.raises(InputError, match=r"was \.\.\..*Be brief\., and is now \.\.\..*Be slow"):
        run(2, "Be slow.")


def test_old_and_new_grades_never_mix_in_silence(tmp_path):
    out = shutil.copytree(Path(__file__).with_name("samples") / "format-1-killed", tmp_path / "old")
    assert "1 of 1 results were graded by older rules" in str(load_report(out))
    notes = []
    options = {"config": PATCHING, "open_client": lambda _: ScriptedClient([])}
    report = Study(sums(2), ["symbolic"], out, on_note=notes.append, **options).run()
    assert "graded by older rules" in notes[0]
    assert "1 of 2 results were graded by older rules" in report.path.read_text("utf-8")
    assert "first attempts of 1 run are not recorded" in str(report)
    assert "In 1 of 2 results, older rules took the answer" in str(regrade(out))
    fresh = Study(sums(2), ["symbolic"], tmp_path / "new", cache=out / "cache", **options).run()
    assert (len(fresh.results), fresh.heading[1:]) == (2, [report.heading[-1]])
