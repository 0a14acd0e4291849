#include "simulator/program/ProgramFile.h"

#include "simulator/program/Modes.h"
#include "simulator/program/Program_generated.h"
#include "simulator/program/Verify.h"

#include <cstring>

namespace foothill {
namespace {

using flatbuffers::Offset;

class Writer {
public:
  std::string finish(const Program &program) {
    auto name = write(program.name);
    auto target = write(program.target);
    auto parameters = write(program.parameters);
    auto routines = write(program.routines);
    auto kernels = write(program.kernels);
    auto buffers = write(program.buffers);
    auto origins = write(program.origins);
    auto launchSlots = write(program.launchSlots);
    auto vectorFunctions = write(program.vectorFunctions);
    FinishProgramBuffer(builder, stored::CreateProgram(builder, programFileVersion, name, target,
                                                       parameters, routines, kernels, buffers,
                                                       origins, launchSlots, vectorFunctions));
    return {reinterpret_cast<const char *>(builder.GetBufferPointer()), builder.GetSize()};
  }

private:
  Offset<flatbuffers::String> write(std::string_view text) {
    return text.empty() ? 0 : builder.CreateSharedString(text.data(), text.size());
  }

  Offset<stored::Operand> write(const Operand &operand) {
    auto space = write(nameOf(operand.space));
    auto type = write(nameOf(operand.type));
    auto sizes = numbers(operand.sizes);
    auto strides = numbers(operand.strides);
    return stored::CreateOperand(builder, space, type, operand.value, operand.buffer, operand.bytes,
                                 operand.offset, sizes, strides);
  }

  Offset<stored::Instruction> write(const Instruction &instruction) {
    auto opcode = write(nameOf(instruction.opcode));
    auto modes = write(spellModes(instruction.modes));
    auto inputs = write(instruction.inputs);
    auto outputs = write(instruction.outputs);
    auto scratch = write(instruction.scratch);
    auto text = write(instruction.text);
    return stored::CreateInstruction(builder, opcode, modes, inputs, outputs, scratch,
                                     instruction.target, text, instruction.origin,
                                     instruction.loop);
  }

  Offset<stored::Origin> write(const Origin &origin) {
    auto op = write(origin.op);
    auto file = write(origin.location.file);
    return stored::CreateOrigin(builder, op, file, origin.location.line, origin.location.column);
  }

  Offset<stored::Loop> write(const Loop &loop) {
    return stored::CreateLoop(builder, loop.induction, loop.parent, loop.origin);
  }

  Offset<stored::Routine> write(const Routine &routine) {
    auto name = write(routine.name);
    auto core = write(nameOf(routine.core));
    auto registers = numbers(routine.registers);
    auto parameters = numbers(routine.parameters);
    auto code = write(routine.code);
    auto loops = write(routine.loops);
    return stored::CreateRoutine(builder, name, core, registers, parameters, code, loops);
  }

  Offset<stored::Kernel> write(const Kernel &kernel) {
    return stored::CreateKernel(builder, write(kernel.name), kernel.cube, kernel.vector,
                                kernel.subBlocks);
  }

  Offset<stored::Buffer> write(const Buffer &buffer) {
    if (buffer.contents.size() + builder.GetSize() > FLATBUFFERS_MAX_BUFFER_SIZE / 2)
      throw InputError("the constants are too large for a Program file: pass them as arguments");
    auto name = write(buffer.name);
    auto contents = builder.CreateVector(reinterpret_cast<const uint8_t *>(buffer.contents.data()),
                                         buffer.contents.size());
    return stored::CreateBuffer(builder, name, buffer.origin, contents);
  }

  Offset<stored::Parameter> write(const Parameter &parameter) {
    auto name = write(parameter.name);
    auto type = write(nameOf(parameter.type));
    auto shape = numbers(parameter.shape);
    return stored::CreateParameter(builder, name, type, parameter.isBuffer, parameter.isPointer,
                                   shape, parameter.buffer);
  }

  Offset<stored::VectorRegister> write(const vf::Register &reg) {
    if (reg == vf::Register())
      return 0;
    return stored::CreateVectorRegister(builder, reg.index, write(nameOf(reg.type)), reg.lanes);
  }

  Offset<stored::VectorStep> write(const vf::Step &step) {
    auto op = write(nameOf(step.op));
    auto name = write(step.name);
    auto result = write(step.result);
    auto sources = write(step.sources);
    auto mask = write(step.mask);
    auto map = write(nameOf(step.map.kind));
    auto function = write(nameOf(step.function));
    auto rounding = write(nameOf(step.rounding));
    return stored::CreateVectorStep(
        builder, op, name, result, sources, mask, step.scalar, step.stride, step.view, step.length,
        map, step.map.factor, step.map.phase, step.map.start, function, rounding, step.barrier,
        step.saturate, step.unaligned, step.isScalar, step.isHalf, step.origin);
  }

  Offset<stored::VectorFunction> write(const vf::Code &code) {
    return stored::CreateVectorFunction(builder, code.routine, code.slots, write(code.steps));
  }

  template <typename T>
  auto write(const std::vector<T> &items)
      -> Offset<flatbuffers::Vector<decltype(write(items[0]))>> {
    std::vector<decltype(write(items[0]))> offsets;
    offsets.reserve(items.size());
    for (const T &item : items)
      offsets.push_back(write(item));
    return numbers(offsets);
  }

  template <typename T>
  Offset<flatbuffers::Vector<T>> numbers(const std::vector<T> &values) {
    return values.empty() ? 0 : builder.CreateVector(values);
  }

  flatbuffers::FlatBufferBuilder builder;
};

class Reader {
public:
  /// Tables may share strings and lists, so a small file could stand for a vast Program.
  Reader(const std::string &file, uint64_t fileBytes)
      : file(file), room(16 * fileBytes + (64 << 20)) {}

  Program read(const stored::Program *program) const {
    return {read(program->name()),
            read(program->target()),
            all<Parameter>(program->parameters()),
            all<Routine>(program->routines()),
            all<Kernel>(program->kernels()),
            all<Buffer>(program->buffers()),
            all<Origin>(program->origins()),
            all<vf::Code>(program->vector_functions()),
            read(program->launch_slots())};
  }

private:
  [[noreturn]] void refuse(const std::string &name) const {
    throw InputError(
        "the Program uses '" + name +
            "', which this Foothill does not know: it is damaged, or from a later release",
        {file});
  }

  void take(uint64_t bytes) const {
    if (bytes > room)
      throw InputError("the Program is damaged: it is far larger than its file", {file});
    room -= bytes;
  }

  std::string read(const flatbuffers::String *text) const {
    take(text ? text->size() : 0);
    return flatbuffers::GetString(text);
  }

  template <NamedEnum E>
  E named(const flatbuffers::String *name) const {
    if (std::optional<E> value = parseEnum<E>(name->string_view()))
      return *value;
    refuse(name->str());
  }

  Operand read(const stored::Operand *operand) const {
    return {named<Space>(operand->space()),
            named<DType>(operand->type()),
            operand->value(),
            operand->buffer(),
            operand->bytes(),
            operand->offset(),
            numbers<Reg>(operand->sizes()),
            numbers<Reg>(operand->strides())};
  }

  Instruction read(const stored::Instruction *instruction) const {
    Modes modes;
    for (const std::string &spelling : all<std::string>(instruction->modes()))
      if (!parseMode(spelling, modes))
        refuse(spelling);
    return {named<Opcode>(instruction->opcode()),
            modes,
            all<Operand>(instruction->inputs()),
            all<Operand>(instruction->outputs()),
            all<Operand>(instruction->scratch()),
            instruction->target(),
            read(instruction->text()),
            instruction->origin(),
            instruction->loop()};
  }

  Origin read(const stored::Origin *origin) const {
    return {read(origin->op()), {read(origin->file()), origin->line(), origin->column()}};
  }

  Loop read(const stored::Loop *loop) const {
    return {loop->induction(), loop->parent(), loop->origin()};
  }

  Routine read(const stored::Routine *routine) const {
    return {read(routine->name()),
            named<CoreKind>(routine->core()),
            numbers<uint64_t>(routine->registers()),
            numbers<Reg>(routine->parameters()),
            all<Instruction>(routine->code()),
            all<Loop>(routine->loops())};
  }

  Kernel read(const stored::Kernel *kernel) const {
    return {read(kernel->name()), kernel->cube(), kernel->vector(), kernel->sub_blocks()};
  }

  Buffer read(const stored::Buffer *buffer) const {
    return {read(buffer->name()), buffer->origin(), numbers<std::byte>(buffer->contents())};
  }

  Parameter read(const stored::Parameter *parameter) const {
    return {read(parameter->name()), named<DType>(parameter->type()),      parameter->is_buffer(),
            parameter->is_pointer(), numbers<int64_t>(parameter->shape()), parameter->buffer()};
  }

  vf::Register read(const stored::VectorRegister *reg) const {
    return reg ? vf::Register{reg->index(), named<DType>(reg->type()), reg->lanes()}
               : vf::Register();
  }

  vf::Step read(const stored::VectorStep *step) const {
    return {named<vf::Op>(step->op()),
            read(step->name()),
            read(step->result()),
            all<vf::Register>(step->sources()),
            read(step->mask()),
            step->scalar(),
            step->stride(),
            step->view(),
            step->length(),
            {named<vf::LaneMap::Kind>(step->map()), step->factor(), step->phase(), step->start()},
            named<Function>(step->function()),
            named<Rounding>(step->rounding()),
            step->barrier(),
            step->saturate(),
            step->unaligned(),
            step->is_scalar(),
            step->is_half(),
            step->origin()};
  }

  vf::Code read(const stored::VectorFunction *function) const {
    return {function->routine(), function->slots(), all<vf::Step>(function->steps())};
  }

  template <typename T, typename Stored>
  std::vector<T> all(const flatbuffers::Vector<Stored> *items) const {
    take(flatbuffers::VectorLength(items) * sizeof(T));
    std::vector<T> result;
    result.reserve(flatbuffers::VectorLength(items));
    for (flatbuffers::uoffset_t i = 0; i < flatbuffers::VectorLength(items); ++i)
      result.push_back(read(items->Get(i)));
    return result;
  }

  template <typename T, typename Stored>
  std::vector<T> numbers(const flatbuffers::Vector<Stored> *values) const {
    static_assert(sizeof(T) == sizeof(Stored) && FLATBUFFERS_LITTLEENDIAN);
    take(flatbuffers::VectorLength(values) * sizeof(T));
    std::vector<T> result(flatbuffers::VectorLength(values));
    if (!result.empty())
      std::memcpy(result.data(), values->Data(), result.size() * sizeof(T));
    return result;
  }

  const std::string &file;
  mutable uint64_t room;
};

} // namespace

bool isProgramFile(std::string_view bytes) {
  // The identifier follows an offset, whose last byte is 0, as no byte of a text is.
  return bytes.size() >= 8 && bytes[3] == 0 && stored::ProgramBufferHasIdentifier(bytes.data());
}

std::string serializeProgram(const Program &program) { return Writer().finish(program); }

Program deserializeProgram(std::string_view bytes, const std::string &file) {
  if (!isProgramFile(bytes) || bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE)
    throw InputError("this is not a Program", {file});
  // A copy, since a FlatBuffer must be aligned.
  std::vector<uint8_t> aligned(bytes.begin(), bytes.end());
  constexpr unsigned deepest = 8;
  flatbuffers::Verifier verifier(aligned.data(), aligned.size(), deepest,
                                 /*_max_tables=*/aligned.size());
  if (!stored::VerifyProgramBuffer(verifier))
    throw InputError("the Program is damaged or cut short: compile it again", {file});
  const stored::Program *root = stored::GetProgram(aligned.data());
  if (root->version() == 0 || root->version() > programFileVersion)
    throw InputError("the Program has format version " + std::to_string(root->version()) +
                         ", and this Foothill reads 1 to " + std::to_string(programFileVersion),
                     {file});
  Program program = Reader(file, bytes.size()).read(root);
  verifyProgram(program, file);
  return program;
}

} // namespace foothill
