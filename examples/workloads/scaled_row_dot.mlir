// The dot product of each pair of rows, times a scale for that row.
!matrix = tensor<40960x1024xf32>
!column = tensor<40960xf32>

func.func @scaled_row_dot(%scale: !column, %a: !matrix, %b: !matrix) -> !column {
  %column = tensor.empty() : !column
  %products = arith.mulf %a, %b : !matrix
  %dots = linalg.reduce {arith.addf} ins(%products : !matrix) outs(%column : !column)
      dimensions = [1]
  %scaled = arith.mulf %dots, %scale : !column
  return %scaled : !column
}
