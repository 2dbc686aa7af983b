#include "kernels/convert/converter.hpp"

namespace zerohop {

ConvertJob ConvertJob::of(const ImageView& source, const ImageView& target) {
  const Size even{round_up(source.size.width, 2), round_up(source.size.height, 2)};
  const bool one_for_one = target.size == source.size || target.size == even;
  const ColorTransform from_rgb = ColorTransform::between(Color{ColorModel::Rgb}, source.color);
  return {.source = SourceImage::of(source, target.color),
          .target = target,
          .placement = one_for_one ? Placement{0, 0, source.size}
                                   : Placement::of(source.size, target.size, Fit::Centred),
          .border = {from_rgb.channel(0, {}), from_rgb.channel(1, {}), from_rgb.channel(2, {})}};
}

}  // namespace zerohop
