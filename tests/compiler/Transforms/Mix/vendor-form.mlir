// RUN: bishengir-opt %s -hivm-inline-fixpipe -o %t && FileCheck %s < %t
// RUN: same-values %s %t
// RUN: bishengir-opt %s -hivm-insert-load-store-for-mix-cv -o %t
// RUN: FileCheck %s --check-prefix=ROUTED < %t && same-values %s %t
// RUN: bishengir-opt %s -cv-pipelining -o %t
// RUN: FileCheck %s --check-prefix=PIPELINED < %t && same-values %s %t
// RUN: bishengir-opt %s -hivm-bind-sub-block -o %t
// RUN: FileCheck %s --check-prefix=HALVED < %t && same-values %s %t
// RUN: bishengir-opt %s -hivm-inject-block-sync -o %t
// RUN: FileCheck %s --check-prefix=ORDERED < %t && same-values %s %t
// RUN: bishengir-opt %s -tile-cube-vector-loop=tile-mix-cube-loop=2 -o %t
// RUN: FileCheck %s --check-prefix=BANDED < %t && same-values %s %t

// Each of these passes works alone on a product of tensors, as the vendor's does.
// CHECK: hivm.hir.fixpipe {{.*}}NORMAL_RELU
// ROUTED: memref_ext.alloc_workspace
// PIPELINED: foothill.unrolled
// HALVED: hivm.hir.get_sub_block_idx
// ORDERED: hivm.hir.sync_block_set
// BANDED: hivm.hir.fixpipe {{.*}} memref<16x32xf32
func.func @kernel(%x: memref<32x32xf16>, %y: memref<32x32xf32>) attributes {hacc.entry} {
  %true = arith.constant true
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  %empty = tensor.empty() : tensor<32x32xf32>
  scf.for %i = %c0 to %c32 step %c8 {
    %buffer = memref.alloc() : memref<32x32xf16>
    hivm.hir.load ins(%x : memref<32x32xf16>) outs(%buffer : memref<32x32xf16>)
    %a = bufferization.to_tensor %buffer restrict writable : memref<32x32xf16>
    %0 = hivm.hir.mmadL1 ins(%a, %a, %true, %c32, %c32, %c32
        : tensor<32x32xf16>, tensor<32x32xf16>, i1, index, index, index)
            outs(%empty : tensor<32x32xf32>) -> tensor<32x32xf32>
    %1 = hivm.hir.vrelu ins(%0 :     %0 = hivm.hir.mmadL1 ins(%a, %a, %true, %c32, %c32, %c32)
        outs(%empty : tensor<32x32xf32>) -> tensor<32x32xf32>
    %2 = hivm.hir.vexp ins(%1 : tensor<32x32xf32>)
        outs(%empty : tensor<32x32xf32>) -> tensor<32x32xf32>
    hivm.hir.store ins(%2 : tensor<32x32xf32>) outs(%y : memref<32x32xf32>)
  }
  return
}
