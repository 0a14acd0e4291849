// RUN: bishengir-opt %s -hivm-map-forall-to-blocks -o %t && FileCheck %s < %t
// RUN: same-values %s %t --blocks 4

!gm6x64xf32 = memref<6x64xf32, #hivm.address_space<gm>>
!gm64xf32_view = memref<64xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!ub64xf32 = memref<64xf32, #hivm.address_space<ub>>

// CHECK-NOT: scf.forall
// CHECK: hivm.hir.get_block_idx
// CHECK: hivm.hir.load
func.func @kernel(%x: !gm6x64xf32) {
  scf.forall (%i) in (6) {
    %row = memref.subview %x[%i, 0] [1, 64] [1, 1] : !gm6x64xf32 to !gm64xf32_view
    %a = memref.alloc() : !ub64xf32
    hivm.hir.load ins(%row : !gm64xf32_view) outs(%a : !ub64xf32)
    hivm.hir.vadd ins(%a, %a : !ub64xf32, !ub64xf32) outs(%a : !ub64xf32)
    hivm.hir.store ins(%a : !ub64xf32) outs(%row : !gm64xf32_view)
  } {mapping = [#hivm.block]}
  return
}
