#include "tools/compat/CallbackLibrary.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm::ELF;

namespace foothill::cli {
namespace {

#if defined(__x86_64__)
constexpr uint16_t machine = EM_X86_64;
#elif defined(__AARCH64EL__)
constexpr uint16_t machine = EM_AARCH64;
#else
constexpr uint16_t machine = EM_NONE;
#endif

/// The largest page of either host.
constexpr uint64_t pageBytes = 0x10000;
constexpr size_t segmentCount = 4;

/// Appends to an image at the next multiple of 8 bytes, and gives that offset.
template <typename Range>
uint64_t append(std::string &image, const Range &items) {
  uint64_t offset = llvm::alignTo(image.size(), 8);
  image.resize(offset);
  image.append(reinterpret_cast<const char *>(std::data(items)),
               std::size(items) * sizeof(*std::data(items)));
  return offset;
}

/// Code that returns the 8 bytes that follow it.
std::array<uint64_t, 2> functionReturning(int64_t value) {
  constexpr uint64_t onX86 = 0xC3'00000001'058B48; // mov rax, [rip + 1]; ret
  constexpr uint64_t onArm = 0xD65F03C0'58000040;  // ldr x0, . + 8; ret
  return {machine == EM_X86_64 ? onX86 : onArm, static_cast<uint64_t>(value)};
}

Elf64_Ehdr fileHeader() {
  Elf64_Ehdr header{.e_type = ET_DYN,
                    .e_machine = machine,
                    .e_version = EV_CURRENT,
                    .e_phoff = sizeof(Elf64_Ehdr),
                    .e_ehsize = sizeof(Elf64_Ehdr),
                    .e_phentsize = sizeof(Elf64_Phdr),
                    .e_phnum = segmentCount};
  std::copy_n(ElfMagic, EI_CLASS, header.e_ident);
  header.e_ident[EI_CLASS] = ELFCLASS64;
  header.e_ident[EI_DATA] = ELFDATA2LSB;
  header.e_ident[EI_VERSION] = EV_CURRENT;
  return header;
}

} // namespace

std::optional<std::string> buildCallbackLibrary(const std::map<std::string, int64_t> &functions) {
  if (machine == EM_NONE)
    return std::nullopt;
  std::string image(sizeof(Elf64_Ehdr) + segmentCount * sizeof(Elf64_Phdr), '\0');
  std::string names(1, '\0');
  std::vector<Elf64_Sym> symbols(1);
  // One bucket, whose chain runs from the last symbol to the first.
  auto count = static_cast<uint32_t>(functions.size());
  std::vector<uint32_t> hash = {1, count + 1, count, STN_UNDEF};
  for (const auto &[name, value] : functions) {
    hash.push_back(symbols.size() - 1);
    // Any section will do that is neither undefined nor absolute.
    Elf64_Sym &symbol = symbols.emplace_back(Elf64_Sym{.st_shndx = 1});
    symbol.setBindingAndType(STB_GLOBAL, STT_FUNC);
    symbol.st_name = names.size();
    symbol.st_value = append(image, functionReturning(value));
    names += name + '\0';
  }
  Elf64_Dyn table[] = {{DT_HASH, {append(image, hash)}},    {DT_SYMTAB, {append(image, symbols)}},
                       {DT_STRTAB, {append(image, names)}}, {DT_STRSZ, {names.size()}},
                       {DT_SYMENT, {sizeof(Elf64_Sym)}},    {DT_NULL, {0}}};

  // The loader writes to the table, so that has a page of its own.
  uint64_t offset = append(image, table), size = sizeof(table);
  uint64_t address = llvm::alignTo(offset, pageBytes) + offset;
  Elf64_Phdr segments[segmentCount] = {
      {PT_LOAD, PF_R | PF_X, 0, 0, 0, offset, offset, pageBytes},
      {PT_LOAD, PF_R | PF_W, offset, address, address, size, size, pageBytes},
      {PT_DYNAMIC, PF_R | PF_W, offset, address, address, size, size, 8},
      {PT_GNU_STACK, PF_R | PF_W}};
  std::string headers;
  append(headers, std::array{fileHeader()});
  append(headers, segments);
  return image.replace(0, headers.size(), headers);
}

} // namespace foothill::cli
