#include "compiler/Transforms/VF/Search.h"

#include "compiler/Cost/VectorFunctionCost.h"
#include "compiler/Support/IR.h"
#include "compiler/Transforms/VF/Outline.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace foothill::vfir {
namespace {

class KeyWriter {
public:
  explicit KeyWriter(const Frame &frame) : frame(frame) {}

  void write(const Code &code) {
    put(code.size());
    for (const Node &node : code) {
      put(int(node.kind) | int(node.reach) << 4 | int(node.barrier) << 8 |
          node.operands.size() << 12);
      for (const Operand &operand : node.operands)
        putName(registers, operand.reg);
      if (node.kind == Node::Kind::Compute) {
        key += node.name;
        put(node.attributes.getAsOpaquePointer());
      } else {
        putPlace(node);
      }
      for (Register reg : llvm::concat<const Register>(node.results, node.carried, node.yields))
        if (putName(registers, reg))
          put(frame.types[reg].getAsOpaquePointer());
    }
  }

  std::string key;

private:
  using Names = DenseMap<unsigned, unsigned>;

  template <typename T>
  void put(T value) {
    key.append(reinterpret_cast<const char *>(&value), sizeof value);
  }

  /// Returns whether this is its first mention.
  bool putName(Names &names, unsigned name) {
    if (name == none) {
      put(none);
      return false;
    }
    auto [entry, isNew] = names.try_emplace(name, names.size());
    put(entry->second);
    return isNew;
  }

  void putExtent(Extent extent) {
    put(frame.limits.typical(extent));
    put(extent.dynamic ? extent.multiple + 2 * extent.factor * (frame.limits.bound(extent) ? 1 : -1)
                       : 0);
  }

  void putPlace(const Node &node) {
    if (putName(views, node.view)) {
      const View &view = frame.views[node.view];
      put(view.isAligned | view.isPrivate << 1 | view.isFresh << 2);
      for (const View::Dim &dim : view.dims) {
        putExtent(dim.size);
        put(dim.stride.factor);
      }
    }
    for (Index index : node.indices) {
      putName(counters, index.counter);
      put(index.offset);
    }
    if (node.isAccess())
      return;
    putExtent(node.begin);
    putExtent(node.end);
    put(node.step);
    putName(counters, node.counter);
    write(node.body);
  }

  const Frame &frame;
  Names registers, views, counters;
};

Search::Price priceOf(const Target &target, const Frame &frame, const Code &code) {
  Search::Price price;
  SmallVector<int64_t> dynamicValues;
  OwningOpRef<func::FuncOp> function = buildDetached(frame, code, dynamicValues);
  FailureOr<VectorFunctionCost> cost =
      priceVectorFunction(*function, target, dynamicValues, &price.refusal);
  if (succeeded(cost))
    std::tie(price.cycles, price.spills) = std::pair(cost->cycles, cost->spills);
  return price;
}

} // namespace

std::string Search::objectTo(double error) const {
  if (error <= options.errorBound)
    return "";
  return llvm::formatv("its error of up to {0:e1} exceeds the bound of {1:e1}", error,
                       options.errorBound);
}

std::string keyOf(const Frame &frame, const Code &code) {
  KeyWriter writer(frame);
  writer.write(code);
  return std::move(writer.key);
}

raw_ostream &explainAt(raw_ostream &stream, Location loc) {
  return stream << describeLocation(loc);
}

Contest::Contest(Search &search, Location loc, std::string heading)
    : search(search), loc(loc), heading(std::move(heading)) {}

bool Contest::enter(const Twine &description, const Frame &frame, const Code &code, bool maySpill,
                    double margin) {
  Pressure pressure = pressureOf(frame, code);
  std::string registers =
      llvm::formatv("{0} of {1} vectors and {2} of {3} predicates", pressure.vectors,
                    vectorRegisterCount, pressure.predicates, predicateRegisterCount);
  if (!search.isThorough)
    return (maySpill || pressure.fits()) && add({description.str(), registers}, margin);
  std::string key = keyOf(frame, code);
  if (!seen.insert(key).second && !maySpill)
    return false;
  if (!pressure.fits() && !maySpill) {
    drop(description, "it needs " + registers);
    return false;
  }
  auto [entry, isNew] = search.prices.try_emplace(key);
  Search::Price &price = entry->second;
  if (isNew)
    price = priceOf(*search.target, frame, code);
  if (!price.cycles) {
    drop(description, price.refusal);
    return false;
  }
  if (price.spills != 0)
    registers += llvm::formatv(", {0} spilled", price.spills);
  return add({description.str(), registers, *price.cycles}, margin);
}

bool Contest::enter(const Twine &description, uint64_t cycles) {
  return add({description.str(), "", cycles}, 0);
}

bool Contest::add(Entry entry, double margin) {
  bool leads = !leader || double(entry.cycles) < double(cycles()) * (1 - margin);
  if (leads)
    leader = entries.size();
  entries.push_back(std::move(entry));
  return leads;
}

void Contest::drop(const Twine &description, const Twine &reason) {
  entries.push_back({description.str(), reason.str(), 0, true});
}

Contest::~Contest() {
  if (!search.explain || heading.empty() || entries.size() < 2)
    return;
  raw_ostream &out = explainAt(*search.explain, loc) << heading << "\n";
  for (auto [index, entry] : llvm::enumerate(entries)) {
    out << (index == leader ? "  * " : "    ") << entry.description << ": ";
    if (entry.isDropped) {
      out << "dropped, as " << entry.remark << "\n";
      continue;
    }
    out << entry.cycles << " simulated cycles" << (entry.remark.empty() ? "" : ", ")
        << entry.remark;
    if (entry.cycles > cycles())
      out << llvm::formatv("; {0:P1} slower", double(entry.cycles) / double(cycles()) - 1);
    else if (index != leader)
      out << (entry.cycles == cycles() ? "; no faster" : "; too small a gain");
    out << "\n";
  }
}

} // namespace foothill::vfir
