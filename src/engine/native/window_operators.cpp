#include <algorithm>

#include "engine/native/operators.hpp"

namespace zerohop::native {
namespace {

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
    const std::int64_t whole = room / sweep.stride + 1;
    // A further window may hang over the end, if it starts inside the image.
    const bool hangs_over = call.integer("ceil_mode", 0) != 0 && room % sweep.stride != 0 &&
                            whole * sweep.stride < extent + sweep.pad_before;
    return whole + (hangs_over ? 1 : 0);
  };
  const Shape image = call.shape(0);
  return {1, channels, places(window.y, image[2]), places(window.x, image[3])};
}

NodeId read_bias(Call& call, std::int64_t filters) {
  if (!call.has_input(2)) {
    return call.filled({filters}, 0);
  }
  call.require(std::ssize(*call.constant(2).elements) == filters, "a bias for each channel");
  return call.reshape(call.input(2), {filters});
}

Results conv(Call& call) {
  const Shape image = call.image_shape();
  const Shape weights = call.shape(1);
  const std::int64_t groups = call.integer("group", 1);
  call.constant(1);
  call.require(weights.rank() == 4 && groups >= 1 && weights[1] * groups == image[1] &&
                   weights[0] % groups == 0,
               "weights that fit the input");
  const Window window = read_window(call, {weights[2], weights[3]});
  return {call.add(Convolve{window, static_cast<int>(groups)},
                   {call.input(0), call.input(1), read_bias(call, weights[0])},
                   swept_shape(call, window, weights[0]))};
}

/// The weights of a ConvTranspose as [phase down][phase across][filter] plain filters, each of
/// which gives the pixels of its phase.
NodeId filters_by_phase(Call& call, const Window& given, const Window& plain) {
  const Shape stored = call.shape(1);
  const std::int64_t filters = stored[1];
  const Shape shape = call.to_shape({std::int64_t{given.y.stride} * given.x.stride * filters,
                                     stored[0], plain.y.size, plain.x.size});
  call.spend(bulk_of(shape));
  std::vector<double> weights(shape.elements());
  const Shape strides = row_major(shape).strides;
  const Constant source = call.constant(1);
  for (std::int64_t index = 0; index < stored.elements(); ++index) {
    const std::int64_t x = index % given.x.size;
    const std::int64_t y = index / given.x.size % given.y.size;
    const std::int64_t pair = index / given.taps();
    const std::int64_t phase = y % given.y.stride * given.x.stride + x % given.x.stride;
    weights[(phase * filters + pair % filters) * strides[0] + pair / filters * strides[1] +
            (plain.y.size - 1 - y / given.y.stride) * strides[2] + plain.x.size - 1 -
            x / given.x.stride] = (*source.elements)[index];
  }
  return call.add(Constant(std::move(weights)), {}, shape);
}

/// One plain convolution makes every phase of the stride as channels, which are then interleaved.
Results conv_transpose(Call& call) {
  const Shape image = call.image_shape();
  const Shape weights = call.shape(1);
  call.require(weights.rank() == 4 && weights[0] == image[1] && call.integer("group", 1) == 1,
               "one group of weights that fit the input");
  const Window given = read_window(call, {weights[2], weights[3]});
  const Integers extra = call.integers("output_padding", {0, 0});
  call.require(given.y.dilation * given.x.dilation == 1 && extra.size() == 2 &&
                   !call.text("auto_pad", "NOTSET").starts_with("SAME") &&
                   call.attribute("output_shape") == nullptr,
               "no dilation, and pads that are written out");
  const auto plain_sweep = [](const Sweep& sweep) {
    const int size = divide_up(sweep.size, sweep.stride);
    return Sweep{.size = size, .pad_before = size - 1, .pad_after = size - 1};
  };
  const Window plain{plain_sweep(given.y), plain_sweep(given.x)};

  const std::int64_t filters = weights[1];
  const std::int64_t down = given.y.stride;
  const std::int64_t across = given.x.stride;
  const Shape phases = swept_shape(call, plain, down * across * filters);
  const NodeId biases = call.expand(read_bias(call, filters), {down * across, filters});
  NodeId result = call.add(
      Convolve{plain},
      {call.input(0), filters_by_phase(call, given, plain), call.reshape(biases, {phases[1]})},
      phases);
  result = call.reshape(result, {1, down, across, filters, phases[2], phases[3]});
  result = call.reshape(call.transpose(result, {{0, 3, 4, 1, 5, 2}}),
                        {1, filters, phases[2] * down, phases[3] * across});
  for (const int axis : {2, 3}) {
    const Sweep& sweep = axis == 2 ? given.y : given.x;
    const std::int64_t end =
        (image[axis] - 1) * sweep.stride + sweep.size + extra[axis - 2] - sweep.pad_after;
    call.require(end > sweep.pad_before && end <= call.shape_of(result)[axis],
                 "an output that its window reaches all of");
    result = call.slice(result, {axis, sweep.pad_before}, end - sweep.pad_before);
  }
  return {result};
}

Results max_pool(Call& call) {
  const Shape image = call.image_shape();
  const Window window = read_window(call, call.integers("kernel_shape", {}));
  return {call.add(MaxPool{window}, {call.input(0)}, swept_shape(call, window, image[1]))};
}

/// A table of Resample, for one axis.
NodeId averaging_table(Call& call, const Sweep& sweep, std::int64_t extent, std::int64_t places) {
  const bool counts_padding = call.integer("count_include_pad", 0) != 0;
  const Shape shape = call.to_shape({places, sweep.size, 2});
  call.spend(bulk_of(shape));
  std::vector<double> table;
  for (int place = 0; place < places; ++place) {
    const auto is_inside = [&](int tap) {
      return sweep.source(place, tap) >= 0 && sweep.source(place, tap) < extent;
    };
    int count = 0;
    for (int tap = 0; tap < sweep.size; ++tap) {
      const bool is_in_padded = sweep.source(place, tap) < extent + sweep.pad_after;
      count += (counts_padding ? is_in_padded : is_inside(tap)) ? 1 : 0;
    }
    for (int tap = 0; tap < sweep.size; ++tap) {
      table.push_back(
          std::clamp<double>(sweep.source(place, tap), 0, static_cast<double>(extent - 1)));
      table.push_back(is_inside(tap) ? 1.0 / count : 0);
    }
  }
  return call.add(Constant(std::move(table)), {}, shape);
}

Results average_pool(Call& call) {
  const Shape image = call.image_shape();
  const Window window = read_window(call, call.integers("kernel_shape", {}));
  const Shape shape = swept_shape(call, window, image[1]);
  call.require(image.elements() > 0, "an image that is not empty");
  return {call.add(Resample{},
                   {call.input(0), averaging_table(call, window.y, image[2], shape[2]),
                    averaging_table(call, window.x, image[3], shape[3])},
                   shape)};
}

}  // namespace

OperatorTable window_operators() {
  return {
      {"AveragePool", average_pool},
      {"Conv", conv},
      {"ConvTranspose", conv_transpose},
      {"MaxPool", max_pool},
  };
}

}  // namespace zerohop::native
