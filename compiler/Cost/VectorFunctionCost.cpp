#include "compiler/Cost/VectorFunctionCost.h"

#include "compiler/Emit/VF/Emitter.h"
#include "simulator/vf/Decoded.h"

#include <thread>

using namespace mlir;

namespace foothill {

static_assert(vectorRegisterCount == vf::firstPredicate &&
              predicateRegisterCount == emit::usablePredicates);

static std::vector<uint64_t> parametersOf(func::FuncOp function, ArrayRef<int64_t> given) {
  auto take = [&] {
    if (given.empty())
      throw InputError("too few values are given for the function's dynamic extents");
    return std::exchange(given, given.drop_front()).front();
  };
  std::vector<uint64_t> parameters;
  for (Type type : function.getArgumentTypes()) {
    auto memref = dyn_cast<MemRefType>(type);
    if (!memref) {
      parameters.push_back(type.isIndex() ? take() : 0);
      continue;
    }
    auto [strides, offset] = getStridesAndOffset(memref);
    if (ShapedType::isDynamic(offset))
      parameters.push_back(0);
    SmallVector<int64_t> sizes(memref.getShape());
    for (int64_t &size : sizes)
      if (ShapedType::isDynamic(size))
        parameters.push_back(size = take());
    const size_t firstStride = parameters.size();
    int64_t dense = 1;
    for (auto [size, stride] : llvm::reverse(llvm::zip(sizes, strides))) {
      if (ShapedType::isDynamic(stride))
        parameters.insert(parameters.begin() + firstStride, stride = dense);
      dense = size * stride;
    }
  }
  return parameters;
}

FailureOr<VectorFunctionCost> priceVectorFunction(func::FuncOp function, const Target &target,
                                                  ArrayRef<int64_t> dynamicValues,
                                                  std::string *refusal) {
  auto refuse = [&](std::string reason) {
    if (refusal)
      *refusal = std::move(reason);
    return failure();
  };
  ScopedDiagnosticHandler quiet(
      function.getContext(), [&, owner = std::this_thread::get_id()](Diagnostic &diagnostic) {
        return success(std::this_thread::get_id() == owner && failed(refuse(diagnostic.str())));
      });
  emit::ProgramEmitter shared(ModuleOp(), target);
  FailureOr<emit::EmittedVectorFunction> emitted =
      emit::VectorFunctionEmitter(shared, function).run();
  if (failed(emitted))
    return failure();

  Program &program = shared.program;
  program.routines.push_back(std::move(emitted->routine));
  const execute::DecodedRoutine routine(program.routines[0], execute::analyzeRoutines(program)[0]);
  try {
    const Cost cost = vf::Decoded(program, emitted->code, routine, target)
                          .cost(parametersOf(function, dynamicValues));
    return VectorFunctionCost{static_cast<uint64_t>(cost.cycles), emitted->vectors,
                              emitted->predicates, emitted->spills};
  } catch (const InputError &error) {
    return refuse(error.what());
  }
}

} // namespace foothill
