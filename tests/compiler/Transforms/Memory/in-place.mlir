// RUN: bishengir-opt %s -hivm-plan-memory -o %t && FileCheck %s < %t
// RUN: same-values %s %t
// RUN: not bishengir-opt %s -hivm-plan-memory=restrict-inplace-as-isa 2>&1 \
// RUN:   | FileCheck %s --check-prefix=RESTRICTED
// RUN: sed 's/vexp ins(%%a : \(.*\)) outs/vmul ins(%%a, %%a : \1, \1) outs/' %s \
// RUN:   | bishengir-opt -hivm-plan-memory=restrict-inplace-as-isa | FileCheck %s

!gm32768xf32 = memref<32768xf32, #hivm.address_space<gm>>
!ub32768xf32 = memref<32768xf32, #hivm.address_space<ub>>

// CHECK: %[[A:.*]] = hivm.hir.pointer_cast(%[[FIRST:.*]])
// CHECK: hivm.hir.pointer_cast(%[[FIRST]])
// RESTRICTED: error: UB overflow
func.func @kernel(%x: !gm32768xf32) {
  %a = memref.alloc() : !ub32768xf32
  %b = memref.alloc() : !ub32768xf32
  hivm.hir.load ins(%x : !gm32768xf32) outs(%a : !ub32768xf32)
  hivm.hir.vexp ins(%a : !ub32768xf32) outs(%b : !ub32768xf32)
  hivm.hir.store ins(%b : !ub32768xf32) outs(%x : !gm32768xf32)
  return
}
