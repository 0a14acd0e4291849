// RUN: bishengir-opt %s -tile-cube-vector-loop="tile-mix-cube-loop=2 tile-mix-vector-loop=4" -o %t
// RUN: FileCheck %s < %t
// RUN: same-values %s %t

!gm64x16xf16 = memref<64x16xf16, #hivm.address_space<gm>>
!gm16x16xf16 = memref<16x16xf16, #hivm.address_space<gm>>
!gm64x16xf32 = memref<64x16xf32, #hivm.address_space<gm>>
!l1_64x16xf16 = memref<64x16xf16, #hivm.address_space<cbuf>>
!l1_16x16xf16 = memref<16x16xf16, #hivm.address_space<cbuf>>
!l0c64x16xf32 = memref<64x16xf32, #hivm.address_space<cc>>
!ub64x16xf32 = memref<64x16xf32, #hivm.address_space<ub>>

// CHECK: scf.for
// CHECK: hivm.hir.fixpipe {{.*}} : memref<32x16xf32
// CHECK: scf.for
// CHECK: hivm.hir.store ins(%{{.*}} : memref<16x16xf32
func.func @kernel(%x: !gm64x16xf16, %w: !gm16x16xf16, %y: !gm64x16xf32) {
  %true = arith.constant true
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %left = memref.alloc() : !l1_64x16xf16
  %right = memref.alloc() : !l1_16x16xf16
  %between = memref_ext.alloc_workspace() : !gm64x16xf32
  hivm.hir.nd2nz ins(%x : !gm64x16xf16) outs(%left : !l1_64x16xf16)
  hivm.hir.nd2nz ins(%w : !gm16x16xf16) outs(%right : !l1_16x16xf16)
  %sum = memref.alloc() : !l0c64x16xf32
  hivm.hir.mmadL1 ins(%left, %right, %true, %c64, %c16, %c16 : !l1_64x16xf16, !l1_16x16xf16, i1, index, index, index)
      outs(%sum : !l0c64x16xf32)
  hivm.hir.fixpipe {enable_nz2nd} ins(%sum : !l0c64x16xf32) outs(%between : !gm64x16xf32)
  %tile = memref.alloc() : !ub64x16xf32
  hivm.hir.load ins(%between : !gm64x16xf32) outs(%tile : !ub64x16xf32)
  hivm.hir.vabs ins(%tile : !ub64x16xf32) outs(%tile : !ub64x16xf32)
  hivm.hir.store ins(%tile : !ub64x16xf32) outs(%y : !gm64x16xf32)
  return
}
