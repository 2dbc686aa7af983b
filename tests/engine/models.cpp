#include "engine/models.hpp"

#include <numeric>

namespace zerohop::testing {
namespace {

using Name = std::string;

Name stack(ModelBuilder& model, const Names& parts, int axis = 1) {
  return model.node("Concat", parts, {{"axis", axis}});
}

Name reshape(ModelBuilder& model, const Name& value, const Integers& shape) {
  return model.node("Reshape", {value, model.integers(shape)});
}

Name transpose(ModelBuilder& model, const Name& value, const Integers& order) {
  return model.node("Transpose", {value}, {{"perm", order}});
}

Name slice(ModelBuilder& model, const Name& value, int axis, std::int64_t start, std::int64_t end,
           int step = 1) {
  return model.node("Slice", {value, model.integers({start}), model.integers({end}),
                              model.integers({axis}), model.integers({step})});
}

Name pool(ModelBuilder& model, const Name& image, int size) {
  return model.node("MaxPool", {image},
                    {{"kernel_shape", Integers(2, size)}, {"pads", Integers(4, size / 2)}});
}

Name layer(ModelBuilder& model, const Name& image, int channels, int filters, int size = 1,
           int stride = 1, int groups = 1) {
  return model.silu(model.conv(image, channels, filters, size, stride, groups));
}

/// Keeps 16 channels.
Name split_and_stack(ModelBuilder& model, const Name& image) {
  Names parts = model.node_with_outputs(2, "Split", {layer(model, image, 16, 16)}, {{"axis", 1}});
  const Name inner = layer(model, layer(model, parts[1], 8, 8, 3), 8, 8, 3);
  parts.push_back(model.node("Add", {parts[1], inner}));
  return layer(model, stack(model, parts), 24, 16);
}

Name decode_boxes(ModelBuilder& model, const Name& bins, int batch, int anchors) {
  std::vector<float> distances(16);
  std::iota(distances.begin(), distances.end(), 0.0F);
  const Name sides = transpose(model, reshape(model, bins, {batch, 4, 16, anchors}), {0, 2, 1, 3});
  const Name means = model.node("Conv", {model.node("Softmax", {sides}, {{"axis", 1}}),
                                         model.floats({1, 16, 1, 1}, distances)});
  const Name reach = reshape(model, means, {batch, 4, anchors});
  const Name grid = model.noise({1, 2, anchors}, 10);
  const Name low = model.node("Sub", {grid, slice(model, reach, 1, 0, 2)});
  const Name high = model.node("Add", {grid, slice(model, reach, 1, 2, 4)});
  const Name centre = model.node("Div", {model.node("Add", {low, high}), model.floats({}, {2})});
  return model.node("Mul", {stack(model, {centre, model.node("Sub", {high, low})}),
                            model.noise({1, anchors}, 0.1F)});
}

}  // namespace

void build_one_layer(ModelBuilder& model, const Shape& input) {
  model.output(layer(model, model.input(input), 3, 8, 3), 4);
}

void build_detector(ModelBuilder& model, int classes, int batch) {
  const Name stem = layer(model, model.input({batch, 3, 32, 32}), 3, 24, 3, 2);
  const Name fine = split_and_stack(model, layer(model, stem, 24, 16, 3, 2));
  Names pyramid{layer(model, fine, 16, 8, 3, 2)};
  while (pyramid.size() < 3) {
    pyramid.push_back(pool(model, pyramid.back(), 3));
  }
  const Name coarse = layer(model, stack(model, pyramid), 24, 16);
  const Name enlarged = model.node("Resize", {coarse, "", "", model.integers({batch, 16, 8, 8})});
  const Name merged = layer(model, stack(model, {enlarged, fine}), 32, 16);

  Names bins;
  Names logits;
  for (const Name& level : {merged, coarse}) {
    const Name box = model.conv(layer(model, level, 16, 8, 3), 8, 64);
    const Name kind = model.conv(layer(model, level, 16, 16, 3), 16, classes);
    bins.push_back(reshape(model, box, {batch, 64, -1}));
    logits.push_back(reshape(model, kind, {batch, classes, -1}));
  }
  model.output(stack(model, {decode_boxes(model, stack(model, bins, -1), batch, 80),
                             model.node("Sigmoid", {stack(model, logits, -1)})}),
               3);
}

void build_attention(ModelBuilder& model, int height, int width) {
  const Name image = model.input({1, 16, height, width});
  const Name heads = reshape(model, model.conv(image, 16, 32), {1, 2, 16, height * width});
  const Names parts =
      model.node_with_outputs(3, "Split", {heads, model.integers({4, 4, 8})}, {{"axis", 2}});
  const Name queries = model.node("Mul", {parts[0], model.floats({}, {0.5F})});
  const Name scores = model.node("MatMul", {transpose(model, queries, {0, 1, 3, 2}), parts[1]});
  const Name shares = transpose(model, model.node("Softmax", {scores}), {0, 1, 3, 2});
  const Integers shape{1, 16, height, width};
  const Name attended = reshape(model, model.node("MatMul", {parts[2], shares}), shape);
  const Name position = model.conv(reshape(model, parts[2], shape), 16, 16, 3, 1, 16);
  const Name projected = model.conv(model.node("Add", {attended, position}), 16, 16);
  model.output(model.node("Add", {image, projected}), 4);
}

void build_focus_detector(ModelBuilder& model) {
  const Name image = model.input({1, 3, 24, 40});
  Names phases;
  for (int phase = 0; phase < 4; ++phase) {
    const Name rows = slice(model, image, 2, phase % 2, INT64_MAX, 2);
    phases.push_back(slice(model, rows, 3, phase / 2, INT64_MAX, 2));
  }
  const Name stem = layer(model, stack(model, phases), 12, 16, 3);
  const Name small = layer(model, layer(model, stem, 16, 16, 3, 2, 16), 16, 16);
  const Name large =
      model.node("Resize", {pool(model, small, 5), model.scales({}), model.scales({1, 1, 2, 2})},
                 {{"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}});
  Names levels;
  for (const Name& level : {large, small}) {
    const Names parts{model.conv(level, 16, 4), model.node("Sigmoid", {model.conv(level, 16, 1)}),
                      model.node("Sigmoid", {model.conv(level, 16, 3)})};
    levels.push_back(reshape(model, stack(model, parts), {1, 8, -1}));
  }
  model.output(transpose(model, stack(model, levels, 2), {0, 2, 1}), 3);
}

void build_residual_classifier(ModelBuilder& model, int batch) {
  const auto relu = [&](const Name& value) { return model.node("Relu", {value}); };
  const auto bottleneck = [&](const Name& image, int channels, const Name& skip, int stride) {
    const Name narrow = relu(model.conv(relu(model.conv(image, channels, 8)), 8, 8, 3, stride));
    return relu(model.node("Add", {model.conv(narrow, 8, 32), skip}));
  };
  const Name stem = model.node(
      "MaxPool", {relu(model.conv(model.input({batch, 3, 32, 32}), 3, 16, 7, 2))},
      {{"kernel_shape", Integers{3, 3}}, {"pads", Integers(4, 1)}, {"strides", Integers{2, 2}}});
  const Name first = bottleneck(stem, 16, model.conv(stem, 16, 32, 1, 2), 2);
  const Name mean = model.node("GlobalAveragePool", {bottleneck(first, 32, first, 1)});
  model.output(
      model.node("Gemm", {model.node("Flatten", {mean}), model.noise({10, 32}), model.noise({10})},
                 {{"transB", 1}}),
      2);
}

void build_dynamic_head(ModelBuilder& model) {
  constexpr std::int64_t kOpen = Shape::kDynamic;
  const Name features = layer(model, model.input({kOpen, 3, kOpen, kOpen}), 3, 8, 7, 2);
  const Name shape = model.node("Shape", {features});
  const auto extent = [&](int axis) { return model.node("Gather", {shape, model.integer(axis)}); };
  const auto listed = [&](const Name& scalar) {
    return model.node("Unsqueeze", {scalar, model.integers({0})});
  };
  // An odd width tells division of integers from that of real numbers.
  const Name even_width =
      model.node("Mul", {model.node("Div", {extent(3), model.integer(2)}), model.integer(2)});
  const Name columns = model.node("Range", {model.integer(0), extent(3), model.integer(1)});
  const Name wanted = stack(model, {listed(extent(2)), model.integers({-1})}, 0);
  const Name is_open = model.node("Equal", {wanted, model.integer(-1)});
  const Name grid =
      model.node("Expand", {model.node("Sub", {columns, even_width}),
                            model.node("Where", {is_open, model.integer(1), wanted})});
  const Name zeros = model.node("ConstantOfShape", {slice(model, shape, 0, -2, 4)});
  const Name offsets = model.node("Add", {model.node("Cast", {grid}, {{"to", 1}}), zeros});
  const Name flat = stack(model, {listed(extent(0)), model.integers({0, -1})}, 0);
  model.output(model.node("Reshape", {model.node("Add", {features, offsets}), flat}), 3);
}

void build_tangle(ModelBuilder& model, unsigned seed) {
  struct Image {
    Name name;
    int channels;
  };
  std::mt19937 random(seed);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  std::vector<Image> images{{model.input({1, 5, 6, 10}), 5}};
  const auto recent = [&] {
    return images[images.size() - 1 - below(std::min(4, static_cast<int>(images.size())))];
  };
  const auto next = [&](const Image& a, const Image& b) -> Image {
    const int filters = below(3) == 0 ? 1 + below(20) : 8 * (1 + below(2));
    const int start = below(2) == 0 ? below(a.channels) : below(a.channels) / 8 * 8;
    switch (below(10)) {
      case 0:
        return {model.node("Add", {a.name, layer(model, b.name, b.channels, a.channels)}),
                a.channels};
      case 1:
        return {model.conv(a.name, a.channels, a.channels, 3, 1, a.channels), a.channels};
      case 2:
        return {pool(model, a.name, 3), a.channels};
      case 3:
        return {slice(model, a.name, 1, start, a.channels), a.channels - start};
      case 4:
        return {reshape(model, transpose(model, a.name, {0, 1, 3, 2}), {1, -1, 6, 10}), a.channels};
      case 5:
        return {model.node("Sub", {model.noise({a.channels, 1, 1}), a.name}), a.channels};
      case 6:
      case 7:
        return {stack(model, {a.name, b.name}), a.channels + b.channels};
      default:
        return {layer(model, a.name, a.channels, filters, 1 + 2 * below(2)), filters};
    }
  };
  while (images.size() < 14) {
    const Image first = recent();
    images.push_back(next(first, recent()));
  }
  model.output(images[1 + below(10)].name, 4);
  model.output(images[12].name, 4);
  model.output(images[13].name, 4);
}

}  // namespace zerohop::testing
