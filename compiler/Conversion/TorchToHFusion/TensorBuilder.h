#pragma once

#include "compiler/Dialect/HFusion/HFusion.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

#include <variant>

namespace foothill::aten {

using Sizes = llvm::SmallVector<mlir::OpFoldResult>;
using Axes = llvm::SmallVector<int64_t>;

/// A tensor or a Python number. Its value is signless; `dtype` is PyTorch's, which is not.
struct Tensor {
  mlir::Value value;
  mlir::Type dtype;

  explicit operator bool() const { return value != nullptr; }
  bool isNumber() const { return !llvm::isa<mlir::TensorType>(value.getType()); }
  bool isFloat() const { return llvm::isa<mlir::FloatType>(dtype); }
  bool isUnsigned() const { return dtype.isUnsignedInteger() || dtype.isInteger(1); }
  llvm::ArrayRef<int64_t> shape() const;
  int64_t rank() const { return std::ssize(shape()); }
};

/// The type in which PyTorch computes on this one: f32 for the narrow floats.
mlir::Type workingType(mlir::Type dtype);
/// PyTorch's `result_type`.
mlir::Type promotedType(const Tensor &a, const Tensor &b);

enum class Fold : uint8_t { Sum, Product, Max, Min, Any, All };

/// Builds named ops with NumPy's ease. Operands are broadcast, and must be of one type. After
/// `refuse` it goes on building, so that callers need not check each step.
class TensorBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using Function = std::variant<mlir::linalg::UnaryFn, mlir::linalg::BinaryFn,
                                mlir::hfusion::UnaryFn, mlir::hfusion::BinaryFn>;

  explicit TensorBuilder(mlir::Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op), op(op) {}

  Tensor refuse(const llvm::Twine &reason);
  bool hasRefused() const { return refused; }
  /// Checks now if both are known, and otherwise when the graph runs.
  void requireEqual(mlir::OpFoldResult a, mlir::OpFoldResult b);

  Sizes sizes(const Tensor &x);
  mlir::Value index(mlir::OpFoldResult size);
  template <typename Op>
  mlir::OpFoldResult compute(mlir::OpFoldResult a, mlir::OpFoldResult b) {
    return getAsOpFoldResult(createOrFold<Op>(index(a), index(b)));
  }
  mlir::OpFoldResult product(llvm::ArrayRef<mlir::OpFoldResult> sizes);
  Sizes commonSizes(llvm::ArrayRef<Sizes> all);

  Tensor number(double value, mlir::Type dtype);
  Tensor number(mlir::OpFoldResult size);
  mlir::Value empty(const Sizes &sizes, mlir::Type dtype);
  Tensor cast(const Tensor &x, mlir::Type dtype);
  Tensor broadcast(const Tensor &x, const Sizes &target);
  /// The same tensor, with more or fewer of its extents in its type.
  Tensor withShape(const Tensor &x, llvm::ArrayRef<int64_t> shape);
  /// Drops these axes of extent 1.
  Tensor squeeze(const Tensor &x, llvm::ArrayRef<int64_t> axes);
  /// Adds axes of extent 1, at these places of the result.
  Tensor unsqueeze(const Tensor &x, llvm::ArrayRef<int64_t> axes);
  Tensor reshape(const Tensor &x, const Sizes &target);
  Tensor permute(const Tensor &x, llvm::ArrayRef<int64_t> order);

  Tensor apply(Function function, llvm::ArrayRef<Tensor> inputs);
  Tensor add(const Tensor &a, const Tensor &b) {
    return apply(mlir::linalg::BinaryFn::add, {a, b});
  }
  Tensor sub(const Tensor &a, const Tensor &b) {
    return apply(mlir::linalg::BinaryFn::sub, {a, b});
  }
  Tensor mul(const Tensor &a, const Tensor &b) {
    return apply(mlir::linalg::BinaryFn::mul, {a, b});
  }
  Tensor div(const Tensor &a, const Tensor &b) {
    return apply(mlir::linalg::BinaryFn::div, {a, b});
  }
  Tensor compare(mlir::hfusion::CompareFn function, const Tensor &a, const Tensor &b);
  Tensor select(const Tensor &condition, const Tensor &a, const Tensor &b);
  Tensor identity(Fold fold, const Tensor &like, const Sizes &target);
  /// `axes` are sorted.
  Tensor reduce(Fold fold, const Tensor &x, llvm::ArrayRef<int64_t> axes, bool keepAxes);
  Sizes sizesWithout(const Tensor &x, llvm::ArrayRef<int64_t> axes);

protected:
  mlir::Operation *op;

private:
  template <typename Op>
  Tensor elementwise(llvm::ArrayRef<Tensor> inputs, mlir::Type dtype,
                     llvm::ArrayRef<mlir::NamedAttribute> attributes);
  Tensor expand(const Tensor &x, const Sizes &target,
                llvm::ArrayRef<mlir::ReassociationIndices> groups);

  bool refused = false;
};

} // namespace foothill::aten
