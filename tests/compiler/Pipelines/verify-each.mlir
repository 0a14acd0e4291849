// Each step of a right pipeline is run, and nothing is said.
// RUN: foothill-opt %s -foothill-tile-entry -foothill-lower-buffers -hivm-plan-memory \
// RUN:   -hivm-graph-sync-solver -cse --verify-each --arg 2=0 -o %t 2>&1 | count 0
// RUN: bishengir-compile %s --verify-each -o %t 2>&1 | count 0
// RUN: foothill run %s --verify-each --no-timing 2>&1 | FileCheck %s --check-prefix=QUIET
// QUIET-NOT: {{error|warning}}:

// An assumption that is false for these arguments gives a race.
// RUN: not foothill-opt %s -hivm-plan-memory -hivm-inject-sync=assume-alive-loops -canonicalize \
// RUN:   --verify-each --arg 2=0 2>&1 | FileCheck %s
// CHECK: error: pass 'hivm-inject-sync' adds a finding: race
// CHECK: verify-each.mlir:{{[0-9]+}}
// CHECK-NOT: error: pass

// The target has no tanh, so only the compiler can finish this kernel, and it would add flags.
// RUN: sed s/hir.vexp/hir.vtanh/ %s | foothill-opt -hivm-plan-memory -hivm-inject-sync \
// RUN:   --verify-each --arg 2=1 -o %t 2>&1 | FileCheck %s --check-prefix=UNSURE
// UNSURE: warning: --verify-each cannot tell whether flags are missing

// RUN: foothill-opt %s -cse --verify-each --entry absent 2>&1 | FileCheck %s --check-prefix=IDLE
// IDLE: warning: --verify-each checks no values, as the input does not run: there is no function
// RUN: not foothill-opt %s -cse --verify-each --arg 7=1

!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>

func.func @kernel(%x: !gm, %y: !gm, %steps: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : !ub
  %b = memref.alloc() : !ub
  hivm.hir.load ins(%x : !gm) outs(%a : !ub)
  scf.for %i = %c0 to %steps step %c1 {
    hivm.hir.load ins(%x : !gm) outs(%b : !ub)
    hivm.hir.vabs ins(%b : !ub) outs(%b : !ub)
  }
  hivm.hir.vexp ins(%a : !ub) outs(%a : !ub)
  hivm.hir.store ins(%a : !ub) outs(%y : !gm)
  return
}
