"""The shape that a model's review is asked to have."""

from functools import lru_cache
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

_SCORES = range(11)
_Kind = Literal["logic", "sign", "variable", "formula", "plausibility"]


def _one_of(values: tuple[int, ...]) -> Any:
    return Literal[values]


@lru_cache(maxsize=256)
def scoresheet(numbers: tuple[int, ...], threshold: float) -> type[BaseModel]:
    """An entry for each numbered step. One that scores under `threshold` must say where and why.

    Left free, a small model scores other steps than those asked about, and marks a step down
    without a word. Neither review can be used, so a server that enforces schemas rules both out.
    """
    step = _one_of(numbers) if numbers else int
    grounds: dict[str, Any] = {"kind": _Kind, "quote": str, "reason": str}
    entry: Any = None
    for name, scores, fields in (
        ("Sound", tuple(score for score in _SCORES if score >= threshold), {}),
        ("Faulty", tuple(score for score in _SCORES if score < threshold), grounds),
    ):
        if scores:
            shape = create_model(name, step=step, score=_one_of(scores), **fields)
            entry = shape if entry is None else entry | shape
    size = Field(min_length=len(numbers), max_length=len(numbers) or None)
    return create_model("Scores", steps=(list[entry], size))
