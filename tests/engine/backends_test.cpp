#include "engine/cpu_backends.hpp"
#include "engine/models.hpp"
#include "engine/onnxruntime/networks.hpp"
#include "engine/openvino_presence.hpp"
#include "engine/running.hpp"
#include "support/devices.hpp"

namespace zerohop::testing {
namespace {

using ::testing::HasSubstr;

constexpr std::int64_t kOpen = Shape::kDynamic;
const Shape kItem{1, 3, 4, 6};

/// Its result is known without ONNX Runtime: see `squares`.
void build_square(ModelBuilder& model, const Shape& input) {
  const std::string image = model.input(input);
  model.output(model.node("Flatten", {model.node("Abs", {model.node("Mul", {image, image})})}), 2);
}

/// Its output has no batch axis, and only some sizes of its input fit.
void build_folded(ModelBuilder& model) {
  model.output(model.node("Reshape", {model.input({1, 3, kOpen, 6}), model.integers({8, 9})}), 2);
}

/// A machine need not have OpenVINO. If so, its own tests say that they are skipped.
std::vector<Backend> cpu_backends() {
  if (has_openvino()) {
    return {Backend::OnnxRuntime, Backend::OpenVino};
  }
  return {Backend::OnnxRuntime};
}

std::vector<Result> squares(const std::vector<Values>& items) {
  std::vector<Result> results;
  for (Values values : items) {
    std::ranges::transform(values, values.begin(), [](float value) { return value * value; });
    results.push_back({values});
  }
  return results;
}

/// Each test runs on every back end for the CPU.
class CpuBackends : public DeviceTest {};
ZEROHOP_TEST_ON(CpuBackends, "cpu", "late");

TEST_P(CpuBackends, RunAnyBatchWhateverTheFilesOwn) {
  for (const Backend backend : cpu_backends()) {
    for (const std::int64_t exported : Integers{kOpen, 1, 2}) {
      ModelBuilder model;
      build_square(model, {exported, 3, kOpen, kOpen});
      const OpenedNetwork opened = open_network(queue(), {model.load(), backend, 5, {kItem}});
      EXPECT_EQ(opened.backend, backend);
      EXPECT_EQ(opened.network->outputs()[0].shape(), (Shape{5, 72}));
      for (const int count : {1, 5, 3}) {
        const std::vector<Values> items = make_items(count, kItem, static_cast<float>(count));
        EXPECT_EQ(run_items(queue(), *opened.network, items), squares(items));
      }
    }
  }
}

TEST_P(CpuBackends, AnItemsBytesDoNotDependOnItsCompany) {
  ModelBuilder model;
  build_detector(model, 3);
  const Shape shape{1, 3, 32, 32};
  const std::vector<Values> items = make_items(4, shape);
  for (const Backend backend : cpu_backends()) {
    const OpenedNetwork opened = open_network(queue(), {model.load(), backend, 4, {shape}});
    const Result last = run_items(queue(), *opened.network, items).back();
    EXPECT_EQ(run_items(queue(), *opened.network, {items.back()}).front(), last);
  }
}

TEST_P(CpuBackends, RefuseAnUnknownOperatorAndAnOutputWithoutABatch) {
  ModelBuilder unknown;
  unknown.output(unknown.node("Frobnicate", {unknown.input(kItem)}), 4);
  ModelBuilder folded;
  build_folded(folded);
  for (const Backend backend : cpu_backends()) {
    EXPECT_THAT([&] { open_network(queue(), {unknown.load(), backend, 1, {kItem}}); },
                fails_with("model.unsupported", "Frobnicate"));
    const NetworkRequest request{folded.load(), backend, 1, {kItem}};
    EXPECT_THAT([&] { open_network(queue(), request); },
                fails_with("model.unsupported", "first axis"));
    EXPECT_FALSE(open_if_batched(queue(), request));
  }
}

TEST_P(CpuBackends, RunUsersQuantisedExports) {
  const char* data = std::getenv("ZEROHOP_TEST_DATA");
  if (data == nullptr) {
    GTEST_SKIP() << "ZEROHOP_TEST_DATA is not set";
  }
  const auto file = OnnxFile::load(std::filesystem::path(data) / "models/yolov8n_int8.onnx");
  const Shape shape{1, 3, 320, 320};
  const std::vector<Values> items = make_items(2, shape);
  for (const Backend backend : cpu_backends()) {
    const OpenedNetwork opened = open_network(queue(), {file, backend, 2, {shape}});
    EXPECT_EQ(opened.network->outputs()[0].shape(), (Shape{2, 84, 2100}));
    EXPECT_THAT(opened.detail, HasSubstr("FP32 with quantised layers"));
    // Its scales are worked out from the input, so a true batch would mix the items.
    const Result second = run_items(queue(), *opened.network, items).back();
    EXPECT_TRUE(run_items(queue(), *opened.network, {items.back()}).front() == second);
  }
}

class OnnxRuntime : public DeviceTest {};
ZEROHOP_TEST_ON(OnnxRuntime, "cpu", "late");

TEST_P(OnnxRuntime, RefusesWhatItCannotDo) {
  const auto opening = [&](const ModelBuilder& model, Backend backend, const Shape& shape) {
    return [=, this, file = model.load()] { open_network(queue(), {file, backend, 1, {shape}}); };
  };
  ModelBuilder square;
  build_square(square, kItem);
  EXPECT_THAT(opening(square, Backend::Native, kItem), fails_with("misconfig.backend", "GPU"));
  EXPECT_THAT(opening(square, Backend::TensorRt, kItem), fails_with("misconfig.backend", "GPU"));
  EXPECT_THAT(opening(square, Backend::Auto, {1, 3, 4, 8}),
              fails_with("misconfig.input_shape", "[1, 3, 4, 6]"));

  ModelBuilder folded;
  build_folded(folded);
  ::testing::internal::CaptureStderr();
  EXPECT_THAT(opening(folded, Backend::Auto, {1, 3, 5, 6}), fails_with("runtime.inference"));
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

TEST_P(OnnxRuntime, AMissingProviderSaysWhatToInstall) {
  ModelBuilder model;
  build_square(model, kItem);
  const NetworkRequest request{model.load(), Backend::Auto, 1, {kItem}, model.folder().path()};
  EXPECT_THAT([&] { ort::open_on_gpu(queue(), request, ort::Provider::Cuda); },
              fails_with("resource.provider", "install ONNX Runtime's GPU build"));
  EXPECT_THAT([&] { ort::open_on_gpu(queue(), request, ort::Provider::TensorRt); },
              fails_with("resource.provider", "with TensorRT"));
}

class Staging : public DeviceTest {};
ZEROHOP_TEST_ON(Staging, "late", "cuda", "cuda_mapped");

TEST_P(Staging, RunsTheCpusBackEndsOnDeviceMemory) {
  ModelBuilder model;
  build_square(model, kItem);
  for (const Backend backend : cpu_backends()) {
    const OpenedNetwork opened =
        open_on_cpu(queue(), {model.load(), backend, 4, {kItem}}, Route::Staged);
    EXPECT_THAT(opened.detail, HasSubstr("copied to the host"));
    EXPECT_FALSE(opened.network->inputs()[0].buffer().host_readable());
    for (int round = 0; round < 20; ++round) {
      const std::vector<Values> items = make_items(1 + round % 4, kItem, static_cast<float>(round));
      EXPECT_EQ(run_items(queue(), *opened.network, items), squares(items));
    }

    const std::uint64_t before = device().counters().bytes_to_host;
    opened.network->enqueue(3);
    queue().synchronize();
    EXPECT_EQ(device().counters().bytes_to_host - before, 3 * kItem.elements() * sizeof(float));
  }
}

class AutoBackend : public DeviceTest {};
ZEROHOP_TEST_ON(AutoBackend, "cuda");

TEST_P(AutoBackend, TakesTheNativeEngineOrSaysWhyNot) {
  ModelBuilder known;
  build_one_layer(known, kItem);
  EXPECT_EQ(open_network(queue(), {known.load(), Backend::Auto, 2, {kItem}}).backend,
            Backend::Native);

  ModelBuilder model;
  build_square(model, kItem);
  const OpenedNetwork opened = open_network(queue(), {model.load(), Backend::Auto, 2, {kItem}});
  EXPECT_EQ(opened.backend, Backend::OnnxRuntime);
  EXPECT_THAT(opened.detail, HasSubstr("the native engine lacks Abs"));
  const std::vector<Values> items = make_items(2, kItem);
  EXPECT_EQ(run_items(queue(), *opened.network, items), squares(items));
  const auto open_named = [&] {
    open_network(queue(), {model.load(), Backend::Native, 2, {kItem}});
  };
  EXPECT_THAT(open_named, fails_with("model.operator", "Abs"));
}

}  // namespace
}  // namespace zerohop::testing
