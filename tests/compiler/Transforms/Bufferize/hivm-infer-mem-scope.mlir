// RUN: bishengir-opt %s -hivm-infer-mem-scope -o %t && FileCheck %s < %t
// RUN: same-values %s %t

// CHECK: @kernel(%arg0: memref<64xf32, #hivm.address_space<gm>>
// CHECK: memref.alloc() : memref<64xf32, #hivm.address_space<ub>>
func.func @kernel(%x: memref<64xf32>, %y: memref<64xf32>) attributes {hacc.entry} {
  %a = memref.alloc() : memref<64xf32>
  hivm.hir.load ins(%x : memref<64xf32>) outs(%a : memref<64xf32>)
  hivm.hir.vabs ins(%a : memref<64xf32>) outs(%a : memref<64xf32>)
  hivm.hir.store ins(%a : memref<64xf32>) outs(%y : memref<64xf32>)
  memref.dealloc %a : memref<64xf32>
  return
}
