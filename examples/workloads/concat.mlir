// Three matrices side by side. No part starts or ends on a 32-byte block.
!left = tensor<8192x1001xf16>
!middle = tensor<8192x2047xf16>
!right = tensor<8192x1029xf16>
!all = tensor<8192x4077xf16>

func.func @concat(%a: !left, %b: !middle, %c: !right) -> !all {
  %y = tensor.concat dim(1) %a, %b, %c : (!left, !middle, !right) -> !all
  return %y : !all
}
