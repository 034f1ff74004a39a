"""Finds a model's GGUF file: on disk, on the Hugging Face hub, or by converting a checkpoint."""

import io
import json
import os
import re
import shutil
from collections import Counter
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from thinkpause.errors import InputError, ModelError
from thinkpause.models import catalogue
from thinkpause.models.catalogue import QUANTIZATIONS, Checkpoint
from thinkpause.models.progress import Tally, say, stage

# How llama.cpp's gguf-split names the parts of a large model.
_SPLIT = re.compile(r"(.*)-\d{5}-of-(\d{5})(\.gguf)", re.IGNORECASE)


def cache_folder() -> Path:
    return Path(os.environ.get("THINKPAUSE_CACHE") or user_cache_path("thinkpause"))


def is_embedded(name: str) -> bool:
    """Whether `name` is something that the embedded engine can load."""
    return catalogue.find(name) is not None or name.startswith("hf:") or _is_gguf(name)


def _is_gguf(name: str) -> bool:
    return name.lower().endswith(".gguf")


def _hub_file(name: str) -> tuple[str, str] | None:
    parts = name.removeprefix("hf:").split("/", 2)
    remote = name.startswith("hf:") or not Path(parts[0] or "/").expanduser().exists()
    return ("/".join(parts[:2]), parts[2]) if remote and len(parts) == 3 else None


def _parts(file: str) -> list[str]:
    """Every part of the model that `file` belongs to. llama.cpp is given the first."""
    if not (split := _SPLIT.fullmatch(file)) or not int(split[2]):
        return [file]
    return [f"{split[1]}-{at + 1:05}-of-{split[2]}{split[3]}" for at in range(int(split[2]))]


def validate(name: str) -> str:
    """The model's label, once it is known that the engine is installed and the name can work."""
    if not all(map(find_spec, ("xllamacpp", "gguf", "huggingface_hub", "safetensors"))):
        raise InputError(
            'the embedded model needs the extra "local": run pip install ".[local]" in a clone '
            "of thinkpause, or name an endpoint with --model and --base-url"
        )
    if found := catalogue.find(name):
        model, quantization = found
        if quantization not in QUANTIZATIONS:
            raise InputError(f"can't convert to {quantization}; choose Q4_0, Q5_0, Q8_0 or F16")
        return f"{model.name}:{quantization}"
    if _is_gguf(name) and _hub_file(name):
        return name
    if name.startswith("hf:"):
        raise InputError(f"'{name}' should name a file: hf:OWNER/REPO/FILE.gguf")
    if not Path(name).expanduser().is_file():
        raise InputError(f"no such model file: {name}")
    paths = [Path(part).expanduser() for part in _parts(name)]
    for path in paths:
        if not path.is_file():
            raise InputError(f"{name} is one of {len(paths)} parts, and {path.name} is missing")
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise InputError(f"{path} is not a GGUF file")
    return paths[0].name


def fetch(name: str) -> Path:
    """The file for a valid `name`. Only the first call for a model needs the network."""
    if found := catalogue.find(name):
        return _converted(*found)
    if remote := _hub_file(name):
        first, *_ = [_download(remote[0], part) for part in _parts(remote[1])]
        return first
    return Path(_parts(name)[0]).expanduser()


def _cached(repository: str, file: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(repository, file, revision=revision)
    return Path(found) if isinstance(found, str) else None


def _download(repository: str, file: str, revision: str | None = None) -> Path:
    from huggingface_hub import hf_hub_download

    if cached := _cached(repository, file, revision):
        return cached
    try:
        large = file.lower().endswith((".gguf", ".safetensors"))
        with stage(f"Downloading {file}") if large else nullcontext(Tally()) as tally:
            counter = _counter(tally)
            return Path(hf_hub_download(repository, file, revision=revision, tqdm_class=counter))
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(
            f"can't download {file} of {repository} from the Hugging Face hub: {cause}. "
            "Check the name, the network and the free disk space, then run the command again."
        ) from None


def _counter(tally: Tally) -> Any:
    """A progress bar, as the hub's client wants one, that only counts. Its own is mute in a log.

    A file stored with Xet gets two: one for the bytes received and one for those written.
    """
    from tqdm import tqdm

    bars: list[Any] = []

    class Counting(tqdm):  # type: ignore[misc]
        n: float

        def __init__(self, total: float | None = None, initial: float = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO())
            bars.append(self)
            tally.total = total or tally.total
            self.update(0)

        def update(self, n: float = 1) -> None:
            self.n += n
            tally.done = max(bar.n for bar in bars)

    return Counting


def _converted(model: Checkpoint, quantization: str) -> Path:
    folder = cache_folder() / "models"
    target = folder / f"{model.name}-{quantization}.gguf"
    if target.exists():
        return target
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ModelError(
            f"can't make {folder}: {error.strerror}. Set THINKPAUSE_CACHE to another folder."
        ) from None
    lock = FileLock(target.with_suffix(".lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        say(f"Waiting for another process that is preparing {model.name}.")
        lock.acquire()
    try:
        if not target.exists():
            _convert(model, quantization, target)
    finally:
        lock.release()
    return target


def _shards(model: Checkpoint) -> list[str]:
    if not model.sharded:
        return ["model.safetensors"]
    index = _download(model.repository, "model.safetensors.index.json", model.revision)
    return sorted(set(json.loads(index.read_bytes())["weight_map"].values()))


def _reserve(model: Checkpoint, shards: list[str], size: int, folder: Path) -> None:
    """Say how much disk is needed, and refuse now what would fail after the download."""
    from huggingface_hub.constants import HF_HUB_CACHE

    present = [_cached(model.repository, shard, model.revision) for shard in shards]
    have = sum(path.stat().st_size for path in present if path)
    download = 0 if all(present) else max(model.download_bytes - have, 0)
    say(
        f"Preparing {model.name}. This happens once, and needs {_gb(download + size)} of disk: "
        f"{_gb(download)} to download into {HF_HUB_CACHE}, and {_gb(size)} in {folder}."
    )
    needs = Counter[int]()
    for place, amount in ((Path(HF_HUB_CACHE), download), (folder, size)):
        nearest = next(path for path in (place, *place.absolute().parents) if path.exists())
        needs[disk := nearest.stat().st_dev] += amount
        if (free := shutil.disk_usage(nearest).free) < needs[disk]:
            raise ModelError(
                f"{model.name} needs {_gb(needs[disk])} on the disk of {place}, which has "
                f"{_gb(free)} free. Free some, or move HF_HOME and THINKPAUSE_CACHE."
            )


def _gb(size: int) -> str:
    return f"{size / 1e9:.1f} GB"


def _convert(model: Checkpoint, quantization: str, target: Path) -> None:
    from thinkpause.models import convert

    partial = target.with_suffix(".partial")
    partial.unlink(missing_ok=True)  # left by a process that was killed
    shards = _shards(model)
    _reserve(model, shards, model.file_bytes(quantization), target.parent)
    names = ["config.json", "tokenizer.json", model.template_file or "tokenizer_config.json"]
    files = {name: _download(model.repository, name, model.revision) for name in names + shards}
    try:
        with stage(f"Converting to {quantization}") as tally:
            tally.total = model.download_bytes
            convert.convert(model, files, partial, quantization, tally.advance)
        partial.replace(target)
    except Exception as error:
        raise ModelError(
            f"can't convert {model.name} into {target.parent}: {error}. "
            "Free some disk space, or set THINKPAUSE_CACHE to another folder."
        ) from None
    finally:
        partial.unlink(missing_ok=True)
