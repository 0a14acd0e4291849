// RUN: bishengir-opt %s -hivm-tile-batchmm-into-loop -o %t && FileCheck %s < %t
// RUN: same-values %s %t

// CHECK-LABEL: @with_fixpipe
// CHECK: scf.for
// CHECK: hivm.hir.mmadL1 {{.*}} -> tensor<16x16xf32>
// CHECK: hivm.hir.fixpipe {{.*}} -> tensor<16x16xf32>
// CHECK: scf.yield
func.func @with_fixpipe(%a: tensor<3x16x16xf16>, %b: tensor<3x16x16xf16>) -> tensor<3x16x16xf32> {
  %true = arith.constant true
  %c16 = arith.constant 16 : index
  %empty = tensor.empty() : tensor<3x16x16xf32>
  %0 = hivm.hir.batchMmadL1 ins(%a, %b, %true, %c16, %c16, %c16 : tensor<3x16x16xf16>, tensor<3x16x16xf16>, i1, index, index, index)
      outs(%empty : tensor<3x16x16xf32>) -> tensor<3x16x16xf32>
  %1 = hivm.hir.fixpipe {enable_nz2nd} ins(%0 : tensor<3x16x16xf32>)
      outs(%empty : tensor<3x16x16xf32>) -> tensor<3x16x16xf32>
  return %1 : tensor<3x16x16xf32>
}

// CHECK-LABEL: @accumulating
// CHECK-NOT: batchMmadL1
// CHECK: hivm.hir.mmadL1 {b_transpose}
func.func @accumulating(%a: tensor<3x16x16xi8>, %c: tensor<3x16x16xi32>) -> tensor<3x16x16xi32> {
  %false = arith.constant false
  %c16 = arith.constant 16 : index
  %0 = hivm.hir.batchMmadL1 {b_transpose} ins(%a, %a, %false, %c16, %c16, %c16 : tensor<3x16x16xi8>, tensor<3x16x16xi8>, i1, index, index, index)
      outs(%c : tensor<3x16x16xi32>) -> tensor<3x16x16xi32>
  return %0 : tensor<3x16x16xi32>
}
