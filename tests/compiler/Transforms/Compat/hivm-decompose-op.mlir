// RUN: bishengir-opt %s -hivm-decompose-op -o %t && FileCheck %s < %t
// RUN: same-values %s %t

!gm64xf32 = memref<64xf32, #hivm.address_space<gm>>
!gm64xi8 = memref<64xi8, #hivm.address_space<gm>>
!ub64xf32 = memref<64xf32, #hivm.address_space<ub>>
!ub64xi8 = memref<64xi8, #hivm.address_space<ub>>

// CHECK-LABEL: @narrow
// CHECK: hivm.hir.vcast ins(%{{.*}}xf32{{.*}} outs(%[[BETWEEN:.*]] : memref
// CHECK: hivm.hir.vcast ins(%[[BETWEEN]]
// CHECK: hivm.hir.store
func.func @narrow(%x: !gm64xf32, %y: !gm64xi8) {
  %scale = arith.constant 100.0 : f32
  %a = memref.alloc() : !ub64xf32
  %b = memref.alloc() : !ub64xi8
  hivm.hir.load ins(%x : !gm64xf32) outs(%a : !ub64xf32)
  hivm.hir.vmul ins(%a, %scale : !ub64xf32, f32) outs(%a : !ub64xf32)
  hivm.hir.vcast ins(%a : !ub64xf32) outs(%b : !ub64xi8) round_mode = <trunc>
  hivm.hir.store ins(%b : !ub64xi8) outs(%y : !gm64xi8)
  return
}

// CHECK-LABEL: @tensors
// CHECK-COUNT-2: hivm.hir.vcast
// CHECK: hivm.hir.vadd {{.*}}xf32>
// CHECK: hivm.hir.vcast
func.func @tensors(%x: tensor<64xbf16>, %y: tensor<64xbf16>) -> tensor<64xbf16> {
  %0 = hivm.hir.vadd ins(%x, %y : tensor<64xbf16>, tensor<64xbf16>)
      outs(%x : tensor<64xbf16>) -> tensor<64xbf16>
  return %0 : tensor<64xbf16>
}

// CHECK-LABEL: @scalar
// CHECK-NOT: fptoui
// CHECK: arith.fptosi
func.func @scalar(%x: f32) -> (i64, i64) {
  %huge = arith.constant 1.5e19 : f32
  %size = math.absf %x : f32
  %square = arith.mulf %size, %size : f32
  %small = arith.mulf %square, %huge : f32
  %large = arith.subf %huge, %size : f32
  %0 = arith.fptoui %small : f32 to i64
  %1 = arith.fptoui %large : f32 to i64
  return %0, %1 : i64, i64
}

// CHECK-LABEL: @dynamic
// CHECK: %[[WIDE:.*]] = memref.alloc(%{{.*}}) : memref<?xf32>
// CHECK-NEXT: annotation.mark %[[WIDE]] {buffer_size_in_byte = 1024 : i64}
func.func private @dynamic(%n: index) {
  %a = memref.alloc(%n) : memref<?xbf16>
  annotation.mark %a {buffer_size_in_byte = 512 : i64} : memref<?xbf16>
  hivm.hir.vexp ins(%a : memref<?xbf16>) outs(%a : memref<?xbf16>)
  return
}
