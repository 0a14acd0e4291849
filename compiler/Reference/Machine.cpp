#include "compiler/Reference/Machine.h"

#include "compiler/Reference/Isolate.h"
#include "compiler/Reference/Numbers.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <list>
#include <map>
#include <numeric>
#include <optional>
#include <random>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>
#include <unordered_map>

namespace foothill::reference {
namespace {

constexpr size_t stackBytes = 64 << 20;
constexpr size_t hugePageBytes = 2 << 20;
constexpr size_t localGarbageBytes = 4 << 20;

using Flag = std::pair<SyncScope, int64_t>;

/// How often a core has set each flag. It outlives the core.
using SetCounts = std::map<Flag, int64_t>;

struct Core {
  int64_t block = 0;
  size_t kind = 0;
  unsigned subBlock = 0;
  bool finished = false;
  Pages stack{stackBytes, Pages::Sharing::Private};
  ucontext_t context;
  std::shared_ptr<std::map<int64_t, Pages>> memories; ///< Those of its block.
  std::unordered_map<void *, size_t> allocations;
  std::map<std::pair<bool, int64_t>, int64_t> waits; ///< By whether the flag is paired, and its id.
};

// One process holds one run, and compiled code has no other way to find it.
const Launch *launch;
Core *core;
ucontext_t scheduler;
std::map<std::tuple<int64_t, size_t, unsigned>, SetCounts> sets;
bool progressed;
int64_t blockCount;
size_t heldBytes;

[[noreturn]] void stop(Stop::Cause cause, int64_t result = 0) {
  *launch->stop = {cause, static_cast<int32_t>(result)};
  _exit(0);
}

void fillWithGarbage(char *data, size_t bytes) {
  static std::mt19937_64 random(launch->garbage);
  for (size_t at = 0; launch->garbage && at < bytes; at += 8) {
    uint64_t word = random();
    std::memcpy(data + at, &word, std::min<size_t>(8, bytes - at));
  }
}

void *allocate(size_t bytes) {
  bool fits = bytes <= launch->memoryLimit - heldBytes;
  auto *data = static_cast<char *>(fits ? std::calloc(std::max<size_t>(bytes, 1), 1) : nullptr);
  if (!data)
    stop(Stop::OutOfMemory);
  if (bytes >= 2 * hugePageBytes)
    madvise(data - reinterpret_cast<uintptr_t>(data) % getpagesize(), bytes, MADV_HUGEPAGE);
  fillWithGarbage(data, bytes);
  heldBytes += core->allocations[data] = bytes;
  return data;
}

void release(void *data) {
  if (auto entry = core->allocations.extract(data)) {
    heldBytes -= entry.mapped();
    std::free(data);
  }
}

char *localMemory(int64_t space) {
  const unsigned copies = launch->cores.back().subBlocks;
  auto [entry, isNew] =
      core->memories->try_emplace(space, copies * localBytes, Pages::Sharing::Private);
  char *first = entry->second.data();
  if (!first)
    stop(Stop::OutOfMemory);
  for (unsigned copy = 0; isNew && copy < copies; ++copy)
    fillWithGarbage(first + copy * localBytes, localGarbageBytes);
  // In a kernel that is not split, each vector core does the cube core's work for itself.
  const bool isOwn = space / 2 == static_cast<int64_t>(Space::UB) || launch->cores.size() == 1;
  return first + (isOwn ? core->subBlock * localBytes : 0);
}

/// How often all the cores that `flag` joins to this one have set it. Nothing if there are none.
std::optional<int64_t> roundsOf(Flag flag) {
  // The lowest bit of a paired flag's id is its vector core.
  if (flag.first == SyncScope::Pair)
    return sets[{core->block, 1 - core->kind, core->kind == 0 ? flag.second % 2 : 0}][flag];
  std::optional<int64_t> rounds;
  bool everyBlock = flag.first == SyncScope::AllBlocks;
  int64_t end = everyBlock ? launch->blocks : core->block + 1;
  for (int64_t block = everyBlock ? 0 : core->block; block < end && rounds != 0; ++block)
    for (size_t kind = 0; kind < launch->cores.size(); ++kind) {
      if ((kind == core->kind) == (flag.first == SyncScope::Block))
        continue;
      for (unsigned subBlock = 0; subBlock < launch->cores[kind].subBlocks; ++subBlock)
        rounds = std::min(rounds.value_or(INT64_MAX), sets[{block, kind, subBlock}][flag]);
    }
  return rounds;
}

/// A core has one counter for an id, whichever cores raise it.
int64_t timesRaised(int64_t id) {
  int64_t total = 0;
  for (SyncScope scope : {SyncScope::Block, SyncScope::SubBlocks, SyncScope::AllBlocks})
    total += roundsOf({scope, id}).value_or(0);
  return total;
}

void setFlag(int64_t scope, int64_t id) {
  ++sets[{core->block, core->kind, core->subBlock}][{static_cast<SyncScope>(scope), id}];
  progressed = true;
}

void waitFlag(int64_t scope, int64_t id) {
  Flag flag = {static_cast<SyncScope>(scope), id};
  if (!roundsOf(flag))
    return;
  bool isPaired = flag.first == SyncScope::Pair;
  int64_t count = core->waits[{isPaired, id}]++;
  while ((isPaired ? roundsOf(flag) : timesRaised(id)) <= count)
    swapcontext(&core->context, &scheduler);
}

/// A NaN is larger than every number. Equal keys keep their order.
template <typename Key>
void sortPositions(const Key *keys, int64_t *positions, int64_t count, int64_t descending) {
  std::iota(positions, positions + count, 0);
  auto comesBefore = [&](int64_t first, int64_t second) {
    Key low = keys[descending ? second : first], high = keys[descending ? first : second];
    return low < high || (std::isnan(high) && !std::isnan(low));
  };
  std::sort(positions, positions + count, [&](int64_t first, int64_t second) {
    return first < second ? !comesBefore(second, first) : comesBefore(first, second);
  });
}

int64_t integerPower(int64_t base, int64_t exponent) {
  if (exponent < 0)
    return base == -1 ? 1 - 2 * (exponent & 1) : base == 1;
  uint64_t result = 1;
  for (uint64_t square = base; exponent; exponent >>= 1, square *= square)
    if (exponent & 1)
      result *= square;
  return result;
}

void expectExtent(int64_t result, int64_t extent, int64_t expected) {
  if (extent != expected)
    stop(Stop::OtherShape, result);
}

void enterBlock(int64_t block, int64_t blocks) {
  core->block = block;
  blockCount = blocks;
}

// UBSan would look for a signature in front of the compiled code, where nothing may be mapped.
[[clang::no_sanitize("function")]] void runCore() {
  launch->cores[core->kind].function();
  while (!core->allocations.empty())
    release(core->allocations.begin()->first);
  core->finished = progressed = true;
}

void start(Core &fresh) {
  if (!fresh.stack.data())
    stop(Stop::OutOfMemory);
  getcontext(&fresh.context);
  fresh.context.uc_stack = {.ss_sp = fresh.stack.data(), .ss_size = stackBytes};
  fresh.context.uc_link = &scheduler;
  makecontext(&fresh.context, runCore, 0);
}

template <typename Function>
Service service(llvm::StringLiteral name, Function *function) {
  return {name, reinterpret_cast<void *>(function)};
}

} // namespace

void runCores(const Launch &run) {
  launch = &run;
  blockCount = run.blocks;
  std::list<Core> running;
  for (int64_t nextBlock = 0; nextBlock < run.blocks || !running.empty();) {
    progressed = false;
    for (Core &next : running) {
      core = &next;
      swapcontext(&scheduler, &next.context);
    }
    running.remove_if([](const Core &done) { return done.finished; });
    if (progressed)
      continue;
    if (nextBlock == run.blocks)
      stop(Stop::Deadlock);
    auto memories = std::make_shared<std::map<int64_t, Pages>>();
    for (size_t kind = 0; kind < run.cores.size(); ++kind)
      for (unsigned subBlock = 0; subBlock < run.cores[kind].subBlocks; ++subBlock) {
        start(running.emplace_back(nextBlock, kind, subBlock));
        running.back().memories = memories;
      }
    ++nextBlock;
  }
}

llvm::ArrayRef<Service> services() {
  static const Service all[] = {
      service("_mlir_memref_to_llvm_alloc", allocate),
      service("_mlir_memref_to_llvm_free", release),
      service("localMemory", localMemory),
      service("setFlag", setFlag),
      service("waitFlag", waitFlag),
      service("sortFloats", sortPositions<double>),
      service("sortIntegers", sortPositions<int64_t>),
      service("integerPower", integerPower),
      service(
          "word", +[](int64_t index) { return launch->words[index]; }),
      service(
          "sample", +[] { return launch->sample; }),
      service(
          "block", +[] { return core->block; }),
      service(
          "subBlock", +[] { return int64_t(core->subBlock); }),
      service("expectExtent", expectExtent),
      service("enterBlock", enterBlock),
      service(
          "blocks", +[] { return blockCount; }),
      service(
          "convert",
          +[](uint64_t bits, uint32_t how) {
            return convertBits(bits, std::bit_cast<Conversion>(how));
          }),
  };
  return all;
}

} // namespace foothill::reference
