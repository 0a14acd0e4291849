#include "compiler/Dialect/HIVM/Dialect.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::hivm;
using foothill::DType;
using foothill::Pipe;
using foothill::Rounding;
using foothill::Space;

#include "compiler/Dialect/HIVM/Enums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "compiler/Dialect/HIVM/Attrs.cpp.inc"

void HIVMDialect::addAttributeKinds() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "compiler/Dialect/HIVM/Attrs.cpp.inc"
      >();
}

Attribute AddressSpaceAttr::parse(AsmParser &parser, Type) {
  StringRef word;
  if (parser.parseLess())
    return {};
  SMLoc where = parser.getCurrentLocation();
  if (parser.parseKeyword(&word) || parser.parseGreater())
    return {};
  auto space = llvm::StringSwitch<std::optional<AddressSpace>>(word)
                   .Case("l1", AddressSpace::L1)
                   .Case("l0a", AddressSpace::L0A)
                   .Case("l0b", AddressSpace::L0B)
                   .Case("l0c", AddressSpace::L0C)
                   .Default(symbolizeAddressSpace(word));
  if (space)
    return get(parser.getContext(), *space);
  parser.emitError(where, "unknown address space '")
      << word << "'; expected gm, ub, cbuf (l1), ca (l0a), cb (l0b) or cc (l0c)";
  return {};
}

void AddressSpaceAttr::print(AsmPrinter &printer) const {
  printer << '<' << stringifyAddressSpace(getAddressSpace()) << '>';
}

// A list of two pipes, a role and an event, in which each part is optional.
Attribute SyncEventSlotAttr::parse(AsmParser &parser, Type) {
  SmallVector<PipeAttr> pipes;
  auto role = SyncEventSlotMacroSync::internal;
  EventAttr event;
  auto parsePart = [&]() -> ParseResult {
    StringRef word;
    if (succeeded(parser.parseOptionalKeyword(&word, {"wait", "set", "internal"}))) {
      role = symbolizeSyncEventSlotMacroSync(word).value_or(role);
      return success();
    }
    Attribute part;
    if (!parser.parseOptionalAttribute(part).has_value())
      return parser.parseCustomAttributeWithFallback(event);
    if (auto pipe = dyn_cast_if_present<PipeAttr>(part)) {
      pipes.push_back(pipe);
      return success();
    }
    event = dyn_cast_if_present<EventAttr>(part);
    if (!event)
      return parser.emitError(parser.getNameLoc(), "expected a pipe, a role or an event");
    return success();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater, parsePart))
    return {};
  if (pipes.size() != 2 && (!pipes.empty() || role != SyncEventSlotMacroSync::internal)) {
    parser.emitError(parser.getNameLoc(), "expected the pipe that sets and the one that waits");
    return {};
  }
  pipes.resize(2);
  return get(parser.getContext(), pipes[0], pipes[1], role, event);
}

void SyncEventSlotAttr::print(AsmPrinter &printer) const {
  printer << '<';
  if (getSetPipe())
    printer << getSetPipe() << ", " << getWaitPipe() << ", ";
  printer << stringifySyncEventSlotMacroSync(getMacroSync());
  if (getEvent())
    printer << ", " << getEvent();
  printer << '>';
}

int64_t HIVMBlockMappingAttr::getMappingId() const { return getOrder().value_or(0); }
bool HIVMBlockMappingAttr::isLinearMapping() const { return true; }
int64_t HIVMBlockMappingAttr::getRelativeIndex() const { return getMappingId(); }
int64_t HIVMSubBlockMappingAttr::getMappingId() const { return int64_t(getSubBlock()); }
bool HIVMSubBlockMappingAttr::isLinearMapping() const { return true; }
int64_t HIVMSubBlockMappingAttr::getRelativeIndex() const { return getMappingId(); }

// The hivm name of each value of the model's enumerations, in the model's order.
constexpr std::array spaces = {AddressSpace::Zero, AddressSpace::GM,  AddressSpace::UB,
                               AddressSpace::L1,   AddressSpace::L0A, AddressSpace::L0B,
                               AddressSpace::L0C};
constexpr std::array pipes = {PIPE::PIPE_S,    PIPE::PIPE_V,    PIPE::PIPE_M,   PIPE::PIPE_MTE1,
                              PIPE::PIPE_MTE2, PIPE::PIPE_MTE3, PIPE::PIPE_FIX, PIPE::PIPE_ALL};
constexpr std::array roundModes = {RoundMode::RINT, RoundMode::ROUND, RoundMode::FLOOR,
                                   RoundMode::CEIL, RoundMode::TRUNC, RoundMode::ODD};

template <typename Model, typename Names>
static std::optional<Model> toModel(const Names &names, typename Names::value_type name) {
  static_assert(std::tuple_size_v<Names> == foothill::enumCount<Model>);
  const auto *found = llvm::find(names, name);
  return found == names.end() ? std::nullopt : std::optional(Model(found - names.begin()));
}

static AddressSpace addressSpaceOf(Type type) {
  auto memref = dyn_cast<BaseMemRefType>(type);
  auto space = memref ? dyn_cast_if_present<AddressSpaceAttr>(memref.getMemorySpace()) : nullptr;
  return space ? space.getAddressSpace() : AddressSpace::Zero;
}

bool hivm::hasSpace(Type type) { return addressSpaceOf(type) != AddressSpace::Zero; }

Space hivm::spaceOf(Type type) {
  if (!hasSpace(type))
    return isa<BaseMemRefType>(type) ? Space::GM : Space::Register;
  return toModel<Space>(spaces, addressSpaceOf(type)).value_or(Space::GM);
}

AddressSpaceAttr hivm::spaceAttr(MLIRContext *context, Space space) {
  return AddressSpaceAttr::get(context, spaces[size_t(space)]);
}

MemRefType hivm::withSpace(MemRefType type, Space space) {
  return MemRefType::Builder(type).setMemorySpace(spaceAttr(type.getContext(), space));
}

std::optional<DType> hivm::dtypeOf(Type type) {
  type = getElementTypeOrSelf(type);
  if (type.isIndex())
    return DType::I64;
  if (type.isInteger(1))
    return DType::I1;
  if (auto integer = dyn_cast<IntegerType>(type))
    return foothill::parseEnum<DType>((integer.isUnsigned() ? "u" : "i") +
                                      std::to_string(integer.getWidth()));
  return llvm::TypeSwitch<Type, std::optional<DType>>(type)
      .Case([](Float8E4M3FNType) { return DType::F8E4M3; })
      .Case([](Float8E5M2Type) { return DType::F8E5M2; })
      .Case([](Float16Type) { return DType::F16; })
      .Case([](BFloat16Type) { return DType::BF16; })
      .Case([](Float32Type) { return DType::F32; })
      .Case([](Float64Type) { return DType::F64; })
      .Default([](Type) { return std::nullopt; });
}

std::optional<Pipe> hivm::toPipe(PipeAttr pipe) { return toModel<Pipe>(pipes, pipe.getPipe()); }

PipeAttr hivm::pipeAttr(MLIRContext *context, Pipe pipe) {
  return PipeAttr::get(context, pipes[size_t(pipe)]);
}

Rounding hivm::toRounding(RoundMode mode) {
  return toModel<Rounding>(roundModes, mode).value_or(Rounding::TowardZero);
}

RoundMode hivm::toRoundMode(Rounding rounding) { return roundModes[size_t(rounding)]; }
