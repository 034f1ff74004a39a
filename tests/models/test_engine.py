import ctypes
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import gguf
import numpy as np
import pytest

from thinkpause import open_model
from thinkpause.models import embedded, engine, kernels, preparation

needs_kernels = pytest.mark.skipif(
    not {"avx2", "fma", "f16c"} <= set(kernels._features()), reason="needs Linux and AVX2"
)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("THINKPAUSE_CACHE", str(tmp_path_factory.mktemp("cache")))
        return ctypes.CDLL(str(kernels.compiled(kernels._features())))


@pytest.fixture(scope="module")
def wheel():
    found = ctypes.CDLL(engine._llama_cpp().xllamacpp.__file__)
    found.ggml_cpu_init()
    return found


def interleaved(blocks, group):
    """Rows of quantized blocks as llama.cpp repacks them: the scales, then 8 bytes in turn."""
    rows, width, _ = blocks.shape
    grouped = blocks.reshape(rows // group, group, width, -1).swapaxes(1, 2)
    scales = grouped[..., :2].reshape(rows // group, width, -1)
    values = grouped[..., 2:].reshape(rows // group, width, group, -1, 8).swapaxes(2, 3)
    values = values.reshape(rows // group, width, -1) ^ np.uint8(0x88 if group == 8 else 0)
    return np.ascontiguousarray(np.concatenate([scales, values], axis=2))


@needs_kernels
@pytest.mark.parametrize("extreme", [False, True])
@pytest.mark.parametrize(("tokens", "length"), [(1, 32), (1, 4128), (4, 64), (68, 2080)])
def test_the_kernels_multiply(library, tokens, length, extreme):
    random, kinds = np.random.default_rng(1), gguf.GGMLQuantizationType
    weights = gguf.quantize(random.normal(size=(24, length)), kinds.Q4_0)
    values = gguf.quantize(random.normal(size=(tokens, length)), kinds.Q8_0)
    blocks = weights.reshape(24, -1, 18), values.reshape(tokens, -1, 34)
    if extreme:  # the largest sums that 16 bits have to hold
        blocks[0][..., 2:], blocks[1][:, ::2, 2:], blocks[1][:, 1::2, 2:] = 0xFF, 0x7F, 0x80
    expected = gguf.dequantize(values, kinds.Q8_0) @ gguf.dequantize(weights, kinds.Q4_0).T
    left, right = interleaved(blocks[0], 8), interleaved(blocks[1], min(tokens, 4))
    out = np.full((tokens, 32), 7, np.float32)
    product = library.thinkpause_gemm if tokens > 1 else library.thinkpause_gemv
    product(length, out.ctypes, ctypes.c_size_t(32), left.ctypes, right.ctypes, tokens, 24)
    assert out[:, :24] == pytest.approx(expected, abs=0.01)
    assert (out[:, 24:] == 7).all()


@needs_kernels
@pytest.mark.parametrize(
    ("error", "seconds", "kept"), [(0, 0.5, True), (0, 2, False), (100, 0.5, False)]
)
def test_a_kernel_is_kept_only_if_right_and_faster(
    library, wheel, monkeypatch, error, seconds, kept
):
    trial = kernels.trial

    def rigged(product, tokens):
        ours = product.__name__.startswith("thinkpause")
        return trial(product, tokens)[0] + error * ours, seconds if ours else 1

    def address(function):
        return ctypes.cast(function, ctypes.c_void_p).value

    monkeypatch.setattr(kernels, "trial", rigged)
    chosen = {name: ctypes.c_void_p.in_dll(library, f"chosen_{name}") for name in ("gemm", "gemv")}
    for name, pointer in chosen.items():
        pointer.value = address(library[f"thinkpause_{name}"])
    kernels.choose(library, wheel)
    for name, pointer in chosen.items():
        wanted = library[f"thinkpause_{name}"] if kept else wheel[f"ggml_{name}_q4_0_8x8_q8_0"]
        assert pointer.value == address(wanted)


@needs_kernels
def test_kernels_that_cannot_be_built_cost_only_speed(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("THINKPAUSE_CACHE", str(tmp_path))
    monkeypatch.delitem(sys.modules, "xllamacpp", raising=False)
    monkeypatch.setattr(kernels, "_SOURCE", tmp_path / "broken.c")
    (tmp_path / "broken.c").write_text("#error no such processor")
    assert kernels.load() is None
    assert "will be slower" in (said := capsys.readouterr().err) and "no such processor" in said
    assert not list((tmp_path / "kernels").iterdir())


@pytest.fixture
def bindings(monkeypatch, tmp_path):
    """Stands in for llama.cpp on a machine with AVX-512."""
    fake = MagicMock(__version__="1")
    (tmp_path / "m.gguf").touch()
    fake.get_system_info.return_value = "CPU : AVX2 = 1 | "
    fake.get_device_info.return_value = [device("CPU", "A processor")]
    monkeypatch.setenv("THINKPAUSE_CACHE", str(tmp_path))
    monkeypatch.setattr(engine, "_llama_cpp", lambda: fake)
    monkeypatch.setattr(engine.weights, "fetch", lambda name: tmp_path / "m.gguf")
    monkeypatch.setattr(np, "show_config", lambda mode: {"SIMD Extensions": {"found": ["X86_V4"]}})
    return fake


def device(kind, description):
    import xllamacpp

    kinds = xllamacpp.ggml_backend_dev_type
    return {"type": kinds[f"GGML_BACKEND_DEVICE_TYPE_{kind}"], "description": description}


def test_a_build_is_suggested_once(bindings, capsys):
    engine.start("smollm3-3b")
    engine.start("smollm3-3b")
    said = capsys.readouterr().err
    assert said.count(engine.LOCAL_BUILD) == 1 and "on the CPU (A processor)" in said


def test_a_local_build_needs_no_suggestion(bindings, capsys):
    bindings.get_system_info.return_value += "AVX512 = 1 | "
    engine.start("smollm3-3b")
    assert engine.LOCAL_BUILD not in capsys.readouterr().err


def test_a_gpu_is_named(bindings, capsys):
    bindings.get_device_info.return_value.append(device("GPU", "Apple M2"))
    engine.start("smollm3-3b")
    said = capsys.readouterr().err
    assert "on the GPU (Apple M2)" in said and engine.LOCAL_BUILD not in said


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


SPY = """
import asyncio, ctypes
from autogen_core.models import UserMessage
from thinkpause import open_model
from thinkpause.models import engine, kernels

engine._llama_cpp()
ours, calls = ctypes.CDLL(str(kernels.compiled(kernels._features()))), []
pointer, number = ctypes.c_void_p, ctypes.c_int
kind = ctypes.CFUNCTYPE(None, number, pointer, ctypes.c_size_t, pointer, pointer, number, number)
gemm = kind(("thinkpause_gemm", ours))
spy = kind(lambda *given: calls.append(gemm(*given)))
pointer.in_dll(ours, "chosen_gemm").value = ctypes.cast(spy, pointer).value
question = UserMessage(content="What is the capital of France?", source="user")
reply = asyncio.run(open_model("smollm2-135m:Q4_0", max_tokens=12).create([question]))
print(bool(calls), reply.content)
"""


@needs_kernels
@pytest.mark.engine
def test_the_real_engine_calls_the_kernels_and_writes_the_same(monkeypatch):
    def run():
        return subprocess.check_output([sys.executable, "-c", SPY], text=True).split(" ", 1)

    tuned = run()
    monkeypatch.setenv("THINKPAUSE_PLAIN", "1")
    assert (tuned[0], run()) == ("True", ["False", tuned[1]]) and "Paris" in tuned[1]
