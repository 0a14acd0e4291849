#pragma once

#include "compiler/Conversion/TorchToHFusion/TensorBuilder.h"

namespace foothill::aten {

using Lowered = llvm::DenseMap<mlir::Value, Tensor>;

/// One torch op as it is being lowered. Its operands have been checked against its signature.
class Call : public TensorBuilder {
public:
  Call(mlir::Operation *op, Lowered &lowered) : TensorBuilder(op), lowered(lowered) {}

  /// Each letter describes an operand; in lower case it may also be None.
  ///   T tensor          X tensor or number     V list of tensors
  ///   I integer         K constant integer     B constant Boolean
  ///   D axis of the first operand              A list of its axes
  ///   N number          L list of integers     . anything
  bool matches(llvm::StringRef signature);

  /// A tensor or a number; null for None.
  Tensor operator[](unsigned position) const { return lowered.lookup(operand(position)); }
  /// None, or the operand is left out.
  bool isNone(unsigned position) const;
  std::optional<int64_t> constant(unsigned position) const;
  bool flag(unsigned position) const { return constant(position).value_or(0) != 0; }
  llvm::StringRef text(unsigned position) const;
  mlir::OpFoldResult extent(const Tensor &integer);
  llvm::SmallVector<Tensor> list(unsigned position) const;
  Sizes extents(unsigned position);
  /// Counts a negative axis from the end of `rank`.
  int64_t axis(unsigned position, int64_t rank) { return wrapAxis(*constant(position), rank); }
  int64_t wrapAxis(int64_t axis, int64_t rank);
  /// The sorted axes that an axis or a list names; all for None or an empty list.
  Axes axes(unsigned position);
  Axes allAxes() const { return llvm::to_vector(llvm::seq((*this)[0].rank())); }

  mlir::Operation *operation() const { return op; }
  /// The type of the first result's elements.
  mlir::Type dtype() const;
  /// Converts a value to the type that the op declares for this result.
  void setResult(unsigned position, Tensor value);

private:
  mlir::Value operand(unsigned position) const;
  bool matches(unsigned position, char kind);

  Lowered &lowered;
};

/// Gives the op's first result, or null if it has refused.
using Lowering = std::function<Tensor(Call &)>;

class Rules {
public:
  struct Rule {
    llvm::StringRef signature;
    Lowering lowering;
    unsigned results;
  };

  /// `names` are separated by spaces. One without a dialect's prefix is in `torch.aten`.
  void add(llvm::StringRef names, llvm::StringRef signature, const Lowering &lowering,
           unsigned results = 1);
  const Rule *find(llvm::StringRef name) const;
  auto names() const { return byName.keys(); }

private:
  llvm::StringMap<Rule> byName;
};

void addElementwiseRules(Rules &rules);
void addReductionRules(Rules &rules);
void addLayoutRules(Rules &rules);
void addCreationRules(Rules &rules);
void addMatmulRules(Rules &rules);
void addAttentionRules(Rules &rules);

/// NumPy's product, in the type that it is summed in. Null if the call has refused.
Tensor matmul(Call &call, const Tensor &a, const Tensor &b);

/// PyTorch's type for the elements of a torch tensor or number; null if it is neither, or if its
/// rank or type is unknown.
mlir::Type dtypeOf(mlir::Type type);
mlir::Type builtinType(mlir::Type type);

} // namespace foothill::aten
