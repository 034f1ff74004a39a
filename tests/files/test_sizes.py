"""No row fills the memory before it is refused, and no file is held whole."""

import gzip
import io
import json
import tracemalloc
import zipfile

import openpyxl
import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from thinkpause.errors import InputError
from thinkpause.files import json_window, lines
from thinkpause.files.rows import read_rows

MB = 1_000_000
ROW = '{"problem": "a", "answer": 1}'
AROUND = {
    "first.jsonl": ('{"problem": "', f'"}}\n{ROW}\n', [False, True]),
    "middle.jsonl": (f'{ROW}\n{{"problem": "é', f'"}}\n{ROW}\n', [True, False, True]),
    "only.jsonl": ('{"problem": "', '"}', [False]),
    "list.json": (f'[{ROW}, {{"problem": "', f'\\"]"}}, {ROW}]', [True, False, True]),
    "wrapped.json": (f'{{"data": [{ROW}, {{"problem": "', f'"}}, {ROW}]}}', [True, False, True]),
    "by-id.json": (f'{{"a": {ROW}, "b": {{"problem": "', '"}}', [True, False]),
    "cell.csv": ("problem,answer\n", ",1\na,1\n", [False, True]),
    "quoted.csv": ('problem,answer\n"', '",1\na,1\n', [False, True]),
    "text.txt": ("Problem: ", "\n", [False]),
}


def traced(path):
    """Which rows can be read, and the most memory that reading them took."""
    tracemalloc.start()
    try:
        return [row.error for row in read_rows(path)], tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", AROUND)
def test_a_huge_row_in_a_gzipped_file(tmp_path, name):
    before, after, readable = AROUND[name]
    members = [before.encode(), b"x" * MB, after.encode()]
    start, middle, end = map(gzip.compress, members)
    (path := tmp_path / f"{name}.gz").write_bytes(start + middle * 60 + end)
    errors, peak = traced(path)
    assert errors == [None if good else lines.TOO_LONG for good in readable]
    assert peak < 55 * MB


def test_a_huge_cell_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["problem", "answer"])
    book.active.append(["HUGE", 1])
    book.save(small := tmp_path / "small.xlsx")
    path = tmp_path / "huge.xlsx"
    with zipfile.ZipFile(small) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"HUGE", b"x" * 12 * MB))
    with pytest.raises(InputError, match="longer than the limit"):
        next(read_rows(path))


def test_a_huge_cell_in_parquet_is_refused_unread(tmp_path):
    table = pyarrow.table({"problem": ["a", "x" * 12 * MB, "x" * 2 * MB, "a"]})
    path = tmp_path / "a.parquet"
    parquet.write_table(table, path, row_group_size=1, compression="zstd")
    errors, peak = traced(path)
    assert [error and "limit" in error for error in errors] == [None, True, True, None]
    assert peak < 10 * MB


@pytest.mark.parametrize("wrap", [list, lambda rows: {"version": 2, "eval": {}, "samples": rows}])
def test_a_json_document_is_not_held_whole(tmp_path, monkeypatch, wrap):
    monkeypatch.setattr(lines, "MAX_READ_CHARACTERS", 200_000)
    rows = [{"problem": "x" * 5000, "answer": number} for number in range(2000)]
    (path := tmp_path / "big.json").write_text(json.dumps(wrap(rows), indent=1))
    errors, peak = traced(path)
    assert (errors, peak < 2 * MB) == ([None] * 2000, True)


def test_a_conversation_may_be_longer_than_another_row(tmp_path):
    long = "x" * 2 * MB
    rows = [{"messages": [{"role": "user", "content": long}]}, {"problem": long}]
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert [row.error for row in read_rows(path)] == [None, lines.TOO_LONG]


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats(allow_nan=False) | st.text('\\"[]{},:# é\n', max_size=9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('"]'), inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(VALUES, max_size=5), st.integers(1, 9), st.sampled_from([None, 1]))
def test_the_windows_edge_may_fall_anywhere(values, chunk, indent):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_window, "_CHUNK", chunk)
        window = json_window.Window(io.StringIO(json.dumps(values, indent=indent)))
        assert window.peek() == "["
        read = [
            window.skip() if n % 2 else window.value()[0] for n, _ in enumerate(window.inside())
        ]
    assert (read[::2], len(read), window.peek()) == (values[::2], len(values), "")
