// RUN: not foothill-opt %s -hivm-plan-memory 2>&1 | FileCheck %s
// RUN: foothill-opt %s -hivm-plan-memory --target Ascend910B1

// CHECK: unknown-target.mlir:[[@LINE+1]]:1: error: {{.*}}Pentium
module attributes {hacc.target = #hacc.target<"Pentium">} {}
