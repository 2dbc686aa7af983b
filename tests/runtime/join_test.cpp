#include <future>
#include <thread>

#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/nodes.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::testing {
namespace {

using namespace std::chrono_literals;
using nodes::JoinBy;
using ::testing::ElementsAre;
using ::testing::Pair;

const RunOptions kOnCpu{.device = Device::cpu(), .batch = 2};

Graph joined(const Graph& source, const Graph& left, const Graph& right, nodes::Join join) {
  return Graph()
      .add("source", source)
      .add("left", left)
      .insert("right", right)
      .connect("source", "right")
      .insert("join", join)
      .connect("left", "join")
      .connect("right", "join");
}

/// Keeps every `step`th frame, and notes its number under `name`.
Graph every(int step, const std::string& name) {
  return {{}, [=](Sample& sample) {
            sample.set_attribute(name, sample.frame());
            return sample.frame() % step == 0;
          }};
}

std::vector<std::pair<int, int>> frames_and(const std::string& name,
                                            const std::vector<Sample>& all) {
  std::vector<std::pair<int, int>> pairs;
  pairs.reserve(all.size());
  for (const Sample& sample : all) {
    pairs.emplace_back(sample.frame(), std::get<std::int64_t>(sample.attributes().at(name)));
  }
  return pairs;
}

std::vector<Sample> results_of(Graph graph) {
  return graph.add(nodes::Output()).set_options(kOnCpu).run();
}

TEST(Join, ByFrameNeverWaitsForFramesThatABranchDropped) {
  auto run = joined(FrameSource({1000}), every(2, "left"), every(333, "right"), {})
                 .add(nodes::Output())
                 .build(kOnCpu);
  EXPECT_THAT(frames_and("right", pull_all(run)), ElementsAre(Pair(0, 0), Pair(666, 666)));
  EXPECT_EQ(run.stats().dropped_frames, 498);
}

TEST(Join, ANodeThatOnlyLooksBackMayDropAnyNumberOfFrames) {
  const Graph motion({.keeps = 1}, [](const Sample& sample) { return sample.frame() == 500; });
  EXPECT_EQ(results_of(joined(FrameSource({1000}), Step({}), motion, {})).size(), 1);
}

TEST(Join, ByTimeLendsASlowBranchsResultToTheFramesAfterIt) {
  const nodes::Join join{.by = JoinBy::Time, .max_age = 0.2};
  EXPECT_THAT(
      frames_and("right", results_of(joined(FrameSource({7}), Step({}), every(4, "right"), join))),
      ElementsAre(Pair(0, 0), Pair(1, 0), Pair(2, 0), Pair(4, 4), Pair(5, 4), Pair(6, 4)));
}

Graph two_sources(const Graph& first, const Graph& second, nodes::Join join) {
  return Graph()
      .add("first", first)
      .insert("second", second)
      .insert("join", join)
      .connect("first", "join")
      .connect("second", "join");
}

TEST(Join, ByTimePairsTwoInputsStreamByStream) {
  auto run = two_sources(nodes::Input{.streams = 2},
                         nodes::Input{.streams = 2, .tensors = {one_number("t")}},
                         {.by = JoinBy::Time, .max_age = 10})
                 .add(nodes::Output())
                 .build(kOnCpu);
  run.push(blank_image(), {.stream = 1, .time = 2.5, .input = "first"});
  run.push(blank_image(), {.stream = 0, .time = 2.5, .input = "first"});
  EXPECT_EQ(run.pull(20ms).status, PullStatus::Timeout);
  for (int second = 1; second <= 3; ++second) {
    for (const int stream : {0, 1}) {
      run.push(Tensors{{"t", tensor_of(10 * stream + second)}},
               {.stream = stream, .time = second, .input = "second"});
    }
  }
  EXPECT_EQ(*run.pull_tensors().tensors.at("t").data<std::int32_t>(), 12);
  EXPECT_EQ(*run.pull_tensors().tensors.at("t").data<std::int32_t>(), 2);

  EXPECT_THAT([&] { run.push(blank_image()); }, fails_with("misconfig.name", "first, second"));
  EXPECT_THAT([&] { run.close_input("frist"); }, fails_with("misconfig.name", "is 'first'"));
  run.close_input("first");
  EXPECT_EQ(run.pull().status, PullStatus::End);
}

TEST(Join, EndsWithItsFirstInputThoughAnotherIsEndless) {
  EXPECT_EQ(
      results_of(two_sources(FrameSource({5}), FrameSource({FrameSource::kEndless}), {})).size(),
      5);
}

TEST(Join, RefusesSourcesWhoseStreamsCannotBePaired) {
  EXPECT_THAT([] { results_of(two_sources(FrameSource({1, 1}), FrameSource({1}), {})); },
              fails_with("misconfig.graph", "2 streams with 1"));
  EXPECT_THAT([] { results_of(two_sources(FrameSource({1}), FrameSource({1, 1}), {})); },
              fails_with("misconfig.graph", "1 streams with 2"));
}

TEST(Join, RoundRobinTakesTurnsUntilAnInputEnds) {
  std::vector<std::pair<int, int>> order;
  for (const Sample& sample :
       results_of(two_sources(FrameSource({4}), FrameSource({2}), {JoinBy::RoundRobin}))) {
    order.emplace_back(sample.stream(), sample.frame());
  }
  EXPECT_THAT(order,
              ElementsAre(Pair(0, 0), Pair(1, 0), Pair(0, 1), Pair(1, 1), Pair(0, 2), Pair(0, 3)));
}

TEST(Join, LatestGivesABusyNodeOnlyEachStreamsNewest) {
  std::promise<void> busy;
  std::promise<void> gate;
  auto run = two_sources(nodes::Input(), nodes::Input(), {JoinBy::Latest})
                 .add({.name = "slow"},
                      [&, opened = gate.get_future().share()](const Sample& sample) {
                        if (sample.stream() == 0 && sample.frame() == 0) {
                          busy.set_value();
                          opened.wait();
                        }
                      })
                 .add(nodes::Output())
                 .build(kOnCpu);
  run.push(blank_image(), {.input = "first"});
  busy.get_future().wait();
  for (int frame = 0; frame < 50; ++frame) {
    run.push(blank_image(), {.input = "first"});
    run.push(blank_image(), {.input = "second"});
  }
  while (run.stats().dropped_frames < 98) {
    std::this_thread::sleep_for(1ms);
  }
  gate.set_value();
  run.close_input();

  std::vector<std::pair<int, int>> seen;
  for (const Sample& sample : run) {
    seen.emplace_back(sample.stream(), sample.frame());
  }
  EXPECT_THAT(seen, ::testing::UnorderedElementsAre(Pair(0, 0), Pair(0, 50), Pair(1, 49)));
}

class Twice final : public Node {
 public:
  Contract contract() const override { return {}; }
  void process(std::span<Sample> batch, NodeContext& context) override {
    for (const Sample& sample : batch) {
      context.emit(sample);
      context.emit(sample);
    }
  }
};

TEST(Join, OnlyItsFirstInputMayHaveSeveralSamplesOfAFrame) {
  EXPECT_THAT(
      frames_and("right", results_of(joined(FrameSource({2}), Twice(), every(1, "right"), {}))),
      ElementsAre(Pair(0, 0), Pair(0, 0), Pair(1, 1), Pair(1, 1)));
  EXPECT_THAT([] { results_of(joined(FrameSource({2}), Step({}), Twice(), {})); },
              fails_with("misconfig.sample", "input 2 of a join has several samples"));
}

TEST(Join, RefusesToWaitForABranchThatDropsByLatest) {
  const Graph lossy = joined(Step({}), Step({}), Step({}), {JoinBy::Latest});
  EXPECT_THAT([&] { results_of(joined(FrameSource({1}), lossy, Step({}), {})); },
              fails_with("misconfig.graph", "that 'left/join' may drop"));
  EXPECT_NO_THROW(results_of(joined(Graph(FrameSource({1})).add(lossy), Step({}), Step({}), {})));
}

TEST(Join, RefusesTwoTensorsOfOneName) {
  const Step giver({.gives_tensors = {one_number("y")}});
  EXPECT_THAT([&] { results_of(joined(FrameSource({1}), giver, giver, {})); },
              fails_with("misconfig.name", "both give 'join' a tensor named 'y'"));
}

TEST(Join, WhatOnlySomeInputsOfARoundRobinGiveCannotBeReliedOn) {
  Graph graph =
      joined(FrameSource({1}), Step({.gives_objects = true}), Step({}), {JoinBy::RoundRobin});
  EXPECT_THAT([&] { results_of(graph.add(Step({.needs_objects = Need::Yes}))); },
              fails_with("misconfig.graph", "only some inputs"));
}

/// Finds one object of class 1, and then hands it to the device.
Graph detector(const Labels& labels) {
  return Graph({.gives_objects = true, .max_objects = 1},
               [names = std::make_shared<const Labels>(labels)](Sample& sample) {
                 const Object object{.score = static_cast<float>(sample.frame()), .class_id = 1};
                 sample.set_objects({&object, 1});
                 sample.set_labels(names);
               })
      .add(Step({.place = Place::Device, .needs_objects = Need::Yes}));
}

class JoinOnDevice : public DeviceTest {};
ZEROHOP_TEST_ON_EVERY_DEVICE(JoinOnDevice);

TEST_P(JoinOnDevice, PutsTwoDetectorsObjectsTogetherWithTheirLabels) {
  auto run =
      build_on(shared_device(),
               joined(FrameSource({40}), detector({"cat", "dog"}), detector({"bus", "car"}), {})
                   .add(nodes::Output()),
               {.batch = 3});
  const std::vector<Sample> results = pull_all(run);
  ASSERT_EQ(results.size(), 40);
  for (const Sample& sample : results) {
    ASSERT_EQ(sample.objects().size(), 2);
    EXPECT_EQ(sample.label(sample.objects()[0]), "dog");
    EXPECT_EQ(sample.label(sample.objects()[1]), "car");
    EXPECT_EQ(sample.objects()[1].score, sample.frame());
  }
}

TEST_P(JoinOnDevice, TakesEachItemFromTheBranchThatMadeItLast) {
  const Graph shrink({.gives_image = true, .gives_tensors = {one_number("n")}}, [](Sample& sample) {
    sample.set_image(blank_image({2, 2}));
    sample.set_tensor("n", tensor_of(static_cast<int>(sample.frame())));
  });
  const Step on_device({.place = Place::Device, .needs_image = Need::Yes, .needs_tensors = {"n"}});
  FrameSource source({20});
  source.gives_image = true;
  source.fill = [](Sample& sample) { sample.set_image(blank_image()); };
  auto run = build_on(shared_device(),
                      joined(source, detector({"a", "b"}), Graph(shrink).add(on_device), {})
                          .add(nodes::Output{nodes::Delivery::Copy}));
  const std::vector<Sample> results = pull_all(run);
  ASSERT_EQ(results.size(), 20);
  for (const Sample& sample : results) {
    EXPECT_EQ(sample.image().size(), (Size{2, 2}));
    EXPECT_EQ(sample.objects().size(), 1);
    EXPECT_EQ(*sample.tensor("n").data<std::int32_t>(), sample.frame());
  }
}

TEST(FanOut, EachOutputGetsTheSamePixelsWithoutACopy) {
  const nodes::Output lent{nodes::Delivery::Loan};
  auto run = Graph()
                 .add(nodes::Input())
                 .add("a", lent)
                 .insert("b", lent)
                 .connect("input", "b")
                 .build(kOnCpu);
  const Image image = blank_image();
  run.push(image);
  run.close_input();

  EXPECT_THAT([&] { run.pull(); }, fails_with("misconfig.name", "a, b"));
  for (const char* const output : {"a", "b"}) {
    EXPECT_EQ(run.pull(output).sample.image().buffer().data(), image.buffer().data());
    EXPECT_EQ(run.pull(output).status, PullStatus::End);
  }
}

TEST(FanOut, AFailureInOneBranchEndsTheOthersToo) {
  auto run =
      Graph()
          .add("source", FrameSource({FrameSource::kEndless}))
          .add("unread", nodes::Output())
          .insert("faulty", {{}, [](Sample&) { throw Error("io.disk_full", "planted", ""); }})
          .connect("source", "faulty")
          .add("read", nodes::Output())
          .build(kOnCpu);
  EXPECT_THAT([&] { run.pull("read"); }, fails_with("io.disk_full"));
  EXPECT_THAT([&] { run.wait(); }, fails_with("io.disk_full"));
}

}  // namespace
}  // namespace zerohop::testing
