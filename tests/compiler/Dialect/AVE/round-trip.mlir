// RUN: foothill-opt %s | foothill-opt | FileCheck %s

!f = vector<64xf32>
!p = vector<64xi1>

func.func @scale(%ub: memref<64xf32>, %n: index, %x: f32) {
  // CHECK: %[[MASK:[a-z]+]], %{{.*}} = ave.hir.plt %arg1 : vector<64xi1>, index
  %mask, %left = ave.hir.plt %n : !p, index
  // CHECK: ave.hir.vload <NORM> %arg0[%arg1] : memref<64xf32> into vector<64xf32>
  %0 = ave.hir.vload <NORM> %ub[%n] : memref<64xf32> into !f
  // CHECK: ave.hir.vmuls %{{.*}}, %arg2, %[[MASK]] : vector<64xf32>, f32, vector<64xi1>
  %1 = ave.hir.vmuls %0, %x, %mask : !f, f32, !p
  // CHECK: ave.hir.vcmp <GT> %{{.*}} : vector<64xf32>, vector<64xi1> -> vector<64xi1>
  %2 = ave.hir.vcmp <GT> %0, %1, %mask : !f, !p -> !p
  // CHECK: ave.hir.preg.not <b32> %{{.*}}, %[[MASK]] : vector<64xi1>
  %3 = ave.hir.preg.not <b32> %2, %mask : !p
  // CHECK: ave.hir.vtruncf %{{.*}}, <rint>, false, <part_even>, %[[MASK]]
  %4 = ave.hir.vtruncf %1, <rint>, false, <part_even>, %mask : !f, vector<64xf16>, !p
  // CHECK: ave.hir.masked_store <NORM_B32> %arg0[%arg1], %{{.*}} {way = #ave.func_dist_type<norm>}
  ave.hir.masked_store <NORM_B32> %ub[%n], %3, %1 {way = #ave.func_dist_type<norm>}
      : memref<64xf32>, !p, !f
  return
}
