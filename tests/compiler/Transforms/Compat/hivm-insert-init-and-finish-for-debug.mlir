// RUN: bishengir-opt %s -hivm-insert-init-and-finish-for-debug -o %t && FileCheck %s < %t
// RUN: same-values %s %t

!gm64xf32 = memref<64xf32, #hivm.address_space<gm>>
!ub64xf32 = memref<64xf32, #hivm.address_space<ub>>

// CHECK: func @kernel
// CHECK-NEXT: hivm.hir.init_debug
// CHECK: hivm.hir.debug
// CHECK-NEXT: hivm.hir.finish_debug
// CHECK-NEXT: hivm.hir.store
func.func @kernel(%x: !gm64xf32, %y: !gm64xf32) attributes {hacc.entry} {
  %a = memref.alloc() : !ub64xf32
  hivm.hir.load ins(%x : !gm64xf32) outs(%a : !ub64xf32)
  hivm.hir.debug {debugtype = "print", hex = false, prefix = "a"} %a : !ub64xf32
  hivm.hir.store ins(%a : !ub64xf32) outs(%y : !gm64xf32)
  memref.dealloc %a : !ub64xf32
  return
}
