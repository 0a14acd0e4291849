// sync-fuzz: plans and synchronises random kernels. Each must then be free of findings, and give
// under every schedule what its generator computes in program order.
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Emit/Emit.h"
#include "compiler/Pipelines/Registration.h"
#include "compiler/Transforms/Memory/Passes.h"
#include "compiler/Transforms/Mix/Passes.h"
#include "compiler/Transforms/Sync/Passes.h"
#include "runtime/Launch.h"
#include "tests/fuzz/sync/Generator.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/CommandLine.h"

using namespace mlir;
using namespace foothill;
using namespace foothill::fuzz;

namespace {

llvm::cl::opt<uint64_t> caseCount("cases", llvm::cl::desc("How many kernels"), llvm::cl::init(200));
llvm::cl::opt<uint64_t> firstSeed("seed", llvm::cl::desc("That of the first; the others count up"));
llvm::cl::opt<bool> show("show", llvm::cl::desc("Print each kernel before and after"));
llvm::cl::opt<bool>
    sabotage("sabotage",
             llvm::cl::desc("Delete synchronisation and do not repair it, to see failures"));

struct Failure {
  std::string reason;
};

class Case {
public:
  Case(MLIRContext &context, const Target &chip, uint64_t seed)
      : context(context), target(chip), random(seed),
        handler(&context, [&](Diagnostic &diagnostic) { errors += diagnostic.str() + '\n'; }) {
    cores = chance(60) ? Cores::Vector : chance(40) ? Cores::Cube : Cores::Mixed;
    kernel = Generator(random, cores).generate();
    if (show)
      llvm::outs() << kernel.text;
  }

  /// Throws Failure.
  void run() {
    plan();
    synchronize();
    if (show)
      llvm::outs() << *module << '\n';
    FailureOr<Program> program = emitProgram(*module, target);
    require(succeeded(program));
    for (Schedule schedule : {Schedule::InOrder, Schedule::Late, Schedule::Random})
      compare(*program, schedule);
  }

private:
  bool chance(unsigned percent) { return random() % 100 < percent; }

  void require(bool holds) const {
    if (!holds)
      throw Failure{errors};
  }

  /// Most cases get the least memory that will do, so that every level of sharing comes up.
  void plan() {
    OwningOpRef<ModuleOp> parsed = parseSourceString<ModuleOp>(kernel.text, &context);
    require(parsed.get() != nullptr);
    PassManager passes(&context);
    if (chance(50))
      passes.addPass(createCSEPass());
    buildMemoryPipeline(passes, /*multiBuffer=*/chance(75));
    Target small = target;
    for (Space space : {Space::UB, Space::L1, Space::L0C})
      if (chance(70))
        small.memories[static_cast<size_t>(space)].bytes = 512 << random() % 4;
    if (chance(30))
      small.sync.flagIds = 3 + random() % 3;
    while (true) {
      setTarget(&context, small);
      module = parsed->clone();
      errors.clear();
      if (succeeded(passes.run(*module)))
        return;
      std::optional<Space> full = parseEnum<Space>(errors.substr(0, errors.find(" overflow")));
      require(full.has_value());
      uint64_t &bytes = small.memories[static_cast<size_t>(*full)].bytes;
      bytes += bytes / 3;
    }
  }

  void synchronize() {
    PassManager passes(&context);
    buildMixPipeline(passes);
    if (chance(10))
      passes.addNestedPass<func::FuncOp>(createEnableMultiBuffer());
    if (chance(3))
      passes.addNestedPass<func::FuncOp>(createInjectSync({.syncMode = "barrier-all"}));
    else
      buildSyncPipeline(passes);
    if (chance(10))
      passes.addNestedPass<func::FuncOp>(createEnableMultiBuffer());
    require(succeeded(passes.run(*module)));
    if (!chance(25) && !sabotage)
      return;
    damage();
    if (!sabotage)
      repairSynchronization(*module);
    require(succeeded(verify(*module)));
  }

  /// Deletes some barriers, and all the flags of some pairs of pipes.
  void damage() {
    std::map<std::pair<hivm::PIPE, hivm::PIPE>, bool> doomed;
    module->walk([&](Operation *op) {
      bool erase = isa<hivm::PipeBarrierOp, hivm::DCCIOp>(op) && chance(30);
      // A flush may be for the other core's sake, and repairs are within one core.
      erase &= cores != Cores::Mixed || !isa<hivm::DCCIOp>(op);
      llvm::TypeSwitch<Operation *>(op).Case<hivm::SetFlagOp, hivm::WaitFlagOp>([&](auto flag) {
        erase = doomed
                    .try_emplace({flag.getSetPipe().getPipe(), flag.getWaitPipe().getPipe()},
                                 chance(40))
                    .first->second;
      });
      if (erase)
        op->erase();
    });
  }

  void compare(const Program &program, Schedule schedule) {
    Machine machine(kernel.values);
    std::vector<Tensor> arguments{Tensor::zeros(DType::I32, {matrixRows, matrixColumns}),
                                  Tensor::zeros(DType::I8, {4 * matrixRows * matrixColumns})};
    for (int i : {0, 1}) {
      machine[i].window = Window::allocate(matrixRows, matrixColumns);
      machine[i].window.fill([&](int64_t, int64_t) { return static_cast<int32_t>(random()); });
      std::memcpy(arguments[i].data(), machine[i].window.data->data(), arguments[i].bytes());
    }
    machine[2].number = random() % (largestArgument + 1);
    arguments.push_back(Tensor::scalar(DType::I64, machine[2].number));
    perform(kernel.actions, machine);

    SimulationOptions options{.timing = false, .schedule = schedule, .seed = random()};
    std::string run = llvm::formatv("{0}, argument {1}: ", nameOf(schedule), machine[2].number);
    for (const Finding &finding :
         launch(program, target, arguments, {1, 1, 1}, options).report.findings) {
      if (finding.severity != Severity::Error)
        continue;
      run += finding.message;
      for (const Note &note : finding.notes)
        run += llvm::formatv("\n  line {0}: {1}", note.location.line, note.message);
      throw Failure{run};
    }
    for (int i : {0, 1})
      if (std::memcmp(arguments[i].data(), machine[i].window.data->data(), arguments[i].bytes()) !=
          0)
        throw Failure{run + "wrong values"};
  }

  MLIRContext &context;
  const Target &target;
  std::mt19937_64 random;
  std::string errors;
  ScopedDiagnosticHandler handler;
  Cores cores;
  fuzz::Kernel kernel;
  OwningOpRef<ModuleOp> module;
};

} // namespace

int main(int argc, char **argv) {
  llvm::cl::HideUnrelatedOptions(llvm::cl::getGeneralCategory());
  llvm::cl::ParseCommandLineOptions(argc, argv);
  DialectRegistry registry;
  registerDialects(registry);
  std::optional<MLIRContext> context;
  const Target targets[] = {loadTarget("Ascend910B1"), loadTarget("Ascend950PR_9599")};

  uint64_t failures = 0;
  for (uint64_t seed = firstSeed; seed < firstSeed + caseCount; ++seed) {
    // A context never frees its locations and types.
    if ((seed - firstSeed) % 100 == 0)
      context.emplace(registry, MLIRContext::Threading::DISABLED);
    std::string problems;
    for (const Target &target : targets) {
      try {
        Case(*context, target, seed).run();
      } catch (const Failure &failure) {
        problems += llvm::formatv("seed {0} on {1}: {2}\n", seed, target.name, failure.reason);
      } catch (const InputError &error) {
        problems += llvm::formatv("seed {0} on {1}: {2}\n", seed, target.name, error.what());
      }
    }
    failures += !problems.empty();
    llvm::outs() << problems;
    llvm::outs().flush();
  }
  llvm::outs() << caseCount - failures << " of " << caseCount << " cases passed\n";
  return failures != 0;
}
