"""The passes that make vector functions: their values, and their effect in simulated cycles."""

import re

import numpy as np
import pytest
from vf_kernels import TARGET, Dynamic, Kernel

FINISH = ["-hivm-plan-memory", "-hivm-graph-sync-solver"]


def uniform(*shape):
    return np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32)


def vector_cycles(outcome):
    return outcome.assert_clean().report["pipes"]["V"]["busy_cycles"]


def launches(outcome):
    return outcome.report["pipes"]["V"]["instructions"]


def chosen(outcome, heading):
    """The winner of the first choice under such a heading in the account."""
    section = re.search(rf"{heading}.*\n((?:  .*\n)+)", outcome.stdout)
    assert section, outcome.stdout
    return re.search(r"  \* (.*?):", section[1])[1]


def transform(foothill, text, *passes):
    done = foothill.call(foothill.file(text), *passes, program="foothill-opt")
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_after(foothill, text, *passes, args=()):
    """Runs just what these passes make of a kernel."""
    return foothill.check(transform(foothill, text, *passes, *FINISH), args=args).assert_clean()


def exp_then_column_sum(rows, columns):
    kernel = Kernel()
    return kernel.store(kernel.reduce("sum", kernel.op("vexp", kernel.load([rows, columns])), 0))


def softmax_chain(scale):
    kernel = Kernel()
    scaled = kernel.op("vmul", kernel.load([128, 128]), kernel.scalar(scale))
    top = kernel.op("vbrc", kernel.reduce("max", scaled, 0), into=kernel.buffer([128, 128]))
    total = kernel.reduce("sum", kernel.op("vexp", kernel.op("vsub", scaled, top)), 0)
    return kernel.store(kernel.op("vcast", total, element="f16"))


def test_sinking_a_store_lets_two_loops_fuse(foothill):
    kernel = Kernel()
    x = kernel.load([8192])
    total, squares = kernel.reduce("sum", x, 0), kernel.op("vmul", x, x)
    text = kernel.store(total).store(squares).text()
    values, cycles = uniform(8192), []
    for passes, loops in [(["-vf-fuse-loops"], 2), (["-vf-move-code", "-vf-fuse-loops"], 1)]:
        assert transform(foothill, text, "-vf-lower", *passes).count("scf.for") == loops
        outcome = run_after(foothill, text, "-vf-lower", *passes, args=[values])
        np.testing.assert_allclose(outcome.arrays["arg1"], values.sum(), atol=1e-3)
        np.testing.assert_array_equal(outcome.arrays["arg2"], values * values)
        cycles.append(vector_cycles(outcome))
    assert cycles[1] < 0.9 * cycles[0]


def test_a_store_that_the_next_loop_reads_stays(foothill):
    kernel = Kernel()
    x = kernel.load([8192])
    text = kernel.store(kernel.op("vsub", x, kernel.reduce("max", x, 0))).text()
    passes, values = ["-vf-lower", "-vf-move-code", "-vf-fuse-loops"], uniform(8192)
    assert transform(foothill, text, *passes).count("scf.for") == 2
    outcome = run_after(foothill, text, *passes, args=[values])
    np.testing.assert_array_equal(outcome.arrays["arg1"], values - values.max())


def test_a_column_sum_is_a_tree_alone_and_row_wise_after_exp(foothill):
    kernel = Kernel()
    alone = kernel.store(kernel.reduce("sum", kernel.load([64, 128]), 0)).text()
    assert "tree" in chosen(foothill.run(alone, "--explain", "--verify").assert_clean(), "versions")

    after_exp = exp_then_column_sum(64, 128).text()
    free = foothill.run(after_exp, "--explain", "--verify")
    exact = foothill.run(after_exp, "--explain", "--verify", "--vf-error-bound=1e-6")
    assert chosen(free, "versions") == "64x128 by columns with a row-wise sum"
    assert "tree" in chosen(exact, "versions")
    assert "error of up to 3.8e-06 exceeds the bound of 1.0e-06" in exact.stdout
    assert vector_cycles(free) < 0.9 * vector_cycles(exact)


def test_the_error_bound_decides_the_order_of_the_additions(foothill):
    """Terms of less than half a unit in the last place are lost one by one, and count in pairs."""
    values = np.full((64, 128), np.log(2.0**-25), np.float32)
    values[0] = 0
    text = exp_then_column_sum(64, 128).text()
    assert (foothill.run(text, args=[values]).arrays["arg1"] == 1).all()
    tree = foothill.run(text, "--vf-error-bound=0", args=[values]).arrays["arg1"]
    np.testing.assert_allclose(tree, 1 + 63 * 2.0**-25, rtol=2**-22)


def test_the_chain_of_seven_ops_is_one_launch(foothill):
    text = softmax_chain(0.125).text()
    fused = foothill.run(text, "--verify", "--explain")
    apart = foothill.run(text, "--verify", "--vf-fusion=off")
    assert (launches(fused), launches(apart)) == (1, 7)
    assert vector_cycles(apart) > 2 * vector_cycles(fused)
    assert chosen(fused, "order around the max") == "the scale after it"
    final = foothill.emit(text, "hivm")
    assert "membar" not in final
    assert final.count("pointer_cast") == 2
    foothill.check(final).assert_clean()


@pytest.mark.parametrize("scale", [-0.125, 0.0])
def test_only_a_positive_scale_crosses_a_maximum(foothill, scale):
    outcome = foothill.run(softmax_chain(scale).text(), "--verify", "--explain").assert_clean()
    assert "the scale after it: dropped, as it is not known to be positive" in outcome.stdout


def test_a_cast_crosses_a_maximum_freely_and_a_sum_within_the_bound(foothill):
    def run(kind, *flags):
        kernel = Kernel()
        wide = kernel.op("vcast", kernel.load([16, 1024], "f16"), element="f32")
        text = kernel.store(kernel.reduce(kind, wide, 0)).text()
        return foothill.run(text, "--explain", *flags, args=[values]).assert_clean()

    values = uniform(16, 1024).astype(np.float16)
    assert (
        chosen(run("max", "--verify", "--vf-error-bound=0"), "order around") == "the cast after it"
    )
    tight, loose = run("sum", "--verify"), run("sum", "--vf-error-bound=0.01")
    assert "the cast after it: dropped, as its error of up to 7.8e-03" in tight.stdout
    assert chosen(loose, "order around") == "the cast after it"
    assert vector_cycles(loose) < 0.8 * vector_cycles(tight)
    error = abs(loose.arrays["arg1"] - tight.arrays["arg1"])
    assert (error <= 0.01 * abs(values).sum(0)).all()


def test_a_cast_before_a_sum_is_a_candidate_under_a_loose_bound(foothill):
    outcome = foothill.run(softmax_chain(0.125).text(), "--explain", "--vf-error-bound=0.1")
    assert re.search(r"the cast before it: \d+ simulated cycles", outcome.assert_clean().stdout)


def test_ordering_moves_transfers_and_other_shapes_out_of_a_chain(foothill):
    kernel = Kernel()
    first = kernel.op("vexp", kernel.load([4096]))
    small = kernel.op("vabs", kernel.load([32]))
    kernel.store(first)
    text = kernel.store(kernel.op("vabs", first)).store(small).text()
    ordered = transform(foothill, text, "-vf-order-ops")
    ops = re.findall(r"hivm\.hir\.(\w+) ins\(\S+ : memref<(\d+)", ordered)
    assert ops[2:5] == [("vexp", "4096"), ("vabs", "4096"), ("vabs", "32")]
    assert launches(run_after(foothill, text, "-vf-lower")) == 3
    assert launches(foothill.run(text, "--verify").assert_clean()) == 1


def test_a_store_does_not_wait_for_work_on_other_tiles(foothill):
    kernel = Kernel()
    first, second = kernel.load([4096]), kernel.load([4096])
    text = kernel.store(kernel.op("vexp", first)).store(kernel.op("vabs", second)).text()
    assert launches(foothill.run(text, "--verify").assert_clean()) == 2


@pytest.mark.parametrize("rows, most_launches", [(8, 5), (16, 17)])
def test_a_deep_stack_of_reductions_is_cut_to_fit(foothill, rows, most_launches):
    """Sixteen of these tiles would not fit in UB at once, and of the larger not even four."""
    kernel = Kernel()
    x = kernel.load([rows, 1024])
    for _ in range(16):
        x = kernel.op("vexp", kernel.op("vsub", x, kernel.reduce("max", x, 1)))
    outcome = foothill.run(kernel.store(x).text(), "--verify").assert_clean()
    assert "overflow" not in outcome.stderr
    assert launches(outcome) <= most_launches


def test_dividing_by_a_sum_takes_its_reciprocal_within_the_bound(foothill):
    kernel = Kernel()
    x = kernel.load([6, 2048])
    total = kernel.reduce("sum", x, 1)
    text = kernel.store(kernel.op("vdiv", x, total)).store(total).text()
    # The sums are ordinary, subnormal, nearly the largest, negative, zero and infinite.
    scales = np.float32([[1], [2.0**-145], [2.0**117], [-1], [0], [1]])
    values = abs(uniform(6, 2048)) * scales
    values[5, 0] = np.inf
    fast = foothill.run(text, "--explain", args=[values])
    exact = foothill.run(text, "--explain", "--vf-error-bound=0", args=[values])
    assert chosen(fast, "versions").endswith("by reciprocals")
    assert "by reciprocals: dropped, as its error of up to 2.4e-07" in exact.stdout
    assert vector_cycles(fast) < 0.85 * vector_cycles(exact)
    for outcome, tolerance in [(fast, 6 * 2.0**-24), (exact, 0)]:
        with np.errstate(invalid="ignore"):
            quotients = values / outcome.arrays["arg2"]
        np.testing.assert_allclose(outcome.arrays["arg1"], quotients, rtol=tolerance)


def test_other_divisions_are_exact(foothill):
    kernel = Kernel()
    text = kernel.store(kernel.op("vdiv", kernel.load([4, 2048]), kernel.load([4, 1]))).text()
    values, divisors = uniform(4, 2048), np.float32([[3], [7], [41], [49]])
    outcome = foothill.run(text, args=[values, divisors]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["arg2"], values / divisors)


def gain_of_fusion(foothill, source, *flags, args=()):
    def cycles(fusion):
        words = ["--target", TARGET, "--timing-only", f"--vf-fusion={fusion}", *flags]
        outcome = foothill.run(source, *words, args=args, outputs=False)
        assert "overflow" not in outcome.stderr
        return vector_cycles(outcome)

    return cycles("off") / cycles("on")


def test_fusion_speeds_up_gelu(foothill, examples):
    assert gain_of_fusion(foothill, examples / "workloads" / "gelu.mlir") >= 2.2


def test_flash_attention_fits_fused(foothill, examples):
    args = [f"zeros:{1024 * 128}"] * 4 + [1]
    assert (
        gain_of_fusion(foothill, examples / "flash_attention.mlir", "--grid=8,1,1", args=args) > 1.5
    )


def test_short_rows_are_flat_unless_a_broadcast_needs_them(foothill):
    kernel = Kernel()
    x = kernel.load([128, 16])
    flat = kernel.store(kernel.op("vabs", kernel.op("vadd", x, x))).text()
    assert 'vf_loops = "rows"' not in transform(foothill, flat, "-vf-choose-versions")
    kernel = Kernel()
    x, bias = kernel.load([32, 256]), kernel.load([32, 1])
    rows = kernel.store(kernel.op("vabs", kernel.op("vadd", x, bias))).text()
    assert transform(foothill, rows, "-vf-choose-versions").count('vf_loops = "rows"') == 2


def long_chain(length):
    kernel = Kernel()
    x = kernel.load([8192])
    for step in range(length):
        x = kernel.op("vmul" if step % 2 else "vadd", x, kernel.scalar(0.75))
    return kernel.store(x).text()


def test_a_long_chain_is_split_if_it_is_not_unrolled(foothill):
    text, values = long_chain(48), uniform(8192)
    fused = ["-vf-lower", "-vf-move-code", "-vf-fuse-loops"]
    whole = run_after(foothill, text, *fused, args=[values])
    split = run_after(foothill, text, *fused, "-vf-split-loops=unroll=1", args=[values])
    np.testing.assert_array_equal(split.arrays["arg1"], whole.arrays["arg1"])
    assert vector_cycles(split) < 0.8 * vector_cycles(whole)
    assert chosen(foothill.run(text, "--explain", "--vf-unroll=1"), "split") == "in two"


@pytest.mark.parametrize("length", [8130, 8191])
@pytest.mark.parametrize("function", ["sum", "max"])
def test_a_split_keeps_the_padding_of_a_reduction(foothill, function, length):
    kernel = Kernel()
    x = kernel.load([length])
    total = kernel.reduce(function, kernel.op("vadd", x, kernel.scalar(-2.0)), 0)
    for step in range(48):
        x = kernel.op("vmul" if step % 2 else "vadd", x, kernel.scalar(0.75))
    text, values = kernel.store(total).store(x).text(), uniform(length)
    fused = ["-vf-lower", "-vf-move-code", "-vf-fuse-loops"]
    whole = run_after(foothill, text, *fused, args=[values])
    split = run_after(foothill, text, *fused, "-vf-split-loops=unroll=1", args=[values])
    assert vector_cycles(split) < vector_cycles(whole)
    np.testing.assert_allclose(split.arrays["arg1"], getattr(values - 2, function)(), 1e-5)


def crowd(kernel, x, values):
    """All the products are live until the first sum."""
    products = [kernel.op("vmul", x, kernel.scalar(1.0 + index)) for index in range(values)]
    forwards = backwards = x
    for product in products:
        forwards = kernel.op("vmax", forwards, product)
    for product in reversed(products):
        backwards = kernel.op("vadd", kernel.op("vmin", product, forwards), backwards)
    return backwards


def crowded(values):
    kernel = Kernel()
    return kernel.store(crowd(kernel, kernel.load([1024]), values)).text()


def test_a_source_that_is_loaded_again_is_not_overwritten(foothill):
    """Only three tiles fit. Short of registers, the function reloads x after storing `early`."""
    kernel = Kernel()
    x, w = kernel.load([16384]), kernel.load([16384])
    early = kernel.op("vabs", x)
    late = kernel.op("vadd", crowd(kernel, kernel.op("vmul", w, early), 30), x)
    foothill.run(kernel.store(early).store(late).store(w).text(), "--verify").assert_clean()


def test_pressure_drops_unroll_factors(foothill):
    outcome = foothill.run(crowded(10), "--explain", "--verify").assert_clean()
    assert re.search(r"interleaved: dropped, as it needs \d+ of 32 vectors", outcome.stdout)
    assert "spilled" not in outcome.stdout


@pytest.mark.parametrize("flags", [[], ["--vf-unroll=8"]])
def test_more_live_values_than_registers_are_not_all_fused(foothill, flags):
    outcome = foothill.run(crowded(40), "--explain", "--verify", *flags).assert_clean()
    assert not chosen(outcome, "fusion").startswith("1 innermost loop")
    assert launches(outcome) == 1


@pytest.mark.parametrize("length", [0, 1, 63, 64, 65, 511, 1000])
def test_dynamic_tails(foothill, length):
    columns = Dynamic("%n", 1000)
    kernel = Kernel(columns)
    x = kernel.load([5, columns])
    weights = kernel.op("vexp", kernel.op("vsub", x, kernel.reduce("max", x, 1)))
    total = kernel.reduce("sum", weights, 1)
    text = kernel.store(kernel.op("vdiv", weights, total)).store(total).text()
    assert launches(foothill.run(text, "--verify", args=[length]).assert_clean()) == 1


def test_an_op_with_no_form_in_registers_stays_and_is_named(foothill):
    kernel = Kernel()
    x = kernel.op("vabs", kernel.load([32, 64]))
    turned = kernel.write("vtranspose", [x], kernel.buffer([64, 32]), "permutation = [1, 0]")
    outcome = foothill.run(kernel.store(turned).text(), "--explain", "--verify").assert_clean()
    assert "hivm.hir.vtranspose stays a tile op" in outcome.stdout


def test_loads_stay_where_they_are_if_they_would_not_fit_together(foothill):
    kernel = Kernel()
    total = kernel.load([16384])
    for _ in range(4):
        total = kernel.op("vadd", total, kernel.load([16384]))
    outcome = foothill.run(kernel.store(total).text(), "--verify", "--explain").assert_clean()
    assert "as UB would overflow otherwise" in outcome.stdout


def test_a_kernel_that_only_fits_unfused_says_so(foothill):
    kernel = Kernel()
    a, b, c = (kernel.load([16384]) for _ in range(3))
    total = kernel.op("vadd", kernel.op("vadd", a, b), c)
    halves = [kernel.op("vcast", x, element="f16") for x in (total, kernel.op("vabs", total))]
    outcome = foothill.run(kernel.store(halves[0]).store(halves[1]).text(), "--verify")
    assert re.search(r"mlir:2:3: remark: .* not fused", outcome.assert_clean().stderr)


def test_a_function_in_another_form_is_refused(foothill):
    lowered = transform(foothill, exp_then_column_sum(8, 128).text(), "-vf-lower")
    done = foothill.call(
        foothill.file(lowered.replace("<NORM>", "<BLK>", 1)), "-vf-schedule", program="foothill-opt"
    )
    assert done.returncode != 0
    assert re.search(r"mlir:\d+:\d+: error: 'ave.hir.vload' op is not in the form", done.stderr)


@pytest.mark.parametrize(
    "flag",
    [
        "--vf-unroll=0",
        "--vf-unroll=65",
        "--vf-fusion=1",
        "--vf-error-bound=-1",
        "--vf-error-bound=nan",
    ],
)
def test_bad_options_are_refused(foothill, examples, flag):
    done = foothill.call("run", examples / "softmax.mlir", "--target", TARGET, flag)
    assert done.returncode == 2
    assert flag.split("=")[0] in done.stderr


@pytest.mark.parametrize("shape", [[2, 3, 5, 3, 4], ["?", "?", "?", "?", "?"]])
def test_five_axes_fit_four_loop_levels(foothill, shape):
    whole = f"tensor<{'x'.join(map(str, shape))}xi64>"
    turned = f"tensor<{'x'.join(str(shape[axis]) for axis in (0, 3, 2, 1, 4))}xi64>"
    rows = f"tensor<{shape[0]}x{shape[1]}xi64>"
    source = f"""func.func @f(%x: {whole}, %t: {turned}, %r: {rows}) -> ({rows}, {turned}) {{
      %square = linalg.mul ins(%x, %x : {whole}, {whole}) outs(%x : {whole}) -> {whole}
      %top = linalg.reduce {{ arith.maxsi }} ins(%square : {whole}) outs(%r : {rows})
        dimensions = [2, 3, 4]
      %turn = linalg.transpose ins(%square : {whole}) outs(%t : {turned})
        permutation = [0, 3, 2, 1, 4]
      return %top, %turn : {rows}, {turned}
    }}"""
    x = np.arange(-180, 180).reshape(2, 3, 5, 3, 4)
    args = [x, x, np.zeros((2, 3), np.int64)]
    arrays = foothill.run(source, "--target", TARGET, args=args).assert_clean().arrays
    top, turn = arrays["result0"], arrays["result1"]
    np.testing.assert_array_equal(top, (x * x).max((2, 3, 4)))
    np.testing.assert_array_equal(turn, (x * x).transpose(0, 3, 2, 1, 4))


def test_five_axes_that_go_by_rows_are_joined(foothill):
    kernel, values = Kernel(), uniform(2, 3, 2, 3, 128)
    text = kernel.store(kernel.op("vexp", kernel.load(values.shape))).text()
    by_rows = text.replace("hivm.hir.vexp ", 'hivm.hir.vexp {foothill.vf_loops = "rows"} ')
    assert by_rows != text
    outcome = run_after(foothill, by_rows, "-vf-lower", args=[values])
    np.testing.assert_allclose(outcome.arrays["arg1"], np.exp(values), 1e-6)
