// RUN: bishengir-opt %s -hivm-align-alloc-size -o %t && FileCheck %s < %t
// RUN: same-values %s %t

!gm3x17xf16 = memref<3x17xf16, #hivm.address_space<gm>>
!gm17x3xf16 = memref<17x3xf16, #hivm.address_space<gm>>
!ub3x17xf16 = memref<3x17xf16, #hivm.address_space<ub>>
!ub17x3xf16 = memref<17x3xf16, #hivm.address_space<ub>>
!ubNx9xi32 = memref<?x9xi32, #hivm.address_space<ub>>
!ubNx9xi8 = memref<?x9xi8, #hivm.address_space<ub>>

// CHECK-LABEL: @transpose
// CHECK: memref.alloc() : memref<16x32xf16
// CHECK: memref.alloc() : memref<32x16xf16
func.func @transpose(%x: !gm3x17xf16, %y: !gm17x3xf16) {
  %a = memref.alloc() : !ub3x17xf16
  %b = memref.alloc() : !ub17x3xf16
  hivm.hir.load ins(%x : !gm3x17xf16) outs(%a : !ub3x17xf16)
  hivm.hir.vtranspose ins(%a : !ub3x17xf16) outs(%b : !ub17x3xf16) permutation = [1, 0]
  hivm.hir.store ins(%b : !ub17x3xf16) outs(%y : !gm17x3xf16)
  return
}

// CHECK-LABEL: @wrap
// CHECK: memref.alloc(%{{.*}}) : memref<?x16xi32
// CHECK: memref.alloc(%{{.*}}) : memref<?x32xi8
func.func private @wrap(%n: index) {
  %a = memref.alloc(%n) : !ubNx9xi32
  %b = memref.alloc(%n) : !ubNx9xi8
  hivm.hir.vcast ins(%a : !ubNx9xi32) outs(%b : !ubNx9xi8) round_mode = <truncwithoverflow>
  return
}
