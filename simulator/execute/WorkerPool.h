#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace foothill::execute {

/// Host threads that start when they are first needed.
class WorkerPool {
public:
  /// `threads` counts the caller's.
  explicit WorkerPool(unsigned threads) : threads(threads) {}
  ~WorkerPool();

  /// Calls `task`, which must not throw, on each number below `count`, and waits for all.
  void forEach(size_t count, const std::function<void(size_t)> &task);

private:
  void work(std::unique_lock<std::mutex> &lock);

  unsigned threads;
  std::vector<std::thread> workers;
  std::mutex mutex;
  std::condition_variable started;
  std::condition_variable finished;
  const std::function<void(size_t)> *task = nullptr;
  size_t count = 0;
  size_t next = 0;
  size_t done = 0;
  bool closing = false;
};

} // namespace foothill::execute
