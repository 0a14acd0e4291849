#include "tools/foothill/OutputFiles.h"

#include "models/Error.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Signals.h"

#include <csignal>
#include <iostream>

namespace foothill::cli {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannotWrite(const fs::path &path, const std::string &cause) {
  throw InputError("cannot write it: " + cause, {path});
}

bool isStandardOutput(const fs::path &path) { return path == "-" || path == "/dev/stdout"; }

/// A stream does not keep the error that stopped it, so one more byte asks for it again.
std::string causeOfFailure(std::ofstream &stream) {
  stream.clear();
  return stream.put('\n').flush() ? "a write failed" : std::strerror(errno);
}

} // namespace

OutputFiles::~OutputFiles() {
  std::error_code ignored;
  for (const File &file : files)
    if (!file.temporary.empty())
      fs::remove(file.temporary, ignored);
  for (const fs::path &folder : newFolders)
    fs::remove(folder, ignored);
}

std::ostream &OutputFiles::open(const fs::path &path) {
  std::error_code error;
  fs::file_status status = fs::status(path, error);
  if (isStandardOutput(path) || path == "/dev/stderr" || fs::is_other(status))
    return files.emplace_back(path).held;
  if (fs::is_directory(status))
    cannotWrite(path, "it is a folder");
  for (const fs::path &input : inputs)
    if (fs::equivalent(path, input, error))
      cannotWrite(path, "it is an input of this command");
  // Through a link, it is the file behind it that is replaced.
  fs::path place = fs::weakly_canonical(fs::absolute(path), error);
  if (error)
    cannotWrite(path, error.message());
  if (std::ranges::count(files, place, &File::path) > 0)
    cannotWrite(path, "two outputs have this name");

  llvm::SmallString<128> name;
  llvm::sys::fs::createUniquePath(".foothill-%%%%%%%%%%%%", name, /*MakeAbsolute=*/false);
  File &file = files.emplace_back(place, place.parent_path() / name.c_str());
  llvm::sys::RemoveFileOnSignal(file.temporary);
  // That call claims this signal. Without it, a write past `ulimit -f` fails as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  file.stream.open(file.temporary, std::ios::binary);
  if (!file.stream)
    cannotWrite(path, std::strerror(errno));
  if (fs::exists(status))
    fs::permissions(file.temporary, status.permissions(), error);
  return file.stream;
}

void OutputFiles::makeFolder(const fs::path &path) {
  fs::path reached;
  for (const fs::path &part : path) {
    reached /= part;
    std::error_code error;
    if (fs::create_directory(reached, error))
      newFolders.insert(newFolders.begin(), reached);
    else if (!fs::is_directory(reached))
      cannotWrite(reached, fs::exists(reached) ? "it is not a folder" : error.message());
  }
}

void OutputFiles::commit() {
  for (File &file : files) {
    if (isStandardOutput(file.path)) {
      if (!(std::cout << file.held.view() << std::flush) && errno != EPIPE)
        cannotWrite("standard output", std::strerror(errno));
      continue;
    }
    if (file.temporary.empty()) {
      file.stream.open(file.path, std::ios::binary | std::ios::app);
      file.stream << file.held.view();
    }
    if (!file.stream && !file.temporary.empty())
      cannotWrite(file.path, causeOfFailure(file.stream));
    file.stream.close();
    if (!file.stream)
      cannotWrite(file.path, std::strerror(errno));
  }
  for (File &file : files) {
    if (file.temporary.empty())
      continue;
    std::error_code error;
    fs::rename(file.temporary, file.path, error);
    if (error)
      cannotWrite(file.path, error.message());
    llvm::sys::DontRemoveFileOnSignal(std::exchange(file.temporary, {}));
  }
  newFolders.clear();
}

bool OutputFiles::usesStandardOutput() const {
  return std::ranges::any_of(files, isStandardOutput, &File::path);
}

} // namespace foothill::cli
