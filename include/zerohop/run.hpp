#pragma once

#include <chrono>
#include <filesystem>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "zerohop/device.hpp"
#include "zerohop/live.hpp"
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
  Devices device;
  MemoryMode memory = MemoryMode::Auto;
  /// The most frames in one device's batch, across its streams. When unset, the device decides.
  std::optional<int> batch;
  /// How long a network waits for its batch to fill.
  std::chrono::microseconds batch_timeout = std::chrono::milliseconds(50);
  /// For pushed frames. Files are read only as fast as the run takes them, and cameras keep their
  /// newest.
  Overflow overflow = Overflow::Block;
  /// The most frames that wait for each stream.
  int queue_depth = 8;
  /// When no frame has moved for this long, the run finds out why. See Stats::stall.
  std::chrono::microseconds stall_timeout = std::chrono::seconds(10);
  /// Where to write a timeline that Perfetto opens. Empty writes none.
  std::filesystem::path trace;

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

/// One frame for an Input node, of the kind that the node declares.
using Payload = std::variant<Image, Tensors, Packet>;

struct PushOptions {
  /// Counted from 0 within the Input node.
  int stream = 0;
  /// Seconds from the stream's first frame. When unset, frames are spaced by the Input node's rate.
  /// A packet's is the time at which it is shown.
  std::optional<double> time;
  /// The Input node's name, where the graph has several.
  std::string input;
  Attributes attributes;
  /// The part of an image to work on, as Sample::crop takes it.
  std::optional<Box> region;
};

enum class PushStatus {
  Queued,
  /// From try_push under Overflow::Block. The frame was not taken, and may be pushed again.
  Full,
  /// Under Overflow::DropIncoming, or a packet that needs one that was dropped.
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

struct PulledTensors {
  PullStatus status = PullStatus::End;
  Tensors tensors;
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

  /// Hands a frame to an Input node. Its memory is shared and not copied, so leave it
  /// as it is. A frame that the graph cannot take throws, and the run stays usable.
  PushStatus push(Payload payload, const PushOptions& options = {});
  /// The same, but it waits no longer than `patience`.
  PushStatus try_push(Payload payload, const PushOptions& options = {},
                      std::chrono::nanoseconds patience = {});

  /// The next result of the graph's only Output node, or of the one named. Pull from each: results
  /// that nobody takes hold the whole run back.
  Pulled pull(Timeout timeout = std::nullopt);
  Pulled pull(std::string_view output, Timeout timeout = std::nullopt);
  /// The same, for a result's tensors alone.
  PulledTensors pull_tensors(Timeout timeout = std::nullopt);
  PulledTensors pull_tensors(std::string_view output, Timeout timeout = std::nullopt);
  Iterator begin();
  std::default_sentinel_t end() const { return {}; }

  /// Waits for the run to end. Meanwhile it discards the results of each output that no other
  /// thread has pulled from. False means a timeout.
  bool wait(Timeout timeout = std::nullopt);

  /// Gives the graph's VideoInput node one more stream, and returns its name. The node must have a
  /// camera or one of its LiveOptions set. A stream that it cannot take throws, and the run goes
  /// on.
  std::string add_stream(const LiveStream& stream);
  /// Its frames that are in flight are finished.
  void remove_stream(std::string_view name);
  /// Replaces the regions of the graph's Count node. Those that keep their names keep their totals.
  void set_regions(const Regions& regions);

  /// Reads and takes no more frames. Those queued or in flight are finished, and the run then ends.
  void close_input();
  /// The same for one source. The others go on.
  void close_input(std::string_view source);
  /// Drops the frames in flight, and returns when the run has ended. Outputs stay valid. One of the
  /// run's own nodes may call it too, and then it returns at once.
  void stop();

  Stats stats() const;
  /// How many warnings and errors `stats` would hold. It is cheap enough to poll.
  std::size_t problem_count() const;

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
    // Its loan must be back before the next is asked for.
    current_ = {};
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
