// RUN: bishengir-opt %s -convert-to-hivm-op -o %t && FileCheck %s < %t
// RUN: same-values %s %t

// CHECK-LABEL: @masked
// CHECK: hivm.hir.load {{.*}} pad_mode = <PadValue> {{.*}} left_padding_num = %c3 {{.*}}<EvictFirst>
// CHECK: hivm.hir.copy
// CHECK: hivm.hir.store ins(%{{.*}} : tensor<32xf32>) outs(%arg1
func.func @masked(%x: memref<9xf32>, %y: memref<32xf32>) attributes {global_kernel = "local"} {
  %two = arith.constant 2.0 : f32
  %a = memref.alloc() : memref<32xf32>
  %b = memref.alloc() : memref<32xf32>
  linalg.fill ins(%two : f32) outs(%a : memref<32xf32>)
  %part = memref.subview %a[11] [9] [1] : memref<32xf32> to memref<9xf32, strided<[1], offset: 11>>
  memref.copy %x, %part : memref<9xf32> to memref<9xf32, strided<[1], offset: 11>>
  memref.copy %a, %b : memref<32xf32> to memref<32xf32>
  %0 = bufferization.to_tensor %b restrict writable : memref<32xf32>
  bufferization.materialize_in_destination %0 in writable %y : (tensor<32xf32>, memref<32xf32>) -> ()
  return
}

// CHECK-LABEL: @host
// CHECK: memref.copy
func.func private @host(%x: memref<9xf32>) attributes {hacc.function_kind = #hacc.function_kind<HOST>} {
  %a = memref.alloc() : memref<9xf32>
  memref.copy %x, %a : memref<9xf32> to memref<9xf32>
  return
}
