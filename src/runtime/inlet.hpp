#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "core/ring.hpp"
#include "runtime/edge_counters.hpp"
#include "runtime/journal.hpp"
#include "zerohop/nodes.hpp"
#include "zerohop/run.hpp"

namespace zerohop {

/// Where pushed frames wait for an Input node, under the run's overflow policy.
class Inlet {
 public:
  /// Images and tensors must be in `memory`, or in any that the host reads if that is the host's.
  Inlet(std::span<const std::shared_ptr<const Stream>> streams, nodes::Input declared,
        Memory memory, const RunOptions& options, Journal& journal);

  /// Throws, and changes nothing, for a frame that the graph cannot take.
  PushStatus push(Payload payload, const PushOptions& options, Run::Timeout patience);

  /// Appends up to `most` frames, oldest first. False means that it is closed and empty.
  bool take(std::vector<Sample>& into, std::size_t most, std::chrono::nanoseconds timeout);

  /// Takes no more, and wakes those who wait to push. What is queued can still be taken.
  void close();
  /// The same, but what is queued is dropped.
  void cancel();

  const EdgeCounters& counters() const { return counters_; }

 private:
  using Queued = std::pmr::list<Sample>;

  struct Feed {
    std::shared_ptr<const Stream> stream;
    Ring<Queued::iterator> queued;
    std::int64_t offered = 0;
    double last_time = 0;
    /// A packet was dropped, so those up to the next keyframe cannot be decoded.
    bool awaits_keyframe = false;
  };

  Sample sample_of(Payload payload, const PushOptions& options) const;
  void check_place(const Sample& sample) const;
  void check_time(const Feed& feed, const PushOptions& options) const;
  void stamp(Sample& sample, Feed& feed, const PushOptions& options) const;
  bool make_room(Feed& feed, const Sample& sample);
  void count_dropped();

  nodes::Input declared_;
  Memory memory_;
  Overflow overflow_;
  Journal& journal_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::condition_variable left_;
  std::vector<Feed> feeds_;
  Queued queue_;
  EdgeCounters counters_;
  bool closed_ = false;
};

}  // namespace zerohop
