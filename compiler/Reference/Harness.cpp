// Binds the arguments of the entry, inlines what it calls, and hands its results over.
#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Reference/Lowering.h"
#include "compiler/Support/Cores.h"
#include "compiler/Support/Halves.h"
#include "compiler/Support/IR.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace foothill::arrays;

namespace foothill::reference {
namespace {

constexpr int deepestCall = 64;
/// The task type of a mixed kernel that uses one vector core of each block.
constexpr int64_t oneToOneTask = 31;

template <typename... Ops>
bool contains(Operation *root) {
  return root
      ->walk([](Operation *op) {
        return isa<Ops...>(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Whether the launcher, not the user, gives this argument a lock, a workspace or the FFTS address.
bool isProvided(func::FuncOp function, unsigned index) {
  using enum hacc::KernelArgType;
  if (std::optional<hacc::KernelArgType> role = hacc::argumentRole(function, index))
    return role == kFFTSBaseAddr || role == kSyncBlockLock || role == kWorkspace;
  // These attributes do not count an FFTS address in front.
  unsigned skipped = hacc::argumentRole(function, 0) == kFFTSBaseAddr;
  return isa<BaseMemRefType>(function.getArgumentTypes()[index]) &&
         llvm::any_of(std::array{"SyncBlockLockArgIdx", "WorkspaceArgIdx"}, [&](StringRef name) {
           auto position = function->getAttrOfType<IntegerAttr>(name);
           return position && position.getValue() == index - skipped;
         });
}

class HarnessBuilder {
public:
  HarnessBuilder(ModuleOp module, const SimulatedRun &run)
      : module(module), run(run), b(module.getLoc(), module.getContext()) {}

  FailureOr<Harness> build();

private:
  LogicalResult buildCore(func::FuncOp function, unsigned subBlocks);
  FailureOr<Values> bindArguments(func::FuncOp function);
  Value bindUserArgument(size_t index, Type type);
  Value gridArgument(size_t index);
  LogicalResult handOver(size_t index, Value result);
  FailureOr<Values> inlineBody(func::FuncOp function, ValueRange arguments, int depth);
  LogicalResult inlineCall(func::CallOp site, func::FuncOp caller, int depth);

  Value wordConstant(int64_t value) { return constant(b, b.getI64Type(), value); }
  Extents fixed(ArrayRef<int64_t> shape) { return getAsIndexOpFoldResult(b.getContext(), shape); }

  ModuleOp module;
  const SimulatedRun &run;
  Builder b;
  Harness harness;
  /// The buffers that the simulator left as they were.
  DenseSet<Value> unwritten;
};

Value HarnessBuilder::bindUserArgument(size_t index, Type type) {
  const HostValue &given = run.arguments[index];
  Type element = getElementTypeOrSelf(type);
  std::optional<DType> dtype = hivm::dtypeOf(element);
  if (!dtype || byteWidth(*dtype) != byteWidth(given.type) || isa<ShapedType>(type) == !given.data)
    return nullptr;
  if (!given.data) {
    Value bits = convert(b, word(b, index), b.getIntegerType(bitWidth(*dtype)), {.wrap = true});
    return isa<FloatType>(type) ? b.create<arith::BitcastOp>(type, bits)
                                : convert(b, bits, type, {.wrap = true});
  }

  auto shaped = cast<ShapedType>(type);
  int64_t count = ShapedType::getNumElements(given.shape);
  SmallVector<int64_t> shape(given.shape.begin(), given.shape.end());
  if (shaped.hasStaticShape())
    shape = llvm::to_vector(shaped.getShape());
  else if (!shaped.hasRank() || shaped.getRank() == 1)
    shape = {count};
  auto memory = dyn_cast<MemRefType>(type);
  if (!memory)
    memory = MemRefType::get(shaped.hasRank() ? shaped.getShape() : ShapedType::kDynamic, element);
  if (failed(verifyCompatibleShape(memory.getShape(), shape)) || !isStrided(memory))
    return nullptr;
  Value buffer = memrefAt(b, memory, word(b, index), fixed(shape));
  if (isa<TensorType>(type))
    return b.createOrFold<tensor::CastOp>(type, asTensor(b, buffer));
  if (!llvm::is_contained(harness.buffers, index))
    harness.buffers.push_back(index);
  if (!run.finalArguments[index].data)
    unwritten.insert(buffer);
  if (auto unranked = dyn_cast<UnrankedMemRefType>(type))
    return b.create<memref::CastOp>(unranked, buffer);
  return buffer;
}

/// Three sizes of the grid, and then three program ids.
Value HarnessBuilder::gridArgument(size_t index) {
  if (index < 3)
    return wordConstant(run.grid[index]);
  size_t axis = index - 3;
  int64_t step = 1;
  for (size_t other = 0; other < 3; ++other)
    if (targetOf(module).registerBased ? other < axis : other > axis)
      step *= run.grid[other];
  Value steps = applyFunction(b, "div", {call(b, "block", b.getI64Type(), {}), wordConstant(step)});
  return applyFunction(b, "mod", {steps, wordConstant(run.grid[axis])});
}

FailureOr<Values> HarnessBuilder::bindArguments(func::FuncOp function) {
  bool allAreUsers = function.getNumArguments() == run.arguments.size();
  size_t users = 0, gridArguments = 0;
  Values arguments;
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
    auto memory = dyn_cast<MemRefType>(type);
    auto axis = function.getArgAttrOfType<IntegerAttr>(index, "foothill.grid");
    Value value, number;
    if (!allAreUsers && isProvided(function, index) && memory) {
      Value scratch = word(b, run.arguments.size() + run.results.size());
      SmallVector<int64_t> shape(memory.getShape());
      std::ranges::replace(shape, ShapedType::kDynamic, providedElements);
      value = memrefAt(b, memory, scratch, fixed(shape));
    } else if (!allAreUsers && isProvided(function, index)) {
      number = wordConstant(0);
    } else if (!allAreUsers && axis) {
      number = gridArgument(axis.getValue().urem(3));
    } else if (!allAreUsers && function.getArgAttr(index, "hacc.block_count")) {
      number = wordConstant(harness.blocks);
    } else if (users < run.arguments.size()) {
      value = bindUserArgument(users++, type);
    } else if (gridArguments < 6) {
      number = gridArgument(gridArguments++);
    }
    if (number && type.isIntOrIndex())
      value = convert(b, number, type, {.wrap = true});
    if (!value)
      return function.emitError("--verify cannot bind argument ") << index << " of type " << type;
    arguments.push_back(value);
  }
  if (users != run.arguments.size())
    return function.emitError("--verify was given more arguments than the entry takes");
  return arguments;
}

LogicalResult HarnessBuilder::handOver(size_t index, Value result) {
  const HostValue &simulated = run.results[index];
  Type element = getElementTypeOrSelf(result);
  std::optional<DType> dtype = hivm::dtypeOf(element);
  auto shaped = dyn_cast<ShapedType>(result.getType());
  if (!dtype || byteWidth(*dtype) != byteWidth(simulated.type) || (shaped && !shaped.hasRank()) ||
      rankOf(result) != std::ssize(simulated.shape))
    return emitError(result.getLoc(), "--verify cannot compare a result of type ")
           << result.getType();

  Extents extents = shaped ? extentsOf(b, result) : Extents();
  for (auto [extent, expected] : llvm::zip(extents, simulated.shape))
    if (getConstantIntValue(extent) != expected)
      call(b, "expectExtent", {},
           {wordConstant(index), convert(b, asIndex(b, extent), b.getI64Type()),
            wordConstant(expected)});
  auto type = MemRefType::get(shaped ? shaped.getShape() : ArrayRef<int64_t>(), element);
  Value buffer = memrefAt(b, type, word(b, run.arguments.size() + index), extents);
  if (shaped)
    store(b, asTensor(b, result), buffer);
  else
    b.create<memref::StoreOp>(result, buffer, ValueRange());
  return success();
}

FailureOr<Values> HarnessBuilder::inlineBody(func::FuncOp function, ValueRange arguments,
                                             int depth) {
  if (depth > deepestCall)
    return function.emitError("--verify does not support recursion");
  auto holder = b.create<scf::ExecuteRegionOp>(function.getResultTypes());
  IRMapping mapping;
  mapping.map(function.getArguments(), arguments);
  function.getBody().cloneInto(&holder.getRegion(), mapping);
  IRRewriter rewriter(b.getContext());
  for (Block &block : holder.getRegion())
    if (auto done = dyn_cast<func::ReturnOp>(block.getTerminator())) {
      rewriter.setInsertionPoint(done);
      rewriter.replaceOpWithNewOp<scf::YieldOp>(done, done.getOperands());
    }

  SmallVector<func::CallOp> sites = opsIn<func::CallOp>(holder);
  for (func::CallOp site : sites)
    if (failed(inlineCall(site, function, depth)))
      return failure();
  if (!holder.getRegion().hasOneBlock())
    return Values(holder.getResults());
  Operation *yield = holder.getRegion().front().getTerminator();
  Values results = yield->getOperands();
  yield->erase();
  rewriter.inlineBlockBefore(&holder.getRegion().front(), holder);
  holder.erase();
  return results;
}

LogicalResult HarnessBuilder::inlineCall(func::CallOp site, func::FuncOp caller, int depth) {
  StringRef name = site.getCallee();
  auto callee = module.lookupSymbol<func::FuncOp>(name);
  if (!callee || callee.isExternal()) {

    if (name.starts_with("__hmf_"))
      return success();
    return site.emitError("--verify cannot evaluate '") << name << "', which has no body";
  }

  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(site);
  FailureOr<Values> results = failure();
  if (hacc::isDevice(caller) || !contains<hivm::GetBlockIdxOp>(callee)) {
    results = inlineBody(callee, site.getOperands(), depth + 1);
  } else if (site.getNumResults() || contains<hivm::SyncBlockOp, hivm::SyncBlockWaitOp>(callee)) {
    return site.emitError("--verify cannot evaluate a launch whose blocks wait or return values");
  } else {
    // A launch by the host. Its blocks run one after another.
    Value blocks = wordConstant(hacc::blockDim(callee).value_or(1));
    for (auto [index, operand] : llvm::enumerate(site.getOperands()))
      if (callee.getArgAttr(index, "hacc.block_count"))
        blocks = convert(b, operand, b.getI64Type());
    forEach(b, {asIndex(b, blocks)}, [&](Values block) {
      call(b, "enterBlock", {}, {convert(b, block[0], b.getI64Type()), blocks});
      results = inlineBody(callee, site.getOperands(), depth + 1);
    });
  }
  if (failed(results))
    return failure();
  site.replaceAllUsesWith(*results);
  site.erase();
  return success();
}

LogicalResult HarnessBuilder::buildCore(func::FuncOp function, unsigned subBlocks) {
  b.setLoc(function.getLoc());
  b.setInsertionPointToEnd(module.getBody());
  std::string name = "foothill.core" + std::to_string(harness.cores.size());
  auto core = b.create<func::FuncOp>(name, b.getFunctionType({}, {}));
  harness.cores.push_back({name, subBlocks});
  b.setInsertionPointToStart(core.addEntryBlock());
  b.setInsertionPoint(b.create<func::ReturnOp>());

  FailureOr<Values> arguments = bindArguments(function);
  if (failed(arguments))
    return failure();
  FailureOr<Values> results = inlineBody(function, *arguments, 0);
  if (failed(results))
    return failure();
  // A compiler may work in the memory behind a writable tensor, but it need not.
  core.walk([&](bufferization::ToTensorOp view) {
    if (unwritten.contains(allocationBehind(view.getMemref())))
      view.setWritable(false);
  });
  if (results->size() != run.results.size())
    return function.emitError("--verify was not given each result of the entry");
  for (auto [index, result] : llvm::enumerate(*results))
    if (failed(handOver(index, result)))
      return failure();
  return success();
}

/// Whether a loop shares its iterations out among the blocks, so that one block can do them all.
bool spreadsOverBlocks(func::FuncOp function) {
  bool found = false;
  function.walk([&](scf::ForallOp loop) {
    found |= loop.getMapping() &&
             llvm::any_of(*loop.getMapping(), llvm::IsaPred<hivm::HIVMBlockMappingAttr>);
  });
  return found;
}

FailureOr<Harness> HarnessBuilder::build() {
  SmallVector<func::FuncOp> functions(module.getOps<func::FuncOp>());
  auto entry = llvm::find_if(functions, [](func::FuncOp f) { return hacc::isEntry(f); });
  if (entry == functions.end() || entry->isExternal())
    return module.emitError("--verify needs an entry with a body");
  StringRef kernel = kernelName(entry->getName());

  harness.blocks = spreadsOverBlocks(*entry) ? 1 : run.grid[0] * run.grid[1] * run.grid[2];
  entry->walk([&](DestinationStyleOpInterface op) {
    harness.isProgramOrder |=
        isa<hivm::HIVMDialect>(op->getDialect()) && op.hasPureBufferSemantics();
  });
  unsigned subBlocks = run.vectorCoresPerBlock;
  if (auto callback =
          module.lookupSymbol<func::FuncOp>((kernel + "_infer_task_type_function").str()))
    if (!callback.isExternal() && callback.getNumResults() == 1 &&
        getConstantIntValue(callback.front().getTerminator()->getOperand(0)) == oneToOneTask)
      subBlocks = 1;

  auto cube = module.lookupSymbol<func::FuncOp>(halfName(kernel, CoreKind::Cube));
  auto vector = module.lookupSymbol<func::FuncOp>(halfName(kernel, CoreKind::Vector));
  if (halfOf(entry->getName()) && cube && vector) {
    if (failed(buildCore(cube, 1)) || failed(buildCore(vector, subBlocks)))
      return failure();
  } else {
    bool isMixed =
        foothill::contains(*entry, needsSubBlocks) &&
        contains<hivm::MmadL1Op, hivm::BatchMmadL1Op, linalg::ContractionOpInterface>(*entry);
    if (failed(buildCore(*entry, isMixed ? subBlocks : 1)))
      return failure();
  }
  for (func::FuncOp function : functions)
    if (!function.isExternal() || !function.getName().starts_with("__hmf_"))
      function.erase();
  return harness;
}

} // namespace

FailureOr<Harness> buildHarness(ModuleOp module, const SimulatedRun &run) {
  return HarnessBuilder(module, run).build();
}

} // namespace foothill::reference
