#pragma once

#include "core/mask_grid.hpp"
#include "kernels/boxes/mapping.hpp"

namespace zerohop {

/// The grid of `cells` that cover a network's whole input, as the frame sees it.
ZEROHOP_SHARED MaskGrid grid_over(Size cells, Size input, const Mapping& mapping) {
  const Point corner = mapping.back({0, 0});
  const auto axis = [](int count, int pixels, float start, float scale) -> MaskAxis {
    const float per_pixel = static_cast<float>(count) / (static_cast<float>(pixels) * scale);
    return {per_pixel, (0.5F - start) * per_pixel - 0.5F, count};
  };
  return {axis(cells.width, input.width, corner.x, mapping.scale().x),
          axis(cells.height, input.height, corner.y, mapping.scale().y)};
}

}  // namespace zerohop
