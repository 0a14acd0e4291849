// RUN: bishengir-opt %s -hivm-aggregated-decompose-op -o %t && FileCheck %s < %t
// RUN: same-values %s %t
// RUN: bishengir-opt %s -hivm-aggregated-decompose-op=decompose-phase=after-hivm-align \
// RUN:   | FileCheck %s --check-prefix=PHASE
// RUN: not bishengir-opt %s -hivm-aggregated-decompose-op=decompose-phase=later

!gm1x8x1xi32 = memref<1x8x1xi32, #hivm.address_space<gm>>
!gm2x8x16xi32 = memref<2x8x16xi32, #hivm.address_space<gm>>
!gm1x1x2xi32 = memref<1x1x2xi32, #hivm.address_space<gm>>
!ub1x8x1xi32 = memref<1x8x1xi32, #hivm.address_space<ub>>
!ub2x8x16xi32 = memref<2x8x16xi32, #hivm.address_space<ub>>
!ub8x16x2xi32 = memref<8x16x2xi32, #hivm.address_space<ub>>
!ub1x1x2xi32 = memref<1x1x2xi32, #hivm.address_space<ub>>
!gm8xf32 = memref<8xf32, #hivm.address_space<gm>>
!gm32xf32 = memref<32xf32, #hivm.address_space<gm>>
!ub32xf32 = memref<32xf32, #hivm.address_space<ub>>
!ub8xf32_view = memref<8xf32, strided<[1]>, #hivm.address_space<ub>>

// CHECK-LABEL: @axes
// CHECK: vbrc {{.*}} broadcast_dims = [2]
// CHECK: vbrc {{.*}} broadcast_dims = [0]
// CHECK: vtranspose {{.*}} permutation = [1, 0, 2]
// CHECK: vtranspose {{.*}} permutation = [0, 2, 1]
// CHECK: vreduce {{.*}} reduce_dims = [1]
// CHECK: vreduce {{.*}} reduce_dims = [0]
// PHASE-LABEL: @axes
// PHASE: broadcast_dims = [0, 2]
// PHASE-COUNT-2: vtranspose
// PHASE: reduce_dims = [0, 1]
func.func @axes(%x: !gm1x8x1xi32, %y: !gm2x8x16xi32, %z: !gm1x1x2xi32) {
  %a = memref.alloc() : !ub1x8x1xi32
  %b = memref.alloc() : !ub2x8x16xi32
  %c = memref.alloc() : !ub2x8x16xi32
  %d = memref.alloc() : !ub8x16x2xi32
  %e = memref.alloc() : !ub1x1x2xi32
  hivm.hir.load ins(%x : !gm1x8x1xi32) outs(%a : !ub1x8x1xi32)
  hivm.hir.load ins(%y : !gm2x8x16xi32) outs(%c : !ub2x8x16xi32)
  hivm.hir.vbrc ins(%a : !ub1x8x1xi32) outs(%b : !ub2x8x16xi32) broadcast_dims = [0, 2]
  hivm.hir.vmul ins(%b, %c : !ub2x8x16xi32, !ub2x8x16xi32) outs(%b : !ub2x8x16xi32)
  hivm.hir.vtranspose ins(%b : !ub2x8x16xi32) outs(%d : !ub8x16x2xi32) permutation = [1, 2, 0]
  hivm.hir.vreduce <sum> ins(%d : !ub8x16x2xi32) outs(%e : !ub1x1x2xi32) reduce_dims = [0, 1]
  hivm.hir.store ins(%e : !ub1x1x2xi32) outs(%z : !gm1x1x2xi32)
  return
}

// CHECK-LABEL: @masked
// CHECK: scf.if
// CHECK-NEXT: hivm.hir.vbrc
// CHECK-NOT: init_out_buffer = true
func.func @masked(%x: !gm8xf32, %y: !gm32xf32) {
  %true = arith.constant true
  %two = arith.constant 2.0 : f32
  %a = memref.alloc() : !ub32xf32
  %part = memref.subview %a[0] [8] [1] : !ub32xf32 to !ub8xf32_view
  hivm.hir.load ins(%x : !gm8xf32)
      outs(%part : !ub8xf32_view) pad_mode = <PadValue> pad_value = %two : f32
      init_out_buffer = true init_condition = %true : i1
  hivm.hir.store ins(%a : !ub32xf32) outs(%y : !gm32xf32)
  return
}

// CHECK-LABEL: @layouts
// CHECK-NOT: {{vconcat|vpad}}
// CHECK: vdeinterleave {{.*}} <CHANNEL_0>
// CHECK: vdeinterleave {{.*}} <CHANNEL_1>
// CHECK: vflip
// CHECK: vcumsum {{.*}} reverse = false
// CHECK: vflip
func.func @layouts(%x: tensor<4x8xi32>, %y: tensor<4x5xi32>) -> (tensor<4x8xi32>, tensor<4x8xi32>) {
  %nine = arith.constant 9 : i32
  %both = tensor.empty() : tensor<4x13xi32>
  %0 = hivm.hir.vconcat dim(1) ins(%x, %y : tensor<4x8xi32>, tensor<4x5xi32>)
      outs(%both : tensor<4x13xi32>) -> tensor<4x13xi32>
  %wider = tensor.empty() : tensor<4x16xi32>
  %1 = hivm.hir.vpad ins(%0 : tensor<4x13xi32>)
      outs(%wider : tensor<4x16xi32>) low[0, 1] high[0, 2] pad_value %nine : i32 -> tensor<4x16xi32>
  %half = tensor.empty() : tensor<4x8xi32>
  %even, %odd = hivm.hir.vdeinterleave ins(%1 : tensor<4x16xi32>)
      outs(%half, %half : tensor<4x8xi32>, tensor<4x8xi32>) -> tensor<4x8xi32>, tensor<4x8xi32>
  %2 = hivm.hir.vcumsum ins(%odd : tensor<4x8xi32>)
      outs(%half : tensor<4x8xi32>) cum_dims = [1] reverse = true -> tensor<4x8xi32>
  return %even, %2 : tensor<4x8xi32>, tensor<4x8xi32>
}
