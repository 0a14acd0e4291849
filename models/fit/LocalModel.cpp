#include "models/fit/LocalModel.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace foothill::fit {
namespace {

/// By how much a probe slows its parameters. It must stand out from the jitter of contention.
constexpr double probeStep = 0.08;
constexpr double leastShare = 0.025;
/// A model that predicts a new point this well is kept.
constexpr double tolerance = 0.01;

bool matters(const Times &share) {
  return std::ranges::any_of(share, [](double part) { return part >= leastShare; });
}

} // namespace

LocalModel::LocalModel(const Experiment &experiment, const std::vector<Range> &ranges)
    : experiment(&experiment), centre(ranges.size()), times(experiment.simulate(centre)) {
  for (size_t parameter = 0; parameter < ranges.size(); ++parameter)
    if (!ranges[parameter].isEmpty())
      free.push_back(parameter);
  findShares();
}

Times LocalModel::measureShare(const std::vector<size_t> &group) const {
  Slowdowns point = centre;
  for (size_t parameter : group)
    point[parameter] += std::log1p(probeStep);
  Times share = experiment->simulate(point);
  for (size_t output = 0; output < share.size(); ++output)
    share[output] = (share[output] / times[output] - 1) / probeStep;
  return share;
}

// A kernel feels few of the parameters, and slowing one never speeds it up. So a group that has no
// share needs no further probe, and what one half lacks of a group's share is the other's.
void LocalModel::search(const std::vector<size_t> &group, const Times &share, bool isMeasured) {
  if (!matters(share))
    return;
  if (group.size() == 1) {
    if (Times own = isMeasured ? share : measureShare(group); matters(own))
      shares.push_back({group[0], own});
    return;
  }
  auto middle = group.begin() + group.size() / 2;
  std::vector<size_t> first(group.begin(), middle), second(middle, group.end());
  Times ofFirst = measureShare(first), ofSecond = share;
  for (size_t output = 0; output < share.size(); ++output)
    ofSecond[output] -= ofFirst[output];
  search(first, ofFirst, /*isMeasured=*/true);
  search(second, ofSecond, /*isMeasured=*/false);
}

void LocalModel::findShares() {
  std::vector<size_t> others = free;
  for (const Share &old : std::exchange(shares, {})) {
    std::erase(others, old.parameter);
    search({old.parameter}, measureShare({old.parameter}), /*isMeasured=*/true);
  }
  if (!others.empty())
    search(others, measureShare(others), /*isMeasured=*/true);
}

void LocalModel::moveTo(const Slowdowns &point) {
  Times actual = experiment->simulate(point);
  bool holds = true;
  for (size_t output = 0; output < times.size(); ++output) {
    Prediction prediction = predict(point, output);
    double error = std::log(actual[output] / experiment->measured[output]);
    holds &= std::abs(error - prediction.error) < tolerance;
    for (size_t i = 0; i < shares.size(); ++i)
      shares[i].ofTime[output] = prediction.slopes[i].second;
  }
  centre = point;
  times = actual;
  if (!holds)
    findShares();
}

LocalModel::Prediction LocalModel::predict(const Slowdowns &point, size_t output) const {
  Prediction prediction;
  double factor = 1;
  for (const auto &[parameter, ofTime] : shares) {
    double part = ofTime[output] * std::exp(point[parameter] - centre[parameter]);
    factor += part - ofTime[output];
    prediction.slopes.emplace_back(parameter, part);
  }
  // Where two paths are about as long, both have a share, and the sum can pass 1.
  factor = std::max(factor, 0.05);
  for (auto &[parameter, slope] : prediction.slopes)
    slope /= factor;
  prediction.error = std::log(times[output] * factor / experiment->measured[output]);
  return prediction;
}

} // namespace foothill::fit
