#pragma once

#include <cstdint>
#include <vector>

#include "core/queue.hpp"
#include "kernels/track/state.hpp"

namespace zerohop::track {

/// The host's side of a tracker, which is the same on every device: it owns the streams' memory.
class StreamTable {
 public:
  StreamTable(Queue& queue, const Tracker::Config& config);

  void start(int stream);
  /// Call it once for each job, in the order in which they will run.
  FrameJob prepare(const TrackJob& job);
  std::int64_t end(int stream);

  const Buffer& memory_of(int stream) { return running(stream).memory; }

 private:
  struct Stream {
    Buffer memory;
    bool running = false;
    bool has_frames = false;
  };

  Stream& running(int stream);

  Queue& queue_;
  Tracker::Config config_;
  Buffer last_state_;
  std::vector<Stream> streams_;
  /// Of streams that have ended. It stays for later ones, because freeing it would stall a GPU.
  std::vector<Buffer> spare_;
};

}  // namespace zerohop::track
