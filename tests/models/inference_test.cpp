#include "engine/models.hpp"
#include "engine/openvino_presence.hpp"
#include "engine/running.hpp"
#include "models/toys.hpp"
#include "support/devices.hpp"
#include "support/nodes.hpp"

namespace zerohop::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

Graph around(const Model& model, const std::vector<TensorSpec>& pushed) {
  return Graph().add(nodes::Input{.tensors = pushed}).add(model.inference()).add(nodes::Output());
}

class Inference : public DeviceTest {
 protected:
  std::vector<Tensors> results_of(const std::vector<Tensors>& pushes) {
    const Model model = open_model(builder);
    auto run = build_on(shared_device(), around(model, model.input_specs()),
                        {.batch = 3, .queue_depth = 64});
    for (const Tensors& tensors : pushes) {
      run.push(tensors);
    }
    run.close_input();
    std::vector<Tensors> results;
    for (const Sample& sample : run) {
      results.push_back(sample.tensors());
    }
    EXPECT_EQ(results.size(), pushes.size());
    backends = backends_in(run.stats().choices);
    return results;
  }

  /// Runs a sum and a product on ramps of each shape, and checks them.
  void check_arithmetic(const Shape& declared, const std::vector<Shape>& shapes) {
    const Arithmetic names = build_arithmetic(builder, declared);
    std::vector<Tensors> pushes;
    for (const Shape& shape : shapes) {
      const auto first = static_cast<float>(pushes.size());
      pushes.push_back({{names.left, ramp(shape, first)}, {names.right, ramp(shape, 1)}});
    }
    const std::vector<Tensors> results = results_of(pushes);
    for (std::size_t index = 0; index < results.size(); ++index) {
      std::vector<float> sums = elements_of(pushes[index].at(names.left));
      std::vector<float> products = sums;
      for (std::size_t at = 0; at < sums.size(); ++at) {
        sums[at] += static_cast<float>(at + 1);
        products[at] *= static_cast<float>(at + 1);
      }
      ASSERT_EQ(results[index].size(), 2);
      EXPECT_EQ(results[index].at(names.sum).shape(), shapes[index]);
      EXPECT_EQ(elements_of(results[index].at(names.sum)), sums);
      EXPECT_EQ(elements_of(results[index].at(names.product)), products);
    }
  }

  ModelBuilder builder;
  std::string backends;
};
ZEROHOP_TEST_ON_EVERY_DEVICE(Inference);

TEST_P(Inference, BatchesSeveralInputsAndOutputs) {
  check_arithmetic({1, 2, 3}, std::vector<Shape>(20, {1, 2, 3}));
  EXPECT_THAT(backends, Not(HasSubstr("unbatched")));
}

TEST_P(Inference, AgreesWithOnnxRuntimeOnAConvolution) {
  const Shape shape{1, 3, 4, 6};
  build_one_layer(builder, shape);
  const auto file = builder.load();
  const std::vector<Values> items = make_items(4, shape);
  std::vector<Tensors> pushes;
  pushes.reserve(items.size());
  for (const Values& item : items) {
    pushes.push_back({{file->inputs[0].name, tensor_of(shape, item)}});
  }
  std::vector<Result> results;
  for (const Tensors& outputs : results_of(pushes)) {
    results.push_back({elements_of(outputs.begin()->second)});
  }
  EXPECT_LT(worst_error(results, reference_results(file, shape, items)), 0.02);
}

TEST_P(Inference, ShapesMayChangeAndComeBack) {
  std::vector<Shape> shapes;
  for (const int width : {2, 3, 2, 4, 5, 6, 7, 2, 7, 3}) {
    shapes.push_back({1, width});
  }
  check_arithmetic({kOpen, kOpen}, shapes);
  EXPECT_THAT(backends, Not(HasSubstr("unbatched")));
}

TEST_P(Inference, TakesPushedBatchesAmongSingleItems) {
  check_arithmetic({kOpen, 2}, {{1, 2}, {3, 2}, {1, 2}, {5, 2}, {0, 2}, {1, 2}});
  EXPECT_THAT(backends, HasSubstr("unbatched on the host, since an input is not one item"));
}

TEST_P(Inference, RunsANetworkWithNoBatchAxis) {
  check_arithmetic({3, 2}, {{3, 2}, {3, 2}});
  EXPECT_THAT(backends, HasSubstr("unbatched"));
}

TEST_P(Inference, RunsScalars) {
  check_arithmetic({}, {{}, {}});
  EXPECT_THAT(backends, HasSubstr("unbatched"));
}

TEST_P(Inference, DividesIntegersThatAreNeverZero) {
  const std::string left = builder.input({1, 2}, DataType::Int64);
  const std::string right = builder.input({1, 2}, DataType::Int64);
  const std::string quotient = builder.node("Div", {left, right});
  builder.output(quotient, {1, 2}, DataType::Int64);
  constexpr std::int64_t kLarge = (std::int64_t{1} << 60) + 1;
  const Tensors result =
      results_of({{{left, tensor_of({1, 2}, Integers{3 * kLarge, 7}, DataType::Int64)},
                   {right, tensor_of({1, 2}, Integers{3, 2}, DataType::Int64)}}})
          .at(0);
  EXPECT_THAT(elements_of<std::int64_t>(result.at(quotient)), ElementsAre(kLarge, 3));
  EXPECT_THAT(backends, Not(HasSubstr("unbatched")));
}

TEST_P(Inference, AnOutputsShapeMayDependOnTheData) {
  const std::string input = builder.input({1, 3});
  const std::string places =
      builder.node("NonZero", {builder.node("Reshape", {input, builder.integers({3})})});
  builder.output(places, {1, kOpen}, DataType::Int64);
  const auto with = [&](const Values& values) {
    return Tensors{{input, tensor_of({1, 3}, values)}};
  };
  const std::vector<Tensors> results =
      results_of({with({0, 5, 0}), with({0, 0, 0}), with({1, 0, 2})});
  EXPECT_THAT(elements_of<std::int64_t>(results.at(0).at(places)), ElementsAre(1));
  EXPECT_EQ(results.at(1).at(places).shape(), (Shape{1, 0}));
  EXPECT_THAT(elements_of<std::int64_t>(results.at(2).at(places)), ElementsAre(0, 2));
  EXPECT_THAT(backends, HasSubstr("may depend on the data"));
}

TEST_P(Inference, AShapeThatComesFromAShapeIsStillBatched) {
  const std::string input = builder.input({1, kOpen});
  const std::string same =
      builder.node("Reshape", {builder.node("Abs", {input}), builder.node("Shape", {input})});
  builder.output(same, 2);
  EXPECT_THAT(elements_of(results_of({{{input, ramp({1, 2}, -2)}}}).at(0).at(same)),
              ElementsAre(2, 1));
  EXPECT_THAT(backends, Not(HasSubstr("unbatched")));
}

TEST_P(Inference, FindsOutThatAnOpenOutputHasNoBatchAxis) {
  const std::string input = builder.input({1, 3});
  const std::string column = builder.node("Transpose", {input});
  builder.output(column, 2);
  const Tensor result = results_of({{{input, ramp({1, 3})}}}).at(0).at(column);
  EXPECT_EQ(result.shape(), (Shape{3, 1}));
  EXPECT_THAT(elements_of(result), ElementsAre(0, 1, 2));
  EXPECT_THAT(backends, HasSubstr("an output has no batch axis"));
}

TEST(InferenceOnOpenVino, TakesSeveralInputsOfEachType) {
  if (!has_openvino()) {
    GTEST_SKIP() << "OpenVINO is not installed";
  }
  const auto expect_differences = []<class T>(DataType type, T large) {
    ModelBuilder builder;
    const std::string left = builder.input({1, 2}, type);
    const std::string right = builder.input({1, 2}, type);
    const std::string difference = builder.node("Sub", {left, right});
    const std::string is_less = builder.node("Less", {right, left});
    builder.output(is_less, {1, 2}, DataType::Bool);
    builder.output(difference, {1, 2}, type);
    const Tensors result = open_model(builder, {.backend = Backend::OpenVino})
                               .run({{left, tensor_of<T>({1, 2}, {large, 3}, type)},
                                     {right, tensor_of<T>({1, 2}, {1, 3}, type)}},
                                    {.device = Device::cpu()});
    EXPECT_THAT(elements_of<T>(result.at(difference)), ElementsAre(large - 1, 0));
    EXPECT_THAT(elements_of<std::uint8_t>(result.at(is_less)), ElementsAre(1, 0));
  };
  expect_differences(DataType::UInt8, std::uint8_t{200});
  expect_differences(DataType::Int8, std::int8_t{100});
  expect_differences(DataType::Int32, std::int32_t{100'000});
  expect_differences(DataType::Int64, std::int64_t{100'000});
  expect_differences(DataType::Float32, 2.5F);
  expect_differences(DataType::Float64, 2.5);
}

TEST(InferenceFit, RefusesWhatCannotSuitBeforeAnythingStarts) {
  ModelBuilder builder;
  const Arithmetic names = build_arithmetic(builder, {3, kOpen});
  const Model model = open_model(builder);
  const TensorSpec left{names.left, DataType::Float32, {3, 2}};
  EXPECT_THAT(around(model, {left, {names.right, DataType::Float32, {kOpen, 2}}}).validate(),
              IsEmpty());

  const std::vector<std::pair<TensorSpec, std::string>> faults{
      {{"other", DataType::Float32, {3, 2}}, "other"},
      {{names.right, DataType::Int32, {3, 2}}, "int32"},
      {{names.right, DataType::Float32, {1, 2}}, "[1, 2]"},
      {{names.right, DataType::Float32, {3}}, "[3]"}};
  for (const auto& [right, seen] : faults) {
    const std::vector<Error> problems = around(model, {left, right}).validate();
    ASSERT_EQ(problems.size(), 1);
    EXPECT_EQ(problems[0].code(), "misconfig.input_shape");
    EXPECT_EQ(problems[0].node(), "inference");
    EXPECT_THAT(problems[0].seen(), HasSubstr(seen));
    EXPECT_THAT(problems[0].expected(), HasSubstr("float32 [3, ?]"));
  }

  const Model native = open_model(builder, {.backend = Backend::Native});
  EXPECT_EQ(around(native, native.input_specs()).validate().at(0).code(), "misconfig.backend");
  // Its batch of three can only run unbatched, on ONNX Runtime and in the file's FP32.
  for (const ModelOptions& options :
       {ModelOptions{.backend = Backend::OpenVino}, ModelOptions{.precision = Precision::Bf16}}) {
    const Model refused = open_model(builder, options);
    EXPECT_EQ(around(refused, refused.input_specs()).validate().at(0).code(), "misconfig.backend");
  }
  EXPECT_THAT([&] { model.preprocess(); }, fails_with("model.unknown_layout"));
  EXPECT_THAT([&] { model.postprocess(); }, fails_with("model.unknown_layout"));
}

}  // namespace
}  // namespace zerohop::testing
