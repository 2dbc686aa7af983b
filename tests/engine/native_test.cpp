#include <atomic>
#include <thread>

#include "core/shared_library.hpp"
#include "engine/agreement.hpp"
#include "engine/models.hpp"

namespace zerohop::testing {
namespace {

class Native : public AgreementTest {};
ZEROHOP_TEST_ON(Native, "cpu", "cuda");

TEST_P(Native, RunsADetectorExportedForAnyBatch) {
  for (const auto& [classes, exported_batch] : {std::pair{8, 1}, {3, 2}}) {
    ModelBuilder model;
    build_detector(model, classes, exported_batch);
    expect_agreement(model.load(), {1, 3, 32, 32});
  }
}

TEST_P(Native, RunsAHalfPrecisionFileWithItsWeightsBesideIt) {
  ModelBuilder model(17, DataType::Float16);
  build_attention(model, 3, 4);
  model.move_weights(model.folder() / "weights", "weights");
  expect_agreement(model.load(), {1, 16, 3, 4});
}

TEST_P(Native, RunsAFileWhoseNodesAreOutOfOrder) {
  ModelBuilder model;
  build_attention(model, 3, 4);
  model.reverse_nodes();
  expect_agreement(model.load(), {1, 16, 3, 4});
}

class SharedGpu : public AgreementTest {};
ZEROHOP_TEST_ON(SharedGpu, "cuda");

TEST_P(SharedGpu, OpensWhileAnotherThreadKeepsWaitingForTheWholeDevice) {
  std::atomic<int> collisions = 0;
  const std::jthread other([&](const std::stop_token& stop) {
    device().bind_thread();
    const auto wait_for_all = SharedLibrary("libcuda.so.1").function<int (*)()>("cuCtxSynchronize");
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
      collisions += wait_for_all() != 0 ? 1 : 0;
    }
  });
  ModelBuilder model;
  build_attention(model, 7, 10);
  for (int round = 0; round < 300 && collisions < 5; ++round) {
    expect_agreement(model.load(), {1, 16, 7, 10});
  }
  EXPECT_GT(collisions, 0);
}

TEST_P(Native, RunsAttention) {
  ModelBuilder model;
  build_attention(model, 7, 10);
  expect_agreement(model.load(), {1, 16, 7, 10});
}

TEST_P(Native, RunsAFocusStem) {
  ModelBuilder model(11);
  build_focus_detector(model);
  expect_agreement(model.load(), {1, 3, 24, 40});
}

TEST_P(Native, RunsAResidualClassifier) {
  ModelBuilder model;
  build_residual_classifier(model, 2);
  expect_agreement(model.load(), {1, 3, 32, 32});
}

TEST_P(Native, RunsMeansAndDenseLayers) {
  ModelBuilder model(18);
  const std::string x = model.input({1, 6, 5, 4});
  const std::string means =
      model.node("ReduceMean", {x, model.integers({-1, 2})}, {{"keepdims", 0}});
  model.output(model.node("ReduceMean", {x, model.integers({3})}), 4);
  model.output(model.node("Gemm", {means, model.noise({6, 9})}), 2);
  model.output(model.node("Gemm", {means, model.noise({6, 3}), model.noise({1, 1})}), 2);
  expect_agreement(model.load(), {1, 6, 5, 4});
}

TEST_P(Native, FoldsTheShapeArithmeticOfADynamicExport) {
  ModelBuilder model;
  build_dynamic_head(model);
  expect_agreement(model.load(), {1, 3, 37, 133});
  expect_agreement(model.load(), {1, 3, 2, 8});
}

TEST_P(Native, RunsUnusualWindows) {
  ModelBuilder model;
  const std::string image = model.input({1, 12, 9, 14});
  for (const std::string& result : {
           model.conv(image, 12, 6, 3, 1, 3),
           model.conv(image, 12, 24, 3, 2, 12),
           model.conv(image, 12, 8, 3, 1, 1, {{"dilations", Integers{2, 3}}}),
           model.conv(image, 12, 8, 2, 1, 1, {{"pads", Integers{0, 1, 2, 0}}}),
           model.conv(image, 12, 8, 3, 2, 1, {{"auto_pad", "SAME_UPPER"}}),
           model.node("Relu", {model.conv(image, 12, 8, 4, 1, 1, {{"auto_pad", "SAME_LOWER"}})}),
           model.node("MaxPool", {image},
                      {{"kernel_shape", Integers{3, 2}}, {"strides", Integers{2, 3}}}),
           model.node("Resize", {image, "", model.scales({1, 1, 3, 2})}),
       }) {
    model.output(result, 4);
  }
  expect_agreement(model.load(), {1, 12, 9, 14});
}

// Large enough that on a GPU the tuner prefers the engine's own kernel, with ragged edges.
TEST_P(Native, RunsNarrowLayersOverLargeImages) {
  const Shape shape = is_on_gpu() ? Shape{1, 3, 275, 301} : Shape{1, 3, 9, 11};
  ModelBuilder model;
  const auto layer = [&](const std::string& image, int channels, int filters, int stride) {
    return model.silu(model.conv(image, channels, filters, 3, stride));
  };
  const std::string stem = layer(model.input(shape), 3, 48, 1);
  const std::string sum = model.node("Add", {stem, layer(stem, 48, 48, 1)});
  model.output(layer(sum, 48, 96, 2), 4);
  model.output(layer(layer(layer(sum, 48, 16, 1), 16, 32, 1), 32, 64, 2), 4);
  expect_agreement(model.load(), shape);
}

TEST_P(Native, KeepsFullPrecisionWhereThereIsNoConvolution) {
  for (const int opset : {11, 17}) {
    ModelBuilder model(opset);
    const std::string x = model.input({1, 4, 5, 6});
    const std::string root = model.node("Sqrt", {model.node("Exp", {x})});
    const std::string whole = model.node("Floor", {model.node("Mul", {x, model.floats({}, {9})})});
    model.output(model.node("Softmax", {x}, {{"axis", 2}}), 4);
    model.output(model.node("Pow", {root, whole}), 4);
    model.output(model.node("MatMul", {x, model.noise({6, 3})}), 4);
    model.output(model.node("Gather", {x, model.integers({3, -4})}, {{"axis", 2}}), 4);
    model.output(model.node("Flatten", {model.node("Transpose", {x})}, {{"axis", 0}}), 2);
    model.output(
        model.node("Expand", {model.node("Squeeze", {x}), model.integers({1, 2, 1, 1, 1})}), 5);
    expect_agreement(model.load(), {1, 4, 5, 6}, 1e-5);
  }
}

TEST_P(Native, RunsRandomTangles) {
  // Each is tuned on a GPU, which takes seconds.
  for (unsigned seed = 0; seed < (is_on_gpu() ? 2 : 150); ++seed) {
    SCOPED_TRACE(seed);
    ModelBuilder model;
    build_tangle(model, seed);
    expect_agreement(model.load(), {1, 5, 6, 10});
  }
}

TEST_P(Native, AnItemsBytesDoNotDependOnItsPlaceOrCompany) {
  ModelBuilder model;
  build_detector(model, 8);
  const Shape shape{1, 3, 32, 32};
  const auto network = open_native(queue(), *model.load(), shape, 5);
  std::vector<Values> items = make_items(5, shape);
  const Result last = run_items(queue(), *network, items).back();
  // Nor on what an earlier batch left behind.
  run_items(queue(), *network, std::vector(5, Values(shape.elements(), NAN)));
  EXPECT_EQ(run_items(queue(), *network, {items.back()}).front(), last);
}

TEST_P(Native, RunsRealModels) {
  const char* data = std::getenv("ZEROHOP_TEST_DATA");
  if (data == nullptr) {
    GTEST_SKIP() << "ZEROHOP_TEST_DATA is not set";
  }
  const std::filesystem::path models = std::filesystem::path(data) / "models";
  // This one magnifies rounding: a few elements stray far, though its mAP does not move.
  expect_agreement(OnnxFile::load(models / "yolox_nano.onnx"), {1, 3, 416, 416}, 0.4, 256);
  expect_agreement(OnnxFile::load(models / "yunet_n_dynamic.onnx"), {1, 3, 96, 160}, 0.05, 256);
}

}  // namespace
}  // namespace zerohop::testing
