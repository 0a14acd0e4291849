"""TileLang's source, traced in both modes and compared with NumPy."""

import inspect
import json
import math
import runpy

import ml_dtypes
import numpy as np
import pytest

import foothill
import foothill.tilelang.language as T
from foothill import tilelang

pytestmark = pytest.mark.filterwarnings("error::foothill.KernelWarning")
f16, f32 = np.float16, np.float32
Tile = T.Tensor((16, 32), "float32")


@pytest.fixture(params=["Expert", "Developer"])
def mode(request, monkeypatch):
    monkeypatch.setenv("TILELANG_ASCEND_MODE", request.param)


def random(*shape, dtype=f32):
    return np.random.default_rng(sum(shape)).uniform(0.5, 2, shape).astype(dtype)


def line_of(text):
    """Of the calling test's first line that has this text."""
    lines, first = inspect.getsourcelines(inspect.stack()[1].frame)
    return first + next(number for number, line in enumerate(lines) if text in line)


def on_tiles(body, dtype="float32", result_shape=(16, 32), result_type=None):
    """The kernel that loads two tiles, lets the macro `body` fill a third, and stores that."""
    Result = T.Tensor(result_shape, result_type or dtype)

    @T.prim_func
    def kernel(x: T.Tensor((16, 32), dtype), y: T.Tensor((16, 32), dtype), z: Result):
        with T.Kernel(1, is_npu=True):
            a = T.alloc_ub((16, 32), dtype)
            b = T.alloc_ub((16, 32), dtype)
            c = T.alloc_ub(z.shape, z.dtype)
            T.copy(x, a)
            T.copy(y, b)
            body(a, b, c)
            T.copy(c, z)

    return tilelang.compile(kernel, out_idx=-1)


X, Y = random(2, 16, 32)


@pytest.mark.parametrize("target", ["Ascend910B1", "Ascend950PR_9579"])
@pytest.mark.parametrize("name", ["vector_add", "gemm", "attention"])
def test_examples(examples, name, target, monkeypatch):
    monkeypatch.setenv("TILELANG_ASCEND_MODE", "Expert")
    with foothill.options(target=target), foothill.record() as launches:
        runpy.run_path(f"{examples}/tilelang/{name}.py", run_name="__main__")
    assert launches and not launches.findings


def test_a_sum_that_its_first_step_clears_stays_on_the_cube(examples, monkeypatch):
    monkeypatch.setenv("TILELANG_ASCEND_MODE", "Developer")
    gemm = runpy.run_path(f"{examples}/tilelang/gemm.py")["developer_gemm"](128, 128, 512)
    with foothill.record() as launches:
        gemm(random(128, 512, dtype=f16), random(512, 128, dtype=f16))
    assert json.loads(launches[0].json)["gm"]["written_bytes"] == 128 * 128 * 2


def test_a_real_installation_is_not_shadowed(python, tmp_path):
    script = "import foothill, tilelang; print(tilelang.__name__)"
    assert python("-c", script).stdout == "foothill.tilelang\n"
    (tmp_path / "tilelang.py").touch()
    assert python("-c", script).stdout == "tilelang\n"


UNARY = {
    "vexp": np.exp, "vln": np.log, "vsqrt": np.sqrt, "vrsqrt": lambda x: x**-0.5, "vsin": np.sin,
    "vcos": np.cos, "vtanh": np.tanh, "vrec": np.reciprocal, "vexp2": np.exp2, "vlog2": np.log2,
    "vsigmoid": lambda x: 1 / (1 + np.exp(-x)), "npuir_abs": np.abs,
    "vrelu": lambda x: np.maximum(x, 0), "verf": np.vectorize(math.erf),
}  # fmt: skip
BINARY = {
    "vadd": np.add, "vsub": np.subtract, "vmul": np.multiply, "vdiv": np.divide, "vpow": np.power,
    "vmax": np.maximum, "npuir_min": np.minimum,
}  # fmt: skip
INTEGER = {
    "vand": np.bitwise_and, "vor": np.bitwise_or, "vxor": np.bitwise_xor, "vshl": np.left_shift,
    "vdiv": lambda a, b: np.trunc(a / b), "vpow": lambda a, b: (a**b).astype(np.int32),
}  # fmt: skip


def each_into_a_plane(names, count):
    def body(a, b, c):
        for plane, name in enumerate(names):
            getattr(T, name)(*(a, b)[:count], c[plane, :, :])

    return body


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize(
    ("table", "x", "y"),
    [
        (UNARY, X - 1, Y),
        (BINARY, X, Y - 1),
        (INTEGER, (X * 99 - 99).astype(np.int32), (Y * 9).astype(np.int32)),
    ],
    ids=["unary", "binary", "integer"],
)
def test_elementwise_ops(mode, table, x, y):
    count = 1 if table is UNARY else 2
    kernel = on_tiles(each_into_a_plane(table, count), x.dtype.name, (len(table), 16, 32))
    for got, (name, function) in zip(kernel(x, y), table.items(), strict=True):
        expected = function(*(each.astype(f"{x.dtype.kind}8") for each in (x, y)[:count]))
        np.testing.assert_allclose(
            got, expected, rtol=2**-21 * (table is not INTEGER), err_msg=name
        )


def test_slices_and_scalars_broadcast(mode):
    @T.macro
    def body(a, b, c):
        T.vsub(a, b[3, :], c)
        T.vmul(c, b[:, 8:9], c)
        T.vadd(c[4:8, 8:24], b[0, 1], c[4:8, 8:24])
        T.vclamp(c, c, -0.5, 1.5)

    expected = (X - Y[3]) * Y[:, 8:9]
    expected[4:8, 8:24] += Y[0, 1]
    np.testing.assert_array_equal(on_tiles(body)(X, Y), expected.clip(-0.5, 1.5))


def test_compare_select_and_arange(mode):
    @T.macro
    def body(a, b, c):
        mask = T.alloc_ub((16, 32), "bool")
        T.vcmp(a, b, mask, "lt")
        T.arange(b, [100, 1], 7)
        T.vselect(mask, a, b, c)

    rows, columns = np.indices(X.shape)
    expected = np.where(X < Y, X, rows * 100 + columns + 7)
    np.testing.assert_array_equal(on_tiles(body)(X, Y), expected)


@pytest.mark.parametrize("rounding", ["floor", "ceil", "rint", "trunc"])
def test_casts_round_as_asked(rounding):
    kernel = on_tiles(lambda a, b, c: T.vcast(a, c, round_mode=rounding), result_type="int32")
    x = np.round(X * 8 - 8, 1)
    np.testing.assert_array_equal(kernel(x, Y), getattr(np, rounding)(x))


def test_bf16_is_computed_where_the_chip_lacks_it(mode):
    x, y = X.astype(ml_dtypes.bfloat16), Y.astype(ml_dtypes.bfloat16)
    np.testing.assert_array_equal(on_tiles(T.vmul, "bfloat16")(x, y), x * y)


def test_reductions(mode):
    @T.macro
    def body(a, b, c):
        T.reduce_max(a, c)
        T.reduce_min(b, c, dim=1, clear=False)
        T.reduce(a, c, [1], "sum", size=[16, 20], clear=False)
        T.reduce(b, c, 1, "absmax", clear=False)

    x, y = np.round(X * 8 - 9), np.round(Y * 8 - 12)
    expected = np.maximum(np.minimum(x.max(1), y.min(1)) + x[:, :20].sum(1), abs(y).max(1))
    np.testing.assert_array_equal(on_tiles(body, result_shape=(16, 1))(x, y)[:, 0], expected)


def test_a_reduction_runs_in_the_type_of_its_result(mode):
    x = np.round(X * 2000).astype(f16)
    kernel = on_tiles(lambda a, b, c: T.reduce_sum(a, c), "float16", (16, 1), "float32")
    np.testing.assert_array_equal(kernel(x, x), x.astype(f32).sum(1, keepdims=True))


def test_not_inverts_the_bits_of_a_float(mode):
    got = on_tiles(lambda a, b, c: T.vnot(a, c))(X, Y)
    np.testing.assert_array_equal(got.view(np.int32), ~X.view(np.int32))


def test_movement(mode):
    @T.macro
    def body(a, b, c):
        T.cumsum(a, b, dim=1)
        T.flip(b, a, 1)
        T.transpose(a, c, [1, 0])

    x = np.round(X * 8)
    kernel = on_tiles(body, result_shape=(32, 16))
    np.testing.assert_array_equal(kernel(x, Y), x.cumsum(1)[:, ::-1].T)


def test_parallel_loops_become_vector_ops(mode):
    @T.macro
    def body(a, b, c):
        for i, j in T.Parallel(16, 32):
            near = a[i, j].astype("float16")
            c[i, j] = near * b[i, 0] if 2 < j <= i or not j < 30 else T.max(b[0, j], 1)
            c[i, j] += 1
        for i in T.Parallel(8):
            for j in T.Parallel(16):
                c[2 * i, j + 16] = b[j, i]

    i, j = np.indices(X.shape)
    is_chosen = (j > 2) & (j <= i) | (j >= 30)
    expected = np.where(is_chosen, X.astype(f16) * Y[:, :1], np.maximum(Y[0], 1)) + 1
    expected[::2, 16:] = Y[:, :8].T
    np.testing.assert_array_equal(on_tiles(body)(X, Y), expected)


@T.macro
def swaps(a, b, c):
    for i, j in T.Parallel(16, 32):
        old = a[i, j]
        a[i, j] = b[i, j]
        c[i, j] = old - a[i, j]


@T.macro
def mirrors(a, b, c):
    T.copy(a, c)
    for i, j in T.Parallel(16, 32):
        c[i, j] += 1
        c[i, j] += b[i, 31 - j]


@T.macro
def guards(a, b, c):
    for i, j in T.Parallel(16, 32):
        c[i, j] = T.if_then_else(i < 15, a[i + 1, j], 0)


@T.macro
def branches(a, b, c):
    for i, j in T.Parallel(16, 32):
        if a[i, j] < b[i, j]:
            c[i, j] = a[i, j]
        else:
            c[i, j] = b[i, j]


@pytest.mark.parametrize(
    ("body", "reason", "expected"),
    [
        (swaps, "an old element of 'a'", X - Y),
        (mirrors, "index 1 of 'b'", X + 1 + Y[:, ::-1]),
        (guards, "within 'a'", np.pad(X[1:], [(0, 1), (0, 0)])),
        (branches, "a branch", np.minimum(X, Y)),
    ],
    ids=["swaps", "mirrors", "guards", "branches"],
)
def test_other_parallel_loops_are_scalar_and_say_why(mode, body, reason, expected):
    with pytest.warns(foothill.KernelWarning, match=f"test_tilelang.py:.*scalar loops.*{reason}"):
        kernel = on_tiles(body)
    np.testing.assert_array_equal(kernel(X, Y), expected)


def test_tiles_pass_through_loops_and_branches_and_names_do_not(mode):
    @T.prim_func
    def kernel(x: Tile, y: Tile, z: Tile, count: T.int32, scale: T.float32):
        with T.Kernel(1, is_npu=True):
            a = T.alloc_ub((16, 32), "float32")
            b = T.alloc_ub((16, 32), "float32")
            c = T.alloc_ub((16, 32), "float32")
            T.copy(x, a)
            T.copy(y, b)
            for i in range(count, 0, -1):
                scale = scale * 2
                T.copy(a, c)
                if i % 3 == 0:
                    T.copy(b, a)
                else:
                    T.vmul(b, scale, a)
                T.vadd(c, b, b)
            T.vmul(a, scale, a)
            T.copy(a, z)

    compiled = tilelang.compile(kernel, out_idx=2)
    for count in (0, 1, 5):
        a, b = X, Y
        for i in range(count, 0, -1):
            a, b = b if i % 3 == 0 else b * 3, a + b
        np.testing.assert_array_equal(compiled(X, Y, count, 1.5), a * 1.5)


def test_symbolic_extents_a_second_grid_axis_and_atomics(mode):
    rows, columns = T.symbolic("rows"), T.symbolic("columns")

    @T.prim_func
    def column_sum(x: T.Tensor((rows, columns), "int32"), total: T.Tensor(columns, "int32")):
        with T.Kernel(rows, T.ceildiv(columns, 64), is_npu=True) as (row, part, _):
            tile = T.alloc_ub(64, "int32")
            count = min(64, columns - part * 64)
            T.copy(x[row, part * 64 : part * 64 + count], tile[:count])
            T.atomic_add(total[part * 64], tile, size=[count])

    kernel = tilelang.compile(column_sum)
    for shape in [(5, 130), (3, 7), (0, 7)]:
        x, total = (random(*shape) * 100).astype(np.int32), np.zeros(shape[1], np.int32)
        kernel(x, total)
        np.testing.assert_array_equal(total, x.sum(0))
    with pytest.raises(
        foothill.ArgumentError, match=r"'total' must have the shape \[7\], not \[8\]"
    ):
        kernel(np.zeros((3, 7), np.int32), np.zeros(8, np.int32))


def cube_then_vector(waits):
    Square = T.Tensor((32, 32), "float16")

    @T.prim_func
    def kernel(a: Square, b: Square, between: Square, out: Square):
        with T.Kernel(1, is_npu=True) as (_, half):
            with T.Scope("Cube"):
                left = T.alloc_L1((32, 32), "float16")
                right = T.alloc_L1((32, 32), "float16")
                product = T.alloc_L0C((32, 32), "float32")
                T.load_nd2nz(a, left)
                T.load_nd2nz(b, right)
                T.gemm(left, right, product, initC=True, a_transpose=True)
                with T.rs("PIPE_FIX"):
                    T.store_fixpipe(product, between, enable_nz2nd=True, pre_relu_mode="relu")
                    if waits:
                        T.sync_block_set(0)
            with T.Scope("Vector"):
                tile = T.alloc_ub((16, 32), "float16")
                with T.rs("PIPE_MTE2"):
                    if waits:
                        T.sync_block_wait(0)
                    T.copy(between[half * 16, 0], tile)
                T.vadd(tile, 1, tile)
                T.copy(tile, out[half * 16, 0])

    return tilelang.compile(kernel, out_idx=[2, 3])


def test_scopes_and_their_flags():
    a, b = np.round(random(2, 32, 32) * 2 - 2.5).astype(f16)
    _, out = cube_then_vector(waits=True)(a, b)
    np.testing.assert_array_equal(out, np.maximum(a.T @ b, 0) + 1)
    with pytest.raises(foothill.KernelError, match="race"):
        cube_then_vector(waits=False)(a, b)


def test_barriers_order_cores():
    """Each vector core reads what the other wrote, and then what the next block did."""
    Rows = T.Tensor((4, 32), "float32")

    @T.prim_func
    def kernel(x: Rows, first: Rows, second: Rows, third: Rows):
        with T.Kernel(2, is_npu=True) as (block, half):
            with T.Scope("Cube"):
                pass
            with T.Scope("Vector"):
                row = block * 2 + half
                tile = T.alloc_ub(32, "float32")
                T.copy(x[row, :], tile)
                with T.rs("PIPE_MTE3"):
                    T.copy(tile, first[row, :])
                    T.subblock_barrier(0)
                T.copy(first[row ^ 1, :], tile)
                with T.rs("PIPE_MTE3"):
                    T.copy(tile, second[row, :])
                    T.block_barrier(1)
                T.copy(second[row ^ 2, :], tile)
                T.copy(tile, third[row, :])

    np.testing.assert_array_equal(tilelang.compile(kernel, [1, 2, 3])(X[:4])[2], X[3::-1])


@pytest.mark.parametrize("waits", [True, False])
def test_flags_of_its_own_are_checked_at_their_lines(waits):
    @T.prim_func
    def kernel(x: Tile, y: Tile):
        with T.Kernel(1, is_npu=True) as (block, _):
            tile = T.alloc_ub((16, 32), "float32")
            with T.rs("PIPE_MTE2"):
                T.copy(x, tile)
                T.set_flag("PIPE_V", block % 2)
            with T.rs("PIPE_V"):
                T.wait_flag("PIPE_MTE2", block % 2)
                T.vmul(tile, 2, tile)
            if waits:
                T.pipe_barrier("PIPE_ALL")
            T.copy(tile, y)

    configs = {tilelang.PassConfigKey.NPUIR_DISABLE_HIVM_AUTO_INJECT_SYNC: True}
    compiled = tilelang.compile(kernel, out_idx=1, pass_configs=configs)
    if waits:
        np.testing.assert_array_equal(compiled(X), X * 2)
        return
    with pytest.raises(foothill.KernelError) as raised:
        compiled(X)
    places = {(each.file, each.line) for found in raised.value.findings for each in found.locations}
    assert {(__file__, line_of("T.vmul")), (__file__, line_of("T.copy(tile"))} <= places


def test_an_unclipped_tail_is_found_at_its_line(mode):
    @T.prim_func
    def kernel(x: T.Tensor(100, "float32"), y: T.Tensor(128, "float32")):
        with T.Kernel(2, is_npu=True) as (block, _):
            tile = T.alloc_shared(64, "float32")
            T.copy(x[block * 64], tile)
            T.copy(tile, y[block * 64])

    with pytest.raises(foothill.KernelError) as raised:
        tilelang.compile(kernel, out_idx=1)(random(100))
    finding = raised.value.findings[0]
    assert (finding.kind, finding.locations[0].line) == ("out-of-bounds", line_of("T.copy(x"))


@T.macro
def loops_while(a, b, c):
    while a[0, 0] > 0:
        pass


@T.macro
def loops_over_a_list(a, b, c):
    for tile in [a, b]:
        T.copy(tile, c)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda a, b, c: T.copy(a[:8, :], c[:4, :]), "8x32 of 'a' does not have the shape of 4x32"),
        (lambda a, b, c: T.copy(a[8, 0], c), "16x32 of 'a' is outside its 16x32 on axis 0"),
        (lambda a, b, c: T.vadd(a[:, :8], b, c), "16x8 of 'a' cannot be broadcast"),
        (lambda a, b, c: T.vexp(a, T.alloc_ub((16, 32), "float16")), "the result is float16"),
        (lambda a, b, c: T.gemm(a, b, c), "does not have the shape"),
        (lambda a, b, c: T.reduce_sum(a, c), r"extent 1 on axes \[1\]"),
        (lambda a, b, c: a[0], "'a' has 2 axes, not 1"),
        (lambda a, b, c: T.set_flag("PIPE_V"), "inside T.rs"),
        (lambda a, b, c: T.alloc_ub(4, "float80"), "no element type"),
        (lambda a, b, c: T.vadd(a, T.symbolic("n"), c), "'n' is no whole extent"),
        (loops_while, "cannot hold this while statement"),
        (loops_over_a_list, "not list"),
    ],
)
def test_refusals_name_the_line(body, message):
    with pytest.raises(foothill.CompileError, match=rf"test_tilelang.py:\d+: .*{message}"):
        on_tiles(body)


def test_what_is_outside_the_subset_is_named():
    with pytest.raises(AttributeError, match=r"test_tilelang.py:\d+: T.dp4a is not in"):
        T.dp4a()
