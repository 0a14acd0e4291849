// RUN: bishengir-opt %s -hivm-normalize-loop-iterator -o %t && FileCheck %s < %t
// RUN: same-values %s %t --arg 2=3
// RUN: same-values %s %t --arg 2=0

!gm64xf32 = memref<64xf32, #hivm.address_space<gm>>
!ub64xf32 = memref<64xf32, #hivm.address_space<ub>>

// CHECK: hivm.hir.copy {{.*}} outs(%[[HOME:.*]] : memref
// CHECK-NEXT: scf.for {{.*}} iter_args(%{{.*}} = %[[HOME]])
// CHECK: hivm.hir.vadd
// CHECK-NEXT: hivm.hir.copy {{.*}} outs(%[[HOME]] :
// CHECK-NEXT: scf.yield %[[HOME]]
func.func @recurrence(%x: !gm64xf32, %y: !gm64xf32, %steps: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = memref.alloc() : !ub64xf32
  hivm.hir.load ins(%x : !gm64xf32) outs(%first : !ub64xf32)
  %last = scf.for %i = %c0 to %steps step %c1 iter_args(%old = %first) -> !ub64xf32 {
    %new = memref.alloc() : !ub64xf32
    hivm.hir.vmul ins(%old, %first : !ub64xf32, !ub64xf32) outs(%new : !ub64xf32)
    hivm.hir.vadd ins(%new, %old : !ub64xf32, !ub64xf32) outs(%new : !ub64xf32)
    scf.yield %new : !ub64xf32
  }
  hivm.hir.store ins(%last : !ub64xf32) outs(%y : !gm64xf32)
  return
}
