#include "compiler/Transforms/Memory/Carried.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Support/IR.h"
#include "compiler/Transforms/Memory/Positions.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace foothill::memory {
namespace {

/// What the rest of an iteration does with the earlier self of an allocation.
struct EarlierSelf {
  Operation *clash = nullptr; ///< A use after the new one may have been filled.
  bool written = false;
  bool passedOn = false;
};

class CarryAnalysis {
public:
  CarryAnalysis(func::FuncOp function, BufferFlow &flow)
      : function(function), flow(flow), positions(function) {}

  EarlierSelf follow(Operation *allocation, ArrayRef<BlockArgument> carriers) const {
    int filled = firstUse(allocation->getResult(0), allocation);
    EarlierSelf result;
    SetVector<Value> earlier(carriers.begin(), carriers.end());
    for (size_t i = 0; i < earlier.size(); ++i) {
      Value value = earlier[i];
      Operation *scope =
          value.getDefiningOp() ? value.getDefiningOp() : value.getParentBlock()->getParentOp();
      for (OpOperand &use : value.getUses()) {
        Operation *user = use.getOwner();
        bool leaves = user->hasTrait<OpTrait::IsTerminator>();
        result.passedOn |= leaves;
        result.written |= mayWrite(user, value);
        if (excludes(user, allocation))
          continue;
        Span span = positions.ofUse(user, scope);
        // A loop reads its initial values before its body runs.
        int needed = isLoop(user) && span == positions.of(user) ? span.first : span.last;
        if (needed > filled || (needed == filled && !overwritesSafely(user, value, allocation)))
          result.clash = user;
        if (!leaves || !isLoop(user->getParentOp()) || !user->getParentOp()->isAncestor(allocation))
          earlier.insert(flow.targetsOf(use).begin(), flow.targetsOf(use).end());
        else if (isa<scf::ConditionOp>(user))
          for (Value target : flow.targetsOf(use))
            if (isa<BlockArgument>(target))
              earlier.insert(target);
      }
    }
    return result;
  }

  /// Whether a copy would miss a write: one to a buffer that a carrier starts out as and that is
  /// still used by another name, or one to a result that may be the same buffer as another.
  bool sharesWrites(ArrayRef<BlockArgument> carriers, bool passedOn) const {
    SetVector<Value> copies(carriers.begin(), carriers.end());
    for (size_t i = 0; i < copies.size(); ++i)
      for (OpOperand &use : Value(copies[i]).getUses())
        copies.insert(flow.targetsOf(use).begin(), flow.targetsOf(use).end());
    bool shares = false;
    for (BlockArgument carrier : carriers) {
      Operation *loop = carrier.getOwner()->getParentOp();
      bool twinned = passedOn && llvm::count_if(carriers, [&](BlockArgument other) {
                                   return other.getOwner() == carrier.getOwner();
                                 }) > 1;
      for (Value root : flow.rootsOf(carrier)) {
        if (loop->isAncestor(root.getParentBlock()->getParentOp()))
          continue;
        // One that is allocated later reaches this loop only as its own earlier self.
        bool later = root.getDefiningOp() &&
                     positions.of(root.getDefiningOp()).first > positions.of(loop).first;
        bool named = twinned, written = false;
        function->walk([&](Operation *op) {
          if (!touchesBuffers(op) ||
              positions.ofUse(op, root.getParentBlock()->getParentOp()).last <
                  positions.of(loop).first)
            return;
          for (Value operand : op->getOperands()) {
            if (llvm::is_contained(flow.rootsOf(operand), root) &&
                !(later && stripViews(operand) == root)) {
              named |= !copies.contains(operand);
              written |= mayWrite(op, operand);
            }
          }
        });
        shares |= named && written;
      }
    }
    return shares;
  }

private:
  int firstUse(Value value, Operation *allocation) const {
    int first = std::numeric_limits<int>::max();
    for (Operation *user : value.getUsers()) {
      if (isa<ViewLikeOpInterface>(user))
        first = std::min(first, firstUse(user->getResult(0), allocation));
      else if (touchesBuffers(user) || user->getNumResults() != 0 ||
               user->hasTrait<OpTrait::IsTerminator>())
        first = std::min(first, positions.ofUse(user, allocation).first);
    }
    return first;
  }

  static bool mayWrite(Operation *user, Value value) {
    return touchesBuffers(user) &&
           (!isa<MemoryEffectOpInterface>(user) || hasEffect<MemoryEffects::Write>(user, value));
  }

  /// Whether the two are in different arms of a branch that runs once for each allocation.
  static bool excludes(Operation *user, Operation *allocation) {
    for (Operation *op = allocation; !isLoop(op); op = op->getParentOp())
      if (isa<scf::IfOp>(op) && op->isProperAncestor(user))
        return llvm::none_of(op->getRegions(), [&](Region &arm) {
          return arm.isAncestor(user->getParentRegion()) &&
                 arm.isAncestor(allocation->getParentRegion());
        });
    return false;
  }

  bool overwritesSafely(Operation *user, Value source, Operation *allocation) const {
    auto elementwise = dyn_cast<hivm::ElementwiseOpInterface>(user);
    // Behind a loop's argument there may be any view, so only the whole buffer is known to match.
    return elementwise && worksInPlace(user, source) &&
           elementwise.getDst().front() == allocation->getResult(0);
  }

  Operation *function;
  BufferFlow &flow;
  Positions positions;
};

/// Whether each iteration hands on its own buffer, and the next one lets it go.
bool alternates(Operation *allocation, ArrayRef<BlockArgument> carriers, const EarlierSelf &self) {
  auto loop = dyn_cast<scf::ForOp>(allocation->getParentOp());
  return loop && carriers.size() == 1 && carriers[0].getOwner() == loop.getBody() &&
         !self.passedOn &&
         stripViews(loop.getTiedLoopYieldedValue(carriers[0])->get()) == allocation->getResult(0);
}

bool canCopy(BlockArgument carrier) {
  auto type = dyn_cast<MemRefType>(carrier.getType());
  return type && hivm::spaceOf(type) == Space::UB && type.hasStaticShape() &&
         type.getLayout().isIdentity();
}

/// Begins the iteration by moving what it was handed into buffers of its own.
void copyOut(Block *body, ArrayRef<Value> carriers) {
  auto builder = OpBuilder::atBlockBegin(body);
  Location location = body->getParentOp()->getLoc();
  // One of several may hold another's copy from the last iteration, so all are read first.
  SmallVector<Value> values(carriers);
  SmallVector<Operation *> reads;
  for (int round = carriers.size() > 1 ? 2 : 1; round > 0; --round) {
    for (Value &value : values) {
      Value copy = builder.create<memref::AllocOp>(location, cast<MemRefType>(value.getType()));
      reads.push_back(builder.create<hivm::CopyOp>(location, value, copy));
      value = copy;
    }
  }
  for (size_t i = 0; i < carriers.size(); ++i)
    Value(carriers[i]).replaceAllUsesExcept(values[i], reads[i]);
}

} // namespace

Carriers findCarriers(func::FuncOp function, BufferFlow &flow) {
  Carriers carriers;
  function.walk([&](LoopLikeOpInterface loop) {
    for (BlockArgument argument : loop->getRegion(0).getArguments())
      if (isa<BaseMemRefType>(argument.getType()))
        for (Value root : flow.rootsOf(argument))
          if (Operation *op = root.getDefiningOp();
              op && isOnChipAllocation(op) && loop->isAncestor(op))
            carriers[op].push_back(argument);
  });
  return carriers;
}

FailureOr<DenseSet<Operation *>> separateCarried(func::FuncOp function) {
  BufferFlow flow(function);
  Carriers all = findCarriers(function, flow);
  DenseSet<Operation *> alternating;
  if (all.empty())
    return alternating;

  CarryAnalysis analysis(function, flow);
  llvm::MapVector<Block *, SetVector<Value>> copied;
  for (auto &[allocation, carriers] : all) {
    EarlierSelf self = analysis.follow(allocation, carriers);
    if (!self.clash)
      continue;
    if (alternates(allocation, carriers, self)) {
      alternating.insert(allocation);
      continue;
    }
    if (self.written || !llvm::all_of(carriers, canCopy) ||
        analysis.sharesWrites(carriers, self.passedOn)) {
      InFlightDiagnostic error = allocation->emitError(
          "this buffer is filled while the one from an earlier iteration is still needed, and that "
          "one cannot be copied; allocate both outside the loop");
      error.attachNote(self.clash->getLoc()) << "the earlier one is needed here";
      return failure();
    }
    for (BlockArgument carrier : carriers)
      copied[carrier.getOwner()].insert(carrier);
  }
  for (auto &[body, carriers] : copied)
    copyOut(body, carriers.getArrayRef());
  return alternating;
}

} // namespace foothill::memory
