#include <algorithm>
#include <cmath>

#include "engine/native/operators.hpp"

namespace zerohop::native {
namespace {

template <Function kFunction>
Results unary(Call& call) {
  return {call.add(Elementwise{kFunction}, {call.input(0)}, call.shape(0))};
}

template <Function kFunction>
Results binary(Call& call) {
  return {call.add(Elementwise{kFunction}, {call.input(0), call.input(1)},
                   call.broadcast_shape(call.shape(0), call.shape(1)))};
}

Shape image_shape(const Call& call) {
  const Shape shape = call.shape(0);
  call.require(shape.rank() == 4 && shape[0] == 1, "one two-dimensional image for each item");
  return shape;
}

std::int64_t span_of(const Sweep& sweep) {
  return std::int64_t{sweep.size - 1} * sweep.dilation + 1;
}

/// Along the height for `axis` 0, and along the width for 1.
Sweep read_sweep(const Call& call, const Integers& sizes, int axis) {
  const Integers strides = call.integers("strides", {1, 1});
  const Integers dilations = call.integers("dilations", {1, 1});
  const Integers pads = call.integers("pads", {0, 0, 0, 0});
  call.require(
      sizes.size() == 2 && strides.size() == 2 && dilations.size() == 2 && pads.size() == 4,
      "a two-dimensional window");
  const auto checked = [&](std::int64_t value, int least) {
    call.require(value >= least && value < (1 << 14), "a window of sensible size");
    return static_cast<int>(value);
  };
  Sweep sweep{checked(sizes[axis], 1), checked(strides[axis], 1), checked(dilations[axis], 1),
              checked(pads[axis], 0), checked(pads[axis + 2], 0)};

  if (const std::string mode = call.text("auto_pad", "NOTSET"); mode.starts_with("SAME")) {
    const std::int64_t extent = call.shape(0)[axis + 2];
    const std::int64_t last = (extent - 1) / sweep.stride * sweep.stride;
    const int total = checked(std::max<std::int64_t>(last + span_of(sweep) - extent, 0), 0);
    sweep.pad_before = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
    sweep.pad_after = total - sweep.pad_before;
  }
  return sweep;
}

Window read_window(const Call& call, const Integers& sizes) {
  return {read_sweep(call, sizes, 0), read_sweep(call, sizes, 1)};
}

Shape swept_shape(const Call& call, const Window& window, std::int64_t channels) {
  const auto places = [&](const Sweep& sweep, std::int64_t extent) {
    const std::int64_t room = extent + sweep.pad_before + sweep.pad_after - span_of(sweep);
    call.require(room >= 0, "an image at least as large as the window");
    return room / sweep.stride + 1;
  };
  const Shape image = call.shape(0);
  return {1, channels, places(window.y, image[2]), places(window.x, image[3])};
}

Results conv(Call& call) {
  const Shape image = image_shape(call);
  const Shape weights = call.shape(1);
  const std::int64_t groups = call.integer("group", 1);
  call.constant(1);
  call.require(weights.rank() == 4 && groups >= 1 && weights[1] * groups == image[1] &&
                   weights[0] % groups == 0,
               "weights that fit the input");
  const Window window = read_window(call, {weights[2], weights[3]});
  const Constant bias =
      call.has_input(2) ? call.constant(2) : Constant(std::vector<double>(weights[0]));
  call.require(std::ssize(*bias.elements) == weights[0], "a bias for each channel");

  return {call.add(Convolve{window, static_cast<int>(groups)},
                   {call.input(0), call.input(1), call.add(bias, {}, {weights[0]})},
                   swept_shape(call, window, weights[0]))};
}

Results max_pool(Call& call) {
  const Shape image = image_shape(call);
  const Window window = read_window(call, call.integers("kernel_shape", {}));
  call.require(call.integer("ceil_mode", 0) == 0 || window.y.stride * window.x.stride == 1,
               "ceil_mode 0");
  return {call.add(MaxPool{window}, {call.input(0)}, swept_shape(call, window, image[1]))};
}

/// Whether a whole-number enlargement with these settings just repeats each pixel.
bool repeats_pixels(const Call& call) {
  const std::string grid = call.text("coordinate_transformation_mode", "half_pixel");
  const std::string rounding = call.text("nearest_mode", "round_prefer_floor");
  const bool centred = grid == "half_pixel" || grid == "pytorch_half_pixel";
  return call.text("mode", "nearest") == "nearest" &&
         (centred ? rounding.starts_with("round") : grid == "asymmetric" && rounding == "floor");
}

Results resize(Call& call) {
  const Shape image = image_shape(call);
  call.require(repeats_pixels(call), "plain nearest-neighbour enlargement");
  const bool has_sizes = call.has_input(3);
  const Constant given = call.constant(has_sizes ? 3 : (call.opset() < 11 ? 1 : 2));
  call.require(given.elements->size() == 4 && call.attribute("axes") == nullptr &&
                   call.text("keep_aspect_ratio_policy", "stretch") == "stretch",
               "a scale or a size for every axis");

  Shape shape = image;
  // Axis 0 is passed over: a size there is the batch that the file was exported with.
  for (int axis = 1; axis < 4; ++axis) {
    const double value = (*given.elements)[axis];
    const double scale = has_sizes ? value / static_cast<double>(image[axis]) : value;
    call.require(scale >= 1 && scale <= (axis == 1 ? 1 : 1024) && scale == std::floor(scale),
                 "whole-number scales of the height and the width");
    shape[axis] *= static_cast<std::int64_t>(scale);
  }
  return {call.add(Upsample{}, {call.input(0)}, shape)};
}

Results softmax(Call& call) {
  const Shape shape = call.shape(0);
  const bool flattens = call.opset() < 13;
  const int axis = call.axis(call.integer("axis", flattens ? 1 : -1), shape.rank());
  call.require(axis > 0 || call.file_batch() == 1, "items that are independent");
  if (!flattens || axis == shape.rank() - 1) {
    return {call.add(Softmax{axis}, {call.input(0)}, shape)};
  }
  const std::int64_t length = Shape(std::span(shape.begin() + axis, shape.end())).elements();
  const Shape matrix{Shape(std::span(shape.begin(), axis)).elements(), length};
  const NodeId rows = call.add(Reshape{}, {call.input(0)}, matrix);
  return {call.add(Reshape{}, {call.add(Softmax{1}, {rows}, matrix)}, shape)};
}

}  // namespace

OperatorTable layer_operators() {
  return {
      {"Add", binary<Function::Add>},
      {"Conv", conv},
      {"Div", binary<Function::Div>},
      {"Equal", binary<Function::Equal>},
      {"Exp", unary<Function::Exp>},
      {"Floor", unary<Function::Floor>},
      {"MaxPool", max_pool},
      {"Mul", binary<Function::Mul>},
      {"Pow", binary<Function::Pow>},
      {"Relu", unary<Function::Relu>},
      {"Resize", resize},
      {"Sigmoid", unary<Function::Sigmoid>},
      {"Softmax", softmax},
      {"Sqrt", unary<Function::Sqrt>},
      {"Sub", binary<Function::Sub>},
  };
}

}  // namespace zerohop::native
