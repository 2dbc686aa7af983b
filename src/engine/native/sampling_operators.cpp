#include <algorithm>
#include <cmath>

#include "engine/native/operators.hpp"

namespace zerohop::native {
namespace {

/// One axis of a Resize. Places are worked out in FP32, so that ties fall as in other runtimes.
struct Stretch {
  std::int64_t from = 0;
  std::int64_t to = 0;
  float scale = 1;
};

class Resizer {
 public:
  explicit Resizer(const Call& call)
      : mode_(call.text("mode", "nearest")),
        grid_(call.text("coordinate_transformation_mode",
                        call.opset() < 11 ? "asymmetric" : "half_pixel")),
        rounding_(call.text("nearest_mode", call.opset() < 11 ? "floor" : "round_prefer_floor")),
        sharpness_(call.real("cubic_coeff_a", -0.75)) {
    call.require(mode_ == "nearest" || mode_ == "linear" || mode_ == "cubic", "a known mode");
    call.require(is_centred() || grid_ == "asymmetric" || grid_ == "align_corners",
                 "half_pixel, pytorch_half_pixel, asymmetric or align_corners coordinates");
    call.require(call.integer("antialias", 0) == 0 && call.integer("exclude_outside", 0) == 0,
                 "neither antialias nor exclude_outside");
  }

  bool repeats_pixels(const Stretch& stretch) const {
    return mode_ == "nearest" && stretch.scale == std::floor(stretch.scale) &&
           (is_centred() ? rounding_.starts_with("round")
                         : grid_ == "asymmetric" && rounding_ == "floor");
  }

  /// A table of Resample.
  NodeId add_table(Call& call, const Stretch& stretch) const {
    const int taps = mode_ == "nearest" ? 1 : (mode_ == "linear" ? 2 : 4);
    const Shape shape = call.to_shape({stretch.to, taps, 2});
    call.spend(bulk_of(shape));
    std::vector<double> table;
    for (std::int64_t place = 0; place < stretch.to; ++place) {
      const double source = source_of(static_cast<float>(place), stretch);
      const double first = taps == 1 ? nearest(source) : std::floor(source) - (taps == 4 ? 1 : 0);
      for (int tap = 0; tap < taps; ++tap) {
        table.push_back(std::clamp<double>(first + tap, 0, static_cast<double>(stretch.from - 1)));
        table.push_back(taps == 1 ? 1 : weight_at(std::abs(first + tap - source)));
      }
    }
    return call.add(Constant(std::move(table)), {}, shape);
  }

 private:
  bool is_centred() const { return grid_ == "half_pixel" || grid_ == "pytorch_half_pixel"; }

  float source_of(float place, const Stretch& stretch) const {
    if (stretch.to == 1 && grid_ != "half_pixel") {
      return 0;
    }
    if (grid_ == "align_corners") {
      return place * static_cast<float>(stretch.from - 1) / static_cast<float>(stretch.to - 1);
    }
    return is_centred() ? (place + 0.5F) / stretch.scale - 0.5F : place / stretch.scale;
  }

  double nearest(double source) const {
    const double slack = rounding_.starts_with("round") ? 0.5 : 0;
    const bool rounds_up = rounding_ == "ceil" || rounding_ == "round_prefer_floor";
    return rounds_up ? std::ceil(source - slack) : std::floor(source + slack);
  }

  double weight_at(double distance) const {
    if (mode_ == "linear") {
      return 1 - distance;
    }
    // Keys' cubic.
    return distance <= 1 ? ((sharpness_ + 2) * distance - sharpness_ - 3) * distance * distance + 1
                         : sharpness_ * (distance - 1) * (distance - 2) * (distance - 2);
  }

  std::string mode_;
  std::string grid_;
  std::string rounding_;
  double sharpness_;
};

Stretch read_stretch(const Call& call, int axis) {
  const bool has_sizes = call.has_input(3);
  const Constant given = call.constant(has_sizes ? 3 : (call.opset() < 11 ? 1 : 2));
  call.require(given.elements->size() == 4 && call.attribute("axes") == nullptr &&
                   call.text("keep_aspect_ratio_policy", "stretch") == "stretch",
               "a scale or a size for every axis");
  const auto value = static_cast<float>((*given.elements)[axis]);
  const std::int64_t from = call.shape(0)[axis];
  const float to = std::floor(has_sizes ? value : value * static_cast<float>(from));
  call.require(from > 0 && to >= 1 && to < (1 << 20), "a result of sensible size");
  return {from, static_cast<std::int64_t>(to), has_sizes ? to / static_cast<float>(from) : value};
}

Results resize(Call& call) {
  const Shape image = call.image_shape();
  const Resizer resizer(call);
  // Axis 0 is passed over: a size there is the batch that the file was exported with.
  call.require(read_stretch(call, 1).scale == 1, "a change of only the height and the width");
  const Stretch down = read_stretch(call, 2);
  const Stretch across = read_stretch(call, 3);
  const Shape shape{1, image[1], down.to, across.to};
  if (resizer.repeats_pixels(down) && resizer.repeats_pixels(across) && !call.is_constant(0)) {
    return {call.add(Upsample{}, {call.input(0)}, shape)};
  }
  return {call.add(Resample{},
                   {call.input(0), resizer.add_table(call, down), resizer.add_table(call, across)},
                   shape)};
}

Results grid_sample(Call& call) {
  const Shape images = call.shape(SampleGrid::Image);
  const Shape grid = call.shape(SampleGrid::Grid);
  call.require(images.rank() == 4 && grid.rank() == 4 && grid[0] == images[0] && grid[3] == 2,
               "two-dimensional images, with a grid for each");
  // Opset 20 renamed "bilinear".
  const std::string padding = call.text("padding_mode", "zeros");
  call.require(call.text("mode", "linear").ends_with("linear") &&
                   (padding == "zeros" || padding == "border"),
               "linear sampling, with zeros or the border outside");
  return {call.add(SampleGrid{call.integer("align_corners", 0) != 0, padding == "border"},
                   {call.input(0), call.input(1)}, {images[0], images[1], grid[1], grid[2]})};
}

}  // namespace

OperatorTable sampling_operators() {
  return {{"GridSample", grid_sample}, {"Resize", resize}};
}

}  // namespace zerohop::native
