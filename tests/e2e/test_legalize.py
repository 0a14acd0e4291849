"""What the chip lacks is rewritten; NumPy in f64 says whether the values survive."""

import math

import ml_dtypes
import numpy as np
import pytest

TARGETS = ["Ascend910B1", "Ascend950PR_9579"]
BF16 = np.dtype(ml_dtypes.bfloat16)
TYPES = {
    "i1": np.dtype(np.bool_),
    "i8": np.dtype(np.int8),
    "i16": np.dtype(np.int16),
    "i32": np.dtype(np.int32),
    "i64": np.dtype(np.int64),
    "f16": np.dtype(np.float16),
    "bf16": BF16,
    "f32": np.dtype(np.float32),
    "f64": np.dtype(np.float64),
}
NAMES = {dtype: name for name, dtype in TYPES.items()}
SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 2.0, -3.0, np.inf, -np.inf, np.nan]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def elementwise(foothill, body, inputs, result, *flags, scalar=False):
    """Runs `body`, from %a and %b to %r. Unless `scalar`, it must all be vector work."""
    count = len(inputs[0])
    names = [NAMES[array.dtype] for array in inputs]
    tensors = [f"tensor<{count}x{name}>" for name in names]
    output = f"tensor<{count}x{result}>"
    arguments = [f"%x{i}" for i in range(len(inputs))]
    source = f"""
    func.func @f({", ".join(f"{x}: {t}" for x, t in zip(arguments, tensors, strict=True))})
        -> {output} {{
      %empty = tensor.empty() : {output}
      %y = linalg.map ins({", ".join(arguments)} : {", ".join(tensors)}) outs(%empty : {output})
        ({", ".join(f"%{x}: {name}" for x, name in zip("ab", names, strict=False))}) {{
        {body}
        linalg.yield %r : {result}
      }}
      return %y : {output}
    }}"""
    outcome = foothill.run(source, "--no-timing", *flags, args=inputs).assert_clean()
    assert scalar or "scalar unit" not in outcome.stderr
    return outcome.arrays["result0"].view(TYPES[result])


def floats(name, seed=0):
    """Every value of a 16-bit type; for a wider one, all magnitudes and many moderate values."""
    dtype = TYPES[name]
    if dtype.itemsize == 2:
        return np.random.default_rng(seed).permutation(2**16).astype(np.uint16).view(dtype)
    random = np.random.default_rng(seed)
    count = 20000 if name == "f32" else 300
    anything = random.integers(0, 256, count * dtype.itemsize, np.uint8).view(dtype)
    moderate = [random.uniform(-limit, limit, count) for limit in (1, 5, 100)]
    return np.concatenate([anything, *moderate, SPECIAL]).astype(dtype)


def integers(name, seed=0):
    """All pairs of the edges of a type come about between seeds 0 and 1."""
    limits = np.iinfo(TYPES[name])
    random = np.random.default_rng(seed)
    edges = np.array([0, 1, -1, 2, -2, 7, limits.min, limits.min + 1, limits.max, limits.max - 1])
    pairs = np.repeat(edges, len(edges)) if seed else np.tile(edges, len(edges))
    spread = random.integers(limits.min, limits.max, 3000) >> random.integers(0, limits.bits, 3000)
    return np.concatenate([pairs, spread]).astype(TYPES[name])


def ulps(actual, exact, floor=0.0):
    """The largest error in units of the last place, or of `floor` where that is more."""
    info = ml_dtypes.finfo(actual.dtype)
    rounded = exact.astype(actual.dtype).astype(np.float64)
    actual = actual.astype(np.float64)
    np.testing.assert_array_equal(np.isnan(actual), np.isnan(rounded))
    differs = (actual != rounded) & ~np.isnan(rounded)
    size = np.clip(np.abs(exact), float(info.smallest_normal), float(info.max))
    unit = np.maximum(2.0 ** (np.floor(np.log2(size)) - info.nmant), floor)
    return np.max(np.abs(actual - exact) / unit, where=differs, initial=0)


FUNCTIONS = {
    "tanh": np.tanh,
    "erf": np.vectorize(math.erf),
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "asinh": np.arcsinh,
    "acosh": np.arccosh,
    "atanh": np.arctanh,
    "exp2": np.exp2,
    "expm1": np.expm1,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "cbrt": np.cbrt,
}
# The bounds of docs/lowering.md.
ULPS = {"f16": 2, "bf16": 1, "f32": 4, "f64": 4}
HUGE_ANGLE = 8192
HUGE_ANGLE_ERROR = 4e-7


@pytest.mark.parametrize("name", ["f16", "bf16", "f32"])
@pytest.mark.parametrize("function", FUNCTIONS)
def test_math_function(foothill, function, name):
    x = floats(name)
    floor = 0.0
    if function in ("sin", "cos", "tan") and name != "f16":
        is_huge = np.abs(x.astype(np.float64)) >= HUGE_ANGLE
        slope = 1 + np.tan(x.astype(np.float64)) ** 2 if function == "tan" else 1
        floor = np.where(is_huge, HUGE_ANGLE_ERROR / ULPS[name] * slope, 0)
    y = elementwise(foothill, f"%r = math.{function} %a : {name}", [x], name)
    assert ulps(y, FUNCTIONS[function](x.astype(np.float64)), floor) <= ULPS[name]


@pytest.mark.parametrize("function", ["tanh", "expm1", "log1p", "exp2", "sinh"])
def test_f64_runs_on_the_scalar_unit(foothill, function):
    x = floats("f64")
    y = elementwise(foothill, f"%r = math.{function} %a : f64", [x], "f64", scalar=True)
    assert ulps(y, FUNCTIONS[function](x)) <= ULPS["f64"]


def test_missing_expansion_is_refused(foothill):
    outcome = foothill.run(
        """func.func @f(%x: tensor<8xf64>) -> tensor<8xf64> {
          %y = math.erf %x : tensor<8xf64>
          return %y : tensor<8xf64>
        }"""
    )
    assert outcome.status == 2
    assert ":2:" in outcome.stderr and "math.erf" in outcome.stderr


@pytest.mark.parametrize("name", ["f16", "bf16", "f32"])
@pytest.mark.parametrize(
    ("op", "exact"),
    [
        ("math.powf", np.power),
        ("math.atan2", np.arctan2),
        ("math.copysign", np.copysign),
        ("arith.maxnumf", np.fmax),
        ("arith.minimumf", np.minimum),
        ("arith.divf", np.divide),
    ],
)
def test_function_of_two_floats(foothill, op, exact, name):
    random = np.random.default_rng(2)
    near_one = 1 + random.uniform(-0.4, 0.4, 5000) ** 3
    a = [floats(name), np.repeat(SPECIAL, len(SPECIAL)), near_one, random.uniform(-9, 9, 5000)]
    b = [
        floats(name, 1),
        np.tile(SPECIAL, len(SPECIAL)),
        random.uniform(-80, 80, 5000) / np.log(near_one),
        random.integers(-30, 30, 5000),
    ]
    a, b = (np.concatenate([part.astype(TYPES[name]) for part in parts]) for parts in (a, b))
    a, b = (np.where(np.isnan(x), TYPES[name].type(np.nan), x) for x in (a, b))
    y = elementwise(foothill, f"%r = {op} %a, %b : {name}", [a, b], name)
    assert ulps(y, exact(a.astype(np.float64), b.astype(np.float64))) <= ULPS[name]


@pytest.mark.parametrize("exponent", [0.0, 0.5, -0.5, 1.0, 2.0, 3.0, 4.0, -1.0, -2.0, 2.5, 9.0])
def test_power_by_a_constant(foothill, exponent):
    x = floats("f32")
    body = f"%e = arith.constant {exponent} : f32\n%r = math.powf %a, %e : f32"
    exact = np.power(x.astype(np.float64), np.full(len(x), exponent))
    assert ulps(elementwise(foothill, body, [x], "f32"), exact) <= ULPS["f32"]


def quotient(a, b):
    return -1 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def shift_amount(b, bits):
    return min(b % 2**bits, bits)


INTEGER_OPS = {
    "addi": lambda a, b, bits: a + b,
    "muli": lambda a, b, bits: a * b,
    "xori": lambda a, b, bits: a ^ b,
    "maxsi": lambda a, b, bits: max(a, b),
    "minui": lambda a, b, bits: min(a % 2**bits, b % 2**bits),
    "divsi": lambda a, b, bits: quotient(a, b),
    "divui": lambda a, b, bits: quotient(a % 2**bits, b % 2**bits),
    "remsi": lambda a, b, bits: a - quotient(a, b) * b,
    "floordivsi": lambda a, b, bits: a // b,
    "ceildivsi": lambda a, b, bits: -(-a // b),
    "shli": lambda a, b, bits: a << shift_amount(b, bits),
    "shrsi": lambda a, b, bits: a >> shift_amount(b, bits),
    "shrui": lambda a, b, bits: a % 2**bits >> shift_amount(b, bits),
    "mulsi_extended": lambda a, b, bits: a * b >> bits,
    "mului_extended": lambda a, b, bits: (a % 2**bits) * (b % 2**bits) >> bits,
}


def wrapped(values, name):
    return np.array([value % 2**64 for value in values], np.uint64).astype(TYPES[name])


@pytest.mark.parametrize("name", ["i8", "i16", "i32"])
@pytest.mark.parametrize("op", INTEGER_OPS)
def test_integer_op(foothill, op, name):
    a, b = integers(name), integers(name, 1)
    if op in ("floordivsi", "ceildivsi"):
        b[b == 0] = 3
    results = "%low, %r" if op.endswith("extended") else "%r"
    y = elementwise(foothill, f"{results} = arith.{op} %a, %b : {name}", [a, b], name)
    bits = 8 * a.itemsize
    exact = [INTEGER_OPS[op](int(x), int(z), bits) for x, z in zip(a, b, strict=True)]
    np.testing.assert_array_equal(y, wrapped(exact, name))


@pytest.mark.parametrize("name", ["i8", "i16", "i32", "i64"])
@pytest.mark.parametrize("predicate", ["eq", "slt", "sge", "sgt", "ule", "ugt"])
def test_integer_comparison(foothill, predicate, name):
    a, b = integers(name), integers(name, 1)
    y = elementwise(foothill, f"%r = arith.cmpi {predicate}, %a, %b : {name}", [a, b], "i1")
    if predicate[0] == "u":
        a, b = (x.view(f"u{x.itemsize}") for x in (a, b))
    exact = {"eq": a == b, "lt": a < b, "ge": a >= b, "gt": a > b, "le": a <= b}[predicate[-2:]]
    np.testing.assert_array_equal(y, exact)


@pytest.mark.parametrize("predicate", ["one", "ueq", "ult", "uge", "ord", "uno"])
def test_comparison_with_nan(foothill, predicate):
    a, b = (spread(SPECIAL, len(SPECIAL)).astype(BF16) for spread in (np.repeat, np.tile))
    y = elementwise(foothill, f"%r = arith.cmpf {predicate}, %a, %b : bf16", [a, b], "i1")
    unordered = np.isnan(a) | np.isnan(b)
    holds = {"ne": a != b, "eq": a == b, "lt": a < b, "ge": a >= b, "rd": True, "no": False}
    exact = holds[predicate[1:]]
    np.testing.assert_array_equal(
        y, exact | unordered if predicate[0] == "u" else exact & ~unordered
    )


ROUNDINGS = {
    "rint": np.rint,
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "round": lambda x: np.trunc(x + np.copysign(0.5, x)),
}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize(
    ("source", "result"),
    [("f32", "i8"), ("f32", "u8"), ("f32", "u16"), ("bf16", "i16"), ("f16", "u32"), ("f16", "f16")],
)
def test_rounding_to_whole_numbers(foothill, source, result, rounding, target):
    halves = np.arange(-300, 300, 0.5, dtype=np.float32)
    near = [halves, np.nextafter(halves, np.float32(999)), np.nextafter(halves, np.float32(-999))]
    x = np.concatenate([floats(source), *(part.astype(TYPES[source]) for part in near)])
    signless = result.replace("u", "i")
    sign = "{unsigned_result}" if result[0] == "u" else ""
    body = f"%r = foothill.convert {rounding} %a {sign} : {source} to {signless}"
    y = elementwise(foothill, body, [x], signless, "--target", target)
    exact = ROUNDINGS[rounding](x.astype(np.float64))
    if result != source:
        y = y.view(f"{result[0]}{y.itemsize}")
        exact = np.clip(np.nan_to_num(exact), np.iinfo(y.dtype).min, np.iinfo(y.dtype).max)
    np.testing.assert_array_equal(y.astype(np.float64), exact)


def nearest(values, name):
    """Integers rounded once to a float type."""
    precision = ml_dtypes.finfo(TYPES[name]).nmant + 1

    def once(value):
        unit = 2 ** max(abs(value).bit_length() - precision, 0)
        steps, rest = divmod(value, unit)
        return float((steps + (2 * rest + steps % 2 > unit)) * unit)

    return np.array([once(int(value)) for value in values]).astype(TYPES[name])


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("op", ["sitofp", "uitofp"])
@pytest.mark.parametrize("source", ["i8", "i16", "i32"])
@pytest.mark.parametrize("result", ["f16", "bf16", "f32"])
def test_integers_round_once(foothill, op, source, result, target):
    just_past_a_tie = np.array([2**30 + 2**22 + 1, 2**30 + 3 * 2**22 - 1, -(2**28) - 2**20 - 1])
    x = np.concatenate([integers(source), just_past_a_tie.astype(TYPES[source])])
    body = f"%r = arith.{op} %a : {source} to {result}"
    y = elementwise(foothill, body, [x], result, "--target", target)
    exact = nearest(x.view(f"u{x.itemsize}") if op == "uitofp" else x, result)
    np.testing.assert_array_equal(y.astype(np.float64), exact.astype(np.float64))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("op", "source", "result"),
    [
        ("extsi", "i8", "i64"),
        ("extui", "i8", "i32"),
        ("extui", "i16", "i64"),
        ("extui", "i32", "i64"),
        ("trunci", "i64", "i8"),
        ("trunci", "i32", "i16"),
        ("trunci", "i8", "i1"),
    ],
)
def test_integer_cast(foothill, op, source, result, target):
    x = integers(source)
    body = f"%r = arith.{op} %a : {source} to {result}"
    y = elementwise(foothill, body, [x], result, "--target", target)
    exact = x & 1 if result == "i1" else x.view(f"u{x.itemsize}") if op == "extui" else x
    np.testing.assert_array_equal(y, exact.astype(y.dtype))


def reduced(foothill, combiner, x, start):
    name = NAMES[x.dtype]
    rows, matrix = f"tensor<{len(x)}x{name}>", f"tensor<{len(x)}x{x.shape[1]}x{name}>"
    source = f"""
    func.func @f(%x: {matrix}, %start: {rows}) -> {rows} {{
      %y = linalg.reduce {{ arith.{combiner} }} ins(%x : {matrix}) outs(%start : {rows})
          dimensions = [1]
      return %y : {rows}
    }}"""
    outcome = foothill.run(source, "--no-timing", args=[x, start]).assert_clean()
    assert "scalar unit" not in outcome.stderr
    return outcome.arrays["result0"].view(x.dtype)


def test_half_precision_sums_accumulate_in_f32(foothill):
    x = np.full((3, 200_000), 0.25, np.float16)
    y = reduced(foothill, "addf", x, np.array([0, 64, -1024], np.float16))
    np.testing.assert_array_equal(y, np.array([50000, 50064, 48976], np.float16))


def test_maximum_that_skips_nan(foothill):
    x = np.array([[np.nan, np.nan], [np.nan, -np.inf], [1, np.nan], [np.nan, np.nan]], np.float32)
    start = np.array([np.nan, np.nan, 0, 5], np.float32)
    np.testing.assert_array_equal(reduced(foothill, "maxnumf", x, start), [np.nan, -np.inf, 1, 5])


@pytest.mark.parametrize(
    ("combiner", "name", "exact"),
    [
        ("addi", "i8", np.add),
        ("maxsi", "i8", np.maximum),
        ("xori", "i16", np.bitwise_xor),
        ("ori", "i1", np.logical_or),
        ("andi", "i1", np.logical_and),
        ("xori", "i1", np.logical_xor),
    ],
)
def test_reduction_of_narrow_integers(foothill, combiner, name, exact):
    x = np.random.default_rng(0).integers(-128, 128, (200, 4))
    x = x > 0 if name == "i1" else x.astype(TYPES[name])
    y = reduced(foothill, combiner, x[:, 1:].copy(), x[:, 0].copy())
    np.testing.assert_array_equal(y, exact.reduce(x, axis=1, dtype=x.dtype))


@pytest.mark.parametrize(
    ("op", "exact"),
    [
        ("maxsi", np.logical_and),
        ("maxui", np.logical_or),
        ("minsi", np.logical_or),
        ("cmpi slt,", np.greater),
        ("cmpi sle,", np.greater_equal),
        ("cmpi ult,", np.less),
        ("cmpi uge,", np.greater_equal),
    ],
)
def test_a_signed_bit_is_minus_one(foothill, op, exact):
    a, b = np.array([[False, False, True, True], [False, True, False, True]])
    y = elementwise(foothill, f"%r = arith.{op} %a, %b : i1", [a, b], "i1")
    np.testing.assert_array_equal(y, exact(a, b))


def test_bf16_is_rounded_only_where_that_can_change_it(foothill):
    body = """%one = arith.constant 1.0 : bf16
        %size = math.absf %a : bf16
        %larger = arith.maximumf %size, %b : bf16
        %same = arith.mulf %larger, %one : bf16
        %product = arith.mulf %same, %b : bf16
        %r = arith.addf %product, %a : bf16"""
    a, b = np.random.default_rng(0).uniform(-4, 4, (2, 512)).astype(BF16)
    y = elementwise(foothill, body, [a, b], "bf16")
    np.testing.assert_array_equal(y, np.maximum(np.abs(a), b) * b + a)
    # Two inputs are widened, the product goes there and back, and the sum is narrowed.
    assert foothill.emit(foothill.folder / "kernel1.mlir", "hivm").count("hivm.hir.vcast") == 5
