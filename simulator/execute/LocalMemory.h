#pragma once

#include "models/Target.h"
#include "simulator/functional/Views.h"

#include <algorithm>
#include <cstring>
#include <memory>

namespace foothill::execute {

/// The on-chip memories of a core. They start as all ones, which is a NaN of every float type, and
/// cost host memory only as far as they are used.
class LocalMemory {
public:
  /// The largest is set aside at once, since only the first thread's heap is on huge pages.
  LocalMemory(const Target &target, CoreKind kind) : target(target) {
    reach(kind == CoreKind::Cube ? Space::L1 : Space::UB, 0);
  }

  /// The first byte of a memory whose first `end` bytes are about to be used.
  std::byte *reach(Space space, uint64_t end) {
    Bank &bank = banks[static_cast<size_t>(space)];
    if (!bank.data) {
      bank.storage = std::make_unique_for_overwrite<std::byte[]>(target.memory(space).bytes +
                                                                 functional::hostLineBytes);
      bank.data = functional::alignToHostLine(bank.storage.get());
    }
    if (end > bank.poisoned) {
      std::memset(bank.data + bank.poisoned, 0xFF, end - bank.poisoned);
      bank.poisoned = end;
    }
    return bank.data;
  }

private:
  struct Bank {
    std::unique_ptr<std::byte[]> storage;
    std::byte *data = nullptr;
    uint64_t poisoned = 0;
  };

  const Target &target;
  std::array<Bank, enumCount<Space>> banks;
};

} // namespace foothill::execute
