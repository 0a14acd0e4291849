#include "tools/foothill/OutOfMemory.h"

#include "tools/foothill/Options.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Signals.h"

#include <cstdio>
#include <unistd.h>

namespace foothill::cli {
namespace {

pid_t owner = 0;

[[noreturn]] void giveUp() {
  // A child that evaluates the reference has no files of its own, and its parent says what failed.
  if (getpid() == owner) {
    std::fputs("error: this host has too little memory for the run\n", stderr);
    llvm::sys::RunInterruptHandlers();
  }
  _exit(BadInput);
}

} // namespace

void exitWhenOutOfMemory() {
  owner = getpid();
  std::set_new_handler(giveUp);
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) { giveUp(); });
}

} // namespace foothill::cli
