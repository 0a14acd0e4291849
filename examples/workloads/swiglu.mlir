// silu(gate) * up, the middle of a Llama feed-forward layer.
!matrix = !torch.vtensor<[8192,4096],f16>

func.func @swiglu(%gate: !matrix, %up: !matrix) -> !matrix {
  %open = torch.aten.silu %gate : !matrix -> !matrix
  %y = torch.aten.mul.Tensor %open, %up : !matrix, !matrix -> !matrix
  return %y : !matrix
}
