// The command line of `bishengir-compile`. docs/vendor-tools.md describes it.
#pragma once

#include "compiler/Pipelines/Compile.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

namespace foothill::cli {

struct VendorFlags {
  std::string input;
  std::string output;
  std::string target;
  std::string entry;
  CompileOptions compile;
  bool writesProgram = true;
  bool blockifies = false;
  bool printsSize = false;
  bool verifiesEach = false;
  bool allowsUnregistered = false;
  bool refusesGraphs = false; ///< Whether the vendor's compiler would not fuse and tile.
  unsigned blockDim = 0;

  /// By the names of passes.
  llvm::StringMap<std::string> passOptions;
  llvm::StringSet<> skippedPasses;
  std::vector<std::string> printBefore;
  std::vector<std::string> printAfter;
};

/// Notes on standard error each flag that has no effect. Throws InputError.
VendorFlags parseVendorFlags(int argc, char **argv);

} // namespace foothill::cli
