// RUN: bishengir-opt %s -hivm-flatten-ops -o %t && FileCheck %s < %t
// RUN: same-values %s %t

!gm2x3x4x8xi32 = memref<2x3x4x8xi32, #hivm.address_space<gm>>
!gm1x1x4x8xi32 = memref<1x1x4x8xi32, #hivm.address_space<gm>>
!gm2x1x1x1xi32 = memref<2x1x1x1xi32, #hivm.address_space<gm>>
!ub2x3x4x8xi32 = memref<2x3x4x8xi32, #hivm.address_space<ub>>
!ub1x1x4x8xi32 = memref<1x1x4x8xi32, #hivm.address_space<ub>>
!ub2x1x1x1xi32 = memref<2x1x1x1xi32, #hivm.address_space<ub>>
!ub2x3x8xf32_view = memref<2x3x8xf32, strided<[48, 16, 1]>, #hivm.address_space<ub>>

// CHECK-LABEL: @merge
// CHECK: hivm.hir.load {{.*}}memref<192xi32
// CHECK: hivm.hir.vadd ins({{.*}} : memref<6x32xi32{{.*}}memref<1x32xi32{{.*}} broadcast = [0]
// CHECK: hivm.hir.vreduce {{.*}}memref<2x96xi32{{.*}} reduce_dims = [1]
func.func @merge(%x: !gm2x3x4x8xi32, %w: !gm1x1x4x8xi32, %y: !gm2x1x1x1xi32) {
  %a = memref.alloc() : !ub2x3x4x8xi32
  %b = memref.alloc() : !ub1x1x4x8xi32
  %c = memref.alloc() : !ub2x1x1x1xi32
  hivm.hir.load ins(%x : !gm2x3x4x8xi32) outs(%a : !ub2x3x4x8xi32)
  hivm.hir.load ins(%w : !gm1x1x4x8xi32) outs(%b : !ub1x1x4x8xi32)
  hivm.hir.vadd ins(%a, %b : !ub2x3x4x8xi32, !ub1x1x4x8xi32)
      outs(%a : !ub2x3x4x8xi32) broadcast = [0, 1]
  hivm.hir.vreduce <sum> ins(%a : !ub2x3x4x8xi32) outs(%c : !ub2x1x1x1xi32) reduce_dims = [1, 2, 3]
  hivm.hir.store ins(%c : !ub2x1x1x1xi32) outs(%y : !gm2x1x1x1xi32)
  return
}

// CHECK-LABEL: @gaps
// CHECK: hivm.hir.vabs ins(%{{.*}} : memref<6x8xf32, strided<[16, 1]>
func.func private @gaps(%a: !ub2x3x8xf32_view) {
  hivm.hir.vabs ins(%a : !ub2x3x8xf32_view) outs(%a : !ub2x3x8xf32_view)
  return
}
