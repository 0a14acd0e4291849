// RUN: foothill-opt %s -hivm-sink-allocations -hivm-mark-multi-buffer=enable-auto -hivm-plan-memory | FileCheck %s
// RUN: foothill run %s --entry chain --verify
// RUN: foothill run %s --entry in_place --verify
// RUN: foothill run %s --entry hoisted --verify
// RUN: foothill run %s --entry alternating --verify
// RUN: foothill run %s --entry shifted --verify

!gm = memref<128xf32, #hivm.address_space<gm>>
!ub = memref<128xf32, #hivm.address_space<ub>>

// The given buffer is left alone, the two inputs of the sum are 256 bytes out of step, and the
// temporaries are one.
// CHECK-LABEL: @chain
// CHECK: pointer_cast(%c0_i64
// CHECK-NEXT: pointer_cast(%c512_i64)
// CHECK-NEXT: pointer_cast(%c1280_i64)
// CHECK-NEXT: pointer_cast(%[[T:.*]]) :
// CHECK-NEXT: pointer_cast(%[[T]]) :
// CHECK-NOT: dealloc
func.func @chain(%x: !gm, %y: !gm) attributes {hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %zero = arith.constant 0 : i64
  %out = hivm.hir.pointer_cast(%zero) : !ub
  %a = memref.alloc() : !ub
  %b = memref.alloca() : !ub
  %sum = memref.alloc() : !ub
  %square = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%a : !ub)
  hivm.hir.load ins(%y : !gm) outs(%b : !ub)
  hivm.hir.vadd ins(%a, %b : !ub, !ub) outs(%sum : !ub)
  hivm.hir.vmul ins(%sum, %sum : !ub, !ub) outs(%square : !ub)
  hivm.hir.vsqrt ins(%square : !ub) outs(%out : !ub)
  hivm.hir.store ins(%out : !ub) outs(%y : !gm)
  memref.dealloc %a : !ub
  return
}

!largeGm = memref<32768xf32, #hivm.address_space<gm>>
!large = memref<32768xf32, #hivm.address_space<ub>>

// CHECK-LABEL: @in_place
// CHECK-COUNT-2: pointer_cast(%c0_i64)
func.func @in_place(%x: !largeGm) attributes {hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %a = memref.alloc() : !large
  %b = memref.alloc() : !large
  hivm.hir.load ins(%x : !largeGm) outs(%a : !large)
  hivm.hir.vexp ins(%a : !large) outs(%b : !large)
  hivm.hir.store ins(%b : !large) outs(%x : !largeGm)
  return
}

// The tile is filled anew in each iteration, and so can rotate. The total cannot.
// CHECK-LABEL: @hoisted
// CHECK: pointer_cast(%{{[^,]*}}) :
// CHECK: scf.for
// CHECK-NEXT: pointer_cast(%{{[^,]*}}, %{{[^,]*}}) :
func.func @hoisted(%x: !gm, %y: !gm) attributes {hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %tile = memref.alloc() : !ub
  %total = memref.alloc() : !ub
  hivm.hir.load ins(%y : !gm) outs(%total : !ub)
  scf.for %i = %c0 to %c5 step %c1 {
    hivm.hir.load ins(%x : !gm) outs(%tile : !ub)
    hivm.hir.vadd ins(%total, %tile : !ub, !ub) outs(%total : !ub)
  }
  hivm.hir.store ins(%total : !ub) outs(%y : !gm)
  return
}

// The old value is read after the new one is written.
// CHECK-LABEL: @alternating
// CHECK: scf.for
// CHECK-NEXT: pointer_cast(%{{[^,]*}}, %{{[^,]*}}) :
func.func @alternating(%x: !gm) attributes {hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %first = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%first : !ub)
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%old = %first) -> !ub {
    %new = memref.alloc() : !ub
    hivm.hir.vadd ins(%old, %old : !ub, !ub) outs(%new : !ub)
    hivm.hir.vadd ins(%old, %new : !ub, !ub) outs(%new : !ub)
    scf.yield %new : !ub
  }
  hivm.hir.store ins(%last : !ub) outs(%x : !gm)
  return
}

// Fibonacci: a buffer lives on for two more iterations.
// CHECK-LABEL: @shifted
// CHECK: hivm.hir.copy
func.func @shifted(%x: !gm) attributes {hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %first = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%first : !ub)
  %last:2 = scf.for %i = %c0 to %c6 step %c1 iter_args(%a = %first, %b = %first) -> (!ub, !ub) {
    %sum = memref.alloc() : !ub
    hivm.hir.vadd ins(%a, %b : !ub, !ub) outs(%sum : !ub)
    scf.yield %b, %sum : !ub, !ub
  }
  hivm.hir.store ins(%last#0 : !ub) outs(%x : !gm)
  return
}
