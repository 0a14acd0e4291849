// Each row divided by its root mean square, times a weight for each column.
!matrix = tensor<8192x2048xf32>
!column = tensor<8192xf32>
!row = tensor<2048xf32>

func.func @rms_norm(%x: !matrix, %weight: !row) -> !matrix {
  %length = arith.constant dense<2048.0> : !column
  %epsilon = arith.constant dense<1.0e-6> : !column
  %matrix = tensor.empty() : !matrix
  %column = tensor.empty() : !column
  %squares = arith.mulf %x, %x : !matrix
  %sum = linalg.reduce {arith.addf} ins(%squares : !matrix) outs(%column : !column)
      dimensions = [1]
  %mean = arith.divf %sum, %length : !column
  %safe = arith.addf %mean, %epsilon : !column
  %scale = math.rsqrt %safe : !column
  %scales = linalg.broadcast ins(%scale : !column) outs(%matrix : !matrix) dimensions = [1]
  %weights = linalg.broadcast ins(%weight : !row) outs(%matrix : !matrix) dimensions = [0]
  %normal = arith.mulf %x, %scales : !matrix
  %y = arith.mulf %normal, %weights : !matrix
  return %y : !matrix
}
