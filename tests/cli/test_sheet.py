"""`check` as a teacher uses it."""

import csv
import io
import json
import re

import pytest
from browsing import PHONE, browser, clipped, visit  # noqa: F401
from classes import google_export

CLASS = [
    ("Student", "Problem", "Solution", "Answer"),
    ("Ann", "23 pens cost 14 each.", "23 * 14 = 322", "322"),
    ("Bo", "23 pens cost 14 each.", "We multiply.\n$23 \\times 14 = 312$\nAnswer: 312", "322"),
    ("=cmd|'/c'!A1", "Add <b>3</b> and 4.", "-1 + 3 + 4 = 8 <script>go()</script>", "3/4"),
    ("Di", "Halve 9.", "I don't know.", "4.5"),
    ("Ed", "Halve 9.", "", "4.5"),
]


@pytest.fixture
def table(tmp_path):
    def write(rows=CLASS):
        with (path := tmp_path / "class.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        return path

    return write


def test_json_says_whether_the_answer_is_right(command, table):
    rows = map(json.loads, command("check", table(), "--json").stdout.splitlines())
    assert [row.get("correct", "absent") for row in rows] == [True, False, None, None, "absent"]


def test_the_terminal_shows_the_step_and_the_basis(command, table):
    shown = command("check", table()).stdout
    assert "2 (Bo): fail at step 1" in shown
    assert "the answer is wrong, not 322" in shown
    assert "is 322, not 312 (exact)\n    | $23 \\times 14 = 312$\n" in shown


def test_unjudged_claims_are_listed_on_request(command, table):
    path = table([("problem", "solution"), ("Go.", "y + z = 3q")])
    (claim,) = json.loads(command("check", path, "--json").stdout)["unjudged"]
    line = f"step 0 unjudged [{claim['reason']}] y + z = 3q"
    assert line in command("check", path, "--unjudged").stdout
    assert line not in command("check", path).stdout


def test_the_page(command, table, tmp_path):
    assert command("check", table(), "--html", tmp_path / "out.html").returncode == 2
    page = (tmp_path / "out.html").read_text("utf-8")
    assert "<td>A slip in arithmetic</td><td>1</td>" in page
    assert page.count('class="step first-wrong"') == 2
    assert "<mn>312</mn>" in page and "\\times" not in page
    assert "The answer is wrong. The right answer is 322." in page
    assert "the solution is empty" in page
    assert "<script" not in page and "<b>" not in page
    assert command("check", table(), "--html").stdout == page


def test_the_table(command, table, tmp_path):
    command("check", table(), "--csv", tmp_path / "out.csv")
    text = (tmp_path / "out.csv").read_text("utf-8-sig")
    ann, bo, formula, _, ed = csv.DictReader(io.StringIO(text))
    assert (ann["working"], ann["answer_is_right"]) == ("no fault found", "yes")
    assert (bo["first_wrong_step"], bo["step"]) == ("2", "$23 \\times 14 = 312$")
    assert [formula[name][:2] for name in ("name", "step", "right_answer")] == ["'=", "'-", " 3"]
    assert (ed["working"], ed["reason"]) == ("could not be checked", "the solution is empty")


def test_a_sheet_never_replaces_the_input(command, table):
    before = (path := table()).read_bytes()
    assert command("check", path, "--csv", path).returncode == 2
    assert command("check", "--csv", path).returncode == 2
    assert path.read_bytes() == before


def test_a_table_whose_problems_are_not_found(command, table):
    path = table([("Exercise", "Solution"), ("Solve 2x = 8.", "x = 5")])
    done = command("check", path)
    assert done.returncode == 2
    assert "no 'problem' column (the row has Exercise, Solution)" in done.stderr
    assert "--column problem=NAME" in done.stderr
    assert command("check", path, "--column", "problem=Exercise").returncode == 1
    assert command("check", path, "--column", "problem=none").returncode == 0


def test_a_table_with_no_problems_is_checked_with_one_note(command, table):
    done = command("check", table([("Name", "Solution"), *[("Ann Lee", "1 + 1 = 2")] * 2]))
    assert (done.returncode, done.stderr.count("checking without problems")) == (0, 1)


def test_reasoning_and_markup_are_not_steps(command, table):
    solution = "<think>\n7 * 8 = 54\n</think>\n## Working\n7 * 8 = 56\n---\n$$\n56 + 1 = 58"
    done = command("check", table([("problem", "solution"), ("Go.", solution)]), "--json")
    assert [json.loads(done.stdout)[key] for key in ("steps", "first_error")] == [2, 1]


def test_a_doubtful_gold_answer_costs_only_the_grade(command, table):
    path = table([("problem", "solution", "answer"), ("Halve 7.", "7 / 2 = 3.5", "3,5")])
    done = command("check", path, "--json")
    assert (json.loads(done.stdout)["verdict"], "--decimal" in done.stderr) == ("pass", True)
    assert json.loads(command("check", path, "--json", "--decimal", "comma").stdout)["correct"]


@pytest.mark.browser
def test_the_sheet_and_a_handout_on_a_phone_and_on_paper(command, tmp_path, browser):  # noqa: F811
    sheet, folder = tmp_path / "sheet.html", tmp_path / "out"
    command("check", google_export(tmp_path), "--html", sheet, "--handouts", folder, "--jobs", 1)
    page = visit(browser, sheet, viewport=PHONE)
    assert clipped(page) == []
    page.locator("#help a").first.click()
    assert page.locator(":target .tag").inner_text() == "wrong answer"
    colours = page.eval_on_selector_all(
        ".tag", "tags => tags.map(tag => [tag.innerText, getComputedStyle(tag).color])"
    )
    assert dict(colours)["wrong answer"] != dict(colours)["right answer"]
    page.goto((folder / "Hana-Lee.html").as_uri())
    assert clipped(page) == []
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 1
