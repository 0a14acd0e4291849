// RUN: foothill-opt %s -split-input-file -verify-diagnostics

// expected-error @below {{unknown address space 'l3'; expected gm, ub}}
func.func private @space(memref<4xf32, #hivm.address_space<l3>>)

// -----

func.func @direction(%a: memref<4xf32, #hivm.address_space<ub>>) {
  // expected-error @below {{expects its source in GM, but it is in UB}}
  hivm.hir.load ins(%a : memref<4xf32, #hivm.address_space<ub>>)
      outs(%a : memref<4xf32, #hivm.address_space<ub>>)
  return
}

// -----

func.func @extents(%a: memref<4xf32>, %b: memref<5xf32>) {
  // expected-error @below {{expects a destination of shape [4], but has [5]}}
  hivm.hir.store ins(%a : memref<4xf32>) outs(%b : memref<5xf32>)
  return
}

// -----

func.func @padding(%a: memref<4xf32>) {
  // expected-error @below {{needs a pad_value}}
  hivm.hir.load ins(%a : memref<4xf32>) outs(%a : memref<4xf32>) init_out_buffer = true
  return
}

// -----

func.func @sources(%a: memref<4xf32>) {
  // expected-error @below {{expects 2 sources, but has 1}}
  hivm.hir.vadd ins(%a : memref<4xf32>) outs(%a : memref<4xf32>)
  return
}

// -----

func.func @elements(%a: memref<4xf32>, %x: f16) {
  // expected-error @below {{expects operands of one element type, but has 'f16' and 'f32'}}
  hivm.hir.vmul ins(%a, %x : memref<4xf32>, f16) outs(%a : memref<4xf32>)
  return
}

// -----

func.func @unstated_broadcast(%a: memref<1x4xf32>, %b: memref<2x4xf32>) {
  // expected-error @below {{expects a source of shape [2, 4], but has [1, 4]}}
  hivm.hir.vexp ins(%a : memref<1x4xf32>) outs(%b : memref<2x4xf32>)
  return
}

// -----

func.func @axis(%a: memref<2x4xf32>, %b: memref<2x1xf32>) {
  // expected-error @below {{reduce_dims names axis 2, but the rank is 2}}
  hivm.hir.vreduce <sum> ins(%a : memref<2x4xf32>) outs(%b : memref<2x1xf32>) reduce_dims = [2]
  return
}

// -----

func.func @positions(%a: memref<2x4xf32>, %b: memref<2x1xf32>) {
  // expected-error @below {{expects 2 destinations, but has 1}}
  hivm.hir.vreduce <max_with_index> ins(%a : memref<2x4xf32>) outs(%b : memref<2x1xf32>)
      reduce_dims = [1]
  return
}

// -----

func.func @permutation(%a: memref<4x4xf32>) {
  // expected-error @below {{permutation names axis 0 twice}}
  hivm.hir.vtranspose ins(%a : memref<4x4xf32>) outs(%a : memref<4x4xf32>) permutation = [0, 0]
  return
}

// -----

func.func @depth(%a: memref<4x8xf16>, %c: memref<4x8xf32>) {
  // expected-error @below {{expects a second factor of shape [8, 8], but has [4, 8]}}
  hivm.hir.matmul ins(%a, %a : memref<4x8xf16>, memref<4x8xf16>) outs(%c : memref<4x8xf32>)
  return
}

// -----

func.func @width(%a: tensor<4xf32>) {
  // expected-error @below {{expects element types of one width}}
  %0 = hivm.hir.bitcast %a : tensor<4xf32> -> tensor<4xi16>
  return
}
