#include "runtime/Npy.h"

#include "models/Error.h"
#include "runtime/Random.h"

#include <gmock/gmock.h>
#include <sstream>

namespace foothill {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

std::string file(const std::string &header, const std::string &data, char version = 1) {
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

std::string header(const std::string &descriptor, const std::string &shape) {
  return "{'descr': '" + descriptor + "', 'fortran_order': False, 'shape': " + shape + ", }\n";
}

Tensor read(const std::string &bytes, DType type) {
  std::istringstream in(bytes);
  return readNpy(in, type, "x.npy");
}

std::vector<uint64_t> bitsOf(const Tensor &tensor) {
  std::vector<uint64_t> bits(tensor.elementCount());
  for (size_t i = 0; i < bits.size(); ++i)
    bits[i] = tensor.bitsAt(i);
  return bits;
}

TEST(Npy, ReadsBackEveryTypeAndRank) {
  for (size_t type = 0; type < enumCount<DType>; ++type) {
    for (const Shape &shape : {Shape{}, {5}, {2, 0}, {3, 1, 4}}) {
      Tensor tensor = Tensor::zeros(static_cast<DType>(type), shape);
      fillRandom(tensor, 1, 2);
      std::ostringstream out;
      writeNpy(out, tensor);
      EXPECT_EQ((out.str().size() - tensor.bytes()) % 64, 0);
      Tensor again = read(out.str(), tensor.type);
      EXPECT_EQ(again.shape, shape);
      EXPECT_EQ(bitsOf(again), bitsOf(tensor));
    }
  }
}

TEST(Npy, ReadsOtherWritersForms) {
  EXPECT_THAT(bitsOf(read(file(header(">i2", "(2L,)"), "\1\2\3\4", 3), DType::I16)),
              ElementsAre(0x102, 0x304));
  EXPECT_THAT(
      bitsOf(read(file(R"({"shape":(2,3),"fortran_order":True,"descr":"|u1"})", "\1\4\2\5\3\6", 2),
                  DType::I8)),
      ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(bitsOf(read(file(header("<f1", "()"), "\7"), DType::F8E5M2)), ElementsAre(7));
}

TEST(Npy, SaysWhatIsWrong) {
  const std::pair<std::string, const char *> cases[] = {
      {"", "not a .npy file"},
      {"PK\3\4", "zip archive"},
      {file(header("<f4", "(1,)"), "abcd", 9), "version 9"},
      {file(header("<f8", "(1,)"), "abcdefgh"),
       "holds float64 where f32 is needed: save it with .astype(numpy.float32)"},
      {file(header("", "(1,)"), ""), "elements of type ''"},
      {file("{'descr': [('a', '<f4')]}", ""), "named fields"},
      {file(header("<f4", "(2,)"), "abcde"), "has 5 of the 8 bytes of its data"},
      {file(header("<f4", "(1,)"), "abcde"), "goes on after"},
      {file(header("<f4", "(-1,)"), ""), "header is damaged"},
      {file(header("<f4", "(1"), ""), "header is damaged"},
      {file(header("<f4", "(9999999999, 9999999999)"), ""), "too large"}};
  for (const auto &[bytes, message] : cases)
    EXPECT_THAT(
        [&] { read(bytes, DType::F32); },
        testing::ThrowsMessage<InputError>(AllOf(HasSubstr("x.npy: error: "), HasSubstr(message))));
}

} // namespace
} // namespace foothill
