// RUN: bishengir-opt %s -hivm-add-ffts-to-syncblocksetop -o %t && FileCheck %s < %t
// RUN: same-values %s %t
// RUN: sed 's/<ffts_base_address>/<input>/; s/%%ffts: i64/%%ffts: i32/' %s \
// RUN:   | not bishengir-opt -hivm-add-ffts-to-syncblocksetop 2>&1 | FileCheck %s --check-prefix=MISSING

!gm16x16xf16 = memref<16x16xf16, #hivm.address_space<gm>>
!gm16x16xf32 = memref<16x16xf32, #hivm.address_space<gm>>
!l1_1x1x16x16xf16 = memref<1x1x16x16xf16, #hivm.address_space<cbuf>>
!l0c1x1x16x16xf32 = memref<1x1x16x16xf32, #hivm.address_space<cc>>
!ub16x16xf32 = memref<16x16xf32, #hivm.address_space<ub>>

// CHECK: sync_block_set{{.*}} ffts_base_addr = %arg0
// MISSING: error: {{.*}} no argument of the role ffts_base_address
func.func @kernel(%ffts: i64 {hacc.arg_type = #hacc.arg_type<ffts_base_address>},
                  %x: !gm16x16xf16, %y: !gm16x16xf32) {
  %true = arith.constant true
  %c16 = arith.constant 16 : index
  %factor = memref.alloc() : !l1_1x1x16x16xf16
  %sum = memref.alloc() : !l0c1x1x16x16xf32
  %between = memref_ext.alloc_workspace() : !gm16x16xf32
  %tile = memref.alloc() : !ub16x16xf32
  hivm.hir.nd2nz ins(%x : !gm16x16xf16) outs(%factor : !l1_1x1x16x16xf16)
  hivm.hir.mmadL1 ins(%factor, %factor, %true, %c16, %c16, %c16 : !l1_1x1x16x16xf16, !l1_1x1x16x16xf16, i1, index, index, index)
      outs(%sum : !l0c1x1x16x16xf32)
  hivm.hir.fixpipe {enable_nz2nd} ins(%sum : !l0c1x1x16x16xf32) outs(%between : !gm16x16xf32)
  hivm.hir.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_S>] flag = 0
  hivm.hir.sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_S>] flag = 0
  hivm.hir.load ins(%between : !gm16x16xf32) outs(%tile : !ub16x16xf32)
  hivm.hir.vabs ins(%tile : !ub16x16xf32) outs(%tile : !ub16x16xf32)
  hivm.hir.store ins(%tile : !ub16x16xf32) outs(%y : !gm16x16xf32)
  return
}
