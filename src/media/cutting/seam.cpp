#include "media/cutting/seam.hpp"

#include <algorithm>

namespace zerohop {

Seam::Traits Seam::traits_of(const AVFrame& frame, const Decoder& decoder) {
  Traits traits{.timestamps = Timestamps::of(frame),
                .reorder_depth = decoder.reorder_depth(),
                .width = frame.width,
                .height = frame.height,
                .format = frame.format,
                .color_space = frame.colorspace,
                .color_range = frame.color_range,
                .color_curve = frame.color_trc,
                .color_primaries = frame.color_primaries};
  if (const AVFrameSideData* matrix = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX)) {
    std::copy_n(matrix->data, std::min(matrix->size, traits.display_matrix.size()),
                traits.display_matrix.begin());
  }
  return traits;
}

bool can_take_over(const Seam& starting, const Seam& arriving) {
  // Damage is hidden with earlier frames, which only the arriving decoder has. The starting one may
  // trip over an open GOP's leading frames, which is harmless in packets that the other found
  // sound.
  return starting.traits == arriving.traits && !arriving.is_damaged &&
         (!starting.is_damaged || starting.position <= arriving.position);
}

}  // namespace zerohop
