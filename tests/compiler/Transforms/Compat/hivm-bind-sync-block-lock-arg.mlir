// RUN: bishengir-opt %s -hivm-bind-sync-block-lock-arg -o %t && FileCheck %s < %t
// RUN: same-values %s %t --blocks 4

!gm64xi32 = memref<64xi32, #hivm.address_space<gm>>
!ub64xi32 = memref<64xi32, #hivm.address_space<ub>>

// CHECK: hivm.hir.create_sync_block_lock from %arg0
func.func @kernel(%locks: memref<?xi8> {hacc.arg_type = #hacc.arg_type<sync_block_lock>},
                  %x: !gm64xi32, %y: !gm64xi32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %a = memref.alloc() : !ub64xi32
  %b = memref.alloc() : !ub64xi32
  hivm.hir.load ins(%x : !gm64xi32) outs(%a : !ub64xi32)
  scf.for %i = %c0 to %c3 step %c1 {
    %lock = hivm.hir.create_sync_block_lock : memref<1xi64>
    hivm.hir.sync_block_lock lock_var(%lock : memref<1xi64>)
    hivm.hir.load ins(%y : !gm64xi32) outs(%b : !ub64xi32)
    hivm.hir.vadd ins(%a, %b : !ub64xi32, !ub64xi32) outs(%b : !ub64xi32)
    hivm.hir.store ins(%b : !ub64xi32) outs(%y : !gm64xi32)
    hivm.hir.sync_block_unlock lock_var(%lock : memref<1xi64>)
  }
  return
}
