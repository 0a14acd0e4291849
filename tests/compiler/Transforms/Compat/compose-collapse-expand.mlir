// RUN: bishengir-opt %s -compose-collapse-expand -o %t && FileCheck %s < %t
// RUN: same-values %s %t --arg 0=random:3x5

// CHECK-LABEL: @undone
// CHECK-NOT: _shape
// CHECK: math.absf %arg0
func.func @undone(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %x, %c1 : tensor<?x?xf32>
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %same = tensor.expand_shape %flat [[0, 1]] output_shape [%rows, %columns] : tensor<?xf32> into tensor<?x?xf32>
  %0 = math.absf %same : tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// CHECK-LABEL: @exchanged
// CHECK: memref.expand_shape
func.func private @exchanged(%x: memref<?x?xf32>) -> memref<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %x, %c0 : memref<?x?xf32>
  %columns = memref.dim %x, %c1 : memref<?x?xf32>
  %flat = memref.collapse_shape %x [[0, 1]] : memref<?x?xf32> into memref<?xf32>
  %other = memref.expand_shape %flat [[0, 1]] output_shape [%columns, %rows] : memref<?xf32> into memref<?x?xf32>
  return %other : memref<?x?xf32>
}
