// RUN: bishengir-opt %s -adapt-triton-kernel -auto-blockify-parallel-loop -o %t
// RUN: FileCheck %s < %t
// RUN: same-values %s %t --grid 11,10 --arg 0=random:7040 --arg 1=random:7040
// RUN: foothill run %t --grid 11,10 --report - | FileCheck %s --check-prefix=LAUNCH

// CHECK: foothill.most_blocks = 48
// CHECK: %[[FIRST:.*]] = hivm.hir.get_block_idx
// CHECK-NEXT: %[[STEP:.*]] = hivm.hir.get_block_num
// CHECK-NEXT: scf.for %{{.*}} = %[[FIRST]] to %{{.*}} step %[[STEP]]
// CHECK-NOT: get_block_idx
// CHECK: } {autoblockify.subloop}
// LAUNCH: "blocks": 48
func.func @kernel(%x: memref<?xf32>, %y: memref<?xf32>, %nx: i32, %ny: i32, %nz: i32,
                  %ix: i32, %iy: i32, %iz: i32) attributes {global_kernel = "local"} {
  %c64 = arith.constant 64 : i32
  %row = arith.muli %ix, %ny : i32
  %tile = arith.addi %row, %iy : i32
  %start = arith.muli %tile, %c64 : i32
  %offset = arith.index_cast %start : i32 to index
  %from = memref.reinterpret_cast %x to offset: [%offset], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
  %to = memref.reinterpret_cast %y to offset: [%offset], sizes: [64], strides: [1] : memref<?xf32> to memref<64xf32, strided<[1], offset: ?>>
  %a = memref.alloc() : memref<64xf32>
  hivm.hir.load ins(%from : memref<64xf32, strided<[1], offset: ?>>) outs(%a : memref<64xf32>)
  hivm.hir.store ins(%a : memref<64xf32>)
      outs(%to : memref<64xf32, strided<[1], offset: ?>>) atomic = <add>
  return
}
