#include "runtime/HostMemory.h"

#include <benchmark/benchmark.h>

int main(int argc, char **argv) {
  foothill::tuneHeap();
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv))
    return 2;
  benchmark::RunSpecifiedBenchmarks();
}
