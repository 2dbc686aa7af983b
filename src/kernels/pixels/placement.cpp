#include "kernels/pixels/placement.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace zerohop {

Placement Placement::of(Size image, Size frame, Fit fit) {
  if (fit == Fit::Stretch) {
    return {0, 0, frame};
  }
  // In doubles, and with halves going to the even side, as the Python that trained the models.
  const double ratio = std::min(static_cast<double>(frame.width) / image.width,
                                static_cast<double>(frame.height) / image.height);
  const auto scaled = [&](int extent, int limit) {
    const double exact = extent * ratio;
    const double whole = fit == Fit::Centred ? std::nearbyint(exact) : std::floor(exact);
    return std::clamp(static_cast<int>(whole), 1, limit);
  };
  const Size size{scaled(image.width, frame.width), scaled(image.height, frame.height)};
  if (fit == Fit::Corner) {
    return {0, 0, size};
  }
  return {(frame.width - size.width) / 2, (frame.height - size.height) / 2, size};
}

Placement Placement::filling(Size image, Size frame) {
  const double ratio = std::max(static_cast<double>(frame.width) / image.width,
                                static_cast<double>(frame.height) / image.height);
  const auto scaled = [&](int extent, double least) {
    constexpr double kMost = std::numeric_limits<int>::max();
    return static_cast<int>(std::clamp(std::nearbyint(extent * ratio), least, kMost));
  };
  const Size size{scaled(image.width, frame.width), scaled(image.height, frame.height)};
  return {(frame.width - size.width) / 2, (frame.height - size.height) / 2, size};
}

}  // namespace zerohop
