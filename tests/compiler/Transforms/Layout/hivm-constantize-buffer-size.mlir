// RUN: bishengir-opt %s -hivm-constantize-buffer-size -o %t && FileCheck %s < %t
// RUN: same-values %s %t

!gmNxf16 = memref<?xf16, #hivm.address_space<gm>>
!gmNxf32 = memref<?xf32, #hivm.address_space<gm>>
!ubNxf16 = memref<?xf16, #hivm.address_space<ub>>
!ubNxf32 = memref<?xf32, #hivm.address_space<ub>>

// CHECK-LABEL: @dynamic
// CHECK: memref.alloc() : memref<64xf16
// CHECK: memref.alloc() : memref<64xf32
func.func @dynamic(%x: !gmNxf16, %y: !gmNxf32) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : !gmNxf16
  %a = memref.alloc(%n) : !ubNxf16
  annotation.mark %a {buffer_size_in_byte = 128 : i64} : !ubNxf16
  %b = memref.alloc(%n) : !ubNxf32
  annotation.mark %b {buffer_size_in_byte = 256 : i64} : !ubNxf32
  hivm.hir.load ins(%x : !gmNxf16) outs(%a : !ubNxf16)
  hivm.hir.vcast ins(%a : !ubNxf16) outs(%b : !ubNxf32)
  hivm.hir.store ins(%b : !ubNxf32) outs(%y : !gmNxf32)
  return
}

// CHECK-LABEL: @unplaced
// CHECK: memref.alloc(%arg0) : memref<?xf32>
// CHECK: memref.subview %{{.*}} : memref<48xf32> to memref<?xf32
func.func private @unplaced(%n: index) {
  %unbounded = memref.alloc(%n) : memref<?xf32>
  %m = affine.min affine_map<(n) -> (n, 48)>(%n)
  %bounded = memref.alloc(%m) : memref<?xf32>
  hivm.hir.vabs ins(%bounded : memref<?xf32>) outs(%bounded : memref<?xf32>)
  return
}
