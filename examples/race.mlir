// A hand-written kernel with a bug: nothing makes the store wait for the multiplication.
//   foothill check examples/race.mlir
!global = memref<1024xf32, #hivm.address_space<gm>>
!local = memref<1024xf32, #hivm.address_space<ub>>

func.func @square(%x: !global, %y: !global) attributes {hacc.entry} {
  %input = memref.alloc() : !local
  %output = memref.alloc() : !local
  hivm.hir.load ins(%x : !global) outs(%input : !local)
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.vmul ins(%input, %input : !local, !local) outs(%output : !local)
  hivm.hir.store ins(%output : !local) outs(%y : !global)
  return
}
