// RUN: bishengir-opt %s -hivm-insert-nz2nd-for-debug -o %t && FileCheck %s < %t
// RUN: foothill run %t --arg 0=3 | FileCheck %s --check-prefix=PRINTED

!gm16x16xf16 = memref<16x16xf16, #hivm.address_space<gm>>
!l1_1x1x16x16xf16 = memref<1x1x16x16xf16, #hivm.address_space<cbuf>>

// CHECK: %[[COPY:.*]] = memref_ext.alloc_workspace() : memref<16x16xf16
// CHECK-NEXT: hivm.hir.nz2nd {{.*}} outs(%[[COPY]]
// CHECK-NEXT: hivm.hir.debug {{.*}} %[[COPY]]
// PRINTED: factor{{.*}}3
func.func @kernel(%x: !gm16x16xf16) {
  %factor = memref.alloc() : !l1_1x1x16x16xf16
  hivm.hir.nd2nz ins(%x : !gm16x16xf16) outs(%factor : !l1_1x1x16x16xf16)
  hivm.hir.debug {debugtype = "print", hex = false, prefix = "factor"} %factor : !l1_1x1x16x16xf16
  return
}
