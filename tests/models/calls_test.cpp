#include <thread>

#include "models/toys.hpp"
#include "support/devices.hpp"

namespace zerohop::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

class Calls : public DeviceTest {
 protected:
  CallOptions options(int batch = 1) const { return {device().device(), batch}; }

  ModelBuilder builder;
};
ZEROHOP_TEST_ON(Calls, "cpu", "cuda");

TEST_P(Calls, TensorsGoByNameAndResultsAreTheCallersOwn) {
  const Arithmetic names = build_arithmetic(builder, {kOpen, 2});
  std::vector<Tensors> results;
  {
    const Model model = open_model(builder);
    for (int call = 0; call < 40; ++call) {
      const Shape shape{1 + call % 2, 2};
      results.push_back(model.run(
          {{names.right, ramp(shape, static_cast<float>(call))}, {names.left, ramp(shape, 1)}},
          options()));
    }
  }
  EXPECT_THAT(elements_of(results[0].at(names.sum)), ElementsAre(1, 3));
  EXPECT_THAT(elements_of(results[39].at(names.product)), ElementsAre(39, 80, 123, 168));
}

TEST_P(Calls, ALoneInputNeedsNoNameNorADeclaredRank) {
  const std::string doubled = builder.node("Add", Names(2, builder.unranked_input()));
  builder.unranked_output(doubled);
  const Model model = open_model(builder);
  EXPECT_THAT(elements_of(model.run(ramp({1, 2}, 1), options()).at(doubled)), ElementsAre(2, 4));
  EXPECT_EQ(model.run(ramp({2, 1, 3}), options()).at(doubled).shape(), (Shape{2, 1, 3}));
}

TEST_P(Calls, BadTensorsLeaveTheModelUsable) {
  const Arithmetic names = build_arithmetic(builder, {2, kOpen});
  const Model model = open_model(builder);
  const Tensor good = ramp({2, 2});
  const std::vector<std::pair<Tensors, std::string>> faults{
      {{{names.left, good}}, "misconfig.input_shape"},
      {{{names.left, good}, {names.right, good}, {"spare", good}}, "misconfig.input_shape"},
      {{{names.left, good}, {names.right, ramp({3, 2})}}, "misconfig.input_shape"},
      {{{names.left, good}, {names.right, Tensor()}}, "misconfig.input_shape"},
      // Each suits its input, but they do not suit each other.
      {{{names.left, good}, {names.right, ramp({2, 3})}}, "runtime.inference"}};
  for (const auto& fault : faults) {
    EXPECT_THAT([&] { model.run(fault.first, options()); }, fails_with(fault.second));
    EXPECT_THAT(
        elements_of(model.run({{names.left, good}, {names.right, good}}, options()).at(names.sum)),
        ElementsAre(0, 2, 4, 6));
  }
  EXPECT_THAT([&] { model.run(scene(), options()); }, fails_with("model.unknown_layout"));
}

TEST_P(Calls, EachThreadGetsItsOwnResults) {
  const Arithmetic names = build_arithmetic(builder, {1, 2});
  const Model model = open_model(builder);
  std::vector<std::jthread> threads;
  for (const float own : {100.0F, 200.0F, 300.0F}) {
    threads.emplace_back([&, own] {
      for (int call = 0; call < 20; ++call) {
        const Tensors inputs{{names.left, ramp({1, 2}, own)}, {names.right, ramp({1, 2})}};
        EXPECT_THAT(elements_of(model.run(inputs, options()).at(names.sum)),
                    ElementsAre(own, own + 2));
      }
    });
  }
}

TEST_P(Calls, ImagesOfAnySizeAndNumberGiveObjectsInOrder) {
  build_cell_finder(builder);
  const Model model = open_model(builder);
  const Sample one = model.run(scene(), options(3));
  EXPECT_THAT(boxes_of(one), UnorderedElementsAre(kRed, kGreen));
  EXPECT_THAT(model.run(std::vector<Image>(), options(3)), IsEmpty());

  std::vector<Image> images;
  std::vector<Box> cells;
  for (int index = 0; index < 50; ++index) {
    const int scale = 1 + index % 3;
    const auto side = static_cast<float>(8 * scale);
    const auto x = side * static_cast<float>(index % 8);
    cells.push_back({x, 0, x + side, side});
    images.push_back(picture({64 * scale, 64 * scale}, cells.back(), {}));
  }
  const std::vector<Sample> results = model.run(images, options(3));
  ASSERT_EQ(results.size(), images.size());
  for (std::size_t index = 0; index < results.size(); ++index) {
    ASSERT_THAT(boxes_of(results[index]), ElementsAre(cells[index]));
    EXPECT_EQ(results[index].label(results[index].objects()[0]), "red");
  }
}

TEST_P(Calls, RegionsGiveObjectsInTheWholeImageAndABadOneCostsNoLaterCall) {
  build_cell_finder(builder);
  const Model model = open_model(builder);
  const Box left{0, 0, 64, 64};
  const Box outside{500, 0, 600, 64};
  EXPECT_THAT([&] { model.run(scene(), std::vector{left, left, outside}, options(3)); },
              fails_with("misconfig.bounds"));
  EXPECT_THAT([&] { model.run(Image(), options(3)); }, fails_with("misconfig.push"));
  EXPECT_THAT([&] { model.run(scene(), options(0)); }, fails_with("misconfig.option"));

  const std::vector<Box> regions{{104, 40, 128, 64}, left};
  const std::vector<Sample> results =
      model.run(picture(kScene, {8, 16, 16, 24}, {104, 40, 107, 43}), regions, options(3));
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[0].region(), regions[0]);
  EXPECT_THAT(boxes_of(results[0]), ElementsAre(Box{104, 40, 107, 43}));
  EXPECT_THAT(boxes_of(results[1]), ElementsAre(Box{8, 16, 16, 24}));
}

}  // namespace
}  // namespace zerohop::testing
