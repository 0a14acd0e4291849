#pragma once

#include "models/DType.h"

#include <memory>
#include <vector>

namespace foothill {

using Shape = std::vector<int64_t>;

/// A dense row-major array on the host. Copies share their bytes. An i1 takes a byte.
struct Tensor {
  DType type = DType::F32;
  Shape shape;
  std::shared_ptr<std::byte[]> storage;
  bool readOnly = false; ///< A launch that would write it is refused.

  /// Costs no memory until it is touched. Throws InputError if it is too large.
  static Tensor zeros(DType type, Shape shape);
  static Tensor scalar(DType type, uint64_t bits);
  /// On the caller's bytes, which must outlive it.
  static Tensor borrow(DType type, Shape shape, void *data, bool readOnly = false);

  std::byte *data() const { return storage.get(); }
  uint64_t bytes() const;
  uint64_t elementCount() const { return bytes() / byteWidth(type); }
  /// An element as a register holds it.
  uint64_t bitsAt(int64_t index) const;
  Tensor clone() const;
};

struct View;

/// A copy of what a view or a register holds.
Tensor copyOf(const View &view);

} // namespace foothill
