"""Compiles kernels.c for this processor, and has llama.cpp multiply with it where it is faster.

The engine's wheel calls its own functions through the dynamic linker, so on Linux a library that
was loaded first can stand in for them. The compiler is a wheel too, and takes about a second.
"""

import ctypes
import hashlib
import os
import platform
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thinkpause.models.progress import say
from thinkpause.models.weights import cache_folder

_SOURCE = Path(__file__).with_suffix(".c")
_OPTIONS = ("-O3", "-march=native", "-shared", "-fPIC", "-nostdlib", "-ffreestanding")
_TOKENS = {"gemm": 36, "gemv": 1}
"""The products, each with the tokens that it is tried on."""


def _features() -> list[str]:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        return []
    flags = re.search(r"^flags\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return sorted(flags[1].split()) if flags else []


def compiled(features: list[str]) -> Path:
    """One library for each kind of processor, since machines may share a cache folder."""
    name = hashlib.sha256(repr((_SOURCE.read_bytes(), _OPTIONS, features)).encode()).hexdigest()
    target = cache_folder() / "kernels" / f"{name[:16]}.so"
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=target.parent) as scratch:
            made = Path(scratch, target.name)
            caches = {"ZIG_GLOBAL_CACHE_DIR": scratch, "ZIG_LOCAL_CACHE_DIR": scratch}
            command = [sys.executable, "-P", "-m", "ziglang", "cc", *_OPTIONS, _SOURCE, "-o", made]
            done = subprocess.run(
                list(map(str, command)), env=os.environ | caches, capture_output=True, text=True
            )
            if done.returncode:
                raise OSError(done.stderr.strip().partition("\n")[0])
            made.replace(target)
    return target


def load() -> ctypes.CDLL | None:
    """Our kernels, where they can run. llama.cpp finds them only if it is imported afterwards."""
    try:
        if "xllamacpp" in sys.modules or not {"avx2", "fma", "f16c"} <= set(found := _features()):
            return None
        return ctypes.CDLL(str(compiled(found)), ctypes.RTLD_GLOBAL)
    except OSError as error:
        say(f"The engine will be slower, since its kernels can't be built here: {error}")
        return None


def choose(ours: ctypes.CDLL, engine: ctypes.CDLL) -> None:
    """Keep each product of ours that agrees with the engine's and is faster."""
    engine.ggml_cpu_init()
    for name, tokens in _TOKENS.items():
        theirs = getattr(engine, f"ggml_{name}_q4_0_8x8_q8_0", None)
        if theirs is None:
            continue
        expected, their_seconds = trial(theirs, tokens)
        result, seconds = trial(ours[f"thinkpause_{name}"], tokens)
        if seconds > their_seconds or not np.allclose(result, expected, 1e-4, 1.0):
            address = ctypes.cast(theirs, ctypes.c_void_p).value
            ctypes.c_void_p.in_dll(ours, f"chosen_{name}").value = address


def trial(
    product: Any, tokens: int, length: int = 2112, rows: int = 128
) -> tuple[NDArray[np.float32], float]:
    """What `product` makes of fixed random blocks, and its best time."""
    random = np.random.default_rng(0)

    def blocks(count: int, group: int, size: int) -> NDArray[np.int8]:
        shape = count // group * length // 32, group
        scales = random.uniform(-1, 1, shape).astype(np.float16).view(np.int8)
        return np.hstack([scales, random.integers(-127, 128, (shape[0], group * size), np.int8)])

    weights, values = blocks(rows, 8, 16), blocks(tokens, min(tokens, 4), 32)
    result, times = np.zeros((tokens, rows), np.float32), []
    operands = result.ctypes, ctypes.c_size_t(rows), weights.ctypes, values.ctypes
    for _ in range(9):
        began = time.perf_counter()
        product(length, *operands, tokens, rows)
        times.append(time.perf_counter() - began)
    return result, min(times)
