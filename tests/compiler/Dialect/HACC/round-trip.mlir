// hacc, and the other small dialects that go with hivm.
// RUN: foothill-opt %s | foothill-opt | FileCheck %s

// CHECK: #hacc.target_device_spec<#dlti.dl_entry<"UB_SIZE", 1572864 : i32>>
// CHECK-SAME: #hacc.target<"Ascend910B2">
module attributes {
  dlti.target_system_spec = #dlti.target_system_spec<
      "NPU" : #hacc.target_device_spec<#dlti.dl_entry<"UB_SIZE", 1572864 : i32>>>,
  hacc.target = #hacc.target<"Ascend910B2">
} {
  // CHECK: #hacc.arg_type<workspace>
  // CHECK-SAME: #annotation.filter_passes<"cse">
  // CHECK-SAME: #hacc.tiling_function<@tiles>
  func.func @kernel(%space: memref<?xi8> {hacc.arg_type = #hacc.arg_type<workspace>},
                    %t: tensor<?x4xf32>)
      attributes {annotation.filter_passes = #annotation.filter_passes<"cse">,
                  hacc.tiling_function = #hacc.tiling_function<@tiles>} {
    // CHECK: %rows = symbol.symbolic_int @rows {max_val = 64 : i64, min_val = 1 : i64} : index
    %0 = symbol.symbolic_int @rows {min_val = 1, max_val = 64} : index
    // CHECK: %twice = symbol.symbolic_int @twice{{ ?}}[%rows], affine_map<()[s0] -> (s0 * 2)>
    %1 = symbol.symbolic_int @twice [%0], affine_map<()[s0] -> (s0 * 2)> : index
    // CHECK: symbol.bind_symbolic_shape %arg1, [%rows], affine_map<()[s0] -> (s0, 4)>
    symbol.bind_symbolic_shape %t, [%0], affine_map<()[s0] -> (s0, 4)> : tensor<?x4xf32>
    // CHECK: scope.scope : () -> memref<?xf32> {
    %2 = scope.scope : () -> memref<?xf32> {
      // CHECK: alloc_workspace(%rows) from %arg0 offset = [%twice] : from memref<?xi8> to
      %3 = memref_ext.alloc_workspace(%0) from %space offset = [%1]
          : from memref<?xi8> to memref<?xf32>
      scope.return %3 : memref<?xf32>
    // CHECK: } {no_inline}
    } {no_inline}
    // CHECK: annotation.mark %{{.*}} keys = ["rows"] values = [%rows : index] : memref<?xf32>
    annotation.mark %2 keys = ["rows"] values = [%0 : index] : memref<?xf32>
    return
  }
}
