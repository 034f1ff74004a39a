"""Writes a checkpoint with Llama's layers as a GGUF file, without PyTorch."""

import json
import math
import os
import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing
from datetime import date
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16, which the checkpoint is stored in)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from thinkpause.models.catalogue import Checkpoint

_ROWS_AT_ONCE = 128
_THREADS = 2
"""NumPy holds the interpreter's lock for much of this work."""
_TODAY = re.compile(r"""strftime_now\((["'])(.*?)\1\)""")
_TEMPLATE_DATE = date(2025, 7, 8)


def convert(
    model: Checkpoint,
    files: Mapping[str, Path],
    target: Path,
    quantization: str,
    advance: Callable[[int], None],
) -> None:
    """Convert a checkpoint's files, calling `advance` with the bytes that each tensor took."""
    config = _read(files["config.json"])
    writer = gguf.GGUFWriter(target, model.architecture)
    _add_shape(writer, config)
    for key, source in model.scales.items():
        writer.add_float32(f"{model.architecture}.{key}", config[source])
    _add_tokenizer(writer, model, files, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    # The header lists every tensor, so each can then be written as soon as it has been made.
    plan = []
    for shard, key, shape in _tensors(files):
        # The embedding is also the output layer, where rounding changes tokens most.
        chosen = "F32" if len(shape) == 1 else "Q8_0" if "embed" in key else quantization
        kind = gguf.GGMLQuantizationType[chosen]
        size = math.prod(gguf.quant_shape_to_byte_shape(shape, kind))
        name = str(names.get_name(key, try_suffixes=(".weight",)))
        writer.add_tensor_info(name, shape, np.dtype(np.float32), size, kind)
        plan.append((shard, key, kind))
    with closing(writer), ThreadPoolExecutor(min(os.cpu_count() or 1, _THREADS)) as pool:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for shard, key, kind in plan:
            weights = _tensor(shard, key, config)
            writer.write_tensor_data(_quantized(weights, kind, pool))
            advance(weights.nbytes)


def _read(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def _tensors(files: Mapping[str, Path]) -> Iterator[tuple[Path, str, list[int]]]:
    for name, path in files.items():
        if name.endswith(".safetensors"):
            with safe_open(path, framework="numpy") as shard:
                for key in list(shard.keys()):
                    yield path, key, shard.get_slice(key).get_shape()


def _tensor(path: Path, key: str, config: dict[str, Any]) -> NDArray[Any]:
    # An open shard keeps in memory every page that has been read from it.
    with safe_open(path, framework="numpy") as shard:
        weights: NDArray[Any] = shard.get_tensor(key)
    if key.endswith("q_proj.weight"):
        return _interleave(weights, config["num_attention_heads"])
    if key.endswith("k_proj.weight"):
        return _interleave(weights, config["num_key_value_heads"])
    return weights


def _quantized(
    weights: NDArray[Any], kind: gguf.GGMLQuantizationType, pool: Executor
) -> NDArray[Any]:
    """A few rows at a time, so that no tensor is ever held whole in 32 bits."""

    def part(at: int) -> NDArray[Any]:
        return gguf.quantize(weights[at : at + _ROWS_AT_ONCE].astype(np.float32), kind)

    return np.concatenate(list(pool.map(part, range(0, len(weights), _ROWS_AT_ONCE))))


def _interleave(weights: NDArray[Any], heads: int) -> NDArray[Any]:
    """llama.cpp rotates neighbouring rows; the checkpoint pairs each head's two halves."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(float(config["rope_theta"]))
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _add_tokenizer(
    writer: gguf.GGUFWriter, model: Checkpoint, files: Mapping[str, Path], config: dict[str, Any]
) -> None:
    tokenizer, kinds = _read(files["tokenizer.json"]), gguf.TokenType
    known = {at: (token, kinds.NORMAL) for token, at in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        # A control token is left out of a reply's text, where `<think>` has to show.
        kind = kinds.CONTROL if added["special"] else kinds.USER_DEFINED
        known[added["id"]] = added["content"], kind
    tokens = [known.get(at, (f"[PAD{at}]", kinds.UNUSED)) for at in range(config["vocab_size"])]
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(model.pre_tokenizer)
    writer.add_token_list([token for token, _ in tokens])
    writer.add_token_types([kind for _, kind in tokens])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_template(model, files))


def _template(model: Checkpoint, files: Mapping[str, Path]) -> str:
    """With today's date in its prompt, a model would answer differently from day to day."""
    if model.template_file:
        text = files[model.template_file].read_text(encoding="utf-8")
    else:
        text = _read(files["tokenizer_config.json"])["chat_template"]
    for old, new in model.template_edits.items():
        text = text.replace(old, new)
    return _TODAY.sub(lambda found: repr(_TEMPLATE_DATE.strftime(found[2])), text)
