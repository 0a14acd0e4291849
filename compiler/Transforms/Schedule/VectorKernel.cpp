#include "compiler/Transforms/Schedule/VectorKernel.h"

#include "compiler/Transforms/Schedule/Launch.h"
#include "compiler/Transforms/Schedule/StepBuilder.h"

using namespace mlir;

namespace foothill::schedule {
namespace {

using Index = GmView::Index;
using TileLoop = function_ref<void(Index count, function_ref<void(Index)> body)>;

/// Puts each step in the outermost loop that it can stand in. Where a reduction is longer than a
/// tile, each round of reductions makes a pass of its own, and computes again what it needs.
class LoopBuilder {
public:
  LoopBuilder(IndexMath &b, const TiledKernel &kernel, const Tiling &tiling, const Target &target)
      : b(b), kernel(kernel), steps(b, kernel, tiling, target),
        parallel(kernel.axes & ~kernel.reduced & ~tiling.whole),
        serial(kernel.reduced & ~tiling.whole), scopes(scopesOf(kernel, tiling.whole)),
        levels(kernel.levels()) {}

  Index itemCount() { return b.mul(b.product(steps.tileCounts(parallel)), b.index(kernel.splits)); }

  void build(TileLoop loop) {
    for (auto [step, scope] : llvm::zip(kernel.steps, scopes))
      if (scope == Scope::Block)
        steps.build(step, 0);
    loop(itemCount(), [&](Index item) {
      Index splits = b.index(kernel.splits);
      steps.moveTo(parallel, b.div(item, splits));
      steps.setSplit(split = b.rem(item, splits));
      buildTile();
    });
  }

private:
  void buildTile() {
    if (!serial) {
      for (auto [step, scope] : llvm::zip(kernel.steps, scopes))
        if (scope == Scope::Tile)
          steps.build(step, parallel);
      return;
    }
    for (unsigned level = 0; level <= *llvm::max_element(levels); ++level) {
      SmallVector<const Step *> sinks;
      for (auto [step, scope] : llvm::zip(kernel.steps, scopes)) {
        if (step.round(levels) != level)
          continue;
        if (scope == Scope::Tile)
          steps.build(step, parallel);
        else if (scope == Scope::ReductionTile && (step.reduces || step.outputs.empty()))
          sinks.push_back(&step);
      }
      if (!sinks.empty())
        buildPass(sinks);
    }
  }

  void buildPass(ArrayRef<const Step *> sinks) {
    SmallVector<TileId> wanted;
    for (const Step *sink : sinks) {
      llvm::copy_if(sink->inputs, std::back_inserter(wanted),
                    [](TileId tile) { return tile != noTile; });
      if (sink->reduces)
        steps.prepare(*sink);
    }
    SmallVector<const Step *> body(sinks);
    bool backwards = false;
    for (unsigned index : kernel.cone(wanted, [&](TileId tile) { return steps.has(tile); })) {
      body.push_back(&kernel.steps[index]);
      if (body.back()->kind == Step::Kind::Scan) {
        steps.prepareCarry(*body.back());
        backwards = scansBackwards(body.back()->op);
      }
    }
    llvm::sort(body);

    Index count = b.product(steps.tileCounts(serial));
    b.loop(split, count, b.index(kernel.splits), [&](Index number) {
      steps.moveTo(serial, backwards ? b.sub(b.sub(count, b.index(1)), number) : number);
      for (const Step *step : body)
        steps.build(*step, parallel | serial);
    });
    for (const Step *step : body)
      if (!step->reduces)
        llvm::for_each(step->outputs, [&](TileId tile) { steps.forget(tile); });
  }

  IndexMath &b;
  const TiledKernel &kernel;
  StepBuilder steps;
  AxisSet parallel, serial;
  SmallVector<Scope> scopes;
  SmallVector<unsigned> levels;
  Index split;
};

} // namespace

void launchVectorKernel(IndexMath &b, StringRef name, const TiledKernel &kernel,
                        const Tiling &tiling, const Target &target) {
  b.setLoc(kernel.steps.back().loc);
  LoopBuilder loops(b, kernel, tiling, target);
  Index blocks = b.max(b.index(1), b.min(loops.itemCount(), b.index(target.vectorCores)));
  buildLaunch(b, name, blocks, [&] {
    loops.build(
        [&](Index count, function_ref<void(Index)> body) { forEachOfBlock(b, count, body); });
  });
}

void buildVectorLoops(IndexMath &b, const TiledKernel &kernel, const Tiling &tiling,
                      const Target &target) {
  LoopBuilder(b, kernel, tiling, target).build([&](Index count, function_ref<void(Index)> body) {
    b.loop(b.index(0), count, b.index(1), body);
  });
}

} // namespace foothill::schedule
