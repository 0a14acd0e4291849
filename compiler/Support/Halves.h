// A kernel for both kinds of core is two functions, which only their names tie together.
#pragma once

#include "models/Architecture.h"

#include "llvm/ADT/Twine.h"

namespace foothill {

/// `core` is Cube or Vector.
inline std::string halfName(llvm::StringRef kernel, CoreKind core) {
  return (kernel + (core == CoreKind::Cube ? "_mix_aic" : "_mix_aiv")).str();
}

/// The core of a function that is half of a kernel.
inline std::optional<CoreKind> halfOf(llvm::StringRef function) {
  for (CoreKind core : {CoreKind::Cube, CoreKind::Vector})
    if (function.ends_with(halfName("", core)))
      return core;
  return std::nullopt;
}

/// The name that both halves go by. That of any other function is its own.
inline llvm::StringRef kernelName(llvm::StringRef function) {
  const std::optional<CoreKind> core = halfOf(function);
  return function.drop_back(core ? halfName("", *core).size() : 0);
}

} // namespace foothill
