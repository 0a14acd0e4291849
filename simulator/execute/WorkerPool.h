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

  /// Takes the number of a task and that of its thread, the caller's being 0. It must not throw.
  using Task = std::function<void(size_t index, unsigned thread)>;

  /// Sets the other threads to work on the numbers below `count`, and returns at once.
  void start(size_t count, Task task);
  /// Helps with what was started, and waits for its end.
  void finish();
  void forEach(size_t taskCount, Task newTask) {
    start(taskCount, std::move(newTask));
    finish();
  }

private:
  void work(std::unique_lock<std::mutex> &lock, unsigned thread);

  unsigned threads;
  std::vector<std::thread> workers;
  std::mutex mutex;
  std::condition_variable started;
  std::condition_variable finished;
  Task task;
  size_t count = 0;
  size_t next = 0;
  size_t done = 0;
  bool closing = false;
};

} // namespace foothill::execute
