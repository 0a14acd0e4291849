// Decides which of the simulator's values the reference can account for.
#pragma once

#include "compiler/Reference/Reference.h"

namespace foothill::reference {

/// One output: the simulator's array beside the reference's. Each element that differs is a suspect
/// until another evaluation shows that the input leaves room for the difference.
class Comparison {
public:
  Comparison(std::string name, HostValue simulated, const char *expected);

  size_t suspectCount() const { return suspects.size(); }

  /// Clears the suspects that lie within the spread of one perturbed evaluation.
  void allowSpread(const char *perturbed);

  /// Clears the suspects that came out differently when only unwritten memory was changed.
  size_t allowUndefined(const char *other);

  /// The largest difference among the elements that have a defined value.
  double largestError() const;

  /// The suspect that is furthest beyond its tolerance, and how far that is.
  std::pair<double, std::string> worst() const;

private:
  struct Suspect {
    int64_t index;
    double tolerance;
  };

  uint64_t bitsAt(const void *data, int64_t index) const;
  long double valueAt(const void *data, int64_t index) const;
  double errorAt(int64_t index) const;
  bool fitsSpread(Suspect &suspect, const char *perturbed) const;

  std::string name;
  HostValue simulated;
  const char *expected;
  std::vector<Suspect> suspects;
  double largestAllowedError = 0;
};

size_t elementCount(const HostValue &value);
size_t byteCount(const HostValue &value);

} // namespace foothill::reference
