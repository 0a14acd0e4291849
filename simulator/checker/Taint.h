#pragma once

#include "simulator/checker/Findings.h"
#include "simulator/checker/GlobalBuffers.h"

namespace foothill::checker {

/// Some elements of a view, as ranges of their row-major indices. No range spans two rows.
using Elements = std::vector<Range>;

/// Which of an instruction's inputs are registers with undefined values. The last bit stands for
/// all further inputs.
struct UndefinedRegisters {
  uint64_t bits = 0;

  void insert(size_t input) { bits |= uint64_t{1} << std::min<size_t>(input, 63); }
  bool contains(size_t input) const { return bits >> std::min<size_t>(input, 63) & 1; }
};

/// Follows the data that one core computes from bytes which nothing has written. Such data is
/// harmless, as in the padding of a tile, until it reaches an output, an address or a branch.
class Taint {
public:
  Taint(BufferFinder &buffers, Findings &findings) : buffers(buffers), findings(findings) {}

  /// Those of all cores of the block, each of which keeps the shadows of its memories.
  std::array<Taint *, maxBlockCores> owners{};

  /// Makes all on-chip memory undefined again.
  void startBlock();
  /// Leaves the sources of what it stored in GM where later launches find them.
  void finishLaunch();

  /// Follows an instruction that writes memory. Call it before the values are computed.
  void propagate(const Issued &issued, const Site &site, const Footprint &footprint,
                 UndefinedRegisters registers);
  /// Whether a ScalarLoad gives a defined value.
  bool load(const View &view, const Site &site);
  /// Reports that an undefined register decides something, as in "a branch".
  void reportRegister(const Site &site, std::string_view use);
  void checkResult(const View &view, unsigned index, const Site &site);

  const std::optional<TaintSource> &registerSource() const { return registers; }
  void setRegisterSource(const std::optional<TaintSource> &source) { registers = source; }

  // For a vector function, which works out for itself what it leaves undefined.
  Shadow *shadowOf(const View &view);
  std::optional<TaintSource> knownSource(const View &view);
  void setSource(const View &view, const TaintSource &source) {
    sources.insert_or_assign(keyOf(view), source);
  }

private:
  class Propagation;

  struct LocalShadow {
    std::optional<Shadow> shadow;
    uint64_t usedBytes = 0;
  };

  bool isDefined(const View &view, std::span<const Box> boxes);
  void set(const View &view, std::span<const Box> boxes, bool defined);
  void define(const View &view);
  Elements undefinedElements(const View &view);
  /// Marks elements as undefined, or reports them if they are in a user's buffer.
  void undefine(const View &view, const Elements &elements, const Site &site,
                const TaintSource &source);

  uint64_t keyOf(const View &view);
  /// Where the undefined elements that an instruction reads from a view came from.
  TaintSource sourceOf(const View &view, const Elements &elements, const Site &site);
  void report(const Site &site, std::string message, const std::optional<TaintSource> &source);
  void explain(Finding &finding, const TaintSource &source) const;

  BufferFinder &buffers;
  Findings &findings;
  std::array<LocalShadow, enumCount<Space>> locals;
  /// By the index of an on-chip buffer, or the address of one in GM.
  std::map<uint64_t, TaintSource> sources;
  std::optional<TaintSource> registers; ///< Of the last undefined value loaded into one.
  std::vector<Box> boxes;
};

/// The position of an element in its buffer, in elements, from its row-major index.
int64_t offsetOfElement(const View &view, int64_t index);

} // namespace foothill::checker
