#include <algorithm>
#include <cmath>

#include "model/resize/step.hpp"

// How the operators that do arithmetic pass the image's axes on.

namespace zerohop::resize {
namespace {

using rewrite::integer_attribute;
using rewrite::list_attribute;
using rewrite::text_attribute;

constexpr std::string_view kMixesAxes = "pairs the image's positions with something else";

/// Its other inputs are settings, or hold a value for each channel.
Results keep_shape(Step& step) {
  for (int index = 1; index < step.node().input_size(); ++index) {
    if (step.has_input(index) && !step.is_constant(index)) {
      step.require(std::ranges::all_of(step.axes(index), &Axis::is_fixed), kMixesAxes);
    }
  }
  return {step.axes(0)};
}

Results quantize_dynamically(Step& step) {
  return {step.axes(0), {}, {}};
}

Axes broadcast(const Step& step, Axes longer, Axes shorter) {
  if (longer.size() < shorter.size()) {
    std::swap(longer, shorter);
  }
  auto result = longer.end() - std::ssize(shorter);
  for (const Axis& other : shorter) {
    if (*result == Axis::fixed(1)) {
      *result = other;
    }
    step.require(*result == other || other == Axis::fixed(1), kMixesAxes);
    ++result;
  }
  return longer;
}

/// An export that scales or clips its boxes by the image's size holds that as plain numbers.
void refuse_sides(Step& step, int input) {
  constexpr std::int64_t kBoxColumns = 4;
  // Wide enough for FP16.
  constexpr float kTolerance = 1e-3F;
  if (rewrite::product(extents_at(step.axes(input), step.exported())) > kBoxColumns) {
    return;
  }
  for (const float value : rewrite::reals_of(step.constant(input)).value_or(std::vector<float>())) {
    for (const float side : {step.exported().width * 1.0F, step.exported().height * 1.0F}) {
      step.require(std::min(std::abs(value / side - 1), std::abs(value * side - 1)) > kTolerance,
                   "computes with a number that may be the image's size");
    }
  }
}

Results combine_elements(Step& step) {
  step.require(step.node().input_size() == 2);
  if (!step.is_constant(0) && !step.is_constant(1)) {
    return {broadcast(step, step.axes(0), step.axes(1))};
  }
  const int constant = step.is_constant(0) ? 0 : 1;
  const Axes data = step.axes(1 - constant);
  Axes own = step.axes(constant);
  if (std::ranges::count(data, Axis::Kind::Cells, &Axis::kind) == 1) {
    refuse_sides(step, constant);
  }
  rewrite_cell_table(step, constant, data);
  for (std::int64_t back = 1; back <= std::min(std::ssize(own), std::ssize(data)); ++back) {
    if (!data.end()[-back].is_fixed()) {
      own.end()[-back] = data.end()[-back];
    }
  }
  return {broadcast(step, data, own)};
}

/// A window that makes n steps into n / stride does so for every n that the stride divides.
Axes slide_window(Step& step, const Integers& window) {
  constexpr std::int64_t kLargestSetting = 1 << 16;
  const onnx::NodeProto& node = step.node();
  Axes axes = step.axes(0);
  const Integers strides = list_attribute(node, "strides", {1, 1});
  const Integers dilations = list_attribute(node, "dilations", {1, 1});
  const Integers pads = list_attribute(node, "pads", {0, 0, 0, 0});
  const auto is_sound = [](const Integers& settings, std::size_t count, std::int64_t least) {
    return settings.size() == count && std::ranges::min(settings) >= least &&
           std::ranges::max(settings) <= kLargestSetting;
  };
  step.require(axes.size() == 4 && is_sound(window, 2, 1) && is_sound(strides, 2, 1) &&
               is_sound(dilations, 2, 1) && is_sound(pads, 4, 0));
  step.require(axes[0].is_fixed() && axes[1].is_fixed(), kMixesAxes);

  for (int side = 0; side < 2; ++side) {
    Axis& axis = axes[2 + side];
    const std::int64_t stride = strides[side];
    const std::int64_t extent = axis.extent(step.exported());
    const std::int64_t reach = (window[side] - 1) * dilations[side] + 1;
    const std::int64_t travel = extent + pads[side] + pads[2 + side] - reach;
    const std::int64_t rounding = integer_attribute(node, "ceil_mode", 0) != 0 ? stride - 1 : 0;
    const std::int64_t steps = text_attribute(node, "auto_pad").starts_with("SAME")
                                   ? (extent + stride - 1) / stride
                                   : (travel + rounding) / stride + 1;
    if (axis.is_fixed()) {
      axis.count = steps;
    } else if (axis.is_side()) {
      step.require(steps * stride == extent, "does not cover the image in whole steps");
      axis = step.coarser(axis, stride);
    } else {
      step.require(reach == 1 && stride == 1 && steps == extent, kMixesAxes);
    }
  }
  return axes;
}

/// Rows or columns after each has become `factor` of them.
Axis finer(const Step& step, Axis axis, float factor) {
  if (factor != 1) {
    step.require(axis.is_side() && factor > 1 && factor == std::floor(factor) &&
                     std::fmod(axis.strides[0], factor) == 0,
                 "does not enlarge the image by a whole factor");
    axis.strides[0] /= static_cast<int>(factor);
  }
  return axis;
}

Results convolve(Step& step) {
  step.require(step.is_constant(1));
  const Axes weights = step.axes(1);
  step.require(weights.size() == 4);
  Axes axes = slide_window(step, {weights[2].count, weights[3].count});
  axes[1] = weights[0];
  return {axes};
}

/// Only the kind that gives each position a block of its own, as a mask head's does.
Results convolve_transposed(Step& step) {
  const onnx::NodeProto& node = step.node();
  Axes axes = step.axes(0);
  const Axes weights = step.axes(1);
  step.require(step.is_constant(1) && axes.size() == 4 && weights.size() == 4 &&
               axes[1].is_fixed());
  const Integers window{weights[2].count, weights[3].count};
  const auto is_all = [&](const char* name, std::int64_t value) {
    return std::ranges::all_of(list_attribute(node, name),
                               [&](auto each) { return each == value; });
  };
  step.require(list_attribute(node, "strides", {1, 1}) == window && is_all("dilations", 1) &&
               is_all("pads", 0) && is_all("output_padding", 0) &&
               integer_attribute(node, "group", 1) == 1 &&
               list_attribute(node, "output_shape").empty());
  axes[1] = weights[1];
  for (int side = 0; side < 2; ++side) {
    axes[2 + side] = finer(step, axes[2 + side], static_cast<float>(window[side]));
  }
  return {axes};
}

Results pool(Step& step) {
  return {slide_window(step, list_attribute(step.node(), "kernel_shape"))};
}

Results pool_globally(Step& step) {
  const Axes axes = step.axes(0);
  step.require(axes.size() == 4);
  return {{axes[0], axes[1], Axis::fixed(1), Axis::fixed(1)}};
}

/// The factor for each axis, from the scales or from the sizes.
std::vector<float> resize_factors(Step& step, const Axes& axes) {
  // Opset 10 has no region before its scales.
  const int scales = step.node().input_size() == 2 ? 1 : 2;
  if (!step.has_input(3)) {
    return step.present(rewrite::reals_of(step.constant(scales)));
  }
  const Integers sizes = step.integers(3);
  step.require(sizes.size() == axes.size());
  std::vector<float> factors(axes.size());
  std::ranges::transform(sizes, axes, factors.begin(), [&](std::int64_t size, const Axis& axis) {
    return static_cast<float>(size) / static_cast<float>(axis.extent(step.exported()));
  });
  return factors;
}

Results enlarge(Step& step) {
  const onnx::NodeProto& node = step.node();
  const std::string policy = text_attribute(node, "keep_aspect_ratio_policy");
  step.require(rewrite::find_attribute(node, "axes") == nullptr &&
               (policy.empty() || policy == "stretch") &&
               text_attribute(node, "coordinate_transformation_mode") != "tf_crop_and_resize");
  Axes axes = step.axes(0);
  const std::vector<float> factors = resize_factors(step, axes);
  step.require(factors.size() == axes.size());
  for (std::size_t index = 0; index < axes.size(); ++index) {
    axes[index] = finer(step, axes[index], factors[index]);
  }
  step.replace_list("sizes", 3, extents_at(axes, step.wanted()));
  return {axes};
}

/// Attention sums over all cells, however many. Over rows or columns it would work in windows.
Results multiply_matrices(Step& step) {
  Axes left = step.axes(0);
  Axes right = step.axes(1);
  step.require(left.size() >= 2 && right.size() >= 2);
  step.require(left.back() == right.end()[-2] && std::ranges::none_of(left, &Axis::is_side) &&
                   std::ranges::none_of(right, &Axis::is_side),
               kMixesAxes);
  left.back() = right.end()[-2] = Axis::fixed(1);
  return {broadcast(step, left, right)};
}

}  // namespace

Rules layer_rules() {
  Rules rules{{"AveragePool", pool},
              {"Conv", convolve},
              {"ConvInteger", convolve},
              {"ConvTranspose", convolve_transposed},
              {"DynamicQuantizeLinear", quantize_dynamically},
              {"GlobalAveragePool", pool_globally},
              {"MatMul", multiply_matrices},
              {"MaxPool", pool},
              {"Resize", enlarge}};
  for (const char* type : {"Add", "Div", "Max", "Min", "Mod", "Mul", "Pow", "PRelu", "Sub"}) {
    rules[type] = combine_elements;
  }
  for (const char* type :
       {"BatchNormalization", "Cast", "Clip", "DequantizeLinear", "Erf", "Exp", "Gelu",
        "HardSigmoid", "HardSwish", "Identity", "LeakyRelu", "Mish", "QuantizeLinear", "Relu",
        "Sigmoid", "Softmax", "Softplus", "Sqrt", "Tanh"}) {
    rules[type] = keep_shape;
  }
  return rules;
}

}  // namespace zerohop::resize
