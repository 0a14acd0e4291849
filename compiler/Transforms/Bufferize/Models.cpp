#include "compiler/Transforms/Bufferize/Models.h"

#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/HIVM/HIVM.h"

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"

using namespace mlir;
using namespace mlir::bufferization;

namespace foothill {
namespace {

bool isDestination(OpOperand &operand) {
  auto dps = dyn_cast<DestinationStyleOpInterface>(operand.getOwner());
  return dps && dps.isDpsInit(&operand);
}

/// Whether some of the result comes from the destination's old contents.
bool keepsOldElements(Operation *op) {
  if (isa<hivm::LoadOp, hivm::CopyOp>(op))
    return cast<ShapedType>(op->getOperand(0).getType()).getShape() !=
           cast<ShapedType>(op->getOperand(1).getType()).getShape();
  return isa<hivm::VGatherMaskOp>(op) || hivm::readsDestination(op);
}

/// Replaces an op by itself on buffers. Its results are its destinations.
LogicalResult moveToBuffers(Operation *op, RewriterBase &rewriter,
                            const BufferizationOptions &options) {
  SmallVector<Value> operands, results;
  for (OpOperand &operand : op->getOpOperands()) {
    bool isTensor = isa<TensorType>(operand.get().getType());
    FailureOr<Value> buffer =
        isTensor ? getBuffer(rewriter, operand.get(), options) : operand.get();
    if (failed(buffer))
      return failure();
    operands.push_back(*buffer);
    if (isTensor && isDestination(operand))
      results.push_back(*buffer);
  }
  clone(rewriter, op, TypeRange(), operands);
  results.resize(op->getNumResults());
  replaceOpWithBufferizedValues(rewriter, op, results);
  return success();
}

/// Lets one model serve many ops, where a copy for each would take long to compile.
struct AnyOp : OpState {
  explicit AnyOp(Operation *op) : OpState(op) {}
  static bool classof(Operation *) { return true; }
};

/// For ops that read their tensors, but for the destinations, which they write.
struct DataModel : BufferizableOpInterface::ExternalModel<DataModel, AnyOp> {
  bool bufferizesToMemoryRead(Operation *op, OpOperand &operand, const AnalysisState &) const {
    return isDestination(operand) ? keepsOldElements(op) : !isa<annotation::MarkOp>(op);
  }

  bool bufferizesToMemoryWrite(Operation *, OpOperand &operand, const AnalysisState &) const {
    return isDestination(operand);
  }

  bool bufferizesToElementwiseAccess(Operation *op, const AnalysisState &,
                                     ArrayRef<OpOperand *>) const {
    auto elementwise = dyn_cast<hivm::ElementwiseOpInterface>(op);
    return elementwise && elementwise.getTranspose().empty();
  }

  AliasingValueList getAliasingValues(Operation *op, OpOperand &operand,
                                      const AnalysisState &) const {
    if (!isDestination(operand) || op->getNumResults() == 0)
      return {};
    return {{cast<DestinationStyleOpInterface>(op).getTiedOpResult(&operand),
             BufferRelation::Equivalent}};
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options) const {
    return moveToBuffers(op, rewriter, options);
  }
};

struct BitcastModel : BufferizableOpInterface::ExternalModel<BitcastModel, hivm::BitcastOp> {
  bool bufferizesToMemoryRead(Operation *, OpOperand &, const AnalysisState &) const {
    return false;
  }

  bool bufferizesToMemoryWrite(Operation *, OpOperand &, const AnalysisState &) const {
    return false;
  }

  AliasingValueList getAliasingValues(Operation *op, OpOperand &, const AnalysisState &) const {
    return {{op->getResult(0), BufferRelation::Unknown}};
  }

  FailureOr<BaseMemRefType> getBufferType(Operation *op, Value value,
                                          const BufferizationOptions &options,
                                          SmallVector<Value> &stack) const {
    FailureOr<BaseMemRefType> source =
        bufferization::getBufferType(op->getOperand(0), options, stack);
    if (failed(source))
      return failure();
    return source->cloneWith(std::nullopt, getElementTypeOrSelf(value));
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options) const {
    FailureOr<Value> source = getBuffer(rewriter, op->getOperand(0), options);
    if (failed(source))
      return failure();
    auto type = cast<BaseMemRefType>(source->getType())
                    .cloneWith(std::nullopt, getElementTypeOrSelf(op->getResult(0)));
    replaceOpWithNewBufferizedOp<hivm::BitcastOp>(rewriter, op, type, *source);
    return success();
  }
};

void attachToHivm(MLIRContext *context, hivm::HIVMDialect *dialect) {
  for (RegisteredOperationName name : context->getRegisteredOperations())
    if (&name.getDialect() == dialect && (name.hasInterface<DestinationStyleOpInterface>() ||
                                          name.getTypeID() == TypeID::get<hivm::DebugOp>()))
      name.attachInterface<DataModel>();
  hivm::BitcastOp::attachInterface<BitcastModel>(*context);
}

} // namespace

void registerBufferizationModels(DialectRegistry &registry) {
  registry.addExtension(attachToHivm);
  registry.addExtension(+[](MLIRContext *context, annotation::AnnotationDialect *) {
    OperationName(annotation::MarkOp::getOperationName(), context).attachInterface<DataModel>();
  });
}

} // namespace foothill
