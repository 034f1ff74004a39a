"""Compiles the C files beside this one for this processor, and loads them ahead of llama.cpp.

The engine's wheel calls its own functions through the dynamic linker. So on Linux a library that
depends on it, and is loaded first, can stand in for them. The compiler is a wheel too.
"""

import ctypes
import hashlib
import os
import platform
import re
import subprocess
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from thinkpause.models.kernels import trial
from thinkpause.models.progress import say
from thinkpause.models.weights import cache_folder

_SOURCES = Path(__file__).parent
_OPTIONS = ("-O3", "-shared", "-fPIC", "-nostdlib", "-ffreestanding")
_HOOKS = ("ggml_cpu_extra_compute_forward", "ggml_aligned_malloc")
_ARCH_PRCTL, _REQUEST_PERMISSION, _TILE_DATA = 158, 0x1023, 18
_loaded: list[ctypes.CDLL] = []


def features() -> list[str]:
    """The processor's flags, or none where the kernels can't run."""
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        return []
    line = re.search(r"^flags\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    flags = sorted(line[1].split()) if line else []
    return flags if {"avx2", "fma", "f16c"} <= set(flags) else []


def _engine_file() -> str:
    """Found without importing it, which would bind its functions to its own."""
    package = find_spec("xllamacpp")
    module = package and PathFinder.find_spec("xllamacpp", package.submodule_search_locations)
    if not (module and module.origin):
        raise OSError("xllamacpp is not installed")
    return module.origin


def compiled(processor: str) -> Path:
    """One library for each kind of processor and each engine, since they may share a cache."""
    sources, engine = sorted(_SOURCES.glob("*.[ch]")), _engine_file()
    key = [source.read_bytes() for source in sources], _OPTIONS, processor, features(), engine
    name = hashlib.sha256(repr(key).encode()).hexdigest()
    target = cache_folder() / "kernels" / f"{name[:16]}.so"
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=target.parent) as scratch:
            made = Path(scratch, target.name)
            caches = {"ZIG_GLOBAL_CACHE_DIR": scratch, "ZIG_LOCAL_CACHE_DIR": scratch}
            command = [sys.executable, "-P", "-m", "ziglang", "cc", f"-march={processor}"]
            command += [*_OPTIONS, *(str(file) for file in sources if file.suffix == ".c")]
            command += [engine, "-Xlinker", "-rpath", "-Xlinker", os.path.dirname(engine)]
            done = subprocess.run(
                [*command, "-o", made], env=os.environ | caches, capture_output=True, text=True
            )
            if done.returncode:
                raise OSError(done.stderr.strip().partition("\n")[0])
            made.replace(target)
    return target


def load(processor: str = "native") -> ctypes.CDLL | None:
    """Put the kernels to work, where they can run. It must come before llama.cpp is imported."""
    try:
        if "xllamacpp" in sys.modules or not (flags := features()):
            return None
        ours, engine = ctypes.CDLL(str(compiled(processor))), ctypes.CDLL(_engine_file())
        for hook in (hook for hook in _HOOKS if hasattr(engine, hook)):
            theirs = ctypes.cast(engine[hook], ctypes.c_void_p).value
            ctypes.c_void_p.in_dll(ours, f"their_{hook}").value = theirs
        _loaded.append(ours)
        if "amx_bf16" in flags:
            refused = ctypes.CDLL(None).syscall(_ARCH_PRCTL, _REQUEST_PERMISSION, _TILE_DATA)
            ctypes.c_int.in_dll(ours, "may_use_tiles").value = not refused
        trial.adopt(ours)
    except (OSError, AttributeError) as error:  # the second if llama.cpp has lost a function
        say(f"The engine will be slower, since its kernels can't be used here: {error}")
        return None
    return ours


def halt_at_exit(server: object) -> None:
    """Let the process end while `server` is at work, as it is after Ctrl-C.

    Freeing it would wait for its requests. Left running, it crashes once llama.cpp's tables have
    been destroyed. So it is never freed, and its threads are halted before that.
    """
    for ours in _loaded:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(server))
        ctypes.CDLL(None)["__cxa_atexit"](ours.halt, None, None)
