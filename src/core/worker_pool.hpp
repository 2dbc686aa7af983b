#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace zerohop {

/// Threads that share out the items of one loop at a time, without using the heap.
class WorkerPool {
 public:
  /// The caller of for_each is worker 0.
  explicit WorkerPool(int workers);
  ~WorkerPool();
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;

  int size() const { return static_cast<int>(threads_.size()) + 1; }

  /// Calls `body(item, worker)` for each item in [0, count). Returns when all calls have, and
  /// then throws the first exception that any threw.
  template <class Body>
  void for_each(int count, const Body& body) {
    run(count, std::cref(body));
  }

 private:
  using Body = std::function<void(int, int)>;

  void run(int count, const Body& body);
  void dismiss();
  void serve(int worker);
  void take_items(int worker, std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::condition_variable work_done_;
  const Body* body_ = nullptr;
  int count_ = 0;
  int next_ = 0;
  int unfinished_ = 0;
  std::exception_ptr failure_;
  bool closing_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace zerohop
