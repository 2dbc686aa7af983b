#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/cpu_device.hpp"
#include "core/worker_pool.hpp"
#include "runtime/stage_context.hpp"

namespace zerohop::nodes {

/// Threads that work on a batch's streams side by side, for codecs, which take each in order.
class StreamWorkers {
 public:
  explicit StreamWorkers(const StageContext& stage)
      : queue_(stage.queue()),
        workers_(stage.facts().is_open_ended
                     ? available_cores()
                     : std::clamp(static_cast<int>(stage.streams().size()), 1, available_cores())) {
    streams_.reserve(stage.batch_size());
  }

  /// Waits for the work on the batch, and then calls `work(stream)` once for each of its streams.
  template <class Work>
  void for_each_stream(std::span<const Sample> batch, const Work& work) {
    streams_.clear();
    for (const Sample& sample : batch) {
      if (std::ranges::count(streams_, sample.stream()) == 0) {
        streams_.push_back(sample.stream());
      }
    }
    queue_.synchronize();
    workers_.for_each(static_cast<int>(streams_.size()), [&](int index, int /*worker*/) {
      queue_.device().bind_thread();
      work(streams_[index]);
    });
  }

 private:
  Queue& queue_;
  WorkerPool workers_;
  std::vector<int> streams_;
};

}  // namespace zerohop::nodes
