import os

import pytest

from thinkpause.checking.checker import check
from thinkpause.errors import InputError
from thinkpause.files.rows import ReadOptions, Row, row_of
from thinkpause.studies.data.bench_sets import Labelled, labelled, some_of_each
from thinkpause.studies.reporting.bench import Score
from thinkpause.studies.running.pool import core_map

STEPS = ["a", "b", "c"]


def labels(fields):
    return [(one.steps, one.first_error) for one in labelled(Row(1, 1, fields))]


@pytest.mark.parametrize(
    ("fields", "found"),
    [
        ({"problem": "p", "steps": STEPS, "label": 2}, [(STEPS, 2)]),
        ({"problem": "p", "steps": STEPS, "label": -1}, [(STEPS, None)]),
        (
            {"input": "p", "steps": STEPS, "mistake_index": None, "answer": "1", "target": "1"},
            [(STEPS, None)],
        ),
        ({"input": "p", "steps": STEPS, "mistake_index": None, "answer": "1", "target": "2"}, []),
        (
            {"question": "p", "gold_step": STEPS, "gold_step_score": ["1", "1(0)", "0"]},
            [(STEPS, 1)],
        ),
        ({"question": "p", "answer": "a\n#### 3"}, [(["a", "#### 3"], None)]),
        (
            {
                "question": "p",
                "m": {"is_correct": True, "solution": "a"},
                "n": {"is_correct": False},
            },
            [(["a"], None)],
        ),
    ],
)
def test_each_sets_row_format(fields, found):
    assert labels(fields) == found


def test_planting_changes_one_result_in_about_half_of_the_solutions():
    answer = "3 * 4 = <<3*4=12>>12 pens\n12 + 5 = <<12+5=17>>17 in all\n#### 17"
    rows = [Row(1, 1, {"question": f"q{n}", "answer": answer}) for n in range(40)]
    planted = [one for row in rows for one in labelled(row, plant=True)]
    assert {one.first_error for one in planted} == {None, 0, 1}
    assert all(check(one.problem, one.steps).first_error == one.first_error for one in planted)


@pytest.mark.parametrize(
    ("kinds", "limit", "taken"),
    [
        ("wwwwcc", 4, "0415"),
        ("cccw", 3, "301"),
        ("www", 2, "01"),
        ("wc", 9, "01"),
        ("cw", None, "01"),
    ],
)
def test_a_limit_takes_both_kinds_from_a_sorted_set(kinds, limit, taken):
    rows = (Labelled(str(at), "p", STEPS, 0 if k == "w" else None) for at, k in enumerate(kinds))
    assert "".join(one.id for one in some_of_each(rows, limit)) == taken


def test_f1_is_the_harmonic_mean():
    assert Score(wrong=10, located=2, clean=10, left_alone=8).f1 == pytest.approx(32)
    assert Score(wrong=10, clean=10, left_alone=10).f1 == 0
    assert Score(clean=10, left_alone=10).f1 is None


def test_the_pool_reads_only_a_little_ahead():
    items = iter(range(-10_000, 0))
    results = core_map(abs, items, jobs=2)
    assert [next(results), next(results)] == [10_000, 9_999]
    results.close()
    assert next(items) < -9_500


class Fatal:
    """Ends any other process that it is sent to."""

    def __reduce__(self):
        return os._exit, (1,)


def test_rows_are_not_lost_when_a_process_dies():
    items = [*[0] * 40, Fatal(), *[0] * 40]
    assert list(core_map(bool, items, jobs=2)) == list(map(bool, items))


def test_a_tools_log_gives_its_right_responses_or_the_labels_that_are_named():
    log = {
        "prompt": [{"role": "user", "content": "What is 3 * 3?"}],
        "responses": ["3 * 3 = 8\nFinal Answer: 8", "3 * 3 = 9\nFinal Answer: 9"],
        "reward_model": {"ground_truth": "9"},
        "extra_info": {"wrong_at": 0},
    }

    def found(**columns):
        row = row_of(log, 1, 1, ReadOptions(columns))
        return [(one.steps[0], one.first_error) for one in labelled(row)]

    assert found() == [("3 * 3 = 9", None)]
    assert found(label="extra_info.wrong_at") == [("3 * 3 = 8", 0)]
    with pytest.raises(InputError, match="no 'mark' column"):
        found(label="mark")
