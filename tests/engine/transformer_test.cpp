#include <array>
#include <cmath>
#include <numbers>

#include "engine/agreement.hpp"

namespace zerohop::testing {
namespace {

using namespace native;
using Name = std::string;

/// A vision transformer, as exporters write it for an opset.
class Encoder {
 public:
  static constexpr int kHeads = 2;
  static constexpr int kWidth = 48;

  explicit Encoder(int opset) : opset_(opset), model_(opset) {}

  std::shared_ptr<const OnnxFile> build(const Shape& shape, int patch) {
    const Name patches =
        model_.conv(model_.input(shape), 3, kWidth, patch, patch, 1, {{"pads", Integers(4, 0)}});
    const Name rows = turn(reshape(patches, {1, kWidth, -1}), {0, 2, 1});
    Name x = model_.node("Concat", {model_.noise({1, 1, kWidth}), rows}, {{"axis", 1}});
    x = add(x, model_.noise({1, 1 + (shape[2] / patch) * (shape[3] / patch), kWidth}));
    x = add(x, times(dense(attend(normalize(x)), kWidth, kWidth), model_.noise({kWidth})));
    x = add(dense(gelu(dense(normalize(x), kWidth, 96)), 96, kWidth), x);
    x = normalize(x);
    model_.output(x, 3);
    model_.output(dense(model_.node("Gather", {x, model_.integer(0)}, {{"axis", 1}}), kWidth, 10),
                  2);
    return model_.load();
  }

 private:
  Name number(float value) { return model_.floats({}, {value}); }
  Name add(const Name& a, const Name& b) { return model_.node("Add", {a, b}); }
  Name times(const Name& a, const Name& b) { return model_.node("Mul", {a, b}); }
  Name reshape(const Name& x, const Integers& shape) {
    return model_.node("Reshape", {x, model_.integers(shape)});
  }
  Name turn(const Name& x, const Integers& order) {
    return model_.node("Transpose", {x}, {{"perm", order}});
  }

  Name dense(const Name& x, int depth, int filters) {
    const Name weights = model_.noise({depth, filters}, 1 / std::sqrt(static_cast<float>(depth)));
    return add(model_.noise({filters}, 0.3F), model_.node("MatMul", {x, weights}));
  }

  Name normalize(const Name& x) {
    const Name gains = model_.noise({kWidth});
    const Name shifts = model_.noise({kWidth});
    if (opset_ >= 17) {
      return model_.node("LayerNormalization", {x, gains, shifts}, {{"epsilon", 0.1F}});
    }
    const auto mean = [&](const Name& of) {
      return model_.node("ReduceMean", {of}, {{"axes", Integers{-1}}});
    };
    const Name centred = model_.node("Sub", {x, mean(x)});
    const Name variance = add(mean(model_.node("Pow", {centred, number(2)})), number(0.1F));
    return add(times(model_.node("Div", {centred, model_.node("Sqrt", {variance})}), gains),
               shifts);
  }

  Name gelu(const Name& x) {
    if (opset_ >= 20) {
      return model_.node("Gelu", {x});
    }
    const Name scaled = model_.node("Div", {x, number(std::numbers::sqrt2_v<float>)});
    return times(times(x, add(model_.node("Erf", {scaled}), number(1))), number(0.5F));
  }

  Name attend(const Name& x) {
    const auto heads = [&](const Integers& order) {
      return turn(reshape(dense(x, kWidth, kWidth), {1, -1, kHeads, kWidth / kHeads}), order);
    };
    const Name queries = heads({0, 2, 1, 3});
    const Name values = heads({0, 2, 1, 3});
    Name attended;
    if (opset_ >= 23) {
      attended = model_.node("Attention", {queries, heads({0, 2, 1, 3}), values});
    } else {
      const Name keys = times(heads({0, 2, 3, 1}), number(0.4F));
      const Name scores = model_.node("MatMul", {times(queries, number(0.4F)), keys});
      const Name shares = model_.node("Softmax", {add(scores, number(0))}, {{"axis", 3}});
      const Name guarded =
          model_.node("Where", {model_.node("IsNaN", {shares}), number(0), shares});
      attended = model_.node("MatMul", {guarded, values});
    }
    return reshape(turn(attended, {0, 2, 1, 3}), {1, -1, kWidth});
  }

  int opset_;
  ModelBuilder model_;
};

class Transformers : public AgreementTest {};
ZEROHOP_TEST_ON(Transformers, "cpu", "cuda");

TEST_P(Transformers, BecomeTheSameFewStepsInEveryOpset) {
  const Shape shape{1, 3, 30, 44};
  for (const auto& [opset, patch] : {std::pair{11, 4}, {17, 14}, {20, 8}, {23, 4}}) {
    SCOPED_TRACE(opset);
    const Plan plan = expect_agreement(Encoder(opset).build(shape, patch), shape);
    // Queries, keys and values take one.
    EXPECT_EQ(count_steps<Convolve>(plan), 6);
    EXPECT_EQ(count_steps<Attend>(plan), 1);
    EXPECT_EQ(count_steps<Normalize>(plan), 3);
    // Two copies, for the patches and the class token, and the sum with the positions.
    EXPECT_EQ(plan.steps.size(), 13) << to_string(plan);
  }
}

/// Two heads whose queries, keys and values are parts of the input's rows.
void build_bare_attention(ModelBuilder& model, const Shape& shape, int queries, int depth,
                          const Name& mask = "") {
  const Name x = model.node("Sub", {model.input(shape), model.floats({}, {0.5F})});
  const Names parts = model.node_with_outputs(
      3, "Split", {x, model.integers({depth, depth, shape[3] - 2 * depth})}, {{"axis", 3}});
  const Name asking = model.node(
      "Slice", {parts[0], model.integers({0}), model.integers({queries}), model.integers({2})});
  const Name keys = model.node("Transpose", {parts[1]}, {{"perm", Integers{0, 1, 3, 2}}});
  const Name scores =
      model.node("Div", {model.node("MatMul", {asking, keys}), model.floats({}, {0.25F})});
  const Name shares =
      model.node("Softmax", {mask.empty() ? scores : model.node("Add", {scores, mask})});
  model.output(model.node("MatMul", {shares, parts[2]}), 4);
}

TEST_P(Transformers, AttendAtEachDepthWithRaggedTiles) {
  for (const auto [queries, keys, depth, columns] : {std::array{1, 1, 8, 8},
                                                     {70, 197, 64, 64},
                                                     {17, 64, 32, 32},
                                                     {65, 129, 32, 64},
                                                     {100, 100, 40, 16},
                                                     {30, 77, 128, 128},
                                                     {16, 33, 24, 80}}) {
    const Shape shape{1, 2, keys, 2 * depth + columns};
    SCOPED_TRACE(to_string(shape));
    ModelBuilder model;
    build_bare_attention(model, shape, queries, depth);
    EXPECT_EQ(count_steps<Attend>(expect_agreement(model.load(), shape, 0.005)), 1);
  }
}

TEST_P(Transformers, KeepSeparateStepsForAMaskOrAnOddDepth) {
  for (const int depth : {12, 16}) {
    const Shape shape{1, 2, 70, 3 * depth};
    ModelBuilder model;
    build_bare_attention(model, shape, 9, depth, depth == 16 ? model.noise({9, 70}) : "");
    EXPECT_EQ(count_steps<MatMul>(expect_agreement(model.load(), shape, kFloatTolerance)), 2);
  }
}

TEST_P(Transformers, NormaliseLinesOfAnyLengthFarFromZero) {
  for (const int length : {3, 8, 50, 384, 1032, 4104}) {
    const Shape shape{1, 19, length};
    ModelBuilder model;
    // FP16 holds these sums exactly, but not their squares.
    const Name x = model.node("Add", {model.input(shape), model.floats({}, {400})});
    model.output(model.node("LayerNormalization", {x, model.noise({length})}), 3);
    const Names operands{x, model.noise({19, length}), model.noise({19, length})};
    model.output(model.node("LayerNormalization", operands, {{"axis", 1}}), 3);
    expect_agreement(model.load(), shape, kHalfTolerance, 64);
  }
}

}  // namespace
}  // namespace zerohop::testing
