// RUN: foothill-opt %s -hivm-infer-data-layout | FileCheck %s
// RUN: foothill run %s --verify --arg 2=1 --arg 3=8
// RUN: not foothill run %s --arg 2=1 --arg 3=3 2>&1 | FileCheck %s --check-prefix=ASKEW

#gm = #hivm.address_space<gm>
#l1 = #hivm.address_space<l1>
#l0c = #hivm.address_space<l0c>
!slot = memref<20x40xf32, strided<[40, 1], offset: ?>, #l1>
!part = memref<20x24xf32, strided<[40, 1], offset: ?>, #l1>

// CHECK: memref.alloc() : memref<2x5x2x16x8xf32, #hivm.address_space<cbuf>>
// CHECK: memref.alloc() : memref<2x2x16x16xf32, #hivm.address_space<cc>>
// CHECK: hivm.hir.nd2nz {{.*}} outs(%{{.*}} : memref<5x2x16x8xf32
// CHECK: hivm.hir.mmadL1 {{.*}} %c20{{.*}}, %c24, %c20{{.*}} : memref<3x2x16x8xf32
// CHECK: hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>}
// ASKEW: must start at the corner of a fractal
func.func @kernel(%in: memref<20x40xf32, #gm>, %out: memref<20x20xf32, #gm>, %which: index,
                  %column: index) {
  %true = arith.constant true
  %c0 = arith.constant 0 : index
  %slots = memref.alloc() : memref<2x20x40xf32, #l1>
  %sum = memref.alloc() : memref<20x20xf32, #l0c>
  %slot = memref.subview %slots[%which, 0, 0] [1, 20, 40] [1, 1, 1] : memref<2x20x40xf32, #l1> to !slot
  memref.copy %in, %slot : memref<20x40xf32, #gm> to !slot
  %part = memref.subview %slot[0, %column] [20, 24] [1, 1] : !slot to !part
  hivm.hir.mmadL1 {b_transpose} ins(%part, %part, %true, %c0, %c0, %c0
                                    : !part, !part, i1, index, index, index)
      outs(%sum : memref<20x20xf32, #l0c>)
  hivm.hir.fixpipe ins(%sum : memref<20x20xf32, #l0c>) outs(%out : memref<20x20xf32, #gm>)
  return
}
