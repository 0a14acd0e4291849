#include "simulator/execute/Host.h"

#include "simulator/execute/Launch.h"
#include "simulator/execute/Support.h"

namespace foothill::execute {
namespace {

/// Sixteen times the most that the device's runtime takes in one launch.
constexpr int64_t mostBlocks = 1 << 20;

class Host {
public:
  explicit Host(Run &run)
      : run(run), core(run, run.routines[0], {.track = run.trackOf(0)}, run.findings, prints) {
    if (run.options.timing)
      chip.emplace(run.target, run.options.observers);
    if (chip && run.rerun.l2)
      chip->shareL2(*run.rerun.l2);
  }

  SimulationResult execute(std::span<const uint64_t> parameters) {
    constexpr int64_t fuelBetweenChecks = 1 << 16;
    core.startBlock(0, parameters);
    for (bool running = true; running;) {
      for (int64_t fuel = fuelBetweenChecks; running && core.fetch(fuel, operation);)
        running = step();
      run.instructions += core.takeCount();
      if (running) {
        run.requireWithinLimit(core.scalar.position());
        core.requireProgress();
        if (run.options.progress)
          run.options.progress(run.instructions, 0, 0);
      }
    }
    Report &report = result.report;
    report.program = run.program.name;
    report.target = run.target.name;
    report.checked = run.options.check;
    report.findings = run.findings.finish();
    report.prints = std::move(run.prints);
    report.remarks = std::move(run.remarks);
    if (chip)
      report.timing = chip->finish();
    result.writtenBuffers = run.buffers.writtenAddresses();
    return std::move(result);
  }

private:
  /// Returns whether to go on.
  bool step() {
    switch (operation.opcode()) {
    case Opcode::Allocate:
      allocate();
      return true;
    case Opcode::Free:
      release();
      return true;
    case Opcode::Launch:
      return launch();
    case Opcode::Return:
      takeResults();
      return false;
    case Opcode::ScalarStore:
      footprint.assign(operation.issued());
      core.writeMemory(operation, footprint);
      return true;
    default:
      const bool holds = core.runScalar(operation);
      for (std::string &line : std::exchange(prints, {}))
        run.addPrint(std::move(line));
      return holds;
    }
  }

  [[noreturn]] void refuse(const std::string &message) const {
    throw InputError(message, locationOf(run.program, operation.instruction()));
  }

  void allocate() {
    const Instruction &instruction = operation.instruction();
    const auto bytes = static_cast<int64_t>(operation.views[0].value);
    const uint64_t capacity = run.target.memory(Space::GM).bytes;
    if (bytes < 0 || static_cast<uint64_t>(bytes) > capacity)
      refuse(concat("cannot allocate ", bytes, " bytes: ", run.target.name, " has ",
                    counted(capacity, "byte"), " of GM"));
    std::span<const std::byte> contents;
    if (instruction.target != noIndex)
      contents = run.program.buffers[instruction.target].contents;
    const GlobalBuffer &buffer = run.buffers.allocate(bytes, /*defined=*/!contents.empty());
    const bool isRead = run.values || std::ranges::any_of(run.routines, [](const auto &code) {
                          return code.facts.hasLocks;
                        });
    // New memory is zero already.
    if (isRead && std::ranges::any_of(contents, [](std::byte byte) { return byte != std::byte{}; }))
      for (size_t done = 0; done < buffer.bytes; done += contents.size())
        std::memcpy(buffer.data + done, contents.data(),
                    std::min(contents.size(), buffer.bytes - done));
    core.scalar.write(instruction.outputs[0].value, buffer.address);
  }

  void release() {
    const uint64_t address = operation.views[0].value;
    const GlobalBuffer *buffer = run.buffers.find(address);
    if (!buffer || buffer->isUsers || buffer->address != address)
      refuse("this frees a buffer that the program has not allocated, or has freed already");
    core.buffers.forget();
    run.buffers.release(address);
  }

  bool launch() {
    const Kernel &kernel = run.program.kernels[operation.instruction().target];
    const std::span<const View> inputs = operation.issued().inputs;
    const auto blocks = static_cast<int64_t>(inputs[0].value);
    if (operation.undefined.contains(0)) {
      core.taint->reportRegister(operation.site, "the number of blocks");
      return false;
    }
    if (blocks < 0 || blocks > mostBlocks)
      refuse(concat("cannot launch ", kernel.name, " on ", blocks, " blocks: the limit is ",
                    mostBlocks));
    if (blocks == 0)
      return true;

    LaunchPlan plan{Launch::shapeOf(kernel, blocks, run.target)};
    for (size_t input = 1; input < inputs.size(); ++input) {
      plan.parameters.push_back(inputs[input].value);
      if (operation.undefined.contains(input)) {
        plan.undefinedParameters.push_back(input - 1);
        plan.undefinedSource = core.taint->registerSource();
      }
    }
    const LaunchShape shape = plan.shape;
    result.report.blocks = std::max(result.report.blocks, shape.blocks);
    ++run.launches;
    Launch launch(run, std::move(plan));
    if (chip)
      chip->run(shape, launch);
    return launch.finish();
  }

  void takeResults() {
    const std::span<const View> inputs = operation.issued().inputs;
    if (!operation.inBounds)
      return;
    result.results.assign(inputs.begin(), inputs.end());
    for (unsigned index = 0; core.taint && index < inputs.size(); ++index) {
      if (inputs[index].isView())
        core.taint->checkResult(inputs[index], index, operation.site);
      else if (operation.undefined.contains(index))
        core.taint->reportRegister(operation.site, concat("result ", index));
    }
  }

  Run &run;
  std::vector<std::string> prints;
  Core core;
  std::optional<ChipTiming> chip;
  Operation operation;
  Footprint footprint;
  SimulationResult result;
};

} // namespace

SimulationResult runHost(Run &run, std::span<const uint64_t> parameters) {
  return Host(run).execute(parameters);
}

} // namespace foothill::execute
