// RUN: foothill-opt %s -foothill-decompose-layout-ops | FileCheck %s --implicit-check-not=scope.
// RUN: foothill run %s --entry layer --verify

// CHECK-LABEL: @layer
// CHECK: linalg.transpose {{.*}} permutation = [1, 2, 0, 3]
// CHECK: linalg.matmul ins(%{{.*}} : tensor<32x48xf16>, tensor<48x16xf16>)
// CHECK: arith.maximumf
// CHECK-NEXT: arith.truncf
func.func @layer(%a: tensor<3x2x16x16xf16>, %b: tensor<48x16xf16>) -> tensor<32x16xf16> {
  %clear = arith.constant true
  %unset = arith.constant 0 : index
  %wide = tensor.empty() : tensor<32x16xf32>
  %sums = scope.scope : () -> tensor<32x16xf32> {
    %0 = hivm.hir.mmadL1 ins(%a, %b, %clear, %unset, %unset, %unset
        : tensor<3x2x16x16xf16>, tensor<48x16xf16>, i1, index, index, index)
        outs(%wide : tensor<32x16xf32>) -> tensor<32x16xf32>
    scope.return %0 : tensor<32x16xf32>
  }
  %narrow = tensor.empty() : tensor<32x16xf16>
  %1 = hivm.hir.fixpipe {enable_nz2nd, pre_relu = #hivm.fixpipe_pre_relu_mode<NORMAL_RELU>}
      ins(%sums : tensor<32x16xf32>) outs(%narrow : tensor<32x16xf16>) -> tensor<32x16xf16>
  return %1 : tensor<32x16xf16>
}

// CHECK-LABEL: @placed
// CHECK: hivm.hir.nd2nz
!gm = memref<16x16xf16, #hivm.address_space<gm>>
!l1 = memref<1x1x16x16xf16, #hivm.address_space<cbuf>>
func.func @placed(%x: !gm) {
  %tile = memref.alloc() : !l1
  hivm.hir.nd2nz {dst_continuous} ins(%x : !gm) outs(%tile : !l1)
  return
}
