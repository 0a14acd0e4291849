// RUN: foothill-opt %s | foothill-opt | FileCheck %s

// CHECK-LABEL: @forms
// CHECK-SAME: !torch.vtensor<[?,3],bf16>, %{{.*}}: !torch.vtensor<*,f32>, %{{.*}}: !torch.vtensor)
func.func @forms(%x: !torch.vtensor<[?, 3],bf16>, %u: !torch.vtensor<*,f32>, %any: !torch.vtensor) {
  // CHECK: torch.constant.int -2
  %int-2 = torch.constant.int -2
  // CHECK: torch.constant.float 0xFFF0000000000000
  %low = torch.constant.float 0xFFF0000000000000
  // CHECK: torch.constant.bool true
  %true = torch.constant.bool true
  // CHECK: torch.constant.str "tanh"
  %how = torch.constant.str "tanh"
  // CHECK: torch.vtensor.literal(dense<[4, 5]> : tensor<2xsi64>) : !torch.vtensor<[2],si64>
  %known = torch.vtensor.literal(dense<[4, 5]> : tensor<2xsi64>) : !torch.vtensor<[2],si64>
  // CHECK: torch.prim.ListConstruct : () -> !torch.list<vtensor>
  %nothing = torch.prim.ListConstruct : () -> !torch.list<vtensor>
  // CHECK: torch.symbolic_int "rows" {max_val = 9 : i64, min_val = 2 : i64} : !torch.int
  %rows = torch.symbolic_int "rows" {min_val = 2, max_val = 9} : !torch.int
  // CHECK: torch.bind_symbolic_shape %arg0, [%{{.*}}], #{{.*}} : !torch.vtensor<[?,3],bf16>
  torch.bind_symbolic_shape %x, [%rows], affine_map<()[s0] -> (s0, 3)> : !torch.vtensor<[?,3],bf16>
  // CHECK: torch.runtime.assert %{{.*}}, "holds"
  torch.runtime.assert %true, "holds"
  // CHECK: torch.derefine %{{.*}} : !torch.int to !torch.optional<int>
  %maybe = torch.derefine %int-2 : !torch.int to !torch.optional<int>
  // CHECK: torch.operator "my.op"(%arg2) : (!torch.vtensor) -> !torch.vtensor<[],unk>
  %own = torch.operator "my.op"(%any) : (!torch.vtensor) -> !torch.vtensor<[],unk>
  // CHECK: torch.aten.frexp.Tensor %arg1 : !torch.vtensor<*,f32> -> !torch.vtensor, !torch.vtensor
  %parts:2 = torch.aten.frexp.Tensor %u : !torch.vtensor<*,f32> -> !torch.vtensor, !torch.vtensor
  return
}
