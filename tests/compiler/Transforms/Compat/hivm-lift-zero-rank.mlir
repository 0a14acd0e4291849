// RUN: bishengir-opt %s -hivm-lift-zero-rank -o %t && FileCheck %s < %t
// RUN: same-values %s %t

!gmf32 = memref<f32, #hivm.address_space<gm>>
!ubf32 = memref<f32, #hivm.address_space<ub>>

// CHECK: hivm.hir.load ins(%{{.*}} : memref<1xf32
// CHECK: hivm.hir.vadd ins(%{{.*}} : memref<1xf32
// CHECK: hivm.hir.store ins(%{{.*}} : memref<1xf32
func.func @point(%x: !gmf32, %y: !gmf32) {
  %a = memref.alloc() : !ubf32
  hivm.hir.load ins(%x : !gmf32) outs(%a : !ubf32)
  hivm.hir.vadd ins(%a, %a : !ubf32, !ubf32) outs(%a : !ubf32)
  hivm.hir.store ins(%a : !ubf32) outs(%y : !gmf32)
  return
}
