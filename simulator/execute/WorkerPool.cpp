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

void WorkerPool::work(std::unique_lock<std::mutex> &lock) {
  while (next < count) {
    size_t index = next++;
    lock.unlock();
    (*task)(index);
    lock.lock();
    if (++done == count)
      finished.notify_one();
  }
}

void WorkerPool::forEach(size_t taskCount, const std::function<void(size_t)> &newTask) {
  while (workers.size() + 1 < std::min<size_t>(threads, taskCount))
    workers.emplace_back([this] {
      std::unique_lock lock(mutex);
      while (!closing) {
        work(lock);
        started.wait(lock, [&] { return closing || next < count; });
      }
    });
  std::unique_lock lock(mutex);
  task = &newTask;
  count = taskCount;
  next = done = 0;
  if (count > 1)
    started.notify_all();
  work(lock);
  finished.wait(lock, [&] { return done == count; });
}

} // namespace foothill::execute
