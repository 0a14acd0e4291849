#include "compiler/Reference/Compare.h"

#include "compiler/Reference/Numbers.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <cstring>

namespace foothill::reference {

/// A float may be this many times as far from the reference as a perturbed evaluation is.
constexpr double spreadFactor = 2;

size_t elementCount(const HostValue &value) {
  return mlir::ShapedType::getNumElements(value.shape);
}

size_t byteCount(const HostValue &value) { return elementCount(value) * byteWidth(value.type); }

static bool isSame(long double first, long double second) {
  return first == second || (std::isnan(first) && std::isnan(second));
}

Comparison::Comparison(std::string name, HostValue output, const char *expected)
    : name(std::move(name)), simulated(std::move(output)), expected(expected) {
  constexpr size_t chunk = 256;
  size_t count = elementCount(simulated), width = byteWidth(simulated.type);
  const char *actual = static_cast<const char *>(simulated.data);
  for (size_t begin = 0; begin < count; begin += chunk) {
    size_t end = std::min(count, begin + chunk);
    if (std::memcmp(actual + begin * width, expected + begin * width, (end - begin) * width) == 0)
      continue;
    for (size_t i = begin; i < end; ++i)
      if (bitsAt(actual, i) != bitsAt(expected, i) &&
          !isSame(valueAt(actual, i), valueAt(expected, i)))
        suspects.push_back({static_cast<int64_t>(i), 0});
  }
}

uint64_t Comparison::bitsAt(const void *data, int64_t index) const {
  switch (byteWidth(simulated.type)) {
  case 1:
    return static_cast<const uint8_t *>(data)[index];
  case 2:
    return static_cast<const uint16_t *>(data)[index];
  case 4:
    return static_cast<const uint32_t *>(data)[index];
  default:
    return static_cast<const uint64_t *>(data)[index];
  }
}

/// A long double holds every 64-bit integer.
long double Comparison::valueAt(const void *data, int64_t index) const {
  uint64_t bits = bitsAt(data, index);
  if (isFloat(simulated.type))
    return decodeFloat(bits, simulated.type);
  if (isSigned(simulated.type))
    return llvm::SignExtend64(bits, bitWidth(simulated.type));
  return bits;
}

double Comparison::errorAt(int64_t index) const {
  double error = std::abs(valueAt(simulated.data, index) - valueAt(expected, index));
  return std::isnan(error) ? INFINITY : error;
}

bool Comparison::fitsSpread(Suspect &suspect, const char *perturbed) const {
  long double actual = valueAt(simulated.data, suspect.index);
  long double plain = valueAt(expected, suspect.index);
  long double other = valueAt(perturbed, suspect.index);
  if (isSame(actual, other))
    return true;
  if (!isFloat(simulated.type))
    return std::min(plain, other) <= actual && actual <= std::max(plain, other);
  // The input is at the edge of a function's domain, where only the size of the value is known.
  if (std::isnan(plain))
    return std::isfinite(other) && std::abs(actual - other) <= std::abs(other);

  // An infinity is the next step after the largest number.
  auto distance = [&](long double value) {
    if (std::isfinite(value) && std::isfinite(plain))
      return std::abs(value - plain);
    long double limit = overflowThreshold(simulated.type);
    return std::abs(std::clamp(value, -limit, limit) - std::clamp(plain, -limit, limit));
  };
  if (!std::isnan(other))
    suspect.tolerance = std::max<double>(suspect.tolerance, spreadFactor * distance(other));
  return distance(actual) <= suspect.tolerance;
}

void Comparison::allowSpread(const char *perturbed) {
  size_t kept = 0;
  for (Suspect &suspect : suspects) {
    if (!fitsSpread(suspect, perturbed))
      suspects[kept++] = suspect;
    else if (double error = errorAt(suspect.index); std::isfinite(error))
      largestAllowedError = std::max(largestAllowedError, error);
  }
  suspects.resize(kept);
}

size_t Comparison::allowUndefined(const char *other) {
  return std::erase_if(suspects, [&](const Suspect &suspect) {
    return !isSame(valueAt(other, suspect.index), valueAt(expected, suspect.index));
  });
}

double Comparison::largestError() const {
  double largest = largestAllowedError;
  for (const Suspect &suspect : suspects)
    largest = std::max(largest, errorAt(suspect.index));
  return largest;
}

std::pair<double, std::string> Comparison::worst() const {
  auto excess = [&](const Suspect &suspect) { return errorAt(suspect.index) - suspect.tolerance; };
  const Suspect &worst = *std::ranges::max_element(suspects, {}, excess);

  std::vector<int64_t> position(simulated.shape.size());
  int64_t rest = worst.index;
  for (size_t axis = position.size(); axis-- > 0; rest /= simulated.shape[axis])
    position[axis] = rest % simulated.shape[axis];

  const char *format = !isFloat(simulated.type)       ? "%.0Lf"
                       : simulated.type == DType::F64 ? "%.17Lg"
                                                      : "%.9Lg";
  std::string text;
  llvm::raw_string_ostream out(text);
  out << name << llvm::formatv("[{0}] is ", llvm::make_range(position.begin(), position.end()))
      << llvm::format(format, valueAt(simulated.data, worst.index)) << ", but the reference gives "
      << llvm::format(format, valueAt(expected, worst.index));
  if (worst.tolerance > 0)
    out << llvm::format(" +/- %.2g", worst.tolerance);
  out << " (" << suspects.size() << " of " << elementCount(simulated) << " elements differ)";
  return {excess(worst), text};
}

} // namespace foothill::reference
