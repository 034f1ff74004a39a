"""What results keep of their rows and their models."""

import json

import pytest
from slipping import PATCHING, solver

from thinkpause import Study, load_problems
from thinkpause.files.rows import ReadOptions
from thinkpause.studies.data.groups import family_of

ROW = {"id": 1, "question": "What is 10 * 37 + 5?", "answer": "375"}


def problems(tmp_path, row, **options):
    (tmp_path / "rows.jsonl").write_text(json.dumps(row))
    return load_problems(tmp_path / "rows.jsonl", options=ReadOptions(**options))


@pytest.mark.parametrize(
    ("model", "family"),
    [
        ("Qwen/Qwen3-30B-A3B", "qwen"),
        ("QwQ-32B", "qwen"),
        ("meta-llama/Meta-Llama-3-8B", "llama"),
        ("DeepSeek-R1-Distill-Qwen-7B", "deepseek"),
        ("us.anthropic.claude-3-5-sonnet", "claude"),
        ("o3-mini", "gpt"),
        ("olmo2-7b", "olmo"),
        ("SmolLM3-3B:Q4_0", "smollm"),
        ("", ""),
    ],
)
def test_families(model, family):
    assert family_of(model) == family


def test_results_keep_the_other_columns_as_the_file_now_has_them(tmp_path):
    for level in (3, 4):
        row = ROW | {"level": level, "about": {"topic": "sums", "tags": ["a"]}, "note": ""}
        options = {"config": PATCHING, "open_client": lambda _: solver()}
        (result,) = Study(problems(tmp_path, row), ["cot"], tmp_path / "s", **options).run().results
        assert result.columns == {"level": level, "about.topic": "sums", "about.tags": ["a"]}


def test_a_column_that_was_not_taken_is_kept_whatever_its_name(tmp_path):
    (problem,) = problems(tmp_path, ROW | {"task": "sums"}, columns={"problem": "question"})
    assert problem.columns == {"task": "sums"}


def test_of_a_tools_log_only_the_labels_are_kept(tmp_path):
    row = {
        "data_source": "gsm8k",
        "prompt": [{"role": "user", "content": ROW["question"]}],
        "responses": ["It is 375."],
        "reward_model": {"ground_truth": "375"},
        "extra_info": {"split": "test"},
    }
    assert problems(tmp_path, row)[0].columns == {
        "data_source": "gsm8k",
        "extra_info.split": "test",
    }
