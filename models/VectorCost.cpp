#include "models/BankConflicts.h"
#include "models/Cost.h"

#include <algorithm>
#include <bit>

namespace foothill {
namespace {

constexpr int64_t repeatBlocks = 8;
constexpr int64_t repeatBits = repeatBlocks * blockBits;

unsigned halvings(int64_t count) { return std::bit_width(static_cast<uint64_t>(count - 1)); }

/// Prices the instructions of one function on one type.
class VectorPricer {
public:
  VectorPricer(const Target &target, Function function)
      : target(target), costs(*target.costs), function(function) {}

  Cost scalarLoop(int64_t elements) const { return steady(elements * costs.emulatedCycles); }

  Cost gather(int64_t elements) const { return steady(elements / costs.gatherLanes); }

  /// `operands` holds the output and then the inputs that are in memory.
  Cost elementwise(std::span<const Access> operands) const {
    LoopNest nest(operands);
    bool hasRuns = nest[0].strides[0] == 1 || nest.depth() == 0;
    int64_t bits = 1;
    for (size_t i = 0; i < operands.size(); ++i) {
      hasRuns &= nest[0].strides[i] == 0 || nest[0].strides[i] == 1;
      bits = std::max(bits, operands[i].elementBits());
    }
    // Without runs, each element is a row of its own.
    unsigned rowLoop = hasRuns ? 1 : 0;
    bool aligned = true;
    unsigned splats = 0;
    for (size_t i = 0; i < operands.size(); ++i)
      if (hasRuns && nest[0].size > 1 && nest[0].strides[i] == 0)
        ++splats;
      else
        aligned &= nest.isAligned(i, rowLoop);
    if (!aligned && !hasRuns)
      return shuffle(nest, bits);
    if (!aligned && !target.registerBased)
      return scalarLoop(nest.trips(0));

    // A repeat takes 8 blocks along a row, or one block from each of 8 rows.
    int64_t rowBlocks = hasRuns ? divideUp(nest[0].size * bits, blockBits) : 1;
    int64_t rows = nest[rowLoop].size;
    int64_t along = rows * divideUp(rowBlocks, repeatBlocks);
    int64_t across = rowBlocks * divideUp(rows, repeatBlocks);
    bool goesAcross = across < along && rowBlocks < repeatBlocks;
    int64_t planes = nest.trips(rowLoop + 1);
    int64_t repeats = planes * (goesAcross ? across : along);
    int64_t instructions =
        planes * (goesAcross ? rowBlocks : std::min(rows, divideUp(rowBlocks, repeatBlocks)));

    double unitCycles = cyclesPerRepeat(bits);
    double bankLimit = aligned ? sampleBanks(operands, nest, rowLoop, bits, goesAcross) : 2;
    double cycles = std::max(repeats * std::max(unitCycles, bankLimit * costs.repeatCycles),
                             instructions * costs.vectorIssueCycles);
    double steps = routineSteps(operands);
    // An input that repeats along a row is first spread over a block.
    double spreading =
        splats * (divideUp(rows * planes, repeatBlocks) * costs.repeatCycles + costs.vectorLatency);
    return {steps * cycles + (steps - 1) * costs.vectorLatency + spreading, costs.vectorLatency,
            steps * unitCycles * nest.trips(0) * bits / repeatBits};
  }

  /// Halves the input with elementwise instructions, and then folds what is left of each row.
  Cost reduce(const Access &input, const Access &output, bool withIndex) const {
    std::array operands{input, output};
    LoopNest nest(operands);
    bool hasRuns = nest[0].strides[0] == 1;
    if (!nest.isAligned(0, hasRuns) && !target.registerBased)
      return scalarLoop(input.elementCount());
    int64_t rows = nest.trips(hasRuns);
    int64_t rowRepeats = hasRuns ? divideUp(nest[0].size * input.elementBits(), repeatBits) : 1;
    int64_t results = std::max<int64_t>(1, output.elementCount());
    double steps = withIndex ? costs.shortRoutineSteps : 1;
    double cycles = rows * rowRepeats * costs.repeatCycles;
    unsigned stages = halvings(divideUp(input.elementCount(), results));
    double work = costs.repeatCycles * input.bytes() * 8 / repeatBits;
    if (hasRuns && nest[0].strides[1] == 0) {
      double folding = results * (costs.reduceCycles - costs.repeatCycles);
      cycles += folding;
      work += folding;
      stages = halvings(divideUp(rows * rowRepeats, results));
    }
    return {steps * (cycles + stages * costs.vectorLatency), costs.vectorLatency, steps * work};
  }

  /// One dependent instruction for each step along the axis. The last axis is transposed first.
  Cost scan(const Access &input, unsigned axis) const {
    int64_t length = input.sizes[axis];
    int64_t sliceRepeats =
        divideUp(input.elementCount() / length * input.elementBits(), repeatBits);
    double work = length * sliceRepeats * costs.repeatCycles;
    if (input.strides[axis] == 1)
      work += 2 * divideUp(8 * input.bytes(), repeatBits) * costs.transposeCycles;
    return {work + (length - 1) * costs.vectorLatency, costs.vectorLatency, work};
  }

  /// Each merge pass joins four sorted runs.
  Cost sort(const Access &input, unsigned axis) const {
    int64_t length = input.sizes[axis];
    int64_t rows = input.elementCount() / length;
    int64_t passes = 1 + divideUp(halvings(divideUp(length, sortedRun)), 2);
    double work = passes * rows * divideUp(length, sortedRun) * sortedRun / costs.sortLanes;
    return {work + rows * passes * costs.vectorLatency, costs.vectorLatency, work};
  }

  /// The scalar unit writes one block, which additions then double.
  Cost arange(const Access &output) const {
    int64_t blocks = divideUp(output.bytes(), blockBytes);
    Cost cost = steady(divideUp(blocks, repeatBlocks) * costs.repeatCycles);
    if (!target.registerBased)
      cost.cycles += costs.scalarAccessCycles * blockBits / output.elementBits() +
                     halvings(blocks) * costs.vectorLatency;
    return cost;
  }

private:
  Cost steady(double work) const {
    return {std::max(work, costs.vectorIssueCycles), costs.vectorLatency, work};
  }

  /// Operands that run along different axes, or skip elements.
  Cost shuffle(const LoopNest &nest, int64_t bits) const {
    if (function == Function::Copy && nest[0].strides[0] == 1)
      for (unsigned loop = 1; loop < nest.depth(); ++loop)
        if (nest[loop].strides[1] == 1) {
          // The transposer works on squares of 16 rows by one block.
          int64_t squares = divideUp(nest[0].size, 16) *
                            divideUp(nest[loop].size * bits, blockBits) *
                            (nest.trips(1) / nest[loop].size);
          return steady(
              std::min(2 * squares * costs.transposeCycles, nest.trips(0) / costs.gatherLanes));
        }
    return gather(nest.trips(0));
  }

  double cyclesPerRepeat(int64_t bits) const {
    bool isSlow = function == Function::Exp || function == Function::Log ||
                  function == Function::Sqrt || function == Function::Div;
    return std::max(costs.repeatCycles, isSlow ? repeatBits / costs.slowLanes / bits : 0);
  }

  /// The instructions in the library's routine for this function; 1 if the unit has it.
  double routineSteps(std::span<const Access> operands) const {
    DType type = operands.back().type;
    if (function == Function::Pow || function == Function::Rem ||
        (function == Function::Div && !isFloat(type)))
      return costs.longRoutineSteps;
    bool isShort = function == Function::MulHigh ||
                   (function == Function::Xor && !target.registerBased) ||
                   (function == Function::Convert && type == DType::I1);
    return isShort ? costs.shortRoutineSteps : 1;
  }

  /// The mean of the bank cycles of the first two repeats of the first two rows.
  double sampleBanks(std::span<const Access> operands, const LoopNest &nest, unsigned rowLoop,
                     int64_t bits, bool goesAcross) const {
    LoopNest::Loop rows = nest[rowLoop];
    int64_t lanes = std::min(nest[0].size, repeatBits / bits);
    int rowSamples = rows.size > 1 && !goesAcross ? 2 : 1;
    int repeatSamples = nest[0].size > lanes && !goesAcross && rowLoop == 1 ? 2 : 1;
    unsigned total = 0;
    for (int row = 0; row < rowSamples; ++row)
      for (int repeat = 0; repeat < repeatSamples; ++repeat) {
        std::array<BlockRun, LoopNest::maxOperands> runs;
        size_t count = 0;
        for (size_t i = 0; i < operands.size(); ++i) {
          int64_t width = operands[i].elementBits();
          // Masks and spread inputs come through registers, or from scratch space.
          if (i > 0 && (width == 1 || (rowLoop == 1 && nest[0].strides[i] == 0)))
            continue;
          int64_t rowStride = rows.strides[i] * width / blockBits;
          int64_t first = operands[i].address / blockBytes + row * rowStride;
          int64_t blocks = rowLoop == 1 ? divideUp(lanes * width, blockBits) : 1;
          runs[count++] = goesAcross ? BlockRun{first, rowStride, std::min(rows.size, repeatBlocks)}
                                     : BlockRun{first + repeat * blocks, 1, blocks};
        }
        total += bankCycles(costs.banks, std::span(runs).subspan(1, count - 1), runs[0]);
      }
    return static_cast<double>(total) / (rowSamples * repeatSamples);
  }

  const Target &target;
  const CostParameters &costs;
  Function function;
};

} // namespace

Cost vectorCost(const Target &target, Opcode opcode, Function function, unsigned axis,
                std::span<const Access> inputs, std::span<const Access> outputs) {
  const Access &output = outputs[0];
  bool hasFunction =
      opcode == Opcode::Elementwise || opcode == Opcode::Reduce || opcode == Opcode::Scan;
  if (!hasFunction)
    function = Function::Copy;
  bool outputIsLarger =
      opcode != Opcode::Reduce && opcode != Opcode::Scan && opcode != Opcode::Sort;
  int64_t elements = (outputIsLarger ? output : inputs[0]).elementCount();
  if (elements <= 0)
    return {};

  VectorPricer pricer(target, function);
  bool typedByInput = opcode != Opcode::Arange && function != Function::Select;
  if (target.isEmulated(opcode, function, (typedByInput ? inputs[0] : output).type))
    return pricer.scalarLoop(elements);
  switch (opcode) {
  case Opcode::Reduce:
    return pricer.reduce(inputs[0], output, outputs.size() > 1);
  case Opcode::Scan:
    return pricer.scan(inputs[0], axis);
  case Opcode::Sort:
    return pricer.sort(inputs[0], axis);
  case Opcode::Gather:
    return pricer.gather(elements);
  case Opcode::Arange:
    return pricer.arange(output);
  default:
    break;
  }
  std::array<Access, LoopNest::maxOperands> operands{output};
  size_t count = 1;
  for (const Access &input : inputs)
    if (input.space != Space::Register && count < operands.size())
      operands[count++] = input;
  return pricer.elementwise(std::span(operands).first(count));
}

} // namespace foothill
