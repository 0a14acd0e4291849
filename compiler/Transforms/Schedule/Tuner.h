// Picks among ways to run a piece of a graph, by simulating them.
#pragma once

#include "compiler/Transforms/Schedule/IndexMath.h"
#include "compiler/Transforms/Schedule/Passes.h"

namespace foothill::schedule {

struct Candidate {
  std::string description;
  double estimate = 0;      ///< Cycles by formula.
  int64_t instructions = 0; ///< About how many a simulation of it runs.
  int64_t rounds = 1;       ///< The tiles that each core takes in turn.
  /// Builds its kernels, and their launches at the builder's place.
  std::function<void(IndexMath &)> build;
};

class Tuner {
public:
  Tuner(llvm::StringRef entryName, const ScheduleOptions &options)
      : entryName(entryName), options(options) {}

  /// Says which kernel the next calls of `choose` are about.
  void beginKernel(std::string kernel);
  /// Whether `choose` has a use for `longShots`.
  bool wantsLongShots() const;

  /// The candidate that compiles and takes the fewest simulated cycles; null if none compiles. A
  /// tuning may name another, or one of `longShots`, which are otherwise only listed.
  const Candidate *choose(llvm::MutableArrayRef<Candidate> candidates,
                          llvm::ArrayRef<Candidate> longShots, mlir::Location loc);

  /// A name for the next kernel.
  std::string nextName();

  /// Adds a line to the account of the schedule.
  void explain(const llvm::Twine &line) const;
  bool multiBuffers() const { return options.multiBuffer; }
  bool isExplaining() const { return options.explain; }

private:
  const Candidate *fastest(llvm::MutableArrayRef<Candidate> candidates, mlir::Location loc);
  /// What a tuning asks for the current kernel; empty if nothing.
  llvm::StringRef wantedSchedule() const;
  /// `sampling` is 0 for no simulation, and otherwise how many times shorter the simulation may be.
  mlir::FailureOr<std::optional<uint64_t>> probe(const Candidate &candidate, mlir::Location loc,
                                                 int64_t sampling);

  std::string entryName;
  const ScheduleOptions &options;
  unsigned kernelCount = 0;
};

/// As in "128x256", with "?" for what is only known at run time.
std::string describeSizes(llvm::ArrayRef<IndexMath::Index> sizes);

} // namespace foothill::schedule
