#include "compiler/Dialect/AVE/AVE.h"
#include "compiler/Transforms/VF/Outline.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::hivmave;

namespace foothill::vfir {
namespace {

class BodyReader {
public:
  BodyReader(func::CallOp call, Frame &frame, DenseMap<Value, View> views)
      : call(call), frame(frame), views(std::move(views)) {}

  bool read(Block &block, Code &code) {
    for (Operation &op : block.without_terminator()) {
      auto isRegister = llvm::IsaPred<VectorType>;
      bool isScalar = isMemoryEffectFree(&op) && op.getNumRegions() == 0 &&
                      llvm::none_of(op.getResultTypes(), isRegister);
      if (isScalar || isa<VFMemBarOp>(op))
        continue;
      Node node{.loc = op.getLoc()};
      if (!readNode(&op, node)) {
        if (!std::exchange(hasFailed, true))
          op.emitOpError("is not in the form of a lowered tile op, as those of a function marked ")
              << openAttrName << " must be";
        return false;
      }
      for (Value result : op.getResults())
        node.results.push_back(define(result));
      code.push_back(std::move(node));
    }
    return true;
  }

private:
  Register define(Value value) {
    return registers[value] = frame.addRegister(cast<VectorType>(value.getType()));
  }

  /// A constant, or what the call passes. Null for anything else.
  OpFoldResult scalarOf(Value value) {
    auto argument = dyn_cast<BlockArgument>(value);
    if (argument && isa<func::FuncOp>(argument.getOwner()->getParentOp()))
      return getAsOpFoldResult(call.getOperand(argument.getArgNumber()));
    return dyn_cast<Attribute>(getAsOpFoldResult(value));
  }

  std::optional<Extent> extentOf(Value value) {
    if (OpFoldResult scalar = value.getType().isIndex() ? scalarOf(value) : OpFoldResult())
      return Extent::of(scalar);
    Operation *op = value.getDefiningOp();
    if (!isa_and_present<arith::MulIOp, arith::SubIOp>(op))
      return std::nullopt;
    Value number = op->getOperand(1);
    if (isa<arith::SubIOp>(op)) {
      auto rest = number.getDefiningOp<arith::RemUIOp>();
      if (!rest || rest.getLhs() != op->getOperand(0))
        return std::nullopt;
      number = rest.getRhs();
    }
    std::optional<Extent> inner = extentOf(op->getOperand(0));
    int64_t count = getConstantIntValue(number).value_or(0);
    if (!inner || inner->multiple != 1 || count <= 0)
      return std::nullopt;
    return isa<arith::MulIOp>(op) ? inner->times(count) : inner->roundedDown(count);
  }

  std::optional<Index> indexOf(Value value) {
    if (std::optional<int64_t> constant = getConstantIntValue(value))
      return Index{none, *constant};
    auto sum = value.getDefiningOp<arith::AddIOp>();
    std::optional<int64_t> offset = sum ? getConstantIntValue(sum.getRhs()) : 0;
    auto counter = counters.find(sum ? sum.getLhs() : value);
    return offset && counter != counters.end() ? std::optional(Index{counter->second, *offset})
                                               : std::nullopt;
  }

  bool addOperands(ValueRange values, Node &node) {
    for (Value value : values)
      if (auto found = registers.find(value); found != registers.end())
        node.operands.push_back(found->second);
      else if (OpFoldResult scalar =
                   isa<ShapedType>(value.getType()) ? OpFoldResult() : scalarOf(value))
        node.operands.push_back(scalar);
      else
        return false;
    return true;
  }

  template <typename Op>
  bool readAccess(Op op, Node &node, Node::Kind kind, Reach reach, ValueRange operands) {
    auto view = views.find(op.getBase());
    if (view == views.end() || view->second.isUnit.size() != op.getIndices().size())
      return false;
    std::tie(node.kind, node.reach, node.view) =
        std::tuple(kind, reach, frame.addView(view->second));
    for (auto [value, isUnit] : llvm::zip(op.getIndices(), view->second.isUnit)) {
      std::optional<Index> index = indexOf(value);
      if (!index || (isUnit && *index != Index()))
        return false;
      if (!isUnit)
        node.indices.push_back(*index);
    }
    return addOperands(operands, node);
  }

  bool readStore(VFMaskedStoreOp store, Node &node) {
    StoreDist pattern = store.getPattern();
    auto all = store.getMask().getDefiningOp<VFPgeOp>();
    bool isMaskedByEnd = all ? all.getPattern() == PgePattern::ALL
                             : store.getMask().getDefiningOp<VFPltMOp>() != nullptr;
    return isMaskedByEnd && pattern <= StoreDist::ONEPT_B64 &&
           readAccess(store, node, Node::Kind::Store,
                      pattern < StoreDist::ONEPT_B8 ? Reach::Run : Reach::One,
                      {store.getMask(), store.getVal()});
  }

  bool readLoop(scf::ForOp loop, Node &node) {
    std::optional<Extent> begin = extentOf(loop.getLowerBound()),
                          end = extentOf(loop.getUpperBound());
    node.step = getConstantIntValue(loop.getStep()).value_or(0);
    if (!begin || !end || node.step <= 0 || !addOperands(loop.getInitArgs(), node))
      return false;
    std::tie(node.kind, node.begin, node.end) = std::tuple(Node::Kind::Loop, *begin, *end);
    node.counter = counters[loop.getInductionVar()] = frame.addCounter();
    for (Value carried : loop.getRegionIterArgs())
      node.carried.push_back(define(carried));
    if (!read(*loop.getBody(), node.body))
      return false;
    for (Value next : loop.getYieldedValues())
      node.yields.push_back(registers.lookup(next));
    return true;
  }

  bool readNode(Operation *op, Node &node) {
    using enum Node::Kind;
    if (!llvm::all_of(op->getResultTypes(), llvm::IsaPred<VectorType>))
      return false;
    return llvm::TypeSwitch<Operation *, bool>(op)
        .Case([&](scf::ForOp loop) { return readLoop(loop, node); })
        .Case([&](VFMaskedStoreOp store) { return readStore(store, node); })
        .Case([&](VFLoadOp load) {
          LoadDist pattern = load.getPattern();
          return pattern <= LoadDist::BRC_B64 && !load.getRes1() &&
                 readAccess(load, node, Load, pattern == LoadDist::NORM ? Reach::Run : Reach::One,
                            {});
        })
        .Case([&](VFGatherOp load) {
          return readAccess(load, node, Load, Reach::Strided, {load.getMask(), load.getIndexVec()});
        })
        .Case([&](VFScatterOp store) {
          return readAccess(store, node, Store, Reach::Strided,
                            {store.getMask(), store.getVal(), store.getIndexVec()});
        })
        .Case([&](VFPltMOp mask) {
          std::optional<Index> first = indexOf(mask.getOffset());
          std::optional<Extent> end = extentOf(mask.getUb());
          if (first && end)
            std::tie(node.kind, node.indices.emplace_back(), node.end) =
                std::tuple(TailMask, *first, *end);
          return first && end;
        })
        .Default([&](Operation *) {
          node.name = op->getName().getStringRef();
          node.attributes = op->getAttrDictionary();
          return isMemoryEffectFree(op) && op->getNumRegions() == 0 &&
                 addOperands(op->getOperands(), node);
        });
  }

  func::CallOp call;
  Frame &frame;
  DenseMap<Value, View> views;
  DenseMap<Value, Register> registers;
  DenseMap<Value, Counter> counters;
  bool hasFailed = false;
};

} // namespace

FailureOr<Outlined> readOutlined(func::CallOp call, func::FuncOp function, BufferFlow &flow) {
  if (!function.getBody().hasOneBlock() || function.getNumResults() != 0)
    return function.emitOpError("must have one block and no result, as it is marked ")
           << openAttrName;
  ViewReader reader(flow);
  DenseMap<Value, View> views;
  for (auto [argument, operand] : llvm::zip(function.getArguments(), call.getOperands()))
    if (auto type = dyn_cast<MemRefType>(operand.getType());
        type && isStrided(type) && type.getElementType().isIntOrFloat())
      findPrivacy(views[argument] = reader.read(operand), call.getOperation());
  Outlined outlined{Frame(call.getLoc(), std::move(reader.limits))};
  if (!BodyReader(call, outlined.frame, std::move(views)).read(function.front(), outlined.code))
    return failure();
  return outlined;
}

} // namespace foothill::vfir
