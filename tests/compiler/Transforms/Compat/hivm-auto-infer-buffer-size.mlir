// RUN: bishengir-opt %s -hivm-auto-infer-buffer-size -o %t && FileCheck %s < %t
// RUN: same-values %s %t --arg 0=random:64

!gmNxf16 = memref<?xf16, #hivm.address_space<gm>>
!gmNxf32 = memref<?xf32, #hivm.address_space<gm>>
!ubNxf16 = memref<?xf16, #hivm.address_space<ub>>
!ubNxf32 = memref<?xf32, #hivm.address_space<ub>>
!ubNxi8 = memref<?xi8, #hivm.address_space<ub>>

// The second buffer has as many elements as the first, each twice as wide.
// CHECK: %[[WIDE:.*]] = memref.alloc(%{{.*}}) : memref<?xf32
// CHECK-NEXT: annotation.mark %[[WIDE]] {buffer_size_in_byte = 256 : i64}
func.func @dynamic(%x: !gmNxf16, %y: !gmNxf32) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : !gmNxf16
  %a = memref.alloc(%n) : !ubNxf16
  annotation.mark %a {buffer_size_in_byte = 128 : i64} : !ubNxf16
  %b = memref.alloc(%n) : !ubNxf32
  hivm.hir.load ins(%x : !gmNxf16) outs(%a : !ubNxf16)
  hivm.hir.vcast ins(%a : !ubNxf16) outs(%b : !ubNxf32)
  hivm.hir.store ins(%b : !ubNxf32) outs(%y : !gmNxf32)
  return
}

// CHECK-LABEL: @guessed
// CHECK: annotation.mark {{.*}} = 64 : i64} : memref<?xi8
func.func private @guessed(%m: index, %n: index) attributes {enable_auto_mark_buffer_size} {
  %a = memref.alloc(%m) : !ubNxf16
  annotation.mark %a {buffer_size_in_byte = 128 : i64} : !ubNxf16
  %b = memref.alloc(%n) : !ubNxi8
  return
}
