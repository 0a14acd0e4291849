// RUN: foothill-opt %s -hivm-constantize-buffer-size -hivm-enable-stride-align | FileCheck %s
// RUN: foothill-opt %s -hivm-alloc-extra-buffer | FileCheck %s --check-prefix=SCRATCH
// RUN: foothill run %s --entry long_rows --verify
// RUN: foothill-opt %s -hivm-flatten-ops -o %t.mlir
// RUN: FileCheck %s --check-prefix=FLAT < %t.mlir
// RUN: foothill run %t.mlir --entry whole --verify
// RUN: foothill run %s --entry bounded --verify --arg 1=5
// RUN: foothill run %s --entry marked --verify --arg 0=random:7x3
// RUN: foothill run %s --entry by_rows --verify

#ub = #hivm.address_space<ub>

// CHECK-LABEL: @bounded
// CHECK: memref.alloc() : memref<24xf16
func.func @bounded(%x: memref<100xf16>, %n: index) {
  %size = affine.min affine_map<(n) -> (n * 2, 24)>(%n)
  %part = memref.subview %x[0] [%size] [1] : memref<100xf16> to memref<?xf16, strided<[1]>>
  %a = memref.alloc(%size) : memref<?xf16, #ub>
  hivm.hir.load ins(%part : memref<?xf16, strided<[1]>>) outs(%a : memref<?xf16, #ub>)
  hivm.hir.vabs ins(%a : memref<?xf16, #ub>) outs(%a : memref<?xf16, #ub>)
  hivm.hir.store ins(%a : memref<?xf16, #ub>) outs(%part : memref<?xf16, strided<[1]>>)
  return
}

// CHECK-LABEL: @marked
// CHECK: memref.alloc() : memref<64xf32
func.func @marked(%x: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %x, %c0 : memref<?x?xf32>
  %columns = memref.dim %x, %c1 : memref<?x?xf32>
  %a = memref.alloc(%rows, %columns) : memref<?x?xf32, #ub>
  annotation.mark %a {buffer_size_in_byte = 256} : memref<?x?xf32, #ub>
  hivm.hir.load ins(%x : memref<?x?xf32>) outs(%a : memref<?x?xf32, #ub>)
  hivm.hir.vabs ins(%a : memref<?x?xf32, #ub>) outs(%a : memref<?x?xf32, #ub>)
  hivm.hir.store ins(%a : memref<?x?xf32, #ub>) outs(%x : memref<?x?xf32>)
  return
}

// CHECK-LABEL: @by_rows
// CHECK: memref.alloc() : memref<6x16xf32
// CHECK: memref.alloc() : memref<6x1xf32
func.func @by_rows(%x: memref<6x9xf32>, %y: memref<6x1xf32>) {
  %a = memref.alloc() : memref<6x9xf32, #ub>
  %b = memref.alloc() : memref<6x1xf32, #ub>
  hivm.hir.load ins(%x : memref<6x9xf32>) outs(%a : memref<6x9xf32, #ub>)
  hivm.hir.vreduce <sum> ins(%a : memref<6x9xf32, #ub>) outs(%b : memref<6x1xf32, #ub>)
      reduce_dims = [1]
  hivm.hir.store ins(%b : memref<6x1xf32, #ub>) outs(%y : memref<6x1xf32>)
  return
}

// CHECK-LABEL: @whole
// CHECK: memref.alloc() : memref<6x9xf32
// FLAT-LABEL: @whole
// FLAT: vmul ins(%{{.*}} : memref<54xf32
func.func @whole(%x: memref<6x9xf32>) {
  %a = memref.alloc() : memref<6x9xf32, #ub>
  hivm.hir.load ins(%x : memref<6x9xf32>) outs(%a : memref<6x9xf32, #ub>)
  hivm.hir.vmul ins(%a, %a : memref<6x9xf32, #ub>, memref<6x9xf32, #ub>)
      outs(%a : memref<6x9xf32, #ub>)
  hivm.hir.store ins(%a : memref<6x9xf32, #ub>) outs(%x : memref<6x9xf32>)
  return
}

// Rows of one repeat are folded in place, and longer ones are halved into scratch.
// SCRATCH-NOT: temp_buffer
// SCRATCH-LABEL: @long_rows
// SCRATCH: vreduce {{.*}} temp_buffer(%{{.*}} : memref<1024xf32
func.func @long_rows(%x: memref<4x512xf32>, %y: memref<4x1xf32>) {
  %a = memref.alloc() : memref<4x512xf32, #ub>
  %b = memref.alloc() : memref<4x1xf32, #ub>
  hivm.hir.load ins(%x : memref<4x512xf32>) outs(%a : memref<4x512xf32, #ub>)
  hivm.hir.vreduce <max> ins(%a : memref<4x512xf32, #ub>) outs(%b : memref<4x1xf32, #ub>)
      reduce_dims = [1]
  hivm.hir.store ins(%b : memref<4x1xf32, #ub>) outs(%y : memref<4x1xf32>)
  return
}
