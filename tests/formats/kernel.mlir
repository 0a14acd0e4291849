// The source of the stored Programs and of the stored tuning.
!factor = tensor<32x32xf16>
!product = tensor<32x32xf32>

func.func @exp_of_product(%a: !factor, %b: !factor) -> !product {
  %empty = tensor.empty() : !product
  %c = linalg.matmul ins(%a, %b : !factor, !factor) outs(%empty : !product) -> !product
  %e = math.exp %c : !product
  return %e : !product
}
