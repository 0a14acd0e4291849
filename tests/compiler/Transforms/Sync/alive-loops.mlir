// RUN: bishengir-opt %s -hivm-plan-memory -hivm-inject-sync=assume-alive-loops -o %t
// RUN: FileCheck %s < %t
// RUN: same-values --as-written %s %t --arg 2=3
// RUN: not foothill check %t --arg 2=0
// RUN: bishengir-opt %s -hivm-plan-memory -hivm-inject-sync | FileCheck %s --check-prefix=CAREFUL

!gm64xf32 = memref<64xf32, #hivm.address_space<gm>>
!ub64xf32 = memref<64xf32, #hivm.address_space<ub>>

// The flag inside the loop also orders the first load, if the loop runs.
// CHECK: scf.for
// CHECK: }
// CHECK-NOT: <PIPE_MTE2>, <PIPE_V>
// CHECK: hivm.hir.vexp
// CAREFUL: scf.for
// CAREFUL: }
// CAREFUL: wait_flag[<PIPE_MTE2>, <PIPE_V>
// CAREFUL: hivm.hir.vexp
func.func @kernel(%x: !gm64xf32, %y: !gm64xf32, %steps: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : !ub64xf32
  %b = memref.alloc() : !ub64xf32
  hivm.hir.load ins(%x : !gm64xf32) outs(%a : !ub64xf32)
  scf.for %i = %c0 to %steps step %c1 {
    hivm.hir.load ins(%x : !gm64xf32) outs(%b : !ub64xf32)
    hivm.hir.vabs ins(%b : !ub64xf32) outs(%b : !ub64xf32)
  }
  hivm.hir.vexp ins(%a : !ub64xf32) outs(%a : !ub64xf32)
  hivm.hir.store ins(%a : !ub64xf32) outs(%y : !gm64xf32)
  return
}
