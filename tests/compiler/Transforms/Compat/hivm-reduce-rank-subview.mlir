// RUN: bishengir-opt %s -hivm-reduce-rank-subview -o %t && FileCheck %s < %t
// RUN: same-values %s %t

!gm1x4x1x8xi32 = memref<1x4x1x8xi32, #hivm.address_space<gm>>
!gm1x4x1x1xi32 = memref<1x4x1x1xi32, #hivm.address_space<gm>>
!ub1x4x1x8xi32 = memref<1x4x1x8xi32, #hivm.address_space<ub>>
!ub1x4x1x1xi32 = memref<1x4x1x1xi32, #hivm.address_space<ub>>

// CHECK: hivm.hir.load ins(%{{.*}} : memref<4x8xi32
// CHECK: hivm.hir.vreduce {{.*}}memref<4x8xi32{{.*}}memref<4x1xi32{{.*}} reduce_dims = [1]
// CHECK: hivm.hir.store ins(%{{.*}} : memref<4xi32
func.func @drop(%x: !gm1x4x1x8xi32, %y: !gm1x4x1x1xi32) {
  %a = memref.alloc() : !ub1x4x1x8xi32
  %b = memref.alloc() : !ub1x4x1x1xi32
  hivm.hir.load ins(%x : !gm1x4x1x8xi32) outs(%a : !ub1x4x1x8xi32)
  hivm.hir.vreduce <max> ins(%a : !ub1x4x1x8xi32) outs(%b : !ub1x4x1x1xi32) reduce_dims = [3]
  hivm.hir.store ins(%b : !ub1x4x1x1xi32) outs(%y : !gm1x4x1x1xi32)
  return
}
