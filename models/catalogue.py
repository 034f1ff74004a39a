"""The models that can be embedded by name. Another one with Llama's layers is one more row."""

from collections.abc import Mapping
from dataclasses import dataclass, field

QUANTIZATIONS = {"Q4_0": 4.5, "Q5_0": 5.5, "Q8_0": 8.5, "F16": 16}
"""Bits for each weight."""
REPLY_TOKENS = 1024


@dataclass(frozen=True)
class Checkpoint:
    """A model on the Hugging Face hub, and what llama.cpp needs to know of it."""

    repository: str
    revision: str
    """The commit that is downloaded, so that everyone converts the same weights and template."""
    architecture: str
    """GGUF's `general.architecture`."""
    pre_tokenizer: str
    """GGUF's `tokenizer.ggml.pre`."""
    weights: float
    """In billions."""
    quantization: str = "Q4_0"
    sharded: bool = True
    template_file: str | None = None
    """Where the chat template is, if not in `tokenizer_config.json`."""
    scales: Mapping[str, str] = field(default_factory=dict)
    """Further GGUF keys, each with the key of `config.json` that holds its value."""
    template_edits: Mapping[str, str] = field(default_factory=dict)
    """Text of the chat template, each with what replaces it."""
    thinks: bool = False
    """Whether its template takes `enable_thinking`."""
    reply_tokens: int = REPLY_TOKENS
    context_tokens: int = 16384
    verifies: bool = True
    """Whether it solves well enough for its own working to be evidence."""

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]

    @property
    def download_bytes(self) -> int:
        return int(self.weights * 2e9)

    def file_bytes(self, quantization: str) -> int:
        """An estimate that errs high, since the embedding is kept at 8 bits."""
        return int(self.weights * 1e9 * QUANTIZATIONS[quantization] / 8 * 1.1)


def _smollm2(size: str, weights: float, revision: str) -> Checkpoint:
    repository = f"HuggingFaceTB/SmolLM2-{size}-Instruct"
    return Checkpoint(
        repository,
        revision,
        "llama",
        "smollm",
        weights,
        "Q8_0",
        False,
        reply_tokens=512,
        context_tokens=8192,
        verifies=False,
    )


_THINK = (
    "Explore the question through a systematic thinking process before you reply. Structure your "
    "response in two sections, Thought and Solution, in this format: <think> Thought section "
    "</think> Solution section. In the Thought section, detail your reasoning process in steps."
)
CHECKPOINTS = (
    Checkpoint(
        "HuggingFaceTB/SmolLM3-3B",
        "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
        "smollm3",
        "smaug-bpe",
        3.08,
        template_file="chat_template.jinja",
        # Its template tells it how to think only if there is no system message, and else it won't.
        template_edits={
            'custom_instructions + "\\n\\n"': 'custom_instructions + "\\n\\n" + '
            f'("{_THINK}" if reasoning_mode == "/think" else "")'
        },
        thinks=True,
    ),
    Checkpoint(
        "ibm-granite/granite-3.3-2b-instruct",
        "707f574c62054322f6b5b04b6d075f0a8f05e0f0",
        "granite",
        "refact",
        2.54,
        scales={
            "attention.scale": "attention_multiplier",
            "embedding_scale": "embedding_multiplier",
            "residual_scale": "residual_multiplier",
            "logit_scale": "logits_scaling",
        },
        # Seeing these words, llama.cpp wraps a prefill in tags that then close inside the reply.
        template_edits={"Write your thoughts between <think></think> and write": "Write"},
    ),
    _smollm2("1.7B", 1.71, "31b70e2e869a7173562077fd711b654946d38674"),
    _smollm2("360M", 0.36, "a10cc1512eabd3dde888204e902eca88bddb4951"),
    _smollm2("135M", 0.135, "12fd25f77366fa6b3b4b768ec3050bf629380bac"),
)
DEFAULT = CHECKPOINTS[0]


def find(name: str) -> tuple[Checkpoint, str] | None:
    """The checkpoint and quantization in a name such as `smollm3-3b:Q8_0`."""
    stem, _, chosen = name.removeprefix("hf:").lower().partition(":")
    for known in CHECKPOINTS:
        spellings = (known.repository.lower(), known.name.lower())
        if any(stem in (full, full.removesuffix("-instruct")) for full in spellings):
            return known, chosen.upper() or known.quantization
    return None
