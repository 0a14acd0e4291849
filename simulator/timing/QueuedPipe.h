#pragma once

#include "simulator/timing/PipeModule.h"

namespace foothill {

/// Any pipe but the scalar unit: a bounded queue, and an engine that starts its entries in order.
class QueuedPipe final : public PipeModule {
public:
  QueuedPipe(const sc_core::sc_module_name &name, CoreModule &core, Pipe pipe);

  /// When the queue has room for one more. If that is not yet known, `issuer` is woken once it is.
  std::optional<Token> roomAt(PipeModule &issuer);
  void push(const TimedInstruction &part, Token issued, EventId issue);
  /// Whether the queue is empty. If not, `issuer` is woken once it is.
  bool drain(PipeModule &issuer);

private:
  struct Entry {
    TimedInstruction part;
    Cycles time = 0; ///< When it was issued; once it has started, when that was.
    EventId by = 0;  ///< What set that time.
    EventId issue = 0;
    UnitFlag *unitFlag = nullptr;
    uint64_t turn = 0; ///< At the unit flag.
  };

  void advance() override;
  /// These return false if the pipe must sleep.
  bool begin(Entry &entry);
  bool execute(Entry &entry);
  bool transfer(const TimedInstruction &part);

  /// Holds the pipe for the burst that it has just requested, which L2 takes by `taken`.
  void read(uint64_t address, uint64_t rowBytes, Cycles portCycles, Cycles taken);

  std::vector<Entry> queue; ///< A ring, which grows to its depth as it is used.
  size_t head = 0;
  size_t tail = 0;
  size_t waiting = 0;
  bool isIdle = false;
  bool hasBegun = false;   ///< Of the entry at the head.
  uint64_t bytesMoved = 0; ///< Likewise.
  Cycles arrival = 0;      ///< Of the last of those bytes.
  Waiter forRoom;
  Waiter forDrain;
};

} // namespace foothill
