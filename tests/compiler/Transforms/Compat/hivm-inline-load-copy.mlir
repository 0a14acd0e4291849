// RUN: bishengir-opt %s -hivm-inline-load-copy -o %t && FileCheck %s < %t
// RUN: same-values %s %t

!gm64xf32 = memref<64xf32, #hivm.address_space<gm>>
!ub64xf32 = memref<64xf32, #hivm.address_space<ub>>

// CHECK-LABEL: @direct
// CHECK-NOT: hivm.hir.copy
// CHECK: hivm.hir.load ins(%arg0 {{.*}} outs(%[[SECOND:.*]] : memref
// CHECK-NEXT: hivm.hir.store ins(%[[SECOND]]
func.func @direct(%x: !gm64xf32, %y: !gm64xf32) {
  %a = memref.alloc() : !ub64xf32
  %b = memref.alloc() : !ub64xf32
  hivm.hir.load ins(%x : !gm64xf32) outs(%a : !ub64xf32)
  hivm.hir.copy ins(%a : !ub64xf32) outs(%b : !ub64xf32)
  hivm.hir.store ins(%b : !ub64xf32) outs(%y : !gm64xf32)
  return
}

// CHECK-LABEL: @source_changes
// CHECK: hivm.hir.copy
func.func @source_changes(%x: !gm64xf32, %y: !gm64xf32) {
  %a = memref.alloc() : !ub64xf32
  %b = memref.alloc() : !ub64xf32
  hivm.hir.load ins(%y : !gm64xf32) outs(%b : !ub64xf32)
  hivm.hir.load ins(%x : !gm64xf32) outs(%a : !ub64xf32)
  hivm.hir.store ins(%b : !ub64xf32) outs(%x : !gm64xf32)
  hivm.hir.copy ins(%a : !ub64xf32) outs(%b : !ub64xf32)
  hivm.hir.store ins(%b : !ub64xf32) outs(%y : !gm64xf32)
  return
}
