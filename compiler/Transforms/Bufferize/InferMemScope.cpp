#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/VectorCalls.h"
#include "compiler/Transforms/Bufferize/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_INFERMEMSCOPE
#include "compiler/Transforms/Bufferize/Passes.h.inc"

namespace {

/// The memory in which an op can take an operand, unless that is UB or it can be staged there.
std::optional<Space> memoryNeededBy(OpOperand &operand) {
  Operation *op = operand.getOwner();
  auto dps = dyn_cast<DestinationStyleOpInterface>(op);
  bool isOutput = dps && dps.isDpsInit(&operand);
  if (isa<hivm::MmadL1Op, hivm::BatchMmadL1Op>(op))
    return isOutput ? Space::L0C : Space::L1;
  if (isa<hivm::ND2NZOp>(op))
    return isOutput ? Space::L1 : Space::GM;
  if (isa<hivm::NZ2NDOp>(op))
    return isOutput ? Space::GM : Space::L1;
  if (isa<hivm::FixpipeOp>(op))
    return isOutput ? Space::GM : Space::L0C;
  if (isa<hivm::L12UBOp>(op) && !isOutput)
    return Space::L1;
  auto store = dyn_cast<hivm::StoreOp>(op);
  if (isa<hivm::MatmulOp>(op) || (store && store.isAtomic() && isOutput))
    return Space::GM;
  return std::nullopt;
}

/// Such as a loop counter, which lives in a register.
bool isScalarVariable(Value buffer) {
  auto type = cast<BaseMemRefType>(buffer.getType());
  return buffer.getDefiningOp<memref::AllocaOp>() && type.hasStaticShape() &&
         type.getNumElements() == 1 &&
         llvm::all_of(buffer.getUsers(), llvm::IsaPred<memref::LoadOp, memref::StoreOp>);
}

Type placed(Type memref, Space space) {
  if (auto ranked = dyn_cast<MemRefType>(memref))
    return hivm::withSpace(ranked, space);
  return UnrankedMemRefType::get(getElementTypeOrSelf(memref),
                                 hivm::spaceAttr(memref.getContext(), space));
}

/// Whether a plain load or store, as one between two tensors may, has both its ends in UB.
bool staysInUB(Operation *op) {
  auto store = dyn_cast<hivm::StoreOp>(op);
  return (store ? !store.isAtomic() : isa<hivm::LoadOp>(op) && !op->hasAttr("pad_mode")) &&
         op->getNumOperands() == 2 && llvm::all_of(op->getOperandTypes(), [](Type type) {
           return hivm::hasSpace(type) && hivm::spaceOf(type) == Space::UB;
         });
}

/// The memrefs of a function, in groups that are in one memory.
class Groups {
public:
  explicit Groups(func::FuncOp function) {
    function.walk([&](Operation *op) {
      for (Value result : op->getResults())
        add(result);
      for (Region &region : op->getRegions())
        for (Block &block : region)
          for (Value argument : block.getArguments())
            add(argument);
    });
    classes.grow(numbers.size());
    function.walk([&](Operation *op) { joinAcross(op); });
    classes.compress();
  }

  auto values() const { return llvm::make_first_range(numbers); }
  unsigned groupOf(Value value) const { return classes[numbers.lookup(value)]; }

private:
  void add(Value value) {
    if (isa<BaseMemRefType>(value.getType()) && !isScalarVariable(value))
      numbers.insert({value, numbers.size()});
  }

  void join(Value a, Value b) {
    if (numbers.contains(a) && numbers.contains(b))
      classes.join(numbers[a], numbers[b]);
  }

  void join(ValueRange a, ValueRange b) {
    for (auto [one, other] : llvm::zip(a, b))
      join(one, other);
  }

  void joinAcross(Operation *op) {
    if (isa<ViewLikeOpInterface, memref::TransposeOp, memref::ExtractStridedMetadataOp>(op))
      join(op->getOperand(0), op->getResult(0));
    if (isa<arith::SelectOp>(op))
      for (Value choice : op->getOperands())
        join(choice, op->getResult(0));
    if (auto branch = dyn_cast<BranchOpInterface>(op))
      for (auto [index, block] : llvm::enumerate(op->getSuccessors()))
        join(branch.getSuccessorOperands(index).getForwardedOperands(), block->getArguments());

    auto control = dyn_cast<RegionBranchOpInterface>(op);
    auto hasMemRef = [](TypeRange types) {
      return llvm::any_of(types, llvm::IsaPred<BaseMemRefType>);
    };
    if (!control || !(hasMemRef(op->getResultTypes()) || hasMemRef(op->getOperandTypes())))
      return;
    SmallVector<RegionSuccessor> successors;
    control.getSuccessorRegions(RegionBranchPoint::parent(), successors);
    for (RegionSuccessor &next : successors)
      join(control.getEntrySuccessorOperands(next), next.getSuccessorInputs());
    for (Region &region : op->getRegions()) {
      successors.clear();
      control.getSuccessorRegions(region, successors);
      for (Block &block : region)
        if (auto exit = dyn_cast<RegionBranchTerminatorOpInterface>(block.back()))
          for (RegionSuccessor &next : successors)
            join(exit.getSuccessorOperands(next), next.getSuccessorInputs());
    }
  }

  llvm::MapVector<Value, unsigned> numbers;
  llvm::IntEqClasses classes;
};

struct InferMemScope : impl::InferMemScopeBase<InferMemScope> {
  void runOnOperation() override {
    SmallVector<func::FuncOp> functions;
    DenseSet<Operation *> called;
    getOperation()->walk([&](func::FuncOp function) {
      if (function.isExternal() || hacc::isHost(function) || hivm::isVectorFunction(function))
        return;
      functions.push_back(function);
      function.walk([&](func::CallOp call) { called.insert(calleeOf(call)); });
    });
    done.clear();
    for (bool isCalled : {false, true})
      for (func::FuncOp function : functions)
        if (called.contains(function) == isCalled && done.insert(function).second)
          infer(function);
  }

  /// Null if the callee is not this run's to change.
  func::FuncOp calleeOf(func::CallOp call) {
    auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
    return callee && getOperation()->isProperAncestor(callee) ? callee : nullptr;
  }

  void passOn(func::CallOp call) {
    func::FuncOp callee = calleeOf(call);
    if (!callee || hacc::isHost(callee) || !done.insert(callee).second)
      return;
    callee.setType(call.getCalleeType());
    if (callee.isExternal())
      return;
    for (auto [argument, type] : llvm::zip(callee.getArguments(), call.getOperandTypes()))
      argument.setType(type);
    infer(callee);
  }

  void infer(func::FuncOp function) {
    Groups groups(function);
    DenseMap<unsigned, Space> memories;
    // The type of a global says no memory, and its users must agree.
    DenseSet<unsigned> unnamed;
    for (Value value : groups.values()) {
      Operation *maker = value.getDefiningOp();
      if (isa_and_nonnull<memref::GetGlobalOp, arith::ConstantOp>(maker))
        unnamed.insert(groups.groupOf(value));
      bool isGiven =
          hivm::hasSpace(value.getType()) || llvm::is_contained(function.getArguments(), value) ||
          (maker && !isa<memref::AllocOp, memref::AllocaOp, hivm::PointerCastOp>(maker) &&
           !isa<ViewLikeOpInterface, RegionBranchOpInterface, memref::TransposeOp,
                memref::ExtractStridedMetadataOp, arith::SelectOp>(maker));
      Space space = hivm::spaceOf(value.getType());
      if (isGiven && memories.try_emplace(groups.groupOf(value), space).first->second != space) {
        emitError(value.getLoc(), "this buffer would have to be in both ")
            << StringRef(nameOf(space)) << " and "
            << StringRef(nameOf(memories[groups.groupOf(value)]));
        return signalPassFailure();
      }
    }
    // A fixpipe can write to several memories, so its readers choose first.
    for (bool skipsFixpipes : {true, false})
      for (Value value : groups.values())
        for (OpOperand &use : value.getUses())
          if (std::optional<Space> needed = memoryNeededBy(use);
              needed && !(skipsFixpipes && isa<hivm::FixpipeOp>(use.getOwner())))
            memories.try_emplace(groups.groupOf(value), *needed);

    for (Value value : groups.values())
      if (unsigned group = groups.groupOf(value); !unnamed.contains(group))
        value.setType(
            placed(value.getType(), memories.try_emplace(group, Space::UB).first->second));
    tidy(function);
    function.walk([&](func::CallOp call) { passOn(call); });
  }

  static void tidy(func::FuncOp function) {
    function.walk([&](Operation *op) {
      if (isa<memref::MemorySpaceCastOp>(op) &&
          op->getOperand(0).getType() == op->getResult(0).getType()) {
        op->replaceAllUsesWith(op->getOperands());
        op->erase();
      } else if (staysInUB(op)) {
        OpBuilder(op).create<hivm::CopyOp>(op->getLoc(), op->getOperand(0), op->getOperand(1));
        op->erase();
      } else if (isa<func::ReturnOp>(op)) {
        function.setType(FunctionType::get(op->getContext(), function.front().getArgumentTypes(),
                                           op->getOperandTypes()));
      }
    });
  }

  DenseSet<Operation *> done;
};

} // namespace
} // namespace foothill
