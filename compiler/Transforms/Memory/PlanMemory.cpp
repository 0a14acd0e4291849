#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/Instructions.h"
#include "compiler/Dialect/HIVM/VectorCalls.h"
#include "compiler/Support/IR.h"
#include "compiler/Transforms/Memory/Carried.h"
#include "compiler/Transforms/Memory/Coupled.h"
#include "compiler/Transforms/Memory/Passes.h"
#include "compiler/Transforms/Memory/Positions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace foothill {
#define GEN_PASS_DEF_PLANMEMORY
#include "compiler/Transforms/Memory/Passes.h.inc"
} // namespace foothill

using namespace mlir;

namespace foothill::memory {
namespace {

/// One vector instruction covers this many blocks of a bank's width at a time.
constexpr int64_t blocksPerRepeat = 8;

bool collectAddresses(Value address, SmallVectorImpl<int64_t> &addresses) {
  if (auto select = address.getDefiningOp<arith::SelectOp>())
    return collectAddresses(select.getTrueValue(), addresses) &&
           collectAddresses(select.getFalseValue(), addresses);
  std::optional<int64_t> constant = getConstantIntValue(address);
  if (constant)
    addresses.push_back(*constant);
  return constant.has_value();
}

/// The other elementwise ops work in place too, but the vendor's manual does not promise it.
bool isInPlaceByISA(hivm::ElementwiseOpInterface op) {
  using namespace hivm;
  return isa<VAddOp, VSubOp, VMulOp, VMinOp, VMaxOp, VAndOp, VOrOp>(*op) &&
         op.getBroadcast().empty();
}

/// Plans one memory of one function.
class Planner {
public:
  Planner(func::FuncOp function, Space space, ArrayRef<Operation *> allocations, BufferFlow &flow,
          const Positions &positions)
      : function(function), space(space), allocations(allocations), flow(flow),
        positions(positions), used(allocations.size()) {}

  LogicalResult describe(const Carriers &carriers, const DenseSet<Operation *> &alternating,
                         bool inPlaceAsISA) {
    const MemorySpec &memory = targetOf(function).memory(space);
    problem.capacity = memory.bytes;
    problem.bankStride = space == Space::UB ? blocksPerRepeat * memory.alignment : 0;
    for (Operation *allocation : allocations)
      if (failed(addBuffer(allocation, memory.alignment, alternating.contains(allocation))))
        return failure();
    if (function.getBody()
            .walk([&](Operation *op) { return WalkResult(visit(op)); })
            .wasInterrupted())
      return failure();

    for (auto [allocation, buffer] : llvm::zip(allocations, problem.buffers)) {
      for (BlockArgument carrier : carriers.lookup(allocation))
        buffer.live = buffer.live.joined(positions.of(carrier.getOwner()->getParentOp()));
      Block *body = loopBodyAround(allocation);
      buffer.loop = body ? positions.of(body->getParentOp()) : buffer.live;
    }
    function.walk([&](Operation *op) {
      if (auto elementwise = dyn_cast<hivm::ElementwiseOpInterface>(op))
        relateOperands(elementwise, !inPlaceAsISA || isInPlaceByISA(elementwise));
      else if (auto pairs = op->getAttrOfType<DenseI32ArrayAttr>(hivm::inPlaceAttrName))
        relateCallOperands(op, pairs);
    });
    return success();
  }

  LogicalResult solve(bool keepSlots, bool keepApart) {
    problem.mayDropSlots = !keepSlots;
    problem.keepApart = keepApart;
    plan = planMemory(problem);
    if (plan.fits)
      return success();
    auto total = [&](auto entry) { return problem.buffers[entry.first].bytes * entry.second; };
    llvm::stable_sort(plan.fullest, [&](auto a, auto b) { return total(a) > total(b); });
    InFlightDiagnostic error = emitError(allocations[plan.fullest.front().first]->getLoc());
    error << StringRef(nameOf(space)) << " overflow in @" << function.getName() << ": it needs "
          << plan.bytesNeeded << " bytes, and " << targetOf(function).name << " has "
          << problem.capacity;
    for (auto [index, slots] : plan.fullest) {
      Diagnostic &note = error.attachNote(allocations[index]->getLoc()) << "live then: ";
      if (slots > 1)
        note << slots << " x ";
      note << problem.buffers[index].bytes << " bytes for "
           << allocations[index]->getResult(0).getType();
    }
    return error;
  }

  void apply(DenseMap<int64_t, Value> &constants) {
    for (auto [allocation, addresses] : llvm::zip(allocations, plan.addresses)) {
      auto builder = OpBuilder::atBlockBegin(&function.front());
      SmallVector<Value> operands;
      for (int64_t address : addresses) {
        Value &constant = constants[address];
        if (!constant)
          constant = builder.create<arith::ConstantIntOp>(function.getLoc(), address, 64);
        operands.push_back(constant);
      }
      auto type = cast<MemRefType>(allocation->getResult(0).getType());
      builder.setInsertionPoint(allocation);
      allocation->replaceAllUsesWith(builder.create<hivm::PointerCastOp>(
          allocation->getLoc(), type, operands,
          allocation->getOperands().take_front(type.getNumDynamicDims())));
      allocation->erase();
    }
    for (auto [mark, index] : marks) {
      mark->removeAttr(automaticAttrName);
      mark->setAttr(multiBufferAttrName,
                    Builder(mark).getI32IntegerAttr(plan.addresses[index].size()));
      if (plan.addresses[index].size() == 1)
        mark->removeAttr(multiBufferAttrName);
      if (mark->getAttrs().empty())
        spent.insert(mark);
    }
    for (Operation *op : spent)
      op->erase();
  }

private:
  LogicalResult addBuffer(Operation *allocation, int64_t alignment, bool alternates) {
    Value result = allocation->getResult(0);
    std::optional<int64_t> bytes = bufferBytes(result);
    if (!bytes)
      return allocation->emitError("cannot plan ")
             << result.getType() << ", as no constant bounds its size; give it a static shape or "
             << "a `buffer_size_in_byte` mark";
    indices[result] = problem.buffers.size();
    Buffer &buffer = problem.buffers.emplace_back();
    buffer.bytes = *bytes;
    buffer.alignment = alignment;
    if (auto asked = allocation->getAttrOfType<IntegerAttr>("alignment"))
      buffer.alignment = std::max(alignment, asked.getInt());
    buffer.slots = buffer.minSlots = alternates ? 2 : 1;
    buffer.live = buffer.nest = positions.of(allocation);
    return success();
  }

  SmallVector<size_t, 2> buffersOf(Value value) {
    SmallVector<size_t, 2> found;
    if (hivm::spaceOf(value.getType()) != Space::Register)
      for (Value root : flow.rootsOf(value))
        if (auto index = indices.find(root); index != indices.end())
          found.push_back(index->second);
    return found;
  }

  LogicalResult visit(Operation *op) {
    if (auto pointer = dyn_cast<hivm::PointerCastOp>(op))
      return reserve(pointer);
    // Once its address is out, a buffer can be reached at any time.
    bool escapes = isa<memref::ExtractAlignedPointerAsIndexOp, func::ReturnOp>(op);
    bool touches = touchesBuffers(op);
    for (Value operand : op->getOperands()) {
      for (size_t index : buffersOf(operand)) {
        if (isa<memref::DeallocOp>(op))
          spent.insert(op);
        else if (isa<annotation::MarkOp>(op) && failed(readMark(op, index)))
          return failure();
        else if (touches || escapes)
          addUse(op, index,
                 escapes ? positions.of(function) : positions.ofUse(op, allocations[index]));
      }
    }
    return success();
  }

  void addUse(Operation *op, size_t index, Span span) {
    Buffer &buffer = problem.buffers[index];
    if (!used[index])
      buffer.live = buffer.nest = span;
    used[index] = true;
    buffer.live = buffer.live.joined(span);
    buffer.nest = buffer.nest.joined(positions.ofUse(op, function));
    std::optional<PipeUse> pipes = hivm::pipesOf(op);
    buffer.transferred |= !pipes || pipes->read != Pipe::V;
  }

  LogicalResult readMark(Operation *mark, size_t index) {
    if (!mark->hasAttr(multiBufferAttrName))
      return success();
    FailureOr<int> slots = slotsAskedBy(mark);
    if (failed(slots))
      return failure();
    marks.emplace_back(mark, index);
    Buffer &buffer = problem.buffers[index];
    if (loopBodyAround(allocations[index])) {
      buffer.slots = std::max<int>(buffer.minSlots, *slots);
      buffer.slotsRequested = !mark->hasAttr(automaticAttrName);
    }
    return success();
  }

  LogicalResult reserve(hivm::PointerCastOp pointer) {
    if (hivm::spaceOf(pointer.getType()) != space)
      return success();
    SmallVector<int64_t> addresses;
    std::optional<int64_t> bytes = bufferBytes(pointer);
    if (!bytes || !llvm::all_of(pointer.getAddrs(), [&](Value address) {
          return collectAddresses(address, addresses);
        }))
      return pointer.emitError("cannot plan other buffers around this one, whose place or size is "
                               "known only at run time");
    for (int64_t address : addresses)
      problem.reserved.push_back({address, *bytes});
    return success();
  }

  void relateOperands(hivm::ElementwiseOpInterface op, bool mayBeInPlace) {
    SmallVector<size_t, 2> results = buffersOf(op.getDst().front()), read;
    int here = positions.of(op).first;
    for (Value source : op.getSrc()) {
      SmallVector<size_t, 2> sources = buffersOf(source);
      if (sources.size() != 1 || llvm::is_contained(read, sources[0]))
        continue;
      for (size_t other : read)
        problem.readTogether.emplace_back(other, sources[0]);
      read.push_back(sources[0]);
      auto allows = [&](Value operand) {
        return !llvm::is_contained(buffersOf(operand), sources[0]) ||
               (indices.contains(stripViews(operand)) && worksInPlace(op, operand));
      };
      if (mayBeInPlace && indices.contains(stripViews(op.getDst().front())) &&
          results[0] != sources[0] && problem.buffers[sources[0]].live.last == here &&
          problem.buffers[results[0]].live.first == here && llvm::all_of(op.getSrc(), allows))
        problem.inPlace.emplace_back(sources[0], results[0]);
    }
  }

  void relateCallOperands(Operation *call, ArrayRef<int32_t> pairs) {
    auto bufferAt = [&](unsigned position) {
      return position < call->getNumOperands()
                 ? indices.find(stripViews(call->getOperand(position)))
                 : indices.end();
    };
    int here = positions.of(call).first;
    for (; pairs.size() >= 2; pairs = pairs.drop_front(2)) {
      auto source = bufferAt(pairs[0]), result = bufferAt(pairs[1]);
      if (source != indices.end() && result != indices.end() && source != result &&
          problem.buffers[source->second].live.last == here &&
          problem.buffers[result->second].live.first == here)
        problem.inPlace.emplace_back(source->second, result->second);
    }
  }

  func::FuncOp function;
  Space space;
  ArrayRef<Operation *> allocations;
  BufferFlow &flow;
  const Positions &positions;
  std::vector<bool> used;
  DenseMap<Value, size_t> indices;
  SmallVector<std::pair<Operation *, size_t>> marks;
  SetVector<Operation *> spent;
  Problem problem;
  Plan plan;
};

bool hasOnChipBuffers(Operation *function) {
  return function
      ->walk([](Operation *op) {
        return isOnChipAllocation(op) || isa<hivm::PointerCastOp>(op) ? WalkResult::interrupt()
                                                                      : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Each function is planned from address 0, so a callee would overwrite its caller's buffers.
LogicalResult checkCalls(ModuleOp module) {
  SymbolTable symbols(module);
  WalkResult result = module.walk([&](func::CallOp call) -> WalkResult {
    auto caller = call->getParentOfType<func::FuncOp>();
    Operation *callee = symbols.lookup(call.getCallee());
    if (!runsOnDevice(caller) || !callee || !hasOnChipBuffers(callee) || !hasOnChipBuffers(caller))
      return success();
    return call.emitError("cannot plan on-chip buffers on both sides of a call; inline it first");
  });
  return failure(result.wasInterrupted());
}

} // namespace
} // namespace foothill::memory

namespace foothill {
namespace {

using namespace memory;

struct PlanMemory : impl::PlanMemoryBase<PlanMemory> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(placeCoupledBuffers(getOperation())))
      return signalPassFailure();
    bool anyToPlan = false;
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (mode == PlanMode::Workspace) {
        if (runsOnDevice(function) && failed(planBlockWorkspace(function, reusesWorkspace)))
          signalPassFailure();
        continue;
      }
      bool allocates =
          function.walk([](Operation *op) { return WalkResult(failure(isOnChipAllocation(op))); })
              .wasInterrupted();
      if (!allocates || !runsOnDevice(function))
        continue;
      if (!std::exchange(anyToPlan, true) && failed(checkCalls(getOperation())))
        return signalPassFailure();
      if (failed(planFunction(function)))
        signalPassFailure();
    }
  }

  LogicalResult planFunction(func::FuncOp function) {
    FailureOr<DenseSet<Operation *>> alternating = separateCarried(function);
    if (failed(alternating))
      return failure();
    std::map<Space, SmallVector<Operation *>> allocations;
    function.walk([&](Operation *op) {
      if (isOnChipAllocation(op))
        allocations[hivm::spaceOf(op->getResult(0).getType())].push_back(op);
    });

    BufferFlow flow(function);
    Positions positions(function);
    Carriers carriers = findCarriers(function, flow);
    std::vector<Planner> planners;
    for (auto &[space, ops] : allocations) {
      Planner &planner = planners.emplace_back(function, space, ops, flow, positions);
      if (failed(planner.describe(carriers, *alternating, inPlaceAsISA)) ||
          failed(planner.solve(keepSlots, keepApart)))
        return failure();
    }
    DenseMap<int64_t, Value> constants;
    for (Planner &planner : planners)
      planner.apply(constants);
    return success();
  }
};

} // namespace
} // namespace foothill
