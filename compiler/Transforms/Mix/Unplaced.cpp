#include "compiler/Transforms/Mix/Unplaced.h"

#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/Scope/Scope.h"
#include "compiler/Support/Cores.h"
#include "compiler/Support/IR.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace foothill {

static bool isCubeOp(Operation *op) {
  using namespace hivm;
  StringRef name = op->getName().stripDialect();
  return isa<FixpipeOp, ND2NZOp, NZ2NDOp, L12UBOp, linalg::ContractionOpInterface>(op) ||
         name.contains_insensitive("mmad") || name.contains("matmul") ||
         name.starts_with("hir.Conv");
}

/// Whether a value, or a view or tensor of it, is an operand of the cube unit.
static bool feedsCube(Value value) {
  return llvm::any_of(value.getUsers(), [](Operation *user) {
    bool passesOn = isa<ViewLikeOpInterface, bufferization::ToTensorOp, tensor::ExtractSliceOp,
                        tensor::CollapseShapeOp, tensor::ExpandShapeOp, tensor::CastOp>(user);
    return passesOn ? feedsCube(user->getResult(0)) : isCubeOp(user);
  });
}

static std::optional<CoreKind> namedCore(Operation *op) {
  for (StringRef name : {"tcoretype", "hivm.tcore_type"})
    if (auto core = op->getAttrOfType<hivm::TCoreTypeAttr>(name);
        core && core.getTcoretype() <= hivm::TCoreType::VECTOR)
      return core.getTcoretype() == hivm::TCoreType::CUBE ? CoreKind::Cube : CoreKind::Vector;
  return std::nullopt;
}

std::optional<CoreKind> coreOfWork(Operation *op) {
  // It only names a buffer, which one core may fill for the other.
  if (isa<bufferization::ToTensorOp>(op))
    return std::nullopt;
  bool isPlaced =
      llvm::any_of(op->getOperandTypes(), [](Type type) { return isOnChip(hivm::spaceOf(type)); });
  bool isUnplaced = llvm::any_of(op->getOperandTypes(), [](Type type) {
    return isa<ShapedType>(type) && !hivm::hasSpace(type);
  });
  if (!isUnplaced)
    return coreOf(op);
  if (std::optional<CoreKind> named = namedCore(op))
    return named;
  if (!isa<DestinationStyleOpInterface>(op) || isa<tensor::TensorDialect>(op->getDialect()))
    return coreOf(op);
  if (isCubeOp(op))
    return CoreKind::Cube;
  auto load = dyn_cast<hivm::LoadOp>(op);
  if (load && isPlaced)
    return coreOf(op);
  return load && feedsCube(load->getNumResults() ? load->getResult(0) : rootOf(load.getDst()))
             ? CoreKind::Cube
             : CoreKind::Vector;
}

bool isMixedByKind(Operation *function) {
  auto hasWork = [&](CoreKind core) {
    return contains(function, [&](Operation *op) {
      return isa<DestinationStyleOpInterface>(op) && coreOfWork(op) == core;
    });
  };
  return hasWork(CoreKind::Cube) && hasWork(CoreKind::Vector);
}

/// Whether a tensor stands for memory that both cores can reach: a buffer, or an argument.
static bool standsForMemory(Value tensor) {
  if (auto argument = dyn_cast<BlockArgument>(tensor)) {
    auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp());
    return !loop || standsForMemory(loop.getTiedLoopInit(argument)->get());
  }
  auto result = cast<OpResult>(tensor);
  Operation *maker = result.getOwner();
  if (auto loop = dyn_cast<scf::ForOp>(maker))
    return standsForMemory(loop.getTiedLoopInit(result)->get());
  if (auto writer = dyn_cast<DestinationStyleOpInterface>(maker))
    return standsForMemory(writer.getTiedOpOperand(result)->get());
  if (isa<tensor::ExtractSliceOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp, tensor::CastOp>(
          maker))
    return standsForMemory(maker->getOperand(0));
  return isa<bufferization::ToTensorOp>(maker);
}

/// Whether a tensor reaches nothing but the function's results and ops that are leaving.
static bool isOnlyReturned(Value tensor, const DenseSet<Operation *> &leaving) {
  SetVector<Value> reached;
  reached.insert(tensor);
  for (size_t index = 0; index < reached.size(); ++index)
    for (OpOperand &use : reached[index].getUses()) {
      Operation *user = use.getOwner(), *parent = user->getParentOp();
      if (leaving.contains(user) || isa<func::ReturnOp, annotation::MarkOp>(user))
        continue;
      if (auto loop = dyn_cast<scf::ForOp>(user)) {
        reached.insert(loop.getTiedLoopRegionIterArg(&use));
        reached.insert(loop.getTiedLoopResult(&use));
      } else if (isa<scf::ForOp, scf::IfOp, scope::ScopeOp>(parent) &&
                 user->hasTrait<OpTrait::IsTerminator>()) {
        reached.insert(parent->getResult(use.getOperandNumber()));
        if (auto around = dyn_cast<scf::ForOp>(parent))
          reached.insert(around.getRegionIterArg(use.getOperandNumber()));
      } else if (isa_and_present<tensor::TensorDialect>(user->getDialect()) &&
                 user->getNumResults() == 1 && isa<TensorType>(user->getResult(0).getType())) {
        reached.insert(user->getResult(0));
      } else {
        return false;
      }
    }
  return true;
}

void handOverTensors(Operation *half, ArrayRef<Operation *> foreign) {
  DenseSet<Operation *> leaving(foreign.begin(), foreign.end());
  half->walk([&](DestinationStyleOpInterface op) {
    for (OpResult result : op->getResults()) {
      Value destination = op.getTiedOpOperand(result)->get();
      bool isHandedOver =
          isa<hivm::StoreOp, hivm::FixpipeOp, hivm::NZ2NDOp, hivm::CopyOp, hivm::MatmulOp>(*op) &&
          standsForMemory(destination);
      if (!leaving.contains(op)) {
        if (isHandedOver)
          OpBuilder(op->getNextNode()).create<annotation::MarkOp>(op.getLoc(), result);
        continue;
      }
      // The other half gives the kernel this result.
      bool isIdle = isHandedOver || isOnlyReturned(result, leaving);
      result.replaceUsesWithIf(destination, [&](OpOperand &use) {
        return isIdle || isa<func::ReturnOp, annotation::MarkOp>(use.getOwner());
      });
    }
  });
}

} // namespace foothill
