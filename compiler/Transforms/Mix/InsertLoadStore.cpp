#include "compiler/Conversion/Generalize/Arrays.h"
#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/MemRefExt/MemRefExt.h"
#include "compiler/Support/Cores.h"
#include "compiler/Transforms/Cube/Matchers.h"
#include "compiler/Transforms/Mix/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_INSERTLOADSTOREFORMIXCV
#include "compiler/Transforms/Mix/Passes.h.inc"

namespace {
using arrays::Builder;
using arrays::extentsOf;

/// The part of `buffer` that `content` fills.
Value partFor(Builder &b, Value buffer, Value content) {
  bool fills = cast<ShapedType>(buffer.getType()).getShape() ==
               cast<ShapedType>(content.getType()).getShape();
  return fills ? buffer : arrays::corner(b, buffer, extentsOf(b, content));
}

Value allocateWorkspace(Builder &b, ArrayRef<int64_t> shape, Value content) {
  auto type = hivm::withSpace(MemRefType::get(shape, getElementTypeOrSelf(content)), Space::GM);
  return partFor(b,
                 b.create<memref_ext::AllocWorkspaceOp>(type, Value(), ValueRange(), ValueRange()),
                 content);
}

LogicalResult handToVector(hivm::FixpipeOp fixpipe) {
  Builder b(fixpipe.getLoc(), fixpipe);
  Value tensor = fixpipe.getDst();
  ArrayRef<int64_t> shape = cast<ShapedType>(tensor.getType()).getShape();
  if (ShapedType::isDynamicShape(shape))
    shape = cast<ShapedType>(rootOf(fixpipe.getSrc()).getType()).getShape();
  if (ShapedType::isDynamicShape(shape))
    return fixpipe.emitOpError("needs a source of static size in L0C");
  Value workspace = allocateWorkspace(b, shape, tensor);
  SmallVector<Value> operands = fixpipe->getOperands();
  operands[1] = workspace;
  b.create<hivm::FixpipeOp>(TypeRange(), operands, fixpipe->getAttrs());
  fixpipe->replaceAllUsesWith(b.create<hivm::LoadOp>(workspace, tensor));
  fixpipe.erase();
  return success();
}

/// A local buffer that is only cleared and loaded from GM, as Triton's loads leave it.
struct Staging {
  memref::AllocOp buffer;
  SmallVector<Operation *> writes = {};
  bool isRead = false;

  static std::optional<Staging> of(memref::AllocOp buffer) {
    Staging staging{buffer};
    if (buffer && buffer.getType().hasStaticShape() && staging.addUses(buffer) &&
        !staging.writes.empty())
      return staging;
    return std::nullopt;
  }

  bool addUses(Value view) {
    return llvm::all_of(view.getUsers(), [&](Operation *user) {
      if (auto part = dyn_cast<memref::SubViewOp>(user))
        return isCorner(part) && part.getDroppedDims().none() && addUses(part);
      auto load = dyn_cast<hivm::LoadOp>(user);
      bool loads = (isa<memref::CopyOp>(user) || (load && padsWithZeros(load))) &&
                   isa<MemRefType>(user->getOperand(0).getType()) && user->getOperand(1) == view &&
                   isGlobal(user->getOperand(0));
      if (loads || (view == buffer && cube::isZeroFill(user))) {
        writes.push_back(user);
        return true;
      }
      isRead |= isa<bufferization::ToTensorOp>(user);
      return isa<bufferization::ToTensorOp, annotation::MarkOp, memref::DeallocOp>(user);
    });
  }
};

void eraseWithUsers(Operation *op) {
  while (!op->use_empty())
    eraseWithUsers(*op->user_begin());
  op->erase();
}

bool isColumnMajor(Value matrix) {
  auto type = cast<MemRefType>(matrix.getType());
  if (type.getRank() != 2 || !isStrided(type))
    return false;
  SmallVector<int64_t> strides = getStridesAndOffset(type).first;
  return strides[0] == 1 && strides[1] != 1;
}

/// The memory in GM that holds the tensor at the place where it is defined, or null.
Value globalSource(Builder &b, Value tensor) {
  Operation *maker = tensor.getDefiningOp();
  if (!maker && isa<func::FuncOp>(tensor.getParentBlock()->getParentOp())) {
    auto type = cast<RankedTensorType>(tensor.getType());
    return b.create<bufferization::ToMemrefOp>(
        MemRefType::get(type.getShape(), type.getElementType()), tensor, /*read_only=*/true);
  }
  // A slice may be taken long after its source, but `restrict` says that nothing writes between.
  if (auto slice = dyn_cast_if_present<tensor::ExtractSliceOp>(maker)) {
    Value whole = slice.getSource().getDefiningOp<hivm::LoadOp>()
                      ? nullptr
                      : globalSource(b, slice.getSource());
    if (!whole)
      return nullptr;
    auto type = cast<MemRefType>(memref::SubViewOp::inferRankReducedResultType(
        slice.getType().getShape(), cast<MemRefType>(whole.getType()), slice.getMixedOffsets(),
        slice.getMixedSizes(), slice.getMixedStrides()));
    return b.create<memref::SubViewOp>(type, whole, slice.getMixedOffsets(), slice.getMixedSizes(),
                                       slice.getMixedStrides());
  }
  auto load = dyn_cast_if_present<hivm::LoadOp>(maker);
  if (!isa_and_present<bufferization::ToTensorOp>(maker) && !(load && !load.getPadModeAttr()))
    return nullptr;
  Value source = maker->getOperand(0);
  if (isa<TensorType>(source.getType()))
    return globalSource(b, source);
  return isGlobal(source) ? source : nullptr;
}

/// Brings the tensors that products read into L1.
class Feeder {
public:
  struct Placed {
    Value buffer;
    bool isTransposed = false;
  };

  FailureOr<Placed> place(Value tensor, bool isBias) {
    Placed &known = placed[{tensor, isBias}];
    if (known.buffer)
      return known;
    FailureOr<SmallVector<int64_t>> shape = cube::boundingShape(tensor);
    if (failed(shape))
      return failure();
    auto conversion = tensor.getDefiningOp<bufferization::ToTensorOp>();
    if (conversion && hivm::spaceOf(conversion.getMemref().getType()) == Space::L1)
      return known = {conversion.getMemref()};
    if (std::optional<Staging> staging = Staging::of(
            conversion ? conversion.getMemref().getDefiningOp<memref::AllocOp>() : nullptr))
      return known = repeatWrites(*staging, isBias);

    Builder b(tensor.getLoc(), tensor.getContext());
    b.setInsertionPointAfterValue(tensor);
    if (cube::isZeroFill(tensor.getDefiningOp())) {
      known = allocate(b, *shape, tensor, false);
      clear(b, known.buffer);
      return known;
    }
    Value source = globalSource(b, tensor);
    if (!source) {
      source = allocateWorkspace(b, *shape, tensor);
      b.create<hivm::StoreOp>(tensor, source);
    }
    known = allocate(b, *shape, tensor, !isBias && isColumnMajor(source));
    load(b, source, known, isBias, nullptr);
    return known;
  }

  /// Erases the copies in UB that only the cube core wanted.
  void dropStaging() {
    for (Operation *buffer : staged) {
      for (Operation *user : llvm::to_vector(buffer->getUsers()))
        if (isa<bufferization::ToTensorOp>(user) &&
            llvm::all_of(user->getUsers(), llvm::IsaPred<annotation::MarkOp>))
          eraseWithUsers(user);
      std::optional<Staging> staging = Staging::of(cast<memref::AllocOp>(buffer));
      if (staging && !staging->isRead)
        eraseWithUsers(buffer);
    }
  }

private:
  static Placed allocate(Builder &b, ArrayRef<int64_t> shape, Value like, bool isTransposed) {
    SmallVector<int64_t> stored(shape);
    if (isTransposed)
      std::swap(stored[0], stored[1]);
    auto type = hivm::withSpace(MemRefType::get(stored, getElementTypeOrSelf(like)), Space::L1);
    return {b.create<memref::AllocOp>(type), isTransposed};
  }

  static void clear(Builder &b, Value buffer) {
    b.create<hivm::VBrcOp>(arrays::constant(b, getElementTypeOrSelf(buffer), 0), buffer);
  }

  /// DMA reads rows, so a matrix that lies by columns is loaded as its transpose.
  static void load(Builder &b, Value source, Placed to, bool isBias, hivm::LoadOp like) {
    if (to.isTransposed)
      source = b.create<memref::TransposeOp>(
          source,
          AffineMapAttr::get(AffineMap::getPermutationMap(ArrayRef{1u, 0u}, b.getContext())));
    Value destination = partFor(b, to.buffer, source);
    if (!isBias && arrays::rankOf(source) == 2)
      return createND2NZ(b, source, destination, like);
    if (like && like.getInitOutBuffer())
      clear(b, to.buffer);
    b.create<hivm::LoadOp>(source, destination);
  }

  Placed repeatWrites(Staging &staging, bool isBias) {
    staged.insert(staging.buffer);
    bool isTransposed = !isBias && llvm::all_of(staging.writes, [](Operation *write) {
      return cube::isZeroFill(write) || isColumnMajor(write->getOperand(0));
    });
    Builder b(staging.buffer.getLoc(), staging.buffer);
    Placed twin = allocate(b, staging.buffer.getType().getShape(), staging.buffer, isTransposed);
    for (Operation *write : staging.writes) {
      b.setInsertionPoint(write);
      b.setLoc(write->getLoc());
      if (cube::isZeroFill(write))
        clear(b, twin.buffer);
      else
        load(b, write->getOperand(0), twin, isBias, dyn_cast<hivm::LoadOp>(write));
    }
    return twin;
  }

  DenseMap<std::pair<Value, int>, Placed> placed;
  llvm::SetVector<Operation *> staged;
};

LogicalResult feed(hivm::MmadL1Op mmad, Feeder &feeder) {
  for (OpOperand &operand : mmad->getOpOperands()) {
    if (!isa<TensorType>(operand.get().getType()))
      continue;
    if (&operand == &mmad.getCMutable())
      return mmad.emitOpError("on tensors needs all of its operands to be tensors");
    bool isLeft = &operand == &mmad.getAMutable();
    bool isRight = &operand == &mmad.getBMutable();
    FailureOr<Feeder::Placed> placed = feeder.place(operand.get(), !isLeft && !isRight);
    if (failed(placed))
      return failure();
    operand.set(placed->buffer);
    if (placed->isTransposed && isLeft)
      mmad.setATranspose(!mmad.getATranspose());
    if (placed->isTransposed && isRight)
      mmad.setBTranspose(!mmad.getBTranspose());
  }
  return success();
}

struct InsertLoadStore : impl::InsertLoadStoreForMixCVBase<InsertLoadStore> {
  void runOnOperation() override {
    SmallVector<hivm::FixpipeOp> results;
    SmallVector<hivm::MmadL1Op> products;
    getOperation().walk([&](Operation *op) {
      if (llvm::none_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
        return;
      if (auto fixpipe = dyn_cast<hivm::FixpipeOp>(op); fixpipe && fixpipe.getResultTensor())
        results.push_back(fixpipe);
      if (auto mmad = dyn_cast<hivm::MmadL1Op>(op))
        products.push_back(mmad);
    });
    if (results.empty() && products.empty())
      return;
    Feeder feeder;
    if (!llvm::all_of(results, [](auto op) { return succeeded(handToVector(op)); }) ||
        !llvm::all_of(products, [&](auto op) { return succeeded(feed(op, feeder)); }))
      return signalPassFailure();
    feeder.dropStaging();
    dropDeadCode(getOperation());
  }
};

} // namespace
} // namespace foothill
