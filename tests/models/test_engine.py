from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from thinkpause import InputError, open_model
from thinkpause.models import embedded, engine, preparation


@pytest.fixture
def bindings(monkeypatch, tmp_path):
    fake = MagicMock(__version__="1")
    (tmp_path / "m.gguf").touch()
    fake.get_device_info.return_value = [device("CPU", "A processor")]
    monkeypatch.setenv("THINKPAUSE_CACHE", str(tmp_path))
    monkeypatch.setattr(engine, "_llama_cpp", lambda: fake)
    monkeypatch.setattr(engine.weights, "fetch", lambda name: tmp_path / "m.gguf")
    return fake


def device(kind, description):
    import xllamacpp

    kinds = xllamacpp.ggml_backend_dev_type
    return {"type": kinds[f"GGML_BACKEND_DEVICE_TYPE_{kind}"], "description": description}


def test_the_processor_is_named(bindings, capsys):
    engine.start("smollm3-3b")
    assert "on the CPU (A processor)" in capsys.readouterr().err


@pytest.mark.parametrize(("slots", "context"), [("", 16384), ("2", 16384), ("32", 65536)])
def test_more_slots_bring_more_context(bindings, monkeypatch, slots, context):
    monkeypatch.setenv("THINKPAUSE_SLOTS", slots)
    started, params = engine.start("smollm3-3b"), bindings.CommonParams()
    assert (params.n_parallel, params.n_ctx) == (int(slots or 8), context)
    assert len(started.slots._free) == params.n_parallel


@pytest.mark.parametrize(("slots", "cause"), [("257", "at most 256"), ("many", "whole number")])
def test_slots_that_cannot_be_had_are_refused_before_the_download(monkeypatch, slots, cause):
    monkeypatch.setenv("THINKPAUSE_SLOTS", slots)
    with pytest.raises(InputError, match=cause):
        open_model()


def test_a_gpu_is_named(bindings, capsys):
    bindings.get_device_info.return_value.append(device("GPU", "Apple M2"))
    engine.start("smollm3-3b")
    assert "on the GPU (Apple M2)" in capsys.readouterr().err


async def test_an_adopted_engine_is_not_loaded_again(monkeypatch):
    monkeypatch.setattr(embedded, "_engines", {})
    embedded.adopt(shared := {"SmolLM3-3B:Q4_0": ("http://127.0.0.1:9", "secret")})
    await (client := open_model()).connect()
    assert (client._url, embedded.running()) == ("http://127.0.0.1:9/v1", shared)


async def test_preparing_a_model_is_no_part_of_a_call(monkeypatch):
    clock = SimpleNamespace(now=10.0)

    def start(name, drafts):
        clock.now += 170
        return engine.Engine("http://127.0.0.1:9", "secret")

    monkeypatch.setattr(preparation, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(preparation, "_spans", type(preparation._spans)(list))
    monkeypatch.setattr(embedded, "_engines", {})
    monkeypatch.setattr(embedded, "_start", start)
    await (client := open_model()).connect()
    clock.now += 4
    assert [preparation.working_seconds(client.label, at) for at in (9, 50, 182)] == [5, 4, 2]
    assert preparation.working_seconds("another", 9) == 175
    assert preparation.prepared() == {client.label: 170}
