#include "runtime/Npy.h"

#include "simulator/program/Issued.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace foothill {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr uint32_t longestHeader = 1 << 20;

struct NumpyType {
  std::string_view code; ///< Without its byte order.
  std::string_view name;
};

/// In the order of DType.
constexpr NumpyType numpyTypes[] = {{"b1", "bool"},
                                    {"i1", "int8"},
                                    {"i2", "int16"},
                                    {"i4", "int32"},
                                    {"i8", "int64"},
                                    {"u1", "uint8"},
                                    {"u2", "uint16"},
                                    {"u4", "uint32"},
                                    {"u8", "uint64"},
                                    {"V1", "ml_dtypes.float8_e4m3fn"},
                                    {"V1", "ml_dtypes.float8_e5m2"},
                                    {"f2", "float16"},
                                    {"V2", "ml_dtypes.bfloat16"},
                                    {"f4", "float32"},
                                    {"f8", "float64"}};
static_assert(std::size(numpyTypes) == enumCount<DType>);

const NumpyType &numpyTypeOf(DType type) { return numpyTypes[static_cast<size_t>(type)]; }

bool standsFor(std::string_view code, DType type) {
  std::string_view wanted = numpyTypeOf(type).code;
  auto isInteger = [](std::string_view text) { return text.find_first_of("biu") == 0; };
  return code == wanted || (type == DType::F8E5M2 && code == "f1") ||
         (isInteger(code) && isInteger(wanted) && code.substr(1) == wanted.substr(1));
}

std::string describeCode(std::string_view code) {
  const NumpyType *known = std::ranges::find(numpyTypes, code, &NumpyType::code);
  return known == std::end(numpyTypes) || code[0] == 'V'
             ? "elements of type '" + std::string(code) + "'"
             : std::string(known->name);
}

/// The header is a Python dictionary with three keys.
class Header {
public:
  Header(std::string text, const std::string &file) : text(std::move(text)), file(file) {
    std::erase_if(this->text, [](unsigned char c) { return std::isspace(c); });
    std::ranges::replace(this->text, '"', '\'');
  }

  std::string descriptor() const {
    if (valueOf("descr").starts_with('['))
      throw InputError("the array has named fields: save one plain array", {file});
    return std::string(enclosed(valueOf("descr"), '\'', '\''));
  }

  bool isFortranOrder() const {
    std::string_view value = valueOf("fortran_order");
    check(value.starts_with("True") || value.starts_with("False"));
    return value.starts_with("True");
  }

  Shape shape() const {
    Shape extents;
    for (std::string_view rest = enclosed(valueOf("shape"), '(', ')'); !rest.empty();) {
      auto [end, error] =
          std::from_chars(rest.data(), rest.data() + rest.size(), extents.emplace_back());
      check(error == std::errc() && extents.back() >= 0);
      rest.remove_prefix(end - rest.data());
      rest.remove_prefix(rest.starts_with('L')); // As Python 2 wrote long integers.
      check(rest.empty() || rest.starts_with(','));
      rest.remove_prefix(!rest.empty());
    }
    return extents;
  }

private:
  void check(bool holds) const {
    if (!holds)
      throw InputError("the .npy header is damaged", {file});
  }

  std::string_view valueOf(const std::string &key) const {
    std::string prefix = "'" + key + "':";
    size_t start = text.find(prefix);
    check(start != std::string::npos);
    return std::string_view(text).substr(start + prefix.size());
  }

  std::string_view enclosed(std::string_view value, char open, char close) const {
    size_t end = value.find(close, 1);
    check(value.starts_with(open) && end != std::string_view::npos);
    return value.substr(1, end - 1);
  }

  std::string text;
  const std::string &file;
};

void readExactly(std::istream &in, void *data, uint64_t bytes, const char *what,
                 const std::string &file) {
  if (!in.read(static_cast<char *>(data), bytes))
    throw InputError("the file is cut short: it has " + std::to_string(in.gcount()) + " of the " +
                         std::to_string(bytes) + " bytes of its " + what,
                     {file});
}

Header readHeader(std::istream &in, const std::string &file) {
  std::string start(magic.size() + 2, '\0');
  in.read(start.data(), start.size());
  if (start.starts_with("PK"))
    throw InputError("this is a zip archive (.npz or .pt): save one array with numpy.save", {file});
  if (start.starts_with("\x1f\x8b"))
    throw InputError("this file is compressed: unpack it with gunzip", {file});
  if (!start.starts_with(magic))
    throw InputError("this is not a .npy file: write one with numpy.save", {file});
  unsigned version = static_cast<unsigned char>(start[magic.size()]);
  if (version < 1 || version > 3)
    throw InputError("the .npy version " + std::to_string(version) + " is unknown", {file});
  uint32_t length = 0;
  readExactly(in, &length, version == 1 ? 2 : 4, "header's length", file);
  if (length > longestHeader)
    throw InputError("the .npy header is damaged", {file});
  std::string text(length, '\0');
  readExactly(in, text.data(), length, "header", file);
  return {std::move(text), file};
}

/// The array whose bytes a tensor holds in column-major order.
Tensor fromColumnMajor(const Tensor &tensor) {
  View view{.space = Space::GM, .type = tensor.type, .data = tensor.data()};
  uint64_t stride = 1;
  for (int64_t extent : tensor.shape) {
    view.sizes[view.rank] = extent;
    view.strides[view.rank++] = stride;
    stride *= extent;
  }
  return copyOf(view);
}

Tensor allocateFor(const Header &header, DType type, const std::string &file) {
  Shape shape = header.shape();
  try {
    return Tensor::zeros(type, shape);
  } catch (const InputError &) {
    throw InputError(
        "the array is too large, or has more than " + std::to_string(maxRank) + " axes", {file});
  }
}

} // namespace

Tensor readNpy(std::istream &in, DType type, const std::string &file) {
  Header header = readHeader(in, file);
  std::string descriptor = header.descriptor();
  std::string code = descriptor.substr(descriptor.find_first_of("<>|=") == 0);
  if (!standsFor(code, type))
    throw InputError("the array holds " + describeCode(code) + " where " +
                         std::string(nameOf(type)) + " is needed: save it with .astype(" +
                         (numpyTypeOf(type).code[0] == 'V' ? "" : "numpy.") +
                         std::string(numpyTypeOf(type).name) + ")",
                     {file});

  Tensor tensor = allocateFor(header, type, file);
  readExactly(in, tensor.data(), tensor.bytes(), "data", file);
  if (in.peek() != std::istream::traits_type::eof())
    throw InputError("the file goes on after its array: it is damaged, or holds several", {file});
  std::span<std::byte> bytes(tensor.data(), tensor.bytes());
  if (descriptor.starts_with('>'))
    for (size_t i = 0; i < bytes.size(); i += byteWidth(type))
      std::ranges::reverse(bytes.subspan(i, byteWidth(type)));
  if (type == DType::I1 &&
      std::ranges::any_of(bytes, [](std::byte value) { return value > std::byte{1}; }))
    throw InputError("the array holds values other than 0 and 1 where i1 is needed", {file});
  return header.isFortranOrder() ? fromColumnMajor(tensor) : tensor;
}

Tensor readNpy(const std::string &path, DType type) {
  std::ifstream in(path, std::ios::binary);
  if (!in)
    throw InputError(std::string("cannot read it: ") + std::strerror(errno), {path});
  if (std::filesystem::is_directory(path))
    throw InputError("this is a folder, not a .npy file", {path});
  return readNpy(in, type, path);
}

void writeNpy(std::ostream &out, const Tensor &tensor) {
  std::string header = "{'descr': '";
  header += byteWidth(tensor.type) == 1 ? '|' : '<';
  header += std::string(numpyTypeOf(tensor.type).code) + "', 'fortran_order': False, 'shape': (";
  for (int64_t extent : tensor.shape)
    header += std::to_string(extent) + ", ";
  header += "), }";
  // With its line end, the header fills the file's start to a multiple of 64 bytes.
  constexpr size_t preamble = magic.size() + 4;
  header.resize((preamble + header.size()) / 64 * 64 + 63 - preamble, ' ');
  header += '\n';
  out << magic << '\1' << '\0' << static_cast<char>(header.size() % 256)
      << static_cast<char>(header.size() / 256) << header;
  out.write(reinterpret_cast<const char *>(tensor.data()), tensor.bytes());
}

} // namespace foothill
