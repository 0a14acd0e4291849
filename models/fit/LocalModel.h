#pragma once

#include "models/fit/Problem.h"

namespace foothill::fit {

/// How an experiment's times depend on the parameters near one point. A time is a sum of costs
/// along its critical path, so it is linear in them until another path takes over. A fit works on
/// these models, and simulates only to check and renew them.
class LocalModel {
public:
  /// Starts at the base target.
  LocalModel(const Experiment &experiment, const std::vector<Range> &ranges);

  /// Simulates at a new point, and finds the shares again if they did not predict the result.
  void moveTo(const Slowdowns &point);

  struct Prediction {
    double error = 0; ///< The logarithm of the predicted over the measured time.
    std::vector<std::pair<size_t, double>> slopes; ///< Its derivatives, by parameter.
  };
  Prediction predict(const Slowdowns &point, size_t output) const;
  size_t outputs() const { return times.size(); }

private:
  struct Share {
    size_t parameter;
    Times ofTime; ///< The part of each time that the parameter accounts for.
  };

  Times measureShare(const std::vector<size_t> &group) const;
  void search(const std::vector<size_t> &group, const Times &share, bool isMeasured);
  void findShares();

  const Experiment *experiment;
  std::vector<size_t> free; ///< The parameters that may be fitted.
  Slowdowns centre;
  Times times;
  std::vector<Share> shares;
};

} // namespace foothill::fit
