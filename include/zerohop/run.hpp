#pragma once

#include <chrono>
#include <iterator>
#include <memory>
#include <optional>

#include "zerohop/device.hpp"
#include "zerohop/sample.hpp"
#include "zerohop/stats.hpp"

namespace zerohop {

class Pipeline;

/// What happens to a frame that is pushed while its stream's queue is full.
enum class Overflow {
  /// The push waits.
  Block,
  /// The stream's oldest queued frame is dropped.
  KeepLatest,
  /// The pushed frame is dropped.
  DropIncoming,
};

struct RunOptions {
  Device device;
  MemoryMode memory = MemoryMode::Auto;
  /// The most frames in a batch, across all streams. When unset, the device decides.
  std::optional<int> batch;
  /// How long a network waits for its batch to fill.
  std::chrono::microseconds batch_timeout = std::chrono::milliseconds(50);
  /// These two concern pushed frames. Files are read only as fast as the run takes them.
  Overflow overflow = Overflow::Block;
  /// The most frames that wait for each stream.
  int queue_depth = 8;

  /// Loses no frame. These are the defaults.
  static RunOptions reliable() { return {}; }
  /// Rides out short bursts, and drops old frames under lasting overload.
  static RunOptions balanced() {
    return {.batch_timeout = std::chrono::milliseconds(10), .overflow = Overflow::KeepLatest};
  }
  /// Never waits for a batch to fill, and keeps only each stream's newest frame.
  static RunOptions real_time() {
    return {.batch_timeout = {}, .overflow = Overflow::KeepLatest, .queue_depth = 1};
  }
};

struct PushOptions {
  int stream = 0;
  /// Seconds from the stream's first frame. When unset, frames are spaced by the Input node's rate.
  std::optional<double> time;
};

enum class PushStatus {
  Queued,
  /// From try_push under Overflow::Block. The frame was not taken, and may be pushed again.
  Full,
  /// Under Overflow::DropIncoming.
  Dropped,
  /// The input was closed, or the run was stopped.
  Closed,
};

enum class PullStatus { Sample, Timeout, End };

struct Pulled {
  PullStatus status = PullStatus::End;
  /// Set when the status is Sample.
  Sample sample;
};

/// A built graph at work. Its functions may be called from any thread. Destroying it stops it.
///
/// A run that fails first delivers the results that it has; then push, pull, iteration and wait
/// throw its error.
class Run {
 public:
  using Timeout = std::optional<std::chrono::nanoseconds>;
  class Iterator;

  /// Use Graph::build.
  explicit Run(std::unique_ptr<Pipeline> pipeline);
  Run(Run&&) noexcept;
  Run& operator=(Run&&) noexcept;
  ~Run();

  /// Hands a frame to the graph's Input node. Its pixels are shared and not copied, so leave them
  /// as they are. A frame that the graph cannot take throws, and the run stays usable.
  PushStatus push(Image image, const PushOptions& options = {});
  /// The same, but it never waits.
  PushStatus try_push(Image image, const PushOptions& options = {});

  /// The next result of the graph's Output node.
  Pulled pull(Timeout timeout = std::nullopt);
  Iterator begin();
  std::default_sentinel_t end() const { return {}; }

  /// Waits for the run to end, and discards results that nobody pulls. False means a timeout.
  bool wait(Timeout timeout = std::nullopt);

  /// Reads and takes no more frames. Those queued or in flight are finished, and the run then ends.
  void close_input();
  /// Drops the frames in flight, and returns when the run has ended. Outputs stay valid.
  void stop();

  Stats stats() const;

 private:
  std::unique_ptr<Pipeline> pipeline_;
};

class Run::Iterator {
 public:
  using value_type = Sample;
  using difference_type = std::ptrdiff_t;

  explicit Iterator(Run& run) : run_(&run), current_(run.pull()) {}

  const Sample& operator*() const { return current_.sample; }
  const Sample* operator->() const { return &current_.sample; }
  Iterator& operator++() {
    current_ = run_->pull();
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const {
    return current_.status == PullStatus::End;
  }

 private:
  Run* run_;
  Pulled current_;
};

}  // namespace zerohop
