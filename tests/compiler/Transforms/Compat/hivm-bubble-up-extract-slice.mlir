// RUN: bishengir-opt %s -hivm-bubble-up-extract-slice -o %t && FileCheck %s < %t
// RUN: same-values %s %t

// CHECK-DAG: tensor.extract_slice %arg0[0, 2] [16, 4]
// CHECK-DAG: hivm.hir.vtranspose {{.*}} -> tensor<4x16xi32>
// CHECK-DAG: hivm.hir.vadd {{.*}} tensor<4x16xi32>, tensor<1x16xi32>) {{.*}} -> tensor<4x16xi32>
// CHECK: %[[SUM:.*]] = hivm.hir.vreduce {{.*}} -> tensor<4x1xi32>
// CHECK-NEXT: return %[[SUM]]
func.func @rows(%x: tensor<16x8xi32>, %w: tensor<1x16xi32>) -> tensor<4x1xi32> {
  %wide = tensor.empty() : tensor<8x16xi32>
  %0 = hivm.hir.vtranspose ins(%x : tensor<16x8xi32>)
      outs(%wide : tensor<8x16xi32>) permutation = [1, 0] -> tensor<8x16xi32>
  %1 = hivm.hir.vadd ins(%0, %w : tensor<8x16xi32>, tensor<1x16xi32>)
      outs(%wide : tensor<8x16xi32>) broadcast = [0] -> tensor<8x16xi32>
  %column = tensor.empty() : tensor<8x1xi32>
  %2 = hivm.hir.vreduce <sum> ins(%1 : tensor<8x16xi32>)
      outs(%column : tensor<8x1xi32>) reduce_dims = [1] -> tensor<8x1xi32>
  %3 = tensor.extract_slice %2[2, 0] [4, 1] [1, 1] : tensor<8x1xi32> to tensor<4x1xi32>
  return %3 : tensor<4x1xi32>
}
