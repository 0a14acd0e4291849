#include "simulator/timing/Signals.h"

#include "simulator/timing/PipeModule.h"

#include <utility>

namespace foothill {

void Waiter::wake() {
  if (sleeper)
    std::exchange(sleeper, nullptr)->wake();
}

void Flag::set(Token token) {
  tokens.push_back(token);
  for (Waiter &waiter : waiters)
    waiter.wake();
  waiters.clear();
}

std::optional<Token> Flag::take(PipeModule &pipe) {
  if (taken == tokens.size()) {
    waiters.emplace_back().set(pipe);
    return std::nullopt;
  }
  Token token = tokens[taken++];
  if (2 * taken >= tokens.size())
    tokens.erase(tokens.begin(), tokens.begin() + std::exchange(taken, 0));
  return token;
}

void Rendezvous::arrive(unsigned member, Token token) {
  auto round = openRounds.try_emplace(sets[member]++).first;
  auto &[arrived, last] = round->second;
  if (token.time >= last.time)
    last = token;
  if (++arrived < sets.size())
    return;
  for (Flag *receiver : receivers)
    receiver->set(last);
  openRounds.erase(round);
}

std::optional<Token> TicketLock::acquire(uint64_t ticket, PipeModule &pipe) {
  if (ticket == serving)
    return since;
  waiters.emplace(ticket, Waiter())->second.set(pipe);
  return std::nullopt;
}

void TicketLock::release(uint64_t nextTicket, Token token) {
  serving = nextTicket;
  since = token;
  while (auto waiter = waiters.extract(serving))
    waiter.mapped().wake();
}

bool TicketLock::admitLowest() {
  if (waiters.empty())
    return false;
  release(waiters.begin()->first, since);
  return true;
}

} // namespace foothill
