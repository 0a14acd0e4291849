// RUN: foothill-opt %s | foothill-opt | FileCheck %s

// CHECK-LABEL: @named
// CHECK-SAME: hfusion.fusion_kind = #hfusion.fusion_kind<ANY_PBR>
func.func @named(%x: tensor<3x8xf32>, %n: tensor<3x8xi32>, %v: tensor<3xf32>, %i: tensor<3xi32>,
                 %step: index) attributes {hfusion.fusion_kind = #hfusion.fusion_kind<ANY_PBR>} {
  // CHECK: hfusion.elemwise_unary {fun = #hfusion.unary_fn<sqrt>} ins({{.*}}) -> tensor<3x8xf32>
  %0 = hfusion.elemwise_unary {fun = #hfusion.unary_fn<sqrt>} ins(%x : tensor<3x8xf32>)
      outs(%x : tensor<3x8xf32>) -> tensor<3x8xf32>
  // CHECK: hfusion.reduce_with_index {tie_break_left = false} <min> ins({{.*}}) dimensions = [1] ->
  %1:2 = hfusion.reduce_with_index {tie_break_left = false} <min> ins(%x : tensor<3x8xf32>)
      outs(%v, %i : tensor<3xf32>, tensor<3xi32>) dimensions = [1] -> tensor<3xf32>, tensor<3xi32>
  // CHECK: hfusion.arange offset[%{{.*}}] strides[%{{.*}}] outs(
  %2 = hfusion.arange offset[%step] strides[%step] outs(%i : tensor<3xi32>) -> tensor<3xi32>
  // CHECK: hfusion.deinterleave %{{.*}} channel<all> :
  %3:2 = hfusion.deinterleave %n channel<all> : tensor<3x8xi32> -> tensor<3x4xi32>, tensor<3x4xi32>
  // CHECK: hfusion.cumsum %{{.*}} cum_dims = [0] reverse = false -> tensor<3xf32>
  %4 = hfusion.cumsum %v : tensor<3xf32> cum_dims = [0] reverse = false -> tensor<3xf32>
  // CHECK: mathExt.ldexp
  %5 = mathExt.ldexp %v, %v : tensor<3xf32>
  return
}
