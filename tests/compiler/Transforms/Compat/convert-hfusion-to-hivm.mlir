// RUN: bishengir-opt %s -convert-hfusion-to-hivm -o %t && FileCheck %s < %t
// RUN: same-values %s %t

// CHECK-LABEL: @rows
// CHECK-NOT: linalg
// CHECK: hivm.hir.vmul {{.*}} broadcast = [0] -> tensor<8x16xi32>
// CHECK: hivm.hir.vreduce <sum>
// CHECK-NOT: linalg
// CHECK: hivm.hir.vtranspose
func.func @rows(%x: tensor<8x16xi32>, %w: tensor<16xi32>) -> (tensor<8xi32>, tensor<16x8xi32>) {
  %wide = tensor.empty() : tensor<8x16xi32>
  %all = linalg.broadcast ins(%w : tensor<16xi32>) outs(%wide : tensor<8x16xi32>) dimensions = [0]
  %0 = linalg.mul ins(%x, %all : tensor<8x16xi32>, tensor<8x16xi32>)
      outs(%wide : tensor<8x16xi32>) -> tensor<8x16xi32>
  %column = tensor.empty() : tensor<8xi32>
  %sum = linalg.reduce {arith.addi} ins(%0 : tensor<8x16xi32>)
      outs(%column : tensor<8xi32>) dimensions = [1]
  %tall = tensor.empty() : tensor<16x8xi32>
  %turned = linalg.transpose ins(%x : tensor<8x16xi32>)
      outs(%tall : tensor<16x8xi32>) permutation = [1, 0]
  return %sum, %turned : tensor<8xi32>, tensor<16x8xi32>
}

// CHECK-LABEL: @product
// CHECK: hivm.hir.mmadL1 ins(%arg0, %arg1, %true
func.func @product(%a: tensor<16x32xi8>, %b: tensor<32x16xi8>) -> tensor<16x16xi32> {
  %empty = tensor.empty() : tensor<16x16xi32>
  %0 = linalg.matmul ins(%a, %b : tensor<16x32xi8>, tensor<32x16xi8>)
      outs(%empty : tensor<16x16xi32>) -> tensor<16x16xi32>
  return %0 : tensor<16x16xi32>
}

// CHECK-LABEL: @buffers
// CHECK-NEXT: hivm.hir.vexp ins(%arg0 : memref<64xf32>) outs(%arg1 : memref<64xf32>)
func.func @buffers(%x: memref<64xf32>, %y: memref<64xf32>) {
  linalg.exp ins(%x : memref<64xf32>) outs(%y : memref<64xf32>)
  return
}
