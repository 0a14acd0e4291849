// Starts ../bin/foothill under the name TOOL_NAME.
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
  static const char program[] = "/../bin/foothill";
  char path[PATH_MAX + sizeof(program)] = "";
  if (argc > 0 && readlink("/proc/self/exe", path, PATH_MAX) > 0) {
    memcpy(strrchr(path, '/'), program, sizeof(program));
    argv[0] = TOOL_NAME;
    execv(path, argv);
  }
  fprintf(stderr, "error: " TOOL_NAME " cannot start ");
  perror(path);
  return 2;
}
