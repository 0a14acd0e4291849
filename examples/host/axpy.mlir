// y = a * x + y on 4,096 floats. Each block takes 1,024, and the compiler adds the flags.
!global = memref<4096xf32, #hivm.address_space<gm>>
!part = memref<1024xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!local = memref<1024xf32, #hivm.address_space<ub>>

func.func @axpy(%a: f32, %x: !global, %y: !global) attributes {hacc.entry} {
  %block = hivm.hir.get_block_idx -> i64
  %index = arith.index_cast %block : i64 to index
  %size = arith.constant 1024 : index
  %start = arith.muli %index, %size : index
  %xs = memref.subview %x[%start] [1024] [1] : !global to !part
  %ys = memref.subview %y[%start] [1024] [1] : !global to !part
  %left = memref.alloc() : !local
  %right = memref.alloc() : !local
  hivm.hir.load ins(%xs : !part) outs(%left : !local)
  hivm.hir.load ins(%ys : !part) outs(%right : !local)
  hivm.hir.vmul ins(%left, %a : !local, f32) outs(%left : !local)
  hivm.hir.vadd ins(%left, %right : !local, !local) outs(%right : !local)
  hivm.hir.store ins(%right : !local) outs(%ys : !part)
  return
}
