#pragma once

#include "simulator/profile/Msprof.h"
#include "simulator/profile/Recording.h"
#include "simulator/profile/Trace.h"
#include "tools/foothill/OutputFiles.h"
#include "tools/foothill/Runner.h"

namespace foothill::cli {

/// The files of --trace, --html and --msprof, and what watches a run for them.
class Profiles {
public:
  /// Opens the files that the options ask for.
  Profiles(const Runner &runner, OutputFiles &files);

  const std::vector<TimingObserver *> &observers() const { return watching; }
  void write(const Report &report);

private:
  const Runner &runner;
  OutputFiles &files;
  std::ostream *page = nullptr;
  std::optional<profile::Trace> trace;
  std::optional<profile::Recording> recording;
  std::optional<profile::Msprof> msprof;
  std::vector<TimingObserver *> watching;
};

} // namespace foothill::cli
