#include "compiler/Transforms/Mix/Unplaced.h"

#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Transforms/Mix/Cores.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"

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
      result.replaceUsesWithIf(destination, [&](OpOperand &use) {
        return isHandedOver || isa<func::ReturnOp, annotation::MarkOp>(use.getOwner());
      });
    }
  });
}

} // namespace foothill
