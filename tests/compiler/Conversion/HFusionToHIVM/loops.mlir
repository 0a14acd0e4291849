// RUN: foothill-opt %s -foothill-convert-generics -foothill-generics-to-loops | FileCheck %s
// RUN: foothill run %s --verify

!row = memref<18xf32, #hivm.address_space<ub>>
!sums = memref<16xf32, #hivm.address_space<ub>>

// No vector op slides a window.
// CHECK: scf.for
// CHECK: scf.for
// CHECK: memref.load
// CHECK: memref.store
func.func @window(%x: memref<18xf32>, %taps: memref<3xf32>, %y: memref<16xf32>) {
  %a = memref.alloc() : !row
  %b = memref.alloc() : !sums
  hivm.hir.load ins(%x : memref<18xf32>) outs(%a : !row)
  hivm.hir.load ins(%y : memref<16xf32>) outs(%b : !sums)
  linalg.generic {indexing_maps = [affine_map<(i, k) -> (i + k)>, affine_map<(i, k) -> (k)>,
                                   affine_map<(i, k) -> (i)>],
                  iterator_types = ["parallel", "reduction"]}
      ins(%a, %taps : !row, memref<3xf32>) outs(%b : !sums) {
  ^bb0(%in: f32, %tap: f32, %out: f32):
    %bent = math.tanh %in : f32
    %product = arith.mulf %bent, %tap : f32
    %sum = arith.addf %out, %product : f32
    linalg.yield %sum : f32
  }
  hivm.hir.store ins(%b : !sums) outs(%y : memref<16xf32>)
  return
}
