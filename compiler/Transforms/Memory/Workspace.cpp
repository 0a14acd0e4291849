// `-hivm-plan-memory` for the part of GM that belongs to one block.
#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/MemRefExt/MemRefExt.h"
#include "compiler/Transforms/Memory/Passes.h"
#include "compiler/Transforms/Memory/Positions.h"

using namespace mlir;

namespace foothill {
namespace {

using memref_ext::AllocWorkspaceOp;

/// A line of L2, so that no two buffers share one.
constexpr int64_t alignment = 512;
constexpr int64_t capacity = int64_t{1} << 48;

/// Follows the buffer into tensors as well. A use in a loop lasts for the outermost loop.
memory::Span liveSpan(AllocWorkspaceOp buffer, func::FuncOp function,
                      const memory::Positions &positions) {
  memory::Span span = positions.ofUse(buffer, function);
  SetVector<Value> aliases;
  aliases.insert(buffer.getResult());
  for (size_t index = 0; index < aliases.size(); ++index) {
    for (OpOperand &use : aliases[index].getUses()) {
      Operation *user = use.getOwner();
      if (user->hasTrait<OpTrait::IsTerminator>())
        user = user->getParentOp();
      span = span.joined(positions.ofUse(user, function));
      // A transfer copies what it reads. Any other op might work in place.
      if (use.getOperandNumber() == 0 && isa<DestinationStyleOpInterface>(user) &&
          user->getName().getDialectNamespace() == "hivm")
        continue;
      for (Value result : user->getResults())
        if (isa<ShapedType>(result.getType()))
          aliases.insert(result);
    }
  }
  return span;
}

FailureOr<int> slotsOf(AllocWorkspaceOp buffer) {
  for (Operation *user : buffer->getUsers()) {
    if (!isa<annotation::MarkOp>(user) || !user->hasAttr(multiBufferAttrName))
      continue;
    FailureOr<int> slots = slotsAskedBy(user);
    return failed(slots) || loopBodyAround(buffer) ? slots : 1;
  }
  return 1;
}

} // namespace

LogicalResult planBlockWorkspace(func::FuncOp function, bool sharesBytes) {
  memory::Positions positions(function);
  memory::Problem problem{.capacity = capacity, .mayDropSlots = false, .keepApart = !sharesBytes};
  SmallVector<AllocWorkspaceOp> unplanned;
  WalkResult walked = function.walk([&](AllocWorkspaceOp buffer) -> WalkResult {
    std::optional<int64_t> bytes = bufferBytes(buffer);
    std::optional<SmallVector<int64_t>> offsets =
        getConstantIntValues(getAsOpFoldResult(buffer.getOffset()));
    if (!bytes || !offsets)
      return buffer.emitError("cannot plan a workspace in which this buffer's size or place is "
                              "known only at run time");
    for (int64_t offset : *offsets)
      problem.reserved.push_back({offset, *bytes});
    FailureOr<int> slots = slotsOf(buffer);
    if (failed(slots) || !offsets->empty())
      return LogicalResult(slots);
    memory::Span live = liveSpan(buffer, function, positions);
    problem.buffers.push_back({.bytes = *bytes,
                               .alignment = alignment,
                               .slots = *slots,
                               .live = live,
                               .loop = live,
                               .nest = live});
    unplanned.push_back(buffer);
    return success();
  });
  if (walked.wasInterrupted())
    return failure();
  memory::Plan plan = planMemory(std::move(problem));
  if (!plan.fits)
    return function.emitError("its workspace is too large");
  for (auto [buffer, offsets] : llvm::zip(unplanned, plan.addresses))
    for (int64_t offset : offsets)
      buffer.getOffsetMutable().append(
          OpBuilder(buffer).create<arith::ConstantIndexOp>(buffer.getLoc(), offset).getResult());
  return success();
}

} // namespace foothill
