// RUN: foothill-opt %s -hivm-normalize-matmul -hivm-insert-cv-tight-coupled-buffer -o %t.mlir
// RUN: FileCheck %s --check-prefix=DIRECT --implicit-check-not=alloc_workspace < %t.mlir
// RUN: foothill run %t.mlir --entry two_products --verify
// RUN: foothill-opt %s -hivm-mark-tightly-coupled-buffer -hivm-hoist-tightly-coupled-alloc -o %t.mlir
// RUN: FileCheck %s --check-prefix=HOIST < %t.mlir
// RUN: foothill run %t.mlir --entry last_only --verify
// RUN: foothill run %t.mlir --entry needs_both --verify

!half = tensor<32x32xf16>
!full = tensor<32x32xf32>
!row = memref<64xf32, #hivm.address_space<gm>>
!local = memref<64xf32, #hivm.address_space<ub>>

module attributes {hacc.target = #hacc.target<"Ascend950PR_9589">} {

// DIRECT-LABEL: @two_products
// DIRECT: fixpipe {{.*}} outs({{.*}}<ub>>)
// DIRECT: math.tanh
// DIRECT: hivm.hir.copy {{.*}} outs({{.*}}<cbuf>>)
// DIRECT: mmadL1
func.func @two_products(%x: !half, %out: memref<32x32xf32>) {
  %zeros = arith.constant dense<0.0> : !full
  hivm.hir.set_mask_norm
  %square = linalg.matmul ins(%x, %x : !half, !half) outs(%zeros : !full) -> !full
  %bent = math.tanh %square : !full
  %narrow = arith.truncf %bent : !full to !half
  %cube = linalg.matmul ins(%narrow, %x : !half, !half) outs(%zeros : !full) -> !full
  hivm.hir.store ins(%cube : !full) outs(%out : memref<32x32xf32>)
  return
}

// HOIST-LABEL: @last_only
// HOIST: tightly_coupled_buffer<0>
// HOIST: tightly_coupled_buffer<1>
// HOIST: scf.for
func.func @last_only(%x: !row, %y: !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %first = memref.alloc() : !local
  hivm.hir.load ins(%x : !row) outs(%first : !local)
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%old = %first) -> !local {
    %new = memref.alloc() : !local
    hivm.hir.vmul ins(%first, %first : !local, !local) outs(%new : !local)
    scf.yield %new : !local
  }
  hivm.hir.store ins(%last : !local) outs(%y : !row)
  return
}

// An iteration reads the last one's buffer after it has written its own, so they must stay two.
// HOIST-LABEL: @needs_both
// HOIST: scf.for
// HOIST: tightly_coupled_buffer<1>
func.func @needs_both(%x: !row, %y: !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %first = memref.alloc() : !local
  hivm.hir.load ins(%x : !row) outs(%first : !local)
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%old = %first) -> !local {
    %new = memref.alloc() : !local
    hivm.hir.vmul ins(%first, %first : !local, !local) outs(%new : !local)
    hivm.hir.vadd ins(%new, %old : !local, !local) outs(%new : !local)
    scf.yield %new : !local
  }
  hivm.hir.store ins(%last : !local) outs(%y : !row)
  return
}

}
