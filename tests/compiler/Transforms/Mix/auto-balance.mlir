// RUN: bishengir-opt %s -hivm-normalize-matmul -hivm-insert-load-store-for-mix-cv \
// RUN:   -cv-pipelining=enable-auto-balance -o %t
// RUN: FileCheck %s < %t
// RUN: same-values %s %t
// RUN: bishengir-opt %s -hivm-normalize-matmul -hivm-insert-load-store-for-mix-cv -cv-pipelining \
// RUN:   | FileCheck %s --check-prefix=LATE

// The absolute value is needed only in the last stage, which is the busier one.
// CHECK: math.tanh
// CHECK: math.absf
// CHECK: math.exp
// LATE: math.exp
// LATE: math.absf
func.func @kernel(%x: tensor<16x16xf16>, %w: tensor<16x16xf32>, %y: memref<16x16xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zeros = arith.constant dense<0.0> : tensor<16x16xf32>
  hivm.hir.set_mask_norm
  %last = scf.for %i = %c0 to %c4 step %c1 iter_args(%sofar = %zeros) -> tensor<16x16xf32> {
    %square = linalg.matmul ins(%x, %x : tensor<16x16xf16>, tensor<16x16xf16>)
        outs(%zeros : tensor<16x16xf32>) -> tensor<16x16xf32>
    %bent = math.tanh %square : tensor<16x16xf32>
    %cube = linalg.matmul ins(%bent, %bent : tensor<16x16xf32>, tensor<16x16xf32>)
        outs(%zeros : tensor<16x16xf32>) -> tensor<16x16xf32>
    %0 = math.exp %cube : tensor<16x16xf32>
    %1 = math.sqrt %0 : tensor<16x16xf32>
    %size = math.absf %square : tensor<16x16xf32>
    %2 = arith.addf %1, %size : tensor<16x16xf32>
    %next = arith.addf %sofar, %2 : tensor<16x16xf32>
    scf.yield %next : tensor<16x16xf32>
  }
  hivm.hir.store ins(%last : tensor<16x16xf32>) outs(%y : memref<16x16xf32>)
  return
}
