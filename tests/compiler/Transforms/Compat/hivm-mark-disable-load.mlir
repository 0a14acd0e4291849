// RUN: bishengir-opt %s -hivm-mark-disable-load -o %t && FileCheck %s < %t
// RUN: same-values %s %t

!gm8xf32 = memref<8xf32, #hivm.address_space<gm>>
!gmf32 = memref<f32, #hivm.address_space<gm>>
!ubf32 = memref<f32, #hivm.address_space<ub>>

// CHECK-LABEL: @kernel
// CHECK: memref.load %arg0[%c0] : memref
// CHECK: memref.load %arg1[%c0] {disableDCache = 0 : i32}
func.func @kernel(%x: !gm8xf32, %y: !gm8xf32) {
  %c0 = arith.constant 0 : index
  %0 = memref.load %x[%c0] : !gm8xf32
  %1 = memref.load %y[%c0] : !gm8xf32
  %2 = arith.addf %0, %1 : f32
  memref.store %2, %y[%c0] : !gm8xf32
  return
}

// CHECK-LABEL: @pair_mix_aic
// CHECK: disableDCache
func.func private @pair_mix_aic(%x: !gmf32) {
  %0 = memref.load %x[] : !gmf32
  return
}
func.func private @pair_mix_aiv(%x: !gmf32) {
  %a = memref.alloc() : !ubf32
  hivm.hir.store ins(%a : !ubf32) outs(%x : !gmf32)
  return
}
