#include "models/fit/Calibration.h"

#include "models/Target.h"
#include "models/fit/Parameters.h"

#include <cmath>
#include <gmock/gmock.h>
#include <random>

namespace foothill::fit {
namespace {

using Formula = std::function<double(const std::vector<double> &costs)>;

/// Experiments whose times are formulas of costs, each of which is 1 in the base.
class CalibrationTest : public testing::Test {
protected:
  void add(const Formula &formula, double noise = 1) {
    experiments.push_back({{formula(truth) * noise}, [=, this](Slowdowns costs) {
                             ++simulations;
                             for (double &cost : costs)
                               cost = std::exp(cost);
                             return Times{formula(costs)};
                           }});
  }

  void addAlone(size_t parameter, double noise = 1) {
    add([=](auto &costs) { return costs[parameter]; }, noise);
  }

  void run() { result = calibrate(experiments, ranges); }
  double fitted(size_t parameter) const { return std::exp(result.solution.slowdowns[parameter]); }

  std::vector<double> truth = std::vector<double>(32, 1);
  std::vector<Range> ranges = std::vector<Range>(32, {-2, 2});
  std::vector<Experiment> experiments;
  unsigned simulations = 0;
  Calibration result;
};

TEST_F(CalibrationTest, CostsThatOnlyActTogetherAreLeftAlone) {
  truth[0] = truth[1] = truth[2] = 1.4;
  for (int i = 0; i < 5; ++i) {
    add([](auto &costs) { return costs[0] + costs[1]; });
    addAlone(2);
  }
  run();
  EXPECT_EQ(std::ranges::count(result.solution.isDetermined, true), 1);
  EXPECT_EQ(fitted(0), 1);
  EXPECT_EQ(fitted(1), 1);
  EXPECT_NEAR(fitted(2), 1.4, 0.01);
}

TEST_F(CalibrationTest, FollowsTheCriticalPathWhenItChanges) {
  truth[0] = 0.4;
  truth[1] = 1.3;
  for (int i = 0; i < 3; ++i) {
    addAlone(0);
    add([](auto &costs) { return std::max(1.5 * costs[0], costs[1]); });
    addAlone(0);
  }
  run();
  EXPECT_NEAR(fitted(0), 0.4, 0.01);
  EXPECT_NEAR(fitted(1), 1.3, 0.01);
}

TEST_F(CalibrationTest, AnOutlierThatAgreesWithTheBaseIsOutvoted) {
  truth[0] = 1.5;
  for (int i = 0; i < 20; ++i)
    addAlone(i < 4 ? 0 : 1, i == 0 ? 1 / 1.5 : 1);
  run();
  EXPECT_NEAR(fitted(0), 1.5, 0.01);
  EXPECT_TRUE(result.errors[0].isOutlier);
  EXPECT_EQ(std::ranges::count(result.errors, true, &Errors::isOutlier), 1);
}

TEST_F(CalibrationTest, StaysWithinItsRanges) {
  truth[0] = truth[1] = 3;
  ranges[0].most = std::log(2);
  ranges[1] = {};
  for (int i = 0; i < 20; ++i)
    addAlone(std::min(i / 3, 2));
  run();
  EXPECT_DOUBLE_EQ(fitted(0), 2);
  EXPECT_EQ(fitted(1), 1);
}

TEST_F(CalibrationTest, CrossValidationGivesNoCreditForACostOfOneKernel) {
  for (size_t parameter = 0; parameter < 6; ++parameter) {
    truth[parameter] = 1.25;
    addAlone(parameter);
  }
  run();
  for (const Errors &errors : result.errors) {
    EXPECT_NEAR(errors.before, -0.2, 1e-6);
    EXPECT_NEAR(errors.after, 0, 0.005);
    EXPECT_NEAR(errors.crossValidated, -0.2, 0.005);
  }
}

TEST_F(CalibrationTest, ItsUncertaintyIsTheSizeOfItsErrorsAndItSimulatesLittle) {
  std::mt19937 random(1);
  std::normal_distribution noise(1.0, 0.04);
  for (size_t i = 0; i < 4 * truth.size(); ++i)
    addAlone(i % truth.size(), 1.2 * noise(random));
  run();
  double squares = 0;
  for (size_t i = 0; i < truth.size(); ++i)
    squares += std::pow(std::log(fitted(i) / 1.2) / result.solution.uncertainties[i], 2);
  EXPECT_NEAR(std::sqrt(squares / truth.size()), 1, 0.3);
  // One Jacobian by finite differences would take 33 for each.
  EXPECT_LT(simulations, 12 * experiments.size());
}

TEST(Parameters, ASlowdownRaisesTimesAndLowersRates) {
  CostParameters base = *loadTarget("Ascend910B1").costs;
  CostParameters slow = slowed(base, Slowdowns(parameters().size(), std::log(2)));
  EXPECT_DOUBLE_EQ(slow.hitLatency, 2 * base.hitLatency);
  for (auto rate : {&CostParameters::memoryGBps, &CostParameters::toGmRate,
                    &CostParameters::slowLanes, &CostParameters::cubeDepth16})
    EXPECT_DOUBLE_EQ(slow.*rate, base.*rate / 2);
}

} // namespace
} // namespace foothill::fit
