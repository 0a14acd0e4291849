// RUN: foothill-opt %s -hivm-normalize-matmul | FileCheck %s --check-prefixes=CHECK,APART
// RUN: foothill-opt %s -hivm-normalize-matmul -hivm-inline-fixpipe \
// RUN:   -hivm-insert-load-store-for-mix-cv | FileCheck %s --check-prefixes=CHECK,FOLDED
// RUN: foothill run %s --verify

// CHECK: %[[C:.*]] = memref.alloc() : memref<32x32xf32, #hivm.address_space<cc>>
// CHECK: scf.for %[[K:[a-z0-9]+]] = %c0 to %c64 step %c16 {
// FOLDED-COUNT-2: hivm.hir.nd2nz
// CHECK: %[[FIRST:.*]] = arith.cmpi eq, %[[K]], %c0
// CHECK: hivm.hir.mmadL1 {already_set_real_mkn, b_transpose} ins({{.*}}, %[[FIRST]], %c32, %c16, %c32
// APART: hivm.hir.fixpipe {{.*}} ins(%[[C]] {{.*}} -> tensor<32x32xf32>
// FOLDED: hivm.hir.fixpipe {{.*}}F322F16{{.*}}NORMAL_RELU{{.*}} ins(%[[C]] {{.*}} outs(%arg2
// FOLDED-NEXT: set_mask_norm
func.func @kernel(%a: memref<32x64xf16>, %b: memref<32x64xf16>, %c: memref<32x32xf16>) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %zeros = arith.constant dense<0.0> : tensor<32x32xf32>
  %wholeA = bufferization.to_tensor %a restrict : memref<32x64xf16>
  %wholeB = bufferization.to_tensor %b restrict : memref<32x64xf16>
  %sum = scf.for %k = %c0 to %c64 step %c16 iter_args(%sofar = %zeros) -> tensor<32x32xf32> {
    %x = tensor.extract_slice %wholeA[0, %k] [32, 16] [1, 1] : tensor<32x64xf16> to tensor<32x16xf16>
    %y = tensor.extract_slice %wholeB[0, %k] [32, 16] [1, 1] : tensor<32x64xf16> to tensor<32x16xf16>
    %next = linalg.matmul_transpose_b ins(%x, %y : tensor<32x16xf16>, tensor<32x16xf16>)
        outs(%sofar : tensor<32x32xf32>) -> tensor<32x32xf32>
    scf.yield %next : tensor<32x32xf32>
  }
  %clamped = arith.maximumf %sum, %zeros : tensor<32x32xf32>
  %narrow = arith.truncf %clamped : tensor<32x32xf32> to tensor<32x32xf16>
  bufferization.materialize_in_destination %narrow in writable %c
      : (tensor<32x32xf16>, memref<32x32xf16>) -> ()
  hivm.hir.set_mask_norm
  return
}
