#include "simulator/program/Assembly.h"
#include "simulator/program/ProgramFile.h"
#include "tools/foothill/Commands.h"
#include "tools/foothill/OutputFiles.h"
#include "tools/foothill/Source.h"

namespace foothill::cli {

ExitStatus compileCommand(const Options &options) {
  Source source(options);
  OutputFiles files({options.file, options.target, options.tuning});
  std::ostream &out = files.open(options.output.empty() ? "-" : options.output);
  if (options.emit == Emit::Program)
    out << serializeProgram(source.compileToProgram());
  else if (options.emit == Emit::Assembly)
    printAssembly(out, source.compileToProgram());
  else
    out << source.compileToText();
  files.commit();
  return Fine;
}

} // namespace foothill::cli
