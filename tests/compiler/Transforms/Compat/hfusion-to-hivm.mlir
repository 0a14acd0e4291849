// RUN: bishengir-opt %s -hfusion-to-hivm -o %t && FileCheck %s < %t
// RUN: same-values %s %t
// RUN: bishengir-opt %s -convert-hfusion-to-hivm | FileCheck %s
// RUN: foothill run %s --verify

// CHECK-LABEL: @vector_add
// CHECK-NOT: hfusion
// CHECK: hivm.hir.load ins(%arg0 {{.*}}<gm>>) outs({{.*}}<ub>>)
// CHECK: hivm.hir.load ins(%arg1
// CHECK: hivm.hir.vadd {{.*}}<ub>
// CHECK: hivm.hir.store {{.*}} outs(%arg2
func.func @vector_add(%x: memref<1024xf16>, %y: memref<1024xf16>, %z: memref<1024xf16>) {
  %0 = hfusion.load %x : memref<1024xf16>
  %1 = hfusion.load %y : memref<1024xf16>
  %2 = hfusion.add %0, %1 : tensor<1024xf16>
  hfusion.store %2, %z : memref<1024xf16>
  return
}
