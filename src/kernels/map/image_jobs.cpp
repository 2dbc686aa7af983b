#include "kernels/map/image_jobs.hpp"

#include <utility>

namespace zerohop {

RenderJob RenderJob::converting(const ImageView& source, const ImageView& target) {
  return {.grid = {divide_up(target.size.height, 2), divide_up(target.size.width, 2)},
          .source = SourceImage::of(source, target.color),
          .target = target,
          .placement = {0, 0, target.size}};
}

RenderJob RenderJob::resizing(const ImageView& source, const ImageView& target,
                              const Placement& placement, Interpolation interpolation,
                              int padding) {
  RenderJob job = converting(source, target);
  job.placement = placement;
  job.interpolation = interpolation;
  const ColorTransform from_rgb = ColorTransform::between(Color{ColorModel::Rgb}, source.color);
  const auto grey = static_cast<float>(padding);
  for (int channel = 0; channel < 3; ++channel) {
    job.border[channel] = from_rgb.channel(channel, {grey, grey, grey});
  }
  return job;
}

Shape Normalization::shape_for(Size image) const {
  return channels_last ? Shape{1, image.height, image.width, channel_count()}
                       : Shape{1, channel_count(), image.height, image.width};
}

NormalizeJob NormalizeJob::of(const ImageView& image, const Tensor& to, const Normalization& how) {
  const Color color{how.channels == PixelFormat::Gray ? ColorModel::Gray : ColorModel::Rgb};
  NormalizeJob job{.grid = {image.size.height, image.size.width},
                   .source = SourceImage::of(image, color),
                   .to = DenseElements::of(to),
                   .how = how};
  if (how.channels == PixelFormat::Bgr) {
    std::swap(job.source.transform.rows[0], job.source.transform.rows[2]);
  }
  return job;
}

}  // namespace zerohop
