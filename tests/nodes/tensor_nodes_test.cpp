#include "zerohop/tensor_nodes.hpp"

#include <algorithm>

#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/nodes.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::testing {
namespace {

using nodes::ArgMax;
using nodes::Cast;
using nodes::Dequantize;
using nodes::Quantize;
using ::testing::ElementsAre;

constexpr std::int64_t kAny = Shape::kDynamic;

Tensor floats(const Shape& shape, const std::vector<float>& values) {
  Tensor tensor = Tensor::allocate(DataType::Float32, shape);
  std::ranges::copy(values, tensor.data<float>());
  return tensor;
}

template <class T>
std::vector<T> elements_of(const Tensor& tensor) {
  return {tensor.data<T>(), tensor.data<T>() + tensor.shape().elements()};
}

Graph fed_with(const std::vector<TensorSpec>& tensors, const Graph& steps) {
  return Graph(nodes::Input{.tensors = tensors}).add(steps).add(nodes::Output());
}

class TensorNodes : public DeviceTest {
 protected:
  /// Pushes each tensor as "x", whose last two of three extents are dynamic.
  std::vector<Sample> results_of(const Graph& steps, const std::vector<Tensor>& inputs) const {
    auto run =
        build_on(shared_device(), fed_with({{"x", DataType::Float32, {1, kAny, kAny}}}, steps));
    for (const Tensor& input : inputs) {
      run.push(Tensors{{"x", input}});
    }
    run.close_input();
    return pull_all(run);
  }
};

TEST_P(TensorNodes, AResultReplacesItsInputUnlessItIsNamed) {
  const Graph steps = Graph(Cast{DataType::Int32})
                          .add(ArgMax{.axis = -1, .output = "best"})
                          .add(Cast{.to = DataType::Float64, .tensor = "best"});
  const Sample result = results_of(steps, {floats({1, 2, 2}, {1.2F, 1.7F, 3, 4})}).at(0);
  EXPECT_EQ(result.tensors().size(), 2);
  EXPECT_THAT(elements_of<std::int32_t>(result.tensor("x")), ElementsAre(1, 1, 3, 4));
  EXPECT_THAT(elements_of<double>(result.tensor("best")), ElementsAre(0, 1));
}

TEST_P(TensorNodes, ShapesMayChangeFromSampleToSample) {
  const Graph steps = Graph(Quantize{.scale = {1, 10}, .zero_point = {5}}).add(ArgMax());
  const std::vector<Sample> results =
      results_of(steps, {floats({1, 2, 1}, {1, 20}), floats({1, 2, 3}, {3, 3, 3, 20, 30, 40}),
                         floats({1, 2, 0}, {})});
  ASSERT_EQ(results.size(), 3);
  EXPECT_THAT(elements_of<std::int64_t>(results[0].tensor("x")), ElementsAre(1));
  EXPECT_THAT(elements_of<std::int64_t>(results[1].tensor("x")), ElementsAre(0, 0, 1));
  EXPECT_EQ(results[2].tensor("x").shape(), (Shape{1, 0}));
}

TEST_P(TensorNodes, ADynamicExtentIsCheckedOnEachSample) {
  const Quantize by_row{.scale = {1, 2}};
  EXPECT_THAT([&] { results_of(by_row, {floats({1, 3, 1}, {1, 2, 3})}); },
              fails_with("misconfig.tensor", "[1, 3, 1]"));
  EXPECT_THAT([&] { results_of(ArgMax(), {floats({1, 0, 4}, {})}); },
              fails_with("misconfig.tensor", "empty"));
}

TEST_P(TensorNodes, ATensorThatWasOnlyPromisedIsAnError) {
  const Graph liar({.gives_tensors = {{"y", DataType::Int8, {1}}}}, [](Sample& /*sample*/) {});
  const Graph steps = Graph(liar).add(Cast{.tensor = "y"});
  EXPECT_THAT([&] { results_of(steps, {floats({1, 1, 1}, {0})}); },
              fails_with("misconfig.sample", "y"));
}

ZEROHOP_TEST_ON_EVERY_DEVICE(TensorNodes);

const TensorSpec kScores{"scores", DataType::Float32, {1, 3, kAny}};
const TensorSpec kSteps{"steps", DataType::Int8, {1, 3}};

template <class Description>
std::string spec_given_by(const Description& description, const TensorSpec& arriving) {
  const std::unique_ptr<Node> node = description.make();
  Contract contract = node->contract();
  node->fit({&arriving, 1}, contract);
  EXPECT_THAT(contract.needs_tensors, ElementsAre(arriving.name));
  return to_string(contract.gives_tensors.at(0));
}

void expect_refused(const std::vector<TensorSpec>& arriving, const Graph& node, const char* code,
                    const char* words) {
  const std::vector<Error> problems = fed_with(arriving, node).validate();
  ASSERT_EQ(problems.size(), 1) << words;
  EXPECT_EQ(problems[0].code(), code);
  EXPECT_THAT(problems[0].what(), ::testing::HasSubstr(words));
  EXPECT_NE(problems[0].seen(), problems[0].expected());
}

TEST(TensorNodeContracts, SayExactlyWhatIsGiven) {
  EXPECT_EQ(spec_given_by(Cast{DataType::Bool}, kScores), "scores: bool [1, 3, ?]");
  EXPECT_EQ(spec_given_by(ArgMax{.output = "best"}, kScores), "best: int64 [1, ?]");
  EXPECT_EQ(spec_given_by(ArgMax{.axis = -1, .keep_axis = true}, kScores),
            "scores: int64 [1, 3, 1]");
  EXPECT_EQ(spec_given_by(Quantize{.scale = {1, 2}, .axis = 2}, kScores),
            "scores: uint8 [1, 3, 2]");
  EXPECT_EQ(spec_given_by(Dequantize{.scale = {1}, .to = DataType::Float16}, kSteps),
            "steps: float16 [1, 3]");
}

TEST(TensorNodeContracts, RefuseTensorsThatDoNotSuit) {
  const char* const code = "misconfig.tensor";
  expect_refused({}, Cast(), code, "gets none");
  expect_refused({kScores, kSteps}, Cast(), code, "scores: float32 [1, 3, ?]; steps: int8 [1, 3]");
  expect_refused({kScores}, Cast{.tensor = "score"}, code, "'score', and gets scores");
  expect_refused({kSteps}, ArgMax{.axis = 2}, code, "no axis 2");
  expect_refused({kSteps}, ArgMax{.axis = -3}, code, "no axis -3");
  expect_refused({kSteps}, Quantize{.scale = {1}}, code, "float32 or float16");
  expect_refused({kScores}, Dequantize{.scale = {1}}, code, "uint8 or int8 or int32");
  expect_refused({kScores}, Quantize{.scale = {1, 2}}, code, "2 scales");
}

TEST(TensorNodeContracts, RefuseBadOptions) {
  const char* const code = "misconfig.option";
  expect_refused({kScores}, Quantize(), code, "0 scales");
  expect_refused({kScores}, Quantize{.scale = {1, 2, 3}, .zero_point = {0, 0}}, code, "2 zero");
  expect_refused({kScores}, Quantize{.scale = {0}}, code, "scale is 0");
  expect_refused({kScores}, Quantize{.scale = {1}, .zero_point = {-1}}, code, "zero point is -1");
  expect_refused({kScores}, Quantize{.scale = {1}, .to = DataType::Int32}, code, "int32");
  expect_refused({kSteps}, Dequantize{.scale = {1}, .zero_point = {128}}, code, "128");
  expect_refused({kSteps}, Dequantize{.scale = {1}, .to = DataType::Int8}, code, "int8");
}

}  // namespace
}  // namespace zerohop::testing
