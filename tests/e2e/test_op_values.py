"""The meaning of each op, against NumPy. The compiler and the reference share much of it, so that
--verify alone could not see a mistake there."""

import math

import ml_dtypes
import numpy as np
import pytest

NAMES = {np.dtype(ml_dtypes.bfloat16): "bf16", np.dtype(bool): "i1"}
RANDOM = np.random.default_rng(5)


def element(array):
    kind = "f" if array.dtype.kind == "f" else "i"
    return NAMES.get(array.dtype, f"{kind}{array.dtype.itemsize * 8}")


def tensor(array):
    return "tensor<" + "".join(f"{extent}x" for extent in array.shape) + element(array) + ">"


def floats(*shape, low=-3, high=3, dtype=np.float32):
    return RANDOM.uniform(low, high, shape).astype(dtype)


def whole(*shape, low=-9, high=9, dtype=np.int32):
    return RANDOM.integers(low, high, shape).astype(dtype)


@pytest.fixture
def expect(foothill):
    """In `body`, input k is %xk of type !xk. Result k is %yk of type !yk, and %ek an empty one."""

    def run(body, inputs, results, rtol=0, atol=0, after="", target="Ascend910B1"):
        results = [np.asarray(result) for result in results]
        lines = [f"!x{k} = {tensor(array)}" for k, array in enumerate(inputs)]
        lines += [f"!y{k} = {tensor(array)}" for k, array in enumerate(results)]
        outputs = range(len(results))
        types = ", ".join(f"!y{k}" for k in outputs)
        arguments = ", ".join(f"%x{k}: !x{k}" for k in range(len(inputs)))
        lines += [f"func.func @f({arguments}) -> ({types}) {{"]
        lines += [f"%e{k} = tensor.empty() : !y{k}" for k in outputs]
        lines += [body, f"return {', '.join(f'%y{k}' for k in outputs)} : {types}", "}", after]
        flags = ["--verify", "--no-timing", "--target", target]
        outcome = foothill.run("\n".join(lines), *flags, args=inputs)
        assert outcome.status == 0, outcome.stdout + outcome.stderr
        assert outcome.report["verify"]["ok"]
        for k, wanted in enumerate(results):
            given = outcome.arrays[f"result{k}"]
            if given.dtype.itemsize == wanted.dtype.itemsize:
                given = given.view(wanted.dtype)
            if wanted.dtype.kind in "iub":
                np.testing.assert_array_equal(given, wanted)
            else:
                np.testing.assert_allclose(given.astype(float), wanted.astype(float), rtol, atol)

    return run


def named(op, attributes="", inputs=1, suffix=""):
    values = ", ".join(f"%x{k}" for k in range(inputs))
    types = ", ".join(f"!x{k}" for k in range(inputs))
    return f"%y0 = {op} {attributes} ins({values} : {types}) outs(%e0 : !y0) {suffix} -> !y0"


def function(kind, name, inputs):
    return named(f"hfusion.elemwise_{kind}", f"{{fun = #hfusion.{kind}_fn<{name}>}}", inputs)


def unsigned(x):
    return x.view(f"u{x.dtype.itemsize}")


ANGULAR = ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
UNARY = {
    "relu": lambda x: np.maximum(x, 0),
    "sqrt": np.sqrt,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "rec": np.reciprocal,
    "erf": np.vectorize(math.erf),
    "ilogb": lambda x: np.floor(np.log2(np.abs(x))),
    "nearbyint": np.rint,
    **{name: getattr(np, name) for name in [*ANGULAR, "exp2", "expm1"]},
    **{name: getattr(np, name) for name in ["log2", "log10", "log1p"]},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ANGULAR},
}


@pytest.mark.parametrize("name", UNARY)
def test_unary(expect, name):
    x = np.concatenate([floats(200), np.float32([0, 0.5, 1, -1, 2, 1e-5, 2.5, 30])])
    with np.errstate(all="ignore"):
        wanted = UNARY[name](x.astype(float)).astype(np.float32)
    expect(function("unary", name, 1), [x], [wanted], rtol=1e-6, atol=3e-7)


FLOAT_BINARY = {
    "minf": np.minimum,
    "maxf": np.maximum,
    "minnumf": np.fmin,
    "maxnumf": np.fmax,
    "powf": np.power,
    "mod": np.fmod,
    "atan2": np.arctan2,
    "copysign": np.copysign,
    "divfhp": np.divide,
    "ldexp": lambda x, y: x * np.exp2(y),
}


@pytest.mark.parametrize("name", FLOAT_BINARY)
def test_float_binary(expect, name):
    x = np.concatenate([floats(200), np.float32([np.nan, 2, -2, 0])])
    y = np.concatenate([floats(200), np.float32([2, np.nan, 3, 2])])
    with np.errstate(all="ignore"):
        wanted = FLOAT_BINARY[name](x.astype(float), y.astype(float)).astype(np.float32)
    expect(function("binary", name, 2), [x, y], [wanted], rtol=3e-6)


INTEGER_BINARY = {
    "vand": np.bitwise_and,
    "vor": np.bitwise_or,
    "vxor": np.bitwise_xor,
    "mod": np.fmod,
    "modui": lambda x, y: unsigned(x) % unsigned(y),
    "floordivsi": np.floor_divide,
    "ceildivsi": lambda x, y: -(-x // y),
    "ceildivui": lambda x, y: -(-unsigned(x).astype(np.int64) // unsigned(y)),
    "shli": np.left_shift,
    "shrsi": np.right_shift,
    "shrui": lambda x, y: unsigned(x) >> unsigned(y),
    "powi": np.power,
}


@pytest.mark.parametrize("dtype", [np.int16, np.int32])
@pytest.mark.parametrize("name", INTEGER_BINARY)
def test_integer_binary(expect, name, dtype):
    x, y = whole(200, low=-999, high=999, dtype=dtype), whole(200, low=1, high=15, dtype=dtype)
    if not name.startswith(("sh", "pow")):
        y[::2] *= -1
    expect(function("binary", name, 2), [x, y], [INTEGER_BINARY[name](x, y).astype(dtype)])


def test_division_by_zero_and_long_shifts(expect):
    x, y = np.int32([7, -7, 9, -9]), np.int32([0, 0, 32, 40])
    ops = ["divsi", "remsi", "shli", "shrsi"]
    body = "\n".join(f"%y{k} = arith.{op} %x0, %x1 : !x0" for k, op in enumerate(ops))
    wanted = np.int32([[-1, -1, 0, 0], [7, -7, 9, -9], [7, -7, 0, 0], [7, -7, 0, -1]])
    expect(body, [x, y], wanted)


@pytest.mark.parametrize("name", ["eq", "ne", "lt", "le", "gt", "ge"])
def test_compare(expect, name):
    x, y = np.float32([1, 2, 3, np.nan, 0]), np.float32([2, 2, 2, 2, -0.0])
    body = named("hfusion.compare", f"{{compare_fn = #hfusion.compare_fn<v{name}>}}", 2)
    expect(body, [x, y], [getattr(x, f"__{name}__")(y)])


def test_unsigned_compare(expect):
    x, y = whole(40), whole(40)
    body = named("hfusion.compare", "{compare_fn = #hfusion.compare_fn<vult>}", 2)
    expect(body, [x, y], [unsigned(x) < unsigned(y)])


def test_classes_of_floats(expect):
    x = np.float16([0, -1, np.inf, -np.inf, np.nan])
    ops = ["isinf", "isnan", "isfinite"]
    body = "\n".join(f"%y{k} = hfusion.{op} %x0 : !x0 -> !y{k}" for k, op in enumerate(ops))
    expect(body, [x], [getattr(np, op)(x) for op in ops])


ROUNDINGS = {
    "rint": [-2, -2, 0, 0, 2, 2, 3],
    "round": [-3, -2, 0, 1, 2, 3, 3],
    "floor": [-3, -2, -1, 0, 1, 2, 2],
    "ceil": [-2, -1, 0, 1, 2, 3, 3],
    "trunc": [-2, -1, 0, 0, 1, 2, 2],
}


def cast(mode, more=""):
    return named("hfusion.cast", f"{{round_mode = #hfusion.round_mode<{mode}>{more}}}")


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.float32])
@pytest.mark.parametrize("mode", ROUNDINGS)
def test_rounding_to_whole_numbers(expect, mode, dtype):
    x = np.float32([-2.5, -1.5, -0.25, 0.5, 1.5, 2.5, 2.9999])
    expect(cast(mode), [x], [np.array(ROUNDINGS[mode], dtype)])


@pytest.mark.parametrize(
    ("mode", "steps"),
    [("rint", [0, 2, 0]), ("round", [1, 2, 0]), ("ceil", [1, 2, 1]), ("odd", [1, 1, 1])],
)
def test_rounding_to_halves(expect, mode, steps):
    x = np.float32(1 + np.array([0.5, 1.5, 0.25]) / 1024)
    expect(cast(mode), [x], [np.float16(1 + np.array(steps) / 1024)])


def test_overflow_wraps_or_saturates(expect):
    x = np.int32([300, -300, 5])
    expect(cast("truncwithoverflow"), [x], [x.astype(np.int8)])
    expect(cast("trunc", ", enable_overflow = false"), [x], [np.int8([127, -128, 5])])
    limits = np.iinfo(np.int32)
    expect(
        cast("trunc"), [np.float32([1e20, -1e20, np.nan])], [np.int32([limits.max, limits.min, 0])]
    )


def test_signs_and_booleans_in_casts(expect):
    x = np.int8([-1, 0, 100])
    expect(cast("rint", ", cast = #hfusion.type_fn<cast_unsigned>"), [x], [np.float32(unsigned(x))])
    expect(cast("rint"), [x], [np.float32(x)])
    expect(cast("rint"), [np.float32([0.25, 0, np.nan])], [np.array([True, False, True])])
    expect(cast("rint"), [x != 0], [np.int32(x != 0)])


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.float16])
def test_narrow_floats_round_each_step(expect, dtype):
    x, y = floats(500), floats(500)
    body = """%a = arith.truncf %x0 : !x0 to !y0
              %b = arith.truncf %x1 : !x1 to !y0
              %y0 = arith.mulf %a, %b : !y0"""
    expect(body, [x, y], [x.astype(dtype) * y.astype(dtype)])


def test_wide_product(expect):
    x, y = whole(50, low=-(2**31), high=2**31), whole(50, low=-(2**31), high=2**31)
    product = x.astype(np.int64) * y
    halves = [product.astype(np.int32), (product >> 32).astype(np.int32)]
    expect("%y0, %y1 = hfusion.mulext %x0, %x1 : !x0", [x, y], halves)


def test_arange(expect):
    body = """%one = arith.constant 1 : index
              %seven = arith.constant 7 : index
              %y0 = hfusion.arange offset[%seven] strides[%seven, %one] outs(%e0 : !y0) -> !y0"""
    expect(body, [], [np.int32(7 + 7 * np.arange(3)[:, None] + np.arange(5))])


def test_operands_on_the_fly(expect):
    x, y = floats(5, 1), floats(1, 9)
    expect(named("hivm.hir.vsub", inputs=2, suffix="broadcast = [0, 1]"), [x, y], [x - y])
    x = floats(2, 3, 4, 8)
    moved = x.transpose(1, 2, 0, 3)
    expect(named("hivm.hir.vabs", suffix="transpose = [1, 2, 0, 3]"), [x], [np.abs(moved)])
    expect(named("hivm.hir.vtranspose", suffix="permutation = [1, 2, 0, 3]"), [x], [moved])


@pytest.mark.parametrize(
    ("combiner", "reduce"),
    [("addi", np.sum), ("muli", np.prod), ("maxsi", np.max), ("andi", np.bitwise_and.reduce)],
)
def test_a_reduction_into_nothing_starts_from_the_identity(expect, combiner, reduce):
    x = whole(7, 5, low=-4, high=-1)
    body = (
        f"%y0 = linalg.reduce {{arith.{combiner}}} ins(%x0 : !x0) outs(%e0 : !y0) dimensions = [1]"
    )
    expect(body, [x], [reduce(x, axis=1).astype(np.int32)])


def test_linalg_keeps_its_init_and_hivm_does_not(expect):
    x, start = whole(7, 5), whole(7)
    body = "%y0 = linalg.reduce {arith.addi} ins(%x0 : !x0) outs(%x1 : !x1) dimensions = [1]"
    expect(body, [x, start], [np.int32(x.sum(1) + start)])
    body = "%y0 = hivm.hir.vreduce <sum> ins(%x0 : !x0) outs(%x1 : !x1) reduce_dims = [1] -> !y0"
    expect(body, [x, start[:, None]], [np.int32(x.sum(1, keepdims=True))])


@pytest.mark.parametrize("first", [True, False])
def test_argmax(expect, first):
    x = whole(6, 40, low=0, high=4).astype(np.float32)
    body = f"""%y0, %y1 = hfusion.reduce_with_index {{tie_break_left = {str(first).lower()}}} <max>
               ins(%x0 : !x0) outs(%e0, %e1 : !y0, !y1) dimensions = [1] -> !y0, !y1"""
    where = x.argmax(1) if first else 39 - x[:, ::-1].argmax(1)
    expect(body, [x], [x.max(1), np.int32(where)])


def test_argmin_written_out(expect):
    x, labels = np.float32(whole(6, 40)), np.tile(np.arange(40, dtype=np.int32), (6, 1))
    body = """%y0, %y1 = linalg.reduce ins(%x0, %x1 : !x0, !x1) outs(%e0, %e1 : !y0, !y1)
        dimensions = [1] (%v: f32, %i: i32, %best: f32, %at: i32) {
          %less = arith.cmpf olt, %v, %best : f32
          %same = arith.cmpf oeq, %v, %best : f32
          %earlier = arith.cmpi slt, %i, %at : i32
          %tie = arith.andi %same, %earlier : i1
          %wins = arith.ori %less, %tie : i1
          %value = arith.select %wins, %v, %best : f32
          %index = arith.select %wins, %i, %at : i32
          linalg.yield %value, %index : f32, i32
        }"""
    expect(body, [x, labels], [x.min(1), np.int32(x.argmin(1))])


def test_scans(expect):
    x = whole(5, 9, low=-2, high=3)
    body = """%y0 = hfusion.cumsum %x0 : !x0 cum_dims = [0] reverse = false -> !y0
              %y1 = hfusion.cumprod %x0 : !x0 cum_dims = [1] reverse = true -> !y1"""
    expect(body, [x], [np.int32(x.cumsum(0)), np.int32(x[:, ::-1].cumprod(1)[:, ::-1])])


def test_sort_is_stable(expect):
    x = np.float32(whole(3, 64))
    order = np.argsort(-x, axis=1, kind="stable")
    body = "%y0, %y1 = hfusion.sort ins(%x0 : !x0) descending = true sort_axis = 1 -> !y0, !y1"
    expect(body, [x], [np.take_along_axis(x, order, 1), np.int32(order)])


def test_rearrangements(expect):
    x, y, picks = floats(3, 8), floats(3, 8), whole(3, 5, low=0, high=8)
    body = """%y0 = hfusion.gather ins(%x0, %x2 : !x0, !x2) outs(%e0 : !y0) axis = 1 -> !y0
              %y1 = hfusion.flip %x0 : !x0 flip_axis = 1 -> !y1
              %y2 = hfusion.interleave %x0, %x1 : !x0, !x1 -> !y2
              %y3 = hfusion.deinterleave %x0 channel<1> : !x0 -> !y3"""
    woven = np.stack([x, y], -1).reshape(3, 16)
    expect(body, [x, y, picks], [np.take_along_axis(x, picks, 1), x[:, ::-1], woven, x[:, 1::2]])


def test_padded_load(expect):
    x = floats(10)
    body = """%nine = arith.constant 9.0 : f32
              %left = arith.constant 3 : index
              %right = arith.constant 7 : index
              """ + named(
        "hivm.hir.load",
        suffix="pad_mode = <PadValue> pad_value = %nine : f32 left_padding_num = %left : index "
        "right_padding_num = %right : index",
    )
    expect(body, [x], [np.pad(x, (3, 7), constant_values=9)])


def fractals(matrix):
    padded = np.pad(matrix, [(0, -extent % 16) for extent in matrix.shape])
    return padded.reshape(-1, 16, padded.shape[1] // 16, 16).transpose(2, 0, 1, 3).copy()


def test_layout_conversions(expect):
    x = floats(20, 40, dtype=np.float16)
    plain, fractal = "#hivm.data_layout<ND>", "#hivm.data_layout<Fractal, fractalSizes = [16, 16]>"
    convert = "%y0 = hivm.hir.convert_layout %x0 output_shape {} {{srcLayout = {}, dstLayout = {}}}"
    convert += " : (!x0) -> !y0"
    expect(convert.format([3, 2, 16, 16], plain, fractal), [x], [fractals(x)])
    expect(convert.format([20, 40], fractal, plain), [fractals(x)], [x])


@pytest.mark.parametrize("clears", [True, False])
def test_mmad(expect, clears):
    a, b = whole(48, 32, dtype=np.float16), whole(16, 48, dtype=np.float16)
    old, bias = whole(32, 16, dtype=np.float32), whole(1, 16, dtype=np.float32)
    body = f"""%clears = arith.constant {str(clears).lower()}
        %unset = arith.constant 0 : index
        %y0 = hivm.hir.mmadL1 {{a_transpose, b_transpose}}
            ins(%x0, %x1, %clears, %unset, %unset, %unset, %x3
                : !x0, !x1, i1, index, index, index, !x3) outs(%x2 : !x2) -> !y0"""
    expect(body, [a, b, old, bias], [np.float32(a.T) @ b.T + (bias if clears else old)])


def test_fixpipe(expect):
    x = floats(32, 16)
    modes = "{enable_nz2nd, pre_relu = #hivm.fixpipe_pre_relu_mode<NORMAL_RELU>}"
    expect(named("hivm.hir.fixpipe", modes), [fractals(x)], [np.float16(np.maximum(x, 0))])


def test_grouped_convolution(expect):
    x, weight = whole(2, 4, 7, 9, dtype=np.float16), whole(6, 2, 3, 2, dtype=np.float16)
    bias = whole(6, dtype=np.float16)
    padded = np.pad(np.float32(x), [(0, 0), (0, 0), (1, 1), (1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 2), (2, 3))
    grouped = windows.reshape(2, 2, 2, 7, 10, 3, 2), weight.reshape(2, 3, 2, 3, 2)
    wanted = np.einsum("ngchwij,gocij->ngohw", *grouped).reshape(2, 6, 7, 10) + bias[:, None, None]
    body = """%clears = arith.constant true
        %y0 = hivm.hir.Conv2dL1 {groups = 2 : i32, padding = 1 : i32}
            ins(%x0, %x1, %clears, %x2 : !x0, !x1, i1, !x2) outs(%e0 : !y0) -> !y0"""
    expect(body, [x, weight, bias], [np.float16(wanted)])


def test_masked_vectors(expect):
    x, old = floats(10), floats(10)
    body = """%zero = arith.constant 0 : index
        %two = arith.constant 2 : index
        %pad = arith.constant 5.0 : f32
        %three = vector.constant_mask [3] : vector<64xi1>
        %four = vector.constant_mask [4] : vector<64xi1>
        %read = vector.transfer_read %x0[%two], %pad, %three : !x0, vector<64xf32>
        %twice = arith.addf %read, %read : vector<64xf32>
        %y0 = vector.transfer_write %twice, %x1[%zero], %four : vector<64xf32>, !x1"""
    expect(body, [x, old], [np.concatenate([2 * x[2:5], np.float32([10]), old[4:]])])


def test_builtins(expect):
    x = floats(30, low=0.1)
    body = (
        """%y0 = linalg.map {func.call {callee = @__hmf_log1pf}} ins(%x0 : !x0) outs(%e0 : !y0)"""
    )
    expect(body, [x], [np.log1p(x)], rtol=1e-6, after="func.func private @__hmf_log1pf(f32) -> f32")


def test_log_gamma(expect):
    x = np.concatenate([floats(200, low=-20, high=20), np.float32([1, 2, 1e-9, 1e9, np.inf])])
    wanted = np.float32([math.lgamma(value) for value in x] + [np.inf, np.inf])
    x = np.concatenate([x, np.float32([0, -3])])
    expect(function("unary", "lgamma", 1), [x], [wanted], rtol=2e-6, atol=5e-6)


def test_inverse_error_function(expect):
    y = np.concatenate([floats(200, low=-1.5, high=1.5), np.float32([0, 1e-9, np.inf, -np.inf])])
    expect("%y0 = hfusion.erfinv %x0 : !x0 -> !y0", [np.float32(UNARY["erf"](y))], [y], rtol=3e-6)


def test_bessel(expect):
    x = floats(200, low=-40, high=40)
    wanted = np.float32(np.i0(x.astype(float)))
    expect("%y0 = hfusion.cyl_bessel_i0 %x0 : !x0 -> !y0", [x], [wanted], rtol=2e-6)


def test_neighbours_and_norms(expect):
    x, y = np.float32([1, -1, 0, 0, 3e30, 2, np.nan]), np.float32([2, 2, -1, 0, 4e30, np.nan, 1])
    expect("%y0 = hfusion.nextafter %x0, %x1 : !x0, !x1 -> !y0", [x, y], [np.nextafter(x, y)])
    expect("%y0 = hfusion.hypot %x0, %x1 : !x0, !x1 -> !y0", [x, y], [np.hypot(x, y)], rtol=3e-7)


def test_histogram(expect):
    x, mask = whole(300, low=-2, high=12), whole(300) > 0
    wanted = np.int32([np.sum((x == value) & mask) for value in range(10)])
    expect("%y0 = hfusion.histogram %x0, 10, %x1 : !x0, !x1 -> !y0", [x, mask], [wanted])


def test_scaled_product(expect):
    a, b = (whole(*shape, dtype=ml_dtypes.float8_e5m2) for shape in [(16, 40), (40, 32)])
    a_scales, b_scales = whole(16, 2, low=125, high=128), whole(32, 2, low=125, high=128)

    def scaled(rows, scales):
        return np.float32(rows) * np.exp2(np.float32(scales - 127)).repeat(32, 1)[:, :40]

    body = """%y0 = hfusion.matmul_mx {lhsFormat = 1 : i32, rhsFormat = 1 : i32}
        ins(%x0, %x1, %x2, %x3 : !x0, !x1, !x2, !x3) outs(%e0 : !y0) -> !y0"""
    inputs = [a.view(np.int8), b.view(np.int8), np.int8(a_scales), np.int8(b_scales)]
    expect(body, inputs, [scaled(a, a_scales) @ scaled(b.T, b_scales).T], target="Ascend950PR_9589")


def test_a_long_scan_of_halves_rounds_once(expect):
    x = whole(200_000, dtype=np.float16) / 8
    body = "%y0 = hfusion.cumsum %x0 : !x0 cum_dims = [0] reverse = false -> !y0"
    expect(body, [x], [np.float16(x.cumsum(dtype=float))])
