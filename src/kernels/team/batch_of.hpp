#pragma once

#include <memory>
#include <vector>

#include "kernels/team/teams.hpp"

namespace zerohop {

/// Enqueues a kind of job for each item of a batch.
template <class Job>
class BatchOf {
 public:
  BatchOf(Queue& queue, int batch) : teams_(make_on<Teams<Job>>(queue)) { jobs_.reserve(batch); }

  template <class JobFor>
  void enqueue(std::size_t items, const JobFor& job_for) {
    jobs_.clear();
    for (std::size_t item = 0; item < items; ++item) {
      jobs_.push_back(job_for(static_cast<int>(item)));
    }
    teams_->enqueue(jobs_);
  }

 private:
  std::unique_ptr<Teams<Job>> teams_;
  std::vector<Job> jobs_;
};

/// Device memory with as many values for each item of a batch.
template <class T>
class ForEachItem {
 public:
  ForEachItem(Queue& queue, int batch, std::size_t count)
      : count_(count),
        memory_(queue.device().allocate(batch * count * sizeof(T), Purpose::Device)) {}

  T* operator[](int item) const { return memory_.as<T>() + item * count_; }

 private:
  std::size_t count_;
  Buffer memory_;
};

}  // namespace zerohop
