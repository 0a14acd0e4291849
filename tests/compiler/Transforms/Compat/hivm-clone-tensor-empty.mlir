// RUN: bishengir-opt %s -hivm-clone-tensor-empty -o %t && FileCheck %s < %t
// RUN: same-values %s %t

// CHECK: %[[FIRST:.*]] = tensor.empty
// CHECK-NEXT: hivm.hir.vexp {{.*}} outs(%[[FIRST]]
// CHECK-NEXT: %[[SECOND:.*]] = tensor.empty
// CHECK-NEXT: hivm.hir.vadd {{.*}} outs(%[[SECOND]]
func.func @shared(%x: tensor<64xf32>) -> tensor<64xf32> {
  %empty = tensor.empty() : tensor<64xf32>
  %0 = hivm.hir.vexp ins(%x : tensor<64xf32>) outs(%empty : tensor<64xf32>) -> tensor<64xf32>
  %1 = hivm.hir.vadd ins(%0, %x : tensor<64xf32>, tensor<64xf32>)
      outs(%empty : tensor<64xf32>) -> tensor<64xf32>
  return %1 : tensor<64xf32>
}
