// RUN: bishengir-opt %s -hivm-set-buffer-size -o %t && FileCheck %s < %t
// RUN: same-values %s %t
// RUN: sed 's/mark %%b\(.*\)f32/mark %%a\1f16/' %s | not bishengir-opt -hivm-set-buffer-size 2>&1 \
// RUN:   | FileCheck %s --check-prefix=CONFLICT

!gmNxf16 = memref<?xf16, #hivm.address_space<gm>>
!gmNxf32 = memref<?xf32, #hivm.address_space<gm>>
!ubNxf16 = memref<?xf16, #hivm.address_space<ub>>
!ubNxf32 = memref<?xf32, #hivm.address_space<ub>>

// CHECK: %[[BYTES:.*]] = memref.alloc() : memref<128xi8
// CHECK: memref.view %[[BYTES]]{{.*}} to memref<?xf16
// CHECK-NOT: annotation.mark
// CONFLICT: error: this buffer is marked with both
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
