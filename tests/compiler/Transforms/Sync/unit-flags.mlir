// RUN: bishengir-opt %s -hivm-plan-memory -hivm-graph-sync-solver=enable-unit-flag -o %t
// RUN: FileCheck %s < %t
// RUN: same-values --as-written %s %t
// RUN: bishengir-opt %s -hivm-plan-memory -hivm-inject-sync=enable-unit-flag | FileCheck %s

!gm16x16xf16 = memref<16x16xf16, #hivm.address_space<gm>>
!gm16x16xf32 = memref<16x16xf32, #hivm.address_space<gm>>
!l1_1x1x16x16xf16 = memref<1x1x16x16xf16, #hivm.address_space<cbuf>>
!l0c1x1x16x16xf32 = memref<1x1x16x16xf32, #hivm.address_space<cc>>

// CHECK: hivm.hir.mmadL1 {{.*}}<ENABLED_WITH_UPDATE>, {{.*}}<ENABLED_WITHOUT_UPDATE>]) unit_flag_cond
// CHECK-NOT: <PIPE_M>, <PIPE_FIX>
// CHECK: hivm.hir.fixpipe {{.*}}<ENABLED_WITH_UPDATE>
func.func @kernel(%x: !gm16x16xf16, %y: !gm16x16xf32) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c16 = arith.constant 16 : index
  %factor = memref.alloc() : !l1_1x1x16x16xf16
  %sum = memref.alloc() : !l0c1x1x16x16xf32
  hivm.hir.nd2nz ins(%x : !gm16x16xf16) outs(%factor : !l1_1x1x16x16xf16)
  scf.for %i = %c0 to %c16 step %c3 {
    %first = arith.cmpi eq, %i, %c0 : index
    hivm.hir.mmadL1 ins(%factor, %factor, %first, %c16, %c16, %c16
        : !l1_1x1x16x16xf16, !l1_1x1x16x16xf16, i1, index, index, index)
            outs(%sum : !l0c1x1x16x16xf32)
  }
  hivm.hir.fixpipe {enable_nz2nd} ins(%sum : !l0c1x1x16x16xf32) outs(%y : !gm16x16xf32)
  return
}
