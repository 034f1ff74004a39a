import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rich.console import Console
from runs import RIGHT, WRONG, solve

from thinkpause import InputError, Orchestrator, ScriptedClient, read_trace
from thinkpause.cli.live import LiveView
from thinkpause.orchestration.trace import read_events
from thinkpause.transcript import Transcript

SAMPLE = Path(__file__).parents[1] / "samples" / "trace-v1.jsonl"


async def test_a_trace_reads_back_equal(tmp_path):
    path = tmp_path / "run.jsonl"
    result, _ = await solve([f"思考：\u2028 odd\n{WRONG}", RIGHT], trace=path)
    assert read_trace(path) == result.events
    assert Transcript(read_trace(path)).steps == result.steps


def as_stored(now, stored):
    """`now` without the fields that were added after `stored` was written."""
    if isinstance(stored, dict):
        if "opinion" in stored:
            now = {**now, "opinion": now["basis"] == "opinion"}
        return {key: as_stored(now[key], value) for key, value in stored.items()}
    if isinstance(stored, list):
        return [as_stored(*pair) for pair in zip(now, stored, strict=True)]
    return now


async def test_version_1_opens_whole_and_resumes():
    events = read_trace(SAMPLE)
    stored = [json.loads(line) for line in SAMPLE.read_text(encoding="utf-8").splitlines()[1:]]
    assert len({event.type for event in events}) == 10
    for event, line in zip(events, stored, strict=True):
        assert as_stored(event.model_dump(mode="json"), line) == line
    team = Orchestrator(ScriptedClient([]))
    team.load_trace(SAMPLE)
    assert (await team.run()).answer == "78"


def test_version_2_opens_whole():
    sample = SAMPLE.with_name("trace-v2.jsonl")
    stored = [json.loads(line) for line in sample.read_text(encoding="utf-8").splitlines()[1:]]
    for event, line in zip(read_trace(sample), stored, strict=True):
        assert as_stored(event.model_dump(mode="json"), line) == line


def test_version_1_had_marks_out_of_10_and_no_basis():
    finding = {"code": "sign", "evidence": "No.", "opinion": False}
    review = {"verdict": "fail", "scores": {"0": 7}, "findings": [finding | {"opinion": True}]}
    pause = {"type": "pause", "step": 0, "trigger": "final", "verdict": "fail"}
    lines = [
        {"type": "start", "problem": "p"},
        {"type": "step", "text": "s"},
        pause | {"findings": [finding], "reviews": [review]},
    ]
    read = read_events(enumerate(lines), "the run", 1)[-1]
    assert (read.findings[0].basis, read.reviews[0].findings[0].basis) == ("exact", "opinion")
    assert read.reviews[0].scores == {0: 0.7}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_trace_saved_again_by_an_editor(tmp_path, encoding):
    path = tmp_path / "run.jsonl"
    path.write_text(SAMPLE.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    assert read_trace(path) == read_trace(SAMPLE)


def test_half_a_last_line(tmp_path):
    (path := tmp_path / "run.jsonl").write_bytes(SAMPLE.read_bytes()[:-30])
    *whole, last = read_trace(path)
    assert (whole, last.kind) == (read_trace(SAMPLE)[:-1], "incomplete_trace")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"version": 1', '"version": 3', "upgrade thinkpause"),
        ("thinkpause.trace", "other", "not a thinkpause trace"),
        ('"type": "step"', '"type": "os.system"', "line 4"),
        ('"type": "step"', '"type" "step"', "line 4: not valid JSON"),
        ('"index": 0', '"index": 4', "names a step that isn't there"),
    ],
)
def test_bad_traces(tmp_path, old, new, words):
    text = SAMPLE.read_text(encoding="utf-8").replace(old, new, 1)
    (path := tmp_path / "run.jsonl").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=words):
        read_trace(path)


@given(st.data())
@settings(
    max_examples=150,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
def test_a_damaged_trace_is_refused_or_replays(tmp_path, data):
    lines = [json.loads(line) for line in SAMPLE.read_text(encoding="utf-8").splitlines()]
    line = data.draw(st.sampled_from(lines))
    junk = st.none() | st.integers(-2, 9) | st.text(max_size=3) | st.just([]) | st.just([{}])
    line[data.draw(st.sampled_from(sorted(line)))] = data.draw(junk)
    lines.pop(data.draw(st.integers(1, len(lines) - 1)))
    (path := tmp_path / "run.jsonl").write_text("\n".join(map(json.dumps, lines)))
    with suppress(InputError):
        events = read_trace(path)
        view = LiveView(Console(quiet=True), prompts=True)
        for event in events:
            view(event)
        steps = Transcript(events).steps
        assert [step.index for step in steps] == list(range(len(steps)))
