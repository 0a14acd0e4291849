// RUN: bishengir-opt %s -convert-non-contiguous-reshape-to-copy -o %t && FileCheck %s < %t
// RUN: same-values %s %t

!gm4x8xf32 = memref<4x8xf32, #hivm.address_space<gm>>
!gm32xf32 = memref<32xf32, #hivm.address_space<gm>>
!ub4x8xf32 = memref<4x8xf32, #hivm.address_space<ub>>
!ub32xf32 = memref<32xf32, #hivm.address_space<ub>>

// CHECK-LABEL: @read
// CHECK: hivm.hir.copy ins(%{{.*}}) outs(%[[DENSE:.*]] : memref<4x8xf32
// CHECK-NEXT: memref.collapse_shape %[[DENSE]]
// CHECK-NOT: maybeUnCollapsibleReshape
func.func @read(%x: !gm4x8xf32, %y: !gm32xf32) {
  %a = memref.alloc() : !ub4x8xf32
  hivm.hir.load ins(%x : !gm4x8xf32) outs(%a : !ub4x8xf32)
  %flat = memref.collapse_shape %a [[0, 1]] : !ub4x8xf32 into !ub32xf32
  annotation.mark %flat {maybeUnCollapsibleReshape} : !ub32xf32
  hivm.hir.store ins(%flat : !ub32xf32) outs(%y : !gm32xf32)
  return
}

// CHECK-LABEL: @written_later
// CHECK-NOT: hivm.hir.copy
func.func @written_later(%x: !gm4x8xf32, %y: !gm32xf32) {
  %a = memref.alloc() : !ub4x8xf32
  %flat = memref.collapse_shape %a [[0, 1]] : !ub4x8xf32 into !ub32xf32
  annotation.mark %flat {maybeUnCollapsibleReshape} : !ub32xf32
  hivm.hir.load ins(%x : !gm4x8xf32) outs(%a : !ub4x8xf32)
  hivm.hir.store ins(%flat : !ub32xf32) outs(%y : !gm32xf32)
  return
}
