"""Kernels that work on one tile at a time: Triton's and TileLang's conventions, and plain HIVM."""

import re

import numpy as np
import pytest

TARGETS = ["Ascend910B1", "Ascend950PR_9579"]
UB = "#hivm.address_space<ub>"


def triton(parameters, body, declarations=""):
    return f"""
    {declarations}
    func.func @kernel(%lock: memref<?xi8>, %workspace: memref<?xi8>, {parameters},
        %nx: i32, %ny: i32, %nz: i32, %px: i32, %py: i32, %pz: i32)
        attributes {{SyncBlockLockArgIdx = 0, WorkspaceArgIdx = 1, global_kernel = "local"}} {{
      {body}
      return
    }}"""


def window(name, pointer, shape, element, offset="0"):
    """A dense view of a pointer argument, and its type."""
    strides = [int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]
    extents = "x".join(map(str, shape))
    start = "?" if offset.startswith("%") else offset
    view = f"memref<{extents}x{element}, strided<{strides}, offset: {start}>>"
    text = f"""{name} = memref.reinterpret_cast {pointer} to offset: [{offset}],
        sizes: {list(shape)}, strides: {strides} : memref<?x{element}> to {view}\n"""
    return text, view


def load(name, pointer, shape, element="f32", offset="0"):
    text, view = window(f"{name}_from", pointer, shape, element, offset)
    tile = f"memref<{'x'.join(map(str, shape))}x{element}>"
    return f"""{text}{name}_tile = memref.alloc() : {tile}
        memref.copy {name}_from, {name}_tile : {view} to {tile}
        {name} = bufferization.to_tensor {name}_tile restrict writable : {tile}\n"""


def store(name, pointer, shape, element="f32", offset="0"):
    text, view = window(f"{pointer}_to", pointer, shape, element, offset)
    return f"""{text}bufferization.materialize_in_destination {name} in writable {pointer}_to
        : (tensor<{"x".join(map(str, shape))}x{element}>, {view}) -> ()\n"""


def random(*shape):
    return np.random.default_rng(0).standard_normal(shape).astype(np.float32)


@pytest.mark.parametrize("target", TARGETS)
def test_each_program_of_the_grid_runs_once(foothill, target):
    body = """
      %c8 = arith.constant 8 : i32
      %xy = arith.muli %px, %ny : i32
      %row = arith.addi %xy, %py : i32
      %rows = arith.muli %row, %nz : i32
      %program = arith.addi %rows, %pz : i32
      %first = arith.muli %program, %c8 : i32
      %at = arith.index_cast %first : i32 to index
      %block64 = hivm.hir.get_block_idx -> i64
      %block = arith.trunci %block64 : i64 to i32
      %empty = tensor.empty() : tensor<8xi32>
      %y = linalg.fill ins(%block : i32) outs(%empty : tensor<8xi32>) -> tensor<8xi32>
    """ + store("%y", "%out", [8], "i32", "%at")
    source = triton("%out: memref<?xi32>", body)
    flags = ("--grid", "2,3,4", "--target", target, "--verify")
    outcome = foothill.run(source, *flags, args=["zeros:192"]).assert_clean()
    blocks = np.arange(24).reshape((2, 3, 4), order="C" if target == TARGETS[0] else "F")
    np.testing.assert_array_equal(outcome.arrays["arg0"][::8], blocks.ravel())


@pytest.mark.parametrize("length", [0, 1, 37, 64])
def test_masked_load_pads(foothill, length):
    view = "memref<64xf32, strided<[1]>>"
    part = "memref<?xf32, strided<[1]>>"
    body = f"""
      %other = arith.constant -2.0 : f32
      %c64 = arith.constant 64 : index
      %size = arith.index_cast %n : i32 to index
      %all = memref.reinterpret_cast %x to offset: [0], sizes: [64], strides: [1]
          : memref<?xf32> to {view}
      %tile = memref.alloc() : memref<64xf32>
      %short = arith.cmpi slt, %size, %c64 : index
      scf.if %short {{
        linalg.fill ins(%other : f32) outs(%tile : memref<64xf32>)
      }}
      %from = memref.subview %all[0] [%size] [1] : {view} to {part}
      %to = memref.subview %tile[0] [%size] [1] : memref<64xf32> to {part}
      memref.copy %from, %to : {part} to {part}
      %t = bufferization.to_tensor %tile restrict writable : memref<64xf32>
      %y = math.tanh %t : tensor<64xf32>
    """ + store("%y", "%out", [64])
    source = triton("%x: memref<?xf32>, %out: memref<?xf32>, %n: i32", body)
    x = random(64)
    outcome = foothill.run(source, "--verify", args=[x, "zeros:64", length]).assert_clean()
    expected = np.tanh(np.where(np.arange(64) < length, x, -2))
    np.testing.assert_allclose(outcome.arrays["arg1"], expected, rtol=5e-7)
    assert "pad_value" in foothill.emit(source, "hivm")


@pytest.mark.parametrize("trips", [0, 1, 6])
def test_loop_carries_tensors_that_change_places(foothill, trips):
    tile = "tensor<4x4xf32>"
    body = f"""{load("%a", "%x", [4, 4])}
      %c0 = arith.constant 0 : i32
      %c1 = arith.constant 1 : i32
      %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%old = %a, %new = %a)
          -> ({tile}, {tile}) : i32 {{
        %sum = arith.addf %old, %new : {tile}
        %empty = tensor.empty() : {tile}
        %turned = linalg.transpose ins(%new : {tile}) outs(%empty : {tile}) permutation = [1, 0]
        scf.yield %turned, %sum : {tile}, {tile}
      }}
      %y = arith.subf %r#1, %r#0 : {tile}
      %z = arith.mulf %y, %a : {tile}
      {store("%z", "%out", [4, 4])}"""
    source = triton("%x: memref<?xf32>, %out: memref<?xf32>, %n: i32", body)
    old = new = x = random(4, 4)
    outcome = foothill.run(source, args=[x.ravel(), "zeros:16", trips]).assert_clean()
    for _ in range(trips):
        old, new = new.T, old + new
    np.testing.assert_array_equal(outcome.arrays["arg1"].reshape(4, 4), (new - old) * x)


def test_rows_of_any_length_stay_on_the_vector_unit(foothill):
    def cycles(columns):
        tile = f"tensor<32x{columns}xf32>"
        body = f"""{load("%a", "%x", [32, columns])}
          %rows = tensor.empty() : tensor<32xf32>
          %top = linalg.reduce {{ arith.maximumf }} ins(%a : {tile}) outs(%rows : tensor<32xf32>)
              dimensions = [1]
          %empty = tensor.empty() : {tile}
          %wide = linalg.broadcast ins(%top : tensor<32xf32>) outs(%empty : {tile}) dimensions = [1]
          %y = arith.subf %a, %wide : {tile}
          {store("%y", "%out", [32, columns])}"""
        x = random(32, columns)
        source = triton("%x: memref<?xf32>, %out: memref<?xf32>", body)
        outcome = foothill.run(source, args=[x.ravel(), f"zeros:{x.size}"]).assert_clean()
        np.testing.assert_array_equal(outcome.arrays["arg1"], (x - x.max(1, keepdims=True)).ravel())
        return outcome.report["pipes"]["V"]["busy_cycles"]

    assert cycles(101) <= cycles(104)


@pytest.mark.parametrize(
    ("kind", "combine"), [("add", np.add), ("xor", np.bitwise_xor), ("or", np.bitwise_or)]
)
def test_atomics_from_many_blocks(foothill, kind, combine):
    text, view = window("%shared", "%out", [16], "i32")
    body = f"""
      %c16 = arith.constant 16 : i32
      %first = arith.muli %px, %c16 : i32
      %at = arith.index_cast %first : i32 to index
      {load("%a", "%x", [16], "i32", "%at")}{text}
      hfusion.atomic_rmw ins(%a : tensor<16xi32>) outs(%shared : {view}) atomic_kind = <{kind}>"""
    x = np.random.default_rng(0).integers(0, 2**20, (6, 16), np.int32)
    source = triton("%x: memref<?xi32>, %out: memref<?xi32>", body)
    outcome = foothill.run(source, "--grid", "5,1,1", args=[x.ravel(), x[5]]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["arg1"], combine.reduce(x))


def test_compare_and_swap_returns_the_old_values(foothill):
    source = """
    func.func @f(%memory: memref<8xi32>, %expected: tensor<8xi32>, %new: tensor<8xi32>)
        -> tensor<8xi32> {
      %old = hfusion.atomic_cas ins(%expected, %new : tensor<8xi32>, tensor<8xi32>)
          outs(%memory : memref<8xi32>) -> tensor<8xi32>
      return %old : tensor<8xi32>
    }"""
    memory = np.arange(8, dtype=np.int32)
    outcome = foothill.run(source, args=[memory, memory & 6, -memory]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["result0"], memory)
    np.testing.assert_array_equal(outcome.arrays["arg0"], np.where(memory % 2, memory, -memory))


@pytest.mark.parametrize("element", ["f32", "i8"])
@pytest.mark.parametrize(
    ("builtin", "expected"),
    [
        ("sort", lambda x: -np.sort(-x, axis=1)),
        ("cumsum", lambda x: np.cumsum(x[:, ::-1], axis=1, dtype=x.dtype)[:, ::-1]),
        ("flip", lambda x: x[:, ::-1]),
    ],
)
def test_builtin(foothill, builtin, expected, element):
    tile = f"tensor<3x32x{element}>"
    body = f"""{load("%a", "%x", [3, 32], element)}
      %axis = arith.constant 1 : i32
      %backwards = arith.constant true
      %y = call @triton_{builtin}_0(%a, %axis, %backwards) : ({tile}, i32, i1) -> {tile}
      {store("%y", "%out", [3, 32], element)}"""
    declaration = f"func.func private @triton_{builtin}_0({tile}, i32, i1) -> {tile}"
    source = triton(f"%x: memref<?x{element}>, %out: memref<?x{element}>", body, declaration)
    x = np.rint(random(3, 32) * 30).astype(np.float32 if element == "f32" else np.int8)
    outcome = foothill.run(source, args=[x.ravel(), "zeros:96"]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["arg1"], expected(x).ravel())


def test_unknown_builtin_is_refused(foothill):
    declaration = "func.func private @triton_teleport(i32)"
    outcome = foothill.run(
        triton("%n: i32", "call @triton_teleport(%n) : (i32) -> ()", declaration)
    )
    assert outcome.status == 2
    assert "@triton_teleport is not supported" in outcome.stderr


@pytest.mark.parametrize("blocks", [None, 1, 4])
def test_forall_suits_any_number_of_blocks(foothill, blocks):
    row = "memref<16xf32, strided<[1], offset: ?>>"
    source = f"""
    func.func @f(%x: memref<3x5x16xf32>, %y: memref<3x5x16xf32>) {{
      scf.forall (%i, %j) in (3, 5) {{
        %from = memref.subview %x[%i, %j, 0] [1, 1, 16] [1, 1, 1] : memref<3x5x16xf32> to {row}
        %to = memref.subview %y[%i, %j, 0] [1, 1, 16] [1, 1, 1] : memref<3x5x16xf32> to {row}
        hivm.hir.vadd ins(%from, %to : {row}, {row}) outs(%to : {row})
      }} {{mapping = [#hivm.block<linear_dim = 1>, #hivm.block<linear_dim = 0>]}}
      return
    }}"""
    x = random(3, 5, 16)
    flags = ("--blocks", blocks) if blocks else ()
    outcome = foothill.run(source, *flags, args=[x, x * 2]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["arg1"], x + x * 2)
    assert outcome.report["blocks"] == (blocks or 15)


def test_buffer_without_a_bound_is_refused(foothill):
    outcome = foothill.run(
        f"""func.func @f(%x: memref<?xf32>, %n: index) {{
          %tile = memref.alloc(%n) : memref<?xf32, {UB}>
          hivm.hir.load ins(%x : memref<?xf32>) outs(%tile : memref<?xf32, {UB}>)
          hivm.hir.store ins(%tile : memref<?xf32, {UB}>) outs(%x : memref<?xf32>)
          return
        }}"""
    )
    assert outcome.status == 2
    assert ":2:" in outcome.stderr and "no bound" in outcome.stderr


def test_indirect_accesses_skip_what_is_masked(foothill):
    pointer, offsets = "memref<?xf32>", "tensor<2x8xi32>"
    mask, tile = "tensor<2x8xi1>", "tensor<2x8xf32>"
    reads, writes = f"{pointer}, {offsets}, {mask}, {tile}", f"{pointer}, {offsets}, {tile}, {mask}"
    body = f"""{load("%at", "%positions", [2, 8], "i32")}
      %limit = arith.constant dense<32> : {offsets}
      %other = arith.constant dense<7.0> : {tile}
      %inside = arith.cmpi ult, %at, %limit : {offsets}
      %a = call @triton_indirect_load(%x, %at, %inside, %other) : ({reads}) -> {tile}
      %y = arith.addf %a, %a : {tile}
      call @triton_indirect_store(%scattered, %at, %y, %inside) : ({writes}) -> ()
      {store("%y", "%out", [2, 8])}"""
    declarations = f"""func.func private @triton_indirect_load({reads}) -> {tile}
      func.func private @triton_indirect_store({writes})"""
    parameters = f"%positions: memref<?xi32>, %x: {pointer}, %scattered: {pointer}, %out: {pointer}"
    x, at = random(32), np.arange(-8, 56, 4, dtype=np.int32)[::-1].copy()
    arguments = [at, x, "zeros:32", "zeros:16"]
    source = triton(parameters, body, declarations)
    outcome = foothill.run(source, "--verify", args=arguments).assert_clean()
    gathered = np.where((at >= 0) & (at < 32), x[at % 32], 7)
    np.testing.assert_array_equal(outcome.arrays["arg3"], 2 * gathered)
    np.testing.assert_array_equal(outcome.arrays["arg2"], np.where(np.arange(32) % 4, 0, 2 * x))


def test_loads_wait_until_their_data_is_needed(foothill):
    """Four tiles of 64 KiB do not fit UB together."""
    count = 16384
    body = "".join(load(f"%a{i}", "%x", [count], "f32", str(i * count)) for i in range(4))
    body += f"""
      %b = arith.mulf %a0, %a1 : tensor<{count}xf32>
      %c = arith.mulf %a2, %a3 : tensor<{count}xf32>
      %y = arith.addf %b, %c : tensor<{count}xf32>
      {store("%y", "%out", [count])}"""
    x = random(4, count)
    source = triton("%x: memref<?xf32>, %out: memref<?xf32>", body)
    outcome = foothill.run(source, args=[x.ravel(), f"zeros:{count}"]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["arg1"], x[0] * x[1] + x[2] * x[3])


# Kernels whose scalar arguments are the extents of their matrices.
EXTENTS = {"atomic_add_2d_dev": [256, 256], "atomic_add_2d_exp": [256, 256]}
# Its vconcat names axis 0 but has the shapes for axis 1.
FAULTY = {"vec_concat": {"out-of-bounds"}}


@pytest.mark.parametrize("folder", ["tilelang", "ttadapter", "hfusion-from-triton"])
def test_what_front_ends_really_emit(foothill, shared, folder):
    ran = 0
    for path in sorted((shared / "dumps" / folder).glob("*.mlir")):
        text = path.read_text()
        if "part_of_mix" in text or "sync_block_set" in text:
            continue
        arguments = [None, None, *EXTENTS[path.stem]] if path.stem in EXTENTS else []
        for entry in re.findall(r"^\s*func\.func @(\w+)", text, re.MULTILINE):
            outcome = foothill.run(
                path, "--entry", entry, "--verify", args=arguments, outputs=False
            )
            assert outcome.status != 2, outcome.stderr
            assert outcome.errors == FAULTY.get(path.stem, set()), path.name
            assert outcome.errors or outcome.report["verify"]["ok"], path.name
            ran += 1
    assert ran >= 6


@pytest.mark.parametrize("name", ["minicv_mix", "nz2nd", "sync_op", "sync_op_var_id"])
def test_the_mixed_kernels_that_tilelang_emits(foothill, shared, name):
    path = shared / "dumps" / "tilelang" / f"{name}.mlir"
    args = [None, None, None, None, 256, 1024]
    foothill.run(path, "--blocks", 8, "--verify", args=args, outputs=False).assert_clean()
