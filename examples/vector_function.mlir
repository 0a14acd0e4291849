// Softmax of eight rows in one vector function of the Ascend 950. Rows of 200 end in a tail.
//   foothill check examples/vector_function.mlir --target Ascend950PR_9589
// Take out the barrier, and the checker names the store and the load that it orders.
!global = memref<8x200xf32, #hivm.address_space<gm>>
!local = memref<8x200xf32, #hivm.address_space<ub>>
!v = vector<64xf32>
!p = vector<64xi1>

func.func private @rows(%x: !local, %y: !local) attributes {hivm.vector_function} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant 8 : index
  %lanes = arith.constant 64 : index
  %length = arith.constant 200 : index
  %store_then_load = arith.constant 1 : i32
  %lowest = arith.constant dense<0xFF800000> : !v
  %zero = arith.constant dense<0.0> : !v
  %all = ave.hir.pge <ALL> : !p
  scf.for %i = %c0 to %rows step %c1 {
    %maxima = scf.for %j = %c0 to %length step %lanes iter_args(%best = %lowest) -> !v {
      %tail = ave.hir.pltm %j, %length : !p
      %in = ave.hir.vload <NORM> %x[%i, %j] : !local into !v
      %larger = ave.hir.vmax %best, %in, %tail : !v, !p
      %merged = ave.hir.vsel %tail, %larger, %best : !p, !v
      scf.yield %merged : !v
    }
    %maximum = ave.hir.reduction <max>, %maxima, %all : !v, !p -> !v
    %shift = ave.hir.vector_broadcast %maximum, %all, true : !v, !p -> !v
    %sums = scf.for %j = %c0 to %length step %lanes iter_args(%sum = %zero) -> !v {
      %tail = ave.hir.pltm %j, %length : !p
      %in = ave.hir.vload <NORM> %x[%i, %j] : !local into !v
      %power = ave.hir.vexpdif %in, %shift, %tail : !v, !p
      ave.hir.masked_store <NORM_B32> %y[%i, %j], %tail, %power : !local, !p, !v
      %more = ave.hir.vadd %sum, %power, %all : !v, !p
      scf.yield %more : !v
    }
    %sum = ave.hir.reduction <add>, %sums, %all : !v, !p -> !v
    %total = ave.hir.vector_broadcast %sum, %all, true : !v, !p -> !v
    ave.hir.membar %store_then_load
    scf.for %j = %c0 to %length step %lanes {
      %tail = ave.hir.pltm %j, %length : !p
      %power = ave.hir.vload <NORM> %y[%i, %j] : !local into !v
      %share = ave.hir.vdiv %power, %total, %tail : !v, !p
      ave.hir.masked_store <NORM_B32> %y[%i, %j], %tail, %share : !local, !p, !v
    }
  }
  return
}

func.func @softmax(%x: !global, %y: !global) attributes {hacc.entry} {
  %input = memref.alloc() : !local
  %output = memref.alloc() : !local
  hivm.hir.load ins(%x : !global) outs(%input : !local)
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  func.call @rows(%input, %output) : (!local, !local) -> ()
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.store ins(%output : !local) outs(%y : !global)
  return
}
