#pragma once

#include "simulator/checker/Taint.h"
#include "simulator/execute/Run.h"

namespace foothill::execute {

/// An issued instruction that owns its operands, so that it can wait in a queue.
struct Operation {
  Site site;
  PipeUse pipes{Pipe::S, Pipe::S};
  UndefinedRegisters undefined;
  bool inBounds = true;    ///< Only a Return goes ahead without.
  uint64_t turn = 0;       ///< As in Issued.
  std::vector<View> views; ///< Inputs, outputs and scratch. There may be spare ones after them.
  std::shared_ptr<vf::Call> call; ///< Of a vector function.

  const Instruction &instruction() const { return *site.instruction; }
  Opcode opcode() const { return site.instruction->opcode; }
  const Modes &modes() const { return site.instruction->modes; }
  /// The flag id or the ticket of a synchronising instruction.
  int64_t id() const { return static_cast<int64_t>(views[0].value); }

  void findFootprint(Footprint &footprint) const;

  Issued issued() const {
    const Instruction &own = instruction();
    const View *outputs = views.data() + own.inputs.size();
    return {&own,
            pipes,
            {views.data(), own.inputs.size()},
            {outputs, own.outputs.size()},
            {outputs + own.outputs.size(), own.scratch.size()},
            0,
            nullptr,
            turn};
  }
};

/// Runs one routine, on the host or on the chip: turns its instructions into operations, and gives
/// them their effects on memory and registers. When each takes effect is for its owner to say.
class Core {
public:
  /// Where it stands in a launch.
  struct Seat {
    uint8_t core = 0;
    unsigned subBlock = 0;
    unsigned subBlocks = 1;
    unsigned blocks = 1;
    /// The cube core is core 0. That also stands in for a kind of core that the block lacks.
    uint8_t firstVector = 0;
    std::array<LocalMemory *, maxBlockCores> memories{}; ///< Of all cores of the block.
    std::vector<uint64_t> *track = nullptr;              ///< Its part of the run's LoadTape.
  };

  Core(Run &run, const DecodedRoutine &code, const Seat &seat, Findings &findings,
       std::vector<std::string> &prints);

  void startBlock(uint32_t block, std::span<const uint64_t> parameters);
  void undefineParameter(size_t index, const std::optional<TaintSource> &source);

  /// Runs on to the next instruction that touches more than registers, and reads its operands.
  /// One that is out of bounds is reported and skipped. Returns false if the fuel ran out.
  bool fetch(int64_t &fuel, Operation &operation);
  /// The instructions that have run since the last call.
  uint64_t takeCount() { return executed - std::exchange(counted, executed); }
  /// The register-only instructions that have run since the last call.
  uint32_t takeScalarSteps() {
    return std::min<uint64_t>(std::exchange(scalarSteps, 0), UINT32_MAX);
  }
  /// Throws InputError if the routine is caught in a loop that cannot end.
  void requireProgress();

  /// Whether an operation writes memory, and so can be delayed.
  static bool writesMemory(Opcode opcode) {
    return opcode == Opcode::ScalarStore ||
           (unitOf(opcode) != Unit::Scalar && unitOf(opcode) != Unit::Sync);
  }
  /// `footprint` must be that of the operation if the checker is on.
  void writeMemory(const Operation &operation, const Footprint &footprint);
  /// Runs a ScalarLoad, an Identify, a Print or an Assert. Returns false if an Assert failed.
  bool runScalar(const Operation &operation);

  ScalarUnit scalar;
  BufferFinder buffers;
  std::optional<Taint> taint;

  /// The fuel that an operation takes, against 1 for a register instruction.
  static constexpr int64_t operationFuel = 128;

private:
  void locate(const Instruction &instruction, Site &site);
  bool readOperands(Operation &operation);
  bool readView(const Operand &operand, bool isWrite, const Site &site, View &view);
  void checkRegisters(Operation &operation);
  void load(const Operation &operation);
  void print(const Operation &operation);
  bool holds(const Operation &operation);

  Run &run;
  const DecodedRoutine &code;
  Seat seat;
  Findings &findings;
  std::vector<std::string> &prints;
  uint32_t block = 0;
  Tick tick = 0;
  uint64_t executed = 0;
  uint64_t counted = 0;
  uint64_t blockStart = 0;
  uint64_t scalarSteps = 0;
  size_t trackPosition = 0;
};

} // namespace foothill::execute
