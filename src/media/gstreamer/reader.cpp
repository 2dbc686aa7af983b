#include "media/gstreamer/reader.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "core/back_off.hpp"
#include "core/image_layout.hpp"
#include "core/stopwatch.hpp"
#include "media/gstreamer/bridge.hpp"

namespace zerohop::gst {
namespace {

/// The longest that a stop goes unheeded.
constexpr Patience kLongestWait(50);

class Reader final : public FrameReader {
 public:
  Reader(std::string launch, const LiveOptions& options, LiveHost& host)
      : launch_(std::move(launch)),
        options_(options),
        host_(host),
        source_(bridge().open_source(launch_, options.realtime)),
        is_live_(source_->is_live()),
        stream_(source_->describe(
            std::chrono::duration_cast<Patience>(duration_of(options.timeout_seconds)))) {
    stream_.expected_frames = options.loop ? 0 : stream_.expected_frames;
    host_.update([&](StreamStats& stats) { stats.is_camera = is_live_; });
    host_.chose_decoder("gstreamer", bridge().version());
  }

  Stream describe() const override { return stream_; }

  std::optional<Frame> read() override {
    while (!host_.stopping().stop_requested()) {
      try {
        if (!source_) {
          source_ = bridge().open_source(launch_, options_.realtime);
        }
        if (const std::optional<Picture> picture = await_picture()) {
          if (std::optional<Frame> frame = import(*picture)) {
            return frame;
          }
        } else if (options_.loop && origin_) {
          close();
        } else {
          break;
        }
      } catch (const Error& error) {
        // One that has never worked is more likely misspelt than away.
        if (!is_live_ || !is_fault_of_input(error) || !(ticks_ >= 0 || options_.stays_open)) {
          throw;
        }
        retry_after(error);
      }
    }
    return std::nullopt;
  }

 private:
  /// Empty at the end, and after a stop.
  std::optional<Picture> await_picture() {
    for (const Stopwatch silence; !host_.stopping().stop_requested();) {
      if (std::optional<Picture> picture = source_->pull(kLongestWait)) {
        return picture;
      }
      if (source_->has_ended()) {
        break;
      }
      if (is_live_ && silence.seconds() > options_.timeout_seconds) {
        throw Error("io.gstreamer",
                    fmt::format("'{}' gave no frame for {} s", shown_, options_.timeout_seconds),
                    "check the camera, or allow a longer timeout");
      }
    }
    return std::nullopt;
  }

  void close() {
    source_ = nullptr;
    origin_.reset();
  }

  void retry_after(const Error& error) {
    close();
    host_.release_memory();
    host_.update([&](StreamStats& stats) {
      stats.state = StreamState::Retrying;
      stats.problem = error.what();
    });
    back_off_.pause(host_.stopping());
  }

  /// Times are the pipeline's own, from its first frame on. A new pipeline goes on from the last.
  double time_of(const Picture& picture) {
    const auto ticks_in = [](double seconds) { return std::llround(seconds * kTicksPerSecond); };
    const std::int64_t step = std::max(1LL, ticks_in(1 / stream_.fps));
    const std::int64_t own = picture.time
                                 ? ticks_in(std::chrono::duration<double>(*picture.time).count())
                                 : ticks_ + step + origin_.value_or(0);
    if (!origin_ || own - *origin_ <= ticks_) {
      const std::int64_t pause =
          is_live_ ? std::max<std::int64_t>(step, ticks_in(since_last_.seconds())) : step;
      origin_ = own - (ticks_ < 0 ? 0 : ticks_ + pause);
    }
    since_last_ = {};
    ticks_ = own - *origin_;
    return seconds_of(ticks_);
  }

  /// Empty if it had to be dropped.
  std::optional<Frame> import(const Picture& picture) {
    require_sane_size(picture.image.size(), shown_);
    if (!origin_) {
      back_off_.reset();
      host_.update([](StreamStats& stats) {
        stats.state = StreamState::Running;
        stats.problem.clear();
        ++stats.connections;
      });
    }
    Frame frame{.time = time_of(picture)};
    if (is_live_ || options_.realtime) {
      frame.arrival = {std::chrono::system_clock::now(), std::chrono::steady_clock::now()};
      if (!host_.make_room()) {
        host_.count_dropped(1);
        return std::nullopt;
      }
    }
    // Cameras have few buffers, and batches would hold more frames than that.
    const Buffer copy = host_.acquire(picture.image.buffer().size());
    const Stopwatch copying;
    host_.queue().copy(picture.image.buffer(), copy);
    host_.queue().synchronize();
    frame.image = relocated(picture.image, copy);
    frame.seconds = copying.seconds();
    return frame;
  }

  std::string launch_;
  std::string shown_ = without_passwords("gst:" + launch_);
  LiveOptions options_;
  LiveHost& host_;
  std::unique_ptr<Source> source_;
  bool is_live_;
  Stream stream_;
  BackOff back_off_;
  /// The pipeline's time at the stream's start. Empty until it has given a frame.
  std::optional<std::int64_t> origin_;
  /// Of the last frame.
  std::int64_t ticks_ = -1;
  Stopwatch since_last_;
};

}  // namespace

std::unique_ptr<FrameReader> open_reader(const std::string& launch, const LiveOptions& options,
                                         LiveHost& host) {
  return std::make_unique<Reader>(launch, options, host);
}

}  // namespace zerohop::gst
