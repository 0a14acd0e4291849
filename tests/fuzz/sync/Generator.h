// Random HIVM kernels without addresses, each with its meaning as Actions.
#pragma once

#include "tests/fuzz/sync/Machine.h"

#include "llvm/Support/FormatVariadic.h"

#include <random>
#include <set>
#include <string>

namespace foothill::fuzz {

enum class Cores { Vector, Cube, Mixed };

/// A kernel's arguments are values 0 to 2: a matrix of i32, as many bytes again, and an index.
inline constexpr int64_t matrixRows = 32;
inline constexpr int64_t matrixColumns = 64;
inline constexpr int64_t largestArgument = 3;

struct Kernel {
  std::string text;
  Actions actions;
  size_t values = 0;
};

class Generator {
public:
  Generator(std::mt19937_64 &random, Cores cores) : random(random), cores(cores) {}

  Kernel generate();

private:
  /// A value from 0 to `most`.
  struct Index {
    int id = 0;
    int64_t most = 0;
  };

  struct Tile {
    int id = 0;
    int64_t rows = 0;
    int64_t columns = 0;
    std::string space;
    int64_t pitch = 0;   ///< 0 for a whole buffer.
    std::set<int> roots; ///< The buffers that it may be in, if it may be written.
    bool ragged = false; ///< Its rows are counted at run time.

    std::string type() const;
    bool mayAlias(const Tile &other) const;
  };

  struct Scope {
    std::vector<Index> indices;
    std::vector<Tile> tiles;
    std::vector<Tile> factors;
    std::vector<Tile> sums;
  };

  int64_t below(int64_t limit) { return static_cast<int64_t>(random() % limit); }
  bool chance(int percent) { return below(100) < percent; }
  template <typename T>
  T pick(const std::vector<T> &choices) {
    return choices[below(std::ssize(choices))];
  }
  template <typename... Parts>
  void line(const char *format, const Parts &...parts) {
    text += std::string(2 * depth + 2, ' ') + llvm::formatv(format, parts...).str() + '\n';
  }
  void act(Action action) { actions.push_back(std::move(action)); }

  // Values.cpp
  Index constant(int64_t value);
  Index combine(const char *op, Index a, Index b, int64_t most,
                const std::function<int64_t(int64_t, int64_t)> &function);
  Index offset(int64_t most, int64_t unit);
  int condition();
  Tile allocate(int64_t rows, int64_t columns, const std::string &space = "ub");
  Tile slice(const Tile &source, Index row, Index column, int64_t rows, int64_t columns,
             const Index *rowsUsed = nullptr);
  Tile partOf(const Tile &source, int64_t rows, int64_t columns);
  Tile globalTile(int64_t rows, int64_t columns) { return partOf(pick(globals), rows, columns); }
  Tile newTile(int64_t rows, int64_t columns);
  Tile source(int64_t rows, int64_t columns);
  Tile destination(int64_t rows, int64_t columns);

  // Work.cpp
  void move(const char *op, const Tile &from, const Tile &to);
  void compute(const Tile &result, const Tile *first = nullptr);
  void vectorWork();
  void raggedTransfer();
  void scalarWork();
  void cubeWork();
  Tile loadFactor();
  void multiply(const Tile &sum, bool starts);
  void handWrittenSync();
  void onOneVectorCore(const std::function<void()> &work);

  // Generator.cpp
  Actions nested(const std::function<void()> &body);
  void statements(int64_t count);
  void forLoop();
  void whileLoop();
  void branch();
  Tile handOn(const std::vector<Tile> &carried);

  std::mt19937_64 &random;
  Cores cores;
  std::string text;
  Actions actions;
  Scope scope;
  std::vector<Tile> globals;
  std::set<std::string> raisedFlags;
  int values = 0;
  int depth = 0;
  int budget = 0;
};

} // namespace foothill::fuzz
