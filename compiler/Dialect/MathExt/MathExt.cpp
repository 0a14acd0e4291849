#include "compiler/Dialect/MathExt/MathExt.h"

#include "mlir/IR/Builders.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;

#include "compiler/Dialect/MathExt/Dialect.cpp.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/MathExt/Ops.cpp.inc"

namespace {
struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const override { return true; }
};
} // namespace

void mathExt::MathExtDialect::initialize() {
  addOperations<IlogbOp, LgammaOp, LdexpOp, DivFHPOp>();
  addInterfaces<Inliner>();
}
