#include "kernels/pixels/placement.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace zerohop {
namespace {

constexpr double kLargestSide = std::numeric_limits<int>::max();

Placement covering(Size image, Size frame, Fit fit, float shown) {
  // `shown` has often been rounded from a ratio of whole sizes, as 224 / 256 is.
  constexpr double kSlack = 1e-4;
  const double width = std::floor(frame.width / static_cast<double>(shown) + kSlack);
  const double height = std::floor(frame.height / static_cast<double>(shown) + kSlack);
  const auto at_least = [](double least, double exact) {
    return static_cast<int>(std::clamp(exact, least, kLargestSide));
  };
  const bool keeps_aspect = fit != Fit::Stretch;
  const Size size{at_least(width, keeps_aspect ? height * image.width / image.height : 0),
                  at_least(height, keeps_aspect ? width * image.height / image.width : 0)};
  const auto start = [fit](int spare) {
    return -static_cast<int>(fit == Fit::EvenCrop ? std::nearbyint(spare / 2.0) : spare / 2.0);
  };
  return {start(size.width - frame.width), start(size.height - frame.height), size};
}

}  // namespace

Placement Placement::of(Size image, Size frame, Fit fit, float shown) {
  if (fit != Fit::Centred && fit != Fit::Corner) {
    return covering(image, frame, fit, shown);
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
    return static_cast<int>(std::clamp(std::nearbyint(extent * ratio), least, kLargestSide));
  };
  const Size size{scaled(image.width, frame.width), scaled(image.height, frame.height)};
  return {(frame.width - size.width) / 2, (frame.height - size.height) / 2, size};
}

}  // namespace zerohop
