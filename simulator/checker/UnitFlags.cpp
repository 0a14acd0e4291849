#include "simulator/checker/UnitFlags.h"

namespace foothill::checker {
namespace {

constexpr int64_t unitBytes = 512;
/// Both sides take whole fractals.
constexpr int64_t fractalBytes = 1024;

enum Misuse : uint8_t { Hang, LeftRaised };

} // namespace

void UnitFlags::addUnits(const View &accumulator) {
  boxes.clear();
  appendBitBoxes(accumulator, boxes);
  const auto base = static_cast<int64_t>(accumulator.value);
  forEachByteBox(boxes, [&](const Box &box) {
    for (int64_t row = 0; row < box.rows; ++row) {
      const Range bytes = box.row(row);
      for (int64_t at = bytes.begin - (bytes.begin - base) % fractalBytes; at < bytes.end;
           at += fractalBytes)
        units.insert(units.end(), {at / unitBytes, at / unitBytes + 1});
    }
  });
}

void UnitFlags::reportHang(const Site &site, const Site *raiser) {
  misused = true;
  Finding *finding = findings.add(site, {.kind = FindingKind::FlagMisuse, .variant = Hang});
  if (!finding)
    return;
  finding->message =
      concat(findings.opName(*site.instruction), " waits for unit flags that ",
             raiser ? "no fixpipe has lowered" : "no product has raised", ", so the core can hang");
  finding->notes = {findings.note(site, "awaited", raiser ? Pipe::M : Pipe::FIX)};
  if (raiser)
    finding->notes.push_back(findings.note(*raiser, "raised", Pipe::M));
  finding->fix = "use ENABLED_WITH_UPDATE on the last product of a sum and on a fixpipe of the "
                 "same extents, and ENABLED_WITHOUT_UPDATE on the products before";
}

void UnitFlags::checkIssue(const Issued &issued, const Site &site) {
  const Modes &modes = issued.modes();
  const bool isProduct = issued.opcode() == Opcode::Mmad;
  if (misused || (!isProduct && issued.opcode() != Opcode::Fixpipe) ||
      (isProduct && modes.keepsUnitFlag && raised == 0))
    return;
  addUnits(isProduct ? issued.outputs[0] : issued.inputs[0]);
  // The halves of a dual fixpipe are one instruction on the chip.
  if (modes.dual && modes.subBlock == 0)
    return;
  for (int64_t unit : units) {
    if (raisers.size() <= unit)
      raisers.resize(unit + 1);
    if ((raisers[unit].instruction != nullptr) == isProduct)
      return reportHang(site, isProduct ? &raisers[unit] : nullptr);
  }
  if (modes.keepsUnitFlag)
    units.clear();
  for (int64_t unit : units) {
    raised += isProduct - (raisers[unit].instruction != nullptr);
    raisers[unit] = isProduct ? site : Site();
  }
  units.clear();
}

void UnitFlags::finishBlock() {
  if (raised != 0 && !misused) {
    const Site &site = *std::ranges::find_if(raisers, &Site::instruction);
    if (Finding *finding =
            findings.add(site, {.kind = FindingKind::FlagMisuse, .variant = LeftRaised})) {
      finding->message = "unit flags are still raised when the block ends, so a product of the "
                         "next kernel can hang";
      finding->notes = {findings.note(site, "raised", Pipe::M)};
      finding->fix = "drain all that the product wrote with a fixpipe that is ENABLED_WITH_UPDATE";
    }
  }
  if (std::exchange(raised, 0) != 0)
    raisers.clear();
  units.clear();
  misused = false;
}

} // namespace foothill::checker
