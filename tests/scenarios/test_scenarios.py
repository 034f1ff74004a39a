import runpy
import sys
from pathlib import Path

import pytest

from thinkpause import run_scenarios
from thinkpause.scenarios.harness.loading import built_in_names

FOLDER = Path(__file__).parents[2] / "scenarios"
# What each replay must show on the way, and its answer.
EXPECTED = {
    "variance": ("sign in step 2", "112"),
    "integral": ("constraint in step 2", "8"),
    "changed_variable": ("variable in step 2", "16"),
    "wrong_formula": ("formula in step 2", "25π"),
    "lost_root": ("lost_root in step 2", "x = 3 or x = -3"),
    "linear_equation": ("sign in step 2", "3"),
    "long_chain": ("[summarizer] k = 7", "3080"),
    "units_checker": ("unit in step 2", "90 km/h"),
    "disagreement": ("Final Answer: 3/4", "0.75"),
    "operations_mode": ("3x + 5 = 7", "x = 3"),
    "two_hop": ("(1 of 1) The town was founded in 1642.", "229"),
    "sales_analysis": ("ungrounded in step 3", "15%"),
    "edited_thought": ("No answer (loop)", "lantern"),
}


def play(name, monkeypatch, capsys, *options):
    monkeypatch.setattr(sys, "argv", [name, *options])
    with pytest.raises(SystemExit) as exit_:
        runpy.run_path(str(FOLDER / f"{name}.py"), run_name="__main__")
    return exit_.value.code, capsys.readouterr().out


@pytest.mark.parametrize("name", built_in_names())
def test_each_holds_when_scripted_and_expects_something(name):
    (result,) = run_scenarios(name, scripted=True)
    assert result
    assert {check.key for check in result.plays[0].checks} > {"status"}
    assert f"`{name}`" in (FOLDER.parent / "docs" / "scenarios.md").read_text("utf-8")


@pytest.mark.parametrize("name", EXPECTED)
def test_scripted(name, monkeypatch, capsys):
    status, output = play(name, monkeypatch, capsys, "--scripted")
    shown, answer = EXPECTED[name]
    assert (status, "Scripted replies" in output, "Retracted" in output) == (0, True, True)
    assert shown in output
    assert output.rpartition("[thinkpause] Final Answer: ")[2].splitlines()[0] == answer


def test_live(endpoint, monkeypatch, capsys):
    server = endpoint(["3x + 5 = 14\nx = 3\nFinal Answer: 3"])
    options = ("--model", "m", "--base-url", server.url)
    status, output = play("linear_equation", monkeypatch, capsys, *options)
    assert (status, "Scripted" in output, len(server.requests)) == (0, False, 1)
