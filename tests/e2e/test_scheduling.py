"""Fusion and tiling of graphs, judged by values against NumPy and by what the chip had to do."""

import numpy as np
import pytest

TARGETS = ["Ascend910B1", "Ascend950PR_9589"]
rng = np.random.default_rng(0)


def random(*shape, dtype=np.float32):
    return rng.uniform(-1, 1, shape).astype(dtype)


def softmax(x):
    weights = np.exp(x.astype(np.float64) - x.max(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)


def resized(path, **replacements):
    """A workload with other extents: `_8192="33"` turns each 8192 into 33."""
    text = path.read_text()
    for old in replacements:
        text = text.replace(old[1:], f"<{old}>")
    for old, new in replacements.items():
        text = text.replace(f"<{old}>", str(new))
    return text


def kernel_count(outcome):
    return len(outcome.report["launches"])


SMALL_WORKLOADS = {
    "add": {"_8192": 301},
    "gelu": {"_8192": 77, "_4096": 513},
    "swiglu": {"_8192": 77, "_4096": 513},
    "scaled_row_dot": {"_40960": 211, "_1024": 1025},
    "softmax": {"_8192": 33, "_2048": 1025},
    "softmax_long": {"_64": 3, "_131072": 70001},
    "layer_norm": {"_8192": 33, "_2048": 1025},
    "rms_norm": {"_8192": 33, "_2048": 1025},
    "column_sum": {"_65536": 9001, "_256": 67},
    "transpose": {"_4096": 333},
    "concat": {"_8192": 51},
    "rope": {"_8192": 53},
    "matmul": {"_4096": 300},
    "matmul_ragged": {},
    "matmul_thin": {"_4096": 1024, "_11008": 688},
    "matmul_int8": {"_2048": 200},
    "matmul_batched": {"_64": 3, "_512": 100},
    "matmul_gelu": {"_4096": 300},
}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", SMALL_WORKLOADS)
def test_workload(foothill, examples, name, target):
    text = resized(examples / "workloads" / f"{name}.mlir", **SMALL_WORKLOADS[name])
    outcome = foothill.run(text, "--verify", "--target", target, "--schedule=random").assert_clean()
    assert outcome.report["verify"]["ok"]


def test_every_workload_is_tested(examples):
    assert {path.stem for path in examples.glob("workloads/*.mlir")} == set(SMALL_WORKLOADS)


def test_softmax_is_one_kernel_that_moves_each_byte_once(foothill, examples):
    x = random(33, 1025)
    outcome = foothill.run(examples / "softmax.mlir", args=[x]).assert_clean()
    np.testing.assert_allclose(outcome.arrays["result0"], softmax(x), rtol=1e-5)
    assert kernel_count(outcome) == 1
    assert outcome.report["gm"] == {"read_bytes": x.nbytes, "written_bytes": x.nbytes}


def test_rows_longer_than_ub(foothill, examples):
    x = random(50, 60001) * 20
    text = resized(examples / "softmax.mlir", _33=50, _1025=60001)
    outcome = foothill.run(text, args=[x]).assert_clean()
    np.testing.assert_allclose(outcome.arrays["result0"], softmax(x), rtol=1e-5)


def test_a_few_long_columns_are_shared_among_cores_deterministically(foothill, examples):
    x = random(40001, 24)
    text = resized(examples / "workloads/column_sum.mlir", _65536=40001, _256=24)
    first, second = (foothill.run(text, "--threads", n, args=[x]).assert_clean() for n in (1, 2))
    np.testing.assert_allclose(first.arrays["result0"], x.sum(0, np.float64), atol=1e-3)
    assert first.arrays["result0"].tobytes() == second.arrays["result0"].tobytes()
    assert kernel_count(first) == 2 and first.report["blocks"] > 8


DYNAMIC_SOFTMAX = """
!matrix = !torch.vtensor<[?,?],f32>
func.func @softmax(%x: !matrix) -> !matrix {
  %last = torch.constant.int 1
  %none = torch.constant.none
  %y = torch.aten.softmax.int %x, %last, %none : !matrix, !torch.int, !torch.none -> !matrix
  return %y : !matrix
}"""


def test_one_program_serves_all_extents(foothill, tmp_path):
    program = tmp_path / "softmax.o"
    assert foothill.call("compile", foothill.file(DYNAMIC_SOFTMAX), "-o", program).returncode == 0
    for shape in [(1, 1), (0, 5), (33, 1025), (5000, 3), (2, 70001)]:
        x = random(*shape)
        outcome = foothill.run(program, args=[x]).assert_clean()
        np.testing.assert_allclose(outcome.arrays["result0"], softmax(x), rtol=1e-5)
        if shape[1] < 2000:
            assert outcome.report["gm"]["read_bytes"] == x.nbytes


def test_dynamic_extents_that_disagree_are_an_error(foothill):
    text = """
    func.func @add(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
      %sum = arith.addf %a, %b : tensor<?xf32>
      return %sum : tensor<?xf32>
    }"""
    outcome = foothill.run(text, args=[random(8), random(9)])
    assert outcome.status != 0 and "extents do not agree" in outcome.stderr


def test_a_value_read_both_plain_and_transposed_goes_through_the_workspace(foothill):
    text = """
    !t = tensor<70x70xf32>
    func.func @symmetric(%x: !t) -> !t {
      %e = tensor.empty() : !t
      %y = math.exp %x : !t
      %yt = linalg.transpose ins(%y : !t) outs(%e : !t) permutation = [1, 0]
      %z = arith.subf %y, %yt : !t
      return %z : !t
    }"""
    x = random(70, 70)
    outcome = foothill.run(text, args=[x]).assert_clean()
    np.testing.assert_allclose(outcome.arrays["result0"], np.exp(x) - np.exp(x).T, atol=1e-6)
    assert kernel_count(outcome) == 2


@pytest.mark.parametrize("target", TARGETS)
def test_a_large_mask_is_transposed(foothill, target):
    text = """
    !t = tensor<601x377xi1>
    !u = tensor<377x601xi1>
    func.func @turn(%a: !t, %b: !t) -> !u {
      %e = tensor.empty() : !u
      %x = arith.xori %a, %b : !t
      %y = linalg.transpose ins(%x : !t) outs(%e : !u) permutation = [1, 0]
      return %y : !u
    }"""
    a, b = random(601, 377) > 0, random(601, 377) > 0
    outcome = foothill.run(text, "--target", target, args=[a, b]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["result0"], (a ^ b).T)


def test_several_results_share_a_kernel(foothill):
    text = """
    !t = tensor<100x300xf32>
    !c = tensor<100xf32>
    func.func @both(%x: !t) -> (!t, !c) {
      %e = tensor.empty() : !c
      %y = arith.mulf %x, %x : !t
      %z = arith.addf %y, %x : !t
      %top = linalg.reduce {arith.maximumf} ins(%y : !t) outs(%e : !c) dimensions = [1]
      return %z, %top : !t, !c
    }"""
    x = random(100, 300)
    outcome = foothill.run(text, args=[x]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["result0"], x * x + x)
    np.testing.assert_array_equal(outcome.arrays["result1"], (x * x).max(1))
    assert outcome.report["gm"]["read_bytes"] == x.nbytes


@pytest.mark.parametrize("reverse", [False, True])
def test_a_scan_longer_than_ub_carries_its_sum(foothill, reverse):
    text = f"""
    !t = tensor<3x100003xi32>
    func.func @scan(%x: !t) -> !t {{
      %y = hfusion.cumsum %x : !t cum_dims = [1] reverse = {str(reverse).lower()} -> !t
      return %y : !t
    }}"""
    x = rng.integers(-9, 9, (3, 100003), dtype=np.int32)
    way = -1 if reverse else 1
    outcome = foothill.run(text, args=[x]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["result0"], x[:, ::way].cumsum(1)[:, ::way])


@pytest.mark.parametrize("axis", [0, 1])
def test_a_flip_longer_than_ub(foothill, axis):
    text = f"""
    !t = tensor<5x70001xf32>
    func.func @flip(%x: !t) -> !t {{
      %y = hfusion.flip %x : !t flip_axis = {axis} -> !t
      return %y : !t
    }}"""
    x = random(5, 70001)
    outcome = foothill.run(text, args=[x]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["result0"], np.flip(x, axis))


def test_a_sort_longer_than_ub_is_refused(foothill):
    text = """
    !t = tensor<200000xf32>
    func.func @sort(%x: !t) -> !t {
      %y = hfusion.sort ins(%x : !t) descending = false sort_axis = 0 -> !t
      return %y : !t
    }"""
    outcome = foothill.run(text)
    assert outcome.status == 2 and ":4:" in outcome.stderr and "whole axis" in outcome.stderr


def test_an_embedding_moves_only_the_rows_that_it_needs(foothill):
    text = """
    !table = !torch.vtensor<[5000,200],f16>
    !tokens = !torch.vtensor<[3,41],si64>
    !rows = !torch.vtensor<[3,41,200],f16>
    func.func @embed(%table: !table, %tokens: !tokens) -> !rows {
      %pad = torch.constant.int -1
      %no = torch.constant.bool false
      %y = torch.aten.embedding %table, %tokens, %pad, %no, %no
          : !table, !tokens, !torch.int, !torch.bool, !torch.bool -> !rows
      return %y : !rows
    }"""
    table, tokens = random(5000, 200, dtype=np.float16), rng.integers(0, 5000, (3, 41))
    outcome = foothill.run(text, args=[table, tokens]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["result0"], table[tokens])
    assert outcome.report["gm"]["read_bytes"] < 1.1 * table[tokens].nbytes
    assert "scalar unit" not in outcome.stderr


def test_a_graph_with_too_many_inputs_for_one_kernel_is_cut(foothill):
    count, kind = 300, "tensor<60000xf32>"
    arguments = ", ".join(f"%x{i}: {kind}" for i in range(count))
    sums = "".join(f"%s{i} = arith.addf %s{i - 1}, %x{i} : {kind}\n" for i in range(1, count))
    text = f"""func.func @many({arguments}) -> {kind} {{
      %s0 = arith.negf %x0 : {kind}
      {sums} return %s{count - 1} : {kind}
    }}"""
    outcome = foothill.run(text, "--verify").assert_clean()
    assert outcome.report["verify"]["ok"] and kernel_count(outcome) > 1


def test_loops_on_tensors_run_on_the_host(foothill):
    text = """
    !t = tensor<4x1000xf32>
    !row = tensor<1000xf32>
    func.func @double_rows(%x: !t, %n: index) -> !t {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %y = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> !t {
        %row = tensor.extract_slice %t[%i, 0] [1, 1000] [1, 1] : !t to !row
        %twice = arith.addf %row, %row : !row
        %next = tensor.insert_slice %twice into %t[%i, 0] [1, 1000] [1, 1] : !row into !t
        scf.yield %next : !t
      }
      return %y : !t
    }"""
    x = random(4, 1000)
    for rows in (0, 3):
        outcome = foothill.run(text, args=[x, rows]).assert_clean()
        np.testing.assert_array_equal(
            outcome.arrays["result0"], np.vstack([2 * x[:rows], x[rows:]])
        )
        assert "arg0" not in outcome.arrays


def test_a_tensor_keeps_the_value_that_its_memref_had(foothill):
    text = """
    !m = memref<500xf32>
    func.func @swap(%m: !m) -> tensor<500xf32> {
      %one = arith.constant 1.0 : f32
      %old = bufferization.to_tensor %m : !m
      linalg.fill ins(%one : f32) outs(%m : !m)
      %y = arith.addf %old, %old : tensor<500xf32>
      return %y : tensor<500xf32>
    }"""
    x = random(500)
    outcome = foothill.run(text, args=[x]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["result0"], 2 * x)
    np.testing.assert_array_equal(outcome.arrays["arg0"], np.ones(500))


def test_any_number_of_blocks_gives_the_same_values(foothill, examples):
    x = random(33, 1025)
    for blocks in (1, 5, 100):
        outcome = foothill.run(examples / "softmax.mlir", "--blocks", blocks, args=[x])
        np.testing.assert_allclose(outcome.assert_clean().arrays["result0"], softmax(x), rtol=1e-5)


def test_explain_marks_the_candidate_with_the_fewest_simulated_cycles(foothill, examples):
    outcome = foothill.run(examples / "softmax.mlir", "--explain").assert_clean()
    lines = (outcome.stdout + outcome.stderr).splitlines()
    assert any("2 reduce" in line and "1 exp" in line for line in lines)
    timed = {int(line.split()[-3]): line for line in lines if line.endswith("simulated cycles")}
    assert len(timed) > 1 and timed[min(timed)].startswith("  * ")
    assert outcome.report["cycles"] == min(timed)


def test_deleting_a_flag_pair_is_a_race_with_both_lines(foothill, examples):
    lines = foothill.emit(examples / "softmax.mlir", "hivm").splitlines()
    assert foothill.check("\n".join(lines)).status == 0
    broken = [line for line in lines if "_flag[<PIPE_MTE2>, <PIPE_V>" not in line]
    assert len(lines) - len(broken) == 2
    outcome = foothill.check("\n".join(broken))
    assert outcome.status == 1 and outcome.errors == {"race"}
    places = [broken[place["line"] - 1] for place in outcome.report["findings"][0]["locations"][:2]]
    assert "hivm.hir.vreduce" in places[0] and "hivm.hir.load" in places[1]


def test_the_kernels_of_the_vendors_guide(foothill, shared):
    guide = next(shared.glob("spec/000_*")).read_text()
    for name in ("torch_mul", "hfusion_reduce_mul", "hivm_vadd"):
        start = guide.index(f"func.func @{name}")
        text = guide[start : guide.index("\n}", start) + 2]
        assert foothill.run(text, "--verify", outputs=False).assert_clean().report["verify"]["ok"]


@pytest.mark.parametrize("rows", [8192, 20005])
def test_rows_that_start_off_blocks_are_loaded_from_block_boundaries(foothill, rows):
    text = f"""
    !all = tensor<{rows}x1003xf16>
    !part = tensor<{rows}x1000xf16>
    func.func @shift(%x: !all, %row: tensor<1000xf16>) -> !part {{
      %e = tensor.empty() : !part
      %part = tensor.extract_slice %x[0, 3] [{rows}, 1000] [1, 1] : !all to !part
      %rows = linalg.broadcast ins(%row : tensor<1000xf16>) outs(%e : !part) dimensions = [0]
      %y = arith.addf %part, %rows : !part
      return %y : !part
    }}"""
    x, row = random(rows, 1003, dtype=np.float16), random(1000, dtype=np.float16)
    outcome = foothill.run(text, "--explain", args=[x, row]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["result0"], x[:, 3:] + row)
    assert "* rows loaded from block boundaries" in outcome.stdout + outcome.stderr


@pytest.mark.parametrize("width", [2, 3, 5])
def test_rows_that_end_before_their_first_block_boundary(foothill, width):
    part, whole = f"tensor<5232x{width}xf32>", "tensor<5232x7xf32>"
    text = f"""func.func @patch(%x: {whole}, %patch: {part}) -> {whole} {{
      %y = tensor.insert_slice %patch into %x[0, 2] [5232, {width}] [1, 1] : {part} into {whole}
      return %y : {whole}
    }}"""
    x, patch = random(5232, 7), random(5232, width)
    outcome = foothill.run(text, "--explain", args=[x, patch]).assert_clean()
    x[:, 2 : 2 + width] = patch
    np.testing.assert_array_equal(outcome.arrays["result0"], x)
    assert "rows loaded from block boundaries" in outcome.stdout + outcome.stderr


def test_a_negative_width_of_padding_crops(foothill):
    text = """
    func.func @shift(%x: tensor<6x100xf32>) -> tensor<7x90xf32> {
      %one = arith.constant 1.0 : f32
      %y = tensor.pad %x low[-2, 5] high[3, -15] {
      ^bb0(%i: index, %j: index):
        tensor.yield %one : f32
      } : tensor<6x100xf32> to tensor<7x90xf32>
      return %y : tensor<7x90xf32>
    }"""
    x = random(6, 100)
    outcome = foothill.run(text, "--verify", args=[x]).assert_clean()
    expected = np.pad(x[2:, :85], [(0, 3), (5, 0)], constant_values=1)
    np.testing.assert_array_equal(outcome.arrays["result0"], expected)


def test_verify_explains_rare_roundings_among_millions_of_elements(foothill, examples):
    text = resized(examples / "workloads/rms_norm.mlir", _8192=1024).replace(
        "return %y : !matrix",
        "%z = arith.truncf %y : !matrix to tensor<1024x2048xf16>\n"
        "return %z : tensor<1024x2048xf16>",
    )
    text = text.replace("!row) -> !matrix", "!row) -> tensor<1024x2048xf16>")
    assert foothill.run(text, "--verify", outputs=False).assert_clean().report["verify"]["ok"]


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("shape", [(1021, 4, 3), (3, 70001), (2, 9001, 40)])
def test_a_scan_adds_in_one_order_whatever_its_tiles(foothill, shape, reverse):
    tensor = f"tensor<{'x'.join(map(str, shape))}xf32>"
    text = f"""func.func @scan(%x: {tensor}) -> {tensor} {{
      %y = hfusion.cumsum %x : {tensor} cum_dims = [1] reverse = {str(reverse).lower()} -> {tensor}
      return %y : {tensor}
    }}"""
    x, way = random(*shape), -1 if reverse else 1
    y = foothill.run(text, args=[x]).assert_clean().arrays["result0"]
    np.testing.assert_array_equal(y[:, ::way], np.cumsum(x[:, ::way], axis=1))


def test_dynamic_axes_that_merge_once_a_unit_axis_is_dropped(foothill):
    text = """func.func @f(%x: tensor<1x?x?xf32>) -> tensor<?xf32> {
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %m = tensor.dim %x, %c1 : tensor<1x?x?xf32>
      %n = tensor.dim %x, %c2 : tensor<1x?x?xf32>
      %v = tensor.empty(%m, %n) : tensor<?x?xf32>
      %i = tensor.empty(%m, %n) : tensor<?x?xi32>
      %top:2 = hfusion.reduce_with_index {tie_break_left = true} <max> ins(%x : tensor<1x?x?xf32>)
          outs(%v, %i : tensor<?x?xf32>, tensor<?x?xi32>) dimensions = [0]
          -> tensor<?x?xf32>, tensor<?x?xi32>
      %y = tensor.collapse_shape %top#0 [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
      return %y : tensor<?xf32>
    }"""
    x = random(1, 5, 7)
    outcome = foothill.run(text, args=[x]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["result0"], x.ravel())
