// RUN: foothill-opt %s -split-input-file -verify-diagnostics

func.func @shapes(%x: memref<5xf32>, %y: memref<6xf16>) {
  // expected-error @+1 {{has 'memref<5xf32>' where the other operands call for 'tensor<6xf32>'}}
  hfusion.cast ins(%x : memref<5xf32>) outs(%y : memref<6xf16>)
  return
}

// -----

func.func @count(%x: memref<5xf32>) {
  // expected-error @+1 {{takes 2 inputs and 1 outputs}}
  hfusion.elemwise_binary ins(%x : memref<5xf32>) outs(%x : memref<5xf32>)
  return
}

// -----

func.func @axis(%x: tensor<5xf32>) {
  // expected-error @+1 {{names axis 1}}
  %0 = hfusion.flip %x : tensor<5xf32> flip_axis = 1 -> tensor<5xf32>
  return
}
