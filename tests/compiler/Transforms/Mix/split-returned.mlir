// RUN: bishengir-opt %s -hivm-infer-func-core-type -hivm-split-mix-kernel | FileCheck %s

// What a loop computes only to be returned is left to the core that does the work.
// CHECK-LABEL: func @returned_mix_aic
// CHECK-NOT: hivm.hir.vabs
// CHECK: hivm.hir.mmadL1
// CHECK-NOT: hivm.hir.vabs
// CHECK-LABEL: func @returned_mix_aiv
// CHECK-NOT: hivm.hir.mmadL1
// CHECK: hivm.hir.vabs
func.func @returned(%x: tensor<16x16xf16>, %y: tensor<16x16xf32>, %steps: index)
    -> (tensor<16x16xf32>, tensor<16x16xf32>) {
  %false = arith.constant false
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %0:2 = scf.for %i = %c0 to %steps step %c16 iter_args(%sum = %y, %size = %y)
      -> (tensor<16x16xf32>, tensor<16x16xf32>) {
    %1 = hivm.hir.mmadL1 ins(%x, %x, %false, %c16, %c16, %c16
        : tensor<16x16xf16>, tensor<16x16xf16>, i1, index, index, index)
        outs(%sum : tensor<16x16xf32>) -> tensor<16x16xf32>
    %2 = hivm.hir.vabs ins(%size : tensor<16x16xf32>)
        outs(%size : tensor<16x16xf32>) -> tensor<16x16xf32>
    scf.yield %1, %2 : tensor<16x16xf32>, tensor<16x16xf32>
  }
  return %0#0, %0#1 : tensor<16x16xf32>, tensor<16x16xf32>
}

// The vector core fills a buffer in L1 that the cube core reads.
// CHECK-LABEL: func @to_l1_mix_aic
// CHECK: %[[FACTOR:.*]] = bufferization.to_tensor
// CHECK: hivm.hir.mmadL1 ins(%[[FACTOR]]
// CHECK-LABEL: func @to_l1_mix_aiv
// CHECK: hivm.hir.copy
func.func @to_l1(%x: tensor<16x16xf16>, %y: tensor<16x16xf32>) -> tensor<16x16xf32> {
  %true = arith.constant true
  %c16 = arith.constant 16 : index
  %buffer = memref.alloc() : memref<16x16xf16, #hivm.address_space<cbuf>>
  %room = bufferization.to_tensor %buffer restrict writable
      : memref<16x16xf16, #hivm.address_space<cbuf>>
  %0 = hivm.hir.copy ins(%x : tensor<16x16xf16>) outs(%room : tensor<16x16xf16>) -> tensor<16x16xf16>
  %1 = hivm.hir.mmadL1 ins(%0, %0, %true, %c16, %c16, %c16
      : tensor<16x16xf16>, tensor<16x16xf16>, i1, index, index, index)
      outs(%y : tensor<16x16xf32>) -> tensor<16x16xf32>
  return %1 : tensor<16x16xf32>
}
