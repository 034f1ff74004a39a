"""Writes a SmolLM2 checkpoint as a GGUF file, without PyTorch."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16, which the checkpoint is stored in)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


def convert(
    files: dict[str, Path], target: Path, quantization: str, tick: Callable[[int], None]
) -> None:
    """Convert a checkpoint's `FILES`, calling `tick(total)` after each tensor."""
    config = _read(files["config.json"])
    writer = gguf.GGUFWriter(target, "llama")
    _add_shape(writer, config)
    _add_tokenizer(writer, files, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with safe_open(files["model.safetensors"], framework="numpy") as checkpoint:
        keys = list(checkpoint.keys())
        for key in keys:
            weights = checkpoint.get_tensor(key).astype(np.float32)
            if key.endswith("q_proj.weight"):
                weights = _interleave(weights, config["num_attention_heads"])
            elif key.endswith("k_proj.weight"):
                weights = _interleave(weights, config["num_key_value_heads"])
            name = str(names.get_name(key, try_suffixes=(".weight",)))
            if weights.ndim == 1:
                writer.add_tensor(name, weights)
            else:
                # The embedding is also the output layer, where rounding changes tokens most.
                kind = gguf.GGMLQuantizationType["Q8_0" if "embed" in key else quantization]
                writer.add_tensor(name, gguf.quantize(weights, kind), raw_dtype=kind)
            tick(len(keys))
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _read(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def _interleave(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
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


def _add_tokenizer(writer: gguf.GGUFWriter, files: dict[str, Path], config: dict[str, Any]) -> None:
    tokenizer = _read(files["tokenizer.json"])
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_read(files["tokenizer_config.json"])["chat_template"])
