#include "tools/foothill/LoopKernel.h"

#include "compiler/Support/Halves.h"
#include "simulator/report/Text.h"

#include <algorithm>

namespace foothill::cli {
namespace {

std::string memref(const std::string &form, const std::string &space) {
  return concat("memref<", form, ", #hivm.address_space<", space, ">>");
}

} // namespace

std::string LoopKernel::define(std::string &where, const std::string &indent,
                               const std::string &op) {
  std::string name = concat("%v", values++);
  where += concat(indent, name, " = ", op, "\n");
  return name;
}

LoopKernel::Value LoopKernel::constant(int64_t value, const std::string &type) {
  return {define(setUp, "  ", concat("arith.constant ", value, " : ", type)), type};
}

LoopKernel::Value LoopKernel::local(const std::string &space, int64_t address,
                                    const std::vector<int64_t> &shape, const std::string &element) {
  std::string form;
  for (int64_t extent : shape)
    form += concat(extent, "x");
  std::string type = memref(form + element, space), start = constant(address, "i64").name;
  return {define(setUp, "  ", concat("hivm.hir.pointer_cast(", start, ") : ", type)), type};
}

LoopKernel::Value LoopKernel::fractal(const std::string &space, int64_t address, int64_t rows,
                                      int64_t columns, const std::string &element) {
  int64_t width = space == "cc" || element == "f16" ? 16 : element == "i8" ? 32 : 8;
  return local(space, address, {columns / width, rows / 16, 16, width}, element);
}

LoopKernel::Value LoopKernel::global(const Window &window) {
  auto [rows, columns, pitch, perTrip, perBlock] = window;
  pitch = std::max(pitch, columns);
  elements = std::max(elements, (trips - 1) * perTrip + (blocks - 1) * perBlock + rows * pitch);
  std::string at = define(body, "    ",
                          concat("affine.apply affine_map<()[i, b] -> (i * ", perTrip, " + b * ",
                                 perBlock, ")>()[%trip, %block]"));
  std::string type =
      memref(concat(rows, "x", columns, "xf16, strided<[", pitch, ", 1], offset: ?>"), "gm");
  return {
      define(body, "    ",
             concat("memref.reinterpret_cast %buffer to offset: [", at, "], sizes: [", rows, ", ",
                    columns, "], strides: [", pitch, ", 1]\n        : !buffer to ", type)),
      type};
}

void LoopKernel::line(const std::string &text) { body += "    " + text + "\n"; }

void LoopKernel::op(const std::string &name, const std::vector<Value> &inputs, const Value &output,
                    const std::string &after) {
  std::string names, types;
  for (const Value &input : inputs) {
    names += (names.empty() ? "" : ", ") + input.name;
    types += (types.empty() ? "" : ", ") + input.type;
  }
  line(concat("hivm.hir.", name, " ins(", names, " : ", types, ")\n        outs(", output.name,
              " : ", output.type, ")", after.empty() ? "" : " ", after));
}

void LoopKernel::barrier(Pipe pipe) { line(concat("hivm.hir.pipe_barrier[<PIPE_", pipe, ">]")); }

void LoopKernel::order(Pipe from, Pipe to) {
  for (const char *action : {"set", "wait"})
    line(concat("hivm.hir.", action, "_flag[<PIPE_", from, ">, <PIPE_", to, ">, <EVENT_ID0>]"));
}

std::string LoopKernel::text(const std::string &name, bool isHalf) const {
  bool isCube = core == CoreKind::Cube;
  std::string text;
  if (!isHalf || isCube)
    text = concat("!buffer = ", memref(concat(elements, "xf16"), "gm"), "\n");
  text += concat("func.func @",
                 isHalf ? halfName(name, isCube ? CoreKind::Cube : CoreKind::Vector) : name, "(",
                 isHalf ? "%ffts: i64 {hacc.arg_type = #hacc.arg_type<ffts_base_address>}, " : "",
                 "%buffer: !buffer)\n    attributes {hacc.entry, hacc.function_kind = ",
                 "#hacc.function_kind<DEVICE>,\n                hivm.func_core_type = ",
                 "#hivm.func_core_type<", isCube ? "AIC" : "AIV", ">",
                 isHalf ? ", hivm.part_of_mix} {\n  hivm.hir.set_ffts_base_addr %ffts\n" : "} {\n");
  if (!body.empty())
    text += concat("  %zero = arith.constant 0 : index\n  %one = arith.constant 1 : index\n",
                   "  %trips = arith.constant ", trips, " : index\n",
                   "  %number = hivm.hir.get_block_idx -> i64\n",
                   "  %block = arith.index_cast %number : i64 to index\n", setUp,
                   "  scf.for %trip = %zero to %trips step %one {\n", body, "  }\n");
  return text + "  hivm.hir.pipe_barrier[<PIPE_ALL>]\n  return\n}\n";
}

} // namespace foothill::cli
