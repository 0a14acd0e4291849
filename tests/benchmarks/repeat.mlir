// Each block squares its own 64 elements, as many times as it is told.
!global = memref<?xf32, #hivm.address_space<gm>>
!part = memref<64xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!local = memref<64xf32, #hivm.address_space<ub>>

func.func @repeat(%x: !global, %times: index) attributes {hacc.entry} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %id = hivm.hir.get_block_idx -> i64
  %block = arith.index_cast %id : i64 to index
  %first = arith.muli %block, %c64 : index
  %own = memref.subview %x[%first] [64] [1] : !global to !part
  scf.for %i = %c0 to %times step %c1 {
    %tile = memref.alloc() : !local
    hivm.hir.load ins(%own : !part) outs(%tile : !local)
    hivm.hir.vmul ins(%tile, %tile : !local, !local) outs(%tile : !local)
    hivm.hir.store ins(%tile : !local) outs(%own : !part)
  }
  return
}
