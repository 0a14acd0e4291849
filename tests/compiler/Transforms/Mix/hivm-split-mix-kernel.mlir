// RUN: bishengir-opt %s -insert-workspace-for-mix-cv -hivm-infer-func-core-type -hivm-split-mix-kernel -o %t
// RUN: FileCheck %s < %t
// RUN: bishengir-opt %s -hivm-inject-block-sync -hivm-infer-func-core-type -hivm-bind-workspace-arg \
// RUN:   -hivm-insert-infer-task-type-func -hivm-split-mix-kernel -o %t
// RUN: same-values %s %t
// RUN: not bishengir-opt %s -hivm-infer-func-core-type -hivm-split-mix-kernel 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DIRECT

// On tensors, each half takes the workspace for what the other has written there.
// CHECK: func @kernel_mix_aic
// CHECK: %[[WRITTEN:.*]] = hivm.hir.fixpipe
// CHECK-NEXT: annotation.mark %[[WRITTEN]]
// CHECK-NEXT: return
// CHECK: func @kernel_mix_aiv
// CHECK-NOT: {{mmadL1|fixpipe}}
// CHECK: %[[SPACE:.*]] = bufferization.to_tensor
// CHECK-NEXT: hivm.hir.load ins(%[[SPACE]]
// DIRECT: error: the vector core needs this value
func.func @kernel(%x: tensor<16x16xf16>, %y: memref<16x16xf32>) attributes {hacc.entry} {
  %true = arith.constant true
  %c16 = arith.constant 16 : index
  hivm.hir.set_mask_norm
  %empty = tensor.empty() : tensor<16x16xf32>
  %0 = hivm.hir.mmadL1 ins(%x, %x, %true, %c16, %c16, %c16 : tensor<16x16xf16>, tensor<16x16xf16>, i1, index, index, index)
      outs(%empty : tensor<16x16xf32>) -> tensor<16x16xf32>
  %1 = hivm.hir.fixpipe {enable_nz2nd} ins(%0 : tensor<16x16xf32>)
      outs(%empty : tensor<16x16xf32>) -> tensor<16x16xf32>
  %2 = hivm.hir.load ins(%1 : tensor<16x16xf32>)
      outs(%empty : tensor<16x16xf32>) -> tensor<16x16xf32>
  %3 = hivm.hir.vabs ins(%2 : tensor<16x16xf32>)
      outs(%empty : tensor<16x16xf32>) -> tensor<16x16xf32>
  hivm.hir.store ins(%3 : tensor<16x16xf32>) outs(%y : memref<16x16xf32>)
  return
}
