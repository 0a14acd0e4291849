// RUN: foothill-opt %s -hivm-plan-memory -hivm-inject-block-sync -cse | FileCheck %s
// RUN: foothill run %s --entry slots --verify --schedule=late
// RUN: foothill run %s --entry slots --verify --schedule=late --target Ascend950PR_9599
// RUN: foothill run %s --entry ahead --verify --schedule=late
// RUN: foothill run %s --entry idle --verify --schedule=late --sweep 3=0,1,5

!factorGm = memref<16x16xf16, #hivm.address_space<gm>>
!factor = memref<1x1x16x16xf16, #hivm.address_space<cbuf>>
!sum = memref<1x1x16x16xf32, #hivm.address_space<cc>>
!tiles = memref<40x16x16xf32, #hivm.address_space<gm>>
!tile = memref<16x16xf32, strided<[16, 1], offset: ?>, #hivm.address_space<gm>>
!ub = memref<16x16xf32, #hivm.address_space<ub>>

// The cube core waits only for the load from the slot that it is about to fill.
// CHECK-LABEL: @slots
// CHECK-COUNT-2: sync_block_set[<VECTOR>, <PIPE_MTE2>, <PIPE_FIX>] flag = {{[0-9]}}
// CHECK-NEXT: scf.for
// CHECK: sync_block_wait[<CUBE>, <PIPE_MTE2>, <PIPE_FIX>] flag = %[[SLOT:.*]]
// CHECK-NEXT: fixpipe
// CHECK-NEXT: sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_MTE2>] flag = [[READY:[0-9]+]]
// CHECK-NEXT: sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_MTE2>] flag = [[READY]]
// CHECK-NEXT: load
// CHECK-NEXT: sync_block_set[<VECTOR>, <PIPE_MTE2>, <PIPE_FIX>] flag = %[[SLOT]]
// CHECK-COUNT-2: sync_block_wait[<CUBE>
// CHECK-NEXT: return
func.func @slots(%x: !factorGm, %space: !tiles, %y: !tiles)
    attributes {hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c16 = arith.constant 16 : index
  %c40 = arith.constant 40 : index
  %a = memref.alloc() : !factor
  %c = memref.alloc() : !sum
  %t = memref.alloc() : !ub
  hivm.hir.nd2nz {dst_continuous} ins(%x : !factorGm) outs(%a : !factor)
  scf.for %i = %c0 to %c40 step %c1 {
    %first = arith.cmpi eq, %i, %c0 : index
    %slot = arith.remui %i, %c2 : index
    %between = memref.subview %space[%slot, 0, 0] [1, 16, 16] [1, 1, 1] : !tiles to !tile
    %out = memref.subview %y[%i, 0, 0] [1, 16, 16] [1, 1, 1] : !tiles to !tile
    hivm.hir.mmadL1 ins(%a, %a, %first, %c16, %c16, %c16 : !factor, !factor, i1, index, index, index) outs(%c : !sum)
    hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%c : !sum) outs(%between : !tile)
    hivm.hir.load ins(%between : !tile) outs(%t : !ub)
    hivm.hir.store ins(%t : !ub) outs(%out : !tile)
  }
  return
}

// No tile is used twice, as the attribute promises. Forty sets would overflow a counter, so the
// cube core gets four credits.
// CHECK-LABEL: @ahead
// CHECK-COUNT-4: sync_block_set[<VECTOR>, <PIPE_MTE2>, <PIPE_FIX>] flag = 1
// CHECK-NEXT: scf.for
// CHECK-NOT: PIPE_MTE3
// CHECK: return
func.func @ahead(%x: !factorGm, %y: !tiles) attributes {hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %true = arith.constant true
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %c16 = arith.constant 16 : index
  %c40 = arith.constant 40 : index
  %a = memref.alloc() : !factor
  %c = memref.alloc() : !sum
  %t = memref.alloc() : !ub
  hivm.hir.nd2nz {dst_continuous} ins(%x : !factorGm) outs(%a : !factor)
  hivm.hir.mmadL1 ins(%a, %a, %true, %c16, %c16, %c16 : !factor, !factor, i1, index, index, index) outs(%c : !sum)
  scf.for %i = %c0 to %c40 step %c1 {
    %shuffled = arith.xori %i, %c7 : index
    %tile = memref.subview %y[%shuffled, 0, 0] [1, 16, 16] [1, 1, 1] {foothill.disjoint_tiles} : !tiles to !tile
    hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%c : !sum) outs(%tile : !tile)
    hivm.hir.load ins(%tile : !tile) outs(%t : !ub)
    hivm.hir.vabs ins(%t : !ub) outs(%t : !ub)
    hivm.hir.store ins(%t : !ub) outs(%tile : !tile)
  }
  return
}

// The outer loop hands the tiles back to the vector core. When the inner one does not run, nothing
// but credits holds the cube core back.
// CHECK-LABEL: @idle
func.func @idle(%x: !factorGm, %y: !tiles, %z: !tiles, %count: index)
    attributes {hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %true = arith.constant true
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c40 = arith.constant 40 : index
  %a = memref.alloc() : !factor
  %c = memref.alloc() : !sum
  %t = memref.alloc() : !ub
  hivm.hir.nd2nz {dst_continuous} ins(%x : !factorGm) outs(%a : !factor)
  hivm.hir.mmadL1 ins(%a, %a, %true, %c16, %c16, %c16 : !factor, !factor, i1, index, index, index) outs(%c : !sum)
  scf.for %round = %c0 to %c40 step %c1 {
    scf.for %i = %c0 to %count step %c1 {
      %tile = memref.subview %y[%i, 0, 0] [1, 16, 16] [1, 1, 1] : !tiles to !tile
      %out = memref.subview %z[%i, 0, 0] [1, 16, 16] [1, 1, 1] : !tiles to !tile
      hivm.hir.load ins(%tile : !tile) outs(%t : !ub)
      hivm.hir.store ins(%t : !ub) outs(%out : !tile)
      hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%c : !sum) outs(%tile : !tile)
    }
  }
  return
}
