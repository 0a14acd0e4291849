// RUN: foothill-opt %s -foothill-generalize=only-missing-hivm -foothill-convert-generics \
// RUN:   | FileCheck %s --implicit-check-not=linalg.generic
// RUN: foothill run %s --entry elementwise --verify
// RUN: foothill run %s --entry reductions --verify
// RUN: foothill run %s --entry scalars --verify

#ub = #hivm.address_space<ub>
!cube = memref<3x5x16xf32, #ub>
!turned = memref<16x3xf32, #ub>
!point = memref<f32, #ub>
#all = affine_map<(i, j, k) -> (i, j, k)>
#turned = affine_map<(i, j, k) -> (k, i)>

// CHECK-LABEL: @elementwise
// CHECK: vtranspose {{.*}} permutation = [2, 1, 0]
// CHECK: vsub {{.*}} broadcast = [1]
// CHECK: vdiv ins(%{{.*}} : f32,
// A comparison takes its scalar second.
// CHECK: vcmp {{.*}} f32) {{.*}} compare_mode = <gt>
// CHECK: vsel
func.func @elementwise(%x: memref<3x5x16xf32>, %w: memref<16x3xf32>, %s: f32) {
  %a = memref.alloc() : !cube
  %b = memref.alloc() : !turned
  %mask = memref.alloc() : memref<3x5x16xi1, #ub>
  hivm.hir.load ins(%x : memref<3x5x16xf32>) outs(%a : !cube)
  hivm.hir.load ins(%w : memref<16x3xf32>) outs(%b : !turned)
  linalg.generic {indexing_maps = [#turned, #all],
                  iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%b : !turned) outs(%a : !cube) {
  ^bb0(%in: f32, %out: f32):
    %r = arith.subf %in, %out : f32
    linalg.yield %r : f32
  }
  linalg.map ins(%a : !cube) outs(%a : !cube) (%in: f32) {
    %r = arith.divf %s, %in : f32
    linalg.yield %r : f32
  }
  linalg.map ins(%a : !cube) outs(%mask : memref<3x5x16xi1, #ub>) (%in: f32) {
    %r = arith.cmpf olt, %s, %in : f32
    linalg.yield %r : i1
  }
  linalg.map ins(%mask, %a : memref<3x5x16xi1, #ub>, !cube) outs(%a : !cube) (%m: i1, %in: f32) {
    %r = arith.select %m, %s, %in : f32
    linalg.yield %r : f32
  }
  hivm.hir.store ins(%a : !cube) outs(%x : memref<3x5x16xf32>)
  return
}

// CHECK-LABEL: @reductions
// The old contents count, and they are in another order.
// CHECK: vreduce <sum> {{.*}} reduce_dims = [1]
// CHECK: vtranspose
// CHECK: vadd
// The fill with the identity goes.
// CHECK-NOT: vbrc
// CHECK: vreduce <max> {{.*}} reduce_dims = [0, 1, 2]
// CHECK-NOT: vmax
// CHECK: return
func.func @reductions(%x: memref<3x5x16xf32>, %sums: memref<16x3xf32>, %top: memref<f32>) {
  %a = memref.alloc() : !cube
  %b = memref.alloc() : !turned
  %c = memref.alloc() : !point
  hivm.hir.load ins(%x : memref<3x5x16xf32>) outs(%a : !cube)
  hivm.hir.load ins(%sums : memref<16x3xf32>) outs(%b : !turned)
  linalg.generic {indexing_maps = [#all, #turned],
                  iterator_types = ["parallel", "reduction", "parallel"]}
      ins(%a : !cube) outs(%b : !turned) {
  ^bb0(%in: f32, %out: f32):
    %r = arith.addf %out, %in : f32
    linalg.yield %r : f32
  }
  %lowest = arith.constant 0xFF800000 : f32
  linalg.fill ins(%lowest : f32) outs(%c : !point)
  linalg.reduce { arith.maximumf } ins(%a : !cube) outs(%c : !point) dimensions = [0, 1, 2]
  hivm.hir.store ins(%b : !turned) outs(%sums : memref<16x3xf32>)
  hivm.hir.store ins(%c : !point) outs(%top : memref<f32>)
  return
}

// CHECK-LABEL: @scalars
// CHECK: varange offset[%arg1]
// CHECK: vbrc ins(%arg2 : i32)
// CHECK: vxor
func.func @scalars(%y: memref<4x8xi32>, %first: index, %key: i32) {
  %a = memref.alloc() : memref<4x8xi32, #ub>
  linalg.map outs(%a : memref<4x8xi32, #ub>) () {
    %i = linalg.index 0 : index
    %shifted = arith.addi %i, %first : index
    %r = arith.index_cast %shifted : index to i32
    linalg.yield %r : i32
  }
  linalg.map ins(%a : memref<4x8xi32, #ub>) outs(%a : memref<4x8xi32, #ub>) (%in: i32) {
    %r = arith.xori %key, %in : i32
    linalg.yield %r : i32
  }
  hivm.hir.store ins(%a : memref<4x8xi32, #ub>) outs(%y : memref<4x8xi32>)
  return
}
