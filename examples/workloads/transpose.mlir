// A transpose, which DMA alone cannot do at speed.
!matrix = tensor<4096x4096xf16>

func.func @transpose(%x: !matrix) -> !matrix {
  %empty = tensor.empty() : !matrix
  %y = linalg.transpose ins(%x : !matrix) outs(%empty : !matrix) permutation = [1, 0]
  return %y : !matrix
}
