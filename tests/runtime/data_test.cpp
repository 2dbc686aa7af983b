#include <future>

#include "core/image_layout.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/nodes.hpp"
#include "zerohop/nodes.hpp"

// Tensors, packets, attributes, regions and loans, on their way through a run.

namespace zerohop::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::Key;

const RunOptions kOnCpu{.device = Device::cpu(), .batch = 2};
const nodes::Input kTakesX{.tensors = {one_number("x")}};

/// Copies the tensor `x` to `y` on the device, in memory that it borrows.
Graph copier() {
  return {{.name = "copier",
           .place = Place::Device,
           .needs_tensors = {"x"},
           .gives_tensors = {one_number("y")},
           .consumes_tensors = true},
          [](Sample& sample, NodeContext& context) {
            const Buffer copy = context.acquire(sizeof(std::int32_t));
            StageContext::of(context).queue().copy(sample.tensor("x").buffer(), copy);
            sample.set_tensor("y", {copy, DataType::Int32, {1}});
          }};
}

class Results : public DeviceTest {
 protected:
  auto build(const nodes::Output& output) const {
    return build_on(fresh_device(), Graph().add(kTakesX).add(copier()).add(output), {.batch = 2});
  }

  static void push(zerohop::Run& run, int value) { run.push(Tensors{{"x", tensor_of(value)}}); }
  int value_of(const Tensor& tensor) const { return download<std::int32_t>(tensor.buffer()).at(0); }
};
ZEROHOP_TEST_ON_EVERY_DEVICE(Results);

TEST_P(Results, CopiesAreTheUsersToKeepInAnyNumber) {
  std::vector<Tensors> kept;
  {
    auto run = build({});
    for (int value = 0; value < 100; ++value) {
      push(run, value);
      kept.push_back(run.pull_tensors().tensors);
    }
    const HotAllocations hot = run.stats().hot_allocations;
    EXPECT_EQ(hot.device + hot.pinned + hot.host, 0);
  }
  for (int value = 0; value < 100; ++value) {
    ASSERT_THAT(kept[value], ElementsAre(Key("y")));
    EXPECT_EQ(*kept[value].at("y").data<std::int32_t>(), value);
  }
}

TEST_P(Results, TooManyLoansAreAnErrorThatLosesNothingAndLoansOutliveTheRun) {
  for (const auto delivery : {nodes::Delivery::Loan, nodes::Delivery::LoanInPlace}) {
    std::vector<Tensor> held;
    {
      auto run = build({.tensors = delivery, .max_loans = 30});
      for (int value = 0; value < 30; ++value) {
        push(run, value);
        held.push_back(run.pull().sample.tensor("y"));
      }
      EXPECT_EQ(run.pull(1ms).status, PullStatus::Timeout);
      push(run, 30);
      EXPECT_THAT([&] { run.pull(); }, fails_with("resource.loans", "30 results"));
      held.front() = {};
      held.front() = run.pull().sample.tensor("y");
      run.close_input();
      EXPECT_EQ(run.pull().status, PullStatus::End);
    }
    const bool stays_on_device =
        delivery == nodes::Delivery::LoanInPlace && device().is_asynchronous();
    for (int index = 0; index < 30; ++index) {
      EXPECT_EQ(held[index].buffer().host_readable(), !stays_on_device);
      EXPECT_EQ(value_of(held[index]), index == 0 ? 30 : index);
    }
  }
}

TEST(Tensors, ABadPushIsRefusedAndTheRunStaysUsable) {
  auto run = Graph().add(kTakesX).add(nodes::Output()).build(kOnCpu);
  const auto pushing = [&](const Payload& payload) {
    return [&run, payload] { run.push(payload); };
  };
  EXPECT_THAT(pushing(blank_image()), fails_with("misconfig.push", "an image"));
  EXPECT_THAT(pushing(Tensors()), fails_with("misconfig.push", "no tensor"));
  EXPECT_THAT(pushing(Tensors{{"z", tensor_of(1)}}), fails_with("misconfig.push", "x: int32 [1]"));
  EXPECT_THAT(pushing(Tensors{{"x", Tensor::allocate(DataType::Int32, {2})}}),
              fails_with("misconfig.push", "[2]"));
  EXPECT_THAT(pushing(Tensors{{"x", tensor_of(1)}, {"z", tensor_of(1)}}),
              fails_with("misconfig.push"));
  run.push(Tensors{{"x", tensor_of(7)}});
  EXPECT_EQ(run.pull().sample.frame(), 0);
}

TEST(Tensors, ANodeThatBreaksItsPromiseIsNamed) {
  const Graph graph = Graph().add(kTakesX).add({.name = "liar", .gives_tensors = {one_number("y")}},
                                               [](Sample& /*sample*/) {});
  EXPECT_THAT([&] { graph.run({Tensors{{"x", tensor_of(1)}}}); },
              fails_with("misconfig.sample", "at 'liar' a frame has none"));
}

TEST(OneShot, TakesMoreInputsThanTheQueuesHoldAndDropsNone) {
  std::vector<Payload> inputs;
  inputs.reserve(500);
  for (int value = 0; value < 500; ++value) {
    inputs.emplace_back(Tensors{{"x", tensor_of(value)}});
  }
  RunOptions options = RunOptions::real_time();
  options.device = Device::cpu();
  const Graph graph = Graph().add(kTakesX).add(copier()).add(nodes::Output()).set_options(options);
  const std::vector<Sample> results = graph.run(inputs);
  ASSERT_EQ(results.size(), 500);
  EXPECT_EQ(*results.back().tensor("y").data<std::int32_t>(), 499);

  inputs[300] = blank_image();
  EXPECT_THAT([&] { graph.run(inputs); }, fails_with("misconfig.push"));
}

TEST(Loans, OneAtATimeSufficesForALoopAndAOneShotRunNeedsNone) {
  const Graph graph = Graph()
                          .add(kTakesX)
                          .add(nodes::Output{.tensors = nodes::Delivery::Loan, .max_loans = 1})
                          .set_options(kOnCpu);
  const std::vector<Payload> inputs(3, Tensors{{"x", tensor_of(1)}});
  EXPECT_EQ(graph.run(inputs).size(), 3);

  auto run = graph.build();
  for (const Payload& input : inputs) {
    run.push(input);
  }
  run.close_input();
  int sum = 0;
  for (const Sample& sample : run) {
    sum += *sample.tensor("x").data<std::int32_t>();
  }
  EXPECT_EQ(sum, 3);
}

TEST(Attributes, StayWithTheirFrameAndACopyIsItsOwn) {
  auto run = Graph()
                 .add(nodes::Input())
                 .add({}, [](Sample& sample) { sample.set_attribute("seen", true); })
                 .add("changed", nodes::Output())
                 .insert("plain", nodes::Output())
                 .connect("input", "plain")
                 .build(kOnCpu);
  const Attributes given{{"gate", "north"}, {"speed", 1.5}};
  run.push(blank_image(), {.attributes = given});
  EXPECT_THAT(run.pull("changed").sample.attributes(),
              ElementsAre(Key("gate"), Key("seen"), Key("speed")));
  EXPECT_EQ(run.pull("plain").sample.attributes(), given);
}

TEST(Region, ACropSharesItsPixelsAndGrowsToWholeColourBlocks) {
  const Size size{16, 8};
  const Image whole = yuv420_image(Buffer::allocate(yuv420_bytes(size)), size, kJpegColor);
  Sample sample(std::make_shared<Stream>(), 0, 0, {32, 16});
  sample.set_image(whole);

  sample.crop({7, 4.5F, 21, 100});
  EXPECT_EQ(sample.region(), (Box{4, 4, 22, 16}));
  EXPECT_EQ(sample.image().size(), (Size{9, 6}));
  EXPECT_EQ(sample.size(), (Size{32, 16}));
  for (int channel = 0; channel < 3; ++channel) {
    EXPECT_EQ(&sample.image().view().channels[channel].at(3, 1),
              &whole.view().channels[channel].at(5, 3));
  }
  EXPECT_THAT([&] { sample.crop({22, 0, 30, 9}); }, fails_with("misconfig.bounds", "no pixel"));
  EXPECT_THAT([&] { sample.crop({std::nanf(""), 0, 30, 9}); }, fails_with("misconfig.bounds"));
  EXPECT_EQ(sample.region(), (Box{4, 4, 22, 16}));
}

/// The frames that stay of these packets, where K is a keyframe and a space takes what is queued.
std::vector<int> packets_kept(Overflow overflow, std::string_view packets) {
  Journal journal;
  const std::vector streams{journal.add_stream({})};
  Inlet inlet(streams, {.packets = true}, Memory::Host, {.overflow = overflow, .queue_depth = 2},
              journal);
  std::vector<Sample> taken;
  for (const char kind : packets) {
    if (kind == ' ') {
      inlet.take(taken, 10, 0ms);
    } else {
      inlet.push(Packet{Buffer::allocate(1), Codec::H264, kind == 'K'}, {}, 0ms);
    }
  }
  std::vector<int> frames(taken.size());
  std::ranges::transform(taken, frames.begin(), &Sample::frame);
  return frames;
}

TEST(Packets, AreDroppedOnlyThroughToTheNextKeyframe) {
  EXPECT_THAT(packets_kept(Overflow::DropIncoming, "Kpp pp Kp "), ElementsAre(0, 1, 5, 6));
  EXPECT_THAT(packets_kept(Overflow::DropIncoming, "KpK pp K "), ElementsAre(0, 1, 5));
  EXPECT_THAT(packets_kept(Overflow::KeepLatest, "KppKp p "), ElementsAre(3, 4, 5));
}

TEST(Runs, SeveralShareAProcessAndStopOneByOne) {
  const Graph graph = Graph().add(kTakesX).add(copier()).add(nodes::Output());
  std::vector<std::future<int>> users;
  users.reserve(4);
  for (int user = 1; user <= 4; ++user) {
    users.push_back(std::async(std::launch::async, [&graph, user] {
      auto run = graph.build({.batch = 2});
      int sum = 0;
      for (int round = 0; round < 10 * user; ++round) {
        run.push(Tensors{{"x", tensor_of(user)}});
        sum += *run.pull_tensors().tensors.at("y").data<std::int32_t>();
      }
      return sum;
    }));
  }
  for (int user = 1; user <= 4; ++user) {
    EXPECT_EQ(users[user - 1].get(), 10 * user * user);
  }
}

}  // namespace
}  // namespace zerohop::testing
