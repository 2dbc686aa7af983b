#include "media/frames/narrower.hpp"

#include <cmath>
#include <span>

#include "core/image_layout.hpp"
#include "core/implementations.hpp"

namespace zerohop {
namespace {

std::optional<HdrCurve> curve_of(const AVFrame& frame) {
  switch (frame.color_trc) {
    case AVCOL_TRC_SMPTE2084:
      return HdrCurve::Pq;
    case AVCOL_TRC_ARIB_STD_B67:
      return HdrCurve::Hlg;
    default:
      return std::nullopt;
  }
}

Primaries primaries_of(const AVFrame& hdr_frame) {
  switch (hdr_frame.color_primaries) {
    case AVCOL_PRI_BT709:
      return Primaries::Bt709;
    case AVCOL_PRI_SMPTE431:
    case AVCOL_PRI_SMPTE432:
      return Primaries::DisplayP3;
    default:
      return Primaries::Bt2020;
  }
}

// Limited range keeps its 8-bit levels and adds bits below them. Full range spreads over all
// values, with chroma's zero at the middle one.
DeepChannel deep_channel(const ImageView& view, int index, const AVComponentDescriptor& part) {
  const float values = std::ldexp(1.0F, part.depth);
  const float gain = view.color.full_range ? 255 / (values - 1) : 256 / values;
  const bool is_chroma = index > 0 && view.color.model != ColorModel::Rgb;
  return {.values = view.channels[index],
          .has_words = part.depth > 8,
          .gain = std::ldexp(gain, -part.shift),
          .offset = is_chroma ? 128 - gain * values / 2 : 0};
}

}  // namespace

bool FrameNarrower::is_needed_for(const FramePixels& pixels) {
  return pixels.layout().comp[0].depth > 8 || curve_of(pixels.frame());
}

Image FrameNarrower::narrow(const FramePixels& pixels) {
  const ImageView deep = on_device(pixels);
  Channels channels;
  for (int index = 0; index < 3; ++index) {
    const int own = index < channel_count(deep.color) ? index : 0;
    channels[index] = deep_channel(deep, own, pixels.layout().comp[own]);
  }
  if (const std::optional<HdrCurve> curve = curve_of(pixels.frame())) {
    return tone_mapped(deep, channels,
                       ToneMap::of(*curve, primaries_of(pixels.frame()), tables_for(*curve)));
  }
  return rounded(deep, channels);
}

ImageView FrameNarrower::on_device(const FramePixels& pixels) {
  DeviceContext& device = host_.queue().device();
  if (pixels.memory() == Memory::Device || !device.is_asynchronous()) {
    return pixels.view();
  }
  if (uploaded_.size() < pixels.bytes_of_copy()) {
    const WarmUp warm_up;
    uploaded_ = device.allocate(pixels.bytes_of_copy(), Purpose::Device);
  }
  return pixels.copy_to(uploaded_, host_.queue());
}

Image FrameNarrower::rounded(const ImageView& deep, const Channels& channels) {
  const int count = channel_count(deep.color);
  std::array<NarrowJob, 3> jobs;
  std::int64_t bytes = 0;
  for (int index = 0; index < count; ++index) {
    const Size extent = extent_of(deep.channels[index], deep.size);
    jobs[index] = {.grid = {extent.height, extent.width}, .from = channels[index]};
    bytes += jobs[index].grid.cells();
  }

  const Buffer buffer = host_.acquire(bytes);
  ImageView view = deep;
  auto* next = buffer.as<std::uint8_t>();
  for (int index = 0; index < count; ++index) {
    Channel& channel = view.channels[index];
    channel.data = jobs[index].to = next;
    channel.x_stride = 1;
    channel.y_stride = jobs[index].grid.columns;
    next += jobs[index].grid.cells();
  }
  if (!rounder_) {
    rounder_ = make_on<Mapper<NarrowJob>>(host_.queue());
  }
  rounder_->enqueue(std::span(jobs).first(count));
  return {buffer, view};
}

Image FrameNarrower::tone_mapped(const ImageView& deep, const Channels& channels,
                                 const ToneMap& tones) {
  const Grid grid{deep.size.height, deep.size.width};
  const Buffer rgb = host_.acquire(3 * grid.cells());
  const ToneMapJob job{grid, channels, ColorTransform::between(deep.color, {}), tones,
                       rgb.as<std::uint8_t>()};
  if (!tone_mapper_) {
    tone_mapper_ = make_on<Mapper<ToneMapJob>>(host_.queue());
  }
  tone_mapper_->enqueue({&job, 1});
  return Image::from_rgb(rgb, deep.size);
}

const ToneTables* FrameNarrower::tables_for(HdrCurve curve) {
  Buffer& buffer = tables_[static_cast<int>(curve)];
  if (!buffer) {
    const WarmUp warm_up;
    const ToneTables tables = ToneTables::of(curve);
    buffer = host_.queue().upload(std::as_bytes(std::span(&tables, 1)));
  }
  return buffer.as<ToneTables>();
}

}  // namespace zerohop
