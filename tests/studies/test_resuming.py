"""A stored study across an upgrade: its model, its team and its grades."""

import json
import shutil
from pathlib import Path

import pytest
from slipping import PATCHING, reply, solver, sums

from thinkpause import InputError, ScriptedClient, Study, load_report, regrade
from thinkpause.models import catalogue
from thinkpause.models.weights import validate

FORMER = "SmolLM2-1.7B-Instruct:Q8_0"
LATER_KEYS = ("method", "attempts", "subject", "tools")


def edit(path, change):
    data = json.loads(path.read_text())
    change(data)
    path.write_text(json.dumps(data))


def before_methods(manifest):
    for arm in manifest["arms"].values():
        del arm["methods"]
        for verifier in arm["settings"]["verifiers"] or ():
            for key in LATER_KEYS:
                verifier.pop(key, None)


def test_a_study_keeps_the_model_that_it_began_with(tmp_path, monkeypatch):
    def opened(settings):
        client = solver()
        client.label = validate(settings.model or catalogue.DEFAULT.name)
        return client

    monkeypatch.setattr("thinkpause.studies.running.worker.open_model", opened)
    Study(sums(1), ["cot"], tmp_path, config=PATCHING.merged({"model": {"model": FORMER}})).run()
    notes = []
    report = Study(sums(2), ["cot", "react"], tmp_path, config=PATCHING, on_note=notes.append).run()
    assert (len(report.results), report.heading[0].endswith(f"Models: {FORMER}.")) == (4, True)
    assert notes == [f"going on with {FORMER}, the model that this study began with"]
    with pytest.raises(InputError, match=f"was {FORMER}, and is now SmolLM3"):
        Study(
            sums(2), ["cot"], tmp_path, config=PATCHING.merged({"model": {"model": "smollm3-3b"}})
        ).run()


@pytest.mark.parametrize("arm", ["both", "config"])
def test_an_arm_from_before_methods_goes_on_reviewing_every_few_steps(tmp_path, endpoint, arm):
    server = endpoint(lambda request: reply(*(m["content"] for m in request["messages"])))
    config = PATCHING.merged({"model": {"model": "m", "base_url": server.url}})
    Study(sums(1), [arm], tmp_path, config=config).run()
    edit(tmp_path / "study.json", before_methods)
    for count in (3, 5):
        last = Study(sums(count), [arm], tmp_path, config=config).run().results[-1]
        asked = {name.rpartition(" ")[2]: each.asked for name, each in last.reviews.items()}
        assert (asked["symbolic"], asked["model"] >= 2) == (4, True)
    with pytest.raises(InputError, match="other settings"):
        Study(
            sums(5), [arm], tmp_path, config=config.merged({"verifiers": [{"attempts": 1}]})
        ).run()


def test_an_arm_keeps_the_attempts_that_it_began_with(tmp_path):
    def run(count, **verifier):
        config = PATCHING.merged({"verifiers": [{"layers": "symbolic", **verifier}]})
        options = {"config": config, "open_client": lambda _: solver()}
        return Study(sums(count), ["config"], tmp_path, **options).run()

    run(1, attempts=3)
    assert len(run(2).results) == 2
    with pytest.raises(InputError, match="attempts"):
        run(3, attempts=5)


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
