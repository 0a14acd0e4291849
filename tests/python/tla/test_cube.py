"""Copies on every path, and products."""

import ml_dtypes
import numpy as np
import pytest

import foothill

from .support import L1, UB, fake, on_chip, random, run, tensor, tla, trace

P, arch = tla.params, tla.arch
L0A, L0B, L0C = tla.AddressSpace.l0a, tla.AddressSpace.l0b, tla.AddressSpace.l0c
F16, F32 = np.float16, np.float32


def staged(matrix):
    near = on_chip(matrix, L1, size=8192)
    tla.copy(near, matrix)
    return near


def product(a, b, **options):
    """Of two matrices in L1, into a new accumulator."""
    lhs, rhs = on_chip(a, L0A, size=8192), on_chip(b, L0B)
    tla.copy(lhs, a)
    tla.copy(rhs, b)
    dtype = tla.Int32 if a.dtype == "i8" else tla.Float32
    layout = tla.make_layout_with_tag((a.origin_shape[0], b.origin_shape[1]), dtype, arch.L0Clayout)
    acc = tla.make_tensor(tla.allocate(4096, dtype, L0C, 512), layout)
    tla.mmad(acc, lhs, rhs, init_c=True, **options)
    return acc


@tla.kernel(auto_sync="v0")
def multiply(a, b, c, params: tla.Constexpr = None):
    with tla.cube():
        tla.copy(c, product(staged(a), staged(b)), params)


def by_columns(array):
    return tensor(array.T, arch.ColumnMajor)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("layout", [tensor, by_columns])
@pytest.mark.parametrize("dtype", [F16, ml_dtypes.bfloat16, F32, np.int8, ml_dtypes.float8_e5m2])
def test_products(dtype, layout, dynamic):
    a, b = random((37, 41), dtype), random((41, 45), dtype, 1)
    c = layout(np.zeros((37, 45), np.int32 if dtype is np.int8 else F32))
    run(multiply, layout(a), layout(b), c, dynamic=dynamic)
    expected = a.astype(F32) @ b.astype(F32)
    np.testing.assert_array_equal(
        c.memory.numpy(), expected.ravel("C" if layout is tensor else "F")
    )


@pytest.mark.parametrize("layout", [tensor, by_columns])
@pytest.mark.parametrize("dtype", [F16, F32, np.int8])
def test_tiles_of_l1_with_ragged_edges(dtype, layout):
    @tla.kernel(auto_sync="v0")
    def kernel(a, b, c):
        with tla.cube():
            near_a, near_b = staged(a), staged(b)
            sums = tla.allocate(1024, c.element_type, L0C, 512)
            # The last row of tiles is empty.
            for tile in tla.range(6):
                i, j = tile // 2, tile % 2
                c_gm = tla.tile_view(c, (32, 32), (i, j))
                acc = tla.make_tensor_like(sums, c_gm)
                for k in tla.range(3):
                    parts = (
                        tla.tile_view(near_a, (32, 32), (i, k)),
                        tla.tile_view(near_b, (32, 32), (k, j)),
                    )
                    lhs, rhs = on_chip(parts[0], L0A), on_chip(parts[1], L0B)
                    tla.copy(lhs, parts[0])
                    tla.copy(rhs, parts[1])
                    tla.mmad(acc, lhs, rhs, init_c=k == 0)
                tla.copy(c_gm, acc)

    a, b = random((35, 67), dtype), random((67, 41), dtype, 1)
    c = np.zeros((35, 41), np.int32 if dtype is np.int8 else F32)
    run(kernel, layout(a), layout(b), c, dynamic=True)
    np.testing.assert_array_equal(c, a.astype(F32) @ b.astype(F32))


@pytest.mark.parametrize("dynamic", [False, True])
def test_factors_whose_rows_are_not_padded(dynamic):
    @tla.kernel(auto_sync="v0")
    def kernel(a, b, c):
        with tla.cube():
            near = [on_chip(each, L1, arch.zNUnAlign) for each in (a, b)]
            tla.copy(near[0], a)
            tla.copy(near[1], b)
            tla.copy(c, product(*near))

    a, b, c = random((21, 39), F16), random((39, 32), F16, 1), np.zeros((21, 32), F32)
    packed = b.reshape(39, 2, 16).transpose(1, 0, 2).ravel()
    run(kernel, a, tensor(packed, arch.zNUnAlign, origin_shape=b.shape), c, dynamic=dynamic)
    np.testing.assert_array_equal(c, a.astype(F32) @ b)


@pytest.mark.parametrize("tag", [arch.zN, arch.zNUnAlign])
def test_registers_lay_out_fractals_for_the_cube(tag):
    """Each vector core stores its rows of a factor block by block, and sends them to L1."""
    rows = 32 if tag is arch.zN else 21

    @tla.kernel(auto_sync="v0")
    def kernel(a, b, c):
        ready, near = tla.cross_flag("ready"), on_chip(a, L1, size=8192)
        with tla.vector():
            mine = tla.tile_view(a, (rows, 128), (arch.sub_block_idx(), 0))
            plain, packed = on_chip(mine), on_chip(mine, UB, tag)
            tla.copy(plain, mine)
            with tla.vec.func():
                for i in tla.range(rows):
                    row = tla.tile_view(plain, (1, 128), (i, 0)).load()
                    target = tla.get_tile(packed, (i, 0), (1, 128))
                    target.store(row, P.BlockStoreParams(block_stride=rows))
            tla.copy(tla.tile_view(near, (rows, 128), (arch.sub_block_idx(), 0)), packed)
            tla.cross_core_set_flag(ready, arch.MTE3)
        with tla.cube():
            tla.cross_core_wait_flag(ready, arch.MTE1)
            tla.copy(c, product(near, staged(b)))

    a, b = random((2 * rows, 128), F16), random((128, 16), F16, 1)
    c = np.zeros((2 * rows, 16), F32)
    run(kernel, a, b, c)
    np.testing.assert_array_equal(c, a.astype(F32) @ b)


def test_an_accumulator_reaches_ub_transposed():
    @tla.kernel(auto_sync="v0")
    def kernel(a, b, out):
        ready = tla.cross_flag("ready")
        rows = on_chip(out)
        with tla.cube():
            acc = product(staged(a), staged(b))
            tla.copy(tla.make_tensor_like(rows.ptr, acc, arch.ColumnMajor), acc)
            tla.cross_core_set_flag(ready, arch.FIX)
        with tla.vector():
            tla.cross_core_wait_flag(ready, arch.MTE3)
            if arch.sub_block_idx() == 0:
                tla.copy(out, rows)

    a, b, out = random((21, 16), F16), random((16, 35), F16, 1), np.zeros((35, 21), F16)
    run(kernel, a, b, out)
    np.testing.assert_array_equal(out, (a @ b).T)


def test_tiles_of_three_axes_and_rows_of_one():
    @tla.kernel(auto_sync="v0")
    def kernel(x, out, row):
        with tla.vector():
            part = tla.get_tile(x, (1, 2, 3), (2, 9, 9))
            near = on_chip(part)
            tla.copy(near, part)
            tla.copy(out, near)
            tla.copy(row, tla.get_tile(near, (1, 1, 0), (1, 1, 8)))

    x = random((3, 5, 11))
    out, row = tensor(np.zeros(48, F32), origin_shape=(2, 3, 8)), np.zeros(8, F32)
    run(kernel, tensor(x, origin_shape=x.shape), out, row, dynamic=True)
    np.testing.assert_array_equal(out.memory.numpy(), x[1:, 2:, 3:].ravel())
    np.testing.assert_array_equal(row, x[2, 3, 3:])


def test_a_factor_that_is_packed_in_gm():
    a, b, c = random((32, 48), F16), random((48, 32), F16, 1), np.zeros((32, 32), F32)
    packed = tensor(a.reshape(32, 3, 16).transpose(1, 0, 2).ravel(), arch.zN, origin_shape=(32, 48))
    run(multiply, packed, b, c, dynamic=True)
    np.testing.assert_array_equal(c, a.astype(F32) @ b)


SCALED = {"quant_mode": P.QuantMode.PER_TENSOR, "quant_scale": 4.0}


@pytest.mark.parametrize(
    "dtype, options, reference",
    [
        (F16, {"relu_enable": True}, lambda x: np.maximum(x, 0)),
        (F32, {"atomic_mode": P.AtomicMode.ADD}, lambda x: x + 1),
        (np.int8, SCALED, lambda x: np.clip(4 * x, -128, 127)),
        (np.uint8, SCALED, lambda x: np.clip(4 * x, 0, 255)),
    ],
)
def test_modes_of_leaving_the_accumulator(dtype, options, reference):
    a, b, c = random((20, 32), F16), random((32, 24), F16, 1), np.ones((20, 24), dtype)
    run(multiply, a, b, c, constants=[P.CopyL0C2DstParams(**options)])
    np.testing.assert_array_equal(c, reference(a.astype(F32) @ b))


@pytest.mark.parametrize("dtype", [F16, F32])
def test_a_product_feeds_the_next_through_l1(dtype):
    @tla.kernel(auto_sync="v0")
    def kernel(a, c):
        with tla.cube():
            near = staged(a)
            square = on_chip(a, L1)
            tla.copy(square, product(near, near))
            tla.copy(c, product(square, near))

    a, c = random((24, 24), dtype), np.zeros((24, 24), F32)
    run(kernel, a, c)
    np.testing.assert_array_equal(c, np.linalg.matrix_power(a.astype(F32), 3))


def test_unit_flags_order_the_accumulator():
    @tla.kernel(auto_sync="v0")
    def kernel(a, c, last: bool):
        with tla.cube():
            acc = product(staged(a), staged(a), unit_flag=3 if last else 2)
            tla.copy(c, acc, P.CopyL0C2DstParams(unit_flag=3))

    a, c = random((32, 32), F16), np.zeros((32, 32), F32)
    run(kernel, a, c, True)
    np.testing.assert_array_equal(c, a.astype(F32) @ a)


@pytest.mark.parametrize("mode", list(P.L0C2UBMode))
def test_an_accumulator_reaches_the_vector_cores(mode):
    shape = {"SPLIT_M": (16, 64), "SPLIT_N": (32, 32)}.get(mode.name, (32, 64))
    receivers = [0, 1] if mode.name.startswith("SPLIT") else [int(mode)]

    @tla.kernel(auto_sync="v0")
    def kernel(a, b, c):
        side, ready = arch.sub_block_idx(), tla.cross_flag("ready", mode=4)
        part = on_chip(tla.tile_view(c, shape, (0, 0)))
        with tla.cube():
            tla.copy(part, product(staged(a), staged(b)), P.CopyL0C2DstParams(l0c2ub_mode=mode))
            for receiver in receivers:
                tla.cross_core_set_flag(ready, arch.FIX, aiv_id=receiver)
        with tla.vector():
            for receiver in receivers:
                tla.cross_core_wait_flag(ready, arch.MTE3, aiv_id=receiver)
            if any(side == receiver for receiver in receivers):
                place = {"SPLIT_M": (side, 0), "SPLIT_N": (0, side)}.get(mode.name, (0, 0))
                tla.copy(tla.tile_view(c, shape, place), part)

    a, b, c = random((32, 16), F16), random((16, 64), F16, 1), np.zeros((32, 64), F32)
    run(kernel, a, b, c)
    np.testing.assert_array_equal(c, a.astype(F32) @ b)


@pytest.mark.parametrize("dynamic", [False, True])
def test_from_ub_to_l1_and_back(dynamic):
    @tla.kernel(auto_sync="v0")
    def kernel(x, out):
        there, back = tla.cross_flag("there"), tla.cross_flag("back")
        first, near, second = on_chip(x), on_chip(x, L1), on_chip(x)
        with tla.vector():
            if arch.sub_block_idx() == 0:
                tla.copy(first, x)
                tla.copy(near, first)
            tla.cross_core_set_flag(there, arch.MTE3)
            tla.cross_core_wait_flag(back, arch.MTE3)
            if arch.sub_block_idx() == 0:
                tla.copy(out, second)
        with tla.cube():
            tla.cross_core_wait_flag(there, arch.MTE1)
            tla.copy(second, near)
            tla.cross_core_set_flag(back, arch.MTE1)

    x, out = random((21, 39), F16), np.zeros((21, 39), F16)
    run(kernel, x, out, dynamic=dynamic)
    np.testing.assert_array_equal(out, x)


def test_a_transpose_within_ub_and_an_atomic_store():
    @tla.kernel(auto_sync="v0")
    def kernel(x, out):
        with tla.vector():
            rows, columns = on_chip(x), on_chip(x, UB, arch.ColumnMajor)
            tla.copy(rows, x)
            tla.copy(columns, rows)
            params = P.CopyUbToGmParams(atomic_mode=P.AtomicMode.ADD)
            tla.copy(out, tla.make_tensor_like(columns.ptr, out), params)

    x, out = random((16, 32)), np.ones((32, 16), F32)
    run(kernel, x, out, blocks=3)
    np.testing.assert_array_equal(out, 1 + 3 * x.T)


def test_a_tile_that_splits_a_fractal_is_found_at_run_time():
    @tla.kernel(auto_sync="v0")
    def kernel(a, column: int):
        with tla.cube():
            part = tla.get_tile(staged(a), (0, column), (16, 16))
            tla.copy(on_chip(part, L0A), part)

    run(kernel, random((32, 32), F16), 16)
    with pytest.raises(foothill.KernelError, match="multiple of 16"):
        run(kernel, random((32, 32), F16), 8)


@pytest.mark.parametrize(
    "body, message",
    [
        (lambda a: tla.copy(on_chip(a), a), "must be inside tla.vector"),
        (lambda a: tla.copy(on_chip(a, L0A), a), "no path"),
        (lambda a: tla.copy(on_chip(a, L1, arch.nZ), a), "not RowMajor to nZ"),
        (lambda a: tla.copy(on_chip(a, L1, dtype=tla.Float32), a), "cannot convert"),
        (lambda a: tla.copy(on_chip(a, L1), a, P.CopyUbToGmParams()), "no params"),
        (lambda a: tla.mmad(a, a, a), "'acc' as an l0c"),
        (lambda a: product(staged(a), staged(a)), r"cannot multiply \(32, 16\) by \(32, 16\)"),
        (lambda a: on_chip(a, L0A, size=40000), "L0A overflow"),
        (lambda a: tla.tile_view(a, (16,), (0,)), "rank 2"),
        (lambda a: tla.vector().__enter__(), "cannot be inside tla.cube"),
    ],
)
def test_refusals(body, message):
    def kernel(a):
        with tla.cube():
            body(a)

    with pytest.raises((tla.TlaCoreAPIError, tla.TlaLoweringError), match=message):
        trace(kernel, fake(32, 16, dtype=tla.Float16))
