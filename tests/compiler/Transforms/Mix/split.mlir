// One function with work for both cores under one branch, and no synchronisation.
// RUN: foothill-opt %s -hivm-bind-sub-block -hivm-infer-func-core-type -hivm-bind-workspace-arg \
// RUN:   -hivm-insert-infer-task-type-func -hivm-insert-infer-workspace-size-func \
// RUN:   -hivm-split-mix-kernel | FileCheck %s
// RUN: foothill run %s --verify --arg 2=1
// RUN: foothill run %s --verify --arg 2=0

#gm = #hivm.address_space<gm>
!in = memref<32x32xf16, #gm>
!out = memref<32x32xf32, #gm>
!l1 = memref<32x32xf16, #hivm.address_space<l1>>
!l0c = memref<32x32xf32, #hivm.address_space<l0c>>
!ub = memref<32x32xf32, #hivm.address_space<ub>>

// CHECK: module_core_type<MIX>
// CHECK: func @kernel_infer_task_type_function
// CHECK-NEXT: arith.constant 32 : i8
// CHECK: func @kernel_infer_workspace_shape_function
// CHECK-NEXT: arith.constant 4096 : index

// CHECK: func @kernel_mix_aic
// CHECK-NOT: <ub>
// CHECK: scf.if
// CHECK: hivm.hir.fixpipe
// CHECK-NOT: <ub>

// CHECK: func @kernel_mix_aiv
// CHECK-NOT: <cbuf>
// CHECK: get_sub_block_idx
// CHECK-NOT: <cbuf>
// CHECK: scf.if
// CHECK-NOT: <cbuf>
// CHECK: hivm.hir.store ins(%{{.*}} : memref<16x32xf32
func.func @kernel(%in: !in, %out: !out, %wanted: i1) attributes {hacc.entry} {
  %true = arith.constant true
  %c32 = arith.constant 32 : index
  scf.if %wanted {
    %factor = memref.alloc() : !l1
    %sum = memref.alloc() : !l0c
    %between = memref_ext.alloc_workspace() : !out
    %tile = memref.alloc() : !ub
    hivm.hir.nd2nz ins(%in : !in) outs(%factor : !l1)
    hivm.hir.mmadL1 ins(%factor, %factor, %true, %c32, %c32, %c32
                        : !l1, !l1, i1, index, index, index) outs(%sum : !l0c)
    hivm.hir.fixpipe {enable_nz2nd} ins(%sum : !l0c) outs(%between : !out)
    hivm.hir.load ins(%between : !out) outs(%tile : !ub)
    hivm.hir.vabs ins(%tile : !ub) outs(%tile : !ub)
    hivm.hir.store ins(%tile : !ub) outs(%out : !out)
  }
  return
}
