"""Starts llama.cpp's server inside this process, on loopback."""

import os
import secrets
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from thinkpause.errors import InputError, ModelError
from thinkpause.models import catalogue, weights
from thinkpause.models.progress import stage
from thinkpause.models.slots import Slots

SLOTS = 8
"""Requests served at once. A slot keeps its last prompt, so roles don't evict each other's."""
CONTEXT_TOKENS = 16384
"""Shared by the slots, for a model that the catalogue doesn't list."""
_MOST_SLOTS = 256
"""llama.cpp's limit."""
_THREADS, _PLAIN = "THINKPAUSE_THREADS", "THINKPAUSE_PLAIN"
_SLOTS, _SLOT_TOKENS = "THINKPAUSE_SLOTS", "THINKPAUSE_SLOT_TOKENS"
# Cut off with no word, a model goes on musing in its reply.
_OUT_OF_THOUGHT = "\n\nMy time to think is up, so I will now write the solution.\n"
_loading = threading.Lock()
"""llama.cpp sets up state for the whole process while a model loads."""


@dataclass
class Engine:
    address: str
    key: str
    server: Any = None
    """None where it runs in another process."""
    slots: Slots | None = None
    """None where llama.cpp chooses each request's slot."""

    def share(self) -> tuple[str, str]:
        """The address and key, for requests that will take slots without asking."""
        self.slots = None
        return self.address, self.key


def _setting(variable: str) -> int | None:
    chosen = os.environ.get(variable)
    if chosen and not (chosen.isdecimal() and int(chosen) > 0):
        raise InputError(f"{variable} should be a whole number above 0, not '{chosen}'")
    return int(chosen) if chosen else None


def check_variables() -> None:
    for variable in (_THREADS, _SLOT_TOKENS, _PLAIN):
        _setting(variable)
    if (slots := _setting(_SLOTS)) and slots > _MOST_SLOTS:
        raise InputError(f"{_SLOTS} can be at most {_MOST_SLOTS}, not {slots}")


@cache
def _llama_cpp() -> Any:
    from thinkpause.models.kernels import build

    # Threads that spin for long while they wait are many times slower beside another process.
    os.environ.setdefault("GOMP_SPINCOUNT", "2000")
    if not _setting(_PLAIN):
        build.load()
    try:
        return import_module("xllamacpp")
    except ImportError as error:
        fix = 'Install it again with pip install ".[local]".'
        if "libgomp" in str(error):
            fix = "Install OpenMP's library: libgomp1 on Debian and Ubuntu, libgomp on Fedora."
        raise ModelError(f"llama.cpp can't start: {error}. {fix}") from None


def _devices(bindings: Any) -> tuple[list[str], list[str]]:
    """The GPUs, which llama.cpp fills with as many layers as fit, and the processors."""
    found = [(one["type"].name, one["description"].strip()) for one in bindings.get_device_info()]
    gpus = [name for kind, name in found if kind.endswith("GPU")]
    return gpus, [name for kind, name in found if kind.endswith("CPU")]


def _parameters(bindings: Any, path: Path, context_tokens: int, key: str) -> Any:
    params = bindings.CommonParams()
    params.model.path = str(path)
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [key]
    params.n_parallel = slots = _setting(_SLOTS) or SLOTS
    params.n_ctx, params.kv_unified = context_tokens * max(slots, SLOTS) // SLOTS, True
    if own := _setting(_SLOT_TOKENS):
        params.n_ctx, params.kv_unified = own * slots, False
    params.sampling.reasoning_budget_message = _OUT_OF_THOUGHT
    params.endpoint_slots = True
    params.cache_ram_mib, params.verbosity, params.ui, params.warmup = 0, -1, False, False
    if threads := _setting(_THREADS):
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    return params


def _slots(params: Any, version: str, can_rewind: bool) -> Slots:
    """A saved opening serves only a model that can go back to any token, as the catalogue's can."""
    folder, file = weights.cache_folder().absolute() / "openings", os.stat(params.model.path)
    if can_rewind:
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            params.slot_save_path = f"{folder}{os.sep}"
            stamp = params.model.path, file.st_size, file.st_mtime, version, params.kv_unified
            return Slots(params.n_parallel, folder, repr(stamp))
    return Slots(params.n_parallel)


def _draft_from_earlier_text(bindings: Any, params: Any) -> None:
    """After eight tokens that any request has seen, try the three that followed them then.

    That brings back retracted steps. On a CPU every tried token costs, so shorter matches or
    longer drafts lose more on new text than they gain.
    """
    kinds, drafts = bindings.common_speculative_type, params.speculative.ngram_mod
    params.speculative.types = [kinds.COMMON_SPECULATIVE_TYPE_NGRAM_MOD]
    drafts.n_match, drafts.n_min, drafts.n_max = 8, 3, 3


def start(name: str, drafts: bool = True) -> Engine:
    """Download, convert and load the model called `name`.

    llama.cpp gives a drafted token a log probability of 0, so whoever needs those has no `drafts`.
    """
    from thinkpause.models.kernels import build

    with _loading:  # before the download, which a machine that can't run it is spared
        bindings = _llama_cpp()
    path, known = weights.fetch(name), catalogue.find(name)
    # Without a key, any web page open on this machine could use the server.
    key = secrets.token_hex(16)
    params = _parameters(bindings, path, known[0].context_tokens if known else CONTEXT_TOKENS, key)
    slots = None if _setting(_PLAIN) else _slots(params, bindings.__version__, bool(known))
    if drafts and known and not _setting(_PLAIN):
        _draft_from_earlier_text(bindings, params)
    try:
        with _loading:
            gpus, processors = _devices(bindings)
            if known and known[1] == "Q4_0" and not gpus:
                # These weights are copied into another layout, so a mapping doubles them.
                params.load_mode = bindings.llama_load_mode.LLAMA_LOAD_MODE_NONE
            device = f"the {'GPU' if gpus else 'CPU'} ({', '.join(gpus or processors)})"
            with stage(f"Loading {path.name} on {device}"):
                server = bindings.Server(params)
    except RuntimeError as error:
        raise ModelError(
            f"llama.cpp can't load {path}: {error}. If it is damaged, delete it and try again."
        ) from None
    build.halt_at_exit(server)
    return Engine(server.listening_address, key, server, slots)
