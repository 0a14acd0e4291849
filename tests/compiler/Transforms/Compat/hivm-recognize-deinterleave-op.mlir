// RUN: bishengir-opt %s -hivm-recognize-deinterleave-op -o %t && FileCheck %s < %t
// RUN: same-values %s %t

!gm2x32xf32 = memref<2x32xf32, #hivm.address_space<gm>>
!gm2x16xf32 = memref<2x16xf32, #hivm.address_space<gm>>
!gm2x16xf32_view = memref<2x16xf32, strided<[32, 2], offset: 1>, #hivm.address_space<gm>>
!ub2x16xf32 = memref<2x16xf32, #hivm.address_space<ub>>
!gm64xf32 = memref<64xf32, #hivm.address_space<gm>>
!gm16xf32 = memref<16xf32, #hivm.address_space<gm>>
!ub64xf32 = memref<64xf32, #hivm.address_space<ub>>
!ub16xf32 = memref<16xf32, #hivm.address_space<ub>>
!ub16xf32_view = memref<16xf32, strided<[4]>, #hivm.address_space<ub>>

// The span ends with the last element that is wanted.
// CHECK-LABEL: @load
// CHECK: hivm.hir.load ins(%{{.*}} : memref<2x31xf32, strided<[32, 1], offset: 1>
// CHECK-NEXT: hivm.hir.vdeinterleave {{.*}} <CHANNEL_0>
func.func @load(%x: !gm2x32xf32, %y: !gm2x16xf32) {
  %odd = memref.subview %x[0, 1] [2, 16] [1, 2] : !gm2x32xf32 to !gm2x16xf32_view
  %a = memref.alloc() : !ub2x16xf32
  hivm.hir.load ins(%odd : !gm2x16xf32_view) outs(%a : !ub2x16xf32)
  hivm.hir.store ins(%a : !ub2x16xf32) outs(%y : !gm2x16xf32)
  return
}

// CHECK-LABEL: @copy
// CHECK: hivm.hir.vdeinterleave {{.*}} channel_num = 4
func.func @copy(%x: !gm64xf32, %y: !gm16xf32) {
  %a = memref.alloc() : !ub64xf32
  %b = memref.alloc() : !ub16xf32
  hivm.hir.load ins(%x : !gm64xf32) outs(%a : !ub64xf32)
  %some = memref.subview %a[0] [16] [4] : !ub64xf32 to !ub16xf32_view
  hivm.hir.copy ins(%some : !ub16xf32_view) outs(%b : !ub16xf32)
  hivm.hir.store ins(%b : !ub16xf32) outs(%y : !gm16xf32)
  return
}
