// RUN: foothill-opt %s -hivm-normalize-matmul -hivm-insert-load-store-for-mix-cv \
// RUN:   -cv-pipelining=depth=2 | FileCheck %s --implicit-check-not=mmadL1
// RUN: foothill run %s --verify --arg 2=7

!half = tensor<16x16xf16>
!full = tensor<16x16xf32>

// Both first products come before either second one. An odd iteration is left for a plain loop.
// CHECK: scf.for {{.*}} step %c2
// CHECK-COUNT-2: mmadL1
// CHECK-COUNT-2: math.tanh
// CHECK-COUNT-2: mmadL1
// CHECK-COUNT-2: arith.maximumf
// CHECK: scf.for {{.*}} step %c1
// CHECK: mmadL1
// CHECK: math.tanh
// CHECK: mmadL1
func.func @kernel(%in: tensor<128x16xf16>, %out: memref<16x16xf32>, %steps: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zeros = arith.constant dense<0.0> : !full
  hivm.hir.set_mask_norm
  %best = scf.for %i = %c0 to %steps step %c1 iter_args(%sofar = %zeros) -> !full {
    %x = tensor.extract_slice %in[%i, 0] [16, 16] [1, 1] : tensor<128x16xf16> to !half
    %square = linalg.matmul ins(%x, %x : !half, !half) outs(%zeros : !full) -> !full
    %bent = math.tanh %square : !full
    %narrow = arith.truncf %bent : !full to !half
    %cube = linalg.matmul ins(%narrow, %x : !half, !half) outs(%zeros : !full) -> !full
    %next = arith.maximumf %sofar, %cube : !full
    scf.yield %next : !full
  }
  hivm.hir.store ins(%best : !full) outs(%out : memref<16x16xf32>)
  return
}
