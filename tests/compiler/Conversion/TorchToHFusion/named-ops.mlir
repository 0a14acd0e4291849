// RUN: foothill-opt %s -torch-backend-to-named-op-backend-pipeline | FileCheck %s
// RUN: foothill run %s --entry promoted --verify
// RUN: foothill run %s --entry winner --verify

// CHECK-LABEL: @promoted(%arg0: tensor<7xi32>, %arg1: tensor<5x7xf16>) -> tensor<5x7xf16>
// CHECK: hfusion.cast {{.*}} -> tensor<7xf16>
// CHECK: linalg.broadcast {{.*}} dimensions = [0]
// CHECK: linalg.elemwise_binary {fun = #linalg.binary_fn<mul>}
// CHECK: hfusion.elemwise_unary {fun = #hfusion.unary_fn<relu>}
func.func @promoted(%n: !torch.vtensor<[7],si32>, %x: !torch.vtensor<[5,7],f16>) -> !torch.vtensor<[5,7],f16> {
  %0 = torch.aten.mul.Tensor %n, %x : !torch.vtensor<[7],si32>, !torch.vtensor<[5,7],f16> -> !torch.vtensor<[5,7],f16>
  %1 = torch.aten.relu %0 : !torch.vtensor<[5,7],f16> -> !torch.vtensor<[5,7],f16>
  return %1 : !torch.vtensor<[5,7],f16>
}

// CHECK-LABEL: @winner
// CHECK: hfusion.reduce_with_index {{.*}}<min> {{.*}} dimensions = [1]
func.func @winner(%x: !torch.vtensor<[?,9],f32>) -> !torch.vtensor<[?],si64> {
  %last = torch.constant.int -1
  %false = torch.constant.bool false
  %0:2 = torch.aten.min.dim %x, %last, %false : !torch.vtensor<[?,9],f32>, !torch.int, !torch.bool -> !torch.vtensor<[?],f32>, !torch.vtensor<[?],si64>
  return %0#1 : !torch.vtensor<[?],si64>
}
