// RUN: bishengir-opt %s -hivm-mark-real-core-type -o %t && FileCheck %s < %t
// RUN: same-values %s %t
// RUN: bishengir-opt %t -hivm-mark-real-core-type=remove-core-type-attrs \
// RUN:   | FileCheck %s --check-prefix=REMOVED

!gm16x16xf16 = memref<16x16xf16, #hivm.address_space<gm>>
!gm16x16xf32 = memref<16x16xf32, #hivm.address_space<gm>>
!gm3xi32 = memref<3xi32, #hivm.address_space<gm>>
!l1_16x16xf16 = memref<16x16xf16, #hivm.address_space<cbuf>>
!l0c16x16xf32 = memref<16x16xf32, #hivm.address_space<cc>>
!ub16x16xf32 = memref<16x16xf32, #hivm.address_space<ub>>

// CHECK: memref.load %arg2[%c0] {hivm.tcore_type = #hivm.tcore_type<CUBE_AND_VECTOR>}
// CHECK: memref.load %arg2[%c1] {hivm.tcore_type = #hivm.tcore_type<CUBE>}
// CHECK: memref.load %arg2[%c2] {hivm.tcore_type = #hivm.tcore_type<VECTOR>}
// REMOVED: memref.load
// REMOVED-NOT: tcore_type
func.func @kernel(%x: !gm16x16xf16, %y: !gm16x16xf32, %numbers: !gm3xi32) {
  %true = arith.constant true
  %c16 = arith.constant 16 : index
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %limit = arith.constant 8 : i32
  %first = memref.load %numbers[%c0] : !gm3xi32
  %second = memref.load %numbers[%c1] : !gm3xi32
  %third = memref.load %numbers[%c2] : !gm3xi32
  %wanted = arith.cmpi slt, %first, %limit : i32
  %short = arith.index_cast %second : i32 to index
  %depth = arith.addi %short, %c1 : index
  %scale = arith.sitofp %third : i32 to f32
  scf.if %wanted {
    %factor = memref.alloc() : !l1_16x16xf16
    %sum = memref.alloc() : !l0c16x16xf32
    %between = memref_ext.alloc_workspace() : !gm16x16xf32
    %tile = memref.alloc() : !ub16x16xf32
    hivm.hir.nd2nz ins(%x : !gm16x16xf16) outs(%factor : !l1_16x16xf16)
    hivm.hir.mmadL1 ins(%factor, %factor, %true, %c16, %depth, %c16 : !l1_16x16xf16, !l1_16x16xf16, i1, index, index, index)
        outs(%sum : !l0c16x16xf32)
    hivm.hir.fixpipe {enable_nz2nd} ins(%sum : !l0c16x16xf32) outs(%between : !gm16x16xf32)
    hivm.hir.load ins(%between : !gm16x16xf32) outs(%tile : !ub16x16xf32)
    hivm.hir.vadd ins(%tile, %scale : !ub16x16xf32, f32) outs(%tile : !ub16x16xf32)
    hivm.hir.store ins(%tile : !ub16x16xf32) outs(%y : !gm16x16xf32)
  }
  return
}
