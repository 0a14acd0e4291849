#include "tools/compat/Flags.h"

#include "models/Error.h"
#include "tools/foothill-opt/CommandLine.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"

#include <list>

using llvm::StringRef;
namespace cl = llvm::cl;

namespace foothill::cli {
namespace {

/// A flag that hands its value to an option of a pass.
struct PassFlag {
  StringRef name, pass, option, help;
};

constexpr PassFlag passFlags[] = {
    {"limit-auto-multi-buffer-buffer", "hivm-mark-multi-buffer",
     "limit-mix-auto-multi-buffer-buffer",
     "Whose buffers rotate in a mixed kernel: only-cube, only-vector or no-limit (the default)"},
    {"limit-auto-multi-buffer-of-local-buffer", "hivm-mark-multi-buffer",
     "limit-auto-multi-buffer-of-local-buffer", "no-l0c, or no-limit (the default)"},
    {"set-workspace-multibuffer", "cv-pipelining", "depth",
     "The iterations of a mixed loop that are in flight"},
    {"enable-hivm-auto-cv-balance", "cv-pipelining", "enable-auto-balance",
     "Spread vector work over the stages of a mixed loop"},
    {"tile-mix-cube-loop", "tile-cube-vector-loop", "tile-mix-cube-loop",
     "The bands of rows in which the cube core does a tile"},
    {"tile-mix-vector-loop", "tile-cube-vector-loop", "tile-mix-vector-loop",
     "The bands of rows in which a vector core does a tile"},
    {"enable-hivm-unit-flag-sync", "hivm-graph-sync-solver", "enable-unit-flag",
     "Order products and fixpipe by unit flags"},
    {"enable-hivm-assume-alive-loops", "hivm-graph-sync-solver", "assume-alive-loops",
     "Assume that every loop runs at least once"},
    {"enable-hivm-inject-block-all-sync", "hivm-inject-block-sync", "block-all-sync",
     "Make the cube and vector cores meet after every access to GM"},
    {"disable-auto-inject-block-sync", "hivm-inject-block-sync", "disable-auto-inject-block-sync",
     "Add no flags between the cube and vector cores"},
};

struct IdleFlags {
  StringRef reason, names;
};

constexpr IdleFlags idleFlags[] = {
    {"there is one solver for all synchronisation",
     "enable-hivm-graph-sync-solver enable-hivm-cross-core-gss enable-hivm-delayed-cross-core-gss "
     "hivm-sync-solver-version"},
    {"it is for the vendor's last stage, which makes device code",
     "link-aicore-bitcode append-bisheng-options hivmc-args hivmc-version enable-bin-relocation "
     "enable-static-bare-ptr enable-lib-call-no-inline save-linked-ir disable-ffts disable-fma "
     "enable-fused-multiply-add enable-direct-hivm-lowering enable-cpu-trace-intrinsic "
     "super-block-factor super-block-barrier"},
    {"`foothill run` always checks accesses and knows source lines",
     "enable-sanitizer enable-debug-info enable-debug-variables enable-memory-display"},
    {"`foothill run --verify` evaluates a kernel on the host",
     "enable-cpu-runner enable-cpu-runner-before enable-cpu-runner-after"},
    {"--print-ir-after-all shows each step, and any step's IR can be compiled",
     "save-temps debug-only print-pass-id inject-ir-from-file inject-ir-before inject-ir-after"},
    {"the scheduler makes these choices, and its results are deterministic",
     "enable-multi-kernel enable-manage-host-resources enable-symbol-analysis enable-tuning-mode "
     "enable-deterministic-computing enable-ops-reorder enable-hfusion-count-buffer-dma-opt "
     "cube-tiling-tuning hfusion-max-buffer-count-tuning hfusion-max-horizontal-fusion-size "
     "ensure-no-implicit-broadcast enable-drop-unit-dims enable-flatten max-reduction-split "
     "enable-fuse-reduction-into-loop custom-aic-number custom-aiv-number"},
    {"the planner shares and rotates buffers as far as there is room",
     "enable-ubuf-saving disable-size-align-for-cast plan-memory-strategy "
     "enable-hivm-global-workspace-reuse disable-auto-cv-work-space-manage "
     "disable-multi-buffer-on-ub disable-multi-buffer-on-l1 disable-multi-buffer-on-l0c "
     "disable-tightly-coupled-buffer-reuse disable-vf-reachable-check"},
    {"it steers a pass of the vendor's that Foothill does not have",
     "enable-code-motion enable-loop-invariant-promotion enable-layout-optimization "
     "enable-hivm-nd2nz-on-vector enable-legacy-insert-load-store-for-mix-cv enable-preload "
     "enable-lazy-loading set-cv-pipeline-mode partition-and-bind-sub-block enable-mixed-cv "
     "inline-quant-scale-in-fixpipe disable-tight-coupled-buffer enable-fast-div skip-scope "
     "enable-high-precision enable-dot-scaled-compile only-run-hivm-pipeline "
     "enable-op-interface-extensions enable-triton-ir-compile triton-metadata-output"},
    {"it steers the vendor's vectoriser",
     "vf-fusion-mode enable-vf-merge-level enable-auto-vectorize-v2 "
     "disable-hfusion-vectorize enable-vf-stack-limit enable-vf-operand-substitution "
     "enable-tree-reduce enable-tree-reduce-v2 enable-tree-reduce-mode "
     "hfusion-enable-cross-if-fusion hfusion-enable-multiple-consumer-fusion "
     "hfusion-max-fused-elementwise-ops hfusion-max-fused-ops-in-auto-vectorize-v2"},
    {"it steers the vendor's SIMT compiler",
     "pure-simt num-warps threads-per-warp shared-mem-dynamic-size simt-vf-dynamic-size "
     "simt-stack-limit simt-triton-grid enable-simd-simt-mix-compile enable-simt-fast-div "
     "enable-bishengir-simt-optimization enable-simt-reorder-instruction enable-sink-dpx-load "
     "disable-decompose-reduction disable-reorder-instruction enable-simt-vf-sub-tiling "
     "simt-vf-sub-tiling-max-tile-size enable-global-scratch-allocation enable-optimize-math"},
};

struct Switch : cl::opt<bool> {
  Switch(StringRef name, bool initially, StringRef help)
      : cl::opt<bool>(name, cl::init(initially), cl::desc(help)) {}
};

struct OwnFlags {
  cl::opt<std::string> input{cl::Positional, cl::init("-"), cl::desc("<input file>")};
  cl::opt<std::string> output{"o", cl::value_desc("file"), cl::init("-"),
                              cl::desc("The Program, with .o added. Default: HIVM, to stdout")};
  cl::opt<std::string> target{"target", cl::desc("A chip's name, or its TOML file")};
  cl::opt<std::string> entry{"entry", cl::desc("The function to compile, if there are several")};
  cl::opt<unsigned> blockDim{"block-dim", cl::desc("The most blocks for a graph. Default: all")};
  Switch torch{"enable-torch-compile", true, "Not needed: torch ops are recognised"};
  Switch hfusion{"enable-hfusion-compile", true, "Not needed: a graph is recognised"};
  Switch triton{"enable-triton-kernel-compile", true, "Not needed: such a kernel is recognised"};
  Switch noTensors{"disable-hivm-tensor-compile", false,
                   "Not needed: a kernel on memrefs is recognised"};
  Switch hivm{"enable-hivm-compile", true, "If false, write linalg and hfusion as text"};
  Switch lir{"enable-lir-compile", true, "If false, write the final HIVM as text"};
  Switch multiBuffer{"enable-auto-multi-buffer", true, "Let buffers rotate"};
  Switch onlyLocal{"limit-auto-multi-buffer-only-for-local-buffer", false,
                   "Do not overlap the cube and vector work of a loop through the workspace"};
  Switch vfFusion{"enable-vf-fusion", true, "Fuse ops into one vector function"};
  Switch subBlocks{"enable-auto-bind-sub-block", true, "Use both vector cores of a mixed kernel"};
  Switch aligns{"enable-hivm-auto-storage-align", true, "Pad the rows of buffers in UB"};
  Switch noSync{"disable-hivm-auto-inject-sync", false, "Add no flags between pipes"};
  Switch barriers{"enable-hivm-inject-barrier-all-sync", false,
                  "Put a barrier on all pipes between any two accesses"};
  Switch blockify{"enable-auto-blockify-loop", false,
                  "Launch a block for each core, which loops over the grid"};
  Switch size{"enable-print-memory-allocated-size", false, "Print `UB size = N bits`"};
  Switch verifyEach{"verify-each", false,
                    "Run the IR after every pass, and name the first that changes a value"};
  Switch unregistered{"allow-unregistered-dialects", false, "Read ops of unknown dialects"};
  cl::list<std::string> before{"bishengir-print-ir-before", cl::value_desc("pass"),
                               cl::CommaSeparated, cl::desc("Print the IR before these passes")};
  cl::list<std::string> after{"bishengir-print-ir-after", cl::value_desc("pass"),
                              cl::CommaSeparated, cl::desc("Print the IR after these passes")};
};

void addPassOption(VendorFlags &flags, StringRef flag, StringRef pass, const std::string &option) {
  mlir::OpPassManager trial;
  if (failed(mlir::PassInfo::lookup(pass)->addToPipeline(
          trial, option, [](const llvm::Twine &) { return mlir::failure(); })))
    throw InputError("--" + flag.str() + " has a bad value");
  flags.passOptions[pass] += option + " ";
}

VendorFlags takeFlags(const OwnFlags &own) {
  VendorFlags flags{own.input, own.output, own.target, own.entry};
  flags.compile.until = own.hivm ? Stage::HIVM : Stage::HFusion;
  flags.compile.multiBuffer = own.multiBuffer;
  flags.compile.cvPipelining = own.multiBuffer && !own.onlyLocal;
  flags.compile.vf.fusion = own.vfFusion;
  flags.writesProgram = own.hivm && own.lir && own.output != "-";
  flags.blockifies = own.blockify;
  flags.printsSize = own.size;
  flags.verifiesEach = own.verifyEach;
  flags.allowsUnregistered = own.unregistered;
  flags.refusesGraphs = !own.hfusion;
  flags.blockDim = own.blockDim;
  flags.printBefore.assign(own.before.begin(), own.before.end());
  flags.printAfter.assign(own.after.begin(), own.after.end());
  flags.passOptions["hfusion-auto-schedule"] = "block-dim=" + std::to_string(flags.blockDim);
  if (!own.subBlocks)
    flags.skippedPasses.insert("hivm-bind-sub-block");
  if (!own.aligns)
    flags.skippedPasses.insert("hivm-enable-stride-align");
  if (own.barriers)
    flags.passOptions["hivm-graph-sync-solver"] = "sync-mode=barrier-all ";
  if (own.noSync) {
    flags.skippedPasses.insert("hivm-graph-sync-solver");
    // Buffers that shared bytes would need flags that the kernel's author never had to write.
    flags.passOptions["hivm-plan-memory"] = "keep-apart";
  }
  for (const Switch *level : {&own.torch, &own.triton})
    if (!level->getValue())
      noteNoEffect("--" + level->ArgStr + "=false", "the level of the input is recognised");
  return flags;
}

} // namespace

VendorFlags parseVendorFlags(int argc, char **argv) {
  resetCommandLine();
  registerPrintingOptions();
  OwnFlags own;
  std::list<cl::opt<std::string>> handed, idle;
  for (const PassFlag &flag : passFlags)
    handed.emplace_back(flag.name, cl::desc(flag.help),
                        flag.name.contains("able-") ? cl::ValueOptional : cl::ValueRequired);
  cl::OptionCategory idleCategory("Accepted, but without effect here");
  for (const IdleFlags &group : idleFlags)
    for (StringRef name : llvm::split(group.names, ' '))
      idle.emplace_back(name, cl::desc(group.reason), cl::ValueOptional, cl::cat(idleCategory));

  std::string problem;
  llvm::raw_string_ostream problems(problem);
  if (!cl::ParseCommandLineOptions(
          argc, argv, "Foothill, with the flags of AscendNPU IR's driver\n", &problems))
    throw InputError(problem.empty() ? "the command line is wrong"
                                     : StringRef(problem).rtrim().str());

  VendorFlags flags = takeFlags(own);
  for (auto [flag, given] : llvm::zip(passFlags, handed))
    if (given.getNumOccurrences() != 0)
      addPassOption(flags, flag.name, flag.pass,
                    flag.option.str() + "=" + (given.empty() ? "true" : given.getValue()));
  for (const cl::opt<std::string> &given : idle)
    if (given.getNumOccurrences() != 0)
      noteNoEffect("--" + given.ArgStr, given.HelpStr);
  return flags;
}

} // namespace foothill::cli
