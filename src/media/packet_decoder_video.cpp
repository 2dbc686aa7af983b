#include <algorithm>
#include <climits>
#include <cstring>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "media/decoder.hpp"
#include "media/frames/importer.hpp"
#include "media/packet_decoder.hpp"

namespace zerohop {
namespace {

bool is_keyframe(const AVFrame& frame) {
#ifdef AV_FRAME_FLAG_KEY
  return (frame.flags & AV_FRAME_FLAG_KEY) != 0;
#else
  return frame.key_frame != 0;
#endif
}

class VideoPacketDecoder final : public PacketDecoder {
 public:
  VideoPacketDecoder(ReaderHost& host, Config config)
      : host_(host), config_(std::move(config)), importer_(host) {
    waiting_.reserve(kMostKept + 1);
  }

  void decode(std::span<Sample> packets, std::vector<Sample>& frames) override {
    for (Sample& sample : packets) {
      if (!decoder_ && !sample.packet().is_keyframe) {
        continue;
      }
      if (!survives_bad_input(host_, [&] { decode_one(std::move(sample), frames); })) {
        start_over();
      }
    }
  }

  void flush(std::vector<Sample>& frames) override {
    if (decoder_) {
      survives_bad_input(host_, [&] {
        decoder_->send_end();
        receive(frames);
      });
    }
    start_over();
  }

 private:
  /// A sample whose packet is in the decoder.
  struct Waiting {
    /// It passes through FFmpeg as the timestamp, because users' own times need not differ.
    std::int64_t serial = 0;
    Sample sample;
    /// The decoder complained of it, and may or may not give its frame.
    bool is_damaged = false;
  };

  void decode_one(Sample sample, std::vector<Sample>& frames) {
    if (!decoder_) {
      const AVCodecID codec = config_.codec == Codec::Hevc ? AV_CODEC_ID_HEVC : AV_CODEC_ID_H264;
      decoder_ = std::make_unique<Decoder>(
          host_, Decoder::Config{.source = config_.source, .codec = codec, .mode = config_.mode});
    }
    if (!load(sample.packet().data)) {
      report_damage(sample);
      return;
    }
    const std::int64_t serial = next_serial_++;
    packet_->pts = serial;
    // The sample may leave in `receive`.
    const Sample sent = sample;
    // An image from before the encoder would only hold its pool up.
    sample.set_image({});
    waiting_.push_back({serial, std::move(sample)});

    const std::int64_t damaged_before = decoder_->damaged_packets();
    decoder_->send(*packet_);
    receive(frames);
    if (decoder_->damaged_packets() > damaged_before) {
      report_damage(sent);
      if (!waiting_.empty() && waiting_.back().serial == serial) {
        waiting_.back().is_damaged = true;
      }
    }
    forget_surplus();
  }

  // FFmpeg reads a little beyond a packet's end, so it needs a padded copy.
  bool load(const Buffer& data) {
    if (data.size() == 0 || data.size() >= INT_MAX - AV_INPUT_BUFFER_PADDING_SIZE) {
      return false;
    }
    if (av_new_packet(packet_.get(), static_cast<int>(data.size())) < 0) {
      throw std::bad_alloc();
    }
    std::memcpy(packet_->data, data.data(), data.size());
    return true;
  }

  void receive(std::vector<Sample>& frames) {
    while (decoder_->receive(*frame_)) {
      if (std::optional<Sample> sample = take_waiting(frame_->pts)) {
        if (frame_->decode_error_flags != 0) {
          report_damage(*sample);
        }
        survives_bad_input(host_, [&] {
          require_sane_size({frame_->width, frame_->height}, config_.source, config_.max_size);
          sample->set_image(importer_.import(*frame_, {}));
          frames.push_back(std::move(*sample));
        });
      }
      if (is_keyframe(*frame_)) {
        // All that was decoded before a keyframe is shown before it, so these will never come.
        std::erase_if(waiting_, [&](const Waiting& lost) { return lost.serial < frame_->pts; });
      }
      av_frame_unref(frame_.get());
    }
  }

  std::optional<Sample> take_waiting(std::int64_t serial) {
    const auto found = std::ranges::find(waiting_, serial, &Waiting::serial);
    if (found == waiting_.end()) {
      return std::nullopt;
    }
    Sample sample = std::move(found->sample);
    waiting_.erase(found);
    return sample;
  }

  // FFmpeg never says that a packet will give no frame. More than it can hold proves that one
  // won't.
  void forget_surplus() {
    if (std::ssize(waiting_) > kMostKept) {
      const auto damaged = std::ranges::find(waiting_, true, &Waiting::is_damaged);
      waiting_.erase(damaged != waiting_.end() ? damaged : waiting_.begin());
    }
  }

  /// Decoding then begins at the next keyframe.
  void start_over() {
    decoder_ = nullptr;
    waiting_.clear();
  }

  void report_damage(const Sample& sample) const {
    host_.defer_error(
        Error("codec.damaged",
              fmt::format("packet {} of '{}' is damaged", sample.frame(), config_.source),
              "the frames that decoded were kept; give whole frames in Annex B form, and start at "
              "a keyframe"));
  }

  ReaderHost& host_;
  Config config_;
  FrameImporter importer_;
  std::unique_ptr<Decoder> decoder_;
  av::Owned<AVPacket> packet_ = av::own(av_packet_alloc());
  av::Owned<AVFrame> frame_ = av::own(av_frame_alloc());
  std::vector<Waiting> waiting_;
  std::int64_t next_serial_ = 0;
};

}  // namespace

std::unique_ptr<PacketDecoder> make_video_packet_decoder(ReaderHost& host,
                                                         PacketDecoder::Config config) {
  return std::make_unique<VideoPacketDecoder>(host, std::move(config));
}

}  // namespace zerohop
