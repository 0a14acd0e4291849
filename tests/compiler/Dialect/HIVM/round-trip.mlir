// Each line that holds an hivm op is written as it prints, and must come back unchanged.
// RUN: foothill-opt %s -mlir-print-op-generic | foothill-opt --emit-bytecode | foothill-opt \
// RUN:   | sed -e 's/%%[a-z0-9_]*/%%/g' | grep hivm.hir | tr -d ' ' > %t.printed
// RUN: grep -v '^//' %s | sed -e 's/%%[a-z0-9_]*/%%/g' -e 's/!v/tensor<4x8xf32>/g' \
// RUN:   -e 's/!m/memref<4x8xf32>/g' -e 's/!i/tensor<4x8xi32>/g' | grep hivm.hir | tr -d ' ' > %t.written
// RUN: diff %t.written %t.printed

!v = tensor<4x8xf32>
!i = tensor<4x8xi32>
!m = memref<4x8xf32>

func.func @state(%word: i64, %m: !m, %v: !v, %n: index) {
  %0 = hivm.hir.get_sub_block_idx -> i64
  hivm.hir.set_ffts_base_addr %word
  hivm.hir.set_atomic kind = <add> [type = f32]
  hivm.hir.set_ctrl true at ctrl[48]
  hivm.hir.dcci(<all_cache_lines>, <out>, %m : !m)
  hivm.hir.debug {debugtype = "print", hex = false, prefix = "v"} %v : !v
  %1 = hivm.hir.pointer_cast(%word, %0) [%n] : memref<?xf16, #hivm.address_space<ub>>
  %2 = hivm.hir.bitcast %v : !v -> !i
  %3 = hivm.hir.convert_layout %v output_shape [1, 1, 16, 8] {dstLayout = #hivm.data_layout<zN, fractalSizes = [16, 8]>, srcLayout = #hivm.data_layout<ND>} : (!v) -> tensor<1x1x16x8xf32>
  return
}

func.func @flags(%id: i64, %locks: memref<?xi8>) {
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID3>]
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, %id]
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.sync_block[<ALL_VECTOR>, 14 : i16] tvector_pipe = <PIPE_MTE3>
  hivm.hir.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_MTE2>] flag = 5 ffts_base_addr = %id
  hivm.hir.sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_MTE2>] flag = %id sync_instr_mode = <INTER_BLOCK_SYNCHRONIZATION>
  %lock = hivm.hir.create_sync_block_lock from %locks : from memref<?xi8> to memref<1xi64>
  hivm.hir.sync_block_lock lock_var(%lock : memref<1xi64>)
  return
}

func.func @transfers(%m: !m, %v: !v, %x: f32, %n: index, %c: i1) {
  hivm.hir.load ins(%m : !m) outs(%m : !m) pad_mode = <PadValue> pad_value = %x : f32 left_padding_num = %n : index init_out_buffer = true init_condition = %c : i1 eviction_policy = <EvictLast>
  hivm.hir.store ins(%v : !v) outs(%m : !m) atomic = <max>
  %0 = hivm.hir.copy ins(%v : !v) outs(%v : !v) -> !v
  hivm.hir.nd2nz {dst_continuous} ins(%m : !m) outs(%m : !m) init_out_buffer = true pad_value = %x : f32
  hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2dn>, pre_relu = #hivm.fixpipe_pre_relu_mode<NORMAL_RELU>} ins(%m : !m) outs(%m : !m) quant_scale = %x : f32 dual_dst_mode = <ROW_SPLIT> unit_flag_mode([#hivm.unit_flag<ENABLED_WITH_UPDATE>]) unit_flag_cond(%c)
  hivm.hir.atomic_cas ins(%m, %m : !m, !m) outs(%m : !m)
  %1 = hivm.hir.atomic_rmw ins(%v : !v) outs(%m : !m) atomic_kind = <umax> -> !v
  return
}

func.func @vectors(%v: !v, %i: !i, %m: !m, %x: f32, %n: index, %row: tensor<1x8xf32>,
                   %at: tensor<1x8xi32>, %bits: tensor<4x8xi1>, %t: tensor<8x4xf32>) {
  hivm.hir.vexp ins(%m : !m) outs(%m : !m) temp_buffer(%m : !m)
  %0 = hivm.hir.vadd ins(%v, %row : !v, tensor<1x8xf32>) outs(%v : !v) broadcast = [0] -> !v
  %1 = hivm.hir.vabs ins(%t : tensor<8x4xf32>) outs(%v : !v) transpose = [1, 0] -> !v
  %2 = hivm.hir.vcast ins(%v : !v) outs(%i : !i) round_mode = <floor> cast = <cast_unsigned> -> !i
  %3 = hivm.hir.vshr ins(%i, %i : !i, !i) outs(%i : !i) round : false is_signed : false -> !i
  %4 = hivm.hir.vcmp ins(%v, %x : !v, f32) outs(%bits : tensor<4x8xi1>) compare_mode = <le> -> tensor<4x8xi1>
  %5 = hivm.hir.vbrc ins(%row : tensor<1x8xf32>) outs(%v : !v) broadcast_dims = [0] -> !v
  %6 = hivm.hir.vreduce <prod> ins(%v : !v) outs(%row : tensor<1x8xf32>) reduce_dims = [0] -> tensor<1x8xf32>
  %7 = hivm.hir.vtranspose ins(%t : tensor<8x4xf32>) outs(%v : !v) permutation = [1, 0] -> !v
  %8 = hivm.hir.varange offset[%n] strides[%n, %n] outs(%i : !i) -> !i
  %9 = hivm.hir.vpad ins(%row : tensor<1x8xf32>) outs(%v : !v) low[%n, 0] high[1, 0] pad_value %x : f32 -> !v
  %a = hivm.hir.vgather ins(%v : !v) indices(%i : !i) outs(%v : !v) gather_axis = 0 -> !v
  %b = hivm.hir.vcumsum ins(%v : !v) outs(%v : !v) cum_dims = [1] reverse = true -> !v
  %c = hivm.hir.vsort ins(%v : !v) outs(%v : !v) descending = true sort_axis = -1 -> !v
  return
}

func.func @products(%v: !v, %s: tensor<8x8xf32>, %c: i1, %n: index, %w: i64) {
  %0 = hivm.hir.mmadL1 {b_transpose} ins(%v, %v, %c, %n, %n, %n, %v : !v, !v, i1, index, index, index, !v) outs(%v : !v) sync_related_args(%w, %w, %w, %w, %w, %w, %w : i64, i64, i64, i64, i64, i64, i64) -> !v
  %1 = hivm.hir.matmul ins(%v, %s : !v, tensor<8x8xf32>) outs(%v : !v) bias = %v : !v b_transpose swizzle_offset = %w : i64 -> !v
  %2 = hivm.hir.Conv1dL1 {groups = 1 : i32, padding = 2 : i32} ins(%v, %v, %c : !v, !v, i1) outs(%v : !v) -> !v
  return
}

func.func @irregular(%m: !m, %v: !v, %i: !i, %w: i64) {
  %0 = hivm.hir.gather_load ins(%m : !m, %i : !i, %w : i64) outs(%v : !v) {cache = #hivm.cache_modifier<cg>} -> !v
  hivm.hir.stride_store ins(%v : !v) outs(%m : !m) offset(%w : i64) strides([%w, %w : i64, i64]) numels([%w, %w : i64, i64])
  %1 = hivm.hir.custom_macro {slots = [#hivm.sync_event_slot<#hivm.pipe<PIPE_M>, #hivm.pipe<PIPE_FIX>, wait, #hivm.event<EVENT_ID1>>]} "mine" ins(%v : !v) outs(%v : !v) tmps(%m : !m) -> !v sync_related_args(%w : i64)
  return
}
