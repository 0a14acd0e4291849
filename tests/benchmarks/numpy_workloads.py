"""Prints the processor milliseconds that NumPy takes for the arithmetic of one workload.

NumPy has no SIMD code for f16, so what PyTorch would compute in f32 is computed in f32 here too.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

Array = Any


def softmax(x: Array) -> Array:
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def layer_norm(x: Array, weight: Array, bias: Array) -> Array:
    centred = x - x.mean(axis=1, keepdims=True)
    scale = 1 / np.sqrt((centred * centred).mean(axis=1, keepdims=True) + 1e-5)
    return centred * scale * weight + bias


def rms_norm(x: Array, weight: Array) -> Array:
    return x * (1 / np.sqrt((x * x).mean(axis=1, keepdims=True) + 1e-6)) * weight


def gelu(x: Array) -> Array:
    return 0.5 * x * (1 + np.tanh(0.7978846 * (x + 0.044715 * x * x * x)))


def rope(x: Array, cos: Array, sin: Array) -> Array:
    low, high = x[..., :64], x[..., 64:]
    return np.concatenate([low * cos - high * sin, high * cos + low * sin], axis=2)


def attention(*inputs: Array) -> Array:
    return np.stack([softmax(q @ k.T * 128**-0.5) @ v for q, k, v in zip(*inputs, strict=True)])


def in_f32(work: Callable[..., Array]) -> Callable[..., Array]:
    return lambda *inputs: work(*(x.astype(np.float32) for x in inputs)).astype(np.float16)


ROWS, WIDE, SQUARE = (8192, 2048), (8192, 4096), (4096, 4096)
WORKLOADS: dict[str, tuple[Callable[..., Array], str, list[tuple[int, ...]]]] = {
    "add": (np.add, "f2", [(8192, 8192)] * 2),
    "gelu": (in_f32(gelu), "f2", [WIDE]),
    "swiglu": (in_f32(lambda gate, up: gate / (1 + np.exp(-gate)) * up), "f2", [WIDE] * 2),
    "scaled_row_dot": (lambda s, a, b: (a * b).sum(1) * s, "f4", [(40960,), *[(40960, 1024)] * 2]),
    "softmax": (softmax, "f4", [ROWS]),
    "layer_norm": (layer_norm, "f4", [ROWS, (2048,), (2048,)]),
    "rms_norm": (rms_norm, "f4", [ROWS, (2048,)]),
    "softmax_long": (softmax, "f4", [(64, 131072)]),
    "column_sum": (lambda x: x.sum(0), "f4", [(65536, 256)]),
    "transpose": (lambda x: x.T.copy(), "f2", [SQUARE]),
    "concat": (lambda *parts: np.hstack(parts), "f2", [(8192, n) for n in (1001, 2047, 1029)]),
    "rope": (rope, "f2", [(8192, 32, 128), *[(8192, 1, 64)] * 2]),
    "matmul_gelu": (in_f32(lambda x, w, bias: gelu(x @ w + bias)), "f2", [SQUARE, SQUARE, (4096,)]),
    "flash_attention": (in_f32(attention), "f2", [(16, 2048, 128)] * 3),
}


def main(name: str) -> None:
    work, element, shapes = WORKLOADS[name]
    random = np.random.default_rng(0)
    inputs = [(2 * random.random(shape, np.float32) - 1).astype(element) for shape in shapes]

    def once() -> float:
        start = time.process_time()
        work(*inputs)
        return 1e3 * (time.process_time() - start)

    print(min(once(), once()))


if __name__ == "__main__":
    main(sys.argv[1])
