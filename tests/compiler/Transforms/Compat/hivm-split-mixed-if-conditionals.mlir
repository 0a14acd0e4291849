// RUN: bishengir-opt %s -hivm-split-mixed-if-conditionals -o %t && FileCheck %s < %t
// RUN: same-values %s %t --arg 0=1
// RUN: same-values %s %t --arg 0=0

!gm16x16xf16 = memref<16x16xf16, #hivm.address_space<gm>>
!gm16x16xf32 = memref<16x16xf32, #hivm.address_space<gm>>
!l1_16x16xf16 = memref<16x16xf16, #hivm.address_space<cbuf>>
!l0c16x16xf32 = memref<16x16xf32, #hivm.address_space<cc>>
!ub16x16xf32 = memref<16x16xf32, #hivm.address_space<ub>>

// CHECK-LABEL: @buffers
// CHECK: scf.if
// CHECK: hivm.hir.fixpipe
// CHECK-NEXT: } {hivm.cube_only}
// CHECK-NEXT: scf.if
// CHECK: hivm.hir.store
// CHECK-NEXT: } {hivm.vec_only}
// CHECK-NEXT: scf.if
// CHECK-NEXT: } else {
// CHECK-NEXT: hivm.hir.vbrc
func.func @buffers(%wanted: i1, %x: !gm16x16xf16, %y: !gm16x16xf32) {
  %true = arith.constant true
  %c16 = arith.constant 16 : index
  scf.if %wanted {
    %factor = memref.alloc() : !l1_16x16xf16
    %sum = memref.alloc() : !l0c16x16xf32
    %between = memref_ext.alloc_workspace() : !gm16x16xf32
    %tile = memref.alloc() : !ub16x16xf32
    hivm.hir.nd2nz ins(%x : !gm16x16xf16) outs(%factor : !l1_16x16xf16)
    hivm.hir.mmadL1 ins(%factor, %factor, %true, %c16, %c16, %c16 : !l1_16x16xf16, !l1_16x16xf16, i1, index, index, index)
        outs(%sum : !l0c16x16xf32)
    hivm.hir.fixpipe {enable_nz2nd} ins(%sum : !l0c16x16xf32) outs(%between : !gm16x16xf32)
    hivm.hir.load ins(%between : !gm16x16xf32) outs(%tile : !ub16x16xf32)
    hivm.hir.vabs ins(%tile : !ub16x16xf32) outs(%tile : !ub16x16xf32)
    hivm.hir.store ins(%tile : !ub16x16xf32) outs(%y : !gm16x16xf32)
  } else {
    %one = arith.constant 1.0 : f32
    %ones = memref.alloc() : !ub16x16xf32
    hivm.hir.vbrc ins(%one : f32) outs(%ones : !ub16x16xf32)
    hivm.hir.store ins(%ones : !ub16x16xf32) outs(%y : !gm16x16xf32)
  }
  return
}

// CHECK-LABEL: @tensors
// CHECK: %[[PRODUCT:.*]] = scf.if
// CHECK: } {hivm.cube_only}
// CHECK: hivm.hir.vabs ins(%[[PRODUCT]]
// CHECK: } {hivm.vec_only}
func.func @tensors(%wanted: i1, %x: tensor<16x16xf16>, %y: tensor<16x16xf32>) -> tensor<16x16xf32> {
  %true = arith.constant true
  %c16 = arith.constant 16 : index
  %0 = scf.if %wanted -> tensor<16x16xf32> {
    %1 = hivm.hir.mmadL1 ins(%x, %x, %true, %c16, %c16, %c16 : tensor<16x16xf16>, tensor<16x16xf16>, i1, index, index, index)
        outs(%y : tensor<16x16xf32>) -> tensor<16x16xf32>
    %2 = hivm.hir.vabs ins(%1 : tensor<16x16xf32>) outs(%y : tensor<16x16xf32>) -> tensor<16x16xf32>
    scf.yield %2 : tensor<16x16xf32>
  } else {
    scf.yield %y : tensor<16x16xf32>
  }
  return %0 : tensor<16x16xf32>
}
