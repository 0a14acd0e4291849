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
// PIPELINED-COUNT-4: hivm.hir.fixpipe
// HALVED: hivm.hir.get_sub_block_idx
// ORDERED: hivm.hir.sync_block_set
// BANDED: hivm.hir.fixpipe {{.*}} memref<32x64xf32
func.func @kernel(%x: memref<64x64xf16>, %y: memref<64x64xf32>) attributes {hacc.entry} {
  %true = arith.constant true
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %empty = tensor.empty() : tensor<64x64xf32>
  scf.for %i = %c0 to %c64 step %c16 {
    %buffer = memref.alloc() : memref<64x64xf16>
    hivm.hir.load ins(%x : memref<64x64xf16>) outs(%buffer : memref<64x64xf16>)
    %a = bufferization.to_tensor %buffer restrict writable : memref<64x64xf16>
    %0 = hivm.hir.mmadL1 ins(%a, %a, %true, %c64, %c64, %c64
        : tensor<64x64xf16>, tensor<64x64xf16>, i1, index, index, index)
            outs(%empty : tensor<64x64xf32>) -> tensor<64x64xf32>
    %1 = hivm.hir.vrelu ins(%0 : tensor<64x64xf32>)
        outs(%empty : tensor<64x64xf32>) -> tensor<64x64xf32>
    %2 = hivm.hir.vexp ins(%1 : tensor<64x64xf32>)
        outs(%empty : tensor<64x64xf32>) -> tensor<64x64xf32>
    hivm.hir.store ins(%2 : tensor<64x64xf32>) outs(%y : memref<64x64xf32>)
  }
  return
}
