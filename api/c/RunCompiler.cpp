#include "api/c/RunCompiler.h"

#include "models/Error.h"

#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <filesystem>
#include <memory>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace foothill::api {
namespace {

std::filesystem::path findProgram() {
  Dl_info library{};
  dladdr(reinterpret_cast<const void *>(&runCompiler), &library);
  std::error_code ignored;
  return std::filesystem::canonical(library.dli_fname, ignored).parent_path() / "../bin/foothill";
}

/// Found on loading, since the library's path may be relative to a folder that the caller leaves.
const std::filesystem::path program = findProgram();

/// A file with no name. Unlike a pipe, it never makes the writer wait.
class Capture {
public:
  Capture() : file(std::tmpfile(), std::fclose) {
    if (!file)
      throw InputError(std::string("cannot make a temporary file: ") + std::strerror(errno));
  }

  int descriptor() const { return fileno(file.get()); }

  std::string contents() const {
    std::string text(lseek(descriptor(), 0, SEEK_END), '\0');
    lseek(descriptor(), 0, SEEK_SET);
    text.resize(std::fread(text.data(), 1, text.size(), file.get()));
    return text;
  }

private:
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> file;
};

} // namespace

std::string runCompiler(const std::vector<std::string> &words) {
  std::vector<const char *> command = {program.c_str()};
  for (const std::string &word : words)
    command.push_back(word.c_str());
  command.push_back(nullptr);

  Capture output, diagnostics;
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, diagnostics.descriptor(), STDERR_FILENO);
  pid_t child = 0;
  int error = posix_spawn(&child, command[0], &files, nullptr, const_cast<char **>(command.data()),
                          environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    throw InputError("cannot run " + program.string() + ": " + std::strerror(error));

  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  std::string bytes = output.contents();
  if (status == 0 && !bytes.empty())
    return bytes;
  std::string said = diagnostics.contents();
  throw std::runtime_error(said.empty() ? "error: " + program.string() + " ended early" : said);
}

} // namespace foothill::api
