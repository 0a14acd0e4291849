// RUN: foothill-opt %s -foothill-generalize=transfers-as-copies | FileCheck %s
// RUN: foothill check %s --verify

// The padding reaches from 2 elements before each row to the end of its 32 bytes.
// CHECK: memref.reinterpret_cast {{.*}} offset: [0], sizes: [4, 8], strides: [16, 1]
// CHECK-NOT: hivm.hir.load
!source = memref<4x3xf32, #hivm.address_space<gm>>
!result = memref<4x16xf32, #hivm.address_space<gm>>
!tile = memref<4x16xf32, #hivm.address_space<ub>>
!part = memref<4x3xf32, strided<[16, 1], offset: 2>, #hivm.address_space<ub>>
func.func @padded(%x: !source, %y: !result) {
  %one = arith.constant 1.0 : f32
  %nine = arith.constant 9.0 : f32
  %left = arith.constant 2 : index
  %tile = memref.alloc() : !tile
  %part = memref.subview %tile[0, 2] [4, 3] [1, 1] : !tile to !part
  hivm.hir.vbrc ins(%one : f32) outs(%tile : !tile)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.load ins(%x : !source) outs(%part : !part) pad_mode = <PadValue> pad_value = %nine : f32
      left_padding_num = %left : index
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.store ins(%tile : !tile) outs(%y : !result)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  return
}
