#pragma once

#include <vector>

#include "nodes/crop_batch.hpp"
#include "nodes/second_stage/track_results.hpp"

namespace zerohop::nodes {

/// Runs any number of crops through a classifier or an embedder, and brings the results to the
/// host.
class CropRunner {
 public:
  CropRunner(Queue& queue, ModelWorkspace& workspace)
      : queue_(queue),
        crops_(workspace),
        slots_{nullptr, kBatchesAhead * workspace.batch(), 0, workspace.room().detail_bytes},
        on_device_(queue.device().allocate(slots_.slots * slots_.slot_bytes(), Purpose::Device)),
        on_host_(queue.device().allocate(on_device_.size(), Purpose::Staging)) {
    results_.reserve(slots_.slots);
  }

  /// `result` must last until `finish`, by when it is set.
  void add(const Sample& frame, const Box& box, CropResult& result) {
    crops_.add(frame, box);
    results_.push_back(&result);
    if (std::ssize(results_) == slots_.slots) {
      finish();
    } else if (crops_.is_full()) {
      run_batch();
    }
  }

  /// Waits for the queue, if there is a crop.
  void finish() {
    if (results_.empty()) {
      return;
    }
    run_batch();
    queue_.copy(on_device_.slice(0, results_.size() * slots_.slot_bytes()), on_host_);
    queue_.synchronize();
    for (int index = 0; index < std::ssize(results_); ++index) {
      results_[index]->assign(*in(on_host_)[index].details.of_frame());
    }
    results_.clear();
    enqueued_ = 0;
  }

 private:
  /// So many are enqueued before the host waits for any.
  static constexpr int kBatchesAhead = 16;

  ResultSlots in(const Buffer& memory) const {
    ResultSlots slots = slots_;
    slots.data = memory.data();
    return slots;
  }

  void run_batch() { enqueued_ += crops_.run(in(on_device_), enqueued_); }

  Queue& queue_;
  CropBatch crops_;
  ResultSlots slots_;
  Buffer on_device_;
  Buffer on_host_;
  std::vector<CropResult*> results_;
  int enqueued_ = 0;
};

}  // namespace zerohop::nodes
