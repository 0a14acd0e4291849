// Rotary position embedding of [position, head, feature], pairing the two halves of each head.
!heads = tensor<8192x32x128xf16>
!half = tensor<8192x32x64xf16>
!angles = tensor<8192x64xf16>

func.func @rope(%x: !heads, %cos: !angles, %sin: !angles) -> !heads {
  %half = tensor.empty() : !half
  %low = tensor.extract_slice %x[0, 0, 0] [8192, 32, 64] [1, 1, 1] : !heads to !half
  %high = tensor.extract_slice %x[0, 0, 64] [8192, 32, 64] [1, 1, 1] : !heads to !half
  %c = linalg.broadcast ins(%cos : !angles) outs(%half : !half) dimensions = [1]
  %s = linalg.broadcast ins(%sin : !angles) outs(%half : !half) dimensions = [1]
  %low_c = arith.mulf %low, %c : !half
  %high_s = arith.mulf %high, %s : !half
  %new_low = arith.subf %low_c, %high_s : !half
  %high_c = arith.mulf %high, %c : !half
  %low_s = arith.mulf %low, %s : !half
  %new_high = arith.addf %high_c, %low_s : !half
  %y = tensor.concat dim(2) %new_low, %new_high : (!half, !half) -> !heads
  return %y : !heads
}
