// The sums of a few long columns, which the cores have to share.
!matrix = tensor<65536x256xf32>
!row = tensor<256xf32>

func.func @column_sum(%x: !matrix) -> !row {
  %row = tensor.empty() : !row
  %sums = linalg.reduce {arith.addf} ins(%x : !matrix) outs(%row : !row) dimensions = [0]
  return %sums : !row
}
