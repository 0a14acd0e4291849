// RUN: foothill-opt %s -canonicalize | FileCheck %s

// Work on tensors goes when its result is unused; work on memory, and atomics, stay.
// CHECK-LABEL: func @unused
// CHECK-NEXT: hivm.hir.vln
// CHECK-NEXT: atomic = <add>
// CHECK-NEXT: annotation.mark
// CHECK-NEXT: return
func.func @unused(%t: tensor<4xf32>, %m: memref<4xf32>, %address: i64) {
  %0 = hivm.hir.vexp ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  %1 = hivm.hir.load ins(%m : memref<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  %2 = hivm.hir.pointer_cast(%address) : memref<4xf32>
  hivm.hir.vln ins(%m : memref<4xf32>) outs(%m : memref<4xf32>)
  %3 = hivm.hir.store ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) atomic = <add>
      -> tensor<4xf32>
  annotation.mark %t {kept} : tensor<4xf32>
  return
}
