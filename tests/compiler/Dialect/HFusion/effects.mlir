// RUN: foothill-opt %s -canonicalize | FileCheck %s

// An unused op goes if it works on tensors, and stays if it writes memory.
// CHECK-LABEL: @unused
// CHECK-NEXT: hfusion.store
// CHECK-NEXT: return
func.func @unused(%t: tensor<5xf32>, %from: memref<5xf32>, %to: memref<5xf32>) {
  %0 = hfusion.load ins(%t : tensor<5xf32>) outs(%t : tensor<5xf32>) -> tensor<5xf32>
  hfusion.store ins(%from : memref<5xf32>) outs(%to : memref<5xf32>)
  return
}
