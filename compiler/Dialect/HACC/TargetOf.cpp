#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HACC/TargetCache.h"
#include "models/Error.h"

#include "mlir/Dialect/DLTI/DLTI.h"

using namespace mlir;

namespace foothill {

static hacc::TargetCache &cacheOf(MLIRContext *context) {
  return *context->getOrLoadDialect<hacc::HACCDialect>()->targets;
}

/// Throws InputError.
static const Target &load(hacc::TargetCache &cache, const std::string &name) {
  auto found = cache.byName.find(name);
  if (found == cache.byName.end())
    found = cache.byName.emplace(name, loadTarget(name)).first;
  return found->second;
}

static std::optional<int64_t> entryOf(TargetDeviceSpecInterface spec, StringRef key) {
  DataLayoutEntryInterface entry =
      spec.getSpecForIdentifier(StringAttr::get(spec.getContext(), key));
  auto value = entry ? dyn_cast<IntegerAttr>(entry.getValue()) : nullptr;
  return value ? std::optional(value.getValue().getSExtValue()) : std::nullopt;
}

/// A device spec has no name. The size of L0C tells the generations apart, and the number of cores
/// the chips of one.
static std::string closestTarget(hacc::TargetCache &cache, TargetDeviceSpecInterface spec) {
  auto likeness = [&](const std::string &name) {
    const Target &target = load(cache, name);
    return std::pair(entryOf(spec, "L0C_SIZE") == int64_t(target.memory(Space::L0C).bytes * 8),
                     entryOf(spec, "CUBE_CORE_COUNT") == int64_t(target.cubeCores));
  };
  std::string best = defaultTargetName;
  for (const std::string &name : builtInTargetNames())
    if (likeness(name) > likeness(best))
      best = name;
  return best;
}

static std::string targetName(hacc::TargetCache &cache, Operation *op) {
  for (Operation *scope = op; scope; scope = scope->getParentOp())
    if (auto named = scope->getAttrOfType<hacc::TargetAttr>(hacc::TargetAttr::name))
      return named.getTarget().str();
  for (Operation *scope = op; scope; scope = scope->getParentOp())
    if (auto system =
            scope->getAttrOfType<TargetSystemSpecInterface>(DLTIDialect::kTargetSystemDescAttrName))
      if (auto spec = system.getDeviceSpecForDeviceID(StringAttr::get(op->getContext(), "NPU")))
        return closestTarget(cache, *spec);
  return defaultTargetName;
}

void setTarget(MLIRContext *context, Target target) {
  cacheOf(context).installed = std::move(target);
}

const Target *findTarget(Operation *op) {
  hacc::TargetCache &cache = cacheOf(op->getContext());
  std::scoped_lock lock(cache.mutex);
  if (cache.installed)
    return &*cache.installed;
  try {
    return &load(cache, targetName(cache, op));
  } catch (const InputError &error) {
    emitError(op->getLoc(), error.what());
    return nullptr;
  }
}

const Target &targetOf(Operation *op) {
  if (const Target *target = findTarget(op))
    return *target;
  static const Target fallback = loadTarget(defaultTargetName);
  return fallback;
}

} // namespace foothill
