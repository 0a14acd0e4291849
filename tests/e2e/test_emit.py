"""Hand-written final HIVM, run as it is: what the emitter makes of each kind of op."""

import math
import re

import numpy as np
import pytest

SPACES = "".join(
    f"#{name} = #hivm.address_space<{space}>\n"
    for name, space in {"gm": "gm", "ub": "ub", "l1": "cbuf", "l0c": "cc"}.items()
)
WAIT = "hivm.hir.pipe_barrier[<PIPE_ALL>]"


def function(arguments, body, kind="DEVICE", results=""):
    """`%cN` and `%atN` are defined as an index and an i64 of value N."""
    constants = [
        f"%{prefix}{number} = arith.constant {number} : {'index' if prefix == 'c' else 'i64'}"
        for prefix, number in sorted(set(re.findall(r"%(c|at)(\d+)\b", body)))
    ]
    return f"""{SPACES}func.func @entry({arguments}) -> ({results})
        attributes {{hacc.entry, hacc.function_kind = #hacc.function_kind<{kind}>}} {{
      {" ".join(constants)}
      {body}
      {"" if results else "return"}
    }}"""


def move(op, source, source_type, destination, destination_type, modes=""):
    operands = f"ins({source} : {source_type}) outs({destination} : {destination_type})"
    return f"hivm.hir.{op} {operands} {modes}\n{WAIT}\n"


def results_of(outcome):
    outcome.assert_clean()
    return [outcome.arrays[f"result{i}"].item() for i in range(len(outcome.arrays))]


INTEGER_OPS = {
    "addi": lambda a, b: a + b,
    "muli": lambda a, b: a * b,
    "divsi": lambda a, b: int(a / b),
    "remsi": lambda a, b: int(math.fmod(a, b)),
    "floordivsi": lambda a, b: a // b,
    "ceildivsi": lambda a, b: -(-a // b),
    "divui": lambda a, b: (a % 256) // (b % 256),
    "ceildivui": lambda a, b: -(-(a % 256) // (b % 256)),
    "remui": lambda a, b: (a % 256) % (b % 256),
    "minui": lambda a, b: min(a % 256, b % 256),
    "maxsi": max,
    "xori": lambda a, b: a ^ b,
}


@pytest.mark.parametrize("folded", [False, True])
@pytest.mark.parametrize(("a", "b"), [(-101, 4), (101, -7), (-128, -3), (99, 33)])
def test_integers_wrap_and_round_alike_folded_or_not(foothill, a, b, folded):
    body = f"%a = arith.constant {a} : i8 %b = arith.constant {b} : i8\n" if folded else ""
    body += "".join(f"%{op} = arith.{op} %a, %b : i8\n" for op in INTEGER_OPS)
    types = ", ".join(["i8"] * len(INTEGER_OPS))
    body += f"return {', '.join('%' + op for op in INTEGER_OPS)} : {types}"
    source = function("" if folded else "%a: i8, %b: i8", body, "HOST", types)
    got = results_of(foothill.check(source, args=[] if folded else [a, b]))
    assert got == [(op(a, b) + 128) % 256 - 128 for op in INTEGER_OPS.values()]


@pytest.mark.parametrize(("a", "b"), [(1.0, 2.0), (2.0, 2.0), (3.0, 2.0), (math.nan, 2.0)])
def test_every_float_predicate(foothill, a, b):
    unordered = math.isnan(a)
    ordered = {"eq": a == b, "ne": a < b or a > b, "lt": a < b, "le": a <= b}
    ordered |= {"gt": a > b, "ge": a >= b}
    expected = {"ord": not unordered, "uno": unordered}
    for name, holds in ordered.items():
        expected |= {f"o{name}": holds, f"u{name}": holds or unordered}
    body = "".join(f"%{name} = arith.cmpf {name}, %a, %b : f32\n" for name in expected)
    types = ", ".join(["i1"] * len(expected))
    body += f"return {', '.join('%' + name for name in expected)} : {types}"
    source = function("%a: f32, %b: f32", body, "HOST", types)
    assert results_of(foothill.check(source, args=[a, b])) == list(expected.values())


@pytest.mark.parametrize(("steps", "expected"), [(0, [0, 1, 0]), (10, [55, 89, 5])])
def test_loops_carry_values_that_swap(foothill, steps, expected):
    body = """
      %pair:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %c0, %b = %c1) -> (index, index) {
        %sum = arith.addi %a, %b : index
        scf.yield %b, %sum : index, index
      }
      %halved:2 = scf.while (%x = %pair#0, %k = %c0) : (index, index) -> (index, index) {
        %more = arith.cmpi ugt, %x, %c1 : index
        scf.condition(%more) %x, %k : index, index
      } do {
      ^next(%y: index, %j: index):
        %half = affine.apply affine_map<(d) -> (d floordiv 2)>(%y)
        %later = arith.addi %j, %c1 : index
        scf.yield %half, %later : index, index
      }
      return %pair#0, %pair#1, %halved#1 : index, index, index"""
    source = function("%n: index", body, "HOST", "index, index, index")
    assert results_of(foothill.check(source, args=[steps])) == expected


def test_invariant_and_unused_scalars_cost_nothing_in_a_loop(foothill):
    def cycles(extra):
        body = f"""
          %u = hivm.hir.pointer_cast(%at0) : memref<1xindex, #ub>
          scf.for %i = %c0 to %c100 step %c1 {{
            {extra}
            memref.store %v, %u[%c0] : memref<1xindex, #ub>
          }}"""
        outcome = foothill.check(function("%n: index", body)).assert_clean()
        return outcome.report["cycles"]

    plain = cycles("%v = arith.addi %n, %c0 : index")
    busy = cycles("%v = arith.muli %n, %n : index %unused = arith.muli %i, %n : index")
    varying = cycles("%v = arith.muli %i, %n : index")
    assert busy - plain < (varying - plain) / 10


def test_a_rotating_buffer_does_not_restart_with_its_loop(foothill):
    body = f"""
      scf.for %outer = %c0 to %c2 step %c1 {{
        scf.for %inner = %c0 to %c2 step %c1 {{
          %slot = hivm.hir.pointer_cast(%at0, %at32, %at64) : memref<4xindex, #ub>
          %turn = affine.apply affine_map<(o, i) -> (2 * o + i)>(%outer, %inner)
          scf.for %k = %c0 to %c4 step %c1 {{
            memref.store %turn, %slot[%k] : memref<4xindex, #ub>
          }}
        }}
      }}
      {WAIT}
      %all = hivm.hir.pointer_cast(%at0) : memref<12xindex, #ub>
      {move("store", "%all", "memref<12xindex, #ub>", "%y", "memref<12xindex, #gm>")}"""
    outcome = foothill.check(function("%y: memref<12xindex, #gm>", body)).assert_clean()
    assert outcome.arrays["arg0"][::4].tolist() == [3, 1, 2]


def test_buffers_swap_through_a_loop(foothill):
    tile, whole = "memref<8xf32, #ub>", "memref<8xf32, #gm>"
    body = f"""
      %p = hivm.hir.pointer_cast(%at0) : {tile}
      %q = hivm.hir.pointer_cast(%at32) : {tile}
      {move("load", "%x", whole, "%p", tile)}
      %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%from = %p, %to = %q) -> ({tile}, {tile}) {{
        {move("vadd", "%from, %from", f"{tile}, {tile}", "%to", tile)}
        scf.yield %to, %from : {tile}, {tile}
      }}
      {move("store", "%r#0", tile, "%x", whole)}"""
    x = np.arange(8, dtype=np.float32)
    outcome = foothill.check(function(f"%x: {whole}", body), args=[x]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["arg0"], 8 * x)


@pytest.mark.parametrize("fills", [False, True])
def test_a_load_pads_around_its_rows(foothill, fills):
    tile, view = "memref<2x16xf32, #ub>", "memref<2x3xf32, strided<[16, 1], offset: 2>, #ub>"
    modes = "pad_mode = <PadValue> pad_value = %pad : f32 left_padding_num = %c2 : index "
    modes += f"init_out_buffer = {str(fills).lower()}"
    body = f"""
      %pad = arith.constant -1.0 : f32
      %old = arith.constant 9.0 : f32
      %u = hivm.hir.pointer_cast(%at0) : {tile}
      {move("vbrc", "%old", "f32", "%u", tile)}
      %v = memref.subview %u[0, 2] [2, 3] [1, 1] : {tile} to {view}
      {move("load", "%x", "memref<2x3xf32, #gm>", "%v", view, modes)}
      {move("store", "%u", tile, "%y", "memref<2x16xf32, #gm>")}"""
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    source = function("%x: memref<2x3xf32, #gm>, %y: memref<2x16xf32, #gm>", body)
    expected = np.full((2, 16), -1, np.float32)
    expected[:, 2:5] = x
    expected[:, 8:] = -1 if fills else 9
    outcome = foothill.check(source, args=[x])
    assert outcome.errors == set()
    np.testing.assert_array_equal(outcome.arrays["arg1"], expected)


def test_the_atomic_mode_lasts_until_it_is_reset(foothill):
    tile, whole = "memref<8xf32, #ub>", "memref<8xf32, #gm>"
    body = f"""
      %u = hivm.hir.pointer_cast(%at0) : {tile}
      {move("load", "%x", whole, "%u", tile)}
      hivm.hir.set_atomic kind = <add>
      scf.for %i = %c0 to %c3 step %c1 {{ {move("store", "%u", tile, "%x", whole)} }}
      hivm.hir.set_atomic kind = <none>
      {move("store", "%u", tile, "%y", whole)}"""
    x = np.arange(8, dtype=np.float32)
    outcome = foothill.check(function(f"%x: {whole}, %y: {whole}", body), args=[x]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["arg0"], 4 * x)
    np.testing.assert_array_equal(outcome.arrays["arg1"], x)


@pytest.mark.parametrize("locked", [False, True])
def test_blocks_take_turns_under_a_lock_in_a_loop(foothill, locked):
    tile, whole = "memref<8xf32, #ub>", "memref<8xf32, #gm>"
    lock = "hivm.hir.sync_block_{} lock_var(%lock : memref<1xi64>)" if locked else ""
    body = f"""
      %lock = hivm.hir.create_sync_block_lock : memref<1xi64>
      %u = hivm.hir.pointer_cast(%at0) : {tile}
      scf.for %i = %c0 to %c2 step %c1 {{
        {lock.format("lock")}
        {move("load", "%x", whole, "%u", tile)}
        {move("vadd", "%u, %u", f"{tile}, {tile}", "%u", tile)}
        {move("store", "%u", tile, "%x", whole)}
        {lock.format("unlock")}
      }}"""
    x = np.arange(8, dtype=np.float32)
    outcome = foothill.check(function(f"%x: {whole}", body), "--blocks=3", args=[x])
    assert outcome.errors == (set() if locked else {"race"})
    if locked:
        np.testing.assert_array_equal(outcome.arrays["arg0"], 64 * x)


@pytest.mark.parametrize("meets", [False, True])
def test_sync_block_orders_all_blocks(foothill, meets):
    tile, whole = "memref<8xi64, #ub>", "memref<2x8xi64, #gm>"
    row = "memref<8xi64, strided<[1], offset: ?>, #gm>"
    body = f"""
      %block = hivm.hir.get_block_idx -> i64
      %own = arith.index_cast %block : i64 to index
      %other = arith.subi %c1, %own : index
      %mine = memref.subview %x[%own, 0] [1, 8] [1, 1] : {whole} to {row}
      %theirs = memref.subview %x[%other, 0] [1, 8] [1, 1] : {whole} to {row}
      %u = hivm.hir.pointer_cast(%at0) : {tile}
      {move("load", "%mine", row, "%u", tile)}
      {"hivm.hir.sync_block[<ALL_VECTOR>] tvector_pipe = <PIPE_ALL>" if meets else ""}
      {move("store", "%u", tile, "%theirs", row)}"""
    x = np.arange(16).reshape(2, 8)
    outcome = foothill.check(function(f"%x: {whole}", body), "--blocks=2", args=[x])
    assert outcome.errors == (set() if meets else {"race"})
    if meets:
        np.testing.assert_array_equal(outcome.arrays["arg0"], x[::-1])


def test_a_ragged_product_with_flags_inside_mmad(foothill):
    a, b, c = "memref<19x21xf16, #gm>", "memref<5x21xf16, #gm>", "memref<19x5xf32, #gm>"
    tiles, sums = "memref<3x3x16x16xf16, #l1>", "memref<2x3x16x16xf32, #l0c>"
    body = f"""
      %true = arith.constant true
      %no = arith.constant -1 : i64
      %ta = hivm.hir.pointer_cast(%at0) : {tiles}
      %tb = hivm.hir.pointer_cast(%at8192) : {tiles}
      %tc = hivm.hir.pointer_cast(%at0) : {sums}
      hivm.hir.nd2nz ins(%a : {a}) outs(%ta : {tiles})
      hivm.hir.nd2nz ins(%b : {b}) outs(%tb : {tiles})
      hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID3>]
      hivm.hir.mmadL1 {{b_transpose}}
          ins(%ta, %tb, %true, %c19, %c21, %c5 : {tiles}, {tiles}, i1, index, index, index)
          outs(%tc : {sums})
          sync_related_args(%no, %at3, %no, %no, %no, %no, %no : {", ".join(["i64"] * 7)})
      {WAIT}
      hivm.hir.fixpipe {{dma_mode = #hivm.dma_mode<nz2nd>}} ins(%tc : {sums}) outs(%c : {c})
      {WAIT}"""
    random = np.random.default_rng(0)
    x, y = (random.integers(-4, 5, (rows, 21)).astype(np.float16) for rows in (19, 5))
    outcome = foothill.check(function(f"%a: {a}, %b: {b}, %c: {c}", body), args=[x, y])
    np.testing.assert_array_equal(outcome.assert_clean().arrays["arg2"], x @ y.T)


def test_a_strided_argument_takes_an_array_that_spans_it(foothill):
    view = "memref<2x8xf32, strided<[10, 1], offset: 3>, #gm>"
    tile, whole = "memref<2x8xf32, #ub>", "memref<2x8xf32, #gm>"
    body = f"%u = hivm.hir.pointer_cast(%at0) : {tile}\n"
    body += move("load", "%x", view, "%u", tile) + move("store", "%u", tile, "%y", whole)
    x = np.arange(21, dtype=np.float32)
    outcome = foothill.check(function(f"%x: {view}, %y: {whole}", body), args=[x]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["arg1"], [x[3:11], x[13:21]])


def test_findings_name_buffers_as_the_source_does(foothill):
    tile, whole = "memref<8xf32, #ub>", "memref<8xf32, #gm>"
    body = f"%scores = hivm.hir.pointer_cast(%at0) : {tile}\n"
    body += f"hivm.hir.load ins(%x : {whole}) outs(%scores : {tile})\n"
    outcome = foothill.check(
        function(f"%x: {whole}, %y: {whole}", body + move("store", "%scores", tile, "%y", whole))
    )
    assert outcome.errors == {"race"}
    assert any("%scores" in finding["message"] for finding in outcome.report["findings"])


@pytest.mark.parametrize(
    ("op", "element", "space", "reason"),
    [
        ("vexp", "bf16", "ub", "has no instruction for bf16 on Ascend910B1"),
        ("vtanh", "f32", "ub", "has no instruction on Ascend910B1"),
        ("vexp", "f32", "gm", "the vector unit only reaches UB"),
    ],
)
def test_what_the_chip_lacks_is_refused_where_it_is_written(foothill, op, element, space, reason):
    tile = f"memref<16x{element}, #{space}>"
    source = function(
        "", f"%u = hivm.hir.pointer_cast(%at0) : {tile}\n{move(op, '%u', tile, '%u', tile)}"
    )
    line = source[: source.index(op)].count("\n") + 1
    outcome = foothill.check(source)
    assert outcome.status == 2
    assert re.search(rf"\.mlir:{line}:\d+: .*{reason}", outcome.stderr)


def test_both_halves_of_a_dumped_mixed_kernel_are_emitted(foothill, shared):
    dump = shared / "dumps/hivm-synced/chunk_kda_kernel_clean.npuir.mlir"
    listing = foothill.check(dump, "--timing-only", outputs=False).report["pipes"]
    assert listing["M"]["instructions"] > 0
    assert listing["V"]["instructions"] > 0
