#include "tools/foothill/Profiles.h"

#include "simulator/profile/Page.h"

namespace foothill::cli {

Profiles::Profiles(const Runner &runner, OutputFiles &files) : runner(runner), files(files) {
  const Options &options = runner.options;
  const Target &target = runner.source.target();
  if (!options.msprofFolder.empty()) {
    files.makeFolder(options.msprofFolder);
    watching.push_back(&msprof.emplace(target));
  }
  if (!options.trace.empty())
    watching.push_back(&trace.emplace(files.open(options.trace), runner.program, target));
  if (!options.html.empty()) {
    page = &files.open(options.html);
    watching.push_back(&recording.emplace(runner.program, target));
  }
}

void Profiles::write(const Report &report) {
  const Options &options = runner.options;
  if (trace)
    trace->finish();
  if (recording)
    profile::writePage(*page, *recording, report,
                       {options.file == "-" ? "<stdin>" : options.file, runner.source.text(),
                        runner.source.decisions()});
  if (!msprof)
    return;
  for (const auto &[name, text] : msprof->files()) {
    std::filesystem::path path = std::filesystem::path(options.msprofFolder) / name;
    files.makeFolder(path.parent_path());
    files.open(path) << text;
  }
}

} // namespace foothill::cli
