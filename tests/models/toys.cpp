#include "models/toys.hpp"

#include <numeric>

namespace zerohop::testing {

Model open_model(const ModelBuilder& builder, ModelOptions options) {
  static const ScratchFolder cache;
  options.cache_folder = cache.path();
  return Model(builder.save(), options);
}

void build_cell_finder(ModelBuilder& model, std::int64_t exported_batch, bool has_masks) {
  constexpr int kSide = 8;
  constexpr int kFineCells = 64;
  constexpr int kCells = kFineCells + 16 + 4;
  // A full cell of the class's colour gives a logit of 4, and half of one gives -4.
  std::vector<float> weights;
  for (const float sign : {1.0F, -1.0F, 0.0F, -1.0F, 1.0F, 0.0F}) {
    weights.insert(weights.end(), kSide * kSide, sign / 4);
  }
  const std::string image = model.input({exported_batch, 3, 64, 64});
  const std::string logits = model.node(
      "Conv", {image, model.floats({2, 3, kSide, kSide}, weights), model.floats({2}, {-12, -12})},
      {{"strides", Integers{kSide, kSide}}});
  const std::string fine = model.node("Reshape", {model.node("Sigmoid", {logits}),
                                                  model.integers({exported_batch, 2, kFineCells})});
  const Shape coarse{exported_batch, 2, kCells - kFineCells};
  const std::string scores = model.node(
      "Concat", {fine, model.floats(coarse, std::vector<float>(coarse.elements()))}, {{"axis", 2}});

  std::vector<float> boxes(exported_batch * 4 * kCells, kSide);
  for (std::int64_t item = 0; item < exported_batch; ++item) {
    for (int cell = 0; cell < kFineCells; ++cell) {
      const int row = cell / kSide;
      boxes[item * 4 * kCells + cell] = kSide * (static_cast<float>(cell % kSide) + 0.5F);
      boxes[(item * 4 + 1) * kCells + cell] = kSide * (static_cast<float>(row) + 0.5F);
    }
  }
  Names parts{model.floats({exported_batch, 4, kCells}, boxes), scores};
  if (has_masks) {
    parts.push_back(model.floats({1, 1, kCells}, std::vector<float>(kCells, 1)));
  }
  model.output(model.node("Concat", parts, {{"axis", 1}}),
               {exported_batch, has_masks ? 7 : 6, kCells}, DataType::Float32);
  if (has_masks) {
    std::vector<float> colours(8, 1);
    colours.resize(12, -2);
    model.output(
        model.node("Conv", {image, model.floats({1, 3, 2, 2}, colours), model.floats({1}, {-2})},
                   {{"strides", Integers{2, 2}}}),
        {1, 1, 32, 32}, DataType::Float32);
  }
  model.metadata("names", "{0: 'red', 1: 'green'}");
}

Arithmetic build_arithmetic(ModelBuilder& model, const Shape& shape) {
  Arithmetic names{.left = model.input(shape), .right = model.input(shape)};
  names.sum = model.node("Add", {names.left, names.right});
  names.product = model.node("Mul", {names.left, names.right});
  model.output(names.sum, shape, DataType::Float32);
  model.output(names.product, shape, DataType::Float32);
  return names;
}

Image picture(Size size, Box red, Box green) {
  const Buffer pixels = Buffer::allocate(std::size_t{3} * size.width * size.height);
  std::fill_n(pixels.data(), pixels.size(), std::byte{});
  Image image = Image::from_rgb(pixels, size);
  for (const auto& [channel, box] : {std::pair{0, red}, {1, green}}) {
    for (int y = static_cast<int>(box.y1); y < static_cast<int>(box.y2); ++y) {
      for (int x = static_cast<int>(box.x1); x < static_cast<int>(box.x2); ++x) {
        image.view().channels[channel].at(x, y) = 255;
      }
    }
  }
  return image;
}

std::vector<Box> boxes_of(const Sample& sample) {
  std::vector<Box> boxes(sample.objects().size());
  std::ranges::transform(sample.objects(), boxes.begin(), &Object::box);
  return boxes;
}

Tensor ramp(const Shape& shape, float first) {
  std::vector<float> values(shape.elements());
  std::iota(values.begin(), values.end(), first);
  return tensor_of(shape, values);
}

std::string backends_in(const std::vector<Choice>& choices) {
  std::string text;
  for (const Choice& choice : choices) {
    text += choice.subject == "backend" ? choice.choice + ": " + choice.detail + "\n" : "";
  }
  return text;
}

}  // namespace zerohop::testing
