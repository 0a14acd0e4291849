#include "simulator/program/Assembly.h"
#include "simulator/program/ProgramFile.h"
#include "simulator/program/Verify.h"
#include "tests/support/ProgramBuilder.h"

#include <filesystem>
#include <fstream>
#include <gmock/gmock.h>
#include <sstream>

namespace foothill {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Program halve() {
  ProgramBuilder builder;
  unsigned x = builder.buffer("%x", DType::F32, {4, 64});
  unsigned rows = builder.scalar("%rows", DType::I64);
  RoutineBuilder &core = builder.vector();
  Operand tile = core.local("%tile", Space::UB, DType::F32, 256, {1, 64});
  core.loop(0, core.argument(rows), [&](const Operand &row) {
    Operand part = core.slice(core.argument(x), {row}, {1});
    core.move(part, tile);
    core.sync(Pipe::MTE2, Pipe::V, 3);
    core.elementwise(Function::Mul, {tile, core.constantF32(0.5)}, tile);
    core.barrier(Pipe::All);
    core.move(tile, part).modes = {.function = Function::Add, .atomic = true};
    core.barrier(Pipe::All);
  });
  Program program = builder.finish();
  for (Origin &origin : program.origins)
    origin.location = {"halve.mlir", 7, 3};
  return program;
}

Instruction &first(Program &program, Opcode opcode) {
  std::vector<Instruction> &code = program.routines[opcode == Opcode::Launch ? 0 : 1].code;
  return *std::ranges::find(code, opcode, &Instruction::opcode);
}

std::string listing(const Program &program) {
  std::ostringstream out;
  printAssembly(out, program);
  return out.str();
}

TEST(ProgramFile, KeepsEveryField) {
  Program program = halve();
  program.buffers[0].contents = {std::byte{1}, std::byte{0}};
  program.parameters[0].isPointer = true;
  Instruction &multiply = first(program, Opcode::Elementwise);
  multiply.text = "some text";
  multiply.scratch = multiply.outputs;
  multiply.modes = {Function::Pow,
                    Rounding::Odd,
                    Pipe::M,
                    Pipe::FIX,
                    SyncScope::AllBlocks,
                    3,
                    true,
                    true,
                    true,
                    true,
                    true,
                    true,
                    true,
                    true,
                    true};
  EXPECT_TRUE(deserializeProgram(serializeProgram(program), "f") == program);
}

// Never write this file again: it stands for those that users have kept.
TEST(ProgramFile, ReadsVersionOne) {
  std::ifstream in(std::filesystem::path(FOOTHILL_TESTS_FOLDER) / "simulator/program/version1.fhp",
                   std::ios::binary);
  std::string text =
      listing(deserializeProgram(std::string(std::istreambuf_iterator(in), {}), "f"));
  EXPECT_THAT(text, HasSubstr("argument 0 %x: buffer 4x64xf32\nargument 1 %rows: i64\n"));
  EXPECT_THAT(text, HasSubstr("set_flag from=MTE2 to=V 3  // set_flag, line 7\n"));
  EXPECT_THAT(text, HasSubstr("elementwise.mul UB@256[0; 1,64; 64,1]:f32, 0.5:f32 -> UB@256"));
  EXPECT_THAT(text, HasSubstr("move.add atomic UB@256[0; 1,64; 64,1]:f32 -> GM@r0["));
}

TEST(ProgramFile, NamesWhatItDoesNotKnow) {
  std::string bytes = serializeProgram(halve());
  bytes.replace(bytes.find("atomic"), 6, "cosmic");
  EXPECT_THAT([&] { deserializeProgram(bytes, "k.o"); },
              ThrowsMessage<InputError>(HasSubstr("k.o: error: the Program uses 'cosmic'")));
  EXPECT_FALSE(isProgramFile("//  FHPR is no Program"));
}

TEST(ProgramFile, RefusesOrVerifiesEveryDamagedByte) {
  const std::string whole = serializeProgram(halve());
  size_t refused = 0;
  for (size_t i = 0; i < whole.size(); ++i) {
    std::string bytes = whole;
    bytes[i] ^= 1 << i % 8;
    try {
      EXPECT_THAT(listing(deserializeProgram(bytes, "f")), HasSubstr("program"));
    } catch (const InputError &) {
      ++refused;
    }
  }
  EXPECT_GT(refused, whole.size() / 2);
  EXPECT_THROW(deserializeProgram(whole.substr(0, whole.size() / 2), "f"), InputError);
}

TEST(Verify, FindsEachKindOfFault) {
  using enum Opcode;
  const std::pair<const char *, void (*)(Program &)> faults[] = {
      {"no routine", [](Program &p) { p.routines.clear(); }},
      {"do not match the arguments", [](Program &p) { p.parameters.pop_back(); }},
      {"another kind of core", [](Program &p) { p.kernels[0].vector = 0; }},
      {"past its end", [](Program &p) { p.routines[1].code.back() = first(p, Barrier); }},
      {"a loop's parent", [](Program &p) { p.routines[1].loops[0].parent = 0; }},
      {"the target is out of range", [](Program &p) { first(p, Jump).target = 999; }},
      {"the origin is out of range", [](Program &p) { first(p, Jump).origin = 999; }},
      {"a register is out of range", [](Program &p) { first(p, Move).inputs[0].strides[1] = 999; }},
      {"sizes or strides", [](Program &p) { first(p, Move).inputs[0].strides.pop_back(); }},
      {"differ in width", [](Program &p) { first(p, Move).inputs[0].type = DType::F16; }},
      {"count of inputs", [](Program &p) { first(p, Elementwise).inputs.pop_back(); }},
      {"count of inputs", [](Program &p) { first(p, Launch).inputs.pop_back(); }},
      {"right rank", [](Program &p) { first(p, Move).opcode = Nd2Nz; }},
      {"stands for a view", [](Program &p) { first(p, Move).outputs[0] = {}; }},
      {"only the host", [](Program &p) { first(p, SetFlag).opcode = Free; }}};
  EXPECT_NO_THROW(verifyProgram(halve()));
  for (auto [message, spoil] : faults) {
    Program program = halve();
    spoil(program);
    EXPECT_THAT([&] { verifyProgram(program); }, ThrowsMessage<InputError>(HasSubstr(message)));
  }
}

} // namespace
} // namespace foothill
