// RUN: bishengir-opt %s -hivm-lower-to-loops -o %t && FileCheck %s < %t
// RUN: same-values %s %t

!gm4x8xi64 = memref<4x8xi64, #hivm.address_space<gm>>
!gm4x1xi64 = memref<4x1xi64, #hivm.address_space<gm>>
!ub4x8xi64 = memref<4x8xi64, #hivm.address_space<ub>>
!ub4x1xi64 = memref<4x1xi64, #hivm.address_space<ub>>
!ub8xf32 = memref<8xf32, #hivm.address_space<ub>>

// CHECK-LABEL: @long
// CHECK: scf.for
// CHECK: arith.muli {{.*}} : i64
// CHECK: scf.for
// CHECK: arith.addi {{.*}} : i64
// CHECK-NOT: hivm.hir.v
// CHECK: hivm.hir.store
func.func @long(%x: !gm4x8xi64, %y: !gm4x1xi64) {
  %a = memref.alloc() : !ub4x8xi64
  %b = memref.alloc() : !ub4x1xi64
  hivm.hir.load ins(%x : !gm4x8xi64) outs(%a : !ub4x8xi64)
  hivm.hir.vmul ins(%a, %a : !ub4x8xi64, !ub4x8xi64) outs(%a : !ub4x8xi64)
  hivm.hir.vreduce <sum> ins(%a : !ub4x8xi64) outs(%b : !ub4x1xi64) reduce_dims = [1]
  hivm.hir.store ins(%b : !ub4x1xi64) outs(%y : !gm4x1xi64)
  return
}

// CHECK-LABEL: @floats
// CHECK-NEXT: hivm.hir.vadd
func.func private @floats(%a: !ub8xf32) {
  hivm.hir.vadd ins(%a, %a : !ub8xf32, !ub8xf32) outs(%a : !ub8xf32)
  return
}

// CHECK-LABEL: @threads
// CHECK: arith.addf
// CHECK: } {map_for_to_forall}
func.func private @threads(%a: !ub8xf32) attributes {hivm.vf_mode = #hivm.vf_mode<SIMT>} {
  hivm.hir.vadd ins(%a, %a : !ub8xf32, !ub8xf32) outs(%a : !ub8xf32)
  return
}
