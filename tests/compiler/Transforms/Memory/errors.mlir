// RUN: foothill-opt %s -split-input-file -hivm-plan-memory=keep-slots -verify-diagnostics

!wide = memref<32768xf32, #hivm.address_space<ub>>
!narrow = memref<65536xf16, #hivm.address_space<ub>>
func.func @too_large(%x: f32, %y: f16, %i: index) {
  // expected-error@+2 {{UB overflow in @too_large: it needs 262144 bytes, and Ascend910B1 has 196608}}
  // expected-note@+1 {{live then: 131072 bytes}}
  %a = memref.alloc() : !wide
  // expected-note@+1 {{live then: 131072 bytes}}
  %b = memref.alloc() : !narrow
  memref.store %x, %a[%i] : !wide
  memref.store %y, %b[%i] : !narrow
  memref.store %x, %a[%i] : !wide
  return
}

// -----

!sum = memref<20000xf32, #hivm.address_space<cc>>
func.func @slots(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error@+2 {{L0C overflow}}
    // expected-note@+1 {{live then: 2 x 80000 bytes}}
    %a = memref.alloc() : !sum
    annotation.mark %a {hivm.multi_buffer = 2 : i32} : !sum
  }
  return
}

// -----

func.func @unbounded(%n: index) {
  // expected-error@+1 {{no constant bounds its size}}
  %a = memref.alloc(%n) : memref<?xf32, #hivm.address_space<ub>>
  return
}

// -----

!ub = memref<8xf32, #hivm.address_space<ub>>
func.func @anywhere(%address: i64) {
  // expected-error@+1 {{known only at run time}}
  %given = hivm.hir.pointer_cast(%address) : !ub
  %a = memref.alloc() : !ub
  return
}

// -----

!ub = memref<8xf32, #hivm.address_space<ub>>
func.func @written_when_old(%first: !ub, %n: index) {
  scf.for %i = %n to %n step %n iter_args(%a = %first, %b = %first) -> (!ub, !ub) {
    // expected-error@+1 {{the one from an earlier iteration is still needed}}
    %new = memref.alloc() : !ub
    hivm.hir.vexp ins(%a : !ub) outs(%new : !ub)
    hivm.hir.vexp ins(%new : !ub) outs(%a : !ub)
    // expected-note@+1 {{needed here}}
    scf.yield %b, %new : !ub, !ub
  }
  return
}

// -----

!ub = memref<8xf32, #hivm.address_space<ub>>
func.func @callee() {
  %a = memref.alloc() : !ub
  return
}
func.func @caller() {
  %a = memref.alloc() : !ub
  // expected-error@+1 {{on both sides of a call}}
  call @callee() : () -> ()
  return
}
