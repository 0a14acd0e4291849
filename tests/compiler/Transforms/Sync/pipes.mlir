// RUN: foothill-opt %s -hivm-mark-multi-buffer=enable-auto -hivm-plan-memory -hivm-graph-sync-solver -cse -o %t
// RUN: FileCheck %s --implicit-check-not=_flag --implicit-check-not=pipe_barrier --input-file=%t
// A second run finds nothing to add.
// RUN: foothill-opt %t -hivm-inject-sync | diff - %t
// RUN: foothill check %t --entry tiles --schedule=late --verify
// RUN: foothill check %t --entry halves --schedule=late --verify
// RUN: foothill check %t --entry scalars --schedule=late --verify
// RUN: foothill-opt %s -hivm-plan-memory -hivm-inject-sync=sync-mode=barrier-all -o %t.all
// RUN: not grep set_flag %t.all
// RUN: foothill check %t.all --entry tiles --schedule=late --verify

!gm = memref<6x200xf32, #hivm.address_space<gm>>
!tile = memref<2x?xf32, strided<[200, 1], offset: ?>, #hivm.address_space<gm>>
!ub = memref<2x64xf32, #hivm.address_space<ub>>
!part = memref<2x?xf32, strided<[64, 1]>, #hivm.address_space<ub>>

// The tiles, with their tails, are apart: no store is ordered against another, or against a load.
// CHECK-LABEL: @tiles
// CHECK-COUNT-2: set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT
// CHECK-COUNT-2: set_flag[<PIPE_MTE3>, <PIPE_V>, <EVENT
// CHECK: scf.for
// CHECK: wait_flag[<PIPE_V>, <PIPE_MTE2>, %[[SLOT:.*]]]
// CHECK-NEXT: hivm.hir.load
// CHECK-NEXT: set_flag[<PIPE_MTE2>, <PIPE_V>, %[[SLOT]]]
// CHECK-NEXT: wait_flag[<PIPE_MTE2>, <PIPE_V>, %[[SLOT]]]
// CHECK-NEXT: wait_flag[<PIPE_MTE3>, <PIPE_V>, %[[SLOT]]]
// CHECK-NEXT: hivm.hir.vexp
// CHECK-NEXT: set_flag[<PIPE_V>, <PIPE_MTE2>, %[[SLOT]]]
// CHECK-NEXT: set_flag[<PIPE_V>, <PIPE_MTE3>, %[[SLOT]]]
// CHECK-NEXT: wait_flag[<PIPE_V>, <PIPE_MTE3>, %[[SLOT]]]
// CHECK-NEXT: hivm.hir.store
// CHECK-NEXT: set_flag[<PIPE_MTE3>, <PIPE_V>, %[[SLOT]]]
// CHECK-NEXT: }
// CHECK-COUNT-4: wait_flag
// CHECK-NEXT: pipe_barrier[<PIPE_ALL>]
func.func @tiles(%x: !gm) attributes {hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c12 = arith.constant 12 : index
  scf.for %t = %c0 to %c12 step %c1 {
    %row = affine.apply affine_map<(t) -> (t floordiv 4 * 2)>(%t)
    %column = affine.apply affine_map<(t) -> (t mod 4 * 64)>(%t)
    %width = affine.min affine_map<(c) -> (64, 200 - c)>(%column)
    %view = memref.subview %x[%row, %column] [2, %width] [1, 1] : !gm to !tile
    %a = memref.alloc() : !ub
    %b = memref.alloc() : !ub
    %in = memref.subview %a[0, 0] [2, %width] [1, 1] : !ub to !part
    %out = memref.subview %b[0, 0] [2, %width] [1, 1] : !ub to !part
    hivm.hir.load ins(%view : !tile) outs(%in : !part)
    hivm.hir.vexp ins(%in : !part) outs(%out : !part)
    hivm.hir.store ins(%out : !part) outs(%view : !tile)
  }
  return
}

!halfGm = memref<2x32xf32, #hivm.address_space<gm>>
!left = memref<2x32xf32, strided<[64, 1]>, #hivm.address_space<ub>>
!right = memref<2x32xf32, strided<[64, 1], offset: 32>, #hivm.address_space<ub>>

// CHECK-LABEL: @halves
// CHECK: hivm.hir.load
// CHECK-NEXT: set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
// CHECK-NEXT: hivm.hir.load
// CHECK-NEXT: wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
// CHECK-NEXT: hivm.hir.store
// CHECK-NEXT: pipe_barrier[<PIPE_ALL>]
func.func @halves(%x: !halfGm, %y: !halfGm) attributes {hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %a = memref.alloc() : !ub
  %left = memref.subview %a[0, 0] [2, 32] [1, 1] : !ub to !left
  %right = memref.subview %a[0, 32] [2, 32] [1, 1] : !ub to !right
  hivm.hir.load ins(%x : !halfGm) outs(%left : !left)
  hivm.hir.load ins(%x : !halfGm) outs(%right : !right)
  hivm.hir.store ins(%left : !left) outs(%y : !halfGm)
  return
}

!rowGm = memref<8xf32, #hivm.address_space<gm>>
!row = memref<8xf32, #hivm.address_space<ub>>

// One flush serves the loop. The wait on the scalar unit holds up the store as well.
// CHECK-LABEL: @scalars
// CHECK: memref.store
// CHECK-NEXT: }
// CHECK-NEXT: hivm.hir.dcci
// CHECK-NEXT: set_flag[<PIPE_S>, <PIPE_MTE2>
// CHECK-NEXT: wait_flag[<PIPE_S>, <PIPE_MTE2>
// CHECK-NEXT: hivm.hir.load
// CHECK-NEXT: set_flag[<PIPE_MTE2>, <PIPE_S>
// CHECK-NEXT: wait_flag[<PIPE_MTE2>, <PIPE_S>
// CHECK-NEXT: memref.load
// CHECK-NEXT: hivm.hir.store
// CHECK: pipe_barrier[<PIPE_ALL>]
func.func @scalars(%x: !rowGm, %y: !rowGm, %z: !rowGm, %fill: f32)
    attributes {hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %a = memref.alloc() : !row
  scf.for %i = %c0 to %c8 step %c2 {
    memref.store %fill, %x[%i] : !rowGm
  }
  hivm.hir.load ins(%x : !rowGm) outs(%a : !row)
  %head = memref.load %a[%c0] : !row
  hivm.hir.store ins(%a : !row) outs(%y : !rowGm)
  memref.store %head, %z[%c0] : !rowGm
  return
}
