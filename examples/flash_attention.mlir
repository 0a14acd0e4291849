// Flash attention with an online softmax, in the form that Triton's adapter gives: one program for
// each tile of 128 queries of one head. It names no core, no memory and no synchronisation.
//
// Q, K, V and O are [heads, length, 128], and the grid is (length / 128, heads). The fifth argument
// is 1 for a causal mask, or 0.
//
//   foothill run examples/flash_attention.mlir --grid 4,2,1 --arg 4=1 --verify

!tile = memref<128x128xf16, strided<[128, 1], offset: ?>>
!half = tensor<128x128xf16>
!full = tensor<128x128xf32>
!rows = tensor<128xf32>

func.func private @tile_at(%matrix: memref<?xf16>, %row: i32) -> !tile {
  %c128 = arith.constant 128 : index
  %first = arith.index_cast %row : i32 to index
  %offset = arith.muli %first, %c128 : index
  %tile = memref.reinterpret_cast %matrix to offset: [%offset], sizes: [128, 128], strides: [128, 1]
      : memref<?xf16> to !tile
  return %tile : !tile
}

func.func private @load(%matrix: memref<?xf16>, %row: i32) -> !half {
  %tile = call @tile_at(%matrix, %row) : (memref<?xf16>, i32) -> !tile
  %buffer = memref.alloc() : memref<128x128xf16>
  memref.copy %tile, %buffer : !tile to memref<128x128xf16>
  %loaded = bufferization.to_tensor %buffer restrict writable : memref<128x128xf16>
  return %loaded : !half
}

func.func private @splat(%value: f32) -> !full {
  %empty = tensor.empty() : !full
  %filled = linalg.fill ins(%value : f32) outs(%empty : !full) -> !full
  return %filled : !full
}

func.func private @spread(%perRow: !rows) -> !full {
  %empty = tensor.empty() : !full
  %spread = linalg.broadcast ins(%perRow : !rows) outs(%empty : !full) dimensions = [1]
  return %spread : !full
}

// Q K' / sqrt(128), for the keys from `row` on.
func.func private @scores(%q: !half, %keys: memref<?xf16>, %row: i32) -> !full {
  %zero = arith.constant 0.0 : f32
  %scale = arith.constant 0.0883883476 : f32
  %k = call @load(%keys, %row) : (memref<?xf16>, i32) -> !half
  %empty = tensor.empty() : !half
  %kt = linalg.transpose ins(%k : !half) outs(%empty : !half) permutation = [1, 0]
  %zeros = call @splat(%zero) : (f32) -> !full
  %product = linalg.matmul ins(%q, %kt : !half, !half) outs(%zeros : !full) -> !full
  %scales = call @splat(%scale) : (f32) -> !full
  %scores = arith.mulf %product, %scales : !full
  return %scores : !full
}

// Takes one more tile of keys into the running maximum, sum of weights and weighted sum of values.
func.func private @attend(%scores: !full, %values: memref<?xf16>, %row: i32, %max: !rows,
                          %sum: !rows, %acc: !full) -> (!rows, !rows, !full) {
  %lowest = arith.constant dense<0xFF800000> : !rows
  %zeros = arith.constant dense<0.0> : !rows
  %tileMax = linalg.reduce { arith.maximumf } ins(%scores : !full) outs(%lowest : !rows)
      dimensions = [1]
  %newMax = arith.maximumf %max, %tileMax : !rows
  %maxima = call @spread(%newMax) : (!rows) -> !full
  %shifted = arith.subf %scores, %maxima : !full
  %p = math.exp %shifted : !full
  %tileSum = linalg.reduce { arith.addf } ins(%p : !full) outs(%zeros : !rows) dimensions = [1]
  %drop = arith.subf %max, %newMax : !rows
  %alpha = math.exp %drop : !rows
  %keptSum = arith.mulf %sum, %alpha : !rows
  %newSum = arith.addf %keptSum, %tileSum : !rows
  %alphas = call @spread(%alpha) : (!rows) -> !full
  %keptAcc = arith.mulf %acc, %alphas : !full
  %v = call @load(%values, %row) : (memref<?xf16>, i32) -> !half
  %weights = arith.truncf %p : !full to !half
  %newAcc = linalg.matmul ins(%weights, %v : !half, !half) outs(%keptAcc : !full) -> !full
  return %newMax, %newSum, %newAcc : !rows, !rows, !full
}

// On the diagonal, a query may not see the keys that come after it.
func.func private @hide_future(%scores: !full) -> !full {
  %lowest = arith.constant 0xFF800000 : f32
  %empty = tensor.empty() : tensor<128xi32>
  %positions = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],
                               iterator_types = ["parallel"]} outs(%empty : tensor<128xi32>) {
  ^bb0(%unused: i32):
    %i = linalg.index 0 : index
    %position = arith.index_cast %i : index to i32
    linalg.yield %position : i32
  } -> tensor<128xi32>
  %square = tensor.empty() : tensor<128x128xi32>
  %queries = linalg.broadcast ins(%positions : tensor<128xi32>)
      outs(%square : tensor<128x128xi32>) dimensions = [1]
  %keys = linalg.broadcast ins(%positions : tensor<128xi32>)
      outs(%square : tensor<128x128xi32>) dimensions = [0]
  %visible = arith.cmpi sge, %queries, %keys : tensor<128x128xi32>
  %hidden = call @splat(%lowest) : (f32) -> !full
  %masked = arith.select %visible, %scores, %hidden : tensor<128x128xi1>, !full
  return %masked : !full
}

func.func @flash_attention(%lock: memref<?xi8>, %workspace: memref<?xi8>, %Q: memref<?xf16>,
                           %K: memref<?xf16>, %V: memref<?xf16>, %O: memref<?xf16>, %causal: i32,
                           %tiles: i32, %heads: i32, %gridZ: i32, %tile: i32, %head: i32, %z: i32)
    attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local",
                mix_mode = "mix"} {
  %c0 = arith.constant 0 : i32
  %c128 = arith.constant 128 : i32
  %lowest = arith.constant dense<0xFF800000> : !rows
  %noSum = arith.constant dense<0.0> : !rows
  %noAcc = arith.constant dense<0.0> : !full

  %length = arith.muli %tiles, %c128 : i32
  %headStart = arith.muli %head, %length : i32
  %headEnd = arith.addi %headStart, %length : i32
  %withinHead = arith.muli %tile, %c128 : i32
  %ownRow = arith.addi %headStart, %withinHead : i32
  %isCausal = arith.cmpi ne, %causal, %c0 : i32
  %unmaskedEnd = arith.select %isCausal, %ownRow, %headEnd : i32
  %q = call @load(%Q, %ownRow) : (memref<?xf16>, i32) -> !half

  %before:3 = scf.for %row = %headStart to %unmaskedEnd step %c128
      iter_args(%max = %lowest, %sum = %noSum, %acc = %noAcc) -> (!rows, !rows, !full) : i32 {
    %scores = func.call @scores(%q, %K, %row) : (!half, memref<?xf16>, i32) -> !full
    %next:3 = func.call @attend(%scores, %V, %row, %max, %sum, %acc)
        : (!full, memref<?xf16>, i32, !rows, !rows, !full) -> (!rows, !rows, !full)
    scf.yield %next#0, %next#1, %next#2 : !rows, !rows, !full
  }
  %all:2 = scf.if %isCausal -> (!rows, !full) {
    %scores = func.call @scores(%q, %K, %ownRow) : (!half, memref<?xf16>, i32) -> !full
    %masked = func.call @hide_future(%scores) : (!full) -> !full
    %last:3 = func.call @attend(%masked, %V, %ownRow, %before#0, %before#1, %before#2)
        : (!full, memref<?xf16>, i32, !rows, !rows, !full) -> (!rows, !rows, !full)
    scf.yield %last#1, %last#2 : !rows, !full
  } else {
    scf.yield %before#1, %before#2 : !rows, !full
  }

  %sums = call @spread(%all#0) : (!rows) -> !full
  %mean = arith.divf %all#1, %sums : !full
  %result = arith.truncf %mean : !full to !half
  %out = call @tile_at(%O, %ownRow) : (memref<?xf16>, i32) -> !tile
  bufferization.materialize_in_destination %result in writable %out : (!half, !tile) -> ()
  return
}
