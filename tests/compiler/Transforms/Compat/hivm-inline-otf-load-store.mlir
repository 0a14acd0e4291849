// RUN: bishengir-opt %s -hivm-inline-otf-load-store -o %t && FileCheck %s < %t
// RUN: same-values %s %t

!gm8x3xf32 = memref<8x3xf32, #hivm.address_space<gm>>
!gm8x8xf32 = memref<8x8xf32, #hivm.address_space<gm>>
!gm8x11xf32 = memref<8x11xf32, #hivm.address_space<gm>>
!ub8x3xf32 = memref<8x3xf32, #hivm.address_space<ub>>
!ub8x8xf32 = memref<8x8xf32, #hivm.address_space<ub>>
!ub8x11xf32 = memref<8x11xf32, #hivm.address_space<ub>>

// CHECK-LABEL: @buffers
// CHECK-NOT: vconcat
// CHECK: memref.subview %arg2[0, 0] [8, 3]
// CHECK-NEXT: hivm.hir.store
// CHECK-NEXT: memref.subview %arg2[0, 3] [8, 8]
// CHECK-NEXT: hivm.hir.store
func.func @buffers(%x: !gm8x3xf32, %y: !gm8x8xf32, %z: !gm8x11xf32) {
  %a = memref.alloc() : !ub8x3xf32
  %b = memref.alloc() : !ub8x8xf32
  %c = memref.alloc() : !ub8x11xf32
  hivm.hir.load ins(%x : !gm8x3xf32) outs(%a : !ub8x3xf32)
  hivm.hir.load ins(%y : !gm8x8xf32) outs(%b : !ub8x8xf32)
  hivm.hir.vconcat dim(1) ins(%a, %b : !ub8x3xf32, !ub8x8xf32) outs(%c : !ub8x11xf32)
  hivm.hir.store ins(%c : !ub8x11xf32) outs(%z : !gm8x11xf32)
  return
}

// CHECK-LABEL: @tensors
// CHECK-NOT: vconcat
// CHECK-COUNT-2: hivm.hir.store
func.func @tensors(%x: tensor<8x3xf32>, %y: tensor<8x8xf32>) -> tensor<8x11xf32> {
  %empty = tensor.empty() : tensor<8x11xf32>
  %0 = hivm.hir.vconcat dim(1) ins(%x, %y : tensor<8x3xf32>, tensor<8x8xf32>)
      outs(%empty : tensor<8x11xf32>) -> tensor<8x11xf32>
  %1 = hivm.hir.store ins(%0 : tensor<8x11xf32>) outs(%empty : tensor<8x11xf32>) -> tensor<8x11xf32>
  return %1 : tensor<8x11xf32>
}
