#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "zerohop/graph.hpp"

namespace zerohop::server {

/// Annotated JPEGs of the streams that someone is watching. No other frame is drawn or encoded.
class Pictures {
 public:
  struct Picture {
    int stream = 0;
    std::shared_ptr<const std::string> jpeg;
  };

  /// While it lives, its streams are watched.
  class Watch {
   public:
    Watch(Pictures& pictures, std::vector<int> streams);
    ~Watch();
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;

    /// The newest of each stream that has a new one. It sleeps until one has, or for so long.
    std::vector<Picture> next(std::chrono::milliseconds timeout);

   private:
    Pictures& pictures_;
    std::vector<int> streams_;
    std::uint64_t seen_;
  };

  /// A branch for samples that have images. It must not outlive this object. Larger images are
  /// shrunk to `largest`.
  Graph branch(std::optional<Size> largest, bool has_objects);
  std::uint64_t encoded() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Watched {
    int watchers = 0;
    Clock::time_point due;
    std::shared_ptr<const std::string> jpeg;
    std::uint64_t number = 0;
  };

  bool is_wanted(const Sample& sample, int most_a_second);
  void store(const Sample& sample);

  mutable std::mutex mutex_;
  std::condition_variable stored_;
  std::map<int, Watched> streams_;
  int under_way_ = 0;
  std::uint64_t encoded_ = 0;
};

}  // namespace zerohop::server
