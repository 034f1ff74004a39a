"""The time that went on downloading, converting and loading models, which is no role's."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

_spans: defaultdict[str, list[list[float]]] = defaultdict(list)


@contextmanager
def preparing(label: str) -> Iterator[None]:
    _spans[label].append(span := [time.monotonic(), math.inf])
    try:
        yield
    finally:
        span[1] = time.monotonic()


def _within(label: str, began: float, ended: float) -> float:
    return sum(max(min(end, ended) - max(start, began), 0) for start, end in _spans.get(label, ()))


def working_seconds(label: str, began: float, ended: float | None = None) -> float:
    """A call's length by `time.monotonic`, less its wait for the model called `label`."""
    ended = ended or time.monotonic()
    return max(ended - began - _within(label, began, ended), 0)


def prepared() -> dict[str, float]:
    """The seconds that this process has spent on each model."""
    return {label: _within(label, -math.inf, time.monotonic()) for label in list(_spans)}
