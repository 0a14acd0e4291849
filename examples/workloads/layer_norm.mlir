// Each row brought to mean 0 and variance 1, then scaled and shifted by column.
!matrix = tensor<8192x2048xf32>
!column = tensor<8192xf32>
!row = tensor<2048xf32>

func.func @layer_norm(%x: !matrix, %weight: !row, %bias: !row) -> !matrix {
  %length = arith.constant dense<2048.0> : !column
  %epsilon = arith.constant dense<1.0e-5> : !column
  %matrix = tensor.empty() : !matrix
  %column = tensor.empty() : !column
  %sum = linalg.reduce {arith.addf} ins(%x : !matrix) outs(%column : !column) dimensions = [1]
  %mean = arith.divf %sum, %length : !column
  %means = linalg.broadcast ins(%mean : !column) outs(%matrix : !matrix) dimensions = [1]
  %centred = arith.subf %x, %means : !matrix
  %squares = arith.mulf %centred, %centred : !matrix
  %spread = linalg.reduce {arith.addf} ins(%squares : !matrix) outs(%column : !column)
      dimensions = [1]
  %variance = arith.divf %spread, %length : !column
  %safe = arith.addf %variance, %epsilon : !column
  %scale = math.rsqrt %safe : !column
  %scales = linalg.broadcast ins(%scale : !column) outs(%matrix : !matrix) dimensions = [1]
  %weights = linalg.broadcast ins(%weight : !row) outs(%matrix : !matrix) dimensions = [0]
  %biases = linalg.broadcast ins(%bias : !row) outs(%matrix : !matrix) dimensions = [0]
  %normal = arith.mulf %centred, %scales : !matrix
  %weighted = arith.mulf %normal, %weights : !matrix
  %y = arith.addf %weighted, %biases : !matrix
  return %y : !matrix
}
