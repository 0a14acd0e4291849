"""Matrix products inside tile kernels, as Triton's adapter writes them, against NumPy."""

import ml_dtypes
import numpy as np
import pytest
from tile_kernels import Kernel

DTYPES = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "i8": np.int8,
    "i32": np.int32,
}
TARGETS = ["Ascend910B1", "Ascend950PR_9589"]


def whole_numbers(shape, element="f16", seed=0):
    """Small enough for every sum of products to be exact, so that results must be equal."""
    numbers = np.random.default_rng([seed, *shape]).integers(-2, 3, shape)
    return numbers.astype(DTYPES[element])


def product(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


def expect(foothill, kernel, inputs, expected, count=0, flags=()):
    """The kernel's last pointer takes the result. Returns the run's report."""
    output = np.zeros(expected.shape, DTYPES[kernel.elements[-1]])
    arrays = [a.astype(np.float32) if a.dtype == DTYPES["bf16"] else a for a in (*inputs, output)]
    outcome = foothill.run(kernel.text(), "--verify", *flags, args=[*arrays, count]).assert_clean()
    actual = outcome.arrays.get(f"arg{len(inputs)}", output).reshape(expected.shape)
    np.testing.assert_array_equal(actual, expected.astype(output.dtype).astype(actual.dtype))
    return outcome.report


def uses_vector_core(report):
    return report["pipes"].get("V", {}).get("instructions", 0) > 0


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("m, k, n", [(1, 1, 1), (17, 33, 5), (64, 48, 80)])
@pytest.mark.parametrize("factor, result", [("f16", "f32"), ("f32", "f32"), ("i8", "i32")])
def test_a_plain_product_needs_only_the_cube(foothill, target, m, k, n, factor, result):
    kernel = Kernel(factor, factor, result)
    kernel.store(kernel.dot(kernel.load(0, (m, k)), kernel.load(1, (k, n)), element=result), 2)
    a, b = whole_numbers((m, k), factor), whole_numbers((k, n), factor, 1)
    report = expect(foothill, kernel, [a, b], product(a, b), flags=["--target", target])
    assert not uses_vector_core(report)


def test_types_that_the_cube_lacks_go_to_the_vector_core(foothill):
    kernel = Kernel("i32", "i32", "i32")
    kernel.store(kernel.dot(kernel.load(0, (8, 16)), kernel.load(1, (16, 8)), element="i32"), 2)
    a, b = whole_numbers((8, 16), "i32") * 1000, whole_numbers((16, 8), "i32", 1) * 1000
    expect(foothill, kernel, [a, b], product(a, b))


def test_transposes_and_column_major_loads_are_free(foothill):
    kernel = Kernel("f16", "f16", "f32")
    left = kernel.transpose(kernel.load(0, (48, 20)))
    kernel.store(kernel.dot(left, kernel.load(1, (48, 40), strides=[1, 48])), 2)
    a, b = whole_numbers((48, 20)), whole_numbers((40, 48), seed=1)
    assert not uses_vector_core(expect(foothill, kernel, [a, b], product(a.T, b.T)))


@pytest.mark.parametrize("bias_comes_first", [False, True])
@pytest.mark.parametrize("steps", [0, 1, 3])
def test_a_loop_over_k_with_bias_relu_and_cast_stays_on_the_cube(foothill, steps, bias_comes_first):
    kernel = Kernel("f16", "f16", "f32", "f16")
    bias = kernel.repeat(kernel.load(2, (48,)), 32)

    def step(index, carried):
        left = kernel.load(0, (32, 16), kernel.times(index, 16), [48, 1])
        return kernel.dot(left, kernel.load(1, (16, 48), kernel.times(index, 16 * 48)), carried)

    total = kernel.loop(bias if bias_comes_first else kernel.zeros((32, 48)), step)
    if not bias_comes_first:
        total = kernel.apply("arith.addf", total, bias)
    clamped = kernel.apply("arith.maximumf", total, kernel.zeros((32, 48)))
    kernel.store(kernel.narrow(clamped, "f16"), 3)
    a, b, row = (
        whole_numbers((32, 48)),
        whole_numbers((48, 48), seed=1),
        whole_numbers((48,), "f32"),
    )
    expected = np.maximum(product(a[:, : 16 * steps], b[: 16 * steps]) + row, 0)
    report = expect(foothill, kernel, [a, b, row], expected, steps)
    assert not uses_vector_core(report)
    assert report["pipes"]["FIX"]["instructions"] == 1


@pytest.mark.parametrize("steps", [0, 1, 4])
def test_an_accumulator_goes_through_branches_and_keeps_its_start(foothill, steps):
    kernel = Kernel("f16", "f32", "f32")
    tile = kernel.load(0, (32, 32))

    def step(index, carried):
        return kernel.if_odd(index, carried, lambda: kernel.dot(tile, tile, carried))

    kernel.store(kernel.loop(kernel.load(1, (32, 32)), step), 2)
    a, start = whole_numbers((32, 32)), whole_numbers((32, 32), "f32", 1)
    report = expect(foothill, kernel, [a, start], start + steps // 2 * product(a, a), steps)
    assert report["pipes"]["FIX"]["instructions"] == 1


@pytest.mark.parametrize("rows", [0, 5, 16, 23, 32])
@pytest.mark.parametrize("squared", [False, True])
def test_masked_rows(foothill, rows, squared):
    kernel = Kernel("f16", "f16", "f32", "f32")
    total = kernel.dot(kernel.load(0, (32, 32), masked=True), kernel.load(1, (32, 32), masked=True))
    if squared:
        total = kernel.apply("arith.mulf", total, kernel.load(2, (32, 32), masked=True))
    kernel.store(total, 3, masked=True)
    a, b, c = (
        whole_numbers((32, 32)),
        whole_numbers((32, 32), seed=1),
        whole_numbers((32, 32), "f32"),
    )
    expected = np.zeros((32, 32))
    expected[:rows] = product(a[:rows, :rows], b[:rows]) * (c[:rows] if squared else 1)
    expect(foothill, kernel, [a, b, c], expected, rows)


def test_a_product_of_a_product(foothill):
    kernel = Kernel("f16", "f32")
    tile = kernel.load(0, (24, 24))
    kernel.store(kernel.dot(kernel.narrow(kernel.dot(tile, tile), "f16"), tile), 1)
    a = whole_numbers((24, 24))
    assert not uses_vector_core(expect(foothill, kernel, [a], product(product(a, a), a)))


def test_a_batch(foothill):
    kernel = Kernel("f16", "f16", "f32")
    kernel.store(kernel.dot(kernel.load(0, (5, 18, 32)), kernel.load(1, (5, 32, 24))), 2)
    a, b = whole_numbers((5, 18, 32)), whole_numbers((5, 32, 24), seed=1)
    expect(foothill, kernel, [a, b], product(a, b))


@pytest.mark.parametrize("rows, axis, task", [(32, 1, 32), (32, 0, 31), (17, 1, 31)])
def test_both_vector_cores_work_only_if_rows_are_independent(foothill, rows, axis, task):
    kernel = Kernel("f16", "f16", "f32")
    left = kernel.load(0, (rows, 16))
    total = kernel.dot(kernel.apply("arith.mulf", left, left), kernel.load(1, (16, 40)))
    kernel.store(kernel.sum(total, axis), 2)
    a, b = whole_numbers((rows, 16)), whole_numbers((16, 40), seed=1)
    expect(foothill, kernel, [a, b], product(a * a, b).sum(axis))
    assert f"arith.constant {task} : i8" in foothill.emit(kernel.text(), "hivm")


@pytest.mark.parametrize("steps", [0, 1, 2, 7, 9])
def test_pipelining_keeps_a_recurrence_through_both_cores(foothill, steps):
    kernel = Kernel("f32", "f32", "f32")
    turn = kernel.load(1, (16, 16))

    def step(_, carried):
        return kernel.apply("arith.negf", kernel.dot(carried, turn))

    kernel.store(kernel.loop(kernel.load(0, (16, 16)), step), 2)
    start = whole_numbers((16, 16), "f32")
    rotation = np.roll(np.eye(16, dtype=np.float32), 1, axis=1)
    expected = start @ np.linalg.matrix_power(-rotation, steps)
    expect(foothill, kernel, [start, rotation], expected, steps)


@pytest.mark.parametrize("steps", [1, 6])
def test_pipelining_keeps_a_recurrence_through_global_memory(foothill, steps):
    kernel = Kernel("f32", "f32", "f32")
    turn = kernel.load(1, (16, 16))
    kernel.store(kernel.load(0, (16, 16)), 2)

    def step(_, carried):
        kernel.store(kernel.apply("arith.negf", kernel.dot(kernel.load(2, (16, 16)), turn)), 2)
        return carried

    kernel.loop(turn, step)
    start = whole_numbers((16, 16), "f32")
    rotation = np.roll(np.eye(16, dtype=np.float32), 1, axis=1)
    expected = start @ np.linalg.matrix_power(-rotation, steps)
    expect(foothill, kernel, [start, rotation], expected, steps)


def test_a_scalar_from_the_vector_core_may_steer_the_cube(foothill):
    kernel = Kernel("f32", "f32")
    tile = kernel.load(0, (16, 16))
    corner = kernel.add(f"tensor.extract {kernel.sum(tile, 1).name}[%c0] : tensor<16xf32>").name
    whole = kernel.add(f"arith.fptosi {corner} : f32 to i32").name
    index = kernel.add(f"arith.index_cast {whole} : i32 to index").name
    kernel.store(kernel.if_odd(index, tile, lambda: kernel.dot(tile, tile)), 1)
    for first in (1, 2):
        a = whole_numbers((16, 16), "f32")
        a[0] = first * np.eye(16)[0]
        expect(foothill, kernel, [a], product(a, a) if first == 1 else a)


@pytest.mark.parametrize("rows", [0, 100, 200, 272])
@pytest.mark.parametrize("with_vector_work", [False, True])
def test_tiles_too_large_for_l0c_and_ub_go_in_bands(foothill, rows, with_vector_work):
    kernel = Kernel("f16", "f16", "f32", "f32")
    total = kernel.dot(kernel.load(0, (272, 32), masked=True), kernel.load(1, (32, 256)))
    if with_vector_work:
        total = kernel.apply("arith.mulf", total, kernel.load(2, (272, 256), masked=True))
    kernel.store(total, 3, masked=True)
    a, b = whole_numbers((272, 32)), whole_numbers((32, 256))
    c = whole_numbers((272, 256), "f32")
    expected = product(a, b) * (c if with_vector_work else 1)
    expected[rows:] = 0
    expect(foothill, kernel, [a, b, c], expected, rows)


@pytest.mark.parametrize("steps", [0, 3])
def test_a_loop_over_k_is_repeated_for_each_band(foothill, steps):
    kernel = Kernel("i8", "i8", "i32")

    def step(index, carried):
        offset = kernel.times(index, 32 * 256)
        left = kernel.transpose(kernel.load(0, (32, 256), offset))
        return kernel.dot(left, kernel.load(1, (32, 256), offset), carried)

    kernel.store(kernel.loop(kernel.zeros((256, 256), "i32"), step), 2)
    a, b = whole_numbers((96, 256), "i8"), whole_numbers((96, 256), "i8", 1)
    expect(foothill, kernel, [a, b], product(a[: 32 * steps].T, b[: 32 * steps]), steps)
