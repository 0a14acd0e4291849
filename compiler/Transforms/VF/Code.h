// A vector function apart from the IR: loops of instructions on registers that are written once.
// It is cheap to copy, so each pass builds the candidates that it compares. docs/vf.md has the
// plan.
#pragma once

#include "compiler/Transforms/VF/Views.h"

namespace foothill::vfir {

using Register = unsigned;
using Counter = unsigned;
inline constexpr unsigned none = ~0u;

/// A loop's counter, if any, plus a constant.
struct Index {
  Counter counter = none;
  int64_t offset = 0;

  bool operator==(const Index &) const = default;
};

/// A register, or a scalar that is constant or comes from the caller.
struct Operand {
  Operand(Register reg) : reg(reg) {}
  Operand(mlir::OpFoldResult scalar) : scalar(scalar) {}

  Register reg = none;
  mlir::OpFoldResult scalar;

  bool operator==(const Operand &other) const { return reg == other.reg && scalar == other.scalar; }
};

/// Which elements along a view's last axis a load or store takes, from its indices on.
enum class Reach : uint8_t {
  Run,     ///< One for each lane.
  Strided, ///< The same where they are not adjacent. The last operand holds their offsets.
  One      ///< One: a load gives it to all lanes, and a store takes it from the first.
};

/// Numbered as `ave.hir.membar` has them.
enum class Barrier : uint8_t { StoreLoad = 1, LoadStore, StoreStore };

struct Node;
using Code = std::vector<Node>;

struct Node {
  enum class Kind : uint8_t {
    Compute,
    TailMask, ///< The lanes from `indices[0]` up to `end`.
    Load,     ///< If strided, its operands are a mask and the offsets.
    Store,    ///< Its operands begin with a mask and the value.
    Barrier,
    Loop
  };

  Kind kind = Kind::Compute;
  mlir::LocationAttr loc;
  llvm::SmallVector<Operand, 3> operands; ///< Of a loop: what it starts to carry.
  llvm::SmallVector<Register, 2> results;

  llvm::StringRef name; ///< Of the op that computes.
  mlir::DictionaryAttr attributes;

  unsigned view = none;
  llvm::SmallVector<Index, 2> indices;
  Reach reach = Reach::Run;
  Barrier barrier = Barrier::StoreLoad;

  Counter counter = none;
  Extent begin, end;
  int64_t step = 1;
  llvm::SmallVector<Register, 2> carried, yields;
  Code body;

  bool isLoop() const { return kind == Kind::Loop; }
  bool isStore() const { return kind == Kind::Store; }
  bool isAccess() const { return kind == Kind::Load || kind == Kind::Store; }
  template <typename... Op>
  bool is() const {
    return ((name == Op::getOperationName()) || ...);
  }
};

/// What the candidates for one function share.
class Frame {
public:
  Frame(mlir::Location loc, Limits limits) : loc(loc), limits(std::move(limits)) {}

  unsigned addView(const View &view);
  /// A buffer of these sizes, which must be bounded, with rows of whole registers.
  unsigned addScratch(mlir::VectorType type, llvm::ArrayRef<Extent> sizes);
  Register addRegister(mlir::VectorType type);
  Counter addCounter() { return counters++; }

  bool isPredicate(Register reg) const { return types[reg].getElementType().isInteger(1); }
  int64_t lanesOf(Register reg) const { return types[reg].getNumElements(); }
  mlir::VectorType maskType(int64_t lanes) const;

  /// These make a node with a new register for its result.
  Node compute(mlir::Location where, llvm::StringRef name, llvm::ArrayRef<Operand> operands,
               mlir::VectorType type, llvm::ArrayRef<mlir::NamedAttribute> attributes = {});
  Node uniformMask(mlir::Location where, int64_t lanes, bool value = true);
  Node tailMask(mlir::Location where, int64_t lanes, Index first, Extent end);

  mlir::Location loc;
  Limits limits;
  std::vector<View> views;
  std::vector<mlir::VectorType> types;

private:
  Counter counters = 0;
};

/// The op that reads a register as another type of the same width.
llvm::StringRef bitcastName(mlir::VectorType from, mlir::VectorType to);

bool isFullMask(const Node &node);
bool hasLoop(const Code &code);
/// Whether the loop's counter goes along the lanes of some load, store or mask.
bool runsAlongLanes(const Node &loop);
/// The trips of a loop; for dynamic bounds, typically.
int64_t tripsOf(const Frame &frame, const Node &loop);
unsigned countNodes(const Code &code);

/// Visits each node, and a loop before its body.
template <typename CodeType, typename Visit>
void forEachNode(CodeType &&code, const Visit &visit) {
  for (auto &node : code) {
    visit(node);
    forEachNode(node.body, visit);
  }
}

/// Visits the registers that a node itself reads.
template <typename NodeType, typename Visit>
void forEachUse(NodeType &node, const Visit &visit) {
  for (auto &operand : node.operands)
    if (operand.reg != none)
      visit(operand.reg);
  for (auto &reg : node.yields)
    visit(reg);
}

/// Copies code under new names. Registers and counters from outside it stay, unless they are
/// mapped.
struct Renaming {
  Renaming() = default;
  Renaming(Counter counter, Index index) { counters[counter] = index; }

  llvm::DenseMap<Register, Register> registers;
  llvm::SmallDenseMap<Counter, Index> counters;

  Register operator[](Register reg) const;
  Code copy(Frame &frame, const Code &code);
  /// Changes only the uses.
  void apply(Code &code) const;
};

} // namespace foothill::vfir
