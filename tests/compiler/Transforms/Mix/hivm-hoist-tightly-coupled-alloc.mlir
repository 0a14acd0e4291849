// RUN: bishengir-opt %s -hivm-hoist-tightly-coupled-alloc --target Ascend950PR_9579 -o %t
// RUN: FileCheck %s < %t
// RUN: same-values %s %t --target Ascend950PR_9579

!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>

// CHECK-LABEL: @yielded
// CHECK: annotation.mark
// CHECK-NEXT: scf.for
func.func @yielded(%x: !gm, %y: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %first = memref.alloc() : !ub
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%old = %first) -> !ub {
    %new = memref.alloc() : !ub
    annotation.mark %new {hivm.tightly_coupled_buffer = #hivm.tightly_coupled_buffer<0>} : !ub
    hivm.hir.load ins(%x : !gm) outs(%new : !ub)
    scf.yield %new : !ub
  }
  hivm.hir.store ins(%last : !ub) outs(%y : !gm)
  return
}

// An iteration needs the last one's buffer beside its own.
// CHECK-LABEL: @overlapping
// CHECK: scf.for
// CHECK: annotation.mark
func.func @overlapping(%x: !gm, %y: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %first = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%first : !ub)
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%old = %first) -> !ub {
    %new = memref.alloc() : !ub
    annotation.mark %new {hivm.tightly_coupled_buffer = #hivm.tightly_coupled_buffer<0>} : !ub
    hivm.hir.load ins(%x : !gm) outs(%new : !ub)
    hivm.hir.vadd ins(%old, %new : !ub, !ub) outs(%new : !ub)
    scf.yield %new : !ub
  }
  hivm.hir.store ins(%last : !ub) outs(%y : !gm)
  return
}
