#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "media/ffmpeg.hpp"

namespace zerohop {

/// Keeps a video's sound, from when its packets are read until their frames have been through the
/// run. Each listener gets all of it. Any thread may use it.
class SoundTrack {
 public:
  SoundTrack(const AVStream& track, int listeners);

  const AVCodecParameters& parameters() const { return *parameters_; }
  AVRational time_base() const { return time_base_; }

  // For the reader.

  void add(const AVPacket& packet);
  /// With each frame: the timestamp, in seconds, that stands for the video's time 0.
  void follow(double origin);
  void end_video(double last_time);

  // For the listeners.

  /// Gives a listener its number.
  int listen();
  /// The next packet that starts by `time`, stamped in the video's time. Null if there is none yet.
  av::Owned<AVPacket> take(int listener, double time);
  bool is_last_frame(double time) const;

 private:
  struct Waiting {
    av::Owned<AVPacket> packet;
    /// How often the sound's clock had restarted by then.
    std::size_t era = 0;
  };

  struct Listener {
    std::deque<Waiting> waiting;
    std::size_t bytes = 0;
    /// What is added to the timestamps of `era`.
    std::optional<std::size_t> era;
    std::int64_t shift = 0;
    /// Where the sound that it took ends.
    std::int64_t end = 0;

    av::Owned<AVPacket> pop();
  };

  bool enter_era(Listener& listener, double time) const;
  std::int64_t ticks_in(double seconds) const;

  av::Owned<AVCodecParameters> parameters_;
  AVRational time_base_;

  mutable std::mutex mutex_;
  std::vector<Listener> listeners_;
  int numbers_given_ = 0;
  /// One for each era of the video.
  std::vector<double> origins_;
  std::optional<double> last_time_;
  std::size_t era_ = 0;
  /// Of the latest packet.
  std::optional<std::int64_t> start_;
  std::int64_t end_ = 0;
};

}  // namespace zerohop
