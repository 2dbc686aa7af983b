#include "nodes/decoded_stream.hpp"

#include <optional>
#include <utility>

#include <fmt/format.h>

#include "core/sample_internals.hpp"
#include "nodes/required.hpp"

namespace zerohop::nodes {

DecodedStream::DecodedStream(const Stream& stream, const Decode& options, FrameMemory& memory,
                             StageContext& stage)
    : id_(stream.id),
      config_{.source = stream.source, .mode = options.mode, .max_size = options.max_size},
      memory_(memory),
      stage_(stage),
      queue_(stage.queue().device().make_queue(Priority::High)) {}

void DecodedStream::decode(std::span<const Sample> batch) {
  for (const Sample& sample : batch) {
    if (sample.stream() != id_) {
      continue;
    }
    const Codec codec = required_packet(sample).codec;
    if (decoder_ && codec != config_.codec) {
      decode_packets();
      std::exchange(decoder_, nullptr)->flush(frames_);
    }
    if (!decoder_) {
      config_.codec = codec;
      decoder_ = codec == Codec::Mjpeg ? make_jpeg_packet_decoder(*this, config_)
                                       : make_video_packet_decoder(*this, config_);
    }
    packets_.push_back(sample);
  }
  decode_packets();
}

void DecodedStream::decode_packets() {
  packets_taken_ += std::ssize(packets_);
  decoder_->decode(packets_, frames_);
  packets_.clear();
}

bool DecodedStream::emit_next() {
  if (next_frame_ == frames_.size()) {
    frames_.clear();
    next_frame_ = 0;
    return false;
  }
  Sample& frame = frames_[next_frame_++];
  // A frame that was encoded within this run keeps its source's size, which its objects are in.
  if (frame.size() == Size()) {
    SampleInternals::set_size(frame, frame.image().size());
  }
  SampleInternals::stamp(frame, frames_given_++, frame.time());
  stage_.emit(std::move(frame));
  return true;
}

void DecodedStream::finish() {
  const WarmUp warm_up;
  if (decoder_) {
    decoder_->flush(frames_);
  }
  while (emit_next()) {
  }
  if (frames_given_ < packets_taken_) {
    stage_.warn(fmt::format("{} of the {} packets of '{}' gave no frame",
                            packets_taken_ - frames_given_, packets_taken_, config_.source));
  }
}

Buffer DecodedStream::acquire(std::size_t size) {
  std::optional<WarmUp> warm_up;
  if (std::exchange(frame_bytes_, size) != size) {
    warm_up.emplace();
  }
  return memory_.acquire(size);
}

void DecodedStream::chose_decoder(std::string decoder, std::string detail) {
  stage_.journal().choose({"decoder for " + config_.source, std::move(decoder), std::move(detail)});
}

// A live stream may be damaged for days, and the run keeps every error.
void DecodedStream::defer_error(const Error& error) {
  if (reported_codes_.insert(error.code()).second) {
    stage_.defer_error(error);
  }
}

}  // namespace zerohop::nodes
