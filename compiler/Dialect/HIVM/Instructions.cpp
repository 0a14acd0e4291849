#include "compiler/Dialect/HIVM/Instructions.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/VectorCalls.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::hivm;
using foothill::Function;
using foothill::Opcode;
using foothill::Space;

namespace {
struct Row {
  StringRef name;
  InstructionKind kind;
  /// Where its first input and output are, unless they say.
  Space from = Space::UB;
  Space to = Space::UB;
};
} // namespace

constexpr Row table[] = {
    {"memref.load", {Opcode::ScalarLoad}},
    {"memref.store", {Opcode::ScalarStore}},
    {"memref.copy", {Opcode::Move}, Space::GM, Space::GM},
    {"hivm.hir.get_block_idx", {Opcode::Identify}},
    {"hivm.hir.get_block_num", {Opcode::Identify}},
    {"hivm.hir.get_sub_block_idx", {Opcode::Identify}},
    {"hivm.hir.get_sub_block_num", {Opcode::Identify}},
    {"hivm.hir.dcci", {Opcode::FlushCache}},
    {"hivm.hir.debug", {Opcode::Print}},

    {"hivm.hir.load", {Opcode::Move}, Space::GM, Space::UB},
    {"hivm.hir.store", {Opcode::Move}, Space::UB, Space::GM},
    {"hivm.hir.copy", {Opcode::Move}},
    {"hivm.hir.nd2nz", {Opcode::Nd2Nz}, Space::GM, Space::L1},
    {"hivm.hir.nz2nd", {Opcode::Nz2Nd}, Space::L1, Space::GM},
    {"hivm.hir.l12ub", {Opcode::Nz2Nd}, Space::L1, Space::UB},
    {"hivm.hir.fixpipe", {Opcode::Fixpipe}, Space::L0C, Space::GM},
    {"hivm.hir.vbrc", {Opcode::Move}},
    {"hivm.hir.vtranspose", {Opcode::Move}},
    {"hivm.hir.vflip", {Opcode::Move}},
    {"hivm.hir.vinterleave", {Opcode::Move}},
    {"hivm.hir.vdeinterleave", {Opcode::Move}},
    {"hivm.hir.vconcat", {Opcode::Move}},
    {"hivm.hir.vpad", {Opcode::Move}},

    {"hivm.hir.vcast", {Opcode::Elementwise, Function::Convert}},
    {"hivm.hir.vabs", {Opcode::Elementwise, Function::Abs}},
    {"hivm.hir.vrelu", {Opcode::Elementwise, Function::Relu}},
    {"hivm.hir.vnot", {Opcode::Elementwise, Function::Not}},
    {"hivm.hir.vrec", {Opcode::Elementwise, Function::Rec}},
    {"hivm.hir.vsqrt", {Opcode::Elementwise, Function::Sqrt}},
    {"hivm.hir.vrsqrt", {Opcode::Elementwise, Function::Rsqrt}},
    {"hivm.hir.vexp", {Opcode::Elementwise, Function::Exp}},
    {"hivm.hir.vln", {Opcode::Elementwise, Function::Log}},
    {"hivm.hir.vadd", {Opcode::Elementwise, Function::Add}},
    {"hivm.hir.vsub", {Opcode::Elementwise, Function::Sub}},
    {"hivm.hir.vmul", {Opcode::Elementwise, Function::Mul}},
    {"hivm.hir.vmulext", {Opcode::Elementwise, Function::MulHigh}},
    {"hivm.hir.vmulextui", {Opcode::Elementwise, Function::MulHigh, true}},
    {"hivm.hir.vdiv", {Opcode::Elementwise, Function::Div}},
    {"hivm.hir.vmod", {Opcode::Elementwise, Function::Rem}},
    {"hivm.hir.vmodui", {Opcode::Elementwise, Function::Rem, true}},
    {"hivm.hir.vpow", {Opcode::Elementwise, Function::Pow}},
    {"hivm.hir.vmin", {Opcode::Elementwise, Function::Min}},
    {"hivm.hir.vmax", {Opcode::Elementwise, Function::Max}},
    {"hivm.hir.vand", {Opcode::Elementwise, Function::And}},
    {"hivm.hir.vor", {Opcode::Elementwise, Function::Or}},
    {"hivm.hir.vxor", {Opcode::Elementwise, Function::Xor}},
    {"hivm.hir.vshl", {Opcode::Elementwise, Function::Shl}},
    {"hivm.hir.vshr", {Opcode::Elementwise, Function::Shr}},
    {"hivm.hir.vcmp", {Opcode::Elementwise, Function::Eq}},
    {"hivm.hir.vsel", {Opcode::Elementwise, Function::Select}},
    {"hivm.hir.vreduce", {Opcode::Reduce}},
    {"hivm.hir.vcumsum", {Opcode::Scan, Function::Add}},
    {"hivm.hir.vcumprod", {Opcode::Scan, Function::Mul}},
    {"hivm.hir.vcummax", {Opcode::Scan, Function::Max}},
    {"hivm.hir.vcummin", {Opcode::Scan, Function::Min}},
    {"hivm.hir.vsort", {Opcode::Sort}},
    {"hivm.hir.vgather", {Opcode::Gather}},
    {"hivm.hir.varange", {Opcode::Arange}},
    {"hivm.hir.mmadL1", {Opcode::Mmad}},

    {"hivm.hir.set_flag", {Opcode::SetFlag}},
    {"hivm.hir.wait_flag", {Opcode::WaitFlag}},
    {"hivm.hir.pipe_barrier", {Opcode::Barrier}},
    {"hivm.hir.sync_block_set", {Opcode::CrossSet}},
    {"hivm.hir.sync_block_wait", {Opcode::CrossWait}},
    {"hivm.hir.sync_block_lock", {Opcode::Lock}},
    {"hivm.hir.sync_block_unlock", {Opcode::Unlock}},
};

/// In the order of CompareMode.
constexpr Function comparisons[] = {Function::Eq, Function::Ne, Function::Lt,
                                    Function::Gt, Function::Ge, Function::Le};

static const Row *rowOf(Operation *op) {
  static const auto rows = [] {
    llvm::StringMap<const Row *> byName;
    for (const Row &row : table)
      byName[row.name] = &row;
    return byName;
  }();
  return rows.lookup(op->getName().getStringRef());
}

static std::optional<Function> functionOf(ReduceOperation kind) {
  return llvm::StringSwitch<std::optional<Function>>(stringifyReduceOperation(kind))
      .Case("sum", Function::Add)
      .Case("prod", Function::Mul)
      .StartsWith("max", Function::Max)
      .StartsWith("min", Function::Min)
      .Cases("any", "ori", Function::Or)
      .Cases("all", "andi", Function::And)
      .Case("xori", Function::Xor)
      .Default(std::nullopt);
}

std::optional<Function> hivm::functionOf(AtomicKind kind) {
  if (kind == AtomicKind::NONE)
    return Function::Copy;
  return foothill::parseEnum<Function>(stringifyAtomicKind(kind).ltrim('u'));
}

std::optional<InstructionKind> hivm::instructionOf(Operation *op) {
  const Row *row = rowOf(op);
  if (!row)
    return std::nullopt;
  if (auto elementwise = dyn_cast<ElementwiseOpInterface>(op);
      elementwise && elementwise.getDst().size() > 1)
    return std::nullopt;
  auto [opcode, usual, isUnsigned] = row->kind;
  std::optional<Function> function = usual;
  if (auto compare = dyn_cast<VCmpOp>(op)) {
    function = comparisons[size_t(compare.getCompareMode())];
  } else if (auto reduce = dyn_cast<VReduceOp>(op)) {
    function = ::functionOf(reduce.getArith().getReduceOp());
    isUnsigned = reduce.getUnsignedSrc();
  } else if (auto store = dyn_cast<StoreOp>(op)) {
    AtomicKind kind = store.getAtomicKind().value_or(AtomicKind::NONE);
    function = functionOf(kind);
    isUnsigned = kind == AtomicKind::UMAX || kind == AtomicKind::UMIN;
  } else if (auto convert = dyn_cast<VCastOp>(op)) {
    function = convert.getCast() == TypeFn::bitcast ? Function::Copy : Function::Convert;
    isUnsigned = convert.getCast() == TypeFn::cast_unsigned;
  } else if (auto debug = dyn_cast<DebugOp>(op); debug && debug.getDebugtype() == "assert") {
    opcode = Opcode::Assert;
  }
  llvm::TypeSwitch<Operation *>(op).Case<VCmpOp, VDivOp, VMaxOp, VMinOp, VShROp>(
      [&](auto typed) { isUnsigned = !typed.getIsSigned(); });
  if (!function)
    return std::nullopt;
  return InstructionKind{opcode, *function, isUnsigned};
}

bool hivm::runsInThread(Operation *op) {
  for (auto loop = op->getParentOfType<scf::ForOp>(); loop;
       loop = loop->getParentOfType<scf::ForOp>())
    if (auto mode = loop->getAttrOfType<VFModeAttr>(VFModeAttr::name))
      return mode.getValue() == VFMode::SIMT;
  return false;
}

std::optional<foothill::PipeUse> hivm::pipesOf(Operation *op) {
  if (isVectorCall(op))
    return foothill::PipeUse{foothill::Pipe::V, foothill::Pipe::V};
  const Row *row = rowOf(op);
  if (!row)
    return std::nullopt;
  Opcode opcode = row->kind.opcode;
  if ((opcode == Opcode::ScalarLoad || opcode == Opcode::ScalarStore) && runsInThread(op))
    return foothill::PipeUse{foothill::Pipe::V, foothill::Pipe::V};
  if (opcode == Opcode::Mmad)
    return foothill::pipesOf(opcode, spaceOf(op->getOperand(0).getType()), Space::L0C);
  if (unitOf(row->kind.opcode) != foothill::Unit::Mover)
    return foothill::pipesOf(row->kind.opcode, row->from, row->to);
  auto dps = dyn_cast<DestinationStyleOpInterface>(op);
  Type source = op->getOperand(0).getType();
  Type destination = (dps ? dps.getDpsInits().front() : op->getOperand(1)).getType();
  Space from = hasSpace(source) || !isa<ShapedType>(source) ? spaceOf(source) : row->from;
  Space to = hasSpace(destination) ? spaceOf(destination) : row->to;
  return foothill::pipesOf(row->kind.opcode, from, to);
}

Operation *hivm::createElementwise(OpBuilder &builder, Location location, Function function,
                                   ValueRange sources, Value destination, bool isUnsigned) {
  Function listed = isComparison(function) ? Function::Eq : function;
  const Row *chosen = nullptr;
  for (const Row &row : table)
    if (row.kind.opcode == Opcode::Elementwise && row.kind.function == listed &&
        (!chosen || row.kind.isUnsigned == isUnsigned))
      chosen = &row;
  if (!chosen)
    return nullptr;
  OperationState state(location, chosen->name);
  detail::buildElementwise(state, sources, destination);
  Operation *op = builder.create(state);
  if (auto compare = dyn_cast<VCmpOp>(op))
    compare.setCompareMode(CompareMode(llvm::find(comparisons, function) - comparisons));
  // By default `vshr` rounds, which no shift of another dialect does.
  if (auto shift = dyn_cast<VShROp>(op))
    shift.setRound(false);
  if (isUnsigned)
    llvm::TypeSwitch<Operation *>(op)
        .Case<VCmpOp, VDivOp, VMaxOp, VMinOp, VShROp>([](auto typed) { typed.setIsSigned(false); })
        .Case([](VCastOp convert) { convert.setCast(TypeFn::cast_unsigned); });
  return op;
}
