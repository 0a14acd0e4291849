// RUN: bishengir-opt %s -hacc-append-device-spec=target=Ascend910B4 -o %t && FileCheck %s < %t
// RUN: same-values %s %t
// RUN: not bishengir-opt %s -hacc-append-device-spec=target=Ascend1

!gm64xf32 = memref<64xf32, #hivm.address_space<gm>>
!ub64xf32 = memref<64xf32, #hivm.address_space<ub>>

// CHECK: hacc.target = #hacc.target<"Ascend910B4">
func.func @kernel(%x: !gm64xf32, %y: !gm64xf32) attributes {hacc.entry} {
  %a = memref.alloc() : !ub64xf32
  hivm.hir.load ins(%x : !gm64xf32) outs(%a : !ub64xf32)
  hivm.hir.vabs ins(%a : !ub64xf32) outs(%a : !ub64xf32)
  hivm.hir.store ins(%a : !ub64xf32) outs(%y : !gm64xf32)
  memref.dealloc %a : !ub64xf32
  return
}
