#include "media/live/recording_reader.hpp"

#include <utility>

namespace zerohop {
namespace {

class RecordingReader final : public FrameReader {
 public:
  RecordingReader(const LiveSource& source, LiveHost& host)
      : host_(host),
        reader_(open_reader(source.source, host,
                            {.decode = source.decode, .replay_seconds = source.replay_seconds})) {}

  Stream describe() const override { return reader_->describe(); }
  Holding holding() const override { return reader_->holding(); }

  std::optional<Frame> read() override {
    if (!std::exchange(has_started_, true)) {
      host_.update([](StreamStats& stats) { stats.state = StreamState::Running; });
    }
    return reader_->read();
  }

 private:
  LiveHost& host_;
  std::unique_ptr<FrameReader> reader_;
  bool has_started_ = false;
};

}  // namespace

std::unique_ptr<FrameReader> open_recording(const LiveSource& source, LiveHost& host) {
  return std::make_unique<RecordingReader>(source, host);
}

}  // namespace zerohop
