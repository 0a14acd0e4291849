#include "simulator/functional/Elementwise.h"

#include "simulator/functional/Stream.h"
#include "simulator/functional/Transpose.h"

#include <cstring>

namespace foothill::functional {
namespace {

/// An input in the output's shape and in a given type, copied aside if the output would overwrite
/// it.
class Input {
public:
  Input(const View &operand, const View &output, DType type) : view(broadcast(operand, output)) {
    if (!isFloat(type) && !isFloat(view.type) && bitWidth(type) == bitWidth(view.type))
      view.type = type;
    if (view.type != type || clobbers(output, view)) {
      copy = materialize(view, type);
      view = copy.view;
    }
  }

  View view;

private:
  Temporary copy;
};

void copyDenseRows(const Rows &rows, const View &from, const View &to) {
  constexpr int64_t bytesAhead = 4096;
  const int64_t width = byteWidth(to.type), bytes = rows.length() * width;
  auto copyEach = [&, source = from.data, target = to.data](auto bytes) {
    rows.forEach([=](const Rows::Offsets &at) {
      std::memmove(target + at[1] * width, source + at[0] * width, bytes);
    });
  };
  // The rows of fractals are too short to be worth a call each.
  if (bytes == 32)
    return copyEach(std::integral_constant<size_t, 32>());
  if (bytes == 64)
    return copyEach(std::integral_constant<size_t, 64>());
  const unsigned inGm = from.space == Space::GM ? 0 : 1;
  const View &matrix = inGm == 0 ? from : to;
  if (matrix.space != Space::GM || bytes > bytesAhead || rows.pitch(inGm) <= rows.length())
    return copyEach(bytes);
  // The host cannot guess where the next short row of a large matrix is.
  const int64_t ahead = (bytesAhead / bytes + 1) * rows.pitch(inGm);
  rows.forEach([&](const Rows::Offsets &at) {
    for (int64_t line = 0; line < bytes; line += hostLineBytes)
      __builtin_prefetch(matrix.data + (at[inGm] + ahead) * width + line, /*write=*/0,
                         /*locality=*/2);
    std::memmove(to.data + at[1] * width, from.data + at[0] * width, bytes);
  });
}

/// Converts the piece that two streams are on, by the quickest way that rounds only once.
void convertPiece(Stream &source, DType from, Stream &target, DType to, int64_t count,
                  Conversion how) {
  alignas(64) float floats[pieceLength];
  alignas(64) int64_t integers[pieceLength];
  bool nearest = how.rounding == Rounding::NearestEven;
  bool fromFloatLanes = laneOf(from) == DType::F32;
  bool toFloatLanes = laneOf(to) == DType::F32;
  bool keepsLowBits = !isFloat(from) && !isFloat(to) &&
                      (how.wrap || (smallestInteger(to) <= smallestInteger(from) &&
                                    largestInteger(to) >= largestInteger(from)));

  if (fromFloatLanes && to == from) {
    kernels().roundToWhole(how.rounding)(source.readLanes(), floats, count);
    target.writeLanes(floats);
  } else if (fromFloatLanes && to == DType::F32) {
    void *lanes = target.lanesToWrite();
    kernels().widen(from)(source.readElements(), lanes, count);
    target.writeLanes(lanes);
  } else if (from == DType::I8 && to == DType::F32) {
    // The factors of every quantised product come this way.
    void *lanes = target.lanesToWrite();
    kernels().bytesToFloats(source.readElements(), lanes, count);
    target.writeLanes(lanes);
  } else if ((fromFloatLanes && toFloatLanes && nearest) || keepsLowBits) {
    target.writeLanes(source.readLanes());
  } else if (fromFloatLanes && !isFloat(to) && to != DType::I1 && bitWidth(to) <= 32 && !how.wrap) {
    kernels().roundToWhole(how.rounding)(source.readLanes(), floats, count);
    kernels().saturate(floats, integers, count, to);
    target.writeLanes(integers);
  } else if (!isFloat(from) && from != DType::U64 && toFloatLanes && nearest &&
             (to == DType::F32 || bitWidth(from) <= 16)) {
    std::copy_n(static_cast<const int64_t *>(source.readLanes()), count, floats);
    target.writeLanes(floats);
  } else {
    const auto *elements = static_cast<const std::byte *>(source.readElements());
    auto *converted = static_cast<std::byte *>(target.elementsToWrite());
    for (int64_t i = 0; i < count; ++i) {
      uint64_t bits = 0;
      std::memcpy(&bits, elements + i * byteWidth(from), byteWidth(from));
      bits = convert(from, to, from == DType::I1 ? bits != 0 : bits, how);
      std::memcpy(converted + i * byteWidth(to), &bits, byteWidth(to));
    }
    target.writeElements(converted);
  }
}

View asBits(const View &view) { return retyped(view, bitsOf(view.type)); }

} // namespace

void copyElements(const View &operand, const View &to) {
  if (to.elementCount() == 0)
    return;
  require(byteWidth(operand.type) == byteWidth(to.type));
  Input from(operand, to, operand.type);
  Rows rows{&from.view, &to};
  if (rows.stride(0) == 1 && rows.stride(1) == 1 && !isPacked(from.view) && !isPacked(to))
    return copyDenseRows(rows, from.view, to);
  if (copyTransposed(from.view, to))
    return;
  Stream source(from.view, rows.stride(0));
  Stream target(to, rows.stride(1));
  forEachPiece(rows, {&source, &target},
               [&](int64_t) { target.writeElements(source.readElements()); });
}

void convertElements(const View &operand, const View &to, Conversion how) {
  if (to.elementCount() == 0)
    return;
  Input from(operand, to, operand.type);
  Rows rows{&from.view, &to};
  Stream source(from.view, rows.stride(0));
  Stream target(to, rows.stride(1));
  forEachPiece(rows, {&source, &target}, [&](int64_t count) {
    convertPiece(source, operand.type, target, to.type, count, how);
  });
}

void assignElements(const View &from, const View &to) {
  if (from.type == to.type)
    copyElements(from, to);
  else
    convertElements(from, to);
}

void fillElements(uint64_t bits, const View &to) { copyElements(repeated(to.type, bits, to), to); }

Temporary materialize(const View &view, DType type) {
  Temporary copy(type, view);
  assignElements(view, copy.view);
  return copy;
}

bool worksOnBits(Function function, DType type) {
  return isFloat(type) && !kernels().function(function, laneOf(type));
}

void applyFunction(Function function, const View &a, const View &b, const View &result) {
  if (result.elementCount() == 0)
    return;
  if (worksOnBits(function, a.type))
    return applyFunction(function, asBits(a), asBits(b), asBits(result));
  DType type = kernels().function(function, laneOf(a.type)) ? a.type : DType::F64;
  bool fits = isComparison(function) ? result.type == DType::I1
              : isFloat(type)        ? laneOf(result.type) == laneOf(type)
                                     : !isFloat(result.type);
  if (!fits) {
    Temporary computed(isComparison(function) ? DType::I1 : type, result);
    applyFunction(function, a, b, computed.view);
    return convertElements(computed.view, result,
                           {isFloat(result.type) ? Rounding::NearestEven : Rounding::TowardZero});
  }

  FunctionKernel kernel = kernels().function(function, laneOf(type));
  require(kernel != nullptr);
  bool binary = inputCount(function) == 2;
  Input first(a, result, type);
  Input second(binary ? b : first.view, result, type);
  Rows rows{&first.view, &second.view, &result};
  Stream left(first.view, rows.stride(0));
  Stream right(second.view, rows.stride(1));
  Stream target(result, rows.stride(2));
  forEachPiece(rows, {&left, &right, &target}, [&](int64_t count) {
    void *values = isComparison(function) ? target.elementsToWrite() : target.lanesToWrite();
    kernel(left.readLanes(), binary ? right.readLanes() : nullptr, values, count, bitWidth(type));
    if (isComparison(function))
      target.writeElements(values);
    else
      target.writeLanes(values);
  });
}

void selectElements(const View &condition, const View &ifTrue, const View &ifFalse,
                    const View &result) {
  if (result.elementCount() == 0)
    return;
  Input mask(condition, result, DType::I1);
  Input first(ifTrue, result, result.type);
  Input second(ifFalse, result, result.type);
  Rows rows{&mask.view, &first.view, &second.view, &result};
  Stream chooser(mask.view, rows.stride(0));
  Stream left(first.view, rows.stride(1));
  Stream right(second.view, rows.stride(2));
  Stream target(result, rows.stride(3));
  forEachPiece(rows, {&chooser, &left, &right, &target}, [&](int64_t count) {
    void *values = target.elementsToWrite();
    kernels().select(static_cast<const uint8_t *>(chooser.readElements()), left.readElements(),
                     right.readElements(), values, count, byteWidth(result.type));
    target.writeElements(values);
  });
}

} // namespace foothill::functional
