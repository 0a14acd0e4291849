// The sum of two large matrices: nothing but memory traffic.
!matrix = tensor<8192x8192xf16>

func.func @add(%a: !matrix, %b: !matrix) -> !matrix {
  %empty = tensor.empty() : !matrix
  %sum = linalg.elemwise_binary {fun = #linalg.binary_fn<add>}
      ins(%a, %b : !matrix, !matrix) outs(%empty : !matrix) -> !matrix
  return %sum : !matrix
}
