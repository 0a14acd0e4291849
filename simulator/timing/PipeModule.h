#pragma once

#include "simulator/report/Report.h"
#include "simulator/timing/SharedMemory.h"
#include "simulator/timing/Signals.h"

namespace foothill {

class CoreModule;

/// A pipe of one core: a SystemC method that keeps a clock of its own. It runs ahead of the
/// kernel's time as far as its instructions allow, and waits for the kernel only to use L2, so that
/// the cores' requests arrive there in order.
class PipeModule : public sc_core::sc_module {
public:
  PipeModule(const sc_core::sc_module_name &name, CoreModule &core, Pipe pipe);

  void wake();
  /// When everything that it has started is finished.
  Cycles endTime() const { return std::max(freeAt, doneAt); }
  Token end() const { return doneAt > freeAt ? Token{doneAt, doneBy} : Token{freeAt, freeBy}; }

  struct Totals {
    Cycles busy = 0;
    Cycles work = 0;
    uint64_t instructions = 0;
    uint64_t readBytes = 0;
    uint64_t writtenBytes = 0;
  };
  Totals totals;

protected:
  /// Does all that it can. Whatever stops it has arranged to wake it.
  virtual void advance() = 0;

  /// Holds the pipe up. Going through here lets a profile say why, and follow the critical path.
  void waitUntil(const Token &token, Stall why, const TimedInstruction &part) {
    if (token.time <= freeAt)
      return;
    if (token.time > doneAt)
      tell({TimingEvent::Kind::Stall, endTime(), token.time, token.by, why}, freeBy, part);
    freeAt = token.time;
    freeBy = token.by;
  }
  /// Tells the observers, if there are any, and returns the event's id.
  EventId tell(TimingEvent event, EventId after, const TimedInstruction &part) {
    return isObserved ? publish(event, after, part) : 0;
  }
  /// Runs a set or a wait of a flag of either kind. False if it must sleep.
  bool synchronize(const TimedInstruction &part);
  /// Whether the kernel has reached `freeAt`. If not, the pipe is woken then.
  bool reachKernelTime();
  /// Asks L2 for some rows at `freeAt`, and returns when it took them. `burst` has the response.
  Cycles request(uint64_t address, uint64_t rowBytes, bool isWrite);
  /// Counts an instruction that was in flight from `start` to `end`.
  void record(const TimedInstruction &part, Cycles start, Cycles end);

  CoreModule &core;
  const CostParameters &costs;
  const Pipe pipe;
  Cycles freeAt = 0;    ///< When it can start the next instruction.
  Cycles doneAt = 0;    ///< When all that it has started is finished.
  EventId freeBy = 0;   ///< What set `freeAt`.
  EventId doneBy = 0;   ///< What set `doneAt`.
  EventId issuedBy = 0; ///< The Issue of the instruction in hand.
  Burst &burst;

private:
  bool useMutex(const TimedInstruction &part);
  SC_HAS_PROCESS(PipeModule);
  void activate() { advance(); }
  EventId publish(TimingEvent event, EventId after, const TimedInstruction &part);

  const bool isObserved;
  sc_core::sc_event wakeUp{"wake"};
};

} // namespace foothill
