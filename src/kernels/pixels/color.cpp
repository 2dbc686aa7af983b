#include "kernels/pixels/color.hpp"

namespace zerohop {
namespace {

using Affine = std::array<std::array<double, 4>, 3>;

constexpr Affine kIdentity{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

/// The map that applies `first` and then `second`.
Affine chained(const Affine& first, const Affine& second) {
  Affine result{};
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 4; ++column) {
      for (int inner = 0; inner < 3; ++inner) {
        result[row][column] += second[row][inner] * first[inner][column];
      }
    }
    result[row][3] += second[row][3];
  }
  return result;
}

struct LumaWeights {
  double red;
  double blue;

  double green() const { return 1 - red - blue; }
};

LumaWeights weights_of(ColorModel model) {
  switch (model) {
    case ColorModel::Bt709:
      return {0.2126, 0.0722};
    case ColorModel::Bt2020:
      return {0.2627, 0.0593};
    default:
      return {0.299, 0.114};
  }
}

/// How stored levels relate to luma in [0, 255] and chroma in [-127.5, 127.5].
struct Levels {
  double black;
  double luma_gain;
  double chroma_gain;
};

Levels levels_of(Color color) {
  return color.full_range ? Levels{0, 1, 1} : Levels{16, 219.0 / 255, 224.0 / 255};
}

Affine to_rgb(Color color) {
  if (color.model == ColorModel::Rgb) {
    return kIdentity;
  }
  const Levels levels = levels_of(color);
  const double chroma = color.model == ColorModel::Gray ? 0 : 1 / levels.chroma_gain;
  const Affine centred{{{1 / levels.luma_gain, 0, 0, -levels.black / levels.luma_gain},
                        {0, chroma, 0, -128 * chroma},
                        {0, 0, chroma, -128 * chroma}}};
  const LumaWeights weights = weights_of(color.model);
  const double red = 2 * (1 - weights.red);
  const double blue = 2 * (1 - weights.blue);
  const Affine mixed{
      {{1, 0, red, 0},
       {1, -blue * weights.blue / weights.green(), -red * weights.red / weights.green(), 0},
       {1, blue, 0, 0}}};
  return chained(centred, mixed);
}

Affine from_rgb(Color color) {
  if (color.model == ColorModel::Rgb) {
    return kIdentity;
  }
  const LumaWeights weights = weights_of(color.model);
  const double red = 2 * (1 - weights.red);
  const double blue = 2 * (1 - weights.blue);
  const Affine centred{{{weights.red, weights.green(), weights.blue, 0},
                        {-weights.red / blue, -weights.green() / blue, 0.5, 0},
                        {0.5, -weights.green() / red, -weights.blue / red, 0}}};
  const Levels levels = levels_of(color);
  const Affine stored{{{levels.luma_gain, 0, 0, levels.black},
                       {0, levels.chroma_gain, 0, 128},
                       {0, 0, levels.chroma_gain, 128}}};
  return chained(centred, stored);
}

}  // namespace

ColorTransform ColorTransform::between(Color from, Color to) {
  const Affine exact = from == to ? kIdentity : chained(to_rgb(from), from_rgb(to));
  ColorTransform transform{};
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 4; ++column) {
      transform.rows[row][column] = static_cast<float>(exact[row][column]);
    }
  }
  return transform;
}

SourceImage SourceImage::of(const ImageView& view, Color wanted) {
  SourceImage source{view, ColorTransform::between(view.color, wanted)};
  if (view.color.model == ColorModel::Gray) {
    source.view.channels.fill(view.channels[0]);
  }
  return source;
}

}  // namespace zerohop
