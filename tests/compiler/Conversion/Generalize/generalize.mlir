// RUN: foothill-opt %s -foothill-generalize | FileCheck %s
// RUN: foothill-opt %s -foothill-generalize=only-missing-hivm | FileCheck %s --check-prefix=MISSING
// RUN: foothill run %s --entry on_the_fly --verify
// RUN: foothill run %s --entry empty_accumulators --verify
// RUN: foothill run %s --entry argmax --verify
// RUN: foothill run %s --entry casts --verify

// CHECK-DAG: #[[COLUMN:.*]] = affine_map<(d0, d1) -> (d0, 0)>
// CHECK-LABEL: @on_the_fly
// CHECK: linalg.generic {{.*}}#[[COLUMN]]
// CHECK: arith.subf
// CHECK: linalg.generic {{.*}} ins(%{{[^,]*}} : tensor<5x9xf32>)
// CHECK: arith.mulf %{{.*}}, %arg2
// CHECK: math.tanh
// MISSING-LABEL: @on_the_fly
// MISSING: hivm.hir.vsub
// MISSING: hivm.hir.vmul
// MISSING: math.tanh
!tile = tensor<5x9xf32>
func.func @on_the_fly(%x: !tile, %column: tensor<5x1xf32>, %scale: f32) -> !tile {
  %e = tensor.empty() : !tile
  %0 = hivm.hir.vsub ins(%x, %column : !tile, tensor<5x1xf32>) outs(%e : !tile) broadcast = [1] -> !tile
  %1 = hivm.hir.vmul ins(%0, %scale : !tile, f32) outs(%e : !tile) -> !tile
  %2 = hivm.hir.vtanh ins(%1 : !tile) outs(%e : !tile) -> !tile
  return %2 : !tile
}

// CHECK-LABEL: @empty_accumulators
// CHECK: %[[LOWEST:.*]] = arith.constant 0xFF800000
// CHECK: %[[START:.*]] = linalg.generic
// CHECK: linalg.yield %[[LOWEST]]
// CHECK: "reduction"{{.*}} outs(%[[START]]
// CHECK: %[[ZERO:.*]] = arith.constant 0.0
// CHECK: linalg.yield %[[ZERO]]
// CHECK: linalg.matmul_transpose_b
func.func @empty_accumulators(%x: !tile) -> (tensor<5xf32>, tensor<5x5xf32>) {
  %column = tensor.empty() : tensor<5x1xf32>
  %row = tensor.collapse_shape %column [[0, 1]] : tensor<5x1xf32> into tensor<5xf32>
  %0 = linalg.reduce {arith.maximumf} ins(%x : !tile) outs(%row : tensor<5xf32>) dimensions = [1]
  %e = tensor.empty() : tensor<5x5xf32>
  %1 = linalg.matmul_transpose_b ins(%x, %x : !tile, !tile) outs(%e : tensor<5x5xf32>) -> tensor<5x5xf32>
  return %0, %1 : tensor<5xf32>, tensor<5x5xf32>
}

// CHECK-LABEL: @argmax
// CHECK: hfusion.reduce_with_index {tie_break_left = false{{.*}}<max>
func.func @argmax(%x: tensor<4x9xi32>) -> tensor<4xi32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %all = tensor.empty() : tensor<4x9xi32>
  %places = hfusion.arange strides[%zero, %one] outs(%all : tensor<4x9xi32>) -> tensor<4x9xi32>
  %e = tensor.empty() : tensor<4xi32>
  %0:2 = linalg.reduce ins(%x, %places : tensor<4x9xi32>, tensor<4x9xi32>)
      outs(%e, %e : tensor<4xi32>, tensor<4xi32>) dimensions = [1]
      (%value: i32, %place: i32, %best: i32, %at: i32) {
    %more = arith.cmpi sgt, %value, %best : i32
    %same = arith.cmpi eq, %value, %best : i32
    %later = arith.cmpi sgt, %place, %at : i32
    %tie = arith.andi %same, %later : i1
    %wins = arith.ori %more, %tie : i1
    %larger = arith.maxsi %value, %best : i32
    %winner = arith.select %wins, %place, %at : i32
    linalg.yield %larger, %winner : i32, i32
  }
  return %0#1 : tensor<4xi32>
}

// CHECK-LABEL: @casts
// CHECK: arith.truncf
// CHECK: foothill.convert floor %{{.*}} : f32 to i32
// CHECK-NEXT: arith.trunci
func.func @casts(%x: !tile) -> (tensor<5x9xf16>, tensor<5x9xi8>) {
  %halves = tensor.empty() : tensor<5x9xf16>
  %0 = hfusion.cast ins(%x : !tile) outs(%halves : tensor<5x9xf16>) -> tensor<5x9xf16>
  %bytes = tensor.empty() : tensor<5x9xi8>
  %1 = hfusion.cast {round_mode = #hfusion.round_mode<floor>} ins(%x : !tile)
      outs(%bytes : tensor<5x9xi8>) -> tensor<5x9xi8>
  return %0, %1 : tensor<5x9xf16>, tensor<5x9xi8>
}
