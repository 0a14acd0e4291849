// Softmax over rows that fit in UB.
!matrix = tensor<8192x2048xf32>
!column = tensor<8192xf32>

func.func @softmax(%x: !matrix) -> !matrix {
  %matrix = tensor.empty() : !matrix
  %column = tensor.empty() : !column
  %top = linalg.reduce {arith.maximumf} ins(%x : !matrix) outs(%column : !column) dimensions = [1]
  %tops = linalg.broadcast ins(%top : !column) outs(%matrix : !matrix) dimensions = [1]
  %shifted = arith.subf %x, %tops : !matrix
  %weights = math.exp %shifted : !matrix
  %total = linalg.reduce {arith.addf} ins(%weights : !matrix) outs(%column : !column)
      dimensions = [1]
  %totals = linalg.broadcast ins(%total : !column) outs(%matrix : !matrix) dimensions = [1]
  %y = arith.divf %weights, %totals : !matrix
  return %y : !matrix
}
