"""The files of other tools, each laid out as that tool's source or documentation says."""

import gzip
import json
import sys
from pathlib import Path

import pyarrow
import pytest
from pyarrow import parquet

from thinkpause import ReadOptions, load_problems
from thinkpause.errors import InputError
from thinkpause.files.rows import read_rows

SUMS = [
    ("What is 23 * 14?", "322", "23 * 14 = 322\nThe answer is 322."),
    ("What is 12 * 12?", "144", "We multiply.\n12 * 12 = 154\nThe answer is 154."),
]
INSPECT = Path(__file__).parent / "samples" / "inspect-0.3.298.json"
"""Written by Inspect AI on its mock model, with the events left out."""


def flat():
    return [{"question": q, "answer": int(a), "response": r} for q, a, r in SUMS]


def verl():
    return [
        {
            "data_source": "openai/gsm8k",
            "prompt": [{"role": "user", "content": question}],
            "ability": "math",
            "reward_model": {"style": "rule", "ground_truth": answer},
            "extra_info": {"split": "test", "index": index},
            "responses": [response],
        }
        for index, (question, answer, response) in enumerate(SUMS)
    ]


def turns():
    return [
        {
            "prompt": [{"role": "user", "content": question}],
            "completion": [{"role": "assistant", "content": response}],
            "answer": answer,
        }
        for question, answer, response in SUMS
    ]


def verl_rollouts():
    return [{"input": q, "output": r, "gts": a, "score": 1.0, "step": 3} for q, a, r in SUMS]


def harness():
    return [
        {
            "doc_id": index,
            "doc": {"question": question, "answer": f"Multiply.\n#### {answer}"},
            "target": f"Multiply.\n#### {answer}",
            "arguments": {
                "gen_args_0": {
                    "arg_0": f"Question: Add 1 and 1.\nAnswer: 2\n\nQuestion: {question}\nAnswer:",
                    "arg_1": {"until": ["Question:"]},
                }
            },
            "resps": [[response]],
            "filtered_resps": ["[invalid]"],
            "filter": name,
            "metrics": ["exact_match"],
            "exact_match": 0.0,
        }
        for name in ("strict-match", "flexible-extract")
        for index, (question, answer, response) in enumerate(SUMS)
    ]


def batch(body):
    return [
        {
            "id": f"batch_req_{index}",
            "custom_id": f"request-{index}",
            "response": {"status_code": 200, "request_id": "req_1", "body": body(response)},
            "error": None,
        }
        for index, (_, _, response) in enumerate(SUMS)
    ]


def chat(text):
    return {"choices": [{"index": 0, "message": {"role": "assistant", "content": text}}]}


def responses(text):
    message = {"type": "message", "content": [{"type": "output_text", "text": text}]}
    return {"output": [{"type": "reasoning", "summary": []}, message]}


@pytest.fixture
def saved(tmp_path):
    def save(rows, name="rows.jsonl"):
        path = tmp_path / name
        if ".parquet" in name:
            parquet.write_table(pyarrow.Table.from_pylist(rows), path, row_group_size=1)
        else:
            path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        if name.endswith(".gz"):
            path.write_bytes(gzip.compress(path.read_bytes()))
        return path

    return save


@pytest.fixture
def checked(command):
    def run(path, *flags):
        done = command("check", path, "--json", *flags)
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run


def marks(results):
    return [(result["first_error"], result.get("correct")) for result in results]


FILES = [
    (flat, "flat.parquet"),
    (flat, "flat.parquet.gz"),
    (turns, "turns.parquet"),
    (verl, "verl.parquet"),
    (verl, "verl.jsonl"),
    (verl_rollouts, "3.jsonl"),
    (harness, "samples_gsm8k.jsonl"),
]


@pytest.mark.parametrize(("rows", "name"), FILES)
def test_check_and_study_need_no_flags(saved, checked, rows, name):
    path = saved(rows(), name)
    assert marks(checked(path)) == [(None, True), (1, False)]
    assert [(p.text, p.answer, p.solution) for p in load_problems(path)] == SUMS


def test_inspects_json_log(checked):
    results = checked(INSPECT)
    assert marks(results)[:2] == [(None, True), (1, False)]
    assert (results[2]["id"], results[2]["correct"]) == (3, False)
    assert [(p.text, p.answer, p.solution) for p in load_problems(INSPECT, limit=2)] == SUMS
    _, call, result, _ = list(read_rows(INSPECT))[2].messages()
    assert (call.calls[0].name, call.calls[0].arguments) == ("look_up", '{"key": "Q1"}')
    assert "1200" in result.results[0].text


def test_inspects_epochs_are_attempts_at_one_problem(saved, checked):
    log = json.loads(INSPECT.read_text())
    log["samples"] = [s | {"epoch": epoch} for epoch in (1, 2) for s in log["samples"][:2]]
    path = saved([log], "log.json")
    assert [result["id"] for result in checked(path)] == [1, 2, "1#2", "2#2"]
    assert [len(problem.recorded) for problem in load_problems(path, limit=1)] == [2]


def test_any_of_inspects_targets_is_right(saved, checked):
    log = json.loads(INSPECT.read_text())
    log["samples"][0]["target"] = ["three hundred", "322"]
    assert checked(saved([log], "log.json"))[0]["correct"] is True


@pytest.mark.parametrize("body", [chat, responses, lambda text: {"choices": [{"text": text}]}])
def test_openais_batch_output(saved, checked, body):
    error = {"code": "batch_expired", "message": "The window expired."}
    failed = {"id": "batch_req_2", "custom_id": "request-2", "response": None, "error": error}
    good, wrong, expired = checked(saved([*batch(body), failed]))
    assert (good["verdict"], wrong["id"], wrong["first_error"]) == ("pass", "request-1", 1)
    assert (expired["id"], expired["error"]) == (
        "request-2",
        f"the request failed: {error['message']}",
    )


def test_a_study_says_that_batch_output_holds_no_problems(saved):
    with pytest.raises(InputError, match="OpenAI's batch output holds no problem"):
        load_problems(saved(batch(chat)))
    rows = [
        row | {"problem": q, "answer": a} for row, (q, a, _) in zip(batch(chat), SUMS, strict=True)
    ]
    assert [(p.text, p.answer, p.solution) for p in load_problems(saved(rows))] == SUMS


def test_each_response_is_checked_and_a_study_keeps_them_together(saved, checked):
    path = saved([verl()[0] | {"responses": [SUMS[0][2], "23 * 14 = 312"]}], "verl.parquet")
    assert [(r["id"], r["verdict"]) for r in checked(path)] == [("1#1", "pass"), ("1#2", "fail")]
    assert [len(problem.recorded) for problem in load_problems(path)] == [2]


def test_a_system_message_is_part_of_the_problem(saved):
    row = verl()[0]
    row["prompt"].insert(0, {"role": "system", "content": "Work modulo 12."})
    (read,) = read_rows(path := saved([row]))
    assert (read.background(), read.problem()) == ("Work modulo 12.", SUMS[0][0])
    assert load_problems(path)[0].text == f"Work modulo 12.\n\n{SUMS[0][0]}"


def test_scored_choices_are_not_taken_for_a_solution(saved, checked):
    row = harness()[0] | {"resps": [[["-3.2", "False"]], [["-1.1", "True"]]]}
    assert "no generated text" in checked(saved([row]))[0]["error"]


def test_a_column_may_be_a_dotted_path(saved, checked):
    rows = [{"item": {"Text": q, "a.b": a}, "runs": [{"out": "0"}, {"out": r}]} for q, a, r in SUMS]
    named = {"problem": "item.text", "answer": "item.a.b", "solution": "runs.-1.out"}
    flags = [f"--column={role}={path}" for role, path in named.items()]
    assert marks(checked(saved(rows), *flags)) == [(None, True), (1, False)]
    problems = load_problems(saved(rows, "a.parquet"), options=ReadOptions(named))
    assert [(p.text, p.answer, p.solution) for p in problems] == SUMS
    error = checked(saved(rows), *flags[:2], "--column=solution=runs.2.out")[0]["error"]
    assert "no 'runs.2.out' column" in error


def test_rows_with_a_source_and_content_are_not_taken_for_messages(saved):
    rows = [{"source": "book", "content": question, "answer": a} for question, a, _ in SUMS]
    problems = load_problems(saved(rows), options=ReadOptions({"problem": "content"}))
    assert [problem.answer for problem in problems] == ["322", "144"]


def test_a_path_overrules_a_layout(saved):
    options = ReadOptions({"problem": "arguments.gen_args_0.arg_0"})
    assert load_problems(saved(harness()), options=options)[0].text.startswith("Question: Add 1")


def test_a_damaged_parquet_file_and_a_missing_extra_are_named(saved, monkeypatch):
    path = saved(flat(), "a.parquet")
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="not a readable Parquet file"):
        next(read_rows(path))
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"thinkpause\[parquet\]"):
        next(read_rows(path))


@pytest.mark.parametrize(("rows", "name"), FILES[3:])
def test_bench_counts_a_logs_right_answers_as_clean(saved, command, rows, name):
    score = json.loads(command("bench", saved(rows(), name), "--json").stdout)
    assert (score["clean"], score["left_alone"], score["wrong"]) == (1, 1, 0)


def test_bench_takes_labels_from_parquet_and_from_a_path(saved, command):
    labelled = [row | {"label": label} for row, label in zip(flat(), (-1, 1), strict=True)]
    assert json.loads(command("bench", saved(labelled, "a.parquet"), "--json").stdout)["f1"] == 100
    nested = [row | {"my": {"step": n}} for row, n in zip(batch(chat), (-1, 1), strict=True)]
    done = command("bench", saved(nested), "--json", "--column", "label=my.step")
    assert json.loads(done.stdout)["f1"] == 100
