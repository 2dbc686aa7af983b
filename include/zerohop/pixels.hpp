#pragma once

namespace zerohop {

/// An arrangement of 8-bit pixels, with no gap between rows or planes.
enum class PixelFormat {
  Rgb,
  Bgr,
  Gray,
  /// A plane of Y, then one of Cb and Cr in turn, with a pair for every 2x2 pixels.
  Nv12,
  /// Planes of Y, Cb and Cr. The last two have a value for every 2x2 pixels.
  I420,
};

enum class Interpolation {
  /// The pixel under each new pixel's centre, as OpenCV's INTER_NEAREST_EXACT.
  Nearest,
  /// A blend of the four around that centre, as INTER_LINEAR.
  Bilinear,
  /// The mean of all that each new pixel covers, as INTER_AREA. The best for shrinking.
  Area,
};

}  // namespace zerohop
