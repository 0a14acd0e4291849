#include "compiler/Pipelines/SetAside.h"

#include "compiler/Dialect/HIVM/VectorCalls.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace foothill {
namespace {

using Bodies = llvm::StringMap<Region>;

/// Takes the bodies out of the module, or puts them back.
class SetAside : public PassWrapper<SetAside, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SetAside)

  SetAside(std::shared_ptr<Bodies> bodies, bool restores)
      : bodies(std::move(bodies)), restores(restores) {}

  StringRef getName() const override {
    return restores ? "RestoreVectorFunctions" : "SetVectorFunctionsAside";
  }

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (restores && bodies->contains(function.getName())) {
        function.getBody().takeBody((*bodies)[function.getName()]);
      } else if (!restores && hivm::isVectorFunction(function) && !function.isExternal() &&
                 llvm::none_of(function.getArgumentTypes(), llvm::IsaPred<TensorType>)) {
        function.setPrivate();
        (*bodies)[function.getName()].takeBody(function.getBody());
      }
    }
    if (restores)
      bodies->clear();
  }

private:
  std::shared_ptr<Bodies> bodies;
  bool restores;
};

} // namespace

void addWithoutVectorFunctions(OpPassManager &passes, function_ref<void()> add) {
  auto bodies = std::make_shared<Bodies>();
  passes.addPass(std::make_unique<SetAside>(bodies, /*restores=*/false));
  add();
  passes.addPass(std::make_unique<SetAside>(bodies, /*restores=*/true));
}

} // namespace foothill
