/* Compiles and runs axpy through Foothill's own API, and prints the summary. */
#include <foothill/foothill.h>

#include <stdio.h>

enum { COUNT = 4096 };

int main(int argc, char **argv) {
  static float x[COUNT], y[COUNT];
  for (int i = 0; i < COUNT; ++i) {
    x[i] = (float)i;
    y[i] = 1;
  }
  float a = 2;
  const int64_t shape[] = {COUNT};
  const foothill_tensor arguments[] = {
      {&a, FOOTHILL_F32, 0, NULL}, {x, FOOTHILL_F32, 1, shape}, {y, FOOTHILL_F32, 1, shape}};
  foothill_options options = FOOTHILL_OPTIONS_INIT;
  options.grid[0] = 4;

  foothill_kernel *kernel = NULL;
  foothill_run *run = NULL;
  if (foothill_compile(argc > 1 ? argv[1] : "axpy.mlir", NULL, &kernel) != FOOTHILL_OK ||
      foothill_launch(kernel, arguments, 3, &options, &run) != FOOTHILL_OK) {
    fputs(foothill_last_error(), stderr);
    return 1;
  }

  int wrong = 0;
  for (int i = 0; i < COUNT; ++i)
    wrong += y[i] != 2 * x[i] + 1;
  printf("%d wrong\n%s", wrong, foothill_run_summary(run));
  foothill_run_free(run);
  foothill_kernel_free(kernel);
  return wrong != 0;
}
