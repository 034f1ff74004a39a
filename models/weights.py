"""Finds a model's GGUF file: on disk, on the Hugging Face hub, or by converting a checkpoint."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from thinkpause.errors import InputError, ModelError

DEFAULT = "SmolLM2-1.7B-Instruct"
_CHECKPOINTS = (DEFAULT, "SmolLM2-360M-Instruct", "SmolLM2-135M-Instruct")
_QUANTIZATION = "Q8_0"
_OWNER = "HuggingFaceTB"


def is_embedded(name: str) -> bool:
    """Whether `name` is something that the embedded engine can load."""
    return _checkpoint(name) is not None or name.startswith("hf:") or _is_gguf(name)


def _is_gguf(name: str) -> bool:
    return name.lower().endswith(".gguf")


def _checkpoint(name: str) -> tuple[str, str] | None:
    """The checkpoint and quantization in a name such as `smollm2-1.7b:Q4_0`."""
    stem, _, chosen = name.removeprefix("hf:").removeprefix(f"{_OWNER}/").partition(":")
    for known in _CHECKPOINTS:
        if stem.lower() in (known.lower(), known.lower().removesuffix("-instruct")):
            return known, chosen.upper() or _QUANTIZATION
    return None


def _hub_file(name: str) -> tuple[str, str] | None:
    parts = name.removeprefix("hf:").split("/", 2)
    remote = name.startswith("hf:") or not Path(parts[0] or "/").expanduser().exists()
    return ("/".join(parts[:2]), parts[2]) if remote and len(parts) == 3 else None


def validate(name: str) -> str:
    """The model's label, once it is known that the engine is installed and the name can work."""
    if not all(map(find_spec, ("xllamacpp", "gguf", "huggingface_hub", "safetensors"))):
        raise InputError(
            'the embedded model needs the extra "local": run pip install ".[local]" in a clone '
            "of thinkpause, or name an endpoint with --model and --base-url"
        )
    if checkpoint := _checkpoint(name):
        if checkpoint[1] not in ("Q4_0", "Q5_0", "Q8_0", "F16"):
            raise InputError(f"can't convert to {checkpoint[1]}; choose Q4_0, Q5_0, Q8_0 or F16")
        return ":".join(checkpoint)
    if _is_gguf(name) and _hub_file(name):
        return name
    if name.startswith("hf:"):
        raise InputError(f"'{name}' should name a file: hf:OWNER/REPO/FILE.gguf")
    path = Path(name).expanduser()
    if not path.is_file():
        raise InputError(f"no such model file: {name}")
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise InputError(f"{name} is not a GGUF file")
    return path.name


def fetch(name: str) -> Path:
    """The file for a valid `name`. Only the first call for a model needs the network."""
    if checkpoint := _checkpoint(name):
        return _converted(*checkpoint)
    if remote := _hub_file(name):
        return _download(*remote)
    return Path(name).expanduser()


def _download(repository: str, file: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(repository, file), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(repository, file))
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(
            f"can't download {file} of {repository} from the Hugging Face hub: {cause}. "
            "Check the name, the network and the free disk space, then run the command again."
        ) from None


def _converted(checkpoint: str, quantization: str) -> Path:
    folder = Path(os.environ.get("THINKPAUSE_CACHE") or user_cache_path("thinkpause")) / "models"
    target = folder / f"{checkpoint}-{quantization}.gguf"
    if target.exists():
        return target
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(target.with_suffix(".lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print(f"Waiting for another process that is preparing {checkpoint}.", file=sys.stderr)
        lock.acquire()
    try:
        if not target.exists():
            print(f"Preparing {checkpoint}. This happens once.", file=sys.stderr)
            _convert(checkpoint, quantization, target)
    finally:
        lock.release()
    return target


def _convert(checkpoint: str, quantization: str, target: Path) -> None:
    from tqdm import tqdm

    from thinkpause.models import convert

    files = {file: _download(f"{_OWNER}/{checkpoint}", file) for file in convert.FILES}
    partial = target.with_suffix(".partial")
    try:
        with tqdm(desc="Converting", unit=" tensors", leave=False) as bar:

            def tick(total: int) -> None:
                bar.total = total
                bar.update()

            convert.convert(files, partial, quantization, tick)
        partial.replace(target)
    except Exception as error:
        raise ModelError(
            f"can't convert {checkpoint} into {target.parent}: {error}. "
            "Free some disk space, or set THINKPAUSE_CACHE to another folder."
        ) from None
    finally:
        partial.unlink(missing_ok=True)
