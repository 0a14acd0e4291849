// RUN: bishengir-opt %s -hivm-pre-mark-stride-align -o %t && FileCheck %s < %t
// RUN: same-values %s %t

!gm5x7xi32 = memref<5x7xi32, #hivm.address_space<gm>>
!gm5x1xi32 = memref<5x1xi32, #hivm.address_space<gm>>
!gm3x9xi32 = memref<3x9xi32, #hivm.address_space<gm>>
!ub5x7xi32 = memref<5x7xi32, #hivm.address_space<ub>>
!ub5x1xi32 = memref<5x1xi32, #hivm.address_space<ub>>
!ub3x9xi32 = memref<3x9xi32, #hivm.address_space<ub>>

// CHECK-NOT: annotation.mark
// CHECK: memref.alloc() : memref<3x9xi32
// CHECK-NEXT: hivm.skip_stride_align_for_vload
func.func @rows(%x: !gm5x7xi32, %y: !gm5x1xi32, %z: !gm3x9xi32) {
  %a = memref.alloc() : !ub5x7xi32
  %b = memref.alloc() : !ub5x1xi32
  %c = memref.alloc() : !ub3x9xi32
  hivm.hir.load ins(%x : !gm5x7xi32) outs(%a : !ub5x7xi32)
  hivm.hir.vreduce <sum> ins(%a : !ub5x7xi32) outs(%b : !ub5x1xi32) reduce_dims = [1]
  hivm.hir.store ins(%b : !ub5x1xi32) outs(%y : !gm5x1xi32)
  hivm.hir.load ins(%z : !gm3x9xi32) outs(%c : !ub3x9xi32)
  hivm.hir.vadd ins(%c, %c : !ub3x9xi32, !ub3x9xi32) outs(%c : !ub3x9xi32)
  hivm.hir.store ins(%c : !ub3x9xi32) outs(%z : !gm3x9xi32)
  return
}
