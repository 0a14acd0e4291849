// A large square product. The cube accumulates in f32, and rounds once.
!left = tensor<4096x4096xf16>
!right = tensor<4096x4096xf16>
!product = tensor<4096x4096xf16>

func.func @matmul(%a: !left, %b: !right) -> !product {
  %empty = tensor.empty() : !product
  %c = linalg.matmul ins(%a, %b : !left, !right) outs(%empty : !product) -> !product
  return %c : !product
}
