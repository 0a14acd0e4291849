#include "models/fit/LeastSquares.h"

#include "models/fit/Measurements.h"

#include <Eigen/Cholesky>

namespace foothill::fit {
namespace {

/// How far off a base target's figure is taken to be. It only keeps the equations solvable, so a
/// figure that the data determines is given one that is too wide to pull on it.
constexpr double usualPrior = 0.5, widePrior = 5;
constexpr double mostUncertainty = 0.15;
/// The profiler's pipe times are defined only roughly as ours, and so count for less.
constexpr double pipeDeviations = 3;
/// With few kernels, their scatter says little. This much is assumed, with the weight of so many.
constexpr double usualScatter = 0.02, usualScatterWeight = 3;
/// The usual constants, in deviations, which lose 5% of the efficiency on normal errors.
constexpr double huberWidth = 1.345, cauchyWidth = 2.385, deviationsPerMedian = 1.4826;
constexpr int iterations = 60;
constexpr double longestStep = 0.5;

double deviationOf(size_t output, double scatter) {
  return output == 0 ? scatter : pipeDeviations * scatter;
}

/// Gauss-Newton with reweighting. Huber's loss, which is convex, finds the basin; Cauchy's then
/// takes the pull out of outliers.
class Solver {
public:
  Solver(const std::vector<LocalModel> &models, const std::vector<Range> &ranges, double prior)
      : point(ranges.size()), models(models), ranges(ranges), size(ranges.size()),
        precision(1 / (prior * prior)) {
    for (int iteration = 0; iteration < iterations; ++iteration) {
      estimateScatter();
      buildEquations(/*isConvex=*/iteration < iterations / 2);
      step();
    }
  }

  Slowdowns point;
  Eigen::VectorXd variances;
  double scatter = 0;

private:
  void estimateScatter() {
    std::vector<double> sizes;
    sizes.reserve(models.size());
    for (const LocalModel &model : models)
      sizes.push_back(std::abs(model.predict(point, 0).error));
    double count = models.size(), freedom = std::max(count - fitted, 0.0);
    double squares = count * std::pow(deviationsPerMedian * median(sizes), 2);
    scatter = std::sqrt((squares + usualScatterWeight * usualScatter * usualScatter) /
                        (freedom + usualScatterWeight));
  }

  void buildEquations(bool isConvex) {
    curvature = Eigen::MatrixXd::Identity(size, size) * precision;
    gradient = Eigen::Map<Eigen::VectorXd>(point.data(), size) * precision;
    for (const LocalModel &model : models)
      for (size_t output = 0; output < model.outputs(); ++output) {
        auto [error, slopes] = model.predict(point, output);
        double deviation = deviationOf(output, scatter), distance = std::abs(error) / deviation;
        double weight = isConvex ? huberWidth / std::max(distance, huberWidth)
                                 : 1 / (1 + std::pow(distance / cauchyWidth, 2));
        weight /= deviation * deviation;
        for (auto [row, slope] : slopes) {
          gradient[row] += weight * slope * error;
          for (auto [column, other] : slopes)
            curvature(row, column) += weight * slope * other;
        }
      }
    for (Eigen::Index i = 0; i < size; ++i)
      if (ranges[i].isEmpty())
        hold(i);
    variances = curvature.llt().solve(Eigen::MatrixXd::Identity(size, size)).diagonal();
    fitted = size - precision * variances.sum();
  }

  void hold(Eigen::Index parameter) {
    curvature.row(parameter).setZero();
    curvature.col(parameter).setZero();
    curvature(parameter, parameter) = precision;
    gradient[parameter] = 0;
  }

  void step() {
    for (Eigen::Index i = 0; i < size; ++i)
      if (gradient[i] > 0 ? point[i] <= ranges[i].least : point[i] >= ranges[i].most)
        hold(i);
    Eigen::VectorXd change = curvature.llt().solve(-gradient);
    change *= longestStep / std::max(longestStep, change.cwiseAbs().maxCoeff());
    for (Eigen::Index i = 0; i < size; ++i)
      point[i] = std::clamp(point[i] + change[i], ranges[i].least, ranges[i].most);
  }

  const std::vector<LocalModel> &models;
  const std::vector<Range> &ranges;
  Eigen::Index size;
  double precision;  ///< Of the prior.
  double fitted = 0; ///< How many parameters the data sets, rather than the prior.
  Eigen::MatrixXd curvature;
  Eigen::VectorXd gradient;
};

} // namespace

Solution solve(const std::vector<LocalModel> &models, const std::vector<Range> &ranges) {
  // With all of them free, parameters that only ever act together are all uncertain.
  Solver all(models, ranges, usualPrior);
  Solution solution{.unheld = all.point, .scatter = all.scatter};
  std::vector<Range> determined = ranges;
  for (size_t i = 0; i < ranges.size(); ++i) {
    solution.uncertainties.push_back(std::sqrt(all.variances[i]));
    solution.isDetermined.push_back(solution.uncertainties[i] <= mostUncertainty);
    if (!solution.isDetermined[i])
      determined[i] = {};
  }
  solution.slowdowns = Solver(models, determined, widePrior).point;
  return solution;
}

double misfit(const std::vector<LocalModel> &models, const Slowdowns &point) {
  double sum = 0;
  for (const LocalModel &model : models)
    for (size_t output = 0; output < model.outputs(); ++output) {
      double width = cauchyWidth * deviationOf(output, usualScatter);
      sum += std::log1p(std::pow(model.predict(point, output).error / width, 2));
    }
  return sum;
}

} // namespace foothill::fit
