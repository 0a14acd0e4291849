// RUN: foothill-opt %s -split-input-file -convert-torch-to-hfusion -verify-diagnostics

func.func @unknown(%x: !torch.vtensor<[4],f32>) {
  // expected-error @+1 {{'torch.aten.nonzero' is not supported}}
  %0 = torch.aten.nonzero %x : !torch.vtensor<[4],f32> -> !torch.vtensor<[?,1],si64>
  return
}

// -----

func.func @mismatch(%x: !torch.vtensor<[4],f32>, %y: !torch.vtensor<[3],f32>) {
  // expected-error @+1 {{has extents 3 and 4 that should be equal}}
  %0 = torch.aten.maximum %x, %y : !torch.vtensor<[4],f32>, !torch.vtensor<[3],f32> -> !torch.vtensor<[4],f32>
  return
}

// -----

func.func @axis(%x: !torch.vtensor<[4],f32>) {
  %two = torch.constant.int 2
  // expected-error @+1 {{names axis 2 of 1}}
  %0 = torch.aten.squeeze.dim %x, %two : !torch.vtensor<[4],f32>, !torch.int -> !torch.vtensor<[4],f32>
  return
}

// -----

func.func @declared(%x: !torch.vtensor<[4],f32>) {
  // expected-error @+1 {{gives a tensor<4xf32>, not the !torch.vtensor<[5],f32> that it declares}}
  %0 = torch.aten.exp %x : !torch.vtensor<[4],f32> -> !torch.vtensor<[5],f32>
  return
}

// -----

// expected-error @+1 {{a tensor of known rank and type}}
func.func @unranked(%x: !torch.vtensor<*,f32>) {
  return
}
