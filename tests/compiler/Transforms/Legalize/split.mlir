// RUN: foothill-opt %s -foothill-legalize 2>%t.remarks | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK < %t.remarks
// RUN: foothill run %s --entry axes --verify
// RUN: foothill run %s --entry variance --verify
// RUN: foothill run %s --entry positions --verify
// RUN: foothill run %s --entry remainder --verify

#all = affine_map<(i, j) -> (i, j)>
#rows = affine_map<(i, j) -> (i)>
#columns = affine_map<(i, j) -> (j)>

// Each op runs over the axes that its operands have, and the scalar one before them all.
// CHECK-LABEL: @axes
// CHECK: math.exp %{{.*}} : f32
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<5xf32>)
// CHECK: arith.mulf
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<70xf32>)
// CHECK: math.absf
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<5x70xf32>)
// CHECK: arith.subf
func.func @axes(%r: tensor<5xf32>, %c: tensor<70xf32>, %s: f32) -> tensor<5x70xf32> {
  %empty = tensor.empty() : tensor<5x70xf32>
  %y = linalg.generic {indexing_maps = [#rows, #columns, #all],
                       iterator_types = ["parallel", "parallel"]}
      ins(%r, %c : tensor<5xf32>, tensor<70xf32>) outs(%empty : tensor<5x70xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %scale = math.exp %s : f32
    %scaled = arith.mulf %a, %scale : f32
    %size = math.absf %b : f32
    %difference = arith.subf %scaled, %size : f32
    linalg.yield %difference : f32
  } -> tensor<5x70xf32>
  return %y : tensor<5x70xf32>
}

// CHECK-LABEL: @variance
// CHECK: arith.mulf %{{.*}} : f16
// CHECK: iterator_types = ["parallel", "reduction"]
// CHECK-NEXT: ^bb0
// CHECK-NEXT: arith.addf %{{.*}} : f32
// CHECK-NEXT: linalg.yield
// CHECK: arith.truncf
func.func @variance(%x: tensor<5x700xf16>, %start: tensor<5xf16>) -> tensor<5xf16> {
  %y = linalg.generic {indexing_maps = [#all, #rows], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<5x700xf16>) outs(%start : tensor<5xf16>) {
  ^bb0(%a: f16, %sum: f16):
    %square = arith.mulf %a, %a : f16
    %more = arith.addf %sum, %square : f16
    linalg.yield %more : f16
  } -> tensor<5xf16>
  return %y : tensor<5xf16>
}

// Indices that are known to fit are compared in 32 bits.
// CHECK-LABEL: @positions
// CHECK-NOT: i64
// CHECK: return
func.func @positions(%x: tensor<9x40xf32>) -> tensor<9x40xf32> {
  %zero = arith.constant 0.0 : f32
  %y = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel"]}
      outs(%x : tensor<9x40xf32>) {
  ^bb0(%a: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %edge = affine.apply affine_map<(i) -> (i * 3 + 2)>(%i)
    %inside = arith.cmpi ule, %j, %edge : index
    %kept = arith.select %inside, %a, %zero : f32
    linalg.yield %kept : f32
  } -> tensor<9x40xf32>
  return %y : tensor<9x40xf32>
}

// REMARK-NOT: remark
// REMARK: split.mlir:[[@LINE+7]]:{{.*}} remark: 'arith.remf' giving 'f32' has no vector form
// REMARK-NOT: remark:
func.func @remainder(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %y = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel"]}
      outs(%x : tensor<4x8xf32>) {
  ^bb0(%a: f32):
    %large = math.exp %a : f32
    %rest = arith.remf %large, %a : f32
    linalg.yield %rest : f32
  } -> tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}
