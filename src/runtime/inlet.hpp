#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/journal.hpp"
#include "zerohop/run.hpp"

namespace zerohop {

/// Where pushed frames wait for the graph's source. It is the only place that overflow drops one.
class Inlet {
 public:
  Inlet(std::span<const std::shared_ptr<const Stream>> streams, Size max_size,
        const RunOptions& options, Journal& journal);

  /// Throws, and changes nothing, for a frame that the graph cannot take.
  PushStatus push(Image image, const PushOptions& options, bool may_wait);

  /// Appends up to `most` frames, oldest first. False means that it is closed and empty.
  bool take(std::vector<Sample>& into, std::size_t most, std::chrono::nanoseconds timeout);

  /// Takes no more, and wakes those who wait to push. What is queued can still be taken.
  void close();

 private:
  struct Lane {
    std::shared_ptr<const Stream> stream;
    std::int64_t offered = 0;
    double last_time = 0;
    int queued = 0;
  };

  Lane& lane_for(const Image& image, const PushOptions& options);
  static Sample next_sample(Lane& lane, Image image, const PushOptions& options);

  Size max_size_;
  Overflow overflow_;
  int depth_;
  Journal& journal_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Lane> lanes_;
  std::vector<Sample> queue_;
  bool closed_ = false;
};

}  // namespace zerohop
