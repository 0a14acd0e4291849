#include "runtime/Arguments.h"

#include "runtime/Launch.h"
#include "runtime/Npy.h"
#include "runtime/Random.h"
#include "simulator/functional/Elementwise.h"
#include "simulator/functional/Functional.h"
#include "simulator/functional/GlobalMemory.h"
#include "simulator/program/Assembly.h"
#include "simulator/report/Text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <ranges>

namespace foothill {
namespace {

constexpr int64_t defaultPointerElements = 1 << 20;

template <typename T, typename... Base>
std::optional<T> parseWhole(std::string_view text, Base... base) {
  T value;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

std::optional<Shape> parseShape(std::string_view text) {
  Shape shape;
  for (auto part : std::views::split(text, 'x')) {
    std::optional<int64_t> extent = parseWhole<int64_t>({part.begin(), part.end()});
    if (!extent || *extent < 0)
      return std::nullopt;
    shape.push_back(*extent);
  }
  return shape;
}

std::string spell(const Shape &shape) {
  std::string text;
  for (int64_t extent : shape)
    text += concat(text.empty() ? "" : "x", extent);
  return text;
}

/// MLIR's integers have no sign, so a number fits if it does with either.
std::optional<uint64_t> parseInteger(std::string_view text, DType type) {
  if (text == "true" || text == "false")
    return text == "true";
  bool negative = text.starts_with('-');
  text.remove_prefix(negative);
  bool isHex = text.starts_with("0x");
  std::optional<uint64_t> magnitude =
      parseWhole<uint64_t>(text.substr(isHex ? 2 : 0), isHex ? 16 : 10);
  uint64_t most = negative ? -static_cast<uint64_t>(functional::smallestInteger(type))
                           : functional::largestInteger(functional::bitsOf(type));
  if (!magnitude || *magnitude > most)
    return std::nullopt;
  return functional::extend(type, negative ? -*magnitude : *magnitude);
}

std::optional<uint64_t> parseNumber(std::string_view text, DType type) {
  text.remove_prefix(text.starts_with('+'));
  if (!isFloat(type))
    return parseInteger(text, type);
  std::optional<double> value = parseWhole<double>(text);
  if (!value || (std::isfinite(*value) && !std::isfinite(toDouble(type, fromDouble(type, *value)))))
    return std::nullopt;
  return fromDouble(type, *value);
}

bool admits(const Parameter &parameter, const Shape &shape) {
  return parameter.isPointer ||
         std::ranges::equal(parameter.shape, shape, [](int64_t wanted, int64_t extent) {
           return wanted == dynamicExtent || wanted == extent;
         });
}

bool isDynamic(const Parameter &parameter) {
  return std::ranges::count(parameter.shape, dynamicExtent) > 0;
}

Shape withDynamicExtents(Shape shape, int64_t extent) {
  std::ranges::replace(shape, dynamicExtent, extent);
  return shape;
}

/// What a spec asks for. A buffer is made only once the shapes of all are known.
struct Request {
  enum class Fill : uint8_t { Random, Constant, File };
  Fill fill = Fill::Random;
  uint64_t bits = 0;
  std::optional<Shape> shape;
  Tensor loaded;
};

Request parseRequest(const Program &program, size_t index, const std::string &spec) {
  const Parameter &parameter = program.parameters[index];
  Request request;
  std::string word = spec.substr(0, spec.find(':'));
  if (word == "random" || word == "zeros") {
    request.fill = word == "random" ? Request::Fill::Random : Request::Fill::Constant;
    if (word != spec)
      request.shape = parseShape(spec.substr(word.size() + 1));
    if (word != spec && !request.shape)
      throw InputError(concat(describeArgument(program, index), ": '", spec,
                              "' has no shape such as ", word, ":4x8"));
  } else if (std::optional<uint64_t> bits = parseNumber(spec, parameter.type)) {
    request.fill = Request::Fill::Constant;
    request.bits = *bits;
  } else if (std::error_code ignored;
             spec.ends_with(".npy") || std::filesystem::exists(spec, ignored)) {
    request.fill = Request::Fill::File;
    request.loaded = readNpy(spec, parameter.type);
    request.shape = request.loaded.shape;
  } else {
    throw InputError(concat(describeArgument(program, index), ": '", spec,
                            "' is not a number of type ", parameter.type,
                            ", a .npy file, random[:4x8] or zeros[:4x8]"));
  }
  if (request.shape && !admits(parameter, *request.shape))
    throw InputError(concat(describeArgument(program, index), " cannot be ",
                            describeType(parameter.type, *request.shape)),
                     {request.fill == Request::Fill::File ? spec : ""});
  return request;
}

/// The shape that the user gave to another argument that is declared alike.
std::optional<Shape> shapeOfTwin(const Program &program, const std::vector<Request> &requests,
                                 const Parameter &parameter) {
  for (size_t i = 0; i < requests.size(); ++i)
    if (requests[i].shape && !program.parameters[i].isPointer &&
        program.parameters[i].shape == parameter.shape)
      return requests[i].shape;
  return std::nullopt;
}

/// One for all dynamic axes, so that those which must agree do.
int64_t defaultExtent(const Program &program) {
  bool manyAxes = std::ranges::any_of(program.parameters, [](const Parameter &parameter) {
    return std::ranges::count(parameter.shape, dynamicExtent) > 3;
  });
  return manyAxes ? 8 : 32;
}

Tensor allocateArgument(const Program &program, size_t index, const Shape &shape) {
  try {
    return Tensor::zeros(program.parameters[index].type, shape);
  } catch (const InputError &error) {
    std::string_view cause = error.what();
    throw InputError(concat(describeArgument(program, index), cause.substr(cause.find(':'))));
  }
}

void fill(const Tensor &tensor, uint64_t bits) {
  View flat{
      .space = Space::GM, .type = tensor.type, .rank = 1, .data = tensor.data(), .strides = {1}};
  flat.sizes[0] = tensor.elementCount();
  functional::fillElements(bits, flat);
}

} // namespace

std::string describeArgument(const Program &program, size_t index) {
  const Parameter &parameter = program.parameters[index];
  return concat("argument ", index, " (", parameter.name, parameter.name.empty() ? "" : ": ",
                describeType(parameter.type, parameter.shape), ")");
}

Tensor acceptArgument(const Program &program, size_t index, Tensor tensor) {
  const Parameter &parameter = program.parameters.at(index);
  bool areIntegersAlike = !isFloat(tensor.type) && !isFloat(parameter.type) &&
                          byteWidth(tensor.type) == byteWidth(parameter.type);
  if ((tensor.type != parameter.type && !areIntegersAlike) || !admits(parameter, tensor.shape))
    throw InputError(concat(describeArgument(program, index), " cannot be ",
                            describeType(tensor.type, tensor.shape)));
  if (tensor.bytes() != 0 &&
      (!tensor.data() || reinterpret_cast<uintptr_t>(tensor.data()) % byteWidth(tensor.type) != 0))
    throw InputError(describeArgument(program, index) +
                     " has an address that is null, or no multiple of the size of an element");
  tensor.type = parameter.type;
  return tensor;
}

Tensor numberArgument(const Program &program, size_t index, std::string_view number) {
  const Parameter &parameter = program.parameters.at(index);
  if (parameter.isPointer || !parameter.shape.empty())
    throw InputError(
        concat(describeArgument(program, index), " needs a tensor, and was given ", number));
  std::optional<uint64_t> bits = parseNumber(number, parameter.type);
  if (!bits)
    throw InputError(concat(describeArgument(program, index), " cannot hold ", number));
  return Tensor::scalar(parameter.type, *bits);
}

BoundArguments bindArguments(const Program &program, const ArgumentSpecs &specs,
                             const BindingOptions &options) {
  std::vector<Request> requests(program.parameters.size());
  for (const auto &[index, spec] : specs)
    requests.at(index) = parseRequest(program, index, spec);

  BoundArguments bound;
  for (size_t i = 0; i < requests.size(); ++i) {
    const Parameter &parameter = program.parameters[i];
    std::optional<Shape> shape = requests[i].shape;
    if (!shape && !parameter.isPointer)
      shape = isDynamic(parameter) ? shapeOfTwin(program, requests, parameter) : parameter.shape;
    if (!shape) {
      shape = parameter.isPointer ? Shape{defaultPointerElements}
                                  : withDynamicExtents(parameter.shape, defaultExtent(program));
      bound.defaultSized.push_back(i);
    }
    bool loaded = requests[i].fill == Request::Fill::File;
    bound.values.push_back(loaded ? requests[i].loaded : allocateArgument(program, i, *shape));
  }
  uint64_t bytes = options.fillRandom ? leastAllocatedBytes(program) : 0;
  for (size_t i = 0; i < requests.size(); ++i)
    if (options.fillRandom || requests[i].bits != 0)
      bytes += bound.values[i].bytes();
  requireHostBytes(bytes, options.hostBytes);

  std::map<size_t, Tensor> random;
  for (size_t i = 0; i < requests.size(); ++i) {
    Tensor &value = bound.values[i];
    const auto ready = options.ready.find(i);
    if (requests[i].bits != 0)
      fill(value, requests[i].bits);
    else if (requests[i].fill != Request::Fill::Random)
      continue;
    else if (!program.parameters[i].isBuffer)
      fill(value, randomScalar(value.type, options.seed, i));
    else if (ready != options.ready.end() && ready->second.type == value.type &&
             ready->second.shape == value.shape)
      value = ready->second;
    else if (options.fillRandom)
      random[i] = value;
  }
  RandomFill(std::move(random), options.seed, options.threads).finish();
  return bound;
}

std::pair<size_t, std::string> splitAssignment(const Program &program, const std::string &text) {
  size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos)
    throw InputError(
        concat("'", text, "' does not say which argument it is for: write I=VALUE, with I from 0"));
  std::string key = text.substr(0, equals);
  std::optional<size_t> index = parseWhole<size_t>(key);
  std::string known;
  for (size_t i = 0; i < program.parameters.size(); ++i) {
    const std::string &name = program.parameters[i].name;
    if (index ? *index == i : name == key || name == "%" + key)
      return {i, text.substr(equals + 1)};
    known += "\n  " + describeArgument(program, i);
  }
  throw InputError(concat("'", program.name, "' has no argument ", key, "; it takes",
                          known.empty() ? " none" : ":" + known));
}

std::string sweptSpec(const Program &program, size_t index, const std::string &current,
                      const std::string &value) {
  const Parameter &parameter = program.parameters[index];
  if (!parameter.isBuffer)
    return value;
  std::string word = current.empty() ? "random" : current.substr(0, current.find(':'));
  if (word != "random" && word != "zeros")
    throw InputError(describeArgument(program, index) +
                     " must be random or zeros for its extents to be swept");
  if (!parameter.isPointer && !isDynamic(parameter))
    throw InputError(describeArgument(program, index) + " has no dynamic extent to sweep");
  std::optional<Shape> shape = parseShape(value);
  if (!shape || shape->empty())
    throw InputError(concat(describeArgument(program, index), ": '", value,
                            "' is not an extent or a shape such as 4x8"));
  if (shape->size() == 1 && !parameter.isPointer)
    shape = withDynamicExtents(parameter.shape, shape->front());
  return word + ":" + spell(*shape);
}

} // namespace foothill
