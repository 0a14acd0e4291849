"""Every scalar op, cast and reduction on every type, over hard values: the compiled kernel against
the reference. Each kernel holds one op on all its types."""

import itertools

import ml_dtypes
import numpy as np
import pytest

FLOATS = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32}
INTEGERS = {"i1": bool, "i8": np.int8, "i16": np.int16, "i32": np.int32, "i64": np.int64}
TYPES = FLOATS | INTEGERS
SIDE = 48

HARD_FLOATS = [0, 0.5, 1, 1.5, 2, 3, 127.5, 255.5, 2049, 32767.5, 65504, 2**31, 1e19, 3e38, np.inf]
HARD_FLOATS += [1e-3, 1e-7, 1e-40, 0.99999, np.pi, 88.5]
HARD_INTEGERS = [0, 1, 2, 3, 7, 8, 16, 31, 32, 64, 127, 128, 257, 2049, 2**15, 2**24 + 1, 2**31]
HARD_INTEGERS += [2**40 + 2**16 + 1, 2**63 - 1]

pytestmark = pytest.mark.parametrize("target", ["Ascend910B1", "Ascend950PR_9589"])


def words(text):
    return text.split()


def square(name, seed):
    """Each row holds the hard values, so the square and its transpose pair them all up. The
    other elements are random."""
    random = np.random.default_rng(seed)
    if name in FLOATS:
        values = random.normal(size=(SIDE, SIDE)) * 10.0 ** random.integers(-2, 3, (SIDE, SIDE))
        hard = [*HARD_FLOATS, *np.negative(HARD_FLOATS), np.nan]
    else:
        values = random.integers(-(2**63), 2**63, (SIDE, SIDE)) >> random.integers(0, 64, SIDE)
        hard = [*HARD_INTEGERS, *np.negative(HARD_INTEGERS), -(2**63)]
    values[: len(hard), : len(hard)] = hard
    with np.errstate(over="ignore"):
        return (values & 1 if name == "i1" else values).astype(TYPES[name])


def verify(foothill, target, cases, result_shape=f"{SIDE}x{SIDE}"):
    """A case is an input type, a result type and an op that gives !r from %x and %y of type !t."""
    names = sorted({name for name, _, _ in cases})
    arguments = [f"%{v}{name}: tensor<{SIDE}x{SIDE}x{name}>" for name in names for v in "xy"]
    arrays = [array for name in names for array in (square(name, 1), square(name, 2).T.copy())]
    lines, types = [], []
    for k, (name, result, op) in enumerate(cases):
        types.append(f"tensor<{result_shape}x{result}>")
        op = op.replace("!t", f"tensor<{SIDE}x{SIDE}x{name}>").replace("!r", types[-1])
        op = op.replace("%x", f"%x{name}").replace("%y", f"%y{name}").replace("%e", f"%e{k}")
        lines += [f"%e{k} = tensor.empty() : {types[-1]}", f"%r{k} = {op}"]
    results = ", ".join(f"%r{k}" for k in range(len(cases)))
    source = f"func.func @f({', '.join(arguments)}) -> ({', '.join(types)}) {{\n"
    source += "\n".join([*lines, f"return {results} : {', '.join(types)}", "}"])
    flags = ["--verify", "--no-timing", "--target", target]
    outcome = foothill.run(source, *flags, args=arrays, outputs=False)
    assert outcome.status == 0, outcome.stdout + outcome.stderr


def alike(op, types):
    return [(name, name, op) for name in types]


@pytest.mark.parametrize(
    "op",
    words("""absf ceil floor round roundeven trunc sqrt rsqrt cbrt exp exp2 expm1 log log2 log10
    log1p erf sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"""),
)
def test_function_of_a_float(foothill, target, op):
    verify(foothill, target, alike(f"math.{op} %x : !t", FLOATS))


@pytest.mark.parametrize(
    "op",
    [f"arith.{op}f" for op in words("add sub mul div rem minimum maximum minnum maxnum")]
    + ["math.powf", "math.atan2", "math.copysign"],
)
def test_function_of_two_floats(foothill, target, op):
    verify(foothill, target, alike(f"{op} %x, %y : !t", FLOATS))


@pytest.mark.parametrize(
    "op",
    words("""addi subi muli divsi divui remsi remui floordivsi ceildivsi ceildivui minsi minui
    maxsi maxui andi ori xori shli shrsi shrui"""),
)
def test_function_of_two_integers(foothill, target, op):
    verify(foothill, target, alike(f"arith.{op} %x, %y : !t", INTEGERS))


@pytest.mark.parametrize("test", words("eq ne slt sge ult uge"))
def test_integer_comparison(foothill, target, test):
    verify(foothill, target, [(name, "i1", f"arith.cmpi {test}, %x, %y : !t") for name in INTEGERS])


@pytest.mark.parametrize("test", words("oeq one olt oge ord ueq une ule ugt uno"))
def test_float_comparison(foothill, target, test):
    verify(foothill, target, [(name, "i1", f"arith.cmpf {test}, %x, %y : !t") for name in FLOATS])


@pytest.mark.parametrize("source", TYPES)
@pytest.mark.parametrize("mode", words("rint round floor ceil trunc odd truncwithoverflow"))
def test_cast(foothill, target, source, mode):
    cast = "hfusion.cast {{round_mode = #hfusion.round_mode<{}>, enable_overflow = false, "
    cast += "cast = #hfusion.type_fn<cast_{}>}} ins(%x : !t) outs(%e : !r) -> !r"
    pairs = itertools.product(TYPES, ["signed", "unsigned"])
    verify(foothill, target, [(source, result, cast.format(mode, sign)) for result, sign in pairs])


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(
    "op", words("addi muli minsi minui maxsi maxui andi ori xori minimumf maximumf maxnumf")
)
def test_reduction(foothill, target, op, axis):
    reduce = f"linalg.reduce {{arith.{op}}} ins(%x : !t) outs(%e : !r) dimensions = [{axis}]"
    verify(foothill, target, alike(reduce, FLOATS if op.endswith("f") else INTEGERS), SIDE)
