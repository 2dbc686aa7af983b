#include "core/files.hpp"
#include "core/shared_library.hpp"
#include "engine/telemetry.hpp"
#include "models/toys.hpp"
#include "support/devices.hpp"

namespace zerohop::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::DoubleEq;
using ::testing::Field;
using ::testing::Gt;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Le;
using ::testing::MatchesRegex;
using ::testing::Optional;

Telemetry telemetry_of(const std::string& uuid, const char* library = "libnvml_stand_in.so") {
  const GpuSensors sensors(uuid, own_library_folder() / library);
  return TelemetryRecorder(sensors).finish(200);
}

TEST(Telemetry, ReadsTheCardOfThatUuid) {
  const Telemetry telemetry = telemetry_of("GPU-new");
  EXPECT_EQ(telemetry.status, "measured");
  EXPECT_THAT(telemetry.mean_watts, Optional(DoubleEq(250.5)));
  EXPECT_THAT(telemetry.max_celsius, Optional(61));
  EXPECT_THAT(telemetry.mean_utilisation, Optional(DoubleEq(0.75)));
  EXPECT_THAT(telemetry.joules_per_frame, Optional(DoubleEq(50.0 / 200)));
}

TEST(Telemetry, WithoutACounterEnergyIsPowerByTime) {
  const Stopwatch around;
  const Telemetry telemetry = telemetry_of("GPU-old");
  EXPECT_THAT(telemetry.joules_per_frame,
              Optional(AllOf(Gt(0), Le(250.5 * around.seconds() / 200))));
}

TEST(Telemetry, WhatIsMissingIsAStatus) {
  const std::vector<std::pair<Telemetry, std::string>> cases{
      {telemetry_of(""), "no NVIDIA GPU"},
      {telemetry_of("GPU-new", "libabsent.so"), "NVML did not load"},
      {telemetry_of("GPU-new", "libzerohop.so"), "NVML lacks a function"},
      {telemetry_of("GPU-other"), "does not find GPU-other (Not Found)"},
      {telemetry_of("GPU-blind"), "no sensor"}};
  for (const auto& [telemetry, status] : cases) {
    EXPECT_THAT(telemetry.status, HasSubstr(status));
    EXPECT_FALSE(telemetry.mean_watts || telemetry.max_celsius || telemetry.mean_utilisation ||
                 telemetry.joules_per_frame);
  }
}

class Benchmarks : public DeviceTest {
 protected:
  BenchmarkOptions brief() const {
    return {.device = device().device(), .batch = 3, .seconds = 0.02, .layers = true};
  }

  ModelBuilder builder;
};
ZEROHOP_TEST_ON(Benchmarks, "cpu", "cuda");

TEST_P(Benchmarks, MeasureBothPassesAndEachLayer) {
  build_cell_finder(builder);
  const Benchmark result = open_model(builder).benchmark(brief());
  const bool is_gpu = GetParam() == "cuda";
  EXPECT_EQ(result.latency.batch, 1);
  EXPECT_EQ(result.throughput.batch, 3);
  for (const BenchmarkPass& pass : {result.latency, result.throughput}) {
    EXPECT_EQ(pass.backend, is_gpu ? Backend::Native : Backend::OnnxRuntime);
    EXPECT_GT(pass.frames, 0);
    EXPECT_EQ(pass.frames % pass.batch, 0);
    EXPECT_GE(pass.seconds, brief().seconds);
    EXPECT_THAT(pass.latency.p50, AllOf(Gt(0), Le(pass.latency.p99)));
    EXPECT_LE(pass.latency.max, pass.seconds);
  }
  EXPECT_EQ(result.layers_status, "measured");
  // The engine takes a window that cuts the image into patches for a dense layer.
  EXPECT_THAT(result.layers,
              Contains(Field(&LayerTime::operation, HasSubstr(is_gpu ? "dense" : "Conv"))));
  EXPECT_THAT(device().uuid(),
              MatchesRegex(is_gpu ? "GPU-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}" : ""));
  EXPECT_NE(result.telemetry.status, "");
}

TEST_P(Benchmarks, NeedEveryOpenShapeAndRunAnyNetwork) {
  const Arithmetic names = build_arithmetic(builder, {kOpen, kOpen});
  const Model model = open_model(builder);
  BenchmarkOptions options = brief();
  EXPECT_THAT([&] { model.benchmark(options); }, fails_with("misconfig.input_shape", "open"));
  options.shapes = {{"typo", {1, 2}}};
  EXPECT_THAT([&] { model.benchmark(options); }, fails_with("misconfig.input_shape", "typo"));

  options.shapes = {{names.left, {4, 2}}, {names.right, {4, 2}}};
  options.layers = false;
  const Benchmark result = model.benchmark(options);
  EXPECT_EQ(result.throughput.batch, 1);
  EXPECT_THAT(result.throughput.detail, HasSubstr("unbatched"));
  EXPECT_THAT(result.layers, IsEmpty());

  result.save(builder.folder() / "result.yml");
  EXPECT_EQ(read_file(builder.folder() / "result.yml"), result.to_yaml());
  EXPECT_THAT([&] { result.save(builder.folder() / "result.txt"); },
              fails_with("misconfig.option"));
}

TEST(BenchmarkText, YamlKeepsSmallNumbersNumbers) {
  const Benchmark benchmark{.telemetry = {.joules_per_frame = 1e-5}};
  EXPECT_THAT(benchmark.to_yaml(), HasSubstr("\n  joules_per_frame: 1.0e-05\n"));
}

}  // namespace
}  // namespace zerohop::testing
