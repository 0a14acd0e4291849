#include "compiler/Transforms/VF/Code.h"

#include "compiler/Dialect/AVE/AVE.h"

using namespace mlir;

namespace foothill::vfir {

unsigned Frame::addView(const View &view) {
  auto haveOneSize = [](const View::Dim &a, const View::Dim &b) { return a.size == b.size; };
  for (auto [index, known] : llvm::enumerate(views))
    if (known.origin == view.origin && known.element == view.element &&
        overlapOf(known, view) == Overlap::Same &&
        std::ranges::equal(known.dims, view.dims, haveOneSize))
      return index;
  views.push_back(view);
  return views.size() - 1;
}

unsigned Frame::addScratch(VectorType type, ArrayRef<Extent> sizes) {
  View view{.element = type.getElementType(),
            .scratch = static_cast<unsigned>(views.size() + 1),
            .isAligned = true,
            .isPrivate = true,
            .isFresh = true};
  int64_t stride = 1;
  for (Extent size : llvm::reverse(sizes)) {
    int64_t room =
        llvm::alignTo(*limits.bound(size), view.dims.empty() ? type.getNumElements() : 1);
    view.dims.insert(view.dims.begin(), {view.dims.empty() ? Extent{room} : size, {stride}, room});
    stride *= room;
  }
  views.push_back(view);
  return views.size() - 1;
}

Register Frame::addRegister(VectorType type) {
  types.push_back(type);
  return types.size() - 1;
}

VectorType Frame::maskType(int64_t lanes) const {
  return VectorType::get(lanes, IntegerType::get(loc.getContext(), 1));
}

Node Frame::compute(Location where, StringRef name, ArrayRef<Operand> operands, VectorType type,
                    ArrayRef<NamedAttribute> attributes) {
  return {.loc = where,
          .operands = SmallVector<Operand, 3>(operands),
          .results = {addRegister(type)},
          .name = name,
          .attributes = DictionaryAttr::get(loc.getContext(), attributes)};
}

Node Frame::uniformMask(Location where, int64_t lanes, bool value) {
  using enum hivmave::PgePattern;
  Builder builder(loc.getContext());
  auto pattern = hivmave::PgePatternAttr::get(loc.getContext(), value ? ALL : ALLF);
  return compute(where, hivmave::VFPgeOp::getOperationName(), {}, maskType(lanes),
                 builder.getNamedAttr("pattern", pattern));
}

Node Frame::tailMask(Location where, int64_t lanes, Index first, Extent end) {
  return {.kind = Node::Kind::TailMask,
          .loc = where,
          .results = {addRegister(maskType(lanes))},
          .indices = {first},
          .end = end};
}

StringRef bitcastName(VectorType from, VectorType to) {
  bool haveNoSign =
      from.getElementType().isSignlessIntOrFloat() && to.getElementType().isSignlessIntOrFloat();
  return haveNoSign ? "arith.bitcast" : "vector.bitcast";
}

bool isFullMask(const Node &node) {
  return node.is<hivmave::VFPgeOp>() &&
         node.attributes.getAs<hivmave::PgePatternAttr>("pattern").getValue() ==
             hivmave::PgePattern::ALL;
}

bool hasLoop(const Code &code) { return llvm::any_of(code, std::mem_fn(&Node::isLoop)); }

bool runsAlongLanes(const Node &loop) {
  bool found = false;
  forEachNode(loop.body, [&](const Node &node) {
    found |= node.reach != Reach::One && !node.indices.empty() &&
             node.indices.back().counter == loop.counter;
  });
  return found && loop.step > 1;
}

int64_t tripsOf(const Frame &frame, const Node &loop) {
  int64_t length = frame.limits.typical(loop.end) - frame.limits.typical(loop.begin);
  return llvm::divideCeilSigned(std::max<int64_t>(length, 0), loop.step);
}

unsigned countNodes(const Code &code) {
  unsigned count = 0;
  forEachNode(code, [&](const Node &) { ++count; });
  return count;
}

Register Renaming::operator[](Register reg) const {
  auto found = registers.find(reg);
  return found == registers.end() ? reg : found->second;
}

Code Renaming::copy(Frame &frame, const Code &code) {
  Code result = code;
  forEachNode(result, [&](Node &node) {
    for (Register &reg : llvm::concat<Register>(node.results, node.carried)) {
      Register fresh = frame.addRegister(frame.types[reg]);
      reg = registers[reg] = fresh;
    }
    if (node.isLoop()) {
      Counter fresh = frame.addCounter();
      counters[std::exchange(node.counter, fresh)] = {fresh};
    }
  });
  apply(result);
  return result;
}

void Renaming::apply(Code &code) const {
  forEachNode(code, [&](Node &node) {
    forEachUse(node, [&](Register &reg) { reg = (*this)[reg]; });
    for (Index &index : node.indices)
      if (index.counter != none)
        if (auto found = counters.find(index.counter); found != counters.end())
          index = {found->second.counter, found->second.offset + index.offset};
  });
}

} // namespace foothill::vfir
