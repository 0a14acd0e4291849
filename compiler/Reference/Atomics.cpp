// Atomic updates. Cores take turns, so each is a plain read and write.
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Reference/Lowering.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace foothill::arrays;

namespace foothill::reference {

/// `update` gives the new contents from the inputs and the old ones, which are the op's result.
static LogicalResult atomically(Rewrite &rewrite, ValueRange inputs, Value destination,
                                Value takesOld, Body update) {
  Builder &b = rewrite.b;
  auto fresh = [&] {
    return emptyTensor(b, extentsOf(b, destination), getElementTypeOrSelf(destination));
  };
  Value old =
      mapInto(b, asTensor(b, destination), fresh(), [](ValueRange in) { return Values{in[0]}; });
  Values operands = llvm::map_to_vector(inputs, [&](Value input) { return asTensor(b, input); });
  operands.push_back(old);
  Value updated =
      mapInto(b, operands, fresh(), [&](ValueRange in) { return update(in.drop_back()); });
  if (!updated || !isa<MemRefType>(destination.getType()))
    return rewrite.op->emitOpError("cannot be evaluated by --verify on these types");
  store(b, updated, destination);
  return rewrite.withTensors(takesOld ? ValueRange(takesOld) : ValueRange(), old);
}

Outcome lowerAtomic(Rewrite &rewrite) {
  Builder &b = rewrite.b;
  return TypeSwitch<Operation *, Outcome>(rewrite.op)
      .Case<hfusion::AtomicCasOp, hivm::AtomicCasOp>([&](auto op) {
        return atomically(
            rewrite, op->getOperands().drop_back(), op.getDst(), {}, [&](ValueRange in) {
              return Values{
                  b.create<arith::SelectOp>(applyFunction(b, "eq", {in[0], in[2]}), in[1], in[2])};
            });
      })
      .Case<hfusion::AtomicXchgOp, hivm::AtomicXchgOp>([&](auto op) {
        Values inputs = {op->getOperand(0)};
        if (op.getMask())
          inputs.push_back(op.getMask());
        return atomically(rewrite, inputs, op.getDst(), inputs[0], [&](ValueRange in) -> Values {
          if (in.size() == 2)
            return {in[0]};
          return {b.create<arith::SelectOp>(convert(b, in[1], b.getI1Type()), in[0], in[2])};
        });
      })
      .Case<hfusion::AtomicRMWOp, hivm::AtomicRMWOp>([&](auto op) {
        return atomically(rewrite, op->getOperand(0), op.getDst(), {}, [&](ValueRange in) {
          return Values{
              combineAtomically(b, stringifyEnum(op.getAtomicKind()), in[1], in[0], false)};
        });
      })
      .Default([](Operation *) { return std::nullopt; });
}

} // namespace foothill::reference
