#include <cstdlib>

#include "engine/agreement.hpp"

namespace zerohop::testing {
namespace {

using Name = std::string;
using ::testing::HasSubstr;
using ::testing::Not;

/// It clips at 4, which many of the values below pass.
constexpr float kScale = 1.0F / 32;
/// A value near the middle of two integers may go to either, and later layers spread that.
constexpr double kTolerance = 0.2;

Name layer(ModelBuilder& model, const Name& image, int channels, int filters, int size = 1,
           int stride = 1) {
  return model.silu(model.conv(model.rounded(image, kScale), channels, filters, size, stride));
}

Name stack(ModelBuilder& model, const Names& parts) {
  return model.node("Concat", parts, {{"axis", 1}});
}

Name pool(ModelBuilder& model, const Name& image, int size) {
  return model.node("MaxPool", {image},
                    {{"kernel_shape", Integers(2, size)}, {"pads", Integers(4, size / 2)}});
}

/// A detector's blocks, as zerohop quantize writes them: the stem is not quantised, and all that is
/// stacked shares a scale.
void build_quantized_trunk(ModelBuilder& model, const Shape& input) {
  const Name stem = model.silu(model.conv(model.input(input), 3, 16, 3, 2));
  model.quantize_weights();
  Names parts = model.node_with_outputs(2, "Split", {layer(model, stem, 16, 32)}, {{"axis", 1}});
  const Name inner = layer(model, layer(model, parts[1], 16, 16, 3), 16, 16, 3);
  parts.push_back(model.node("Add", {model.rounded(parts[1], kScale), inner}));
  const Name fine = layer(model, stack(model, parts), 48, 32);

  const Name small = layer(model, fine, 32, 16, 3, 2);
  const Name pooled = pool(model, small, 5);
  const Name coarse = layer(model, stack(model, {small, pooled, pool(model, pooled, 3)}), 48, 16);
  const Name enlarged = model.node("Resize", {coarse, "", model.scales({1, 1, 2, 2})});
  model.output(model.conv(model.rounded(stack(model, {enlarged, fine}), kScale), 48, 5), 4);
}

/// Rounds here and there, in several codings, with no care for what would be fast.
void build_quantized_tangle(ModelBuilder& model, unsigned seed) {
  struct Image {
    Name name;
    int channels;
  };
  std::mt19937 random(seed);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const auto rounded = [&](const Name& value) {
    switch (below(8)) {
      case 0:
        return value;
      case 1:
        return model.rounded(value, 0.02F, -60);
      case 2:
        return model.rounded(value, kScale, 128, DataType::UInt8);
      case 3:
        return model.rounded(value, 0.017F, 30, DataType::UInt8);
      default:
        return model.rounded(value, kScale);
    }
  };
  std::vector<Image> images{{model.input({1, 16, 5, 8}), 16}};
  const auto recent = [&] {
    return images[images.size() - 1 - below(std::min(3, static_cast<int>(images.size())))];
  };
  const auto convolved = [&](const Image& image, int filters) {
    const Name source = rounded(image.name);
    return model.silu(model.conv(source, image.channels, filters, 1 + 2 * below(2)));
  };
  const auto next = [&](const Image& a, const Image& b) -> Image {
    const int filters = below(4) == 0 ? 1 + below(24) : 16 * (1 + below(2));
    const int start = below(a.channels) / 8 * 8;
    switch (below(8)) {
      case 0: {
        const Name skip = rounded(a.name);
        return {model.node("Add", {skip, convolved(b, a.channels)}), a.channels};
      }
      case 1:
        return {model.conv(rounded(a.name), a.channels, a.channels, 3, 1, a.channels), a.channels};
      case 2:
        return {pool(model, a.name, 3), a.channels};
      case 3:
        return {model.node("Slice", {a.name, model.integers({start}), model.integers({a.channels}),
                                     model.integers({1})}),
                a.channels - start};
      case 4:
        return {stack(model, {a.name, rounded(b.name)}), a.channels + b.channels};
      default:
        return {convolved(a, filters), filters};
    }
  };
  model.quantize_weights();
  while (images.size() < 8) {
    const Image first = recent();
    images.push_back(next(first, recent()));
  }
  model.output(rounded(images[6].name), 4);
  model.output(images[7].name, 4);
}

class Int8 : public AgreementTest {
 protected:
  native::Plan expect_agreement(const ModelBuilder& model, const Shape& shape, double tolerance,
                                float largest = 3) const {
    return AgreementTest::expect_agreement(model.load(), shape, tolerance, largest);
  }

  static void expect_refusal(const ModelBuilder& model, const Shape& shape, const Name& cause) {
    EXPECT_THAT([&] { native::compile(*model.load(), {&shape, 1}, 1); },
                fails_with("model.operator", cause));
  }
};
ZEROHOP_TEST_ON(Int8, "cpu", "cuda");

TEST_P(Int8, RoundsAndClipsExactlyAsOnnxRuntimeDoes) {
  const Shape shape{1, 4, 30, 30};
  ModelBuilder model;
  // The inputs are multiples of a power of two, so some lie exactly between two integers.
  const Name x = model.node("Sub", {model.input(shape), model.floats({}, {2})});
  model.output(model.rounded(x, 1.0F / 128), 4);
  model.output(model.rounded(x, 1.0F / 128, -7), 4);
  model.output(model.rounded(x, 1.0F / 64, 201, DataType::UInt8), 4);
  model.output(model.rounded(model.rounded(x, 0.25F), 0.5F, 0, DataType::UInt8), 4);
  expect_agreement(model, shape, 1e-7, 4);
}

TEST_P(Int8, ATrunkWithSharedScalesIsBytesThroughoutAndCopiesNothing) {
  const Shape shape = is_on_gpu() ? Shape{1, 3, 148, 172} : Shape{1, 3, 20, 28};
  ModelBuilder model;
  build_quantized_trunk(model, shape);
  const native::Plan plan = expect_agreement(model, shape, kTolerance);
  EXPECT_EQ(plan.precision(), "INT8 in 7 of 8 convolutions, else FP16");
  EXPECT_THAT(to_string(plan), Not(HasSubstr(": copy")));
}

TEST_P(Int8, MultipliesBytesWithAZeroPointOnlyWhereNothingIsPadded) {
  const Shape shape{1, 32, 6, 7};
  for (const auto& [size, precision] : {std::pair{1, "INT8 in 1 of 1"}, {3, "FP16"}}) {
    ModelBuilder model;
    model.quantize_weights();
    const Name image = model.rounded(model.input(shape), kScale, 40, DataType::UInt8);
    model.output(model.conv(image, 32, 16, size), 4);
    EXPECT_THAT(expect_agreement(model, shape, 0.005).precision(),
                ::testing::StartsWith(precision));
  }
}

TEST_P(Int8, TakesWeightsThatTheFileRoundsItself) {
  const Shape shape{1, 16, 6, 7};
  for (const auto& [rounds, precision] : {std::pair{true, "INT8 in 1 of 1"}, {false, "FP16"}}) {
    ModelBuilder model;
    const Name weights = model.noise({8, 16, 3, 3}, 0.1F);
    model.output(model.node("Conv", {model.rounded(model.input(shape), kScale),
                                     rounds ? model.rounded(weights, 0.002F) : weights}),
                 4);
    EXPECT_THAT(expect_agreement(model, shape, 0.005).precision(),
                ::testing::StartsWith(precision));
  }
}

TEST_P(Int8, RunsRandomTangles) {
  for (unsigned seed = 0; seed < (is_on_gpu() ? 4 : 150); ++seed) {
    SCOPED_TRACE(seed);
    ModelBuilder model;
    build_quantized_tangle(model, seed);
    expect_agreement(model, {1, 16, 5, 8}, kTolerance);
  }
}

TEST_P(Int8, RefusesIntegersThatItWouldMisread) {
  const Shape shape{1, 2, 4, 4};
  const auto quantized = [&](ModelBuilder& model, const std::vector<float>& scales) {
    return model.node("QuantizeLinear", {model.input(shape), model.scales(scales)});
  };
  ModelBuilder cast;
  cast.output(cast.node("Cast", {quantized(cast, {0.5F})}, {{"to", 1}}), 4);
  expect_refusal(cast, shape, "operators on the integers");

  ModelBuilder rescaled;
  rescaled.output(
      rescaled.node("DequantizeLinear", {quantized(rescaled, {0.5F}), rescaled.scales({2})}), 4);
  expect_refusal(rescaled, shape, "the same scale");

  for (const std::vector<float>& scales : {std::vector{0.5F, 1.0F}, {0.0F}, {-1.0F}, {NAN}}) {
    ModelBuilder model;
    model.output(model.node("DequantizeLinear", {quantized(model, scales), model.scales(scales)}),
                 4);
    expect_refusal(model, shape, "one positive scale");
  }
}

}  // namespace
}  // namespace zerohop::testing
