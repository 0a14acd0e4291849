#include "compiler/Emit/Emit.h"

#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Emit/Emitter.h"
#include "compiler/Support/Halves.h"
#include "models/SourceLines.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace foothill;
using namespace foothill::emit;

DType emit::asUnsigned(DType type) {
  return isSigned(type) ? *parseEnum<DType>("u" + std::to_string(bitWidth(type))) : type;
}

uint32_t ProgramEmitter::originOf(Operation *op) {
  auto [entry, isNew] = origins.try_emplace(op, originOps.size());
  if (!isNew)
    return entry->second;
  SourceLocation place;
  for (Operation *near = op; near && place.file.empty(); near = near->getParentOp())
    if (auto found = near->getLoc()->findInstanceOf<FileLineColLoc>())
      place = {found.getFilename().str(), found.getLine(), found.getColumn()};
  program.origins.push_back({op->getName().getStringRef().str(), place});
  originOps.push_back(op);
  return entry->second;
}

std::string ProgramEmitter::nameOf(Value value) {
  if (auto named = dyn_cast<NameLoc>(value.getLoc()))
    return "%" + named.getName().strref().ltrim('%').str();
  // The parser forgets names, but an argument's location is its name, and an op's follows it.
  if (auto place = value.getLoc()->findInstanceOf<FileLineColLoc>(); place && place.getLine() > 0) {
    auto [source, isNew] = sources.try_emplace(place.getFilename());
    if (isNew)
      source->second = readSourceLines(place.getFilename().str());
    const std::vector<std::string> &lines = source->second;
    const StringRef line =
        place.getLine() <= lines.size() ? lines[place.getLine() - 1] : StringRef();
    StringRef name = line.substr(place.getColumn() - 1);
    if (!name.starts_with("%"))
      name = line.ltrim();
    if (name.starts_with("%"))
      return name.take_until([](char c) { return llvm::is_contained(" :,=)", c); }).str();
  }
  if (auto argument = dyn_cast<BlockArgument>(value))
    return "%arg" + std::to_string(argument.getArgNumber());
  return "%buffer" + std::to_string(program.buffers.size());
}

uint32_t ProgramEmitter::bufferOf(Value value) {
  auto [entry, isNew] = buffers.try_emplace(value, program.buffers.size());
  if (isNew) {
    Operation *maker = value.getDefiningOp();
    program.buffers.push_back(
        {nameOf(value), originOf(maker ? maker : value.getParentBlock()->getParentOp())});
  }
  return entry->second;
}

static bool isCallback(func::FuncOp function) {
  return hacc::hostFuncType(function).value_or(hacc::HostFuncType::kEntry) !=
         hacc::HostFuncType::kEntry;
}

/// The function that nothing calls, among those marked as entries or else the public ones.
static FailureOr<func::FuncOp> findEntry(ModuleOp module) {
  llvm::StringSet<> called;
  module.walk([&](func::CallOp call) { called.insert(call.getCallee()); });
  auto functions = module.getOps<func::FuncOp>();
  bool anyMarked = llvm::any_of(functions, [&](func::FuncOp function) {
    return hacc::isEntry(function) && !called.contains(kernelName(function.getName())) &&
           !called.contains(function.getName());
  });
  func::FuncOp entry;
  for (func::FuncOp function : functions) {
    if (function.isExternal() || called.contains(kernelName(function.getName())) ||
        called.contains(function.getName()) || isCallback(function) ||
        !(anyMarked ? hacc::isEntry(function) : function.isPublic()))
      continue;
    if (entry && kernelName(entry.getName()) != kernelName(function.getName()))
      return function.emitError("both @")
             << entry.getName() << " and @" << function.getName() << " could be the entry";
    entry = function;
  }
  if (!entry)
    return emitError(module.getLoc(), "the module has no entry function");
  return entry;
}

FailureOr<Program> foothill::emitProgram(ModuleOp module, const Target &target,
                                         std::vector<Operation *> *originOps) {
  FailureOr<func::FuncOp> entry = findEntry(module);
  if (failed(entry))
    return failure();
  ProgramEmitter shared(module, target);
  Program &program = shared.program;
  program.name = kernelName(entry->getName());
  program.target = target.name;
  program.routines.resize(1);
  FailureOr<Routine> host = RoutineEmitter(shared, program.name, CoreKind::Host).emitHost(*entry);
  if (failed(host))
    return failure();
  program.routines.front() = std::move(*host);
  if (originOps)
    *originOps = std::move(shared.originOps);
  return std::move(program);
}
