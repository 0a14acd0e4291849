// Flags, barriers and locks, and the ops by which a core asks about itself.

#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HIVM/Instructions.h"
#include "compiler/Emit/Emitter.h"
#include "simulator/program/Print.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace foothill;
using namespace foothill::emit;

namespace {
// The cross-core flags that the vendor's compiler sets aside for `sync_block`.
enum ReservedFlag : uint8_t {
  VectorsArrived = 10,
  CubeReleases = 11,
  AllOfVectors = 12,
  AllOfCubes = 13,
  AmongVectors = 14,
  AmongCubes = 15
};
} // namespace

Pipe RoutineEmitter::pipeOf(hivm::PipeAttr pipe) {
  if (std::optional<Pipe> known = hivm::toPipe(pipe))
    return *known;
  refuse("names " + stringifyEnum(pipe.getPipe()) + ", which no core has");
  return Pipe::S;
}

void RoutineEmitter::flag(Opcode opcode, Pipe from, Pipe to, Reg id, SyncScope scope) {
  if (code.core() == CoreKind::Host)
    refuse("cannot run on the host");
  code.append({.opcode = opcode,
               .modes = {.from = from, .to = to, .scope = scope},
               .inputs = {inRegister(id)}});
}

void RoutineEmitter::barrier(Pipe pipe) {
  if (code.core() != CoreKind::Host)
    code.append({.opcode = Opcode::Barrier, .modes = {.from = pipe}});
}

void RoutineEmitter::emitSyncBlock(hivm::SyncBlockOp op) {
  using enum hivm::SyncBlockMode;
  hivm::SyncBlockMode mode = op.getSyncBlockMode().getSyncMode();
  bool onCube = code.core() == CoreKind::Cube;
  if (mode != ALL && onCube != (mode == ALL_CUBE || mode == BARRIER_CUBE))
    return;
  if (mode == BARRIER_CUBE || mode == BARRIER_VECTOR)
    return barrier(Pipe::All);

  hivm::PipeAttr setter = onCube ? op.getTcubePipeAttr() : op.getTvectorPipeAttr();
  hivm::PipeAttr waiter = onCube ? op.getCubePipeAttr() : op.getVectorPipeAttr();
  Pipe from = setter ? pipeOf(setter) : Pipe::All;
  Pipe to = waiter ? pipeOf(waiter) : from;
  barrier(from);
  if (from == Pipe::All)
    from = onCube ? Pipe::FIX : Pipe::MTE3;
  if (to == Pipe::All)
    to = Pipe::S;
  auto meet = [&](int64_t setId, int64_t waitId, SyncScope scope) {
    flag(Opcode::CrossSet, from, to, code.constant(setId), scope);
    flag(Opcode::CrossWait, from, to, code.constant(waitId), scope);
  };

  if (mode != ALL) {
    int64_t usual = onCube ? AmongCubes : AmongVectors;
    int64_t id = op.getFlagIdAttr() ? op.getFlagIdAttr().getValue().getSExtValue() : usual;
    meet(id, id, mode == ALL_SUB_VECTOR ? SyncScope::SubBlocks : SyncScope::AllBlocks);
  } else if (!needs || !needs->isMixed) {
    int64_t id = onCube ? AllOfCubes : AllOfVectors;
    meet(id, id, SyncScope::AllBlocks);
  } else if (onCube) {
    flag(Opcode::CrossWait, from, to, code.constant(VectorsArrived));
    meet(AllOfCubes, AllOfCubes, SyncScope::AllBlocks);
    flag(Opcode::CrossSet, from, to, code.constant(CubeReleases));
  } else {
    meet(VectorsArrived, CubeReleases, SyncScope::Block);
  }
}

void RoutineEmitter::emitLock(Operation *op) {
  Value lock = op->getOperand(0);
  Operand word = element(lock, {});
  if (word.space != Space::GM || code.core() == CoreKind::Host)
    return refuse("needs a lock in global memory, on a core");
  // The vector cores of a mixed kernel take turns one by one, unless only the first gets here.
  Reg turn = code.identity(0);
  Reg turns = code.identity(1);
  if (op->hasAttr("hivm.sync_block_lock_with_subblock")) {
    turn = code.add(code.mul(turn, code.identity(3)), code.identity(2));
    turns = code.mul(turns, code.identity(3));
  }
  auto [entry, isNew] = passedLocks.try_emplace(lock);
  if (isNew)
    entry->second = code.variable();
  Reg passed = entry->second;

  auto take = [&] {
    code.append({.opcode = Opcode::Lock, .inputs = {inRegister(turn)}, .outputs = {word}});
  };
  auto release = [&] {
    barrier(Pipe::All);
    // The last turn hands back to the first, so that a lock can be taken in a loop.
    Reg next = code.apply(Function::Rem, DType::I64, {code.add(turn, code.constant(1)), turns});
    code.append({.opcode = Opcode::Unlock, .inputs = {inRegister(next)}, .outputs = {word}});
    code.assign(passed, code.constant(1));
  };
  if (isa<hivm::SyncBlockLockOp>(op))
    return take();
  if (isa<hivm::SyncBlockUnlockOp>(op))
    return release();
  code.ifThen(
      passed, [] {},
      [&] {
        take();
        release();
      });
}

static SyncScope scopeOf(hivm::SyncBlockInstrMode mode) {
  if (mode == hivm::SyncBlockInstrMode::INTER_BLOCK_SYNCHRONIZATION)
    return SyncScope::AllBlocks;
  return mode == hivm::SyncBlockInstrMode::INTER_SUBBLOCK_SYNCHRONIZATION ? SyncScope::SubBlocks
                                                                          : SyncScope::Block;
}

bool RoutineEmitter::emitSync(Operation *op) {
  auto identify = [&](unsigned position) {
    if (code.core() == CoreKind::Host)
      refuse("cannot run on the host");
    set(op->getResult(0), code.identity(position));
  };
  // Consecutive prints make one line. The last has the text around their values, the others none.
  auto printLine = [&](hivm::DebugOp last, ArrayAttr pieces) {
    Instruction line{.opcode = Opcode::Print};
    hivm::DebugOp field = last;
    for (auto [position, piece] : llvm::enumerate(pieces)) {
      if (!isa<StringAttr>(piece) || (position > 0 && !field))
        return refuse("needs strings in 'foothill.line', and a print for each gap between them");
      if (position > 0) {
        line.inputs.insert(line.inputs.begin(), get(field.getArg()));
        line.text += printedValue;
        field = dyn_cast_if_present<hivm::DebugOp>(field->getPrevNode());
      }
      line.text += cast<StringAttr>(piece).getValue();
    }
    if (!pieces.empty())
      code.append(std::move(line));
  };
  bool handled = true;
  llvm::TypeSwitch<Operation *>(op)
      .Case<hivm::SetFlagOp, hivm::WaitFlagOp>([&](auto local) {
        flag(isa<hivm::SetFlagOp>(op) ? Opcode::SetFlag : Opcode::WaitFlag,
             pipeOf(local.getSetPipe()), pipeOf(local.getWaitPipe()), reg(local.getId()));
      })
      .Case<hivm::SyncBlockSetOp, hivm::SyncBlockWaitOp>([&](auto cross) {
        Value id = cross.getDynamicFlagId();
        flag(isa<hivm::SyncBlockSetOp>(op) ? Opcode::CrossSet : Opcode::CrossWait,
             pipeOf(cross.getTpipe()), pipeOf(cross.getPipe()),
             id ? reg(id) : reg(OpFoldResult(cross.getStaticFlagIdAttr())),
             op->hasAttr(hivm::pairedAttrName) ? SyncScope::Pair
                                               : scopeOf(cross.getTsyncInstrMode()));
      })
      .Case<GetBufOp, RlsBufOp>([&](auto mutex) {
        flag(isa<GetBufOp>(op) ? Opcode::GetBuffer : Opcode::ReleaseBuffer, mutex.getPipe(),
             Pipe::S, reg(mutex.getId()));
      })
      .Case([&](hivm::PipeBarrierOp wait) { barrier(pipeOf(wait.getPipe())); })
      .Case([&](hivm::SyncBlockOp all) { emitSyncBlock(all); })
      .Case<hivm::SyncBlockLockOp, hivm::SyncBlockUnlockOp, hivm::FreeLockVarOp>(
          [&](auto) { emitLock(op); })
      .Case([&](hivm::GetBlockIdxOp) { identify(0); })
      .Case([&](hivm::GetBlockNumOp) { identify(1); })
      .Case([&](hivm::GetSubBlockIdxOp) { identify(2); })
      .Case([&](hivm::GetSubBlockNumOp) { identify(3); })
      .Case([&](hivm::DCCIOp) { code.append({.opcode = Opcode::FlushCache}); })
      .Case([&](hivm::DebugOp debug) {
        if (auto pieces = debug->getAttrOfType<ArrayAttr>("foothill.line"))
          return printLine(debug, pieces);
        code.append({.opcode = debug.getDebugtype() == "assert" ? Opcode::Assert : Opcode::Print,
                     .inputs = {get(debug.getArg())},
                     .text = debug.getPrefix().str()});
      })
      // These set up state of the real core that the model starts in.
      .Case<hivm::SetMaskNormOp, hivm::SetFFTSBaseAddrOp, hivm::SetCtrlOp, hivm::InitDebugOp,
            hivm::FinishDebugOp, hivm::AnchorOp>([](auto) {})
      .Default([&](Operation *) { handled = false; });
  return handled;
}
