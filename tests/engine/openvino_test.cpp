#include <cstdio>
#include <cstdlib>
#include <future>

#include "core/cpu_device.hpp"
#include "core/files.hpp"
#include "engine/models.hpp"
#include "engine/openvino/networks.hpp"
#include "engine/openvino_presence.hpp"
#include "engine/running.hpp"

namespace zerohop::testing {
namespace {

namespace fs = std::filesystem;

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Field;
using ::testing::Gt;
using ::testing::HasSubstr;

const Shape kImage{1, 3, 32, 32};

class OpenVino : public ::testing::Test {
 protected:
  struct Outcome {
    std::string detail;
    std::vector<Result> results;
  };

  void SetUp() override {
    if (!has_openvino()) {
      GTEST_SKIP() << "OpenVINO is not installed";
    }
  }

  NetworkRequest request(const Shape& shape = kImage) const {
    return {model.load(), Backend::OpenVino, 3, {shape}};
  }

  static Outcome run(const NetworkRequest& request) {
    const auto cpu = open_cpu();
    const auto queue = cpu->make_queue(Priority::Normal);
    const OpenedNetwork opened = open_network(*queue, request);
    return {opened.detail,
            run_items(*queue, *opened.network, make_items(request.batch, request.input_shapes[0]))};
  }

  static double error_of(const NetworkRequest& request) {
    const Shape& shape = request.input_shapes[0];
    return worst_error(run(request).results,
                       reference_results(request.file, shape, make_items(request.batch, shape)));
  }

  ModelBuilder model;
};

TEST_F(OpenVino, AgreesWithOnnxRuntimeOnADetector) {
  build_detector(model, 3);
  EXPECT_LT(error_of(request()), 1e-4);
}

TEST_F(OpenVino, AgreesWhereShapesAreWorkedOutFromTheInput) {
  build_dynamic_head(model);
  Shape shape = model.load()->inputs[0].shape;
  shape[0] = 1;
  shape[2] = 16;
  shape[3] = 24;
  EXPECT_LT(error_of(request(shape)), 1e-4);
}

TEST_F(OpenVino, TakesAndGivesFp16) {
  ModelBuilder half(17, DataType::Float16);
  build_one_layer(half, kImage);
  EXPECT_LT(error_of({half.load(), Backend::OpenVino, 2, {kImage}}), 0.005);
}

TEST_F(OpenVino, ReadsWeightsFromOtherFilesAndFromPackages) {
  build_one_layer(model, kImage);
  model.move_weights(model.folder() / "weights.bin", "weights.bin");
  NetworkRequest asked = request();
  EXPECT_LT(error_of(asked), 1e-4);
  asked.file =
      OnnxFile::parse(asked.file->self_contained(), "absent.tar.gz", OnnxFile::Origin::Package);
  EXPECT_LT(error_of(asked), 1e-4);
}

TEST_F(OpenVino, HonoursAPrecisionOrSaysThatTheCpuLacksIt) {
  build_detector(model, 3);
  NetworkRequest asked = request();
  EXPECT_THAT(run(asked).detail, HasSubstr("FP32"));
  for (const auto& [precision, name] :
       {std::pair{Precision::Bf16, "BF16"}, {Precision::Fp16, "FP16"}}) {
    asked.precision = precision;
    try {
      EXPECT_THAT(run(asked).detail, HasSubstr(name));
      EXPECT_THAT(error_of(asked), AllOf(Gt(1e-5), ::testing::Lt(0.25)));
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), "misconfig.backend");
      EXPECT_THAT(error.cause(), HasSubstr(name));
      EXPECT_THAT(vino::cpu_precisions(), Not(HasSubstr(name)));
    }
  }
}

TEST_F(OpenVino, AutoTakesBf16OnlyForANetworkThatStandsIt) {
  build_detector(model, 3);
  NetworkRequest asked = request();
  asked.stands_bf16 = true;
  const bool has_bf16 = vino::cpu_precisions().find("BF16") != std::string::npos;
  EXPECT_THAT(run(asked).detail, HasSubstr(has_bf16 ? "BF16" : "FP32"));
  EXPECT_THAT(preview_network(DeviceKind::Cpu, asked).detail,
              HasSubstr("BF16 if the CPU has it, else FP32"));
  asked.precision = Precision::Fp32;
  EXPECT_THAT(run(asked).detail, HasSubstr("FP32"));
}

TEST_F(OpenVino, TheCacheGivesTheSameBytesAndIsMadeAgainWhenDamaged) {
  build_detector(model, 3);
  NetworkRequest asked = request();
  asked.cache_folder = model.folder() / "cache";
  const auto expect_run = [&, fresh = run(request()).results](const char* source) {
    const Outcome outcome = run(asked);
    EXPECT_THAT(outcome.detail, ::testing::EndsWith(source));
    EXPECT_EQ(outcome.results, fresh);
  };
  expect_run("compiled now");
  expect_run("from the cache");

  const fs::path kept = *fs::directory_iterator(asked.cache_folder / "openvino");
  std::string flipped = read_file(kept);
  flipped[flipped.size() / 2] ^= 1;
  for (const std::string& damaged : {flipped, flipped.substr(0, 100), std::string()}) {
    write_file_atomically(kept, damaged);
    expect_run("compiled now");
    expect_run("from the cache");
  }
}

TEST_F(OpenVino, AnotherShapeReplacesWhatTheCacheHolds) {
  build_one_layer(model, {1, 3, Shape::kDynamic, Shape::kDynamic});
  const fs::path cache = model.folder() / "cache";
  for (const Shape& shape : {kImage, Shape{1, 3, 8, 16}}) {
    NetworkRequest asked = request(shape);
    asked.cache_folder = cache;
    EXPECT_LT(error_of(asked), 1e-4);
  }
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(cache / "openvino")), 1);
}

TEST_F(OpenVino, RunsWithoutACacheThatCannotBeWritten) {
  build_one_layer(model, kImage);
  NetworkRequest asked = request();
  asked.cache_folder = model.save();
  const Outcome outcome = run(asked);
  EXPECT_THAT(outcome.detail, HasSubstr("not kept"));
  EXPECT_EQ(outcome.results, run(request()).results);
}

TEST_F(OpenVino, NetworksThatOpenTogetherKeepTheirOwnThreads) {
  build_one_layer(model, kImage);
  const NetworkRequest several = request();
  NetworkRequest single = several;
  single.batch = 1;
  const std::string alone = run(several).detail;
  auto other = std::async(std::launch::async, run, single);
  EXPECT_EQ(run(several).detail, alone);
  EXPECT_THAT(other.get().detail, HasSubstr(", 1 x "));
}

/// Leaves a network open, as a static Model does, until OpenVINO's own statics have gone.
[[noreturn]] void exit_with_open_network(const NetworkRequest& request) {
  static const auto cpu = open_cpu();
  static const auto queue = cpu->make_queue(Priority::Normal);
  static const auto items = make_items(request.batch, kImage);
  static OpenedNetwork opened;
  std::atexit([] {
    try {
      run_items(*queue, *opened.network, items);
    } catch (const Error& error) {
      std::fputs(error.what(), stderr);
    }
  });
  opened = open_network(*queue, request);
  run_items(*queue, *opened.network, items);
  std::exit(0);
}

TEST_F(OpenVino, ANetworkThatIsOpenAtExitIsClosedInTime) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  build_one_layer(model, kImage);
  EXPECT_EXIT(exit_with_open_network(request()), ::testing::ExitedWithCode(0),
              "the process is exiting");
}

TEST_F(OpenVino, TimesItsLayers) {
  build_detector(model, 3);
  EXPECT_THAT(vino::time_layers(request()),
              Contains(AllOf(Field(&LayerTime::operation, "Convolution"),
                             Field(&LayerTime::seconds, Gt(0)))));
}

}  // namespace
}  // namespace zerohop::testing
