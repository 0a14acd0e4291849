// A linear layer with its activation. The vector cores finish each tile while the cube makes the next.
!input = !torch.vtensor<[4096,4096],f16>
!weights = !torch.vtensor<[4096,4096],f16>
!bias = !torch.vtensor<[4096],f16>
!output = !torch.vtensor<[4096,4096],f16>

func.func @matmul_gelu(%x: !input, %weights: !weights, %bias: !bias) -> !output {
  %one = torch.constant.int 1
  %form = torch.constant.str "tanh"
  %linear = torch.aten.addmm %bias, %x, %weights, %one, %one
      : !bias, !input, !weights, !torch.int, !torch.int -> !output
  %y = torch.aten.gelu %linear, %form : !output, !torch.str -> !output
  return %y : !output
}
