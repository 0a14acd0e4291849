"""Planning and synchronisation keep the pipes busy together, and scale to large kernels."""

import numpy as np
import pytest

DEVICE = "attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>}"
PASSES = ["-hivm-mark-multi-buffer=enable-auto", "-hivm-plan-memory", "-hivm-graph-sync-solver"]
WIDTH = 8192


def streaming(outer, inner):
    return f"""!gm = memref<{outer}x{inner}x{WIDTH}xf32, #hivm.address_space<gm>>
!tile = memref<{WIDTH}xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!ub = memref<{WIDTH}xf32, #hivm.address_space<ub>>
func.func @stream(%x: !gm) {DEVICE} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %outer = arith.constant {outer} : index
  %inner = arith.constant {inner} : index
  scf.for %i = %c0 to %outer step %c1 {{
    scf.for %j = %c0 to %inner step %c1 {{
      %tile = memref.subview %x[%i, %j, 0] [1, 1, {WIDTH}] [1, 1, 1] : !gm to !tile
      %in = memref.alloc() : !ub
      %out = memref.alloc() : !ub
      hivm.hir.load ins(%tile : !tile) outs(%in : !ub)
      hivm.hir.vexp ins(%in : !ub) outs(%out : !ub)
      hivm.hir.vexp ins(%out : !ub) outs(%out : !ub)
      hivm.hir.store ins(%out : !ub) outs(%tile : !tile)
    }}
  }}
  return
}}"""


def solve(foothill, source, passes=PASSES):
    done = foothill.call(foothill.file(source), *passes, program="foothill-opt")
    assert done.returncode == 0, done.stderr
    return done.stdout


def cycles(foothill, source, passes=PASSES):
    return foothill.check(solve(foothill, source, passes)).assert_clean().report["cycles"]


def test_two_slots_overlap_what_one_cannot(foothill):
    source = streaming(1, 120)
    assert cycles(foothill, source) < 0.7 * cycles(foothill, source, PASSES[1:])


@pytest.mark.parametrize("inner", [1, 2, 3])
def test_an_inner_loop_does_not_drain_the_pipeline(foothill, inner):
    nested, flat = streaming(120 // inner, inner), streaming(1, 120)
    assert cycles(foothill, nested) < 1.02 * cycles(foothill, flat)


def unrolled(rows):
    """Each row is loaded, added to a running total and stored: three ops and two buffers."""
    lines = [
        f"!gm = memref<{rows}x64xi32, #hivm.address_space<gm>>",
        "!ub = memref<64xi32, #hivm.address_space<ub>>",
        f"func.func @sums(%x: !gm) {DEVICE} {{",
    ]
    for row in range(rows):
        view = f"memref<64xi32, strided<[1], offset: {64 * row}>, #hivm.address_space<gm>>"
        total = f"%sum{row - 1}" if row else "%in0"
        lines += [
            f"%row{row} = memref.subview %x[{row}, 0] [1, 64] [1, 1] : !gm to {view}",
            f"%in{row} = memref.alloc() : !ub",
            f"%sum{row} = memref.alloc() : !ub",
            f"hivm.hir.load ins(%row{row} : {view}) outs(%in{row} : !ub)",
            f"hivm.hir.vadd ins(%in{row}, {total} : !ub, !ub) outs(%sum{row} : !ub)",
            f"hivm.hir.store ins(%sum{row} : !ub) outs(%row{row} : {view})",
        ]
    return "\n".join([*lines, "return }"])


def test_a_large_kernel_is_right(foothill):
    x = np.arange(1000 * 64, dtype=np.int32).reshape(1000, 64)
    outcome = foothill.check(solve(foothill, unrolled(1000)), "--schedule=late", args=[x])
    np.testing.assert_array_equal(outcome.assert_clean().arrays["arg0"], x.cumsum(0) + x[0])
