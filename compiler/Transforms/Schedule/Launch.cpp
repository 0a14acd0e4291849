#include "compiler/Transforms/Schedule/Launch.h"

#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Transforms/Sync/Passes.h"

using namespace mlir;

namespace foothill::schedule {

SmallVector<Value> captureArguments(func::FuncOp function) {
  SmallVector<Value> captured;
  DenseMap<Value, Value> inside;
  Block &entry = function.front();
  auto builder = OpBuilder::atBlockBegin(&entry);
  function.walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands()) {
      Value value = operand.get();
      if (function.getBody().isAncestor(value.getParentRegion()))
        continue;
      Value &local = inside[value];
      if (!local && value.getDefiningOp<arith::ConstantOp>()) {
        local = builder.clone(*value.getDefiningOp())->getResult(0);
      } else if (!local) {
        captured.push_back(value);
        function.insertArgument(entry.getNumArguments(), value.getType(), {}, value.getLoc());
        local = entry.getArguments().back();
      }
      operand.set(local);
    }
  });
  return captured;
}

func::FuncOp buildLaunch(IndexMath &b, StringRef name, IndexMath::Index blocks,
                         function_ref<void()> body) {
  auto host = b.getBlock()->getParent()->getParentOfType<func::FuncOp>();
  func::FuncOp kernel;
  {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(host);
    kernel = b.create<func::FuncOp>(name, b.getFunctionType({}, {}));
    kernel.setPrivate();
    hacc::setKind(kernel, hacc::HACCFuncType::DEVICE);
    b.setInsertionPointToStart(kernel.addEntryBlock());
    body();
    b.create<func::ReturnOp>();
  }
  SmallVector<Value> operands = captureArguments(kernel);
  if (std::optional<int64_t> count = getConstantIntValue(blocks)) {
    hacc::setBlockDim(kernel, *count);
  } else {
    operands.push_back(b.value(blocks));
    NamedAttribute mark = b.getNamedAttr("hacc.block_count", b.getUnitAttr());
    kernel.insertArgument(kernel.getNumArguments(), b.getIndexType(), b.getDictionaryAttr(mark),
                          b.getLoc());
  }
  b.create<func::CallOp>(kernel, operands);
  return kernel;
}

Value markDisjoint(Value tile) {
  tile.getDefiningOp()->setAttr(disjointTilesAttrName, UnitAttr::get(tile.getContext()));
  return tile;
}

void forEachOfBlock(IndexMath &b, IndexMath::Index items,
                    function_ref<void(IndexMath::Index)> body) {
  Value block = identify<hivm::GetBlockIdxOp>(b);
  b.loop(block, items, identify<hivm::GetBlockNumOp>(b), body);
}

} // namespace foothill::schedule
