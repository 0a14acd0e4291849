// RUN: bishengir-opt %s -hivm-mark-multi-buffer=enable-auto -hivm-plan-memory -hivm-enable-multi-buffer -o %t
// RUN: FileCheck %s < %t
// RUN: same-values %s %t

!gm16x16xf16 = memref<16x16xf16, #hivm.address_space<gm>>
!gm16x16xf32 = memref<16x16xf32, #hivm.address_space<gm>>
!l1_1x1x16x16xf16 = memref<1x1x16x16xf16, #hivm.address_space<cbuf>>
!l0c1x1x16x16xf32 = memref<1x1x16x16xf32, #hivm.address_space<cc>>
!ub16x16xf32 = memref<16x16xf32, #hivm.address_space<ub>>

// CHECK: hivm.hir.multi_buffer_counter
// CHECK: %[[ADDRESS:.*]] = arith.select
// CHECK-NEXT: hivm.hir.pointer_cast(%[[ADDRESS]]) : {{.*}}<cbuf>
func.func @kernel(%ffts: i64 {hacc.arg_type = #hacc.arg_type<ffts_base_address>},
                  %x: !gm16x16xf16, %y: !gm16x16xf32) attributes {hacc.entry} {
  %true = arith.constant true
  %c16 = arith.constant 16 : index
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c16 step %c3 {
    %factor = memref.alloc() : !l1_1x1x16x16xf16
    %sum = memref.alloc() : !l0c1x1x16x16xf32
    %between = memref_ext.alloc_workspace() : !gm16x16xf32
    %tile = memref.alloc() : !ub16x16xf32
    hivm.hir.nd2nz ins(%x : !gm16x16xf16) outs(%factor : !l1_1x1x16x16xf16)
    hivm.hir.mmadL1 ins(%factor, %factor, %true, %c16, %c16, %c16 : !l1_1x1x16x16xf16, !l1_1x1x16x16xf16, i1, index, index, index)
        outs(%sum : !l0c1x1x16x16xf32)
    hivm.hir.fixpipe {enable_nz2nd} ins(%sum : !l0c1x1x16x16xf32) outs(%between : !gm16x16xf32)
    hivm.hir.load ins(%between : !gm16x16xf32) outs(%tile : !ub16x16xf32)
    hivm.hir.vabs ins(%tile : !ub16x16xf32) outs(%tile : !ub16x16xf32)
    hivm.hir.store ins(%tile : !ub16x16xf32) outs(%y : !gm16x16xf32) atomic = <add>
  }
  return
}
