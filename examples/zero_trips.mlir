// Sums the first n rows. Only the loop waits for the load of the starting values, so the kernel is
// safe unless n is 0.
//   foothill check examples/zero_trips.mlir --sweep n=0,1,2,7
!rows = memref<8x256xf32, #hivm.address_space<gm>>
!row = memref<256xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!global = memref<256xf32, #hivm.address_space<gm>>
!local = memref<256xf32, #hivm.address_space<ub>>

func.func @add_rows(%x: !rows, %total: !global, %n: index) attributes {hacc.entry} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = memref.alloc() : !local
  %term = memref.alloc() : !local
  hivm.hir.load ins(%total : !global) outs(%sum : !local)
  scf.for %i = %c0 to %n step %c1 {
    %row = memref.subview %x[%i, 0] [1, 256] [1, 1] : !rows to !row
    hivm.hir.load ins(%row : !row) outs(%term : !local)
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.vadd ins(%sum, %term : !local, !local) outs(%sum : !local)
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]
  }
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.store ins(%sum : !local) outs(%total : !global)
  return
}
