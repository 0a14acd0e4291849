// RUN: foothill-opt %s -split-input-file -verify-diagnostics -foothill-decompose-layout-ops -foothill-generalize

func.func private @__hmf_j0_fp32(f32) -> f32
func.func @unknown_builtin(%x: f32) -> f32 {
  // expected-error @below {{the builtin '__hmf_j0_fp32' is not supported}}
  %0 = call @__hmf_j0_fp32(%x) : (f32) -> f32
  return %0 : f32
}

// -----

func.func @wrong_type(%x: tensor<4xi32>) -> tensor<4xi32> {
  // expected-error @below {{is not supported on these element types}}
  %0 = hivm.hir.vexp ins(%x : tensor<4xi32>) outs(%x : tensor<4xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// -----

func.func @wrong_window(%x: tensor<2x9xf16>, %w: tensor<4x2x3xf16>, %y: tensor<4x9xf16>, %c: i1) -> tensor<4x9xf16> {
  // expected-error @below {{has an output shape that its window does not give}}
  %0 = hivm.hir.Conv1dL1 {groups = 1 : i32, padding = 0 : i32}
      ins(%x, %w, %c : tensor<2x9xf16>, tensor<4x2x3xf16>, i1) outs(%y : tensor<4x9xf16>) -> tensor<4x9xf16>
  return %0 : tensor<4x9xf16>
}
