#pragma once

#include <span>

#include "kernels/pixels/placement.hpp"
#include "kernels/pixels/resample.hpp"
#include "zerohop/tensor.hpp"

namespace zerohop {

/// How a network wants its images.
struct InputFormat {
  Fit fit = Fit::Centred;
  Filter filter = Filter::Bilinear;
  /// The grey level around the image.
  int padding = 0;
  /// The first channel is blue.
  bool bgr = false;
  /// Channel c of the input is level * gain[c] + offset[c].
  Pixel gain{1, 1, 1};
  Pixel offset{};
  /// For the fits that do not pad: the share of the image's shorter side that the input shows.
  float shown = 1;

  Placement place(Size image, Size input) const { return Placement::of(image, input, fit, shown); }

  ZEROHOP_SHARED float normalised(int channel, int level) const {
    return static_cast<float>(level) * gain[channel] + offset[channel];
  }
};

struct PreprocessJob {
  /// Its transform gives the input's channels in order.
  SourceImage source;
  Placement placement;

  static PreprocessJob of(const ImageView& image, Size input, const InputFormat& format);
};

/// Converts colours, resizes, pads and normalises in one pass, into a network's input.
class Preprocessor {
 public:
  struct Config {
    /// Float16 or Float32 of shape [batch, 3, height, width], with any strides. Where channels are
    /// innermost and padded, the padding may be written with zeros.
    Tensor input;
    InputFormat format;
  };

  virtual ~Preprocessor() = default;

  /// Job i fills item i.
  virtual void enqueue(std::span<const PreprocessJob> jobs) = 0;
};

}  // namespace zerohop
