import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from thinkpause.cli.main import app
from thinkpause.errors import InputError

GOOD = {"id": "good", "problem": "Add.", "steps": ["2 + 2 = 4"]}
WRONG = {"id": "wrong", "problem": "Add.", "solution": "2 + 2 = 4\nSo 4 * 3 = 13"}


@pytest.fixture
def run(tmp_path):
    def invoke(rows, *flags):
        path = tmp_path / "rows.jsonl"
        path.write_text("\n".join(row if isinstance(row, str) else json.dumps(row) for row in rows))
        return CliRunner().invoke(app, ["check", str(path), *flags])

    return invoke


def objects(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize(("rows", "status"), [([GOOD], 0), ([GOOD, WRONG], 1), ([WRONG, "{"], 2)])
def test_the_highest_status_wins(run, rows, status):
    assert run(rows).exit_code == status


def test_every_row_gets_one_object_in_order(run):
    result = run([GOOD, "not json", {"id": 7, "problem": "p"}, WRONG], "--json")
    found = [(row["id"], row["verdict"], row["first_error"]) for row in objects(result)]
    assert found == [
        ("good", "pass", None),
        (2, "error", None),
        (7, "error", None),
        ("wrong", "fail", 1),
    ]
    assert objects(result)[3]["findings"][0]["evidence"] == "4 * 3 is 12, not 13"
    assert "row 2:" in result.stderr and "row 3:" in result.stderr


def test_a_row_past_the_limits_is_refused_and_the_rest_go_on(run):
    refused, checked = objects(run([{"problem": "p", "steps": ["a"] * 6000}, GOOD], "--json"))
    assert "the limit is 5,000" in refused["error"] and checked["verdict"] == "pass"


def test_the_terminal_shows_evidence_and_how_much_was_checked(run):
    output = run([GOOD, {**WRONG, "id": "\x1b[2J[red]"}]).stdout
    assert "good: pass (1 of 1 steps checked" in output
    assert "step 1 error [arithmetic] 4 * 3 is 12, not 13" in output
    assert "\x1b" not in output and "[red]" in output


def test_one_solution_on_standard_input():
    result = CliRunner().invoke(app, ["check", "-", "--json"], input="3 * 4 = 12\n12 + 1 = 14\n")
    assert [row["first_error"] for row in objects(result)] == [1]


def test_a_formula_file_is_used(run, tmp_path):
    path = tmp_path / "own.toml"
    path.write_text("[[formula]]\nname='momentum'\nformula='p = m*v'\nmistakes=['p = m/v']")
    row = {"problem": "p", "steps": ["The momentum is p = m/v."]}
    assert (run([row]).exit_code, run([row], "--formulas", str(path)).exit_code) == (0, 1)


def test_an_endpoint_needs_a_model(run):
    error = run([GOOD], "--base-url", "http://127.0.0.1:1").exception
    assert isinstance(error, InputError) and "--model" in str(error)


def test_several_processes_give_the_same_rows_and_import_no_cas(tmp_path):
    path = tmp_path / "rows.jsonl"
    rows = [{"problem": "p", "steps": [f"{n} + 1 = {n + 1 + n % 2}"]} for n in range(150)]
    path.write_text("\n".join(map(json.dumps, rows)))
    script = (
        "import atexit, sys; from thinkpause.cli.main import main;"
        "heavy = {'sympy', 'pint', 'openai', 'autogen_core'};"
        "atexit.register(lambda: print(*heavy & set(sys.modules), end='', file=sys.stderr)); main()"
    )
    command = [sys.executable, "-c", script, "check", str(path), "--json", "--jobs"]
    one, two = (subprocess.run([*command, jobs], capture_output=True, text=True) for jobs in "12")
    assert one.stdout == two.stdout and one.stderr == two.stderr == ""
    assert [row["verdict"] for row in objects(two)] == ["pass", "fail"] * 75


def test_with_a_model_the_support_is_shown_everywhere(command, endpoint, tmp_path):
    server = endpoint(lambda request: "23 * 14 = 322\nFinal Answer: 322")
    row = {"problem": "What do 23 pens at 14 cost?", "solution": "23 * 14 = 322\nAnswer: 322"}
    asked = [{"role": "user", "content": row["problem"]}]
    talk = {"messages": [*asked, {"role": "assistant", "content": "23 + 14 = 37\nAnswer: 37"}]}
    (path := tmp_path / "a.jsonl").write_text(f"{json.dumps(row)}\n{json.dumps(talk)}\n")
    flags = ["--model", "m", "--base-url", server.url, "--html", tmp_path / "a.html"]
    right, wrong = objects(command("check", path, "--json", *flags))
    assert (right["support"]["state"], list(right["support"]["tally"])) == ("confirmed", ["322"])
    assert (wrong["first_error"], wrong["support"]["state"]) == (1, "disputed")
    assert (
        "support: confirmed (2 independent solutions agree)"
        in command("check", path, *flags).stdout
    )
    page = (tmp_path / "a.html").read_text("utf-8")
    assert page.count('is-right">answer confirmed') == page.count("Support: disputed") == 1
