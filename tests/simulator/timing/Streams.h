// Hand-made instruction streams for ChipTiming.
#pragma once

#include "models/CostParameters.h"
#include "simulator/timing/ChipTiming.h"
#include "simulator/timing/VectorCostCache.h"

#include <deque>
#include <functional>
#include <utility>

namespace foothill::test {

inline View view(Space space, uint64_t address, std::vector<int64_t> sizes,
                 std::vector<int64_t> strides = {1}, DType type = DType::F16) {
  View result{space, type, static_cast<uint8_t>(sizes.size()), noIndex, address};
  std::ranges::copy(sizes, result.sizes.begin());
  std::ranges::copy(strides, result.strides.begin());
  return result;
}

inline View number(uint64_t value) { return {.value = value}; }

class Stream {
public:
  explicit Stream(const Target &target) : target(target) {}

  void add(Opcode opcode, Modes modes, std::vector<View> inputs, std::vector<View> outputs = {}) {
    Issued issued{&instructions.emplace_back(Instruction{opcode, modes})};
    issued.inputs = inputs;
    issued.outputs = outputs;
    if (!inputs.empty() && !outputs.empty())
      issued.pipes = pipesOf(opcode, inputs[0].space, outputs[0].space).value_or(issued.pipes);
    VectorCostCache cache;
    appendTimed(issued, target, cache, parts);
  }
  void load(uint64_t address, int64_t bytes, bool bypass = false) {
    add(Opcode::Move, {.bypassL2 = bypass}, {view(Space::GM, address, {bytes / 2})},
        {view(Space::UB, 0, {bytes / 2})});
  }
  void store(uint64_t address, int64_t bytes) {
    add(Opcode::Move, {}, {view(Space::UB, 0, {bytes / 2})},
        {view(Space::GM, address, {bytes / 2})});
  }
  /// Keeps the vector pipe busy for this many cycles.
  void compute(int64_t cycles) {
    View tile = view(Space::UB, 0, {cycles * 128});
    add(Opcode::Elementwise, {.function = Function::Abs}, {tile}, {tile});
  }
  void mmad(int64_t m, int64_t k, int64_t n, bool unitFlag = false) {
    View operand = view(Space::L1, 0, {1});
    add(Opcode::Mmad, {.unitFlag = unitFlag},
        {operand, operand, number(1), number(m), number(k), number(n)}, {view(Space::L0C, 0, {1})});
  }
  void set(Pipe from, Pipe to, unsigned id = 0) {
    add(Opcode::SetFlag, {.from = from, .to = to}, {number(id)});
  }
  void wait(Pipe from, Pipe to, unsigned id = 0) {
    add(Opcode::WaitFlag, {.from = from, .to = to}, {number(id)});
  }
  void order(Pipe from, Pipe to) {
    set(from, to);
    wait(from, to);
  }
  void barrier(Pipe pipe) { add(Opcode::Barrier, {.from = pipe}, {}); }
  void endBlock() { add(Opcode::Return, {}, {}); }

  std::vector<TimedInstruction> parts;

private:
  const Target &target;
  std::deque<Instruction> instructions;
};

inline const Kernel vectorKernel{.name = "vector", .vector = 1};
inline const Kernel cubeKernel{.name = "cube", .cube = 1};
inline const Kernel mixedKernel{.name = "mixed", .cube = 1, .vector = 2, .subBlocks = 2};

using Writer = std::function<void(Stream &, unsigned core)>;

inline void launch(ChipTiming &chip, const Target &target, const Kernel &kernel, unsigned blocks,
                   const Writer &write) {
  struct Feed : TimingFeed {
    std::span<const TimedInstruction> next(unsigned core) override {
      return std::exchange(windows[core], {});
    }
    std::vector<std::span<const TimedInstruction>> windows;
  } feed;
  LaunchShape shape{&kernel, blocks, blocks};
  std::deque<Stream> streams;
  for (unsigned core = 0; core < shape.cores(); ++core) {
    write(streams.emplace_back(target), core);
    streams.back().endBlock();
    feed.windows.emplace_back(streams.back().parts);
  }
  chip.run(shape, feed);
}

inline Timing timeOf(const Target &target, const Kernel &kernel, unsigned blocks,
                     const Writer &write, TimingObservers observers = {}) {
  ChipTiming chip(target, observers);
  launch(chip, target, kernel, blocks, write);
  return chip.finish();
}

} // namespace foothill::test
