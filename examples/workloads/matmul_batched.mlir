// Many small products.
!left = tensor<64x512x128xf16>
!right = tensor<64x128x512xf16>
!product = tensor<64x512x512xf16>

func.func @matmul_batched(%a: !left, %b: !right) -> !product {
  %empty = tensor.empty() : !product
  %c = linalg.batch_matmul ins(%a, %b : !left, !right) outs(%empty : !product) -> !product
  return %c : !product
}
