// A quantised product.
!left = tensor<2048x2048xi8>
!right = tensor<2048x2048xi8>
!product = tensor<2048x2048xi32>

func.func @matmul_int8(%a: !left, %b: !right) -> !product {
  %empty = tensor.empty() : !product
  %c = linalg.matmul ins(%a, %b : !left, !right) outs(%empty : !product) -> !product
  return %c : !product
}
