// Which lanes of each step's result are undefined.

#include "simulator/functional/Kernels.h"
#include "simulator/vf/Lanes.h"

#include <cstring>

namespace foothill::vf {
namespace {

using functional::withWord;

/// A byte for each lane of a batch.
using Marks = std::array<uint8_t, batchBytes>;

void markSet(const std::byte *lanes, DType type, size_t count, Marks &marks) {
  withWord(byteWidth(type), [&]<typename Word>(Word) {
    for (size_t index = 0; index < count; ++index)
      marks[index] |= reinterpret_cast<const Word *>(lanes)[index] != 0;
  });
}

void flagMarked(const uint8_t *marks, DType type, size_t count, std::byte *flags) {
  withWord(byteWidth(type), [&]<typename Word>(Word) {
    const Word all = type == DType::I1 ? 1 : ~Word{0};
    for (size_t index = 0; index < count; ++index)
      reinterpret_cast<Word *>(flags)[index] |= marks[index] ? all : 0;
  });
}

/// Marks the lanes whose mapped lanes of the first source are undefined.
void markMapped(const Batch &batch, const Plane &flags, Marks &marks) {
  const Register &source = batch.step.sources[0];
  alignas(64) std::byte picked[batchBytes * sizeof(uint64_t)];
  if (!batch.decoded.isStraight)
    pickLanes(batch, source, flags.sources[0], picked);
  markSet(batch.decoded.isStraight ? flags.sources[0] : picked, source.type, batch.count(), marks);
}

/// One defined input settles an `and` or an integer product if it is 0, and an `or` if it is true.
void unmarkSettled(const Batch &batch, const Plane &values, const Plane &flags, Marks &marks) {
  const Function function = batch.step.function;
  const DType type = batch.step.sources[0].type;
  const bool byTrue = function == Function::Or && type == DType::I1;
  if (!byTrue && function != Function::And && (function != Function::Mul || isFloat(type)))
    return;
  for (size_t index = 0; index < batch.count(); ++index)
    for (size_t source = 0; source < 2 && marks[index]; ++source)
      if (laneAt(flags.sources[source], type, index) == 0 &&
          (laneAt(values.sources[source], type, index) != 0) == byTrue)
        marks[index] = 0;
}

void unmarkInactive(const Batch &batch, Marks &marks) {
  for (size_t index = 0; batch.mask && index < batch.count(); ++index)
    marks[index] &= batch.mask[index] != 0;
}

/// Puts a mark on the first `reach` lanes of each trip that has one anywhere.
void spreadMarks(const Batch &batch, size_t reach, Marks &marks) {
  for (size_t first = 0; first < batch.count(); first += batch.lanes) {
    const bool any = std::memchr(&marks[first], 1, batch.lanes) != nullptr;
    std::memset(&marks[first], 0, batch.lanes);
    std::memset(&marks[first], any, reach);
  }
}

void followStore(const Batch &batch, const Plane &values, const Plane &flags,
                 const uint8_t *maskFlags) {
  accessLanes(batch, flags, values.sources[0]);
  if (!maskFlags || !std::memchr(maskFlags, 1, batch.count()))
    return;
  // An element that may or may not have been stored is undefined.
  alignas(64) std::byte ones[batchBytes];
  std::memset(ones, 0xFF, sizeof ones);
  Batch doubtful = batch;
  doubtful.mask = maskFlags;
  accessLanes(doubtful, {.sources = {ones, ones}, .memory = flags.memory}, values.sources[0]);
}

} // namespace

bool followUndefined(const Batch &batch, const Plane &values, const Plane &flags,
                     const uint8_t *maskFlags, bool scalarIsUndefined) {
  const Step &step = batch.step;
  const size_t count = batch.count();
  Marks marks;
  std::memset(marks.data(), step.op == Op::Iota && scalarIsUndefined, count);
  if (step.op == Op::Convert || step.isIndexed()) {
    markMapped(batch, flags, marks);
  } else if (!movesLanes(step.op) && !step.writes()) {
    for (size_t index = 0; index < step.sources.size(); ++index)
      markSet(flags.sources[index], step.sources[index].type, count, marks);
    if (step.op == Op::Compute)
      unmarkSettled(batch, values, flags, marks);
  }
  unmarkInactive(batch, marks);
  if (step.writes()) {
    followStore(batch, values, flags, maskFlags);
    return !std::memchr(marks.data(), 1, count);
  }

  if (step.reads())
    accessLanes(batch, flags, values.sources[0]);
  else if (movesLanes(step.op))
    computeLanes(batch, flags);
  else
    std::memset(flags.result, 0, count * byteWidth(step.result.type));
  if (maskFlags)
    markSet(reinterpret_cast<const std::byte *>(maskFlags), DType::I1, count, marks);
  if (step.op == Op::Reduce || step.op == Op::Squeeze)
    spreadMarks(batch, step.op == Op::Reduce ? 1 : batch.lanes, marks);
  flagMarked(marks.data(), step.result.type, count, flags.result);
  return true;
}

} // namespace foothill::vf
