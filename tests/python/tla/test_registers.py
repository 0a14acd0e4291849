import ml_dtypes
import numpy as np
import pytest

import foothill

from .support import fake, on_chip, random, run, tla, trace

P = tla.params
F32, F16, I32 = np.float32, np.float16, np.int32


def in_function(body, *arrays):
    """Runs `body` in a vector function, on copies in UB. The last array is written back."""
    body = tla.jit(body)

    @tla.kernel(auto_sync="v0")
    def kernel(*tensors):
        with tla.vector():
            tiles = [on_chip(each) for each in tensors]
            for tile, each in zip(tiles, tensors, strict=True):
                tla.copy(tile, each)
            with tla.vec.func(mode="simd"):
                body(*tiles)
            tla.copy(tensors[-1], tiles[-1])

    run(kernel, *arrays)
    return arrays[-1]


def compute(function, *arrays, dtype=None):
    """`function` of one register from each array."""
    dtype = np.dtype(dtype or arrays[0].dtype)

    def body(*tiles):
        tiles[-1].store(function(*(tile.load() for tile in tiles[:-1])))

    return in_function(body, *arrays, np.zeros(256 // dtype.itemsize, dtype))


def pattern(name, dtype=tla.Float32):
    return tla.create_mask(pattern=getattr(tla.mask, name), dtype=dtype)


LANE = np.arange(64)
FLOATS = {
    "operators": (lambda a, b: (2 - a) * b / 4 + 1 - 8 / (abs(b) + 4),) * 2,
    "extremes": (
        lambda a, b: tla.max(a, b) - tla.min(1.0, -a),
        lambda a, b: np.maximum(a, b) - np.minimum(1, -a),
    ),
    "functions": (
        lambda a, b: tla.log(tla.sqrt(tla.exp(a)) + 1.0),
        lambda a, b: np.log(np.sqrt(np.exp(a)) + 1),
    ),
    "masked": (
        lambda a, b: tla.add(a, b, mask=pattern("M3")),
        lambda a, b: (a + b) * (LANE % 3 == 0),
    ),
    "select": (
        lambda a, b: tla.where(tla.cmp(a, b, "lt") & ~tla.cmp(a, 0.0, "ge") | pattern("Q"), a, b),
        lambda a, b: np.where((a < b) & (a < 0) | (LANE < 16), a, b),
    ),
    "select masks": (
        lambda a, b: tla.where(tla.where(pattern("H"), pattern("M4"), pattern("M3")), a, 9.0),
        lambda a, b: np.where(np.where(LANE < 32, LANE % 4, LANE % 3) == 0, a, 9),
    ),
    "reduce": (
        lambda a, b: (
            tla.full(a.reduce(tla.ReductionOp.ADD, mask=pattern("VL8")), tla.Float32)
            + tla.full(b.reduce(tla.ReductionOp.MIN, mask=pattern("VL3")), tla.Float32)
        ),
        lambda a, b: a[:8].sum() + b[:3].min() + 0 * a,
    ),
    "fill": (
        lambda a, b: tla.full(2.5, tla.Float32, mask=pattern("VL2")),
        lambda a, b: (LANE < 2) * 2.5,
    ),
    "interleave": (lambda a, b: tla.interleave(a, b)[1], lambda a, b: np.c_[a, b].ravel()[64:]),
    "deinterleave": (lambda a, b: tla.deinterleave(a, b)[1], lambda a, b: np.r_[a, b][1::2]),
    "squeeze": (
        lambda a, b: tla.where(pattern("Q"), tla.squeeze(a, pattern("M4")), b),
        lambda a, b: np.r_[a[::4], b[16:]],
    ),
    "bits": (
        lambda a, b: (a.bitcast(tla.Int32) & tla.full(0x7FFFFFFF, tla.Int32)).bitcast(tla.Float32),
        lambda a, b: np.abs(a),
    ),
}


@pytest.mark.parametrize("name", FLOATS)
def test_floats(name):
    ours, reference = FLOATS[name]
    a, b = random(64), random(64, seed=1)
    np.testing.assert_allclose(compute(ours, a, b), reference(a, b), rtol=1e-6)


@pytest.mark.parametrize("dtype", [np.int16, I32, np.uint16, np.uint32])
def test_integers_keep_their_sign(dtype):
    def function(a, b):
        larger = tla.where(tla.cmp(a, b, "gt"), a, b) + tla.min(a, 3)
        counted = tla.arange(5, dtype=a.dtype)
        return (larger ^ tla.shift_right(a, 1) | ~tla.shift_left(b, 2)) + counted + a / (b * b + 1)

    a, b = (random(256 // np.dtype(dtype).itemsize, dtype, seed) for seed in (0, 1))
    quotient = np.trunc(a / (b * b + 1)).astype(dtype)
    counted = np.arange(5, 5 + len(a), dtype=dtype)
    expected = (np.maximum(a, b) + np.minimum(a, 3) ^ a >> 1 | ~(b << 2)) + counted + quotient
    np.testing.assert_array_equal(compute(function, a, b), expected)


@pytest.mark.parametrize(
    "source, target, slot",
    [
        ("f32", "f16", 0), ("f32", "bf16", 1), ("f16", "f32", 1), ("bf16", "f32", 0),
        ("i32", "f32", 0), ("f32", "i32", 0), ("i32", "i16", 1), ("i8", "i32", 2),
        ("i32", "i8", 3), ("u8", "f16", 1), ("f16", "i8", 0), ("f32", "f8e4m3fn", 2),
        ("f8e5m2", "f32", 1), ("u16", "u32", 0), ("f16", "bf16", 0),
    ],
)  # fmt: skip
def test_conversions_use_the_lanes_of_their_slot(source, target, slot):
    source, target = tla.numeric.DTYPES[source], tla.numeric.DTYPES[target]
    x = random(256 // source.bytes, source.numpy)
    params = P.CastParams(reg_slot=list(P.RegSlot)[slot])
    got = compute(lambda a: a.to(target, params), x, dtype=target.numpy).astype(F32)
    if source.bytes > target.bytes:
        got = got[slot :: source.bytes // target.bytes]
    else:
        x = x[slot :: target.bytes // source.bytes]
    np.testing.assert_array_equal(got, x.astype(F32))


@pytest.mark.parametrize("target", [tla.Int32, tla.Float32])
@pytest.mark.parametrize(
    "mode, reference",
    [("RINT", np.rint), ("FLOOR", np.floor), ("CEIL", np.ceil), ("TRUNC", np.trunc)]
    + [("ROUND", lambda x: np.trunc(x + np.copysign(0.5, x)))],
)
def test_rounding(mode, reference, target):
    x = (LANE - 32).astype(F32) / 4
    params = P.CastParams(round_mode=P.RoundMode[f"CAST_{mode}"])
    got = compute(lambda a: a.to(target, params), x, dtype=target.numpy)
    np.testing.assert_array_equal(got, reference(x))


def dist(name):
    return P.NormalLoadParams(load_dist=P.LoadDist[f"DIST_{name}"])


@pytest.mark.parametrize(
    "dtype, params, start, reference",
    [
        (F32, P.UnalignLoadParams(), 3, lambda x: x[:64]),
        (F32, dist("BRC_B32"), 5, lambda x: x[:1].repeat(64)),
        (F16, dist("BRC_B16"), 5, lambda x: x[:1].repeat(128)),
        (np.int8, dist("US_B8"), 32, lambda x: x[:128].repeat(2)),
        (F32, dist("E2B_B32"), 8, lambda x: x[:8].repeat(8)),
        (F32, dist("BLK"), 8, lambda x: np.tile(x[:8], 8)),
        (F16, dist("UNPACK_B16"), 16, lambda x: np.c_[x[:64], 0 * LANE].ravel()),
        (F32, P.BlockLoadParams(3, repeat_stride=1), 0, lambda x: x[8:200].reshape(8, 24)[:, :8]),
    ],
)
def test_loads(dtype, params, start, reference):
    def body(source, out):
        out.store(tla.get_tile(source, (start,), (64,)).load(params))

    x = random(512, dtype)
    got = in_function(body, x, np.zeros(256 // x.itemsize, dtype))
    np.testing.assert_array_equal(got, reference(x[start:]).ravel())


def test_a_load_of_two_registers():
    def body(source, out):
        even, odd = source.load(dist("DINTLV_B32"))
        out.store(even - odd)

    x = random(128)
    np.testing.assert_array_equal(in_function(body, x, np.zeros(64, F32)), x[::2] - x[1::2])


FIRST = P.NormalStoreParams(store_dist=P.StoreDist.DIST_FIRST_ELEMENT_B32)


@pytest.mark.parametrize(
    "params, start, length, places",
    [
        (None, 8, 10, 8 + LANE[:10]),
        (P.UnalignStoreParams(), 3, 64, 3 + LANE),
        (FIRST, 7, 64, [7]),
        (P.BlockStoreParams(block_stride=2), 0, 128, LANE // 8 * 16 + LANE % 8),
    ],
)
def test_stores_write_nothing_else(params, start, length, places):
    def body(source, out):
        tla.get_tile(out, (start,), (length,)).store(source.load(), params)

    x, expected = random(64), np.full(128, 9, F32)
    expected[places] = x[: len(places)]
    np.testing.assert_array_equal(in_function(body, x, np.full(128, 9, F32)), expected)


@pytest.mark.parametrize("dtype, name", [(F16, "PACK_B32"), (ml_dtypes.float8_e4m3fn, "PACK4_B32")])
def test_packed_stores(dtype, name):
    def body(source, out):
        params = P.NormalStoreParams(store_dist=P.StoreDist[f"DIST_{name}"])
        tla.tile_view(out, (50,), (0,)).store(source.load().to(out.ptr.dtype), params)

    x = random(64)
    got = in_function(body, x, np.full(64, 9, dtype))
    np.testing.assert_array_equal(got.astype(F32), np.where(LANE < 50, x, 9))


def test_masks_pass_through_memory():
    def body(source, bits, out):
        place = tla.tile_view(bits, (8,), (1,))
        place.store(tla.cmp(source.load(), 0.0, "gt"), P.MaskStoreParams())
        tla.local_mem_bar(P.MemType.VEC_STORE, P.MemType.VEC_LOAD)
        out.store(tla.full(1.0, tla.Float32), mask=place.load(P.MaskLoadParams()))

    x = random(64)
    np.testing.assert_array_equal(in_function(body, x, np.zeros(16, I32), 0 * x), x > 0)


def test_gather():
    def body(source, indices, out):
        out.store(tla.gather(tla.tile_view(source, (100,), (1,)), indices.load()))

    x, indices = random(200), (LANE * 7 % 100).astype(I32)
    np.testing.assert_array_equal(
        in_function(body, x, indices, np.zeros(64, F32)), x[100 + indices]
    )


def test_a_loop_carries_tiles_counts_and_registers():
    def body(source, out):
        window, left = tla.tile_view(source, (64,), (0,)), source.origin_shape[0]
        total = tla.full(0.0, tla.Float32)
        for i in tla.range(5):
            value, window = window.load(P.NormalLoadParams(post_mode=P.PostMode.POST_MODE_UPDATE))
            inside, left = tla.update_mask(left, tla.Float32)
            if i != 1:
                total = total + tla.mul(value, i.to(tla.Float32) + 1, mask=inside)
        out.store(total)

    x = random(200)
    expected = [1, 0, 3, 4] @ np.r_[x, np.zeros(56)].reshape(4, 64)
    np.testing.assert_array_equal(in_function(body, x, np.zeros(64, F32)), expected)


def test_a_missing_barrier_inside_a_function_is_found():
    def body(source, out):
        out.store(source.load())
        out.store(out.load() + 1.0)

    with pytest.raises(foothill.KernelError, match=r"tla.local_mem_bar\(VEC_STORE, VEC_LOAD\)"):
        in_function(body, random(64), random(64))


@pytest.mark.parametrize("later, is_ordered", [("SCALAR_LOAD", True), ("VEC_LOAD", False)])
def test_a_barrier_names_the_scalar_unit(later, is_ordered):
    def body(source, out):
        source.store(source.load().reduce(tla.ReductionOp.ADD, mask=pattern("ALL")), FIRST)
        tla.local_mem_bar(P.MemType.VEC_STORE, P.MemType[later])
        out.store(tla.full(source[0] + 1.0, tla.Float32))

    x = random(64)
    if is_ordered:
        assert (in_function(body, x.copy(), 0 * x) == x.sum() + 1).all()
    else:
        with pytest.raises(foothill.KernelError, match=r"local_mem_bar\(VEC_STORE, SCALAR_LOAD\)"):
            in_function(body, x, 0 * x)


@pytest.mark.parametrize(
    "body, message",
    [
        (lambda gm, ub: gm.load(), "tile in ub"),
        (lambda gm, ub: tla.copy(ub, gm), "cannot be inside tla.vec.func"),
        (lambda gm, ub: ub.store(tla.full(1, tla.Int32)), "use .to"),
        (lambda gm, ub: ub.load() + tla.full(1, tla.Int32), "one element type"),
        (lambda gm, ub: tla.full(1, tla.Int32) * 0.5, "not a value of i32"),
        (lambda gm, ub: tla.exp(tla.full(1, tla.Int32)), "f16 or f32"),
        (lambda gm, ub: tla.neg(ub.load(), mask=pattern("ALL", tla.Float16)), "64 lanes"),
        (lambda gm, ub: tla.neg(ub.load(), mask=tla.mask.ALL), "create_mask"),
        (lambda gm, ub: ub.load(dist("BRC_B16")), "16-bit"),
        (lambda gm, ub: 1 if ub.load() else 0, "not a condition"),
    ],
)
def test_misuse(body, message):
    def kernel(gm):
        with tla.vector(), tla.vec.func():
            body(gm, on_chip(gm))

    with pytest.raises(tla.TlaCoreAPIError, match=f"test_registers.py:\\d+: .*{message}"):
        trace(kernel, fake(64))


def test_threads():
    @tla.kernel
    def kernel(x: tla.Tensor, out: tla.Tensor):
        with tla.vector(), tla.vec.func(mode="simt", thread_block_dim=(8, 4, 1)):
            across, down, _ = tla.arch.thread_idx()
            for row in tla.range(down, x.origin_shape[0], tla.arch.thread_block_dim()[1]):
                value = x[row, across]
                out[across, row] = tla.where(value > 0.0, tla.exp(value), tla.abs(value))

    x, out = random((10, 8)), np.zeros((8, 10), F32)
    run(kernel, x, out)
    np.testing.assert_allclose(out, np.where(x > 0, np.exp(x), -x).T, rtol=1e-6)


def test_threads_meet_at_barriers():
    @tla.kernel
    def scan(x: tla.Tensor, out: tla.Tensor):
        sums = on_chip(x)
        with tla.vector(), tla.vec.func(mode="simt", thread_block_dim=64):
            me = tla.arch.thread_idx()[0]
            total = x[me]
            for distance in (1, 2, 4, 8, 16, 32):
                sums[me] = total
                tla.arch.sync_threads()
                if me >= distance:
                    total += sums[me - distance]
                tla.arch.sync_threads()
            out[me] = total

    x, out = random(64), np.zeros(64, F32)
    run(scan, x, out)
    np.testing.assert_array_equal(out, x.cumsum())
