import inspect

import numpy as np
import pytest

import foothill
from foothill import arrays, tla

torch = pytest.importorskip("torch")
import torch_npu  # noqa: E402, F401

UB, L1 = tla.AddressSpace.ub, tla.AddressSpace.l1


def npu(array):
    """A copy of a NumPy array on the device."""
    raw = torch.from_numpy(np.array(array, order="C").view(np.uint8))
    return raw.view(getattr(torch, array.dtype.name)).npu()


def tensor(array, tag=tla.arch.RowMajor, **options):
    return tla.from_dlpack(npu(array), layout_tag=tag, **options)


def run(kernel, *arguments, blocks=1, dynamic=False, constants=()):
    """Compiles and launches. Arrays are copied to the device, and back. Any finding fails."""
    given = [tensor(x) if isinstance(x, np.ndarray) else x for x in arguments]
    for each in given:
        if dynamic and isinstance(each, tla.Tensor):
            each.mark_layout_dynamic()
    with foothill.options(threads=1):
        report = tla.compile(kernel, *given, *constants)(*given, block_num=blocks)
    assert not report.findings
    for array, each in zip(arguments, given, strict=True):
        if isinstance(array, np.ndarray):
            array[...] = arrays.view_of(each.memory).numpy().reshape(array.shape)
    return report


def trace(function, *arguments, **options):
    return tla.kernel(function, **options).dump_mlir(type_args=arguments)


def fake(*shape, dtype=tla.Float32, tag=tla.arch.RowMajor):
    return tla.make_fake_tensor(dtype, shape, None, layout_tag=tag)


def on_chip(like, space=UB, tag=None, dtype=None, size=4096):
    pointer = tla.allocate(size, dtype or like.ptr.dtype, space, 512)
    return tla.make_tensor_like(pointer, like, tag)


def line_of(function, marker):
    """The number of the line of `function` that ends in the comment `marker`."""
    lines, first = inspect.getsourcelines(inspect.unwrap(function))
    (number,) = (first + i for i, line in enumerate(lines) if line.rstrip().endswith(f"# {marker}"))
    return number


def random(shape, dtype=np.float32, seed=0):
    """Small whole numbers, on which sums and products are exact."""
    return np.random.default_rng(seed).integers(-4, 5, shape).astype(dtype)
