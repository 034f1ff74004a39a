import csv
import datetime
import gzip
import io
import json
import sys
import tracemalloc

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from thinkpause.errors import InputError
from thinkpause.files.decoding import decode
from thinkpause.files.lines import MAX_ROW_CHARACTERS
from thinkpause.files.rows import ReadOptions, read_rows

WESTERN = [(1, 'Zoë’s café: 12 cakes, "€3" each;\nhow much?', "36"), (2, "3 × 4.5", "13.5")]
CHINESE = [(1, "三个班各有四十人，一共多少人？", "120"), (2, "三加四", "7")]
HEADER = ("id", "problem", "answer")


def records(rows=WESTERN):
    return [dict(zip(HEADER, row, strict=True)) for row in rows]


def jsonl(rows=WESTERN):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records(rows))


def table(rows=WESTERN, header=HEADER, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


@pytest.fixture
def load(tmp_path):
    def load(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_rows(path, ReadOptions(**options)))

    return load


def values(rows):
    return [(row.id, row.problem(), row.answer()) for row in rows]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


COLUMNS = {
    name: {str(i): row[at] for i, row in enumerate(WESTERN)} for at, name in enumerate(HEADER)
}
SAME = {
    "plain.jsonl": jsonl(),
    "crlf.jsonl": jsonl().replace("\n", "\r\n\r\n"),
    "fenced.jsonl": f"```json\n{jsonl()}```\n",
    "lines.json": jsonl(),
    "lines.txt": jsonl(),
    "zipped.jsonl.gz": gzip.compress(jsonl().encode()),
    "list.json": json.dumps(records()),
    "list.jsonl": json.dumps(records(), indent=2),
    "commented.json": "// two rows\n" + json.dumps(records(), indent=2),
    "wrapped.json": json.dumps({"name": "set", "data": records()}, indent=1),
    "pretty.jsonl": "\n".join(json.dumps(record, indent=2) for record in records()),
    "pandas.json": json.dumps(COLUMNS),
    "plain.csv": table(),
    "crlf.csv": table().replace("\n", "\r\n"),
    "cr.csv": table().replace("\n", "\r"),
    "semicolons.csv": table(delimiter=";"),
    "declared.csv": "sep=;\n" + table(delimiter=";"),
    "titled.csv": "Homework, week 3\n\n,,\n" + table() + ",,\n\n",
    "cased.csv": table(header=(" ID ", "Question Text", "TARGET")),
    "chinese.csv": table(header=("编号", "题目", "答案")),
    "retyped.csv": table([("1.0", WESTERN[0][1], "3.6E+01"), ("2.0", WESTERN[1][1], "'13.5")]),
    "tabs.tsv": table(delimiter="\t"),
    "excel-unicode.txt": table(delimiter="\t").encode("utf-16"),
    "book.xlsx": workbook(
        Notes=[["Read me"]],
        Rows=[["Week 3"], [], HEADER, (1, WESTERN[0][1], 36.0), [], (2, WESTERN[1][1], 13.5)],
    ),
}


@pytest.mark.parametrize("name", SAME)
def test_an_ordinary_file_reads_like_a_clean_one(load, name):
    assert values(load(name, SAME[name])) == WESTERN


@pytest.mark.parametrize("form", [jsonl, table])
@pytest.mark.parametrize(
    ("encoding", "rows"),
    [
        *((name, WESTERN) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252")),
        *((name, CHINESE) for name in ("gbk", "utf-16-be")),
        ("mac_roman", [(1, "Zoë’s café sells crème brûlée", "3")]),
    ],
)
def test_encodings_are_detected(load, form, encoding, rows):
    assert values(load("rows.txt", form(rows).encode(encoding))) == rows


@pytest.mark.parametrize(
    "text", ["12 ÷ 4 = 3", "2×3=6, 3²=9", "90°C", "Größe: ½ × £3", "Ça coûte 3 € à Noël", "5 µm"]
)
def test_windows_1252_with_few_letters(load, text):
    assert load("rows.csv", table([(1, text, "1")]).encode("cp1252"))[0].problem() == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("У Маши 3 яблока. Сколько всего?", "cp1251"),
        ("りんごが3個あります。全部でいくつありますか？", "shift_jis"),
    ],
)
def test_other_scripts(load, text, encoding):
    assert load("rows.csv", table([(1, text, "1")]).encode(encoding))[0].problem() == text


def test_an_accent_late_in_the_file_decides_its_encoding(load):
    rows = [(n, "plain " * 20, "1") for n in range(1, 1500)] + [(1500, "café", "2")]
    assert load("late.csv", table(rows).encode("cp1252"))[-1].problem() == "café"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_late_in_one_long_line(load, encoding):
    rows = [(n, "plain " * 200, "1") for n in range(1, 300)] + [(300, "3 × 4", "12")]
    content = json.dumps(records(rows), ensure_ascii=False).encode(encoding)
    assert load("late.json", content)[-1].problem() == "3 × 4"


def test_a_guessed_encoding_is_told_and_can_be_overruled(tmp_path):
    path, notes = tmp_path / "rows.csv", []
    path.write_bytes(table([(1, "mały", "1")]).encode("cp1250"))
    list(read_rows(path, on_note=notes.append))
    assert "--encoding" in notes[0]
    assert next(read_rows(path, ReadOptions(encoding="cp1250"))).problem() == "mały"


def test_decode_reads_a_small_file_as_windows_saves_it():
    assert decode("a = 'é'\r\n".encode("utf-16")) == "a = 'é'\n"


GOOD = '{"problem": "é é", "answer": 1}\n'
BAD = {
    "cut.jsonl": (GOOD + '{"problem": "x\n' + GOOD, 2, "not valid JSON"),
    "scalar.jsonl": (GOOD + "\n7\n" + GOOD, 3, "JSON object"),
    "deep.jsonl": (GOOD + "[" * 50_000 + "\n" + GOOD, 2, "nested too deeply"),
    "digits.jsonl": (GOOD + '{"a": ' + "9" * 5000 + "}\n" + GOOD, 2, "too many digits"),
    "long.jsonl": (GOOD + '{"a": "' + "x" * 8 * MAX_ROW_CHARACTERS + '"}\n' + GOOD, 2, "1,000,000"),
    "bytes.jsonl": (GOOD.encode() + b'{"problem": "\xff"}\n' + GOOD.encode(), 2, "--encoding"),
    "item.json": (f'[\n{GOOD.strip()},\n{{"problem": oops}},\n{GOOD}]', 2, "of line 3"),
    "quote.csv": ('problem,answer\né é,1\n"open,2\né é,1\n', 3, "quotation mark"),
    "cells.csv": ("problem,answer\né é,1\nAdd 1, 2,3\né é,1\n", 3, "3 cells under 2"),
    "long.csv": (f"problem,answer\né é,1\n{'x' * 2 * MAX_ROW_CHARACTERS},2\né é,1\n", 3, "limit"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_row_has_its_number_and_the_rest_go_on(load, name):
    content, number, reason = BAD[name]
    first, bad, last = load(name, content)
    assert values([first, last]) == [(1, "é é", "1"), (3, "é é", "1")]
    assert bad.number == number
    with pytest.raises(InputError, match=reason):
        bad.problem()


def test_a_bad_first_line_does_not_take_the_file_with_it(load):
    assert [row.error is None for row in load("a.jsonl", '{"problem": \n' + GOOD)] == [False, True]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "no rows"),
        (b"problem,answer\n", "no rows"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "save it as xlsx"),
        (b"PK\x03\x04 cut short", "not a readable xlsx"),
        (bytes(range(256)), "not a text file"),
        (gzip.compress(GOOD.encode())[:-12], "ended before"),
    ],
)
def test_an_unreadable_file_is_named_with_the_cause(load, content, reason):
    with pytest.raises(InputError, match=f"rows.csv: .*{reason}"):
        load("rows.csv", content)


def test_two_likely_columns_need_the_option(load):
    content = "question,input,answer\nA,B,1\n"
    with pytest.raises(InputError, match=r"'question' and 'input'.*--column problem=NAME"):
        load("two.csv", content)[0].problem()
    assert load("two.csv", content, columns={"problem": "Input"})[0].problem() == "B"


def test_a_doubled_header_is_not_silently_the_last_one(load):
    with pytest.raises(InputError, match="could each be the answer"):
        load("two.csv", "problem,answer,answer\nA,1,2\n")[0].answer()


def test_beside_a_solution_the_target_is_the_right_answer(load):
    row = '{"input": "1+1", "steps": ["1+1=3"], "answer": "3", "target": "2"}'
    assert load("a.jsonl", row)[0].answer() == "2"


def test_two_likely_sheets_need_the_option(load):
    content = workbook(A=[HEADER, (1, "a", 1)], B=[HEADER, (1, "b", 2)])
    with pytest.raises(InputError, match="--sheet"):
        load("two.xlsx", content)
    assert load("two.xlsx", content, sheet="B")[0].problem() == "b"


@pytest.mark.parametrize(
    ("cell", "delimiter", "decimal", "number"),
    [
        ("1,234", ",", None, "1234"),
        ("1 234.5", ",", None, "1234.5"),
        ("(12,500.00)", ",", None, "-12500.00"),
        ("125-", ",", None, "-125"),
        ("－４２", ",", None, "-42"),
        ("1.2E+11", ",", None, "120000000000"),
        ("0.125", ";", None, "0.125"),
        ("1.234,5", ";", "comma", "1234.5"),
        ("12.500", ";", "comma", "12500"),
        ("12.500", ";", "point", "12.500"),
        ("3,5", ",", "point", "3,5"),
        ("(3, 500)", ",", None, "(3, 500)"),
    ],
)
def test_retyped_numbers(load, cell, delimiter, decimal, number):
    content = table([(1, "p", cell)], delimiter=delimiter)
    assert load("n.csv", content, decimal=decimal)[0].answer() == number


@pytest.mark.parametrize(
    ("cell", "delimiter", "reason"),
    [
        *((cell, ";", "--decimal") for cell in ("3,5", "1,234", "12.500")),
        ("1.234,5", ",", "--decimal"),
        ("2-Jan", ",", "format the column as text"),
        ("1.23457E+11", ",", "rounded"),
        ("(3,500)", ",", "may be negative"),
    ],
)
def test_doubtful_numbers_are_refused(load, cell, delimiter, reason):
    with pytest.raises(InputError, match=reason):
        load("n.csv", table([(1, "p", cell)], delimiter=delimiter))[0].answer()


def test_a_fraction_that_became_a_date_is_refused(load):
    content = workbook(A=[HEADER, (1, "half", datetime.date(2025, 1, 2))])
    with pytest.raises(InputError, match="became the date"):
        load("d.xlsx", content)[0].answer()


@pytest.mark.parametrize(
    "content",
    [
        table([("p", '["a = 1", "b = 2"]')], ("problem", "steps")),
        table([("p", "['a = 1', 'b = 2']")], ("problem", "steps")),
        table([("p", "a = 1\nb = 2")], ("problem", "steps")),
        table([("p", "b = 2", "a = 1", "")], ("problem", "Step 10", "Step 9", "Step 11")),
    ],
)
def test_steps_in_a_table(load, content):
    assert load("s.csv", content)[0].steps() == ["a = 1", "b = 2"]


def test_a_list_in_a_cell_is_never_run(load, tmp_path):
    cell = f"['a', open({str(tmp_path / 'made')!r}, 'w')]"
    with pytest.raises(InputError, match="not a whole one"):
        load("s.csv", table([("p", cell)], ("problem", "steps")))[0].steps()
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (
            "# Problem\r\nAdd, then double.\r\n\r\n## Solution\r\n1 + 1 = 2\r\n4\r\n",
            "Add, then double.",
        ),
        ("**Question:** Add.\n**Solution:** 1 + 1 = 2\n4", "Add."),
        ("Problem: Add.\n1 + 1 = 2\n4", "Add."),
        ("题目：求和。\n解：1 + 1 = 2\n4", "求和。"),
        ("1 + 1 = 2\n4\n", ""),
    ],
)
def test_one_solution_in_a_text_file(load, text, problem):
    (row,) = load("one.md", text)
    assert (row.problem(required=False), row.solution()) == (problem, "1 + 1 = 2\n4")


@pytest.mark.parametrize(
    "text",
    [
        "Problem: Add.\nSolution:\n1 + 1 = 2\nProblem: Halve.\nSolution:\n4 / 2 = 2",
        "Week 3\n\n## Problem 1\nAdd.\n\n1 + 1 = 2\n\n## Problem 2\nHalve.\n\n4 / 2 = 2\n",
        "Exercise 1. Add.\nSolution. \n1 + 1 = 2\n\nExercise 2. Halve.\nSolution: 4 / 2 = 2",
        "# Problem 1\nQ: Add.\nWorking: 1 + 1 = 2\n# Problem 2\nQ: Halve.\nWorking: 4 / 2 = 2",
        "Add.\nSolution: 1 + 1 = 2\n\nHalve.\nSolution: 4 / 2 = 2",
        "题目：Add.\n解：1 + 1 = 2\n题目：Halve.\n解：4 / 2 = 2",
    ],
)
def test_two_problems_in_a_text_file_are_two_rows(load, text):
    rows = [(row.problem(), row.solution()) for row in load("two.txt", text)]
    assert rows == [("Add.", "1 + 1 = 2"), ("Halve.", "4 / 2 = 2")]


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(jsonl().encode("utf-16"))))
    assert values(read_rows("-")) == WESTERN


@pytest.mark.parametrize(("name", "form"), [("big.jsonl", jsonl), ("big.csv", table)])
def test_memory_does_not_grow_with_the_rows(tmp_path, name, form):
    path = tmp_path / name
    path.write_text(form([(n, "x" * 2000, "1") for n in range(2000)]))
    tracemalloc.start()
    count = sum(1 for _ in read_rows(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 2000
    assert peak < path.stat().st_size / 4


PIECES = [*'{}[]",;:\t\n\r\\# ', "problem", "answer", "steps", "id", "1,5", "1e999", "é", "null"]


@settings(
    derandomize=True,
    max_examples=150,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    name=st.sampled_from(["plain.jsonl", "list.jsonl", "wrapped.json", "pandas.json", "plain.csv"]),
    edits=st.lists(st.tuples(st.integers(0, 250), st.integers(0, 9), st.sampled_from(PIECES))),
)
def test_a_damaged_file_gives_text_or_an_input_error(load, name, edits):
    content = SAME[name]
    for at, length, piece in edits:
        content = content[:at] + piece + content[at + length :]
    try:
        for row in load(name, content):
            assert isinstance(row.id, str | int)
            assert isinstance(row.problem(), str)
            assert isinstance(row.answer(), str | None)
    except InputError as error:
        assert str(error)
