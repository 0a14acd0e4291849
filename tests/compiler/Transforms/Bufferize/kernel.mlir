// RUN: foothill-opt %s -foothill-tile-entry | FileCheck %s
// RUN: foothill run %s --verify --arg 2=3

!tile = tensor<4x16xf32>

// Arguments are staged through UB, the broadcast happens on the fly, the loop updates one buffer,
// and the result goes to an argument of its own.
// CHECK-LABEL: @kernel
// CHECK-SAME: memref<4x16xf32, #hivm.address_space<gm>> {foothill.result}
// CHECK-NOT: vbrc
// CHECK: hivm.hir.load
// CHECK: scf.for
// CHECK-NOT: {{iter_args|hir.copy}}
// CHECK: vmul ins(%[[SUM:.*]], %{{.*}} outs(%[[SUM]] {{.*}} broadcast = [0]
// CHECK-NOT: hir.copy
// CHECK: hivm.hir.store ins(%[[SUM]]
func.func @kernel(%x: !tile, %row: tensor<1x16xf32>, %n: index) -> !tile attributes {hacc.entry} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  hivm.hir.set_mask_norm
  %empty = tensor.empty() : !tile
  %wide = hivm.hir.vbrc ins(%row : tensor<1x16xf32>) outs(%empty : !tile) broadcast_dims = [0]
      -> !tile
  %first = hivm.hir.vexp ins(%x : !tile) outs(%empty : !tile) -> !tile
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%old = %first) -> !tile {
    %new = hivm.hir.vmul ins(%old, %wide : !tile, !tile) outs(%empty : !tile) -> !tile
    scf.yield %new : !tile
  }
  return %last : !tile
}
