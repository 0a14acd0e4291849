// RUN: bishengir-opt %s -hivm-opt-func-output -o %t && FileCheck %s < %t
// RUN: same-values %s %t

// CHECK: func private @fill(%{{.*}}) -> f32
// CHECK: %[[SCALAR:.*]] = call @fill(%arg1) : ({{.*}}) -> f32
// CHECK-NEXT: linalg.add ins(%arg0, %arg1
// CHECK-NEXT: return %[[SCALAR]]
func.func private @fill(%y: memref<64xf32>) -> (memref<64xf32>, f32) {
  %two = arith.constant 2.0 : f32
  linalg.fill ins(%two : f32) outs(%y : memref<64xf32>)
  return %y, %two : memref<64xf32>, f32
}

func.func @caller(%x: memref<64xf32>, %y: memref<64xf32>) -> f32 {
  %filled, %two = call @fill(%y) : (memref<64xf32>) -> (memref<64xf32>, f32)
  linalg.add ins(%x, %filled : memref<64xf32>, memref<64xf32>) outs(%x : memref<64xf32>)
  return %two : f32
}
