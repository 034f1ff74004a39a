"""A class's work, from the table that a teacher has to the sheet and the handouts."""

import csv
import html
import io
import json
import re
from pathlib import Path

import openpyxl
import pytest
from classes import PUPILS, QUESTIONS, cells, google_export, is_right, microsoft_export

PENS, HALF = "What is 23 * 14?", "Halve 9."


@pytest.fixture
def marked(command, tmp_path):
    """Checks a table, and gives its results and what was said on standard error."""

    def run(rows, *flags, merged=None):
        if merged is None:
            with (path := tmp_path / "class.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(rows)
        else:
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append(row)
            for merge in merged:
                book.active.merge_cells(merge)
            book.save(path := tmp_path / "class.xlsx")
        done = command("check", path, "--json", "--jobs", 1, *flags)
        return [json.loads(line) for line in done.stdout.splitlines()], done.stderr

    return run


def column(results, key):
    return [result.get(key, "absent") for result in results]


@pytest.mark.parametrize("own", ["Answer", "Student's answer", "Final answer", "学生答案"])
@pytest.mark.parametrize("key", ["Answer key", "Right answer", "Key", "Mark scheme", "标准答案"])
def test_the_key_is_the_key_and_the_other_is_the_pupils(marked, key, own):
    rows = [("Ann", PENS, "23 * 14 = 322", "322", "322"), ("Bo", PENS, "23 + 14 = 37", "37", "322")]
    results, said = marked([("Name", "Question", "Working", own, key), *rows])
    assert column(results, "correct") == [True, False]
    assert f"{own!r} for the answer given, '{key}' for the right answer" in said


@pytest.mark.parametrize("key", ["n/a", "N/A", "", "-", "NA"])
def test_with_no_key_the_pupils_answer_is_not_taken_for_one(marked, key):
    header = ("Name", "Question", "Working", "Answer", "Answer key")
    results, _ = marked([header, ("Bo", PENS, "23 + 14 = 37", "37", key)])
    assert column(results, "correct") == ["absent"]


def test_a_key_of_na_in_json_is_no_key(command, tmp_path):
    row = {"problem": PENS, "solution": "23 * 14 = 322", "answer": "n/a"}
    (path := tmp_path / "a.jsonl").write_text(json.dumps(row))
    assert "correct" not in json.loads(command("check", path, "--json").stdout)


def test_an_answer_with_no_working_is_graded(marked):
    header = ("Name", "Question", "Answer", "Answer key")
    results, _ = marked([header, ("Ann", PENS, "322", "322"), ("Bo", PENS, "312", "322")])
    assert column(results, "correct") == [True, False]


def test_a_column_that_may_be_the_key_asks_for_the_option(marked):
    rows = [("Name", "Question", "Working", "Answer", "Model answer")]
    rows += [("Bo", PENS, "23 + 14 = 37", "37", "322")]
    results, said = marked(rows)
    assert column(results, "correct") == ["absent"]
    assert "'Answer' and 'Model answer' could each be" in said and "--column answer=NAME" in said
    assert column(marked(rows, "--column", "answer=Model answer")[0], "correct") == [False]


def test_an_answer_that_differs_from_pupil_to_pupil_is_no_key(marked):
    rows = [("Ann", PENS, "23 * 14 = 322", "322"), ("Bo", PENS, "23 + 14 = 37", "37")]
    results, said = marked([("Name", "Question", "Working", "Answer"), *rows])
    assert column(results, "correct") == ["absent"] * 2
    assert "may hold the pupils' answers" in said and "--column" in said


@pytest.mark.parametrize(
    ("header", "cells", "name"),
    [
        (("First name", "Surname"), ("Ann", "Lee"), "Ann Lee"),
        (("Last Name", "First Name"), ("Lee", "Ann"), "Ann Lee"),
        (("Name", "Surname"), ("Ann", "Lee"), "Ann Lee"),
        (("Student's full name",), ("Ann Lee",), "Ann Lee"),
        (("学生姓名", "学号"), ("张三", "2024001"), "张三"),
        (("姓", "名"), ("张", "三"), "张三"),
        (("学号",), (2024001,), "2024001"),
        (("Email address",), ("ann@school.example",), "ann@school.example"),
    ],
)
def test_names(marked, header, cells, name):
    results, _ = marked([(*header, "题目", "解答"), (*cells, HALF, "9 / 2 = 4.5")], merged=[])
    assert column(results, "name") == [name]


LONG = ("Name", "Question", "Working", "Answer key")
A, B = "23 * 14 = 322", "9 / 2 = 4.5"
BY_PUPIL = [("Ann", PENS, A, 322), (None, HALF, B, 4.5), ("Bo", PENS, A, 322), (None, HALF, B, 4.5)]
BY_QUESTION = [("Ann", PENS, A, 322), ("Bo", None, A), ("Ann", HALF, B, 4.5), ("Bo", None, B)]
TABLES = {
    "merged names": (BY_PUPIL, ["A2:A3", "A4:A5"]),
    "merged problems": (BY_QUESTION, ["B2:B3", "B4:B5", "D2:D3", "D4:D5"]),
    "names written once": (BY_PUPIL, None),
    "problems written once": (BY_QUESTION, None),
    "blank rows": ([BY_PUPIL[0], (), BY_PUPIL[1], (), (), *BY_PUPIL[2:]], []),
    "names as headings": (
        [row for name in ("Ann", "Bo") for row in [(name,), (None, PENS, A, 322), BY_PUPIL[1]]],
        None,
    ),
    "problems as headings": (
        [(None, PENS, None, 322), ("Ann", None, A), ("Bo", None, A), (), *BY_QUESTION[2:]],
        None,
    ),
    "the key written once": ([*BY_PUPIL[:2], ("Bo", PENS, A), ("Bo", HALF, B)], None),
}


@pytest.mark.parametrize("name", TABLES)
def test_no_name_or_problem_is_lost(marked, tmp_path, name):
    rows, merged = TABLES[name]
    marked([LONG, *rows], "--csv", tmp_path / "out.csv", merged=merged)
    table = csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8-sig")))
    assert sorted((row["name"], row["problem"], row["answer_is_right"]) for row in table) == [
        (pupil, problem, "yes") for pupil in ("Ann", "Bo") for problem in (HALF, PENS)
    ]


@pytest.mark.parametrize("merged", [None, ["A2:A3", "B2:B3"]])
def test_a_line_of_working_on_each_row_is_one_solution(marked, merged):
    rows = [("Ann", PENS, "23 * 10 = 230", 322), (None, None, "230 + 92 = 322"), BY_PUPIL[2]]
    results, _ = marked([LONG, *rows], merged=merged)
    assert [(r["name"], r["steps"], r["correct"]) for r in results] == [
        ("Ann", 2, True),
        ("Bo", 1, True),
    ]


def test_a_problem_done_twice_under_one_name_is_not_put_on_one_handout(marked, tmp_path):
    rows = [("Ann", PENS, A), ("Ann", HALF, B), ("Ann", PENS, "23 * 14 = 312"), ("Ann", HALF, B)]
    marked([LONG, *rows], "--handouts", tmp_path / "out")
    pages = {path.name: path.read_text("utf-8") for path in (tmp_path / "out").iterdir()}
    assert {name: ("312" in page, B in page) for name, page in pages.items()} == {
        "Ann.html": (False, True),
        "Ann-row-4.html": (True, True),
    }


def test_unusual_headers_are_not_taken_for_questions(marked):
    results, said = marked([("Name", "Aufgabe", "Rechnung"), ("Ann", "Löse 2x = 8.", "x = 4")])
    assert (column(results, "verdict"), "--column solution=NAME" in said) == (["error"], True)


def test_work_with_no_name_is_not_given_to_the_pupil_above(marked):
    rows = [("Ann", PENS, A, 322), ("", PENS, A, 322), ("Bo", PENS, A, 322), ("", HALF, B, 4.5)]
    results, _ = marked([LONG, *rows, ("Bo", HALF, B, 4.5)])
    assert column(results, "name") == ["Ann", "absent", "Bo", "absent", "Bo"]


def test_a_line_that_begins_with_equals_is_a_step(marked):
    rows = [("Ann", "Work it out.", "3 + 4 * 2\n= 3 + 8\n= 12"), ("Bo", PENS, "23 * 14\n= 312")]
    results, _ = marked([LONG[:3], *rows])
    assert [(result["steps"], result["first_error"]) for result in results] == [(3, 2), (2, 1)]


def test_text_in_a_workbook_that_may_be_thousands(marked):
    problem = "What is 14 * 123?"
    rows = [LONG, ("Ann", problem, "14 * 123 = 1722", "1.722"), ("Bo", "Copy.", "1.722", "1.722")]
    results, said = marked(rows, merged=[])
    assert (column(results, "correct"), "--decimal" in said) == (["absent", True], True)
    assert marked(rows, "--decimal", "comma", merged=[])[0][0]["correct"] is True
    assert marked(rows, "--decimal", "point", merged=[])[0][0]["correct"] is False
    number = [LONG, ("Ann", "Divide 1722 by 1000.", "1722 / 1000 = 1.722", 1.722)]
    assert marked(number, "--decimal", "comma", merged=[])[0][0]["correct"] is True


def test_a_pupils_answer_that_a_spreadsheet_retyped_is_not_marked_wrong(marked):
    rows = [
        ("Name", "Halve 1.", "What is 14 * 123?"),
        ("Key", 0.5, 1722),
        ("Ann", "2-Jan", "1.722"),
    ]
    results, said = marked(rows, merged=[])
    assert column(results, "correct") == ["absent"] * 2
    assert "turned the answer into 2-Jan" in said and "--decimal" in said
    assert marked(rows, "--decimal", "comma", merged=[])[0][1]["correct"] is True


def test_a_row_of_totals_is_no_pupil(marked):
    results, said = marked([("Name", PENS), ("Ann", 322), ("Average", 322)])
    assert (column(results, "name"), "row 3 holds totals" in said) == (["Ann"], True)


def test_a_name_typed_in_two_ways_is_one_pupil(marked, tmp_path):
    rows = [LONG, ("Zoë Lee", PENS, A), ("zoe\u0308  lee.", HALF, B)]
    marked(rows, "--handouts", tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["Zoë-Lee.html"]


@pytest.mark.parametrize("fraction", ["11/12", "-3/4"])
def test_a_fraction_in_the_table_has_no_apostrophe_and_is_no_date(marked, tmp_path, fraction):
    marked([LONG, ("Ann", "Add.", fraction, fraction)], "--csv", tmp_path / "out.csv")
    (row,) = csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8-sig")))
    assert row["answer"] == row["right_answer"] == f" {fraction}"


@pytest.mark.parametrize("flag", ["--html", "--csv"])
def test_a_folder_for_a_sheet_is_refused_before_any_checking(marked, flag):
    results, said = marked([LONG, BY_PUPIL[0]], flag, ".")
    assert (results, f"{flag} takes a file such as marked." in said) == ([], True)


def tags(page):
    return re.findall(r'<span class="tag is-(\w+)">([^<]*)', page)


def test_only_a_confirmed_answer_is_green(marked, command, tmp_path):
    rows = [("Ann", PENS, A, 322), ("Bo", PENS, "23 + 14 = 37", 322), ("Cy", HALF, B, "")]
    results, _ = marked([LONG, *rows], "--html", tmp_path / "out.html")
    page = (tmp_path / "out.html").read_text("utf-8")
    assert column(results, "verdict") == ["pass"] * 3
    assert results[2]["support"]["state"] == "unconfirmed"
    assert tags(page) == [
        ("right", "right answer"),
        ("wrong", "wrong answer"),
        ("open", "answer unconfirmed"),
    ]
    assert "The calculations hold, and nothing confirms the answer." in page
    shown = command("check", tmp_path / "class.csv").stdout.splitlines()
    assert shown[2].endswith("support: unconfirmed (nothing else reached this answer)")


def test_the_terminal_is_green_only_for_a_confirmed_answer(marked, command, tmp_path, monkeypatch):
    marked([LONG, ("Ann", PENS, A, 322), ("Bo", PENS, "23 + 14 = 37", 322), ("Cy", HALF, B, "")])
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    shown = command("check", tmp_path / "class.csv").stdout.splitlines()
    assert [line[:5] for line in shown[:3]] == ["\x1b[32m", "\x1b[31m", "3 (Cy"]


def test_the_summary_says_who_needs_help_and_what_they_share(marked, command, tmp_path):
    rows = [("Ann", PENS, A, 322), ("Ann", HALF, "9 - 2 = 7", 4.5)]
    rows += [("Bo", PENS, "23 * 14 = 312", 322), ("Bo", HALF, "9-2 = 7.0", 4.5)]
    marked([LONG, *rows, ("Cy", PENS, A, 322)], "--html", tmp_path / "out.html")
    assert command("check", tmp_path / "class.csv").stdout.splitlines()[-5:] == [
        "Who needs help:",
        "  Bo: Q1, Q2",
        "  Ann: Q2",
        "Shared slips:",
        "  Q2, 2 pupils: The wrong answer 7",
    ]
    words = " ".join(re.sub("<[^>]*>", " ", (tmp_path / "out.html").read_text("utf-8")).split())
    assert "Bo 2 of 2 Q1 , Q2 Ann 1 of 2 Q2" in words
    assert "Q2 The wrong answer 7 Ann , Bo 2" in words


@pytest.mark.parametrize("export", [google_export, microsoft_export])
def test_from_a_forms_export_to_handouts(command, tmp_path, export):
    done = command("check", export(tmp_path), "--handouts", tmp_path / "out", "--json", "--jobs", 1)
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(result["name"], result["question"], result["correct"]) for result in results] == [
        (name, f"Q{question + 1}", is_right(pupil, question))
        for pupil, name in enumerate(PUPILS)
        for question in range(10)
    ]
    assert done.returncode == 1
    assert "10 columns for questions" in done.stderr and "row 32 for the key" in done.stderr
    pages = [html.unescape(path.read_text("utf-8")) for path in (tmp_path / "out").iterdir()]
    assert sorted([name for name in PUPILS if name in page] for page in pages) == [
        [name] for name in sorted(PUPILS)
    ]
    page = html.unescape((tmp_path / "out" / "Ann-Lee.html").read_text("utf-8"))
    assert "Right answers: 10 of 10" in page and cells(0)[0] in page
    assert not any(wrong in page for _, _, _, wrong in QUESTIONS)


WIDE = {
    "no key": ([("Name", PENS, HALF), ("Ann", A, "4")], ["absent", "absent"]),
    "the key first": ([("Name", PENS, HALF), ("Key", 322, 4.5), ("Ann", A, "4")], [True, False]),
    "a key of n/a": (
        [("Name", PENS, HALF), ("Ann", A, "4"), ("Key", 322, "n/a")],
        [True, "absent"],
    ),
    "numbered questions": (
        [("Pupil", "Q1", "Q2"), ("Question", PENS, HALF), ("Answers", 322, 4.5), ("Ann", A, "4")],
        [True, False],
    ),
    "three columns a question": (
        [
            ("Name", "Q1 working", "Q1 answer", "Q1 key", "Q2 working", "Q2 answer", "Q2 key"),
            ("Ann", A, 322, 322, B, 4, 4.5),
        ],
        [True, False],
    ),
    "working after each answer": (
        [
            ("Timestamp", "Name", PENS, "Show your working", HALF, "Show your working"),
            ("3/4/2025 9:15:02", "Ann", 322, A, 4, B),
            ("3/4/2025 9:16:02", "Answer key", 322, "", 4.5, ""),
        ],
        [True, False],
    ),
    "another language": (
        [
            ("Horodateur", "Nom", "Nom [Score]", "Combien font 23 * 14 ?", "La moitié de 9 ?"),
            ("04/03/2025 09:15:02", "Ann", "-- / 0", A, "4"),
        ],
        ["absent", "absent"],
    ),
    "Chinese": (
        [
            (
                "序号",
                "提交答卷时间",
                "所用时间",
                "1、您的姓名：",
                "2、23乘14是多少？",
                "3、9的一半？",
            ),
            (1, "2025/3/4 9:15:02", "61秒", "张三", A, "4"),
            (2, "2025/3/4 9:16:02", "20秒", "标准答案", 322, 4.5),
        ],
        [True, False],
    ),
}


@pytest.mark.parametrize("name", WIDE)
def test_wide_tables(marked, name):
    rows, correct = WIDE[name]
    results, _ = marked(rows)
    assert column(results, "correct") == correct
    assert results[0]["verdict"] == "pass"


def test_two_keys_are_refused(marked):
    results, said = marked([("Name", PENS), ("Key", 322), ("Ann", A), ("Answer key", 312)])
    assert (results, "rows 2 and 4 could each be the answer key" in said) == ([], True)


def test_pupils_of_one_name_get_a_handout_each_inside_the_folder(marked, tmp_path):
    names = ["Ann", "Ann", "../../x", "CON", "<b>Bo</b>", ""]
    rows = [(name, f"{100 + at} + 1 = {101 + at}") for at, name in enumerate(names)]
    marked([("Name", "Add 1."), *rows], "--handouts", tmp_path / "out")
    pages = {path.name: path.read_text("utf-8") for path in (tmp_path / "out").iterdir()}
    assert {name: re.findall(r"(10\d) \+ 1", page) for name, page in pages.items()} == {
        "Ann-row-2.html": ["100"],
        "Ann-row-3.html": ["101"],
        "x.html": ["102"],
        "CON-2.html": ["103"],
        "b-Bo-b.html": ["104"],
        "No-name-row-7.html": ["105"],
    }
    assert "<b>" not in pages["b-Bo-b.html"]


def test_handouts_need_names_and_a_folder(marked, tmp_path):
    rows = [("Question", "Working"), (PENS, A)]
    assert "--column name=NAME" in marked(rows, "--handouts", tmp_path / "out")[1]
    assert "takes a folder" in marked(rows, "--handouts", tmp_path / "class.csv")[1]


def test_pupils_answers(command):
    path = Path(__file__).parents[1] / "checking" / "cases" / "pupils.jsonl"
    results = map(json.loads, command("check", path, "--json", "--jobs", 1).stdout.splitlines())
    cases = map(json.loads, path.read_text("utf-8").splitlines())
    assert column(results, "correct") == column(cases, "correct")
