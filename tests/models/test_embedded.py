import asyncio
import errno
import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from queue import Queue
from types import SimpleNamespace
from unittest.mock import Mock
from uuid import uuid4

import numpy as np
import pytest
from autogen_core.models import AssistantMessage, SystemMessage, UserMessage
from gguf import GGUFReader
from huggingface_hub.utils._xet_progress_reporting import XetDownloadProgressReporter
from safetensors.numpy import save_file

from thinkpause import InputError, ModelError, Orchestrator, Verifier, open_model
from thinkpause.models import catalogue, convert, embedded, engine, progress, weights
from thinkpause.models.completion import Completion


@pytest.fixture
def conversions(monkeypatch, tmp_path):
    """Stands in for the download and the conversion. Append an exception to make one fail."""
    failures, done = [], []

    def fake(model, files, target, quantization, tick):
        target.write_bytes(b"GGUF")
        if failures:
            raise failures.pop()
        done.append(quantization)

    monkeypatch.setenv("THINKPAUSE_CACHE", str(tmp_path))
    monkeypatch.setattr(weights, "_download", lambda repository, file, revision: tmp_path / file)
    monkeypatch.setattr(weights, "_cached", lambda repository, file, revision: None)
    monkeypatch.setattr(weights, "_shards", lambda model: ["model.safetensors"])
    monkeypatch.setattr(weights.shutil, "disk_usage", lambda path: SimpleNamespace(free=10**11))
    monkeypatch.setattr(convert, "convert", fake)
    return failures, done


def test_several_starts_at_once_convert_once(conversions):
    with ThreadPoolExecutor(4) as pool:
        paths = set(pool.map(weights.fetch, [catalogue.DEFAULT.name] * 4))
    assert (len(paths), conversions[1]) == (1, ["Q4_0"])


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left"), ModelError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_broken_conversion_leaves_nothing_behind(conversions, tmp_path, failure, raised):
    conversions[0].append(failure)
    with pytest.raises(raised):
        weights.fetch("smollm2-135m")
    assert not [path for path in (tmp_path / "models").iterdir() if path.suffix != ".lock"]
    assert weights.fetch("smollm2-135m").read_bytes() == b"GGUF"


def test_a_hub_file_is_downloaded_by_name(monkeypatch):
    monkeypatch.setattr(weights, "_download", lambda *named: named)
    for name in ("hf:owner/repo/q4/model.gguf", "owner/repo/q4/model.gguf"):
        assert open_model(name).embedded
        assert weights.fetch(name) == ("owner/repo", "q4/model.gguf")


def test_a_failed_download_says_what_to_do(monkeypatch, tmp_path):
    def offline(*named, **options):
        raise ConnectionError("no route")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(ModelError, match=r"no route.*run the command again"):
        weights.fetch("hf:owner/repo/model.gguf")


def test_without_the_extra_it_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(weights, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'pip install "\.\[local\]"'):
        open_model()


def test_a_file_that_is_not_gguf(tmp_path):
    (tmp_path / "a.gguf").write_text("<html>")
    with pytest.raises(InputError, match="not a GGUF file"):
        open_model(str(tmp_path / "a.gguf"))


def test_the_embedded_model_has_its_own_defaults():
    assert Orchestrator().settings.prefill
    assert not Orchestrator(prefill=False).settings.prefill


@pytest.mark.parametrize(
    ("name", "label"),
    [
        (None, "SmolLM3-3B:Q4_0"),
        ("HuggingFaceTB/SmolLM3-3B:q8_0", "SmolLM3-3B:Q8_0"),
        ("granite-3.3-2b", "granite-3.3-2b-instruct:Q4_0"),
        ("smollm2-1.7b", "SmolLM2-1.7B-Instruct:Q8_0"),
    ],
)
def test_names_and_labels_name_one_model(name, label):
    assert open_model(name).label == open_model(label).label == label


def test_smollm2_is_asked_as_before_so_its_cached_replies_still_serve():
    assert open_model("smollm2-1.7b").identity == {
        "model": "SmolLM2-1.7B-Instruct:Q8_0",
        "endpoint": "the embedded engine",
        "temperature": 0.0,
        "max_tokens": 512,
    }


@pytest.mark.parametrize(
    ("name", "settings", "thinks", "budget", "tokens"),
    [
        (None, {}, False, None, 1024),
        (None, {"thinking": True}, True, 2048, 3072),
        (None, {"thinking_budget": 100}, True, 100, 1124),
        (None, {"thinking": True, "max_tokens": 300}, True, 200, 300),
        ("hf:a/b/own.gguf", {}, None, 2048, 3072),
        ("hf:a/b/own.gguf", {"thinking": False}, False, None, 1024),
    ],
)
def test_thought_has_its_own_tokens(name, settings, thinks, budget, tokens):
    sent = open_model(name, **settings).settings
    assert sent.extra_body.get("chat_template_kwargs", {}).get("enable_thinking") is thinks
    assert (sent.extra_body.get("thinking_budget_tokens"), sent.max_tokens) == (budget, tokens)


def test_a_model_that_cannot_think_says_so():
    with pytest.raises(InputError, match="no thinking mode"):
        open_model("granite-3.3-2b", thinking=True)


def test_a_log_hears_of_the_disk_and_of_each_stage(conversions, capsys):
    weights.fetch("smollm3-3b")
    said = capsys.readouterr().err
    assert "needs 8.1 GB of disk" in said and "Converting to Q4_0: done" in said


def test_a_long_stage_reports_as_it_goes(monkeypatch):
    lines = Queue()
    monkeypatch.setattr(progress, "_LOG_SECONDS", 0.001)
    monkeypatch.setattr(progress, "say", lines.put)
    with progress.stage("Downloading") as tally:
        weights._counter(tally)(total=200, unit="B").update(50)
        assert any("25%" in lines.get(timeout=5) for _ in range(5000))


def test_a_xet_file_is_counted_once():
    tally = progress.Tally()
    bars = XetDownloadProgressReporter(
        reconstruction_desc="", total=200, log_level=0, tqdm_class=weights._counter(tally)
    )
    seen = []
    for received, written in ((50, 0), (100, 100), (150, 200)):
        report = Mock(total_bytes=200, total_bytes_completed=written)
        report.total_transfer_bytes_completed = received
        report.total_bytes_completion_rate = report.total_transfer_bytes_completion_rate = 1
        bars.update_progress(report)
        seen.append(tally.done / tally.total)
    assert seen == [0.25, 0.5, 1]


@pytest.mark.parametrize("model", catalogue.CHECKPOINTS, ids=lambda model: model.name)
def test_every_file_comes_from_the_pinned_commit(model, monkeypatch, tmp_path):
    asked = []

    def download(repository, file, revision, tqdm_class):
        asked.append(revision)
        (tmp_path / file).write_text('{"weight_map": {"a": "1.safetensors"}}')
        return tmp_path / file

    monkeypatch.setenv("THINKPAUSE_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(weights.shutil, "disk_usage", lambda path: SimpleNamespace(free=10**11))
    monkeypatch.setattr(convert, "convert", lambda model, files, target, *_: target.touch())
    weights.fetch(model.name)
    assert set(asked) == {model.revision} and re.fullmatch("[0-9a-f]{40}", model.revision)


def test_a_file_that_an_earlier_release_converted_is_used(conversions, tmp_path, monkeypatch):
    (kept := tmp_path / "models" / "SmolLM3-3B-Q4_0.gguf").parent.mkdir()
    kept.write_bytes(b"GGUF")
    monkeypatch.setattr(weights, "_download", None)
    assert (weights.fetch("smollm3-3b"), conversions[1]) == (kept, [])


def test_too_little_disk_is_refused_before_the_download(conversions, monkeypatch):
    monkeypatch.setattr(weights.shutil, "disk_usage", lambda path: SimpleNamespace(free=10**9))
    monkeypatch.setattr(weights, "_download", None)
    with pytest.raises(ModelError, match=r"needs 6\.2 GB .* has 1\.0 GB free"):
        weights.fetch("smollm3-3b")


def test_a_split_file_is_loaded_by_its_first_part(tmp_path, monkeypatch):
    first, second = (tmp_path / f"m-0000{n}-of-00002.gguf" for n in (1, 2))
    second.write_bytes(b"GGUF")
    with pytest.raises(InputError, match=f"{first.name} is missing"):
        open_model(str(second))
    first.write_bytes(b"GGUF")
    assert (open_model(str(second)).label, weights.fetch(str(second))) == (first.name, first)
    fetched = []
    monkeypatch.setattr(weights, "_download", lambda _, file: fetched.append(file) or file)
    assert weights.fetch(f"hf:a/b/q4/{first.name}") == f"q4/{first.name}"
    assert fetched == [f"q4/{first.name}", f"q4/{second.name}"]


def test_a_machine_without_libgomp_is_told_what_to_install(monkeypatch):
    def missing(name):
        raise ImportError("libgomp.so.1: cannot open shared object file")

    monkeypatch.setattr(engine, "import_module", missing)
    with pytest.raises(ModelError, match="libgomp1 on Debian"):
        engine._llama_cpp.__wrapped__()


@pytest.mark.parametrize("model", catalogue.CHECKPOINTS[:2], ids=lambda model: model.architecture)
def test_shards_added_tokens_and_scales_are_converted(model, tmp_path):
    sizes = ("hidden_size", "intermediate_size", "max_position_embeddings", "rope_theta")
    config = dict.fromkeys(sizes, 32) | dict.fromkeys(model.scales.values(), 0.5)
    config |= {"num_hidden_layers": 1, "num_attention_heads": 2, "num_key_value_heads": 2}
    config |= {"vocab_size": 5, "rms_norm_eps": 1e-6, "bos_token_id": 2, "eos_token_id": 2}
    added = [
        {"id": 2, "content": "<e>", "special": True},
        {"id": 3, "content": "<t>", "special": False},
    ]
    template = '{{ strftime_now("%Y") }}'
    texts = {
        "config.json": json.dumps(config),
        "tokenizer.json": json.dumps(
            {"model": {"vocab": {"a": 0, "b": 1}, "merges": [["a", "b"]]}, "added_tokens": added}
        ),
        "tokenizer_config.json": json.dumps({"chat_template": template}),
        "chat_template.jinja": template,
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    save_file({"model.embed_tokens.weight": np.ones((5, 32), "f2")}, tmp_path / "1.safetensors")
    save_file({"model.norm.weight": np.ones(32, "f2")}, tmp_path / "2.safetensors")
    files = {path.name: path for path in tmp_path.iterdir()}
    convert.convert(model, files, tmp_path / "out.gguf", "Q4_0", lambda size: None)
    made = GGUFReader(tmp_path / "out.gguf")
    fields = {key: field.contents() for key, field in made.fields.items()}
    assert {tensor.name for tensor in made.tensors} == {"token_embd.weight", "output_norm.weight"}
    assert fields["tokenizer.ggml.tokens"] == ["a", "b", "<e>", "<t>", "[PAD4]"]
    assert fields["tokenizer.ggml.token_type"] == [1, 1, 3, 4, 5]
    assert fields["tokenizer.chat_template"] == "{{ '2025' }}"
    assert fields.get("granite.logit_scale") == (0.5 if model.scales else None)


@pytest.mark.engine
async def test_the_real_engine():
    client = open_model("smollm2-135m", max_tokens=40)
    question = UserMessage(content="What is the capital of France?", source="user")
    assert "Paris" in (await client.create([question])).content
    start = AssistantMessage(content="The city that you mean is", source="solver")
    assert (await client.create([question, start])).content.startswith(start.content)

    team = Orchestrator(client, [Verifier()], max_steps=4)
    result = await team.run(task="What is 13 * 6?", opening="13 * 6 = 76")
    assert (result.steps[0].text, result.steps[0].author) == ("13 * 6 = 78", "patch")
    call = next(event for event in result.events if event.type == "call")
    assert call.messages[-1] == {"role": "assistant", "content": "13 * 6 = 78\n"}
    assert (result.status != "model_error", result.scripted) == (True, False)
    await team.close()


@pytest.fixture
def timings(monkeypatch):
    """What the engine says of each whole reply."""
    seen, add = [], Completion.add

    def spy(self, body):
        seen.extend([body["timings"]] if "timings" in body else [])
        return add(self, body)

    monkeypatch.setattr(Completion, "add", spy)
    monkeypatch.setattr(embedded, "_engines", {})
    return seen


@pytest.mark.engine
async def test_a_reply_that_was_cut_leaves_its_prompt_for_the_next(timings):
    client = open_model("smollm2-135m", max_tokens=40)
    prompt = [UserMessage(content="Tell a long story. " + "Make it long. " * 30, source="user")]
    async with aclosing(client.create_stream(prompt)) as stream:
        await anext(stream)
    await client.create(prompt)
    assert timings[-1]["cache_n"] > 100
    await client.close()


@pytest.mark.engine
async def test_instructions_are_read_once_for_all_slots_and_later_engines(timings, monkeypatch):
    system = SystemMessage(content=f"Answer briefly, as {uuid4()} would. " + "Be exact. " * 25)

    async def capitals():
        embedded._engines.clear()
        timings.clear()
        client = open_model("smollm2-135m", max_tokens=7)
        questions = [f"What is the capital of {land}?" for land in ["France", "Italy"] * 5]
        asked = ([system, UserMessage(content=text, source="user")] for text in questions)
        replies = await asyncio.gather(*map(client.create, asked))
        await client.close()
        return [reply.content for reply in replies], max(one["prompt_n"] for one in timings)

    (first, most_read), (again, read_again) = await capitals(), await capitals()
    monkeypatch.setenv("THINKPAUSE_PLAIN", "1")
    plain, read_plainly = await capitals()
    assert first == again == plain and "Paris" in first[0]
    assert max(most_read, read_again) < 20 < 100 < read_plainly


@pytest.mark.engine
async def test_retracted_text_is_a_draft_that_changes_nothing(timings):
    question = UserMessage(content="Explain how bread is made.", source="user")

    async def twice(drafts):
        embedded._engines.clear()
        client = open_model("smollm2-135m", max_tokens=60)
        await client.connect(drafts=drafts)
        first = (await client.create([question])).content
        kept = AssistantMessage(content=" ".join(first.split(" ")[:5]), source="solver")
        again = (await client.create([question, kept])).content
        await client.close()
        return (first, again), timings[-1].get("draft_n_accepted", 0)

    (drafted, accepted), (plain, none) = await twice(True), await twice(False)
    assert drafted == plain and accepted > 10 > none == 0
