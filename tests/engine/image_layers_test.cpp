#include "engine/agreement.hpp"

// The operators on images, and the rewrites that fold their neighbours into them.

namespace zerohop::testing {
namespace {

using namespace native;
using Name = std::string;

class ImageLayers : public AgreementTest {};
ZEROHOP_TEST_ON(ImageLayers, "cpu", "cuda");

TEST_P(ImageLayers, ResizeInEveryModeAndGrid) {
  const Shape shape{1, 11, 7, 10};
  ModelBuilder model;
  const Name image = model.input(shape);
  for (const char* grid : {"half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"}) {
    for (const auto& [mode, rounding] : {std::pair{"linear", "floor"},
                                         {"cubic", "floor"},
                                         {"nearest", "floor"},
                                         {"nearest", "ceil"},
                                         {"nearest", "round_prefer_floor"},
                                         {"nearest", "round_prefer_ceil"}}) {
      const Attributes how{
          {"mode", mode}, {"coordinate_transformation_mode", grid}, {"nearest_mode", rounding}};
      model.output(model.node("Resize", {image, "", model.scales({1, 1, 2, 4})}, how), 4);
      model.output(model.node("Resize", {image, "", model.scales({1, 1, 0.6F, 1.25F})}, how), 4);
      model.output(model.node("Resize", {image, "", "", model.integers({1, 11, 1, 23})}, how), 4);
    }
  }
  expect_agreement(model.load(), shape, 0.002);
}

TEST_P(ImageLayers, PoolWithRandomWindows) {
  const Shape shape{1, 9, 10, 13};
  std::mt19937 random(1);
  const auto from = [&](int low, int high) {
    return low + static_cast<int>(random() % (high - low + 1));
  };
  // Before opset 22, ONNX and its runtime disagree on a last window that starts in the padding.
  ModelBuilder model(22);
  const Name image = model.node("Sub", {model.input(shape), model.floats({}, {0.75F})});
  for (int round = 0; round < 40; ++round) {
    Attributes window{{"kernel_shape", Integers{from(2, 3), from(2, 5)}},
                      {"strides", Integers{from(1, 3), from(1, 3)}},
                      {"pads", Integers{from(0, 1), from(0, 1), from(0, 1), from(0, 1)}},
                      {"ceil_mode", from(0, 1)}};
    model.output(model.node("MaxPool", {image}, window), 4);
    // ONNX Runtime counts padding rightly only where it is the same on all sides.
    if (round % 2 == 0) {
      window["count_include_pad"] = 1;
      window["pads"] = Integers(4, from(0, 1));
    }
    model.output(model.node("AveragePool", {image}, window), 4);
  }
  expect_agreement(model.load(), shape, 0.002);
}

TEST_P(ImageLayers, TransposeConvolutions) {
  const Shape shape{1, 16, 5, 6};
  ModelBuilder model;
  const Name image = model.input(shape);
  const auto add = [&](int filters, const Integers& sizes, const Attributes& attributes) {
    const Name weights = model.noise({16, filters, sizes[0], sizes[1]});
    model.output(model.node("ConvTranspose", {image, weights, model.noise({filters})}, attributes),
                 4);
  };
  add(16, {2, 2}, {{"strides", Integers{2, 2}}});
  add(5, {4, 4}, {{"strides", Integers{2, 2}}, {"pads", Integers(4, 1)}});
  add(8, {3, 3},
      {{"strides", Integers{2, 2}}, {"pads", Integers(4, 1)}, {"output_padding", Integers{1, 1}}});
  add(3, {2, 5}, {{"strides", Integers{1, 3}}, {"pads", Integers{0, 2, 1, 0}}});
  expect_agreement(model.load(), shape);
}

TEST_P(ImageLayers, EndWithEachActivation) {
  const Shape shape{1, 3, 18, 21};
  ModelBuilder model(20);
  const Name image = model.input(shape);
  const auto activated = [&](int kind, const Name& x) {
    const Attributes sixth{{"alpha", 1.0F / 6}};
    const Names results{model.node("Clip", {x, model.floats({}, {0}), model.floats({}, {6})}),
                        model.node("HardSwish", {x}),
                        model.node("Mul", {x, model.node("HardSigmoid", {x}, sixth)}),
                        model.node("HardSigmoid", {x}, sixth), model.node("Gelu", {x})};
    return results[kind];
  };
  for (int kind = 0; kind < 5; ++kind) {
    const Name stem = activated(kind % 2, model.conv(image, 3, 16, 3, 2));
    const Name spread = activated(kind, model.conv(stem, 16, 16, 5, 1, 16));
    model.output(activated(kind, model.conv(spread, 16, 24)), 4);
  }
  EXPECT_EQ(count_steps<Elementwise>(expect_agreement(model.load(), shape, kHalfTolerance, 8)), 0);
}

TEST_P(ImageLayers, TakeInPaddingNormalisationAndParallelBranches) {
  const Shape shape{1, 16, 9, 8};
  ModelBuilder model;
  const auto padded = [&](const Name& image) {
    return model.node("Pad", {image, model.integers({0, 0, 0, 0, 0, 0, 1, 1})});
  };
  const auto normalized = [&](const Name& image) {
    const Name variances = model.node("Exp", {model.noise({16})});
    return model.node("BatchNormalization",
                      {image, model.noise({16}), model.noise({16}), model.noise({16}), variances});
  };
  const Name first =
      model.conv(padded(model.input(shape)), 16, 16, 2, 1, 1, {{"pads", Integers(4, 0)}});
  const Name pooled = model.node("MaxPool", {padded(model.node("Relu", {normalized(first)}))},
                                 {{"kernel_shape", Integers{2, 2}}});
  const Name sum = model.node(
      "Add", {normalized(model.conv(pooled, 16, 16, 3)), normalized(model.conv(pooled, 16, 16))});
  model.output(model.conv(model.silu(sum), 16, 8), 4);
  EXPECT_EQ(expect_agreement(model.load(), shape).steps.size(), 4);
}

TEST_P(ImageLayers, KeepZerosThatAPoolingCouldChoose) {
  const Shape shape{1, 8, 4, 5};
  ModelBuilder model;
  const Name negative = model.node("Neg", {model.input(shape)});
  const Name padded = model.node("Pad", {negative, model.integers({0, 0, 1, 0, 0, 0, 1, 1})});
  model.output(model.node("MaxPool", {padded}, {{"kernel_shape", Integers{2, 2}}}), 4);
  // Without a second reader, ONNX Runtime itself would drop the zeros.
  model.output(model.node("Neg", {padded}), 4);
  expect_agreement(model.load(), shape);
}

TEST_P(ImageLayers, GateChannelsAndScaleThemToUnitLength) {
  // The squares of these values are too large for FP16.
  constexpr float kLargest = 512;
  const Shape shape{1, 24, 13, 11};
  ModelBuilder model;
  const Name image = model.conv(model.input(shape), 24, 40);
  const Name means =
      model.node("Div", {model.node("GlobalAveragePool", {image}), model.floats({}, {kLargest})});
  const Name gated = model.node("Mul", {image, model.node("Sigmoid", {model.conv(means, 40, 40)})});
  const Name length = model.node("ReduceL2", {gated}, {{"axes", Integers{1}}});
  const Name divisor = model.node(
      "Expand",
      {model.node("Clip", {length, model.floats({}, {1e-12F})}), model.node("Shape", {gated})});
  const Name scaled =
      model.node("Mul", {model.noise({40, 1, 1}), model.node("Div", {gated, divisor})});
  model.output(model.conv(scaled, 40, 8), 4);

  const Name squares =
      model.node("ReduceSum", {model.node("Mul", {image, image}), model.integers({1})});
  model.output(model.conv(model.node("Div", {image, model.node("Sqrt", {squares})}), 40, 8), 4);
  EXPECT_EQ(count_steps<Normalize>(expect_agreement(model.load(), shape, kHalfTolerance, kLargest)),
            1);
}

}  // namespace
}  // namespace zerohop::testing
