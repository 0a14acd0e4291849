#include "models/Target.h"

#include "models/Capabilities.h"

namespace foothill {

bool Target::hasPipe(CoreKind core, Pipe pipe) const {
  return pipe == Pipe::All || capabilities->pipes[core].contains(pipe);
}

bool Target::hasFlag(CoreKind core, Pipe from, Pipe to) const {
  return capabilities->flags[core][from].contains(to);
}

bool Target::hasPath(Space from, Space to) const { return capabilities->paths[from].contains(to); }

bool Target::hasVectorOp(Opcode opcode, Function function, DType type) const {
  return capabilities->native[opcode][function].contains(type) ||
         isEmulated(opcode, function, type);
}

bool Target::isEmulated(Opcode opcode, Function function, DType type) const {
  return capabilities->emulated[opcode][function].contains(type) &&
         !capabilities->native[opcode][function].contains(type);
}

bool Target::hasConversion(DType from, DType to, Rounding rounding) const {
  if (!capabilities->conversions[from].contains(to))
    return false;
  return rounding != Rounding::Odd ||
         (from == DType::F32 && capabilities->roundsToOdd.contains(to));
}

std::optional<DType> Target::cubeAccumulator(DType input) const {
  return capabilities->cubeAccumulators[input];
}

} // namespace foothill
