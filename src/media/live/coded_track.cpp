#include "media/live/coded_track.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "core/recycled_memory.hpp"

namespace zerohop {
namespace {

av::Owned<AVCodecParameters> copy_of(const AVCodecParameters& parameters) {
  auto copy = av::own(avcodec_parameters_alloc());
  av::require_memory(avcodec_parameters_copy(copy.get(), &parameters));
  return copy;
}

std::span<const std::uint8_t> header_of(const AVCodecParameters& parameters) {
  return {parameters.extradata, static_cast<std::size_t>(parameters.extradata_size)};
}

}  // namespace

CodedTrack::CodedTrack(const AVCodecParameters& parameters, const Framing& framing)
    : parameters_(copy_of(parameters)),
      framing_(framing),
      size_{parameters.width, parameters.height},
      format_(parameters.format) {}

bool CodedTrack::has_only_keyframes() const {
  const AVCodecDescriptor* const descriptor = avcodec_descriptor_get(parameters_->codec_id);
  return descriptor != nullptr && (descriptor->props & AV_CODEC_PROP_INTRA_ONLY) != 0;
}

bool CodedTrack::is_like(const CodedTrack& other) const {
  const AVCodecParameters& own = parameters();
  const AVCodecParameters& its = other.parameters();
  return this == &other || (own.codec_id == its.codec_id && own.extradata_size > 0 &&
                            std::ranges::equal(header_of(own), header_of(its)));
}

void CodedTrack::learn_from(const AVFrame& frame) const {
  const std::scoped_lock lock(mutex_);
  size_ = {frame.width, frame.height};
  // Only RTP's form of JPEG needs it, which has no other layout than this and 4:2:2.
  format_ = frame.format == AV_PIX_FMT_CUDA ? AV_PIX_FMT_YUVJ420P : frame.format;
}

av::Owned<AVCodecParameters> CodedTrack::complete_parameters() const {
  const std::scoped_lock lock(mutex_);
  if (size_.width == 0) {
    return nullptr;
  }
  auto complete = copy_of(*parameters_);
  complete->width = size_.width;
  complete->height = size_.height;
  complete->format = complete->format < 0 ? format_ : complete->format;
  return complete;
}

CodedFrame coded_frame_of(AVPacket& packet, std::shared_ptr<const CodedTrack> track,
                          std::int64_t ticks) {
  const std::shared_ptr<AVPacket> kept(av::own(av_packet_alloc()).release(), av::Free(),
                                       std::pmr::polymorphic_allocator<>(&recycled_memory()));
  av_packet_move_ref(kept.get(), &packet);
  if (track->has_only_keyframes()) {
    kept->flags |= AV_PKT_FLAG_KEY;
  }
  return {.track = std::move(track),
          .packet = kept,
          .ticks = ticks,
          .is_keyframe = (kept->flags & AV_PKT_FLAG_KEY) != 0,
          .bytes = static_cast<std::size_t>(kept->size)};
}

}  // namespace zerohop
