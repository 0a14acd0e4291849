// What is to be fitted. It knows nothing of chips, and so is tested without a simulator.
#pragma once

#include <functional>
#include <vector>

namespace foothill::fit {

/// For each parameter, the logarithm of how many times longer it takes than in the base target.
using Slowdowns = std::vector<double>;

/// A kernel's duration, and then the busy times of any of its pipes. All are above zero.
using Times = std::vector<double>;

struct Experiment {
  Times measured;
  std::function<Times(const Slowdowns &)> simulate;
};

/// Where a slowdown may lie. An empty range holds the parameter as it is.
struct Range {
  double least = 0;
  double most = 0;

  bool isEmpty() const { return least >= most; }
};

} // namespace foothill::fit
