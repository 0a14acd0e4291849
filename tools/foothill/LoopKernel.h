#pragma once

#include "models/Architecture.h"

#include <string>
#include <vector>

namespace foothill::cli {

/// Writes the HIVM text of a kernel that is one loop, on one buffer in GM.
class LoopKernel {
public:
  struct Value {
    std::string name;
    std::string type;
  };
  /// A matrix of f16 in GM. All figures are in elements.
  struct Window {
    int64_t rows = 1;
    int64_t columns = 16;
    int64_t pitch = 0;    ///< 0 for rows that follow one another.
    int64_t perTrip = 0;  ///< How far it moves.
    int64_t perBlock = 0; ///< Likewise.
  };

  LoopKernel(CoreKind core, int64_t trips, int64_t blocks = 1)
      : core(core), trips(trips), blocks(blocks) {}

  /// `space` is as in HIVM: "ub", "cbuf" or "cc".
  Value local(const std::string &space, int64_t address, const std::vector<int64_t> &shape,
              const std::string &element = "f16");
  Value fractal(const std::string &space, int64_t address, int64_t rows, int64_t columns,
                const std::string &element = "f16");
  Value global(const Window &window);
  Value constant(int64_t value, const std::string &type = "index");

  // These add to the loop's body.
  void line(const std::string &text);
  /// `name` may be followed by what stands before the operands.
  void op(const std::string &name, const std::vector<Value> &inputs, const Value &output,
          const std::string &after = "");
  void barrier(Pipe pipe);
  /// Sets a flag and waits for it.
  void order(Pipe from, Pipe to);

  /// With `isHalf`, the function is one of the two of a mixed kernel.
  std::string text(const std::string &name, bool isHalf = false) const;

  const CoreKind core;
  const int64_t trips;
  const int64_t blocks;
  int64_t elements = 16; ///< Of the buffer.

private:
  std::string define(std::string &where, const std::string &indent, const std::string &op);

  std::string setUp;
  std::string body;
  unsigned values = 0;
};

} // namespace foothill::cli
