// RUN: bishengir-opt %s -hivm-memref-alloc-to-alloca -o %t && FileCheck %s < %t
// RUN: same-values %s %t

!gm64xf32 = memref<64xf32, #hivm.address_space<gm>>
!ub64xf32 = memref<64xf32, #hivm.address_space<ub>>

// CHECK: memref.alloca() : memref<64xf32
// CHECK-NOT: dealloc
func.func @kernel(%x: !gm64xf32, %y: !gm64xf32) attributes {hacc.entry} {
  %a = memref.alloc() : !ub64xf32
  hivm.hir.load ins(%x : !gm64xf32) outs(%a : !ub64xf32)
  hivm.hir.vabs ins(%a : !ub64xf32) outs(%a : !ub64xf32)
  hivm.hir.store ins(%a : !ub64xf32) outs(%y : !gm64xf32)
  memref.dealloc %a : !ub64xf32
  return
}

// CHECK: memref.alloc() : memref<64xf32, #hivm.address_space<gm>>
func.func private @global() {
  %a = memref.alloc() : !gm64xf32
  return
}
