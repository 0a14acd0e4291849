// RUN: bishengir-opt %s -insert-workspace-for-mix-cv -o %t && FileCheck %s < %t
// RUN: same-values %s %t

// CHECK: %[[BUFFER:.*]] = memref_ext.alloc_workspace() : memref<16x16xf32>
// CHECK-NEXT: %[[TENSOR:.*]] = bufferization.to_tensor %[[BUFFER]]
// CHECK-NEXT: hivm.hir.fixpipe {{.*}} outs(%[[TENSOR]]
// CHECK-NOT: alloc_workspace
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
