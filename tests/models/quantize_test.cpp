#include <algorithm>
#include <cmath>
#include <random>

#include <gmock/gmock.h>

#include "model/quantize/agreement.hpp"
#include "model/quantize/frames.hpp"
#include "model/quantize/histogram.hpp"
#include "model/quantize/int8.hpp"
#include "support/checks.hpp"
#include "zerohop/model.hpp"

namespace zerohop::quantize {
namespace {

using ::testing::ElementsAre;
using ::testing::SizeIs;

/// The frames that are chosen of inputs with these lengths, as the numbers of each input's.
std::vector<std::vector<int>> chosen_of(const std::vector<int>& lengths, int wanted) {
  const Tensor label = Tensor::allocate(DataType::Float32, {1, 2});
  auto* const values = label.data<float>();
  Frames frames(label.shape(), wanted);
  for (std::size_t input = 0; input < lengths.size(); ++input) {
    frames.start_input();
    for (int frame = 0; frame < lengths[input]; ++frame) {
      if (frames.wants(frame)) {
        values[0] = static_cast<float>(input);
        values[1] = static_cast<float>(frame);
        frames.add(label);
      }
    }
  }
  frames.finish();
  std::vector<std::vector<int>> chosen(lengths.size());
  for (int frame = 0; frame < frames.size(); ++frame) {
    frames.read(frame, label, 0);
    chosen[static_cast<int>(values[0])].push_back(static_cast<int>(values[1]));
  }
  return chosen;
}

TEST(CalibrationFrames, ShortInputsGiveAllAndLeaveTheRestToLongOnes) {
  EXPECT_THAT(chosen_of({2, 3}, 8), ElementsAre(ElementsAre(0, 1), ElementsAre(0, 1, 2)));
  EXPECT_THAT(chosen_of({2000, 1, 300}, 21), ElementsAre(SizeIs(10), ElementsAre(0), SizeIs(10)));
}

TEST(CalibrationFrames, AreAsManyAsWantedAndLeaveNoLongGap) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const int wanted = std::uniform_int_distribution(1, 40)(random);
    std::vector<int> lengths(std::uniform_int_distribution(1, std::min(wanted, 5))(random));
    std::ranges::generate(lengths, [&] { return std::uniform_int_distribution(40, 2000)(random); });
    const auto chosen = chosen_of(lengths, wanted);
    std::size_t count = 0;
    for (std::size_t input = 0; input < lengths.size(); ++input) {
      ASSERT_FALSE(chosen[input].empty());
      count += chosen[input].size();
      const double even_gap = 1.0 * lengths[input] / std::ssize(chosen[input]);
      int last = -1;
      for (const int frame : chosen[input]) {
        EXPECT_GT(frame, last);
        EXPECT_LE(frame - last, 2 * even_gap + 1);
        last = frame;
      }
      EXPECT_LE(lengths[input] - last, 2 * even_gap + 1);
    }
    EXPECT_EQ(count, wanted);
  }
}

TEST(Int8, RoundsTiesToEvenAndSaturates) {
  for (int quarters = -600; quarters <= 600; ++quarters) {
    const float steps = static_cast<float>(quarters) / 4;
    EXPECT_EQ(to_int8(steps), std::clamp(std::nearbyint(steps), -128.0F, 127.0F));
  }
}

float range_for(const std::vector<float>& values) {
  Histogram histogram;
  histogram.add(values);
  return kLargestStep * histogram.clipped_scale(2.5F);
}

TEST(Histogram, KeepsAnEvenSpreadWholeAndClipsALongTail) {
  std::mt19937 random(1);
  std::vector<float> values(1 << 20);
  std::ranges::generate(values, [&] { return std::uniform_real_distribution(-3.F, 5.F)(random); });
  EXPECT_NEAR(range_for(values), 5, 0.15);

  std::ranges::generate(values, [&] { return std::exponential_distribution(1.F)(random); });
  values[0] = 20;
  EXPECT_THAT(range_for(values), ::testing::AllOf(::testing::Gt(10), ::testing::Lt(19)));
  EXPECT_TRUE(std::isnormal(range_for({0, 0})));
}

TEST(Agreement, PairsEachObjectOnceAndWithinItsClass) {
  const Object square{.box = {0, 0, 10, 10}};
  const Object shorter{.box = {0, 0, 10, 8}};
  const Object sliver{.box = {0, 0, 10, 4}};
  const Object other_class{.box = square.box, .class_id = 1};
  QuantizeReport report;
  add_agreement(report, std::vector{square, square}, std::vector{sliver, other_class, shorter});
  add_agreement(report, std::vector{square}, std::vector{shorter, square});
  EXPECT_EQ(report.original_objects, 3);
  EXPECT_EQ(report.quantized_objects, 5);
  EXPECT_EQ(report.matched_objects, 2);
  EXPECT_NEAR(report.mean_iou, 0.9, 1e-6);
}

TEST(ModelQuantize, WritesNothingWhenItIsStoppedOrWouldLoseLabels) {
  const char* const folder = std::getenv("ZEROHOP_TEST_DATA");
  if (folder == nullptr) {
    GTEST_SKIP() << "ZEROHOP_TEST_DATA is not set";
  }
  const std::filesystem::path data = folder;
  const testing::ScratchFolder scratch;
  const Model model(data / "models/yolox_nano.onnx", {.size = Size{64, 64}});
  const std::vector inputs{data / "coco/images"};
  using Step = QuantizeProgress::Step;
  for (const Step last : {Step::Reading, Step::Calibrating, Step::Searching}) {
    const auto stop = [last](const QuantizeProgress& progress) {
      if (progress.step == last) {
        throw std::range_error("enough");
      }
    };
    EXPECT_THROW(model.quantize(inputs, scratch / "int8.onnx", {.frames = 2, .on_progress = stop}),
                 std::range_error);
  }
  EXPECT_THAT([&] { model.quantize({}, scratch / "int8.onnx"); },
              testing::fails_with("misconfig.option", "no input"));
  const Model renamed(model.name(), {.labels = Labels(80, "thing")});
  EXPECT_THAT([&] { renamed.quantize(inputs, scratch / "int8.onnx"); },
              testing::fails_with("misconfig.option", "labels"));
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
}

}  // namespace
}  // namespace zerohop::quantize
