// What older, newer and patched versions of MLIR and of the vendor's dialects write.
// RUN: foothill-opt %s | FileCheck %s

// CHECK-LABEL: func @newer
// CHECK-NEXT: to_tensor %arg0 restrict {note = "a : b"} : memref<4xf32, strided<[2]>>{{$}}
// CHECK-NEXT: to_memref %{{.*}} : memref<4xf32>{{$}}
// CHECK-NEXT: "bufferization.to_buffer stays in a string"
func.func @newer(%m: memref<4xf32, strided<[2]>>) {
  %0 = bufferization.to_tensor %m restrict {note = "a : b"}
      : memref<4xf32, strided<[2]>> to tensor<4xf32>
  %1 = bufferization.to_buffer %0 : tensor<4xf32> to memref<4xf32>
  return {note = "bufferization.to_buffer stays in a string"}
}

// CHECK-LABEL: func @older
// CHECK-SAME: address_space<cc>
// CHECK-NEXT: fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins
// CHECK-NEXT: flag = 1 sync_instr_mode = <INTER_BLOCK_SYNCHRONIZATION>
func.func @older(%c: memref<4xf32, #hivm.address_space<l0c>>, %m: memref<4xf32>) {
  hivm.hir.fixpipe {enable_nz2nd} ins(%c : memref<4xf32, #hivm.address_space<l0c>>)
      outs(%m : memref<4xf32>)
  hivm.hir.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_S>] flag = 1 syn_instr_mode = <INTER_BLOCK_SYNCHRONIZATION>
  return
}

// CHECK-LABEL: func @patched
// CHECK: memref.subview %arg0[0, 0] [4, 1] [1, 1] {{.*}} to memref<4xf32, strided<[8]>>
// CHECK-NOT: collapse_shape
// CHECK: linalg.abs
func.func @patched(%m: memref<4x1xf32, strided<[8, 3]>>, %t: tensor<4xi32>) {
  %0 = memref.collapse_shape %m [[0, 1]]
      : memref<4x1xf32, strided<[8, 3]>> into memref<4xf32, strided<[?]>>
  %1 = linalg.abs ins(%t : tensor<4xi32>) outs(%t : tensor<4xi32>) -> tensor<4xi32>
  return
}
