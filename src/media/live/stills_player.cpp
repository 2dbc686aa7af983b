#include "media/live/stills_player.hpp"

#include <utility>

#include "media/live/pacer.hpp"

namespace zerohop {
namespace {

class StillsPlayer final : public FrameReader {
 public:
  StillsPlayer(LiveSource source, LiveHost& host)
      : source_(std::move(source)), host_(host), reader_(open()), stream_(reader_->describe()) {
    // Repeated, a file's name no longer tells one frame from another.
    if (source_.options.loop) {
      stream_.expected_frames = 0;
      stream_.is_stills = false;
    }
  }

  Stream describe() const override { return stream_; }
  Holding holding() const override { return reader_->holding(); }

  std::optional<Frame> read() override {
    if (frames_ == 0) {
      host_.update([](StreamStats& stats) { stats.state = StreamState::Running; });
    }
    std::optional<Frame> frame = reader_->read();
    if (!frame && source_.options.loop) {
      reader_ = open();
      frame = reader_->read();
    }
    if (frame) {
      frame->time = static_cast<double>(frames_++) / stream_.fps;
      if (source_.options.realtime) {
        frame->arrival = pacer_.await(frame->time, host_.stopping());
      }
    }
    return frame;
  }

 private:
  std::unique_ptr<FrameReader> open() const {
    return open_reader(source_.source, host_, {.decode = source_.decode});
  }

  LiveSource source_;
  LiveHost& host_;
  std::unique_ptr<FrameReader> reader_;
  Stream stream_;
  Pacer pacer_;
  std::int64_t frames_ = 0;
};

}  // namespace

std::unique_ptr<FrameReader> open_stills_player(const LiveSource& source, LiveHost& host) {
  return std::make_unique<StillsPlayer>(source, host);
}

}  // namespace zerohop
