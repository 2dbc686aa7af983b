#include <numeric>

#include "core/files.hpp"
#include "engine/agreement.hpp"
#include "engine/models.hpp"
#include "engine/native/plan.hpp"

namespace zerohop::testing {
namespace {

using namespace native;
using ::testing::HasSubstr;
using ::testing::Not;

Plan compile_for(const ModelBuilder& model, const Shape& shape, int batch = 2) {
  return compile(*model.load(), {&shape, 1}, batch);
}

TEST(Compiler, ADetectorsTrunkNeedsNoCopyAndNoLooseActivation) {
  ModelBuilder model;
  build_detector(model, 8);
  const Plan plan = compile_for(model, {1, 3, 32, 32});
  // Of 18, the bins' became the expectation, and two pairs in the head were merged.
  EXPECT_EQ(count_steps<Convolve>(plan), 15);
  EXPECT_EQ(count_steps<Expectation>(plan), 1);
  // Six for the boxes, and the classes' sigmoid.
  EXPECT_EQ(count_steps<Elementwise>(plan), 7) << to_string(plan);
  EXPECT_THAT(to_string(plan), Not(HasSubstr(": copy")));
}

TEST(Compiler, PixelsGoInAsPaddedHalvesAndBoxesComeOutAsFloats) {
  ModelBuilder model;
  build_detector(model, 8);
  const Plan plan = compile_for(model, {1, 3, 32, 32}, 5);
  const Buffer arena = Buffer::allocate(plan.arena_bytes);
  const Tensor input = plan.tensors_in(arena, plan.inputs).at(0);
  EXPECT_EQ(input.type(), DataType::Float16);
  EXPECT_EQ(input.strides(), (Shape{4096, 1, 128, 4}));
  const Tensor output = plan.tensors_in(arena, plan.outputs).at(0);
  EXPECT_EQ(output.type(), DataType::Float32);
  EXPECT_EQ(output.shape(), (Shape{5, 12, 80}));
}

TEST(Compiler, AFocusStemBecomesOneConvolution) {
  ModelBuilder model(11);
  build_focus_detector(model);
  const Plan plan = compile_for(model, {1, 3, 24, 40});
  EXPECT_THAT(signature(plan, plan.steps.front()), HasSubstr("convolve 6x6 stride 2x2"));
}

TEST(Compiler, AResidualsReluBecomesPartOfItsConvolution) {
  ModelBuilder model;
  build_residual_classifier(model, 1);
  EXPECT_THAT(to_string(compile_for(model, {1, 3, 32, 32})), Not(HasSubstr(": relu")));
}

TEST(Compiler, AChainReusesTwoBlocksOfTheArena) {
  ModelBuilder model;
  std::string image = model.input({1, 8, 16, 16});
  for (int layer = 0; layer < 10; ++layer) {
    image = model.conv(image, 8, 8);
  }
  model.output(image, 4);
  const Plan plan = compile_for(model, {1, 8, 16, 16});
  // And one each for the input and the output.
  EXPECT_EQ(plan.arena_bytes, 4 * plan.bytes_of(plan.storage_of(plan.inputs[0])));
}

TEST(Compiler, NamesEveryOperatorThatItLacks) {
  ModelBuilder model;
  model.output(model.node("Cosh", {model.node("Atan", {model.input({1, 4})})}), 2);
  EXPECT_THAT([&] { compile_for(model, {1, 4}); },
              fails_with("model.operator", "lacks Atan, Cosh"));
}

TEST(Compiler, SaysWhatItNeedsOfAnOperatorThatItKnows) {
  const Shape shape{1, 8, 4, 4};
  const auto expect_need = [&](const std::string& need, const auto& build) {
    ModelBuilder model;
    model.output(build(model, model.input(shape)), 4);
    EXPECT_THAT([&] { compile_for(model, shape); }, fails_with("model.operator", need));
  };
  expect_need("align_corners coordinates in Resize", [](auto& model, const auto& x) {
    return model.node("Resize", {x, "", model.scales({1, 1, 2, 2})},
                      {{"coordinate_transformation_mode", "tf_crop_and_resize"}});
  });
  expect_need("only the height and the width", [](auto& model, const auto& x) {
    return model.node("Resize", {x, "", model.scales({1, 2, 2, 2})});
  });
  expect_need("weights that fit", [](auto& model, const auto& x) { return model.conv(x, 5, 8); });
  expect_need("a constant as input 1",
              [](auto& model, const auto& x) { return model.node("Conv", {x, x}); });
  expect_need("shapes that broadcast",
              [](auto& model, const auto& x) { return model.node("Add", {x, model.noise({3})}); });
  expect_need("keeps the number of elements", [](auto& model, const auto& x) {
    return model.node("Reshape", {x, model.integers({1, 7, -1})});
  });
  expect_need("a k of at most", [](auto& model, const auto& x) {
    return model.node_with_outputs(2, "TopK", {x, model.integers({5})}, {})[0];
  });
  expect_need("indices inside", [](auto& model, const auto& x) {
    return model.node("Gather", {x, model.integers({0, 8})}, {{"axis", 1}});
  });
  expect_need("known to fit",
              [](auto& model, const auto& x) { return model.node("Cast", {x}, {{"to", 7}}); });
  expect_need("within 2^23", [](auto& model, const auto& x) {
    return model.node("Mul", {model.node("ArgMax", {x}, {{"axis", 1}}), model.integer(1 << 22)});
  });
  expect_need("zeros as the padding", [](auto& model, const auto& x) {
    return model.node("Pad", {x, model.integers(Integers(8, 1))}, {{"mode", "reflect"}});
  });
  expect_need("linear sampling", [](auto& model, const auto& x) {
    return model.node("GridSample", {x, model.noise({1, 2, 2, 2})}, {{"mode", "bicubic"}});
  });
  expect_need("no causal mask", [](auto& model, const auto& x) {
    return model.node("Attention", {x, x, x}, {{"is_causal", 1}});
  });
  expect_need("one group", [](auto& model, const auto& x) {
    return model.node("ConvTranspose", {x, model.noise({8, 1, 2, 2})}, {{"group", 8}});
  });
  expect_need("two matrices", [](auto& model, const auto& x) {
    return model.node("Gemm", {x, model.noise({4, 4})});
  });
  expect_need("without a batch axis",
              [](auto& model, const auto& x) { return model.node("Transpose", {x}); });
}

TEST(Compiler, RefusesAFixedBatchWhoseItemsDifferOrMix) {
  const auto expect_refusal = [](const std::string& words, const auto& build) {
    ModelBuilder model;
    model.output(build(model, model.input({2, 4})), {2, 4}, DataType::Float32);
    EXPECT_THAT([&] { compile_for(model, {1, 4}); }, fails_with("model.operator", words));
  };
  expect_refusal("the same for each item", [](auto& model, const auto& x) {
    return model.node("Add", {x, model.noise({2, 4})});
  });
  expect_refusal("items that are independent", [](auto& model, const auto& x) {
    return model.node("Softmax", {x}, {{"axis", 0}});
  });
  expect_refusal("one item out of the batch", [](auto& model, const auto&) {
    const std::string rows = model.node("Softmax", {model.noise({2, 4})});
    return model.node("Reshape", {rows, model.integers({2, -1})});
  });
}

TEST(Compiler, ASmallFileCannotAskForGreatWork) {
  const Shape shape{1, 4};
  const auto expect_refusal = [&](const std::string& words, const auto& build) {
    ModelBuilder model;
    model.output(build(model, model.input(shape)), 2);
    EXPECT_THAT([&] { compile_for(model, shape); }, fails_with("model.operator", words));
  };
  const auto zeros = [](auto& model, std::int64_t count) {
    return model.node("ConstantOfShape", {model.integers({1, count})});
  };
  expect_refusal("in proportion", [&](auto& model, const auto&) { return zeros(model, 1 << 27); });
  expect_refusal("in proportion", [&](auto& model, const auto&) {
    std::string value = zeros(model, 1 << 20);
    for (int step = 0; step < 100; ++step) {
      value = model.node("Relu", {value});
    }
    return value;
  });
  expect_refusal("it is empty", [](auto& model, const auto&) {
    const std::string weights = model.floats({std::int64_t{1} << 40, 0, 1, 1}, {});
    return model.node("Conv", {model.floats({1, 0, 1, 1}, {}), weights});
  });
}

TEST(Compiler, ADamagedFileCompilesOrGetsAnError) {
  ModelBuilder model;
  build_dynamic_head(model);
  const std::filesystem::path path = model.save();
  const std::string whole = read_file(path);
  const Shape shape{1, 3, 8, 8};
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string bytes = whole;
    bytes[random() % bytes.size()] ^= static_cast<char>(1U << random() % 8);
    OutputFile(path.c_str()).write(bytes);
    try {
      const auto file = OnnxFile::load(path);
      compile(*file, std::vector(file->inputs.size(), shape), 1);
    } catch (const Error& error) {
      EXPECT_THAT(error.code(), ::testing::StartsWith("model.")) << error.what();
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

TEST(Layout, AReshapedViewVisitsTheSameElements) {
  std::mt19937 random(1);
  int views = 0;
  for (int round = 0; round < 2000; ++round) {
    Shape shape{1, 1, 1, 1};
    Shape other{1, 1, 1};
    for (const int factor : {2, 2, 3, 2, 5}) {
      shape[random() % 4] *= factor;
      other[random() % 3] *= factor;
    }
    std::vector<int> order{0, 1, 2, 3};
    ASSERT_TRUE(reshaped(row_major(shape), other));
    std::ranges::shuffle(order, random);
    const Layout layout = transposed(row_major(shape), order);
    if (const std::optional<Layout> view = reshaped(layout, other)) {
      ASSERT_EQ(offsets_of(*view), offsets_of(layout));
      ++views;
    }
  }
  EXPECT_GT(views, 100);
}

}  // namespace
}  // namespace zerohop::testing
