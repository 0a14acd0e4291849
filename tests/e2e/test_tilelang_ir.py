"""The IR that TileLang's generator writes, compiled under its flags and compared with NumPy."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest
from conftest import ROOT

f16, f32 = np.float16, np.float32
UNWRITTEN = 77


@dataclass
class Case:
    blocks: int
    #: A shape stands for random numbers, and None for an output that is shaped as expected.
    arguments: list
    #: From the inputs to what is expected of each argument that is written, by its position.
    expected: Callable
    dtype: type = f16
    #: Arithmetic that rounds once is exact.
    tolerance: float = 0
    syncs_itself: bool = False


def only_tiles(values, shape, tiles):
    """`values` in these tiles, which are counted by rows."""
    rows, columns = np.indices(values.shape)
    numbers = rows // shape[0] * (values.shape[1] // shape[1]) + columns // shape[1]
    return np.where(np.isin(numbers, tiles), values, UNWRITTEN).astype(values.dtype)


def turns(blocks, count):
    """The tiles of the first blocks of a kernel that was written for 20."""
    return [20 * turn + block for turn in range(count) for block in range(blocks)]


def add(size, blocks, **options):
    return Case(blocks, [(size, size)] * 2 + [None], lambda a, b: {2: a + b}, **options)


def mixed(blocks):
    def expected(a, b):
        product = (a.astype(f32) @ b.astype(f32)).astype(f16)
        results = {2: product, 3: np.exp(product.astype(f32)).astype(f16)}
        return {i: only_tiles(each, (128, 256), range(blocks)) for i, each in results.items()}

    # Sums of these are exact, in any order.
    a, b = (
        (np.random.default_rng(seed).integers(-2, 3, shape) / 8).astype(f16)
        for seed, shape in enumerate([(1024, 512), (512, 1024)])
    )
    return Case(blocks, [a, b, None, None, 1024, 1024], expected, tolerance=2**-10)


def reductions(a, b, c, d):
    sums = [x.astype(f32).sum(1).astype(f16) for x in (abs(a), d)]
    return {4: np.minimum(np.maximum(sums[0], b.max(1)), c.min(1)) + sums[1]}


def unary_chain(a):
    inverted = ~(1 / abs(1 / np.sqrt(a.astype(f32))).astype(f16)).view(np.uint16)
    return {1: np.sqrt(inverted.view(f16))}


def odd_series(x):
    terms = [x]
    for _ in range(3):
        terms.append(terms[-1] * (x * x))
    factors = [f16(1), f16(-1) / f16(3), f16(2) / f16(15), f16(-17) / f16(315)]
    return {1: sum(term * factor for term, factor in zip(terms, factors, strict=True))}


def pad(a):
    """Two blocks, as more of them overlap. Block i also pads i rows, too few for its tile."""
    padded = np.full((128, 128), UNWRITTEN, f32)
    padded[:32, :64] = np.pad(a[:16], [(8, 8), (0, 0)])
    shifted = np.full((64, 64), UNWRITTEN, f32)
    for i in range(2):
        shifted[:32, 32 * i :][:, :32] = np.pad(a[:16, 32 * i :][:, :32], [(i, 16 - i), (0, 0)])
    return {1: padded, 2: shifted}


def corners(a, b):
    result = np.full_like(a, UNWRITTEN)
    result[::128, ::256] = (a + b)[::128, ::256]
    return {2: result}


def ramps():
    rows, columns = np.indices((512, 512))
    ramp = rows % 128 + columns % 256 * 2
    return {0: (ramp + 1).astype(f16), 1: ramp.astype(f16)}


def gather(a):
    return {1: only_tiles(a[:, 1::64].repeat(64, 1), (32, 64), turns(8, 7))}


def round_half_away(a):
    nearest = a.astype(f16)
    outer = np.nextafter(nearest, np.copysign(np.inf, a).astype(f16))
    is_tie = abs(outer.astype(f32) - a) == abs(nearest.astype(f32) - a)
    return {1: np.where(is_tie, outer, nearest)}


SQUARE, LARGE = (512, 512), (1024, 1024)
ATOMIC = Case(256, [(256, 256)] * 2 + [256, 256], lambda a, b: {1: a + b}, f32)
REDUCTIONS = Case(1, [(16, 16)] * 4 + [None], reductions)
COUNTING = np.arange(1024, dtype=np.int32)
CASES = {
    "atomic_add_2d_dev": ATOMIC,
    "atomic_add_2d_exp": ATOMIC,
    "copy_shape_2d_3d_dev": Case(256, [(256, 1024), None], lambda a: {1: a}),
    "cumsum_exp": Case(1, [(4, 4), None], lambda a: {1: a.cumsum(0)}, tolerance=2**-9),
    "ifelse": Case(20, [LARGE, LARGE, None, None], lambda a, b: {2: a + b, 3: a - b}),
    "minicv_mix": mixed(32),
    "nz2nd": mixed(24),
    "reduce_dev": REDUCTIONS,
    "reduce_exp": REDUCTIONS,
    "scalar_load_2d": Case(32, [LARGE, LARGE, None], corners),
    "sigmoid_dev": Case(1, [(4, 4), None], lambda a: {1: 1 / (1 + np.exp(-a))}, tolerance=2**-10),
    "sync_op": mixed(24),
    "sync_op_var_id": mixed(32),
    "tensor_insert_dev": Case(1, [None, (16,)], lambda a: {0: a}, f32),
    "vec_add_2d": add(512, 20),
    "vec_add_2d_nosync": add(512, 8),
    "vec_add_2d_var_eventid": add(1024, 32, syncs_itself=True),
    "vec_add_broadcast_2d": Case(
        12, [LARGE, (1024, 1), None], lambda a, b: {2: only_tiles(a + b, (128, 256), turns(12, 2))}
    ),
    "vec_add_int": Case(
        1,
        [COUNTING, COUNTING**2, None, 1000],
        lambda a, b: {2: np.where(COUNTING < 1000, a + b, UNWRITTEN)},
    ),
    "vec_add_manual_sync_exp": add(1024, 32, syncs_itself=True),
    "vec_arange": Case(8, [None, None], ramps),
    "vec_cast_2d": Case(8, [SQUARE, None], round_half_away, f32),
    "vec_cmp_select_2d": Case(32, [(256, 256)] * 2 + [None], lambda a, b: {2: np.maximum(a, b)}),
    "vec_flip": Case(8, [SQUARE, None], lambda a: {1: a.reshape(-1, 256)[:, ::-1]}),
    "vec_gather": Case(8, [SQUARE, None], gather),
    "vec_interleave": Case(8, [(128, 64)] * 2 + [None], lambda a, b: {2: np.stack([a, b], -1)}),
    "vec_pad": Case(2, [(64, 64), None, None], pad, f32),
    "vec_transpose": Case(8, [SQUARE, None], lambda a: {1: a.T}),
    "vec_unary_op": Case(8, [SQUARE, None], unary_chain),
    "vtanh_exp": Case(8, [(16, 16), None], odd_series, tolerance=2**-10),
}


@pytest.fixture
def compiled(shared, tmp_path):
    def compile(name, syncs_itself=False):
        source = shared / "dumps" / "tilelang" / f"{name}.mlir"
        flags = [
            "--enable-auto-multi-buffer=true",
            f"--disable-hivm-auto-inject-sync={str(syncs_itself).lower()}",
            "--enable-triton-kernel-compile=true",
            "--enable-hivm-compile=true",
        ]
        if "tensor<" not in source.read_text():
            flags.append("--disable-hivm-tensor-compile=true")
        command = [
            ROOT / "build/compat/bishengir-compile",
            source,
            *flags,
            "-o",
            tmp_path / "kernel",
        ]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return tmp_path / "kernel.o"

    return compile


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", CASES)
def test_values(foothill, compiled, name):
    case, generator = CASES[name], np.random.default_rng(0)
    arguments = [
        generator.uniform(-1, 1, each).astype(case.dtype) if isinstance(each, tuple) else each
        for each in case.arguments
    ]
    expected = case.expected(*(each for each in arguments if isinstance(each, np.ndarray)))
    for position, values in expected.items():
        if arguments[position] is None:
            arguments[position] = np.full(values.shape, UNWRITTEN, values.dtype)
    program = compiled(name, case.syncs_itself)
    outcome = foothill.run(program, "--blocks", case.blocks, args=arguments)
    assert outcome.status == 0, outcome.stderr
    for position, values in expected.items():
        got = outcome.arrays[f"arg{position}"].reshape(values.shape)
        np.testing.assert_allclose(got, values, rtol=case.tolerance, atol=case.tolerance)


@pytest.mark.parametrize(
    ("name", "blocks", "arguments", "error"),
    [
        # It names axis 0 and has the shapes for axis 1.
        ("vec_concat", 8, [], "out-of-bounds"),
        # A vector core has no FIX pipe.
        ("sync_block", 8, [], "flag-misuse"),
        # Their sources launch more blocks than they have tiles for.
        ("vec_add_broadcast_2d", 20, ["random:1024x1024"], "out-of-bounds"),
        ("vec_gather", 20, ["random:512x512"], "out-of-bounds"),
        ("vec_transpose", 20, ["random:512x512"], "out-of-bounds"),
        # A barrier of all blocks needs a core for each.
        ("nz2nd", 32, [None] * 4 + [1024, 1024], "deadlock"),
        ("sync_op", 32, [None] * 4 + [1024, 1024], "deadlock"),
    ],
)
def test_faults(foothill, compiled, name, blocks, arguments, error):
    outcome = foothill.run(compiled(name), "--blocks", blocks, args=arguments, outputs=False)
    assert error in outcome.errors


def test_a_kernel_without_its_flags_races(foothill, compiled):
    program = compiled("vec_add_2d_nosync", syncs_itself=True)
    assert "race" in foothill.run(program, "--blocks", 8, outputs=False).errors


def test_every_file_has_a_case(foothill, compiled, shared):
    names = {path.stem for path in (shared / "dumps" / "tilelang").glob("*.mlir")}
    assert names - CASES.keys() == {"bitcast", "sync_block", "vec_concat"}
    # Two of those are faulty at any width, and this one stores nothing.
    assert foothill.run(compiled("bitcast"), "--blocks", 8).assert_clean().arrays == {}


@pytest.mark.parametrize(("clears_at", "products", "on_cube_alone"), [(0, 3, True), (1, 2, False)])
def test_a_sum_that_one_step_clears(foothill, clears_at, products, on_cube_alone):
    """Developer mode's `initC=(k == 0)`. Cleared by any other step, the sum must leave L0C."""
    factor, total = "tensor<16x16xf16>", "tensor<16x16xf32>"
    source = f"""
    func.func @kernel(%a: {factor}, %b: {factor}, %c: memref<16x16xf32>)
        attributes {{global_kernel = "local"}} {{
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %three = arith.constant 3 : i32
      %chosen = arith.constant {clears_at} : i32
      %n = arith.constant 16 : index
      %empty = tensor.empty() : {total}
      %sum = scf.for %k = %zero to %three step %one iter_args(%old = %empty) -> {total} : i32 {{
        %clears = arith.cmpi eq, %k, %chosen : i32
        %new = hivm.hir.mmadL1 ins(%a, %b, %clears, %n, %n, %n
            : {factor}, {factor}, i1, index, index, index) outs(%old : {total}) -> {total}
        scf.yield %new : {total}
      }}
      bufferization.materialize_in_destination %sum in writable %c
          : ({total}, memref<16x16xf32>) -> ()
      return
    }}"""
    a, b = np.random.default_rng(0).integers(-3, 4, (2, 16, 16)).astype(f16)
    outcome = foothill.run(source, args=[a, b]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["arg2"], products * (a @ b))
    assert (outcome.report["gm"]["written_bytes"] == 16 * 16 * 4) == on_cube_alone
