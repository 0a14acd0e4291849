// Prices candidates on the simulator's model of the vector core, and keeps the account of them.
#pragma once

#include "compiler/Transforms/VF/Options.h"
#include "compiler/Transforms/VF/Registers.h"
#include "compiler/Transforms/VF/TileOps.h"
#include "compiler/Transforms/VF/Unroll.h"

#include "llvm/ADT/StringSet.h"

namespace foothill::vfir {

/// What the passes of one compilation share.
struct Search {
  VfOptions options;
  /// If not, every choice is the first guess and nothing is priced.
  bool isThorough = true;
  bool isCompact = false; ///< Whether runs are.
  llvm::raw_ostream *explain = nullptr;
  const Target *target = nullptr;

  /// Why a choice that adds this error is not allowed; empty if it is.
  std::string objectTo(double error) const;

  // Kernels repeat themselves, and each pass prices what the one before it chose. By `keyOf`:
  struct Price {
    std::optional<uint64_t> cycles;
    unsigned spills = 0;
    std::string refusal;
  };
  llvm::StringMap<Price> prices;
  llvm::StringMap<Unrolling> unrollings;
  llvm::StringMap<std::pair<std::vector<Version>, uint64_t>> versions;
};

/// Equal for code that differs only in its names and scalars.
std::string keyOf(const Frame &frame, const Code &code);

/// One choice. Once it is over, it lists its candidates under the heading, if there is one.
class Contest {
public:
  Contest(Search &search, mlir::Location loc, std::string heading);
  Contest(const Contest &) = delete;
  ~Contest();

  /// Takes finished code, and says whether it now leads. Code that needs more registers than there
  /// are is dropped unpriced, unless `maySpill`. To lead, it must gain more than the margin, as a
  /// share.
  bool enter(const llvm::Twine &description, const Frame &frame, const Code &code,
             bool maySpill = false, double margin = 0);
  bool enter(const llvm::Twine &description, uint64_t cycles);
  void drop(const llvm::Twine &description, const llvm::Twine &reason);

  bool hasLeader() const { return leader.has_value(); }
  /// Whether more candidates are wanted.
  bool isOpen() const { return search.isThorough || !leader; }
  uint64_t cycles() const { return leader ? entries[*leader].cycles : UINT64_MAX; }

private:
  struct Entry {
    std::string description, remark;
    uint64_t cycles = 0;
    bool isDropped = false;
  };
  bool add(Entry entry, double margin);

  Search &search;
  mlir::Location loc;
  std::string heading;
  std::vector<Entry> entries;
  llvm::StringSet<> seen;
  std::optional<size_t> leader;
};

/// Starts a line of the account with the place that it is about.
llvm::raw_ostream &explainAt(llvm::raw_ostream &stream, mlir::Location loc);

// The choices. With `explains`, each gives its account. Code comes and goes without barriers.

/// With barriers, and unrolled as is likely to be good. The other choices are priced in this form.
Code finishByGuess(Search &search, Frame &frame, Code code);
Code finish(Search &search, Frame &frame, Code code);

/// Hoists invariants, and makes loops adjacent.
void moveCode(Frame &frame, Code &code);
Code fuse(Search &search, Frame &frame, const Code &code, bool explains);
Code split(Search &search, Frame &frame, Code code);

/// A version for each op, and the cycles of the whole.
std::pair<std::vector<Version>, uint64_t> chooseVersions(Search &search, const Run &run,
                                                         bool explains);

/// Moves transfers out of the way of tile ops, and orders and rewrites those.
void orderOps(Search &search, mlir::func::FuncOp kernel);

} // namespace foothill::vfir
