// hivm's own product on tensors, with an extent that only the run decides.
// RUN: foothill run %s --verify --arg 3=0
// RUN: foothill run %s --verify --arg 3=19 --target Ascend950PR_9589
// RUN: foothill compile %s --emit=hivm -o %t && FileCheck %s < %t

// CHECK: func @kernel_mix_aic
// CHECK: hivm.hir.mmadL1
// CHECK: func @kernel_mix_aiv
func.func @kernel(%a: tensor<24x32xf16>, %start: tensor<24x24xf32>, %out: memref<24x24xf32>,
                  %k: index) {
  %false = arith.constant false
  %c24 = arith.constant 24 : index
  hivm.hir.set_mask_norm
  %0 = hivm.hir.mmadL1 {already_set_real_mkn, b_transpose}
      ins(%a, %a, %false, %c24, %k, %c24
          : tensor<24x32xf16>, tensor<24x32xf16>, i1, index, index, index)
      outs(%start : tensor<24x24xf32>) -> tensor<24x24xf32>
  hivm.hir.store ins(%0 : tensor<24x24xf32>) outs(%out : memref<24x24xf32>)
  return
}
