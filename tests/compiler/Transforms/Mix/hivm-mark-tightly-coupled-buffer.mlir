// RUN: bishengir-opt %s -hivm-mark-tightly-coupled-buffer --target Ascend950PR_9579 -o %t
// RUN: FileCheck %s < %t
// RUN: same-values %s %t --target Ascend950PR_9579
// RUN: bishengir-opt %s -hivm-mark-tightly-coupled-buffer --target Ascend910B1 \
// RUN:   | FileCheck %s --check-prefix=APART

!factors = memref<16x16xf16, #hivm.address_space<gm>>
!results = memref<16x16xf32, #hivm.address_space<gm>>
!l1 = memref<1x1x16x16xf16, #hivm.address_space<cbuf>>
!l0c = memref<1x1x16x16xf32, #hivm.address_space<cc>>
!ub = memref<16x16xf32, #hivm.address_space<ub>>

// An id that is taken is skipped, and L0C, which only one core reaches, gets none.
// CHECK: annotation.mark {{.*}}tightly_coupled_buffer<1>{{.*}}<cbuf>
// CHECK-NOT: annotation.mark {{.*}}<cc>
// CHECK: annotation.mark {{.*}}tightly_coupled_buffer<0>{{.*}}<ub>
// CHECK: annotation.mark {{.*}}tightly_coupled_buffer<2>{{.*}}<ub>
// APART-NOT: tightly_coupled_buffer<1>
func.func @kernel(%x: !factors, %y: !results) {
  %true = arith.constant true
  %c16 = arith.constant 16 : index
  %factor = memref.alloc() : !l1
  %sum = memref.alloc() : !l0c
  %arrived = memref.alloc() : !ub
  annotation.mark %arrived {hivm.tightly_coupled_buffer = #hivm.tightly_coupled_buffer<0>} : !ub
  %size = memref.alloc() : !ub
  hivm.hir.nd2nz ins(%x : !factors) outs(%factor : !l1)
  hivm.hir.mmadL1 ins(%factor, %factor, %true, %c16, %c16, %c16 : !l1, !l1, i1, index, index, index)
      outs(%sum : !l0c)
  hivm.hir.fixpipe {enable_nz2nd} ins(%sum : !l0c) outs(%arrived : !ub)
  hivm.hir.vabs ins(%arrived : !ub) outs(%size : !ub)
  hivm.hir.store ins(%size : !ub) outs(%y : !results)
  return
}
