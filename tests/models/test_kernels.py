import subprocess
import sys
from pathlib import Path

import pytest

from thinkpause.models.kernels import build

pytestmark = pytest.mark.skipif(not build.features(), reason="needs Linux and AVX2")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return str(tmp_path_factory.mktemp("cache"))


def run(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), done.stderr


@pytest.mark.parametrize(
    ("processor", "flag"),
    [
        ("haswell", "avx2"),
        ("haswell+avxvnni", "avx_vnni"),
        ("cascadelake", "avx512_vnni"),
        ("native", "avx2"),
    ],
)
def test_the_kernels_agree_with_numpy(monkeypatch, folder, processor, flag):
    if flag not in build.features():
        pytest.skip(f"needs {flag}")
    monkeypatch.setenv("THINKPAUSE_CACHE", folder)
    assert run(Path(__file__).with_name("kernel_cases.py"), processor) == ("all agree", "")


WRONG = """
import ctypes
from thinkpause.models.kernels import build, trial
compute = trial.Graph.compute

def slipping(graph, result):
    return compute(graph, result) * (1 if taken("attention") < 0 else 1.03)

def taken(name):
    return ctypes.c_int.in_dll(ctypes.CDLL(build.compiled("native")), f"{name}_operation").value

trial.Graph.compute = slipping
print(build.load(), taken("product") >= 0, taken("attention") >= 0)
"""


def test_a_kernel_that_disagrees_with_the_engine_is_left_unused(monkeypatch, folder):
    monkeypatch.setenv("THINKPAUSE_CACHE", folder)
    printed, said = run("-c", WRONG)
    assert printed == "None True False" and "the attention differs" in said


def test_kernels_that_cannot_be_built_cost_only_speed(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("THINKPAUSE_CACHE", str(tmp_path))
    monkeypatch.delitem(sys.modules, "xllamacpp", raising=False)
    monkeypatch.setattr(build, "_SOURCES", tmp_path)
    (tmp_path / "broken.c").write_text("#error no such processor")
    assert build.load() is None
    assert "will be slower" in (said := capsys.readouterr().err) and "no such processor" in said
    assert not list((tmp_path / "kernels").iterdir())


SPY = """
import asyncio, ctypes
from autogen_core.models import UserMessage
from thinkpause import open_model
from thinkpause.models.kernels import build

client = open_model("smollm2-135m:Q4_0", max_tokens=7)
asyncio.run(client.connect())  # first, since it holds the GIL while it computes
ours, left = ctypes.CDLL(build.compiled("native")), set()
kind = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p, ctypes.c_void_p)
pointer = ctypes.c_void_p.in_dll(ours, "their_ggml_cpu_extra_compute_forward")
if pointer.value:
    theirs, ours.ggml_op_desc.restype = kind(pointer.value), ctypes.c_char_p

    @kind
    def spy(thread, result):
        left.add(ours.ggml_op_desc(ctypes.c_void_p(result)))
        return theirs(thread, result)

    pointer.value = ctypes.cast(spy, ctypes.c_void_p).value
question = UserMessage(content="What is the capital of France?", source="user")
reply = asyncio.run(client.create([question]))
print(b"ROPE" in left and b"FLASH_ATTN_EXT" not in left, reply.content)
"""


@pytest.mark.engine
def test_the_real_engine_calls_the_kernels_and_writes_the_same(monkeypatch):
    monkeypatch.setenv("THINKPAUSE_THREADS", "1")
    used, reply = run("-c", SPY)[0].split(" ", 1)
    monkeypatch.setenv("THINKPAUSE_PLAIN", "1")
    assert (used, run("-c", SPY)[0]) == ("True", f"False {reply}") and "Paris" in reply


LEAVING = """
import json, sys, threading, urllib.request
from thinkpause.models import engine

running, writing = engine.start("smollm2-135m:Q4_0"), threading.Event()

def ask():
    body = json.dumps({"prompt": "1, 2,", "n_predict": 4000, "ignore_eos": True, "stream": True})
    key = {"Authorization": f"Bearer {running.key}"}
    request = urllib.request.Request(f"{running.address}/completion", body.encode(), key)
    for _ in urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request):
        writing.set()

threading.Thread(target=ask, daemon=True).start()
writing.wait()
sys.exit(7)
"""


@pytest.mark.engine
def test_a_process_can_end_while_its_engine_writes():
    assert subprocess.run([sys.executable, "-c", LEAVING], timeout=120).returncode == 7
