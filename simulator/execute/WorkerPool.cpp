#include "simulator/execute/WorkerPool.h"

namespace foothill::execute {

WorkerPool::~WorkerPool() {
  {
    std::lock_guard lock(mutex);
    closing = true;
  }
  started.notify_all();
  for (std::thread &worker : workers)
    worker.join();
}

void WorkerPool::work(std::unique_lock<std::mutex> &lock, unsigned thread) {
  while (next < count) {
    size_t index = next++;
    lock.unlock();
    task(index, thread);
    lock.lock();
    if (++done == count)
      finished.notify_one();
  }
}

void WorkerPool::start(size_t taskCount, Task newTask) {
  while (workers.size() + 1 < std::min<size_t>(threads, taskCount))
    workers.emplace_back([this, thread = workers.size() + 1] {
      std::unique_lock lock(mutex);
      while (!closing) {
        work(lock, thread);
        started.wait(lock, [&] { return closing || next < count; });
      }
    });
  std::unique_lock lock(mutex);
  task = std::move(newTask);
  count = taskCount;
  next = done = 0;
  if (count > 1)
    started.notify_all();
}

void WorkerPool::finish() {
  std::unique_lock lock(mutex);
  work(lock, 0);
  finished.wait(lock, [&] { return done == count; });
}

} // namespace foothill::execute
