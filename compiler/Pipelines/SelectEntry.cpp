#include "compiler/Conversion/Generalize/Rewrites.h"
#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HIVM/VectorCalls.h"
#include "compiler/Pipelines/Compile.h"
#include "compiler/Pipelines/VectorEntry.h"
#include "compiler/Support/Halves.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/SymbolTable.h"

using namespace mlir;

namespace foothill {

static SetVector<StringRef> namesOf(ModuleOp module, function_ref<bool(func::FuncOp)> wanted) {
  SetVector<StringRef> names;
  for (auto function : module.getOps<func::FuncOp>())
    if (!function.isExternal() && wanted(function))
      names.insert(kernelName(function.getName()));
  return names;
}

/// Files often wrap their one module in another.
static void flattenNestedModules(ModuleOp module) {
  for (auto inner : llvm::to_vector(module.getOps<ModuleOp>())) {
    flattenNestedModules(inner);
    bool clashes = llvm::any_of(inner.getOps<SymbolOpInterface>(), [&](SymbolOpInterface symbol) {
      return module.lookupSymbol(symbol.getName());
    });
    if (clashes)
      continue;
    for (NamedAttribute attribute : inner->getDiscardableAttrs())
      if (!module->hasAttr(attribute.getName()))
        module->setAttr(attribute.getName(), attribute.getValue());
    module.getBody()->getOperations().splice(inner->getIterator(),
                                             inner.getBody()->getOperations());
    inner.erase();
  }
}

/// Erases the functions that neither the entry nor a host callback can reach.
static void eraseUnreachable(ModuleOp module) {
  SymbolTable symbols(module);
  SetVector<Operation *> reached;
  for (auto function : module.getOps<func::FuncOp>())
    if (hacc::isEntry(function) || hacc::hostFuncType(function))
      reached.insert(function);
  for (size_t index = 0; index < reached.size(); ++index)
    if (auto uses = SymbolTable::getSymbolUses(reached[index]))
      for (const SymbolTable::SymbolUse &use : *uses)
        if (Operation *symbol = symbols.lookup(use.getSymbolRef().getRootReference()))
          reached.insert(symbol);
  for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
    if (isa<func::FuncOp, ModuleOp>(op) && !reached.contains(&op))
      op.erase();
}

LogicalResult selectEntry(ModuleOp module, StringRef name) {
  flattenNestedModules(module);
  SetVector<StringRef> all = namesOf(module, [](func::FuncOp) { return true; });
  SetVector<StringRef> choices = namesOf(module, [&](func::FuncOp function) {
    return name.empty() ? hacc::isEntry(function)
                        : function.getName() == name || kernelName(function.getName()) == name;
  });
  for (bool isVectorFunction : {false, true})
    if (name.empty() && choices.empty())
      choices = namesOf(module, [&](func::FuncOp function) {
        bool isCallback = hacc::hostFuncType(function).value_or(hacc::HostFuncType::kEntry) !=
                          hacc::HostFuncType::kEntry;
        return function.isPublic() && !isCallback &&
               hivm::isVectorFunction(function) == isVectorFunction;
      });
  if (all.empty())
    return emitError(module.getLoc(), "there is no function to run");
  if (choices.size() != 1)
    return emitError(module.getLoc())
           << (name.empty() ? "choose the function to run with --entry"
                            : "there is no function '" + name + "'")
           << "; there are: " << llvm::join(choices.empty() ? all : choices, ", ");

  for (auto function : module.getOps<func::FuncOp>())
    if (kernelName(function.getName()) == choices.front() && !function.isExternal()) {
      hacc::setEntry(function);
      function.setPublic();
    } else {
      function->removeAttr(hacc::entryAttrName);
      function->removeAttr("global_kernel");
    }
  for (auto function : module.getOps<func::FuncOp>())
    if (hacc::isEntry(function) && failed(arrays::callEpilogues(function)))
      return failure();
  eraseUnreachable(module);
  unmarkTileFunctions(module);
  auto entry = module.lookupSymbol<func::FuncOp>(choices.front());
  return hivm::isVectorFunction(entry) ? wrapVectorFunction(entry) : success();
}

} // namespace foothill
