// RUN: bishengir-opt %s -hivm-inline-otf-broadcast -o %t && FileCheck %s < %t
// RUN: same-values %s %t

// CHECK-NOT: vbrc
// CHECK: hivm.hir.vmul ins(%arg0, %arg1 {{.*}} broadcast = [0]
func.func @scale(%x: tensor<8x16xf32>, %w: tensor<1x16xf32>) -> tensor<8x16xf32> {
  %empty = tensor.empty() : tensor<8x16xf32>
  %0 = hivm.hir.vbrc ins(%w : tensor<1x16xf32>)
      outs(%empty : tensor<8x16xf32>) broadcast_dims = [0] -> tensor<8x16xf32>
  %1 = hivm.hir.vmul ins(%x, %0 : tensor<8x16xf32>, tensor<8x16xf32>)
      outs(%empty : tensor<8x16xf32>) -> tensor<8x16xf32>
  return %1 : tensor<8x16xf32>
}
