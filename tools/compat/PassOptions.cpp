#include "tools/compat/PassOptions.h"

#include "tools/foothill-opt/CommandLine.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace foothill::cli {
namespace {

struct IdleOptions {
  StringRef pass, options, reason;
};

constexpr IdleOptions idleOptions[] = {
    {"hivm-graph-sync-solver",
     "solver-version ignore-workspace-func-args enable-subview-conflict-refinement "
     "enable-tester-mode sync-tester-options",
     "there is one solver, which always compares the bytes that views cover"},
    {"hivm-insert-load-store-for-mix-cv",
     "enable-legacy target infer-fixpipe-dma-mode disable-tight-coupled-buffer",
     "there is one implementation, for the module's target"},
    {"hivm-insert-cv-tight-coupled-buffer", "only-insert-tightly-coupled-buffer",
     "a tile that cannot go directly goes through the workspace"},
    {"hivm-bind-sub-block", "enable-tile", "rows are shared out wherever that is possible"},
    {"hivm-bind-workspace-arg", "enable-sub-workspace", "a block has one workspace"},
    {"cv-pipelining", "pipeline-mode enable-lazy-loading enable-skew-mode",
     "loops are always unrolled, and loads stand where they are needed"},
    {"hivm-plan-memory",
     "enable-memory-display plan-memory-strategy simt-vf-dynamic-size disable-vf-reachable-check "
     "disable-tightly-coupled-buffer-reuse",
     "it steers the vendor's own planner"},
    {"hivm-mark-multi-buffer", "enable-preload", "-cv-pipelining orders the stages of a loop"},
    {"hivm-mark-multi-buffer",
     "disable-multi-buffer-on-ub disable-multi-buffer-on-l1 disable-multi-buffer-on-l0c",
     "the planner rotates buffers as far as there is room"},
    {"hivm-bubble-up-extract-slice", "strict-mode", "a slice that cannot move stays where it is"},
    {"hivm-inline-fixpipe", "inline-quant-scale", "scales stay on the vector core"},
    {"hfusion-auto-schedule",
     "enable-auto-multi-buffer enable-count-buffer-dma-opt enable-deterministic-computing "
     "enable-manage-host-resources enable-symbol-analysis max-buffer-count-tuning "
     "cube-tiling-tuning external-tiling-func-path",
     "it steers the vendor's own scheduler"},
    {"convert-hfusion-to-hivm", "mm-map-mode", "a product always becomes mmadL1"},
    {"convert-hfusion-to-hivm", "is-enable-ubuf-saving is-disable-size-align-for-cast",
     "it sizes no buffers"},
    {"adapt-triton-kernel", "hivmc-version", "it is for the vendor's last stage"},
    {"hacc-append-device-spec", "hivmc-version", "it is for the vendor's last stage"},
    {"convert-torch-to-hfusion", "ensure-no-implicit-broadcast",
     "dynamic extents are always checked"},
    {"torch-backend-to-named-op-backend-pipeline", "ensure-no-implicit-broadcast",
     "dynamic extents are always checked"},
};

/// Also respells the one option that has another name here.
std::string withoutIdle(StringRef options, const IdleOptions &idle) {
  llvm::SmallVector<std::string> kept;
  for (StringRef option : llvm::split(options, ' ')) {
    StringRef name = option.split('=').first;
    if (llvm::is_contained(llvm::split(idle.options, ' '), name))
      noteNoEffect("the option " + name + " of -" + idle.pass, idle.reason);
    else if (idle.pass == "cv-pipelining" && option.consume_front("set-depth-in-unroll-mode="))
      kept.push_back(option == "-1" ? "" : "depth=" + option.str());
    else if (!option.empty())
      kept.push_back(option.str());
  }
  return StringRef(llvm::join(kept, " ")).trim().str();
}

} // namespace

std::string dropIdlePassOptions(StringRef word) {
  std::string text = word.str();
  for (const IdleOptions &idle : idleOptions) {
    // Options follow `-pass=`, or stand in braces in a pipeline.
    if (StringRef rest = word.ltrim('-'); rest.consume_front(idle.pass) && rest.consume_front("="))
      return word.drop_back(rest.size()).str() + withoutIdle(rest, idle);
    std::string opening = (idle.pass + "{").str();
    for (size_t at = text.find(opening); at != std::string::npos; at = text.find(opening, at)) {
      at += opening.size();
      StringRef options = StringRef(text).substr(at).split('}').first;
      text.replace(at, options.size(), withoutIdle(options, idle));
    }
  }
  return text;
}

} // namespace foothill::cli
