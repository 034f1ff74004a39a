"""Has llama.cpp do each operation without our kernel and with it, and keeps one that agrees."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from ctypes import c_float, c_int, c_int64, c_size_t, c_void_p
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Kind = gguf.GGMLQuantizationType
_CONTEXT_BYTES = 32 << 20


class _Opening(ctypes.Structure):  # ggml_init_params
    _fields_ = (("bytes", c_size_t), ("memory", c_void_p), ("no_data", ctypes.c_bool))


class Graph:
    """One operation of llama.cpp on NumPy's arrays. Its shapes are NumPy's, the last axis first."""

    def __init__(self, library: ctypes.CDLL, stack: ExitStack) -> None:
        self._library, self._stack = library, stack
        self._context = self._open(_Opening(_CONTEXT_BYTES, None, False))

    def call(self, name: str, *arguments: Any, returns: Any = c_void_p) -> Any:
        function = self._library[name]
        function.restype = returns
        return returns(function(*arguments))

    def _open(self, opening: _Opening) -> c_void_p:
        context: c_void_p = self.call("ggml_init", opening)
        self._stack.callback(self.call, "ggml_free", context)
        return context

    def _tensor(self, values: NDArray[Any], kind: Kind) -> c_void_p:
        """Q4_0 is laid out anew, as it is when a model loads."""
        data, context = gguf.quantize(values, kind), self._open(_Opening(1 << 12, None, True))
        sizes = (c_int64 * values.ndim)(*values.shape[::-1])
        tensor: c_void_p = self.call("ggml_new_tensor", context, int(kind), values.ndim, sizes)
        repacking = "_Z35ggml_backend_cpu_repack_buffer_typev"
        store = self.call(repacking if kind == Kind.Q4_0 else "ggml_backend_cpu_buffer_type")
        buffer = self.call("ggml_backend_alloc_ctx_tensors_from_buft", context, store)
        self._stack.callback(self.call, "ggml_backend_buffer_free", buffer)
        self.call(
            "ggml_backend_tensor_set", tensor, data.ctypes, c_size_t(0), c_size_t(data.nbytes)
        )
        return tensor

    def product(self, weights: NDArray[Any], kind: Kind, tokens: NDArray[Any]) -> Any:
        operands = self._tensor(weights, kind), self._tensor(tokens, Kind.F32)
        return self.call("ggml_mul_mat", self._context, *operands)

    def attention(self, queries: NDArray[Any], *keys_values_mask: NDArray[Any]) -> Any:
        operands = [self._tensor(array, Kind.F16) for array in keys_values_mask]
        options = map(c_float, (queries.shape[-1] ** -0.5, 0, 0))
        first = self._tensor(queries, Kind.F32)
        return self.call("ggml_flash_attn_ext", self._context, first, *operands, *options)

    def compute(self, result: c_void_p, threads: int = 1) -> NDArray[np.float32]:
        graph = self.call("ggml_new_graph", self._context)
        values = np.empty(self.call("ggml_nelements", result, returns=c_int64).value, np.float32)
        data = self.call("ggml_get_data", result)
        ctypes.memset(data, 0xFF, values.nbytes)  # so that what is left unwritten is no number
        self.call("ggml_build_forward_expand", graph, result)
        self.call("ggml_graph_compute_with_ctx", self._context, graph, threads)
        ctypes.memmove(values.ctypes.data, data, values.nbytes)
        return values


@contextmanager
def graph_of(library: ctypes.CDLL) -> Iterator[Graph]:
    library.ggml_cpu_init()
    with ExitStack() as stack:
        library.ggml_log_set(library.say_nothing, None)
        stack.callback(library.ggml_log_set, None, None)
        yield Graph(library, stack)


def _products(graph: Graph, draw: Callable[..., NDArray[Any]]) -> list[c_void_p]:
    return [
        graph.product(draw(32, 2112) / 46, kind, draw(tokens, 2112))
        for kind in (Kind.Q4_0, Kind.Q8_0)
        for tokens in (1, 19)
    ]


def _attentions(graph: Graph, draw: Callable[..., NDArray[Any]]) -> list[c_void_p]:
    mask = np.where(draw(3, 256) < 1, 0, -np.inf)
    return [graph.attention(draw(8, 3, 128), draw(2, 256, 128), draw(2, 256, 128), mask)]


def agrees(found: NDArray[Any], expected: NDArray[Any]) -> bool:
    """Within rounding: llama.cpp's own, of tokens to 8 bits, is about 0.5%."""
    return bool(np.linalg.norm(found - expected) < 0.015 * np.linalg.norm(expected))


def adopt(ours: ctypes.CDLL) -> None:
    """Raises `OSError` if a kernel disagrees, which is then left unused."""
    if ours.ggml_tensor_overhead() != c_int.in_dll(ours, "tensor_overhead").value:
        raise OSError("this llama.cpp has other tensors than they were written for")
    random = np.random.default_rng(0)
    for name, trials in (("product", _products), ("attention", _attentions)):
        with graph_of(ours) as graph:
            results = trials(graph, lambda *shape: random.standard_normal(shape, np.float32))
            expected = [graph.compute(result) for result in results]
            graph.call(f"take_over_{name}", results[0])
            found = [graph.compute(result) for result in results]
        if not all(map(agrees, found, expected)):
            c_int.in_dll(ours, f"{name}_operation").value = -1
            raise OSError(f"the {name} differs from llama.cpp's")
