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

struct RunOptions {
  Device device;
  MemoryMode memory = MemoryMode::Auto;
  /// The most frames in a batch, across all streams. When unset, the device decides.
  std::optional<int> batch;
  /// How long a network waits for its batch to fill.
  std::chrono::microseconds batch_timeout = std::chrono::milliseconds(50);
};

enum class PullStatus { Sample, Timeout, End };

struct Pulled {
  PullStatus status = PullStatus::End;
  /// Set when the status is Sample.
  Sample sample;
};

/// A built graph at work. Its functions may be called from any thread. Destroying it stops it.
///
/// A run that fails first delivers the results that it has; then pull, iteration and wait throw
/// its error.
class Run {
 public:
  using Timeout = std::optional<std::chrono::nanoseconds>;
  class Iterator;

  /// Use Graph::build.
  explicit Run(std::unique_ptr<Pipeline> pipeline);
  Run(Run&&) noexcept;
  Run& operator=(Run&&) noexcept;
  ~Run();

  /// The next result of the graph's Output node.
  Pulled pull(Timeout timeout = std::nullopt);
  Iterator begin();
  std::default_sentinel_t end() const { return {}; }

  /// Waits for the run to end, and discards results that nobody pulls. False means a timeout.
  bool wait(Timeout timeout = std::nullopt);

  /// Reads no more frames. Those in flight are finished, and the run then ends.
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
