#include "core/worker_pool.hpp"

#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "zerohop/error.hpp"

namespace zerohop {

WorkerPool::WorkerPool(int workers) {
  try {
    for (int worker = 1; worker < workers; ++worker) {
      threads_.emplace_back([this, worker] { serve(worker); });
    }
  } catch (const std::system_error& failure) {
    // No destructor will, and those that did start are about to be joined.
    dismiss();
    throw Error("resource.threads", fmt::format("cannot start a thread ({})", failure.what()),
                "raise the limit on threads, or use fewer streams");
  }
}

WorkerPool::~WorkerPool() {
  dismiss();
}

void WorkerPool::dismiss() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  work_arrived_.notify_all();
}

void WorkerPool::run(int count, const Body& body) {
  std::unique_lock lock(mutex_);
  body_ = &body;
  count_ = count;
  next_ = 0;
  unfinished_ = count;
  if (count > 1) {
    work_arrived_.notify_all();
  }
  take_items(0, lock);
  work_done_.wait(lock, [this] { return unfinished_ == 0; });
  if (failure_) {
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }
}

void WorkerPool::serve(int worker) {
  std::unique_lock lock(mutex_);
  while (!closing_) {
    take_items(worker, lock);
    work_arrived_.wait(lock, [this] { return closing_ || next_ < count_; });
  }
}

void WorkerPool::take_items(int worker, std::unique_lock<std::mutex>& lock) {
  while (next_ < count_) {
    const int item = next_++;
    std::exception_ptr failure;
    lock.unlock();
    try {
      (*body_)(item, worker);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (failure && !failure_) {
      failure_ = std::move(failure);
    }
    if (--unfinished_ == 0) {
      work_done_.notify_one();
    }
  }
}

}  // namespace zerohop
