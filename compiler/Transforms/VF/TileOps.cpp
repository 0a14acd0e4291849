#include "compiler/Transforms/VF/TileOps.h"

#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/Instructions.h"
#include "models/vf/Parameters.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace foothill::vfir {
namespace {

constexpr StringLiteral loopsAttrName = "foothill.vf_loops", treeAttrName = "foothill.vf_tree",
                        lanesAttrName = "foothill.vf_lanes",
                        reciprocalAttrName = "foothill.vf_reciprocal";

bool isStrided(const TileOp::Operand &operand) {
  return !operand.scalar && !operand.hasAxis.empty() && operand.hasAxis.back() &&
         operand.view.dims.back().stride.constant() != 1;
}

/// Reads one op. Each step gives the reason why it must stay a tile op, if it finds one.
class TileOpReader {
public:
  TileOpReader(Operation *op, hivm::InstructionKind kind, ViewReader &views, const Target &target)
      : tile{op, kind.function, kind.isUnsigned, isa<hivm::VReduceOp>(op)}, views(views),
        target(target) {}

  StringRef read() {
    for (auto step : {&TileOpReader::findOperands, &TileOpReader::readOperands,
                      &TileOpReader::checkTypes, &TileOpReader::checkLayouts})
      if (StringRef reason = (this->*step)(); !reason.empty())
        return reason;
    return {};
  }

  TileOp tile;

private:
  StringRef findOperands() {
    if (auto elementwise = dyn_cast<hivm::ElementwiseOpInterface>(tile.op)) {
      if (!llvm::is_sorted(elementwise.getTranspose()))
        return "it transposes";
      values = elementwise.getSrc();
      values.push_back(elementwise.getDst().front());
      repeated = elementwise.getBroadcast();
    } else if (auto reduce = dyn_cast<hivm::VReduceOp>(tile.op)) {
      if (reduce.isWithIndex())
        return "it finds a position";
      values = {reduce.getSrc(), reduce.getDst().front()};
    } else if (auto fill = dyn_cast<hivm::VBrcOp>(tile.op)) {
      values = {fill.getSrc(), fill.getDst()};
      repeated = fill.getBroadcastDims();
    } else if (auto copy = dyn_cast<hivm::CopyOp>(tile.op); copy && !copy.getPadModeAttr()) {
      values = {copy.getSrc(), copy.getDst()};
    } else {
      return "it does not work element by element";
    }
    bool arePlain = llvm::all_of(values, [](Value value) {
      auto type = dyn_cast<MemRefType>(value.getType());
      Type element = type ? type.getElementType() : value.getType();
      return element.isIntOrFloat() && hivm::dtypeOf(element) &&
             (!type || (hivm::spaceOf(type) == Space::UB && mlir::isStrided(type)));
    });
    return arePlain ? "" : "its operands are not strided buffers of numbers in UB";
  }

  StringRef readOperands() {
    Value shaper = tile.reduces ? values.front() : values.back();
    View whole = views.read(shaper);
    for (const View::Dim &dim : whole.dims)
      tile.extents.push_back(dim.size);
    for (Value value : values) {
      TileOp::Operand &operand = tile.operands.emplace_back();
      auto type = dyn_cast<MemRefType>(value.getType());
      if (!type) {
        operand.scalar = getAsOpFoldResult(value);
        continue;
      }
      if (type.getRank() != cast<MemRefType>(shaper.getType()).getRank())
        return "its operands differ in rank";
      operand.view = views.read(value);
      for (const View::Dim &dim : whole.dims) {
        auto *own = llvm::find_if(operand.view.dims,
                                  [&](const View::Dim &other) { return other.axis == dim.axis; });
        bool isLong = own != operand.view.dims.end();
        if (isLong && own->size != dim.size && own->size.dynamic &&
            llvm::is_contained(repeated, dim.axis))
          return "only its run tells whether it broadcasts";
        operand.hasAxis.push_back(isLong);
      }
      if (size_t(llvm::count(operand.hasAxis, true)) != operand.view.dims.size())
        return "its operands differ in shape";
    }
    if (tile.reduces && llvm::all_of(tile.destination().hasAxis, std::identity())) {
      tile.reduces = false;
      tile.function = Function::Copy;
    }
    return {};
  }

  DType typeOf(Value value) const {
    DType type = *hivm::dtypeOf(getElementTypeOrSelf(value));
    return tile.isUnsigned && isSigned(type) ? DType(int(type) - int(DType::I8) + int(DType::U8))
                                             : type;
  }

  StringRef checkConversion(DType from, DType to) const {
    auto cast = mlir::cast<hivm::VCastOp>(tile.op);
    Rounding rounding = hivm::toRounding(cast.getRoundMode());
    bool wraps = cast.getRoundMode() == hivm::RoundMode::TRUNCWITHOVERFLOW;
    bool isPlain = isFloat(from)
                       ? isFloat(to) || !wraps
                       : isFloat(to) || bitWidth(to) < bitWidth(from) ||
                             (bitWidth(to) > bitWidth(from) && (isSigned(to) || !isSigned(from)));
    bool exists =
        target.hasConversion(from, to, rounding) ||
        (!isFloat(from) && bitWidth(to) > bitWidth(from) &&
         target.hasConversion(from, *hivm::dtypeOf(tile.destination().view.element), rounding));
    return isPlain && exists && to != DType::I1 ? "" : "no instruction converts that way";
  }

  StringRef checkTypes() {
    DType from = typeOf(values.front()), to = typeOf(values.back());
    if (tile.function == Function::Convert)
      return tile.operands.front().scalar ? "it converts a scalar" : checkConversion(from, to);
    bool selects = tile.function == Function::Select;
    DType data = isComparison(tile.function) ? from : to;
    if (tile.function == Function::Pow ||
        !target.hasVectorOp(Opcode::Elementwise, tile.function, data) ||
        (tile.reduces && data == DType::I1))
      return "no instruction computes it";
    if ((selects && from != DType::I1) || (isComparison(tile.function) && to != DType::I1))
      return "its condition is not of type i1";
    for (auto [value, operand] : llvm::drop_begin(llvm::zip(values, tile.operands), selects)) {
      DType type = typeOf(value);
      bool isResult = &operand == &tile.destination();
      if (tile.function == Function::Copy && !operand.scalar) {
        if (bitWidth(type) != bitWidth(data))
          return "its operands differ in type";
      } else if (!isResult && type != data &&
                 (isFloat(type) || isFloat(data) || bitWidth(type) != bitWidth(data))) {
        return "its operands differ in type";
      }
    }
    return {};
  }

  StringRef checkLayouts() {
    const View &result = tile.destination().view;
    for (const TileOp::Operand &operand : tile.operands) {
      if (operand.scalar)
        continue;
      if (isStrided(operand)) {
        Extent stride = operand.view.dims.back().stride;
        if (stride.dynamic || stride.factor <= 0 || operand.view.bits() == 1)
          return "a last axis has a stride that no load follows";
      }
      Overlap overlap = overlapOf(operand.view, result);
      if (&operand != &tile.destination() && overlap != Overlap::None &&
          (overlap == Overlap::Unknown || operand.hasAxis != tile.destination().hasAxis))
        return "its result may overlap a source";
    }
    if (tile.extents.size() > vf::loopLevels && tile.flattened().extents.size() > vf::loopLevels)
      return "it has more axes than a vector function has loop levels";
    return result.bits() == 1 && tile.extents.empty() ? "its result is a single bit" : "";
  }

  ViewReader &views;
  const Target &target;
  SmallVector<Value> values;
  ArrayRef<int64_t> repeated;
};

} // namespace

bool TileOp::sumsRows() const {
  return reducesRows() && function == Function::Add && isa<FloatType>(destination().view.element);
}

bool TileOp::hasSharedDivisor() const {
  return function == Function::Div && !reduces && destination().view.element.isF32() &&
         !operands[0].scalar && !operands[1].scalar && operands[1].hasAxis != destination().hasAxis;
}

bool TileOp::hasBits() const {
  return llvm::any_of(
      operands, [](const Operand &operand) { return !operand.scalar && operand.view.bits() == 1; });
}

int64_t TileOp::mostLanes() const {
  constexpr unsigned offsetBits = 32;
  unsigned bits = 8;
  for (const Operand &operand : operands)
    if (!operand.scalar)
      bits = std::max({bits, operand.view.bits(), isStrided(operand) ? offsetBits : 0});
  return 8 * vf::registerBytes / bits;
}

TileOp TileOp::flattened() const {
  TileOp flat = *this;
  for (size_t inner = extents.size(); inner-- > 1;) {
    std::optional<int64_t> length = flat.extents[inner].constant();
    auto dimOf = [&](Operand &operand) {
      return operand.view.dims.begin() +
             llvm::count(ArrayRef(operand.hasAxis).take_front(inner), true);
    };
    auto allows = [&](Operand &operand) {
      if (operand.scalar || (!operand.hasAxis[inner] && !operand.hasAxis[inner - 1]))
        return true;
      if (operand.hasAxis[inner] != operand.hasAxis[inner - 1])
        return false;
      View::Dim *dim = dimOf(operand);
      return dim->size.constant() == length && dim->stride.constant().value_or(0) > 0 &&
             dim[-1].stride == dim->stride.times(*length);
    };
    if (!length || !llvm::all_of(flat.operands, allows))
      continue;
    for (Operand &operand : flat.operands) {
      if (operand.scalar)
        continue;
      if (operand.hasAxis[inner]) {
        View::Dim *dim = dimOf(operand), &outer = dim[-1];
        outer = {outer.size.times(*length), dim->stride,
                 outer.bound ? std::optional(*outer.bound * *length) : std::nullopt, outer.axis,
                 outer.axisCount + dim->axisCount};
        operand.view.dims.erase(dim);
      }
      operand.hasAxis.erase(operand.hasAxis.begin() + inner);
    }
    flat.extents[inner - 1] = flat.extents[inner - 1].times(*length);
    flat.extents.erase(flat.extents.begin() + inner);
  }
  return flat;
}

Version TileOp::version() const {
  Version version{Loops::Flat, sumsRows(), mostLanes()};
  auto name = op->getAttrOfType<StringAttr>(loopsAttrName);
  if (!name)
    return version;
  version.loops = parseEnum<Loops>(name.getValue()).value_or(Loops::Flat);
  if (version.loops == Loops::Elements && (reduces || hasBits()))
    version.loops = Loops::Flat;
  version.isTree &= op->hasAttr(treeAttrName);
  version.inverts = hasSharedDivisor() && op->hasAttr(reciprocalAttrName);
  if (auto lanes = op->getAttrOfType<IntegerAttr>(lanesAttrName))
    if (lanes.getValue().isPowerOf2() && lanes.getInt() >= vf::registerBytes / sizeof(int64_t))
      version.lanes = std::min(version.lanes, lanes.getInt());
  return version;
}

void TileOp::setVersion(Version version) const {
  Builder builder(op);
  op->setAttr(loopsAttrName, builder.getStringAttr(nameOf(version.loops)));
  op->setAttr(lanesAttrName, builder.getI64IntegerAttr(version.lanes));
  auto mark = [&](StringRef name, bool isSet) {
    op->removeAttr(name);
    if (isSet)
      op->setAttr(name, builder.getUnitAttr());
  };
  mark(treeAttrName, version.isTree);
  mark(reciprocalAttrName, version.inverts);
}

std::optional<TileOp> readTileOp(Operation *op, ViewReader &views, const Target &target,
                                 StringRef *reason) {
  std::optional<hivm::InstructionKind> kind = hivm::instructionOf(op);
  std::optional<PipeUse> pipes = kind ? hivm::pipesOf(op) : std::nullopt;
  if (!pipes || pipes->read != Pipe::V || op->getNumResults() != 0)
    return std::nullopt;
  TileOpReader reader(op, *kind, views, target);
  StringRef why = reader.read();
  if (reason)
    *reason = why;
  return why.empty() ? std::optional(std::move(reader.tile)) : std::nullopt;
}

} // namespace foothill::vfir
