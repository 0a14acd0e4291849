"""Kernels whose profiles can be worked out by hand."""

TILE_BYTES = 16384


def serial_square(name="square", location=""):
    """Loads, squares and stores a tile, as often as argument 2 says, with nothing overlapping."""
    return f"""!global = memref<4096xf32, #hivm.address_space<gm>>
!local = memref<4096xf32, #hivm.address_space<ub>>
func.func @{name}(%x: !global, %y: !global, %trips: index) attributes {{hacc.entry}} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %low = arith.constant 0 : i64
  %high = arith.constant 65536 : i64
  %input = hivm.hir.pointer_cast(%low) : !local {location}
  %output = hivm.hir.pointer_cast(%high) : !local
  scf.for %i = %c0 to %trips step %c1 {{
    hivm.hir.load ins(%x : !global) outs(%input : !local)
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.vmul ins(%input, %input : !local, !local) outs(%output : !local) {location}
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    hivm.hir.store ins(%output : !local) outs(%y : !global)
    hivm.hir.pipe_barrier[<PIPE_ALL>]
  }}
  return
}}
"""


LOAD_LINE, MULTIPLY_WAIT_LINE, MULTIPLY_LINE, STORE_LINE = 11, 13, 14, 17

# A vector kernel, and then a cube kernel.
TWO_KERNELS = """
!square = tensor<256x256xf16>
func.func @chain(%a: !square, %b: !square) -> !square {
  %empty = tensor.empty() : !square
  %sum = linalg.add ins(%a, %b : !square, !square) outs(%empty : !square) -> !square
  %zero = arith.constant 0.0 : f16
  %zeros = linalg.fill ins(%zero : f16) outs(%empty : !square) -> !square
  %product = linalg.matmul ins(%sum, %b : !square, !square) outs(%zeros : !square) -> !square
  return %product : !square
}
"""
