#pragma once

#include <filesystem>
#include <fstream>
#include <list>
#include <sstream>
#include <vector>

namespace foothill::cli {

/// The files that a command writes. Each goes to a temporary beside its place, and all take their
/// names in `commit`, so that a failure or an interrupt leaves the old ones as they were.
class OutputFiles {
public:
  /// No output may replace one of `inputs`.
  explicit OutputFiles(std::vector<std::filesystem::path> inputs) : inputs(std::move(inputs)) {}
  OutputFiles(const OutputFiles &) = delete;
  ~OutputFiles();

  /// "-" is standard output. Throws InputError if the file cannot be written.
  std::ostream &open(const std::filesystem::path &path);
  /// Makes a folder and those above it. They are removed again unless `commit` is reached.
  void makeFolder(const std::filesystem::path &path);
  void commit();

  bool usesStandardOutput() const;

private:
  struct File {
    std::filesystem::path path;
    /// Empty for a device or a pipe, which cannot be replaced: `held` is written to it at the end.
    std::string temporary;
    std::ofstream stream;
    std::ostringstream held;
  };

  std::vector<std::filesystem::path> inputs;
  std::list<File> files;
  std::vector<std::filesystem::path> newFolders;
};

} // namespace foothill::cli
