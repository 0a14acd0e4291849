// RUN: bishengir-opt %s -hivm-opt-single-point -o %t && FileCheck %s < %t
// RUN: same-values %s %t

!gm1x1xf32 = memref<1x1xf32, #hivm.address_space<gm>>
!ub1x1xf32 = memref<1x1xf32, #hivm.address_space<ub>>

// CHECK-LABEL: @point
// CHECK-NOT: scf.for
// CHECK: arith.divf
// CHECK-NEXT: memref.store
// CHECK-NOT: scf.for
// CHECK: hivm.hir.vexp
func.func @point(%x: !gm1x1xf32, %y: !gm1x1xf32) {
  %three = arith.constant 3.0 : f32
  %a = memref.alloc() : !ub1x1xf32
  %b = memref.alloc() : !ub1x1xf32
  hivm.hir.load ins(%x : !gm1x1xf32) outs(%a : !ub1x1xf32)
  hivm.hir.vbrc ins(%three : f32) outs(%b : !ub1x1xf32)
  hivm.hir.vdiv ins(%a, %b : !ub1x1xf32, !ub1x1xf32) outs(%a : !ub1x1xf32)
  hivm.hir.vexp ins(%a : !ub1x1xf32) outs(%a : !ub1x1xf32)
  hivm.hir.store ins(%a : !ub1x1xf32) outs(%y : !gm1x1xf32)
  return
}
