// The two dynamic extents of one tensor must not be taken for the same.
// RUN: foothill run %s --arg 0=random:9x4 --verify

func.func @columns(%x: tensor<?x?xf32>) -> (tensor<?x?xf32>, tensor<?xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %x, %c1 : tensor<?x?xf32>
  %plane = tensor.empty(%rows, %columns) : tensor<?x?xf32>
  %column = tensor.empty(%rows) : tensor<?xf32>
  %row = tensor.empty(%columns) : tensor<?xf32>
  %abs = linalg.abs ins(%x : tensor<?x?xf32>) outs(%plane : tensor<?x?xf32>) -> tensor<?x?xf32>
  %tall = linalg.fill ins(%zero : f32) outs(%column : tensor<?xf32>) -> tensor<?xf32>
  %wide = linalg.fill ins(%zero : f32) outs(%row : tensor<?xf32>) -> tensor<?xf32>
  return %abs, %tall, %wide : tensor<?x?xf32>, tensor<?xf32>, tensor<?xf32>
}
