// A few tokens times a large weight matrix, as in decoding.
!left = tensor<16x4096xbf16>
!right = tensor<4096x11008xbf16>
!product = tensor<16x11008xbf16>

func.func @matmul_thin(%a: !left, %b: !right) -> !product {
  %empty = tensor.empty() : !product
  %c = linalg.matmul ins(%a, %b : !left, !right) outs(%empty : !product) -> !product
  return %c : !product
}
