// Which elements of each instruction's result depend on which elements of its inputs.
#include "simulator/checker/Taint.h"
#include "simulator/functional/Functional.h"
#include "simulator/functional/Views.h"

namespace foothill::checker {
namespace {

using functional::broadcast;
using functional::require;
using functional::sliced;

enum MmadInput : uint8_t { A, B, Init, M, K, N, Bias };

int64_t rowLength(const View &view) { return view.rank == 0 ? 1 : view.sizes[view.rank - 1]; }

void addElement(Elements &elements, int64_t index, int64_t length) {
  if (!elements.empty() && elements.back().end == index && index % length != 0)
    ++elements.back().end;
  else
    elements.push_back({index, index + 1});
}

template <typename Predicate>
Elements elementsWhere(const View &shape, Predicate holds) {
  Elements elements;
  for (int64_t index = 0, count = shape.elementCount(); index < count; ++index)
    if (holds(index))
      addElement(elements, index, rowLength(shape));
  return elements;
}

std::vector<bool> asMask(const Elements &elements, int64_t count) {
  std::vector<bool> mask(count);
  for (Range range : elements)
    std::fill(mask.begin() + range.begin, mask.begin() + range.end, true);
  return mask;
}

uint64_t valueAt(const View &view, int64_t index) {
  return loadElement(view, offsetOfElement(view, index));
}

/// A rectangle of a matrix.
struct Patch {
  Range rows;
  Range columns;
};

/// The rows and columns that a matrix or a fractal form has room for.
Patch wholeOf(const View &view) {
  if (view.rank == 2)
    return {{0, view.sizes[0]}, {0, view.sizes[1]}};
  return {{0, view.sizes[1] * view.sizes[2]}, {0, view.sizes[0] * view.sizes[3]}};
}

/// Calls `visit(range, tiles)` on parts of a range that are whole tiles or lie within one.
template <typename Visit>
void splitByTiles(Range range, int64_t tile, Visit visit) {
  for (int64_t at = range.begin; at < range.end;) {
    require(tile > 0);
    int64_t length = std::min(range.end - at, tile - at % tile);
    int64_t tiles = length == tile ? (range.end - at) / tile : 1;
    visit(Range{at, at + length}, tiles);
    at += tiles * length;
  }
}

/// Calls `visit(piece, row, column)` on fractal views that together hold a patch of a matrix.
template <typename Visit>
void forEachPiece(View view, Patch patch, Visit visit) {
  if (view.rank == 2) {
    view.rank = 4;
    view.sizes = {1, 1, view.sizes[0], view.sizes[1]};
    view.strides = {0, 0, view.strides[0], view.strides[1]};
  }
  const int64_t height = view.sizes[2];
  const int64_t width = view.sizes[3];
  splitByTiles(patch.rows, height, [&](Range rows, int64_t tileRows) {
    splitByTiles(patch.columns, width, [&](Range columns, int64_t tileColumns) {
      View piece = sliced(view, 0, columns.begin / width, tileColumns);
      piece = sliced(piece, 1, rows.begin / height, tileRows);
      piece = sliced(piece, 2, rows.begin % height, rows.end - rows.begin);
      piece = sliced(piece, 3, columns.begin % width, columns.end - columns.begin);
      visit(piece, rows.begin, columns.begin);
    });
  });
}

} // namespace

/// The slow path, for an instruction with undefined inputs or a fractal result. It finds what is
/// undefined before it changes anything, as an output may share memory with an input.
class Taint::Propagation {
public:
  Propagation(Taint &taint, const Issued &issued, const Site &site, UndefinedRegisters registers)
      : taint(taint), issued(issued), site(site), registers(registers) {}

  void run() {
    const View &output = issued.outputs[0];
    switch (issued.opcode()) {
    case Opcode::Nd2Nz:
    case Opcode::Nz2Nd:
    case Opcode::Fixpipe:
      return changeLayout();
    case Opcode::Mmad:
      return multiply();
    case Opcode::Move:
      for (size_t pair = 0; pair < issued.outputs.size(); ++pair)
        move(pair);
      return;
    case Opcode::Reduce:
      return reduce();
    case Opcode::Scan:
    case Opcode::Sort:
      return spreadAlongAxis();
    case Opcode::Gather:
      return gather();
    default:
      return write(output, elementwise(output));
    }
  }

private:
  Elements read(const View &view) {
    Elements elements = taint.undefinedElements(view);
    if (!elements.empty() && !source)
      source = taint.sourceOf(view, elements, site);
    return elements;
  }

  /// The undefined elements of an input, repeated to a shape.
  Elements read(size_t input, const View &shape) {
    if (issued.inputs[input].isView())
      return read(broadcast(issued.inputs[input], shape));
    if (!registers.contains(input))
      return {};
    if (!source)
      source = taint.registers;
    return elementsWhere(shape, [](int64_t) { return true; });
  }

  static void add(Elements &elements, const Elements &more) {
    elements.insert(elements.end(), more.begin(), more.end());
  }

  void undefine(const View &view, const Elements &elements) {
    taint.undefine(view, elements, site, source.value_or(TaintSource{site}));
  }

  void write(const View &view, const Elements &undefined) {
    taint.define(view);
    undefine(view, undefined);
  }

  bool combinesWithOld() const {
    return issued.modes().atomic && issued.modes().function != Function::Copy;
  }

  void move(size_t pair) {
    const View &output = issued.outputs[pair];
    Elements undefined = read(pair, output);
    if (combinesWithOld())
      add(undefined, read(output));
    write(output, undefined);
  }

  /// Adds those undefined elements of one input that the value of another lets through. Where that
  /// other is undefined itself, `undefined` must have the element already.
  template <typename Predicate>
  void addUnlessMasked(Elements &undefined, const Elements &candidates, size_t mask,
                       const View &shape, Predicate passes) {
    if (candidates.empty())
      return;
    View values = broadcast(issued.inputs[mask], shape);
    if (!values.data)
      return;
    Elements passed;
    for (Range range : candidates) {
      int64_t offset = offsetOfElement(values, range.begin);
      int64_t stride = values.rank == 0 ? 0 : values.strides[values.rank - 1];
      for (int64_t index = range.begin; index < range.end; ++index, offset += stride)
        if (passes(index, loadElement(values, offset)))
          addElement(passed, index, rowLength(shape));
    }
    add(undefined, passed);
  }

  Elements elementwise(const View &output) {
    const bool isFunction = issued.opcode() == Opcode::Elementwise;
    const Function function = issued.modes().function;
    Elements undefined;
    if (isFunction && function == Function::Select) {
      undefined = read(0, output);
      for (size_t input : {1, 2})
        addUnlessMasked(undefined, read(input, output), 0, output,
                        [&](int64_t, uint64_t holds) { return (holds != 0) == (input == 1); });
      return undefined;
    }
    // A defined 0 settles an And or an integer product, and a defined true settles an Or.
    bool zeroSettles =
        function == Function::And || (function == Function::Mul && !isFloat(output.type));
    bool oneSettles = function == Function::Or && output.type == DType::I1;
    if (isFunction && (zeroSettles || oneSettles)) {
      std::array<Elements, 2> sides{read(0, output), read(1, output)};
      for (size_t side : {0, 1}) {
        std::vector<bool> otherUndefined = asMask(sides[1 - side], output.elementCount());
        addUnlessMasked(undefined, sides[side], 1 - side, output,
                        [&](int64_t index, uint64_t other) {
                          return otherUndefined[index] || (other != 0) == zeroSettles;
                        });
      }
      return undefined;
    }
    for (size_t input = 0; input < issued.inputs.size(); ++input)
      add(undefined, read(input, output));
    return undefined;
  }

  void reduce() {
    const View &input = issued.inputs[0];
    Elements undefined = read(input);
    Elements labels = issued.inputs.size() > 1 ? read(1, input) : Elements();
    for (const View &output : issued.outputs) {
      taint.define(output);
      undefine(broadcast(output, input), undefined);
      add(undefined, labels);
    }
  }

  /// A scan spoils a line from its first undefined element on, and a sort spoils all of it.
  void spreadAlongAxis() {
    const View &output = issued.outputs[0];
    const unsigned axis = issued.modes().axis;
    const int64_t count = output.elementCount();
    const int64_t length = output.sizes[axis];
    int64_t step = 1;
    for (unsigned inner = axis + 1; inner < output.rank; ++inner)
      step *= output.sizes[inner];
    std::vector<bool> mask = asMask(read(0, output), count);
    const bool isSort = issued.opcode() == Opcode::Sort;
    if (isSort || !issued.modes().reverse)
      for (int64_t index = 0; index < count; ++index)
        if (mask[index] && index / step % length != length - 1)
          mask[index + step] = true;
    if (isSort || issued.modes().reverse)
      for (int64_t index = count; index-- > 0;)
        if (mask[index] && index / step % length != 0)
          mask[index - step] = true;
    Elements undefined = elementsWhere(output, [&](int64_t index) { return bool(mask[index]); });
    for (const View &each : issued.outputs)
      write(broadcast(each, output), undefined);
  }

  void gather() {
    const View &table = issued.inputs[0];
    const View &output = issued.outputs[0];
    const unsigned axis = issued.modes().axis;
    Elements undefined = read(1, output);
    if (!undefined.empty())
      taint.report(site,
                   concat("uninitialized data decides the indices of ",
                          taint.findings.opName(*site.instruction)),
                   source);
    const View indices = broadcast(issued.inputs[1], output);
    Elements spoilt = read(table);
    if (!spoilt.empty() && indices.data) {
      std::vector<bool> mask = asMask(spoilt, table.elementCount());
      add(undefined, elementsWhere(output, [&](int64_t index) {
            int64_t chosen = valueAt(indices, index);
            int64_t position = 0;
            int64_t scale = 1;
            for (unsigned each = output.rank; each-- > 0; index /= output.sizes[each]) {
              int64_t at = each == axis             ? chosen
                           : table.sizes[each] == 1 ? 0
                                                    : index % output.sizes[each];
              require(at >= 0 && at < table.sizes[each]);
              position += at * std::exchange(scale, scale * table.sizes[each]);
            }
            return bool(mask[position]);
          }));
    }
    write(output, undefined);
  }

  /// The undefined parts of a patch, each within one row.
  std::vector<Patch> readPatch(const View &view, Patch patch) {
    std::vector<Patch> found;
    forEachPiece(view, patch, [&](const View &piece, int64_t firstRow, int64_t firstColumn) {
      const int64_t width = piece.sizes[3];
      const int64_t rows = piece.sizes[1] * piece.sizes[2];
      for (Range range : read(piece)) {
        int64_t row = firstRow + range.begin / width % rows;
        int64_t column = firstColumn + range.begin / width / rows * width + range.begin % width;
        found.push_back({{row, row + 1}, {column, column + range.end - range.begin}});
      }
    });
    return found;
  }

  void writePatch(const View &view, Patch patch, const std::vector<Patch> &undefined) {
    forEachPiece(view, patch, [&](const View &piece, int64_t, int64_t) { taint.define(piece); });
    for (Patch part : undefined)
      forEachPiece(view, part, [&](const View &piece, int64_t, int64_t) {
        undefine(piece, elementsWhere(piece, [](int64_t) { return true; }));
      });
  }

  void changeLayout() {
    const View &input = issued.inputs[0];
    const View &output = issued.outputs[0];
    Patch from = wholeOf(input);
    Patch to = wholeOf(output);
    Patch moved{{0, std::min(from.rows.end, to.rows.end)},
                {0, std::min(from.columns.end, to.columns.end)}};
    std::vector<Patch> undefined = readPatch(input, moved);
    if (issued.inputs.size() > 1 && output.rank == 2)
      for (Range range : read(1, output)) {
        int64_t row = range.begin / output.sizes[1];
        int64_t start = row * output.sizes[1];
        undefined.push_back({{row, row + 1}, {range.begin - start, range.end - start}});
      }
    else if (issued.inputs.size() > 1 && !read(1, issued.inputs[1]).empty())
      undefined.push_back(moved);
    if (combinesWithOld())
      for (Patch old : readPatch(output, moved))
        undefined.push_back(old);

    // Nd2Nz fills its last column of fractals, and Fixpipe all of a fractal result.
    if (issued.opcode() == Opcode::Nd2Nz && output.sizes[3] > 0)
      moved.columns.end +=
          (output.sizes[3] - moved.columns.end % output.sizes[3]) % output.sizes[3];
    writePatch(output, issued.opcode() == Opcode::Fixpipe ? to : moved, undefined);
  }

  /// The rows of an operand, or its columns, that have an undefined element.
  std::vector<bool> spoiltLines(const View &view, int64_t lines, int64_t depth, bool areColumns) {
    Patch patch = areColumns ? Patch{{0, depth}, {0, lines}} : Patch{{0, lines}, {0, depth}};
    std::vector<Patch> parts = readPatch(view, patch);
    std::vector<bool> spoilt(parts.empty() ? 0 : lines);
    for (Patch part : parts) {
      Range range = areColumns ? part.columns : part.rows;
      std::fill(spoilt.begin() + range.begin, spoilt.begin() + range.end, true);
    }
    return spoilt;
  }

  void multiply() {
    const View &output = issued.outputs[0];
    auto extent = [&](MmadInput input) { return static_cast<int64_t>(issued.inputs[input].value); };
    const Patch whole{{0, extent(M)}, {0, extent(N)}};
    require(extent(M) > 0 && extent(K) > 0 && extent(N) > 0);
    std::vector<bool> rows =
        spoiltLines(issued.inputs[A], extent(M), extent(K), issued.modes().transposeA);
    std::vector<bool> columns =
        spoiltLines(issued.inputs[B], extent(N), extent(K), !issued.modes().transposeB);
    std::vector<Patch> undefined;
    if (!extent(Init))
      undefined = readPatch(output, whole);
    else if (const View &bias = issued.inputs.back(); issued.inputs.size() > Bias && bias.rank > 0)
      for (Range range : read(sliced(bias, bias.rank - 1, 0, extent(N))))
        undefined.push_back({whole.rows, range});
    for (int64_t row = 0; row < std::ssize(rows); ++row)
      if (rows[row])
        undefined.push_back({{row, row + 1}, whole.columns});
    for (int64_t column = 0; column < std::ssize(columns); ++column)
      if (columns[column])
        undefined.push_back({whole.rows, {column, column + 1}});
    writePatch(output, whole, undefined);
  }

  Taint &taint;
  const Issued &issued;
  const Site &site;
  UndefinedRegisters registers;
  std::optional<TaintSource> source;
};

void Taint::propagate(const Issued &issued, const Site &site, const Footprint &footprint,
                      UndefinedRegisters undefined) {
  auto allDefined = [&](std::span<const View> views) {
    return std::ranges::all_of(
        views, [&](const View &view) { return isDefined(view, footprint.of(view)); });
  };
  // These two write only a part of their output.
  const bool isPartial = issued.opcode() == Opcode::Mmad || issued.opcode() == Opcode::Nd2Nz;
  if (!isPartial && undefined.bits == 0 && allDefined(issued.inputs) &&
      (!issued.modes().atomic || allDefined(issued.outputs))) {
    for (const View &output : issued.outputs)
      set(output, footprint.of(output), true);
  } else {
    try {
      Propagation(*this, issued, site, undefined).run();
    } catch (const functional::OutsideOperand &) {
      // The extents disagree, which is reported when the values are computed.
      return;
    }
  }
  for (const View &scratch : issued.scratch)
    set(scratch, footprint.of(scratch), false);
}

} // namespace foothill::checker
