#include "models/fit/Calibration.h"

#include <algorithm>
#include <cmath>

namespace foothill::fit {
namespace {

constexpr int mostRounds = 8;
constexpr size_t mostFolds = 10;
/// A step that would move no duration by more than this is not worth simulating.
constexpr double leastChange = 0.004;
constexpr double outlierDeviations = 4;

struct Fit {
  std::vector<LocalModel> models;
  Solution solution;
};

double largestChange(const std::vector<LocalModel> &models, const Slowdowns &from,
                     const Slowdowns &to) {
  double largest = 0;
  for (const LocalModel &model : models)
    largest =
        std::max(largest, std::abs(model.predict(to, 0).error - model.predict(from, 0).error));
  return largest;
}

/// Solves on the models and moves them to the solution, until they agree with the simulator. Gives
/// the best of the points that it simulated.
Fit descend(std::vector<LocalModel> models, const std::vector<Range> &ranges) {
  Slowdowns point(ranges.size());
  double reach = std::log(3.0), leastMisfit = misfit(models, point);
  Fit best{models, solve(models, ranges)};
  Solution next = best.solution;
  best.solution.slowdowns = point;
  for (int round = 0; round < mostRounds; ++round) {
    for (size_t i = 0; i < point.size(); ++i)
      if (next.isDetermined[i])
        next.slowdowns[i] = std::clamp(next.slowdowns[i], point[i] - reach, point[i] + reach);
    if (largestChange(models, point, next.slowdowns) < leastChange)
      break;
    point = next.slowdowns;
    for (LocalModel &model : models)
      model.moveTo(point);
    if (double reached = misfit(models, point); reached < leastMisfit) {
      leastMisfit = reached;
      best = {models, next};
    } else {
      reach /= 3;
    }
    next = solve(models, ranges);
  }
  return best;
}

double relativeError(const LocalModel &model, const Slowdowns &point) {
  return std::expm1(model.predict(point, 0).error);
}

} // namespace

Calibration calibrate(const std::vector<Experiment> &experiments,
                      const std::vector<Range> &ranges) {
  std::vector<LocalModel> start;
  start.reserve(experiments.size());
  for (const Experiment &experiment : experiments)
    start.emplace_back(experiment, ranges);
  auto [models, solution] = descend(start, ranges);

  Calibration result{solution, std::vector<Errors>(models.size())};
  size_t folds = std::min(models.size(), mostFolds);
  for (size_t fold = 0; fold < folds; ++fold) {
    std::vector<LocalModel> rest;
    for (size_t i = 0; i < models.size(); ++i)
      if (i % folds != fold)
        rest.push_back(models[i]);
    Slowdowns without = solve(rest, ranges).slowdowns;
    for (size_t i = fold; i < models.size(); i += folds) {
      double after = relativeError(models[i], solution.slowdowns);
      // A kernel that rests on a cost which the data leaves open is no outlier for that.
      double unexplained = std::min(std::abs(std::log1p(after)),
                                    std::abs(models[i].predict(solution.unheld, 0).error));
      result.errors[i] = {relativeError(start[i], Slowdowns(ranges.size())), after,
                          relativeError(models[i], without),
                          unexplained > outlierDeviations * solution.scatter};
    }
  }
  return result;
}

} // namespace foothill::fit
