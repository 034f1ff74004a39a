"""Holds the kernels against NumPy. It is a program, since they must load before llama.cpp does."""

import ctypes
import sys
from itertools import product

import gguf
import numpy as np

from thinkpause.models.kernels import build, trial
from thinkpause.models.kernels.trial import Kind

ours, random = build.load(sys.argv[1]), np.random.default_rng(1)
POOL, SHARED = np.zeros(1 << 13, np.int8), np.zeros(1 << 20, np.int8)
ALONE = np.array([1 << 32, SHARED.nbytes, SHARED.ctypes.data, POOL.ctypes.data], np.uint64)
ours.multiply.restype = ours.attend.restype = ctypes.c_bool


def draw(*shape):
    return random.standard_normal(shape, np.float32)


def stored(values, kind):
    return gguf.dequantize(gguf.quantize(values, kind), kind)


def check_product(kind, rows, length, count, extreme=False):
    weights, tokens = draw(rows, length), draw(count, length)
    if extreme:  # the largest sums that 16 bits have to hold
        weights[:], tokens[:] = 7, 127
        weights[:, ::32] = -8
    expected = tokens @ stored(weights, kind).T
    with trial.graph_of(ours) as graph:
        result = graph.product(weights, kind, tokens)
        found = graph.compute(result)
        assert np.array_equal(found, graph.compute(result, threads=3)), (kind, length, count)
        assert kind == Kind.Q8_0 or rows % 16 or ours.multiply(ALONE.ctypes, result)
    error = np.abs(found - expected.ravel()).max() / np.sqrt(np.mean(expected**2))
    assert error < 0.03, (kind, rows, length, count, error)


def check_attention(streams, heads, shared, length, tokens, cells, seen, taken=True):
    queries = 3 * draw(streams, heads, tokens, length)
    keys, values = (stored(draw(streams, shared, cells, length), Kind.F16) for _ in "kv")
    mask = np.where(random.random((streams, 1, tokens, cells)) < seen, 0, -np.inf)
    mask[..., -1], mask[..., 0] = 0, -1.5
    scores = queries @ keys.repeat(heads // shared, 1).swapaxes(2, 3) / length**0.5 + mask
    shares = np.exp(scores - scores.max(-1, keepdims=True))
    expected = shares / shares.sum(-1, keepdims=True) @ values.repeat(heads // shared, 1)
    with trial.graph_of(ours) as graph:
        result = graph.attention(queries, keys, values, mask)
        found = graph.compute(result, threads=2)
        assert ours.attend(ALONE.ctypes, result) == taken, (heads, shared, length)
    error = np.abs(found - expected.swapaxes(1, 2).ravel()).max()
    assert error < (1e-4 if taken else 0.05), (heads, shared, length, tokens, cells, error)


for kind in (Kind.Q4_0, Kind.Q8_0):
    for length, count in product((32, 96, 2080, 4160), (1, 3, 8, 9, 17, 70)):
        check_product(kind, 48, length, count)
    check_product(kind, 24, 64, 12)
    check_product(kind, 16, 64, 2, extreme=True)
for cells, seen in ((16, 0), (128, 1), (144, 1), (256, 0.52), (1024, 0.3)):
    check_attention(1, 8, 2, 128, 3, cells, seen)
check_attention(2, 9, 3, 64, 2, 256, 0.5)
check_attention(1, 14, 2, 256, 1, 256, 0.9)
check_attention(1, 4, 4, 64, 2, 256, 0.5, taken=False)
check_attention(1, 8, 2, 80, 2, 256, 0.5, taken=False)
print("all agree")
