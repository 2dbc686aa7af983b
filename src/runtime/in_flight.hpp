#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <thread>
#include <vector>

#include "core/bounded_queue.hpp"
#include "core/device_context.hpp"
#include "core/pool.hpp"
#include "runtime/journal.hpp"

namespace zerohop {

/// A stage's batches from the moment that work is enqueued on them until the device is done. It
/// keeps their buffers alive, bounds how far the host runs ahead, and times them.
class InFlight {
 public:
  struct Config {
    std::string node;
    int batch_size = 1;
    /// The most fences that the next stages may hold at a time.
    int fences_downstream = 0;
    /// Frames count as finished when they leave this stage.
    bool is_last = false;
  };

  InFlight(Queue& queue, Journal& journal, Config config);
  ~InFlight();
  InFlight(const InFlight&) = delete;
  InFlight& operator=(const InFlight&) = delete;

  /// Sleeps until there is room for another batch, and begins it, unless one is begun.
  void begin();
  /// The batch's time from here to the next mark, or to its end, belongs to the journal's `step`.
  void mark(int step);
  void hold_input(Sample& sample);
  void hold_output(const Sample& sample);
  void hold_scratch(const Buffer& buffer) { current_->scratch.push_back(buffer); }
  /// Returns the fence after which the batch's results may be used; null if they are ready now.
  std::shared_ptr<const Fence> end(int frames);

  /// Waits for the device and releases every batch, one that was begun and not ended too.
  void drain();
  /// The device has yet to finish a batch. Any thread may ask.
  bool is_busy() const { return submitted_count_ > 0; }

 private:
  struct Batch {
    std::vector<Sample> held;
    std::vector<Buffer> scratch;
    std::vector<std::chrono::steady_clock::time_point> entered_at;
    std::vector<std::unique_ptr<Fence>> marks;
    std::vector<int> steps;
    std::shared_ptr<const Fence> done;
    int frames = 0;
  };

  static std::vector<Batch> make_batches(DeviceContext& device, int batch_size);
  void record_times(const Batch& batch);
  void retire(Batch& batch);
  void retire_in_order();

  Queue& queue_;
  Journal& journal_;
  Config config_;
  bool asynchronous_;
  Pool<std::unique_ptr<Fence>> fences_;
  Pool<Batch> batches_;
  std::shared_ptr<Batch> current_;
  BoundedQueue<std::shared_ptr<Batch>> submitted_;
  std::atomic<int> submitted_count_ = 0;
  /// A thread of its own, because an idle stage must still return buffers that others wait for.
  std::jthread retirer_;
};

}  // namespace zerohop
