"""Inspect AI's logs, written by Inspect itself."""

import json
import subprocess
import sys
import zipfile

import pytest

from thinkpause import load_problems
from thinkpause.errors import InputError


@pytest.mark.inspect
@pytest.mark.parametrize("form", ["eval", "json"])
def test_a_log_that_inspect_wrote(tmp_path, form):
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import match

    def reply(messages, *_):
        number = int(messages[-1].text.split()[-1])
        output = ModelOutput.from_content("mock", f"{number} * 2 = {2 * number + number % 2}")
        output.usage = ModelUsage()
        return output

    samples = [Sample(f"Double {number}", target=str(2 * number)) for number in range(1, 12)]
    model = get_model("mockllm/model", custom_outputs=reply)
    task = Task(dataset=samples, scorer=match(), epochs=2)
    (log,) = eval(task, model=model, log_format=form, log_dir=str(tmp_path), display="none")

    problems = load_problems(log.location)
    assert [(p.id, p.answer, len(p.recorded)) for p in problems] == [
        (number, str(2 * number), 2) for number in range(1, 12)
    ]
    run = "from thinkpause.cli.main import main; main()"
    command = [sys.executable, "-c", run, "check", log.location, "--json"]
    results = map(json.loads, subprocess.run(command, capture_output=True).stdout.splitlines())
    assert [(result["verdict"], result["correct"]) for result in results] == [
        ("fail", False) if number % 2 else ("pass", True) for number in range(1, 12)
    ] * 2


def test_without_inspect_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "inspect_ai.log", None)
    with zipfile.ZipFile(path := tmp_path / "log.eval", "w") as archive:
        archive.writestr("header.json", "{}")
    with pytest.raises(InputError, match=r"thinkpause\[inspect\]"):
        load_problems(path)
