// RUN: bishengir-opt %s -hivm-lift-lowest-stride -o %t && FileCheck %s < %t
// RUN: same-values %s %t

!gm136xf32 = memref<136xf32, #hivm.address_space<gm>>
!gm16xf32 = memref<16xf32, #hivm.address_space<gm>>
!ub136xf32 = memref<136xf32, #hivm.address_space<ub>>
!ub16xf32 = memref<16xf32, #hivm.address_space<ub>>
!ub16xf32_view = memref<16xf32, strided<[8], offset: 8>, #hivm.address_space<ub>>

// CHECK: hivm.hir.load ins(%arg0
// CHECK: hivm.hir.vabs ins(%{{.*}} : memref<16x1xf32, strided<[8, 1], offset: 8>{{.*}} outs(%{{.*}} : memref<16x1xf32
func.func @column(%x: !gm136xf32, %y: !gm16xf32) {
  %a = memref.alloc() : !ub136xf32
  %b = memref.alloc() : !ub16xf32
  hivm.hir.load ins(%x : !gm136xf32) outs(%a : !ub136xf32)
  %some = memref.subview %a[8] [16] [8] : !ub136xf32 to !ub16xf32_view
  hivm.hir.vabs ins(%some : !ub16xf32_view) outs(%b : !ub16xf32)
  hivm.hir.store ins(%b : !ub16xf32) outs(%y : !gm16xf32)
  return
}
