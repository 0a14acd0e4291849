#include "compiler/Conversion/TritonToLinalg/Passes.h"
#include "compiler/Dialect/Triton/Triton.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_TRITONPOINTERSTOOFFSETS
#include "compiler/Conversion/TritonToLinalg/Passes.h.inc"

namespace {

using Parts = SmallVector<Value>;

bool holdsPointers(Type type) {
  return isa<tt::PointerType, tt::DescriptorType>(getElementTypeOrSelf(type));
}

/// A bool is a byte in memory.
MemRefType bufferFor(Type pointers) {
  Type element = getElementTypeOrSelf(tt::valueFor(pointers));
  return MemRefType::get(ShapedType::kDynamic, element.isInteger(1)
                                                   ? IntegerType::get(element.getContext(), 8)
                                                   : element);
}

int64_t bytesPerElement(Type pointers) {
  return llvm::divideCeil(bufferFor(pointers).getElementTypeBitWidth(), 8);
}

/// What follows `shift` in a buffer of bytes, as the buffer of such pointers.
Value viewAs(ImplicitLocOpBuilder &b, Value bytes, Value shift, Type pointers) {
  Value count =
      b.create<arith::DivSIOp>(b.create<arith::SubIOp>(b.create<memref::DimOp>(bytes, 0), shift),
                               b.create<arith::ConstantIndexOp>(bytesPerElement(pointers)));
  return b.create<memref::ViewOp>(bufferFor(pointers), bytes, shift, count);
}

/// The pointers from which a cast makes others to elements of another size.
DenseSet<Value> resizedPointers(func::FuncOp kernel) {
  DenseSet<Value> origins;
  kernel.walk([&](tt::BitcastOp cast) {
    Value source = cast.getSrc();
    if (!holdsPointers(source.getType()) || !holdsPointers(cast.getType()) ||
        bytesPerElement(source.getType()) == bytesPerElement(cast.getType()))
      return;
    while (source.getDefiningOp() && source.getDefiningOp()->getNumOperands() != 0)
      source = source.getDefiningOp()->getOperand(0);
    origins.insert(source);
  });
  return origins;
}

/// Pointers are a buffer and offsets. A block adds the extents, strides and corner that it has in
/// its array, and the value to pad with.
void partsOf(Type type, SmallVectorImpl<Type> &parts) {
  if (!holdsPointers(type))
    return parts.push_back(type);
  Type word = IntegerType::get(type.getContext(), 64);
  parts.append({bufferFor(type), tt::withElement(type, word)});
  if (RankedTensorType block = tt::blockOf(type)) {
    parts.append(3 * block.getRank(), word);
    parts.push_back(block.getElementType());
  }
}

class OpSplitter {
public:
  OpSplitter(Operation *op, OpBuilder &builder, SmallVector<Parts> operands)
      : op(op), b(op->getLoc(), builder), operands(std::move(operands)) {}

  /// What stands for the op's results.
  std::optional<Parts> split() {
    using namespace tt;
    return TypeSwitch<Operation *, std::optional<Parts>>(op)
        .Case([&](AddPointerOp add) {
          return Parts{operands[0][0], sum(operands[0][1], add.getOffset())};
        })
        .Case<SplatOp, UnsplatOp, BroadcastOp, ExpandDimsOp, TransOp, ReshapeOp, ExternOp>(
            [&](Operation *) { return rearrange(); })
        .Case([&](BitcastOp cast) { return reinterpret(cast); })
        .Case([&](PointerToIntOp cast) { return testForNull(cast); })
        .Case([&](arith::SelectOp select) { return choose(select); })
        .Case([&](ub::PoisonOp poison) { return undefined(poison.getType()); })
        .Case([&](BlockPointerOp make) {
          return block(make.getShape(), make.getStrides(), make.getOffsets(), Padding::Zero);
        })
        .Case([&](DescriptorOp make) {
          Parts corner(make.getShape().size(), b.create<arith::ConstantIntOp>(0, 64));
          return block(make.getShape(), make.getStrides(), corner, make.getPadding());
        })
        .Case([&](AdvanceOp advance) { return advanced(advance.getOffsets()); })
        .Case([&](LoadOp load) {
          return blockOf(load.getPtr().getType())
                     ? loadBlock(operands[0], load.getBoundaryCheck(), load.getPadding())
                     : access();
        })
        .Case([&](StoreOp store) {
          return blockOf(store.getPtr().getType())
                     ? storeBlock(operands[0], store.getBoundaryCheck())
                     : access();
        })
        .Case([&](DescriptorLoadOp load) {
          return loadBlock(advanced(load.getOffsets()), allAxes(), std::nullopt);
        })
        .Case([&](DescriptorStoreOp store) {
          return storeBlock(advanced(store.getOffsets()), allAxes());
        })
        .Case<AtomicUpdateOp, AtomicSwapOp>([&](Operation *) { return access(); })
        .Default(std::optional<Parts>());
  }

private:
  Value widen(Value integers) {
    Type wide = tt::withElement(integers.getType(), b.getI64Type());
    if (integers.getType() == wide)
      return integers;
    if (getElementTypeOrSelf(integers).isInteger(1))
      return b.create<arith::ExtUIOp>(wide, integers);
    return b.create<arith::ExtSIOp>(wide, integers);
  }

  Value sum(Value offsets, Value more) { return b.create<arith::AddIOp>(offsets, widen(more)); }

  /// An op that only moves elements about does to offsets what it did to pointers.
  std::optional<Parts> rearrange() {
    auto types = op->getOperandTypes();
    if (llvm::count_if(types, holdsPointers) != 1 || operands[0].size() != 2 ||
        !holdsPointers(op->getResult(0).getType()))
      return std::nullopt;
    Operation *copy = b.clone(*op);
    copy->setOperand(0, operands[0][1]);
    Value offsets = copy->getResult(0);
    offsets.setType(tt::withElement(offsets.getType(), b.getI64Type()));
    return Parts{operands[0][0], offsets};
  }

  /// If the size stays, the buffer keeps its type and accesses cast what they move.
  std::optional<Parts> reinterpret(tt::BitcastOp cast) {
    if (operands[0].size() != 2 || !holdsPointers(cast.getType()) || tt::blockOf(cast.getType()))
      return std::nullopt;
    int64_t from = bytesPerElement(cast.getSrc().getType()), to = bytesPerElement(cast.getType());
    if (from == to)
      return operands[0];
    auto view = operands[0][0].getDefiningOp<memref::ViewOp>();
    Value offsets = operands[0][1];
    auto scaled = [&](int64_t factor) -> Value {
      Value number = b.create<arith::ConstantIntOp>(factor, 64);
      if (isa<TensorType>(offsets.getType()))
        number = b.create<tt::SplatOp>(offsets.getType(), number);
      return b.create<arith::MulIOp>(offsets, number);
    };
    if (!view || (from < to && isa<TensorType>(offsets.getType())))
      return std::nullopt;
    if (from > to)
      return Parts{viewAs(b, view.getSource(), view.getByteShift(), cast.getType()),
                   scaled(from / to)};
    Value shift = b.create<arith::AddIOp>(
        view.getByteShift(), b.create<arith::IndexCastOp>(b.getIndexType(), scaled(from)));
    return Parts{viewAs(b, view.getSource(), shift, cast.getType()), scaled(0)};
  }

  /// The simulator's addresses are not the host's, but a null pointer is one to no bytes in both.
  std::optional<Parts> testForNull(tt::PointerToIntOp cast) {
    auto isTest = [](Operation *user) {
      auto test = dyn_cast<arith::CmpIOp>(user);
      return test && matchPattern(test.getRhs(), m_Zero()) &&
             llvm::is_contained({arith::CmpIPredicate::eq, arith::CmpIPredicate::ne},
                                test.getPredicate());
    };
    if (!cast.getType().isInteger(64) || !llvm::all_of(cast->getUsers(), isTest))
      return std::nullopt;
    return Parts{
        b.create<arith::IndexCastOp>(cast.getType(), b.create<memref::DimOp>(operands[0][0], 0))};
  }

  std::optional<Parts> choose(arith::SelectOp select) {
    bool isUniform = !isa<TensorType>(select.getCondition().getType());
    Parts parts;
    for (auto [one, other] : llvm::zip(operands[1], operands[2]))
      if (one == other)
        parts.push_back(one);
      else if (one.getType() == other.getType() && (isUniform || !isa<MemRefType>(one.getType())))
        parts.push_back(b.create<arith::SelectOp>(select.getCondition(), one, other));
      else
        return std::nullopt;
    return parts;
  }

  /// Nothing is read through it, so any buffer of its type will do.
  std::optional<Parts> undefined(Type type) {
    SmallVector<Type> types;
    partsOf(type, types);
    Block::BlockArgListType arguments = op->getParentOfType<func::FuncOp>().getArguments();
    auto *buffer =
        llvm::find_if(arguments, [&](Value given) { return given.getType() == types[0]; });
    if (buffer == arguments.end())
      return std::nullopt;
    Parts parts{*buffer};
    for (Type part : llvm::drop_begin(types))
      parts.push_back(b.create<arith::ConstantOp>(b.getZeroAttr(part)));
    return parts;
  }

  Value padValue(Type element, tt::Padding padding) {
    auto real = dyn_cast<FloatType>(element);
    if (real && padding == tt::Padding::NaN)
      return b.create<arith::ConstantOp>(
          b.getFloatAttr(real, APFloat::getNaN(real.getFloatSemantics())));
    return b.create<arith::ConstantOp>(b.getZeroAttr(element));
  }

  Parts block(ValueRange extents, ValueRange strides, ValueRange corner, tt::Padding padding) {
    Parts parts(operands[0]);
    for (ValueRange list : {extents, strides, corner})
      for (Value value : list)
        parts.push_back(widen(value));
    parts.push_back(padValue(tt::blockOf(op->getResult(0).getType()).getElementType(), padding));
    return parts;
  }

  Parts advanced(ValueRange steps) {
    Parts parts(operands[0]);
    for (auto [corner, step] : llvm::zip(MutableArrayRef(parts).take_back(steps.size() + 1), steps))
      corner = sum(corner, step);
    return parts;
  }

  RankedTensorType blockType() { return tt::blockOf(op->getOperand(0).getType()); }
  SmallVector<int32_t> allAxes() {
    return llvm::to_vector(llvm::seq<int32_t>(blockType().getRank()));
  }

  /// The pointers to a block's elements, and the mask of those inside the array, or null.
  std::pair<Value, Value> expand(ValueRange parts, ArrayRef<int32_t> checked) {
    RankedTensorType wide = blockType().clone(b.getI64Type());
    int32_t rank = wide.getRank();
    auto splat = [&](Value scalar) { return b.create<tt::SplatOp>(wide, scalar); };
    Value offsets = splat(parts[1]), mask;
    for (int32_t axis = 0; axis < rank; ++axis) {
      SmallVector<int64_t> shape{wide.getDimSize(axis)};
      Value places =
          b.create<tt::RangeOp>(RankedTensorType::get(shape, b.getI32Type()), 0, shape[0]);
      for (int32_t other = 0; other < rank; ++other)
        if (other != axis) {
          shape.insert(shape.begin() + other, 1);
          places = b.create<tt::ExpandDimsOp>(wide.clone(shape, b.getI32Type()), places, other);
        }
      places = sum(splat(parts[2 + 2 * rank + axis]),
                   b.create<tt::BroadcastOp>(wide.clone(b.getI32Type()), places));
      offsets = sum(offsets, b.create<arith::MulIOp>(places, splat(parts[2 + rank + axis])));
      if (!llvm::is_contained(checked, axis))
        continue;
      Value inside = b.create<arith::AndIOp>(
          b.create<arith::CmpIOp>(arith::CmpIPredicate::sge, places,
                                  splat(b.create<arith::ConstantIntOp>(0, 64))),
          b.create<arith::CmpIOp>(arith::CmpIPredicate::slt, places, splat(parts[2 + axis])));
      mask = mask ? b.create<arith::AndIOp>(mask, inside) : inside;
    }
    Type pointers = wide.clone(tt::baseFor(op->getOperand(0).getType()));
    return {b.create<tt::AddressOp>(pointers, parts[0], offsets), mask};
  }

  Parts loadBlock(ValueRange parts, ArrayRef<int32_t> checked, std::optional<tt::Padding> padding) {
    auto [pointers, mask] = expand(parts, checked);
    Value other = padding ? padValue(blockType().getElementType(), *padding) : parts.back();
    return {b.create<tt::LoadOp>(pointers, mask,
                                 mask ? b.create<tt::SplatOp>(blockType(), other) : Value())};
  }

  Parts storeBlock(ValueRange parts, ArrayRef<int32_t> checked) {
    auto [pointers, mask] = expand(parts, checked);
    b.create<tt::StoreOp>(pointers, op->getOperand(1), mask);
    return {};
  }

  Parts access() {
    Value pointers =
        b.create<tt::AddressOp>(op->getOperand(0).getType(), operands[0][0], operands[0][1]);
    Operation *copy = b.clone(*op);
    copy->setOperand(0, pointers);
    return Parts(copy->getResults());
  }

  Operation *op;
  ImplicitLocOpBuilder b;
  SmallVector<Parts> operands;
};

/// Walks a kernel in order, and remembers the parts of each value that held pointers.
class KernelSplitter {
public:
  LogicalResult split(func::FuncOp kernel) {
    auto b = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &kernel.front());
    DenseSet<Value> resized = resizedPointers(kernel);
    for (BlockArgument argument : llvm::to_vector(kernel.getArguments())) {
      Type type = argument.getType();
      if (!holdsPointers(type))
        continue;
      if (isa<TensorType>(type) || tt::blockOf(type))
        return emitError(argument.getLoc(), "a kernel cannot take a ") << type;
      Value buffer = kernel.front().insertArgument(argument.getArgNumber(), bufferFor(type),
                                                   argument.getLoc());
      if (resized.contains(argument)) {
        buffer.setType(MemRefType::get(ShapedType::kDynamic, b.getI8Type()));
        buffer = viewAs(b, buffer, b.create<arith::ConstantIndexOp>(0), type);
      }
      parts[argument] = {buffer, b.create<arith::ConstantIntOp>(0, 64)};
    }
    blocks.push_back(&kernel.front());
    if (failed(splitBlock(kernel.front())))
      return failure();
    for (Operation *op : replaced)
      op->dropAllReferences();
    for (Operation *op : replaced)
      op->erase();
    for (Block *block : blocks)
      block->eraseArguments(
          [](BlockArgument argument) { return holdsPointers(argument.getType()); });
    kernel.setType(b.getFunctionType(kernel.front().getArgumentTypes(), kernel.getResultTypes()));
    return success();
  }

private:
  Parts partsOfValue(Value value) { return parts.contains(value) ? parts[value] : Parts{value}; }

  static SmallVector<Type> expanded(TypeRange types) {
    SmallVector<Type> all;
    for (Type type : types)
      partsOf(type, all);
    return all;
  }

  void assign(ValueRange originals, ValueRange values) {
    for (Value original : originals) {
      size_t count = expanded(original.getType()).size();
      if (holdsPointers(original.getType()))
        parts[original] = values.take_front(count);
      else
        original.replaceAllUsesWith(values.front());
      values = values.drop_front(count);
    }
  }

  LogicalResult splitBlock(Block &block) {
    for (Operation &op : llvm::make_early_inc_range(block))
      if (failed(splitOp(&op)))
        return failure();
    return success();
  }

  LogicalResult splitOp(Operation *op) {
    bool isInvolved = llvm::any_of(op->getResultTypes(), holdsPointers) ||
                      llvm::any_of(op->getOperands(), [&](Value v) { return parts.contains(v); });
    if (isInvolved && isa<scf::SCFDialect>(op->getDialect()))
      return splitControl(op);
    if (!isInvolved)
      return splitRegions(op);
    OpBuilder builder(op);
    auto operands =
        llvm::map_to_vector(op->getOperands(), [&](Value v) { return partsOfValue(v); });
    std::optional<Parts> results = OpSplitter(op, builder, std::move(operands)).split();
    if (!results)
      return op->emitOpError("is not supported here: ")
             << (isa<tt::BitcastOp>(op)
                     ? "cast the pointer before it becomes a tile or passes a loop or a branch"
                     : "each pointer must lie in one buffer that the kernel is given");
    assign(op->getResults(), *results);
    replaced.push_back(op);
    return success();
  }

  LogicalResult splitRegions(Operation *op) {
    for (Region &region : op->getRegions())
      for (Block &block : region)
        if (failed(splitBlock(block)))
          return failure();
    return success();
  }

  /// Loops, branches and their terminators pass the parts on in place of the whole.
  LogicalResult splitControl(Operation *op) {
    Parts operands;
    for (Value operand : op->getOperands()) {
      Parts own = partsOfValue(operand);
      if (holdsPointers(operand.getType()) && own.front().getType() != bufferFor(operand.getType()))
        return op->emitOpError("cannot pass on a pointer that was cast to another type");
      operands.append(own);
    }
    if (op->hasTrait<OpTrait::IsTerminator>()) {
      op->setOperands(operands);
      return success();
    }
    OperationState state(op->getLoc(), op->getName(), operands, expanded(op->getResultTypes()),
                         op->getAttrs());
    for (Region &region : op->getRegions())
      state.addRegion()->takeBody(region);
    Operation *copy = OpBuilder(op).create(state);
    for (Region &region : copy->getRegions())
      for (Block &block : region)
        splitArguments(block);
    assign(op->getResults(), copy->getResults());
    replaced.push_back(op);
    return splitRegions(copy);
  }

  void splitArguments(Block &block) {
    blocks.push_back(&block);
    for (BlockArgument argument : llvm::to_vector(block.getArguments()))
      if (holdsPointers(argument.getType()))
        for (Type type : expanded(argument.getType()))
          parts[argument].push_back(
              block.insertArgument(argument.getArgNumber(), type, argument.getLoc()));
  }

  DenseMap<Value, Parts> parts;
  SmallVector<Operation *> replaced;
  SmallVector<Block *> blocks;
};

struct PointersToOffsets : impl::TritonPointersToOffsetsBase<PointersToOffsets> {
  void runOnOperation() override {
    if (!getOperation().isExternal() && failed(KernelSplitter().split(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace foothill
