// GELU in its tanh form, as PyTorch exports it.
!matrix = !torch.vtensor<[8192,4096],f16>

func.func @gelu(%x: !matrix) -> !matrix {
  %form = torch.constant.str "tanh"
  %y = torch.aten.gelu %x, %form : !matrix, !torch.str -> !matrix
  return %y : !matrix
}
