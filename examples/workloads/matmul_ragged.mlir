// A product with a tail on every axis.
!left = tensor<1000x333xf16>
!right = tensor<333x777xf16>
!product = tensor<1000x777xf16>

func.func @matmul_ragged(%a: !left, %b: !right) -> !product {
  %empty = tensor.empty() : !product
  %c = linalg.matmul ins(%a, %b : !left, !right) outs(%empty : !product) -> !product
  return %c : !product
}
